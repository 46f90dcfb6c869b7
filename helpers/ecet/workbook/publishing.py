"""Keep an output directory up to date. Only a file whose hash a run or a notebook has recorded is ever removed."""

import hashlib
import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ecet.errors import EcetError
from ecet.localization.catalog import Message

_MANIFEST_FILE = "manifest.json"
_MANIFEST_FORMAT = 1
# What notebooks wrote outside a run. It is only appended to, because several can share a directory.
_LOG_FILE = ".ecet-files"


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_output_paths(output_directory: Path, names: Iterable[str]) -> None:
    """Raise `EcetError` if writing any of `names` would overwrite something that the previous run did not write."""
    previous_hashes = _read_file_hashes(output_directory)
    for name in names:
        path = output_directory / name
        if path.parent.exists() and not path.parent.is_dir():
            raise EcetError(Message("workbook.path_conflict", path=path.parent))
        if path.is_dir() or (path.exists() and name not in previous_hashes):
            raise EcetError(Message("workbook.path_conflict", path=path))


def publish_run(staging_directory: Path, output_directory: Path, manifest: dict[str, Any]) -> list[Path]:
    """Replace the previous run's files by the staged ones. Move any that a user edited to edited/, and return those."""

    def write_manifest(file_hashes: dict[str, str]) -> None:
        content = {"ecet_manifest": _MANIFEST_FORMAT, **manifest, "files": file_hashes}
        staged_path = staging_directory / _MANIFEST_FILE
        staged_path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")
        staged_path.replace(output_directory / _MANIFEST_FILE)

    staged_paths = [path for path in sorted(staging_directory.rglob("*")) if path.is_file()]
    hashes = {path.relative_to(staging_directory).as_posix(): hash_file(path) for path in staged_paths}
    check_output_paths(output_directory, hashes)
    previous_hashes, edited_paths = _read_file_hashes(output_directory), []
    for name, previous_hash in previous_hashes.items():
        if (current_hash := hash_file(path := output_directory / name)) != previous_hash:
            (directory := output_directory / "edited").mkdir(exist_ok=True)
            edited_paths.append(path.replace(directory / f"{path.stem}.{current_hash[:8]}{path.suffix}"))
    # List both runs' files first, so that the next run can recover from an interruption below.
    write_manifest(hashes | previous_hashes)
    for name in hashes:
        (output_directory / name).parent.mkdir(exist_ok=True)
        (staging_directory / name).replace(output_directory / name)
    for name in previous_hashes.keys() - hashes.keys():
        (output_directory / name).unlink(missing_ok=True)
    write_manifest(hashes)
    return edited_paths


def record_files(directory: Path, paths: list[Path]) -> None:
    """Record that a notebook wrote `paths`, with their present content."""
    for path in paths:
        with (directory / _LOG_FILE).open("a", encoding="utf-8") as log:
            log.write(f"{hash_file(path)} {path.relative_to(directory).as_posix()}\n")


def remove_stale_files(directory: Path, output_names: list[str], current_paths: Collection[Path]) -> None:
    """Remove the recorded and unedited files of these outputs, except for `current_paths`."""
    records: set[tuple[str, str]] = set()
    with suppress(FileNotFoundError):
        records |= {(line[65:], line[:64]) for line in (directory / _LOG_FILE).read_text("utf-8").splitlines()}
    with suppress(EcetError):  # Another program's manifest.
        records |= _read_file_hashes(directory).items()
    for name, recorded_hash in records:
        is_output = (path := directory / name).stem in output_names and path.parent in (directory, directory / "tables")
        if is_output and path not in current_paths and path.is_file() and hash_file(path) == recorded_hash:
            path.unlink()


def _read_file_hashes(directory: Path) -> dict[str, str]:
    """Return the manifest's SHA-256 of each file that still exists inside `directory`, by relative path."""
    if not (manifest_path := directory / _MANIFEST_FILE).exists():
        return {}
    try:
        manifest = json.loads(manifest_path.read_bytes())
        hashes = dict(manifest["files"]) if manifest["ecet_manifest"] else {}
    except ValueError, KeyError, TypeError:
        raise EcetError(Message("workbook.invalid_manifest", path=manifest_path)) from None
    paths, root = {name: (directory / name).resolve() for name in hashes}, directory.resolve()
    return {name: hashes[name] for name, path in paths.items() if path.is_relative_to(root) and path.is_file()}
