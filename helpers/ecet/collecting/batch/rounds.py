"""Run trials in rounds: once every open trial waits for a batch, submit one batch per config and wait for them."""

import asyncio
import math
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from ecet.collecting.batch.jobs import BatchCall, BatchJob
from ecet.collecting.budget import BudgetExhausted, Reservation
from ecet.collecting.call_executor import CallExecutor, RunContext, TrialInterrupted, compute_backoff, wait_for_event
from ecet.collecting.calls import CallRequest, CallResult, wrap_body
from ecet.collecting.protocols import PROTOCOLS
from ecet.collecting.protocols.common import get_object, parse_json
from ecet.collecting.response_classification import RawResponse
from ecet.ledger.batches import OpenBatch
from ecet.ledger.billing import UsageStatistics
from ecet.ledger.progress import StoredSteps
from ecet.ledger.schema import BatchRow
from ecet.ledger.study_index import IndexedConfig
from ecet.localization.catalog import Message

MAX_OPEN_TRIALS = 50_000  # each takes about 15 kB of memory
# The lowest limits of any supported provider.
MAX_BATCH_CALLS, MAX_BATCH_BYTES = 50_000, 100_000_000
_LINE_OVERHEAD_BYTES = 200
_IDLE_CHECK_INTERVAL_S = 0.02
_MAX_QUEUE_IDLE_S = 30  # other trials may be making live calls, or waiting for a lock in a user's strategy


class _QueuedCall(NamedTuple):
    executor: BatchExecutor
    request: CallRequest
    result: asyncio.Future[CallResult | None]  # None if the call must wait for another run


class BatchExecutor(CallExecutor):
    """Executes the calls of a config with `batch = true`."""

    def __init__(self, scheduler: BatchScheduler, indexed_config: IndexedConfig, statistics: UsageStatistics) -> None:
        super().__init__(scheduler.context, indexed_config, statistics)
        self._scheduler, self.max_batch_calls = scheduler, MAX_BATCH_CALLS

    def compute_reservation(self, request: CallRequest, extra_input_tokens: int = 0) -> Reservation:
        """Hold the ceiling of a live call only where it may be needed, since it would limit a batch to a few calls."""
        reservation = super().compute_reservation(request, extra_input_tokens)
        config, statistics = self.indexed_config.config, self._statistics
        is_cap_trusted = config.protocol != "chat" or config.preset.is_cap_documented or statistics.reply_count
        # The hosted providers downscale images. At any other address, nothing bounds their tokens.
        is_hosted = config.preset.key_variable and config.preset.is_provider_url(config.url)
        is_input_trusted = all(is_hosted and "image" in part for part in request.unbounded_parts)
        if is_cap_trusted and is_input_trusted and not statistics.has_exceeded_reservation:
            return reservation._replace(held_usd=reservation.usd)
        return reservation

    async def execute_call(self, request: CallRequest) -> CallResult:
        """Queue `request`, again in each round after a transient error."""
        retry_count = 0
        with self._scheduler.count_activity((request.config_id, request.task_id, request.trial), -1):
            while retry_count <= self._sampling.max_retries:
                max_batch_calls = self.max_batch_calls
                result, _ = await self._send_with_permit(request)
                if result.outcome not in ("retry", "limited"):
                    break
                retry_count += self.max_batch_calls >= max_batch_calls  # a split batch uses no retry
            if result.outcome == "overflow":
                await self._check_health(result)
        return result

    async def _send_with_permit(self, request: CallRequest) -> tuple[CallResult, RawResponse]:
        self._check_fees(request)
        if self.stopped.is_set() or not (result := await self._scheduler.queue_call(self, request)):
            raise TrialInterrupted
        if not result.is_final:
            self.last_error = result.error
        if result.outcome == "stop":
            self.stop_calls(result.error)
        return result, RawResponse()


class BatchScheduler:
    def __init__(self, context: RunContext, notify: Callable[[Message], None]) -> None:
        self.context, self._notify = context, notify
        self.running_jobs: dict[asyncio.Task[None], BatchJob] = {}
        self._queue: list[_QueuedCall] = []
        self._activity: Counter[tuple[int, int, int]] = Counter()  # by trial; positive unless it waits for a batch
        self._failed_round_count = 0

    @contextmanager
    def count_activity(self, trial_key: tuple[int, int, int], change: int) -> Iterator[None]:
        """Add `change` for the duration of the block: 1 while the trial is open, and -1 for each wait for a batch."""
        self._activity[trial_key] += change
        try:
            yield
        finally:
            self._activity[trial_key] -= change
            if not self._activity[trial_key]:
                del self._activity[trial_key]

    def queue_call(self, executor: BatchExecutor, request: CallRequest) -> asyncio.Future[CallResult | None]:
        self._queue.append(call := _QueuedCall(executor, request, asyncio.Future()))
        return call.result

    async def resume_batches(self, batches: list[OpenBatch], stored_steps: StoredSteps) -> None:
        """Finish the `batches` of earlier runs, and add their replies to `stored_steps`. Call this before any trial.

        A batch of superseded settings is downloaded if it has ended, but not waited for.
        """
        jobs = []
        for row, indexed_config, stored_calls in batches:
            config, calls = indexed_config.config, []
            executor = self.context.executors.get(row.setup) or BatchExecutor(self, indexed_config, UsageStatistics())
            for call, body in stored_calls:
                fields = PROTOCOLS[config.protocol], str(config.model), get_object(parse_json(body)), call.output_cap
                reservation = self.context.budget.reopen_call(call.worst_usd)
                calls.append(BatchCall(call, wrap_body(row.setup, *fields), reservation))
            jobs.append(BatchJob(executor, row, calls, self._notify))
        await self._run_jobs(jobs, is_new=False)
        for job in jobs:
            for call, *_ in job.calls:
                # An overflow is free, and a trial accepts it only after a health check.
                if (result := job.results.get(call.id)) and result.is_final and result.outcome != "overflow":
                    stored_steps[call.setup, call.task, call.trial][call.request, call.occurrence] = call.id
        await self.context.flush_ledger()

    async def run_rounds(self, workers: asyncio.Future[Any]) -> None:
        """Run a round whenever the trials are idle, until `workers` is done."""
        queue_length, changed_at = 0, time.monotonic()
        while not (await asyncio.wait([workers], timeout=_IDLE_CHECK_INTERVAL_S))[0]:
            if queue_length != len(self._queue):
                queue_length, changed_at = len(self._queue), time.monotonic()
            elif self._queue and (not +self._activity or time.monotonic() > changed_at + _MAX_QUEUE_IDLE_S):
                await self._run_round()
                queue_length = 0

    async def _run_round(self) -> None:
        batches = await self._reserve_batches()
        jobs = [self._build_job(executor, reserved) for executor, reserved in batches.items()]
        held_usd = [call.reservation.held_usd for job in jobs for call in job.calls]
        if held_usd and not self.context.budget.can_spend(sum(held_usd) + max(held_usd)):
            self._notify(Message("batch.budget_limited", count=len(held_usd), usd=max(held_usd)))
        await self._run_jobs(jobs, is_new=True)
        for job, (executor, reserved) in zip(jobs, batches.items(), strict=True):
            # A quota of queued tokens is shared with other batches, so the limit recovers after it was exceeded.
            limit = len(reserved) // 2 if job.was_too_large else math.ceil(1.25 * executor.max_batch_calls)
            executor.max_batch_calls = min(limit, MAX_BATCH_CALLS)
            for call, (queued, _) in zip(job.calls, reserved, strict=True):
                if not queued.result.done():
                    queued.result.set_result(job.results.get(call.row.id))
        failed_jobs = [job for job in jobs if job.retry_after_s is not None]
        self._failed_round_count = self._failed_round_count + 1 if failed_jobs else 0
        delay_s = compute_backoff(self._failed_round_count - 1)
        await asyncio.gather(
            *(wait_for_event(job.executor.stopped, max(delay_s, job.retry_after_s or 0)) for job in failed_jobs)
        )

    async def _reserve_batches(self) -> dict[BatchExecutor, list[tuple[_QueuedCall, Reservation]]]:
        """Take the calls that fit in the budget and the size limits from the queue, in order."""
        batches: defaultdict[BatchExecutor, list[tuple[_QueuedCall, Reservation]]] = defaultdict(list)
        budget, byte_counts, has_budget = self.context.budget, Counter[BatchExecutor](), True
        queue, self._queue, deferred = self._queue, [], []
        for call in (call for call in queue if not call.result.done()):
            executor, reservation = call.executor, None
            compute_reservation = partial(executor.compute_reservation, call.request)
            byte_counts[executor] += len(call.request.encoded_body) + _LINE_OVERHEAD_BYTES
            is_full = executor in batches and (
                len(batches[executor]) >= executor.max_batch_calls or byte_counts[executor] > MAX_BATCH_BYTES
            )
            if has_budget and not is_full and not executor.stopped.is_set():
                try:
                    reservation = await budget.reserve_call(compute_reservation, should_wait=not batches)
                except BudgetExhausted as error:
                    has_budget = False
                    if not batches:
                        self.context.stop_run(error.reason)
            if reservation:
                batches[executor].append((call, reservation))
            elif executor.stopped.is_set():
                call.result.set_result(None)
            else:
                deferred.append(call)
        self._queue[:0] = deferred
        return batches

    def _build_job(self, executor: BatchExecutor, reserved: list[tuple[_QueuedCall, Reservation]]) -> BatchJob:
        sent_at = time.time()
        calls = [
            BatchCall(executor.build_call_row(call.request, reservation, sent_at, 0), call.request, reservation)
            for call, reservation in reserved
        ]
        row = BatchRow(secrets.token_hex(8), executor.indexed_config.id, calls[0].row.id, len(calls), sent_at)
        return BatchJob(executor, row, calls, self._notify)

    async def _run_jobs(self, jobs: list[BatchJob], *, is_new: bool) -> None:
        runs = (job.run_batch(is_new=is_new, should_wait=job.row.setup in self.context.executors) for job in jobs)
        self.running_jobs = dict(zip(map(asyncio.create_task, runs), jobs, strict=True))
        for result in await asyncio.gather(*self.running_jobs, return_exceptions=True):
            if isinstance(result, Exception):
                raise result
        self.running_jobs = {}
