"""Validate a DataFrame as an attempts table. `docs/reference.md` describes the columns."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ecet.attempts import schema
from ecet.attempts.currencies import normalize_currency_code
from ecet.errors import EcetError
from ecet.files.cell_parsing import (
    NULL_TEXTS,
    SourceLocation,
    convert_to_text,
    encode_unique_texts,
    format_cell,
    infer_decimal_mark,
    is_blank,
    parse_number_cells,
    parse_score_cells,
)
from ecet.files.headers import build_missing_columns_error
from ecet.localization.catalog import Message

type Columns = dict[str, pd.Series]

FRAME_LOCATION = SourceLocation("DataFrame", "index")
SECONDS_PATTERN = r"seconds?|secs?|s|秒"
MILLISECONDS_PATTERN = r"ms|毫秒"
MILLISECOND_COLUMNS = {"latency_ms": "latency_s", "first_token_ms": "first_token_s"}  # with the converted names

_UNIT_PATTERNS = {
    **dict.fromkeys((*schema.MONEY, schema.RATE), r"us\$|\$|usd|美元"),
    **dict.fromkeys(MILLISECOND_COLUMNS, MILLISECONDS_PATTERN),
    **dict.fromkeys(schema.DURATIONS, SECONDS_PATTERN),
    schema.MIX_WEIGHT: "",
}
_SUBTOTALS = {
    "input_tokens": ("cache_read_tokens", "cache_write_tokens"),
    "cache_write_tokens": ("cache_write_long_tokens",),
    "output_tokens": ("reasoning_tokens",),
}
_NUMERAL_PATTERN = r"[+-]?[\d., ０-９]+"


def validate_attempts(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a validated copy of `frame`. The result is not cached, because a DataFrame can be modified in place."""
    return validate_with_keys(frame)[0]


def validate_with_keys(frame: pd.DataFrame) -> tuple[pd.DataFrame, schema.Keys]:
    """Return a validated copy of `frame` and its keys as integer codes."""
    if not isinstance(frame, pd.DataFrame):
        raise EcetError(Message("attempts.not_a_table", type=type(frame).__name__))
    return validate_in_place(frame.copy(deep=False), FRAME_LOCATION)


def is_loaded(frame: pd.DataFrame) -> bool:
    """Return whether `frame` is a validated table or is derived from one."""
    return "outcome_given" in frame.attrs


def validate_in_place(
    frame: pd.DataFrame, location: SourceLocation, threshold: float | None = None
) -> tuple[pd.DataFrame, schema.Keys]:
    """Move the columns of `frame` into a validated table, so that a large table is in memory only once.

    Errors identify a row by its index in `frame`. A `passed` value of at least `threshold` is a pass.
    """
    if missing := [name for name in schema.REQUIRED if name not in frame]:
        raise build_missing_columns_error(location.name, missing, list(frame.columns))
    if frame.columns.has_duplicates:
        header = frame.columns[frame.columns.duplicated()][0]
        raise EcetError(Message("attempts.duplicate_column", file=location.name, header=header))
    if frame.empty:
        raise EcetError(Message("attempts.empty_table", file=location.name))
    # After loading, the user may have filtered out first attempts, or regraded by setting `passed`.
    is_strict = not is_loaded(frame)
    attrs, frame.attrs = dict(frame.attrs), {}
    index, columns = frame.index, dict(frame.items())
    for name in columns:
        del frame[name]

    table, keys = _extract_keys(columns, index, location, is_strict=is_strict)
    passed = _parse_flags(columns.pop("passed"), location, threshold)
    outcomes = (~passed).astype(np.int8)
    if has_outcomes := "outcome" in columns:
        outcomes = _parse_outcomes(columns.pop("outcome"), passed, location, is_strict=is_strict)
    # Without explicit outcomes, "wrong" means any failure, and truncation is unknown.
    attrs["outcome_given"] = bool(outcomes.max() > 1 or (has_outcomes and attrs.get("outcome_given", True)))
    table |= {"passed": passed, "outcome": decode_texts(schema.OUTCOMES, outcomes)}
    table |= _extract_measures(columns, location)
    table |= _extract_grades(columns, location) | _extract_labels(columns, location)
    validated = pd.DataFrame(table | columns, index, copy=False).reset_index(drop=True)
    validated.attrs = attrs
    return validated, keys


def reject_values(key: str, cells: pd.Series, invalid_mask: Any, location: SourceLocation, **values: Any) -> None:
    """Raise the message `key` for the first cell in `invalid_mask`, with the fields `column` and `value` filled in."""
    location.reject_cells(
        cells, invalid_mask, lambda value: Message(key, column=cells.name, value=format_cell(value), **values)
    )


def decode_texts(texts: Any, codes: np.ndarray) -> Any:
    """Return the string array `texts[codes]`."""
    return pd.array(texts, dtype="str").take(codes)


def _extract_keys(
    columns: Columns, index: pd.Index, location: SourceLocation, *, is_strict: bool
) -> tuple[dict[str, Any], schema.Keys]:
    """Remove the key columns from `columns`, and return them completed with defaults and as integer codes."""
    for name in ("benchmark", "trial", "retry"):
        if name in columns and columns[name].isna().all():
            del columns[name]
    if "benchmark" not in columns:
        columns["benchmark"] = pd.Series(schema.DEFAULT_BENCHMARK, index, "str")
    table: dict[str, Any] = {}
    table["config"], config_codes, configs = _encode_names(columns.pop("config"), location)
    table["benchmark"], benchmark_codes, benchmarks = _encode_names(columns.pop("benchmark"), location)
    table["task_id"], id_codes, task_ids = _encode_names(columns.pop("task_id"), location)
    task_codes, tasks = pd.factorize(benchmark_codes * len(task_ids) + id_codes, sort=True)
    cell_codes = config_codes * len(tasks) + task_codes

    retry_cells = columns.pop("retry", None)
    retries = np.zeros(len(index), np.int64) if retry_cells is None else _parse_ordinals(retry_cells, location)
    if "trial" in columns:
        table["trial"] = _parse_ordinals(columns.pop("trial"), location)
    else:
        table["trial"] = pd.Series(retries == 0).groupby(cell_codes).cumsum().to_numpy(np.int64)
    table["retry"] = retries

    trial_codes = _combine_codes(cell_codes, table["trial"])
    attempt_codes = _combine_codes(trial_codes, retries)
    order = np.argsort(attempt_codes, kind="stable")
    if not np.diff(attempt_codes[order]).all():
        raise _build_duplicate_error(table, attempt_codes, index, location)
    if is_strict and retries.any():
        has_first_attempt = np.isin(trial_codes, trial_codes[retries == 0])
        reject_values("attempts.orphan_retry", retry_cells, ~has_first_attempt, location)
    task_benchmark, task_id_codes = np.divmod(tasks, len(task_ids))
    keys = schema.Keys(configs, benchmarks, task_benchmark, task_ids[task_id_codes], cell_codes, trial_codes, order)
    return table, keys


def _encode_names(cells: pd.Series, location: SourceLocation) -> tuple[Any, np.ndarray, np.ndarray]:
    """Return the normalised column, each row's index into the sorted unique names, and those names."""
    cells = convert_to_text(cells)
    codes, original = pd.factorize(cells, use_na_sentinel=False)
    normalized = original.fillna("").str.strip()
    if "" in normalized:
        reject_values("attempts.empty_key", cells, (normalized == "")[codes], location)
    if not normalized.str.isascii().all():
        normalized = normalized.str.normalize("NFC").str.replace("\xa0", " ")
    name_codes, names = pd.factorize(normalized, sort=True)
    codes = name_codes[codes]
    column = cells.array if normalized.equals(original) else decode_texts(names, codes)
    return column, codes, np.asarray(names, dtype=object)


def is_numbered(trials: pd.Series) -> bool:
    """Return whether the first cell of `trials` is a number, as opposed to a label or blank."""
    return bool(encode_unique_texts(trials.iloc[:1])[1].str.fullmatch(_NUMERAL_PATTERN).all())


def _parse_ordinals(cells: pd.Series, location: SourceLocation) -> np.ndarray:
    """Parse `trial` or `retry` as non-negative integers. Trial labels, such as dates, are numbered in sorted order."""
    if cells.dtype == np.int64 and cells.min() >= 0:
        return cells.to_numpy(copy=True)
    if cells.name == "trial" and not is_numbered(cells):
        codes, labels = encode_unique_texts(cells)
        if (labels != "").all() and not labels.str.fullmatch(_NUMERAL_PATTERN).any():
            return pd.factorize(labels, sort=True)[0][codes].astype(np.int64) + 1
    numbers = parse_number_cells(cells, location, decimal=infer_decimal_mark([cells], location), is_integer=True)
    if cells.name == "retry":
        numbers = np.where(is_blank(cells), 0, numbers)
    is_valid = (numbers >= 0) & (numbers < 2**53) & (numbers == np.floor(numbers))
    reject_values("attempts.invalid_integer", cells, ~is_valid, location)
    return numbers.astype(np.int64)


def _combine_codes(major: np.ndarray, minor: np.ndarray) -> np.ndarray:
    """Return one integer per pair, in the sort order of the pairs."""
    if (int(major.max()) + 1) * (int(minor.max()) + 1) >= 2**63:  # for example, timestamps as trial numbers
        major, minor = pd.factorize(major, sort=True)[0], pd.factorize(minor, sort=True)[0]
    return major * (minor.max() + 1) + minor


def _build_duplicate_error(
    table: dict[str, Any], attempt_codes: np.ndarray, index: pd.Index, location: SourceLocation
) -> EcetError:
    second = int(pd.Series(attempt_codes).duplicated().argmax())
    first = int((attempt_codes == attempt_codes[second]).argmax())
    key = ", ".join(f"{name} {np.asarray(table[name][second]).item()!r}" for name in schema.KEY)
    original = Message(f"attempts.row.{location.unit}", row=str(index[first]))
    return EcetError(Message("attempts.duplicate", row=location.describe_row(index[second]), first=original, key=key))


def _parse_flags(cells: pd.Series, location: SourceLocation, threshold: float | None = None) -> np.ndarray:
    if cells.dtype == bool:
        return cells.to_numpy(copy=True)
    scores = parse_score_cells(cells)
    reject_values("attempts.invalid_flag", cells, ~np.isfinite(scores), location)
    if threshold is not None:
        return scores >= threshold
    reject_values("attempts.threshold_required", cells, (scores != 0) & (scores != 1), location)
    return scores == 1


def _parse_outcomes(cells: pd.Series, passed: np.ndarray, location: SourceLocation, *, is_strict: bool) -> np.ndarray:
    """Return indices into OUTCOMES. An outcome that contradicts `passed` raises if `is_strict`, and else is ignored."""
    codes, texts = encode_unique_texts(cells)
    outcomes = np.array([_find_outcome_index(text) for text in texts], np.int8)[codes]
    is_known, is_consistent = outcomes >= 0, (outcomes == 0) == passed
    is_invalid = ~is_known & (texts != "").to_numpy()[codes]
    reject_values("attempts.invalid_outcome", cells, is_invalid, location, names=schema.OUTCOMES)
    if is_strict:
        reject_values("attempts.contradictory_outcome", cells, is_known & ~is_consistent, location)
    return np.where(is_known & is_consistent, outcomes, ~passed)


@lru_cache(maxsize=256)
def _find_outcome_index(text: str) -> int:
    """Return the index in OUTCOMES of an outcome name or a true or false value, or -1."""
    name = {1: "passed", 0: "wrong"}.get(parse_score_cells(pd.Series([text], dtype="str"))[0], text.lower())
    return schema.OUTCOMES.index(name) if name in schema.OUTCOMES else -1


def convert_measures(
    columns: pd.DataFrame | Columns, names: Iterable[str], location: SourceLocation, decimal: str | None = None
) -> None:
    """Convert the columns in `names` to non-negative float64, in place. A column without a unit is an integer count."""
    names = [name for name in names if name in columns]
    count_names = [name for name in names if name not in _UNIT_PATTERNS and not name.endswith("cost")]
    unconverted = (columns[name] for name in names if columns[name].dtype != np.float64)
    decimal_mark = decimal or infer_decimal_mark(unconverted, location, count_names)
    for name in names:
        cells, unit = columns[name], _UNIT_PATTERNS.get(name, "tokens?")
        is_integer = decimal != "." and (name in count_names or (name in MILLISECOND_COLUMNS and decimal_mark is None))
        numbers = parse_number_cells(cells, location, decimal=decimal_mark, is_integer=is_integer, unit=unit)
        reject_values("attempts.invalid_measure", cells, (numbers < 0) | np.isinf(numbers), location)
        if cells.dtype != np.float64:
            columns[name] = pd.Series(numbers, cells.index, name=name)


def _extract_measures(columns: Columns, location: SourceLocation) -> Columns:
    convert_measures(columns, schema.MEASURES, location)
    for total, subtotals in _SUBTOTALS.items():
        if total in columns and (names := [name for name in subtotals if name in columns]):
            subtotal = sum(np.fmax(columns[name].to_numpy(), 0) for name in names)
            exceeds_total = subtotal > columns[total].to_numpy() * (1 + 1e-12)
            expression = " + ".join(f"`{name}`" for name in names)
            reject_values("attempts.subtotal_too_large", columns[total], exceeds_total, location, subtotal=expression)
    return {name: columns.pop(name) for name in schema.MEASURES if name in columns}


def _extract_grades(columns: Columns, location: SourceLocation) -> dict[str, Any]:
    grades = {}
    if "score" in columns:
        cells = columns.pop("score")
        scores = parse_number_cells(cells, location, decimal=infer_decimal_mark([cells], location) or ".")
        reject_values("attempts.invalid_score", cells, (scores < 0) | (scores > 1), location)
        grades["score"] = scores.copy()
    if "reviewed" in columns:
        invalid_cells = select_invalid_verdicts(columns["reviewed"])
        reject_values("attempts.invalid_review", invalid_cells, invalid_cells.notna(), location)
        grades["reviewed"] = parse_score_cells(columns.pop("reviewed")).copy()
    if "confidence" in columns:
        with suppress(EcetError):  # a column of words, such as "high", remains a user-defined column
            cells = columns["confidence"]
            numbers = parse_number_cells(cells, location, decimal=infer_decimal_mark([cells], location) or ".")
            columns["confidence"] = pd.Series(np.where(np.isinf(numbers), np.nan, numbers), cells.index)
    return grades


def select_invalid_verdicts(cells: pd.Series) -> pd.Series:
    """Return the cells that are not true, false or null."""
    unparsed = cells[~np.isin(parse_score_cells(cells), (0, 1)) & cells.notna().to_numpy()]
    return unparsed[~convert_to_text(unparsed).str.strip().str.lower().isin(NULL_TEXTS)]


def _extract_labels(columns: Columns, location: SourceLocation) -> dict[str, Any]:
    labels = {}
    for name in ("kind", "cost_source", schema.CURRENCY):
        if name in columns:
            codes, texts = encode_unique_texts(columns.pop(name))
            texts = texts.map(normalize_currency_code) if name == schema.CURRENCY else texts
            labels[name] = decode_texts(texts.mask(texts == ""), codes)
    for name in (*schema.SERVING, *schema.ROUTING):
        if name in columns:
            texts = convert_to_text(columns.pop(name))
            labels[name] = texts.mask(texts == "").array
    for name in ("simulated", "in_doubt", "repriced_as_live"):
        if name in columns:
            cells = columns.pop(name)
            has_value = ~is_blank(cells)  # concatenation leaves blanks for a table without this column
            labels[name] = np.zeros(len(cells), bool)
            labels[name][has_value] = _parse_flags(cells[has_value], location)
    return labels
