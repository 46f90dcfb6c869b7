"""The types that readers receive and return, and the conversion of a tool's records to a validated table."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ecet.attempts.config_names import Settings
from ecet.attempts.validation import validate_in_place
from ecet.errors import EcetError
from ecet.files.cell_parsing import SourceLocation, convert_to_text, parse_score_cells
from ecet.files.file_content import build_corrupt_file_error, convert_to_utf8, get_format_suffix, read_content
from ecet.files.headers import ExpectedColumns
from ecet.files.json_files import parse_json, parse_json_lines
from ecet.files.table_reader import DUPLICATE_HEADER_SUFFIX, JSON_SUFFIXES, RawTable, parse_raw_table
from ecet.grading.reply_text import classify_finish_reason, extract_visible_text
from ecet.localization.catalog import Message

type JsonObject = dict[str, Any]

# Temporary columns for the `LoggedAttempt` fields `record_id` and `is_replay`. Merging drops them.
RECORD_ID, REPLAY = "ecet_record", "ecet_replay"

_MAX_TASKS_IN_NOTE = 5
_OUTCOME_BY_FINISH_KIND = {"complete": "wrong", "truncated": "truncated", "refused": "refused"}
_OBJECT_START = re.compile(rb'\s*\{\s*"')
_FIRST_LINE = re.compile(rb"\s*[^\r\n]*")
_JSON_LINES_START = re.compile(rb'\s*\{[^\n]*\}[ \t\r,]*\n\s*[^\s}\]"]')


class NoAttemptsError(EcetError):
    """A valid file has no graded attempts. In a directory, it is skipped with a note."""


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `load`, whose `config` is `default_config` here, and the labels of a study's [[logs]] entry."""

    encoding: str = "utf-8"
    decimal: str | None = None
    threshold: float | None = None
    scorer: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    default_config: str | None = None
    currency: str | None = None
    per_usd: float | None = None
    config: str | None = None
    benchmark: str | None = None
    kind: str | None = None

    @property
    def labels(self) -> dict[str, str]:
        """The values to assign to every row, by column."""
        return {name: value for name in ("config", "benchmark", "kind") if (value := getattr(self, name))}


@dataclass(frozen=True)
class ParsedLog:
    """The validated attempts of one file or run."""

    name: str
    table: pd.DataFrame
    notes: list[Message] = field(default_factory=list)
    settings: dict[str, Settings] = field(default_factory=dict)  # by config
    has_trial_numbers: bool = False  # if so, the same number in another file is the same trial
    options: ReadOptions | None = None  # set only for a table whose columns were inferred
    headers: Mapping[str, str] = field(default_factory=dict)  # of such a table, by column


@dataclass(slots=True)
class LoggedAttempt:
    """One attempt as a tool logged it."""

    config: str
    benchmark: str
    task_id: str
    scores: dict[str, Any]  # by scorer
    measures: dict[str, Any] = field(default_factory=dict)  # by column of the attempts table
    failure_outcome: str | None = None  # the outcome if it did not pass, such as "truncated"
    record_id: str | None = None  # equal in every copy of the log
    has_error: bool = False  # an error not caused by the model, which excludes the attempt
    is_replay: bool = False  # the reply came from the tool's cache


@dataclass(frozen=True)
class LoggedRun:
    """The attempts of one run of a tool. `name` identifies its file or directory in messages."""

    name: str
    attempts: list[LoggedAttempt]
    settings: dict[str, Settings] = field(default_factory=dict)  # by config
    notes: list[Message] = field(default_factory=list)
    main_scorers: Sequence[str | None] = ()  # the tool's own choices, in order of precedence


class LogFile:
    """A file that is read and parsed on first use, once for all readers."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.name, self.suffix = path, path.name, get_format_suffix(path)
        self.options = options
        self._content_encoding = options.encoding

    @property
    def directory_name(self) -> str:
        return self.path.resolve().parent.name

    @cached_property
    def content(self) -> bytearray:
        """The decompressed bytes. JSON is converted to UTF-8."""
        content = read_content(self.path)
        if self.suffix in JSON_SUFFIXES or _OBJECT_START.match(content):
            content = convert_to_utf8(content, self.name, self.options.encoding)
            self._content_encoding = "utf-8"
        return content

    @cached_property
    def is_json_lines(self) -> bool:
        return self.suffix in (".jsonl", ".ndjson") or bool(_JSON_LINES_START.match(self.content))

    @cached_property
    def first_object(self) -> JsonObject:
        """The JSON document, or the first line of JSON Lines. Empty if the file does not start with an object."""
        if not _OBJECT_START.match(self.content):
            return {}
        text = _FIRST_LINE.match(self.content)[0] if self.is_json_lines else self.content  # type: ignore[index]
        return parse_json(text.decode(), self.name)

    def parse_lines(self) -> list[Any]:
        return [value for _, value in parse_json_lines(self.content, self.name)]

    def parse_table(self, expected: ExpectedColumns) -> RawTable:
        """Parse the file as a table and release `content`, so that a large file is not in memory twice."""
        content = self.content
        del self.content
        return parse_raw_table(content, self.path, expected, self._content_encoding)


@dataclass(frozen=True)
class Reader:
    """The functions that read one tool's logs.

    `read_file` returns None for another tool's file, and no runs for a file whose attempts are in its sidecar files.
    `find_sidecar_files` returns the other files of the same run; it is called with the paths of all tools.

    A tool that writes a run as a directory also sets the last two. `find_run_files` receives a directory and the names
    of its files and subdirectories, and returns the only files to read there, or none for another tool's directory.
    `read_runs` receives those of all directories at once. These paths are strings, which is faster for thousands.
    """

    name: str
    read_file: Callable[[LogFile], Iterable[LoggedRun] | None]
    suffixes: tuple[str, ...] = ()  # to search for in a directory, besides those of tables and JSON
    find_sidecar_files: Callable[[Path], list[Path]] = lambda _: []
    find_run_files: Callable[[str, list[str], list[str]], list[str]] = lambda *_: []
    read_runs: Callable[[list[str], ReadOptions], Iterable[LoggedRun]] = lambda *_: []


@contextmanager
def translate_field_errors(file_name: str) -> Iterator[None]:
    """Convert the error that a missing field or a wrong type causes to EcetError, so that readers need no checks."""
    try:
        yield
    except EcetError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise build_corrupt_file_error(file_name, Message("readers.invalid_field", cause=str(error))) from error


def get_failure_outcome(finish_reason: str | None) -> str | None:
    """Return the outcome of a failed attempt with this `finish_reason`, or None if it does not determine one."""
    return _OUTCOME_BY_FINISH_KIND.get(classify_finish_reason(finish_reason))


def count_visible_chars(content: str | list[JsonObject] | None) -> int:
    """Return the length of a reply without its reasoning. `content` is text or a list of typed blocks."""
    if not isinstance(content, str):
        content = "".join(block.get("text", "") for block in content or () if block.get("type") == "text")
    return len(extract_visible_text(content))


def compute_duration_s(start: str | None, end: str | None) -> float | None:
    """Return the seconds between two ISO 8601 times, or None if one is missing or `end` precedes `start`."""
    if not (start and end):
        return None
    duration_s = (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    return duration_s if duration_s >= 0 else None


def apply_labels(frame: pd.DataFrame, options: ReadOptions, file_name: str) -> None:
    """Assign `options.labels` in place. Raise if a label would replace several distinct values."""
    for column, value in options.labels.items():
        if column in frame and convert_to_text(frame[column]).nunique() > 1:
            raise EcetError(Message("readers.label_conflict", file=file_name, column=column, value=value))
        frame[column] = value


def is_in_unit_interval(scores: np.ndarray) -> bool:
    return not ((scores < 0) | (scores > 1)).any()


def normalize_score_column(frame: pd.DataFrame) -> None:
    """Set `score` in place to `passed` if that is fractional. Rename a `score` column that is not from 0 to 1."""
    if "score" in frame:
        scores = parse_score_cells(frame["score"])
        if np.isfinite(scores).any() and is_in_unit_interval(scores):
            frame["score"] = scores
        else:
            frame[f"score{DUPLICATE_HEADER_SUFFIX}"] = frame.pop("score")
    verdicts = parse_score_cells(frame["passed"])
    if is_in_unit_interval(verdicts) and ((verdicts > 0) & (verdicts < 1)).any():
        frame["score"] = verdicts


def describe_excluded_attempts(key: str, file_name: str, task_ids: list[str], count: int) -> Message:
    """Return the note `key` about `count` excluded attempts, with the first few distinct `task_ids`."""
    return Message(key, file=file_name, count=count, names=", ".join([*dict.fromkeys(task_ids)][:_MAX_TASKS_IN_NOTE]))


def build_parsed_log(run: LoggedRun, tool_name: str, options: ReadOptions) -> ParsedLog:
    """Validate the scored attempts of `run`, in order, and report the others in notes."""
    errored = [attempt for attempt in run.attempts if attempt.has_error]
    completed = [attempt for attempt in run.attempts if not attempt.has_error]
    names = list(dict.fromkeys(name for item in completed for name, value in item.scores.items() if _is_score(value)))
    if not names:
        key = "readers.all_samples_errored" if errored and not completed else "readers.no_scores"
        raise NoAttemptsError(Message(key, file=run.name, tool=tool_name, count=len(errored)))
    scorer = _choose_scorer(names, run, options.scorer)
    scored = [attempt for attempt in completed if _is_score(attempt.scores.get(scorer))]
    unscored = [attempt for attempt in completed if not _is_score(attempt.scores.get(scorer))]

    notes = list(run.notes)
    if options.scorer or len(names) > 1:
        notes.append(Message("data.scorer", scorer=scorer))
    if options.threshold is not None:
        notes.append(Message("data.threshold", threshold=options.threshold))
    for key, excluded in (("data.errored", errored), ("data.unscored", unscored)):
        if task_ids := [attempt.task_id for attempt in excluded]:
            notes.append(describe_excluded_attempts(key, run.name, task_ids, len(excluded)))

    frame = _build_frame(scored, scorer, options.threshold)
    apply_labels(frame, options, run.name)
    location = SourceLocation(run.name, "sample", headers={"passed": scorer})
    table, _ = validate_in_place(frame, location, options.threshold)
    settings = {options.config: next(iter(run.settings.values()), {})} if options.config else run.settings
    return ParsedLog(run.name, table, notes, settings)


def _is_score(value: Any) -> bool:
    return value is not None and value == value  # tools write NaN for an unscored attempt


def _choose_scorer(names: list[str], run: LoggedRun, requested: str | None) -> str:
    """Return the only or main scorer, or the one that `requested` matches in full ("exact_match,strict") or in part."""
    if len(names) == 1:
        return names[0]
    requested = requested or next((name for name in run.main_scorers if name in names), None)
    matches = [requested] if requested in names else [name for name in names if requested in name.split(",")]
    if len(matches) != 1:
        key = "readers.invalid_scorer" if requested else "readers.scorer_required"
        raise EcetError(Message(key, file=run.name, names="; ".join(names), value=requested))
    return matches[0]


def _build_frame(attempts: list[LoggedAttempt], scorer: str, threshold: float | None) -> pd.DataFrame:
    frame = pd.DataFrame([attempt.measures for attempt in attempts], index=[attempt.task_id for attempt in attempts])
    frame = frame.dropna(axis="columns", how="all")
    for name in ("config", "benchmark", "task_id"):
        frame[name] = [getattr(attempt, name) for attempt in attempts]
    frame[RECORD_ID] = [attempt.record_id for attempt in attempts]
    frame[REPLAY] = [attempt.is_replay for attempt in attempts]
    frame["passed"] = pd.Series([attempt.scores[scorer] for attempt in attempts], frame.index, object)
    normalize_score_column(frame)
    if any(outcomes := [attempt.failure_outcome for attempt in attempts]):
        has_failed = parse_score_cells(frame["passed"]) < (1 if threshold is None else threshold)
        frame["outcome"] = [outcome if failed else None for outcome, failed in zip(outcomes, has_failed, strict=True)]
    return frame
