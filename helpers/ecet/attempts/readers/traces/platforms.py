"""Parse the records of Langfuse, LangSmith and LiteLLM."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ecet.attempts.readers.traces.spans import USAGE_FIELDS, Annotation, Span, decode_json, get_field, parse_time

_LITELLM_CALL_TYPES = ("completion", "responses", "anthropic_messages", "generate_content")
_LANGFUSE_USAGE_KEYS = (  # in the order of USAGE_FIELDS
    *(("input",), ("output",), ("total",)),
    ("input_cached_tokens", "input_cache_read", "cache_read_input_tokens", "prompt_details.cache_read"),
    ("input_cache_creation", "cache_creation_input_tokens", "prompt_details.cache_write"),
    ("output_reasoning_tokens", "output_reasoning", "completion_details.reasoning"),
)


def parse_record(record: dict[str, Any]) -> Iterator[Span | Annotation] | None:
    """Return the content of `record`, or None if it is from none of these tools."""
    if "run_type" in record and "inputs" in record:
        return _parse_langsmith_run(record)
    if "feedback_source" in record and "run_id" in record:
        return _parse_langsmith_feedback(record)
    if "call_type" in record and "startTime" in record:
        return _parse_litellm_call(record)
    # Langfuse's API and UI write camel case, and its blob storage export writes snake case.
    fields = {key.replace("_", "").lower(): value for key, value in record.items()} if "id" in record else {}
    if {"name", "value"} <= fields.keys() and fields.keys() & {"traceid", "subject"}:
        return _parse_langfuse_score(fields)
    has_tags = isinstance(decode_json(fields.get("tags")), list)
    is_trace = {"timestamp", "name"} <= fields.keys() and (has_tags or "observations" in fields)
    is_langfuse = is_trace or {"type", "traceid", "starttime"} <= fields.keys()
    return _parse_langfuse_span(fields, record) if is_langfuse else None


def _parse_langfuse_score(fields: dict[str, Any]) -> Iterator[Annotation]:
    get = partial(get_field, fields)
    score = get("stringvalue", "value") if get("datatype") in ("CATEGORICAL", "TEXT", "CORRECTION") else get("value")
    trace_id, span_id = get("traceid", "subject.traceId", "subject.id"), get("observationid", "subject.id", "traceid")
    yield Annotation(trace_id, span_id, "score", (fields["name"], score), fields["id"])


def _parse_langfuse_span(fields: dict[str, Any], record: dict[str, Any]) -> Iterator[Span | Annotation]:
    get = partial(get_field, fields)
    ids, counts = (get("traceid", "id"), get("id")), get("usagedetails", "usage") or {}
    values = (next((counts[key] for key in keys if key in counts), None) for keys in _LANGFUSE_USAGE_KEYS)
    is_internal = str(get("environment")).startswith("langfuse-")  # the prefix is reserved for its own evaluations
    request = {"messages": get("input"), "response_format": get("metadata.response_format")}
    yield Span(
        *ids,
        parent_id=get("parentobservationid"),
        name=get("name"),
        trace_name=get("tracename"),
        tags=get("tracetags", "tags"),
        start_s=parse_time(get("starttime")),
        end_s=parse_time(get("endtime")),
        model=get("model", "providedmodelname") or "" if str(get("type")).strip().upper() == "GENERATION" else None,
        request=request | (get("modelparameters") or {}),
        response=get("output"),
        usage=dict(zip(USAGE_FIELDS, values, strict=True)) if "input" in counts else counts,
        cost=get("costdetails.total", "totalcost", "calculatedtotalcost"),
        skip_reason="evaluation" if is_internal else "failed" if get("level") == "ERROR" else None,
    )
    for name, values in record.items():  # the UI exports each score as a column of lists
        if isinstance(values, list) and name not in ("input", "output"):
            scores = (value for value in values if isinstance(value, int | float) or value in ("True", "False"))
            yield from (Annotation(*ids, "score", (name, score), str(index)) for index, score in enumerate(scores))


def _parse_langsmith_run(record: dict[str, Any]) -> Iterator[Span | Annotation]:
    get = partial(get_field, record)
    ids, parameters = (get("trace_id") or "", get("id")), get("extra.invocation_params") or {}
    model = get("extra.metadata.ls_model_name", "inputs.model") or get_field(parameters, "model", "model_name")
    yield Span(
        *ids,
        parent_id=get("parent_run_id"),
        name=get("name"),
        trace_name=None,
        tags=get("tags"),
        start_s=parse_time(get("start_time")),
        end_s=parse_time(get("end_time")),
        model=model or "" if get("run_type") == "llm" else None,
        request=parameters | {"messages": get("inputs")},
        response=get("outputs"),
        usage=get("extra.metadata.usage_metadata", "outputs.usage_metadata", "outputs.usage")
        or {name: get(name) for name in USAGE_FIELDS}
        | {"input_token_details": get("prompt_token_details"), "output_token_details": get("completion_token_details")},
        cost=get("total_cost"),
        skip_reason="failed" if get("error") else None,
    )
    for name, statistics in (get("feedback_stats") or {}).items():
        yield Annotation(*ids, "score", (name, get_field(statistics, "avg")))


def _parse_langsmith_feedback(record: dict[str, Any]) -> Iterator[Annotation]:
    yield Annotation("", record["run_id"], "score", (record["key"], get_field(record, "score", "value")), record["id"])


def _parse_litellm_call(record: dict[str, Any]) -> Iterator[Span]:
    """Parse a standard logging payload, or a spend log, which has the request in `proxy_server_request`."""
    get = partial(get_field, record)
    request = get("proxy_server_request.body", "proxy_server_request", "model_parameters") or {}
    model = (get("model") or "").removeprefix(f"{get('custom_llm_provider')}/")
    is_cached = str(get("cache_hit")) == "True"
    yield Span(
        trace_id=str(get("startTime")),  # `trace_id` is a session, and some servers repeat response ids
        span_id=get("litellm_call_id", "request_id", "id"),
        parent_id=None,
        name=None,
        trace_name=get("metadata.trace_name", "metadata.requester_metadata.trace_name"),
        tags=get("request_tags"),
        start_s=parse_time(get("startTime")),
        end_s=parse_time(get("endTime")),
        model=model if (get("call_type") or "completion").endswith(_LITELLM_CALL_TYPES) else None,
        request=request | {"messages": get("messages") or get_field(request, "messages", "input", "prompt")},
        response=get("response"),
        usage=get("metadata.usage_object", "response.usage") or {name: get(name) for name in USAGE_FIELDS},
        cost=get("response_cost", "spend"),
        skip_reason="failed" if get("status") == "failure" else "cached" if is_cached else None,
    )
