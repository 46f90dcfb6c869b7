"""A collector process is stopped halfway, against a server that returns errors and records its charges."""

import asyncio
import random
import signal
import sys
import threading
import time

import pytest

import ecet
from support.provider import build_completion, build_error_response
from support.studies import start_collector

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")

TASK_COUNT, TRIAL_COUNT, CONCURRENCY = 30, 4, 16


def start_flaky_collection(study, provider, protocol, at_halfway=lambda: None, **process_options):
    rng = random.Random(0)

    def handle_call(call):
        if call.number == TASK_COUNT * TRIAL_COUNT // 2:
            at_halfway()
        if rng.random() < 0.1:
            return build_error_response(rng.choice([429, 500]))
        return build_completion("Let me think. " * 100 + "42", output_tokens=rng.randint(1, 100))

    provider.handler, provider.delay_s = handle_call, 0.005
    sampling = {"trials": TRIAL_COUNT, "concurrency": CONCURRENCY, "max_retries": 20}
    return start_collector(study.write_files({"protocol": protocol}, tasks=TASK_COUNT, **sampling), **process_options)


def finish_collection(study, provider):
    """Resume, check that each trial is stored once and the bill matches, and return the number of calls paid twice."""
    assert 0 < len(study.attempts) < TASK_COUNT * TRIAL_COUNT
    report, attempts = ecet.collect(study.path), study.attempts
    assert report.complete and attempts.passed.all()
    assert len(attempts) == len(attempts.drop_duplicates(["task_id", "trial"])) == TASK_COUNT * TRIAL_COUNT
    assert report.bill.known_usd - 1e-9 <= provider.bill_usd <= report.bill.committed_usd + 1e-9
    assert attempts.cost_usd.sum() == pytest.approx(report.bill.known_usd)
    duplicate_count = len(provider.billed) - len(attempts)
    assert duplicate_count <= report.bill.unanswered_count <= CONCURRENCY
    return duplicate_count


def test_sigkill_loses_only_calls_in_flight(study, provider, protocol):
    collector = start_flaky_collection(study, provider, protocol, lambda: collector.kill())
    collector.communicate()
    assert collector.returncode == -signal.SIGKILL and finish_collection(study, provider) > 0


@pytest.mark.parametrize(
    ("signal_name", "protocol"), [("SIGINT", "chat"), ("SIGINT", "responses"), ("SIGTERM", "messages")]
)
def test_stop_signal_keeps_every_paid_reply(study, provider, signal_name, protocol):
    def send_signal():
        collector.send_signal(signal.Signals[signal_name])
        provider.delay_s = 0.5

    collector = start_flaky_collection(study, provider, protocol, send_signal)
    stdout, stderr = collector.communicate()
    assert "Stopped: interrupted" in stdout and "Traceback" not in stderr
    provider.delay_s = 0
    assert finish_collection(study, provider) == 0


def test_sigint_keeps_reply_when_stderr_is_closed(study, provider):
    async def handle_call(call):
        collector.stderr.close()
        collector.send_signal(signal.SIGINT)
        return await asyncio.sleep(0.5, "42")

    provider.handler = handle_call
    with start_collector(study.write_files()) as collector:
        collector.stdout.read()
    assert len(study.attempts) == len(provider.billed) > 0


def test_second_sigint_cancels_calls_in_flight(study, provider):
    async def handle_call(call):
        collector.send_signal(signal.SIGINT)
        await asyncio.sleep(120)

    provider.handler = handle_call
    collector = start_collector(study.write_files(tasks=1))
    next(line for line in collector.stderr if "Ctrl-C again" in line)
    collector.send_signal(signal.SIGINT)
    stdout, stderr = collector.communicate()
    assert "1 call sent, cost unknown" in stdout and "Traceback" not in stderr


def test_full_disk_keeps_every_paid_reply(study, provider, protocol):
    stdout, stderr = start_flaky_collection(study, provider, protocol, max_file_bytes=300_000).communicate()
    assert "Free some disk space" in stdout and "Traceback" not in stderr
    assert finish_collection(study, provider) == 0


def test_trial_killed_between_calls_sends_only_remaining_calls(study, provider, protocol):
    def handle_call(call):
        if call.number == 3:
            collector.kill()
            time.sleep(0.05)
        return "42"

    provider.handler = handle_call
    collector = start_collector(study.write_files({"strategy": "supervisor", "protocol": protocol}, tasks=1))
    collector.communicate()
    assert study.attempts.empty and ecet.collect(study.path).new_calls == 1
    assert study.attempts.iloc[0][["calls", "output_tokens"]].tolist() == [4, 200]


def test_running_collector_blocks_second_collector_but_not_readers(study, provider):
    reached, released = threading.Event(), threading.Event()

    async def handle_call(call):
        if call.number == 2:
            reached.set()
            await asyncio.to_thread(released.wait, 120)
        return "42"

    provider.handler = handle_call
    collector = start_collector(study.write_files(concurrency=1))
    try:
        assert reached.wait(120)
        with pytest.raises(ecet.EcetError, match="Another collector"):
            ecet.collect(study.path)
        assert 1 <= len(study.attempts) <= 2
    finally:
        released.set()
        collector.communicate()
    assert collector.returncode == 0 and len(provider.calls) == 3
