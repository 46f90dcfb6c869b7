"""Every import is declared in pyproject.toml, and every declared dependency is pinned by `make pins`."""

import ast
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
RUNTIME_REQUIREMENTS = [Requirement(line) for line in PROJECT["dependencies"]]
TEST_REQUIREMENTS = RUNTIME_REQUIREMENTS + [Requirement(line) for line in PROJECT["optional-dependencies"]["test"]]
# The benchmarks run these in a separate virtual environment.
PEER_MODULES = {"agentopt"}
FIRST_PARTY_MODULES = {"ecet", *(path.name for path in (ROOT / "tests").iterdir() if path.is_dir())}
map_modules_to_distributions = cache(packages_distributions)


def find_third_party_imports(directory):
    """Map each third-party top-level module to the name of a file in `directory` that imports it."""
    importers = {}
    for path in (ROOT / directory).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                importers |= {alias.name.partition(".")[0]: path.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                importers[node.module.partition(".")[0]] = path.name
    excluded = FIRST_PARTY_MODULES | PEER_MODULES | sys.stdlib_module_names
    return {module: file_name for module, file_name in importers.items() if module not in excluded}


def read_requirement_lines(file_name):
    return [line for line in (ROOT / file_name).read_text("utf-8").splitlines() if line and not line.startswith("#")]


def read_pins(*file_names):
    lines = [line for file_name in file_names for line in read_requirement_lines(file_name)]
    return [Requirement(line) for line in lines if not line.startswith("-")]


@pytest.mark.parametrize(
    ("directory", "requirements"),
    [("helpers/ecet", RUNTIME_REQUIREMENTS), ("tests", TEST_REQUIREMENTS)],
    ids=["runtime", "test"],
)
def test_every_import_is_declared(directory, requirements):
    declared = {canonicalize_name(requirement.name) for requirement in requirements}
    importers, distributions = find_third_party_imports(directory), map_modules_to_distributions()
    assert "pandas" in importers
    # A module for another platform is not installed, so its own name is taken as the distribution name.
    undeclared = {
        module: file_name
        for module, file_name in importers.items()
        if declared.isdisjoint(map(canonicalize_name, distributions.get(module, [module])))
    }
    assert not undeclared


def test_every_dependency_has_lower_bound():
    for requirement in TEST_REQUIREMENTS:
        assert any(bound.operator == ">=" for bound in requirement.specifier), f"{requirement} has no lower bound"


@pytest.mark.parametrize(
    ("file_names", "requirements"),
    [
        (["requirements.txt"], RUNTIME_REQUIREMENTS),
        (["requirements.txt", "requirements-test.txt"], TEST_REQUIREMENTS),
    ],
    ids=["runtime", "test"],
)
def test_every_dependency_is_pinned_within_its_bounds(file_names, requirements):
    versions = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in read_pins(*file_names)}
    for requirement in requirements:
        version = versions.get(canonicalize_name(requirement.name))
        assert version and version in requirement.specifier, f"{requirement} is pinned at {version}; run `make pins`"


def test_package_has_one_exact_version_on_every_platform():
    """CI would never test a second version that applies to another Python release or platform."""
    versions = {}
    for pin in read_pins("requirements.txt", "requirements-test.txt"):
        assert [bound.operator for bound in pin.specifier] == ["=="], f"{pin} is not an exact version"
        assert versions.setdefault(pin.name, pin.specifier) == pin.specifier, f"{pin.name} has two versions"


@pytest.mark.parametrize(
    ("file_name", "option"), [("requirements.txt", "-e ."), ("requirements-test.txt", "-r requirements.txt")]
)
def test_requirements_install_checkout_and_set_no_index_url(file_name, option):
    assert [line for line in read_requirement_lines(file_name) if line.startswith("-")] == [option]
