"""The distribution of trial latency by outcome, and the variation between repeats of a task."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.statistics.bootstrap import BootstrapOptions
from ecet.statistics.estimation import Columns, build_table
from ecet.statistics.imputation import sum_within_trials
from ecet.statistics.intervals import build_interval_columns
from ecet.statistics.quantiles import TrialValues, list_latencies
from ecet.statistics.sorted_attempts import SortedAttempts, count_cells, store_per_table
from ecet.statistics.task_matrix import Attempts, TaskMatrix
from ecet.statistics.task_selection import select_configs_with_measure, select_tasks
from ecet.study.mix import Mix

_CURVE_SHARES = np.concatenate([np.arange(100), [99.5, 100]]) / 100
_DEVIATION_COLUMNS = {"success": "success_sd", "latency_s": "latency_sd_s", "cost_usd": "cost_sd_usd"}


def latency_by_outcome(attempts: Attempts, *, confidence: float = 0.95, mix: Mix | None = None) -> pd.DataFrame:
    """Estimate latency percentiles for all, passed and failed trials.

    A trial's latency is the sum over its attempts. Each trial weighs one over the number of trials of its task.

    Parameters
    ----------
    attempts, confidence, mix
        As in `front`. The table needs `latency_s`.

    Returns
    -------
    DataFrame
        A row per `config` with known latency and group of `trials`: "all", and "passed" and "failed" if it has any.

        - `n_trials`: the trials in the group.
        - `latency_p50_s`, `latency_p95_s`, `latency_p99_s`: percentiles in seconds, each with `_low` and `_high`
          columns for its interval. The upper end is infinite when there are too few trials to bound it.
        - `latency_mean_s`: the mean in seconds.

    Raises
    ------
    Unavailable
        If no config's latency is known.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": [1, 2, 3], "passed": [1, 1, 0], "latency_s": [1, 3, 8]})
    >>> ecet.latency_by_outcome(attempts)[["trials", "n_trials", "latency_p50_s", "latency_mean_s"]]
       trials  n_trials  latency_p50_s  latency_mean_s
    0     all         3            3.0             4.0
    1  passed         2            2.0             2.0
    2  failed         1            8.0             8.0
    """
    tail, rows = BootstrapOptions(confidence).tail, []
    for labels, latencies in _split_latencies(attempts, mix):
        row = labels | {"n_trials": len(latencies.values)}
        for percent in (50, 95, 99):
            row |= build_interval_columns(f"latency_p{percent}_s", latencies.compute_interval(percent / 100, tail))
        rows.append(row | {"latency_mean_s": latencies.compute_mean()})
    return pd.DataFrame(rows)


def latency_curves(attempts: Attempts, *, mix: Mix | None = None) -> pd.DataFrame:
    """Compute the quantile function of latency for all, passed and failed trials.

    Parameters
    ----------
    attempts, mix
        As in `latency_by_outcome`.

    Returns
    -------
    DataFrame
        A row per point of a curve, with a curve for each `config` and group of `trials` in `latency_by_outcome`.

        - `share`: a share of the trials, from 0 to 1 in steps of 0.01, and also 0.995.
        - `latency_s`: that quantile of their latency, in seconds.

    Raises
    ------
    Unavailable
        If no config's latency is known.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": [1, 2, 3], "passed": [1, 1, 0], "latency_s": [1, 3, 8]})
    >>> ecet.latency_curves(attempts).query("trials == 'all' and share in (0, 0.5, 1)")["latency_s"].tolist()
    [1.0, 3.0, 8.0]
    """
    return build_table(
        labels | {"share": _CURVE_SHARES, "latency_s": [latencies.compute_quantile(q) for q in _CURVE_SHARES]}
        for labels, latencies in _split_latencies(attempts, mix)
    )


def variance(attempts: Attempts, *, mix: Mix | None = None) -> pd.DataFrame:
    """Measure how much success, latency and cost vary between repeats of a task.

    Each figure is a standard deviation: the root of the mean, over tasks with several trials, of the sample variance
    of their trials. It is NaN, not 0, for a config that repeated no task or whose latency or cost is unknown.

    Parameters
    ----------
    attempts, mix
        As in `front`.

    Returns
    -------
    DataFrame
        A row per `config`.

        - `success_sd`, `latency_sd_s`, `cost_sd_usd`: for success (1 or 0), seconds and dollars.
        - `n_tasks`: the tasks with more than one trial.

    Raises
    ------
    Unavailable
        If no config repeated any task.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": 1, "trial": [1, 2, 3], "passed": 1, "latency_s": [2, 4, 6]})
    >>> ecet.variance(attempts)
      config  success_sd  latency_sd_s  cost_sd_usd  n_tasks
    0      a         0.0           2.0          NaN        1
    """
    matrix = select_tasks(attempts, mix=mix)
    if matrix.trial_counts.max() == 1:
        raise Unavailable(Message("missing.one_trial"))
    repeated_counts = (matrix.trial_counts > 1).sum(axis=1)
    return pd.DataFrame({"config": matrix.configs, **compute_repeat_deviations(matrix), "n_tasks": repeated_counts})


def compute_repeat_deviations(matrix: TaskMatrix) -> Columns:
    """Return the columns of each config's within-task standard deviation of success, latency and cost."""
    return {
        column: np.sqrt(compute_repeat_covariance(matrix, name, name)) for name, column in _DEVIATION_COLUMNS.items()
    }


def compute_repeat_covariance(matrix: TaskMatrix, first: str, second: str, scale: np.ndarray | float = 1) -> np.ndarray:
    """Return each config's mean within-task covariance of two measures or "success", each task's times `scale`."""
    products = matrix.extract_cells(_sum_deviation_products(matrix.attempts, first, second))
    known = np.all([matrix.has_measure(measure) for measure in {first, second} - {"success"}], axis=0)
    with np.errstate(invalid="ignore"):
        covariances = scale * products / np.maximum(matrix.trial_counts - 1, 1)
        means = matrix.average_tasks(covariances) / matrix.average_tasks(matrix.trial_counts > 1)
    return np.where(known, means, np.nan)


@store_per_table
def _sum_deviation_products(attempts: SortedAttempts, first: str, second: str) -> np.ndarray:
    def compute_deviations(name: str) -> np.ndarray:
        values = attempts.trial_passed if name == "success" else sum_within_trials(attempts, name)
        task_means = attempts.sum_trials(values) / np.maximum(count_cells(attempts)[0], 1)
        return values - task_means.ravel()[attempts.trial_cells]

    return attempts.sum_trials(compute_deviations(first) * compute_deviations(second))


def _split_latencies(attempts: Attempts, mix: Mix | None) -> Iterator[tuple[Columns, TrialValues]]:
    matrix = select_configs_with_measure(select_tasks(attempts, mix=mix), "latency_s")
    for index, latencies in enumerate(filter(None, list_latencies(matrix))):
        config, passed = matrix.configs[index], matrix.attempts.trial_passed[matrix.find_trials(index)[0]]
        yield {"config": config, "trials": "all"}, latencies
        for outcome, mask in (("passed", passed), ("failed", ~passed)):
            if mask.any():
                subset = replace(latencies, values=latencies.values[mask], tasks=latencies.tasks[mask])
                yield {"config": config, "trials": outcome}, subset
