"""Latency percentiles over trials, where the trials of a task divide its weight.

With N trials scaled to a total weight of N, the q-quantile is the mean of the sorted values over the unit window that
starts at q(N - 1). For equal weights this equals `numpy.percentile`'s linear interpolation.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ecet.statistics.bootstrap import BootstrapOptions
from ecet.statistics.imputation import sum_within_trials
from ecet.statistics.intervals import compute_effective_size, compute_weighted_size, compute_wilson_bounds
from ecet.statistics.task_matrix import TaskMatrix


@dataclass(frozen=True, eq=False)
class TrialValues:
    """One config's trials: each one's value and task index, and every task's trial count and weight in a mix.

    Except for `resample_quantile`, the methods also accept a subset of the trials, such as those that failed.
    """

    values: np.ndarray
    tasks: np.ndarray
    trial_counts: np.ndarray
    mix_weights: np.ndarray | None = None
    _intervals: dict[tuple[float, float], tuple[float, ...]] = field(default_factory=dict, init=False)

    @cached_property
    def weights(self) -> np.ndarray:
        return 1.0 * (self.trial_counts > 0) if self.mix_weights is None else self.mix_weights

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The values, tasks and weights, by ascending value."""
        order = np.argsort(self.values)
        tasks = self.tasks[order]
        return self.values[order], tasks, self.weights[tasks] / self.trial_counts[tasks]

    @cached_property
    def _edges(self) -> np.ndarray:
        """The weight below each sorted value, followed by the total."""
        return np.cumulative_sum(self._sorted[2], include_initial=True)

    @cached_property
    def _effective_sizes(self) -> np.ndarray:
        """The effective sample size of the share at or under t, for t below all values and then at each."""
        _, tasks, weights = self._sorted
        counts, ranks = np.bincount(tasks, minlength=len(self.trial_counts)), np.empty(len(tasks))
        ranks[np.argsort(tasks, kind="stable")] = np.arange(len(tasks)) - np.repeat(np.cumsum(counts) - counts, counts)
        task_weights = self.weights * counts / np.maximum(self.trial_counts, 1)
        if self.mix_weights is not None:
            # The variance is the sum over tasks of (weight under t - share * task's weight)², expanded.
            total, shares, steps = self._edges[-1], self._edges / self._edges[-1], [2 * ranks + 1, counts[tasks]]
            squares, products = np.cumulative_sum(steps * weights**2, axis=1, include_initial=True)
            variance = (squares - 2 * shares * products + shares**2 * products[-1]) / total**2
            return compute_weighted_size(shares, variance, task_weights.max() / total)
        task_count = task_weights.sum() ** 2 / (task_weights**2).sum()
        # A task's share rises from k/n to (k+1)/n, so its square rises by (2k+1)/n².
        squares = np.cumulative_sum((2 * ranks + 1) * weights / counts[tasks], include_initial=True)
        scale = task_count / self._edges[-1]
        return compute_effective_size(task_count, self._edges * scale, squares * scale, len(tasks))

    def compute_mean(self) -> float:
        return float(np.average(self._sorted[0], weights=self._sorted[2]))

    def compute_quantile(self, q: float) -> float:
        start, unit = q * (len(self.values) - 1), self._edges[-1] / len(self.values)
        first, last = np.searchsorted(self._edges, [start * unit, (start + 1) * unit])
        first = max(first - 1, 0)
        edges = self._edges[None, first : last + 1] / unit
        return float(_compute_window_mean(self._sorted[0][first:last], edges, start)[0])

    def compute_share_within(self, limit: float) -> np.ndarray:
        """Return each task's share of trials at or under `limit`, or 0 for a task that was not run."""
        return np.bincount(self.tasks, self.values <= limit, len(self.trial_counts)) / np.maximum(self.trial_counts, 1)

    def compute_interval(self, q: float, tail: float) -> tuple[float, ...]:
        """Return the q-quantile, its low and its high, which may be infinite.

        The interval holds every t for which the interval for the share of trials at or under t contains q.
        """
        if (q, tail) not in self._intervals:
            shares, sizes, value = self._edges / self._edges[-1], self._effective_sizes, self.compute_quantile(q)
            # Near 1, Wilson's upper end is too low without a continuity correction.
            high = compute_wilson_bounds(np.minimum(shares + 0.5 / sizes, 1), sizes, tail)[1]
            low = compute_wilson_bounds(shares, sizes, tail)[0]
            thresholds = np.concatenate([[0], self._sorted[0], [np.inf]])
            first, last = thresholds[[np.argmax(high >= q), np.flatnonzero(low < q)[-1] + 1]]
            self._intervals[q, tail] = value, min(first, value), max(last, value)
        return self._intervals[q, tail]

    def resample_quantile(self, q: float, draw_counts: np.ndarray) -> np.ndarray:
        """Return the q-quantile in each resample of `draw_counts` [resample, task].

        For speed, only the sorted values near the observed quantile are searched, in a band that widens if it misses.
        """
        (values, tasks, weights), sizes = self._sorted, draw_counts @ self.trial_counts
        starts, scales = q * (sizes - 1), sizes / np.maximum(draw_counts @ self.weights, 1e-300)
        middle = int(np.searchsorted(self._edges, q * self._edges[-1]))
        radius = 2 + int(2 * np.sqrt(q * (1 - q) * len(values)))
        quantiles, pending = np.empty(len(draw_counts)), np.arange(len(draw_counts))
        while len(pending):
            first, last = max(0, middle - radius), min(len(values), middle + radius)
            counts = draw_counts if len(pending) == len(draw_counts) else draw_counts[pending]
            below = counts @ np.bincount(tasks[:first], weights[:first], len(self.trial_counts))
            steps = np.column_stack([below, counts.take(tasks[first:last], axis=1) * weights[first:last]])
            edges = np.cumsum(steps, axis=1) * scales[pending, None]
            quantiles[pending] = _compute_window_mean(values[first:last], edges, starts[pending, None])
            too_high = (first > 0) & (edges[:, 0] > starts[pending])
            too_low = (last < len(values)) & (edges[:, -1] < starts[pending] + 1)
            pending, radius = pending[too_high | too_low], radius * 3
        return quantiles


def list_latencies(matrix: TaskMatrix) -> list[TrialValues | None]:
    """Return each config's trial latencies in seconds, or None if it reported too few."""

    def get_cached(config: int) -> TrialValues:
        # Cached, so that a config's latencies are sorted once for all the pairs that it is in.
        key, cache = (TrialValues, int(matrix.config_indices[config]), tasks_hash), matrix.attempts.cache
        if key not in cache:
            trials, tasks = matrix.find_trials(config)
            values, weights = sum_within_trials(matrix.attempts, "latency_s")[trials], get_mix_weights(matrix, config)
            cache[key] = TrialValues(values, tasks, matrix.trial_counts[config], weights)
        return cache[key]

    tasks_hash = hash((matrix.task_indices.tobytes(), *(matrix.mix or ())))
    return [get_cached(config) if is_known else None for config, is_known in enumerate(matrix.has_measure("latency_s"))]


def get_mix_weights(matrix: TaskMatrix, config: int) -> np.ndarray | None:
    return matrix.cell_weights[config] if matrix.mix else None


def compute_latency_interval(matrix: TaskMatrix, q: float, options: BootstrapOptions) -> np.ndarray:
    """Return the value, low and high of each config's q-quantile of latency, as [3, config]."""
    latencies = list_latencies(matrix)
    return np.transpose([values.compute_interval(q, options.tail) if values else [np.nan] * 3 for values in latencies])


def is_quantile_within(configs: list[TrialValues], q: float, limit: float, draw_counts: np.ndarray) -> np.ndarray:
    """Return whether each config's q-quantile is at most `limit`, as [config, resample].

    Counting the trials under the limit usually decides it, so the quantile is computed only for close cases.
    """
    per_task = [[item.weights * item.compute_share_within(limit), item.trial_counts, item.weights] for item in configs]
    share_sums, sizes, weight_sums = np.split(np.vstack(np.swapaxes(per_task, 0, 1)) @ draw_counts.T, 3)
    window_overlap = share_sums * sizes / np.maximum(weight_sums, 1e-300) - q * (sizes - 1)
    within = window_overlap >= 1
    for values, row, is_close in zip(configs, within, (window_overlap > 0) & ~within, strict=True):
        if is_close.any():
            row[is_close] = is_at_most(values.resample_quantile(q, draw_counts[is_close]), limit)
    return within


def is_at_most(value: Any, limit: Any) -> np.ndarray:
    """Return `value <= limit`, with a relative tolerance so that rounding cannot break a tie."""
    return value <= limit + 1e-10 * np.abs(limit)


def _compute_window_mean(values: np.ndarray, edges: np.ndarray, start: np.ndarray | float) -> np.ndarray:
    overlaps = np.diff(np.clip(edges - start, 0, 1), axis=1)
    # Relative to the value with the most weight, so that equal values are returned exactly.
    anchor = values[overlaps.argmax(axis=1)]
    return anchor + (overlaps * (values - anchor[:, None])).sum(axis=1)
