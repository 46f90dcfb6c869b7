"""Copy the notebooks and a bundled study to a working directory, and translate the notebooks' prose."""

import re
import shutil
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

import nbformat

from ecet.errors import EcetError
from ecet.files import BUNDLED_DATA_DIRECTORY, BUNDLED_NOTEBOOK_DIRECTORY
from ecet.localization.catalog import Language, Message, load_catalog
from ecet.workbook.parameters import Parameters

_CHINESE_PROSE_DIRECTORY = Path(__file__).with_name("zh")
# Results are not copied, so that a new collection is never mistaken for the bundled one.
_RESULT_FILE_PREFIXES = ("study.sqlite", "study.attempts", "README")
# A committed ledger publishes the prompts, and makes a CI job reuse stored replies instead of calling the model.
_LEDGER_IGNORE_PATTERN = "*.sqlite*\n"


def initialize_directory(directory: Path, study: str = "template", language: Language = "en") -> list[Path]:
    """Copy the notebooks and `study` into `directory`, and return the copies' paths. Copy nothing if any exists.

    Also write a .gitignore that excludes the ledger, unless `directory` has one.
    """
    studies = sorted(path.parent.name for path in BUNDLED_DATA_DIRECTORY.glob("*/study.toml"))
    if study not in studies:
        raise EcetError(Message("workbook.unknown_study", name=study, names=studies))
    sources = {directory / "notebooks" / path.name: path for path in sorted(BUNDLED_NOTEBOOK_DIRECTORY.glob("*.ipynb"))}
    for path in sorted((BUNDLED_DATA_DIRECTORY / study).iterdir()):
        if path.is_file() and not path.name.startswith(_RESULT_FILE_PREFIXES):
            sources[directory / path.name] = path
    if existing := next(filter(Path.exists, sources), None):
        raise EcetError(Message("workbook.init_conflict", path=existing))
    for target, source in sources.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".ipynb":
            nbformat.write(_read_unedited_notebook(source), target)
        else:
            shutil.copyfile(source, target)
        if language == "zh" and target.suffix == ".ipynb":
            translate_notebook(target)
    with suppress(FileExistsError), (directory / ".gitignore").open("x", encoding="utf-8") as ignore_file:
        ignore_file.write(_LEDGER_IGNORE_PATTERN)
    return list(sources)


def translate_notebook(path: Path) -> None:
    """Rewrite a notebook with Chinese prose and comments, and `language = "zh"`. Text that a user edited is kept."""
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _load_translations().get(cell.source, cell.source)
        else:
            for key, texts in load_catalog().items():
                if key.startswith("notebook."):
                    cell.source = cell.source.replace(texts["en"], texts["zh"])
    nbformat.write(notebook, path)


def read_chinese_prose(notebook_name: str) -> dict[str, str]:
    """Return a bundled notebook's Chinese prose, by cell id."""
    text = (_CHINESE_PROSE_DIRECTORY / f"{notebook_name}.md").read_text("utf-8")
    parts = [part.strip() for part in re.split(r"(?m)^<!-- (\S+) -->$", text)]
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def _read_unedited_notebook(path: Path) -> nbformat.NotebookNode:
    """Return a bundled notebook as git has it. Without git, only its outputs and parameter values can be reset."""
    with suppress(OSError, subprocess.CalledProcessError):
        process = subprocess.run(["git", "show", f":./{path.name}"], cwd=path.parent, capture_output=True, check=True)
        return nbformat.reads(process.stdout.decode(), as_version=4)
    notebook, defaults = nbformat.read(path, as_version=4), dict(Parameters())
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        if "parameters" in cell.metadata.get("tags", []):
            for name, default in defaults.items():
                # An assignment continues on lines that are indented or close a bracket.
                line = f"{name} = {default!r}".replace("'", '"')
                cell.source = re.sub(rf"(?m)^{name} *=.*(\n[ \t)\]}}].*)*", line, cell.source)
    return notebook


@cache
def _load_translations() -> dict[str, str]:
    """Return the Chinese prose of every bundled Markdown cell, by its English source."""
    translations: dict[str, str] = {}
    for name in (path.stem for path in _CHINESE_PROSE_DIRECTORY.glob("*.md")):
        prose = read_chinese_prose(name)
        cells = _read_unedited_notebook(BUNDLED_NOTEBOOK_DIRECTORY / f"{name}.ipynb").cells
        translations |= {cell.source: prose[cell.id] for cell in cells if cell.get("id") in prose}
    return translations
