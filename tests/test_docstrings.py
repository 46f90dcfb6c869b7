"""Every public name documents its parameters and return value, and has an example that runs."""

import doctest
import inspect
import re

import pandas as pd
import pytest

import ecet

pytestmark = pytest.mark.parametrize(
    "name", [name for name in ecet.__all__ if name not in ("EcetError", "Unavailable")]
)


def get_docstring_section(name, heading):
    match = re.search(rf"^{heading}\n-+\n(.*?)(?=^\w[\w ]*\n-+\n|\Z)", inspect.getdoc(getattr(ecet, name)), re.M | re.S)
    return match[1] if match else ""


def test_docstring_lists_parameters_and_return_value(name):
    lines = [line for line in get_docstring_section(name, "Parameters").splitlines() if line[:1].strip()]
    documented = [word.strip(" *") for line in lines for word in line.partition(" : ")[0].split(",")]
    assert sorted(documented) == sorted(inspect.signature(getattr(ecet, name)).parameters)
    assert inspect.isclass(getattr(ecet, name)) or get_docstring_section(name, "Returns").strip()


def test_docstring_example_prints_expected_output(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = get_docstring_section(name, "Examples")
    test = doctest.DocTestParser().get_doctest(source, {"ecet": ecet, "pd": pd}, name, None, 0)
    assert any(example.want for example in test.examples)
    assert not doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test).failed
