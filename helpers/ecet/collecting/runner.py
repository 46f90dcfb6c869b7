"""The event loop of a collection: trial workers, the ledger writer, and a monitor for progress and interrupts."""

import asyncio
import json
import os
import sys
import threading
import time
from array import array
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from statistics import median
from typing import Any

from tqdm import tqdm

from ecet.collecting.batch.rounds import MAX_OPEN_TRIALS, BatchExecutor, BatchScheduler
from ecet.collecting.budget import Budget
from ecet.collecting.call_executor import CallExecutor, RunContext, TrialInterrupted
from ecet.collecting.chat import Chat, StrategyTask, build_strategy_task
from ecet.collecting.judge import JudgeClient
from ecet.collecting.preflight import CollectionPlan
from ecet.collecting.scheduler import Trial, list_interrupted_trials, schedule_grid, schedule_regrading
from ecet.collecting.strategies import estimate_calls_per_trial
from ecet.errors import EcetError, localize_message
from ecet.grading.grade_result import Grade
from ecet.grading.registry import grade_finish_reason, is_blocking_kind
from ecet.ledger.billing import BYTES_PER_TOKEN
from ecet.ledger.grades import select_graded_text
from ecet.ledger.schema import ConfigRow, LagRow, StoredAttempt, TaskRow, TrialRow
from ecet.ledger.writer import LedgerWriter, delete_judged_passes
from ecet.localization.catalog import Message
from ecet.study.credentials import Credentials
from ecet.study.plugins import WRONG_ANSWER_FEEDBACK, apply_threshold, format_plugin_error

_MONITOR_INTERVAL_S = 0.02
_MAX_INLINE_ANSWER_CHARS = 2000  # longer answers are graded in a thread, whose overhead exceeds a short grading
_SPARE_BYTES_PER_CALL = 64_000
_SAVE_RETRY_INTERVAL_S = 1
_MAX_SAVE_RETRIES = 3600


class ProgressStream:
    """Standard error that ignores a closed pipe. Ctrl-C also ends a `tee`, and calls in flight must still finish."""

    def __init__(self) -> None:
        self.is_notebook = type(sys.stdout).__module__.startswith("ipykernel")
        self._stream = sys.stdout if self.is_notebook else sys.stderr  # Jupyter shows standard error in red

    def write_message(self, message: Message) -> None:
        self.write(f"\n{localize_message(message)}\n")

    def write(self, text: str) -> None:
        with suppress(OSError):
            print(text, end="", file=self._stream, flush=True)

    def flush(self) -> None:
        """Do nothing, because `write` flushes."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _ProgressBar(tqdm):
    """Has its own thread lock. The default is a multiprocessing lock, which starts another Python process."""


class Runner:
    """Runs `plan`. Create it on the event loop's thread. A signal handler appends to `interrupts`."""

    def __init__(self, plan: CollectionPlan, interrupts: list[int]) -> None:
        self._plan, self._index, self._progress, self._interrupts = plan, plan.index, plan.summary.progress, interrupts
        study, configs, judge, costs = plan.index.study, plan.index.configs, plan.index.judge, plan.summary.costs
        self._sampling = sampling = study.sampling
        spare_bytes = min(sampling.concurrency + 16, 256) * _SPARE_BYTES_PER_CALL
        self._ledger = LedgerWriter(study.ledger_path, spare_bytes, Credentials(study))
        budget = Budget(sampling.budget_usd, sampling.max_calls, costs)
        self._context = context = RunContext(study, self._ledger, budget)
        self._batches = BatchScheduler(context, ProgressStream().write_message)
        active_ids = {item.id for item in plan.unfinished_configs} | {batch.row.setup for batch in plan.open_batches}
        for item in (item for item in plan.index.configs_with_judge if item.id in active_ids or item is judge):
            create_executor = (
                partial(BatchExecutor, self._batches) if item.config.batch else partial(CallExecutor, context)
            )
            context.executors[item.id] = create_executor(item, costs.usage_statistics[item.id])
        self._judge = JudgeClient(context.executors[judge.id], plan.stored_steps) if judge else None
        self._commands = None
        if any(item.config.command for item in configs):
            from ecet.collecting.commands import CommandRunner  # slow to import

            self._commands = CommandRunner(context)
        self._max_trial_calls = {item.id: estimate_calls_per_trial(item.config)[1] for item in configs}
        self._grader_pool = ThreadPoolExecutor(os.cpu_count())
        self._tool_pool = ThreadPoolExecutor(sampling.concurrency)
        self._workers: list[asyncio.Task[None]] = []
        self._loop_lags, self._leader_text, self._progress_bar = array("f"), "", _create_progress_bar(study.name)

    async def run_phases(self) -> RunContext:
        """Run all trials, close every resource, and return the context, which has the reasons for any stop."""
        context = self._context
        self._register_index()
        writer, monitor = asyncio.create_task(self._ledger.run_write_loop()), asyncio.create_task(self._run_monitor())
        try:
            if self._commands:
                await self._commands.start_proxy()
            await self._batches.resume_batches(self._plan.open_batches, self._plan.stored_steps)
            async for trials in self._schedule_phases():
                await self._run_phase(trials)
        finally:
            monitor.cancel()
            if self._loop_lags and (latencies := context.latencies):
                lag_p95_s = sorted(self._loop_lags)[int(0.95 * len(self._loop_lags))]
                self._ledger.add_row(LagRow(context.started_at, len(latencies), lag_p95_s, median(latencies)))
            self._record_outputs()
            self._ledger.stop_writing()
            await writer
            await self._save_pending_rows()
            self._ledger.close()
            self._show_progress()
            self._progress_bar.close()
            for pool in (self._grader_pool, self._tool_pool):
                pool.shutdown(wait=False, cancel_futures=True)
            if self._commands:
                await self._commands.stop_proxy_and_watchdog()
            await asyncio.gather(*(executor.transport.close_connections() for executor in context.executors.values()))
        if self._judge and self._judge.has_wrong_scale:  # on its scale, 1 may be the worst score
            delete_judged_passes(self._index)
        context.stop_reason = self._ledger.error or context.stop_reason
        return context

    async def _run_phase(self, trials: Iterator[Trial]) -> None:
        worker_count = 2 * self._sampling.concurrency  # so that grading and backoff leave no call slot idle
        if any(isinstance(executor, BatchExecutor) for executor in self._context.executors.values()):
            trial_list = list(trials)
            trials, worker_count = iter(trial_list), min(len(trial_list), MAX_OPEN_TRIALS)
        self._workers = [asyncio.create_task(self._run_worker(trials)) for _ in range(worker_count)]
        await self._batches.run_rounds(workers := asyncio.gather(*self._workers, return_exceptions=True))
        for result in await workers:
            if isinstance(result, Exception):
                raise result

    async def _save_pending_rows(self) -> None:
        """Save the last replies. If no disk has space, keep them in memory while the user frees some."""
        interrupt_count = len(self._interrupts)
        for retry_count in range(_MAX_SAVE_RETRIES):
            if self._ledger.save_pending_rows() or len(self._interrupts) > interrupt_count:
                return
            if not retry_count:
                ProgressStream().write_message(
                    Message("collecting.progress.waiting_for_space", cause=self._ledger.error)
                )
            await asyncio.sleep(_SAVE_RETRY_INTERVAL_S)

    def _register_index(self) -> None:
        for item in self._index.configs_with_judge:
            price = self._plan.max_prices[item.id]
            list_prices = price.list_prices if price and not item.config.price else (None, None)
            self._ledger.add_row(ConfigRow(item.id, item.config.name, item.settings, *list_prices))
        for task in self._index.tasks:
            self._ledger.add_row(TaskRow(task.id, task.identity, task.task.benchmark, task.task.task_id))
        for files in self._index.data_files:
            self._ledger.add_row(files.build_row(files.checksums, is_running=True))

    def _record_outputs(self) -> None:
        """Stop watching the data files that changed during the run. Name any that existed, which may be an edit."""
        changed_names: set[str] = set()
        for files in self._index.data_files:
            self._ledger.add_row(files.build_row(checksums := files.mark_outputs()))
            changed_names.update(name for name, checksum in files.checksums.items() if checksum != checksums[name])
        if changed_names:
            self._context.notes.append(Message("collecting.report.new_outputs", names=sorted(changed_names)))

    async def _schedule_phases(self) -> AsyncIterator[Iterator[Trial]]:
        """Yield the trials of each phase: regrading, then the grid or the rounds of a race."""
        index, progress, bar = self._index, self._progress, self._progress_bar
        bar.total = progress.regrade_trial_count
        yield schedule_regrading(index, progress)
        if not self._sampling.race:
            for grid_trials in schedule_grid(index, progress):
                bar.total = bar.n + sum(progress.count_remaining_trials(config)[0] for config in index.configs)
                yield grid_trials
            return
        from ecet.collecting.racing import Race  # slow to import

        race, trials = Race(index), list_interrupted_trials(index, progress)
        while True:
            bar.total = bar.n + len(trials)
            yield iter(trials)
            if self._context.stop_reason or not await self._ledger.flush_rows():
                return
            stopped_ids = {id_ for id_, executor in self._context.executors.items() if executor.stopped.is_set()}
            state = await asyncio.to_thread(race.schedule_round, stopped_ids)
            leader = Message("collecting.progress.leader", leader=state.leader, probability=state.probability)
            self._leader_text = localize_message(leader) if state.leader else ""
            if not (trials := state.next_trials):
                return

    async def _run_worker(self, trials: Iterator[Trial]) -> None:
        for trial in trials:
            if self._context.stop_reason:
                return
            if not (executor := self._context.executors[trial.config.id]).stop_reason:
                task = build_strategy_task(trial.task.task, trial.config.config)
                async with self._context.budget.reserve_trial(*self._estimate_trial_bounds(trial, task.count_bytes())):
                    if not executor.stopped.is_set():
                        await self._run_trial(trial, task, executor)

    def _estimate_trial_bounds(self, trial: Trial, task_bytes: int) -> tuple[float, int]:
        """Estimate a trial's maximum cost in USD and call count. Each call may include all earlier replies."""

        def compute_max_cost(config_id: int, input_tokens: int) -> float:
            empty_request = self._plan.empty_requests[config_id]
            return self._context.executors[config_id].compute_reservation(empty_request, input_tokens).required_usd

        call_count, max_tokens = self._max_trial_calls[trial.config.id], trial.config.config.max_tokens
        if self._sampling.budget_usd is None:
            return 0, call_count + trial.task.task.is_judged
        usd = call_count * compute_max_cost(trial.config.id, task_bytes + max_tokens * (call_count - 1) // 2)
        if trial.task.task.is_judged and (judge := self._index.judge):
            return usd + compute_max_cost(judge.id, task_bytes + BYTES_PER_TOKEN * max_tokens), call_count + 1
        return usd, call_count

    async def _run_trial(self, trial: Trial, task: StrategyTask, executor: CallExecutor) -> None:
        config_id, config = trial.config.id, trial.config.config
        key, strategy_hash = (config_id, trial.task.id, trial.number), trial.config.compute_strategy_hash(trial.task)
        stored_steps = self._plan.stored_steps.pop(key, {})
        fields = ({"tools": task.tools} if task.tools else {}) | trial.task.task.request_fields
        chat = Chat(executor, key, stored_steps, fields, partial(self._grade_attempt, trial), self._tool_pool)
        strategy = self._plan.strategies[config_id]
        if self._commands and config.command:
            strategy = partial(self._commands.run_trial, executor, strategy_hash)
        try:
            with self._batches.count_activity(key, 1):
                attempts = await chat.run_strategy(strategy(task, chat, **config.options))
        except TrialInterrupted:
            return
        except (Exception, SystemExit) as error:
            cause = self._ledger.credentials.redact_text(format_plugin_error(error))
            values = {"strategy": config.strategy, "task_id": task.task_id, "cause": cause}
            executor.stop_calls(Message(f"collecting.{'program' if config.command else 'strategy'}_failed", **values))
            return
        passed = attempts[-1].outcome == "passed"
        self._ledger.add_row(TrialRow(*key, strategy_hash, trial.task.grader_hash, passed, json.dumps(attempts)))
        self._progress[config_id, trial.task.id].record_trial(trial.number, passed)
        call_count = sum(len(attempt.call_ids) for attempt in attempts)
        self._max_trial_calls[config_id] = max(self._max_trial_calls[config_id], call_count)
        self._progress_bar.update()

    async def _grade_attempt(self, trial: Trial, attempt: StoredAttempt) -> tuple[Grade, str | None]:
        """Return the grade and any judge's reason, which the model never sees because it may leak the reference."""
        task = trial.task.task
        answer = select_graded_text(task, attempt.answer, attempt.tool_calls)
        if task.is_judged and self._judge:
            if (grade := grade_finish_reason(attempt.finish_reason)) is not None:
                return grade, None
            messages = task.build_messages(trial.config.config.template)
            is_batch = bool(self._index.judge and self._index.judge.config.batch)
            with self._batches.count_activity((trial.config.id, trial.task.id, trial.number), -is_batch):
                score, reason = await self._judge.get_judgement(trial.task, messages, answer)
            return apply_threshold(task, Grade("wrong", WRONG_ANSWER_FEEDBACK, score)), reason
        grade_answer = partial(self._plan.plugins.grade_answer, task, answer, attempt.finish_reason)
        try:
            if task.user_grader or is_blocking_kind(task.kind) or len(answer) > _MAX_INLINE_ANSWER_CHARS:
                return await asyncio.wrap_future(self._grader_pool.submit(grade_answer)), None
            return grade_answer(), None
        except Exception as error:
            cause = error.reason if isinstance(error, EcetError) else str(error)
            self._context.stop_run(Message("collecting.grading_failed", cause=cause))
            raise TrialInterrupted from None

    async def _run_monitor(self) -> None:
        """Handle interrupts, redraw the progress bar, and measure event loop lag, which inflates recorded latency."""
        context, was_interrupted = self._context, False
        while True:
            if self._interrupts and not was_interrupted:
                was_interrupted = True
                ProgressStream().write_message(Message("collecting.progress.interrupted"))
                context.stop_run(Message("collecting.interrupted"))
            if len(self._interrupts) > 1:  # cancelled calls stay in the ledger with an unknown cost
                for task in (*context.calls_in_flight, *self._workers, *self._batches.running_jobs):
                    task.cancel()
            expected_at = time.perf_counter() + _MONITOR_INTERVAL_S
            await asyncio.sleep(_MONITOR_INTERVAL_S)
            context.suspension_detector.record_heartbeat()
            if context.calls_in_flight and not self._batches.running_jobs:
                self._loop_lags.append(time.perf_counter() - expected_at)
            if self._ledger.error:
                context.stop_run(self._ledger.error)
            self._show_progress()

    def _show_progress(self) -> None:
        used, budget_usd = self._context.budget.used, self._sampling.budget_usd
        is_priced = used.usd or any(self._plan.max_prices.values())
        key = "unpriced" if not is_priced else "budget" if budget_usd else "cost"
        message = Message(f"collecting.progress.{key}", count=used.call_count, usd=used.usd, budget_usd=budget_usd)
        if jobs := self._batches.running_jobs.values():
            done_count, count = sum(job.success_count for job in jobs), sum(job.row.call_count for job in jobs)
            message = Message("batch.progress", done_count=done_count, count=count, costs=message)
        self._progress_bar.set_postfix_str(self._leader_text + localize_message(message), refresh=False)
        self._progress_bar.update(0)


def _create_progress_bar(name: str) -> Any:
    """Return a bar that `update(0)` redraws when due, so that the cost is updated while no trial ends."""
    stream, unit = ProgressStream(), localize_message(Message("collecting.progress.unit"))
    interval_s = 0.5 if stream.isatty() or stream.is_notebook else 30
    options: dict[str, Any] = {"file": stream, "dynamic_ncols": stream.isatty(), "miniters": 0, "smoothing": 0}
    _ProgressBar.set_lock(threading.RLock())
    return _ProgressBar(total=0, unit=unit, desc=name, mininterval=interval_s, **options)
