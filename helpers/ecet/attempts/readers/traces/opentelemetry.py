"""Parse spans, events and evaluations with GenAI or OpenInference attributes, from OTLP JSON or Phoenix."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ecet.attempts.readers.traces.spans import USAGE_FIELDS, Annotation, Span, decode_json, get_field, parse_time

_CALL_KINDS = ("llm", "chat", "text_completion", "generate_content", "completion")
_WRAPPER_KEYS = {"message", "message_content", "tool_call", "tool", "json_schema"}
_USER_DATA_KEYS = {"parts", "content", "arguments", "parameters", "input_schema", "invocation_parameters"}
_REQUEST_PATHS = {
    "messages": ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt", "input.value"),
    "system": ("gen_ai.system_instructions",),
    "tools": ("gen_ai.tool.definitions", "llm.tools", "llm.request.functions"),
    "temperature": ("gen_ai.request.temperature",),
}
_RESPONSE_PATHS = ("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion", "output.value")
_MODEL_PATHS = ("gen_ai.request.model", "llm.invocation_parameters.model", "llm.model_name", "gen_ai.response.model")
_USAGE_PATHS = (  # in the order of USAGE_FIELDS
    ("input_tokens", "prompt_tokens", "prompt"),
    ("output_tokens", "completion_tokens", "completion"),
    ("total_tokens", "total"),
    ("cache_read.input_tokens", "cache_read_input_tokens", "prompt_details.cache_read"),
    ("cache_creation.input_tokens", "cache_creation_input_tokens", "prompt_details.cache_write"),
    ("reasoning.output_tokens", "reasoning_tokens", "completion_details.reasoning"),
)


def parse_record(record: dict[str, Any]) -> Iterator[Span | Annotation]:
    """Yield the content of a span, log record or Phoenix annotation, and nothing for another record."""
    ids: tuple[Any, Any] = (
        get_field(record, "traceId", "context.trace_id", "trace_id") or record.get("context.trace_id", ""),
        get_field(record, "spanId", "context.span_id", "span_id") or record.get("context.span_id"),
    )
    if "annotator_kind" in record:
        score = get_field(_expand_keys(record), "result.score", "result.label")
        yield Annotation(*ids, "score", (get_field(record, "annotation_name", "name"), score), str(record.get("id")))
    elif not (ids[1] and record.keys() & {"spanId", "attributes", "span_kind"}):
        return
    elif record.keys() & {"startTimeUnixNano", "start_time"}:
        yield from _parse_span(record, ids)
    else:
        yield from _parse_event(record, ids, f"{record.get('timeUnixNano')} {record.get('observedTimeUnixNano')}")


def _parse_span(record: dict[str, Any], ids: tuple[str, str]) -> Iterator[Span | Annotation]:
    get = partial(get_field, _read_attributes(record))
    kind = get("openinference.span.kind", "gen_ai.operation.name", "llm.request.type") or record.get("span_kind")
    is_call = str(kind).lower() in _CALL_KINDS or (kind in (None, "UNKNOWN") and get(*_MODEL_PATHS))
    span = Span(*ids, get_field(record, "parentSpanId", "parent_id"), record.get("name"), None, get("tag.tags"))
    yield _add_call_fields(span, record, get) if is_call else span
    for index, item in enumerate([*(get("evaluations") or ()), *(get("annotations") or ())]):
        result = get_field(item, "evaluation", "annotation") or item
        yield Annotation(*ids, "score", (result["name"], get_field(result, "score", "label")), str(index))
    for index, event in enumerate(get_field(record, "events") or ()):
        yield from _parse_event(event, ids, str(index))


def _add_call_fields(span: Span, record: dict[str, Any], get: Callable[..., Any]) -> Span:
    request = {key: value for key, paths in _REQUEST_PATHS.items() if (value := get(*paths)) is not None}
    counts = get("gen_ai.usage", "llm.token_count")
    status = get_field(record, "status.code", "status.status_code", "status_code")
    return span._replace(
        trace_name=get("gen_ai.workflow.name", "traceloop.workflow.name", "gen_ai.agent.name"),
        start_s=parse_time(get_field(record, "startTimeUnixNano", "start_time")),
        end_s=parse_time(get_field(record, "endTimeUnixNano", "end_time")),
        model=get(*_MODEL_PATHS) or "",
        request=(get("llm.invocation_parameters") or {}) | request,
        response=get(*_RESPONSE_PATHS),
        usage={name: get_field(counts, *paths) for name, paths in zip(USAGE_FIELDS, _USAGE_PATHS, strict=True)},
        cost=get("llm.cost.total", "gen_ai.usage.cost"),
        skip_reason="failed" if status in (2, "STATUS_CODE_ERROR", "ERROR") or get("error.type") else None,
    )


def _parse_event(event: dict[str, Any], ids: tuple[str, str], record_id: str) -> Iterator[Annotation]:
    get = partial(get_field, attributes := _read_attributes(event))
    body = decode_json(_decode_value(event.get("body") or {})) or get("gen_ai.event.content") or attributes
    fields = {key: get(*paths) for key, paths in _REQUEST_PATHS.items()} | {"response": get(*_RESPONSE_PATHS)}
    match str(get_field(event, "eventName", "name") or get("event.name")).split("."):
        case ["gen_ai", role, "message"]:
            fields = {"messages": [{"role": role, **body}]}
        case ["gen_ai", "choice"] if not body.get("index"):
            fields = {"response": [body]}
        case ["gen_ai", "evaluation", "result"]:
            result = get("gen_ai.evaluation")
            fields = {"score": (result["name"], get_field(result, "score.value", "score.label"))}
    yield from (Annotation(*ids, field, value, record_id) for field, value in fields.items() if value)


def _read_attributes(record: dict[str, Any]) -> Any:
    """Return nested attributes, from OTLP's list, an object, or a DataFrame's `attributes.NAME` columns."""
    if isinstance(attributes := decode_json(record.get("attributes")), list):
        attributes = _decode_value({"kvlistValue": {"values": attributes}})
    return _expand_keys(attributes) if attributes else _expand_keys(record).get("attributes", {})


def _decode_value(value: dict[str, Any]) -> Any:
    """Convert an OTLP AnyValue to plain JSON."""
    for kind, content in value.items():
        if kind == "kvlistValue":
            return {item["key"]: _decode_value(item.get("value") or {}) for item in content.get("values", ())}
        if kind == "arrayValue":
            return [_decode_value(item) for item in content.get("values", ())]
        return int(content) if kind == "intValue" else content
    return None


def _expand_keys(value: Any) -> Any:
    """Nest dotted keys, convert indexed keys to a list with None for a missing index, and remove wrapper objects."""
    if not isinstance(value, dict):
        return [_expand_keys(item) for item in value] if isinstance(value, list) else value
    fields: dict[str, Any] = {}
    for key, item in value.items():
        head, _, rest = key.partition(".")
        if item is not None and not rest:
            fields[head] = item
        elif item is not None and isinstance(fields.setdefault(head, {}), dict):
            fields[head][rest] = item
    for key, item in fields.items():
        if type(item) in (dict, list) and key not in _USER_DATA_KEYS:
            fields[key] = _expand_keys(item)
    if index_count := sum(map(str.isdigit, fields)):
        return [fields.get(str(index)) for index in range(index_count)]
    return fields.popitem()[1] if len(fields) == 1 and fields.keys() <= _WRAPPER_KEYS else fields
