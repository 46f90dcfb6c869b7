"""The decision rule: which configs are eligible, and which are a correct pick given their success, cost and latency."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.parameter_types import build_parameter_error, validate_parameters
from ecet.statistics.bootstrap import BootstrapOptions, generate_draw_counts, sample_normal_noise
from ecet.statistics.metrics import METRICS, compute_ratio_terms, describe_quantity, get_measure
from ecet.statistics.quantiles import is_at_most, is_quantile_within, list_latencies
from ecet.statistics.ratio_terms import RatioTerms, compute_success_rate, compute_task_mean
from ecet.statistics.task_matrix import Attempts, TaskMatrix
from ecet.statistics.task_selection import select_tasks

# The measures whose mean per task can be the cost, in the order that cost="auto" tries them.
COST_MEASURES = (
    "cost_usd",
    "billed_tokens",
    "output_tokens",
    "output_chars",
    "latency_s",
    "calls",
    "visible_tokens",
    "input_tokens",
)
DEFAULT_MARGIN = 0.05
P95 = 0.95

# The margin is a hard bound on success. Cost has a tolerance, or no amount of data could settle a true value on a
# boundary: a pick need only be nearly as cheap as every config within this share of the margin.
INNER_MARGIN_SHARE = 0.6
COST_TOLERANCE = 0.1
# With a failure cost, a pick's total may exceed the lowest by this share of one failure.
FAILURE_COST_TOLERANCE = 0.01


class PosteriorSamples(NamedTuple):
    """Possible true values, as [config, sample] or [config]. A NaN cost is unknown."""

    success_rate: np.ndarray
    cost: np.ndarray
    share_within_latency_limit: np.ndarray

    @property
    def is_feasible(self) -> np.ndarray:
        return is_at_most(P95, self.share_within_latency_limit)


@dataclass(frozen=True)
class DecisionRule:
    """Pick the cheapest config within `margin` of the best success, or with `failure_cost_usd` the lowest total cost.

    `cost` is a measure, a metric or "auto". `budget` is in its unit.
    """

    cost: str = "auto"
    max_p95_s: float | None = None
    budget: float | None = None
    margin: float = DEFAULT_MARGIN
    failure_cost_usd: float | None = None

    def __post_init__(self) -> None:
        validate_parameters(margin=self.margin, max_p95_s=self.max_p95_s, budget=self.budget)
        validate_parameters(failure_cost_usd=self.failure_cost_usd or 0)

    @property
    def tolerance(self) -> float:
        """Half the width of the range of success differences in which two picks are both correct."""
        return (1 - INNER_MARGIN_SHARE) / 2 * self.margin if self.failure_cost_usd is None else FAILURE_COST_TOLERANCE

    def is_within_budget(self, cost: np.ndarray) -> np.ndarray:
        return is_at_most(cost, np.inf if self.budget is None else self.budget)

    def find_eligible(self, samples: PosteriorSamples) -> np.ndarray:
        """Return a mask of the configs with a known cost, within the latency limit and the budget."""
        return samples.is_feasible & self.is_within_budget(samples.cost)

    def find_correct(self, samples: PosteriorSamples, *, strict: bool = False) -> np.ndarray:
        """Return a mask of the configs that are a correct pick in each sample. `strict` removes the tolerances."""
        (success, cost, _), eligible = samples, self.find_eligible(samples)
        if self.failure_cost_usd is not None:
            total = np.where(eligible, cost + self.failure_cost_usd * (1 - success), np.inf)
            tolerance = 0 if strict else FAILURE_COST_TOLERANCE * self.failure_cost_usd
            return eligible & is_at_most(total, total.min(axis=0) + tolerance)
        best = np.where(eligible, success, 0).max(axis=0)
        margin_share, cost_share = (1, 1) if strict else (INNER_MARGIN_SHARE, 1 - COST_TOLERANCE)
        is_near_best = eligible & is_at_most(best - margin_share * self.margin, success)
        lowest_cost = np.where(is_near_best, cost, np.inf).min(axis=0)
        return eligible & is_at_most(best - self.margin, success) & is_at_most(cost * cost_share, lowest_cost)

    def find_decisive(self, samples: PosteriorSamples) -> np.ndarray:
        """Return a mask of the configs that decide the pick: the correct one, and the best, which sets the margin."""
        correct = self.find_correct(samples, strict=True)
        if self.failure_cost_usd is not None:
            return correct
        success = np.where(self.find_eligible(samples), samples.success_rate, -1)
        return correct | (success == success.max(axis=0))


def build_decision_rule(
    matrix: TaskMatrix, cost: str, max_p95_s: float | None, budget: float | None = None, margin: float = DEFAULT_MARGIN
) -> DecisionRule:
    """Return the rule with cost="auto" resolved. Raise Unavailable if it can evaluate no config of `matrix`."""
    rule = DecisionRule(resolve_cost(matrix, cost), max_p95_s, budget, margin)
    require_measures(matrix, rule)
    return rule


def resolve_cost(attempts: Attempts, cost: str = "auto") -> str:
    """Return `cost`, or for "auto" money if any was spent, else the first measure that can compare the configs."""
    if cost != "auto":
        return cost
    matrix = select_tasks(attempts)
    if matrix.sum_attempts(matrix.attempts.get_values("cost_usd") > 0).any():
        return "cost_usd"
    for measure in COST_MEASURES:
        means = matrix.compute_means(measure).mean(axis=1)
        if np.count_nonzero(~np.isnan(means)) >= min(2, len(means)) and np.nansum(means) > 0:
            return measure
    return COST_MEASURES[0]


def compute_cost_terms(matrix: TaskMatrix, cost: str) -> RatioTerms:
    if cost in COST_MEASURES:
        return compute_task_mean(matrix, cost)
    if cost in METRICS and METRICS[cost].measure and METRICS[cost].quantile is None:
        return compute_ratio_terms(matrix, cost)
    raise build_parameter_error("cost", cost, Message("statistics.expected.cost", names=COST_MEASURES))


def list_exclusion_reasons(matrix: TaskMatrix, rule: DecisionRule, needs_latency: bool = False) -> list[str]:
    """Return why each config's cost or required latency is unknown, or "". Raise Unavailable if all are excluded."""
    lacks_latency = ~matrix.has_measure("latency_s") & (needs_latency or rule.max_p95_s is not None)
    lacks_cost = np.isnan(compute_cost_terms(matrix, rule.cost).value)
    measures = np.select([lacks_cost, lacks_latency], [get_measure(rule.cost), "latency_s"], "").tolist()
    if all(measures):
        raise Unavailable(matrix.describe_missing(measures[0]))
    return [str(matrix.describe_missing(measure)) if measure else "" for measure in measures]


def require_measures(matrix: TaskMatrix, rule: DecisionRule) -> np.ndarray:
    """Return a mask of the configs whose cost and required latency are known. Raise Unavailable if there is none."""
    return np.array(list_exclusion_reasons(matrix, rule)) == ""


def require_eligible(matrix: TaskMatrix, rule: DecisionRule) -> np.ndarray:
    """Return a mask of the configs observed to be eligible. Raise Unavailable if there is none."""
    observed = evaluate_configs(matrix, rule)
    if not replace(rule, budget=None).find_eligible(observed).any():
        raise Unavailable(Message("missing.none_feasible"))
    if not rule.find_eligible(observed).any():
        budget = describe_quantity(rule.budget or 0, rule.cost).apply_currency(matrix.attempts.currency)
        raise Unavailable(Message("missing.none_affordable", budget=budget))
    return rule.find_eligible(observed)[:, 0]


def evaluate_configs(
    matrix: TaskMatrix, rule: DecisionRule, draw_counts: np.ndarray | None = None, noise: np.ndarray | float = 0
) -> PosteriorSamples:
    """Evaluate the configs on each row of `draw_counts` [sample, task], by default once on all tasks.

    The latency share is 1 if the p95 is within the limit, else 0. `noise` is as in `RatioTerms.compute_noisy_ratio`.
    """
    draw_counts = np.ones((1, matrix.task_count)) if draw_counts is None else draw_counts
    cost, success = compute_cost_terms(matrix, rule.cost), compute_success_rate(matrix)
    sums = np.vstack([*cost.fractions, *success.fractions]) @ draw_counts.T
    numerators, denominators, successes, task_counts = np.split(sums, 4)
    feasible = np.full(successes.shape, rule.max_p95_s is None)
    if rule.max_p95_s is not None:
        latencies = list(filter(None, list_latencies(matrix)))
        feasible[matrix.has_measure("latency_s")] = is_quantile_within(latencies, P95, rule.max_p95_s, draw_counts)
    costs = np.where(task_counts > 0, cost.compute_noisy_ratio(numerators, denominators, noise), np.nan)
    rates = success.compute_noisy_ratio(successes, np.where(task_counts > 0, task_counts, 1), noise)
    return PosteriorSamples(rates, costs, feasible)


def resample_configs(matrix: TaskMatrix, rule: DecisionRule, options: BootstrapOptions) -> PosteriorSamples:
    """Evaluate the configs on every bootstrap resample of the tasks."""
    if (key := (rule.cost, rule.max_p95_s, options)) in matrix.cache:  # the front and the pick use the same resamples
        return matrix.cache[key]
    noise, blocks = sample_normal_noise(options, len(matrix.configs)), []
    for counts in generate_draw_counts(options, matrix.strata):
        blocks.append(evaluate_configs(matrix, rule, counts, noise[:, : len(counts)]))
        noise = noise[:, len(counts) :]
    return matrix.cache.setdefault(key, PosteriorSamples(*map(np.hstack, zip(*blocks, strict=True))))
