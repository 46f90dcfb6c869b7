"""One batch, from its commit to its recorded results. Each step is committed, so that a later run can continue."""

import json
import math
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from ecet.collecting.batch.apis import REQUEST_TIMEOUT_S, AnthropicBatchApi, BatchError, OpenAiBatchApi
from ecet.collecting.budget import Reservation
from ecet.collecting.call_executor import CallExecutor, wait_for_event
from ecet.collecting.calls import CallRequest, CallResult, serialize_request
from ecet.collecting.protocols.common import JsonObject
from ecet.collecting.response_classification import RawResponse
from ecet.ledger.schema import BatchRow, CallRow, RequestRow, ServingRow
from ecet.localization.catalog import Message
from ecet.study.billing_terms import BATCH_TIER

INITIAL_POLL_INTERVAL_S = 0.25
# How long a new batch may be missing from the list. Providers do not document it.
LISTING_DELAY_S, LISTING_DELAY_PER_CALL_S = 20, 0.01

_MAX_POLL_INTERVAL_S, _POLL_BACKOFF_FACTOR = 60, 1.5
_ABANDON_VARIABLE = "ECET_ABANDON_BATCH"
# These are removed only when sending, so that a request has the same hash in a batch and in a live call.
_LIVE_ONLY_FIELDS = ("stream", "stream_options", "service_tier", "speed")
_SIZE_ERROR = re.compile(r"token.limit|enqueued|too.large|maximum.{0,20}(requests|size)", re.IGNORECASE)


class BatchCall(NamedTuple):
    row: CallRow
    request: CallRequest
    reservation: Reservation


class BatchJob:
    """Owns the reservations of `calls`. A call that has no entry in `results` at the end stays open in the ledger."""

    def __init__(
        self, executor: CallExecutor, row: BatchRow, calls: list[BatchCall], notify: Callable[[Message], None]
    ) -> None:
        self.executor, self.row, self.calls, self._notify = executor, row, calls, notify
        self.results: dict[int, CallResult] = {}  # by call id
        self.was_too_large = False
        self.retry_after_s: float | None = None  # set if the whole batch failed with a transient error
        self.success_count = 0
        self._config, self._context = executor.indexed_config.config, executor.context
        self._api = (AnthropicBatchApi if self._config.protocol == "messages" else OpenAiBatchApi)(self._config)
        self._open_calls = {f"{row.name}-{call.row.id}": call for call in calls}  # by custom_id
        self._unrelated_ids: set[str] = set()
        self._listing_delay_s = LISTING_DELAY_S + LISTING_DELAY_PER_CALL_S * row.call_count
        self._listed_by = min(time.time(), row.sent_at + 2 * REQUEST_TIMEOUT_S) + self._listing_delay_s

    async def run_batch(self, *, is_new: bool, should_wait: bool = True) -> None:
        try:
            if is_new:
                await self._submit_batch()
            elif self.row.file_id is None:  # the earlier run ended before creation
                await self._record_failure(Message("batch.not_run"))
            elif os.environ.get(_ABANDON_VARIABLE) == self.row.name:
                await self._record_failure(Message("batch.not_run"), may_be_billed=True)
            if self._open_calls and not should_wait:
                with suppress(BatchError):  # the next run checks again
                    await self._advance_batch()
            elif self._open_calls and not self.executor.stopped.is_set():
                key = "batch.waiting" if self.row.batch_id else "batch.searching"
                self._notify(Message(key, config=self._config.name, count=len(self._open_calls), id=self.row.batch_id))
                await self._wait_for_results()
        finally:
            for call in self._open_calls.values():
                self._context.budget.release_call(call.reservation, math.nan, is_billed=True)
            await self._api.client.aclose()

    async def _submit_batch(self) -> None:
        ledger = self._context.ledger
        for call in self.calls:
            ledger.add_row(RequestRow(call.request.request_hash, call.request.encoded_body.decode()))
            ledger.add_row(call.row)
        if not await self._commit_row():
            return
        bodies = {custom_id: self._build_body(call.request) for custom_id, call in self._open_calls.items()}
        try:
            file_id = await self._api.upload_requests(bodies)
        except BatchError as error:
            return await self._handle_rejection(error)
        for call in self.calls:  # marks the call as pending, at the batch price
            ledger.add_row(ServingRow(call.row.id, call.request.model, None, None, BATCH_TIER, None, None))
        if not await self._commit_row(file_id=file_id) or self.executor.stopped.is_set():
            return await self._record_failure(Message("batch.not_run"))
        try:
            await self._commit_row(batch_id=await self._api.create_batch(bodies, file_id))
        except BatchError as error:
            status_code = error.response.status_code or 0
            if not error.response.was_sent or (300 <= status_code < 500 and status_code not in (408, 409)):
                return await self._handle_rejection(error)
            # A gateway can send any other error after it has forwarded the request.
            self._listed_by = time.time() + (0 if status_code == 529 else self._listing_delay_s)
            self.executor.last_error = error.reason

    async def _wait_for_results(self) -> None:
        interval_s, failure_count = INITIAL_POLL_INTERVAL_S, 0
        while self._open_calls and not self.executor.stopped.is_set():
            retry_after_s = 0.0
            try:
                await self._advance_batch()
                failure_count = 0
            except BatchError as error:
                failure_count, retry_after_s = failure_count + 1, error.response.retry_after_s
                if failure_count > self._context.study.sampling.max_retries:
                    key = "batch.unreadable" if self.row.batch_id else "batch.undecidable"
                    values = {"count": len(self._open_calls), "assignment": f"{_ABANDON_VARIABLE}={self.row.name}"}
                    self.executor.stop_calls(Message(key, id=self.row.batch_id, cause=error.reason, **values))
            if self._open_calls:
                await wait_for_event(self.executor.stopped, max(interval_s, retry_after_s))
                interval_s = min(interval_s * _POLL_BACKOFF_FACTOR, _MAX_POLL_INTERVAL_S)

    async def _advance_batch(self) -> None:
        if not self.row.batch_id:
            await self._find_batch()
        if self.row.batch_id:
            await self._check_batch()

    async def _find_batch(self) -> None:
        """Search for the batch after a lost creation response. Without a file id, only its results identify it."""
        is_listing_complete, has_running_candidate, last_error = time.time() >= self._listed_by, False, None
        async for batch in self._api.list_batches():
            if (batch_id := str(batch.get("id"))) in self._unrelated_ids or not self._api.is_candidate(batch, self.row):
                continue
            if not (self.row.file_id or self._api.read_status(batch).has_ended):
                has_running_candidate = True
                continue
            try:
                results = {} if self.row.file_id else await self._api.download_results(batch)
                if self.row.file_id or self._open_calls.keys() & results.keys():
                    await self._commit_row(batch_id=batch_id)
                    return
                _require_results(self.row.call_count - len(results))
                self._unrelated_ids.add(batch_id)
            except BatchError as error:
                last_error = error
        if last_error and not has_running_candidate:
            raise last_error
        if is_listing_complete and not has_running_candidate:
            self.retry_after_s = 0
            await self._record_failure(self.executor.last_error or Message("batch.not_run"))

    async def _check_batch(self) -> None:
        batch = await self._api.fetch_batch(str(self.row.batch_id))
        status = self._api.read_status(batch)
        self.success_count = status.success_count or 0
        if not status.has_ended:
            return
        results = await self._api.download_results(batch)
        await self._record_results(results)
        if self._open_calls:  # a missing result may have been billed, unless all the successes are accounted for
            expected_count = self.row.call_count if status.success_count is None else status.success_count
            _require_results(expected_count - sum(result.status_code == 200 for result in results.values()))
        if status.failure:
            return await self._handle_rejection(status.failure)
        await self._record_failure(Message("batch.not_run"))
        if status.was_cancelled:  # whoever cancelled it does not expect new charges
            self.executor.stop_calls(Message("batch.cancelled", id=self.row.batch_id))

    async def _handle_rejection(self, error: BatchError) -> None:
        """Record that no open call has run. The error is never a request's own outcome, such as a context overflow."""
        is_size_error = error.response.status_code == 413 or _SIZE_ERROR.search(error.response.body)
        if is_size_error and self.row.call_count > 1:
            self.was_too_large, self.retry_after_s = True, error.response.retry_after_s
        elif error.outcome in ("retry", "limited"):
            self.retry_after_s = error.response.retry_after_s
        else:
            key = "batch.no_route" if error.response.status_code in (404, 405) else "batch.rejected"
            self.executor.stop_calls(Message(key, cause=error.reason))
        await self._record_failure(error.reason)

    async def _record_failure(self, reason: Message | None, *, may_be_billed: bool = False) -> None:
        """Close the open calls with a transient error."""
        response = RawResponse(
            transport_error=str(reason), has_valid_timing=False, was_sent=may_be_billed, is_batch=True
        )
        await self._record_results(dict.fromkeys(self._open_calls, response))

    async def _record_results(self, responses: dict[str, RawResponse]) -> None:
        for custom_id in [custom_id for custom_id in self._open_calls if custom_id in responses]:
            row, request, reservation = self._open_calls[custom_id]
            self.results[row.id], is_billed = await self.executor.record_response(row, request, responses[custom_id])
            self.executor.release_reservation(reservation, self.results[row.id].billed_usd, is_billed=is_billed)
            del self._open_calls[custom_id]

    async def _commit_row(self, **changes: Any) -> bool:
        self.row = self.row._replace(**changes)
        self._context.ledger.add_row(self.row)
        return await self._context.flush_ledger()

    def _build_body(self, request: CallRequest) -> JsonObject:
        body = json.loads(serialize_request(request, self._config))
        return {name: value for name, value in body.items() if name not in _LIVE_ONLY_FIELDS}


def _require_results(missing_count: int) -> None:
    if missing_count > 0:
        raise BatchError(RawResponse(transport_error=str(Message("batch.missing_results", count=missing_count))))
