"""Every figure. Each function takes result tables and a `Look`, and returns a `Chart` or raises `Unavailable`."""

# ruff: noqa: F401
from ecet.figures.builtin.composition import (
    plot_decomposition,
    plot_hidden_tokens,
    plot_levers,
    plot_outcomes,
    plot_task_map,
)
from ecet.figures.builtin.decisions import (
    plot_break_even,
    plot_budget,
    plot_cascades,
    plot_failure_cost,
    plot_gate,
    plot_pick,
)
from ecet.figures.builtin.latency import plot_feasibility, plot_latency, plot_latency_by_outcome
from ecet.figures.builtin.pareto import plot_front, plot_front_3d, plot_front_probability, plot_matrix
from ecet.figures.builtin.policies import plot_policy
from ecet.figures.builtin.rankings import (
    plot_benchmarks,
    plot_density,
    plot_leaderboard,
    plot_paired,
    plot_price_reversal,
    plot_rank_stability,
    plot_task_scope,
)
from ecet.figures.builtin.retries import plot_calls, plot_characters, plot_first_try, plot_pass_at_k, plot_retry_budget
from ecet.figures.builtin.sampling import plot_coverage, plot_methods, plot_plan, plot_race, plot_repeats

__all__ = [name for name in dir() if name.startswith("plot_")]
