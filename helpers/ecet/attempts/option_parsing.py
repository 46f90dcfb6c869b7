"""Parse the text form of a list or a mapping, which `load` and the command line both accept."""

import json
import re
from typing import Any

from ecet.errors import EcetError
from ecet.localization.catalog import Message

_COMMA_OUTSIDE_PARENTHESES = re.compile(r",(?![^(]*\))")


def parse_list(value: Any) -> Any:
    """Parse a JSON array or comma-separated items. Any value other than a string is returned unchanged."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("["):
        return json.loads(value)
    return [item.strip() for item in _COMMA_OUTSIDE_PARENTHESES.split(value) if item.strip()]


def parse_mapping(value: Any) -> Any:
    """Parse a JSON object or comma-separated NAME=VALUE pairs. Any value other than a string is returned unchanged."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("{"):
        return json.loads(value)
    pairs = [str(item).partition("=") for item in parse_list(value)]
    if not all(separator for _, separator, _ in pairs):
        raise EcetError(Message("constraint.mapping"))
    return {name.strip(): text.strip() for name, _, text in pairs}
