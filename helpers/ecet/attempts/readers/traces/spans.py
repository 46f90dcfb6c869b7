"""The types that all trace formats are converted to, and access to their loosely typed fields."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from ecet.study.usage import parse_usage

FIELD_ERRORS = (LookupError, TypeError, AttributeError, ValueError, OverflowError)  # a field is missing or mistyped
_TOTAL_FIELDS = ("prompt_tokens", "completion_tokens", "total_tokens")
USAGE_FIELDS = (*_TOTAL_FIELDS, "cached_tokens", "cache_write_tokens", "reasoning_tokens")


class Span(NamedTuple):
    """One operation. The fields from `start_s` on are as logged, and apply only if it is an LLM call."""

    trace_id: str
    span_id: str | None
    parent_id: str | None
    name: str | None
    trace_name: str | None
    tags: Any
    start_s: float | None = None
    end_s: float | None = None
    model: str | None = None  # None unless it is an LLM call, and "" if the call names no model
    request: Any = None
    response: Any = None
    usage: Any = None
    cost: Any = None
    skip_reason: str | None = None

    @property
    def cost_usd(self) -> float | None:
        """None unless `cost` is a positive number, because the tools write 0 when they have no price."""
        return parse_usage({"input_tokens": 0, "cost": self.cost}).reported_cost_usd


class Annotation(NamedTuple):
    """A score, message or reply that is logged separately from its span. A trace's own has `span_id` = `trace_id`."""

    trace_id: str
    span_id: str
    field: str  # "score", whose value is a name and a score, "response", or a key of `Span.request`
    value: Any
    record_id: str = ""  # equal in every copy of the annotation


def decode_json(value: Any) -> Any:
    """Parse a string that holds a JSON object or array. Return any other value unchanged."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError):
            return json.loads(value)
    return value


def get_field(record: Any, *paths: str) -> Any:
    """Return the first non-empty value at one of the dotted `paths`, decoding nested JSON, or None."""
    for keys in _split_paths(paths):
        value = record
        for key in keys:
            if type(value) is not dict or (value := value.get(key)) is None:
                break
            if type(value) is str and value[:1] in "{[":  # avoids a call in the hottest loop
                value = decode_json(value)
        else:
            if value or value == 0:
                return value
    return None


@cache
def _split_paths(paths: tuple[str, ...]) -> list[list[str]]:
    return [path.split(".") for path in paths]


def parse_time(value: Any) -> float | None:
    """Return Unix seconds from ISO 8601 (UTC by default), or from a Unix time in s, ms, µs or ns."""
    if ":" in str(value):
        time = datetime.fromisoformat(str(value))
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    number = float(value or 0)
    return next((number / scale for scale in (1, 1e3, 1e6, 1e9) if 0 < number / scale < 1e10), None)
