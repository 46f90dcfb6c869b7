"""The metrics. Each is one function of a task matrix and one line in `METRICS`. `docs/reference.md` defines them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ecet.attempts.schema import MEASURES
from ecet.errors import EcetError, suggest_name
from ecet.localization.catalog import Message
from ecet.statistics.imputation import ESTIMATE, HIGH, LOW, impute_values, is_sufficient_share
from ecet.statistics.ratio_terms import (
    RatioTerms,
    build_ratio_terms,
    compute_ecet,
    compute_success_rate,
    compute_task_mean,
)
from ecet.statistics.sorted_attempts import SortedAttempts, count_cells, store_per_table
from ecet.statistics.task_matrix import TaskMatrix


def compute_pooled_ecet(matrix: TaskMatrix, measure: str) -> RatioTerms:
    """Total cost over total successes, so a task with more trials has more weight."""
    return replace(compute_ecet(matrix, measure), weights=matrix.cell_weights * matrix.trial_counts)


def compute_mean_task_ecet(matrix: TaskMatrix, measure: str) -> RatioTerms:
    """The mean of cᵢ / sᵢ over the tasks that were solved by every config that ran them."""
    trial_counts, _, success_counts = count_cells(matrix.attempts)
    solved = ((success_counts > 0) | (trial_counts == 0)).all(axis=0)[matrix.task_indices] & matrix.observed_mask
    cost, success_rates = compute_task_mean(matrix, measure), matrix.compute_trial_means(matrix.success_counts)
    return replace(cost, amounts=cost.amounts / np.where(solved, success_rates, 1), weights=cost.weights * solved)


def compute_pass_rate(matrix: TaskMatrix, _: str) -> RatioTerms:
    """Passing attempts over attempts. It differs from the success rate only where trials retry."""
    weights = matrix.compute_trial_means(matrix.attempt_counts)
    rates = matrix.compute_pass_rates(matrix.sum_attempts(matrix.attempts.passed), "attempt") / weights
    variance = matrix.get_correction_variance("attempt") / matrix.average_tasks(weights) ** 2
    return build_ratio_terms(matrix, rates=rates, weights=weights, correction_variance=variance)


def compute_first_try_success(matrix: TaskMatrix, _: str) -> RatioTerms:
    """Trials whose first attempt passed, over trials."""
    pass_counts = matrix.sum_attempts(matrix.attempts.passed & matrix.attempts.is_first)
    rates = matrix.compute_pass_rates(pass_counts, "first attempt")
    return build_ratio_terms(matrix, rates=rates, correction_variance=matrix.get_correction_variance("first attempt"))


def compute_mean_score(matrix: TaskMatrix, _: str) -> RatioTerms:
    """The mean of each trial's best score. Scores are continuous, so trial counts do not cap the effective size."""
    if matrix.attempts.list_missing_columns("score"):
        return build_ratio_terms(matrix, rates=np.full(matrix.trial_counts.shape, np.nan))
    scores = matrix.compute_trial_means(matrix.extract_cells(_sum_best_scores(matrix.attempts)))
    with np.errstate(divide="ignore", invalid="ignore"):
        means = matrix.average_tasks(scores)
        bounds = np.nan_to_num(means[[LOW, HIGH]] / means[ESTIMATE], nan=1, posinf=1e9)
    rates = np.where(matrix.has_measure("score")[:, None], scores[ESTIMATE], np.nan)
    trial_counts = np.where(matrix.observed_mask, np.inf, 0)
    return build_ratio_terms(matrix, rates=rates, trial_counts=trial_counts, imputation_bounds=bounds)


@store_per_table
def _sum_best_scores(attempts: SortedAttempts) -> np.ndarray:
    scores = (impute_values(attempts, "score", bound) for bound in (ESTIMATE, LOW, HIGH))
    return np.array(
        [attempts.sum_trials(np.maximum.reduceat(values, attempts.trial_starts).clip(0, 1)) for values in scores]
    )


def compute_density(matrix: TaskMatrix, _: str) -> RatioTerms:
    """Reference characters over reply characters on passing attempts: a mean within each task, then over tasks."""
    _, measured_counts, totals = matrix.extract_cells(_sum_densities(matrix.attempts))
    is_known = is_sufficient_share(_compute_density_share(matrix))[:, None]
    amounts = np.where(is_known, totals / np.maximum(measured_counts, 1), np.nan)
    return build_ratio_terms(matrix, amounts=amounts, weights=1.0 * (measured_counts > 0))


def _compute_density_share(matrix: TaskMatrix) -> np.ndarray:
    eligible_counts, measured_counts, _ = matrix.extract_cells(_sum_densities(matrix.attempts)).sum(axis=2)
    return measured_counts / np.maximum(eligible_counts, 1)


@store_per_table
def _sum_densities(attempts: SortedAttempts) -> np.ndarray:
    """Return [3, config, task]: the attempts that could have a density, those that do, and the sum of densities."""
    reference, output = attempts.get_values("reference_chars"), attempts.get_values("output_chars")
    eligible = attempts.passed & (reference > 0) & (output != 0) & ~attempts.match_text("kind", "choice")
    measured = eligible & (output > 0)
    densities = np.divide(reference, output, out=np.zeros_like(output), where=measured)
    return np.array([attempts.sum_attempts(values) for values in (eligible, measured, densities)])


@dataclass(frozen=True)
class Metric:
    """`function` is called with a matrix and `measure`. A latency percentile has a `quantile` instead.

    A metric without a single `measure` lists its `columns`, and `known_share` returns the share of each config's
    attempts that have them. `undefined_reason`, a key of `missing.toml`, explains a NaN despite known inputs.
    Higher shares and ratios are better, and lower values of any other unit, unless `is_reversed`.
    """

    unit: Literal["tokens", "chars", "usd", "seconds", "calls", "share", "ratio"]
    function: Callable[[TaskMatrix, str], RatioTerms] | None
    measure: str = ""
    quantile: float | None = None
    columns: tuple[str, ...] = ()
    known_share: Callable[[TaskMatrix], np.ndarray] | None = None
    undefined_reason: str = "too_many_unknown"
    is_reversed: bool = False

    @property
    def is_rate(self) -> bool:
        return self.unit == "share"

    @property
    def higher_is_better(self) -> bool:
        return (self.unit in ("share", "ratio")) != self.is_reversed

    def compute_known_share(self, matrix: TaskMatrix) -> np.ndarray:
        """Return the share of each config's attempts that reported the metric's inputs."""
        if self.known_share:
            return self.known_share(matrix)
        return matrix.compute_known_share(self.measure) if self.measure else np.ones(len(matrix.config_indices))

    def describe_missing(self, matrix: TaskMatrix, known_share: float) -> Message:
        """Return the reason why a config with this `known_share` has no value."""
        for column in filter(matrix.attempts.list_missing_columns, self.columns or [self.measure]):
            return matrix.describe_missing(column)
        is_undefined = is_sufficient_share(known_share) or (self.columns and not known_share)
        return Message(f"missing.{self.undefined_reason if is_undefined else 'too_many_unknown'}")


METRICS = {
    "ecet_total": Metric("tokens", compute_ecet, "output_tokens"),
    "ecet_visible": Metric("tokens", compute_ecet, "visible_tokens"),
    "ecet_billed": Metric("tokens", compute_ecet, "billed_tokens"),
    "ecet_chars": Metric("chars", compute_ecet, "output_chars"),
    "ecet_task_mean": Metric("tokens", compute_mean_task_ecet, "output_tokens", undefined_reason="none_solved_by_all"),
    "ecet_pooled": Metric("tokens", compute_pooled_ecet, "output_tokens"),
    "cost_per_success_usd": Metric("usd", compute_ecet, "cost_usd"),
    "seconds_per_success": Metric("seconds", compute_ecet, "latency_s"),
    "cost_per_task_usd": Metric("usd", compute_task_mean, "cost_usd"),
    "success_rate": Metric("share", compute_success_rate),
    "pass_rate": Metric("share", compute_pass_rate),
    "fse": Metric("share", compute_first_try_success),
    "mean_score": Metric(
        "share", compute_mean_score, columns=("score",), known_share=lambda matrix: matrix.compute_known_share("score")
    ),
    "density": Metric(
        "ratio",
        compute_density,
        columns=("reference_chars", "output_chars"),
        known_share=_compute_density_share,
        undefined_reason="no_density",
    ),
    "latency_p50_s": Metric("seconds", None, "latency_s", quantile=0.50),
    "latency_p95_s": Metric("seconds", None, "latency_s", quantile=0.95),
    "latency_p99_s": Metric("seconds", None, "latency_s", quantile=0.99),
}

PER_SUCCESS = tuple(name for name, metric in METRICS.items() if metric.function is compute_ecet)

# Result tables hold a `reason` as English text. This maps it back to its message, for translation.
REASONS = {
    str(reason): reason
    for reason in (
        *(Message("missing.column", column=column) for column in (*MEASURES, "score")),
        *(Message(f"missing.{metric.undefined_reason}") for metric in METRICS.values()),
        Message("missing.no_shared_task"),
    )
}

_MEASURE_UNITS = {"cost_usd": "usd", "output_chars": "chars", "latency_s": "seconds", "calls": "calls"}


def compute_ratio_terms(matrix: TaskMatrix, metric: str) -> RatioTerms:
    function = METRICS[metric].function
    assert function, f"{metric} is a percentile, which has no per-task terms"
    return function(matrix, METRICS[metric].measure)


def parse_metric_names(metrics: str | Iterable[str] | None) -> list[str]:
    """Return a validated list from one name, several, or None for all."""
    names = [metrics] if isinstance(metrics, str) else list(dict.fromkeys(METRICS if metrics is None else metrics))
    for name in names:
        if name not in METRICS:
            raise EcetError(Message("statistics.unknown_metric", name=name, suggestion=suggest_name(name, METRICS)))
    if not names:
        raise EcetError(Message("statistics.no_metrics"))
    return names


def get_per_success_measure(metric: str) -> str:
    """Return the measure that a cost per success counts. Raise EcetError for any other metric."""
    if parse_metric_names(metric)[0] not in PER_SUCCESS:
        raise EcetError(Message("statistics.not_per_success", name=metric, names=PER_SUCCESS))
    return METRICS[metric].measure


def get_measure(name: str) -> str:
    """Return the measure that the metric `name` is computed from, or `name` if it is a measure."""
    return METRICS[name].measure if name in METRICS else name


def get_unit(name: str) -> str:
    """Return the unit of a metric or a measure."""
    return METRICS[name].unit if name in METRICS else _MEASURE_UNITS.get(name, "tokens")


def get_number_style(name: str) -> str:
    """Return the `format_value` style of a metric or a measure."""
    return {"usd": "price", "share": "percent"}.get(get_unit(name), "number")


def describe_quantity(value: float, name: str) -> Message:
    """Return a value of the metric or measure `name`, with its unit."""
    return Message("common.unknown") if math.isnan(value) else Message(f"unit.{get_unit(name)}", value=value)
