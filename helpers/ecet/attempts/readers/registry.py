"""The registry of readers, and the reading of a file or directory with them.

To support another tool, add a module that defines `READER`, and add its name to `_READER_MODULES`. `tau2` is the
shortest example, and `harbor` reads a run from a directory.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ecet.attempts.readers import records
from ecet.attempts.readers.records import LogFile, NoAttemptsError, ParsedLog, Reader, ReadOptions, build_parsed_log
from ecet.attempts.readers.tabular import read_table_file
from ecet.errors import EcetError
from ecet.files.file_content import get_format_suffix, translate_file_errors
from ecet.files.table_reader import TABLE_SUFFIXES
from ecet.localization.catalog import Message

# Tried in order. A file that no reader accepts is read as a plain table.
_READER_MODULES = ("inspect_logs", "promptfoo", "tau2", "lm_eval", "harbor", "swe_bench", "evalscope", "traces")
READERS: list[Reader] = [import_module(f"ecet.attempts.readers.{name}").READER for name in _READER_MODULES]


def read_logs(path: Path, options: ReadOptions) -> tuple[list[ParsedLog], list[Message]]:
    """Return the logs in a file or directory, and notes that name the skipped files."""
    if path.is_dir():
        return _read_directory(path, options)
    logs = _read_file(path, options)
    return logs or [log for sidecar in find_sidecar_files(path) for log in _read_file(sidecar, options)], []


def list_log_files(path: Path) -> list[Path]:
    """Return the candidate log files under the directory `path`, or `path` itself if it is a file."""
    return [Path(file) for _, files in _find_log_files(str(path)) for file in files] if path.is_dir() else [path]


def find_sidecar_files(path: Path) -> list[Path]:
    """Return the other files that a tool wrote for the same run as `path`."""
    return [sidecar for reader in READERS for sidecar in reader.find_sidecar_files(path)]


def _list_suffixes() -> list[str]:
    return [*TABLE_SUFFIXES, *(suffix for reader in READERS for suffix in reader.suffixes)]


def _find_log_files(directory: str) -> Iterator[tuple[Reader | None, list[str]]]:
    """Yield each run's files with its reader, and other candidates with None. Skip hidden files and figure sets."""
    with translate_file_errors(Path(directory)), os.scandir(directory) as listing:
        entries = [entry for entry in listing if not entry.name.startswith((".", "~$", "__MACOSX"))]
    file_names = sorted(entry.name for entry in entries if not entry.is_dir())
    subdirectories = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
    for reader in READERS:
        if run_files := reader.find_run_files(directory, file_names, subdirectories):
            yield reader, run_files
            return
    log_names = {name for name in file_names if get_format_suffix(Path(name)) in _list_suffixes()}
    for name in sorted([*log_names, *subdirectories]):
        if name in log_names:
            yield None, [f"{directory}/{name}"]
        elif not all(Path(directory, name, marker).exists() for marker in ("manifest.json", "report.html")):
            yield from _find_log_files(f"{directory}/{name}")


def _read_directory(directory: Path, options: ReadOptions) -> tuple[list[ParsedLog], list[Message]]:
    files_by_reader = defaultdict[Reader | None, list[str]](list)
    for reader, files in _find_log_files(str(directory)):
        files_by_reader[reader] += files
    logs, skip_reasons, ignored_names = list[ParsedLog](), dict[str, Message](), list[str]()
    for reader in filter(None, files_by_reader):
        with _skip_without_attempts(Path(os.path.commonpath(files_by_reader[reader])).name, skip_reasons):
            for run in reader.read_runs(files_by_reader[reader], options):
                with _skip_without_attempts(run.name, skip_reasons):
                    logs.append(build_parsed_log(run, reader.name, options))
    # Files next to a tool's run are often derived from it, so they must neither fail the load nor be counted again.
    has_runs = bool(logs)
    for path in map(Path, files_by_reader[None]):
        name = path.relative_to(directory).as_posix()
        try:
            file_logs = _read_file(path, options, name)
        except NoAttemptsError as error:
            skip_reasons[name] = error.reason
        except EcetError as error:
            if not has_runs:
                subdirectory = name.rpartition("/")[0]  # files in different subdirectories often have the same name
                nested_reason = Message("readers.in_directory", directory=subdirectory, cause=error.reason)
                raise EcetError(nested_reason if subdirectory else error.reason) from None
            ignored_names.append(name)
        else:
            if has_runs and any(Message("data.unnamed") in log.notes for log in file_logs):
                ignored_names.append(name)
            else:
                logs += [replace(log, name=name) for log in file_logs]
    if not logs:
        cause = next(iter(skip_reasons.values()), None) or _describe_empty_directory(directory)
        raise EcetError(Message("readers.empty_directory", directory=str(directory), cause=cause))
    skipped = {"data.passed_over": list(skip_reasons), "data.beside_run": ignored_names}
    return logs, [Message(key, files=names) for key, names in skipped.items() if names]


@contextmanager
def _skip_without_attempts(name: str, skip_reasons: dict[str, Message]) -> Iterator[None]:
    try:
        yield
    except NoAttemptsError as error:
        skip_reasons[name] = error.reason


def _describe_empty_directory(directory: Path) -> Message:
    if hidden := next((path for path in directory.rglob("*") if get_format_suffix(path) in _list_suffixes()), None):
        return Message("readers.only_hidden_files", example=str(hidden.relative_to(directory)))
    return Message("readers.no_log_files", suffixes=_list_suffixes())


def _read_file(path: Path, options: ReadOptions, relative_name: str | None = None) -> list[ParsedLog]:
    """Read `path` with the first reader that accepts it. `relative_name` is its path in the directory being read."""
    file = LogFile(path, options)
    with records.translate_field_errors(file.name):
        for reader in READERS:
            try:
                runs = reader.read_file(file)
            except EcetError:
                # The trace reader streams, and skips truncated records that make a file unreadable to the others.
                if reader is READERS[-1] or (runs := (reader := READERS[-1]).read_file(file)) is None:
                    raise
            if runs is not None:
                return [build_parsed_log(run, reader.name, options) for run in runs]
    if log := read_table_file(file, relative_name or file.name):
        return [log]
    *names, last = (reader.name for reader in READERS)
    raise NoAttemptsError(
        Message("readers.unknown_json", file=file.name, tools=names, last_tool=last, keys=list(file.first_object))
    )
