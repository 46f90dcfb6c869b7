"""A call's request and result, independent of the transport. Request bodies and hashes are stored formats."""

import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ecet.collecting.protocols import PROTOCOLS, Protocol
from ecet.collecting.protocols.chat_completions import strip_signatures
from ecet.collecting.protocols.common import JsonObject, Reply, extract_text, parse_events
from ecet.collecting.request_bounds import compute_input_bound, has_implicit_search, list_unbounded_parts
from ecet.collecting.response_classification import RawResponse, classify_response, has_free_refusal_category
from ecet.errors import EcetError, suggest_name
from ecet.grading.reply_text import extract_visible_text
from ecet.ledger.hashes import compute_hash
from ecet.ledger.schema import FINAL_VERDICTS, CallRow, ReplyRow, ServingRow, StoredReply, Verdict, compress_body
from ecet.ledger.study_index import IndexedConfig
from ecet.localization.catalog import Message
from ecet.study.billing_terms import BATCH_TIER, BillingTerms
from ecet.study.configs import RESERVED_REQUEST_FIELDS, Config
from ecet.study.price_lists import find_published_price
from ecet.study.prices import CallCost, compute_call_cost, get_requested_tier
from ecet.study.usage import TOKEN_COLUMNS, Usage, parse_usage

_TIME_COLUMNS = ("latency_s", "first_token_s", "first_answer_s")
_FINISH_REASONS = {"refused": "content_filter", "overflow": "model_context_window_exceeded", "timeout": "timeout"}


@dataclass(frozen=True, slots=True)
class CallRequest:
    """One request, with its ledger key and its token bounds."""

    config_id: int
    protocol: Protocol
    model: str
    body: JsonObject
    encoded_body: bytes
    request_hash: str
    max_input_tokens: int
    max_output_tokens: int
    unbounded_parts: tuple[str, ...] = ()  # whose cost the token bounds exclude
    task_id: int = 0  # 0 for a probe, which belongs to no task
    trial: int = 0
    occurrence: int = 0  # the number of earlier calls in the trial with the same `request_hash`
    # For a program's request: its headers, and a callback that receives the lines of a stream.
    headers: dict[str, str] = field(default_factory=dict)
    relay: Callable[[str], None] | None = None


@dataclass(frozen=True, slots=True)
class CallResult:
    """The result of one call. An unknown `latency_s` or `cost_usd` is NaN. A replayed call has no usage or cost."""

    call_id: int
    outcome: Verdict
    status_code: int | None
    latency_s: float
    reply: Reply
    body: str
    usage: Usage | None = None
    cost_usd: float = 0.0
    error: Message | None = None

    @property
    def billed_usd(self) -> float:
        """The higher of `cost_usd` and any cost that the provider reported."""
        return max(self.cost_usd, (self.usage and self.usage.reported_cost_usd) or 0)

    @property
    def is_final(self) -> bool:
        return self.outcome in FINAL_VERDICTS


def wrap_body(config_id: int, protocol: Protocol, model: str, body: JsonObject, max_output_tokens: int) -> CallRequest:
    """Return the request for a complete `body`."""
    # Key order affects what a model generates for a schema, so keys are sorted only for the hash.
    request_hash = hashlib.blake2b(_encode_body(body, sort_keys=True), digest_size=12).hexdigest()
    encoded_body = _encode_body(body)
    input_bound = compute_input_bound(body, encoded_body, is_messages=protocol is PROTOCOLS["messages"])
    bounds = input_bound, max_output_tokens, list_unbounded_parts(body, encoded_body)
    return CallRequest(config_id, protocol, model, body, encoded_body, request_hash, *bounds)


def build_request(indexed_config: IndexedConfig, messages: str | list[JsonObject], fields: JsonObject) -> CallRequest:
    """Return the request for a prompt or `messages`, and `fields`, which are in the chat completions format."""
    config, fields = indexed_config.config, dict(fields)
    max_tokens = int(fields.pop("max_tokens", None) or config.max_tokens)
    if max_tokens < 1:  # some servers treat -1 as unlimited
        raise EcetError(Message("collecting.invalid_max_tokens", max_tokens=max_tokens))
    if names := sorted(fields.keys() & RESERVED_REQUEST_FIELDS.keys()):
        raise EcetError(Message("collecting.strategy_reserved_fields", names=names))
    if not (protocol := PROTOCOLS.get(config.protocol)):
        hint = suggest_name(config.protocol, PROTOCOLS)
        raise EcetError(Message("collecting.unknown_protocol", config=config.name, name=config.protocol, hint=hint))
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    if config.system and messages[0].get("role") != "system":
        messages = [{"role": "system", "content": config.system}, *messages]
    body = protocol.build_body(config, messages, max_tokens, config.extra | fields)
    return wrap_body(indexed_config.id, protocol, str(config.model), body, max_tokens)


def compute_legacy_hash(
    indexed_config: IndexedConfig, messages: str | list[JsonObject], fields: JsonObject
) -> str | None:
    """Return the request's hash in release 0.1, which sent fewer fields of assistant messages, or None if the same."""
    config = indexed_config.config
    is_user_strategy = ":" in config.strategy
    if isinstance(messages, str) or config.protocol != "chat" or (is_user_strategy and not config.stream):
        return None
    strip_fields = strip_signatures if is_user_strategy else _strip_to_text
    messages = [strip_fields(message) if message.get("role") == "assistant" else message for message in messages]
    return build_request(indexed_config, messages, fields).request_hash


def serialize_request(request: CallRequest, config: Config) -> bytes:
    """Return the bytes to send: the body, plus the fields that are excluded from the hash."""
    body, unhashed_fields = request.body, {}
    if body.get("seed") is not None:  # a shared seed would make all trials identical
        call_hash = compute_hash(request.request_hash, (request.trial, request.occurrence))
        unhashed_fields["seed"] = int(call_hash, 16) % 2**31
    sets_thinking = body.keys() & {"thinking_budget", "reasoning_effort"} or body.get("enable_thinking") is False
    if request.max_output_tokens <= config.preset.max_thinking_budget and "messages" in body and not sets_thinking:
        unhashed_fields["thinking_budget"] = request.max_output_tokens
    return _encode_body(body | unhashed_fields) if unhashed_fields else request.encoded_body


def read_response(
    call: CallRow, request: CallRequest, response: RawResponse, config: Config
) -> tuple[CallResult, ReplyRow, ServingRow]:
    """Parse, classify and price `response` at the prices of `config`. Return the result and its ledger rows."""
    events = parse_events(response.body)
    reply = request.protocol.read_reply(events)
    is_at_cap = reply and reply.finish_reason == "stop" and reply.output_tokens == request.max_output_tokens
    if reply and (is_at_cap or response.headers.get("x-dashscope-partialresponse") == "true"):
        reply = replace(reply, finish_reason="length")
    outcome, error = classify_response(response, reply, request.protocol.read_error(events))
    # The running totals of an incomplete stream are not the billed usage.
    is_incomplete = reply is None and (len(events) > 1 or response.timed_out or response.transport_error)
    usage = parse_usage([] if is_incomplete else events, provider=config.provider)
    is_unbilled = response.is_unbilled or (outcome == "limited" and not is_incomplete)
    is_free_refusal = reply and reply.finish_reason == "refusal" and has_free_refusal_category(events)
    has_charges = usage.output_tokens or usage.reported_cost_usd or usage.terms.tool_counts
    is_free = bool(is_unbilled or is_free_refusal) and not has_charges
    tokens = {name: getattr(usage, name) for name in TOKEN_COLUMNS}
    terms = _resolve_terms(request, usage)
    if response.is_batch:  # OpenAI's batch replies report the default tier
        terms = terms._replace(service_tier=BATCH_TIER, is_uncached=not config.preset.has_batch_cache_discount)
    tier = terms.serialize_terms()
    cost = CallCost(0.0, None) if is_free else _compute_cost(config, usage, tier, call.sent_at)
    times = {name: getattr(response, name) if response.has_valid_timing else None for name in _TIME_COLUMNS}
    reply = _resolve_reply(outcome, reply)
    reply_row = ReplyRow(
        call=call.id,
        verdict=outcome,
        status=response.status_code,
        free=is_free,
        **times,
        **tokens,
        output_chars=None if outcome == "timeout" else reply.output_chars,
        reported_usd=usage.reported_cost_usd,
        cost_usd=cost.usd,  # SQLite stores NaN as NULL
        cost_source=cost.source,
        body=compress_body(response.body or response.transport_error or ""),
    )
    serving = usage.served_model, usage.fingerprint, tier, usage.cache_write_long_tokens, reply.finish_reason
    latency_s = response.latency_s if response.has_valid_timing else math.nan
    result = CallResult(call.id, outcome, response.status_code, latency_s, reply, response.body, usage, cost.usd, error)
    return result, reply_row, ServingRow(call.id, config.model, *serving)


def restore_result(call_id: int, request: CallRequest, stored: StoredReply) -> CallResult:
    """Return the result of the stored call `call_id`, which was made for `request`."""
    reply = request.protocol.read_reply(parse_events(stored.body))
    reply = _resolve_reply(stored.verdict, reply and replace(reply, finish_reason=stored.finish or reply.finish_reason))
    latency_s = math.nan if stored.latency_s is None else stored.latency_s
    return CallResult(call_id, stored.verdict, stored.status, latency_s, reply, stored.body)


def _resolve_reply(outcome: Verdict, reply: Reply | None) -> Reply:
    """Return `reply` if the call was answered, else an empty reply whose finish reason reflects `outcome`."""
    if outcome == "answered" and reply:
        return reply
    return Reply("", _FINISH_REASONS.get(outcome, "error"), {"role": "assistant", "content": ""})


def _resolve_terms(request: CallRequest, usage: Usage) -> BillingTerms:
    """Return the billing terms that the reply reports, completed from `request`."""
    terms = usage.terms
    if not terms.tool_counts and usage.output_tokens and request.unbounded_parts and has_implicit_search(request.body):
        terms = terms._replace(tool_counts=(("web_search", 1),))
    return terms._replace(service_tier=terms.service_tier or get_requested_tier(request.body))


def _compute_cost(config: Config, usage: Usage, tier: str | None, sent_at: float) -> CallCost:
    tokens = {name: getattr(usage, name) for name in (*TOKEN_COLUMNS, "cache_write_long_tokens")}
    reported_usd = math.nan if usage.reported_cost_usd is None else usage.reported_cost_usd
    published_price = find_published_price(config, sent_at)
    estimate_usd = compute_call_cost(published_price, tokens, tier=tier).usd if published_price else math.nan
    return compute_call_cost(
        config.price, tokens, tier=tier, sent_at=sent_at, reported_usd=reported_usd, estimate_usd=estimate_usd
    )


def _strip_to_text(message: JsonObject) -> JsonObject:
    return {"role": "assistant", "content": extract_visible_text(extract_text(message.get("content"))).strip()}


def _encode_body(body: JsonObject, *, sort_keys: bool = False) -> bytes:
    return json.dumps(body, ensure_ascii=False, sort_keys=sort_keys, separators=(",", ":")).encode(errors="replace")
