"""The routes that a policy may use, and the folds and groups of segments on which they are compared."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ecet.policy.routes import COST, Replayer, Route
from ecet.statistics.task_selection import MIN_RELIABLE_TASKS

FOLD_COUNT = 10

# More candidates only add chances to fit noise, so escalation is limited to the configs nearest the front.
_SHORTLIST_SIZE = 8
_ESCALATED_SHARES = np.arange(1, 10) / 10


@dataclass(frozen=True, eq=False)
class Partition:
    """Each task's group of segments, its fold, and the size of its segment. Group -1 always goes to the baseline."""

    groups: np.ndarray
    folds: np.ndarray
    segment_sizes: np.ndarray

    @property
    def group_count(self) -> int:
        return int(self.groups.max()) + 1

    def sum_training(self, values: np.ndarray) -> np.ndarray:
        """Sum `values` [task] by group, leaving out each fold in turn and then none, as [fold + 1, group]."""
        width = self.group_count + 1
        cells = self.folds * width + self.groups + 1
        sums = np.bincount(cells, values, (FOLD_COUNT + 1) * width).reshape(-1, width)[:, 1:]
        return sums.sum(axis=0) - sums


@dataclass(frozen=True, eq=False)
class Candidate:
    """A route, with a confidence threshold per group if it has one. NaN marks a group without confidences."""

    route: Route
    thresholds: np.ndarray | None = None

    def get_route(self, group: int) -> Route:
        if self.thresholds is None:
            return self.route
        return replace(self.route, min_confidence=float(self.thresholds[group]))

    def replay_tasks(self, replayer: Replayer, groups: np.ndarray) -> np.ndarray:
        return replayer.replay_route(self.route, None if self.thresholds is None else self.thresholds[groups])


def partition_tasks(segments: np.ndarray, seed: int) -> Partition:
    """Give each large segment a group, and the small ones a common group if that is large enough.

    A segment with one task stands for the segments that were never seen, so it goes to the baseline as they do.
    """
    _, codes, sizes = np.unique(segments, return_inverse=True, return_counts=True)
    is_small = (sizes > 1) & (sizes < MIN_RELIABLE_TASKS)
    labels = np.where(sizes >= MIN_RELIABLE_TASKS, np.arange(len(sizes)), -1)
    labels[is_small] = len(sizes) if sizes[is_small].sum() >= MIN_RELIABLE_TASKS else -1
    groups = np.unique(np.append(labels[codes], -1), return_inverse=True)[1][:-1] - 1
    shuffled = np.lexsort((np.random.default_rng(seed).random(len(groups)), groups))
    return Partition(groups, np.argsort(shuffled) % FOLD_COUNT, sizes[codes])


def list_candidates(
    replayer: Replayer, partition: Partition, baseline: str, escalate: bool
) -> tuple[list[Candidate], np.ndarray]:
    """Return the candidates, and a mask [fold + 1, candidate] of those that each training set may use."""
    names, weights = replayer.matrix.configs, replayer.matrix.task_weights
    training_weights = weights * (partition.folds != np.arange(FOLD_COUNT + 1)[:, None])
    success, cost = (replayer.task_means @ training_weights.T).swapaxes(1, 2)
    shortlists = [
        {baseline, *(names[index] for index in _rank_by_distance(*means)[:_SHORTLIST_SIZE])}
        for means in zip(success, cost, strict=True)
    ]
    costs = {name: replayer.task_means[COST, index] @ weights for index, name in enumerate(names)}
    shortlisted = sorted(set().union(*shortlists)) if escalate else []
    candidates = [Candidate(Route(name)) for name in names] + [
        replace(start, route=replace(start.route, fallback=fallback))
        for start in _generate_first_stages(replayer, partition, shortlisted)
        for fallback in shortlisted
        if sum(costs[name] for name in start.route.configs) < min(costs[fallback], costs[baseline])
    ]
    is_allowed = [
        [not item.route.fallback or shortlist.issuperset(item.route.configs) for item in candidates]
        for shortlist in shortlists
    ]
    return candidates, np.array(is_allowed)


def _rank_by_distance(success: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """Order configs by how much more often the best config that costs no more succeeds."""
    return np.lexsort((-success, np.where(cost <= cost[:, None], success, 0).max(axis=1) - success))


def _generate_first_stages(replayer: Replayer, partition: Partition, names: list[str]) -> Iterator[Candidate]:
    """Yield each way to decide on escalation that the recorded signals support, still without a fallback."""
    signals = replayer.signals
    for name in names:
        trials, tasks = replayer.trials[name]
        if signals.is_error[trials].any():
            yield Candidate(Route(name))
        confidence = signals.confidence[trials]
        groups = np.where(np.isnan(confidence), -1, partition.groups[tasks])
        thresholds = np.full((len(_ESCALATED_SHARES), partition.group_count), np.nan)
        for group in np.unique(groups[groups >= 0]):
            thresholds[:, group] = np.quantile(confidence[groups == group], _ESCALATED_SHARES, method="higher")
        if (groups >= 0).any():
            yield from (Candidate(Route(name), row) for row in thresholds)
    answering = [name for name in names if (signals.answer_codes[replayer.trials[name][0]] >= 0).any()]
    yield from (Candidate(Route(first, second=second)) for first, second in combinations(answering, 2))
