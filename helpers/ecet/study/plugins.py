"""Load and call user-defined strategies and graders, which a study names as "file.py:function"."""

import ast
import inspect
import itertools
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from importlib.util import cache_from_source
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ecet.errors import EcetError
from ecet.grading.grade_result import Grade
from ecet.grading.registry import grade, grade_finish_reason
from ecet.localization.catalog import Message
from ecet.study.study_file import Study
from ecet.study.tasks import Task

WRONG_ANSWER_FEEDBACK = "The answer is not correct."
_PACKAGE_DIRECTORY = str(Path(__file__).parents[1])
_BLOCKED_EVENTS = {"socket.connect", "socket.getaddrinfo", "socket.sendto", "subprocess.Popen", "os.system", "os.fork"}
_DYNAMIC_IMPORT, _MODULE_NAME = re.compile(r"(import_module|__import__)\("), re.compile(r"\w[\w.]{0,60}")
# Code or a command that can load a file which no import statement identifies.
_DYNAMIC_LOADING = re.compile(
    r"\b(import_module|__import__|spec_from_\w+|find_spec|SourceFileLoader|runpy|pkgutil|addsitedir|PYTHONPATH)\b"
    r"|\bexec\(.*\b(open|read_text|read_bytes)\("
)
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_added_directories: set[str] = set()  # to `sys.path`
_event_logs: list[list[str]] = []  # one per active `block_external_access`


class PluginLoader:
    """Loads each of a study's Python files once."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._modules: dict[Path, ModuleType] = {}

    def load_function(self, name: str) -> Callable[..., Any]:
        file, _, function_name = name.rpartition(":")
        path = self._study.resolve_path(file)
        if path not in self._modules:
            self._modules[path] = _load_module(path, self._study.path.parent)
        if not callable(function := getattr(self._modules[path], function_name, None)):
            raise EcetError(Message("study.missing_function", path=path, name=function_name))
        return function

    def validate_graders(self, tasks: Iterable[Task]) -> None:
        """Raise if a user-defined grader of `tasks` cannot be loaded or has the wrong signature."""
        for name in {task.user_grader for task in tasks if task.user_grader}:
            try:
                inspect.signature(self.load_function(name)).bind(None, None, **self._build_keywords(name, None))
            except TypeError:
                raise EcetError(Message("study.grader_signature", name=name)) from None

    def grade_answer(self, task: Task, answer: str, finish_reason: str) -> Grade:
        """Grade with the task's user-defined or built-in grader. Raise `EcetError` if the grader fails."""
        if not (name := task.user_grader):
            return apply_threshold(task, grade(task.kind, answer, task.reference, finish_reason))
        if (incomplete_result := grade_finish_reason(finish_reason)) is not None:
            return incomplete_result
        try:
            score = self.load_function(name)(answer, task.reference, **self._build_keywords(name, task))
        except (Exception, SystemExit) as error:
            cause = format_plugin_error(error)
            raise EcetError(Message("study.grader_failed", name=name, task_id=task.task_id, cause=cause)) from None
        if not (isinstance(score, Real | np.bool_) and 0 <= float(score) <= 1):
            raise EcetError(Message("study.invalid_score", name=name, score=repr(score)[:40]))
        return apply_threshold(task, Grade("wrong", WRONG_ANSWER_FEEDBACK, float(score)))

    def _build_keywords(self, grader_name: str, task: Task | None) -> dict[str, Any]:
        return {"task": task} if "task" in inspect.signature(self.load_function(grader_name)).parameters else {}


def apply_threshold(task: Task, result: Grade) -> Grade:
    """Pass a wrong answer whose score reaches the task's threshold. A truncated or refused reply always fails."""
    is_passing = result.outcome == "wrong" and task.is_passing_score(result.score)
    return replace(result, outcome="passed", feedback="") if is_passing else result


def list_local_imports(path: Path, statements: list[ast.stmt] | None = None, *, is_static: bool = False) -> list[Path]:
    """Return `path` and the local files that it imports, transitively. `statements` replaces the code of `path`.

    Unless `is_static`, this follows a module or a `sys.path` directory that the code names in a string.
    """
    files, roots = [path], [path.parent]
    for file in files:
        tree = parse_python_file(file) if statements is None or file != path else ast.Module(statements, [])
        nodes = list(ast.walk(tree))
        calls = set() if is_static else {ast.unparse(node) for node in nodes if isinstance(node, ast.Call)}
        strings = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
        if any(call.startswith("sys.path.") for call in calls):
            bases = (file.parent, file.parent.parent)
            roots += [base / name for base in bases for name in ("", *strings) if (base / name).is_dir()]
        imports: list[tuple[Path, str]] = []
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
                directories = [file.parents[min(level, len(file.parents)) - 1]] if level else roots
                imports += itertools.product(directories, (f"{module}.{alias.name}" for alias in node.names))
        if any(_DYNAMIC_IMPORT.search(call) for call in calls):
            imports += itertools.product(roots, filter(_MODULE_NAME.fullmatch, strings))
        for match in (match for root, name in imports for match in find_module_files(root, name)):
            files += [] if any(map(match.samefile, files)) else [match]
    return files


def list_dynamic_imports(directory: Path, sources: Iterable[str]) -> list[Path]:
    """Return every Python file under `directory` if any of `sources` loads code dynamically, else none."""
    is_dynamic = any(map(_DYNAMIC_LOADING.search, sources))
    return [path for path in list_study_files(directory) if path.suffix == ".py"] if is_dynamic else []


def list_study_files(directory: Path) -> list[Path]:
    """Return the files under `directory`, outside hidden directories and virtual environments."""
    files: list[Path] = []
    for parent, directories, names in directory.walk():
        directories[:] = (name for name in directories if not _is_excluded_directory(parent / name))
        files += (parent / name for name in names if (parent / name).is_file())
    return sorted(files)


def _is_excluded_directory(path: Path) -> bool:
    is_environment = any((path / name).exists() for name in _ENVIRONMENT_MARKERS)
    return is_environment or path.name.startswith(".") or path.name in ("node_modules", "__pycache__")


def find_module_files(directory: Path, dotted_name: str) -> list[Path]:
    """Return the files under `directory` that importing `dotted_name` would execute."""
    parts = dotted_name.strip(".").split(".")
    stems = (directory.joinpath(*parts[: depth + 1]) for depth in range(len(parts)))
    return [file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py") if file.is_file()]


def parse_python_file(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes())
    except OSError as error:
        raise EcetError(Message("study.plugin_unreadable", path=path, cause=error.strerror)) from None
    except (SyntaxError, ValueError) as error:
        raise EcetError(Message("study.plugin_failed", path=path, cause=f"{type(error).__name__}: {error}")) from None


def format_plugin_error(error: BaseException) -> str:
    """Return the type and text of `error`, with its innermost file and line outside this package."""
    stack = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in stack if not frame.filename.startswith(_PACKAGE_DIRECTORY)]
    location = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{location}"


def _load_module(path: Path, study_directory: Path) -> ModuleType:
    name = f"ecet_plugin_{abs(hash(path))}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    if (directory := str(path.parent)) not in sys.path:
        sys.path.append(directory)
        _added_directories.add(directory)
    # Another study's directory may have modules of the same names.
    sys.path.sort(key=lambda entry: entry in _added_directories and entry != directory)
    # Its local imports may have been edited since this process first imported them.
    files = list_local_imports(path)
    sources = (ast.unparse(parse_python_file(file)) for file in files)
    for file in {*files, *list_dynamic_imports(study_directory, sources)} - {path}:
        for root in filter(file.resolve().is_relative_to, {path.parent.resolve(), file.parent.resolve()}):
            dotted_name = ".".join(file.resolve().relative_to(root).with_suffix("").parts).removesuffix(".__init__")
            loaded_file = getattr(sys.modules.get(dotted_name), "__file__", None) or ""
            if root == path.parent.resolve() or Path(loaded_file).resolve() == file.resolve():
                sys.modules.pop(dotted_name, None)
        with suppress(OSError):
            Path(cache_from_source(str(file))).unlink()
    try:
        # Compiled from source, because cached bytecode can miss an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise EcetError(Message("study.plugin_failed", path=path, cause=format_plugin_error(error))) from None
    return module


@contextmanager
def block_external_access() -> Iterator[list[str]]:
    """Make connections and subprocesses fail in every thread, and yield the list of blocked audit events.

    This stops a grader from calling a model by accident while results are read. It is not a sandbox.
    """
    _install_audit_hook()
    _event_logs.append([])
    try:
        yield _event_logs[-1]
    finally:
        _event_logs.pop()


@cache
def _install_audit_hook() -> None:
    def reject_event(event: str, _: Any) -> None:
        if _event_logs and event in _BLOCKED_EVENTS:
            _event_logs[-1].append(event)
            raise SystemExit(f"{event} is blocked while results are read")  # API clients would retry an OSError

    sys.addaudithook(reject_event)
