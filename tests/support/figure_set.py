"""Every figure of an attempts table, from the statistics that the notebooks use."""

from contextlib import suppress
from functools import cache, partial

import pandas as pd

import ecet
from ecet.figures import plots

FAST = {"n_resamples": 60}


def compute_analysis_inputs(attempts):
    """Return {figure name: (plot function, tables)} for the analysis figures that `attempts` supports."""
    metrics = ["ecet_total", "cost_per_success_usd", "success_rate", "density"]
    estimates, pairs = (
        ecet.estimate(attempts, metrics, n_resamples=200),
        ecet.compare(attempts, metrics, n_resamples=200),
    )
    tables = {name: [table[table["metric"] == name] for table in (estimates, pairs)] for name in metrics}
    metric = "ecet_total" if tables["ecet_total"][0]["value"].notna().any() else "success_rate"
    reference, estimate = estimates["config"].iloc[0], cache(partial(ecet.estimate, attempts, metric, n_resamples=200))
    decompose, characters = cache(partial(ecet.decompose, attempts)), cache(partial(ecet.characters, attempts))
    builders = {
        "outcomes": (plots.plot_outcomes, lambda: [ecet.describe(attempts)]),
        "leaderboard": (plots.plot_leaderboard, lambda: tables["ecet_total"]),
        "cost": (plots.plot_leaderboard, lambda: tables["cost_per_success_usd"]),
        "success": (plots.plot_leaderboard, lambda: tables["success_rate"]),
        "density": (plots.plot_density, lambda: tables["density"]),
        "benchmarks": (plots.plot_benchmarks, lambda: [estimate(by="benchmark")]),
        "task_scope": (plots.plot_task_scope, lambda: [estimate(), estimate(tasks="own")]),
        "decomposition": (plots.plot_decomposition, lambda: [decompose()]),
        "levers": (plots.plot_levers, lambda: [decompose()]),
        "hidden_tokens": (plots.plot_hidden_tokens, lambda: [ecet.hidden_tokens(attempts)]),
        "task_map": (plots.plot_task_map, lambda: [ecet.per_task(attempts)]),
        "price_reversal": (plots.plot_price_reversal, lambda: [ecet.price_reversals(attempts, n_resamples=200)]),
        "rank_stability": (plots.plot_rank_stability, lambda: [ecet.rank_stability(attempts)]),
        "calls": (plots.plot_calls, lambda: [ecet.by_calls(attempts)]),
        "first_try": (plots.plot_first_try, lambda: [characters()]),
        "characters": (plots.plot_characters, lambda: [characters()]),
        "retry_budget": (plots.plot_retry_budget, lambda: [ecet.retry_budget(attempts, n_resamples=200)]),
        "pass_at_k": (plots.plot_pass_at_k, lambda: [ecet.pass_at_k(attempts)]),
        "methods": (plots.plot_methods, lambda: [estimate(), estimate(method="percentile")]),
        "coverage": (
            plots.plot_coverage,
            lambda: [ecet.interval_coverage(attempts[attempts["config"] == reference], metric)],
        ),
        "paired": (plots.plot_paired, lambda: [ecet.against(tables[metric][1], reference)]),
        "paired_success": (plots.plot_paired, lambda: [ecet.against(tables["success_rate"][1], reference)]),
    }
    inputs = {}
    for name, (plot, compute_tables) in builders.items():
        with suppress(ecet.Unavailable):
            inputs[name] = plot, compute_tables()
    return inputs


def draw_charts(inputs, style):
    """Return {figure name: chart} for the `inputs` whose plot function does not raise `Unavailable`."""
    charts = {}
    for name, (plot, tables) in inputs.items():
        with suppress(ecet.Unavailable):
            charts[name] = plot(*tables, style)
    return charts


def _repeat_tasks(attempts):
    """Return 10 copies of each task's first trial, because no policy is proven on a few dozen tasks."""
    attempts = attempts[attempts["trial"] == attempts["trial"].min()]
    return pd.concat(attempts.assign(task_id=attempts["task_id"] + f"-{copy}") for copy in range(10))


def list_decision_builders(attempts, limit_s):
    """Return {name: function that computes its tables} for each decision figure `plots.plot_<name>`."""
    options, first_config = {"max_p95_s": limit_s, **FAST}, attempts["config"].iloc[0]
    front = cache(partial(ecet.front_with_intervals, attempts, **options))
    by_outcome = cache(partial(ecet.latency_by_outcome, attempts))
    return {
        "latency": lambda: [ecet.latency_curves(attempts), by_outcome(), limit_s],
        "latency_by_outcome": lambda: [by_outcome()],
        "front": lambda: [front()],
        "front_3d": lambda: [front(latency_objective=True)],
        "front_probability": lambda: [ecet.front(attempts, **options)],
        "feasibility": lambda: [front()],
        "pick": lambda: [ecet.pick(attempts, **options)],
        "budget": lambda: [ecet.best_within_budget(attempts, 0.02, **options)],
        "matrix": lambda: [ecet.matrix(attempts, **FAST)],
        "gate": lambda: [ecet.gate(attempts, [first_config], **options)],
        "failure_cost": lambda: [ecet.cheapest_by_failure_cost(attempts, limit_s), 0.5],
        "plan": lambda: [ecet.plan(attempts)],
        "race": lambda: [ecet.race_savings(attempts, **options)],
        "repeats": lambda: [ecet.repeat_experiment(attempts, (10, 50, 200), max_p95_s=limit_s, repeats=30)],
        "policy": lambda: [ecet.optimize_policy(_repeat_tasks(attempts), 0.1, max_p95_s=limit_s)],
        "cascades": lambda: [ecet.cascades(attempts, **options)],
        "break_even": lambda: [ecet.break_even(attempts, attempts["config"].max(), **FAST)],
    }
