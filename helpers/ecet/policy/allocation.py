"""Estimate each candidate in each group of segments, and allocate traffic to them by linear programming."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from ecet.policy.candidates import Candidate, Partition
from ecet.policy.routes import COST, SLOW, SUCCESS, Replayer

# What exceeding the budget and the slow share costs in the objective. Finite penalties keep every program feasible.
_EXCESS_PENALTIES = (1e3, 1e6)
# Prices of a slow request in failed ones. A candidate is kept if it is on the front of cost at any of them.
_SLOW_PRICES = (0, 0.1, 1, 1000)


@dataclass(frozen=True, eq=False)
class Program:
    """The variables of one training set: each is a share of the traffic of a group that goes to a candidate.

    `values` [3, variable] are their contributions to the overall success, the relative cost and the slow share.
    """

    groups: np.ndarray
    candidates: np.ndarray
    values: np.ndarray

    def solve_shares(self, budgets: np.ndarray, max_slow_share: float) -> np.ndarray:
        """Return the shares [budget, variable] with the highest success. One block-diagonal program has all budgets."""
        count, blocks = len(self.groups), sparse.eye_array(len(budgets))
        memberships = sparse.coo_array(
            (np.ones(count), (self.groups, np.arange(count))), shape=(self.groups.max() + 1, count + 2)
        )
        solution = linprog(
            np.tile([*-self.values[SUCCESS], *_EXCESS_PENALTIES], len(budgets)),
            A_ub=sparse.kron(blocks, np.hstack([self.values[[COST, SLOW]], -np.eye(2)])),
            b_ub=np.column_stack(np.broadcast_arrays(budgets, max_slow_share)).ravel(),
            A_eq=sparse.kron(blocks, memberships),
            b_eq=np.ones(len(budgets) * memberships.shape[0]),
        )
        return solution.x.reshape(len(budgets), -1)[:, :count].clip(0, 1)


def build_programs(
    replayer: Replayer, partition: Partition, candidates: list[Candidate], is_allowed: np.ndarray, baseline: np.ndarray
) -> list[Program]:
    """Return a program per training set. `baseline` is the baseline's replay, and its mean cost is the unit of cost."""
    weights = replayer.matrix.task_weights
    weight_sums = partition.sum_training(weights)
    sizes = weight_sums**2 / partition.sum_training(weights**2)
    sums = []
    for candidate in candidates:
        success, cost, slow = candidate.replay_tasks(replayer, partition.groups)
        difference, cost = success - baseline[SUCCESS], cost / (baseline[COST] @ weights)
        sums.append([partition.sum_training(weights * values) for values in (difference, cost, slow, difference**2)])
    means = np.transpose(sums / weight_sums, (2, 1, 3, 0))  # [fold + 1, measure, group, candidate]
    has_threshold = np.transpose(
        [np.ones(partition.group_count) if item.thresholds is None else item.thresholds for item in candidates]
    )
    programs = []
    for (difference, cost, slow, squares), fold_sizes, allowed in zip(means, sizes, is_allowed, strict=True):
        success = _estimate_low_success(difference, squares, fold_sizes[:, None])
        usable_cost = np.where(allowed & ~np.isnan(has_threshold), cost, np.inf)
        on_front = [_find_front(usable_cost, success - price * slow) for price in _SLOW_PRICES[: 1 + 3 * slow.any()]]
        groups, indices = np.nonzero(np.any(on_front, axis=0))
        values = np.array([success, cost, slow])[:, groups, indices] * weight_sums[-1, groups]
        programs.append(Program(groups, indices, values))
    return programs


def _estimate_low_success(differences: np.ndarray, squares: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return a cautious estimate of the `differences` [group, candidate] in success from the baseline.

    Each is shrunk towards its candidate's overall mean (empirical Bayes), fully if the groups differ only by noise.
    One standard error is subtracted, which favours the candidates that rarely disagree with the baseline.
    """
    total, group_count = sizes.sum(), len(sizes)
    standard_errors, pooled = np.sqrt(squares / sizes), (sizes * differences).sum(axis=0) / total
    if group_count == 1:
        return differences - standard_errors
    within = np.maximum((sizes * (squares - differences**2)).sum(axis=0) / (total - group_count), 1e-12)
    between = (sizes * (differences - pooled) ** 2).sum(axis=0) / (group_count - 1)
    # A few groups say little about one candidate's variance between groups, so it is averaged with that of all.
    ratio = (np.maximum(between / within - 1, 0) + max(between.sum() / within.sum() - 1, 0)) / 2
    signal = sizes * ratio * (group_count - 1) / (total - (sizes**2).sum() / total)
    return pooled + signal / (signal + 1) * (differences - pooled) - standard_errors


def _find_front(cost: np.ndarray, success: np.ndarray) -> np.ndarray:
    """Return a mask [group, candidate] of the candidates that succeed more often than all cheaper ones."""
    order = np.lexsort((-success, cost))
    records = np.maximum.accumulate(np.take_along_axis(success, order, axis=1), axis=1)
    is_record = np.diff(records, axis=1, prepend=-np.inf) > 1e-12
    return np.take_along_axis(is_record, np.argsort(order), axis=1) & np.isfinite(cost)
