"""Keep the calls to one endpoint under its rate limits, in arrival order so that large calls do not starve.

Limits come from two sources: quota headers (`_QuotaState`), and rate-limit rejections (`_RateEstimator`).
"""

import asyncio
import itertools
import math
import re
import time
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from operator import add
from typing import NamedTuple

_SECONDS_PER_UNIT = {"ms": 0.001, "millisecond": 0.001, "m": 60, "minute": 60, "h": 3600, "hour": 3600}
_DURATION = r"(\d+(?:\.\d+)?) ?(ms|millisecond|s|sec|second|m|minute|h|hour|秒)s?(?![a-z])"
_RETRY_HINT = re.compile(
    rf"(?:retry|try again|wait|请)\D{{0,24}}((?:{_DURATION} ?)+)|retry.?after\W{{1,4}}(\d+(?:\.\d+)?)\W"
)
_QUOTA_HEADER = re.compile(r"(?:.*-)?rate-?limit-(.*?)-?(limit|remaining|reset)-?(.*)")
_TOKEN_LIMIT = re.compile(r"token|\btpm\b", re.IGNORECASE)
_MAX_DURATION_S = 3.2e7  # a larger number is a Unix time
_RESET_DELAY_SHARE = 0.05  # of the window; a header may date from the start or the end of its call
_WINDOW_MARGIN = 0.02  # share added to the window, because network delay varies
_PERMIT_HISTORY_SIZE = 10_000
_DEFAULT_WINDOW_S = 60
_FIRST_PAUSE_S = _DEFAULT_WINDOW_S / 128  # doubling reaches the default window exactly
_MAX_PAUSE_S = 30
_PERSISTENT_REJECTIONS = 5  # this many in a row, or one with a retry delay, indicate a real limit
_IGNORED_REJECTIONS = 2  # retried immediately, which is cheap under a limit and measures a busy server's capacity
# The remaining constants were tuned with the pacing benchmark; see docs/calibration.md.
_MIN_SAMPLE_CALLS = 38
_RATE_GROWTH = 0.2
_CATCH_UP_FACTOR = 1.4
_CALLS_PER_PAUSE = 3.5
_CALLS_PER_PROBE = 90
_EARLY_RECOVERY_SHARE = 0.85


class Quota(NamedTuple):
    limit: float
    remaining: float
    reset_s: float


class CallSize(NamedTuple):
    """The expected quota consumption of one call, or a sum over calls."""

    requests: float
    input_tokens: float
    output_tokens: float
    max_output_tokens: float


class Permit(NamedTuple):
    """Permission to send one call. `total_size` is the sum over all permits up to and including this one."""

    model: str
    size: CallSize
    total_size: CallSize
    issued_at: float
    pause_count: int
    ends_pause: bool


def parse_quotas(headers: Mapping[str, str]) -> dict[str, Quota]:
    """Return the quotas in lower-case `headers`, by resource, such as "requests" or "input-tokens"."""
    fields_by_resource: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name, value in headers.items():
        if match := _QUOTA_HEADER.fullmatch(name):
            fields_by_resource[match[1] or match[3] or "requests"][match[2]] = value
    quotas = {}
    for resource, fields in fields_by_resource.items():
        with suppress(KeyError, ValueError):
            quota = Quota(float(fields["limit"]), float(fields["remaining"]), _parse_delay(fields["reset"]))
            if 0 <= quota.remaining <= quota.limit > 0:  # Azure sends -1 for an unknown value
                quotas[resource] = quota
    return quotas


def parse_retry_after(headers: Mapping[str, str], body: str) -> float:
    """Return the retry delay in seconds that a response requests, or 0."""
    if milliseconds := headers.get("retry-after-ms"):
        return _parse_delay(f"{milliseconds}ms")
    if "retry-after" in headers:
        return _parse_delay(headers["retry-after"])
    return max((_parse_delay(match[1] or match[4]) for match in _RETRY_HINT.finditer(body[:4000].lower())), default=0)


def _parse_delay(text: str) -> float:
    """Convert seconds, a duration such as "6m0s", a Unix time or a date to seconds from now. Return 0 if invalid."""
    if re.fullmatch(r"\d+(\.\d+)?", text):
        value = float(text)
        return value if value < _MAX_DURATION_S else max(value / (1000 if value > 1e11 else 1) - time.time(), 0)
    for parse_date in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError):
            return max(parse_date(text).timestamp() - time.time(), 0)
    return sum(float(number) * _SECONDS_PER_UNIT.get(unit, 1) for number, unit in re.findall(_DURATION, text))


@dataclass(frozen=True, slots=True)
class _QuotaState:
    """One quota as reported in the response to `permit`."""

    resource: str
    quota: Quota
    permit: Permit
    window_s: float  # the longest reset delay seen
    counts_max_tokens: bool  # some providers count the requested max_tokens, and others the actual output
    resets_at: float

    def compute_send_time(self, size: CallSize, permits: list[Permit]) -> float:
        """Return when a call of `size` fits, whether the quota is a token bucket, a sliding or a fixed window."""
        limit, remaining, reset_s = self.quota
        required = self._count_units(permits[-1].total_size) + min(self._count_units(size), limit)
        if (deficit := required - self._count_units(self.permit.total_size) - remaining) <= 0:
            return -math.inf
        refilled_at = self.permit.issued_at + reset_s * deficit / max(limit - remaining, 1)
        index = bisect_left(permits, required - limit, key=lambda permit: self._count_units(permit.total_size))
        expired_at = permits[min(index, len(permits) - 1)].issued_at + self.window_s * (1 + _WINDOW_MARGIN)
        # After a reset one call is sent, and its response reports the new quota.
        probe_at = self.resets_at if permits[-1].issued_at < self.resets_at else permits[-1].issued_at + self.window_s
        return min(max(refilled_at, expired_at), probe_at)

    def _count_units(self, size: CallSize) -> float:
        if "token" not in self.resource:
            return size.requests
        output_tokens = size.max_output_tokens if self.counts_max_tokens else size.output_tokens
        return size.input_tokens * ("output" not in self.resource) + output_tokens * ("input" not in self.resource)


class _RateEstimator:
    """Estimates a limit, in requests or tokens per second, from rejections alone.

    A rejection starts a pause, which ends with the next accepted call. The amount accepted between the ends of two
    pauses, divided by the time between them, is the limit for a token bucket or a window of any length. The rate then
    grows slowly until the next rejection measures it again.
    """

    def __init__(self) -> None:
        self.blocked_since = math.inf  # the start of the latest sequence of rejections
        self.pause_count = self._rejection_count = self._consecutive_rejections = 0
        self._counts_tokens = self._is_paused = False
        # Per accepted call: its send time, and the tokens of all earlier calls.
        self._send_times, self._token_sums = array("d"), array("d", [0])
        self._resume_indices: list[int] = []  # the calls that ended a pause
        self._burst = range(0)  # the calls before the first rejection, taken as the burst capacity
        self._rate, self._min_rate = math.inf, 0.0
        self._next_send_at, self._blocked_until, self._rejection_latency_s = -math.inf, 0.0, 0.0

    def compute_send_time(self, tokens: float) -> float:
        if not (self._resume_indices and self._burst):
            return self._next_send_at
        capacity = self._sum_units(self._burst.start, self._burst.stop)
        if self._counts_tokens:
            must_expire = bisect_left(self._token_sums, self._token_sums[-1] + min(tokens - capacity, 0)) - 1
        else:
            must_expire = len(self._send_times) - len(self._burst)
        return max(self._next_send_at, self._send_times[max(must_expire, 0)] + capacity / self._compute_rate())

    def record_send(self, tokens: float, now: float) -> bool:
        """Record a call as accepted, and return whether it ends a pause."""
        ends_pause, self._is_paused = self._is_paused, False
        if ends_pause:
            self._measure_rate(now)
        interval_s = (tokens if self._counts_tokens else 1) / self._compute_rate() / _CATCH_UP_FACTOR
        if ends_pause:  # allow time for this call's rejection before the next one is sent
            self._next_send_at = now + max(interval_s, self._rejection_latency_s)
        else:
            self._next_send_at = max(self._next_send_at, now - interval_s) + interval_s
        self._send_times.append(now)
        self._token_sums.append(self._token_sums[-1] + tokens)
        return ends_pause

    def record_rejection(self, permit: Permit, now: float, retry_after_s: float, counts_tokens: bool) -> None:
        self._remove_send(permit)
        if counts_tokens != self._counts_tokens:  # earlier measurements are in the other unit
            self._counts_tokens, self._resume_indices, self._rate, self._min_rate = counts_tokens, [], math.inf, 0
        self._rejection_count += 1
        if not (retry_after_s or self.pause_count) and self._rejection_count <= _IGNORED_REJECTIONS:
            self.blocked_since = now
            return
        if permit.pause_count == self.pause_count:  # calls that were already in flight add no information
            if not permit.ends_pause:
                self.blocked_since, self._consecutive_rejections = now, 0
            self.pause_count, self._is_paused = self.pause_count + 1, True
            self._rejection_latency_s = min(4 * (now - permit.issued_at), 1)
            pause_s = 0 if retry_after_s and not permit.ends_pause else self._compute_pause(permit.size, now)
            self._next_send_at = now + pause_s
            self._blocked_until = now + max(retry_after_s - 1, 0)  # delays are often rounded up to whole seconds
        self._consecutive_rejections += _PERSISTENT_REJECTIONS if retry_after_s else 1
        self._next_send_at = max(self._next_send_at, now + retry_after_s)

    def _remove_send(self, permit: Permit) -> None:
        """Remove the call of `permit` from the accepted calls. Later calls may have been sent since."""
        removed, sums = bisect_left(self._send_times, permit.issued_at), self._token_sums
        tokens = permit.size.input_tokens + permit.size.output_tokens
        del self._send_times[removed]
        sums[removed + 1 :] = array("d", (total - tokens for total in sums[removed + 2 :]))
        shifted = dict.fromkeys(index - (index > removed) for index in self._resume_indices)
        self._resume_indices = [index for index in shifted if index < len(self._send_times)]
        if not self._resume_indices:
            window_start = self._send_times[-1] - _DEFAULT_WINDOW_S if self._send_times else 0
            self._burst = range(bisect_left(self._send_times, window_start), len(self._send_times))

    def _compute_pause(self, size: CallSize, now: float) -> float:
        """Return the pause in seconds. It doubles, or grows more slowly under a high limit."""
        units = size.input_tokens + size.output_tokens if self._counts_tokens else 1
        first_pause_s = _CALLS_PER_PAUSE * units / self._rate if self._resume_indices else 0
        growth = min(1, _CALLS_PER_PROBE / max(len(self._burst), 1))
        return min(max(first_pause_s or _FIRST_PAUSE_S, growth * (now - self.blocked_since)), _MAX_PAUSE_S)

    def _measure_rate(self, now: float) -> None:
        end = len(self._send_times)
        # The first interval began with a full quota, so it is used only until there is another.
        starts = self._resume_indices or [self._burst.start]
        start = next((index for index in reversed(starts) if end - index >= _MIN_SAMPLE_CALLS), starts[0])
        if start < end:
            recovered_at = now - _EARLY_RECOVERY_SHARE * max(now - self._blocked_until, 0)
            started_at = self._send_times[start]
            if self._resume_indices:
                self._update_min_rate(self._sum_units(start + 1, end) / (now - started_at))
            self._rate = max(self._sum_units(start, end) / max(recovered_at - started_at, 1e-3), self._min_rate)
        self._resume_indices.append(end)

    def _update_min_rate(self, achieved_rate: float) -> None:
        """Raise the lower bound: rejections at half an achieved rate indicate overload, not a rate limit."""
        min_rate = 0 if self._consecutive_rejections >= _PERSISTENT_REJECTIONS else self._min_rate
        self._min_rate = 2 * min_rate if achieved_rate < min_rate else max(min_rate, achieved_rate / 2)

    def _compute_rate(self) -> float:
        calls_since_pause = len(self._send_times) - self._resume_indices[-1] if self._resume_indices else 0
        return self._rate * (1 + _RATE_GROWTH * (calls_since_pause / max(len(self._burst), _MIN_SAMPLE_CALLS)) ** 2)

    def _sum_units(self, start: int, end: int) -> float:
        return self._token_sums[end] - self._token_sums[start] if self._counts_tokens else end - start


class RateLimiter:
    """Issues permits for one URL and API key. Quotas from headers are tracked per model."""

    def __init__(self) -> None:
        self.queue_positions = itertools.count()
        self._estimator = _RateEstimator()
        self._quota_states: defaultdict[str, dict[str, _QuotaState]] = defaultdict(dict)
        self._permits: list[Permit] = []
        self._waiting_positions: set[int] = set()
        self._changed = asyncio.Event()

    async def acquire_permit(self, position: int, model: str, size: CallSize, stopped: asyncio.Event) -> Permit | None:
        """Wait until a call may be sent, or return None once `stopped` is set. A resent call keeps its `position`."""
        get_time, tokens = asyncio.get_running_loop().time, size.input_tokens + size.output_tokens
        self._waiting_positions.add(position)
        try:
            while not stopped.is_set():
                now, send_at = get_time(), math.inf
                if position == min(self._waiting_positions):
                    states = self._quota_states[model].values()
                    times = (state.compute_send_time(size, self._permits) for state in states)
                    send_at = max([self._estimator.compute_send_time(tokens), *times])
                if send_at <= now:
                    previous_total = self._permits[-1].total_size if self._permits else CallSize(0, 0, 0, 0)
                    total = CallSize(*map(add, previous_total, size, strict=True))
                    ends_pause = self._estimator.record_send(tokens, now)
                    self._permits.append(Permit(model, size, total, now, self._estimator.pause_count, ends_pause))
                    if len(self._permits) > 2 * _PERMIT_HISTORY_SIZE:
                        del self._permits[:-_PERMIT_HISTORY_SIZE]
                    return self._permits[-1]
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(None if send_at == math.inf else send_at):
                        await self._changed.wait()
            return None
        finally:
            self._waiting_positions.remove(position)
            self.release_waiters()

    def update_from_headers(self, permit: Permit, headers: Mapping[str, str]) -> None:
        now, states = asyncio.get_running_loop().time(), self._quota_states[permit.model]
        for resource, quota in parse_quotas(headers).items():
            previous = states.get(resource)
            if previous is None or permit.issued_at > previous.permit.issued_at:  # responses can arrive out of order
                fits_max_tokens = quota.limit - quota.remaining >= 0.9 * permit.size.max_output_tokens
                counts_max_tokens = fits_max_tokens and (previous is None or previous.counts_max_tokens)
                window_s = max(quota.reset_s, previous.window_s if previous else 0)
                resets_at = min(now, permit.issued_at + _RESET_DELAY_SHARE * window_s) + quota.reset_s
                states[resource] = _QuotaState(resource, quota, permit, window_s, counts_max_tokens, resets_at)
                self.release_waiters()

    def record_rejection(self, permit: Permit, body: str, retry_after_s: float) -> float:
        """Record a rate-limit response, and return for how many seconds no call has been accepted."""
        now = asyncio.get_running_loop().time()
        self._estimator.record_rejection(permit, now, retry_after_s, counts_tokens=bool(_TOKEN_LIMIT.search(body)))
        return now - self._estimator.blocked_since

    def release_waiters(self) -> None:
        """Make the waiting calls evaluate their conditions again."""
        self._changed.set()
        self._changed.clear()
