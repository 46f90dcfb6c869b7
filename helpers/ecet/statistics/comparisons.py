"""Pairwise comparisons of configs, each on the tasks that both ran."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ecet.errors import EcetError, Unavailable
from ecet.localization.catalog import Message
from ecet.statistics.bootstrap import BootstrapOptions
from ecet.statistics.estimation import Columns, build_table, resample_metric
from ecet.statistics.intervals import Method, compute_percentile_bounds, validate_method
from ecet.statistics.metrics import METRICS, compute_ratio_terms, parse_metric_names
from ecet.statistics.paired_tests import Contrast, compare_first_config, compute_quantile_ratio
from ecet.statistics.quantiles import list_latencies
from ecet.statistics.task_matrix import Attempts, TaskMatrix, build_task_matrix
from ecet.statistics.task_selection import group_equal_rows, require_several_configs, select_tasks, validate_config_name
from ecet.study.mix import Mix

_COLUMNS = ["config", "other", "metric", "value", "low", "high", "verdict", "p_value", "p_holm", "n_tasks"]


def compare(
    attempts: Attempts,
    metrics: str | Iterable[str] | None = None,
    baseline: str | None = None,
    *,
    method: Method = "auto",
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Test which config of each pair is better on each metric.

    Each pair is compared on the tasks that both ran; a pair with none is an error. Rates are compared by their
    difference, and other metrics by their ratio. "undecided" means too little evidence, not that the two are equal.

    Parameters
    ----------
    attempts, metrics, method, confidence, n_resamples, seed, mix
        As in `estimate`. `method` changes the interval but not the p-value.
    baseline : str or None
        A config to compare all the others with. None compares every pair once.

    Returns
    -------
    DataFrame
        A row per `metric` and pair of `config` and `other` (the baseline, if given). Empty with one config.

        - `value`, `low`, `high`: `config` minus `other` for a rate, else `config` divided by `other`, and its
          interval, which is not adjusted for the number of pairs. NaN if either's metric is unknown.
        - `verdict`: whether `config` is "better", "worse" or "undecided". The first two need `p_holm` below
          1 - `confidence` and an interval that excludes no difference.
        - `p_value`, `p_holm`: two-sided, before and after Holm's correction across the metric's pairs.
        - `n_tasks`: the tasks that the comparison rests on.

    Examples
    --------
    >>> a = pd.DataFrame({"config": "a", "task_id": range(10), "passed": [1] * 9 + [0]})
    >>> b = a.assign(config="b", passed=[1] + [0] * 9)
    >>> ecet.compare(pd.concat([a, b]), "success_rate")[["config", "other", "value", "verdict"]]
      config other  value verdict
    0      a     b    0.8  better
    """
    names, options = parse_metric_names(metrics), BootstrapOptions(confidence, n_resamples, seed)
    validate_method(method)
    groups = list(_generate_comparison_groups(build_task_matrix(attempts, mix), baseline))
    if not groups:
        return pd.DataFrame(columns=_COLUMNS).astype(dict.fromkeys([*Contrast._fields, "p_holm"], float))
    tables = []
    for name in names:
        pairs = build_table(_compare_group(group, name, options, method) for group in groups)
        pairs = pairs if baseline is None else convert_to_swapped_pairs(pairs)
        tables.append(_add_verdicts(pairs.sort_values(["config", "other"]), name, options))
    return build_table(tables)[_COLUMNS]


def ranking_pairs(
    attempts: Attempts,
    metrics: str | Iterable[str],
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Test which differences in a ranking are significant.

    This is `compare` on the configs and tasks of `ranked`.

    Parameters
    ----------
    attempts, metrics, confidence, n_resamples, seed, mix
        As in `estimate`.

    Returns
    -------
    DataFrame
        A row per metric and pair, with the columns of `compare`.

    Examples
    --------
    >>> a = pd.DataFrame({"config": "a", "task_id": range(12), "passed": 1})
    >>> b = a.head(10).assign(config="b", passed=0)
    >>> ecet.ranking_pairs(pd.concat([a, b]), "success_rate")[["config", "other", "value", "verdict", "n_tasks"]]
      config other  value verdict  n_tasks
    0      a     b    1.0  better       10
    """
    return compare(select_tasks(attempts, mix=mix), metrics, confidence=confidence, n_resamples=n_resamples, seed=seed)


def against(pairs: pd.DataFrame, other: str) -> pd.DataFrame:
    """Select the comparisons of every config with one config.

    Nothing is tested again, so the p-values keep the correction across all the pairs in `pairs`.

    Parameters
    ----------
    pairs : DataFrame
        A result of `compare`.
    other : str
        The config to compare with.

    Returns
    -------
    DataFrame
        The rows of `pairs` that involve that config, with the same columns and with it always in `other`. Where the
        two are swapped, a difference is negated, a ratio inverted, and "better" and "worse" are exchanged.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": ["a", "a", "b", "b"], "task_id": [1, 2, 1, 2], "passed": [1, 1, 1, 0]})
    >>> ecet.against(ecet.compare(attempts, "success_rate"), "a")[["config", "other", "value"]]
      config other  value
    0      b     a   -0.5
    """
    if len(pairs):
        validate_config_name("other", other, sorted({*pairs["config"], *pairs["other"]}))
    return build_table([pairs[pairs["other"] == other], convert_to_swapped_pairs(pairs[pairs["config"] == other])])


def convert_to_swapped_pairs(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the same comparisons with `config` and `other` swapped."""
    is_rate = pairs["metric"].map({name: metric.is_rate for name, metric in METRICS.items()}).to_numpy(bool)
    with np.errstate(divide="ignore"):
        value, low, high = (np.where(is_rate, 0 - pairs[end], 1 / pairs[end]) for end in ("value", "high", "low"))
    swapped = pairs.assign(config=pairs["other"], other=pairs["config"], value=value, low=low, high=high)
    return swapped.replace({"verdict": {"better": "worse", "worse": "better"}})


def require_known_pair(pairs: pd.DataFrame, matrix: TaskMatrix, measure: str) -> None:
    """Raise Unavailable unless some row of `pairs`, a comparison by `measure`, has a value."""
    require_several_configs(len(matrix.configs))
    if pairs["value"].isna().all():
        is_known = matrix.has_measure(measure).sum() > 1
        raise Unavailable(Message("missing.no_ratio") if is_known else matrix.describe_missing(measure))


def apply_holm_correction(p_values: np.ndarray) -> np.ndarray:
    """Return Holm's adjusted p-values. A NaN is a test that was not made: it is not counted, and stays NaN."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted


def _generate_comparison_groups(matrix: TaskMatrix, baseline: str | None) -> Iterator[TaskMatrix]:
    """Yield matrices whose first config is compared with the others, on the tasks that they share."""
    configs, observed = matrix.configs, matrix.observed_mask
    validate_config_name("baseline", baseline, configs)
    indices = np.arange(len(configs))
    for first in indices if baseline is None else [configs.index(baseline)]:
        others = indices[first + 1 :] if baseline is None else np.delete(indices, first)
        for group in (others[rows] for rows in group_equal_rows(observed[others] & observed[first])):
            if not (shared := observed[first] & observed[group[0]]).any():
                raise EcetError(Message("statistics.no_pair_task", first=configs[first], second=configs[group[0]]))
            yield matrix.select_subset(configs=[first, *group], tasks=shared)


def _compare_group(matrix: TaskMatrix, name: str, options: BootstrapOptions, method: Method) -> Columns:
    metric, (config, *others) = METRICS[name], matrix.configs
    if (q := metric.quantile) is None:
        terms = compute_ratio_terms(matrix, name)
        result, task_counts = np.array(compare_first_config(terms, options)), terms.task_counts
    else:
        (first, *rest), task_counts = list_latencies(matrix), np.full(len(matrix.configs), matrix.task_count)
        result = np.transpose(
            [compute_quantile_ratio(first, second, q, options) if first and second else [np.nan] * 4 for second in rest]
        )
    if method == "percentile":
        samples = resample_metric(matrix, name, options)
        with np.errstate(divide="ignore", invalid="ignore"):
            samples = samples[0] - samples[1:] if metric.is_rate else samples[0] / samples[1:]
        result[1:3] = compute_percentile_bounds(samples, options.tail)
    contrast = Contrast(*np.where(np.isnan(result[0]), np.nan, result))
    task_counts = np.minimum(task_counts[0], task_counts[1:])
    return {"config": config, "other": others, "metric": name, **contrast._asdict(), "n_tasks": task_counts}


def _add_verdicts(pairs: pd.DataFrame, name: str, options: BootstrapOptions) -> pd.DataFrame:
    adjusted, null_value = apply_holm_correction(pairs["p_value"].to_numpy()), 0 if METRICS[name].is_rate else 1
    significant = adjusted < 1 - options.confidence
    directions = [significant & (pairs["low"] > null_value), significant & (pairs["high"] < null_value)]
    verdicts = ["better", "worse"] if METRICS[name].higher_is_better else ["worse", "better"]
    return pairs.assign(p_holm=adjusted, verdict=np.select(directions, verdicts, "undecided"))
