"""Fitted policies, replayed on new tasks from the same simulation."""

import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.policy.routes import Route
from support.policy_tables import build_table, simulate_segments, simulate_signal


def compute_means(policy, attempts):
    return ecet.replay_policy(policy, attempts)[["success", "cost_usd"]].mean()


def test_easy_segment_goes_to_the_cheap_config_and_the_saving_holds_on_new_tasks():
    policy, new = ecet.optimize_policy(simulate_segments(), 0.02), simulate_segments(4000, seed=1)
    success, cost = compute_means(policy, new)
    assert policy.baseline == "large"
    assert (policy.routes["easy"][0].route, policy.routes["easy"][0].share) == (
        Route("small"),
        pytest.approx(1, abs=0.02),
    )
    assert success >= new[new["config"] == "large"]["passed"].mean() - 0.02
    assert 0.4 < policy.saving_low < 1 - cost / 10 < policy.saving_high < 0.55


@pytest.mark.parametrize(("signal", "cost"), [("confidence", 4), ("outcome", 4), ("answer", 7.1)])
def test_policy_escalates_on_the_signal_that_shows_failures(signal, cost):
    policy = ecet.optimize_policy(simulate_signal(signal), 0.02)
    success, new_cost = compute_means(policy, simulate_signal(signal, 4000, seed=1))
    assert policy.routes["all"][0].route.fallback == "large"
    assert success >= 0.98
    assert new_cost == pytest.approx(cost, abs=0.6)


@pytest.mark.parametrize("options", [{"signal": None}, {"signal": "confidence", "escalate": False}])
def test_uninformative_segments_save_no_more_than_a_random_split(options):
    segments = np.random.default_rng(2).integers(20, size=1000).astype(str)
    attempts = simulate_signal(options["signal"], segment=segments)
    policy = ecet.optimize_policy(attempts, 0.05, escalate=options.get("escalate", True))
    # A split loses 30 points and saves 90% on the share that it sends to a cheap config.
    assert 0.1 < policy.saving <= 0.05 / 0.3 * 0.9


def test_margin_holds_when_the_best_of_many_equal_configs_is_chance():
    rng, losses = np.random.default_rng(0), []
    for seed in range(12):
        passed = {"large": rng.random(300) < 0.8} | {f"small {index}": rng.random(300) < 0.72 for index in range(20)}
        attempts = build_table(passed, dict.fromkeys(passed, 1) | {"large": 10}, segment=np.arange(300) % 5)
        policy = ecet.optimize_policy(attempts, 0.05, "large", seed=seed)
        losses.append(0.08 * (10 - compute_means(policy, attempts)["cost_usd"]) / 9)
    assert 0.02 < np.mean(losses) < max(losses) <= 0.05


def test_saving_allows_for_rare_segments_that_go_to_the_baseline():
    attempts, rng = simulate_segments(), np.random.default_rng(0)
    attempts["passed"] = True
    fitted, new = (attempts.assign(segment=np.tile(rng.integers(500, size=1000), 2)) for _ in range(2))
    policy = ecet.optimize_policy(fitted, baseline="large")
    assert policy.saving == pytest.approx(1 - compute_means(policy, new)["cost_usd"] / 10, abs=0.06)


def test_segments_outside_the_estimates_and_retries_that_need_a_grader_are_named():
    attempts = simulate_segments(retry=0)
    small = attempts[(attempts["config"] == "small") & (attempts["segment"] == "easy")]
    retries = small[~small["passed"]].assign(retry=1)
    policy = ecet.optimize_policy(pd.concat([attempts[attempts["config"] == "large"], small, retries]))
    assert "excludes hard" in policy.text() and "The retries of small follow" in policy.text()
    assert "this result" not in ecet.optimize_policy(attempts).text().lower()


def test_policy_costs_no_more_than_a_config_that_is_safe_alone():
    difficulty = np.random.default_rng(0).random(1000)
    passed = {"large": difficulty < 0.9, "small": difficulty < 0.89, "tiny": difficulty < 0.5}
    policy = ecet.optimize_policy(build_table(passed, {"large": 100, "small": 7, "tiny": 1}))
    assert policy.estimate.cost <= 7 + 1e-6


def test_mix_weights_the_saving():
    policy = ecet.optimize_policy(simulate_segments(), 0.02, mix={"easy": 0.95, "hard": 0.05})
    costs = ecet.replay_policy(policy, simulate_segments()).groupby("segment")["cost_usd"].mean()
    assert policy.saving == pytest.approx(1 - costs @ [0.95, 0.05] / 10, abs=0.005)
    assert policy.saving > 0.8


def test_latencies_of_stages_add_up_against_the_limit():
    attempts = simulate_signal("confidence", latency_s={"large": 4, "small": 2, "tiny": 2})
    loose, tight = (ecet.optimize_policy(attempts, 0.02, max_p95_s=limit) for limit in (6, 5))
    escalating_share = sum(item.share for item in tight.routes["all"] if item.route.fallback)
    assert loose.saving > 0.5 > tight.saving > 0
    assert 0.3 * escalating_share <= 0.05


def test_slow_baseline_is_replaced_even_at_a_higher_cost_or_is_an_error():
    passed = dict.fromkeys(["slow", "fast"], np.arange(400) % 10 > 0)
    attempts = build_table(passed, {"slow": 1, "fast": 2}, latency_s={"slow": 9, "fast": 1})
    policy = ecet.optimize_policy(attempts, 0.05, "slow", max_p95_s=5)
    assert policy.routes["all"][0].route == Route("fast") and policy.routes["all"][0].share >= 0.95
    assert "more than slow" in policy.text()
    with pytest.raises(ecet.Unavailable, match="max_p95_s"):
        ecet.optimize_policy(attempts, 0.05, "slow", max_p95_s=0.5)


def test_too_few_tasks_return_the_baseline_and_a_count_that_suffices():
    policy = ecet.optimize_policy(simulate_segments(60))
    assert (policy.routes, policy.saving, policy.saving_low, policy.saving_high) == ({}, 0, 0, 0)
    assert f"at least {policy.tasks_needed} tasks" in policy.text()
    assert ecet.optimize_policy(simulate_segments(policy.tasks_needed)).saving > 0


def test_cheapest_baseline_keeps_all_traffic():
    policy = ecet.optimize_policy(simulate_segments(), baseline="small")
    assert not policy.routes and policy.tasks_needed is None


def test_unknown_costs_are_not_free():
    attempts = simulate_segments()
    with pytest.raises(ecet.Unavailable):
        ecet.optimize_policy(attempts.assign(cost_usd=attempts["cost_usd"].where(attempts["config"] == "large")))
    costs = attempts["cost_usd"] * np.random.default_rng(0).uniform(0.5, 1.5, len(attempts))
    known, unknown = (
        ecet.optimize_policy(attempts.assign(cost_usd=values)) for values in (costs, costs.mask(costs.index % 11 == 0))
    )
    assert unknown.saving == pytest.approx(known.saving, abs=0.02)
    assert unknown.saving_low < known.saving_low - 0.02


@pytest.mark.parametrize(
    ("options", "expected"), [({"baseline": "larg"}, "large"), ({"margin": 5}, "margin"), ({"seed": -1}, "seed")]
)
def test_invalid_parameter_is_named(options, expected):
    with pytest.raises(ecet.EcetError, match=expected):
        ecet.optimize_policy(simulate_segments(), **options)


def test_gain_is_stated_only_from_ten_percent_below_the_pick():
    attempts = simulate_segments()
    policy, answer = ecet.optimize_policy(attempts), ecet.recommend(attempts)
    assert f"{policy.saving:.1%} less than large" in policy.describe_gain(answer).text()
    attempts = simulate_signal(None)
    assert ecet.optimize_policy(attempts, 0.02).describe_gain(ecet.recommend(attempts, 0.02)) is None
