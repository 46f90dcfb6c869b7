"""On a raced table, a config's results equal those of its rows alone, and a pair's those of its common tasks.

The reference tables are complete and have no `grid_trials` column, so they use none of the code for races.
"""

import inspect
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.study.prices import Price
from support.tables import METRIC_NAMES, select_common_tasks

pytestmark = pytest.mark.filterwarnings("error")

TASK_COUNT, MAX_P95_S, TASK_KEY = 120, 110, ["benchmark", "task_id"]
DESIGNS = [
    ecet.Design(name, rate, Price(input=price, output=4 * price), calls=calls, reasoning_share=0.4, max_tries=tries)
    for name, rate, price, calls, tries in [
        ("a", 0.45, 0.2, 1, 1),
        ("b", 0.55, 0.5, 2, 3),
        ("c", 0.80, 1.0, 1, 1),
        ("d", 0.70, 3.0, 3, 2),
        ("e", 0.85, 9.0, 6, 1),
    ]
]
TRIAL_COUNTS = {"a": 10, "b": 35, "c": 120, "d": 100, "e": 35}


def simulate_grid(trials=1, benchmarks=("x",)):
    return ecet.simulate(DESIGNS, TASK_COUNT, trials, world=ecet.World(benchmarks=benchmarks, tail=0.5))


def truncate_grid(grid, trial_counts=TRIAL_COUNTS):
    """Keep each config's first `trial_counts[config]` trials, ordered by trial number and then by shuffled task."""
    order = grid[[*TASK_KEY, "trial"]].drop_duplicates()
    tasks = order[TASK_KEY].drop_duplicates().sample(frac=1, random_state=0).assign(task_rank=range(TASK_COUNT))
    order = order.merge(tasks).sort_values(["trial", "task_rank"]).assign(position=range(len(order)))
    rows = grid.merge(order).query("position < config.map(@trial_counts)")
    return rows.drop(columns=["task_rank", "position"]).assign(grid_trials=len(order))


def remove_costs(attempts):
    """Remove all costs of config a, and one cost in fifty of config c."""
    is_missing = (attempts["config"] == "a") | ((attempts["config"] == "c") & (np.arange(len(attempts)) % 50 == 0))
    return attempts.assign(cost_usd=attempts["cost_usd"].mask(is_missing))


TABLE_BUILDERS = {
    "one_trial": lambda: truncate_grid(simulate_grid()),
    "three_trials": lambda: truncate_grid(simulate_grid(3), {"a": 10, "b": 60, "c": 360, "d": 150, "e": 250}),
    "benchmarks": lambda: truncate_grid(simulate_grid(1, ("x", "y", "z"))),
    "unknown_costs": lambda: remove_costs(truncate_grid(simulate_grid())),
    "replayed": lambda: ecet.race(simulate_grid(3, ("x", "y")), max_p95_s=MAX_P95_S),
}


@pytest.fixture(name="raced", scope="module", params=TABLE_BUILDERS)
def build_raced_table(request):
    attempts = ecet.load(TABLE_BUILDERS[request.param]())
    assert attempts.groupby("config")["task_id"].nunique().nunique() > 1
    return attempts


@pytest.fixture(name="references", scope="module")
def build_reference_tables(raced):
    """Map each config, and each pair in either order, such as "a" or "ba", to its complete table."""
    tables, unmarked = {}, raced.drop(columns="grid_trials")
    for key in [*"abcde", *map("".join, combinations("abcde", 2))]:
        tables[key] = tables[key[::-1]] = select_common_tasks(unmarked, list(key))
    return tables


def try_analysis(analysis, attempts):
    try:
        return analysis(attempts)
    except ecet.Unavailable:
        return None


def assert_results_equal(actual, expected, bootstrap_columns=(), ignored_columns=()):
    """Assert equality, except that the interval bounds of `bootstrap_columns` may differ by resampling noise."""
    actual = actual.reset_index(drop=True)
    bounds = [f"{name}_{end}".removeprefix("value_") for name in bootstrap_columns for end in ("low", "high")]
    exact_columns = [table.drop(columns=[*bounds, *ignored_columns]) for table in (actual, expected)]
    pd.testing.assert_frame_equal(*exact_columns, check_dtype=False, rtol=1e-9)
    for bound in bounds:
        np.testing.assert_allclose(actual[bound], expected[bound], rtol=0.35)
        # A paused config's task count per benchmark varies between resamples, which can only widen its interval.
        narrowing = (actual[bound] / expected[bound]) ** (1 if bound.endswith("low") else -1)
        assert not (narrowing > 1.1).any()


# `ecet_task_mean` depends on the other configs by definition.
METRICS = [name for name in METRIC_NAMES if name != "ecet_task_mean"]
FRONT_COLUMNS = ["on_front", "front_probability", "feasible_probability"]
# Each value is the analysis, its columns with bootstrap intervals, and its columns that depend on other configs.
PER_CONFIG_ANALYSES = {
    "by_calls": (ecet.by_calls, [], []),
    "characters": (ecet.characters, [], []),
    "decompose": (partial(ecet.decompose, metric="cost_per_success_usd"), [], []),
    "describe": (ecet.describe, [], []),
    "estimate": (partial(ecet.estimate, metrics=METRICS), ["value"], ["reason"]),
    "estimate own": (partial(ecet.estimate, metrics="ecet_total", tasks="own"), [], []),
    "by task": (partial(ecet.estimate, metrics=METRICS, by="task_id"), [], []),
    "by benchmark": (partial(ecet.estimate, metrics=["success_rate", "latency_p50_s"], by="benchmark"), [], []),
    "percentile": (partial(ecet.estimate, metrics="cost_per_task_usd", method="percentile"), ["value"], ["reason"]),
    "front": (partial(ecet.front, max_p95_s=MAX_P95_S), [], FRONT_COLUMNS),
    "front_with_intervals": (partial(ecet.front_with_intervals, max_p95_s=MAX_P95_S), ["cost"], FRONT_COLUMNS),
    "hidden_tokens": (ecet.hidden_tokens, [], []),
    "latency_by_outcome": (ecet.latency_by_outcome, [], []),
    "latency_curves": (ecet.latency_curves, [], []),
    "matrix": (partial(ecet.matrix, cost="cost_usd"), ["cost"], []),
    "pass_at_k": (ecet.pass_at_k, [], []),
    "per_task": (ecet.per_task, [], []),
    "retry_budget": (partial(ecet.retry_budget, metric="cost_per_success_usd"), [], []),
    "total_cost": (partial(ecet.total_cost, failure_cost_usd=0.1), ["value"], []),
    "variance": (ecet.variance, [], []),
}
# Each value is the analysis, and its columns that depend on the number of pairs.
PER_PAIR_ANALYSES = {
    "compare": (partial(ecet.compare, metrics=METRICS), ["p_holm", "verdict"]),
    "ranking_pairs": (partial(ecet.ranking_pairs, metrics=["success_rate", "ecet_total"]), ["p_holm", "verdict"]),
    "price_reversals": (ecet.price_reversals, ["p_holm", "verdict"]),
    "break_even": (lambda table: ecet.break_even(table, "c") if "c" in set(table["config"]) else None, ["verdict"]),
}


@pytest.mark.parametrize("name", PER_CONFIG_ANALYSES)
def test_config_results_equal_those_of_its_rows(raced, references, name):
    analysis, *column_lists = PER_CONFIG_ANALYSES[name]
    actual, results = try_analysis(analysis, raced), {key: try_analysis(analysis, references[key]) for key in "abcde"}
    results = {config: expected for config, expected in results.items() if expected is not None}
    assert (actual is None) == (not results)
    for config, expected in results.items():
        assert_results_equal(actual[actual["config"] == config], expected, *column_lists)


@pytest.mark.parametrize("name", PER_PAIR_ANALYSES)
def test_pair_results_equal_those_of_common_rows(raced, references, name):
    analysis, ignored_columns = PER_PAIR_ANALYSES[name]
    actual, checked_count = analysis(raced), 0
    for pair in combinations("abcde", 2):
        if (expected := try_analysis(analysis, references["".join(pair)])) is not None:
            rows = actual[actual["config"].isin(pair) & actual["other"].isin(pair)]
            assert_results_equal(rows, expected, ignored_columns=ignored_columns)
            checked_count += 1
    assert checked_count >= 3


def test_plan_uses_common_rows(raced, references):
    plans = ecet.plan(raced)
    for (config, other), row in plans.groupby(["config", "other"]):
        expected = ecet.plan(references[config + other], confidence=1 - 0.05 / len(plans))
        assert_results_equal(row, expected, ignored_columns=["low", "high"])


def test_gate_uses_common_rows(raced, references):
    steps = ecet.gate(raced, list("abcde"), cost="cost_usd")
    assert len(steps) == 4
    for (simpler, config), row in steps.groupby(["simpler", "config"]):
        assert_results_equal(row, ecet.gate(references[simpler + config], [simpler], cost="cost_usd"))


def test_pair_cost_excludes_tasks_that_only_one_config_ran():
    late = pd.DataFrame({"config": "late", "task_id": range(100), "passed": 1, "cost_usd": [1] * 10 + [9] * 90})
    raced = pd.concat([late, late.head(10).assign(config="early", cost_usd=2)]).assign(grid_trials=100)
    assert ecet.gate(raced, ["late"])["simpler_wins_on"].item() == "cost"
    assert ecet.pick(raced).set_index("config")["saving"].to_dict() == {"early": 0, "late": 0.5}


@pytest.mark.parametrize("max_p95_s", [None, MAX_P95_S])
def test_pick_compares_with_best_on_common_rows(raced, references, max_p95_s):
    picks = ecet.pick(raced, max_p95_s=max_p95_s).set_index("config")
    best = picks["best"].idxmax()
    for config, row in picks.drop(best).iterrows():
        rate, cost = ecet.compare(references[config + best], ["success_rate", "cost_per_task_usd"], best).itertuples()
        actual = row[["difference", "difference_low", "difference_high", "n_paired", "saving"]].tolist()
        assert actual == pytest.approx([rate.value, rate.low, rate.high, rate.n_tasks, 1 - cost.value], nan_ok=True)


@pytest.mark.parametrize("analysis", [ecet.cheapest_by_failure_cost, ecet.best_within_budget, ecet.pick])
def test_decision_reports_each_config_on_its_rows(raced, references, analysis):
    for row in analysis(raced, max_p95_s=MAX_P95_S).rename(columns={"cost_usd": "cost"}).itertuples():
        expected = ecet.estimate(references[row.config], ["success_rate", "cost_per_task_usd"])
        assert [row.success_rate, row.cost] == pytest.approx(expected["value"].tolist(), nan_ok=True)
        assert row.n_tasks == expected["n_tasks"][0]


def test_recommendation_reports_pick_on_its_rows(raced, references):
    answer = ecet.recommend(raced, max_p95_s=MAX_P95_S)
    expected = ecet.estimate(references[answer.config], ["success_rate", "cost_per_success_usd"])
    assert [answer.success_rate, answer.per_success.value] == pytest.approx(expected["value"].tolist())


def test_common_tasks_option_uses_tasks_that_all_configs_ran(raced):
    common = select_common_tasks(raced.drop(columns="grid_trials"), list("abcde"))
    assert_results_equal(ecet.estimate(raced, "ecet_total", tasks="common"), ecet.estimate(common, "ecet_total"))


def test_raced_table_has_no_partial_configs(raced):
    assert len(ecet.ranked(raced)) == len(ecet.reprice(raced, {"c": 2}).dropna(subset="grid_trials")) == len(raced)
    notes = " ".join(map(str, [*ecet.data_notes(raced), *ecet.audit(raced)]))
    assert "Raced: each config" in notes and "Partial, and not ranked" not in notes and "left out, since" not in notes


@pytest.mark.parametrize(
    "analysis",
    [
        ecet.cascades,
        ecet.optimize_policy,
        ecet.interval_coverage,
        ecet.race,
        ecet.rank_stability,
        ecet.repeat_experiment,
    ],
)
def test_analysis_that_needs_full_grid_is_unavailable(analysis):
    with pytest.raises(ecet.Unavailable, match="race"):
        analysis(TABLE_BUILDERS["benchmarks"]())


def test_replayed_policy_is_unknown_on_tasks_that_the_race_skipped():
    raced = truncate_grid(grid := simulate_grid())
    task_counts = raced.groupby("config")["task_id"].nunique()
    policy = replace(ecet.optimize_policy(grid, baseline=task_counts.idxmin()), routes={})
    assert ecet.replay_policy(policy, raced)["success"].count() == task_counts.min() < task_counts.max()


def test_regressions_does_not_count_unsampled_tasks_as_lost():
    raced = truncate_grid(grid := simulate_grid())
    for runs in ([grid, raced], [raced, grid]):
        checks = ecet.regressions(*runs)
        assert not checks[["failed", "tasks_lost", "change"]].any(axis=None)
        assert checks.groupby("config")["n_tasks"].first().to_dict() == TRIAL_COUNTS
    checks = ecet.regressions(grid, raced.assign(trials_lost=3 * (raced["config"] == "b")))
    assert checks.groupby("config")["tasks_lost"].first().to_dict() == dict.fromkeys("acde", 0) | {"b": 3}


def test_race_savings_extrapolates_grid_cost_from_raced_table(raced):
    savings = ecet.race_savings(raced, max_p95_s=MAX_P95_S).set_index("config")
    assert not savings[["replayed", "grid_picked"]].any(axis=None)
    assert savings["picked"].idxmax() == ecet.recommend(raced, max_p95_s=MAX_P95_S).config
    for config, rows in raced.groupby("config"):
        trial_count, cost = len(rows.drop_duplicates([*TASK_KEY, "trial"])), rows["cost_usd"].mean() * len(rows)
        expected = [trial_count, cost, cost / trial_count * rows["grid_trials"].max()]
        actual = savings.loc[config, ["n_trials", "cost", "grid_cost"]].tolist()
        assert actual == pytest.approx(expected, rel=0.03 if rows["cost_usd"].hasnans else 1e-9, nan_ok=True)


@pytest.mark.parametrize(
    ("measure", "options"),
    [
        ("cost_usd", {"margin": 0.1, "seed": 3}),
        ("cost_usd", {"failure_cost_usd": 1, "budget": 0.05}),
        ("output_tokens", {"max_p95_s": MAX_P95_S}),
    ],
)
def test_race_savings_sums_replayed_rows_of_full_grid(measure, options):
    dropped_columns = [] if measure == "cost_usd" else ["cost_usd", "input_tokens", "cache_read_tokens"]
    grid = simulate_grid(3).drop(columns=dropped_columns)
    savings = ecet.race_savings(grid, **options).set_index("config")
    assert set(savings["cost_measure"]) == {measure} and savings["replayed"].all()
    for prefix, attempts in (("", ecet.race(grid, **options)), ("grid_", grid)):
        assert savings[f"{prefix}cost"].to_dict() == pytest.approx(attempts.groupby("config")[measure].sum().to_dict())
        assert savings[f"{prefix}picked"].idxmax() == ecet.recommend(attempts, **options).config


def test_module_covers_every_public_analysis():
    functions = {name: getattr(ecet, name) for name in ecet.__all__ if inspect.isfunction(getattr(ecet, name))}
    table_parameters, source = {"attempts", "population", "old"}, Path(__file__).read_text("utf-8")
    analyses = [
        name for name, function in functions.items() if table_parameters & {*inspect.signature(function).parameters}
    ]
    assert len(analyses) > 30 and [name for name in analyses if f"ecet.{name}" not in source] == []
