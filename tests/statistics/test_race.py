"""A race replayed on a complete table, and the recommendation computed from its rows."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.statistics.decisions.posterior import _fit_means
from ecet.statistics.decisions.race_rounds import RaceOptions, build_next_round
from ecet.statistics.decisions.rule import DecisionRule
from ecet.study.tasks import compute_task_order
from support.answer_truth import build_exact_attempts, simulate_attempts
from support.race_truth import HARD_CASES, evaluate_hard_case, evaluate_race

TRIAL_KEY = ["config", "benchmark", "task_id", "trial"]


def simulate_grid(task_count=600, trials=1):
    """Simulate four configs. c0 has the highest success rate, and c1 is the correct pick."""
    success, cost = [0.9, 0.88, 0.6, 0.4], [0.05, 0.004, 0.001, 0.06]
    return ecet.load(simulate_attempts(np.random.default_rng(0), success, cost, task_count, trials)[0])


def get_trial_keys(attempts):
    return pd.MultiIndex.from_frame(attempts[TRIAL_KEY])


@pytest.fixture(name="raced", scope="module")
def run_default_race():
    return ecet.race(simulate_grid())


def test_race_ignores_unsampled_rows():
    attempts = simulate_grid()
    attempts.loc[::37, "cost_usd"] = np.nan
    expected = ecet.race(attempts, max_p95_s=60)
    is_unsampled = ~get_trial_keys(attempts).isin(get_trial_keys(expected))
    modified = attempts.copy()
    modified.loc[is_unsampled, ["passed", "cost_usd", "latency_s"]] = [False, 99.0, 999.0]
    assert is_unsampled.mean() > 0.3
    pd.testing.assert_frame_equal(ecet.race(modified, max_p95_s=60), expected)


def test_race_depends_on_seed_but_not_row_order(raced):
    attempts, expected = simulate_grid(), set(get_trial_keys(raced))
    assert set(get_trial_keys(ecet.race(attempts.sample(frac=1, random_state=1)))) == expected
    assert set(get_trial_keys(ecet.race(attempts, seed=1))) != expected


def test_race_samples_best_config_and_pauses_dominated_config(raced):
    tasks = raced.groupby("config")["task_id"].agg(set)
    assert tasks["c3"] < tasks["c0"] <= tasks["c1"] and len(tasks["c3"]) < 30 and len(tasks["c0"]) > 100


def test_race_samples_all_tasks_before_repeats_and_keeps_retries():
    attempts = simulate_grid(40, trials=5)
    attempts = pd.concat([attempts, attempts[~attempts["passed"]].assign(retry=1)])
    raced = ecet.race(attempts)
    trial_counts = raced.groupby(["config", "task_id"])["trial"].nunique().unstack(fill_value=0)
    assert (trial_counts.max(axis=1) - trial_counts.min(axis=1) <= 1).all() and trial_counts.max(axis=None) > 1
    assert len(raced) == len(attempts.merge(raced[TRIAL_KEY].drop_duplicates()))


def test_every_prefix_of_task_order_preserves_benchmark_shares():
    keys = [(benchmark, f"t{n}") for benchmark, size in (("a", 600), ("b", 300), ("c", 100)) for n in range(size)]
    order = compute_task_order(keys, seed=4)
    assert sorted(order) == list(range(1000))
    for size in (10, 50, 500):
        assert Counter(keys[index][0] for index in order[:size]) == {"a": 0.6 * size, "b": 0.3 * size, "c": 0.1 * size}


def test_control_variate_matches_regression_estimator():
    rng = np.random.default_rng(0)
    control = rng.normal(size=40_000)
    values = np.array([2 * control + rng.normal(size=40_000), control])
    observed = np.array([np.arange(40_000) < 4000, np.ones(40_000, bool)])
    deviations = (values - np.mean(values, axis=1, where=observed, keepdims=True)) * observed
    fit = _fit_means(deviations, observed, prior_variance=1.0, correction_variance=np.zeros(2))
    slope = np.polyfit(control[:4000], values[0, :4000], 1)[0]
    assert fit.shift == pytest.approx([slope * (control.mean() - control[:4000].mean()), 0], rel=0.05)
    assert fit.scatter[0, 0] / 4000 == pytest.approx(1, rel=0.1)


def test_paused_configs_are_ranked_with_wider_intervals(raced):
    answer, estimates = ecet.recommend(raced), ecet.estimate(raced, "success_rate").set_index("config")
    groups, widths = raced.groupby("config"), estimates["high"] - estimates["low"]
    assert (answer.config, answer.fields()["partial"], answer.gaps, answer.race.is_over) == ("c1", [], {}, True)
    assert estimates["n_tasks"].to_dict() == groups.size().to_dict()
    assert estimates["value"].tolist() == pytest.approx(groups["passed"].mean().tolist())
    assert widths["c3"] > 3 * widths["c1"]
    assert ecet.front(raced)["cost"].tolist() == pytest.approx(groups["cost_usd"].mean().tolist())
    assert not any("missing tasks" in str(note) for note in ecet.data_notes(raced))


def test_raced_table_is_unsettled_under_stricter_margin():
    raced = ecet.race(build_exact_attempts(1000, best=(0.9, 1), close=(0.89, 0.1), poor=(0.5, 0.01)), margin=0.2)
    assert ecet.recommend(raced, margin=0.2).settled
    stricter = ecet.recommend(raced, margin=0.02)
    assert not stricter.settled and not stricter.race.is_over


def test_tasks_of_earlier_paused_config_count_as_missing_in_others(raced):
    is_early_task = raced["task_id"].isin(raced["task_id"][raced["config"] == "c3"])
    assert ecet.recommend(raced[~is_early_task | (raced["config"] != "c1")]).gaps


def test_race_applies_latency_and_budget_limits():
    raced = ecet.race(attempts := simulate_grid(), max_p95_s=0.5)
    assert len(raced) < len(attempts) / 10 and ecet.recommend(raced, max_p95_s=0.5).config is None
    assert ecet.recommend(ecet.race(attempts, budget=0.002), budget=0.002).config == "c2"


@pytest.mark.parametrize(("cost", "expected"), [(0.0, "other"), (np.nan, "best")])
def test_race_handles_zero_or_unknown_cost(cost, expected):
    raced = ecet.race(build_exact_attempts(500, best=(0.9, 1), other=(0.9, cost), poor=(0.3, 0.1)))
    assert ecet.recommend(raced).config == expected and len(raced) < 1100


@pytest.mark.parametrize(
    ("transform", "options", "pattern"),
    [
        (ecet.race, {}, "race"),
        (lambda attempts: attempts.drop(columns="latency_s"), {"max_p95_s": 9}, "latency_s"),
        (lambda attempts: attempts.drop(columns="cost_usd"), {"failure_cost_usd": 1}, "cost_usd"),
        (pd.DataFrame.copy, {"margin": 5}, "margin.*5"),
        (pd.DataFrame.copy, {"seed": -1}, "seed.*-1"),
        (pd.DataFrame.copy, {"failure_cost_usd": -1}, "failure_cost_usd.*-1"),
    ],
)
def test_race_rejects_invalid_input(transform, options, pattern):
    attempts = transform(simulate_grid(60))
    with pytest.raises(ecet.EcetError, match=pattern):
        ecet.race(attempts, **options)


def test_race_is_correct_on_hard_cases():
    """tests/benchmarks/racing.py runs many seeds."""
    races = pd.DataFrame([evaluate_hard_case(name, seed) for name in HARD_CASES for seed in range(2)])
    assert races["is_over"].all() and races["correct"].sum() >= 7 and races["cost_share"].mean() < 0.5
    assert races["success_rate"].mean() >= 0.85


def test_race_is_correct_and_cheap_on_public_grid(public_data):
    race = evaluate_race(ecet.load(public_data / "grids" / "bfcl.csv.gz"), seed=0)
    assert race["correct"] and race["cost_share"] < 0.06


@pytest.mark.parametrize("new_config", ["c0", "c1", "c3"])
def test_race_buys_only_new_config_beside_known_ones(new_config):
    attempts = simulate_grid()
    known = sorted({*attempts["config"]} - {new_config})
    raced = ecet.race(attempts, known=known)
    task_counts, answer = raced.groupby("config").size(), ecet.recommend(raced)
    assert (task_counts[known] == 600).all() and task_counts[new_config] < (30 if new_config == "c3" else 450)
    assert (answer.config, answer.race.is_over, answer.basis.partial) == ("c1", True, [])
    savings = ecet.race_savings(attempts, known=known)
    expected = [table["cost_usd"][table["config"] == new_config].sum() for table in (raced, attempts)]
    assert savings[["cost", "grid_cost"]].sum().tolist() == pytest.approx(expected)


@pytest.mark.parametrize("known", ["c9", ["c0", "c1", "c2", "c3"]])
def test_race_rejects_invalid_known_configs(known):
    with pytest.raises(ecet.EcetError, match="known"):
        ecet.race(simulate_grid(), known=known)


def test_race_measures_cheap_new_config_before_adding_expensive_trials():
    attempts = ecet.load(simulate_attempts(np.random.default_rng(1), [0.9, 0.89, 0.9], [0.05, 0.01, 1e-4], 600)[0])
    options = RaceOptions(["c0", "c1", "c2"], np.full(3, 600), DecisionRule())
    trial_counts = np.array([120, 120, 10])
    is_collected = attempts["task_id"].astype(int) < attempts["config"].map(
        dict(zip(options.configs, trial_counts, strict=True))
    )
    targets = build_next_round(options, attempts[is_collected].assign(grid_trials=600.0), trial_counts).targets
    assert (targets > trial_counts).tolist() == [False, False, True]
