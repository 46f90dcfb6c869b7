"""An estimate and a range for each value that an attempt did not report. Unknown is never zero."""

import numpy as np
import pandas as pd

from ecet.attempts.segments import read_mix
from ecet.statistics.sorted_attempts import DERIVED_MEASURES, SortedAttempts, store_per_table

# Indices into the first axis of an imputed array.
ESTIMATE, LOW, HIGH = range(3)

# Below this share of known values a metric is missing. Money is the exception: see `TaskMatrix.has_measure`.
_MIN_KNOWN_SHARE = 0.9
# With fewer known values than this, their maximum does not bound the unknown ones.
_MIN_VALUES_FOR_BOUND = 10
_MIN_ROWS_FOR_FIT = 5
_EXACT_FIT_RATIO = 1.01
_UPPER_BOUND_COLUMNS = dict.fromkeys(("output_tokens", *DERIVED_MEASURES), "output_bound_tokens") | {
    "cost_usd": "cost_bound_usd"
}


def is_sufficient_share(known_share: np.ndarray | float) -> np.ndarray:
    """Return whether enough values are known to impute the rest."""
    return np.asarray(known_share) >= _MIN_KNOWN_SHARE - 1e-12


def impute_values(attempts: SortedAttempts, measure: str, bound: int = ESTIMATE) -> np.ndarray:
    """Return `measure` per attempt, with each unknown value at its `ESTIMATE`, `LOW` or `HIGH`.

    The estimate is NaN only for a config that never reported the measure.
    """
    values = attempts.get_values(measure)
    return _impute_measure(attempts, measure)[bound] if np.isnan(values).any() else values


@store_per_table
def sum_measure(attempts: SortedAttempts, measure: str, bound: int) -> np.ndarray:
    """Return the [config, task] totals of `impute_values`."""
    return attempts.sum_attempts(impute_values(attempts, measure, bound))


@store_per_table
def sum_within_trials(attempts: SortedAttempts, measure: str) -> np.ndarray:
    """Return each trial's total of `measure` over its attempts, with unknown values estimated."""
    return np.add.reduceat(impute_values(attempts, measure), attempts.trial_starts)


@store_per_table
def count_known_values(attempts: SortedAttempts, measure: str) -> np.ndarray:
    """Return the [config, task] counts of the attempts that reported `measure`."""
    return attempts.sum_attempts(~np.isnan(attempts.get_values(measure)))


@store_per_table
def _impute_measure(attempts: SortedAttempts, measure: str) -> np.ndarray:
    values = attempts.get_values(measure)
    unknown = np.isnan(values)
    if unknown.all():
        return np.broadcast_to([[np.nan], [0], [np.inf]], (3, len(values)))
    imputed, timed_out = np.tile(values, (3, 1)), attempts.match_text("outcome", "timeout")
    outcomes = pd.factorize(attempts.table["outcome"], sort=True)[0][attempts.keys.order]
    task_strata = pd.factorize(attempts.task_segments)[0] if read_mix(attempts.table) else attempts.keys.task_benchmark
    for rows in (rows for rows in attempts.config_slices if unknown[rows].any()):
        strata, passed = task_strata[attempts.cells[rows] % attempts.shape[1]], attempts.passed[rows]
        groups = [strata * (outcomes.max() + 1) + outcomes[rows], strata * 2 + passed, strata, 0 * strata]
        imputed[:, rows] = _impute_from_groups(values[rows], groups, passed, timed_out[rows])
        if measure == "cost_usd":
            predicted = _predict_costs(attempts, rows)
            imputed[:, rows] = np.where(unknown[rows] & ~np.isnan(predicted), predicted, imputed[:, rows])
    upper_bound = attempts.get_values(_UPPER_BOUND_COLUMNS.get(measure, ""))
    if measure == "billed_tokens":
        upper_bound = upper_bound + np.nanmax(attempts.get_values("input_tokens"))
    if measure == "cost_usd":  # the token counts describe the reply that arrived, not those that were lost
        imputed[HIGH, unknown & (attempts.get_values("in_doubt") == 1)] = np.inf
    imputed[HIGH] = np.where(np.isinf(imputed[HIGH]) & ~np.isnan(upper_bound), upper_bound, imputed[HIGH])
    return np.where(unknown & (imputed > upper_bound), upper_bound, imputed)


def _impute_from_groups(
    values: np.ndarray, groups: list[np.ndarray], passed: np.ndarray, timed_out: np.ndarray
) -> np.ndarray:
    """Impute one config's `values` as [3, attempt].

    The estimate is the mean of the first of `groups` that has a known value, and the range is that of the known values.
    A timeout has no upper bound, nor has a verdict with too few known values.
    """
    known = ~np.isnan(values)
    estimate, low, high = imputed = np.tile(values, (3, 1))
    if not known.any():
        low[:], high[:] = 0, np.inf
        return imputed
    for group in groups:
        missing, size = np.isnan(estimate), group.max() + 1
        with np.errstate(invalid="ignore"):
            means = np.bincount(group[known], values[known], size) / np.bincount(group[known], minlength=size)
        estimate[missing] = means[group[missing]]
    estimate[~known & timed_out] = values[known & ~passed if (known & ~passed).any() else known].max()
    low[~known], high[~known] = values[known].min(), values[known].max()
    low[~known & timed_out] = 0
    high[~known & (timed_out | _has_few_known_values(known, passed))] = np.inf
    return imputed


def _predict_costs(attempts: SortedAttempts, rows: slice) -> np.ndarray:
    """Predict one config's costs from its token counts by least squares, as [3, attempt]. NaN where it cannot.

    The range is that of the fit's relative errors on the known costs.
    """
    costs, cached = attempts.get_values("cost_usd", rows), np.nan_to_num(attempts.get_values("cache_read_tokens", rows))
    uncached, output = attempts.get_values("input_tokens", rows) - cached, attempts.get_values("output_tokens", rows)
    tokens, known = np.column_stack([uncached, cached, output]), ~np.isnan(costs)
    tokens = tokens[:, ~np.isnan(tokens[known]).all(axis=0)]
    fitted = known & ~np.isnan(tokens).any(axis=1) & (costs > 0)
    if not tokens.size or len(np.unique(tokens[fitted][:1000], axis=0)) < _MIN_ROWS_FOR_FIT:
        return np.array(np.nan)
    predicted = tokens @ np.maximum(np.linalg.lstsq(tokens[fitted], costs[fitted])[0], 0)
    if not (predicted[fitted] > 0).all():
        return np.array(np.nan)
    ratios = costs[fitted] / predicted[fitted]
    imputed = np.outer([costs[fitted].sum() / predicted[fitted].sum(), ratios.min(), ratios.max()], predicted)
    if ratios.max() <= _EXACT_FIT_RATIO * ratios.min():  # the fit has recovered the price list
        return imputed
    return np.where(_has_few_known_values(known, attempts.passed[rows]), np.nan, imputed)


def _has_few_known_values(known: np.ndarray, passed: np.ndarray) -> np.ndarray:
    """Return a mask of the passes, or the failures, if few of them are known and more are unknown."""
    known_counts, unknown_counts = (np.bincount(passed[rows], minlength=2) for rows in (known, ~known))
    return (known_counts < np.minimum(unknown_counts, _MIN_VALUES_FOR_BOUND))[passed.astype(int)]
