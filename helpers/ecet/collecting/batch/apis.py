"""OpenAI's and Anthropic's batch protocols. No request is retried here, because creation is not idempotent."""

import json
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx2

from ecet.collecting.protocols import PROTOCOLS
from ecet.collecting.protocols.common import JsonObject, filter_objects, get_object, parse_json
from ecet.collecting.response_classification import RawResponse, classify_response
from ecet.ledger.schema import BatchRow
from ecet.study.configs import Config, read_api_key

REQUEST_TIMEOUT_S = 600
_CONNECT_TIMEOUT_S = 20
_MAX_CLOCK_SKEW_S = 86_400
_ANTHROPIC_STATUS_CODES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class BatchError(Exception):
    """A request to the batch API failed, or a batch failed as a whole."""

    def __init__(self, response: RawResponse) -> None:
        self.response = response
        self.outcome, self.reason = classify_response(
            response, None, get_object(parse_json(response.body)).get("error")
        )


class BatchStatus(NamedTuple):
    has_ended: bool
    was_cancelled: bool
    success_count: int | None  # None if the provider does not report it
    failure: BatchError | None = None


class BatchApi(ABC):
    """The batch API at one config's URL. Close `client` after use."""

    PATH: str
    CURSOR_PARAMETER: str

    def __init__(self, config: Config) -> None:
        self._config, self._api_key = config, read_api_key(config)
        self._headers = config.headers | PROTOCOLS[config.protocol].build_headers(self._api_key)
        timeout = httpx2.Timeout(REQUEST_TIMEOUT_S, connect=_CONNECT_TIMEOUT_S)
        self.client = httpx2.AsyncClient(headers={"user-agent": "ecet"}, timeout=timeout, trust_env=not config.is_local)

    @abstractmethod
    async def upload_requests(self, bodies: dict[str, JsonObject]) -> str:
        """Upload `bodies`, which are keyed by custom_id. Return the file's id, or "" if the protocol has no files."""

    @abstractmethod
    async def create_batch(self, bodies: dict[str, JsonObject], file_id: str) -> str:
        """Create a batch, which the provider bills, and return its id."""

    @abstractmethod
    def is_candidate(self, batch: JsonObject, row: BatchRow) -> bool:
        """Return whether a listed `batch` can be that of `row`."""

    @abstractmethod
    def read_status(self, batch: JsonObject) -> BatchStatus: ...

    @abstractmethod
    async def download_results(self, batch: JsonObject) -> dict[str, RawResponse]:
        """Return the responses of an ended `batch` by custom_id."""

    async def fetch_batch(self, batch_id: str) -> JsonObject:
        return await self._fetch_object("GET", f"{self.PATH}/{quote(batch_id, safe='')}", "id")

    async def list_batches(self) -> AsyncIterator[JsonObject]:
        """Yield the account's batches, newest first."""
        cursor: JsonObject = {}
        while True:
            page = await self._fetch_object("GET", self.PATH, "data", params={"limit": 100} | cursor)
            for batch in (batches := filter_objects(page["data"])):
                yield batch
            previous_cursor, cursor = cursor, {"cursor": get_object(page.get("paging")).get("next_cursor")}  # Groq's
            if page.get("has_more") and batches and not cursor["cursor"]:
                cursor = {self.CURSOR_PARAMETER: batches[-1].get("id")}
            elif not cursor["cursor"]:
                return
            if cursor == previous_cursor:  # the server ignored it
                raise BatchError(RawResponse(body=json.dumps(page)))

    async def _fetch_object(self, method: str, path: str, required_field: str, **options: Any) -> JsonObject:
        text = await self._send_request(method, self._config.url + path, **options)
        if (fields := get_object(parse_json(text))).get(required_field) is None:
            raise BatchError(RawResponse(body=self._redact_key(text)))
        return fields

    async def _fetch_lines(self, url: str) -> list[JsonObject]:
        return filter_objects([parse_json(line) for line in (await self._send_request("GET", url)).split("\n")])

    async def _send_request(self, method: str, url: str, **options: Any) -> str:
        """Return the response body, or raise `BatchError`. A GET follows one redirect."""
        try:
            request = self.client.build_request(method, url, **options)
            response = await self._send_with_credentials(request)
            if method == "GET" and response.next_request:
                response = await self._send_with_credentials(
                    self.client.build_request(method, response.next_request.url)
                )
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            was_sent = not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
            cause = self._redact_key(str(error) or type(error).__name__)
            raise BatchError(RawResponse(transport_error=cause, was_sent=was_sent)) from None
        text = response.content.decode(errors="replace")
        if not response.is_success:
            raise BatchError(RawResponse(response.status_code, dict(response.headers), self._redact_key(text)))
        return text

    async def _send_with_credentials(self, request: httpx2.Request) -> httpx2.Response:
        """Send `request`, with the key and the account headers only if it is for the config's own origin."""
        config_url = httpx2.URL(self._config.url)
        if (request.url.scheme, request.url.netloc) == (config_url.scheme, config_url.netloc):
            request.headers.update(self._headers)
        return await self.client.send(request)

    def _build_response(self, status_code: Any, body: Any) -> RawResponse:
        """Return one request's response. Providers do not bill a request that failed in a batch."""
        text, is_success = json.dumps(body), status_code == 200
        status_code = status_code if type(status_code) is int else None
        text = text if is_success else self._redact_key(text)
        return RawResponse(status_code, body=text, has_valid_timing=False, was_sent=is_success, is_batch=True)

    def _redact_key(self, text: str) -> str:
        return text.replace(self._api_key, "[key removed]") if self._api_key else text


class OpenAiBatchApi(BatchApi):
    PATH, CURSOR_PARAMETER = "/batches", "after"

    @property
    def _endpoint(self) -> str:
        return f"{self._config.preset.batch_prefix}{PROTOCOLS[self._config.protocol].PATH}"

    async def upload_requests(self, bodies: dict[str, JsonObject]) -> str:
        lines = (
            {"custom_id": name, "method": "POST", "url": self._endpoint, "body": body} for name, body in bodies.items()
        )
        files = {"file": ("batch.jsonl", b"".join(_encode_json(line) + b"\n" for line in lines), "application/jsonl")}
        return str((await self._fetch_object("POST", "/files", "id", data={"purpose": "batch"}, files=files))["id"])

    async def create_batch(self, bodies: dict[str, JsonObject], file_id: str) -> str:
        fields = {"input_file_id": file_id, "endpoint": self._endpoint, "completion_window": "24h"}
        return str((await self._fetch_object("POST", self.PATH, "id", json=fields))["id"])

    def is_candidate(self, batch: JsonObject, row: BatchRow) -> bool:
        return batch.get("input_file_id") == row.file_id

    def read_status(self, batch: JsonObject) -> BatchStatus:
        status, counts = batch.get("status"), get_object(batch.get("request_counts"))
        total, count, failed = (counts.get(name) for name in ("total", "completed", "failed"))
        errors = filter_objects(get_object(batch.get("errors")).get("data")) or [{"message": status}]
        failure = BatchError(self._build_response(400, {"error": errors[0]})) if status == "failed" else None
        has_ended = status in ("completed", "failed", "expired", "cancelled")
        # In a completed batch every request has run, so one that the counts omit may be billed.
        count, failed = (value if type(value) is int else 0 for value in (count, failed))
        success_count = count if status != "completed" or 0 < count + failed == total else None
        return BatchStatus(has_ended, status == "cancelled", success_count, failure)

    async def download_results(self, batch: JsonObject) -> dict[str, RawResponse]:
        results = {}
        for file_id in filter(None, map(batch.get, ("error_file_id", "output_file_id"))):
            for line in await self._fetch_lines(f"{self._config.url}/files/{quote(str(file_id), safe='')}/content"):
                response = get_object(line.get("response"))
                body = response.get("body") or {"error": line.get("error")}
                results[str(line.get("custom_id"))] = self._build_response(response.get("status_code"), body)
        return results


class AnthropicBatchApi(BatchApi):
    PATH, CURSOR_PARAMETER = "/messages/batches", "after_id"

    async def upload_requests(self, bodies: dict[str, JsonObject]) -> str:
        return ""

    async def create_batch(self, bodies: dict[str, JsonObject], file_id: str) -> str:
        content = _encode_json({"requests": [{"custom_id": name, "params": body} for name, body in bodies.items()]})
        headers = {"content-type": "application/json"}
        return str((await self._fetch_object("POST", self.PATH, "id", content=content, headers=headers))["id"])

    def is_candidate(self, batch: JsonObject, row: BatchRow) -> bool:
        try:
            is_recent = datetime.fromisoformat(batch["created_at"]).timestamp() > row.sent_at - _MAX_CLOCK_SKEW_S
            return is_recent and sum(batch["request_counts"].values()) == row.call_count
        except KeyError, TypeError, ValueError, AttributeError:
            return True

    def read_status(self, batch: JsonObject) -> BatchStatus:
        count = get_object(batch.get("request_counts")).get("succeeded")
        has_ended, was_cancelled = batch.get("processing_status") == "ended", bool(batch.get("cancel_initiated_at"))
        return BatchStatus(has_ended, was_cancelled, count if type(count) is int else None)

    async def download_results(self, batch: JsonObject) -> dict[str, RawResponse]:
        # Behind a gateway, `results_url` is on another host, which gets no key.
        try:
            lines = await self._fetch_lines(
                f"{self._config.url}{self.PATH}/{quote(str(batch.get('id')), safe='')}/results"
            )
        except BatchError as error:
            if error.response.status_code != 404 or not batch.get("results_url"):
                raise
            lines = await self._fetch_lines(str(batch["results_url"]))
        return {str(line.get("custom_id")): self._read_result(get_object(line.get("result"))) for line in lines}

    def _read_result(self, result: JsonObject) -> RawResponse:
        if result.get("type") == "succeeded":
            return self._build_response(200, result.get("message"))
        envelope = get_object(result.get("error"))
        error = get_object(envelope.get("error")) or envelope or {"message": result.get("type")}
        return self._build_response(_ANTHROPIC_STATUS_CODES.get(str(error.get("type"))), {"error": error})


def _encode_json(value: JsonObject) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
