"""Intervals and p-values for one config against others on the same tasks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, ndtr, stdtr, stdtrit

from ecet.statistics.bootstrap import BootstrapOptions, remove_stratum_means
from ecet.statistics.intervals import combine_half_widths, compute_correlation, compute_interval, compute_tail_allowance
from ecet.statistics.quantiles import TrialValues
from ecet.statistics.ratio_terms import RatioTerms


class Contrast(NamedTuple):
    """A difference or a ratio with its interval and p-value. Each array has one entry per comparison."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray


def compare_first_config(terms: RatioTerms, options: BootstrapOptions) -> Contrast:
    """Compare the first config with each other one: by difference for a rate, else by ratio."""
    compare = compute_difference if terms.amounts is None else compute_ratio
    return compare(terms.select_configs(slice(1)), terms.select_configs(slice(1, None)), options)


def compute_mean_difference(power_sums: np.ndarray, task_count: np.ndarray | int, z_score: float) -> Contrast:
    """Test the mean of per-task differences in success, from the sums of their first three powers.

    One pseudo-disagreement is added in each direction (Bonett-Price). That alone passes non-inferiority too often for a
    config that only ever loses, so the end in the direction of the skew is extended (Johnson), and neither end is
    nearer than Wilson's bound for no disagreement.
    """
    (total, squares, cubes), n = power_sums, task_count
    value, centre = total / n, total / (n + 2)
    error = np.sqrt(((squares + 2) / (n + 2) - centre**2) / (n + 2))
    skew = (2 * z_score**2 + 1) / (6 * n) * cubes / np.maximum(squares, 1e-12)
    min_half_width = z_score**2 / (n + z_score**2)
    low = np.minimum(centre - z_score * error + np.minimum(skew, 0), value - min_half_width)
    high = np.maximum(centre + z_score * error + np.maximum(skew, 0), value + min_half_width)
    return Contrast(value, np.maximum(low, -1), np.minimum(high, 1), 2 * ndtr(-np.abs(centre) / error))


def compute_difference(first: RatioTerms, second: RatioTerms, options: BootstrapOptions) -> Contrast:
    """Return the rate of `first` minus the rate of `second`. Either may have one row or several."""
    assert first.rates is not None and second.rates is not None
    value, variance = first.value - second.value, first.correction_variance + second.correction_variance
    # Under a mix, this count gives each pseudo-disagreement the weight of the heaviest task.
    n = 1 / second.shares.max(axis=1) if second.has_mix else np.full(len(value), len(first.strata))
    deviations = n[:, None] * (first.rate_influence - second.rate_influence)
    squares, cubes = (deviations**2).sum(axis=1), (deviations**2 * deviations).sum(axis=1)
    squares, cubes = squares + n * value**2, cubes + 3 * value * squares + n * value**3  # about 0, not the mean
    power_sums = [n * value, squares + n * (n + 2) * variance, cubes]
    contrast = compute_mean_difference(np.array(power_sums), n, options.z_score)
    shifts = [np.minimum(terms.value * terms.imputation_bounds, 1) - terms.value for terms in (first, second)]
    low, high = (np.array([contrast.low, contrast.high]) + shifts[0] - shifts[1][::-1]).clip(-1, 1)

    # With one trial per task, only the discordant tasks carry evidence: McNemar's exact test.
    is_binary = (first.trial_counts == 1) & (second.trial_counts == 1) & (first.weights == 1) & (second.weights == 1)
    wins, losses = (first.rates > second.rates).sum(axis=1), (first.rates < second.rates).sum(axis=1)
    exact = np.minimum(1, 2 * bdtr(np.minimum(wins, losses), wins + losses, 0.5))
    return Contrast(value, low, high, np.where(is_binary.all(axis=1) & (variance == 0), exact, contrast.p_value))


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def compute_ratio(first: RatioTerms, second: RatioTerms, options: BootstrapOptions) -> Contrast:
    """Return `first` divided by `second`, by a paired t-test on the linearised log ratio plus a tail allowance."""
    value, task_counts = first.value / second.value, np.minimum(first.task_counts, second.task_counts)
    degrees_of_freedom = task_counts - (first.strata.max() + 1)
    influence = remove_stratum_means(first.log_influence - second.log_influence, first.strata)
    variance = (influence**2).sum(axis=1) * task_counts / degrees_of_freedom
    if first.has_mix:  # Satterthwaite's, which is near the task count of the segment that dominates the variance
        satterthwaite = (first.shares**2).sum(axis=1) ** 2 / (first.shares**4).sum(axis=1) - 1
        degrees_of_freedom = np.minimum(degrees_of_freedom, np.maximum(satterthwaite, 1))
    error = np.maximum(np.sqrt(variance + first.log_correction_variance + second.log_correction_variance), 1e-12)
    allowances = compute_tail_allowance(np.array([-influence.min(axis=1), influence.max(axis=1)]), task_counts)
    down, up = np.hypot(stdtrit(degrees_of_freedom, 1 - options.tail) * error, allowances)
    p_value = 2 * stdtr(degrees_of_freedom, -np.abs(np.log(value)) / error)
    result = np.where(
        degrees_of_freedom > 0, [value * np.exp(-down), value * np.exp(up), p_value], [[0], [np.inf], [1]]
    )
    if (has_no_log := (value == 0) | np.isinf(value)).any():
        result = np.where(has_no_log, _compute_extreme_ratio(first, second, value == 0, options), result)
    low, high = result[:2] * first.imputation_bounds / second.imputation_bounds[::-1]
    return Contrast(value, low, high, result[2])


def _compute_extreme_ratio(
    first: RatioTerms, second: RatioTerms, is_zero: np.ndarray, options: BootstrapOptions
) -> np.ndarray:
    """Return low, high and p-value for a ratio that is 0 or infinite, from the two separate intervals."""
    _, first_low, first_high = compute_interval(first, options)
    _, second_low, second_high = compute_interval(second, options)
    separation = np.nan_to_num(np.where(is_zero, second_low / first_high, first_low / second_high), posinf=np.inf)
    # With no event in n trials, a bound is proportional to the log of its tail probability.
    p_value = np.minimum(1, 2 * options.tail**separation)
    return np.array([np.where(is_zero, 0, separation), np.where(is_zero, 1 / separation, np.inf), p_value])


def compute_quantile_ratio(first: TrialValues, second: TrialValues, q: float, options: BootstrapOptions) -> np.ndarray:
    """Return the value, low, high and p-value of the q-quantile of `first` divided by that of `second`.

    The p-value compares their shares of trials at or under the midpoint of the two quantiles.
    """
    values, low, high = np.transpose([side.compute_interval(q, options.tail) for side in (first, second)])
    shares = np.array([first.compute_share_within(values[0]), second.compute_share_within(values[1])])
    trial_counts, strata = np.array([first.trial_counts, second.trial_counts]), np.zeros(shares.shape[1], int)
    weights, has_mix = np.array([first.weights, second.weights]), first.mix_weights is not None
    terms = RatioTerms(None, shares, weights, trial_counts, strata, np.ones((2, 2)), np.zeros(2), has_mix)
    correlation = compute_correlation(*terms.compute_influence(shares)[:, None])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio, below, above = values[0] / values[1], np.log(values / low), np.log(high / values)
        half_widths = combine_half_widths(np.array([below[0], above[0]]), np.array([above[1], below[1]]), correlation)
        bounds = ratio * np.exp(half_widths * [-1, 1])
    terms = replace(terms, rates=np.array([side.compute_share_within(values.mean()) for side in (first, second)]))
    p_value = compare_first_config(terms, options).p_value
    return np.hstack([ratio, np.where(np.isnan(bounds), [0, np.inf], bounds), p_value])
