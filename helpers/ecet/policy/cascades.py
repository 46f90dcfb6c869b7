"""A bound on what cascades can save: it assumes that every failure is recognised, at no cost."""

import numpy as np
import pandas as pd

from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.policy.routes import Replayer, build_additive_rule
from ecet.statistics.bootstrap import BootstrapOptions
from ecet.statistics.decisions.rule import (
    P95,
    DecisionRule,
    evaluate_configs,
    require_eligible,
    require_measures,
)
from ecet.statistics.decisions.selection import find_best
from ecet.statistics.intervals import build_interval_columns, compute_interval
from ecet.statistics.paired_tests import compute_difference, compute_ratio
from ecet.statistics.quantiles import TrialValues, get_mix_weights, is_at_most
from ecet.statistics.ratio_terms import build_ratio_terms
from ecet.statistics.task_matrix import Attempts, TaskMatrix
from ecet.statistics.task_selection import (
    require_complete_grid,
    require_known_verdicts,
    require_several_configs,
    select_tasks,
)
from ecet.study.mix import Mix

STEPS = ("first", "second", "third")

_MIN_TASKS, _MAX_REPORTED, _MAX_REPLAYS = 8, 5, 300


def cascades(
    attempts: Attempts,
    max_p95_s: float | None = None,
    cost: str = "auto",
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Find the sequences of configs that cost less than the best single config, if each handles the failures.

    On a random half of the tasks, finds up to five orders of at most three configs that match the success of the
    best single config, cost less and meet the latency limit. Every estimate comes from the other half. It assumes
    that configs' trials on a task are independent, and that every failure is recognised at no cost. So it is a bound:
    `optimize_policy` finds what can be deployed without such a check.

    Parameters
    ----------
    attempts
        As in `front`.
    max_p95_s, cost, confidence, n_resamples, seed, mix
        As in `pick`, but `cost` cannot be a metric.

    Returns
    -------
    DataFrame
        A row per order, the cheapest on the choosing half first, and a last row for the best single config.

        - `first`, `second`, `third`: the configs in the order tried, NaN where there is no such step.
        - `chosen`, `single`: whether it is the first row, and the last. One row is both if no order qualifies.
        - `cost`, `success_rate`, `latency_p95_s`, `cost_measure`, `max_p95_s`: as in `front`, for the whole cascade.
        - `cost_ratio`, `difference`: its cost divided by the single config's, and its success minus that config's.
          These two, `cost` and `success_rate` have `_low` and `_high` columns for their intervals.
        - `n_choosing`, `n_tasks`: the tasks that chose the orders, and the tasks that measured them.

    Raises
    ------
    Unavailable
        With fewer than eight tasks or two configs that `front` can place, if no feasible config succeeds, or if a
        race paused some configs.

    Examples
    --------
    >>> small = pd.DataFrame({"config": "small", "task_id": [*range(8)] * 2, "passed": [1] * 8 + [0] * 8})
    >>> attempts = pd.concat([small.assign(cost_usd=1), small.assign(config="large", passed=1, cost_usd=10)])
    >>> ecet.cascades(attempts)[["first", "second", "cost", "success_rate"]]
       first second  cost  success_rate
    0  small  large   6.0           1.0
    1  large    NaN  10.0           1.0
    """
    matrix = require_known_verdicts(require_complete_grid(select_tasks(attempts, mix=mix)))
    rule, options = build_additive_rule(matrix, cost, max_p95_s), BootstrapOptions(confidence, n_resamples, seed)
    matrix = matrix.select_subset(configs=require_measures(matrix, rule))
    require_several_configs(len(matrix.configs))
    if matrix.task_count < _MIN_TASKS:
        raise Unavailable(Message("missing.too_few_tasks"))
    shuffled = np.lexsort((np.random.default_rng(seed).random(matrix.task_count), matrix.strata))
    training, held_out = (matrix.select_subset(tasks=np.sort(shuffled[start::2])) for start in (0, 1))
    sequences = _select_sequences(training, rule)
    stages = [held_out.select_subset(configs=sequence) for sequence in sequences]
    amounts, rates = np.swapaxes([_replay_cascade(part, rule.cost) for part in stages], 0, 1)
    # On each task, a cascade has as many trials as its step with the fewest.
    trial_counts = np.array([part.trial_counts.min(axis=0) for part in stages])
    costs = build_ratio_terms(held_out, amounts=amounts, trial_counts=trial_counts)
    successes = build_ratio_terms(held_out, rates=rates, trial_counts=trial_counts)
    is_single = np.array([sequence == sequences[-1] for sequence in sequences])
    ratio = compute_ratio(costs, costs.select_configs(is_single), options)
    difference = compute_difference(successes, successes.select_configs(is_single), options)
    return pd.DataFrame(
        [dict(zip(STEPS, part.configs, strict=False)) for part in stages], columns=STEPS, dtype="str"
    ).assign(
        chosen=np.arange(len(sequences)) == 0,
        single=is_single,
        **build_interval_columns("cost", compute_interval(costs, options)),
        cost_measure=rule.cost,
        **build_interval_columns("success_rate", compute_interval(successes, options)),
        latency_p95_s=[_compute_cascade_p95(part) for part in stages],
        max_p95_s=np.nan if max_p95_s is None else float(max_p95_s),
        **build_interval_columns("cost_ratio", np.where(is_single, 1, ratio[:3])),
        **build_interval_columns("difference", np.where(is_single, 0, difference[:3])),
        n_choosing=training.task_count,
        n_tasks=held_out.task_count,
    )


def _select_sequences(matrix: TaskMatrix, rule: DecisionRule) -> list[list[int]]:
    """Return the cheapest sequences that match the best single config's success, followed by that config."""
    included = np.flatnonzero(require_measures(matrix, rule))
    eligible, best = require_eligible(matrix, rule), int(find_best(evaluate_configs(matrix, rule), rule).argmax())
    if not matrix.success_rates[best].any():
        raise Unavailable(Message("missing.no_success"))
    task_costs, failure_rates, weights = matrix.compute_means(rule.cost), 1 - matrix.success_rates, matrix.task_weights
    steps, costs, failures = _evaluate_all_sequences(task_costs[included], failure_rates[included], weights)
    qualifies = is_at_most(failures, failure_rates[best] @ weights) & ~is_at_most(task_costs[best] @ weights, costs)
    qualifies &= eligible[included[steps[:, 0]]]
    sequences: list[list[int]] = []
    for padded in steps[qualifies][np.argsort(costs[qualifies], kind="stable")][:_MAX_REPLAYS]:
        sequence = included[padded[padded >= 0]].tolist()
        if sequence[:-1] in sequences:  # a step added to a sufficient sequence only adds cost
            continue
        if rule.max_p95_s is None or is_at_most(
            _compute_cascade_p95(matrix.select_subset(configs=sequence)), rule.max_p95_s
        ):
            sequences.append(sequence)
        if len(sequences) == _MAX_REPORTED:
            break
    return [*sequences, [best]]


def _evaluate_all_sequences(costs: np.ndarray, failures: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return every sequence of one to three configs (padded with -1), shortest first, its cost and its failure rate."""
    stop, task_count = costs.shape
    # A last config, which is free and always fails, represents the end of a sequence.
    costs, failures = np.vstack([costs * weights, np.zeros(task_count)]), np.vstack([failures, np.ones(task_count)])
    totals = np.array(
        [costs[i].sum() + (costs @ failures[i])[:, None] + (failures * failures[i]) @ costs.T for i in range(stop)]
    )
    failure_totals = np.array([(failures * failures[i] * weights) @ failures.T for i in range(stop)])
    first, second, third = steps = np.indices(totals.shape).reshape(3, -1)
    valid = (first != second) & (first != third) & np.where(second == stop, third == stop, second != third)
    order = np.flatnonzero(valid)[np.argsort((steps != stop).sum(axis=0)[valid], kind="stable")]
    return np.where(steps == stop, -1, steps).T[order], totals.ravel()[order], failure_totals.ravel()[order]


def _replay_cascade(stages: TaskMatrix, measure: str) -> tuple[np.ndarray, np.ndarray]:
    """Return per-task cost and success, averaged over every combination of the stages' recorded trials."""
    reached = np.cumulative_prod(1 - stages.success_rates, axis=0, include_initial=True)
    return (reached[:-1] * stages.compute_means(measure)).sum(axis=0), 1 - reached[-1]


def _compute_cascade_p95(stages: TaskMatrix) -> float:
    """Return the p95 latency, where the n-th trial of the first stage is followed by the n-th of each later stage."""
    if not stages.has_measure("latency_s").all():
        return np.nan
    replayer, first = Replayer(stages, "latency_s"), stages.configs[0]
    trials = np.array([replayer.align_trials(first, name) for name in stages.configs])
    is_reached = np.cumulative_prod(~stages.attempts.trial_passed[trials], axis=0, include_initial=True)[:-1]
    latencies, tasks = (is_reached * replayer.trial_costs[trials]).sum(axis=0), replayer.trials[first][1]
    return TrialValues(latencies, tasks, stages.trial_counts[0], get_mix_weights(stages, 0)).compute_quantile(P95)
