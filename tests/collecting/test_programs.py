"""A user's program, with its calls routed through the proxy."""

import json

import psutil
import pytest

import ecet
from ecet.collecting import commands
from ecet.workbook.transcripts import format_transcripts
from support.programs import PREAMBLE, START_CHILD, collect_program
from support.provider import PRICE, build_capped_completion, build_error_response, build_tool_call_completion

API_KEY = "the-real-key-0123456789"
SDK_PROGRAMS = {
    "openai": """
import os, sys, openai
client, model, prompt = openai.OpenAI(), os.environ["ECET_MODEL"], sys.stdin.read()
client.responses.create(model=model, input=prompt)
list(client.responses.create(model=model, input=prompt, stream=True))
chunks = client.chat.completions.create(model=model, messages=[{"role": "user", "content": prompt}], stream=True)
print("".join(chunk.choices[0].delta.content or "" for chunk in chunks))
""",
    "anthropic": """
import os, sys, anthropic
request = {"model": os.environ["ECET_MODEL"], "max_tokens": 99, "messages": [{"role": "user", "content": input()}]}
client = anthropic.Anthropic()
client.messages.create(**request)
client.beta.messages.create(**request, betas=["a-beta"])
with client.messages.stream(**request) as stream:
    print(stream.get_final_text())
""",
    "agents": """
import os, sys
from agents import Agent, Runner, function_tool
@function_tool
def look() -> str:
    return "found"
agent = Agent(name="mine", model=os.environ["ECET_MODEL"], tools=[look])
Runner.run_sync(agent.clone(tools=[]), "Warm up.")
print(Runner.run_sync(agent, sys.stdin.read()).final_output)
""",
}


@pytest.fixture(autouse=True)
def set_key_and_grace_period(monkeypatch):
    monkeypatch.setenv("MY_KEY", API_KEY)
    monkeypatch.setattr(commands, "_GRACE_PERIOD_S", 0.2)


@pytest.mark.parametrize("sdk", SDK_PROGRAMS)
def test_sdk_program_costs_match_bill(study, provider, sdk):
    def handle_call(call):
        needs_tool = call.body.get("tools") and "found" not in str(call.body)
        return build_tool_call_completion("look", {}) if needs_tool else "42"

    provider.handler = handle_call
    report, attempts = collect_program(study, SDK_PROGRAMS[sdk], preamble=""), study.attempts
    assert attempts.passed.tolist() == [True] and set(attempts.calls) == {3}
    assert attempts.cost_usd.sum() == pytest.approx(provider.bill_usd) == report.bill.known_usd
    assert all(API_KEY in str(call.headers) and "ecet-" not in str(call.headers) for call in provider.calls)
    assert sdk != "anthropic" or any(call.headers.get("anthropic-beta") == "a-beta" for call in provider.calls)


def test_concurrent_programs_are_billed_separately(study, provider):
    provider.delay_s, code = 0.05, "print([get_reply() for _ in range(int(input().split()[1]) % 4 + 1)][-1])"
    collect_program(study, code, tasks=16, concurrency=16)
    attempts = study.attempts
    assert attempts.calls.tolist() == [1, 2, 3, 4] * 4 and attempts.cost_usd.sum() == pytest.approx(provider.bill_usd)
    assert {call.max_tokens for call in provider.calls} == {100} and (attempts.latency_s > 0.05 * attempts.calls).all()


def test_program_stops_at_budget_and_resumes_from_stored_replies(study, provider):
    code = "print([get_reply() for _ in range(30)][-1])"
    provider.handler = lambda call: build_capped_completion(call, "42", 50)
    report = collect_program(study, code, budget_usd=0.01, concurrency=1)
    assert 0.008 < provider.bill_usd <= 0.01 and not report.trials and "budget_usd" in str(report)
    assert collect_program(study, code, budget_usd=99).complete
    assert len(provider.calls) == 30 == study.only_attempt.calls


def test_regrading_does_not_rerun_program(study):
    collect_program(study, code := "print(get_reply(user=str(time.time())))")
    report = collect_program(study, code, [{"id": "t0", "prompt": "Question 0", "answer": "7", "kind": "numeric"}])
    assert report.new_calls == 0 and study.attempts.iloc[0][["passed", "calls"]].tolist() == [False, 1]
    study.write_module("agent.py", PREAMBLE + code + "\nprint(7)")
    assert "strategy_changed" in study.notes


@pytest.mark.parametrize(
    ("code", "outcome", "reason"),
    [
        ("print(get_reply()); raise KeyError('oops')", "wrong", "KeyError: 'oops'"),
        ("print(get_reply(), flush=True); time.sleep(99)", "timeout", "deadline_s"),
        ("print(get_reply())", "wrong", "left a process running"),
    ],
    ids=["crash", "hang", "child"],
)
def test_failed_program_is_billed_and_its_children_are_killed(study, provider, code, outcome, reason):
    assert collect_program(study, START_CHILD + code, deadline_s=3 if outcome == "timeout" else 60).complete
    row, child_pid = study.only_attempt, int((study.directory / "pid").read_text())
    assert (row.outcome, row.cost_usd) == (outcome, pytest.approx(provider.bill_usd))
    assert not psutil.pid_exists(child_pid) or psutil.Process(child_pid).status() == psutil.STATUS_ZOMBIE
    assert ("programs_failed" in study.notes) == (outcome == "wrong")
    assert reason in next(format_transcripts(str(study.path), failed=True, config=None, task=None))


def test_program_sees_no_real_key_and_proxy_rejects_expired_key(study, provider, monkeypatch):
    monkeypatch.setenv("COPY", f"Bearer {API_KEY}")
    monkeypatch.setenv("DEEPSEEK_API_KEY", "another-real-key")
    code = (
        "old_key = open('key').read() if os.path.exists('key') else 'none'\n"
        "open('key', 'w').write(os.environ['OPENAI_API_KEY'])\n"
        "responses = [post_request(key=old_key)]\n"
        "open('log', 'a').write(json.dumps([[r.status for r in responses], dict(os.environ), get_reply()]) + '\\n')"
    )
    provider.handler = lambda call: f"Your key is {API_KEY}"
    collect_program(study, code, tasks=2, concurrency=1)
    log = (study.directory / "log").read_text()
    assert "real-key" not in log and len(provider.calls) == 2
    assert [json.loads(line)[0] for line in log.splitlines()] == [[401]] * 2


def test_other_model_needs_price_under_budget(study, provider):
    code = "get_reply(model='other'); print(get_reply())"
    assert '[prices."other"]' in str(collect_program(study, code, budget_usd=99)) and not provider.calls
    prices = {"prices.other": {name: 9 * rate for name, rate in PRICE.items()}}
    collect_program(study, code, budget_usd=99, extra_tables=prices)
    assert study.only_attempt.cost_usd == pytest.approx(5 * provider.bill_usd)


def test_program_without_calls_has_unknown_cost(study):
    collect_program(study, "print(42)")
    assert study.only_attempt.passed and study.attempts[["cost_usd", "output_tokens"]].isna().all(axis=None)


def test_crash_after_provider_error_defers_trial(study, provider):
    provider.handler = lambda call: build_error_response(400, "Plan 7 has lapsed")
    report = collect_program(study, "print(get_reply())")
    assert not report.trials and "Plan 7" in str(report)


def test_proxy_relays_stream_without_buffering(study, provider):
    code = "reply = post_request(stream=True); reply.readline(); first_line_at = time.time(); reply.read()\n"
    chunks = [{"choices": [{"delta": {"content": "a"}}]}, 1.0, {"choices": [{"delta": {}, "finish_reason": "stop"}]}]
    provider.set_replies(chunks)
    collect_program(study, code + "print(42 * (time.time() - first_line_at > 0.3))")
    assert study.only_attempt.passed


@pytest.mark.parametrize(
    ("config", "error_text"),
    [({"command": ["no-such-program"]}, "not found"), ({"temperature": 0}, "cannot go with command")],
)
def test_collect_rejects_invalid_command_config(study, config, error_text):
    with pytest.raises(ecet.EcetError, match=error_text):
        study.run_collection({"command": ["python"]} | config)
