"""Derive a plain table's verdicts: grade ungraded replies, read finish reasons, and drop failed calls."""

import os
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ecet.attempts.readers.records import NoAttemptsError, describe_excluded_attempts, is_in_unit_interval
from ecet.attempts.validation import reject_values
from ecet.errors import EcetError
from ecet.files.cell_parsing import (
    NULL_TEXTS,
    SourceLocation,
    convert_to_text,
    encode_unique_texts,
    is_blank,
    parse_score_cells,
)
from ecet.files.headers import ExpectedColumns, normalize_header
from ecet.files.table_reader import RawTable
from ecet.grading.registry import GRADERS, get_grader, grade, resolve_kind_alias
from ecet.grading.reply_text import classify_finish_reason, extract_visible_text
from ecet.localization.catalog import Message

# The columns that grading needs. `answer` can be either of the other two.
GRADING_COLUMNS = ExpectedColumns(
    {
        "output": (
            *("reply", "response", "completion", "model_output", "model_response", "model_answer"),
            *("prediction", "predicted", "pred", "回答", "模型回答", "输出", "模型输出"),
        ),
        "reference": (
            *("target", "expected", "expected_answer", "correct_answer", "gold_answer", "ground_truth", "gold"),
            *("标准答案", "参考答案", "正确答案"),
        ),
        "answer": ("答案",),
    }
)
ERROR_HEADERS = ("error", "errormessage", "errormsg", "exception", "错误信息")
_NO_ERROR_TEXTS = {*NULL_TEXTS, "ok", "success", "no error", "[]", "{}"} - {"unknown", "未知", "?"}


def find_cells(frame: pd.DataFrame, normalized_headers: Collection[str]) -> pd.Series | None:
    """Return the first column whose normalised header is in `normalized_headers`."""
    return next((frame[header] for header in frame if normalize_header(header) in normalized_headers), None)


def match_texts(cells: pd.Series, texts: Collection[str]) -> np.ndarray:
    """Return a mask of the cells whose stripped, lower-case text is in `texts`."""
    codes, unique_texts = encode_unique_texts(cells)
    return unique_texts.str.lower().isin(texts).to_numpy()[codes]


def are_verdicts(cells: pd.Series) -> bool:
    """Return whether most non-blank cells are true, false or a score, and no number is outside 0 to 1."""
    scores = parse_score_cells(cells[~is_blank(cells)])
    return bool(len(scores) and np.isfinite(scores).mean() > 0.5 and is_in_unit_interval(scores))


def find_error_rows(frame: pd.DataFrame) -> np.ndarray:
    """Return a mask of the rows whose error column reports an error."""
    if (errors := find_cells(frame, ERROR_HEADERS)) is None:
        return np.zeros(len(frame), bool)
    return ~match_texts(errors, _NO_ERROR_TEXTS) & (parse_score_cells(errors) != 0)


def find_grading_headers(headers: list[str], location: SourceLocation) -> tuple[str, ...]:
    """Return the headers of the reply and the reference, or an empty tuple unless both exist."""
    matches = GRADING_COLUMNS.match_headers(headers, location.name)
    output, reference = (matches.get(name, matches.get("answer")) for name in ("output", "reference"))
    return () if output is None or reference is None or output == reference else (output, reference)


def _get_finish_reasons(frame: pd.DataFrame) -> pd.Series | None:
    reasons = find_cells(frame, ("finishreason", "stopreason"))
    return None if reasons is None else convert_to_text(reasons).mask(match_texts(reasons, NULL_TEXTS))


def _classify_finish_reasons(reasons: pd.Series) -> np.ndarray:
    codes, texts = encode_unique_texts(reasons)
    return np.array([classify_finish_reason(text) for text in texts], object)[codes]


def drop_failed_calls(table: RawTable) -> tuple[RawTable, list[Message]]:
    """Drop the rows whose finish reason is a server error, and those with an error and no verdict."""
    frame, file_name, notes = table.frame, table.location.name, []
    has_failed = find_error_rows(frame)
    if has_failed.any() and "passed" in frame:
        if count := int((has_failed & (parse_score_cells(frame["passed"]) == 0)).sum()):
            notes.append(Message("data.failed_with_error", file=file_name, count=count))
        has_failed &= is_blank(frame["passed"])
    if (reasons := _get_finish_reasons(frame)) is not None:
        has_failed |= _classify_finish_reasons(reasons) == "fault"
    if has_failed.all():
        raise NoAttemptsError(Message("readers.all_rows_errored", file=file_name))
    if not has_failed.any():
        return table, notes
    task_ids = list(convert_to_text(frame["task_id"][has_failed]).dropna())
    note = describe_excluded_attempts("data.errored", file_name, task_ids, int(has_failed.sum()))
    return replace(table, frame=frame[~has_failed]), [note, *notes]


def add_verdict_columns(table: RawTable) -> list[Message]:
    """Add `passed` in place by grading if it is missing, and `outcome` if there are finish reasons."""
    frame, reasons = table.frame, _get_finish_reasons(table.frame)
    if "passed" not in frame:
        return [_grade_replies(frame, reasons, table.location)]
    if reasons is not None and "outcome" not in frame:
        kinds = pd.Series(_classify_finish_reasons(reasons), frame.index, "str")
        frame["outcome"] = kinds.where(kinds.isin(["truncated", "refused"]) & (parse_score_cells(frame["passed"]) == 0))
    return []


def _grade_replies(frame: pd.DataFrame, reasons: pd.Series | None, location: SourceLocation) -> Message:
    output_header, reference_header = find_grading_headers(list(frame), location)
    is_object = [isinstance(cell, dict | list) for cell in frame[output_header]]
    reject_values("readers.reply_is_object", frame[output_header], is_object, location)
    if reasons is not None:
        is_unknown = reasons.notna() & (_classify_finish_reasons(reasons) == "unknown")
        reject_values("readers.unknown_finish_reason", reasons, is_unknown, location)
    replies = convert_to_text(frame[output_header]).fillna("").tolist()
    kinds, references = _parse_references(frame, reference_header, location)
    finish_reasons = ["stop"] * len(frame) if reasons is None else reasons.fillna("stop").tolist()
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # only code runs in subprocesses and gains from threads
        results = list((pool.map if "code" in kinds else map)(grade, kinds, replies, references, finish_reasons))
    frame["kind"], frame["passed"] = kinds, [result.passed for result in results]
    if reasons is not None:
        frame["outcome"] = [result.outcome for result in results]
    if "answer" in (output_header, reference_header):  # that name is reserved for the extracted answer
        frame["output" if output_header == "answer" else "reference"] = frame.pop("answer")
    frame["answer"] = frame.get("answer", [result.answer for result in results])
    if "output_chars" not in frame:
        frame["output_chars"] = [float(len(extract_visible_text(reply))) for reply in replies]
    return Message("data.graded", output=output_header, reference=reference_header, kinds=sorted(set(kinds)))


def _parse_references(frame: pd.DataFrame, header: str, location: SourceLocation) -> tuple[list[str], list[Any]]:
    """Return each row's task kind and validated reference."""
    texts = convert_to_text(frame[header]).fillna("").str.strip()
    if "kind" in frame:
        kinds = convert_to_text(frame["kind"]).fillna("").map(resolve_kind_alias)
    else:
        kinds = pd.Series(_infer_kind(texts, location), texts.index, "str")
    if location.separator == ";":
        is_ambiguous = (kinds == "numeric") & texts.str.contains(r"\d,\d|\d\.\d{3}$")
        reject_values("readers.ambiguous_reference", texts, is_ambiguous, location)
    pairs = zip(frame[header], texts, strict=True)
    references = [cell if isinstance(cell, dict | list) else text for cell, text in pairs]
    for row, kind, reference in zip(frame.index, kinds, references, strict=True):
        try:
            get_grader(kind).read_reference(reference)
        except EcetError as error:
            raise EcetError(Message("readers.in_row", row=location.describe_row(row), cause=error.reason)) from None
    return kinds.tolist(), references


def _infer_kind(references: pd.Series, location: SourceLocation) -> str:
    """Infer "choice" or "numeric" from the references. "code" is never inferred, because grading executes it."""
    for kind, pattern in (("choice", "[A-J]"), ("numeric", r"-?\d[\d,]*(?:\.\d+)?")):
        if (references.str.fullmatch(pattern) | (references == "")).all():
            return kind
    raise EcetError(Message("readers.kind_required", file=location.name, kinds=", ".join(GRADERS)))


def apply_score_threshold(frame: pd.DataFrame, threshold: float) -> None:
    """Set a Boolean `passed` in place to `score >= threshold`. A row without a score keeps its verdict."""
    verdicts = parse_score_cells(frame["passed"])
    if "score" not in frame or not np.isin(verdicts, (0, 1)).all():
        return
    scores = parse_score_cells(frame["score"])
    frame["passed"] = np.where(np.isnan(scores), verdicts == 1, scores >= threshold)
    if "outcome" in frame:
        frame["outcome"] = frame["outcome"].where(frame["passed"] == (verdicts == 1))
