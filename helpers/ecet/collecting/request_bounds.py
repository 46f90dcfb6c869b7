"""What a request shows about its own cost: a bound on its input tokens, and the parts that have no such bound."""

import re

from ecet.collecting.protocols.common import JsonObject, filter_objects
from ecet.study.prices import Price

_CHAT_TEMPLATE_TOKENS = 128
_TOOL_PROMPT_TOKENS = 1024  # Anthropic adds a system prompt of up to 804 tokens for tools or an output schema
# These search the encoded body, in which quotes inside text are escaped and so cannot match.
_MEDIA_PART = re.compile(
    rb'"type":"((?:input_)?(?:image|video|audio|file|document)(?:_url)?|computer_screenshot|item_reference)"'
)
_LONG_CACHE_LIFETIME = re.compile(rb'"ttl":"\d+h"')
_CLIENT_TOOL_TYPES = (None, "function", "custom", "namespace")
_TOOL_VERSION = re.compile(r"_(preview|\d).*")
_SEARCH_FIELDS = ("web_search_options", "enable_search", "search_parameters")
# Each makes the provider add input, run tools or call another model.
_SERVER_SIDE_FIELDS = ("plugins", "mcp_servers", "container", "fallbacks", "models", "audio", "prediction")
_SEARCH_MODEL = re.compile(r":online|-search\b|\bsonar\b")


def compute_input_bound(body: JsonObject, encoded_body: bytes, *, is_messages: bool) -> int:
    """Return the most input tokens that the text of a request can have, at one token per byte."""
    has_schema = "tools" in body or b'"json_schema"' in encoded_body
    has_tool_prompt = has_schema and (is_messages or "claude" in str(body.get("model")))
    return len(encoded_body) + _CHAT_TEMPLATE_TOKENS + _TOOL_PROMPT_TOKENS * has_tool_prompt


def list_unbounded_parts(body: JsonObject, encoded_body: bytes) -> tuple[str, ...]:
    """Return a name for each media part and server-side feature. Even inline media can have more tokens than bytes."""
    media = (name.decode() for name in _MEDIA_PART.findall(encoded_body))
    tools = (
        str(tool["type"]) for tool in filter_objects(body.get("tools")) if tool.get("type") not in _CLIENT_TOOL_TYPES
    )
    fields = filter(body.get, _SERVER_SIDE_FIELDS)
    return tuple(sorted([*media, *tools, *fields, *["web_search"] * has_implicit_search(body)]))


def compute_max_fees(body: JsonObject, price: Price, default_uses: int = 0) -> float:
    """Return the maximum USD fees of the tools of known fee, at `max_uses`, `max_tool_calls` or `default_uses`."""
    max_tool_calls, total_usd, shared_usd = body.get("max_tool_calls"), 0.0, 0.0
    shared_uses = max_tool_calls if isinstance(max_tool_calls, int) else default_uses  # one limit for all tools
    search_tools: list[JsonObject] = [{"type": "web_search"}] if default_uses and has_implicit_search(body) else []
    for tool in filter_objects(body.get("tools")) + search_tools:
        if (fee_usd := price.get_fee(_TOOL_VERSION.sub("", str(tool.get("type"))))) > 0:
            if isinstance(max_uses := tool.get("max_uses"), int):
                total_usd += max_uses * fee_usd
            else:
                shared_usd = max(shared_usd, shared_uses * fee_usd)
    return total_usd + shared_usd


def has_implicit_search(body: JsonObject) -> bool:
    """Return whether the request turns on web search without a tool, in which case the reply may not count it."""
    has_field = any(body.get(name) not in (None, False) for name in _SEARCH_FIELDS)
    return has_field or bool(_SEARCH_MODEL.search(str(body.get("model"))))


def has_long_cache_lifetime(encoded_body: bytes) -> bool:
    return bool(_LONG_CACHE_LIFETIME.search(encoded_body))
