"""Faults that a program must not be blamed for, calls that must not be paid for twice, and its credentials."""

import asyncio
import json
import sqlite3
import sys
import time
from contextlib import closing

import psutil
import pytest
from aiohttp import web

import ecet
from support.command import read_files
from support.programs import PREAMBLE, START_CHILD, collect_program
from support.provider import build_error_response
from support.studies import start_collector

FALLBACK = "try:\n    print(get_reply())\nexcept Exception:\n    print('I do not know')\n"
SECRET = "invented/credential+0123456789"


@pytest.fixture(autouse=True)
def set_key(monkeypatch):
    monkeypatch.setenv("MY_KEY", "the-real-key-0123456789")


def wait_until(condition, timeout_s=20):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("status", "code"),
    [(503, FALLBACK), (400, FALLBACK), (503, "post_request(temperature=1)\nprint(get_reply())")],
    ids=["fallback", "rejected", "later-success"],
)
def test_swallowed_provider_error_defers_trial(study, provider, status, code):
    provider.handler = lambda call: "7" if call.number else build_error_response(status)
    assert not collect_program(study, code, max_retries=0).trials
    provider.handler = lambda call: "42"
    assert ecet.collect(study.path).complete and study.only_attempt.calls == len(provider.billed)


@pytest.mark.parametrize(("status", "fields"), [(503, ""), (400, "temperature=1")])
def test_program_that_recovers_from_error_finishes_and_replays_for_free(study, provider, status, fields):
    message = "Unsupported parameter: temperature"
    provider.handler = lambda call: "42" if call.number else build_error_response(status, message)
    code = f"post_request({fields})\nprint(get_reply())"
    assert collect_program(study, code, max_retries=0).complete and study.only_attempt.passed
    provider.handler = lambda call: build_error_response(status, message) if "temperature" in call.body else "42"
    collect_program(study, f"post_request({fields})\nprint(42)" if status == 503 else code + "\npass", max_retries=0)
    assert len(provider.billed) == 1 and study.only_attempt.passed


@pytest.mark.parametrize("message", ["upstream temporarily unavailable", "Provider returned error"])
def test_fallback_after_400_without_request_error_defers_trial(study, provider, message):
    provider.set_replies(build_error_response(400, message, type="invalid_request_error", param=None), "7")
    report = collect_program(study, "post_request(temperature=1)\nprint(get_reply())", max_retries=0)
    assert not report.trials and message in str(report)


def test_transient_400_is_retried(study, provider):
    provider.set_replies(build_error_response(400, "upstream temporarily unavailable"), "42")
    assert study.run_collection(tasks=1).complete and study.only_attempt.passed


def test_client_timeout_during_collector_backoff_defers_trial(study, provider):
    provider.set_replies(build_error_response(503, headers={"retry-after": "1"}), "42")
    assert not collect_program(study, "socket.setdefaulttimeout(0.5)\n" + FALLBACK).trials
    assert ecet.collect(study.path).new_calls == 0 and study.only_attempt.passed


def test_retry_after_client_timeout_shares_the_paid_call(study, provider):
    provider.delay_s = 0.5
    code = "socket.setdefaulttimeout(0.2)\nwhile True:\n    try: print(get_reply()); break\n    except OSError: pass"
    assert collect_program(study, code).complete and study.only_attempt.passed and len(provider.calls) == 1


def test_call_past_deadline_is_not_repeated(study, provider):
    provider.handler = lambda call: asyncio.sleep(9, "42")
    for _ in range(2):
        collect_program(study, "for _ in range(3): post_request()", deadline_s=1)
    assert study.only_attempt.outcome == "timeout" and len(provider.calls) == 1


def test_longer_deadline_reruns_timed_out_program_on_stored_replies(study, provider):
    code = "reply = get_reply()\ntime.sleep(0 if os.path.exists('fast') else 9)\nprint(reply)"
    collect_program(study, code, deadline_s=1)
    assert study.only_attempt.outcome == "timeout" and ecet.collect(study.path).new_calls == 0
    (study.directory / "fast").touch()
    assert collect_program(study, code, deadline_s=60).new_calls == 0 and study.only_attempt.passed


@pytest.mark.parametrize("field", ["metadata={'user_id': session}", "prompt_cache_key=session"])
def test_new_session_id_does_not_repeat_paid_calls(study, provider, field):
    provider.handler = lambda call: build_error_response(503) if call.number == 3 else "42"
    code = f"session = str(time.time())\nfor n in range(4): reply = get_reply(top_p=n / 4, {field})\nprint(reply)"
    assert not collect_program(study, code, max_retries=0).trials
    assert ecet.collect(study.path).complete and len(provider.billed) == 4
    assert all(field.partition("=")[0] in call.body for call in provider.calls)


@pytest.mark.parametrize(
    "code", ["open('late_module.py')", "get_reply()\nimport importlib\n__import__('late_' + 'module')"]
)
def test_environment_error_stops_config_and_stores_no_failure(study, code):
    report = collect_program(study, f"{code}\nprint(get_reply())", tasks=2)
    assert not report.trials and "late_module" in str(report)
    study.write_module("late_module.py", "")
    assert ecet.collect(study.path).complete and study.attempts.passed.all()


def test_stored_crash_before_any_call_is_run_again(study):
    collect_program(study, "print(get_reply())")
    with closing(sqlite3.connect(study.path.with_suffix(".sqlite"))) as db, db:
        db.execute("UPDATE trials SET passed = 0, attempts = ?", ['[["wrong", 0.1, [], "program_failed", ""]]'])
        db.execute("UPDATE tools SET result = ? WHERE task", ['["", "program_failed", []]'])
    assert ecet.collect(study.path).new_calls == 0 and study.only_attempt.passed


def test_unmetered_program_stops_after_one_trial_under_budget(study):
    report = collect_program(study, code := "open('runs', 'a').write('.')\nprint(42)", tasks=5, budget_usd=0.5)
    assert not report.trials and "OPENAI_BASE_URL" in str(report) and (study.directory / "runs").read_text() == "."
    assert collect_program(study, code, config={"price": {"input": 0, "output": 0}}, budget_usd=0.5).complete


@pytest.mark.parametrize("arguments", ["'/embeddings'", "background=True"])
def test_request_that_proxy_refuses_stops_config(study, arguments):
    report = collect_program(study, f"post_request({arguments})\nprint(get_reply())")
    assert not report.trials and "the proxy refused" in str(report)


@pytest.mark.parametrize("path", ["/messages/count_tokens", "/responses/input_tokens"])
def test_token_count_is_forwarded_and_is_not_a_call(study, provider, path):
    provider.set_replies(build_error_response(503), "7", web.json_response({"input_tokens": 42}))
    code = f"count = json.load(post_request('{path}')).get('input_tokens')\nget_reply()\nprint(count)"
    assert not collect_program(study, code).trials
    assert ecet.collect(study.path).bill.call_count == 1 == study.only_attempt.calls and study.only_attempt.passed
    assert provider.calls[2].path == f"/v1{path}" and "real-key" in str(provider.calls[2].headers)


def test_program_inherits_only_named_credentials_and_ledger_has_none(study, monkeypatch):
    names = ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "GOOGLE_API_KEY", "SEARCH_KEY"]
    names += ["AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "GOOGLE_APPLICATION_CREDENTIALS"]
    removed = dict.fromkeys(names, SECRET) | {"COPY": f"Bearer {SECRET}", "MINE": "sk-invented0123456789"}
    removed |= {"MYSQL_PWD": "invented", "DB": "Server=x;Password=invented", "ODBC": "Uid=u; Pwd = invented"}
    removed |= {"ERRORS_URL": f"http://{'ab12' * 8}@127.0.0.1/1", "FEED": "http://127.0.0.1/?api_key=invented"}
    kept = {"PWD": "/a", "OLDPWD": "/b", "REMOTE": "ssh://git@127.0.0.1/a", "DIRECTORIES": "/a/token:/b"}
    kept |= {"MAX_TOKENS": "5", "TIKTOKEN_CACHE_DIR": "cache", "KEYBOARD": "us"}
    for name, value in (removed | kept | {"DATABASE": "db://user:invented@host"}).items():
        monkeypatch.setenv(name, value)
    code = "open('names', 'w').write(json.dumps(list(os.environ)))\nget_reply(stop=os.environ['SEARCH_KEY'])\n"
    study.write_module("agent.py", PREAMBLE + code + "sys.exit(os.environ['SEARCH_KEY'] + '.' * 590)")
    study.write_files({"command": [sys.executable, "agent.py"]}, tasks=1)
    study.path.write_text('pass_env = ["SEARCH_KEY"]\n' + study.path.read_text())
    assert ecet.collect(study.path).complete
    inherited = json.loads((study.directory / "names").read_text())
    assert {*removed, *kept, "DATABASE"} & set(inherited) == {"SEARCH_KEY", *kept}
    assert not any(b"23456789" in content for content in read_files(study.directory).values())


@pytest.mark.skipif(sys.platform == "win32", reason="needs sessions")
def test_programs_end_when_collector_is_killed(study, provider):
    study.write_module("agent.py", PREAMBLE + START_CHILD + "get_reply()\ntime.sleep(99)")
    with start_collector(study.write_files({"command": [sys.executable, "agent.py"]}, tasks=1)) as collector:
        wait_until(lambda: provider.calls)
        descendants = psutil.Process(collector.pid).children(recursive=True)
        collector.kill()

    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert len(descendants) >= 2
    wait_until(lambda: not any(map(is_alive, descendants)), timeout_s=10)
