"""The package's layers, and its public names as tools see them."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import jedi
import pytest

import ecet

PACKAGE_DIRECTORY = Path(ecet.__file__).parent
PROJECT_DIRECTORY = Path(__file__).parents[1]
LAYERS = [
    *("localization", "errors", "parameter_types", "files", "grading", "study", "ledger", "attempts"),
    *("statistics", "collecting", "policy", "figures", "workbook", "cli"),
]


def list_imports(layer):
    paths = [*PACKAGE_DIRECTORY.glob(f"{layer}/**/*.py"), *PACKAGE_DIRECTORY.glob(f"{layer}.py")]
    assert paths
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_imports_only_earlier_layers(layer):
    imported = {name.split(".")[1] for name in list_imports(layer) if name.startswith("ecet.")}
    assert imported <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_statistics_imports_neither_matplotlib_nor_openai():
    assert not {name.split(".")[0] for name in list_imports("statistics")} & {"matplotlib", "openai"}


def test_every_public_name_exists():
    assert all(callable(getattr(ecet, name)) for name in ecet.__all__)


def test_mypy_checks_calls_of_public_names(tmp_path):
    valid = 'import ecet\nanswer = ecet.recommend(ecet.load("x"), margin=0.1)\nname: str | None = answer.config\n'
    (tmp_path / "script.py").write_text(valid + 'ecet.load("x", threshold="high")\necet.lode("x")\n')
    options = ["--config-file", PROJECT_DIRECTORY / "pyproject.toml", "--cache-dir", PROJECT_DIRECTORY / ".mypy_cache"]
    command = [sys.executable, "-m", "mypy", "--no-error-summary", *options, "script.py"]
    stdout = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    assert re.findall(r"^(.*):(\d+): error", stdout, re.M) == [("script.py", "4"), ("script.py", "5")]


def test_jedi_completes_public_names():
    completions = {completion.name for completion in jedi.Script("import ecet\necet.").complete()}
    assert set(ecet.__all__) <= completions & set(dir(ecet))
