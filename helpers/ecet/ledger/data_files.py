"""Detect edits to the data files that a strategy, program or grader names, such as a prompt file.

Code can name its outputs too, so a file that a collection creates or changes is not watched afterwards.
"""

import fnmatch
import hashlib
import json
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ecet.ledger.hashes import SCRIPT_SUFFIXES, compute_hash, list_sources
from ecet.ledger.schema import ToolRow
from ecet.study.plugins import list_study_files
from ecet.study.study_file import Study

type Checksums = dict[str, str | None]  # by relative path; None for an output

_STEP = "data_files"  # of a row of `tools` that belongs to no task
# A path or pattern between quotes, or a word of a command or settings file that has a dot or a slash.
_PATH = re.compile(r"""(?<=['"`])[^'"`]{1,200}(?=['"`])|(?<![\w*./)\]-])[\w*-]*[./][\w*./-]+""")
_DIRECTORY_USE = re.compile(r"/|path|dir|glob|walk|^'[^']*'$", re.IGNORECASE)  # in other lines, a word is a key or text
_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%[sd]")
_READ_ONLY_USE = re.compile(
    r"""(?!.*write).*(read_text|read_bytes|readFile|\.read\(|\bcat [^>]*$|open\(['"][^'"]+['"](\)|, enc))"""
)
_SETTINGS_SUFFIXES = (".toml", ".yaml", ".yml", ".json", ".ini", ".cfg")  # files that may name other files
_MAX_SETTINGS_BYTES = 100_000
_UNWATCHED_NAME = re.compile(r"^\.|\.(pyc|ipynb|attempts\.csv)$")


@dataclass(frozen=True)
class DataFiles:
    """The data files of one config when the study was read."""

    study: Study
    config_id: int
    source: str  # the config's code, command and options
    checksums: Checksums
    version: str  # "" until an edit is detected, so that the hashes in older ledgers stay valid
    changed_at: float  # when `source` or `version` was first found to differ from the ledger's, else 0
    is_recorded: bool

    def build_row(self, checksums: Checksums, *, is_running: bool = False) -> ToolRow:
        state = [self.version, checksums, is_running, compute_hash(self.source)]
        return ToolRow(self.config_id, 0, 0, _STEP, self.changed_at, json.dumps(state))

    def mark_outputs(self) -> Checksums:
        """Return `checksums` with None for each file that has changed, unless the source only reads it."""
        current, checksums = _compute_checksums(self.study, self.source, self.checksums), self.checksums.copy()
        for name in current.keys() | checksums.keys():
            is_input = name in checksums and _is_only_read(name, self.source)
            if current.get(name) != checksums.get(name) and not is_input:
                checksums[name] = None
        return checksums


def read_data_files(study: Study, config_id: int, source: str, db: sqlite3.Connection) -> DataFiles:
    """Compare the files that `source` names with those that the last collection recorded."""
    query = "SELECT seconds, result FROM tools WHERE setup = ? AND task = 0 AND step = ? ORDER BY rowid DESC LIMIT 1"
    row = db.execute(query, (config_id, _STEP)).fetchone()
    changed_at, source_hash = row[0] if row else 0, compute_hash(source)
    version, recorded, is_running, recorded_hash = json.loads(row[1]) if row else ("", {}, True, source_hash)
    checksums = _compute_checksums(study, source, recorded)
    # While a collection is running, or after it was killed, a new file may be one of its outputs.
    if {name: value for name, value in checksums.items() if name in recorded or not is_running} != recorded:
        version, changed_at = compute_hash(checksums), time.time()
    elif source_hash != recorded_hash:
        changed_at = time.time()
    return DataFiles(study, config_id, source, checksums, version, changed_at, bool(row))


def add_input_hash(study: Study, grader: str, hashes: tuple[str, ...]) -> tuple[str, ...]:
    """Return the `hashes` of a user's `grader`, after one that includes the files that its code only reads."""
    source = "\n".join(list_sources(study.resolve_path(grader.rpartition(":")[0])))
    checksums = _compute_checksums(study, source, {})
    inputs = {name: checksum for name, checksum in checksums.items() if _is_only_read(name, source)}
    return (compute_hash(hashes[0], inputs), *hashes) if inputs else hashes


def _is_only_read(name: str, source: str) -> bool:
    lines = [line for line in source.splitlines() if Path(name).name in line]
    return bool(lines) and all(map(_READ_ONLY_USE.match, lines))


def _compute_checksums(study: Study, source: str, recorded: Checksums) -> Checksums:
    """Return the outputs among `recorded`, and the current checksum of each other file that `source` names."""
    checksums: Checksums = {name: None for name, checksum in recorded.items() if checksum is None}
    paths, texts = list(_list_candidates(study)), [source]
    for text in texts:
        file_pattern, directory_pattern = _compile_name_patterns(text)
        for path in paths:
            *directories, _ = parts = path.relative_to(study.path.parent).parts
            is_named = file_pattern.match(path.name) or any(map(directory_pattern.match, directories))
            if is_named and (name := "/".join(parts)) not in checksums:
                with suppress(OSError), path.open("rb") as file:
                    checksums[name] = hashlib.file_digest(file, "sha256").hexdigest()[:24]
                    if path.suffix in _SETTINGS_SUFFIXES and file.tell() < _MAX_SETTINGS_BYTES:
                        texts.append(path.read_text("utf-8", errors="replace"))
    return checksums


def _compile_name_patterns(text: str) -> list[re.Pattern[str]]:
    """Return a pattern for the file names in `text` and one for the directory names. A placeholder matches any text."""
    files, directories = set(), set()
    for line in text.splitlines():
        for path in _PATH.findall(line):
            parts = re.split(r"[/\\]", _PLACEHOLDER.sub("*", path))
            # The last part that is specific: a name, or a pattern with a suffix.
            for name in [part for part in parts if re.fullmatch(r"[^*]*[^*.]|.*\.\w+", part)][-1:]:
                files.add(fnmatch.translate(re.sub(r"^\.", "*.", name)))
                if _DIRECTORY_USE.search(line):
                    directories.add(fnmatch.translate(name))
    return [re.compile("|".join(patterns) or "$^") for patterns in (files, directories)]


def _list_candidates(study: Study) -> Iterator[Path]:
    """Yield the study's files, except code and the study's own inputs and results, which are compared in other ways."""
    names = [*(source.file for source in study.tasks), *(log.file for log in study.logs), *study.reviews]
    excluded = {study.path, *map(study.resolve_path, filter(None, names))}
    paths = list_study_files(study.path.parent)
    manifests = (path for path in paths if path.name == "manifest.json" and b"ecet_manifest" in path.read_bytes())
    excluded |= {study.path.parent / "figures", *(path.parent for path in manifests)} - {study.path.parent}
    study_stems = {
        path.with_suffix("") for path in paths if path.suffix == ".sqlite" and path.with_suffix(".toml").exists()
    }
    study_stems.add(study.path.with_suffix(""))
    for path in (path for path in paths if excluded.isdisjoint((path, *path.parents))):
        is_study_file = path.with_name(re.sub(r"\.(toml|sqlite.*)$", "", path.name) or path.name) in study_stems
        if not (is_study_file or path.suffix in SCRIPT_SUFFIXES or _UNWATCHED_NAME.search(path.name)):
            yield path
