"""Plan a batch of runs, and execute one: every notebook on one source, published only when all have succeeded."""

import platform
import re
import tomllib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import nbformat
import pyarrow

from ecet.attempts.currencies import get_currency
from ecet.attempts.loading import find_study, list_input_files
from ecet.errors import EcetError, suggest_name
from ecet.files import BUNDLED_NOTEBOOK_DIRECTORY
from ecet.localization.catalog import Language, Message
from ecet.statistics.task_selection import select_tasks
from ecet.workbook import report
from ecet.workbook.execution import execute_notebooks
from ecet.workbook.inputs import apply_price_parameter, load_recorded_inputs
from ecet.workbook.parameters import (
    NOTEBOOK_ONLY_PARAMETERS,
    Parameters,
    build_recommend_arguments,
    validate_command_parameters,
)
from ecet.workbook.publishing import check_output_paths, hash_file, publish_run
from ecet.workbook.saved_parameters import NOTEBOOK_PATTERN, merge_saved_values, read_saved_values
from ecet.workbook.scaffolding import translate_notebook

_MANIFEST_PACKAGES = ("ecet", "numpy", "pandas", "scipy", "matplotlib", "papermill")
_DATA_SUFFIXES = re.compile(r"(?i)(\.(csv|tsv|txt|jsonl|ndjson|json|parquet|xlsx|toml|eval|gz|bz2|xz|zst|zip))+$")


@dataclass(frozen=True)
class Run:
    """The result of `run`, which documents the fields."""

    out: Path
    items: list[report.Output]
    set_aside: list[Path]
    notes: list[str]
    language: Language

    def __str__(self) -> str:
        answers = [item.content for item in self.items if item.kind == "recommendation"]
        lines = [line for answer in answers for line in answer["price_change"]]
        lines += [*self.notes, *report.format_skipped_outputs(self.items, self.language)]
        for answer in answers:
            lines += [answer["headline"], *answer["marks"]]
        messages = [Message("report.run.set_aside", path=path) for path in self.set_aside]
        figure_count = sum(item.kind == "figure" for item in self.items)
        messages.append(Message("report.run.wrote", figures=figure_count, directory=self.out))
        return "\n".join(lines + [message.text(self.language) for message in messages])


def run(source: str | Path, out: str | Path, *, notebooks: str | Path | None = None, **parameters: Any) -> Run:
    """Execute the notebooks on a source, and write their figures, tables, report and brief. No model is called.

    Parameters
    ----------
    source : str or Path
        Anything that `load` reads from a path or by name.
    out : str or Path
        The output directory. A previous run there is replaced only once the new one is complete.
    notebooks : str or Path, optional
        A directory of numbered notebooks to execute instead of the bundled ones. A value saved in the parameters cell
        of one applies to all, unless `parameters` overrides it.
    **parameters
        The parameters of `docs/reference.md`, such as `language="zh"` or `max_p95_s=60`.

    Returns
    -------
    Run
        `out`; the `items` that the notebooks showed; `set_aside`, the new paths of files edited since the previous
        run; and `notes` on the values saved in the notebooks. `str` gives the command's output.

    Examples
    --------
    >>> result = ecet.run("seven-configs", "figures", configs=["A-small-low"], n_resamples=100)
    >>> (result.out / "report.html").exists()
    True
    """
    out, paths = Path(out), _list_notebooks(Path(notebooks or BUNDLED_NOTEBOOK_DIRECTORY))
    saved_values, notes = _resolve_saved_values(paths, parameters, is_bundled=not notebooks)
    settings = validate_command_parameters(source, saved_values | parameters)
    if out.resolve() == Path(source).resolve():
        raise EcetError(Message("workbook.output_is_source", path=out))
    _validate_edit_names(settings, paths)
    check_output_paths(out, [*report.REPORT_FILES, *(f"notebooks/{path.name}" for path in paths)])
    attempts, settings = load_recorded_inputs(settings)
    method_values = build_recommend_arguments(apply_price_parameter(attempts, settings), settings)
    method_values |= {"currency": get_currency(attempts), "n_tasks": select_tasks(attempts, settings.tasks).task_count}
    if settings.colours:
        from ecet.figures.look import Look  # matplotlib, which validates colours, is slow to import.

        Look.of(attempts, colours=settings.colours)
    origin = {"source": attempts.attrs.get("source", ""), "credit": attempts.attrs.get("credit"), "rows": len(attempts)}
    manifest = origin | _build_manifest(settings)

    is_new_directory = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        # Staging inside `out` makes publishing a rename. The attempts stay outside it, since it may be made public.
        with TemporaryDirectory(prefix=".ecet-", dir=out.resolve()) as staging, TemporaryDirectory() as scratch:
            attempts.to_pickle(attempts_path := Path(scratch, "attempts.pickle"))
            del attempts
            pyarrow.default_memory_pool().release_unused()
            execute_notebooks(paths, settings, attempts_path, Path(staging))
            outputs = {path.stem: report.read_outputs(Path(staging, "notebooks", path.name)) for path in paths}
            _reject_duplicate_names(items := list(chain(*outputs.values())))
            for path in paths if settings.language == "zh" else []:
                translate_notebook(Path(staging, "notebooks", path.name))
            report.write_reports(Path(staging), outputs, settings, origin | method_values)
            edited_paths = publish_run(Path(staging), out, manifest)
    finally:
        if is_new_directory:
            with suppress(OSError):
                out.rmdir()
    return Run(out, items, edited_paths, [note.text(settings.language) for note in notes], settings.language)


def _list_notebooks(directory: Path) -> list[Path]:
    if not (paths := sorted(directory.glob(NOTEBOOK_PATTERN))):
        raise EcetError(Message("workbook.no_notebooks", path=directory))
    for path in paths:
        if b"ecet.Book(globals())" in path.read_bytes():
            cause = Message("workbook.outdated_notebook", call="Book(globals())")
            raise EcetError(Message("workbook.in_notebook", notebook=path.name, cause=cause))
    return paths


def _resolve_saved_values(paths: list[Path], overrides: dict, *, is_bundled: bool) -> tuple[dict, list[Message]]:
    """Return the values saved in the notebooks that apply to the run, and a note on each saved value."""
    try:
        saved = read_saved_values(paths, overrides)
    except EcetError as error:
        if not is_bundled:
            raise
        return {}, [Message("report.saved.unreadable", error=error.reason)]
    # JupyterLab autosaves experiments in the bundled notebooks, and those must not change published figures.
    values, key = ({}, "unused") if is_bundled else (merge_saved_values(saved), "used")
    return values, [Message(f"report.saved.{key}", value=item) for item in saved]


def _validate_edit_names(parameters: Parameters, paths: list[Path]) -> None:
    for name in parameters.edits:
        code = "\n".join(cell.source for path in paths for cell in nbformat.read(path, as_version=4).cells)
        if name not in (valid_names := sorted(set(report.list_output_names(code)))):
            raise EcetError(Message("workbook.unknown_figure", name=name, hint=suggest_name(name, valid_names)))


def _reject_duplicate_names(outputs: list[report.Output]) -> None:
    for (kind, name), count in Counter((output.kind, output.section.casefold()) for output in outputs).items():
        if kind in ("figure", "table") and name and count > 1:
            raise EcetError(Message(f"workbook.duplicate_{kind}", count=count, name=name))


def _build_manifest(parameters: Parameters) -> dict[str, Any]:
    return {
        # File names only: a published manifest must not reveal the author's directories.
        "inputs": [{"name": path.name, "sha256": hash_file(path)} for path in list_input_files(parameters.source)],
        "parameters": parameters.model_dump(mode="json", exclude=set(NOTEBOOK_ONLY_PARAMETERS)),
        "seed": parameters.seed,
        "versions": {"python": platform.python_version(), **{name: version(name) for name in _MANIFEST_PACKAGES}},
    }


class Job(NamedTuple):
    source: str
    out: Path
    parameters: dict[str, Any]


def list_jobs(
    sources: list[str], out: Path | None, shared: dict, each: dict, sets_path: Path | None = None
) -> list[Job]:
    """Return a validated job for every source, parameter set and combination of the value lists in `each`."""
    if repeated := shared.keys() & each.keys():
        raise EcetError(Message("workbook.each_conflict", name=min(repeated)))
    jobs, parameter_sets = [], _read_parameter_sets(sets_path) if sets_path else {"": {}}
    for source, set_name, values in product(sources, parameter_sets, product(*each.values())):
        varied = dict(zip(each, values, strict=True))
        validate_command_parameters(source, parameters := shared | parameter_sets[set_name] | varied)
        base = out if out and len(sources) == 1 else (out or Path("figures")) / _make_slug(_get_source_name(source))
        variant = "_".join(filter(None, [set_name, *(f"{name}-{value}" for name, value in varied.items())]))
        jobs.append(Job(source, base / _make_slug(variant) if variant else base, parameters))
    [(directory, count)] = Counter(str(job.out).casefold() for job in jobs).most_common(1)
    if count > 1:
        raise EcetError(Message("workbook.duplicate_directory", path=directory))
    return jobs


def _get_source_name(source: str) -> str:
    with suppress(EcetError):  # An invalid source is reported when its job runs.
        if study := find_study(source):
            return study.name
    return _DATA_SUFFIXES.sub("", Path(source).resolve().name)


def _make_slug(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip(".-") or "run"


def _read_parameter_sets(path: Path) -> dict[str, dict[str, Any]]:
    try:
        parameter_sets = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise EcetError(Message("workbook.invalid_sets_file", path=path, cause=str(error))) from None
    if not parameter_sets or not all(isinstance(values, dict) for values in parameter_sets.values()):
        raise EcetError(Message("workbook.no_parameter_sets", path=path))
    return parameter_sets
