"""Check whether missing data could change the pick.

Failures are the trials most likely to be missing, so missing data is never assumed to be random.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ecet.errors import Unavailable
from ecet.statistics.decisions.posterior import Posterior, fit_posterior, sample_posterior
from ecet.statistics.decisions.rule import DecisionRule, PosteriorSamples, require_measures
from ecet.statistics.imputation import HIGH, LOW, sum_within_trials
from ecet.statistics.metrics import get_measure
from ecet.statistics.ratio_terms import compute_task_mean
from ecet.statistics.task_matrix import TaskMatrix
from ecet.statistics.task_selection import MIN_RELIABLE_TASKS

SETTLED_PROBABILITY = 0.95
# A config affects the pick if it is decisive in this share of the samples.
MIN_DECISIVE_SHARE = 0.02

# For an answer that is unsettled anyway, missing data is reported if it could lower the probability by this much.
_MIN_REPORTED_DROP = 0.05
# A few configs with more than this multiple of the others' tasks had a larger study, which the others do not lack.
_LARGER_STUDY_FACTOR = 2
# A config's planned trials per task are this quantile of its actual ones.
_PLANNED_TRIALS_QUANTILE = 0.75


@dataclass(frozen=True, eq=False)
class SelectionProbabilities:
    """The posterior `samples` of the ranked configs, and the index of the `pick`.

    `candidates` masks the configs that were observed to be eligible and to succeed at least once.
    """

    matrix: TaskMatrix
    rule: DecisionRule
    posterior: Posterior
    samples: PosteriorSamples
    candidates: np.ndarray
    pick: int

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Each config's probability of being correct. Near misses count, so the sum can exceed 1."""
        return self.rule.find_correct(self.samples).mean(axis=1)

    @property
    def probability(self) -> float:
        return float(self.probabilities[self.pick])

    def find_influential(self, samples: PosteriorSamples) -> np.ndarray:
        """Return a mask of the pick and the configs that are often decisive in `samples`."""
        is_pick = np.arange(len(self.candidates)) == self.pick
        return is_pick | (self.rule.find_decisive(samples).mean(axis=1) >= MIN_DECISIVE_SHARE)

    def is_sensitive_to(self, samples: PosteriorSamples) -> bool:
        """Return whether these alternative `samples` unsettle the pick, or lower its probability notably."""
        is_settled = self.probability >= SETTLED_PROBABILITY
        floor = SETTLED_PROBABILITY if is_settled else self.probability - _MIN_REPORTED_DROP
        return bool(self.rule.find_correct(samples)[self.pick].mean() < floor)


class MissingDataBounds(NamedTuple):
    """The range of each config's values, and its count of missing trials, costs and latencies."""

    low: PosteriorSamples
    high: PosteriorSamples
    counts: dict[str, np.ndarray]


def find_relevant_missing_data(full_matrix: TaskMatrix, selection: SelectionProbabilities) -> dict[str, dict[str, int]]:
    """If missing data could change the pick, return the missing counts of the configs involved, by kind."""
    bounds = _compute_missing_data_bounds(full_matrix, selection)
    cases = _generate_worst_cases(bounds, selection.pick) if bounds.counts else ()
    changed = list(filter(selection.is_sensitive_to, (sample_posterior(selection.posterior, case) for case in cases)))
    if not changed:
        return {}
    involved = np.any([selection.find_influential(samples) for samples in (selection.samples, *changed)], axis=0)
    if not any(counts[involved].any() for counts in bounds.counts.values()):
        involved[:] = True  # one config's missing tasks are excluded from the others' results
    names = selection.matrix.configs
    return {
        kind: {names[index]: int(counts[index]) for index in np.flatnonzero(involved & (counts > 0))}
        for kind, counts in bounds.counts.items()
        if counts[involved].any()
    }


def can_partial_config_win(selection: SelectionProbabilities, pair: TaskMatrix) -> bool:
    """Return whether an unranked config could change the pick. `pair` is the pick and that config, on shared tasks."""
    if pair.task_count < MIN_RELIABLE_TASKS:
        return False
    try:
        require_measures(pair, selection.rule)
    except Unavailable:
        return False
    samples, posterior = selection.samples, selection.posterior
    pair_posterior = fit_posterior(pair, selection.rule, posterior.sample_count, posterior.seed + 1)
    success, cost, within = sample_posterior(pair_posterior)
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled_cost = samples.cost[selection.pick] * cost[1] / cost[0]
    shifted_success = (samples.success_rate[selection.pick] + success[1] - success[0]).clip(0, 1)
    added = shifted_success, np.where(np.isnan(scaled_cost), cost[1], scaled_cost), within[1]
    return selection.is_sensitive_to(PosteriorSamples(*map(np.vstack, zip(samples, added, strict=True))))


def count_planned_trials(matrix: TaskMatrix) -> np.ndarray:
    """Return how many trials each config was meant to have on each task."""
    counts = matrix.trial_counts
    if matrix.raced_mask.any():  # all configs run one sequence, so each was asked whatever a shorter run has
        order = np.argsort(counts.sum(axis=1), kind="stable")
        return np.maximum.accumulate(counts[order])[np.argsort(order)]
    planned = np.maximum(counts, 1)
    if "phase" not in matrix.attempts.table:  # a pilot phase gives each task its own count
        for tasks in (matrix.benchmark_indices == index for index in np.unique(matrix.benchmark_indices)):
            usual = np.quantile(counts[:, tasks], _PLANNED_TRIALS_QUANTILE, axis=1, method="lower", keepdims=True)
            planned[:, tasks] = np.maximum(planned[:, tasks], usual)
    return planned


def _compute_missing_data_bounds(full_matrix: TaskMatrix, selection: SelectionProbabilities) -> MissingDataBounds:
    ranked, attempts, observed = selection.matrix, full_matrix.attempts, selection.posterior.observed
    matrix, measure = _restore_excluded_tasks(full_matrix, ranked), get_measure(selection.rule.cost)
    planned = count_planned_trials(matrix)
    missing, weights = planned - matrix.trial_counts, matrix.compute_weights(planned > 0)

    def compute_range(low_totals: np.ndarray, high_totals: np.ndarray, max_per_trial: np.ndarray | float) -> np.ndarray:
        totals = np.array([low_totals, high_totals + np.where(missing > 0, max_per_trial, 0) * missing])
        return (totals / np.maximum(planned, 1) * weights).sum(axis=2) / weights.sum(axis=1)

    in_doubt, successes = attempts.trial_in_doubt, ranked.compute_trial_successes()
    success = compute_range(matrix.sum_trials(successes * ~in_doubt), matrix.sum_trials(successes), 1)
    max_costs = np.zeros(attempts.shape[0])
    if missing.any():
        np.fmax.at(max_costs, attempts.trial_cells // attempts.shape[1], sum_within_trials(attempts, measure))
    with np.errstate(divide="ignore", invalid="ignore"):
        # The rule's cost may be per success, and so a multiple of the mean per task.
        scale = np.nan_to_num(observed.cost / compute_task_mean(ranked, measure).value, nan=1, posinf=np.inf)
        totals = matrix.sum_measure(measure, LOW), matrix.sum_measure(measure, HIGH)
        cost = np.nan_to_num(
            scale * compute_range(*totals, max_costs[matrix.config_indices, None]), nan=np.inf, posinf=np.inf
        )
    counts = {
        "trials": missing + matrix.sum_trials(in_doubt),
        "costs": matrix.sum_attempts(np.isnan(attempts.get_values(measure))),
    }
    within = [observed.share_within_latency_limit] * 2
    if (limit := selection.rule.max_p95_s) is not None:
        latencies = np.add.reduceat(attempts.get_values("latency_s"), attempts.trial_starts)
        within_counts = matrix.sum_trials(latencies <= limit)
        counts["latencies"] = matrix.sum_trials(np.isnan(latencies))
        within = compute_range(within_counts, within_counts + counts["latencies"], 1)
    low, high = map(PosteriorSamples, success, cost, within, strict=True)
    config_counts = {kind: cells.sum(axis=1).astype(int) for kind, cells in counts.items() if cells.any()}
    return MissingDataBounds(low, high, config_counts)


def _restore_excluded_tasks(full_matrix: TaskMatrix, ranked: TaskMatrix) -> TaskMatrix:
    """Return the ranked configs, also on the tasks that were excluded because some of them lack them."""
    if ranked.raced_mask.any():
        return ranked
    matrix = full_matrix.select_subset(configs=np.isin(full_matrix.config_indices, ranked.config_indices))
    observed = matrix.observed_mask
    in_same_study = observed.sum(axis=1) <= _LARGER_STUDY_FACTOR * observed.sum(axis=1).min()
    return matrix.select_subset(tasks=observed[in_same_study].any(axis=0) | (observed.mean(axis=0) >= 0.5))


def _generate_worst_cases(bounds: MissingDataBounds, pick: int) -> Iterator[PosteriorSamples]:
    """Yield the ways of filling in the missing data that are worst for config `pick`."""
    (low_success, low_cost, low_within), (high_success, high_cost, high_within), _ = bounds
    is_pick = np.arange(len(low_cost)) == pick
    cost, within = np.where(is_pick, high_cost, low_cost), np.where(is_pick, low_within, high_within)
    costs_more = cost > cost[pick]
    # Another config can win by doing well. The best one can also, by doing badly, let a cheaper one into the margin.
    for does_badly in (is_pick, is_pick | costs_more, np.ones_like(is_pick)):
        yield PosteriorSamples(np.where(does_badly, low_success, high_success), cost, within)
    if (low_within < high_within).any():
        yield PosteriorSamples(high_success, cost, np.where(costs_more, low_within, within))
