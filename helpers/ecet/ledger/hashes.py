"""Hashes, stored with each trial, that detect a change to its strategy or grader.

They are part of the stored format: computing one differently makes stored trials stale. A function that returns
several lists the hash to store first, then those that earlier releases stored for the same input.
"""

import ast
import hashlib
import itertools
import json
import re
import symtable
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ecet.errors import EcetError
from ecet.grading.registry import get_grader
from ecet.localization.catalog import Message
from ecet.study.configs import Config
from ecet.study.plugins import find_module_files, list_dynamic_imports, list_local_imports, parse_python_file
from ecet.study.study_file import Study
from ecet.study.tasks import Task
from ecet.study.templates import list_template_variables

# Release 0.1 used this hash of the built-in graders' source, so it denotes grader version 1.
_GRADER_VERSION_1 = "bdcaf4df4cd7c782f61f09c7"
SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb")
# A relative path that a shell, JavaScript or Ruby script runs or imports.
_SCRIPT_REFERENCE = re.compile(
    r"(?:\b(?:from|import|require\w*|python3?|node|ruby|(?:ba)?sh|source|exec|run)|^\s*\.)"
    r"""(?=(?: +-[\w-]+)*[ ("']+([\w.][\w./-]*))""",
    re.MULTILINE,
)
# Code that uses these can reach a definition without naming it.
_DYNAMIC_LOOKUPS = {"globals", "vars", "eval", "exec", "__name__"}
# The only AST fields that are hashed when they are 0. A flag that a later Python adds counts only when it is set.
_FIELDS_HASHED_AT_ZERO = {"value", "level", "is_async", "simple"}


class StrategyCode(NamedTuple):
    hashes: tuple[str, ...]
    sources: list[str]  # the texts that were hashed, if they are the user's


def compute_hash(*parts: Any) -> str:
    """Return 24 hexadecimal digits that identify the JSON form of `parts`."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True, default=str).encode(), digest_size=12).hexdigest()


def compute_code_hashes(*files: Path) -> list[str]:
    """Hash Python files and their local imports, ignoring comments and layout."""
    hashes: list[str] = []
    for is_static in (False, True):  # released versions followed only import statements
        trees = [parse_python_file(path) for file in files for path in list_local_imports(file, is_static=is_static)]
        hashes += map(compute_hash, _list_serializations(trees))
    return list(dict.fromkeys(hashes))


def compute_user_grader_hashes(study: Study, name: str) -> tuple[str, ...]:
    """Hash the code of the grader `name`, "file.py:function". The last hash is that of release 0.1."""
    file, _, function = name.rpartition(":")
    path, legacy_hash = study.resolve_path(file), _compute_legacy_hash(study, name)
    hashes = [compute_hash(code, function) for code in compute_code_hashes(path)]
    return *_prepend_directory_hash(study, hashes, list_sources(path)), legacy_hash


def compute_grader_hashes(task: Task, judge_hash: str | None, user_hashes: tuple[str, ...] | None) -> tuple[str, ...]:
    """Hash whatever determines the scores of `task`. `user_hashes` is from `compute_user_grader_hashes`."""
    if user_hashes:
        legacy_hash = compute_hash(_GRADER_VERSION_1, user_hashes[-1], task.kind, task.reference)
        return *(compute_hash(code, task.kind, task.reference, task.columns) for code in user_hashes[:-1]), legacy_hash
    if task.is_judged:
        return (compute_hash(judge_hash, task.columns.get("rubric"), task.reference),)
    version = get_grader(task.kind).version
    return (compute_hash(_GRADER_VERSION_1 if version == 1 else version, None, task.kind, task.reference),)


def compute_prompt_hash(task: Task, config_template: str | None) -> str:
    """Hash the task's template and the values that it uses. Return "" if there is no template."""
    if not (template := config_template or task.template):
        return ""
    return compute_hash(template, [task.variables.get(name) for name in list_template_variables(template)])


def read_strategy_code(study: Study, config: Config) -> StrategyCode:
    """Hash a config's strategy or command with its local imports. Graders are excluded, so they can be edited."""
    if config.command:
        return _read_command_code(study, config.command)
    if ":" not in config.strategy:
        return StrategyCode((compute_hash(config.strategy, config.options),), [])
    file, _, function = config.strategy.rpartition(":")
    path = study.resolve_path(file)
    all_graders = (source.grader.rpartition(":") for source in study.tasks if source.grader)
    graders = {grader for grader_file, _, grader in all_graders if study.resolve_path(grader_file) == path}
    legacy_hash = compute_hash(_compute_legacy_hash(study, config.strategy), config.options)
    module = parse_python_file(path).body
    all_statements = [part for node in module if not _is_inert_statement(node) for part in _split_imports(node)]
    grader_names = _find_dependencies(all_statements, graders)
    statements = _select_strategy_statements(all_statements, function, grader_names)
    # An import that nothing uses may still have side effects.
    importers = [node for node in all_statements if node in statements or _get_defined_name(node) not in grader_names]
    imports = list(map(parse_python_file, list_local_imports(path, importers)[1:]))
    # Released versions did not hash the imports.
    codes = [_list_serializations(statements + imports)[0], *_list_serializations(statements)]
    hashes = [compute_hash(code, function, config.options) for code in codes]
    sources = list(map(ast.unparse, statements + imports))
    return StrategyCode(
        (*_prepend_directory_hash(study, hashes, sources), legacy_hash), [*sources, str(config.options)]
    )


def _read_command_code(study: Study, command: list[str]) -> StrategyCode:
    """Hash a command, the scripts that it names and those that they run."""
    paths = (study.resolve_path(argument) for argument in command if argument.endswith(SCRIPT_SUFFIXES))
    scripts = [path for path in paths if path.is_file()]
    for option, argument in itertools.pairwise(command):
        scripts += find_module_files(study.path.parent, f"{argument}.__main__") if option == "-m" else []
    named_scripts = scripts.copy()  # released versions hashed only these
    for script in scripts:
        text = "" if script.suffix == ".py" else script.read_text("utf-8", errors="replace")
        names = (name + suffix for name in _SCRIPT_REFERENCE.findall(text) for suffix in ("", ".js", ".ts", ".rb"))
        for path in (root / name for name in names for root in (script.parent, study.path.parent)):
            if path.suffix in SCRIPT_SUFFIXES and path.is_file() and not any(map(path.samefile, scripts)):
                scripts.append(path)
    hashes = [*_hash_scripts(command, scripts), *_hash_scripts(command, named_scripts)]
    sources = [*map(repr, command), *itertools.chain(*map(list_sources, scripts))]
    return StrategyCode(_prepend_directory_hash(study, hashes, sources), sources)


def list_sources(script: Path) -> list[str]:
    if script.suffix != ".py":
        return [script.read_text("utf-8", errors="replace")]
    return [ast.unparse(parse_python_file(path)) for path in list_local_imports(script)]


def _prepend_directory_hash(study: Study, hashes: list[str], sources: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct `hashes`, after one of all the study's Python files if `sources` load code dynamically."""
    directory, codes = study.path.parent, {}
    for path in list_dynamic_imports(directory, sources):
        try:
            code = _serialize_tree(parse_python_file(path), ascii, False)
        except EcetError:  # an invalid file may be unused
            code = None
        codes[path.relative_to(directory).as_posix()] = code
    return tuple(dict.fromkeys([compute_hash(hashes[0], codes), *hashes] if codes else hashes))


def _hash_scripts(command: list[str], scripts: list[Path]) -> tuple[str, ...]:
    checksums = [hashlib.sha256(path.read_bytes()).hexdigest() for path in scripts if path.suffix != ".py"]
    code_hashes = compute_code_hashes(*(path for path in scripts if path.suffix == ".py"))
    return tuple(compute_hash(command, code, checksums) for code in code_hashes)


def _compute_legacy_hash(study: Study, name: str) -> str:
    """Hash "file.py:function" as release 0.1 did, from the full text of the file."""
    file, _, function = name.rpartition(":")
    try:
        return compute_hash(study.resolve_path(file).read_text(encoding="utf-8-sig", errors="replace"), function)
    except OSError as error:
        reason = Message("ledger.unreadable_plugin", path=study.path, name=name, file=file, cause=error.strerror)
        raise EcetError(reason) from None


def _select_strategy_statements(statements: list[ast.stmt], strategy: str, grader_names: set[str]) -> list[ast.stmt]:
    """Return the statements that could affect `strategy`, erring towards more: a missed edit pools unlike trials.

    Imports, undecorated functions, and the graders' definitions are dropped unless the rest uses them.
    """
    other_statements = (node for node in statements if _get_defined_name(node) not in grader_names)
    has_dynamic_lookup = any(_list_global_names(node) & _DYNAMIC_LOOKUPS for node in other_statements)

    def is_optional(node: ast.stmt) -> bool:
        is_undecorated = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not node.decorator_list
        is_declaration = (is_undecorated or isinstance(node, ast.Import | ast.ImportFrom)) and not has_dynamic_lookup
        return (name := _get_defined_name(node)) is not None and (is_declaration or name in grader_names)

    root_names = {strategy}.union(*(_list_global_names(node) for node in statements if not is_optional(node)))
    used_names = _find_dependencies(statements, root_names)
    return [node for node in statements if not is_optional(node) or _get_defined_name(node) in used_names]


def _find_dependencies(statements: list[ast.stmt], names: set[str]) -> set[str]:
    """Return `names` and, transitively, the global names that their definitions use."""
    expanded = names.union(*(_list_global_names(node) for node in statements if _get_defined_name(node) in names))
    return names if expanded == names else _find_dependencies(statements, expanded)


def _list_global_names(statement: ast.stmt) -> set[str]:
    scopes, names = [symtable.symtable(ast.unparse(statement), "", "exec")], set()
    for scope in scopes:
        names |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
        scopes += scope.get_children()
    return names


def _is_inert_statement(statement: ast.stmt) -> bool:
    """Return whether `statement` is a docstring, an assertion or the `if __name__ == ...` block."""
    match statement:
        case ast.Expr(ast.Constant()) | ast.Assert() | ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), orelse=[]):
            return True
    return False


def _split_imports(statement: ast.stmt) -> list[ast.stmt]:
    match statement:
        case ast.Import(names):
            return [ast.Import([name]) for name in names]
        case ast.ImportFrom(module, names, level):
            return [ast.ImportFrom(module, [name], level) for name in names]
    return [statement]


def _get_defined_name(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
        case ast.Import([alias]) | ast.ImportFrom(names=[alias]) if alias.name != "*":
            return alias.asname or alias.name.partition(".")[0]
    return None


def _list_serializations(trees: list[Any]) -> list[Any]:
    """Return the serialization of `trees` to hash, then any different one that a released version hashed.

    Released versions depended on the interpreter: `repr` follows its Unicode version, and 3.15 adds `is_lazy=0`.
    """
    variants = [_serialize_tree(trees, *options) for options in ((ascii, False), (repr, False), (repr, True))]
    return [variant for index, variant in enumerate(variants) if variant not in variants[:index]]


def _serialize_tree(node: Any, format_value: Callable[[Any], str], has_lazy_field: bool) -> Any:
    """Convert a syntax tree to JSON values, without layout, comments or unset fields."""
    if isinstance(node, list):
        return [_serialize_tree(item, format_value, has_lazy_field) for item in node]
    if not isinstance(node, ast.AST):
        return format_value(node)
    fields = {
        name: _serialize_tree(value, format_value, has_lazy_field)
        for name, value in ast.iter_fields(node)
        if value or (value is not None and name in _FIELDS_HASHED_AT_ZERO)
    }
    # Only the parser sets the field, so the nodes that `_split_imports` builds never had it.
    if has_lazy_field and isinstance(node, ast.Import | ast.ImportFrom) and hasattr(node, "lineno"):
        fields.setdefault("is_lazy", "0")
    return [type(node).__name__, fields]
