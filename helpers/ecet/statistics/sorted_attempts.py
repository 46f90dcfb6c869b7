"""The attempts table as arrays sorted by config, task, trial and retry, so that no result depends on row order."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any

import numpy as np
import pandas as pd

from ecet.attempts.schema import Keys
from ecet.attempts.segments import find_task_segments
from ecet.localization.number_formats import Currency

# Measures that are not columns, as signed sums of columns.
DERIVED_MEASURES = {
    "visible_tokens": {"output_tokens": 1, "reasoning_tokens": -1},
    "billed_tokens": {"input_tokens": 1, "output_tokens": 1},
}


@dataclass(frozen=True, eq=False)
class SortedAttempts:
    """A validated table. Arrays have one entry per attempt, or per trial where the name starts with `trial`.

    A cell is one config on one task, numbered in the order of a flattened [config, task] array. `reviewable` masks
    the verdicts that a review can overrule, and is None without reviews. `pooled_pass_rates` is the share that the
    reviewer passed, of the verdicts that the judge failed and of those that it passed.
    """

    table: pd.DataFrame
    keys: Keys
    currency: Currency
    reviewable: np.ndarray | None = None
    pooled_pass_rates: np.ndarray | None = None
    cache: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.keys.configs), len(self.keys.task_ids)

    @cached_property
    def cells(self) -> np.ndarray:
        return self.keys.cell[self.keys.order]

    @cached_property
    def task_segments(self) -> np.ndarray:
        return find_task_segments(self.table, self.keys)

    @cached_property
    def config_slices(self) -> list[slice]:
        starts = np.searchsorted(self.cells, np.arange(self.shape[0] + 1) * self.shape[1]).tolist()
        return list(map(slice, starts, starts[1:], strict=False))

    @cached_property
    def is_reviewed(self) -> np.ndarray:
        return self.reviewable & ~np.isnan(self.get_values("reviewed"))

    @cached_property
    def passed(self) -> np.ndarray:
        """The reviewer's verdict where there is one, else the recorded one."""
        recorded = self.get_values("passed")
        if self.reviewable is None:
            return recorded
        return np.where(self.is_reviewed, self.get_values("reviewed") == 1, recorded)

    @cached_property
    def is_first(self) -> np.ndarray:
        return np.diff(self.keys.trial[self.keys.order], prepend=-1) != 0

    @cached_property
    def is_needed(self) -> np.ndarray:
        """Whether no earlier attempt of the same trial passed."""
        earlier_passes = np.cumsum(self.passed) - self.passed
        return earlier_passes == self.expand_trials(earlier_passes[self.trial_starts])

    @cached_property
    def trial_starts(self) -> np.ndarray:
        return np.flatnonzero(self.is_first)

    @cached_property
    def trial_cells(self) -> np.ndarray:
        return self.cells[self.trial_starts]

    @cached_property
    def trial_passed(self) -> np.ndarray:
        return np.logical_or.reduceat(self.passed, self.trial_starts)

    @property
    def trial_in_doubt(self) -> np.ndarray:
        """Whether a trial lost a reply that may have been a failure."""
        return np.logical_or.reduceat(self.get_values("in_doubt") == 1, self.trial_starts)

    @cached_property
    def _columns(self) -> pd.DataFrame:
        """The table without `attrs`, which pandas copies on every access to a column."""
        return pd.DataFrame(self.table, copy=False)

    def select_rows(self, mask: np.ndarray) -> SortedAttempts:
        """Return the rows of `table` in `mask`, without validating them again. All the reviews still inform them."""
        keys, sorted_mask = self.keys, mask[self.keys.order]
        config_codes, configs = pd.factorize(keys.cell[mask] // self.shape[1], sort=True)
        task_codes, tasks = pd.factorize(keys.cell[mask] % self.shape[1], sort=True)
        names = keys.configs[configs], keys.benchmarks, keys.task_benchmark[tasks], keys.task_ids[tasks]
        order = (mask.cumsum() - 1)[keys.order[sorted_mask]]
        subset_keys = Keys(*names, config_codes * len(tasks) + task_codes, keys.trial[mask], order)
        reviewable = None if self.reviewable is None else self.reviewable[sorted_mask]
        return replace(self, table=self.table[mask].reset_index(drop=True), keys=subset_keys, reviewable=reviewable)

    def get_values(self, name: str, rows: slice = slice(None)) -> np.ndarray:
        """Return a column or a derived measure. It is all NaN if the table lacks it."""
        if name in DERIVED_MEASURES:
            return np.sum([sign * self.get_values(part, rows) for part, sign in DERIVED_MEASURES[name].items()], axis=0)
        order = self.keys.order[rows]
        values = self._columns[name].to_numpy()[order] if name in self._columns else np.full(len(order), np.nan)
        if name == "confidence":  # a user-defined column of that name may hold words
            return pd.to_numeric(values, errors="coerce").astype(float)
        if name == "score" and name in self._columns:  # an attempt without an answer was not graded, and scores 0
            values[~self.match_text("outcome", "passed", "wrong")[rows] & np.isnan(values)] = 0
        return values

    def match_text(self, name: str, *texts: str) -> np.ndarray:
        """Return a mask of the attempts whose column `name` is one of `texts`."""
        if name not in self._columns:
            return np.zeros(len(self.cells), bool)
        return self._columns[name].isin(texts).to_numpy()[self.keys.order]

    def list_missing_columns(self, measure: str) -> list[str]:
        """Return the columns that `measure` needs and that are absent or empty."""
        names = DERIVED_MEASURES.get(measure, [measure])
        return [name for name in names if name not in self._columns or self._columns[name].isna().all()]

    def expand_trials(self, trial_values: np.ndarray) -> np.ndarray:
        """Repeat each trial's value for each of its attempts."""
        return np.repeat(trial_values, np.diff(self.trial_starts, append=len(self.cells)))

    def sum_attempts(self, values: np.ndarray | None) -> np.ndarray:
        """Sum per-attempt `values` into a [config, task] array. None counts the attempts."""
        return np.bincount(self.cells, values, np.prod(self.shape)).reshape(self.shape)

    def sum_trials(self, values: np.ndarray | None) -> np.ndarray:
        """Sum per-trial `values` into a [config, task] array. None counts the trials."""
        return np.bincount(self.trial_cells, values, np.prod(self.shape)).reshape(self.shape)


def store_per_table[Result](compute: Callable[..., Result]) -> Callable[..., Result]:
    """Cache `compute(attempts, *arguments)` in `attempts`, so that comparing many pairs reads the rows only once."""

    @wraps(compute)
    def get_cached(attempts: SortedAttempts, *arguments: Any) -> Result:
        if (key := (compute, *arguments)) not in attempts.cache:
            attempts.cache[key] = compute(attempts, *arguments)
        return attempts.cache[key]

    return get_cached


@store_per_table
def count_cells(attempts: SortedAttempts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the [config, task] counts of trials, of attempts and of successful trials."""
    return attempts.sum_trials(None), attempts.sum_attempts(None), attempts.sum_trials(attempts.trial_passed)
