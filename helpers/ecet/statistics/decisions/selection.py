"""Select a config by observed success or by non-inferiority, and simulate how often each rule is wrong."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd

from ecet.localization.catalog import Message
from ecet.parameter_types import build_parameter_error, validate_parameters
from ecet.statistics.bootstrap import BootstrapOptions, sample_counts, split_resamples
from ecet.statistics.comparisons import compare
from ecet.statistics.decisions.rule import (
    DecisionRule,
    PosteriorSamples,
    build_decision_rule,
    compute_cost_terms,
    evaluate_configs,
    require_eligible,
    resample_configs,
)
from ecet.statistics.paired_tests import compute_mean_difference
from ecet.statistics.pareto import front_with_intervals
from ecet.statistics.quantiles import is_at_most
from ecet.statistics.task_matrix import Attempts, TaskMatrix
from ecet.statistics.task_selection import (
    require_population,
    select_tasks,
)
from ecet.study.mix import Mix

_RULE_NAMES = ("point_estimate", "non_inferiority")


def pick(
    attempts: Attempts,
    margin: float = 0.05,
    max_p95_s: float | None = None,
    cost: str = "auto",
    *,
    budget: float | None = None,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Select the cheapest config that is shown to succeed nearly as often as the best.

    Among the eligible configs, the best has the highest success. A config is non-inferior if it is the best, or the
    interval for its success minus the best's lies above -`margin`. The cheapest of those is picked, if any config
    is feasible. This is `safe` in an unsettled answer of `recommend`.

    Parameters
    ----------
    attempts, max_p95_s, cost, confidence, n_resamples, seed, mix
        As in `front`. "auto" takes dollars if any were spent, else the first measure listed there that is known.
    margin : float
        How much success may be given up, as a share: 0.05 is five percentage points.
    budget : float or None
        The highest `cost` allowed, by default in dollars per task if the table has them. None is no limit.

    Returns
    -------
    DataFrame
        A row per config, the cheapest first, with the columns of `front_with_intervals` and these.

        - `within_budget`: False only if its cost is known and over the budget.
        - `eligible`: whether it is feasible, with a known cost within the budget.
        - `best`, `non_inferior`, `picked`, `margin`: as above.
        - `best_probability`: the share of resamples in which it has the highest success of the eligible. Ties split.
        - `difference`, `difference_low`, `difference_high`, `n_paired`: its success minus the best's, the interval,
          and the number of tasks on which these rest.
        - `saving`: the share of the best's cost that it saves on those tasks, negative if it costs more.
        - `risk`: the most success that it may lose, which is -`difference_low` or 0 if that is negative.

    Raises
    ------
    Unavailable
        If no config can be placed, as in `front`, or every feasible one is over budget.

    Examples
    --------
    >>> large = pd.DataFrame({"config": "large", "task_id": range(200), "passed": 1, "cost_usd": 4})
    >>> small = large.assign(config="small", passed=[0] + [1] * 199, cost_usd=1)
    >>> ecet.pick(pd.concat([large, small]))[["config", "best", "difference", "picked", "saving"]]
      config   best  difference  picked  saving
    0  small  False      -0.005    True    0.75
    1  large   True       0.000   False    0.00
    """
    matrix, options = select_tasks(attempts, mix=mix), BootstrapOptions(confidence, n_resamples, seed)
    rule = build_decision_rule(matrix, cost, max_p95_s, budget, margin)
    observed, samples = evaluate_configs(matrix, rule), resample_configs(matrix, rule, options)
    if replace(rule, budget=None).find_eligible(observed).any():
        require_eligible(matrix, rule)
    eligible, best = rule.find_eligible(observed)[:, 0], find_best(observed, rule)[:, 0]
    shared = matrix.observed_mask & matrix.observed_mask[best].all(axis=0)
    value, low, high, saving = np.full((4, len(best)), np.nan)
    if best.any():
        pairs = compare(matrix, "success_rate", matrix.configs[best.argmax()], **vars(options)).set_index("config")
        value, low, high = pairs[["value", "low", "high"]].reindex(matrix.configs, fill_value=0.0).to_numpy().T
        terms, weights = compute_cost_terms(matrix, rule.cost), matrix.compute_weights(shared)
        per_task = terms.fractions / np.where(matrix.observed_mask, matrix.cell_weights, 1)
        own, reference = (terms.compute_ratio(*(part * weights).sum(axis=2)) for part in (per_task, per_task[:, best]))
        with np.errstate(divide="ignore", invalid="ignore"):
            saving = np.where(best, 0, 1 - own / reference)
    leaders = _find_most_successful(samples, rule.find_eligible(samples))
    non_inferior = eligible & (best | (low > -margin))
    table = front_with_intervals(matrix, rule.cost, max_p95_s, **vars(options)).assign(
        within_budget=(np.isnan(observed.cost) | rule.is_within_budget(observed.cost))[:, 0],
        eligible=eligible,
        best=best,
        best_probability=(leaders / np.maximum(leaders.sum(axis=0), 1)).mean(axis=1),
        difference=value,
        difference_low=low,
        difference_high=high,
        n_paired=shared.sum(axis=1),
        non_inferior=non_inferior,
        picked=_find_cheapest(observed, non_inferior[:, None])[:, 0],
        saving=saving,
        risk=np.maximum(0 - low, 0),
        margin=margin,
    )
    return table.sort_values(["cost", "config"], ignore_index=True)


def best_within_budget(
    attempts: Attempts,
    budget: float | None = None,
    max_p95_s: float | None = None,
    cost: str = "auto",
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Select the config that succeeds most often within a budget per task.

    Picks the feasible config with the highest observed success among those that cost at most `budget`, and the
    cheapest if several tie. No difference is tested. If no config qualifies, none is picked.

    Parameters
    ----------
    attempts, budget, max_p95_s, cost, confidence, n_resamples, seed, mix
        As in `pick`.

    Returns
    -------
    DataFrame
        A row per config, the cheapest first, with the columns of `front_with_intervals` and these.

        - `budget_to`: a config on the front is the best for budgets from its `cost` up to this. NaN off the front.
        - `budget`, `within_budget`: the budget (NaN for none), and whether the config's cost is known and within it.
        - `picked`, `pick_probability`: whether it is picked, and the share of resamples of the tasks in which it is.

    Raises
    ------
    Unavailable
        As in `front`.

    Examples
    --------
    >>> small = pd.DataFrame({"config": "small", "task_id": [1, 2], "passed": [1, 0], "cost_usd": 1})
    >>> large = small.assign(config="large", passed=1, cost_usd=4)
    >>> ecet.best_within_budget(pd.concat([small, large]), budget=2)[["config", "cost", "budget_to", "picked"]]
      config  cost  budget_to  picked
    0  small   1.0        4.0    True
    1  large   4.0        inf   False
    """
    matrix, options = select_tasks(attempts, mix=mix), BootstrapOptions(confidence, n_resamples, seed)
    rule = build_decision_rule(matrix, cost, max_p95_s, budget)
    table = front_with_intervals(matrix, rule.cost, max_p95_s, **vars(options))
    front_costs = np.sort(table["cost"][table["on_front"]])
    next_costs = np.append(front_costs, np.inf)[np.searchsorted(front_costs, table["cost"], side="right")]
    return table.assign(
        budget_to=np.where(table["on_front"], next_costs, np.nan),
        budget=np.nan if budget is None else float(budget),
        within_budget=rule.is_within_budget(table["cost"]),
        picked=find_best(evaluate_configs(matrix, rule), rule)[:, 0],
        pick_probability=find_best(resample_configs(matrix, rule, options), rule).mean(axis=1),
    ).sort_values(["cost", "config"], ignore_index=True)


def repeat_experiment(
    population: Attempts,
    sizes: Iterable[int] = (25, 50, 100, 200, 400, 800),
    margin: float = 0.05,
    max_p95_s: float | None = None,
    cost: str = "auto",
    *,
    repeats: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
) -> pd.DataFrame:
    """Simulate how often a study of each size selects the wrong config.

    Takes a table as the truth, draws many studies from its tasks with replacement, and picks in each by two rules:
    "point_estimate" takes the feasible config with the highest success, and "non_inferiority" follows `pick`.

    Parameters
    ----------
    margin, max_p95_s, cost, confidence, seed
        As in `pick`.
    population : DataFrame
        A large attempts table, such as one from `simulate`. Only the configs and tasks of `ranked` are used.
    sizes : list of int
        The numbers of tasks in a study.
    repeats : int
        How many studies to draw of each size.

    Returns
    -------
    DataFrame
        A row per size (`n_tasks`) and `rule`.

        - `right_config`: the cheapest feasible config whose true success is within `margin` of the best feasible one's.
        - `wrong_share`: the share of studies that pick another config, or none.
        - `unsafe_share`: the share that pick one truly over the latency limit, or more than `margin` below the best.
        - `overspend`, `success_lost`: the means over studies of the cost above the right config's, as a share of it,
          and of the success below its success. A pick that does better counts as 0.
        - `repeats`, `margin`: as given.

    Raises
    ------
    Unavailable
        If no config is feasible with a known cost, a race paused some configs, or the table has a mix.

    Examples
    --------
    >>> small = pd.DataFrame({"config": "small", "task_id": range(10), "passed": 0, "cost_usd": 1})
    >>> population = pd.concat([small, small.assign(config="large", passed=1, cost_usd=4)])
    >>> ecet.repeat_experiment(population, sizes=[25])[["n_tasks", "rule", "wrong_share", "right_config"]]
       n_tasks             rule  wrong_share right_config
    0       25   point_estimate          0.0        large
    1       25  non_inferiority          0.0        large
    """
    validate_parameters(repeats=repeats)
    task_counts = list(sizes) if isinstance(sizes, Iterable) else []
    if not task_counts or not all(isinstance(size, Real) and size >= 1 and size % 1 == 0 for size in task_counts):
        raise build_parameter_error("sizes", sizes, Message("statistics.expected.sizes"))
    matrix = require_population(select_tasks(population))
    rule = build_decision_rule(matrix, cost, max_p95_s, margin=margin)
    options = BootstrapOptions(confidence, repeats, seed)
    eligible, truth = require_eligible(matrix, rule), evaluate_configs(matrix, rule)
    success, costs = truth.success_rate[:, 0], truth.cost[:, 0]
    is_safe = eligible & is_at_most(success[eligible].max() - margin, success)
    correct = _find_cheapest(truth, is_safe[:, None]).argmax()
    with np.errstate(divide="ignore", invalid="ignore"):
        overspend = np.where(costs > costs[correct], costs / costs[correct] - 1, 0)
    rows = []
    for size in map(int, task_counts):
        pick_counts = np.zeros((len(_RULE_NAMES), len(costs)))
        for start, count in split_resamples(repeats, matrix.task_count):
            draw_counts = sample_counts(np.random.default_rng([seed, size, start]), count, matrix.task_count, size)
            pick_counts += apply_selection_rules(matrix, rule, draw_counts.astype(float), options).sum(axis=2)
        for name, shares in zip(_RULE_NAMES, pick_counts / repeats, strict=True):
            errors = 1 - shares[correct], shares[~is_safe].sum()
            losses = shares[shares > 0] @ overspend[shares > 0], shares @ np.maximum(success[correct] - success, 0)
            rows.append((size, name, *errors, *losses))
    table = pd.DataFrame(rows, columns=["n_tasks", "rule", "wrong_share", "unsafe_share", "overspend", "success_lost"])
    return table.assign(right_config=matrix.configs[correct], repeats=repeats, margin=margin)


def apply_selection_rules(
    matrix: TaskMatrix, rule: DecisionRule, draw_counts: np.ndarray, options: BootstrapOptions
) -> np.ndarray:
    """Return masks [rule, config, study] of what each rule selects in each study of `draw_counts` [study, task]."""
    samples = evaluate_configs(matrix, rule, draw_counts)
    best = find_best(samples, rule)
    low = np.full(best.shape, np.nan)
    for leader in np.flatnonzero(best.any(axis=1)):
        differences, counts = matrix.success_rates - matrix.success_rates[leader], draw_counts[best[leader]]
        power_sums = np.stack([differences, differences**2, differences**2 * differences]) @ counts.T
        low[:, best[leader]] = compute_mean_difference(power_sums, int(counts[0].sum()), options.z_score).low
    return np.array([best, _find_cheapest(samples, rule.find_eligible(samples) & (best | (low > -rule.margin)))])


def find_best(samples: PosteriorSamples, rule: DecisionRule) -> np.ndarray:
    """Return a mask of the eligible config with the highest success in each sample. Ties go to the cheapest."""
    return _find_cheapest(samples, _find_most_successful(samples, rule.find_eligible(samples)))


def _find_cheapest(samples: PosteriorSamples, candidates: np.ndarray) -> np.ndarray:
    """Return a mask of the cheapest candidate in each sample. Ties go to the more successful, then to the first."""
    tied = candidates & is_at_most(samples.cost, np.where(candidates, samples.cost, np.inf).min(axis=0))
    tied = _find_most_successful(samples, tied)
    return tied & (tied.cumsum(axis=0) == 1)


def _find_most_successful(samples: PosteriorSamples, candidates: np.ndarray) -> np.ndarray:
    return candidates & is_at_most(np.where(candidates, samples.success_rate, 0).max(axis=0), samples.success_rate)
