"""Grade a reply whose answer is a Python function, by running the task's tests on it in the sandbox."""

import ast
import functools
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, NamedTuple

from ecet.errors import EcetError
from ecet.grading.code_extraction import FUNCTION_NODES, find_names, parse_prompt, split_code_blocks
from ecet.grading.grade_result import Grade, build_grade
from ecet.grading.sandbox import FORBIDDEN_PREFIX, INVALID_TESTS_PREFIX, NO_CODE_PREFIX, run_job
from ecet.localization.catalog import Message

_FORMAT_HINT = Message("grading.code.format")
_DEFINITION_NODES = (*FUNCTION_NODES, ast.ClassDef)
_ASSERTION_ERROR_BASES = re.compile(r"\b(?:AssertionError|Exception|BaseException)\b")
_RUNNER_HOOK = re.compile("check$|test|setup|teardown", re.IGNORECASE)


class CodeReference(NamedTuple):
    prompt: str
    entry_point: str
    test: str


def read_reference(reference: Any) -> CodeReference:
    if isinstance(reference, str):
        with suppress(ValueError):
            reference = json.loads(reference)
    if not isinstance(reference, dict):
        raise EcetError(Message("grading.code.not_object", hint=_FORMAT_HINT))
    prompt, entry_point, test = (str(reference.get(name) or "") for name in CodeReference._fields)
    if isinstance(reference.get("test"), list):
        test = "\n".join(map(str, reference["test"]))
    expected = CodeReference(prompt, entry_point.strip(), test)
    _validate_reference(expected)
    return expected


def grade_reply(reply: str, expected: CodeReference) -> Grade:
    verify_tests(expected)
    feedback = _run_tests(reply, expected)
    if feedback.startswith(NO_CODE_PREFIX):
        return Grade("wrong", feedback)
    result = build_grade("\n".join(code.strip() for _, code in split_code_blocks(reply)), not feedback, feedback)
    return replace(result, outcome="refused") if feedback.startswith(FORBIDDEN_PREFIX) else result


@functools.lru_cache(maxsize=4096)
def verify_tests(reference: CodeReference) -> None:
    """Raise if a test cannot run or cannot fail, or if a constant function passes. This may run the tests."""
    tests, name = ast.parse(reference.test), reference.entry_point
    if reason := next(_find_ineffective_checks(tests, name), None):
        raise EcetError(reason)
    if _has_value_assertion(tests, name):
        return
    # An exception, as from abs(None), does not show that the tests check anything, so try the next constant.
    for constant in ("None", "0", "''", "[]", "{}"):
        feedback = _run_tests(f"def {name}(*_, **__):\n    return {constant}", reference)
        if not feedback:
            raise EcetError(Message("grading.code.constant_passes", entry_point=name, value=constant))
        if feedback.startswith(FORBIDDEN_PREFIX):
            raise EcetError(Message("grading.code.forbidden", entry_point=name))
        if not feedback.startswith("The code raised"):
            return


def _run_tests(reply: str, reference: CodeReference) -> str:
    """Run the tests on `reply` in the sandbox. Return the feedback, which is empty if they pass."""
    error = run_job("run_tests", {"reply": reply, **reference._asdict()}).error or ""
    if error.startswith(INVALID_TESTS_PREFIX):
        key, _, name = error.removeprefix(INVALID_TESTS_PREFIX).partition(" ")
        raise EcetError(Message(f"grading.code.{key}", entry_point=reference.entry_point, name=name))
    return error


def _has_value_assertion(tests: ast.Module, entry_point: str) -> bool:
    """Return whether `tests` are only assertions, and one compares a result with a literal. Such tests can fail."""
    statements, name = tests.body, entry_point
    match [node for node in statements if not isinstance(node, ast.Assign | ast.Import)]:
        case [ast.FunctionDef(name="check", args=ast.arguments(args=[candidate]), decorator_list=[]) as check]:
            statements, name = check.body, candidate.arg
    for statement in statements:
        match statement:
            case ast.Assert(ast.Compare(ast.Call(ast.Name(callee)), [ast.Eq()], [value])) if callee == name:
                if isinstance(value, ast.List | ast.Tuple) or (isinstance(value, ast.Constant) and value.value):
                    return all(isinstance(node, ast.Assert | ast.Expr) for node in statements)
    return False


@functools.lru_cache(maxsize=4096)
def _validate_reference(reference: CodeReference) -> None:
    """Check `reference` statically. Stored studies must still pass, so stricter checks belong in `verify_tests`."""
    if not reference.entry_point.isidentifier() or not reference.test.strip():
        raise EcetError(_FORMAT_HINT)
    field = "prompt"
    try:
        prompt = parse_prompt(reference.prompt)
        field = "test"
        tests = ast.parse(reference.test)
        compile(tests, "<tests>", "exec")
    except (SyntaxError, ValueError) as error:
        raise EcetError(Message("grading.code.syntax", field=field, cause=str(error), hint=_FORMAT_HINT)) from None
    unused = _find_unused_functions(tests)
    if not any(isinstance(node, _DEFINITION_NODES) or _has_check(node) for node in tests.body if node not in unused):
        raise EcetError(Message("grading.code.no_checks", hint=_FORMAT_HINT))
    for module in _find_imported_modules([*prompt, *tests.body]) - sys.stdlib_module_names:
        if find_spec(module) is None:
            raise EcetError(Message("grading.code.missing_module", module=module, entry_point=reference.entry_point))


def _find_unused_functions(tests: ast.Module) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Return the top-level functions that neither the tests nor a test runner would call."""
    names = find_names(tests)
    functions = (node for node in tests.body if isinstance(node, FUNCTION_NODES) and not node.decorator_list)
    return [node for node in functions if node.name not in names and not _RUNNER_HOOK.match(node.name)]


def _find_ineffective_checks(tests: ast.Module, entry_point: str) -> Iterator[Message]:
    """Yield an error for each check that never runs or cannot fail. In a trial, the other checks would mask it."""
    used_names, solution_names = find_names(tests), {entry_point, "candidate"}
    for body in (tests.body, *(node.body for node in tests.body if isinstance(node, ast.ClassDef))):
        names = [node.name for node in body if isinstance(node, _DEFINITION_NODES)]
        for name in names:
            if name.lower().startswith("test") and names.count(name) > 1 and name not in used_names:
                yield Message("grading.code.duplicate_test", name=name)
    nested = [node for outer in tests.body if isinstance(outer, FUNCTION_NODES) for node in outer.body]
    unused_nested = [node for node in nested if isinstance(node, ast.FunctionDef) and node.name not in used_names]
    for function in _find_unused_functions(tests) + unused_nested:
        if _has_check(function) and find_names(function) & solution_names:
            yield Message("grading.code.never_called", name=function.name)
    for node in ast.walk(tests):
        match node:
            case ast.Assert(ast.Tuple([_, *_])):
                yield Message("grading.code.tuple_assertion", line=node.lineno)
            case ast.Expr(ast.Compare(ast.Call(ast.Name(callee)))) if callee in solution_names:
                yield Message("grading.code.missing_assert", line=node.lineno)
            case ast.Try() if _is_assertion_suppressed(node):
                yield Message("grading.code.suppressed_assertion", line=node.lineno)


def _is_assertion_suppressed(block: ast.Try) -> bool:
    """Return whether `block` has an assertion whose failure reaches a handler that at most prints."""
    for handler in block.handlers if any(isinstance(node, ast.Assert) for node in block.body) else ():
        if not handler.type or _ASSERTION_ERROR_BASES.search(ast.unparse(handler.type)):
            return all(re.match(r"(?:pass|continue|print)\b", ast.unparse(node)) for node in handler.body)
    return False


def _has_check(tree: ast.AST) -> bool:
    return any(
        isinstance(node, ast.Assert | ast.Raise | ast.Return)
        or (isinstance(node, ast.Call) and re.search("assert|raises|fail|exit", ast.unparse(node.func), re.IGNORECASE))
        for node in ast.walk(tree)
    )


def _find_imported_modules(statements: list[ast.stmt]) -> set[str]:
    modules = [node.module or "" for node in statements if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in statements if isinstance(node, ast.Import) for alias in node.names]
    return {module.partition(".")[0] for module in modules if module}
