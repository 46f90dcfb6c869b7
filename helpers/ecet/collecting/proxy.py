"""The loopback server through which a user's program makes its calls. Each trial has its own API key."""

import asyncio
import math
import re
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any

from aiohttp import web

from ecet.collecting.call_executor import CallExecutor, TrialInterrupted
from ecet.collecting.calls import CallRequest, CallResult, wrap_body
from ecet.collecting.chat import Chat
from ecet.collecting.protocols import PROTOCOLS, chat_completions, messages, responses
from ecet.collecting.protocols.common import JsonObject, get_object, parse_events, parse_json
from ecet.collecting.replay import remove_session_ids
from ecet.collecting.response_classification import is_request_error
from ecet.localization.catalog import Message, format_message

_MAX_REQUEST_BYTES = 64 * 2**20
_CAP_FIELDS = ("max_output_tokens", "max_completion_tokens", "max_tokens")
_TOKEN_COUNTERS = {"/messages/count_tokens": messages, "/responses/input_tokens": responses}
_MAX_HARMLESS_DELAY_S = 0.25
_FORWARDED_HEADER = re.compile("anthropic-(beta|version|workspace-id)|openai-beta", re.IGNORECASE)


@dataclass(slots=True)
class _ProxiedCall:
    request_hash: str
    connection: web.Request
    task: asyncio.Task[CallResult | None] = field(init=False)
    delay_s: float = 0.0  # time in queues and backoff
    is_delivered: bool = False

    @property
    def is_abandoned(self) -> bool:
        """Whether the program disconnected before it received any of the response."""
        transport = self.connection.transport
        return not self.is_delivered and (not transport or transport.is_closing())


class ProxySession:
    """One trial's connection to the proxy. Time with no call in flight counts as the program's own latency."""

    def __init__(self, chat: Chat, executor: CallExecutor, key_prefix: str, on_call: Callable[[], None]) -> None:
        self.api_key = key_prefix + secrets.token_urlsafe(24)
        self.stop_reason: str | None = None  # set when the program must be killed
        self.refusal: Message | None = None  # set when the proxy cannot serve a request
        self.calls: list[_ProxiedCall] = []
        self._chat, self._executor, self._on_call = chat, executor, on_call
        self._indexed_config, self._suspension_detector = executor.indexed_config, executor.context.suspension_detector
        self._open_call_count, self._idle_since, self._history_tokens = 0, time.time(), 0
        self._fault_counts: Counter[str] = Counter()  # by hash: failed requests that the program has not repeated
        self._was_rejected = False  # a program may recover from a 4xx by changing its request

    @property
    def has_fault(self) -> bool:
        """Whether the program lacked a response because of the provider or the collector. Wait for `calls` first."""
        was_delayed = any(call.is_abandoned and call.delay_s > _MAX_HARMLESS_DELAY_S for call in self.calls)
        return was_delayed or self._was_rejected or self._fault_counts.total() > 0

    @property
    def elapsed_s(self) -> float:
        return self._chat.elapsed_s + (0 if self._open_call_count else time.time() - self._idle_since)

    def record_program_time(self) -> None:
        if not self._open_call_count:
            is_valid = self._suspension_detector.is_timing_valid(self._idle_since)
            self._chat.add_latency(time.time() - self._idle_since if is_valid else math.nan, self._chat.elapsed_s)
            self._idle_since = time.time()

    def build_request(self, protocol: Any, body: JsonObject) -> CallRequest:
        """Return the request for a program's `body`, adding max_tokens if absent and usage reporting to a stream."""
        config = self._indexed_config.config
        if not (caps := _get_positive_integers(body, _CAP_FIELDS)):
            cap_field = {responses: "max_output_tokens", messages: "max_tokens"}.get(protocol)
            caps = [config.max_tokens]
            body = body | {cap_field or config.max_tokens_field: config.max_tokens}
        if protocol is chat_completions and body.get("stream"):
            body = body | {"stream_options": get_object(body.get("stream_options")) | {"include_usage": True}}
        choice_count = max(_get_positive_integers(body, ("n", "best_of")), default=1)
        request = wrap_body(self._indexed_config.id, protocol, body["model"], body, max(caps) * choice_count)
        if body.get("previous_response_id"):
            request = replace(request, max_input_tokens=request.max_input_tokens + self._history_tokens)
        self._history_tokens += len(request.encoded_body) + request.max_output_tokens
        return request

    def start_call(self, request: CallRequest, connection: web.Request) -> _ProxiedCall:
        """Send `request`, unless it is the program's retry of a call that it abandoned, which is already paid for."""
        stable_body = remove_session_ids(request.body)
        request_hash = wrap_body(request.config_id, request.protocol, request.model, stable_body, 1).request_hash
        for call in self.calls:
            if call.request_hash == request_hash and call.is_abandoned:
                call.connection = connection
                return call
        self.calls.append(call := _ProxiedCall(request_hash, connection))
        call.task = asyncio.create_task(self._send_request(request, call))
        return call

    async def count_tokens(self, request: CallRequest) -> web.Response:
        """Forward a token-counting request. It generates nothing, so it is neither stored nor counted as a call."""
        self._fault_counts -= Counter([request.request_hash])
        response = await self._executor.transport.send_request(request)
        status_code = 503 if response.transport_error or response.timed_out else response.status_code or 503
        if status_code >= 300:
            self._executor.last_error = Message("collecting.token_count_failed", status_code=status_code)
            is_rejection = status_code < 500 and status_code != 429 and is_request_error(status_code, response.body)
            self._record_failure(request.request_hash, is_rejection=is_rejection)
        return web.Response(status=status_code, text=response.body, content_type="application/json")

    async def _send_request(self, request: CallRequest, call: _ProxiedCall) -> CallResult | None:
        self.record_program_time()
        if self.elapsed_s > self._indexed_config.deadline_s:  # the program is about to be killed
            return None
        self._on_call()
        self._open_call_count += 1
        self._fault_counts -= Counter([call.request_hash])
        started_at = time.perf_counter()
        try:
            # Released versions hashed the session ids too.
            result = await self._chat.send_request(
                replace(request, request_hash=call.request_hash), request.request_hash
            )
        except (TrialInterrupted, RuntimeError) as error:  # RuntimeError: too many calls
            self.stop_reason = str(error)
            return None
        finally:
            self._open_call_count, self._idle_since = self._open_call_count - 1, time.time()
        call.delay_s, self._was_rejected = time.perf_counter() - started_at - result.latency_s, False
        if not result.is_final:
            is_rejection = result.outcome == "rejected" and is_request_error(result.status_code, result.body)
            self._record_failure(call.request_hash, is_rejection=is_rejection)
        return result

    def _record_failure(self, request_hash: str, *, is_rejection: bool) -> None:
        self._was_rejected = is_rejection
        self._fault_counts[request_hash] += not is_rejection


class ProxyServer:
    def __init__(self) -> None:
        self.url = ""
        self._sessions: dict[str, ProxySession] = {}  # by API key
        application = web.Application(client_max_size=_MAX_REQUEST_BYTES)
        application.router.add_route("*", "/{path:.*}", self._handle_request)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)

    async def start_server(self) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def stop_server(self) -> None:
        await self._runner.cleanup()

    @contextmanager
    def register_session(self, session: ProxySession) -> Iterator[None]:
        self._sessions[session.api_key] = session
        try:
            yield
        finally:
            del self._sessions[session.api_key]

    async def _handle_request(self, incoming: web.Request) -> web.StreamResponse:
        body = get_object(parse_json((await incoming.read()).decode(errors="replace")))
        api_keys = incoming.headers.get("x-api-key", ""), incoming.headers.get("authorization", "").rpartition(" ")[2]
        if not (session := next(filter(None, map(self._sessions.get, api_keys)), None)):
            return _build_error_response(401, "invalid_key")
        path = incoming.path.removeprefix("/v1")
        protocol = {item.PATH: item for item in PROTOCOLS.values()}.get(path) or _TOKEN_COUNTERS.get(path)
        if incoming.method != "POST" or path.startswith("/api/"):  # a client's probe or telemetry
            return _build_error_response(404, "unknown_route")
        if not protocol or not isinstance(body.get("model"), str) or any(map(body.get, responses.UNBOUNDED_FIELDS)):
            status_code, key = (400, "invalid_body") if protocol else (404, "unknown_route")
            session.refusal = Message("collecting.request_refused", path=path, cause=Message(f"collecting.proxy.{key}"))
            return _build_error_response(status_code, key)
        headers = {name.lower(): value for name, value in incoming.headers.items() if _FORWARDED_HEADER.fullmatch(name)}
        if path in _TOKEN_COUNTERS:
            counter: Any = SimpleNamespace(**vars(protocol) | {"PATH": path})
            return await session.count_tokens(replace(wrap_body(0, counter, body["model"], body, 1), headers=headers))
        request = replace(session.build_request(protocol, body), headers=headers)
        return await _forward_request(incoming, session, request, body)


async def _forward_request(
    incoming: web.Request, session: ProxySession, request: CallRequest, original_body: JsonObject
) -> web.StreamResponse:
    """Send `request` and return the provider's response to the program, relaying a stream as it arrives."""
    chunks: asyncio.Queue[str | None] = asyncio.Queue()
    call = session.start_call(replace(request, relay=chunks.put_nowait), incoming)
    call.task.add_done_callback(lambda _: chunks.put_nowait(None))
    # A usage event has no choices, which a program that did not request it may not handle.
    has_added_usage = request.body.get("stream_options") != original_body.get("stream_options")
    filter_events = _remove_usage_events if has_added_usage else str
    stream = web.StreamResponse(headers={"content-type": "text/event-stream"})
    with suppress(ConnectionError):  # the call is billed, so it continues if the program disconnects
        while (chunk := await chunks.get()) is not None:
            await stream.prepare(incoming)
            await stream.write(filter_events(chunk).encode())
            call.is_delivered = True
    result = await call.task
    call.is_delivered |= not (stream.prepared or call.is_abandoned)
    if stream.prepared:
        if result and result.status_code and result.outcome == "retry" and incoming.transport:
            incoming.transport.abort()  # so that the program does not accept a partial reply as complete
        return stream
    if not (result and result.status_code):
        return _build_error_response(503, "call_failed")
    if result.body.lstrip()[:1] in "{[" or not original_body.get("stream"):
        return web.Response(status=result.status_code, text=result.body, content_type="application/json")
    return web.Response(status=result.status_code, text=filter_events(result.body), content_type="text/event-stream")


def _get_positive_integers(body: JsonObject, names: tuple[str, ...]) -> list[int]:
    return [body[name] for name in names if type(body.get(name)) is int and body[name] > 0]


def _remove_usage_events(text: str) -> str:
    def is_usage_event(line: str) -> bool:
        events = parse_events(line) if '"usage"' in line else []
        return any(event.get("usage") and not event.get("choices") for event in events)

    return "\n".join(line for line in text.split("\n") if not is_usage_event(line))


def _build_error_response(status_code: int, key: str) -> web.Response:
    error = {"type": "ecet_meter", "message": format_message(f"collecting.proxy.{key}")}
    return web.json_response({"type": "error", "error": error}, status=status_code)
