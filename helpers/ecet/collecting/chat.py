"""The arguments of a strategy: the task, and a chat whose calls are recorded and can be replayed."""

import asyncio
import json
import math
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

from ecet.collecting.call_executor import CallExecutor, TrialInterrupted
from ecet.collecting.calls import CallRequest, CallResult, build_request, compute_legacy_hash, restore_result
from ecet.collecting.protocols.common import Reply, extract_text, get_object, parse_json
from ecet.collecting.replay import RequestMatcher
from ecet.errors import EcetError
from ecet.grading.grade_result import PASSED, Grade
from ecet.ledger.hashes import compute_hash
from ecet.ledger.progress import EARLIER_CALLS
from ecet.ledger.schema import PROGRAM_FAILED, StoredAttempt, StoredReply, ToolRow
from ecet.localization.catalog import Message
from ecet.study.configs import Config
from ecet.study.conversations import ChatMessages
from ecet.study.tasks import Task

_MAX_STEPS_PER_TRIAL = 1000
_TIMEOUT_GRADE = Grade("timeout", "That took too long.")


@dataclass(frozen=True, slots=True)
class StrategyTask:
    """A task without its reference. `messages` ends with the prompt, and every call includes `tools`."""

    benchmark: str
    task_id: str
    prompt: str
    kind: str
    messages: ChatMessages
    tools: ChatMessages

    def replace_prompt(self, prompt: str) -> ChatMessages:
        """Return `messages` with `prompt` as the last user message."""
        ends_with_prompt = self.messages[-1] == {"role": "user", "content": self.prompt}
        return [*self.messages[: -1 if ends_with_prompt else None], {"role": "user", "content": prompt}]

    def count_bytes(self) -> int:
        context = [*self.messages[:-1], *self.tools]
        text = self.prompt + (json.dumps(context, ensure_ascii=False) if context else "")
        return len(text.encode(errors="replace"))


def build_strategy_task(task: Task, config: Config) -> StrategyTask:
    messages = task.build_messages(config.template)
    if config.system and messages and messages[0]["role"] == "system":
        system_prompt = f"{config.system}\n\n{extract_text(messages[0]['content'])}"
        messages = [{"role": "system", "content": system_prompt}, *messages[1:]]
    prompt = extract_text(messages[-1].get("content")) if messages else ""
    return StrategyTask(task.benchmark, task.task_id, prompt, task.kind, messages, task.tools)


class NoAnswer(Exception):
    """A call timed out, was filtered, or exceeded the context window. If uncaught, the trial ends as a failure."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply.finish_reason)
        self.reply = reply


class Chat:
    """One trial's access to the model. A strategy calls the instance, `tool` and `submit`; the rest is internal.

    Only calls and tools advance `elapsed_s`, so latency excludes queueing, and parallel calls overlap.
    """

    def __init__(
        self,
        executor: CallExecutor,
        trial_key: tuple[int, int, int],  # config id, task id and trial number
        stored_steps: dict[Any, Any],
        default_fields: dict[str, Any],
        grade_attempt: Callable[[StoredAttempt], Awaitable[tuple[Grade, str | None]]],
        tool_pool: Executor,
    ) -> None:
        self._executor, self._trial_key, self._stored_steps = executor, trial_key, stored_steps
        self._grade_attempt, self._tool_pool = grade_attempt, tool_pool
        self._redact_text = executor.context.ledger.credentials.redact_text
        self._matcher = None
        if earlier_ids := stored_steps.get(EARLIER_CALLS):
            reusable_ids = {call_id for step, call_id in stored_steps.items() if isinstance(step, tuple)}
            self._matcher = RequestMatcher(executor.context.ledger, earlier_ids, reusable_ids)
        self._default_fields = default_fields
        self._attempts: list[StoredAttempt] = []
        self._call_ids: list[int] = []  # of the open attempt
        self.elapsed_s = self._attempt_start_s = 0.0
        self._step_counts: Counter[str] = Counter()
        self._failed_occurrences: defaultdict[str, list[int]] = defaultdict(list)  # by request hash
        self._legacy_hash_counts: Counter[str | None] = Counter()
        self._calls_in_flight: set[asyncio.Task[CallResult]] = set()
        self._last_reply: Reply | None = None
        self._last_no_answer: NoAnswer | None = None
        self._is_interrupted, self._has_valid_timing, self._submit_lock = False, True, asyncio.Lock()

    async def __call__(self, messages: str | ChatMessages, **fields: Any) -> Reply:
        """Send a prompt or a list of messages. `fields`, such as tools or temperature, are added to the request."""
        if messages == []:
            raise EcetError(Message("collecting.empty_messages"))
        indexed_config, fields = self._executor.indexed_config, self._default_fields | fields
        legacy_hash = compute_legacy_hash(indexed_config, messages, fields) if self._stored_steps else None
        result = await self.send_request(build_request(indexed_config, messages, fields), legacy_hash)
        if not result.is_final:
            raise self.mark_interrupted()
        self._last_reply = result.reply
        if result.outcome != "answered":
            self._last_no_answer = NoAnswer(result.reply)
            raise self._last_no_answer
        return result.reply

    async def tool(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run a blocking `function` in a thread. Its duration counts as latency, and its JSON result is stored."""
        step_hash = compute_hash(function.__name__, arguments)
        step, start_s = f"{step_hash}.{self._count_occurrence(step_hash)}", self.elapsed_s
        if step in self._stored_steps:
            await asyncio.sleep(0)
            duration_s, result = self._stored_steps[step]
        else:
            duration_s, text = await asyncio.wrap_future(self._tool_pool.submit(_run_tool, function, arguments))
            indexed_config = self._executor.indexed_config
            code_suffix = f":{indexed_config.strategy_hashes[0]}" if indexed_config.config.runs_user_code else ""
            self._executor.context.ledger.add_row(ToolRow(*self._trial_key, step + code_suffix, duration_s, text))
            result = json.loads(self._redact_text(text))  # as it will be replayed
        self.add_latency(duration_s, start_s)
        return result

    async def submit(self, answer: Reply | str) -> Grade:
        """Grade `answer` and end the attempt. After a pass, further answers are ignored."""
        if isinstance(answer, str):
            last_reply = self._last_reply
            answer = last_reply if last_reply and last_reply.text == answer else Reply(answer, "stop", {})
        if not isinstance(answer, Reply):
            raise EcetError(Message("collecting.invalid_answer", type_name=type(answer).__name__))
        async with self._submit_lock:
            if self._attempts and self._attempts[-1].outcome == "passed":
                return PASSED
            # A judge may be at another host, and regrading must see the same text.
            text, tool_calls = self._redact_text(answer.text), _serialize_tool_calls(answer)
            tool_calls = tool_calls and self._redact_text(tool_calls)
            attempt = StoredAttempt("", *self._close_attempt(), answer.finish_reason, text, 0.0, tool_calls)
            if attempt.is_gradable:
                try:
                    grade, reason = await self._grade_attempt(attempt)
                except TrialInterrupted:
                    raise self.mark_interrupted() from None
            else:
                grade, reason = Grade("wrong") if answer.finish_reason == PROGRAM_FAILED else _TIMEOUT_GRADE, None
            self._attempts.append(attempt.apply_grade(grade, reason))
            return grade

    async def run_strategy(self, strategy: Awaitable[Any]) -> list[StoredAttempt]:
        """Await `strategy` and return its attempts. Raise `TrialInterrupted` even if the strategy caught it."""
        try:
            answer = await strategy
        except (Exception, BaseExceptionGroup, TrialInterrupted) as error:
            has_only_no_answers = isinstance(error, ExceptionGroup) and not error.split(NoAnswer)[1]
            is_no_answer = isinstance(error, NoAnswer) or has_only_no_answers
            if not (self._is_interrupted or (self._last_no_answer and is_no_answer)):
                raise
            answer = self._last_no_answer.reply if self._last_no_answer else None
        finally:
            await self._wait_for_calls()
        text = answer.text if isinstance(answer, Reply) else answer
        is_submitted = (
            self._attempts and not self._call_ids and self._redact_text(str(text)) == self._attempts[-1].answer
        )
        if answer is not None and not is_submitted:
            await self.submit(answer)
        if not self._attempts:
            raise EcetError(Message("collecting.missing_answer"))
        latency_s, call_ids = self._close_attempt()  # calls after the last answer are billed too
        last = self._attempts.pop()
        return [*self._attempts, last._replace(latency_s=last.latency_s + latency_s, call_ids=last.call_ids + call_ids)]

    async def send_request(self, request: CallRequest, legacy_hash: str | None = None) -> CallResult:
        """Replay the call stored under the hash of `request` or under `legacy_hash`, or else send a new call."""
        if self._is_interrupted:
            raise TrialInterrupted
        occurrence, (_, task_id, trial) = self._count_occurrence(request.request_hash), self._trial_key
        if failed_occurrences := self._failed_occurrences.get(request.request_hash):
            # A retry takes the number of the failed call, under which a replay will look for it.
            occurrence = failed_occurrences.pop()
            self._step_counts[request.request_hash] -= 1
            self._step_counts["retries"] += 1
        call_id = self._stored_steps.get((request.request_hash, occurrence))
        if legacy_hash not in (None, request.request_hash):
            call_id = call_id or self._stored_steps.get((legacy_hash, self._legacy_hash_counts[legacy_hash]))
            self._legacy_hash_counts[legacy_hash] += 1
        if self._matcher:
            call_id = self._matcher.find_call(request, call_id)
            if self._matcher.has_mismatch:
                raise self.mark_interrupted()
        request = replace(request, task_id=task_id, trial=trial, occurrence=occurrence)
        call = asyncio.create_task(self._run_call(request, call_id, self.elapsed_s))
        for calls in (self._calls_in_flight, self._executor.context.calls_in_flight):
            calls.add(call)
            call.add_done_callback(calls.discard)
        call.add_done_callback(lambda call: call.cancelled() or call.exception())  # mark the exception as retrieved
        return await asyncio.shield(call)  # the provider charges even if the strategy stops waiting

    async def run_once(self, step: str, run_program: Callable[[], Awaitable[tuple[str, str]]]) -> Reply:
        """Return the text and finish reason from `run_program`, stored with its calls under `step` for replay."""
        if step in self._stored_steps:
            stored_duration_s, (text, finish_reason, call_ids) = self._stored_steps[step]
            duration_s = math.nan if stored_duration_s is None else stored_duration_s
            if self._executor.indexed_config.is_program_result_current(finish_reason, duration_s, call_ids):
                self._call_ids = call_ids
                self.add_latency(duration_s, self.elapsed_s)
                return Reply(text, finish_reason, {})
        text, finish_reason = await run_program()
        await self._wait_for_calls()
        duration_s = self.elapsed_s if self._has_valid_timing else math.nan
        result = json.dumps([text, finish_reason, self._call_ids])
        self._executor.context.ledger.add_row(ToolRow(*self._trial_key, step, duration_s, result))
        return Reply(text, finish_reason, {})

    def add_latency(self, duration_s: float, start_s: float) -> None:
        """Advance `elapsed_s` to at least `start_s + duration_s`. NaN makes the attempt's latency unknown instead."""
        self._has_valid_timing &= not math.isnan(duration_s)
        self.elapsed_s = max(self.elapsed_s, start_s + duration_s)

    def mark_interrupted(self) -> TrialInterrupted:
        """Defer the trial to the next run, and return the exception to raise."""
        self._is_interrupted = True
        return TrialInterrupted()

    async def _run_call(self, request: CallRequest, call_id: int | None, start_s: float) -> CallResult:
        executor = self._executor
        try:
            result = executor.replay_call(call_id, request) if call_id else await executor.execute_call(request)
        except TrialInterrupted:
            raise self.mark_interrupted() from None
        if self._redact_text(message_text := str(result.reply.message)) != message_text:
            # Use the reply as it is stored, or the requests that quote it would differ on replay.
            body = executor.context.ledger.credentials.redact_response(result.body)
            stored = StoredReply(result.outcome, result.status_code, result.latency_s, result.reply.finish_reason, body)
            result = restore_result(result.call_id, request, stored)
        if result.is_final:
            self._call_ids.append(result.call_id)
            self.add_latency(result.latency_s, start_s)
        else:
            self._failed_occurrences[request.request_hash].append(request.occurrence)
        return result

    async def _wait_for_calls(self) -> None:
        if self._calls_in_flight:
            await asyncio.wait(self._calls_in_flight)
        if self._is_interrupted:
            raise TrialInterrupted

    def _count_occurrence(self, step_hash: str) -> int:
        """Count a call or tool run, and return the number of earlier ones with the same hash."""
        if self._step_counts.total() >= _MAX_STEPS_PER_TRIAL:  # this text is stored as a program's answer
            raise RuntimeError(f"one trial made over {_MAX_STEPS_PER_TRIAL} calls")
        self._step_counts[step_hash] += 1
        return self._step_counts[step_hash] - 1

    def _close_attempt(self) -> tuple[float, list[int]]:
        """Return the latency and call ids of the open attempt, and open a new one."""
        latency_s = self.elapsed_s - self._attempt_start_s if self._has_valid_timing else math.nan
        call_ids, self._call_ids = sorted(self._call_ids), []
        self._attempt_start_s, self._has_valid_timing = self.elapsed_s, True
        return latency_s, call_ids


def _serialize_tool_calls(reply: Reply) -> str | None:
    """Return a model's tool calls as JSON, or None for text from a strategy or program, which may be such JSON."""
    calls = []
    for function in (get_object(call.get("function")) for call in reply.tool_calls):
        arguments = function.get("arguments")
        parsed_arguments = isinstance(arguments, str) and get_object(parse_json(arguments))
        calls.append({"name": function.get("name"), "arguments": parsed_arguments or arguments})
    return extract_text(json.dumps(calls, ensure_ascii=False)) if reply.message else None


def _run_tool(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[float, str]:
    started_at = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - started_at, json.dumps(result)
