"""Calls whose cost the request does not bound: media, server-side tools, ignored caps and reported costs."""

import asyncio
import math
from contextlib import suppress

import pytest

import ecet
from ecet.study.providers import PROVIDERS
from support.provider import PRICE, build_capped_completion, build_completion
from support.provider_protocols import convert_to_message, convert_to_response, split_message_events

IMAGE = {"type": "image_url", "image_url": {"url": "https://images.invalid/a.png"}}
SEARCH_TOOLS = {"tools": [{"type": "web_search"}]}


@pytest.fixture(autouse=True)
def disable_timing_thresholds(monkeypatch):
    """On a loaded computer, these would add a probe call and a note on event loop lag."""
    monkeypatch.setattr("ecet.collecting.call_executor._CAP_PROBE_DELAY_S", math.inf)
    monkeypatch.setattr("ecet.ledger.results._MIN_LAG_S", math.inf)


def hold_replies(provider, concurrency, skipped_count=1):
    """Hold each reply after the next `skipped_count` until `concurrency` calls are in flight, for up to 10 s."""
    handler, is_full, first_number = provider.handler, asyncio.Event(), len(provider.calls) + skipped_count

    async def handle_call(call):
        if call.number >= first_number:
            with suppress(TimeoutError):
                await asyncio.wait_for(is_full.wait(), 10 * (provider.in_flight < concurrency))
            is_full.set()
        return handler(call)

    provider.handler = handle_call


def build_image_tasks(image_counts):
    contents = ([{"type": "text", "text": f"Question {n}"}, *[IMAGE] * count] for n, count in enumerate(image_counts))
    fields = {"reference": "42", "kind": "numeric"}
    return [{"messages": [{"role": "user", "content": content}]} | fields for content in contents]


def build_search_reply(protocol, search_count):
    if protocol == "messages":
        reply = convert_to_message(build_completion("42"))
        reply["usage"]["server_tool_use"] = {"web_search_requests": search_count, "web_fetch_requests": 2}
        return reply
    reply = convert_to_response(build_completion("42"))
    reply["output"][:0] = [{"type": "web_search_call"}] * search_count
    return reply


@pytest.mark.parametrize(
    ("protocol", "image_counts"), [("chat", [1, 0, 0]), ("responses", [0] * 5 + [4]), ("messages", [1, 1, 1, 1, 6])]
)
def test_linked_images_stay_within_budget(study, provider, protocol, image_counts):
    def handle_call(call):
        return build_completion("42", input_tokens=20 + 25_000 * str(call.body).count("images.invalid"))

    provider.handler, provider.delay_s = handle_call, 0.002
    # With free output, only the images can make a call in flight hold much.
    config = {"protocol": protocol, "price": {"input": 1, "output": 0}}
    for _ in range(2):
        report = study.run_collection(
            config, tasks=build_image_tasks(image_counts * 20), concurrency=64, budget_usd=0.5
        )
    bill_usd = sum(usage["prompt_tokens"] for usage in provider.billed) / 1e6
    assert 0.15 < bill_usd <= 0.5 and report.bill.known_usd == pytest.approx(bill_usd)


@pytest.mark.parametrize(("budget_usd", "is_lost"), [(1, False), (8, False), (8, True)])
def test_cost_jump_exceeds_budget_by_at_most_one_call(study, provider, budget_usd, is_lost):
    costs = []

    def handle_call(call):
        costs.append((tokens := 100 if call.number < 30 else 400_000) / 1e6)
        is_dropped = is_lost and 30 <= call.number < 36
        return ConnectionError if is_dropped else build_completion("42", input_tokens=tokens)

    provider.handler, provider.delay_s = handle_call, 0.005
    config = {"price": {"input": 1, "output": 0}}
    for _ in range(2):
        study.run_collection(config, tasks=build_image_tasks([1] * 99), concurrency=64, budget_usd=budget_usd)
    assert budget_usd - 2 < sum(costs) <= budget_usd + 0.4


def test_fee_jump_exceeds_budget_by_at_most_one_call(study, provider):
    provider.handler = lambda call: build_search_reply("responses", 40 * (call.number >= 30))
    provider.delay_s, price = 0.005, {"input": 0, "output": 0}
    config = {"protocol": "responses", "extra": SEARCH_TOOLS, "price": price}
    assert 0.3 < study.run_collection(config, tasks=99, concurrency=64, budget_usd=1).bill.known_usd <= 1.4


def test_reply_cut_off_before_any_visible_text_allows_full_concurrency(study, provider, monkeypatch):
    # This server does not report how many of the output tokens are reasoning.
    monkeypatch.setattr("ecet.collecting.call_executor._CAP_PROBE_DELAY_S", 0)
    provider.handler = lambda call: build_capped_completion(call, "42" if call.max_tokens > 50 else "", 50)
    hold_replies(provider, 8, skipped_count=2)
    assert study.run_collection(tasks=24, budget_usd=0.5).complete and provider.max_in_flight == 8


def test_media_calls_are_concurrent_under_large_budget(study, provider):
    provider.handler = lambda call: build_completion("42", input_tokens=25_000)
    hold_replies(provider, 8)
    assert study.run_collection(tasks=build_image_tasks([1] * 40), budget_usd=50).complete
    assert provider.max_in_flight == 8


@pytest.mark.parametrize("image_count", [0, 1])
def test_reports_name_budget_that_allows_full_concurrency(study, provider, image_count):
    provider.delay_s, tasks = 0.02, build_image_tasks([image_count] * 24)
    path = study.write_files(tasks=tasks, concurrency=4, budget_usd=2)
    (dry_run_note,), (note,) = (ecet.collect(path, dry_run=dry_run).notes for dry_run in (True, False))
    budget_usd = note.values["budget_usd"]
    assert provider.max_in_flight < 4 and f"budget_usd = {budget_usd} allows 4 " in str(dry_run_note)
    study.write_files(tasks=tasks, concurrency=4, budget_usd=budget_usd, trials=2)
    hold_replies(provider, 4)
    assert not ecet.collect(path, dry_run=True).notes and not ecet.collect(path).notes and provider.max_in_flight == 4


@pytest.mark.parametrize(("cap_field", "is_concurrent"), [("max_tokens", True), ("max_completion_tokens", False)])
def test_documented_cap_field_allows_full_concurrency(study, provider, monkeypatch, cap_field, is_concurrent):
    monkeypatch.setitem(PROVIDERS, "deepseek", PROVIDERS["deepseek"]._replace(base_url=provider.url, key_variable=None))
    provider.delay_s = 0.03
    hold_replies(provider, 4 if is_concurrent else 1)
    study.run_collection({"cap_field": cap_field}, tasks=9, concurrency=4, budget_usd=0.5)
    assert (provider.max_in_flight == 4) == is_concurrent


def test_unanswered_media_call_counts_its_assumed_tokens(study, provider):
    provider.handler = lambda call: ConnectionError
    study.run_collection(tasks=build_image_tasks([1] * 9), budget_usd=0.1, max_retries=0)
    assert len(provider.calls) == 2


@pytest.mark.parametrize(("protocol", "calls_without_search"), [("responses", 0), ("messages", 3)])
def test_tool_fees_count_in_budget_and_results(study, provider, protocol, calls_without_search):
    provider.handler = lambda call: build_search_reply(protocol, 5 * (call.number >= calls_without_search))
    provider.delay_s = 0.005
    for _ in range(2):
        config = {"protocol": protocol, "extra": SEARCH_TOOLS}
        report = study.run_collection(config, tasks=100, concurrency=64, budget_usd=0.5)
    bill_usd = 520e-6 * len(provider.calls) + 0.05 * (len(provider.calls) - calls_without_search)
    assert 0.35 < bill_usd <= 0.5 and report.bill.known_usd == pytest.approx(bill_usd)
    assert ecet.load(study.path).cost_usd.sum() == pytest.approx(bill_usd)


@pytest.mark.parametrize(
    ("protocol", "extra"),
    [
        ("messages", {"tools": [{"type": "web_search_20250305", "name": "web_search", "max_uses": 10}]}),
        ("responses", {"tools": [{"type": "web_search_preview"}], "max_tool_calls": 10}),
    ],
)
def test_declared_tool_use_limit_is_reserved(study, provider, protocol, extra):
    provider.handler, provider.delay_s = lambda call: build_search_reply(protocol, 10 if call.number > 12 else 1), 0.02
    config = {"protocol": protocol, "extra": extra, "price": {"input": 0.01, "output": 0.01}}
    report = study.run_collection(config, tasks=60, concurrency=32, budget_usd=0.3)
    assert 0.2 < report.bill.known_usd <= 0.3
    assert ecet.collect(study.path, dry_run=True).forecasts[0].max_reservation_usd > 0.1


def test_fee_in_study_reprices_streamed_tool_uses(study, provider):
    events = split_message_events(convert_to_message(build_completion("42")))
    events[-2]["usage"]["server_tool_use"] = {"web_search_requests": 2}
    provider.set_replies(events)
    config = {"protocol": "messages", "stream": True, "extra": SEARCH_TOOLS}
    study.run_collection(config, tasks=1)
    assert (study.only_attempt.cost_usd, study.only_attempt.cost_source) == (pytest.approx(0.02052), "estimate")
    study.write_files(config | {"price": PRICE | {"fees": {"web_search": 0.025}}}, tasks=1)
    assert (study.only_attempt.cost_usd, study.only_attempt.cost_source) == (pytest.approx(0.05052), "study")


@pytest.mark.parametrize(
    ("items", "tool_usage", "expected_fee_usd"),
    [
        ([{"type": "web_search_call"}] * 3, {"web_search": {"num_requests": 1}}, 0.01),
        ([{"type": "code_interpreter_call", "container_id": "c"}] * 3, None, 0.03),
        ([{"type": "mcp_call"}, {"type": "file_search_call"}], None, 0.0025),
    ],
)
def test_only_billed_tool_uses_have_fees(study, provider, items, tool_usage, expected_fee_usd):
    reply = convert_to_response(build_completion("42"))
    provider.set_replies(reply | {"output": items + reply["output"], "tool_usage": tool_usage})
    study.run_collection({"protocol": "responses"}, tasks=1)
    assert study.only_attempt.cost_usd == pytest.approx(520e-6 + expected_fee_usd)


def test_search_that_chat_reply_does_not_count_has_one_fee(study):
    study.run_collection({"extra": {"web_search_options": {}}}, tasks=1)
    assert study.only_attempt.cost_usd == pytest.approx(0.01052)


def test_unknown_fee_stops_config_until_study_names_it(study, provider):
    reply = convert_to_message(build_completion("42"))
    reply["usage"]["iterations"] = [{"type": "advisor_message", "input_tokens": 9000, "output_tokens": 900}]
    provider.handler, config = lambda call: reply, {"protocol": "messages", "extra": {"tools": [{"type": "advisor"}]}}
    for _ in range(2):
        report = study.run_collection(config, budget_usd=5)
    assert len(provider.calls) == 1 and "fees.advisor" in str(report) and study.attempts.cost_usd.isna().all()
    report = study.run_collection(config | {"price": PRICE | {"fees": {"advisor": 0.1}}}, budget_usd=5)
    assert report.complete and report.bill.known_usd == pytest.approx(3 * 0.10052)


@pytest.mark.parametrize("capped_call_count", [2, 30])
def test_late_reasoning_past_cap_exceeds_budget_by_at_most_one_call(study, provider, monkeypatch, capped_call_count):
    def handle_call(call):
        if call.number < capped_call_count:
            return build_capped_completion(call, "42", 50)
        return build_completion("42", output_tokens=30_000)

    monkeypatch.setattr("ecet.collecting.call_executor._CAP_PROBE_DELAY_S", 0)
    provider.handler, provider.delay_s = handle_call, 0.005
    study.run_collection(tasks=200, concurrency=64, budget_usd=3)
    assert 2 < provider.bill_usd <= 3.3


@pytest.mark.parametrize(("factor", "budget_usd"), [(10, 0.05), (0.1, 0.005)])
def test_higher_of_reported_and_computed_cost_counts_against_budget(study, provider, factor, budget_usd):
    provider.handler, provider.delay_s = lambda call: build_completion("42", cost=factor * 520e-6), 0.002
    for _ in range(2):
        report = study.run_collection(tasks=100, concurrency=64, budget_usd=budget_usd)
    counted_usd = max(factor, 1) * provider.bill_usd
    assert budget_usd / 2 < counted_usd <= budget_usd and report.bill.known_usd == pytest.approx(counted_usd)
    assert ("the provider reported" in str(report)) == (factor > 1)
