import asyncio
import os
import time
from datetime import UTC, datetime
from email.utils import formatdate
from statistics import mean

import pytest

from ecet.collecting import rate_limiter
from ecet.collecting.rate_limiter import CallSize, Quota, RateLimiter, parse_quotas, parse_retry_after
from support.limiters import ALGORITHMS, LIMITS, SIGNALS, ProviderLimit, VirtualTimeLoop, simulate_calls
from support.provider import build_completion, build_error_response


@pytest.mark.parametrize(
    ("headers", "body", "expected_s"),
    [
        ({"retry-after": "7"}, "", 7),
        ({"retry-after": "1", "retry-after-ms": "250"}, "", 0.25),
        ({"retry-after": "soon"}, "", 0),
        ({}, '{"details": [{"@type": "RetryInfo", "retryDelay": "14s"}]}', 14),
        ({}, "Limit 30000, Used 29000. Please try again in 1m2.5s.", 62.5),
        ({}, "Please try again in 820ms.", 0.82),
        ({}, "Please retry after 6 seconds.", 6),
        ({}, '{"retry_after": 3}', 3),
        ({}, "Try again later: you get 50 messages a minute.", 0),
    ],
)
def test_parse_retry_after_reads_headers_and_body(headers, body, expected_s):
    assert parse_retry_after(headers, body) == pytest.approx(expected_s)


def test_parse_retry_after_reads_dates_and_unix_times():
    retry_at = time.time() + 100
    dates = [formatdate(retry_at, usegmt=True), datetime.fromtimestamp(retry_at, UTC).isoformat()]
    for text in [*dates, f"{retry_at:.0f}", f"{1000 * retry_at:.0f}", "1m40s"]:
        assert parse_retry_after({"retry-after": text}, "") == pytest.approx(100, abs=5)


def test_parse_quotas_skips_invalid_and_incomplete_quotas():
    patterns = {"requests": "x-ratelimit-{}", "tokens": "x-ratelimit-{}-tokens"}
    patterns |= {"input-tokens": "anthropic-ratelimit-input-tokens-{}"}
    fields = {"limit": "50", "remaining": "9", "reset": "6m0s"}
    headers = {pattern.format(name): value for pattern in patterns.values() for name, value in fields.items()}
    headers |= {f"x-ratelimit-{name}-images": "-1" for name in fields} | {"x-ratelimit-limit-audio": "3"}
    assert parse_quotas(headers) == dict.fromkeys(patterns, Quota(50, 9, 360))


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("unit", "limit"), LIMITS)
def test_simulated_calls_stay_just_under_limit(unit, limit, algorithm, signal):
    runs = [simulate_calls(ProviderLimit(algorithm, unit, limit, 60, signal), 400, n, models="ab") for n in range(3)]
    is_hardest_case = (unit, signal) == ("tokens", "nothing")  # see docs/calibration.md
    assert mean(run.compute_utilization() for run in runs) >= (0.8 if is_hardest_case else 0.85)
    assert mean(run.rejected_share for run in runs) < (0.12 if is_hardest_case else 0.1)


def collect_under_limit(study, provider, provider_limit, call_count):
    async def handle_call(call):
        tokens = len(call.prompt) // 6
        headers, rejection = provider_limit.submit_call(tokens, time.monotonic())
        if rejection:
            return build_error_response(429, rejection, headers)
        await asyncio.sleep(provider_limit.window_s / 50)
        completion = build_completion("42", input_tokens=tokens, output_tokens=1)
        return provider.build_response_with_headers(completion, headers)

    provider.handler = handle_call
    prompts = [f"{n} " + "word " * (400 + 770 * (n % 5)) for n in range(call_count // 2)]
    rows = [{"id": n, "prompt": prompt, "reference": "42", "kind": "numeric"} for n, prompt in enumerate(prompts)]
    report, attempts = study.run_collection({}, {"name": "b", "model": "b"}, tasks=rows), study.attempts
    assert report.complete and len(attempts) == len(provider.billed) == call_count
    assert "in_doubt" not in attempts and report.bill.known_usd == pytest.approx(provider.bill_usd)


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize(("unit", "limit"), LIMITS)
def test_collect_finishes_under_limit_shared_by_two_configs(study, provider, unit, limit, signal):
    provider_limit = ProviderLimit("bucket", unit, limit, 0.8, signal)
    collect_under_limit(study, provider, provider_limit, 160 if unit == "requests" else 70)
    assert provider_limit.rejected_share < 0.4  # most of a short run is spent measuring the limit


@pytest.mark.skipif(not os.environ.get("FULL_RUNS"), reason="takes four minutes")
def test_collect_stays_just_under_limit_in_real_time(study, provider):
    collect_under_limit(study, provider, provider_limit := ProviderLimit("sliding", "requests", 50, 60, "hint"), 200)
    assert provider_limit.compute_utilization() >= 0.85 and provider_limit.rejected_share < 0.1


def test_rate_has_lower_bound_when_rejections_are_independent_of_rate():
    class OverloadedServer(ProviderLimit):
        def submit_call(self, tokens, now):
            self.rejection_count += (is_rejected := (self.rejection_count + len(self.accepted_calls)) % 4 == 0)
            self.accepted_calls += [] if is_rejected else [(now, 1)]
            return {}, "busy" if is_rejected else None

    calls = simulate_calls(OverloadedServer("", "", 0, 60, ""), 1000, seed=0).accepted_calls
    assert calls[-1][0] - calls[0][0] < 2 * 1000 * 2 / 8  # twice the duration of 2 s calls at concurrency 8


def test_rejection_removes_rejected_call_from_measured_rate():
    async def measure_wait(rejected_tokens):
        limiter, stopped, get_time = RateLimiter(), asyncio.Event(), asyncio.get_running_loop().time

        async def send_call(tokens):
            await asyncio.sleep(0.01)
            return await limiter.acquire_permit(next(limiter.queue_positions), "a", CallSize(1, tokens, 0, 0), stopped)

        permits = [await send_call(tokens) for tokens in (1000, rejected_tokens, 1000)]
        limiter.record_rejection(permits[1], "Too many tokens.", retry_after_s=10)
        for _ in range(5):
            await send_call(1000)
        return get_time()

    small, large = (asyncio.run(measure_wait(n), loop_factory=lambda: VirtualTimeLoop(0)) for n in (10, 50_000))
    assert small == pytest.approx(large) and small > 20


def test_collect_stops_config_after_rate_limit_timeout(study, provider, monkeypatch):
    monkeypatch.setattr(rate_limiter, "_MAX_PAUSE_S", 0.01)
    provider.handler = lambda call: build_error_response(429)
    report = study.run_collection(tasks=50, concurrency=1, max_retries=0)
    assert "Config a stopped" in str(report) and len(provider.calls) < 15 and report.bill.committed_usd == 0


def test_call_larger_than_limit_does_not_block_others(study, provider):
    text = "Request too large on tokens per min (TPM): Limit 30000, Requested 45000."
    provider.handler = lambda call: build_error_response(429, text) if call.prompt == "Question 1" else "42"
    report = study.run_collection()
    assert (report.trials, len(provider.calls)) == (2, 3) and "Request too large" in str(report)
