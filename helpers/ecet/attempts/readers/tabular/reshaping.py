"""Reshape a plain table to a row per attempt."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ecet.attempts.readers.records import ReadOptions
from ecet.attempts.readers.tabular import column_mapping
from ecet.attempts.readers.tabular.column_mapping import ALIASES, ATTEMPT_COLUMNS, PASSTHROUGH_COLUMNS, PROPERTY_HEADER
from ecet.attempts.readers.tabular.verdicts import GRADING_COLUMNS, are_verdicts, find_grading_headers, match_texts
from ecet.files.cell_parsing import NULL_TEXTS, convert_to_text, is_blank, parse_score_cells
from ecet.files.headers import normalize_header
from ecet.files.table_reader import RawTable
from ecet.localization.catalog import Message

_UNFLATTENED_HEADER = re.compile("usage|^(raw)?response$|^body$")
_MAX_NESTING_DEPTH = 2
_MAX_NESTED_FIELDS = 100  # with more, the keys are data

_TOTAL_LABEL = re.compile(
    "((grand|sub)?totals?|overall|average|avg|mean)(correct|passed|score|accuracy)?|sum|summary|accuracy|score"
    "|(pass|success)rate|[合总小]计|汇总|总[和分]|得分|平均[值分]?|[正准]确[率数]|通过[率数]"
)
_FOOTER_ROW_COUNT = 5
_TOTAL_LABEL_LENGTH_LIMIT = 20

_TRIAL_LABEL = re.compile(r"(run|trial|attempt|try|seed|epoch|sample|第)\d+[次轮]?")
_HEADER_DELIMITER = re.compile(r"[\s_.:/()（）-]+|(?<=[ -~])(?=[一-鿿])")


def convert_to_long_format(table: RawTable, options: ReadOptions) -> tuple[RawTable, list[Message]]:
    """Flatten nested objects, drop rows of totals, and unpivot a table with columns per config or trial."""
    frame, file_name, notes = table.frame, table.location.name, []
    if fields := {name: cells for item in frame.items() for name, cells in _iterate_fields(*item) if name not in frame}:
        frame = pd.concat([frame, pd.DataFrame(fields)], axis="columns")
    if frame.empty:
        return table, []
    ranks = column_mapping.rank_headers(list(frame))
    mapping = {column: options.columns.get(column) or next(iter(ranks.get(column, [])), "") for column in ALIASES}
    if (is_total := _find_total_rows(frame, mapping)).any():
        frame = frame[~is_total]
        notes.append(Message("data.totals", file=file_name, count=int(is_total.sum())))
    table = replace(table, frame=frame)
    is_explicit = mapping["config"] or options.config or options.scorer or "passed" in options.columns
    if is_explicit or (mapping["passed"] and are_verdicts(frame[mapping["passed"]])):
        return table, notes
    unmapped = [header for header in frame if header not in (*mapping.values(), *PASSTHROUGH_COLUMNS)]
    if len(groups := _group_headers_by_config(table, unmapped, options)) > 1:
        table = replace(table, frame=_unpivot_groups(frame, groups))
        notes.append(Message("data.wide", file=file_name, headers=[fields["passed"] for fields in groups.values()]))
    return table, notes


def _iterate_fields(header: str, cells: pd.Series, depth: int = _MAX_NESTING_DEPTH) -> Iterator[tuple[str, pd.Series]]:
    """Yield a column such as `grading.score` for each field of an object column."""
    is_opaque = _UNFLATTENED_HEADER.search(normalize_header(header)) or GRADING_COLUMNS.find_column(header)
    if is_opaque or cells.dtype != object or not depth:
        return
    objects = [cell if isinstance(cell, dict) else {} for cell in cells]
    keys = dict.fromkeys(key for item in objects for key in item)
    for key in keys if len(keys) <= _MAX_NESTED_FIELDS else ():
        yield f"{header}.{key}", (field := pd.Series([item.get(key) for item in objects], cells.index, object))
        yield from _iterate_fields(f"{header}.{key}", field, depth - 1)


def _find_total_rows(frame: pd.DataFrame, mapping: dict[str, str]) -> np.ndarray:
    """Return a mask of the totals in the footer, and of earlier subtotals with the same label."""
    is_total, footer = np.zeros(len(frame), bool), frame.iloc[-_FOOTER_ROW_COUNT:]
    id_header, verdict_header = mapping["task_id"], mapping["passed"]
    task_ids = convert_to_text(footer[id_header]) if id_header in frame else pd.Series(None, footer.index, "str")
    for header in {frame.columns[0], mapping["config"], id_header} & set(frame.columns):
        for label in set(filter(_is_total_label, convert_to_text(footer[header]).dropna())):
            mask = (convert_to_text(frame[header]) == label).to_numpy(bool)
            footer_mask = mask[-len(footer) :]
            if header == id_header:  # if the other ids are plain words, "average" may be a task
                verdicts = parse_score_cells(footer[verdict_header])[footer_mask] if verdict_header in frame else 0
                has_word_ids = label.isascii() and task_ids[~footer_mask].str.fullmatch("[A-Za-z_]+").all()
                is_data = has_word_ids and np.isin(verdicts, (0, 1)).all()
            else:  # a config or benchmark with such a name has tasks
                is_single_config_row = mask.sum() == 1 and header == mapping["config"]
                is_data = not (is_blank(task_ids[footer_mask]).all() or is_single_config_row)
            if not is_data and not mask.all():
                is_total |= mask
    return is_total


def _is_total_label(label: str) -> bool:
    """Return whether `label` denotes a total, allowing a suffix as in "Total (20 tasks)"."""
    prefix = re.split("[:：(（]", label)[0]
    return len(label) < _TOTAL_LABEL_LENGTH_LIMIT and bool(_TOTAL_LABEL.fullmatch(normalize_header(prefix)))


def _group_headers_by_config(table: RawTable, headers: list[str], options: ReadOptions) -> dict[str, dict[str, str]]:
    """Return each config's headers by field, from headers such as `small_correct`, or else from a plain `small`."""
    frame, splits = table.frame, {header: _split_header(header) for header in headers}
    groups = defaultdict[str, dict[str, str]](dict)
    for header, pairs in splits.items():
        matches = [(len(field), config) for config, field in pairs if ATTEMPT_COLUMNS.find_column(field) == "passed"]
        if matches and are_verdicts(frame[header]):
            groups[max(matches)[1]].setdefault("passed", header)
    # With a Boolean reference column, other Boolean columns may be answers instead of verdicts.
    has_boolean_reference = any(
        are_verdicts(frame[header])
        for header in headers
        if GRADING_COLUMNS.find_column(header) in ("reference", "answer") or normalize_header(header) == "label"
    )
    if not (groups or has_boolean_reference or find_grading_headers(headers, table.location)):
        for header in headers:
            is_property = PROPERTY_HEADER.search(normalize_header(header)) or ATTEMPT_COLUMNS.find_column(header)
            if not is_property and are_verdicts(frame[header]):
                groups[header] = {"passed": header}
        # Beside a single Boolean column, fractions are likelier a measure than the scores of another config.
        if (
            options.threshold is None
            and sum(not (parse_score_cells(frame[name]) % 1 > 0).any() for name in groups) == 1
        ):
            return {}
    verdict_headers = {fields["passed"] for fields in groups.values()}
    for header, pairs in splits.items():
        owners = [(len(config), config, field) for config, field in pairs if config in groups]
        if owners and header not in verdict_headers:
            _, config, field = max(owners)
            groups[config][field] = header
    return groups


def _split_header(header: str) -> list[tuple[str, str]]:
    """Return every split of `header` into a config and a field, in either order."""
    matches = _HEADER_DELIMITER.finditer(header)
    halves = [(header[: match.start()], header[match.end() :].rstrip(")）")) for match in matches]
    return [pair for left, right in halves if left and right for pair in ((left, right), (right, left))]


def _unpivot_groups(frame: pd.DataFrame, groups: dict[str, dict[str, str]]) -> pd.DataFrame:
    shared = frame.drop(columns=[header for fields in groups.values() for header in fields.values()])
    key_column = "trial" if all(_TRIAL_LABEL.fullmatch(normalize_header(name)) for name in groups) else "config"
    blocks = []
    for name, fields in groups.items():
        block = shared.assign(**{field: frame[header] for field, header in fields.items()} | {key_column: name})
        blocks.append(block[~match_texts(frame[fields["passed"]], NULL_TEXTS)])
    return pd.concat(blocks)
