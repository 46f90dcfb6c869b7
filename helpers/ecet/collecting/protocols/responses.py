"""The OpenAI Responses protocol, with `store` off, so each request contains the full conversation."""

from dataclasses import replace
from typing import Any

from ecet.collecting.protocols import chat_completions, common
from ecet.collecting.protocols.common import JsonObject, Reply, extract_text, filter_objects, get_object
from ecet.study.configs import Config

PATH = "/responses"
# These fields add input that the request does not contain, or are billed after the response.
UNBOUNDED_FIELDS = ("conversation", "prompt", "background")

_RESERVED_FIELDS = ("input", "max_output_tokens", "previous_response_id", *UNBOUNDED_FIELDS)
_FINAL_EVENT_TYPES = ("response.completed", "response.incomplete", "response.failed")

build_headers = chat_completions.build_headers


def build_body(config: Config, messages: list[JsonObject], max_tokens: int, fields: JsonObject) -> JsonObject:
    fields = dict(fields)
    has_logprobs = fields.pop("logprobs", None)
    body = common.merge_settings(config, fields, unsupported_fields=("stop",), reserved_fields=_RESERVED_FIELDS)
    common.set_nested_field(body, "reasoning", "effort", body.pop("reasoning_effort", None))
    common.set_nested_field(body, "text", "verbosity", body.pop("verbosity", None))
    common.set_nested_field(body, "text", "format", _flatten_typed_object(body.pop("response_format", None)))
    if "tools" in body:
        body["tools"] = [_translate_tool(tool) for tool in filter_objects(body["tools"])]
    if "tool_choice" in body:
        body["tool_choice"] = _flatten_typed_object(body["tool_choice"])
    # Some providers return encrypted reasoning only on request, but a non-reasoning model rejects this field.
    if get_object(body.get("reasoning")).get("effort", "none") != "none":
        body.setdefault("include", ["reasoning.encrypted_content"])
    if has_logprobs:
        body["include"] = [*body.get("include", []), "message.output_text.logprobs"]
    items = [item for message in messages for item in _translate_message(message)]
    return {"store": False} | body | {"model": config.model, "input": items, "max_output_tokens": max_tokens}


def read_reply(events: list[JsonObject]) -> Reply | None:
    final_event = next((event for event in events if event.get("type") in _FINAL_EVENT_TYPES or "output" in event), {})
    response = get_object(final_event.get("response", final_event))
    # Some servers omit the items from the final event.
    streamed_items = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
    items = filter_objects(response.get("output") or streamed_items)
    status = extract_text(response.get("status")) or extract_text(final_event.get("type")).removeprefix("response.")
    if not response or status in ("queued", "in_progress") or not (status or items):
        return None
    if _find_parts(items, "refusal"):
        return common.build_reply(items, _convert_items, "refusal")
    reason = extract_text(get_object(response.get("incomplete_details")).get("reason"))
    reply = common.build_reply(items, _convert_items, reason or status or "completed")
    if "incomplete_details" in response:
        return reply
    # llama.cpp omits that field, and reports "completed" for a truncated reply too.
    return replace(reply, output_tokens=get_object(response.get("usage")).get("output_tokens"))


def read_error(events: list[JsonObject]) -> Any:
    for event in events:
        if error := event.get("error") or get_object(event.get("response")).get("error"):
            return error
        if event.get("type") == "error":
            return event
    return None


def read_delta(event: JsonObject) -> tuple[bool, str]:
    text = extract_text(event.get("delta"))
    return bool(text), text if event.get("type") == "response.output_text.delta" else ""


def _convert_items(items: list[JsonObject]) -> JsonObject:
    """Convert output items to a chat completions message. Commentary is its text only if there is no answer."""
    messages = [item for item in items if item.get("type") == "message"]
    answers = [item for item in messages if item.get("phase") == "final_answer"]
    answers = answers or [item for item in messages if item.get("phase") != "commentary"] or messages
    text = "".join(extract_text(part.get("text")) for part in _find_parts(answers, "output_text"))
    call_items = (item for item in items if item.get("type") == "function_call")
    calls = [(item.get("call_id"), item.get("name"), extract_text(item.get("arguments"))) for item in call_items]
    return common.build_assistant_message(text, calls)


def _find_parts(items: list[JsonObject], part_type: str) -> list[JsonObject]:
    contents = (filter_objects(item.get("content")) for item in items if item.get("type") == "message")
    return [part for content in contents for part in content if part.get("type") == part_type]


def _translate_message(message: JsonObject) -> list[JsonObject]:
    if native_items := common.get_native_items(message, _convert_items):
        return native_items
    role, content, tool_calls = message["role"], message.get("content") or "", message.get("tool_calls") or []
    if isinstance(content, list):
        content = extract_text(content) if role == "assistant" else [_translate_part(part) for part in content]
    if role == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": content}]
    calls = [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in tool_calls]
    return [{"type": "message", "role": role, "content": content}, *calls] if content or not calls else calls


def _translate_part(part: JsonObject) -> JsonObject:
    match part:
        case {"type": "text"}:
            return {"type": "input_text", "text": part["text"]}
        case {"type": "image_url", "image_url": image}:
            return {"type": "input_image", "image_url": image["url"], "detail": image.get("detail", "auto")}
        case {"type": "file", "file": file}:
            return {"type": "input_file", **file}
    return part


def _translate_tool(tool: JsonObject) -> JsonObject:
    # Unlike chat completions, Responses makes a function's schema strict by default.
    defaults = {"strict": False, "parameters": None} if "function" in tool else {}
    return defaults | _flatten_typed_object(tool)


def _flatten_typed_object(value: Any) -> Any:
    """Convert `{"type": T, T: fields}`, the chat completions form of a tool or format, to `{"type": T, **fields}`."""
    type_name = extract_text(get_object(value).get("type"))
    return {"type": type_name, **value[type_name]} if isinstance(get_object(value).get(type_name), dict) else value
