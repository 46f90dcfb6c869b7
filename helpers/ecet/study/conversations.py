"""Convert a task's messages and tools from the common data set formats to the chat completions format."""

import json
from typing import Any

from ecet.errors import EcetError
from ecet.localization.catalog import Message

ChatMessages = list[dict[str, Any]]

_ROLES = ("system", "developer", "user", "assistant", "tool")
_ROLE_ALIASES = {"human": "user", "gpt": "assistant", "ai": "assistant"}
_KEY_ALIASES = {"from": "role", "value": "content"}


def parse_messages(cell: Any) -> tuple[ChatMessages, str]:
    """Return the history and the prompt: the text of a final user message, or "" if there is no such text."""
    messages = []
    for number, item in enumerate(_parse_objects(cell, "messages", '{"role": "user", "content": "..."}'), 1):
        message = {_KEY_ALIASES.get(key, key): value for key, value in item.items() if value is not None}
        role = str(message.get("role")).lower()
        role = _ROLE_ALIASES.get(role, role)
        if role not in _ROLES or not message.keys() & {"content", "tool_calls"}:
            raise EcetError(Message("study.invalid_message", number=number))
        messages.append(message | {"role": role})
    if messages and messages[-1]["role"] == "user" and isinstance(messages[-1].get("content"), str):
        return messages[:-1], messages[-1]["content"]
    return messages, ""


def parse_tools(cell: Any) -> list[dict[str, Any]]:
    """Return tool definitions from bare functions or from the format of any supported protocol."""
    tools = []
    for tool in _parse_objects(cell, "tools", '{"name": "...", "parameters": {...}}'):
        function = tool.get("function", tool)
        if not (isinstance(function, dict) and function.get("name")):
            raise EcetError(Message("study.unnamed_tool"))
        items = _drop_nulls(function).items()
        fields = {key.replace("input_schema", "parameters"): value for key, value in items if key != "type"}
        tools.append({"type": "function", "function": fields})
    return tools


def parse_request_fields(cell: Any) -> dict[str, Any]:
    """Return a task's own request fields. Any field but these two could change what a call costs."""
    objects = _parse_objects(cell, "request_fields", '{"response_format": {...}}')
    fields = {name: value for item in objects for name, value in item.items() if value is not None}
    if name := min(fields.keys() - {"response_format", "tool_choice"}, default=None):
        raise EcetError(Message("study.invalid_request_field", name=name))
    return fields


def _drop_nulls(value: Any) -> Any:
    """Remove null fields recursively. Parquet gives each row's objects the fields of all other rows, as nulls."""
    if isinstance(value, dict):
        return {key: _drop_nulls(item) for key, item in value.items() if item is not None}
    return value


def _parse_objects(cell: Any, column: str, example: str) -> list[dict[str, Any]]:
    try:
        value = json.loads(cell) if isinstance(cell, str) else cell
    except ValueError:
        value = cell
    items = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(item, dict) for item in items):
        raise EcetError(Message("study.expected_object_list", column=column, example=example))
    return items
