"""A loopback server for OpenAI's and Anthropic's batch APIs, which also takes live calls."""

import json
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

from support.provider import PRICE, Call, build_completion, build_error_response
from support.provider_protocols import CONVERTERS, MultiProtocolProvider

_ERROR_TYPES = {400: "invalid_request_error", 429: "rate_limit_error", 500: "api_error", 529: "overloaded_error"}
_ROUTES = {
    ("POST", r"/files"): "upload",
    ("POST", r"(?:/messages)?/batches"): "create",
    ("GET", r"(?:/messages)?/batches"): "list",
    ("GET", r"(?:/messages)?/batches/(\w+)"): "poll",
    ("GET", r"/files/([\w-]+)/content"): "download",
    ("GET", r"/messages/batches/(\w+)/results"): "download",
}


@dataclass
class Batch:
    id: str
    size: int
    file_id: str | None = None  # None at Anthropic
    endpoint: str = ""
    success_count: int = 0
    status: str = "completed"  # OpenAI's, once it has ended
    errors: list = field(default_factory=list)
    is_running: bool = False
    created_at: float = field(default_factory=time.time)


class BatchProvider(MultiProtocolProvider):
    """A batch is run and billed at half price when it is created.

    In a batch, `handler` may also return "expired", or a status code and a message. `before_step(step, request)` and
    `after_step(step, response)` may return a replacement for the response, or `ConnectionError`.
    """

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.batches, self.files, self.batch_calls, self.batch_usage, self.steps = [], {}, [], [], []
        self.before_step = self.after_step = self.on_batch = lambda *arguments: None
        self.page_size, self.results_origin = 2, None

    @property
    def bill_usd(self):
        costs = (
            u["prompt_tokens"] * PRICE["input"] + u["completion_tokens"] * PRICE["output"] for u in self.batch_usage
        )
        return super().bill_usd + sum(costs) / 2e6

    @property
    def batch_sizes(self):
        return [batch.size for batch in self.batches]

    async def _create_server(self):
        def build_request(message, payload, protocol, writer, task):
            return web.BaseRequest(message, payload, protocol, writer, task, self._loop, client_max_size=2**30)

        return web.Server(self._handle_request, request_factory=build_request, access_log=None)

    async def _handle_request(self, request):
        for (method, pattern), step in _ROUTES.items():
            if method == request.method and (match := re.fullmatch(f"/v1{pattern}", request.path)):
                self.steps.append(step)
                if (response := self.before_step(step, request)) is None:
                    response = await getattr(self, f"_handle_{step}")(request, *match.groups())
                    replacement = self.after_step(step, response)
                    response = response if replacement is None else replacement
                return await self._build_response(request, response)
        return await super()._handle_request(request)

    async def _handle_upload(self, request):
        form = await request.post()
        assert form["purpose"] == "batch" and form["file"].filename.endswith(".jsonl")
        with form["file"].file as file:
            self.files[file_id := f"file-{len(self.files)}"] = content = file.read()
        fields = {"object": "file", "bytes": len(content), "created_at": 0, "purpose": "batch", "status": "processed"}
        return web.json_response(fields | {"id": file_id, "filename": form["file"].filename})

    async def _handle_create(self, request):
        fields = await request.json()
        if "requests" in fields:
            bodies = {item["custom_id"]: item["params"] for item in fields["requests"]}
            assert len(bodies) == len(fields["requests"]) and "anthropic-version" in request.headers
            batch = self.add_batch(bodies)
        else:
            lines = [json.loads(line) for line in self.files[fields["input_file_id"]].splitlines()]
            assert {(line["method"], line["url"]) for line in lines} == {("POST", fields["endpoint"])}
            assert fields["completion_window"] == "24h"
            bodies = {line["custom_id"]: line["body"] for line in lines}
            batch = self.add_batch(bodies, fields["input_file_id"], fields["endpoint"])
        return web.json_response(self._describe_batch(batch, has_ended=False))

    def add_batch(self, bodies, file_id=None, endpoint="/v1/messages"):
        self.batches.append(batch := Batch(f"batch_{len(self.batches)}", len(bodies), file_id, endpoint))
        self.on_batch(batch)
        for custom_id, body in reversed(bodies.items()) if batch.status != "failed" else ():
            assert re.fullmatch(r"[\w-]{1,64}", custom_id, re.ASCII) and not body.get("stream")
            self.batch_calls.append(call := Call(len(self.batch_calls), endpoint, {}, body))
            reply = self.handler(call)
            if is_success := reply != "expired" and not isinstance(reply, tuple):
                reply = build_completion(reply) if isinstance(reply, str) else reply
                self.batch_usage.append(reply["usage"])
                reply = CONVERTERS[endpoint.rpartition("/")[2]][0](reply)
                batch.success_count += 1
            line = {"custom_id": custom_id} | (_build_openai_line if file_id else _build_anthropic_line)(reply)
            name = batch.id if is_success or not file_id else f"{batch.id}-errors"
            self.files.setdefault(name, bytearray()).extend(json.dumps(line).encode() + b"\n")
        return batch

    async def _handle_list(self, request):
        batches = self.batches[::-1]
        cursor = request.query.get("after_id" if "messages" in request.path else "after")
        start = [batch.id for batch in batches].index(cursor) + 1 if cursor else 0
        data = [self._describe_batch(batch, not batch.is_running) for batch in batches[start : start + self.page_size]]
        ids = {"first_id": data[0]["id"], "last_id": data[-1]["id"]} if data else {}
        return web.json_response({"object": "list", "data": data, "has_more": start + len(data) < len(batches)} | ids)

    async def _handle_poll(self, request, batch_id):
        [batch] = (batch for batch in self.batches if batch.id == batch_id)
        return web.json_response(self._describe_batch(batch, not batch.is_running))

    async def _handle_download(self, request, name):
        return web.Response(body=bytes(self.files[name])) if name in self.files else build_error_response(404, "gone")

    def _describe_batch(self, batch, has_ended):
        successes, failures = has_ended * batch.success_count, has_ended * (batch.size - batch.success_count)
        if batch.file_id:
            files = {"output_file_id": batch.id, "error_file_id": f"{batch.id}-errors"}
            return {key: name if has_ended and name in self.files else None for key, name in files.items()} | {
                "id": batch.id,
                "object": "batch",
                "endpoint": batch.endpoint,
                "input_file_id": batch.file_id,
                "completion_window": "24h",
                "created_at": int(batch.created_at),
                "status": batch.status if has_ended else "in_progress",
                "errors": {"object": "list", "data": batch.errors} if batch.errors else None,
                "request_counts": {"total": batch.size, "completed": successes, "failed": failures},
            }
        created_at = datetime.fromtimestamp(batch.created_at, UTC).isoformat().replace("+00:00", "Z")
        counts = {"processing": batch.size - successes - failures, "succeeded": successes, "errored": failures}
        return {
            "id": batch.id,
            "type": "message_batch",
            "created_at": created_at,
            "expires_at": created_at,
            "cancel_initiated_at": created_at if batch.status == "cancelled" else None,
            "processing_status": "ended" if has_ended else "in_progress",
            "request_counts": counts | {"canceled": 0, "expired": 0},
            "results_url": f"{self.results_origin or self.url}/messages/batches/{batch.id}/results"
            if has_ended
            else None,
        }


def _build_openai_line(reply):
    if reply == "expired":
        return {"id": "line", "response": None, "error": {"code": "batch_expired", "message": "The window expired."}}
    if isinstance(reply, tuple):
        status_code, body = reply[0], {"error": {"type": _ERROR_TYPES[reply[0]], "message": reply[1]}}
    else:
        status_code, body = 200, reply | {"service_tier": "default"}
    return {"id": "line", "response": {"status_code": status_code, "request_id": "r", "body": body}, "error": None}


def _build_anthropic_line(reply):
    if reply == "expired":
        return {"result": {"type": "expired"}}
    if isinstance(reply, tuple):
        error = {"type": "error", "error": {"type": _ERROR_TYPES[reply[0]], "message": reply[1]}}
        return {"result": {"type": "errored", "error": error}}
    return {"result": {"type": "succeeded", "message": reply | {"usage": reply["usage"] | {"service_tier": "batch"}}}}
