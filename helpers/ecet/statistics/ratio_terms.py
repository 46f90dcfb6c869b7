"""A metric as per-task terms. Every metric but a percentile is a mean amount, a mean rate, or their ratio."""

from dataclasses import dataclass, replace

import numpy as np

from ecet.statistics.bootstrap import remove_stratum_means
from ecet.statistics.task_matrix import TaskMatrix

# Keeps the variance of the log of a zero rate finite.
_MIN_RATE = 0.01


@dataclass(frozen=True, eq=False)
class RatioTerms:
    """A metric's `amounts` (such as cost), `rates` (such as success) or both. A NaN amount is unknown.

    `strata` is [task]. `imputation_bounds` [2, config] multiplies the ends of an interval, and `correction_variance`
    [config] is added to the variance of the mean rate; see `TaskMatrix`.
    """

    amounts: np.ndarray | None
    rates: np.ndarray | None
    weights: np.ndarray
    trial_counts: np.ndarray
    strata: np.ndarray
    imputation_bounds: np.ndarray
    correction_variance: np.ndarray
    has_mix: bool = False

    @property
    def task_counts(self) -> np.ndarray:
        return (self.weights > 0).sum(axis=1)

    @property
    def shares(self) -> np.ndarray:
        return self.weights / self.weights.sum(axis=1, keepdims=True)

    @property
    def fractions(self) -> np.ndarray:
        """Each task's numerator and denominator, as [2, config, task]. The metric is the ratio of their sums."""
        parts = [part * self.weights for part in (self.amounts, self.rates) if part is not None]
        return np.stack([*parts, self.weights][:2])

    @property
    def value(self) -> np.ndarray:
        """The metric of each config."""
        return self.compute_ratio(*self.fractions.sum(axis=2))

    @property
    def log_influence(self) -> np.ndarray:
        """Each task's first-order effect on the log of the metric."""
        fractions = self.fractions
        return np.subtract(*fractions / fractions.sum(axis=2, keepdims=True))

    @property
    def rate_influence(self) -> np.ndarray:
        """The random part of each task's effect on the mean rate."""
        assert self.rates is not None
        return self.remove_segment_means(self.compute_influence(self.rates))

    @property
    def log_correction_variance(self) -> np.ndarray:
        """`correction_variance` for the log of the mean rate."""
        if not self.correction_variance.any():
            return self.correction_variance
        return self.correction_variance / np.maximum(self.compute_mean(self.rates), _MIN_RATE) ** 2

    def compute_ratio(self, numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
        """Return the metric from sums of `fractions`. A cost per success is infinite with no success, even if free."""
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = numerator / denominator
        if self.amounts is None or self.rates is None:
            return ratio
        return np.where((denominator <= 0) & ~np.isnan(numerator), np.inf, ratio)

    def compute_noisy_ratio(self, numerator: np.ndarray, denominator: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Like `compute_ratio` for [config, resample] sums, with normal `noise` scaled to `correction_variance`."""
        if not self.correction_variance.any():
            return self.compute_ratio(numerator, denominator)
        error = (np.sqrt(self.correction_variance) * self.weights.sum(axis=1))[:, None] * noise
        if self.amounts is None:
            return self.compute_ratio(numerator + error, denominator).clip(0, 1)
        return self.compute_ratio(numerator, np.maximum(denominator + error, 0))

    def compute_mean(self, values: np.ndarray) -> np.ndarray:
        """Return each config's weighted mean of `values`."""
        with np.errstate(invalid="ignore"):
            return (values * self.weights).sum(axis=1) / self.weights.sum(axis=1)

    def compute_influence(self, values: np.ndarray) -> np.ndarray:
        """Return each task's first-order effect on the weighted mean of `values`."""
        return self.weights * (values - self.compute_mean(values)[:, None]) / self.weights.sum(axis=1, keepdims=True)

    def remove_segment_means(self, influence: np.ndarray) -> np.ndarray:
        """Return the part of `influence` that is random. A mix fixes the segments' shares, so their means are not."""
        if not self.has_mix:
            return influence
        mask = self.weights > 0
        # Bessel's correction. A config's only task in a stratum shows no variance, so it keeps its influence.
        sizes = np.array([np.bincount(self.strata, row) for row in mask])[:, self.strata]
        deviations = remove_stratum_means(influence, self.strata, mask) * np.sqrt(sizes / np.maximum(sizes - 1, 1))
        return np.where(sizes > 1, deviations, influence)

    def select_configs(self, configs: np.ndarray | slice) -> RatioTerms:
        names = ("amounts", "rates", "weights", "trial_counts", "correction_variance")
        selected = {name: values[configs] for name in names if (values := getattr(self, name)) is not None}
        return replace(self, **selected, imputation_bounds=self.imputation_bounds[:, configs])


def build_ratio_terms(
    matrix: TaskMatrix, *, amounts: np.ndarray | None = None, rates: np.ndarray | None = None, **overrides: np.ndarray
) -> RatioTerms:
    """Return terms on the tasks of `matrix`. `overrides` sets other fields, and its `weights` multiply the matrix's."""
    trial_counts = overrides.get("trial_counts", matrix.trial_counts)
    weights = matrix.cell_weights
    if "trial_counts" in overrides:  # the rows need not be the configs of `matrix`
        weights = matrix.compute_weights(trial_counts > 0)
    weights, config_count = weights * overrides.pop("weights", 1.0), len(trial_counts)
    defaults = matrix.strata, np.ones((2, config_count)), np.zeros(config_count), bool(matrix.mix)
    return replace(RatioTerms(amounts, rates, weights, trial_counts, *defaults), **overrides)


def compute_task_mean(matrix: TaskMatrix, measure: str) -> RatioTerms:
    """The mean of `measure` per task."""
    bounds = matrix.compute_imputation_bounds(measure)
    return build_ratio_terms(matrix, amounts=matrix.compute_means(measure), imputation_bounds=bounds)


def compute_success_rate(matrix: TaskMatrix, _: str = "") -> RatioTerms:
    """Successful trials over trials."""
    return build_ratio_terms(matrix, rates=matrix.success_rates, correction_variance=matrix.get_correction_variance())


def compute_ecet(matrix: TaskMatrix, measure: str) -> RatioTerms:
    """Cost per success: Σ cᵢ / Σ sᵢ, where cᵢ is the mean cost of a trial on task i and sᵢ is its success rate."""
    cost = compute_task_mean(matrix, measure)
    return replace(cost, rates=matrix.success_rates, correction_variance=matrix.get_correction_variance())
