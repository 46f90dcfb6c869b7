"""The base model for a study file's tables, and errors that name the invalid key and the fix."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from ecet.errors import EcetError, suggest_name
from ecet.localization.catalog import Message, load_catalog

_SECRET_KEYS = frozenset({"api_key", "apikey", "key", "token", "secret", "authorization", "x_api_key"})
_SECRET_KEY_SUFFIX = re.compile(r"(api_?key|authorization|secret|password|(access|auth|authorization|bearer)_?token)$")
_SECRET_VALUE = re.compile(r"(sk-|Bearer |AIza)(?=\S*\d)\S{20,}")
_MIN_SECRET_CHARS = 20
# A longer unknown key may be a pasted API key, so errors do not repeat it.
_MAX_REPEATED_KEY_CHARS = 24
# Other tools' keys that are too different from the study file's for a fuzzy match.
_KEY_SUGGESTIONS = {
    **dict.fromkeys(("repeats", "epochs", "samples"), "trials"),
    **dict.fromkeys(("timeout", "timeout_s"), "deadline_s"),
    **dict.fromkeys(("url", "api_base", "endpoint"), "base_url"),
    **dict.fromkeys(("thinking", "enable_thinking", "top_p", "seed"), "extra"),
    "path": "file",
    "limit": "count",
    "models": "configs",
    "effort": "reasoning_effort",
}


class StudyTable(BaseModel):
    """One table of the study file. Its keys are case-insensitive."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, hide_input_in_errors=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _normalize_keys(cls, table: Any) -> Any:
        return normalize_keys(table, cls.model_fields) if isinstance(table, dict) else table


class ListItemError(ValueError):
    """An error in the item at index `position` of a list that a validator processes itself."""

    def __init__(self, position: int, error: ValueError) -> None:
        self.position, self.error = position, error


def normalize_key(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def reject_secrets(value: Any, key: str = "", *, is_in_list: bool = False) -> None:
    """Raise if `value`, which is stored under `key`, contains a credential at any depth."""
    if isinstance(value, dict):
        for child_key, child in value.items():
            reject_secrets(child, child_key, is_in_list=is_in_list)
    elif isinstance(value, list):
        for item in value:
            reject_secrets(item, key, is_in_list=True)
    elif isinstance(value, str):
        name = normalize_key(key)
        # A list often holds data, such as a search filter, in which `key` or `token` has a short value.
        has_secret_key = name in _SECRET_KEYS and (not is_in_list or len(value) >= _MIN_SECRET_CHARS)
        if has_secret_key or _SECRET_KEY_SUFFIX.search(name) or _SECRET_VALUE.fullmatch(value):
            raise EcetError(Message("study.secret_key", key=key))


def normalize_keys(table: dict[str, Any], valid_keys: Collection[str]) -> dict[str, Any]:
    """Return `table` with its keys in canonical form. Raise for an unknown or duplicate key."""
    normalized = {}
    for original_key, value in table.items():
        key = normalize_key(original_key)
        if key not in valid_keys:
            raise EcetError(_describe_unknown_key(original_key, [name for name in valid_keys if name != "path"]))
        if key in normalized:
            raise EcetError(Message("study.duplicate_key", key=key))
        normalized[key] = value
    return normalized


def _describe_unknown_key(original_key: str, valid_keys: list[str]) -> Message:
    key = normalize_key(original_key)
    if key in _SECRET_KEYS:
        return Message("study.secret_key", key=key)
    if len(key) > _MAX_REPEATED_KEY_CHARS:
        return Message("study.unknown_long_key", prefix=original_key[:4], valid_keys=valid_keys)
    nearest_key = _KEY_SUGGESTIONS[key] if _KEY_SUGGESTIONS.get(key) in valid_keys else key
    if nearest_key == "extra" and nearest_key in valid_keys:
        return Message("study.request_field_key", key=original_key, field=key)
    return Message("study.unknown_key", key=original_key, suggestion=suggest_name(nearest_key, valid_keys))


def validate_choice(value: str, choices: list[str], key: str) -> str:
    """Return `value` of the study file's `key` in lower case. Raise if it is not one of `choices`."""
    if (name := value.strip().lower()) not in choices:
        raise EcetError(Message("study.unknown_choice", key=key, suggestion=suggest_name(name, choices)))
    return name


def describe_validation_error(error: ValueError, location: object) -> Message:
    """Describe the first error under `location`. Input values are omitted, because one may be a pasted API key."""
    if isinstance(error, ListItemError):
        return describe_validation_error(error.error, _append_location(location, error.position))
    if not isinstance(error, ValidationError):
        return add_location(location, error.reason if isinstance(error, EcetError) else str(error))
    detail = error.errors(include_input=False)[0]
    for part in detail["loc"]:
        location = _append_location(location, part)
    if detail["type"] == "value_error":
        return describe_validation_error(detail["ctx"]["error"], location)
    return add_location(location, describe_constraint(detail))


def describe_constraint(detail: Mapping[str, Any]) -> Message:
    """Return the catalogue message for one pydantic error, or pydantic's text if the catalogue has none."""
    context = detail.get("ctx", {})
    if isinstance(context.get("error"), EcetError):
        return context["error"].reason
    if detail["type"] == "literal_error":
        return Message("constraint.literal", choices=re.findall("'.*?'", context["expected"]))
    if (key := "constraint." + re.sub("_(parsing|type|from_float)$", "", detail["type"])) in load_catalog():
        return Message(key, **context)
    return Message("constraint.other", cause=detail["msg"].removeprefix("Value error, ").rstrip("."))


def add_location(location: object, cause: Message | str) -> Message:
    """Return `cause`, prefixed with a path, a table or a row."""
    return Message("study.located_error", location=location, cause=cause)


def _append_location(parent: object, key_or_index: str | int) -> Message:
    if isinstance(key_or_index, int):
        return Message("study.item_location", parent=parent, number=key_or_index + 1)
    return Message("study.key_location", parent=parent, key=key_or_index)
