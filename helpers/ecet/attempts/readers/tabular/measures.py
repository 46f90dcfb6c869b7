"""Infer a plain table's measures: the currency of costs, the unit of times, and tokens from providers' usage fields."""

import ast
import json
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ecet.attempts import schema, validation
from ecet.attempts.currencies import CURRENCY_PATTERN, detect_currency, normalize_currency_code
from ecet.attempts.readers.records import ReadOptions
from ecet.attempts.readers.tabular.column_mapping import COST_HEADERS, TIME_HEADERS
from ecet.attempts.readers.tabular.verdicts import find_cells, match_texts
from ecet.errors import EcetError
from ecet.files.cell_parsing import NULL_TEXTS, SourceLocation, convert_to_text, is_blank
from ecet.files.headers import normalize_header
from ecet.files.table_reader import RawTable
from ecet.localization.catalog import Message
from ecet.study import usage

# These headers have no unit, so they are read only if the cells or the options supply one.
_UNITLESS_TIME_HEADERS = tuple(map(normalize_header, TIME_HEADERS))
_UNITLESS_COST_HEADERS = ("price", *COST_HEADERS[2:])
_LATENCY_UNITS = {"latency_ms": validation.MILLISECONDS_PATTERN, "latency_s": validation.SECONDS_PATTERN}

_USAGE_HEADERS = (*map(normalize_header, usage.USAGE_KEYS), "rawusage")
_RESPONSE_HEADERS = ("response", "rawresponse", "body")
_USAGE_PREFIX = re.compile(r"(?i)(?!.*(?:judge|grader|scorer))(?:\w+\.)*?(?:token_)?usage(?:_?metadata)?[._/]")
_USAGE_FIELD_BY_HEADER = {normalize_header(field): field for field in usage.COLUMN_FIELDS}


def infer_measures(table: RawTable, options: ReadOptions) -> list[Message]:
    """Convert the cost, time and token columns of `table` in place. Return notes on what was inferred."""
    if schema.CURRENCY not in table.frame:
        _infer_cost_column(table, None if options.per_usd else options.currency)
    _infer_latency_unit(table)
    usage_fields = _find_usage_fields(table)
    convert_units(table, options.decimal, usage_fields)
    return _read_usage(table, usage_fields)


def convert_units(table: RawTable, decimal: str | None, extra_counts: Iterable[str] = ()) -> None:
    """Parse the measures and the columns `extra_counts` as numbers, and convert milliseconds to seconds, in place."""
    frame, names = table.frame, (*schema.MEASURES, *validation.MILLISECOND_COLUMNS, *extra_counts)
    validation.convert_measures(frame, names, table.location, decimal)
    for name, converted_name in validation.MILLISECOND_COLUMNS.items():
        if name in frame and converted_name not in frame:
            frame[converted_name] = frame.pop(name) / 1000
            header = next((header for header, column in table.renamed.items() if column == name), name)
            table.renamed[header] = converted_name


def _infer_latency_unit(table: RawTable) -> None:
    """Rename a column such as `latency` to `latency_ms` or `latency_s` if all its cells have that unit."""
    frame = table.frame
    for header in list(frame):
        if normalize_header(header) not in _UNITLESS_TIME_HEADERS or pd.api.types.is_numeric_dtype(frame[header]):
            continue
        texts = convert_to_text(frame[header][~is_blank(frame[header])]).str.strip().str.lower()
        for name, unit in _LATENCY_UNITS.items():
            has_unit = len(texts) and texts.str.contains(rf"^(?:{unit})\s*\d|\d\s*(?:{unit})$").all()
            if has_unit and _LATENCY_UNITS.keys().isdisjoint(frame):
                frame[name], table.renamed[header] = frame.pop(header), name


def _infer_cost_column(table: RawTable, declared_code: str | None) -> None:
    """Strip currency symbols from the costs and record the currency. A unitless header needs a known currency."""
    frame, location = table.frame, table.location
    unitless = [header for header in frame if normalize_header(header) in _UNITLESS_COST_HEADERS]
    for column in ["cost_usd"] if "cost_usd" in frame else unitless:
        header, cells = location.headers.get(column, column), frame[column]
        has_amount, symbols, amounts = _split_currency_symbols(cells)
        # `price` may be per million tokens, so it is a cost only if every amount has a symbol.
        if column != "cost_usd" and normalize_header(header) == "price" and symbols[has_amount].hasnans:
            continue
        codes = _convert_symbols(symbols, declared_code)
        if header_code := detect_currency(header, declared_code):
            codes = pd.Series(header_code, frame.index, "str")
        elif (names := find_cells(frame, ("currency", "币种", "货币"))) is not None:
            names = convert_to_text(names).mask(match_texts(names, NULL_TEXTS))
            codes = names.map(cache(normalize_currency_code), na_action="ignore").astype("str").fillna(codes)
        if codes[has_amount].hasnans and (code := _infer_default_currency(codes, header, location, declared_code)):
            codes = codes.fillna(code)
        if column != "cost_usd":
            if codes.isna().all():
                continue
            frame["cost_usd"], table.renamed[header] = frame.pop(column), "cost_usd"
        if symbols.notna().any():
            is_mismatch = (_convert_symbols(symbols, None) != codes) & (_convert_symbols(symbols, "JPY") != codes)
            validation.reject_values("readers.currency_mismatch", cells, symbols.notna() & is_mismatch, location)
            frame["cost_usd"] = cells.astype(object).mask(symbols.notna(), amounts)
        if (codes.dropna() != "USD").any():
            frame[schema.CURRENCY] = codes
        return


def _split_currency_symbols(cells: pd.Series) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Return a mask of the cells with an amount, each cell's currency symbol, and each cell's remaining text."""
    if pd.api.types.is_numeric_dtype(cells) or not convert_to_text(cells).str.contains(r"[^\d.,eE\- ]").any():
        return cells.notna(), pd.Series(None, cells.index, "str"), cells
    texts = convert_to_text(cells).str.normalize("NFKC").str.strip().str.lower()
    parts = texts.str.extract(rf"^(?P<prefix>{CURRENCY_PATTERN})?\s*(?P<amount>.*?)\s*(?P<suffix>{CURRENCY_PATTERN})?$")
    return texts.str.contains(r"\d"), parts["prefix"].fillna(parts["suffix"]), parts["amount"]


def _convert_symbols(symbols: pd.Series, expected_code: str | None) -> pd.Series:
    code_by_symbol = {symbol: detect_currency(symbol, expected_code) for symbol in symbols.dropna().unique()}
    return symbols.map(code_by_symbol).astype("str") if code_by_symbol else symbols


def _infer_default_currency(
    row_codes: pd.Series, header: str, location: SourceLocation, declared_code: str | None
) -> str | None:
    """Return the currency of costs that name none: that of the other rows or the number format, or `declared_code`."""
    # A header that is not in the file was unpivoted from several columns.
    formats = location.number_formats.get(header, set().union(*location.number_formats.values()))
    codes = {code for number_format in formats if (code := detect_currency(number_format, declared_code))}
    if len(codes := codes | {*row_codes.dropna().unique()}) > 1:
        raise EcetError(Message("readers.mixed_currencies", file=location.name, header=header, codes=sorted(codes)))
    return next(iter(codes), declared_code)


def _find_usage_fields(table: RawTable) -> dict[str, str]:
    """Map each unmapped header that is a provider's usage field to the field's dotted path."""
    fields: dict[str, str] = {}
    has_token_counts = "input_tokens" in table.frame and "output_tokens" in table.frame
    for header in table.frame.columns.difference(schema.MEASURES, sort=False):
        prefix = _USAGE_PREFIX.match(header)
        field = _USAGE_FIELD_BY_HEADER.get(normalize_header(header[prefix.end() :] if prefix else header))
        if not field or (not prefix and (field == "cost" or (field == "total_tokens" and not has_token_counts))):
            continue
        duplicate = next((other for other in fields if fields[other] == field and _USAGE_PREFIX.match(other)), None)
        if prefix and duplicate:
            raise EcetError(Message("readers.ambiguous_usage", file=table.location.name, a=duplicate, b=header))
        fields[header] = field
    return fields


def _read_usage(table: RawTable, fields: dict[str, str]) -> list[Message]:
    """Fill the token and cost columns in place from usage fields and objects, and drop the columns that were read."""
    frame, notes = table.frame, []
    used_headers = list(fields) if fields and _read_usage_fields(table, fields) else []
    for header in list(frame):
        if normalize_header(header) in (*_USAGE_HEADERS, *_RESPONSE_HEADERS) and _read_usage_objects(table, header):
            used_headers.append(header)
        elif normalize_header(header.rpartition(".")[2]) in _USAGE_HEADERS and "output_tokens" not in frame:
            notes.append(Message("data.unread_usage", header=header))
    for header, field in fields.items():
        if field == "total_tokens" and (count := int((_compute_residual(frame, header) > 0).sum())):
            notes.append(Message("data.unexplained_total", header=header, count=count))
    for header in used_headers:
        if normalize_header(header) not in _RESPONSE_HEADERS:
            del frame[header]
    return [Message("data.raw_usage", headers=used_headers), *notes] if used_headers else notes


def _compute_residual(frame: pd.DataFrame, total_header: str) -> pd.Series:
    return frame[total_header] - frame.get("input_tokens", np.nan) - frame.get("output_tokens", np.nan)


def _read_usage_fields(table: RawTable, fields: dict[str, str]) -> bool:
    """Fill the usage columns from flattened fields. Return whether any usage was known."""
    frame = table.frame
    mask = frame[list(fields)].notna().any(axis="columns")
    # Without a prefix such as `usage.`, columns such as `input_tokens` also follow the provider's convention.
    if is_unprefixed := not any(map(_USAGE_PREFIX.match, fields)):
        original = {
            name: _USAGE_FIELD_BY_HEADER.get(normalize_header(header)) for header, name in table.renamed.items()
        }
        if list(fields.values()) == ["total_tokens"]:
            residual = _compute_residual(frame, next(iter(fields)))
            parts = frame.reindex(columns=["cache_read_tokens", "cache_write_tokens", "reasoning_tokens"])
            cached, reasoning = parts.iloc[:, :2].sum(axis="columns"), parts["reasoning_tokens"]
            is_explained = (residual == cached) | (residual == reasoning) | (residual == cached + reasoning)
            # An unexplained residual is known to be reasoning only under the chat API's field names.
            mask &= (residual > 0) & (is_explained | (original.get("input_tokens") == "prompt_tokens"))
        fields = {name: original.get(name) or name for name in usage.TOKEN_COLUMNS if name in frame} | fields
    rows = []
    for counts in frame.loc[mask.to_numpy(), list(fields)].to_numpy().tolist():
        known_counts = {field: count for field, count in zip(fields.values(), counts, strict=True) if count >= 0}
        rows.append(_sum_usage([usage.parse_flat_usage(known_counts)]))
    return _fill_usage_columns(frame, mask.to_numpy(), rows, overwrite=is_unprefixed)


def _read_usage_objects(table: RawTable, header: str) -> bool:
    """Fill the usage columns from a column of usage objects or responses. Return whether any usage was known."""
    cells = table.frame[header]
    mask = ~is_blank(cells)
    if is_response := normalize_header(header) in _RESPONSE_HEADERS:  # usually the reply text, which may be JSON too
        mask &= [isinstance(cell, dict | list) or '"usage' in str(cell) for cell in cells]
    elif not any(isinstance(cell, dict | list) or str(cell).lstrip()[:1] in "{[" for cell in cells[mask]):
        return False
    objects = [parse_object(cell) for cell in cells[mask]]
    if not is_response:
        is_invalid = [item is None for item in objects]
        validation.reject_values("readers.invalid_usage", cells[mask], is_invalid, table.location)
    return _fill_usage_columns(table.frame, mask, [_sum_usage(_parse_calls(item)) for item in objects], overwrite=False)


def parse_object(cell: object) -> object:
    """Parse JSON, or the Python repr that pandas writes to CSV. Return None for any other text."""
    if not isinstance(cell, str):
        return cell.tolist() if isinstance(cell, np.ndarray) else cell
    try:
        return ast.literal_eval(cell.strip()) if re.match(r"\s*\[?\{'", cell) else json.loads(cell)
    except ValueError, SyntaxError, RecursionError:
        return None


def _parse_calls(value: Any) -> list[usage.Usage]:
    """Return the usage of each call. A list of usage objects or responses is several calls; any other is one stream."""
    items = [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
    field_names = _USAGE_FIELD_BY_HEADER.keys()
    are_usages = all(field_names & map(normalize_header, item) and "usage" not in item for item in items)
    are_responses = all(
        item.get("object") in ("chat.completion", "response") or item.get("type") == "message" for item in items
    )
    return list(map(usage.parse_usage, items if items and (are_usages or are_responses) else [value]))


def _sum_usage(calls: list[usage.Usage]) -> dict[str, Any]:
    tiers = {call.terms.serialize_terms() for call in calls}
    tiers = tiers if len(tiers) == 1 else {call.service_tier for call in calls}
    return usage.sum_token_counts(calls) | {
        "cost_usd": usage.sum_counts(call.reported_cost_usd for call in calls),
        "cache_write_long_tokens": sum(call.cache_write_long_tokens or 0 for call in calls) or None,
        "service_tier": tiers.pop() if len(tiers) == 1 else None,
    }


def _fill_usage_columns(frame: pd.DataFrame, mask: np.ndarray, rows: list[dict[str, Any]], *, overwrite: bool) -> bool:
    """Fill the empty cells in `mask`, and with `overwrite` all its token counts. Return whether any value was known."""
    parsed = pd.DataFrame(rows, np.flatnonzero(mask)).reindex(range(len(frame)))
    for name, values in parsed.items():
        if name in frame or values.notna().any():
            column = frame[name].reset_index(drop=True) if name in frame else values
            is_replaced = mask & (column.isna() | (overwrite and name in usage.TOKEN_COLUMNS))
            frame[name] = np.where(is_replaced, values, column).astype(object if name == "service_tier" else float)
    return bool(parsed.notna().any(axis=None))
