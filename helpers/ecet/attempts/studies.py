"""Combine a study's ledger, or else its export, with its logs. A live race and `load` share this code."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from ecet.attempts.merging import merge_logs
from ecet.attempts.pending import count_first_round_trials, parse_pending_trials, set_pending_trials
from ecet.attempts.pricing import apply_study_prices
from ecet.attempts.readers.records import ParsedLog, ReadOptions
from ecet.attempts.readers.registry import read_logs
from ecet.attempts.schema import MIX_WEIGHT
from ecet.attempts.segments import find_task_segments, set_mix
from ecet.attempts.validation import validate_attempts, validate_in_place, validate_with_keys
from ecet.errors import EcetError
from ecet.files.cell_parsing import SourceLocation
from ecet.ledger.database import open_ledger
from ecet.ledger.grades import read_reviews
from ecet.ledger.results import LedgerSummary, build_attempts_table
from ecet.ledger.study_index import StudyIndex, build_study_index
from ecet.localization.catalog import Message
from ecet.study.mix import sort_tasks_by_mix, validate_mix_segments
from ecet.study.study_file import LogSource, Study
from ecet.study.tasks import compute_task_order

TASK_KEY = ["benchmark", "task_id"]
# These identify a logged attempt in an export, where its trial may be renumbered and its cost repriced.
_IDENTIFYING_COLUMNS = ["config", *TASK_KEY, "retry", "input_tokens", "output_tokens", "latency_s"]


def load_study(study: Study, overrides: dict[str, Any]) -> tuple[pd.DataFrame, list[Message]]:
    """Return the study's attempts and notes. `overrides` replace each log's own options."""
    options = ReadOptions(**overrides)
    logs = [log for entry in study.logs for log in read_log_entry(study, entry, overrides)]
    read_attempts = _load_with_ledger if study.ledger_path.exists() else _load_without_ledger
    table, notes = read_attempts(study, logs, options)
    for factor in dict.fromkeys(factor for config in study.configs for factor in config.grid):
        table[factor] = table["config"].map({config.name: config.get_factor_level(factor) for config in study.configs})
    # An unfinished study may not have reached every segment yet.
    return set_study_mix(table, study, is_complete=not parse_pending_trials(table)), notes


def set_study_mix(table: pd.DataFrame, study: Study, *, is_complete: bool) -> pd.DataFrame:
    """Return `table` with the study's mix, which replaces any that an export or a log has."""
    if not study.mix:
        return table.drop(columns=MIX_WEIGHT, errors="ignore")
    table, keys = validate_with_keys(table)
    segments = find_task_segments(table, keys)
    required = set(study.mix if is_complete else segments)
    validate_mix_segments({name: weight for name, weight in study.mix.items() if name in required}, segments)
    return set_mix(table, keys, segments, study.mix)


def read_log_entry(study: Study, entry: LogSource, overrides: dict[str, Any]) -> list[ParsedLog]:
    """Read one `[[logs]]` table. The notes on skipped files are added to its last log."""
    options = ReadOptions(**entry.model_dump(include={field.name for field in fields(ReadOptions)}) | overrides)
    (*logs, last), skipped_notes = read_logs(study.resolve_path(entry.file), options)
    return [*logs, replace(last, notes=last.notes + skipped_notes)]


def merge_and_price_logs(study: Study, logs: list[ParsedLog], options: ReadOptions) -> ParsedLog | None:
    """Return `logs` as one log at the study's prices, or None if there are none."""
    if not logs:
        return None
    table, notes = merge_logs(logs, options)
    table, price_notes = apply_study_prices(table, study)
    has_trial_numbers = all(log.has_trial_numbers for log in logs)
    return ParsedLog(study.name, table, notes + price_notes, has_trial_numbers=has_trial_numbers)


def merge_ledger_with_log(
    index: StudyIndex, ledger: pd.DataFrame, summary: LedgerSummary, log: ParsedLog | None, options: ReadOptions
) -> tuple[pd.DataFrame, list[Message]]:
    """Merge the result of `build_attempts_table` with `log`, and mark any race. One of them must have rows."""
    study, logs = index.study, [log] if log else []
    if not ledger.empty:
        location = SourceLocation(study.ledger_path.name, "attempt")
        logs.insert(0, ParsedLog(location.name, validate_in_place(ledger.dropna(axis=1, how="all"), location)[0]))
    table, notes = merge_logs(logs, options)
    table = _set_segments(table, {(item.task.benchmark, item.task.task_id): item.task.segment for item in index.tasks})
    if study.sampling.race:
        tasks = list_race_tasks(index, log)
        table = _mark_race(table, study, tasks, len(tasks) * (study.sampling.trials or 1))
    return table, summary.notes + notes


def list_race_tasks(index: StudyIndex, log: ParsedLog | None) -> pd.MultiIndex:
    """Return the race's tasks in its seeded order. A single config runs only those that a logged config has too."""
    keys = [(item.task.benchmark, item.task.task_id) for item in index.tasks]
    order = compute_task_order(keys, index.study.sampling.seed)
    if mix := index.study.mix:
        order = sort_tasks_by_mix(order, [item.task.segment or item.task.benchmark for item in index.tasks], mix)
    tasks = pd.MultiIndex.from_tuples(keys, names=TASK_KEY)[order]
    if log and len(index.configs) == 1:
        is_shared = tasks.isin(get_task_keys(log.table[log.table["config"] != index.configs[0].config.name]))
        return tasks[is_shared] if is_shared.any() else tasks
    return tasks


def get_task_keys(attempts: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(attempts[TASK_KEY])


def compute_race_positions(attempts: pd.DataFrame, tasks: pd.MultiIndex) -> pd.Series:
    """Return each row's index in its config's sequence of trials, which cycles through `tasks`. NaN for other tasks."""
    task_positions = tasks.get_indexer(get_task_keys(attempts))
    repeats = attempts.groupby(["config", *TASK_KEY])["trial"].rank(method="dense") - 1
    return (repeats * len(tasks) + task_positions).where(task_positions >= 0)


def _set_segments(table: pd.DataFrame, segment_by_task: dict[Any, Any]) -> pd.DataFrame:
    """Return `table` with the segments that the study's task files declare, also in its logged rows."""
    if (segments := pd.Series(segment_by_task, dtype="str")).isna().all():
        return table
    segments = segments.reindex(get_task_keys(table)).set_axis(table.index)
    return table.assign(segment=segments.fillna(table["segment"]) if "segment" in table else segments)


def _mark_race(table: pd.DataFrame, study: Study, tasks: pd.MultiIndex, grid_size: float) -> pd.DataFrame:
    """Set `grid_trials` on `tasks`: `grid_size` for the study's own configs, and 0 for those known from logs."""
    is_raced = table["config"].isin([config.name for config in study.callable_configs])
    return table.assign(grid_trials=np.where(get_task_keys(table).isin(tasks), grid_size * is_raced, np.nan))


def _load_with_ledger(study: Study, logs: list[ParsedLog], options: ReadOptions) -> tuple[pd.DataFrame, list[Message]]:
    if options.threshold is not None:
        task_sets = [task_set.model_copy(update={"threshold": options.threshold}) for task_set in study.tasks]
        study = study.model_copy(update={"tasks": task_sets})
    with open_ledger(study.ledger_path) as database:
        index = build_study_index(study, database)
        ledger, summary = build_attempts_table(index, database, read_reviews(study))
    if ledger.empty and not logs:
        cause = next((note for note in summary.notes if note.key == "collection.strategy_changed"), None)
        key = "attempts.outdated_study" if cause else "attempts.empty_study"
        raise EcetError(Message(key, name=study.name, path=str(study.path), cause=cause))
    log = merge_and_price_logs(study, logs, options)
    table, notes = merge_ledger_with_log(index, ledger, summary, log, options)
    counts = dict(summary.pending_counts)
    if study.sampling.race:  # every config needs the first round, also after a config or a task is added
        tasks = list_race_tasks(index, log)
        round_size = min(count_first_round_trials(study.mix), len(tasks) * (study.sampling.trials or 1))
        is_in_first_round = (compute_race_positions(table, tasks) < round_size) & (table["retry"] == 0)
        finished_counts = table["config"][is_in_first_round].value_counts()
        counts = {name: max(count, round_size - finished_counts.get(name, 0)) for name, count in counts.items()}
    return set_pending_trials(table, parse_pending_trials(table) | counts), notes


def _load_without_ledger(
    study: Study, logs: list[ParsedLog], options: ReadOptions
) -> tuple[pd.DataFrame, list[Message]]:
    names, export = [config.name for config in study.callable_configs if study.tasks], None
    other_paths = map(study.resolve_path, (*(entry.file for entry in study.logs), *study.reviews))
    if study.export_path.exists() and study.export_path not in other_paths:
        [export], _ = read_logs(study.export_path, ReadOptions())
    collected = _select_collected_attempts(export, logs, names) if export else []
    if not (log := merge_and_price_logs(study, collected + logs, options)):
        raise EcetError(Message("attempts.empty_study", name=study.name, path=str(study.path)))
    table = log.table
    if export and logs and "segment" in export.table:
        table = _set_segments(table, dict(zip(get_task_keys(export.table), export.table["segment"], strict=True)))
    if export and logs and "grid_trials" in export.table:
        raced = export.table.dropna(subset="grid_trials")
        table = _mark_race(table, study, get_task_keys(raced), raced["grid_trials"].max())
    # The task files may be absent, so a config without attempts is only known to need at least one trial.
    counts = dict.fromkeys(sorted({*names} - {*table["config"].unique()}), 1) | parse_pending_trials(table)
    return set_pending_trials(table, counts | (parse_pending_trials(export.table) if export else {})), log.notes


def _select_collected_attempts(export: ParsedLog, logs: list[ParsedLog], names: list[str]) -> list[ParsedLog]:
    """Return zero or one logs: `export` without the attempts of `logs`, which are read from the logs instead."""
    if not logs:
        return [export]
    exported = export.table.reindex(columns=_IDENTIFYING_COLUMNS)
    logged = pd.concat(log.table.reindex(columns=_IDENTIFYING_COLUMNS) for log in logs).drop_duplicates()
    is_logged = exported.merge(logged, how="left", indicator=True)["_merge"] == "both"
    table = export.table[export.table["config"].isin(names) & ~is_logged]
    return [] if table.empty else [replace(export, table=validate_attempts(table), has_trial_numbers=False)]
