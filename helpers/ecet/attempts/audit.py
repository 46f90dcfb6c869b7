"""Warnings about data that is valid but could mislead."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ecet.attempts.config_names import is_group_header, is_setting_header
from ecet.attempts.validation import validate_with_keys
from ecet.files.cell_parsing import convert_to_text
from ecet.ledger.results import detect_serving_changes
from ecet.localization.catalog import Message

_MIN_TOKEN_CAP = 100  # below this, many replies of equal length are just short answers
_MIN_OCCURRENCES = 5  # attempts or tasks that a pattern needs to be reported
_MIN_CAPPED_SHARE = 0.02
_MIN_DISTINCT_LENGTHS = 4
_MIN_IDENTICAL_SHARE = 0.9


def audit(attempts: pd.DataFrame) -> list[Message]:
    """Report data that is valid but could mislead, without changing it.

    The checks detect replies truncated at a token cap, identical trials, tokens at zero cost, tasks that only some
    configs ran, unknown measures, retries after a pass, and different settings, tasks or served models under one name.

    Parameters
    ----------
    attempts : DataFrame
        An attempts table, as from `load`.

    Returns
    -------
    list of Message
        One per finding, with a `key` and its `values`. `str(finding)` is English and `finding.text("zh")` is Chinese.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": ["a", "a", "b"], "task_id": [1, 2, 1], "passed": True})
    >>> [finding.key for finding in ecet.audit(attempts)]
    ['data.audit.missing_tasks']
    """
    validated, keys = validate_with_keys(attempts)
    # Grouping by integer codes is faster than by text. The `task_id` codes are unique across benchmarks.
    config_codes, task_codes = np.divmod(keys.cell, len(keys.task_ids))
    table = pd.DataFrame(validated, copy=False).assign(
        config=pd.Categorical.from_codes(config_codes, keys.configs),
        benchmark=keys.task_benchmark[task_codes],
        task_id=task_codes,
    )
    return [
        *_check_token_caps(table),
        *_check_identical_trials(table),
        *_check_zero_costs(table),
        *_check_missing_tasks(table),
        *_check_unknown_usage(table),
        *_check_retried_passes(table),
        *_check_mixed_trials(table),
        *detect_serving_changes(table),
    ]


def detect_token_cap(table: pd.DataFrame) -> pd.Series:
    """Return a mask of the replies that appear to be truncated at a cap on output tokens.

    A cap is assumed where many replies, on 3 or more tasks, have a config's maximum length and at least half fail.
    A config with nearly constant counts needs other evidence that they were measured: it never passes, and others vary.
    """
    if "output_tokens" not in table:
        return pd.Series(False, table.index)
    lengths = table["output_tokens"]
    max_lengths = lengths.groupby([table["config"], table["benchmark"]]).transform("max")
    has_variation = lengths.groupby(table["config"]).transform("nunique") >= _MIN_DISTINCT_LENGTHS
    is_measured = has_variation | (has_variation.any() & ~table.groupby("config")["passed"].transform("any"))
    rows = table[is_measured & (lengths == max_lengths) & (lengths >= _MIN_TOKEN_CAP)]
    groups = rows.groupby(["config", "output_tokens"])
    config_sizes = table["config"].value_counts().loc[rows["config"]].to_numpy()
    is_frequent = groups["passed"].transform("size") >= np.maximum(_MIN_OCCURRENCES, _MIN_CAPPED_SHARE * config_sizes)
    is_cap = is_frequent & (groups["passed"].transform("mean") <= 0.5) & (groups["task_id"].transform("nunique") >= 3)
    return is_cap.reindex(table.index, fill_value=False)


def _check_token_caps(table: pd.DataFrame) -> Iterator[Message]:
    if (is_capped := detect_token_cap(table)).any():
        for (config, cap), passed in table[is_capped].groupby(["config", "output_tokens"])["passed"]:
            yield Message("data.audit.cap", config=config, cap=cap, count=len(passed), failed=int((~passed).sum()))


def _check_identical_trials(table: pd.DataFrame) -> Iterator[Message]:
    """Report trials with equal results and lengths on nearly every task, which suggests a cache or temperature 0."""
    length = next((name for name in ("output_tokens", "output_chars") if name in table), None)
    if length is None:
        return
    rows = table.loc[(table["retry"] == 0) & table[length].notna(), ["config", "task_id", length, "passed"]]
    tasks = rows.groupby(["config", "task_id"]).agg(
        trials=(length, "size"), low=(length, "min"), high=(length, "max"), passes=("passed", "sum")
    )
    tasks = tasks[tasks["trials"] > 1]
    is_identical = (tasks["low"] == tasks["high"]) & (tasks["passes"] % tasks["trials"] == 0)
    configs = is_identical.groupby("config").agg(["size", "mean"])
    if names := list(configs.index[(configs["size"] >= _MIN_OCCURRENCES) & (configs["mean"] >= _MIN_IDENTICAL_SHARE)]):
        yield Message("data.audit.identical", configs=names)


def _check_zero_costs(table: pd.DataFrame) -> Iterator[Message]:
    if "cost_usd" in table:
        has_tokens = (table.filter(["input_tokens", "output_tokens"]) > 0).any(axis="columns")
        yield from _report_rows("free", table, has_tokens & (table["cost_usd"] == 0))


def _check_missing_tasks(table: pd.DataFrame) -> Iterator[Message]:
    if "grid_trials" in table:  # a race pauses configs by design
        return
    task_count, counts = int(table["task_id"].max()) + 1, table.groupby("config")["task_id"].nunique()
    incomplete = counts[counts < task_count]
    for count, configs in incomplete.groupby(incomplete):
        yield Message("data.audit.missing_tasks", configs=list(configs.index), ran=int(count), tasks=task_count)


def _check_unknown_usage(table: pd.DataFrame) -> Iterator[Message]:
    for column in ("output_tokens", "cost_usd", "latency_s"):
        if column in table and (is_unknown := table[column].isna()).any():
            max_share = float(is_unknown.groupby(table["config"]).mean().max())
            yield from _report_rows(f"unknown.{column}", table, is_unknown, worst=max_share)
    if "output_tokens" in table:
        yield from _report_rows("no_tokens", table, table["passed"] & (table["output_tokens"] == 0))


def _check_retried_passes(table: pd.DataFrame) -> Iterator[Message]:
    if table["retry"].any():
        last_retry = table.groupby(["config", "task_id", "trial"])["retry"].transform("max")
        yield from _report_rows("retried_passes", table, table["passed"] & (table["retry"] < last_retry))


def _check_mixed_trials(table: pd.DataFrame) -> Iterator[Message]:
    """Report trials of one config and task that differ in a column such as `temperature` or `subject`."""
    is_first = table["retry"].to_numpy() == 0
    for header in table:
        if is_setting_header(header) or is_group_header(header):
            codes = pd.Series(pd.factorize(convert_to_text(table[header]))[0], dtype=np.float64).replace(-1, np.nan)
            value_counts = codes[is_first].groupby([table["config"][is_first], table["task_id"][is_first]]).nunique()
            if configs := list(value_counts.index[value_counts > 1].unique("config")):
                key = "mixed_settings" if is_setting_header(header) else "mixed_tasks"
                yield Message(f"data.audit.{key}", header=header, configs=configs)


def _report_rows(key: str, table: pd.DataFrame, mask: pd.Series, **values: float) -> Iterator[Message]:
    """Yield the finding `key` with the configs and the count of the rows in `mask`, unless there are none."""
    if mask.any():
        configs = sorted(table["config"][mask].unique())
        yield Message(f"data.audit.{key}", configs=configs, count=int(mask.sum()), **values)
