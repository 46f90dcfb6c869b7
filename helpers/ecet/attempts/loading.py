"""Resolve a source, and read it as a validated attempts table."""

import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from ecet.attempts.currencies import get_currency, normalize_currency_code
from ecet.attempts.merging import merge_logs
from ecet.attempts.option_parsing import parse_mapping
from ecet.attempts.pricing import describe_unapplied_prices
from ecet.attempts.readers import price_reversal
from ecet.attempts.readers.records import ReadOptions
from ecet.attempts.readers.registry import find_sidecar_files, list_log_files, read_logs
from ecet.attempts.readers.tabular import parse_table
from ecet.attempts.studies import load_study
from ecet.attempts.validation import FRAME_LOCATION, is_loaded, validate_attempts
from ecet.errors import EcetError, suggest_name
from ecet.files import BUNDLED_DATA_DIRECTORY
from ecet.files.table_reader import build_raw_table
from ecet.localization.catalog import Message
from ecet.study.study_file import Study, read_study

type Source = str | os.PathLike[str] | pd.DataFrame

_STUDY_FILE_NAME = "study.toml"


def load(
    source: Source,
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    threshold: float | None = None,
    scorer: str | None = None,
    config: str | None = None,
    columns: Mapping[str, str] | str | None = None,
    currency: str | None = None,
    per_usd: float | None = None,
) -> pd.DataFrame:
    """Read attempts from a table, another tool's log, a directory or a study, and validate them.

    Parameters
    ----------
    source : str, path or DataFrame
        A DataFrame, a file, a directory, a study file or a study's name, such as "seven-configs". The format
        is detected automatically; see `docs/your-logs.md`.
    encoding : str, optional
        The encoding of text that is not UTF-8, such as "gbk".
    decimal : {".", ","}, optional
        The decimal mark, for a file in which numbers such as 1.234 are ambiguous.
    threshold : float, optional
        The minimum passing score, for scores other than 0 and 1. It overrides the verdict of a row that has a score.
    scorer : str, optional
        The scorer or column that decides a pass, where there are several.
    config : str, optional
        The config's name, for a file that names none. By default it is the file's name.
    columns : dict or str, optional
        The file's header for each attempts column, such as `{"task_id": "Nr"}`. A key column can combine several
        headers: `{"config": "model+style"}`. A string is read as on the command line: "task_id=Nr,passed=ok".
    currency : str, optional
        A code such as "CNY". Alone, it is the currency of costs that name none.
    per_usd : float, optional
        Units of `currency` per US dollar. Costs in USD are converted at this rate.

    Returns
    -------
    DataFrame
        A row per attempt, with `config`, `benchmark`, `task_id`, `trial`, `retry`, `passed` and `outcome`, and any
        tokens, cost, latency, `score` and other columns that the source has; see `docs/reference.md`. Its `attrs` hold
        the `source`'s name, `notes` on what was interpreted or excluded, and `credit` where it is known.

    Raises
    ------
    EcetError
        For a source that is missing, corrupt or ambiguous.

    Examples
    --------
    >>> results = pd.DataFrame({"model": "small", "id": ["q1", "q2"], "score": [0.9, 0.4]})
    >>> ecet.load(results, threshold=0.5)[["config", "task_id", "passed"]]
      config task_id  passed
    0  small      q1    True
    1  small      q2   False
    """
    overrides = _validate_options(decimal, threshold, config, columns) | _validate_currency(currency, per_usd)
    overrides |= {"encoding": encoding, "scorer": scorer}
    overrides = {name: value for name, value in overrides.items() if value is not None}
    attempts = _load_frame(source, overrides) if isinstance(source, pd.DataFrame) else _load_path(source, overrides)
    notes = attempts.attrs["notes"]
    attempts.attrs["notes"] = [*notes, *(note for note in describe_unapplied_prices(attempts) if note not in notes)]
    actual_code = get_currency(attempts).code
    if currency and "cost_usd" in attempts and actual_code != overrides["currency"]:
        key = "attempts.rate_required" if actual_code == "USD" else "attempts.not_convertible"
        raise EcetError(Message(key, actual=actual_code, expected=overrides["currency"]))
    if config and not any(name.startswith(config.strip()) for name in attempts["config"].unique()):
        raise EcetError(Message("attempts.unused_config", source=attempts.attrs["source"], config=config))
    return attempts


def find_study(source: Source) -> Study | None:
    """Return the study that `source` names, or None for any other source."""
    path = None if isinstance(source, pd.DataFrame) else _resolve_source(source)
    return read_study(path) if path and path.suffix.lower() == ".toml" else None


def list_input_files(source: Source) -> list[Path]:
    """Return the files that `load` reads for `source`."""
    if isinstance(source, pd.DataFrame):
        return []
    if (path := _resolve_source(source)) is None:
        return price_reversal.fetch_files()
    paths = [path]
    if study := find_study(path):
        paths += _list_study_paths(study)
        if study.ledger_path in paths:  # the ledger's replies are graded against the task files
            paths += filter(Path.exists, (study.resolve_path(tasks.file) for tasks in study.tasks if tasks.file))
    files = [file for path in paths for file in list_log_files(path)]
    return list(dict.fromkeys([*files, *(sidecar for file in files for sidecar in find_sidecar_files(file))]))


def _validate_options(decimal: Any, threshold: Any, config: Any, columns: Any) -> dict[str, Any]:
    """Return these parameters of `load` as fields of `ReadOptions`."""
    if decimal not in (None, ".", ","):
        raise EcetError(Message("attempts.option.decimal", value=decimal))
    if threshold is not None and not (isinstance(threshold, int | float) and math.isfinite(threshold)):
        raise EcetError(Message("attempts.option.threshold", value=threshold))
    if not isinstance(config, str | None):
        raise EcetError(Message("attempts.option.config", value=config))
    with suppress(ValueError, EcetError):  # an invalid string is rejected below
        columns = parse_mapping(columns)
    if not isinstance(columns, Mapping | None):
        raise EcetError(Message("attempts.option.columns", value=columns))
    headers = {str(column).strip().lower(): str(header) for column, header in (columns or {}).items()}
    return {"decimal": decimal, "threshold": threshold, "default_config": config, "columns": headers or None}


def _validate_currency(currency: str | None, per_usd: float | None) -> dict[str, Any]:
    code = normalize_currency_code(str(currency or "USD"))
    if not re.fullmatch("[A-Z]{3}", code):
        raise EcetError(Message("attempts.option.currency", value=currency))
    if per_usd is not None and not (code != "USD" and isinstance(per_usd, int | float) and 0 < per_usd < math.inf):
        raise EcetError(Message("attempts.option.per_usd", value=per_usd, currency_code=code))
    return {"currency": code, "per_usd": per_usd} if currency else {}


def _resolve_source(source: str | os.PathLike[str]) -> Path | None:
    """Return the path of `source`, or None for "price-reversal". A ledger or directory resolves to its study file."""
    if not isinstance(source, str | os.PathLike) or not str(source).strip():
        raise EcetError(Message("attempts.invalid_source", value=source))
    path, name = Path(source).expanduser(), str(source)
    if path.is_file():
        return path.with_suffix(".toml") if path.suffix == ".sqlite" else path
    if (path / _STUDY_FILE_NAME).is_file():
        return path / _STUDY_FILE_NAME
    # A bundled study takes precedence over a directory of the same name, which is usually that study's figure set.
    bundled = {file.parent.name: file for file in BUNDLED_DATA_DIRECTORY.glob(f"*/{_STUDY_FILE_NAME}")}
    if name in bundled or name == price_reversal.NAME:
        return bundled.get(name)
    if path.exists():
        return path
    suggestion = suggest_name(name, sorted({*bundled, price_reversal.NAME} - {"template"}))
    raise EcetError(Message("attempts.source_not_found", name=name, suggestion=suggestion))


def _load_frame(frame: pd.DataFrame, overrides: dict[str, Any]) -> pd.DataFrame:
    if frame.empty or (is_loaded(frame) and not overrides):
        attempts = validate_attempts(frame)
    else:
        options = ReadOptions(**overrides)
        log = parse_table(build_raw_table(frame, FRAME_LOCATION), options, "DataFrame", is_native=is_loaded(frame))
        attempts, notes = merge_logs([log], options)
        attempts.attrs["notes"] = [*frame.attrs.get("notes", []), *notes]
    attempts.attrs = {"source": "DataFrame", "notes": []} | attempts.attrs
    return attempts


def _load_path(source: str | os.PathLike[str], overrides: dict[str, Any]) -> pd.DataFrame:
    path, options, credit = _resolve_source(source), ReadOptions(**overrides), None
    if path is None:
        attempts, notes = merge_logs([price_reversal.read_results()], options)
        name, credit = price_reversal.NAME, price_reversal.CREDIT
    elif study := find_study(path):
        attempts, notes = load_study(study, overrides)
        name, credit = study.name, study.credit
    else:
        logs, skipped_notes = read_logs(path, options)
        attempts, notes = merge_logs(logs, options)
        name, notes = Path(os.path.abspath(path)).name, notes + skipped_notes  # noqa: PTH100 (keeps a symlink's name)
    attempts.attrs |= {"source": name, "notes": notes} | ({"credit": credit} if credit else {})
    return attempts


def _list_study_paths(study: Study) -> list[Path]:
    """Return the ledger, or else the export, if it exists; then the logs and the review files."""
    collected = [path for path in (study.ledger_path, study.export_path) if path.exists()][:1]
    return [*collected, *map(study.resolve_path, (*(log.file for log in study.logs), *study.reviews))]
