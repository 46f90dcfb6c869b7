"""Find, parse and format the JSON values in a reply."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

_OPENING = re.compile(r"""\{\s*+["'}]|\[\s*+(?:[\[\]{"'\d-]|true|false|null)""")
# A fence, or the bracket that closes an interval such as [0, 1), ends an unclosed value.
_TOKEN = re.compile(r'(?<!\\)"(?:[^"\\]|\\.)*+"|(?P<opens>[{\[])|(?P<closes>[}\]])|(?P<ends>```|(?<=\d)\)|\Z)')
# The text that marks an unfilled answer in a template.
PLACEHOLDER = r"(?:_{2,}+|\.{3}|…++|<[\w ,/|-]{1,60}>|\[?your [a-z ]{1,30}\]?)"


def find_json_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each outermost object or list, valid or not."""
    position = 0
    while opening := _OPENING.search(text, position):
        depth = 0
        for token in _TOKEN.finditer(text, opening.start()):
            depth += (token.lastgroup == "opens") - (token.lastgroup == "closes")
            if not depth or token.lastgroup == "ends":
                break
        position = token.end()
        yield opening.start(), position


def parse_strict_json(text: str) -> Any:
    """Parse JSON text. Raise ValueError if it is invalid, contains NaN or Infinity, or has conflicting fields."""
    try:
        return _normalize_value(json.loads(text, strict=False, object_pairs_hook=_build_object, parse_constant=int))
    except RecursionError:
        raise ValueError("nesting is too deep") from None


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs) and any(fields[name] != value for name, value in pairs):
        raise ValueError("a field has two values")
    return fields


def format_json(value: Any) -> str:
    """Format `value`. Results of `parse_strict_json` are equal if their texts are: 2 is 2.0 but not "2"."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _normalize_value(value: Any) -> Any:
    match value:
        case dict():
            return {key: _normalize_value(item) for key, item in value.items()}
        case list():
            return [_normalize_value(item) for item in value]
        case str():
            return unicodedata.normalize("NFC", value.strip())
    return int(value) if isinstance(value, float) and value.is_integer() else value
