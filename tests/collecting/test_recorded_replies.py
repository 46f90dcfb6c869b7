"""Real providers' replies, served from loopback, and parsed by both the collector and the provider's SDK."""

import gzip
import json
import re
from contextlib import suppress
from typing import NamedTuple

import openai
import pytest
from aiohttp import web

import ecet
from ecet.grading.reply_text import extract_visible_text
from support.provider import Provider
from support.studies import read_study_attempts, write_study

REQUEST = {"model": "toy", "messages": [{"role": "user", "content": "?"}]}
OUTCOMES = {"length": "truncated", "max_tokens": "truncated", "incomplete": "truncated"}
OUTCOMES |= {"content_filter": "refused", "refusal": "refused"}
TOKEN_COLUMNS = ["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens"]
RECORDING_STRATEGY = """
import json, pathlib

async def record_reply(task, chat):
    reply = await chat(task.prompt)
    names = [call["function"]["name"] for call in reply.tool_calls]
    pathlib.Path(__file__).with_name(task.task_id).write_text(json.dumps([reply.text, names]))
    return reply
"""


class ParsedReply(NamedTuple):
    text: str
    tools: list[str]
    finish_reason: str | None
    tokens: list[int]  # in the order of TOKEN_COLUMNS


def read_chat(url, stream):
    with openai.OpenAI(base_url=url, api_key="none", max_retries=0) as client:
        reply = client.chat.completions.create(**REQUEST, stream=stream)
        chunks = list(reply) if stream else [reply]
    choices = [choice for chunk in chunks for choice in chunk.choices or []]
    if not choices:
        return None
    parts = [choice.delta if stream else choice.message for choice in choices]
    # Groq puts a stream's usage in a separate field.
    usages = [chunk.usage or getattr(chunk, "x_groq", {}).get("usage") for chunk in chunks]
    usage = openai.types.CompletionUsage.model_validate([item for item in usages if item][-1])
    hidden_tokens = usage.total_tokens - usage.prompt_tokens - usage.completion_tokens  # Gemini's thinking
    return ParsedReply(
        "".join(part.content or "" for part in parts),
        [call.function.name for part in parts for call in part.tool_calls or [] if call.function.name],
        next((choice.finish_reason for choice in choices if choice.finish_reason), None),
        [
            usage.prompt_tokens,
            get_token_count(usage.prompt_tokens_details, "cached_tokens") or get_token_count(usage, "cached_tokens"),
            get_token_count(usage.prompt_tokens_details, "cache_write_tokens"),
            usage.completion_tokens + hidden_tokens,
            get_token_count(usage.completion_tokens_details, "reasoning_tokens") or hidden_tokens,
        ],
    )


def read_responses(url, stream):
    with openai.OpenAI(base_url=url, api_key="none", max_retries=0) as client:
        reply = client.responses.create(model="toy", input="?", stream=stream)
        reply = list(reply)[-1].response if stream else reply
    usage = reply.usage
    cache = [get_token_count(usage.input_tokens_details, name) for name in ("cached_tokens", "cache_write_tokens")]
    tokens = [
        usage.input_tokens,
        *cache,
        usage.output_tokens,
        get_token_count(usage.output_tokens_details, "reasoning_tokens"),
    ]
    tools = [item.name for item in reply.output if item.type == "function_call"]
    return ParsedReply(reply.output_text, tools, reply.status, tokens)


def read_messages(url, stream):
    anthropic = pytest.importorskip("anthropic")
    with anthropic.Anthropic(base_url=url.removesuffix("/v1"), api_key="none", max_retries=0) as client:
        if stream:
            with client.beta.messages.stream(**REQUEST, max_tokens=9) as events:
                reply = events.get_final_message()
        else:
            reply = client.beta.messages.create(**REQUEST, max_tokens=9)
    billed = [reply.usage, *(step for step in reply.usage.iterations or [] if step.type == "compaction")]
    names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
    uncached, reads, writes, output = (sum(get_token_count(usage, name) for usage in billed) for name in names)
    return ParsedReply(
        "".join(block.text for block in reply.content if block.type == "text"),
        [block.name for block in reply.content if block.type == "tool_use"],
        reply.stop_reason,
        [
            uncached + reads + writes,
            reads,
            writes,
            output,
            get_token_count(reply.usage.output_tokens_details, "thinking_tokens"),
        ],
    )


def get_token_count(details, name):
    return getattr(details, name, None) or 0


def collect_replies(directory, url, config, indices):
    """Collect one task for each record index, and return the attempts by task id."""
    directory.mkdir()
    tasks = [{"task_id": f"t{n}", "prompt": f"Record {n}", "reference": "42", "kind": "numeric"} for n in indices]
    ecet.collect(study := write_study(directory, url, config, tasks=tasks, max_retries=0))
    return read_study_attempts(study).set_index("task_id")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("read", [read_chat, read_responses, read_messages])
def test_collector_parses_same_values_as_sdk(tmp_path, monkeypatch, public_data, read, stream):
    monkeypatch.setenv("no_proxy", "*")
    protocol = read.__name__.removeprefix("read_")
    with gzip.open(public_data / "wire" / "replies.jsonl.gz", "rt", encoding="utf-8") as lines:
        records = [item for item in map(json.loads, lines) if (item["protocol"], item["stream"]) == (protocol, stream)]
    (tmp_path / "user.py").write_text(RECORDING_STRATEGY)
    config = {"protocol": protocol, "stream": stream, "strategy": "../user.py:record_reply", "max_tokens": 10**6}

    def build_response(index):
        content_type = "text/event-stream" if stream else "application/json"
        return web.Response(text=records[index]["body"], status=records[index]["status"], content_type=content_type)

    expected_replies = {}
    with Provider() as provider:
        for index, record in enumerate(records):
            provider.handler = lambda call, index=index: build_response(index)
            with suppress(openai.APIError, json.JSONDecodeError):
                if expected := read(provider.url, stream):
                    expected_replies[index] = expected
            if index not in expected_replies:  # An error can stop the config, so each one has its own study.
                attempts = collect_replies(tmp_path / str(index), provider.url, config, [index])
                assert set(attempts.outcome) <= {"truncated", "refused"}, record["name"]
        provider.handler = lambda call: build_response(int(re.search(r"Record (\d+)", str(call.body))[1]))
        attempts = collect_replies(tmp_path / "parsed", provider.url, config, expected_replies)
    assert len(attempts) == len(expected_replies) > 0.75 * len(records)
    for index, expected in expected_replies.items():
        attempt, name = attempts.loc[f"t{index}"], records[index]["name"]
        text, tool_names = json.loads((tmp_path / f"t{index}").read_text())
        assert (text, tool_names) == (extract_visible_text(expected.text), expected.tools), name
        outcome = OUTCOMES.get(expected.finish_reason)
        assert attempt.outcome in ([outcome] if outcome else ["passed", "wrong", "no_answer"]), name
        assert attempt[TOKEN_COLUMNS].fillna(0).tolist() == expected.tokens, name
