"""The task matrix: attempts summed per config and task. Every statistic is computed from one."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ecet.attempts.currencies import get_currency
from ecet.attempts.segments import read_mix, set_mix
from ecet.attempts.validation import validate_with_keys
from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.statistics.bootstrap import assign_strata
from ecet.statistics.imputation import ESTIMATE, HIGH, LOW, count_known_values, is_sufficient_share, sum_measure
from ecet.statistics.judge_correction import (
    Correction,
    Unit,
    add_reviews,
    compute_correction,
    count_verdicts,
    find_deciding_attempts,
)
from ecet.statistics.sorted_attempts import SortedAttempts, count_cells, store_per_table
from ecet.study.mix import Mix, normalize_mix, validate_mix_segments


@dataclass(frozen=True, eq=False)
class TaskMatrix:
    """A subset of a table's configs and tasks.

    Means are per trial, and `average_tasks` weights the tasks equally or by `mix`. A cell with no trial holds a
    placeholder, and has weight 0. Reviews of the selected tasks correct the success rates, unless `use_reviews` is
    False. With `planned_reviews`, their variance is that of so many reviews per config.
    """

    attempts: SortedAttempts
    config_indices: np.ndarray
    task_indices: np.ndarray
    use_reviews: bool = True
    planned_reviews: float = 0
    mix: Mix | None = None
    cache: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def configs(self) -> list[str]:
        return list(self.attempts.keys.configs[self.config_indices])

    @property
    def task_count(self) -> int:
        return len(self.task_indices)

    @property
    def benchmark_indices(self) -> np.ndarray:
        return self.attempts.keys.task_benchmark[self.task_indices]

    @property
    def task_labels(self) -> dict[str, np.ndarray]:
        keys = self.attempts.keys
        return {"benchmark": keys.benchmarks[self.benchmark_indices], "task_id": keys.task_ids[self.task_indices]}

    @property
    def segment_labels(self) -> np.ndarray:
        return self.attempts.task_segments[self.task_indices]

    @cached_property
    def segment_indices(self) -> np.ndarray:
        """Each task's index in `mix`."""
        return pd.Index(list(self.mix or ())).get_indexer(self.segment_labels)

    @cached_property
    def task_weights(self) -> np.ndarray:
        """Each task's share of the traffic."""
        return self.compute_weights(np.ones((1, self.task_count), bool))[0] / self.task_count

    @cached_property
    def cell_weights(self) -> np.ndarray:
        """The weights of each config's own tasks. Every mean uses them, so none can omit a segment of `mix`."""
        for index, segment in enumerate(self.mix or ()):
            if (lacks_segment := ~self.observed_mask[:, self.segment_indices == index].any(axis=1)).any():
                configs = self.select_subset(configs=lacks_segment).configs
                raise Unavailable(Message("mix.uncovered", segment=segment, configs=configs))
        return self.compute_weights(self.observed_mask)

    @cached_property
    def strata(self) -> np.ndarray:
        return assign_strata(self.segment_indices if self.mix else self.benchmark_indices)

    @cached_property
    def trial_counts(self) -> np.ndarray:
        return self.extract_cells(count_cells(self.attempts)[0])

    @cached_property
    def attempt_counts(self) -> np.ndarray:
        return self.extract_cells(count_cells(self.attempts)[1])

    @cached_property
    def success_counts(self) -> np.ndarray:
        return self.extract_cells(count_cells(self.attempts)[2])

    @cached_property
    def success_rates(self) -> np.ndarray:
        """With reviews, only their means and variances are meaningful: see `Correction`."""
        return self.compute_pass_rates(self.success_counts)

    @property
    def mean_success(self) -> np.ndarray:
        return self.average_tasks(self.success_rates)

    @cached_property
    def observed_mask(self) -> np.ndarray:
        return self.trial_counts > 0

    @property
    def row_mask(self) -> np.ndarray:
        """The rows of the table that are in this matrix."""
        selected = np.zeros(self.attempts.shape, bool)
        selected[np.ix_(self.config_indices, self.task_indices)] = True
        return selected.ravel()[self.attempts.keys.cell]

    @property
    def has_common_task(self) -> bool:
        return bool(self.observed_mask.all(axis=0).any())

    @property
    def raced_mask(self) -> np.ndarray:
        """The configs whose trials a race selected."""
        return self.get_config_values("grid_trials") > 0

    @property
    def has_reviews(self) -> bool:
        return self.attempts.reviewable is not None

    @property
    def has_estimated_verdicts(self) -> bool:
        """Whether reviews correct some verdicts that were not reviewed."""
        return bool(self.get_correction_variance("attempt").any())

    def select_subset(
        self, *, configs: np.ndarray | list[int] | slice = slice(None), tasks: np.ndarray | slice = slice(None)
    ) -> TaskMatrix:
        """Select by mask or index. Tasks must stay in order and appear once."""
        return replace(self, config_indices=self.config_indices[configs], task_indices=self.task_indices[tasks])

    def compute_weights(self, mask: np.ndarray) -> np.ndarray:
        """Return weights with mean 1 on each row of `mask` [row, task]. A segment's tasks divide its share equally."""
        if not self.mix:
            return 1.0 * mask
        counts = np.array([np.bincount(self.segment_indices, row, len(self.mix)) for row in mask])
        weights = mask * (np.array([*self.mix.values()]) / np.maximum(counts, 1))[:, self.segment_indices]
        return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300) * mask.sum(axis=1, keepdims=True)

    def average_tasks(self, values: np.ndarray) -> np.ndarray:
        """Return each config's weighted mean of `values` [..., config, task]."""
        return (np.where(self.observed_mask, values, 0) * self.cell_weights).sum(axis=-1) / self.cell_weights.sum(-1)

    def extract_cells(self, values: np.ndarray) -> np.ndarray:
        """Return this matrix's part of the whole table's `values` [..., config, task]."""
        return values.take(self.config_indices, axis=-2).take(self.task_indices, axis=-1)

    def sum_attempts(self, values: np.ndarray) -> np.ndarray:
        return self.extract_cells(self.attempts.sum_attempts(values))

    def sum_trials(self, values: np.ndarray) -> np.ndarray:
        return self.extract_cells(self.attempts.sum_trials(values))

    def get_config_values(self, column: str) -> np.ndarray:
        """Return a column that has one value per config. NaN where it is absent."""
        return _get_config_maxima(self.attempts, column)[self.config_indices]

    def find_trials(self, config: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices of one config's trials among all trials, and of their tasks in this matrix."""
        width, cells = self.attempts.shape[1], self.attempts.trial_cells
        first_cell = self.config_indices[config] * width
        trials = np.arange(*np.searchsorted(cells, [first_cell, first_cell + width]))
        task_positions = np.full(width, -1)
        task_positions[self.task_indices] = np.arange(self.task_count)
        tasks = task_positions[cells[trials] - first_cell]
        return trials[tasks >= 0], tasks[tasks >= 0]

    def compute_trial_means(self, totals: np.ndarray) -> np.ndarray:
        """Divide `totals` [..., config, task] by the trial counts."""
        means, observed = totals / np.maximum(self.trial_counts, 1), self.observed_mask
        if observed.all():
            return means
        return np.where(observed, means, means.sum(axis=-1, keepdims=True) / observed.sum(axis=1, keepdims=True))

    def sum_measure(self, measure: str, bound: int = ESTIMATE) -> np.ndarray:
        """Return the totals of `measure`, with unknown values at their `ESTIMATE`, `LOW` or `HIGH`."""
        return self.extract_cells(sum_measure(self.attempts, measure, bound))

    def compute_means(self, measure: str) -> np.ndarray:
        """Return a trial's mean total of `measure`. NaN for a config that reported it too rarely."""
        return np.where(self.has_measure(measure)[:, None], self.compute_trial_means(self.sum_measure(measure)), np.nan)

    def compute_known_share(self, measure: str) -> np.ndarray:
        """Return the share of each config's attempts that reported `measure`."""
        known_counts = self.extract_cells(count_known_values(self.attempts, measure))
        weights = self.compute_weights(self.observed_mask) if (known_counts < self.attempt_counts).any() else 1
        return (known_counts * weights).sum(axis=1) / (self.attempt_counts * weights).sum(axis=1)

    def has_measure(self, measure: str) -> np.ndarray:
        """Return a mask of the configs that reported enough of `measure`. Money needs only a finite range."""
        sufficient = is_sufficient_share(self.compute_known_share(measure))
        if measure != "cost_usd" or sufficient.all():
            return sufficient
        return sufficient | np.isfinite((self.sum_measure(measure, HIGH) + self.sum_measure(measure)).sum(axis=1))

    def compute_imputation_bounds(self, measure: str) -> np.ndarray:
        """Return the lowest and highest possible mean of `measure` as multiples of its estimate, as [2, config]."""
        if (self.compute_known_share(measure) == 1).all():
            return np.ones((2, len(self.config_indices)))
        bounds = self.compute_trial_means(np.array([self.sum_measure(measure, bound) for bound in (LOW, HIGH)]))
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = self.average_tasks(bounds) / self.average_tasks(self.compute_means(measure))
        return np.nan_to_num(ratios, nan=1, posinf=np.inf)

    def describe_missing(self, measure: str) -> Message:
        """Return the reason why `measure` is unknown."""
        columns = self.attempts.list_missing_columns(measure)
        return Message("missing.column", column=columns[0]) if columns else Message("missing.too_many_unknown")

    def count_reviews(self) -> np.ndarray:
        """Return each config's unreviewed and reviewed verdicts, as [2, config]."""
        return self.extract_cells(count_verdicts(self.attempts, "attempt")).sum(axis=(1, 2, 4))

    def compute_pass_rates(self, pass_counts: np.ndarray, unit: Unit = "trial") -> np.ndarray:
        """Return the passes of `unit` per trial, corrected by any reviews."""
        correction = self._get_correction(unit)
        return self.compute_trial_means(pass_counts + correction.shift if correction else pass_counts)

    def get_correction_variance(self, unit: Unit = "trial") -> np.ndarray:
        """Return the variance of each config's mean pass rate that the spread between tasks omits."""
        correction = self._get_correction(unit)
        return (correction.variance if correction else 0) / self.observed_mask.sum(axis=1) ** 2

    def compute_success_credits(self) -> np.ndarray:
        """Return, for each attempt of the table, the probability that it is the first pass of its trial."""
        attempts, correction = self.attempts, self._get_correction("trial")
        first_passes = attempts.passed & attempts.is_needed
        if not correction:
            return first_passes
        pass_rates = np.zeros((2, attempts.shape[0]))
        pass_rates[:, self.config_indices] = correction.pass_rates
        estimated = find_deciding_attempts(attempts) & ~attempts.is_reviewed
        probabilities = estimated * pass_rates[1 * attempts.get_values("passed"), attempts.cells // attempts.shape[1]]
        in_estimated_trial = attempts.expand_trials(np.logical_or.reduceat(estimated, attempts.trial_starts))
        return np.where(in_estimated_trial, probabilities, first_passes)

    def compute_trial_successes(self) -> np.ndarray:
        """Return, for each trial of the table, the probability that it succeeded."""
        if not self.has_reviews:
            return self.attempts.trial_passed
        return np.add.reduceat(self.compute_success_credits(), self.attempts.trial_starts)

    def _get_correction(self, unit: Unit) -> Correction | None:
        if self.use_reviews and self.has_reviews and unit not in self.cache:
            counts, pooled = self.extract_cells(count_verdicts(self.attempts, unit)), self.attempts.pooled_pass_rates
            weights = self.cell_weights / np.maximum(self.trial_counts, 1)
            self.cache[unit] = compute_correction(counts, weights, pooled, self.planned_reviews)
        return self.cache.get(unit)


# Public functions also accept a matrix, so that the table is validated only once when one calls another.
type Attempts = pd.DataFrame | TaskMatrix


def build_task_matrix(attempts: Attempts | SortedAttempts, mix: Mix | None = None) -> TaskMatrix:
    """Validate a table, and return the matrix of all its configs and tasks. `mix` replaces the table's own."""
    if isinstance(attempts, TaskMatrix):
        return apply_mix(attempts, mix)
    if not isinstance(attempts, SortedAttempts):
        table, keys = validate_with_keys(attempts)
        attempts = add_reviews(SortedAttempts(table, keys, get_currency(table)))
    matrix = TaskMatrix(attempts, np.arange(attempts.shape[0]), np.arange(attempts.shape[1]))
    return apply_mix(matrix, read_mix(attempts.table) if mix is None else mix)


def apply_mix(matrix: TaskMatrix, mix: Mix | None) -> TaskMatrix:
    """Return `matrix` weighted by `mix`, without the segments of weight 0. None leaves it unchanged."""
    if mix is None:
        return matrix
    shares, attempts = normalize_mix(mix), matrix.attempts
    validate_mix_segments(shares, matrix.segment_labels)
    attempts = replace(attempts, table=set_mix(attempts.table, attempts.keys, attempts.task_segments, shares))
    included = np.array([shares[segment] > 0 for segment in matrix.segment_labels])
    weighted = replace(matrix, attempts=attempts, mix={name: share for name, share in shares.items() if share})
    return weighted.select_subset(configs=matrix.observed_mask[:, included].any(axis=1), tasks=included)


def remove_reviews(matrix: TaskMatrix) -> TaskMatrix:
    """Return `matrix` with the judge's verdicts."""
    return replace(matrix, attempts=replace(matrix.attempts, reviewable=None)) if matrix.has_reviews else matrix


@store_per_table
def _get_config_maxima(attempts: SortedAttempts, column: str) -> np.ndarray:
    return np.fmax.reduceat(attempts.get_values(column), [rows.start for rows in attempts.config_slices])
