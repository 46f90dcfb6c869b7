"""Read a plain table with a row per attempt, in any file format. Every inference is reported in a note."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from ecet.attempts import config_names, schema
from ecet.attempts.config_names import is_setting_header
from ecet.attempts.currencies import rename_for_currency
from ecet.attempts.export import FORMAT_VERSION, VERSION_COLUMN, unescape_formulas
from ecet.attempts.readers import records
from ecet.attempts.readers.records import JsonObject, LogFile, ParsedLog, ReadOptions
from ecet.attempts.readers.tabular import column_mapping, measures, repeats, reshaping, verdicts
from ecet.attempts.validation import is_numbered, select_invalid_verdicts, validate_in_place
from ecet.errors import EcetError
from ecet.files.cell_parsing import SourceLocation, convert_to_text, encode_unique_texts
from ecet.files.headers import ExpectedColumns
from ecet.files.json_files import convert_records_to_frame
from ecet.files.table_reader import DUPLICATE_HEADER_SUFFIX, RawTable, build_raw_table
from ecet.localization.catalog import Message

_NON_OBJECT_LIST_START = re.compile(rb"\s*\[\s*[^\s{]")
_SETTINGS_SECTION = re.compile("(?i)config|setting|param|args|option")


def read_table_file(file: LogFile, relative_name: str) -> ParsedLog | None:
    """Read `file`, or return None for a JSON document without a table. `relative_name` names an unnamed config."""
    expected = column_mapping.build_expected_columns(file.options)
    if file.suffix == ".json" and _NON_OBJECT_LIST_START.match(file.content):
        raise records.NoAttemptsError(Message("readers.non_object_list", file=file.name))
    config = re.sub(rf"(?i){re.escape(file.suffix)}(\.\w+)?$", "", relative_name) if file.suffix else relative_name
    document = {} if file.is_json_lines else file.first_object
    if not document:
        return parse_table(file.parse_table(expected), file.options, config)
    rows = _extract_rows(document, expected)
    has_verdict = any(expected.find_column(key) == "passed" and value in (0, 1) for key, value in document.items())
    # A file per attempt, in a directory per config. Its lists, if any, are messages or steps instead of attempts.
    is_attempt = not rows or (has_verdict and "passed" not in map(expected.find_column, rows[0]))
    if is_attempt and expected.count_matches(document) >= len(schema.REQUIRED):
        rows, config = [document], file.directory_name
    if not rows:
        return None
    frame = convert_records_to_frame(enumerate(rows, 1), file.name, "item")
    return parse_table(build_raw_table(frame, SourceLocation(file.name, "item")), file.options, config)


def _extract_rows(document: JsonObject, expected: ExpectedColumns) -> list[Any]:
    """Return the rows of the lists that best resemble attempts. With several, `section` holds each row's path."""
    lists = dict(_find_object_lists(document, expected))
    ranks = {path: len({*map(expected.find_column, rows[0])} & {"task_id", "passed"}) for path, rows in lists.items()}
    paths = [path for path, rank in ranks.items() if rank == max(ranks.values())]
    if len(paths) == 1:
        return lists[paths[0]]
    return [{"section": path} | row for path in paths if ranks[path] for row in lists[path] if isinstance(row, dict)]


def _find_object_lists(
    parent: JsonObject, expected: ExpectedColumns, inherited: JsonObject | None = None
) -> Iterator[tuple[str, list[Any]]]:
    """Yield the path and rows of each list of objects, adding to each row the config and settings stated above it."""
    fields = (inherited or {}) | {
        key: value
        for name, section in (*parent.items(), ("", parent))
        if isinstance(section, dict) and not re.search("judge|grader|scorer", name.lower())
        for key, value in section.items()
        if isinstance(value, str | int | float) and _is_shared_field(key, name, expected)
    }
    for name, value in parent.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{path}", rows) for path, rows in _find_object_lists(value, expected, fields))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            own_columns = set(map(expected.find_column, value[0])) - {None}
            shared = {key: item for key, item in fields.items() if expected.find_column(key) not in own_columns}
            yield name, [shared | row if isinstance(row, dict) else row for row in value]


def _is_shared_field(key: str, section_name: str, expected: ExpectedColumns) -> bool:
    if column := expected.find_column(key):
        return column in ("config", "benchmark")
    is_in_settings = _SETTINGS_SECTION.search(section_name) and config_names.select_relevant_settings({key: True})
    return bool(is_in_settings or is_setting_header(key))


def parse_table(table: RawTable, options: ReadOptions, fallback_config: str, *, is_native: bool = False) -> ParsedLog:
    """Convert `table` to validated attempts, emptying `table.frame` so that a large table is in memory only once.

    Nothing is inferred for a native table, which is one that this package has loaded or exported.
    """
    source_frame, decimal = table.frame, options.decimal
    if VERSION_COLUMN in source_frame:
        is_native = True
        _strip_export_version(table)
        if table.location.separator == ",":  # any other separator means that a spreadsheet saved the export again
            decimal = "."
    _restore_exported_names(table)
    table, notes = (table, []) if is_native else reshaping.convert_to_long_format(table, options)
    table = column_mapping.map_columns(table, options, is_native=is_native)
    for header in list(source_frame):
        del source_frame[header]
    if "config" not in table.frame and not options.config:
        table.frame["config"] = options.default_config or fallback_config
        notes += [] if options.default_config else [Message("data.unnamed")]
    records.apply_labels(table.frame, options, table.location.name)

    if is_native:
        measures.convert_units(table, decimal)
    else:
        notes += measures.infer_measures(table, options)
        table, error_notes = verdicts.drop_failed_calls(table)
        notes += error_notes + verdicts.add_verdict_columns(table)
        repeats.infer_retries(table)
        notes += [*repeats.split_table_rows(table, options), *column_mapping.report_unused_measures(table.frame)]
    frame = table.frame
    if options.threshold is not None:
        notes.append(Message("data.threshold", threshold=options.threshold))
        if not (options.scorer or "passed" in options.columns):
            verdicts.apply_score_threshold(frame, options.threshold)
    records.normalize_score_column(frame)
    if table.renamed:
        labels = {"cost_usd": "cost"} if schema.CURRENCY in frame else {}
        pairs = [f"{header} → {labels.get(column, column)}" for header, column in table.renamed.items()]
        notes.insert(0, Message("data.mapped", pairs=", ".join(pairs)))
    has_trial_numbers = "trial" in frame and is_numbered(frame["trial"])
    attempts, _ = validate_in_place(frame, table.location, options.threshold)
    log = ParsedLog(table.location.name, attempts, notes, has_trial_numbers=has_trial_numbers)
    if is_native:
        return log
    settings = repeats.extract_constant_settings(attempts, options)
    return replace(log, settings=settings, options=options, headers=table.location.headers)


def _strip_export_version(table: RawTable) -> None:
    """Remove the version column of an export in place. Raise if its format is newer than FORMAT_VERSION."""
    frame = table.frame
    version = pd.to_numeric(encode_unique_texts(frame.pop(VERSION_COLUMN))[1], errors="coerce").max()
    if version > FORMAT_VERSION:
        raise EcetError(Message("readers.newer_format", file=table.location.name, version=version, max=FORMAT_VERSION))
    # An export from before `reviewed` was reserved may have a user-defined column of that name.
    if "reviewed" in frame and len(select_invalid_verdicts(frame["reviewed"])):
        frame[f"reviewed{DUPLICATE_HEADER_SUFFIX}"] = frame.pop("reviewed")


def _restore_exported_names(table: RawTable) -> None:
    """Reverse in place the formula escaping and the currency headers that `write_csv` applies."""
    frame = table.frame
    if table.location.separator:
        frame.columns = list(unescape_formulas(frame.columns.to_series()))
        for name in frame.columns.difference(schema.MEASURES):
            frame[name] = unescape_formulas(frame[name])
    for code in convert_to_text(frame[schema.CURRENCY]).dropna().unique() if schema.CURRENCY in frame else ():
        column_by_header = {rename_for_currency(name, code): name for name in schema.MONEY if name not in frame}
        frame.columns = [column_by_header.get(header, header) for header in frame]
