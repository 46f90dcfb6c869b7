"""Simulated attempts in which one kind of policy is known to be the cheapest."""

import numpy as np
import pandas as pd


def build_table(passed, costs, **columns):
    """`passed` maps a config to its verdicts. A column is the same for all configs, or a mapping by config."""
    return pd.concat(
        pd.DataFrame(
            {"config": name, "task_id": range(len(verdicts)), "passed": verdicts, "cost_usd": costs[name]}
        ).assign(**{key: value.get(name) if isinstance(value, dict) else value for key, value in columns.items()})
        for name, verdicts in passed.items()
    ).reset_index(drop=True)


def simulate_segments(task_count=1000, seed=0, **columns):
    """`small` matches `large` on easy tasks, and mostly fails the hard ones."""
    rng = np.random.default_rng(seed)
    is_easy, large = np.arange(task_count) % 2 == 0, rng.random(task_count) < 0.9
    small = large & (is_easy | (rng.random(task_count) < 0.3))
    segments = np.where(is_easy, "easy", "hard")
    return build_table({"large": large, "small": small}, {"large": 10, "small": 1}, segment=segments, **columns)


def simulate_signal(signal, task_count=1000, seed=0, **columns):
    """The two cheap configs each fail 30% of the tasks, and only `signal` shows when."""
    rng = np.random.default_rng(seed)
    passed = {"large": np.ones(task_count, bool)} | {name: rng.random(task_count) < 0.7 for name in ("small", "tiny")}
    values = {
        "confidence": lambda name: passed[name] + rng.random(task_count) / 2,
        "answer": lambda name: np.where(passed[name], "right", f"wrong by {name}"),
        "outcome": lambda name: np.where(passed[name], "passed", "truncated"),
    }
    columns |= {signal: {name: values[signal](name) for name in passed}} if signal else {}
    return build_table(passed, {"large": 10, "small": 1, "tiny": 1}, **columns)
