"""The HTTP transport: one timed request, without retries. Errors are returned in the response, not raised."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import aiohttp
import httpx2
import openai

from ecet.collecting.calls import CallRequest, serialize_request
from ecet.collecting.protocols.common import parse_events
from ecet.collecting.response_classification import RawResponse
from ecet.study.configs import Config, read_api_key

_CONNECT_TIMEOUT_S = 20
_MIN_SUSPENSION_S = 1
_MIN_REAL_KEY_LENGTH = 12  # local servers accept placeholder keys such as EMPTY, which a reply may contain
_COMMON_HEADERS = {"content-type": "application/json", "accept-encoding": "identity", "user-agent": "ecet"}
_UNSENT_ERRORS = (
    *(aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError),
    *(aiohttp.ClientHttpProxyError, aiohttp.ClientConnectionResetError),  # the last is raised by a write
)


class SuspensionDetector:
    """Detects process suspension from gaps between frequent heartbeats. Uses wall time, which includes sleep."""

    def __init__(self) -> None:
        self._heartbeat_at, self._resumed_at = time.time(), 0.0

    def record_heartbeat(self) -> None:
        if (now := time.time()) - self._heartbeat_at > _MIN_SUSPENSION_S:
            self._resumed_at = now
        self._heartbeat_at = now

    def is_timing_valid(self, started_at: float) -> bool:
        """Return whether an operation that began at `started_at` ended now, and not during a suspension."""
        self.record_heartbeat()
        return not (started_at < self._resumed_at > self._heartbeat_at - _MIN_SUSPENSION_S)

    @asynccontextmanager
    async def set_timeout(self, timeout_s: float) -> AsyncIterator[None]:
        """Raise TimeoutError after `timeout_s`. After a suspension, first allow time to read buffered data."""
        loop, started_at = asyncio.get_running_loop(), time.time()

        def schedule_expiry() -> None:
            timeout.reschedule(loop.time() + (0 if self.is_timing_valid(started_at) else _MIN_SUSPENSION_S))

        async with asyncio.timeout(None) as timeout:
            timer = loop.call_later(timeout_s, schedule_expiry)
            try:
                yield
            finally:
                timer.cancel()


@dataclass(slots=True)
class _Transfer:
    """The state of one request in flight."""

    request: CallRequest
    response: RawResponse
    received: bytearray
    started_at: float
    processed_size: int = 0
    reply_text: str = ""


_current_transfer: ContextVar[_Transfer] = ContextVar("current_transfer")


class HttpClient:
    """Sends one config's requests, and removes its API key from the responses."""

    def __init__(self, config: Config, timeout_s: float, suspension_detector: SuspensionDetector) -> None:
        self._config, self._url, self._api_key = config, config.url, read_api_key(config)
        self._timeout_s, self._suspension_detector = timeout_s, suspension_detector
        # At 64 concurrent calls, openai's default transport adds about four times as much to the recorded latency.
        http_client = openai.DefaultAioHttpClient(
            follow_redirects=False,
            trust_env=not config.is_local,  # local traffic must not go through a proxy
            limits=httpx2.Limits(max_connections=2048, keepalive_expiry=4),
            event_hooks={"request": [self._replace_headers]},
        )
        http_client.headers.clear()
        # Connecting must time out before the deadline, or an unreachable server would count as a slow model.
        timeout = httpx2.Timeout(None, connect=min(_CONNECT_TIMEOUT_S, 0.9 * timeout_s))
        self._client = openai.AsyncOpenAI(
            api_key="unused", base_url=config.url, http_client=http_client, max_retries=0, timeout=timeout
        )
        # openai deep-copies the default of every option that a request omits.
        self._options: openai.RequestOptions = {"max_retries": 0, "timeout": timeout, "headers": {}, "params": {}}

    async def send_request(self, request: CallRequest) -> RawResponse:
        response, sent_at = RawResponse(), time.time()
        _current_transfer.set(transfer := _Transfer(request, response, bytearray(), time.perf_counter()))
        try:
            async with self._suspension_detector.set_timeout(self._timeout_s):
                await self._run_transfer(transfer)
        except (openai.APIError, httpx2.HTTPError, aiohttp.ClientError) as error:
            response.transport_error = self._redact_key(str(error.__cause__ or error) or type(error).__name__, request)
            response.was_sent = response.status_code is not None or not _is_unsent_error(error)
        except TimeoutError:
            response.timed_out = True
        response.latency_s = time.perf_counter() - transfer.started_at
        response.body = self._redact_key(transfer.received.decode(errors="replace"), request)
        response.has_valid_timing = self._suspension_detector.is_timing_valid(sent_at)
        return response

    async def close_connections(self) -> None:
        await self._client.close()

    async def _replace_headers(self, http_request: httpx2.Request) -> None:
        """Set all headers, because openai adds values from OPENAI_* variables for any host. Then restart the timer."""
        transfer = _current_transfer.get()
        framing = {"host": http_request.url.netloc.decode(), "content-length": str(len(http_request.content))}
        headers = _COMMON_HEADERS | self._config.headers | transfer.request.protocol.build_headers(self._api_key)
        http_request.headers = httpx2.Headers(framing | headers | transfer.request.headers)
        transfer.started_at = time.perf_counter()

    async def _run_transfer(self, transfer: _Transfer) -> None:
        request, response = transfer.request, transfer.response
        url, content = self._url + request.protocol.PATH, serialize_request(request, self._config)
        try:
            stream = await self._client.post(
                url, cast_to=httpx2.Response, content=content, options=self._options, stream=True
            )
        except openai.APIStatusError as error:
            stream = error.response
        response.status_code, response.headers = stream.status_code, dict(stream.headers.items())
        is_event_stream = stream.is_success and "event-stream" in response.headers.get("content-type", "")
        relay = request.relay if is_event_stream else None
        try:
            async for data in stream.aiter_bytes():
                transfer.received += data
                awaits_answer = request.body.get("stream") and response.first_answer_s is None
                # Only complete lines are processed, so that no event or key is split.
                if (relay or awaits_answer) and (end := transfer.received.rfind(b"\n", transfer.processed_size) + 1):
                    lines = transfer.received[transfer.processed_size : end].decode(errors="replace")
                    transfer.processed_size = end
                    if awaits_answer:
                        _record_first_tokens(transfer, lines)
                    if relay:
                        response.was_relayed = True
                        relay(self._redact_key(lines, request))
        finally:
            await stream.aclose()

    def _redact_key(self, text: str, request: CallRequest) -> str:
        api_key = self._api_key
        if api_key and (len(api_key) >= _MIN_REAL_KEY_LENGTH or not request.protocol.read_reply(parse_events(text))):
            for encoded_key in (api_key, json.dumps(api_key)[1:-1].replace("/", "\\/")):
                text = text.replace(encoded_key, "[key removed]")
        return text


def _record_first_tokens(transfer: _Transfer, lines: str) -> None:
    """Record the time of the first token of any kind, and of the first one outside reasoning, from new `lines`."""
    response, elapsed_s = transfer.response, time.perf_counter() - transfer.started_at
    for event in parse_events(lines):
        has_token, text = transfer.request.protocol.read_delta(event)
        if has_token and response.first_token_s is None:
            response.first_token_s = elapsed_s
        transfer.reply_text += text
    text = transfer.reply_text
    if (text.partition("</think>")[2] if text.lstrip().startswith("<think>") else text).strip():
        response.first_answer_s = elapsed_s


def _is_unsent_error(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, _UNSENT_ERRORS) or _is_unsent_error(error.__cause__))
