"""Properties of seeded random studies, against a server that keeps its own bill.

Set RANDOM_STUDY_COUNT to run that many seeds instead of the few quick ones.
"""

import json
import os
import random
import re
import sqlite3
import sys
from contextlib import closing
from typing import NamedTuple

import pytest

import ecet
from ecet.collecting.protocols import PROTOCOLS
from ecet.ledger.schema import decompress_body
from support.command import read_files
from support.provider import PRICE, build_completion, build_error_response
from support.provider_protocols import CONVERTERS
from support.studies import start_collector

SEEDS = range(int(count)) if (count := os.environ.get("RANDOM_STUDY_COUNT")) else (1, 2, 5)
# Each half of a key is recognisable, because a stream may split it.
KEYS = {"MY_KEY": "canaryfirst-invented/second-canary", "OTHER_API_KEY": "canarythird-invented+fourth-canary"}
IMAGE = {"type": "image_url", "image_url": {"url": "https://images.invalid/a.png"}}
IMAGE_TOKENS, LARGE_IMAGE_TOKENS, SEARCH_FEE_USD = 5000, 400_000, 0.01
# It swallows errors, changes its session id on each run, and prints any key that it inherits.
PROGRAM = """
import json, os, sys, urllib.request
prompt, answer = sys.stdin.read(), "0"
messages = json.loads(prompt)["messages"] if prompt[0] == "{" else [{"role": "user", "content": prompt}]
for step in range(2):
    body = {"model": "toy", "messages": messages, "top_p": step, "stream": bool(step), "user": str(os.getpid())}
    url, headers = os.environ["OPENAI_BASE_URL"] + "/chat/completions", {"x-api-key": os.environ["OPENAI_API_KEY"]}
    try:
        urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)).read()
        answer = "42"
    except Exception:
        answer = "0"
        break
print(os.getenv("MY_KEY"), os.getenv("OTHER_API_KEY"), "\\nAnswer:", answer)
"""


class Charge(NamedTuple):
    usd: float
    is_unbounded: bool  # the request did not show how much it could cost


class BillingServer:
    """A handler for `Provider` whose answers are all correct. Each reply starts with its key in `charges`."""

    def __init__(self, rng):
        self.rng, self.charges, self.on_call = rng, {}, lambda call: None
        self.fault_rate, self.overrun_rate = rng.choice([0, 0.1, 0.3]), rng.choice([0, 0, 0.2])
        self.jump_at = rng.choice([3, 10, 1000])  # from this call on, images and searches cost far more

    def __call__(self, call):
        self.on_call(call)
        fault = self.rng.random() < self.fault_rate and self.rng.choice([429, 503, ConnectionError])
        if fault in (429, 503):
            return build_error_response(fault, f"Busy, {KEYS['MY_KEY']}")
        cap, is_overrun = call.max_tokens or call.body["max_output_tokens"], self.rng.random() < self.overrun_rate
        image_count, has_search = str(call.body).count("images.invalid"), "web_search" in str(call.body.get("tools"))
        image_tokens, max_searches = (LARGE_IMAGE_TOKENS, 40) if call.number >= self.jump_at else (IMAGE_TOKENS, 2)
        input_tokens, output_tokens = 20 + image_tokens * image_count, cap * 5 if is_overrun else cap // 2
        search_count = has_search * self.rng.randint(0, max_searches)
        usd = (input_tokens * PRICE["input"] + output_tokens * PRICE["output"]) / 1e6 + SEARCH_FEE_USD * search_count
        self.charges[call.number] = Charge(usd, bool(image_count or has_search or is_overrun))
        text = f"#{call.number}# {KEYS['MY_KEY']}\n" + ("Score: 1" if call.body["model"] == "arbiter" else "Answer: 42")
        reply = build_completion(text, input_tokens=input_tokens, output_tokens=output_tokens)
        return fault or (add_searches(reply, call.path, search_count) if has_search else reply)


def add_searches(completion, path, search_count):
    reply = CONVERTERS[path.rpartition("/")[2]][0](completion)
    if "output" in reply:
        reply["output"][:0] = [{"type": "web_search_call"}] * search_count
    else:
        reply["usage"]["server_tool_use"] = {"web_search_requests": search_count}
    return reply


def draw_config(rng, name):
    config = {"name": name, "api_key_env": "MY_KEY"}
    if rng.random() < 0.25:
        return config | {"command": [sys.executable, "-S", "agent.py"], "concurrency": 4}
    config |= {"protocol": rng.choice(list(PROTOCOLS)), "strategy": rng.choice(["single", "workflow", "supervisor"])}
    if config["protocol"] != "chat" and rng.random() < 0.4:
        return config | {"extra": {"tools": [{"type": "web_search"}]}}
    return config | {"stream": rng.random() < 0.5}


def draw_tasks(rng):
    image_rate, judge_rate = rng.choice([0, 0.3, 0.9]), rng.choice([0, 0.5])
    for number in range(rng.randint(4, 10)):
        images = [IMAGE] * rng.randint(1, 2) * (rng.random() < image_rate)
        content = [{"type": "text", "text": f"Question {number}"}, *images] if images else f"Question {number}"
        kind = "judge" if rng.random() < judge_rate else "numeric"
        yield {"messages": [{"role": "user", "content": content}], "reference": "42", "kind": kind}


@pytest.mark.parametrize("seed", SEEDS)
def test_budget_bill_and_keys_hold_for_random_study(study, provider, monkeypatch, seed):
    rng = random.Random(seed)
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    budget_usd, kill_at = rng.choice([0.005, 0.1, 1, 5, 500]), rng.choice([None, None, rng.randint(1, 8)])
    judge = {"model": "arbiter", "base_url": provider.url, "max_tokens": 100, "price": PRICE, "rubric": "Be right."}
    study.write_module("agent.py", PROGRAM)
    study.write_files(
        *(draw_config(rng, name) for name in "ab"[: rng.randint(1, 2)]),
        tasks=list(draw_tasks(rng)),
        extra_tables={"judge": judge | {"api_key_env": "MY_KEY", "protocol": rng.choice(list(PROTOCOLS))}},
        budget_usd=budget_usd,
        concurrency=rng.choice([1, 8, 64]),
        max_retries=rng.choice([0, 3]),
    )
    provider.handler, provider.delay_s = (server := BillingServer(rng)), 0.002
    if kill_at:
        collector = start_collector(study.path)
        server.on_call = lambda call: call.number == kill_at and collector.kill()
        collector.communicate()
    has_lost_replies = kill_at or server.fault_rate
    ecet.collect(study.path)
    server.fault_rate = 0
    report = ecet.collect(study.path)

    charges = server.charges
    max_excess_usd = max((charge.usd for charge in charges.values() if charge.is_unbounded), default=0)
    assert sum(charge.usd for charge in charges.values()) <= budget_usd + max_excess_usd + 1e-9
    with closing(sqlite3.connect(study.path.with_suffix(".sqlite"))) as db:
        bodies = [decompress_body(body) for (body,) in db.execute("SELECT body FROM replies")]
    stored_numbers = [int(match[1]) for body in bodies if (match := re.search(r"#(\d+)#", body))]
    assert report.bill.known_usd == pytest.approx(sum(charges[number].usd for number in stored_numbers))
    # A charge whose reply never arrived is in the ledger as a call of unknown cost.
    assert len(charges) - len(stored_numbers) <= report.bill.unanswered_count
    assert has_lost_replies or len(charges) == len(stored_numbers)
    file_texts = [content.decode(errors="replace") for content in read_files(study.directory).values()]
    assert "canary" not in json.dumps([str(report), bodies, file_texts])
    assert study.attempts.passed.all() and (report.complete or budget_usd < 500)
