"""Stream the records of a trace export in constant memory, and dispatch each to the parser of its format."""

import ast
import codecs
import csv
import io
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ecet.attempts.readers.traces import opentelemetry, platforms
from ecet.attempts.readers.traces.spans import FIELD_ERRORS, Annotation, Span
from ecet.errors import EcetError
from ecet.files.file_content import DECOMPRESSORS, get_format_suffix, translate_file_errors
from ecet.localization.catalog import Message

EXPORT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".parquet")

_WINDOW_SIZE = 1 << 22
_OBJECT_START = re.compile(r'\{\s*"')
_OTLP_LISTS = ("resourceSpans", "scopeSpans", "spans", "resourceLogs", "scopeLogs", "logRecords", "batches")
_CHILD_LISTS = (*_OTLP_LISTS, "data", "trace", "traces", "observations", "scores", "runs", "child_runs")


def read_records(path: Path) -> Iterator[dict[str, Any] | None]:
    """Yield the objects in `path`, and None for each truncated or invalid one."""
    decompressor = DECOMPRESSORS.get(path.suffix.lower())
    read_stream = {".parquet": _read_parquet, ".csv": _read_csv}.get(get_format_suffix(path), _read_objects)
    with translate_file_errors(path), path.open("rb") as file, decompressor(file) if decompressor else file as stream:
        try:
            yield from read_stream(stream)
        except (ValueError, RecursionError) as error:
            raise EcetError(Message("traces.unreadable", file=path.name, cause=str(error))) from None


def parse_record(record: dict[str, Any] | None) -> Iterator[Span | Annotation | None]:
    """Yield the spans and annotations in `record` and its nested records, and None for each invalid one."""
    try:
        yield from [None] if record is None else platforms.parse_record(record) or opentelemetry.parse_record(record)
    except FIELD_ERRORS:
        yield None
    for children in filter(None, map((record or {}).get, _CHILD_LISTS)):
        for child in children if isinstance(children, list) else [children]:
            yield from parse_record(child) if isinstance(child, dict) else ()


def _read_parquet(stream: IO[bytes]) -> Iterator[dict[str, Any]]:
    from pyarrow.parquet import ParquetFile  # slow to import

    for batch in ParquetFile(stream).iter_batches(1024):
        yield from batch.to_pylist()


def _read_csv(stream: IO[bytes]) -> Iterator[dict[str, Any] | None]:
    csv.field_size_limit(2**31 - 1)  # the default is shorter than a long prompt
    rows = filter(None, csv.reader(io.TextIOWrapper(stream, "utf-8-sig", newline="")))
    headers = next(rows, [])
    for row in rows:
        is_quoted = row[0].startswith('"')  # older versions of Langfuse write every cell as JSON
        cells = (_decode_cell(cell) if is_quoted or cell.startswith(("{", "[")) else cell or None for cell in row)
        yield dict(zip(headers, cells, strict=True)) if len(row) == len(headers) else None


def _decode_cell(text: str) -> Any:
    """Parse JSON, or the Python literal that pandas writes. Return any other text unchanged."""
    with suppress(ValueError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, MemoryError), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)
    return text


def _read_objects(stream: IO[bytes]) -> Iterator[dict[str, Any] | None]:
    """Yield the outermost JSON objects that are valid and fit the window, and None for each syntax error."""
    decode_bytes = codecs.getincrementaldecoder("utf-8")().decode
    decode_object = json.JSONDecoder(parse_constant=lambda _: None).raw_decode  # pandas writes NaN for a missing value
    text, position, error_position, has_more = "", 0, -1, True
    while position < len(text) or has_more:
        if has_more and len(text) - position < _WINDOW_SIZE:
            has_more = bool(block := stream.read(_WINDOW_SIZE))
            text, position, error_position = text[position:] + decode_bytes(block), 0, error_position - position
        elif not (match := _OBJECT_START.search(text, position, position + _WINDOW_SIZE)):
            position += _WINDOW_SIZE // 2
        else:
            try:
                record, position = decode_object(text, match.start())
                yield record
            except json.JSONDecodeError as error:
                # Continue inside the object. Each enclosing object fails at the same position.
                if error.pos > error_position and not (has_more and error.pos > len(text) - _WINDOW_SIZE // 4):
                    error_position = error.pos
                    yield None
                position = match.end()
