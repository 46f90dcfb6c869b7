"""Collecting with `batch = true`."""

import itertools
import json
import multiprocessing
import os
import re
import signal
import sys
import threading

import anthropic
import openai
import pytest
from aiohttp import web

import ecet
from ecet.attempts.disclosures import list_disclosure_names, list_disclosures
from ecet.attempts.export import write_csv
from ecet.collecting.batch import jobs, rounds
from ecet.localization.catalog import load_catalog
from ecet.study.providers import PROVIDERS
from support.batch_provider import BatchProvider
from support.provider import PRICE, build_completion, build_error_response

BATCH = {"batch": True}
ANTHROPIC = BATCH | {"protocol": "messages"}
LIVE_CALL_USD = (20 * 1 + 50 * 10) / 1e6
KEY = "canary-invented-batch-key"
both_apis = pytest.mark.parametrize("config", [BATCH, ANTHROPIC], ids=["openai", "anthropic"])


@pytest.fixture(name="provider")
def start_batch_provider(monkeypatch):
    monkeypatch.setattr(jobs, "INITIAL_POLL_INTERVAL_S", 0.002)
    monkeypatch.setattr(jobs, "LISTING_DELAY_S", 0.1)
    with BatchProvider() as provider:
        yield provider


def create_fault_hook(step, response, count=1):
    """Return a server hook that replaces the first `count` responses of `step` with `response()`."""
    numbers = itertools.count()
    return lambda name, _: response() if name == step and next(numbers) < count else None


def assert_billed_once(report, provider, call_count):
    assert report.complete, report
    assert len(provider.batch_usage) == call_count and not provider.calls
    assert provider.bill_usd == pytest.approx(call_count * LIVE_CALL_USD / 2)
    assert report.bill.known_usd == pytest.approx(provider.bill_usd) == report.bill.committed_usd


def test_openai_sdk_accepts_server(provider):
    provider.set_replies("42", "expired")
    lines = ({"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": {}} for name in "ab")
    with openai.OpenAI(base_url=provider.url, api_key="none", _strict_response_validation=True) as client:
        file = client.files.create(file=("a.jsonl", "\n".join(map(json.dumps, lines)).encode()), purpose="batch")
        provider.page_size, fields = 1, {"endpoint": "/v1/chat/completions", "completion_window": "24h"}
        batch = client.batches.retrieve(client.batches.create(input_file_id=file.id, **fields).id)
        provider.add_batch({}, "file-other")
        assert [item.id for item in client.batches.list()] == ["batch_1", batch.id]
        body = client.files.content(batch.output_file_id).json()["response"]["body"]
        assert openai.types.chat.ChatCompletion.model_validate(body).service_tier == "default"
        assert client.files.content(batch.error_file_id).json()["error"]["code"] == "batch_expired"


def test_anthropic_sdk_accepts_server(provider):
    provider.set_replies("42", "expired", (529, "Overloaded"))
    options = {"base_url": provider.url.removesuffix("/v1"), "api_key": "none", "_strict_response_validation": True}
    with anthropic.Anthropic(**options) as client:
        batch = client.messages.batches.create(requests=[{"custom_id": name, "params": {}} for name in "abc"])
        provider.page_size = 1
        provider.add_batch({})
        assert [item.id for item in client.messages.batches.list()] == ["batch_1", batch.id]
        results = {line.custom_id: line.result for line in client.messages.batches.results(batch.id)}
    assert results["c"].message.content[0].text == "42" and results["b"].type == "expired"
    assert results["a"].error.error.type == "overloaded_error"


def test_bill_is_at_batch_price_and_comparison_at_live_price(study, provider, protocol):
    provider.handler = lambda call: "42" if "Question 1" in str(call.body) else "0"
    report = study.run_collection(BATCH | {"protocol": protocol, "stream": True}, trials=2, budget_usd=10)
    assert_billed_once(report, provider, 6)
    assert provider.batch_sizes == [6] and "Configs are compared at the live price" in str(report)
    attempts = study.attempts
    assert list(attempts.task_id[attempts.passed]) == ["t1", "t1"] and attempts.latency_s.isna().all()
    assert list(attempts.cost_usd) == pytest.approx([LIVE_CALL_USD] * 6) and set(attempts.cost_source) == {"study"}


def test_export_keeps_live_price_and_declared_batch_rates_are_kept(study, provider):
    batch_rates = {"input": 0.5, "output": 5, "service_tiers": {"batch": 1}}
    report = study.run_collection(BATCH, BATCH | {"name": "b", "price": batch_rates}, tasks=2)
    assert_billed_once(report, provider, 4)
    write_csv(ecet.load(study.path), study.path.with_suffix(".attempts.csv"))
    study.path.with_suffix(".sqlite").unlink()
    attempts = ecet.load(study.path)
    assert list(attempts.cost_usd) == pytest.approx([LIVE_CALL_USD] * 2 + [LIVE_CALL_USD / 2] * 2)
    assert "at live prices" in str(list_disclosures(attempts)[0]) and not list_disclosures(attempts[2:])
    assert all(f"frame.mark.{name}" in load_catalog() for name in list_disclosure_names(attempts))


def test_cache_hits_are_billed_in_full_where_batch_does_not_discount_them(study, provider, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "qwen", PROVIDERS["qwen"]._replace(base_url=provider.url, key_variable=None))
    provider.handler = lambda call: build_completion("42", prompt_tokens_details={"cached_tokens": 10})
    assert_billed_once(study.run_collection(BATCH | {"price": PRICE | {"cache_read": 0}}), provider, 3)
    assert list(study.attempts.cost_usd) == pytest.approx([LIVE_CALL_USD - 10e-6] * 3)


def test_dry_run_shows_both_prices(study, provider):
    report = study.run_collection(BATCH, {"name": "live"}, dry_run=True, budget_usd=1)
    batch, live = report.forecasts
    assert batch.live_usd == pytest.approx(live.likely_usd) and batch.worst_usd == pytest.approx(live.worst_usd / 2)
    assert batch.likely_usd[0] == pytest.approx(live.likely_usd[0] / 2) and not provider.steps
    assert len(re.findall(r"batch price; about \$\S+ at the live price", str(report))) == 2


def test_toggling_batch_reuses_replies_and_keeps_measured_latency(study, provider):
    study.run_collection()
    assert study.run_collection(BATCH).new_calls == 0
    assert study.run_collection(BATCH, trials=2).new_calls == 3
    report = study.run_collection(trials=2)
    assert report.new_calls == 0 and report.bill.known_usd == pytest.approx(4.5 * LIVE_CALL_USD) == provider.bill_usd
    attempts = study.attempts
    assert list(attempts.latency_s.isna()) == list(attempts.trial == 1)
    assert list(attempts.cost_usd) == pytest.approx([LIVE_CALL_USD] * 6)


@pytest.mark.skipif(sys.platform != "linux", reason="forks the collector")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    ("config", "hook", "step"),
    [
        (BATCH, "after", "upload"),
        *itertools.product([BATCH, ANTHROPIC], ["before"], ["create"]),
        *itertools.product([BATCH, ANTHROPIC], ["after"], ["create", "poll", "download"]),
    ],
)
def test_killed_collector_pays_once_and_loses_nothing(study, provider, config, hook, step):
    path = study.write_files(config, budget_usd=10)
    collector = multiprocessing.get_context("fork").Process(target=ecet.collect, args=(path,))

    def kill_collector():
        os.kill(collector.pid, signal.SIGKILL)
        return ConnectionError

    setattr(provider, f"{hook}_step", create_fault_hook(step, kill_collector))
    collector.start()
    collector.join()
    assert collector.exitcode == -signal.SIGKILL
    assert ecet.collect(path, dry_run=True).bill.committed_usd >= 3 * 100 * PRICE["output"] / 2e6
    assert_billed_once(ecet.collect(path), provider, 3)
    assert provider.batch_sizes == [3] and study.attempts.passed.all()


@pytest.mark.parametrize("change", [{"batch": False}, {"name": "renamed"}])
def test_interrupted_batch_stays_reserved_and_is_resumed_after_edit(study, provider, change):
    provider.on_batch = lambda batch: setattr(batch, "is_running", True)
    provider.after_step = create_fault_hook(
        "poll", lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    )
    worst_usd = study.run_collection(BATCH, budget_usd=10, dry_run=True).forecasts[0].worst_usd
    report = study.run_collection(BATCH, budget_usd=10)
    assert report.interrupted and report.bill.committed_usd == pytest.approx(worst_usd, rel=0.01)
    assert study.notes["pending"] == {"count": 3} and "unanswered" not in study.notes
    provider.batches[0].is_running = False
    assert_billed_once(study.run_collection(BATCH | change, budget_usd=0), provider, 3)


@both_apis
def test_batch_of_superseded_settings_is_downloaded_without_waiting(study, provider, config):
    provider.before_step = lambda name, _: build_error_response(500) if name == "poll" else None
    study.run_collection(config, max_retries=0)
    provider.before_step, provider.batches[0].is_running = lambda *_: None, True
    report = study.run_collection(BATCH | {"temperature": 0.5})
    assert report.complete and report.bill.pending_count == 3
    provider.batches[0].is_running = False
    assert_billed_once(study.run_collection(BATCH | {"temperature": 0.5}), provider, 6)
    assert_billed_once(study.run_collection(config), provider, 6)


def test_batch_is_found_on_later_page_of_groq_list(study, provider):
    def list_batches(step, request):
        if step == "list" and request.query.get("cursor") != "next":
            return web.json_response({"data": [{"id": "other"}], "paging": {"next_cursor": "next"}})
        return None

    provider.before_step, provider.after_step = list_batches, create_fault_hook("create", lambda: ConnectionError)
    assert_billed_once(study.run_collection(BATCH), provider, 3)


def test_request_that_completed_batch_does_not_account_for_is_not_resubmitted(study, provider):
    def drop_result(step, _):
        if step == "create":
            provider.files["batch_0"] = provider.files["batch_0"].partition(b"\n")[2]
        counts = {"total": 3, "completed": 2, "failed": 0}
        fields = {"id": "batch_0", "status": "completed", "output_file_id": "batch_0", "request_counts": counts}
        return web.json_response(fields) if step == "poll" else None

    provider.after_step = drop_result
    assert "lack 1 request" in str(study.run_collection(BATCH, max_retries=1)) and provider.batch_sizes == [3]


@pytest.mark.parametrize(
    ("config", "response"),
    [
        (BATCH, lambda: build_error_response(503)),
        (BATCH, lambda: build_error_response(409)),
        (BATCH, web.Response),
        (ANTHROPIC, lambda: ConnectionError),
    ],
)
def test_batch_is_found_among_others_after_lost_creation_response(study, provider, config, response):
    def add_other_batches():
        for is_running in (False, False, True):
            other = provider.add_batch({name: {} for name in "xyz"}, None if "protocol" in config else "file-other")
            other.is_running = is_running
        del provider.batch_usage[3:]
        return response()

    provider.after_step = create_fault_hook("create", add_other_batches)
    assert_billed_once(study.run_collection(config), provider, 3)
    assert provider.steps.count("create") == 1


def test_batch_that_is_listed_late_is_not_resubmitted(study, provider, monkeypatch):
    monkeypatch.setattr(jobs, "LISTING_DELAY_S", 20)
    provider.after_step = create_fault_hook("create", lambda: ConnectionError)
    provider.before_step = create_fault_hook(
        "list", lambda: web.json_response({"data": [], "has_more": False}), count=3
    )
    assert_billed_once(study.run_collection(ANTHROPIC), provider, 3)


def test_running_batch_of_same_size_delays_resubmission_until_it_ends(study, provider):
    other = provider.add_batch({name: {} for name in "xyz"})
    other.is_running, provider.batch_usage = True, []
    provider.before_step = create_fault_hook("create", lambda: build_error_response(529))
    provider.after_step = lambda *_: setattr(other, "is_running", provider.steps.count("list") < 3)
    assert_billed_once(study.run_collection(ANTHROPIC), provider, 3)
    assert provider.steps[:7] == ["create", *["list"] * 4, "download", "create"]


@pytest.mark.parametrize(
    ("config", "step", "expected"),
    [
        (BATCH, "list", "cannot be decided"),
        (BATCH, "download", "cannot be read"),
        (ANTHROPIC, "download", "cannot be decided"),
    ],
)
def test_unreadable_batch_is_resubmitted_only_on_request(study, provider, config, step, expected, monkeypatch):
    provider.after_step = create_fault_hook("create", lambda: ConnectionError)
    provider.before_step = lambda name, _: build_error_response(500) if name == step else None
    for edited_config in (config, config | {"batch": False}):
        report = study.run_collection(edited_config, max_retries=1)
        assert expected in str(report) and provider.batch_sizes == [3] and not provider.calls
    monkeypatch.setenv(*re.search(r"(ECET_\w+)=(\w+)", str(report)).groups())
    provider.before_step = lambda *_: None
    report = study.run_collection(config)
    assert report.complete and report.bill.unanswered_count == 3 and report.bill.committed_usd >= provider.bill_usd


@both_apis
def test_truncated_download_is_repeated_without_resubmission(study, provider, config):
    provider.after_step = create_fault_hook(
        "download", lambda: web.Response(body=bytes(provider.files["batch_0"][:-50])), 2
    )
    assert_billed_once(study.run_collection(config), provider, 3)
    assert provider.steps.count("download") == 3


@both_apis
def test_expired_and_transient_requests_are_resubmitted(study, provider, config):
    failures = ["expired", (500, "Internal error"), (529, "Overloaded"), (429, "Rate limit"), "42", "expired"]
    provider.handler = lambda call: failures[call.number] if call.number < len(failures) else "42"
    assert_billed_once(study.run_collection(config, tasks=5), provider, 5)
    assert provider.batch_sizes == [5, 4, 1] and study.attempts.passed.all()


@both_apis
def test_persistent_errors_leave_trials_unfinished_and_overflow_fails(study, provider, config):
    replies = {"Question 0": "expired", "Question 1": (400, "Invalid field"), "Question 2": (400, "prompt is too long")}
    provider.handler = lambda call: next((reply for text, reply in replies.items() if text in str(call.body)), "42")
    assert not study.run_collection(config, tasks=4, max_retries=1).complete and provider.batch_sizes == [4, 1]
    assert dict(zip(study.attempts.task_id, study.attempts.outcome, strict=True)) == {"t2": "truncated", "t3": "passed"}


def test_config_whose_every_request_overflows_is_stopped(study, provider):
    provider.handler = lambda call: (400, "This exceeds the context length")
    assert "a trivial request also fails" in str(study.run_collection(BATCH)) and study.attempts.empty


@both_apis
def test_cancelled_batch_is_resubmitted_only_by_next_run(study, provider, config):
    provider.on_batch = lambda batch: setattr(batch, "status", "cancelled" if batch.id == "batch_0" else "completed")
    provider.handler = lambda call: "expired" if call.number == 1 else "42"
    assert "was cancelled" in str(study.run_collection(config)) and len(study.attempts) == 2
    assert_billed_once(study.run_collection(config), provider, 3)


@pytest.mark.parametrize(("step", "status_code"), [("upload", 502), ("create", 429), ("create", 502), ("poll", 429)])
def test_transient_error_at_any_step_is_retried(study, provider, step, status_code):
    provider.before_step = create_fault_hook(step, lambda: build_error_response(status_code))
    assert_billed_once(study.run_collection(BATCH), provider, 3)


@pytest.mark.parametrize(
    ("status_code", "text", "expected"),
    [(404, "Not found", "Remove batch"), (401, f"Bad {KEY}", "rejected"), (400, "content policy", "rejected")],
)
def test_rejected_batch_stops_config_at_no_cost(study, provider, monkeypatch, status_code, text, expected):
    monkeypatch.setenv("MY_KEY", KEY)
    provider.before_step = create_fault_hook("create", lambda: build_error_response(status_code, text))
    report = study.run_collection(BATCH | {"api_key_env": "MY_KEY"})
    assert expected in str(report) and KEY not in str(report)
    assert report.bill.committed_usd == 0 and study.attempts.empty and not provider.batches


def test_small_budget_gives_successive_batches_and_is_never_exceeded(study, provider):
    provider.handler = lambda call: build_completion("42", output_tokens=100)
    report = study.run_collection(BATCH, tasks=30, budget_usd=0.01)
    assert "budget_usd" in str(report) and 0.009 < provider.bill_usd <= 0.01 and 1 < len(provider.batches) < 6
    assert study.run_collection(BATCH, tasks=30, budget_usd=0.02).complete and len(provider.batch_usage) == 30


def test_ignored_cap_exceeds_budget_by_at_most_one_call(study, provider):
    provider.handler = lambda call: build_completion("42", output_tokens=100_000)
    study.run_collection(BATCH, tasks=30, budget_usd=2)
    assert 1 < provider.bill_usd <= 2.5


@pytest.mark.parametrize("is_hosted", [False, True])
def test_images_fill_batch_only_where_provider_bounds_their_tokens(study, provider, monkeypatch, capsys, is_hosted):
    if is_hosted:
        monkeypatch.setitem(PROVIDERS, "anthropic", PROVIDERS["anthropic"]._replace(base_url=provider.url))
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    large_tokens = 5000 if is_hosted else 400_000
    provider.handler = lambda call: build_completion("42", input_tokens=large_tokens if call.number > 2 else 1000)
    content = [{"type": "image_url", "image_url": {"url": "https://images.invalid/a.png"}}]
    task = {"messages": [{"role": "user", "content": content}], "reference": "42", "kind": "numeric"}
    study.run_collection(ANTHROPIC, tasks=[task], trials=20, budget_usd=1)
    assert provider.bill_usd <= 1.2 and (provider.batch_sizes == [20]) == is_hosted
    assert ("A higher budget_usd gives fewer rounds" in capsys.readouterr().err) != is_hosted


@pytest.mark.parametrize(("name", "limit"), [("MAX_BATCH_CALLS", 4), ("MAX_BATCH_BYTES", 1200)])
def test_size_limits_split_batches(study, provider, monkeypatch, name, limit):
    monkeypatch.setattr(rounds, name, limit)
    assert_billed_once(study.run_collection(BATCH, tasks=10), provider, 10)
    assert provider.batch_sizes == [4, 4, 2]


def test_queued_token_quota_halves_batches_without_using_retries(study, provider):
    def check_quota(batch):
        if batch.size > 3:
            batch.status, batch.errors = "failed", [{"code": "token_limit_exceeded", "message": "Limit reached"}]

    provider.on_batch = check_quota
    assert_billed_once(study.run_collection(BATCH, tasks=8, max_retries=0), provider, 8)
    assert provider.batch_sizes == [8, 4, 2, 3, 3]


@pytest.mark.parametrize(("strategy", "sizes"), [("retry", [30, 20, 20]), ("supervisor", [30, 60, 30])])
def test_strategies_run_in_rounds(study, provider, strategy, sizes):
    provider.handler = lambda call: "42" if re.search(r"Question \d\b", str(call.body)) else "0"
    assert_billed_once(study.run_collection(BATCH | {"strategy": strategy}, tasks=30), provider, sum(sizes))
    assert provider.batch_sizes == sizes


def test_judge_runs_in_one_batch_beside_live_config(study, provider):
    provider.handler = lambda call: "Score: 1" if call.body["model"] == "arbiter" else "Same reply"
    rows = [{"id": number, "prompt": f"Ticket {number}", "kind": "judge"} for number in range(20)]
    judge = {"model": "arbiter", "base_url": provider.url, "price": PRICE, "rubric": "Be kind."} | BATCH
    report = study.run_collection(BATCH, {"name": "live"}, tasks=rows, trials=2, extra_tables={"judge": judge})
    assert report.complete and provider.batch_sizes == [40, 20] and len(provider.calls) == 40
    assert report.bill.known_usd == pytest.approx(provider.bill_usd)
    assert study.attempts.groupby("config").latency_s.count().to_dict() == {"a": 0, "live": 40}


def test_race_runs_in_rounds(study, provider):
    provider.handler = lambda call: "42" if call.body["model"] == "good" else "0"
    configs = (BATCH | {"name": name, "model": name} for name in ("good", "bad"))
    report = study.run_collection(*configs, tasks=100, race=True)
    assert_billed_once(report, provider, report.trials)
    assert report.race.leader == "good" and report.trials < 200 and min(provider.batch_sizes) > 3
    assert report.race.grid_usd == pytest.approx(200 * LIVE_CALL_USD / 2)


@pytest.mark.parametrize("is_redirect", [False, True])
def test_results_on_another_host_get_no_key(study, provider, monkeypatch, is_redirect):
    monkeypatch.setenv("MY_KEY", KEY)
    with BatchProvider() as storage:
        storage.files, provider.results_origin, headers = provider.files, storage.url, []
        storage.before_step = lambda _, request: headers.append(str(dict(request.headers)))
        location = {"location": f"{storage.url}/messages/batches/batch_0/results"}
        provider.before_step = create_fault_hook(
            "download", lambda: build_error_response(302 if is_redirect else 404, headers=location)
        )
        report = study.run_collection(ANTHROPIC | {"api_key_env": "MY_KEY"})
    assert_billed_once(report, provider, 3)
    assert len(headers) == 1 and KEY not in headers[0]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"provider": "gemini"}, "no batch API.*Remove batch"),
        ({"base_url": "https://api.together.xyz/v1"}, "no batch API.*Remove batch"),
        ({"provider": "anthropic", "protocol": "chat"}, 'Set protocol = "messages"'),
    ],
)
def test_incompatible_provider_is_reported_before_any_call(study, config, expected):
    assert re.search(expected, str(study.run_collection(BATCH | config, budget_usd=1, dry_run=True)))


def test_latency_limit_and_program_are_rejected(study):
    with pytest.raises(ecet.EcetError, match="Remove max_p95_s, or remove batch"):
        study.run_collection(BATCH, decision={"max_p95_s": 5})
    with pytest.raises(ecet.EcetError, match="batch cannot go with command"):
        study.run_collection(BATCH | {"command": ["python"]})
