"""How many more tasks, trials or reviews would decide a pair or settle the pick, and what they would cost."""

import math
from collections.abc import Callable
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ecet.errors import EcetError, Unavailable
from ecet.localization.catalog import Message
from ecet.parameter_types import build_parameter_error, validate_parameters
from ecet.statistics.bootstrap import BootstrapOptions, remove_stratum_means, sample_normal_noise
from ecet.statistics.comparisons import compare, require_known_pair
from ecet.statistics.decisions.posterior import Posterior, fit_posterior, sample_posterior
from ecet.statistics.decisions.rule import PosteriorSamples
from ecet.statistics.decisions.sensitivity import SETTLED_PROBABILITY, SelectionProbabilities
from ecet.statistics.estimation import Columns
from ecet.statistics.latency import compute_repeat_covariance
from ecet.statistics.metrics import METRICS, compute_ratio_terms, get_per_success_measure
from ecet.statistics.task_matrix import Attempts, TaskMatrix, build_task_matrix
from ecet.statistics.task_selection import require_known_verdicts, select_pair, validate_config_name
from ecet.study.mix import Mix

_MAX_TRIALS, _MAX_TASKS = 1000, 1_000_000
# More reviews are advised only if reviewing everything would settle the pick with this probability.
_MIN_REVIEW_PROBABILITY = 0.5
# The advised number of reviews reaches this share of that probability.
_REVIEW_PROBABILITY_SHARE = 0.9
_REVIEW_OUTCOMES, _SAMPLES_PER_OUTCOME = 100, 400


def tasks_needed(difference: float, disagreement: float, *, power: float = 0.8, confidence: float = 0.95) -> float:
    """Compute the number of tasks that detects a difference in success between two configs.

    Both run the same tasks, once each. This is the normal approximation for McNemar's test:
    n = (z_α √ψ + z_β √(ψ - d²))² / d², for a difference d and a disagreement ψ.

    Parameters
    ----------
    difference : float
        The true difference in success rate: 0.05 is five percentage points.
    disagreement : float
        The share of tasks that exactly one of the two configs passes. It cannot be less than the difference.
    power : float
        The required probability of detecting the difference, from 0.5 to below 1.
    confidence : float
        One minus the level of the two-sided test.

    Returns
    -------
    float
        The number of tasks, rounded up. Infinite if the difference is 0.

    Examples
    --------
    >>> ecet.tasks_needed(difference=0.1, disagreement=0.3)
    234.0
    """
    if not abs(difference) <= disagreement <= 1:
        raise EcetError(Message("statistics.invalid_disagreement", difference=difference, disagreement=disagreement))
    validate_parameters(power=power, confidence=confidence)
    return float(np.ceil(_compute_size(difference, disagreement, disagreement - difference**2, 1 - confidence, power)))


def plan(
    attempts: Attempts,
    metric: str = "success_rate",
    *,
    involving: str | None = None,
    difference: float | None = None,
    new_task_usd: float = 0.0,
    power: float = 0.8,
    confidence: float = 0.95,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Estimate the tasks or trials that would decide each undecided pair, and their cost.

    Sizes are for the test in `compare`, with its level split among the undecided pairs as Holm's correction requires.

    Parameters
    ----------
    attempts, mix
        As in `compare`: each pair uses the tasks that both ran.
    metric : str
        "success_rate", or a cost per success as in `decompose`.
    involving : str or None
        Plan only for the pairs that include this config.
    difference : float or None
        The true difference in success, or the true ratio of costs. None takes the observed one as true.
    new_task_usd : float
        What it costs to write one new task.
    power, confidence
        As in `tasks_needed`.

    Returns
    -------
    DataFrame
        A row per undecided pair, the fewest tasks needed first. Needs are totals; costs are the extra dollars to run
        just those two configs, NaN without prices.

        - `config`, `other`, `metric`, `value`, `low`, `high`, `n_tasks`: as in `compare`.
        - `trials`, `power`: the mean trials per task so far, and the power as given.
        - `tasks_needed`, `tasks_cost_usd`: with the trials per task unchanged. Infinite if the two do not differ.
        - `trials_needed`, `trials_cost_usd`: trials per task on the same tasks. Infinite if even 1,000 would not do,
          because the variance is between tasks. NaN with only one trial per task so far.
        - `better_buy`: the cheaper of "tasks" and "trials", or "neither" if `tasks_needed` is infinite.

    Raises
    ------
    Unavailable
        With one config, no pair whose metric is known, no undecided pair, or success estimated from reviews.

    Examples
    --------
    >>> a = pd.DataFrame({"config": "a", "task_id": range(10), "passed": [1] * 8 + [0] * 2})
    >>> b = a.assign(config="b", passed=[0] * 2 + [1] * 7 + [0])
    >>> ecet.plan(pd.concat([a, b]))[["config", "other", "value", "n_tasks", "tasks_needed", "better_buy"]]
      config other  value  n_tasks  tasks_needed better_buy
    0      a     b    0.1       10         249.0      tasks
    """
    is_rate = metric == "success_rate"
    measure = "" if is_rate else get_per_success_measure(metric)
    lowest, highest, expected = (-1, 1, "rate_difference") if is_rate else (0, math.inf, "cost_ratio")
    if difference is not None and not (isinstance(difference, Real) and lowest < difference < highest):
        raise build_parameter_error("difference", difference, Message(f"statistics.expected.{expected}"))
    validate_parameters(power=power, new_task_usd=new_task_usd)
    matrix = require_known_verdicts(build_task_matrix(attempts, mix))
    pairs = compare(matrix, metric, confidence=confidence)
    validate_config_name("involving", involving, matrix.configs)
    require_known_pair(pairs, matrix, measure)
    has_effect_size = np.isfinite(pairs["value"]) & (is_rate | (pairs["value"] > 0))
    pairs = pairs[(pairs["verdict"] == "undecided") & pairs["p_value"].notna() & has_effect_size]
    # Verdicts use Holm's correction, so the next pair to be decided needs a p-value below `alpha`.
    alpha, rows = (1 - confidence) / max(len(pairs), 1), []
    for row in pairs.drop(columns=["verdict", "p_value", "p_holm"]).to_dict("records"):
        if involving in (None, row["config"], row["other"]) and (
            pair := select_pair(matrix, row["config"], row["other"])
        ):
            count_tasks = build_size_function(pair, metric, difference, alpha, power)
            rows.append(row | _compare_tasks_and_trials(pair, count_tasks, new_task_usd) | {"power": power})
    if not rows:
        raise Unavailable(Message("missing.all_decided"))
    return pd.DataFrame(rows).sort_values(["tasks_needed", "config", "other"], ignore_index=True)


@np.errstate(divide="ignore", invalid="ignore")
def build_size_function(
    pair: TaskMatrix, metric: str, difference: float | None = None, alpha: float = 0.05, power: float = 0.8
) -> Callable[[np.ndarray | None], np.ndarray]:
    """Return a function from trials per task (None for the current ones) to the tasks needed to decide `pair`."""
    terms, weights = compute_ratio_terms(pair, metric), pair.cell_weights
    if is_rate := METRICS[metric].is_rate:
        effect, slopes = np.subtract(*terms.value) if difference is None else difference, {"success": np.ones(2)}
        influence = np.subtract(*terms.rate_influence)
    else:
        effect = np.log(np.divide(*terms.value) if difference is None else difference)
        slopes = {"success": -1 / pair.mean_success, METRICS[metric].measure: 1 / terms.compute_mean(terms.amounts)}
        influence = remove_stratum_means(np.subtract(*terms.log_influence), pair.strata)
    within = sum(slopes[x] * slopes[y] * compute_repeat_covariance(pair, x, y, weights) for x in slopes for y in slopes)
    task_variance = pair.task_count * (influence**2).sum()
    between = max(task_variance - within @ (1 / pair.trial_counts).mean(axis=1), 0)

    @np.errstate(divide="ignore", invalid="ignore")
    def count_tasks(trial_counts: np.ndarray | None) -> np.ndarray:
        variance = np.asarray(task_variance if trial_counts is None else between + np.sum(within) / trial_counts)
        if not is_rate:  # the t distribution and the tail allowance each need about z²/2 more tasks
            return _compute_size(effect, variance, variance, alpha, power) + ndtri(1 - alpha / 2) ** 2
        if trial_counts is None and (pair.trial_counts * weights == 1).all():  # with McNemar's continuity correction
            return _compute_size(effect, variance + effect**2, variance, alpha, power) + np.divide(1.5, abs(effect))
        size = np.full(variance.shape, float(pair.task_count))
        for _ in range(20):  # a fixed point, since the pseudo-disagreements depend on the size
            size = _compute_size(effect, variance + 2 * weights.max() ** 2 / size, variance, alpha, power)
        return size

    return count_tasks


def estimate_tasks_to_settle(selection: SelectionProbabilities, power: float) -> int | None:
    """Return the total tasks that settle the pick with this `power`, if the observed values are true.

    None if that is too many. If the table has reviews, every reply is assumed to get one.
    """
    matrix = selection.matrix
    posterior = _fit_with_reviews(selection, len(matrix.attempts.cells)) if matrix.has_reviews else selection.posterior

    def is_settled(task_count: float) -> bool:
        correct = selection.rule.find_correct(sample_posterior(posterior, min_tasks=task_count))
        return correct[selection.candidates].mean(axis=1).max() >= SETTLED_PROBABILITY

    low = high = float(posterior.task_counts.min())
    while not is_settled(high):
        low, high = high, 4 * high
        if low > _MAX_TASKS:
            return None
    while high > 1.05 * low:
        middle = np.sqrt(low * high)
        low, high = (low, middle) if is_settled(middle) else (middle, high)
    # That many tasks settle the pick half the time, because the new tasks have their own sampling error.
    return int(round_up_count(high * (1 + ndtri(power) / ndtri(SETTLED_PROBABILITY)) ** 2))


def round_up_count(count: float) -> float:
    """Round up to two significant digits. An unknown or infinite count is infinite."""
    if not math.isfinite(count):
        return math.inf
    step = 10 ** max(int(math.log10(count)) - 1, 0)
    return float(math.ceil(count / step) * step)


def estimate_reviews_to_settle(selection: SelectionProbabilities, power: float) -> tuple[int | None, int | None, float]:
    """Return the additional reviews, the reviews per config after them, and the probability that they settle the pick.

    The counts are the smallest that reach `power`, or nearly what reviewing everything reaches. None if that is low.
    """
    unreviewed, reviewed = selection.matrix.count_reviews()
    max_count = int((unreviewed + reviewed).max())
    max_probability = _compute_settling_probability(selection, max_count) if unreviewed.any() else 0
    if max_probability < _MIN_REVIEW_PROBABILITY:
        return None, None, max_probability
    count, probability = int(reviewed[unreviewed > 0].min()), 0.0
    while probability < min(power, _REVIEW_PROBABILITY_SHARE * max_probability):
        count = min(10 * int(np.ceil(0.125 * count + 0.1)), max_count)  # a quarter more, in tens
        probability = _compute_settling_probability(selection, count)
    return int((count - reviewed).clip(0, unreviewed).sum()), count, probability


def _compute_settling_probability(selection: SelectionProbabilities, review_count: int) -> float:
    """The estimates move by a normal error whose covariance is the variance that the reviews remove."""
    after = sample_posterior(_fit_with_reviews(selection, review_count))
    removed = np.cov(selection.samples.success_rate, bias=True) - np.cov(after.success_rate, bias=True)
    eigenvalues, eigenvectors = np.linalg.eigh(removed)
    options = BootstrapOptions(n_resamples=_REVIEW_OUTCOMES, seed=selection.posterior.seed)
    noise = sample_normal_noise(options, len(removed))
    shifts = (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))) @ eigenvectors.T @ noise
    success, cost, within = (values[:, None, :_SAMPLES_PER_OUTCOME] for values in after)
    correct = selection.rule.find_correct(PosteriorSamples((success + shifts[..., None]).clip(0, 1), cost, within))
    return float((correct[selection.candidates].mean(axis=2).max(axis=0) >= SETTLED_PROBABILITY).mean())


def _fit_with_reviews(selection: SelectionProbabilities, review_count: int) -> Posterior:
    matrix = replace(selection.matrix, planned_reviews=review_count)
    return fit_posterior(matrix, selection.rule, selection.posterior.sample_count, selection.posterior.seed)


def _compare_tasks_and_trials(pair: TaskMatrix, count_tasks: Callable[..., np.ndarray], new_task_usd: float) -> Columns:
    task_count, trials = pair.task_count, pair.trial_counts.mean()
    trial_costs = pair.compute_means("cost_usd").mean(axis=1)
    required_tasks = max(float(np.ceil(count_tasks(None))), task_count + 1)
    options = np.arange(int(trials) + 1, max(_MAX_TRIALS, 2 * int(trials)) + 1)
    required_trials = float(next(iter(options[count_tasks(options) <= task_count]), math.inf))
    if (pair.trial_counts == 1).all():
        required_trials = math.nan
    with np.errstate(invalid="ignore"):
        new_tasks, new_trials = required_tasks - task_count, (required_trials - trials) * task_count
        tasks_cost = new_tasks * (trial_costs @ pair.trial_counts.mean(axis=1) + new_task_usd)
        trials_cost = new_trials * trial_costs.sum()
    prefers_trials = new_trials < new_tasks * trials if np.isnan(tasks_cost) else trials_cost < tasks_cost
    return {
        "trials": trials,
        "tasks_needed": required_tasks,
        "tasks_cost_usd": tasks_cost,
        "trials_needed": required_trials,
        "trials_cost_usd": trials_cost,
        "better_buy": "neither" if math.isinf(required_tasks) else "trials" if prefers_trials else "tasks",
    }


def _compute_size(
    effect: float, null_variance: np.ndarray, variance: np.ndarray, alpha: float, power: float
) -> np.ndarray:
    """Return the normal approximation to the sample size of a two-sided test."""
    if abs(effect) < 1e-12:
        return np.full(np.shape(variance), np.inf)
    return np.asarray((ndtri(1 - alpha / 2) * np.sqrt(null_variance) + ndtri(power) * np.sqrt(variance)) / effect) ** 2
