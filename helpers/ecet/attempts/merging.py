"""Merge parsed logs into one table, counting each attempt once and keeping runs with different settings separate."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from ecet.attempts import config_names, schema
from ecet.attempts.config_names import Settings, is_group_header
from ecet.attempts.currencies import convert_usd_costs
from ecet.attempts.pending import parse_pending_trials, set_pending_trials
from ecet.attempts.readers.records import RECORD_ID, REPLAY, ParsedLog, ReadOptions
from ecet.attempts.readers.tabular.repeats import list_candidate_headers, split_rows
from ecet.attempts.validation import validate_attempts
from ecet.errors import EcetError
from ecet.files.cell_parsing import SourceLocation, convert_to_text
from ecet.files.table_reader import DUPLICATE_HEADER_SUFFIX, RawTable
from ecet.localization.catalog import Message

_TASK = ["benchmark", "task_id"]
_CONFIG_AND_TASK = ["config", *_TASK]
_MAX_MISALIGNED_SHARE = 0.2
_MIN_MATCH_SHARE = 0.9
_MAX_FILES_IN_ERROR = 5
_QUESTION_HEADER = re.compile(r"(?i)^(origin(al)?.?|raw.?)?(question|query|problem|题目|问题)(.?text)?$")


def merge_logs(logs: list[ParsedLog], options: ReadOptions) -> tuple[pd.DataFrame, list[Message]]:
    """Return the merged table in `options.currency`, and the logs' unique notes followed by notes on the merge."""
    logs = [replace(log, table=convert_usd_costs(log.table, options.currency, options.per_usd)) for log in logs]
    logs = _rename_reference_answers(logs)
    notes = list({repr(note): note for log in logs for note in log.notes}.values())
    if len(logs) == 1 and RECORD_ID not in logs[0].table:
        _require_aligned_task_ids(logs[0].table, logs)
        return logs[0].table, notes

    table = pd.concat(_add_settings_to_names(logs), ignore_index=True)
    table = set_pending_trials(table, parse_pending_trials(table))  # in every row, since copies are dropped
    table.attrs = {"outcome_given": all(log.table.attrs["outcome_given"] for log in logs)}
    log_indices = pd.Series(np.repeat(np.arange(len(logs)), [len(log.table) for log in logs]))
    if "score" in table:  # in a log without scores, the verdict is the score
        has_score = np.array(["score" in log.table for log in logs])[log_indices]
        table["score"] = table["score"].where(has_score, table["passed"].astype(float))
    notes += [note for note in _split_logs(table, log_indices, logs) if note not in notes]
    _require_aligned_task_ids(table, logs)

    is_copy = _find_copies(table, log_indices, logs)
    table, counts = table[~is_copy], {"data.copies": is_copy.sum()}
    if REPLAY in table:
        # A cached reply is not a new trial, so one is retained only for a task that has no other row.
        is_replay = table[REPLAY].eq(True)
        is_redundant = is_replay & table.loc[is_replay.sort_values(kind="stable").index].duplicated(_CONFIG_AND_TASK)
        table = table[~is_redundant.reindex(table.index)]
        counts |= {"data.replays": is_redundant.sum(), "data.replays_kept": is_replay.sum() - is_redundant.sum()}
    table, counts["data.more_trials"] = _assign_distinct_trials(table, log_indices[table.index], logs)
    notes += [Message(key, count=int(count)) for key, count in counts.items() if count]
    return validate_attempts(table.drop(columns=[RECORD_ID, REPLAY], errors="ignore")), notes


def _rename_reference_answers(logs: list[ParsedLog]) -> list[ParsedLog]:
    """Rename `answer` in each log where wrong attempts have the answer of passing ones, since it is the reference."""
    if not (tables := {index: log.table for index, log in enumerate(logs) if "answer" in log.table}):
        return logs
    rows = pd.concat({index: table[[*_TASK, "answer", "outcome"]].dropna() for index, table in tables.items()})
    rows = rows[~rows["answer"].str.endswith("…")]  # different answers can be equal once a log has truncated them
    has_passed = rows["outcome"] == "passed"
    is_solved = has_passed.groupby([rows[name] for name in _TASK]).transform("any")
    is_passing_answer = has_passed.groupby([rows[name] for name in (*_TASK, "answer")]).transform("any")
    match_shares = is_passing_answer[is_solved & (rows["outcome"] == "wrong")].groupby(level=0).mean()
    logs = list(logs)
    for index, table in tables.items():
        if match_shares.get(index, match_shares.max()) >= _MIN_MATCH_SHARE:  # a log without evidence follows the others
            table = table.rename(columns={"answer": f"answer{DUPLICATE_HEADER_SUFFIX}"})
            logs[index] = replace(logs[index], table=table, notes=[*logs[index].notes, Message("data.reference")])
    return logs


def _split_logs(table: pd.DataFrame, log_indices: pd.Series, logs: list[ParsedLog]) -> list[Message]:
    """Apply `split_rows` to the concatenated `logs` in place. Outside plain tables, only groups are candidates."""
    headers = [
        list_candidate_headers(log.table, log.options) if log.options else [*filter(is_group_header, log.table)]
        for log in logs
    ]
    masks = {name: np.array([name in names for names in headers]) for name in table}
    candidates = {name: mask[log_indices] for name, mask in masks.items() if mask.sum() > 1}
    first = next((log for log in logs if log.options), logs[0])
    if not (candidates or first.options):
        return []
    location = SourceLocation(", ".join(log.name for log in logs[:_MAX_FILES_IN_ERROR]), headers=first.headers)
    return split_rows(RawTable(table, location), candidates, first.options or ReadOptions())


def _require_aligned_task_ids(table: pd.DataFrame, logs: list[ParsedLog]) -> None:
    """Raise if many task ids map to several questions, as when each run numbers its own shuffled tasks."""
    logs = [log for log in logs if log.options and "task_id" not in log.options.columns]
    file_by_header = {header: log.name for log in logs[::-1] for header in filter(_QUESTION_HEADER.search, log.table)}
    for header, file_name in file_by_header.items():
        prompts = convert_to_text(table[header]).str.strip().groupby([table["benchmark"], table["task_id"]])
        is_misaligned = (prompts.nunique() > 1)[prompts.count() > 1]
        if is_misaligned.mean() > _MAX_MISALIGNED_SHARE:
            task_id = is_misaligned.idxmax()[1]
            raise EcetError(Message("attempts.misaligned_ids", file=file_name, task_id=task_id, header=header))


def _add_settings_to_names(logs: list[ParsedLog]) -> list[pd.DataFrame]:
    """Return the tables. Where a config ran a benchmark with different settings, add those settings to its name."""
    first_values: dict[tuple[str, str], object] = {}  # equivalent values take the first spelling
    settings_by_run, comparable_runs = dict[tuple[int, str], Settings](), defaultdict(list)
    for index, log in enumerate(logs):
        for config, benchmark in log.table[["config", "benchmark"]].drop_duplicates().to_numpy():
            if config in log.settings:
                settings_by_run[index, config] = {
                    key: first_values.setdefault((key, config_names.normalize_setting_value(value)), value)
                    for key, value in config_names.select_relevant_settings(log.settings[config]).items()
                }
                comparable_runs[config, benchmark].append(settings_by_run[index, config])
    differing = {
        (config, key)
        for (config, _), runs in comparable_runs.items()
        for key in set(chain(*runs))
        if any(run.get(key) != runs[0].get(key) for run in runs)
    }
    names = config_names.build_config_names(
        (config, {key: value for key, value in settings.items() if (config, key) in differing})
        for (_, config), settings in settings_by_run.items()
    )
    tables = [log.table for log in logs]
    for (index, config), name in zip(settings_by_run, names, strict=True):
        tables[index] = tables[index].replace({"config": {config: name}}) if name != config else tables[index]
    return tables


def _find_copies(table: pd.DataFrame, log_indices: pd.Series, logs: list[ParsedLog]) -> pd.Series:
    """Return a mask of the rows that duplicate an earlier record id, explicitly numbered trial or entire run."""
    is_copy = pd.Series(False, table.index)
    if RECORD_ID in table:
        is_copy |= table[RECORD_ID].notna() & table.duplicated(["config", RECORD_ID])
    if len(logs) == 1:
        return is_copy
    measure_columns = table.columns.intersection(schema.MEASURES).difference([*schema.RACE, schema.MIX_WEIGHT])
    compared_columns = [*schema.KEY, "passed", *measure_columns]
    hashes = pd.util.hash_pandas_object(table[compared_columns].round(12), index=False)
    is_copy |= np.array([log.has_trial_numbers for log in logs])[log_indices] & hashes.duplicated()
    # Independent runs can agree on every verdict, but not also on these measures.
    measures = {"output_tokens", "cost_usd", "latency_s", "output_chars"}
    is_comparable = np.array([not measures.isdisjoint(log.table) for log in logs])[log_indices]
    if RECORD_ID in table:
        is_comparable &= table[RECORD_ID].isna().to_numpy()
    run_codes = table.groupby([log_indices, "config", "benchmark"]).ngroup()
    return is_copy | (is_comparable & run_codes.map(hashes.groupby(run_codes).sum().duplicated()))


def _assign_distinct_trials(
    table: pd.DataFrame, log_indices: pd.Series, logs: list[ParsedLog]
) -> tuple[pd.DataFrame, int]:
    """Renumber the trials of tasks whose keys collide across logs. Return the table and the count of those tasks."""
    is_collision = table.duplicated(list(schema.KEY))
    if not is_collision.any():
        return table, 0
    explicit_keys = table.loc[np.array([log.has_trial_numbers for log in logs])[log_indices], list(schema.KEY)]
    if (is_conflict := explicit_keys.duplicated()).any():
        key = explicit_keys.loc[is_conflict.idxmax()]
        rows = explicit_keys.index[(explicit_keys == key).all(axis=1)]
        first, second = (logs[log_indices[row]].name for row in rows[:2])
        raise EcetError(Message("attempts.conflicting_files", first=first, second=second, **key))
    task_codes = table.groupby(_CONFIG_AND_TASK, sort=False).ngroup()
    trial_codes = table.groupby([task_codes, log_indices, "trial"]).ngroup()
    new_trials = trial_codes - trial_codes.groupby(task_codes).transform("min") + 1
    trials = table["trial"].mask(task_codes.isin(task_codes[is_collision]), new_trials)
    return table.assign(trial=trials), task_codes[is_collision].nunique()
