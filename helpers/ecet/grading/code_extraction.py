"""Extract the program to test from a reply. Python is parsed only inside the sandbox."""

import ast
import json
import re
import textwrap
from contextlib import suppress
from typing import NamedTuple

_FENCE = re.compile(r"[ \t]*+(?:`{3,}+|~{3,}+)[ \t]*+(?!def |from |import )([\w+#.-]*+)[^`]*+$")
_FENCE_AFTER_PROSE = re.compile(r"(?<=[:.：。])[ ]?```(?=(?:py\w{0,5})?[ ]?$)", re.IGNORECASE | re.MULTILINE)
_FENCE_BY_CODE = re.compile(r"(?<=[\w)\]])```[ ]?$|^```(?:python3?)? ?(?=def |from |import )", re.MULTILINE)
_CODE_TAG = re.compile(r"^[ ]{0,8}(?:</?code>|\[/?PYTHON\])[ ]?$", re.MULTILINE)
_PYTHON_LABEL = re.compile(r"$|i?py|code")
_CODE_START = re.compile(r"(?:(?:async )?def \w+ ?\(|class \w+ ?[(:]|import \w|from [\w.]+ import |@\w|\w+ ?=)")
_CODE_LINE = re.compile(rf"{_CODE_START.pattern}|[\s)\]}}]|return\b")
FUNCTION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*FUNCTION_NODES, ast.ClassDef, ast.Import, ast.ImportFrom)
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign)
_INTERACTIVE_NAMES = ("input", "unittest", "pytest", "stdin", "argv")
_MAX_PROSE_LINES = 200


class NoCodeError(Exception):
    """The reply neither defines the entry point nor continues the prompt."""


class Snippet(NamedTuple):
    statements: list[ast.stmt]
    is_required: bool  # False for a helper from another block, whose errors are ignored


def extract_snippets(reply: str, prompt: str, entry_point: str) -> list[Snippet]:
    """Return the reply's last definition of `entry_point`, with the helpers from its other blocks."""
    blocks = split_code_blocks(reply)
    solution_index = _find_solution_index(blocks, entry_point)
    if solution_index is None:
        statements = _parse_continuation(prompt, blocks)
        # If the prompt's function already returns, the continuation is unreachable.
        is_unreachable = any(isinstance(node, ast.Return) for node in _find_body(entry_point, parse_prompt(prompt)))
        body = _find_body(entry_point, statements)
        if is_unreachable or all(isinstance(node, _DEFINITIONS) or _is_prose(node) for node in body):
            raise NoCodeError
        return [Snippet(_drop_interactive_code(statements), is_required=True)]
    snippets = [Snippet(parse_prompt(prompt), is_required=True)]  # reserves the prompt's names
    for index, (language, code) in enumerate(blocks):
        if index == solution_index:
            statements = _parse_code(code)
            if not any(entry_point in _find_bound_names(statement) for statement in statements):
                raise NoCodeError
            snippets.append(Snippet(_drop_interactive_code(statements), is_required=True))
        elif _PYTHON_LABEL.match(language):
            helpers = _extract_helpers(code, entry_point, snippets if index > solution_index else [])
            snippets += [Snippet([helper], is_required=False) for helper in helpers]
    return snippets[1:]


def _find_solution_index(blocks: list[tuple[str, str]], entry_point: str) -> int | None:
    """Return the index of the last block that defines `entry_point`.

    Blocks in another language, or with only a method, a bare signature or sample output, have a lower priority.
    """
    name = re.escape(entry_point)
    mention = re.compile(rf"^[ \t]*+(?:async def|def|class) +{name}\b|^{name} ?=", re.MULTILINE)
    definition = re.compile(rf"^(?:async def|def|class) +{name}\b(?!.*:\s+\.\.\.$)|^{name} ?= ?[a-z]", re.MULTILINE)
    ranks = [
        (bool(_PYTHON_LABEL.match(language)), bool(definition.search(textwrap.dedent(code))), index)
        for index, (language, code) in enumerate(blocks)
        if mention.search(code)
    ]
    return max(ranks)[-1] if ranks else None


def parse_prompt(prompt: str) -> list[ast.stmt]:
    """Parse `prompt`, which may end with a `def` line that has no body."""
    try:
        return ast.parse(prompt).body
    except SyntaxError:
        return ast.parse(prompt.rstrip() + " pass").body


def find_unimplemented_names(prompt: list[ast.stmt], entry_point: str) -> set[str]:
    """Return `entry_point`, and the functions and classes in `prompt` that contain a stub."""
    return {entry_point}.union(*(_find_bound_names(node) for node in prompt if any(map(_is_stub, ast.walk(node)))))


def drop_prompt_duplicates(statements: list[ast.stmt], prompt: list[ast.stmt], entry_point: str) -> list[ast.stmt]:
    """Drop the reply's copies of the prompt's classes and variables, so that it shares them with the tests."""
    classes = {node.name for node in prompt if isinstance(node, ast.ClassDef)}
    classes -= find_unimplemented_names(prompt, entry_point)
    assignments = {ast.dump(node) for node in prompt if isinstance(node, _ASSIGNMENTS)}
    return [
        node
        for node in statements
        if not (isinstance(node, ast.ClassDef) and node.name in classes)
        if not (isinstance(node, _ASSIGNMENTS) and ast.dump(node) in assignments)
    ]


def _is_stub(node: ast.AST) -> bool:
    return isinstance(node, FUNCTION_NODES) and all(
        isinstance(line, ast.Pass) or _is_prose(line) or find_names(line) == {"NotImplementedError"}
        for line in node.body
    )


def _extract_json_code(reply: str) -> str:
    """Return the code field if `reply` is one JSON object, else `reply`."""
    try:
        fields = json.loads(reply.strip().removeprefix("```json").removesuffix("```"), strict=False)
        return next(fields[name] for name in ("code", "solution", "answer") if isinstance(fields.get(name), str))
    except ValueError, AttributeError, StopIteration, RecursionError:
        return reply


def split_code_blocks(reply: str) -> list[tuple[str, str]]:
    """Return each fenced block's language and code. A fence may be unpaired; without any, `reply` is one block."""
    reply = _extract_json_code(reply).replace("\r\n", "\n")
    reply = _FENCE_BY_CODE.sub("\n```\n", _FENCE_AFTER_PROSE.sub("\n```", _CODE_TAG.sub("```", reply)))
    segments: list[tuple[str | None, list[str]]] = [(None, [])]  # the language is None outside a block
    fence_indent = 0
    for line in reply.split("\n"):
        fence, indent = _FENCE.match(line), len(line) - len(line.lstrip())
        is_in_block = segments[-1][0] is not None
        # A fence indented within a block is part of a docstring.
        if not fence or (is_in_block and indent >= fence_indent + 4):
            segments[-1][1].append(line)
        else:
            fence_indent = indent
            segments.append((fence[1].lower() if fence[1] or not is_in_block else None, []))
    leading_text = "\n".join(segments[0][1])
    blocks = [(language, "\n".join(lines)) for language, lines in segments if language is not None]
    if not blocks or re.search(r"^(?:def \w+\(| +return\b)", leading_text, re.MULTILINE):
        blocks.insert(0, ("", leading_text))
    return [(language, code) for language, code in blocks if code.strip()]


def _parse_code(code: str) -> list[ast.stmt]:
    """Parse `code`, dropping the unindented prose around it."""
    lines = textwrap.dedent(code).split("\n")
    for _ in range(_MAX_PROSE_LINES):
        try:
            return [node for node in ast.parse("\n".join(lines), "<code>").body if not _is_prose(node)]
        except SyntaxError as error:
            start = min((error.lineno or 1), len(lines)) - 1
            is_in_code = _CODE_LINE.match(lines[start]) and any(map(_CODE_START.match, lines[: start + 1]))
            if is_in_code or not lines[start]:
                raise
            # Drop the prose line, and the lines indented under it unless they define a function.
            end = next((index for index in range(start + 1, len(lines)) if lines[index][:1].strip()), len(lines))
            indented = lines[start + 1 : end]
            is_code = any(_CODE_START.match(line.strip()) for line in indented[:2]) and "def " in "".join(indented)
            lines[start:end] = textwrap.dedent("\n".join(indented)).split("\n") if is_code else []
    raise NoCodeError


def _is_prose(node: ast.stmt) -> bool:
    """Return whether `node` is prose that is also valid syntax, such as "Done" or "Complexity: O(n)"."""
    if isinstance(node, ast.AnnAssign):
        return node.value is None
    return isinstance(node, ast.Expr) and not isinstance(node.value, ast.Call)


def _parse_continuation(prompt: str, blocks: list[tuple[str, str]]) -> list[ast.stmt]:
    """Parse `prompt` with the reply, indented or not, as the body of its last function."""
    bodies = [code for language, code in blocks if _PYTHON_LABEL.match(language)]
    bodies = [code for code in bodies if re.search(r"\b(?:return|yield)\b", code)] or bodies
    if not bodies or not prompt.strip():
        raise NoCodeError
    body = bodies[-1].lstrip("\n")
    # Servers often strip a reply, which removes the indentation of only its first line.
    for candidate in (textwrap.indent(textwrap.dedent(body), "    "), "    " + body.lstrip(), body):
        if candidate[0].isspace():
            with suppress(SyntaxError):
                return ast.parse(f"{prompt.rstrip()}\n{candidate}").body
    if re.search(r"^\s++return\b", body, re.MULTILINE):
        return _parse_code(f"{prompt.rstrip()}\n{body}")
    raise NoCodeError


def _find_body(function_name: str, statements: list[ast.stmt]) -> list[ast.stmt]:
    functions = [node for node in statements if isinstance(node, FUNCTION_NODES) and node.name == function_name]
    return functions[-1].body if functions else []


def _extract_helpers(code: str, entry_point: str, protected: list[Snippet]) -> list[ast.stmt]:
    """Return the definitions in `code`, and its assignments except those that rebind a name in `protected`."""
    try:
        statements = _parse_code(code)
    except SyntaxError, NoCodeError:
        return []
    reserved = {name for snippet in protected for node in snippet.statements for name in _find_bound_names(node)}
    return [
        node
        for node in statements
        if entry_point not in (bound_names := _find_bound_names(node))
        if isinstance(node, _DEFINITIONS)
        or (isinstance(node, _ASSIGNMENTS) and entry_point not in find_names(node) and not bound_names & reserved)
    ]


def _drop_interactive_code(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Drop demonstration code that reads input or starts a test runner, and any code that depends on it."""
    interactive_names, retained = set(_INTERACTIVE_NAMES), []
    for statement in statements:
        nodes, bound_names = list(ast.walk(statement)), _find_bound_names(statement)
        local_names = {node.arg for node in nodes if isinstance(node, ast.arg)}
        local_names |= {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Store}
        sys_attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)} & {"stdin", "argv"}
        is_interactive = not interactive_names.isdisjoint(find_names(statement) - local_names | sys_attributes)
        if isinstance(statement, _DEFINITIONS) or not is_interactive:
            retained.append(statement)
        interactive_names = interactive_names | bound_names if is_interactive else interactive_names - bound_names
    return retained


def find_names(tree: ast.AST) -> set[str]:
    """Return every variable name that occurs in `tree`."""
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _find_bound_names(node: ast.AST) -> set[str]:
    """Return the top-level names that `node` defines or modifies."""
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.Name(name, ast.Store()) | ast.Attribute(ast.Name(name), ctx=ast.Store()):
            return {name}
    return set().union(*map(_find_bound_names, ast.iter_child_nodes(node)))
