"""Confidence intervals for each config's metric."""

from collections.abc import Iterable
from typing import Literal, get_args

import numpy as np
from scipy.special import ndtri, stdtrit

from ecet.localization.catalog import Message
from ecet.parameter_types import build_parameter_error
from ecet.statistics.bootstrap import BootstrapOptions, remove_stratum_means, resample_sums
from ecet.statistics.ratio_terms import RatioTerms

Method = Literal["auto", "percentile"]
type Bounds = tuple[np.ndarray, np.ndarray]

# Both were set by the calibration benchmark; see docs/calibration.md.
_UNSAMPLED_TASKS = 2
_MAX_STUDENT_WIDTHS = 2.5


def validate_method(method: str) -> None:
    if method not in get_args(Method):
        raise build_parameter_error("method", method, Message("statistics.expected.method"))


def compute_interval(terms: RatioTerms, options: BootstrapOptions) -> np.ndarray:
    """Return the value, low and high of each config's metric, as [3, config]. NaN where it is unknown."""
    value = terms.value
    known, bounds = ~np.isnan(value), np.full((2, len(value)), np.nan)
    if known.any():
        terms = terms.select_configs(known)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            widened = np.array(_compute_bounds(terms, options)) * terms.imputation_bounds
        bounds[:, known] = np.nan_to_num(widened, nan=np.inf, posinf=np.inf)
    return np.vstack([value, np.minimum(bounds, 1) if terms.amounts is None else bounds])


def build_interval_columns(name: str, interval: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    """Return a value, low and high as the columns `name`, `name_low` and `name_high`."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))


def compute_percentile_bounds(samples: np.ndarray, tail: float) -> np.ndarray:
    """Return the percentile interval of `samples` [config, resample]. Samples may be infinite; NaN is ignored."""
    known, bounds = ~np.isnan(samples).all(axis=1), np.full((2, len(samples)), np.nan)
    if known.any():
        bounds[:, known] = np.nanquantile(np.minimum(samples[known], np.finfo(float).max), [tail, 1 - tail], axis=1)
    return np.where(bounds > 1e290, np.inf, bounds)


def combine_half_widths(first: np.ndarray, second: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """Return one half-width of the interval for a difference, from the half-widths of its two terms (MOVER)."""
    with np.errstate(invalid="ignore"):
        squared = first**2 + second**2 - 2 * correlation * first * second
    return np.where(np.isinf(first) | np.isinf(second), np.inf, np.sqrt(np.maximum(squared, 0)))


def compute_correlation(first: np.ndarray, second: np.ndarray, extra_variances: Iterable = (0, 0)) -> np.ndarray:
    """Return the correlation of matching rows of two centred arrays, or 0 where either row is constant.

    `extra_variances` adds an independent variance to each array's sum of squares.
    """
    first_extra, second_extra = extra_variances
    scale = np.sqrt(((first**2).sum(axis=-1) + first_extra) * ((second**2).sum(axis=-1) + second_extra))
    return np.divide((first * second).sum(axis=-1), scale, out=np.zeros_like(scale), where=scale > 0)


def compute_tail_allowance(largest_influence: np.ndarray, task_counts: np.ndarray) -> np.ndarray:
    """Return how far two more tasks, each with the largest influence plus an average one, move the log of a mean.

    Resampling reuses the observed tasks, so it cannot account for a rare expensive task that the study missed.
    """
    return np.log1p(_UNSAMPLED_TASKS * (largest_influence + 1 / task_counts))


def compute_wilson_bounds(rate: np.ndarray, size: np.ndarray, tail: float) -> Bounds:
    z_score = ndtri(1 - tail)
    centre, scale = rate + z_score**2 / (2 * size), 1 + z_score**2 / size
    half_width = z_score * np.sqrt(np.maximum(rate * (1 - rate), 0) / size + z_score**2 / (4 * size**2))
    # Rounding must not leave an end on the wrong side of a rate of 0 or 1.
    return np.clip((centre - half_width) / scale, 0, rate), np.clip((centre + half_width) / scale, rate, 1)


def compute_effective_size(
    task_count: np.ndarray, rate_sum: np.ndarray, squared_rate_sum: np.ndarray, trial_count: np.ndarray | int
) -> np.ndarray:
    """Return the number of independent trials that is equivalent to the per-task rates.

    One all-pass and one all-fail pseudo-task keep the variance above 0. With one trial per task it is `task_count`.
    """
    mean = (rate_sum + 1) / (task_count + 2)
    variance = (squared_rate_sum + 1) / (task_count + 2) - mean**2
    return np.minimum(task_count * mean * (1 - mean) / variance, trial_count)


def compute_weighted_size(rate: np.ndarray, variance: np.ndarray, max_share: np.ndarray | float) -> np.ndarray:
    """Return the effective sample size under a mix, for a mean `rate` with this observed `variance`.

    The two pseudo-tasks have the largest task's share, so that a small, heavy segment cannot appear certain.
    """
    prior = _UNSAMPLED_TASKS * max_share
    return (np.maximum(rate * (1 - rate), 0) + prior) / (variance + prior * max_share)


def compute_rate_size(terms: RatioTerms) -> np.ndarray:
    """Return the effective sample size of each config's mean rate, since repeats of one task are not independent."""
    shares, rate = terms.shares, np.minimum(terms.compute_mean(terms.rates), 1)
    if terms.has_mix:
        return compute_weighted_size(rate, np.square(terms.rate_influence).sum(axis=1), shares.max(axis=1))
    task_count = 1 / (shares**2).sum(axis=1)  # Kish's effective count, which is smaller for unequal weights
    squared_sum = task_count * (shares * np.square(terms.rates)).sum(axis=1)
    return compute_effective_size(task_count, task_count * rate, squared_sum, terms.trial_counts.sum(axis=1))


def _compute_bounds(terms: RatioTerms, options: BootstrapOptions) -> Bounds:
    if terms.amounts is None:
        return _compute_rate_bounds(terms, options)
    low, high = _compute_amount_bounds(terms, options)
    if terms.rates is None:
        return low, high
    rate_low, rate_high = _compute_rate_bounds(terms, options)
    amount, rate = terms.compute_mean(terms.amounts), terms.compute_mean(terms.rates)
    influences = [
        remove_stratum_means(terms.compute_influence(part), terms.strata) for part in (terms.amounts, terms.rates)
    ]
    correlation = compute_correlation(influences[0], influences[1], (0, terms.correction_variance))
    down = combine_half_widths(np.log(amount / low), np.log(rate_high / rate), correlation)
    up = combine_half_widths(np.log(high / amount), np.log(rate / rate_low), correlation)
    has_log = (amount > 0) & (rate > 0)
    return (
        np.where(has_log, amount / rate * np.exp(-down), low / rate_high),
        np.where(has_log, amount / rate * np.exp(up), terms.compute_ratio(high, rate_low)),
    )


def _compute_rate_bounds(terms: RatioTerms, options: BootstrapOptions) -> Bounds:
    rate = np.minimum(terms.compute_mean(terms.rates), 1)
    low, high = compute_wilson_bounds(rate, compute_rate_size(terms), options.tail)
    if not (extra := options.z_score * np.sqrt(terms.correction_variance)).any():
        return low, high
    return (rate - np.hypot(rate - low, extra)).clip(0, 1), (rate + np.hypot(high - rate, extra)).clip(0, 1)


def _compute_amount_bounds(terms: RatioTerms, options: BootstrapOptions) -> Bounds:
    """Bootstrap-t for the log of a weighted mean. A single task gives (0, inf)."""
    mean, task_counts = terms.compute_mean(terms.amounts), terms.task_counts
    fractions = np.stack([terms.amounts * terms.weights, terms.weights])
    x, w = remove_stratum_means(fractions, terms.strata)
    sums = resample_sums(np.stack([*fractions, x, w, x * x, x * w, w * w]), terms.strata, options)
    numerator, denominator, sum_x, sum_w, sum_xx, sum_xw, sum_ww = sums
    means = numerator / denominator
    squares = sum_xx - 2 * means * sum_xw + means**2 * sum_ww - (sum_x - means * sum_w) ** 2 / len(terms.strata)
    errors = np.sqrt(np.maximum(squares, 0)) / numerator
    pivots = np.nan_to_num(np.log(means / mean[:, None]) / errors, posinf=1e6, neginf=-1e6)
    low_pivot, high_pivot = np.quantile(pivots, [options.tail, 1 - options.tail], axis=1)

    total = np.where(mean > 0, fractions[0].sum(axis=1), 1)
    error = np.sqrt(((x - mean[:, None] * w) ** 2).sum(axis=1)) / total
    # One very expensive task can make a pivot huge, so the width is capped at a multiple of Student's.
    max_width = _MAX_STUDENT_WIDTHS * stdtrit(task_counts - 1, 1 - options.tail) * error
    down, up = np.clip(high_pivot * error, 0, max_width), np.clip(-low_pivot * error, 0, np.log1p(max_width))
    up = np.hypot(up, compute_tail_allowance(fractions[0].max(axis=1) / total, task_counts))
    return np.where(task_counts < 2, 0, mean * np.exp(-down)), np.where(task_counts < 2, np.inf, mean * np.exp(up))
