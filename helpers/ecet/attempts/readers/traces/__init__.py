"""Read scored production traces. An attempt is a scored span or trace, with all the LLM calls under it."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from ecet.attempts.readers.records import LogFile, LoggedAttempt, LoggedRun, NoAttemptsError, Reader
from ecet.attempts.readers.tabular.column_mapping import ATTEMPT_COLUMNS
from ecet.attempts.readers.traces.exports import EXPORT_SUFFIXES, parse_record, read_records
from ecet.attempts.readers.traces.index import TraceIndex
from ecet.attempts.readers.traces.spans import Span
from ecet.attempts.schema import DEFAULT_BENCHMARK
from ecet.errors import EcetError
from ecet.files.file_content import get_format_suffix
from ecet.files.table_reader import TABLE_SUFFIXES
from ecet.localization.catalog import Message
from ecet.study.usage import parse_usage, sum_counts, sum_token_counts

_SAMPLE_SIZE = 10  # the files of a directory, and the records of a file, that detection reads


def read_file(file: LogFile) -> list[LoggedRun] | None:
    return _read_runs([file.path]) if not file.options.columns and _detect_export(file.path) else None


def _find_run_files(directory: str, file_names: list[str], _: list[str]) -> list[str]:
    """Return the files of a directory tree that has only exports, so that spans and scores are joined across files."""
    if not any(_detect_export(Path(directory, name)) for name in file_names[:_SAMPLE_SIZE]):
        return []
    paths = sorted(path for path in Path(directory).rglob("[!.]*") if get_format_suffix(path) in TABLE_SUFFIXES)
    return [] if False in map(_detect_export, paths) else list(map(str, paths))


def _detect_export(path: Path) -> bool | None:
    """Return whether `path` has traces and no column of verdicts, or None if it has no records."""
    with suppress(EcetError):
        if get_format_suffix(path) in EXPORT_SUFFIXES:
            records = [record or {} for record in islice(read_records(path), _SAMPLE_SIZE)]
            rows = (record for record in records if "feedback_source" not in record)  # LangSmith's has a `score`
            keys = (key for row in rows for key in row if row[key] != "" and isinstance(row[key], str | int | float))
            is_table = "passed" in map(ATTEMPT_COLUMNS.find_column, keys)
            return not is_table and any(any(parse_record(record)) for record in records) if records else None
    return False


def _read_runs(files: Iterable[str | Path]) -> list[LoggedRun]:
    paths, calls_by_owner = list(map(Path, files)), defaultdict(list)
    name = paths[0].name if len(paths) == 1 else Path(os.path.commonpath(paths)).resolve().name
    with closing(index := TraceIndex(paths)):
        segments: dict[str, str] = {}
        query = "SELECT span, request_hash, segment FROM calls WHERE (SELECT 1 FROM annotations WHERE field = 'score')"
        for row_id, request_hash, segment in index.database.execute(query):
            span = index.read_span(row_id)._replace(request=None, response=None)
            task_id = request_hash or f"{span.trace_id} {span.span_id}"
            for owner_id in index.find_scored_ancestors(span) or [span.span_id]:
                calls_by_owner[span.trace_id, owner_id].append((span, task_id, segments.setdefault(task_id, segment)))
        attempts = [_build_attempt(index, owner, calls) for owner, calls in calls_by_owner.items()]
    if not any(attempt.scores for attempt in attempts):
        raise NoAttemptsError(Message("traces.no_scores", file=name))
    skipped = index.describe_skipped("invalid", "failed")
    notes = [Message("data.tool.traces"), *([Message("traces.skipped", skipped=skipped)] if skipped else [])]
    return [LoggedRun(name, attempts, notes=notes)]


def _build_attempt(index: TraceIndex, owner: tuple, calls: list[tuple[Span, str, str]]) -> LoggedAttempt:
    spans, task_ids, segments = zip(*sorted(calls, key=lambda call: call[0].start_s or 0), strict=True)
    end_times = [span.end_s for span in spans]
    measures = sum_token_counts([parse_usage(span.usage) for span in spans]) | {
        "cost_usd": sum_counts(span.cost_usd for span in spans),
        "latency_s": max(end_times) - spans[0].start_s if all(end_times) and spans[0].start_s else None,
        "calls": len(spans),
        "segment": segments[0],
    }
    config = " + ".join(sorted({span.model or "unknown" for span in spans}))
    scores = index.read_scores(*owner)
    return LoggedAttempt(config, DEFAULT_BENCHMARK, task_ids[0], scores, measures, record_id=str(owner))


READER = Reader(
    "OpenTelemetry", read_file, find_run_files=_find_run_files, read_runs=lambda files, _: _read_runs(files)
)
