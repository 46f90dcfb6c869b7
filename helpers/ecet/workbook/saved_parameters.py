"""Read the values that a user has changed in the parameters cells of saved notebooks, or of a running one."""

import ast
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from ecet.errors import EcetError
from ecet.localization.catalog import Message
from ecet.workbook.parameters import NOTEBOOK_ONLY_PARAMETERS, Parameters, validate_parameters

NOTEBOOK_PATTERN = "[0-9]*.ipynb"

_IPYTHON_MAGIC = re.compile(r"^[%!].*", re.MULTILINE)


def read_saved_values(notebook_paths: list[Path], overridden: Collection[str]) -> list[Message]:
    """Return a message with the `name` and `value` of each non-default parameter that is not `overridden`."""
    saved_values = []
    for path in notebook_paths:
        for name, expression in _read_assignments(path).items():
            if name in overridden or not _is_run_parameter(name):
                continue
            try:
                parameters = validate_parameters({name: (value := ast.literal_eval(expression))})
            except EcetError as error:
                raise EcetError(Message("workbook.in_notebook", notebook=path.name, cause=error.reason)) from None
            except ValueError, TypeError:
                raise EcetError(Message("workbook.computed_parameter", notebook=path.name, name=name)) from None
            if getattr(parameters, name) != getattr(Parameters(), name):
                saved_values.append(Message("report.saved.value", name=name, value=value, notebook=path.name))
    return saved_values


def read_saved_language(directory: Path) -> str:
    """Return "zh" if a notebook in `directory` saves that language, else "en". Invalid notebooks are skipped."""
    for path in directory.glob(NOTEBOOK_PATTERN):
        with suppress(EcetError, OSError):
            match _read_assignments(path).get("language"):
                case ast.Constant("zh"):
                    return "zh"
    return "en"


def merge_saved_values(saved_values: list[Message]) -> dict[str, Any]:
    """Return the saved values by name. Raise `EcetError` if two notebooks give a parameter different values."""
    by_name: dict[str, Message] = {}
    for saved in saved_values:
        if (first := by_name.setdefault(name := saved.values["name"], saved)).values["value"] != saved.values["value"]:
            raise EcetError(Message("workbook.conflicting_values", name=name, first=first, second=saved))
    return {name: saved.values["value"] for name, saved in by_name.items()}


def read_kernel_parameters(shell: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the values of the parameters cell that the IPython `shell` ran last, and those that papermill injected.

    A kernel receives no cell tags, and its namespace also holds the user's variables, so cells are found by their code.
    """
    injected: dict[str, Any] = {}
    for cell, previous_cell in pairwise([*reversed(shell.history_manager.input_hist_raw if shell else []), ""]):
        with suppress(SyntaxError):
            # Unlike a user's cell with the same heading, papermill's sets `source` or follows the cell that does.
            if cell.startswith("# Parameters\n") and "\nsource = " in f"\n{previous_cell}\n{cell}":
                injected = injected or _evaluate_cell(cell, shell.user_ns)
            elif {"source", "out", "language"} <= set(re.findall(r"(?m)^(\w+) *=", cell)) and "Book(" not in cell:
                declared = _evaluate_cell(cell, shell.user_ns)
                return {name: value for name, value in declared.items() if _is_run_parameter(name)}, injected
    return {}, injected


def _is_run_parameter(name: str) -> bool:
    return name not in NOTEBOOK_ONLY_PARAMETERS and not name.startswith("_")


def _evaluate_cell(code: str, namespace: dict[str, Any]) -> dict[str, Any]:
    """Return the literals that `code` assigns. The value of any other expression is read from `namespace`."""
    values = {}
    for name, expression in _parse_assignments(code).items():
        values[name] = namespace.get(name)
        with suppress(ValueError):
            values[name] = ast.literal_eval(expression)
    return values


def _read_assignments(path: Path) -> dict[str, ast.expr]:
    try:
        cells = json.loads(path.read_bytes())["cells"]  # Importing nbformat would slow every kernel.
        sources = ["".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
        return _parse_assignments("\n".join(sources))
    except SyntaxError as error:
        raise EcetError(Message("workbook.invalid_parameters_cell", notebook=path.name, cause=error.msg)) from None
    except (ValueError, KeyError, TypeError) as error:
        raise EcetError(Message("workbook.invalid_notebook", path=path, cause=str(error))) from None


def _parse_assignments(code: str) -> dict[str, ast.expr]:
    assignments: dict[str, ast.expr] = {}
    for statement in ast.parse(_IPYTHON_MAGIC.sub("", code)).body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                assignments.update(_flatten_assignment(target, statement.value))
    return assignments


def _flatten_assignment(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    match target, value:
        case ast.Name(name), _:
            yield name, value
        case ast.Tuple(targets), ast.Tuple(values):
            for pair in zip(targets, values, strict=False):
                yield from _flatten_assignment(*pair)
