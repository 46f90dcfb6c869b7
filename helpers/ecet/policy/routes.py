"""A route through configs, and its replay on recorded trials. No decision here reads whether a trial passed."""

from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context

import numpy as np
import pandas as pd

from ecet.localization.catalog import Message
from ecet.parameter_types import build_parameter_error
from ecet.statistics.decisions.rule import COST_MEASURES, DEFAULT_MARGIN, DecisionRule, resolve_cost
from ecet.statistics.imputation import sum_within_trials
from ecet.statistics.sorted_attempts import SortedAttempts, store_per_table
from ecet.statistics.task_matrix import TaskMatrix

# Indices into the first axis of a replay. SLOW is the share of requests over the latency limit.
SUCCESS, COST, SLOW = range(3)


@dataclass(frozen=True)
class Route:
    """Send a request to `first`. With a `fallback`, send it there too unless the first reply is usable.

    A reply is unusable after an error or without an answer. It is also unusable if its confidence is unknown or below
    `min_confidence`, or if the answer of `second` differs, where these are set.
    """

    first: str
    fallback: str | None = None
    second: str | None = None
    min_confidence: float | None = None

    @property
    def configs(self) -> list[str]:
        return [name for name in (self.first, self.second, self.fallback) if name is not None]

    def describe_stages(self) -> Message:
        key = "disagreement" if self.second else "error" if self.min_confidence is None else "confidence"
        # Rounding up would escalate every reply whose confidence equals the threshold, such as 2/3 or 0.9999999.
        threshold = float(Context(6, ROUND_FLOOR).create_decimal(str(self.min_confidence or 0)))
        return Message(f"policy.route.{key if self.fallback else 'single'}", threshold=threshold, **vars(self))


@dataclass(frozen=True)
class RouteShare:
    """The share of a segment's requests that take `route`."""

    share: float
    route: Route


@dataclass(frozen=True)
class Signals:
    """What is known at run time about each trial's last attempt. Equal answers have equal codes, and none has -1."""

    is_error: np.ndarray
    answer_codes: np.ndarray
    confidence: np.ndarray


def build_additive_rule(
    matrix: TaskMatrix, cost: str, max_p95_s: float | None, margin: float = DEFAULT_MARGIN
) -> DecisionRule:
    """Return the rule with cost="auto" resolved. Raise EcetError for a cost that does not add up over stages."""
    rule = DecisionRule(resolve_cost(matrix, cost), max_p95_s, margin=margin)
    if rule.cost not in COST_MEASURES:
        raise build_parameter_error("cost", cost, Message("statistics.expected.additive_cost", names=COST_MEASURES))
    return rule


@store_per_table
def read_signals(attempts: SortedAttempts) -> Signals:
    last = np.append(attempts.trial_starts[1:], len(attempts.cells)) - 1
    answers = attempts.table.get("answer", pd.Series(index=attempts.table.index, dtype="str"))
    codes = pd.factorize(answers.str.strip().replace("", None))[0][attempts.keys.order][last]
    # A missing answer is invalid output only for a config and benchmark that have answers at all.
    configs, tasks = np.divmod(attempts.trial_cells, attempts.shape[1])
    groups = configs * len(attempts.keys.benchmarks) + attempts.keys.task_benchmark[tasks]
    is_invalid = (codes < 0) & (np.bincount(groups, codes >= 0) > 0)[groups]
    is_error = attempts.match_text("outcome", "truncated", "refused", "timeout")[last] | is_invalid
    return Signals(is_error, codes, attempts.get_values("confidence")[last])


class Replayer:
    """Replays routes on the tasks of `matrix`, with `measure` as the cost."""

    def __init__(self, matrix: TaskMatrix, measure: str, max_p95_s: float | None = None) -> None:
        self.matrix, self.max_p95_s = matrix, max_p95_s
        self.indices = {name: index for index, name in enumerate(matrix.configs)}
        self.signals = read_signals(matrix.attempts)
        self.trial_costs = sum_within_trials(matrix.attempts, measure)
        self.trials = {name: matrix.find_trials(index) for name, index in self.indices.items()}
        means = np.array([matrix.success_rates, matrix.compute_trial_means(matrix.sum_measure(measure))])
        self.task_means = np.where(matrix.observed_mask, means, np.nan)

    def replay_route(self, route: Route, min_confidences: np.ndarray | None = None) -> np.ndarray:
        """Return `SUCCESS`, `COST` and `SLOW` as [3, task], averaged over trials. NaN where a needed trial is missing.

        `min_confidences` [task] replaces the threshold of `route`.
        """
        (trials, tasks), signals = self.trials[route.first], self.signals
        values = np.array([self.matrix.attempts.trial_passed[trials], self.trial_costs[trials], np.zeros(len(trials))])
        escalates = signals.is_error[trials] & (route.fallback is not None)
        if (threshold := route.min_confidence if min_confidences is None else min_confidences[tasks]) is not None:
            escalates |= ~(signals.confidence[trials] >= threshold)
        if route.second:
            others, codes = self.align_trials(route.first, route.second), signals.answer_codes
            escalates |= signals.is_error[others] | (codes[others] != codes[trials]) | (codes[trials] < 0)
            values[COST] += self.task_means[COST, self.indices[route.second], tasks]
            values[:, others < 0] = np.nan
        if route.fallback:
            success, cost = self.task_means[:, self.indices[route.fallback], tasks[escalates]]
            values[SUCCESS, escalates] = success
            values[COST, escalates] += cost
        if self.max_p95_s is not None:
            values[SLOW] = ~(self._sum_latencies(route, escalates) <= self.max_p95_s)
        with np.errstate(invalid="ignore"):
            totals = np.array([np.bincount(tasks, row, self.matrix.task_count) for row in values])
            return totals / self.matrix.trial_counts[self.indices[route.first]]

    def align_trials(self, first: str, other: str) -> np.ndarray:
        """Return a trial of `other` for each of `first`: the n-th on the same task, cyclically, or -1 without one."""
        tasks, counts = self.trials[first][1], self.matrix.trial_counts[[self.indices[first], self.indices[other]]]
        starts = (np.cumsum(counts, axis=1) - counts)[:, tasks]
        positions = starts[1] + (np.arange(len(tasks)) - starts[0]) % np.maximum(counts[1, tasks], 1)
        return np.where(counts[1, tasks] > 0, self.trials[other][0].take(positions, mode="clip"), -1)

    def _sum_latencies(self, route: Route, escalates: np.ndarray) -> np.ndarray:
        latencies = sum_within_trials(self.matrix.attempts, "latency_s")
        total = latencies[self.trials[route.first][0]]
        for name, is_called in ((route.second, True), (route.fallback, escalates)):
            if name:
                total = total + np.where(is_called, latencies[self.align_trials(route.first, name)], 0)
        return total
