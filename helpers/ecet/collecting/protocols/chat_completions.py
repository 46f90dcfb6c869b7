"""The OpenAI chat completions protocol."""

import re
from typing import Any

from ecet.collecting.protocols.common import DONE_EVENT, JsonObject, Reply, extract_text, filter_objects, get_object
from ecet.grading.reply_text import classify_finish_reason, extract_visible_text
from ecet.study.configs import Config

PATH = "/chat/completions"

_REASONING_FIELDS = ("reasoning_content", "reasoning")
# Fields with reasoning or signatures that the provider requires in the next request.
_SIGNATURE_FIELD = re.compile("reasoning_details|thinking_blocks|extra_content|signature")


def build_headers(api_key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {api_key}"} if api_key else {}


def build_body(config: Config, messages: list[JsonObject], max_tokens: int, fields: JsonObject) -> JsonObject:
    body = {"model": config.model, "messages": messages, config.max_tokens_field: max_tokens}
    settings = {"temperature": config.temperature, "reasoning_effort": config.reasoning_effort}
    streaming = {"stream": True, "stream_options": {"include_usage": True}} if config.stream else {}
    return body | {name: value for name, value in settings.items() if value is not None} | streaming | fields


def read_reply(events: list[JsonObject]) -> Reply | None:
    choices = [choice for event in events for choice in filter_objects(event.get("choices"))[:1]]
    finish_reason = _get_finish_reason(choices)
    # Some servers omit the finish reason. Usage followed by [DONE] then shows that the stream is complete.
    is_done = DONE_EVENT in events[-1:] and any(event.get("usage") for event in events) and not read_error(events)
    if choices and isinstance(choices[-1].get("message"), dict):
        message = choices[-1]["message"]
    elif finish_reason or is_done:
        message = _merge_deltas([get_object(choice.get("delta")) for choice in choices])
    else:
        return None
    if not (finish_reason or any(message.get(name) for name in ("content", "refusal", "tool_calls"))):
        return None
    text = extract_visible_text(extract_text(message.get("content")))
    tool_calls = filter_objects(message.get("tool_calls"))
    return Reply(text, "refusal" if message.get("refusal") else finish_reason or "stop", message, tool_calls)


def read_error(events: list[JsonObject]) -> Any:
    # A gateway may put the upstream error inside a choice.
    objects = (item for event in events for item in (event, *filter_objects(event.get("choices"))))
    return next((item["error"] for item in objects if item.get("error")), None)


def read_delta(event: JsonObject) -> tuple[bool, str]:
    delta = next((get_object(choice.get("delta")) for choice in filter_objects(event.get("choices"))), {})
    text = extract_text(delta.get("content"))
    return bool(text) or any(delta.get(name) for name in (*_REASONING_FIELDS, "tool_calls")), text


def strip_signatures(message: JsonObject) -> JsonObject:
    """Return a streamed `message` as release 0.1 assembled it, without signature fields."""
    stripped, *tool_calls = (
        {name: value for name, value in item.items() if not _SIGNATURE_FIELD.search(name)}
        for item in (message, *filter_objects(message.get("tool_calls")))
    )
    return stripped | {"tool_calls": tool_calls} if tool_calls else stripped


def _get_finish_reason(choices: list[JsonObject]) -> str | None:
    """Return the first reason for truncation or filtering, which a gateway may report as an error, else the last."""
    reasons = [str(choice["finish_reason"]) for choice in choices if choice.get("finish_reason")]
    native_reasons = [str(choice["native_finish_reason"]) for choice in choices if choice.get("native_finish_reason")]
    for reason in reasons + native_reasons:
        if classify_finish_reason(reason) in ("truncated", "refused"):
            return reason
    return reasons[-1] if reasons else None


def _merge_deltas(deltas: list[JsonObject]) -> JsonObject:
    message: JsonObject = {"role": "assistant", "content": ""}
    for name in ("content", "refusal", *_REASONING_FIELDS):
        if text := "".join(extract_text(delta.get(name)) for delta in deltas):
            message[name] = text
    for delta in deltas:
        _merge_signatures(message, delta)
    tool_calls = _merge_tool_calls([call for delta in deltas for call in filter_objects(delta.get("tool_calls"))])
    return message | {"tool_calls": tool_calls} if tool_calls else message


def _merge_tool_calls(deltas: list[JsonObject]) -> list[JsonObject]:
    tool_calls: list[JsonObject] = []
    open_calls: dict[str, JsonObject] = {}
    for delta in deltas:
        index, function = str(delta.get("index")), get_object(delta.get("function"))
        # Gemini sends each call in one delta, with no index or a repeated one, and sometimes with no id.
        is_new = delta["id"] != open_calls.get(index, {}).get("id") if delta.get("id") else "index" not in delta
        if index not in open_calls or (is_new and function.get("name")):
            open_calls[index] = {"id": delta.get("id"), "type": "function", "function": {"name": "", "arguments": ""}}
            tool_calls.append(open_calls[index])
        for name in ("name", "arguments"):
            open_calls[index]["function"][name] += extract_text(function.get(name))
        _merge_signatures(open_calls[index], delta)
    return tool_calls


def _merge_signatures(target: JsonObject, delta: JsonObject) -> None:
    for name, value in delta.items():
        if value and _SIGNATURE_FIELD.search(name):
            target[name] = _merge_blocks(filter_objects(target.get(name)), value) if isinstance(value, list) else value


def _merge_blocks(blocks: list[JsonObject], deltas: list[Any]) -> list[JsonObject]:
    """Add `deltas` to reasoning `blocks`. A text block ends with its signature; an encrypted block is one delta."""
    for delta in filter_objects(deltas):
        last = blocks[-1] if blocks else {}
        is_open = last and not (last.get("signature") or last.get("data"))
        if is_open and all(delta.get(name) == last.get(name) for name in ("type", "index")):
            text_fields = (name for name in ("text", "summary", "thinking") if name in delta)
            texts = {name: extract_text(last.get(name)) + extract_text(delta[name]) for name in text_fields}
            blocks[-1] = last | {name: value for name, value in delta.items() if value} | texts
        else:
            blocks.append(delta)
    return blocks
