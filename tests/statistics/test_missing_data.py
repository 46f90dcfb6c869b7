"""Missing data may leave a recommendation unsettled, but must not settle an incorrect one."""

import numpy as np
import pandas as pd
import pytest
from aiohttp import web

import ecet
from ecet.cli import run_command
from support.answer_truth import (
    DATA_LOSS_KINDS,
    LATENCY_LIMIT_S,
    RULES,
    apply_data_loss,
    build_exact_attempts,
    evaluate_incomplete_studies,
    find_correct_picks,
    simulate_attempts,
)
from support.provider import Provider, build_completion, build_error_response
from support.studies import write_study
from support.tables import estimate_row

FAST = {"n_resamples": 400}


def load_ledger_and_export(study):
    path = study.parent / "exported.csv"
    assert run_command(["export", str(study), str(path)]) == 0
    return ecet.load(study), ecet.load(path)


@pytest.mark.parametrize("has_tokens", [True, False])
def test_some_missing_costs_do_not_switch_measure_to_tokens(has_tokens):
    attempts = build_exact_attempts(cheap=(0.9, 0.001), expensive=(0.9, 0.05))
    is_cheap = attempts["config"] == "cheap"
    if has_tokens:
        attempts = attempts.assign(input_tokens=100, output_tokens=np.where(is_cheap, 2000, 200))
    attempts.loc[is_cheap & (attempts["task_id"] % 9 == 0), "cost_usd"] = np.nan
    answer = ecet.recommend(attempts)
    assert (answer.config, answer.safe, answer.fields()["cost_measure"]) == ("cheap", "cheap", "cost_usd")
    assert answer.per_success.value == pytest.approx(0.001 / 0.9)


@pytest.mark.parametrize("success", [0.6, 0.85, 0.92])
@pytest.mark.parametrize("has_tokens", [True, False])
def test_missing_failure_costs_are_not_imputed_from_passes(success, has_tokens):
    attempts = build_exact_attempts(a=(success, 0.005), b=(success, 0.012))
    is_missing = (attempts["config"] == "a") & ~attempts["passed"]
    attempts["cost_usd"] *= np.where(is_missing, 30, 1) * np.random.default_rng(0).uniform(0.8, 1.2, len(attempts))
    if has_tokens:
        attempts = attempts.assign(input_tokens=0, output_tokens=(attempts["cost_usd"] * 1e6).round())
    truth = attempts.query("config == 'a'")["cost_usd"].mean() / success
    attempts.loc[is_missing, "cost_usd"] = np.nan
    row, answer = estimate_row(attempts, "cost_per_success_usd", "a"), ecet.recommend(attempts)
    assert np.isnan(row["value"]) or row["low"] <= truth <= row["high"]
    assert answer.config == "b" or not answer.settled


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", DATA_LOSS_KINDS)
def test_data_loss_rarely_settles_incorrect_pick(kind, rule):
    """tests/benchmarks/answers.py runs many more studies."""
    studies = evaluate_incomplete_studies(kind, rule, 20, **FAST)
    assert (studies["settled"] & ~studies["correct"]).mean() <= 0.05
    assert studies["settled"].any()


@pytest.mark.parametrize("options", [{"margin": 0.05}, {"failure_cost_usd": 0.2}], ids=RULES)
def test_complete_study_with_large_differences_is_settled(options):
    for seed in range(6):
        attempts, truth = simulate_attempts(np.random.default_rng(seed), [0.65, 0.9, 0.88], [0.005, 0.01, 0.06], 500, 2)
        answer = ecet.recommend(attempts, **options, max_p95_s=LATENCY_LIMIT_S, **FAST)
        assert answer.settled and {answer.config} == find_correct_picks(truth, **options)


@pytest.mark.parametrize("options", [{"margin": 0.05}, {"failure_cost_usd": 0.1}], ids=RULES)
@pytest.mark.parametrize(
    ("kind", "share", "trials", "success", "cost", "seconds"),
    [
        ("tasks", 0.25, 1, 0.7, 0.006, 5),
        ("tasks", 0.6, 1, 0.7, 0.006, 5),
        ("trials", 0.2, 5, 0.7, 0.006, 5),
        ("costs", 0.15, 1, 0.9, 0.0125, 5),
        ("latencies", 0.1, 1, 0.9, 0.002, 27),
        ("last tasks", 0.45, 1, 0.7, 0.006, 5),
        ("last tasks", 0.7, 1, 0.7, 0.006, 5),
        ("retried in doubt", 0.22, 1, 0.7, 0.006, 5),
    ],
)
def test_biased_data_loss_does_not_settle_on_favoured_config(kind, share, trials, success, cost, seconds, options):
    options = options | {"max_p95_s": LATENCY_LIMIT_S}
    for seed in range(3):
        rng = np.random.default_rng(seed)
        attempts, truth = simulate_attempts(rng, [success, 0.9], [cost, 0.01], 500, trials, [seconds, 5])
        assert find_correct_picks(truth, **options) == {"c1"}
        answer = ecet.recommend(apply_data_loss(rng, attempts, "c0", kind, share), **options, **FAST)
        assert (answer.config, answer.settled) != ("c0", True)


@pytest.mark.parametrize(("in_doubt_count", "settled"), [(2, True), (60, False)])
def test_in_doubt_trials_unsettle_only_if_they_could_change_pick(in_doubt_count, settled):
    attempts = build_exact_attempts(400, cheap=(0.9, 0.001), expensive=(0.9, 0.05))
    attempts["in_doubt"] = (attempts["config"] == "cheap") & (attempts["task_id"] < in_doubt_count)
    answer = ecet.recommend(attempts)
    assert (answer.config, answer.settled) == ("cheap", settled)
    assert answer.gaps == ({} if settled else {"trials": {"cheap": in_doubt_count}})
    assert settled or str(in_doubt_count) in answer.text()


@pytest.mark.parametrize(("cost_bound_usd", "settled"), [(0.01, True), (2.0, False)])
def test_missing_costs_unsettle_only_if_their_bound_could_change_pick(cost_bound_usd, settled):
    attempts = build_exact_attempts(400, cheap=(0.95, 0.001), expensive=(0.95, 0.05))
    timed_out = (attempts["config"] == "cheap") & ~attempts["passed"]
    attempts["outcome"] = np.select([attempts["passed"], timed_out], ["passed", "timeout"], "wrong")
    attempts.loc[timed_out, ["cost_usd", "cost_bound_usd"]] = np.nan, cost_bound_usd
    answer = ecet.recommend(attempts)
    assert (answer.settled, answer.gaps) == (settled, {} if settled else {"costs": {"cheap": 20}})


@pytest.mark.parametrize("billed_tokens", [1, 2000, 4000])
def test_cost_interval_covers_bill_for_timeouts(tmp_path, billed_tokens):
    def handle_call(call):
        if int(call.prompt.split()[1]) % 10:
            return "42"
        usage = build_completion("", input_tokens=5, output_tokens=billed_tokens)["usage"]
        return [{"choices": [{"delta": {"content": "4"}}]}, 30.0, {"choices": [], "usage": usage}]

    with Provider(handle_call) as provider:
        ecet.collect(study := write_study(tmp_path, provider.url, {"max_tokens": 4000}, tasks=30, deadline_s=0.7))
    for attempts in load_ledger_and_export(study):
        assert attempts["outcome"].value_counts().to_dict() == {"passed": 27, "timeout": 3}
        per_success, per_task = estimate_row(attempts, "cost_per_success_usd"), ecet.total_cost(attempts, 0).squeeze()
        assert per_success["low"] <= provider.bill_usd / 27 <= per_success["high"] < np.inf
        assert per_task["low"] <= provider.bill_usd / 30 <= per_task["high"] < np.inf


@pytest.mark.parametrize(
    ("build_failure", "in_doubt"),
    [
        (lambda: [{"choices": [{"delta": {"content": "7"}}]}], True),
        (lambda: ConnectionError, True),
        (lambda: web.Response(status=524, text="<html>"), True),
        (lambda: build_error_response(429), False),
    ],
    ids=["incomplete stream", "dropped connection", "524", "429"],
)
def test_trial_retried_after_interrupted_reply_is_in_doubt(tmp_path, build_failure, in_doubt):
    pending = [build_failure]
    with Provider(lambda call: pending.pop()() if pending and "Question 1" in call.prompt else "42") as provider:
        ecet.collect(study := write_study(tmp_path, provider.url, trials=2))
    assert len(provider.calls) == 7
    for attempts in load_ledger_and_export(study):
        flags = attempts.get("in_doubt", pd.Series(False, attempts.index))
        assert attempts["passed"].tolist() == [True] * 6
        assert attempts["task_id"][flags].tolist() == ["t1"] * in_doubt


def test_skipped_benchmark_counts_as_missing_unless_tasks_is_common():
    attempts = build_exact_attempts(140, cheap=(0.9, 0.001), expensive=(0.9, 0.05))
    attempts["benchmark"] = np.where(attempts["task_id"] < 100, "x", "y")
    attempts = attempts.query("config == 'expensive' or benchmark == 'x'")
    assert ecet.recommend(attempts).gaps == {"trials": {"cheap": 40}}
    assert ecet.recommend(attempts, tasks="common").gaps == {}


def test_config_with_missing_failures_is_not_safe_choice():
    attempts = build_exact_attempts(200, cheap=(0.6, 0.001), expensive=(0.8, 0.05))
    answer = ecet.recommend(attempts.query("config == 'expensive' or passed"))
    assert (answer.settled, answer.safe) == (False, None)
    assert "If what is missing changes nothing" in answer.text() and "the margin is" not in answer.text()
