"""Find the cheapest policy whose success is shown, by cross-fitting, to be within a margin of a baseline config."""

import math
from dataclasses import replace

import numpy as np

from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.parameter_types import validate_parameters
from ecet.policy.allocation import Program, build_programs
from ecet.policy.candidates import Candidate, Partition, list_candidates, partition_tasks
from ecet.policy.result import Estimate, Policy
from ecet.policy.routes import COST, SLOW, SUCCESS, Replayer, Route, RouteShare, build_additive_rule
from ecet.statistics.bootstrap import BootstrapOptions
from ecet.statistics.decisions.rule import P95, DecisionRule, evaluate_configs, require_measures
from ecet.statistics.decisions.selection import find_best
from ecet.statistics.intervals import compute_interval
from ecet.statistics.paired_tests import compute_difference, compute_ratio
from ecet.statistics.ratio_terms import RatioTerms, build_ratio_terms
from ecet.statistics.summaries import summarize_dataset
from ecet.statistics.task_matrix import Attempts, TaskMatrix, build_task_matrix
from ecet.statistics.task_selection import (
    TaskScope,
    require_complete_grid,
    require_known_verdicts,
    require_several_configs,
    select_tasks,
    validate_config_name,
)
from ecet.study.mix import Mix

# The cheapest of many policies that pass is selected, so each must pass at 99% for the selected one to hold at 95%.
_BOUNDS = BootstrapOptions(confidence=0.98)
_BUDGET_COUNT, _STEPS_PER_BUDGET = 12, 4
_MIN_RELATIVE_COST = 0.002
# This share of the saving is given up for the highest success bound, but never so much that one config is cheaper.
_SAVING_TOLERANCE = 0.015
_MIN_SAVING = 0.01
_MIN_TASKS, _MAX_MIN_TASKS = 100, 250


def optimize_policy(
    attempts: Attempts,
    margin: float = 0.05,
    baseline: str | None = None,
    max_p95_s: float | None = None,
    *,
    cost: str = "auto",
    mix: Mix | None = None,
    tasks: TaskScope = "auto",
    escalate: bool = True,
    seed: int = 0,
) -> Policy:
    """Find the cheapest policy whose success is within `margin` of `baseline`, at 95% confidence.

    A policy routes by `segment`, splits traffic at random, and escalates after an error, a missing `answer`, a low
    `confidence` or two cheap configs' different answers. It pays for every stage and adds their latencies. Its saving
    and its success are measured by cross-fitting, each task under a policy that was fitted without it.

    Parameters
    ----------
    attempts, margin, max_p95_s, cost
        As in `pick`, but `cost` cannot be a metric.
    baseline : str, optional
        The config to measure against, such as the one that runs today. By default, the most successful within
        `max_p95_s`.
    mix, tasks
        As in `recommend`.
    escalate : bool
        False sends each request to one config only, which a LiteLLM router can express completely.
    seed : int
        Assigns the tasks to folds.

    Returns
    -------
    Policy
        With too few tasks, or nothing to save, it sends everything to the baseline.

    Raises
    ------
    Unavailable
        If the baseline's cost is unknown, no policy is shown to meet `max_p95_s`, a race paused some configs, or
        success is estimated from a sample of reviews.

    Examples
    --------
    >>> large = pd.DataFrame({"config": "large", "task_id": range(1000), "passed": 1, "cost_usd": 10})
    >>> large["segment"] = ["easy", "hard"] * 500
    >>> small = large.assign(config="small", passed=[1, 0] * 500, cost_usd=1)
    >>> policy = ecet.optimize_policy(pd.concat([large, small]), margin=0.02, baseline="large")
    >>> policy.routes["easy"][0].route.first, round(policy.saving, 2)
    ('small', 0.45)
    """
    validate_parameters(seed=seed)
    full_matrix = build_task_matrix(attempts, mix)
    validate_config_name("baseline", baseline, full_matrix.configs)
    matrix, rule, baseline = _select_inputs(full_matrix, tasks, margin, baseline, max_p95_s, cost)
    replayer, weights = Replayer(matrix, rule.cost, max_p95_s), matrix.task_weights
    singles = _estimate_singles(replayer, rule, baseline)
    basis, is_feasible = summarize_dataset(full_matrix, matrix), singles[baseline].is_feasible
    policy = Policy(baseline, margin, rule.cost, max_p95_s, singles[baseline], singles, basis)
    # With fewer tasks, even a config that never disagrees with the baseline could not be shown within the margin.
    min_task_count = np.clip(_BOUNDS.z_score**2 / max(margin, 1e-9), _MIN_TASKS, _MAX_MIN_TASKS)
    tasks_needed = math.ceil(min_task_count * matrix.task_count * (weights @ weights) - 1e-6)
    partition = partition_tasks(matrix.segment_labels, seed)
    if matrix.task_count < tasks_needed:
        policy = replace(policy, tasks_needed=tasks_needed)
    elif singles[baseline].cost > 0 and partition.group_count:
        policy = _fit_policy(policy, replayer, partition, escalate)
    if not (is_feasible or policy.routes):
        raise Unavailable(Message("policy.too_slow", baseline=baseline, seconds=max_p95_s))
    has_retries = (matrix.attempt_counts > matrix.trial_counts).any(axis=1)
    return replace(
        policy,
        retrying_configs=[name for name in policy.configs if has_retries[replayer.indices[name]]],
        omitted_segments=sorted({*full_matrix.segment_labels} - {*matrix.segment_labels}),
    )


def _select_inputs(
    full_matrix: TaskMatrix, tasks: TaskScope, margin: float, baseline: str | None, max_p95_s: float | None, cost: str
) -> tuple[TaskMatrix, DecisionRule, str]:
    """Return a complete block of the configs with known costs, the rule, and the baseline, which is in the block."""
    matrix = select_tasks(full_matrix, tasks)
    if baseline is not None and baseline not in matrix.configs:
        has_baseline = full_matrix.observed_mask[full_matrix.configs.index(baseline)]
        matrix = select_tasks(full_matrix.select_subset(tasks=has_baseline))
    matrix = require_known_verdicts(require_complete_grid(matrix))
    rule = build_additive_rule(matrix, cost, max_p95_s, margin)
    matrix = matrix.select_subset(configs=require_measures(matrix, rule))
    require_several_configs(len(matrix.configs))
    if baseline is None:
        if not (is_best := find_best(evaluate_configs(matrix, rule), rule)).any():
            raise Unavailable(Message("missing.none_feasible"))
        baseline = matrix.configs[is_best.argmax()]
    if baseline not in matrix.configs:
        raise Unavailable(Message("policy.unusable_baseline", baseline=baseline))
    return matrix, rule, baseline


def _estimate_singles(replayer: Replayer, rule: DecisionRule, baseline: str) -> dict[str, Estimate]:
    matrix, index = replayer.matrix, replayer.indices[baseline]
    success, cost, _ = observed = evaluate_configs(matrix, rule)
    lows = _compute_lower_bounds(matrix, matrix.success_rates, matrix.success_rates[index])
    lows[index] = 0
    rows = zip(
        *(column.ravel().tolist() for column in (cost, success, success[index] + lows, observed.is_feasible)),
        strict=True,
    )
    return {name: Estimate(*row) for name, row in zip(matrix.configs, rows, strict=True)}


def _fit_policy(policy: Policy, replayer: Replayer, partition: Partition, escalate: bool) -> Policy:
    """Cross-fit a policy for each of a range of budgets, select one, and fit it on all tasks.

    The folds share a budget rather than a success target, because cost is measured far more precisely than success.
    """
    matrix, weights = replayer.matrix, replayer.matrix.task_weights
    reference, is_feasible = replayer.replay_route(Route(policy.baseline)), policy.singles[policy.baseline].is_feasible
    candidates, is_allowed = list_candidates(replayer, partition, policy.baseline, escalate)
    *fold_programs, program = build_programs(replayer, partition, candidates, is_allowed, reference)
    costs = [program.values[COST, program.groups == group] for group in range(partition.group_count)]
    lowest, highest = max(sum(map(min, costs)), _MIN_RELATIVE_COST), sum(map(max, costs))
    budgets = np.geomspace(lowest, max(lowest, min(highest, 1) if is_feasible else highest), _BUDGET_COUNT)
    # Just below the cost of a safe config, success often drops steeply, so one budget is moved onto that cost.
    if budgets[0] < (safe_cost := _find_safe_cost(policy)) < budgets[-1]:
        budgets[np.abs(np.log(budgets / safe_cost)).argmin()] = safe_cost
    max_slow_share = max(1 - P95 - _BOUNDS.z_score * math.sqrt(P95 * (1 - P95) * (weights @ weights)), 0)
    held_out = np.tile(reference, (_BUDGET_COUNT, 1, 1))
    # Holding out one of a segment's two tasks leaves one, which goes to the baseline. A mix fixes the segments.
    is_routed = (partition.groups >= 0) & ((partition.segment_sizes > 2) | bool(matrix.mix))
    for fold, fold_program in enumerate(fold_programs):
        shares = fold_program.solve_shares(budgets, max_slow_share)
        replays = _replay_shares(replayer, partition, candidates, fold_program, shares)
        held_out = np.where(is_routed & (partition.folds == fold), replays, held_out)
    # A random choice between the policies of two neighbouring budgets stands for the budgets between them.
    positions = np.arange((_BUDGET_COUNT - 1) * _STEPS_PER_BUDGET + 1) / _STEPS_PER_BUDGET
    blends = np.maximum(1 - np.abs(positions[:, None] - np.arange(_BUDGET_COUNT)), 0)
    held_out = np.tensordot(blends, held_out, 1)
    if (selection := _select_option(policy, matrix, held_out, reference)) is None:
        return policy
    index, routed_share, difference_low = selection
    shares = routed_share * program.solve_shares(blends[[index]] @ budgets, max_slow_share)[0]
    routes = _build_routes(matrix, partition, candidates, program, shares, policy.baseline)
    replay = routed_share * held_out[index] + (1 - routed_share) * reference
    success_low = policy.singles[policy.baseline].success_rate + difference_low
    estimate = Estimate(float(replay[COST] @ weights), float(replay[SUCCESS] @ weights), success_low)
    return _add_saving(replace(policy, routes=routes, estimate=estimate), matrix, replay, reference)


def _replay_shares(
    replayer: Replayer, partition: Partition, candidates: list[Candidate], program: Program, shares: np.ndarray
) -> np.ndarray:
    """Return the expected replay [budget, 3, task] of `shares` [budget, variable]."""
    total = np.zeros((len(shares), 3, len(partition.groups)))
    for variable in np.flatnonzero(shares.any(axis=0)):
        tasks = partition.groups == program.groups[variable]
        replay = candidates[program.candidates[variable]].replay_tasks(replayer, partition.groups)
        total[..., tasks] += shares[:, variable, None, None] * replay[:, tasks]
    return total


def _select_option(
    policy: Policy, matrix: TaskMatrix, held_out: np.ndarray, reference: np.ndarray
) -> tuple[int, float, float] | None:
    """Return the index of a row of `held_out`, the share of traffic that follows it, and the bound on its difference.

    The other traffic goes to the baseline, which scales the row's bounds linearly. None if nothing is gained.
    """
    weights, shares = matrix.task_weights, np.arange(1, 101)[:, None] / 100
    baseline = policy.singles[policy.baseline]
    lows = shares * _compute_lower_bounds(matrix, held_out[:, SUCCESS], reference[SUCCESS])
    savings = shares * (1 - held_out[:, COST] @ weights / baseline.cost)
    passes = (lows >= -policy.margin) & ((savings >= _MIN_SAVING) | (not baseline.is_feasible))
    if policy.max_p95_s is not None:
        slow_high = compute_interval(_build_terms(matrix, rates=held_out[:, SLOW]), _BOUNDS)[2]
        slow_baseline = min(reference[SLOW] @ weights, 1 - P95 if baseline.is_feasible else 1)
        passes &= shares * slow_high + (1 - shares) * slow_baseline <= 1 - P95
    if not passes.any():
        return None
    savings = np.where(passes, savings, -np.inf)
    min_saving = min(max(savings.max() * (1 - _SAVING_TOLERANCE), 1 - _find_safe_cost(policy)), savings.max())
    passes &= (savings == savings.max(axis=0)) & (savings >= min_saving)
    row, index = np.unravel_index(np.where(passes, lows, -np.inf).argmax(), lows.shape)
    return int(index), float(shares[row, 0]), float(lows[row, index])


def _find_safe_cost(policy: Policy) -> float:
    """Return the cost, relative to the baseline's, of the cheapest config that meets the margin and the limit alone."""
    baseline = policy.singles[policy.baseline]
    min_success = baseline.success_rate - policy.margin
    costs = [item.cost for item in policy.singles.values() if item.is_feasible and item.success_rate_low >= min_success]
    return min(costs, default=np.inf) / baseline.cost


def _build_routes(
    matrix: TaskMatrix,
    partition: Partition,
    candidates: list[Candidate],
    program: Program,
    shares: np.ndarray,
    baseline: str,
) -> dict[str, list[RouteShare]]:
    """Return each segment's routes, the largest share first. What `shares` leave goes to the baseline."""
    routes = {}
    for segment, group in sorted(set(zip(matrix.segment_labels, partition.groups, strict=True))):
        variables = np.flatnonzero((program.groups == group) & (shares > 1e-9))
        by_route = {candidates[program.candidates[index]].get_route(group): shares[index] for index in variables}
        by_route[Route(baseline)] = by_route.get(Route(baseline), 0) + 1 - shares[variables].sum()
        items = [RouteShare(float(share), route) for route, share in by_route.items() if share > 1e-9]
        routes[str(segment)] = sorted(items, key=lambda item: -item.share)
    return routes


def _add_saving(policy: Policy, matrix: TaskMatrix, replay: np.ndarray, reference: np.ndarray) -> Policy:
    """Add the saving of the cross-fitted `replay`. Unknown costs widen the interval."""
    used = matrix.select_subset(configs=np.isin(matrix.configs, policy.configs))
    bounds = used.compute_imputation_bounds(policy.cost_measure)
    costs = replace(
        _build_terms(matrix, amounts=np.array([replay[COST], reference[COST]])),
        imputation_bounds=np.transpose(
            [(bounds[0].min(), bounds[1].max()), bounds[:, used.configs.index(policy.baseline)]]
        ),
    )
    ratio = compute_ratio(costs.select_configs(slice(1)), costs.select_configs(slice(1, 2)), _BOUNDS)
    saving, high, low = (1 - np.ravel(ratio[:3])).tolist()
    return replace(policy, saving=saving, saving_low=low, saving_high=high)


def _compute_lower_bounds(matrix: TaskMatrix, rates: np.ndarray, baseline_rates: np.ndarray) -> np.ndarray:
    """Return the lower bound on the success of each row of `rates` minus the baseline's."""
    terms, baseline_terms = _build_terms(matrix, rates=rates), _build_terms(matrix, rates=baseline_rates[None])
    return compute_difference(terms, baseline_terms, _BOUNDS).low


def _build_terms(matrix: TaskMatrix, **values: np.ndarray) -> RatioTerms:
    """Return terms for rows that are not configs. Without a mix the segments' shares are sampled, so have no strata."""
    [rows] = values.values()
    terms = build_ratio_terms(matrix, **values, trial_counts=np.ones(rows.shape))
    return terms if matrix.mix else replace(terms, strata=np.zeros(matrix.task_count, int))
