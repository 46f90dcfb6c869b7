"""The `answer` and `confidence` columns of a collected study, and the language of its report."""

import sqlite3
from contextlib import closing
from math import log

import pytest

import ecet
from support.provider import build_completion
from support.provider_protocols import convert_to_response

TOKENS = [{"token": "4", "logprob": log(0.9)}, {"token": "2", "logprob": log(0.4)}]  # the geometric mean is 0.6


def build_reply(protocol, stream, tokens=TOKENS):
    reply = build_completion("42") | {"padding": "x" * 9000 * stream}  # a long body is stored compressed
    if protocol == "responses":
        reply = convert_to_response(reply)
        next(item for item in reply["output"] if item["type"] == "message")["content"][0]["logprobs"] = tokens
        deltas = [{"type": "response.output_text.delta", "delta": item["token"], "logprobs": [item]} for item in tokens]
        return [*deltas, {"type": "response.completed", "response": reply}] if stream else reply
    reply["choices"][0]["logprobs"] = {"content": tokens}
    deltas = [{"choices": [{"delta": {"content": item["token"]}, "logprobs": {"content": [item]}}]} for item in tokens]
    return [*deltas, reply | {"choices": [{"delta": {}, "finish_reason": "stop"}]}] if stream else reply


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("protocol", "field"), [("chat", "logprobs"), ("responses", "include")])
def test_confidence_is_geometric_mean_of_token_probabilities(study, provider, protocol, field, stream):
    provider.set_replies(build_reply(protocol, stream))
    study.run_collection({"protocol": protocol, "stream": stream, "extra": {"logprobs": True}}, tasks=1)
    assert ecet.load(study.path).confidence.tolist() == pytest.approx([0.6]) and provider.calls[0].body[field]


def test_confidence_is_that_of_submitted_reply_or_unknown(study, provider):
    invalid_reply = build_reply("chat", False, [{"token": "42", "logprob": None}])
    other_reply = build_reply("chat", False, [{"token": "Yes", "logprob": 0}])
    provider.handler = lambda call: {"Question 0": build_reply("chat", False), "Sure?": other_reply}.get(
        call.prompt, invalid_reply
    )
    code = "async def solve(task, chat):\n    return [await chat(task.prompt), await chat('Sure?')][0]"
    study.write_module("user.py", code)
    study.run_collection({"strategy": "user.py:solve"}, tasks=2)
    assert study.attempts.confidence.tolist() == pytest.approx([0.6, float("nan")], nan_ok=True)


def test_answer_is_stored_or_extracted_from_older_ledger(study, provider):
    provider.handler = lambda call: {"0": "6 x 7, so the answer is 42.", "1": "Answer: 41", "2": "No idea."}[
        call.prompt[-1]
    ]
    study.run_collection()
    assert study.attempts.answer.fillna("none").tolist() == ["42", "41", "none"]
    with closing(sqlite3.connect(study.path.with_suffix(".sqlite"))) as db, db:
        db.execute("UPDATE trials SET attempts = json_remove(attempts, '$[0][8]')")
    assert study.attempts.answer.fillna("none").tolist() == ["42", "41", "none"]
    assert study.attempts.confidence.isna().all() and "logprobs" not in str(provider.calls)


def test_report_and_progress_follow_notebook_language(study, monkeypatch, capsys):
    monkeypatch.setattr(ecet.EcetError, "display_language", "zh")
    assert "次调用" in str(study.run_collection(dry_run=True).forecasts[0])
    assert "未完成" in (text := str(study.run_collection(max_calls=2))) and "Stopped" not in text
    assert "调用 2 次" in capsys.readouterr().err
