"""Fit policies on a random part of each attempts file, and replay them on the rest."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

import ecet

MARGINS = (0.02, 0.05)


@cache
def load_grid(path):
    return ecet.ranked(ecet.load(path))


def evaluate_split(path, margin, seed, task_count, shuffle_segments, with_replacement):
    """`with_replacement` draws the fitted tasks from the whole table, which then is the truth."""
    grid, rng = load_grid(path), np.random.default_rng(seed)
    tasks = grid.groupby(["benchmark", "task_id"]).ngroup().to_numpy()
    if shuffle_segments:
        grid = grid.assign(segment=rng.permutation(grid["benchmark"].groupby(tasks).first().to_numpy())[tasks])
    drawn = rng.choice(tasks.max() + 1, task_count, replace=with_replacement)
    fitted = grid.assign(task=tasks).merge(pd.DataFrame({"task": drawn}).reset_index(names="draw"))
    fitted = fitted.assign(task_id=fitted["draw"]).drop(columns=["task", "draw"])
    held_out = grid if with_replacement else grid[~np.isin(tasks, drawn)]
    policy = ecet.optimize_policy(fitted, margin, seed=seed)
    replay = ecet.replay_policy(policy, held_out)
    singles = ecet.estimate(held_out, ["success_rate", "cost_per_task_usd"], n_resamples=100)
    singles = singles.pivot(index="config", columns="metric", values="value")
    safe = ecet.pick(fitted, margin, n_resamples=100).query("picked")["config"].item()
    saving = 1 - replay["cost_usd"].mean() / singles.loc[policy.baseline, "cost_per_task_usd"]
    return {
        "table": Path(path).name.split(".")[0],
        "margin": margin,
        "margin_kept": replay["success"].mean() >= singles.loc[policy.baseline, "success_rate"] - margin,
        "saving_covered": policy.saving_low - 1e-9 <= saving <= policy.saving_high + 1e-9,
        "stated_saving": policy.saving,
        "saving": saving,
        "cost": replay["cost_usd"].mean(),
        "safe_cost": singles.loc[safe, "cost_per_task_usd"],
    }


def run_benchmark():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--splits", type=int, default=100)
    parser.add_argument("--tasks", type=int, default=1000)
    parser.add_argument("--shuffle-segments", action="store_true")
    parser.add_argument("--with-replacement", action="store_true")
    options = parser.parse_args()
    fixed = [options.tasks], [options.shuffle_segments], [options.with_replacement]
    jobs = product(options.tables, MARGINS, range(options.splits), *fixed)
    with ProcessPoolExecutor() as pool:
        results = pd.DataFrame(pool.map(evaluate_split, *zip(*jobs, strict=True), chunksize=10))
    cells = results.groupby(["table", "margin"]).mean()
    cells["share_of_safe_cost"] = cells.pop("cost") / cells.pop("safe_cost")
    print(cells.round(3).to_string())
    print(results[["margin_kept", "saving_covered"]].mean().round(3).to_string())
    print(f"geometric mean share of the safe config's cost: {gmean(cells['share_of_safe_cost']):.3f}")


if __name__ == "__main__":
    run_benchmark()
