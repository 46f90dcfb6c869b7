"""Grade JSON replies: a value by its share of correct fields (`json`), or a list of tool calls (`tool_call`)."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ecet.errors import EcetError
from ecet.grading.answer_extraction import ALTERNATIVE_SEPARATOR
from ecet.grading.grade_result import Grade, build_grade
from ecet.grading.json_values import PLACEHOLDER, find_json_spans, format_json, parse_strict_json
from ecet.localization.catalog import Message

type JsonContainer = dict[str, Any] | list[Any]

_MISSING = object()
_PLACEHOLDER_VALUE = re.compile(rf'[:\[]\s*+"?{PLACEHOLDER}"?\s*+[,}}\]]')


def read_json_reference(reference: Any) -> JsonContainer:
    try:
        expected = _parse_reference(reference)
    except ValueError as error:
        raise EcetError(Message("grading.reference.json_syntax", cause=str(error))) from None
    if not isinstance(expected, dict | list) or expected == {}:
        raise EcetError(Message("grading.reference.json", value=format_json(expected)[:60]))
    return expected


def grade_json_reply(reply: str, expected: JsonContainer) -> Grade:
    try:
        actual = _extract_json(reply, expected)
    except ValueError:
        return Grade("wrong", "No single valid JSON answer was found. Reply with only the JSON.")
    matches = list(_compare_fields(actual, expected))
    return build_grade(format_json(actual), sum(matches) / len(matches))


def _parse_reference(reference: Any) -> Any:
    return parse_strict_json(reference if isinstance(reference, str) else json.dumps(reference, default=str))


def _extract_json(reply: str, expected: JsonContainer) -> Any:
    """Return the last of the values whose structure best matches `expected`. Its field values are not used."""
    ranks = {span: _rank_candidate(reply[slice(*span)], expected) for span in find_json_spans(reply)}
    best_rank = max(ranks.values(), default=0)
    spans = [span for span, rank in ranks.items() if rank == best_rank > 0]
    if not spans:
        raise ValueError("no JSON value")
    value = parse_strict_json(reply[slice(*spans[-1])])
    has_alternative = len(spans) > 1 and ALTERNATIVE_SEPARATOR.search(reply[spans[-2][1] : spans[-1][0]])
    if has_alternative and format_json(parse_strict_json(reply[slice(*spans[-2])])) != format_json(value):
        raise ValueError("two alternative values")
    return value


def _rank_candidate(text: str, expected: JsonContainer) -> int:
    """Return 0 for the wrong type, 1 for a template or a footnote such as [1], else 2 plus the matching keys."""
    if text.startswith("{") != isinstance(expected, dict):
        return 0
    if re.fullmatch(r"\[\d+\]", text) or len(_PLACEHOLDER_VALUE.findall(text)) >= max(1, text.count('":')):
        return 1
    keys = expected if isinstance(expected, dict) else ()
    return 2 + sum(format_json(key) in text or f"'{key}':" in text for key in keys)


def _compare_fields(actual: Any, expected: Any) -> Iterator[bool]:
    """Yield whether each field matches. Objects, and lists that contain objects, are compared recursively."""
    if isinstance(expected, dict) and expected:
        for key, value in expected.items():
            yield from _compare_fields(actual.get(key, _MISSING) if isinstance(actual, dict) else _MISSING, value)
    elif isinstance(expected, list) and any(isinstance(item, dict) for item in expected):
        items = actual if isinstance(actual, list) else []
        for index, value in enumerate(expected):
            yield from _compare_fields(items[index] if index < len(items) else _MISSING, value)
        yield from (False for _ in items[len(expected) :])
    else:
        yield actual is not _MISSING and format_json(actual) == format_json(expected)


def read_tool_call_reference(reference: Any) -> str:
    with suppress(ValueError):
        calls = _parse_calls(_parse_reference(reference))
        if all(isinstance(arguments, dict) for _, arguments in calls):
            return _format_calls(calls)
    raise EcetError(Message("grading.reference.tool_call", value=str(reference)[:60]))


def grade_tool_call_reply(reply: str, expected: str) -> Grade:
    """Compare `reply`, a JSON list of {"name": ..., "arguments": ...}, with `expected`, ignoring order."""
    try:
        answer = _format_calls(_parse_calls(parse_strict_json(reply)))
    except ValueError:
        return Grade("wrong", "The tool calls could not be read.")
    return build_grade(answer, answer == expected)


def _format_calls(calls: list[tuple[str, Any]]) -> str:
    return ", ".join(sorted(f"{name}({format_json(arguments)})" for name, arguments in calls)) or "[]"


def _parse_calls(value: Any) -> list[tuple[str, Any]]:
    return [_parse_call(item) for item in (value if isinstance(value, list) else [value])]


def _parse_call(value: Any) -> tuple[str, Any]:
    """Parse one call. OpenAI's format, nested under `function` with its arguments as text, is also accepted."""
    match value:
        case {"function": dict(nested)}:
            return _parse_call(nested)
        case {"name": str(name), **rest} if name.strip() and rest.keys() <= {"arguments", "id", "call_id", "type"}:
            arguments = rest.get("arguments")
            if isinstance(arguments, str):
                with suppress(ValueError):
                    arguments = parse_strict_json(arguments.strip() or "{}")
            return name, {} if arguments is None else arguments
    raise ValueError("not a tool call")
