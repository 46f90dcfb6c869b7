"""Estimate metrics with their intervals, and measure how often those intervals cover a known value."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ecet.attempts.validation import validate_attempts
from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.parameter_types import build_parameter_error, validate_parameters
from ecet.statistics.bootstrap import BootstrapOptions, generate_draw_counts, resample_sums, sample_normal_noise
from ecet.statistics.intervals import Method, compute_interval, compute_percentile_bounds, validate_method
from ecet.statistics.metrics import METRICS, REASONS, compute_ratio_terms, parse_metric_names
from ecet.statistics.quantiles import compute_latency_interval, is_at_most, list_latencies
from ecet.statistics.task_matrix import Attempts, TaskMatrix, build_task_matrix
from ecet.statistics.task_selection import (
    MIN_RELIABLE_TASKS,
    TaskScope,
    can_rank,
    require_population,
    select_tasks,
    split_by_columns,
    split_by_tasks,
)
from ecet.study.mix import Mix

type Columns = dict[str, Any]


def estimate(
    attempts: Attempts,
    metrics: str | Iterable[str] | None = None,
    by: str | Sequence[str] | None = None,
    method: Method = "auto",
    tasks: TaskScope = "auto",
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Estimate each config's metrics, with confidence intervals.

    The main metric is ECET: all that was spent, on failures too, divided by the successes. With no success it is
    infinite. Tasks weigh the same however many trials they got, except in `ecet_pooled`. A metric that the table
    cannot support is NaN, with a `reason`.

    Parameters
    ----------
    attempts : DataFrame
        A table from `load`, or any with a row per attempt and the columns `config`, `task_id` and `passed`.
    metrics : str, list of str or None
        Such as "ecet_total" (output tokens per success), "cost_per_success_usd", "success_rate" or "latency_p95_s".
        None gives all; `docs/reference.md` defines them.
    by : str, list of str or None
        Columns to group by, such as "benchmark". "task_id" gives a value for every task that each config ran, with
        NaN for the interval and without `known_share`, `rough` and `reason`.
    method : {"auto", "percentile"}
        "auto" uses an interval suited to the metric. "percentile" is the plain bootstrap, too narrow on few tasks.
    tasks : {"auto", "common", "own"}
        The first two are as in `ranked`. "own" scores every config on all that it ran.
    confidence : float
        The level of the two-sided intervals.
    n_resamples : int
        How many times the bootstrap redraws the tasks.
    seed : int
        Seeds the random draws. The same seed gives the same result.
    mix : dict or None
        Each `segment`'s share of real traffic, such as `{"easy": 0.95, "hard": 0.05}`. Every result is weighted to it,
        and weight 0 excludes a segment. None uses the study's `[mix]`, if it has one.

    Returns
    -------
    DataFrame
        A row per `config`, group and `metric`.

        - `value`, `low`, `high`: the estimate and its interval, in the metric's unit. Rates run from 0 to 1.
        - `n_tasks`, `rough`: the tasks it rests on, and whether they are fewer than 30.
        - `known_share`: the share of attempts that reported what the metric needs. The rest are filled in, and the
          interval spans their range. Under 0.9 the value is NaN, except for dollars that have a finite range.
        - `reason`: why the value is NaN, else empty.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": [1, 2], "passed": [1, 0], "output_tokens": [100, 300]})
    >>> ecet.estimate(attempts, ["ecet_total", "success_rate"])[["config", "metric", "value"]]
      config        metric  value
    0      a    ecet_total  400.0
    1      a  success_rate    0.5
    """
    names, options = parse_metric_names(metrics), BootstrapOptions(confidence, n_resamples, seed)
    validate_method(method)
    matrix, keys = build_task_matrix(attempts, mix), [by] if isinstance(by, str) else list(by or [])
    if {"task", "task_id"} & set(keys):
        parts = split_by_tasks(replace(matrix, use_reviews=False, mix=None))
        return build_table(_estimate_per_task(part, name) for part in parts for name in names)
    tables, unshared = [], []
    for labels, group in (split_by_columns(matrix, keys) if keys else {(): matrix}).items():
        columns = dict(zip(keys, labels, strict=True))
        if keys == ["benchmark"] and tasks != "own" and not can_rank(group, tasks):
            unshared += [_describe_unshared(group, name) | columns for name in names]
            continue
        parts = split_by_tasks(group) if tasks == "own" else [select_tasks(group, tasks)]
        for name in names:
            table = build_table(_estimate_metric(part, name, options, method) for part in parts)
            tables.append(table.assign(**columns).sort_values("config"))
    table = build_table([*tables, *unshared])
    return table[["config", *keys, *table.columns.drop(["config", *keys])]]


def interval_coverage(
    population: pd.DataFrame,
    metric: str = "cost_per_success_usd",
    n_tasks: int = 20,
    n_studies: int = 100,
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """Measure how often the interval from a small study contains the true value.

    Takes a table as the truth, draws many small studies from its tasks with replacement, and computes each study's
    interval by both of `estimate`'s methods. The mean of `covers` should be near `confidence`.

    Parameters
    ----------
    population : DataFrame
        A large attempts table in which every config ran every task, such as one from `simulate`.
    metric : str
        Any metric that `estimate` takes.
    n_tasks, n_studies : int
        The tasks in each study, and the number of studies.
    confidence, n_resamples, seed
        As in `estimate`.

    Returns
    -------
    DataFrame
        A row per `config` that has the metric, `method` ("percentile" or "auto") and `study` (numbered from 1).

        - `metric`, `value`, `low`, `high`, `n_tasks`: the study's result, as in `estimate`.
        - `truth`, `covers`: the metric on the whole population, and whether the interval contains it.
        - `confidence`: as given.

    Raises
    ------
    Unavailable
        If no config has the metric, a race paused some configs, success is estimated from reviews, or there is a mix.

    Examples
    --------
    >>> population = pd.DataFrame({"config": "a", "task_id": range(100), "passed": [1, 0] * 50})
    >>> studies = ecet.interval_coverage(population, "success_rate", n_tasks=20, n_studies=200)
    >>> studies["truth"].unique().tolist(), bool(studies.query("method == 'auto'")["covers"].mean() > 0.85)
    ([0.5], True)
    """
    if not isinstance(metric, str):
        raise build_parameter_error("metric", metric, Message("statistics.expected.one_metric"))
    validate_parameters(n_tasks=n_tasks, n_studies=n_studies)
    matrix = require_population(build_task_matrix(population))
    truths = select_known_rows(estimate(matrix, metric, n_resamples=1)).set_index("config")["value"]
    table = build_table(
        estimate(studies, metric, method=method, confidence=confidence, n_resamples=n_resamples, seed=seed)
        .rename(columns={"config": "study"})
        .assign(config=config, method=method, truth=truths[config])
        for config, studies in sample_studies(population, n_tasks, n_studies, seed=seed).items()
        if config in truths
        for method in ("percentile", "auto")
    )
    table["study"] = table["study"].astype(int) + 1
    table["covers"] = is_at_most(table["low"], table["truth"]) & is_at_most(table["truth"], table["high"])
    columns = ["config", "method", "study", "metric", "value", "low", "high", "truth", "covers", "n_tasks"]
    return table[columns].assign(confidence=confidence)


def sample_studies(
    population: pd.DataFrame, task_count: int, study_count: int, *, seed: int = 0
) -> dict[str, pd.DataFrame]:
    """Return, for each config, an attempts table whose `config` column numbers the studies.

    One call of `estimate` then scores all the studies. Tasks are drawn with replacement, each benchmark keeping its
    share, and study k has the same tasks for every config.
    """
    population, rng = validate_attempts(population), np.random.default_rng(seed)
    tasks = population[["benchmark", "task_id"]].drop_duplicates().sort_values(["benchmark", "task_id"])
    benchmarks = tasks["benchmark"].to_numpy()
    slots = benchmarks[((np.arange(task_count) + 0.5) * len(tasks) / task_count).astype(int)]
    first, last = np.searchsorted(benchmarks, slots), np.searchsorted(benchmarks, slots, side="right")
    sampled = tasks.iloc[rng.integers(first, last, (study_count, task_count)).ravel()].assign(
        config=np.repeat([f"{study:06}" for study in range(study_count)], task_count),
        slot=np.tile([f"{slot:06}" for slot in range(task_count)], study_count),
    )
    tables = {str(config): sampled.merge(rows.drop(columns="config")) for config, rows in population.groupby("config")}
    return {config: validate_attempts(table.assign(task_id=table.pop("slot"))) for config, table in tables.items()}


def select_known_rows(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that have a value. If there are none, raise Unavailable with the first row's reason."""
    if estimates["value"].isna().all():
        raise Unavailable(REASONS[estimates["reason"].iloc[0]])
    return estimates[estimates["value"].notna()]


def build_table(blocks: Iterable[Columns | pd.DataFrame]) -> pd.DataFrame:
    """Concatenate blocks of rows, each a table or a dictionary of columns."""
    return pd.concat(map(pd.DataFrame, blocks), ignore_index=True)


def build_cell_labels(matrix: TaskMatrix) -> Columns:
    """Return the config, benchmark and task_id of every cell of a flattened [config, task] array."""
    labels = {key: np.tile(values, len(matrix.configs)) for key, values in matrix.task_labels.items()}
    return {"config": np.repeat(np.array(matrix.configs, dtype=object), matrix.task_count), **labels}


def resample_metric(matrix: TaskMatrix, metric: str, options: BootstrapOptions) -> np.ndarray:
    """Return `metric` in every resample of the tasks, as [config, resample]."""
    if (q := METRICS[metric].quantile) is None:
        terms, noise = compute_ratio_terms(matrix, metric), sample_normal_noise(options, len(matrix.configs))
        numerators, denominators = resample_sums(terms.fractions, terms.strata, options)
        return terms.compute_noisy_ratio(numerators, denominators, noise)
    latencies, blocks = list_latencies(matrix), []
    for counts in generate_draw_counts(options, matrix.strata):
        unknown = np.full(len(counts), np.nan)
        blocks.append([values.resample_quantile(q, counts) if values else unknown for values in latencies])
    return np.hstack(blocks)


def _describe_unshared(matrix: TaskMatrix, metric: str) -> Columns:
    """Return rows without a value, for configs that share no task."""
    unknown = {"value": np.nan, "low": np.nan, "high": np.nan, "n_tasks": 0, "known_share": np.nan, "rough": True}
    return {"config": matrix.configs, "metric": metric, **unknown, "reason": str(Message("missing.no_shared_task"))}


def _estimate_metric(matrix: TaskMatrix, name: str, options: BootstrapOptions, method: Method) -> Columns:
    metric = METRICS[name]
    if metric.quantile is None:
        terms = compute_ratio_terms(matrix, name)
        (values, low, high), task_counts = compute_interval(terms, options), terms.task_counts
    else:
        values, low, high = compute_latency_interval(matrix, metric.quantile, options)
        task_counts = matrix.observed_mask.sum(axis=1)
    if method == "percentile":
        low, high = compute_percentile_bounds(resample_metric(matrix, name, options), options.tail)
    shares = metric.compute_known_share(matrix)
    reasons = [
        str(metric.describe_missing(matrix, share)) if np.isnan(value) else ""
        for value, share in zip(values, shares, strict=True)
    ]
    columns = {"config": matrix.configs, "metric": name, "value": values, "low": low, "high": high}
    is_rough = task_counts < MIN_RELIABLE_TASKS
    return columns | {"n_tasks": task_counts, "known_share": shares, "rough": is_rough, "reason": reasons}


def _estimate_per_task(matrix: TaskMatrix, name: str) -> Columns:
    if (q := METRICS[name].quantile) is None:
        terms = compute_ratio_terms(matrix, name)
        values = terms.compute_ratio(*terms.fractions)
    else:
        values = np.full(matrix.trial_counts.shape, np.nan)
        for config, latencies in enumerate(list_latencies(matrix)):
            if latencies:
                values[config] = pd.Series(latencies.values).groupby(latencies.tasks).quantile(q)
    columns = {"metric": name, "value": values.ravel(), "low": np.nan, "high": np.nan, "n_tasks": 1}
    return build_cell_labels(matrix) | columns
