"""Execute one config's calls: rate limit, reserve budget, commit, send, record, and retry after an error."""

import asyncio
import math
import random
import time
from array import array
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from ecet.collecting.budget import Budget, BudgetExhausted, Reservation
from ecet.collecting.calls import CallRequest, CallResult, build_request, read_response, restore_result
from ecet.collecting.http_client import HttpClient, SuspensionDetector
from ecet.collecting.rate_limiter import CallSize, RateLimiter
from ecet.collecting.response_classification import RawResponse
from ecet.ledger.billing import PROBE_MAX_TOKENS, AnsweredCall, UsageStatistics
from ecet.ledger.schema import CallRow, RequestRow
from ecet.ledger.study_index import IndexedConfig
from ecet.ledger.writer import LedgerWriteError, LedgerWriter
from ecet.localization.catalog import Message
from ecet.study.billing_terms import parse_terms
from ecet.study.price_lists import find_max_price
from ecet.study.study_file import Study

CAP_PROBE_PROMPT = "Work out the first twenty primes and their sum, step by step."
HEALTH_PROBE_PROMPT = "Reply with the word OK."
INITIAL_BACKOFF_S = 0.5

_MAX_BACKOFF_S = 60
_FIRST_CALL_TIMEOUT_S = 30
_CAP_PROBE_DELAY_S = 3  # a shorter run gains nothing from more concurrency
_FAILURES_BEFORE_PROBE = 5
_MAX_RETRIES_IF_UNREACHABLE = 2
_RATE_LIMIT_TIMEOUT_PER_RETRY_S = 100  # rate-limit responses use this timeout instead of the retry count
_MAX_INLINE_BODY_CHARS = 200_000  # longer bodies are parsed in a thread


class TrialInterrupted(BaseException):
    """The trial must wait for another run. A BaseException, so that it passes a strategy's `except Exception`."""


class RunContext:
    """The state that all calls of one run share."""

    def __init__(self, study: Study, ledger: LedgerWriter, budget: Budget) -> None:
        self.study, self.ledger, self.budget = study, ledger, budget
        self.call_slots = asyncio.Semaphore(study.sampling.concurrency)
        self.rate_limiters: defaultdict[tuple[str, str | None], RateLimiter] = defaultdict(RateLimiter)
        self.executors: dict[int, CallExecutor] = {}  # by config id
        self.calls_in_flight: set[asyncio.Task[CallResult]] = set()
        self.latencies = array("f")
        self.stop_reason: Message | None = None
        self.notes: list[Message] = []
        self.started_at, self.suspension_detector = time.time(), SuspensionDetector()

    def stop_run(self, reason: Message) -> None:
        """Send no more calls. Calls in flight are already paid for, so they finish."""
        self.stop_reason = self.stop_reason or reason
        for executor in self.executors.values():
            executor.stop_calls()

    async def flush_ledger(self) -> bool:
        """Commit the pending rows and return True, or else stop the run."""
        if not (is_committed := await self.ledger.flush_rows()) and self.ledger.error:
            self.stop_run(self.ledger.error)
        return is_committed


class CallExecutor:
    def __init__(self, context: RunContext, indexed_config: IndexedConfig, statistics: UsageStatistics) -> None:
        config, self._sampling = indexed_config.config, context.study.sampling
        self.context, self.indexed_config, self._statistics = context, indexed_config, statistics
        self.transport = HttpClient(config, self._sampling.deadline_s, context.suspension_detector)
        self.stopped = asyncio.Event()
        self.stop_reason: Message | None = None  # None if the full run was stopped
        self.last_error: Message | None = None
        self._resolve_config = cache(partial(context.study.resolve_model_config, config))
        self._find_price = cache(lambda model: find_max_price(self._resolve_config(model), time.time()))
        self._rate_limiter = context.rate_limiters[config.url, config.key_variable]
        self._call_slots = asyncio.Semaphore(config.concurrency or self._sampling.concurrency)
        self._first_call_done: asyncio.Event | None = None
        self._health_lock, self._was_reached, self._consecutive_failures = asyncio.Lock(), False, 0

    def stop_calls(self, reason: Message | None = None) -> None:
        self.stop_reason = self.stop_reason or reason
        self.stopped.set()
        self._rate_limiter.release_waiters()

    def compute_reservation(self, request: CallRequest, extra_input_tokens: int = 0) -> Reservation:
        if extra_input_tokens:
            request = replace(request, max_input_tokens=request.max_input_tokens + extra_input_tokens)
        config, price = self.indexed_config.config, self._find_price(request.model)
        return self.context.budget.compute_reservation(config, request, price, self._statistics)

    def replay_call(self, call_id: int, request: CallRequest) -> CallResult:
        return restore_result(call_id, request, self.context.ledger.read_reply(call_id))

    async def execute_call(self, request: CallRequest) -> CallResult:
        """Send `request` with retries. Raise `TrialInterrupted` if the config or the run must stop."""
        is_unpriced = not self._find_price(request.model) and self._find_price(self.indexed_config.config.model)
        if is_unpriced and self._sampling.budget_usd is not None:
            self.stop_calls(Message("collecting.unpriced_model", model=request.model))
        # The first call is sent alone, so that an invalid key costs one request.
        if self._first_call_done is None:
            self._first_call_done = asyncio.Event()
        elif not self._first_call_done.is_set():
            await wait_for_event(self._first_call_done, _FIRST_CALL_TIMEOUT_S)
        try:
            await self._check_cap(request)
            result = await self._send_with_retries(request)
            await self._check_health(result)
            if result.outcome != "stop":
                return result
        except BudgetExhausted as error:
            self.context.stop_run(error.reason)
        except LedgerWriteError:
            assert self.context.ledger.error
            self.context.stop_run(self.context.ledger.error)
        finally:
            self._first_call_done.set()
        raise TrialInterrupted

    async def _check_cap(self, request: CallRequest) -> None:
        """Probe whether the provider enforces max_tokens, if uncapped reservations are limiting concurrency."""
        concurrency = self._sampling.concurrency
        if self._sampling.budget_usd is None or concurrency == 1 or self._statistics.is_cap_probed:
            return
        is_unbounded = request.unbounded_parts or self._statistics.has_overrun  # so the result would change nothing
        if is_unbounded or time.time() < self.context.started_at + _CAP_PROBE_DELAY_S:
            return
        reservation = self.compute_reservation(request)
        if reservation.held_usd > reservation.usd and not self.context.budget.can_spend(
            concurrency * reservation.held_usd
        ):
            self._statistics.is_cap_probed = True
            probe = build_request(self.indexed_config, CAP_PROBE_PROMPT, {"max_tokens": PROBE_MAX_TOKENS})
            await self._send_with_retries(probe)

    def _check_fees(self, request: CallRequest) -> None:
        """Under a budget, stop the config once the provider has run a tool whose fee is unknown."""
        if self._sampling.budget_usd is not None and (price := self._find_price(request.model)):
            tools = (tool for tier in self._statistics.unpriced_tiers for tool, _ in parse_terms(tier).tool_counts)
            if tool := next((tool for tool in tools if math.isnan(price.get_fee(tool))), None):
                self.stop_calls(Message("collecting.unpriced_tool", tool=tool))

    async def _check_health(self, result: CallResult) -> None:
        """After repeated failures, or an overflow before any reply, stop the config if a trivial request fails too."""
        self._consecutive_failures = 0 if result.is_final else self._consecutive_failures + 1
        async with self._health_lock:
            is_early_overflow = result.outcome == "overflow" and not self._statistics.reply_count
            if is_early_overflow or self._consecutive_failures >= _FAILURES_BEFORE_PROBE:
                probe = build_request(self.indexed_config, HEALTH_PROBE_PROMPT, {})
                probe_result, _ = await self._send_with_permit(probe)
                self._consecutive_failures = 0
                if probe_result.outcome != "answered":
                    self.stop_calls(Message("collecting.health_probe_failed", cause=result.error or ""))
                    raise TrialInterrupted

    async def _send_with_retries(self, request: CallRequest) -> CallResult:
        for retry_count in range(self._sampling.max_retries + 1):
            result, response = await self._send_with_permit(request)
            self._was_reached |= response.was_sent
            if result.is_final:
                break
            self.last_error = self._add_error_hint(result)
            if result.outcome == "stop" or (not self._was_reached and retry_count >= _MAX_RETRIES_IF_UNREACHABLE):
                self.stop_calls(self.last_error)
            if result.outcome != "retry" or retry_count == self._sampling.max_retries or response.was_relayed:
                break
            await wait_for_event(self.stopped, max(compute_backoff(retry_count), response.retry_after_s))
        return result

    def _add_error_hint(self, result: CallResult) -> Message | None:
        if result.status_code in (401, 403) and not self.indexed_config.config.key_variable:
            return Message("collecting.key_hint", cause=result.error)
        if result.status_code == 404 and self.indexed_config.config.protocol != "chat":
            return Message("collecting.protocol_hint", cause=result.error)
        return result.error

    async def _send_with_permit(self, request: CallRequest) -> tuple[CallResult, RawResponse]:
        """Send `request` when the rate limiter permits, and resend it after each rate-limit response."""
        limiter, timeout_s = self._rate_limiter, _RATE_LIMIT_TIMEOUT_PER_RETRY_S * self._sampling.max_retries
        queued_at, position = time.perf_counter(), next(limiter.queue_positions)
        async with self._call_slots, self.context.call_slots:
            while True:
                input_tokens, output_tokens = self._statistics.estimate_tokens(request.max_input_tokens)
                size = CallSize(1, input_tokens, output_tokens, request.max_output_tokens)
                if not (permit := await limiter.acquire_permit(position, request.model, size, self.stopped)):
                    raise TrialInterrupted
                result, response = await self._send_once(request, queued_at)
                limiter.update_from_headers(permit, response.headers)
                if result.outcome != "limited":
                    return result, response
                blocked_s = limiter.record_rejection(permit, response.body, response.retry_after_s)
                if blocked_s >= timeout_s or response.was_relayed:
                    return result, response

    async def _send_once(self, request: CallRequest, queued_at: float) -> tuple[CallResult, RawResponse]:
        """Reserve budget, commit the call, send it, record the response, and release the reservation."""
        reservation = await self.context.budget.reserve_call(partial(self.compute_reservation, request))
        cost_usd, is_billed = 0.0, False
        try:
            self._check_fees(request)
            if self.stopped.is_set():
                raise TrialInterrupted
            call = self.build_call_row(request, reservation, time.time(), time.perf_counter() - queued_at)
            self.context.ledger.add_row(RequestRow(request.request_hash, request.encoded_body.decode()))
            await self.context.ledger.write_call(call)
            cost_usd, is_billed = math.nan, True  # these values apply if the call is cancelled in flight
            response = await self.transport.send_request(request)
            await asyncio.sleep(0)  # let other received responses be timed before this one is parsed
            result, is_billed = await self.record_response(call, request, response)
            cost_usd = result.billed_usd
            return result, response
        finally:
            self.release_reservation(reservation, cost_usd, is_billed=is_billed)

    def release_reservation(self, reservation: Reservation, cost_usd: float, *, is_billed: bool) -> None:
        if math.isnan(cost_usd):
            self._statistics.assumed_costs.append(reservation.usd)
        self.context.budget.add_unknown_cost(self._statistics.raise_assumed_costs())
        self.context.budget.release_call(reservation, cost_usd, is_billed=is_billed)

    def build_call_row(self, request: CallRequest, reservation: Reservation, sent_at: float, queue_s: float) -> CallRow:
        return CallRow(
            id=self.context.ledger.allocate_call_id(),
            setup=request.config_id,
            task=request.task_id,
            trial=request.trial,
            request=request.request_hash,
            occurrence=request.occurrence,
            sent_at=sent_at,
            queue_s=queue_s,
            input_bound=request.max_input_tokens,
            output_cap=request.max_output_tokens,
            worst_usd=reservation.usd,
        )

    async def record_response(
        self, call: CallRow, request: CallRequest, response: RawResponse
    ) -> tuple[CallResult, bool]:
        """Write `response` to the ledger and the usage statistics. Return the result and whether it may be billed."""
        read = partial(read_response, call, request, response, self._resolve_config(request.model))
        result, row, serving = await asyncio.to_thread(read) if len(response.body) > _MAX_INLINE_BODY_CHARS else read()
        self.context.ledger.add_row(row)
        self.context.ledger.add_row(serving)
        if result.outcome == "answered" and not row.free:
            tokens = row.input_tokens or 0, row.output_tokens or 0, row.reasoning_tokens or 0
            costs = call.worst_usd, result.cost_usd, row.reported_usd or 0
            bounds, ending = (call.input_bound, call.output_cap), (result.reply.output_chars, serving.finish)
            self._statistics.record_call(AnsweredCall(*tokens, *bounds, *ending, serving.tier, *costs))
            if row.latency_s:
                self.context.latencies.append(row.latency_s)
        return result, not row.free


def compute_backoff(retry_count: int) -> float:
    return min(INITIAL_BACKOFF_S * 2**retry_count, _MAX_BACKOFF_S) * random.uniform(0.75, 1.25)


async def wait_for_event(event: asyncio.Event, timeout_s: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), timeout_s)
