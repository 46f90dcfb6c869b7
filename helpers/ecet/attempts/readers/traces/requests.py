"""Convert a logged request and response, in any SDK's format, to the fields of a task."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ecet.attempts.readers.traces.spans import Span, decode_json, get_field
from ecet.study.conversations import ChatMessages, parse_messages, parse_tools

_REQUEST_KEYS = ("messages", "input", "prompt", "prompts", "contents")
_RESPONSE_KEYS = ("choices", "generations", "output", "messages", "completion")
_PART_TYPES = ("text", "input_text", "image", "image_url", "input_image")
_TRUNCATED_JSON = re.compile(r"""\[?\{\s*["'](?:role|parts|messages|model|content)["']""")
_ENCODED_PARTS = re.compile(r'\[\{"type": ?"(?:text|image|tool_)')
_REDACTION = re.compile(
    "redacted-by-litellm|litellm_truncated|truncated by litellm|__REDACTED__|<truncated due to|@@@langfuseMedia"
)
_MEDIA_TYPE = re.compile("image|audio|video|file|document|blob|uri|inline")
_MESSAGE_MARKER = re.compile(
    r"'(?:role|choices|generations|parts|tool_calls|usage)': |'type': '(?:text|tool_use|function_call)'"
)


class MediaError(ValueError):
    """A message has an image, audio, video or a file."""


def build_task(span: Span) -> dict[str, Any]:
    """Return the `messages`, `tools`, `request_fields` and `reference` of `span`. Raise if it cannot be replayed."""
    content = span.request.get("messages")
    get = partial(get_field, span.request | content if isinstance(content, dict) else span.request)
    messages = list(_convert_messages(content, "user", _REQUEST_KEYS))
    # A reply of the Responses API repeats the request's tools, which some tracers omit.
    echoed_tools = get_field(span.response, "object") == "response" and get_field(span.response, "tools")
    tools = get("tools", "functions", "config.tools") or echoed_tools or []
    # Langfuse's LangChain handler logs tool definitions as messages.
    tools = [*map(decode_json, tools), *(item["definition"] for item in messages if "definition" in item)]
    tools = tools and parse_tools(tools)
    messages = [message for message in messages if "definition" not in message]
    system = _convert_message({"role": "system", "content": get("system", "instructions", "config.system_instruction")})
    messages[:0] = [item for item in system if item["content"] != messages[0]["content"]]
    replies = list(_convert_messages(_encode_structured_output(span.response), "assistant", _RESPONSE_KEYS))
    calls = [call["function"] for reply in replies for call in reply.get("tool_calls", ())]
    calls = [call | {"arguments": decode_json(call["arguments"])} for call in calls]
    reference = "\n".join(filter(None, [*(reply["content"] for reply in replies), _encode_json(calls or "")]))
    call_ids = {call["id"] for message in messages for call in message.get("tool_calls", ())}
    has_orphan = any(message["tool_call_id"] not in call_ids for message in messages if message["role"] == "tool")
    is_partial = has_orphan or (calls and not tools) or get("previous_response_id") or _REDACTION.search(str(messages))
    if is_partial or messages[-1]["role"] not in ("user", "tool") or None in call_ids:
        raise ValueError("the request is logged only in part")
    parse_messages(messages)  # validates the roles
    fields = {"response_format": get("response_format", "text.format"), "tool_choice": tools and get("tool_choice")}
    fields = {name: field for name, value in fields.items() if (field := _convert_request_field(value))}
    for function in (tool["function"] for tool in tools if "parameters" in tool["function"]):
        function["parameters"] = decode_json(function["parameters"])
    reference = "" if _REDACTION.search(reference) else reference
    return {"messages": messages, "tools": tools, "request_fields": fields, "reference": reference}


def _encode_structured_output(response: Any) -> Any:
    """Return the application's own JSON as a message, so that a field such as `text` is not taken for the reply."""
    if isinstance(response, dict | list) and len(response) > 1 and not _MESSAGE_MARKER.search(str(response)):
        return {"role": "assistant", "content": _encode_json(response)}
    return response or []


def _convert_request_field(value: Any) -> Any:
    """Return a response format or tool choice in the chat completions format, or None for a default or unknown one."""
    match value:
        case {"type": "json_schema", "schema": _, **fields}:
            return {"type": "json_schema", "json_schema": fields | {"schema": value["schema"]}}
        case {"type": "object", "properties": _}:
            return {"type": "json_schema", "json_schema": {"name": "response", "schema": value}}
        case {"type": "function" | "tool", "name": name}:
            return {"type": "function", "function": {"name": name}}
        case "required" | "none" | {"type": "json_schema" | "json_object" | "function"}:
            return value
    return "required" if value == {"type": "any"} else None


def _convert_messages(value: Any, role: str, keys: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """Yield chat completions messages. `role` is the default role, and `keys` are the fields that hold messages."""
    if isinstance(value, list):
        for item in value:
            yield from _convert_messages(item, role, keys)
    elif isinstance(value, str | int | float) and not _TRUNCATED_JSON.match(str(value)):
        yield {"role": role, "content": _encode_json(value)}
    elif value.get("type") in ("function_call", "function_call_output", "reasoning", "text", "tool_use"):
        yield from _convert_message({"role": role if value["type"] == "text" else "assistant", "content": [value]})
    elif "role" not in value and (inner := get_field(value, "message", "kwargs", "data", *keys)):
        class_name = value["id"][-1].removesuffix("Chunk").removesuffix("Message") if "lc" in value else None
        yield from _convert_messages(inner[:1] if "choices" in value else inner, class_name or role, keys)
    elif value.keys() & {"role", "content", "parts", "tool_calls", "text"}:
        yield from _convert_message(value | {"role": get_field(value, "role", "type") or role})
    elif role == "assistant":  # structured output
        yield {"role": role, "content": _encode_json(value)}
    else:
        raise ValueError("the input is not a message")


def _convert_message(item: dict[str, Any]) -> ChatMessages:
    """Return the tool results in `item`, then a message with its text and tool calls."""
    role, texts, results = item["role"].lower(), [], []
    role = {"human": "user", "ai": "assistant", "model": "assistant", "message": "assistant"}.get(role, role)
    content = next(filter(None, map(item.get, ("content", "parts", "contents", "text", "refusal"))), "")
    content = decode_json(content) if isinstance(content, str) and _ENCODED_PARTS.match(content) else content
    calls = list(get_field(item, "tool_calls", "additional_kwargs.tool_calls") or ())
    if role == "tool" and (call_id := get_field(item, "tool_call_id", "id")) and "parts" not in item:
        content = [{"type": "tool_result", "id": call_id, "content": content}]
    elif role == "tool" and isinstance(content, dict) and get_field(content, "function.name", "input_schema"):
        return [{"definition": content}]
    for part in content if isinstance(content, list) else [_encode_json(content)]:
        kind = part.get("type", "text" if "text" in part else None) if isinstance(part, dict) else None
        kind = kind and kind.replace("-", "_")  # Vercel's AI SDK uses hyphens
        if isinstance(part, str) or kind in ("text", "input_text", "output_text", "refusal"):
            texts.append(part if isinstance(part, str) else part.get("text") or part.get("content") or part.get(kind))
        elif kind in ("tool_call", "tool_use", "function_call"):
            calls.append(part)
        elif kind in ("tool_call_response", "tool_result", "function_call_output"):
            result = next((part[key] for key in ("response", "result", "content", "output") if key in part), "")
            if "toolCallId" in part and isinstance(result, dict):
                result = result.get("value", result)
            if isinstance(result, list) and any(get_field(block, "type") in _PART_TYPES for block in result):
                result = _convert_message({"role": "user", "content": result})[0]["content"]
            call_id = get_field(part, "tool_use_id", "call_id", "toolCallId", "id")
            results.append({"role": "tool", "tool_call_id": call_id, "content": _encode_json(result)})
        elif kind not in ("reasoning", "thinking", "redacted_thinking"):
            raise (MediaError if _MEDIA_TYPE.search(kind or str(list(part))) else ValueError)(kind)
    message = {"role": role, "content": "\n".join(filter(None, texts))}
    if calls:  # LangChain logs each call both as a part and in `tool_calls`
        message["tool_calls"] = list({str(call): call for call in map(_convert_tool_call, calls)}.values())
    if not (message["content"] or results or role in ("assistant", "system")):
        raise ValueError("a message has no content")
    return [*results, message] if message["content"] or calls else results


def _convert_tool_call(call: dict[str, Any]) -> dict[str, Any]:
    arguments = _encode_json(get_field(call, "function.arguments", "arguments", "args", "input") or {})
    function = {"name": get_field(call, "function.name", "name", "toolName"), "arguments": arguments}
    return {"id": get_field(call, "call_id", "toolCallId", "id"), "type": "function", "function": function}


def _encode_json(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
