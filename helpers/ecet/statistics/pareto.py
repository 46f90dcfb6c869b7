"""The Pareto front of cost, success and latency, and the bootstrap probability of being on it."""

import numpy as np
import pandas as pd

from ecet.statistics.bootstrap import BootstrapOptions
from ecet.statistics.decisions.rule import (
    P95,
    PosteriorSamples,
    build_decision_rule,
    compute_cost_terms,
    evaluate_configs,
    list_exclusion_reasons,
    resample_configs,
    resolve_cost,
)
from ecet.statistics.estimation import resample_metric
from ecet.statistics.intervals import build_interval_columns, compute_interval
from ecet.statistics.quantiles import compute_latency_interval, is_at_most, list_latencies
from ecet.statistics.ratio_terms import compute_success_rate
from ecet.statistics.task_matrix import Attempts
from ecet.statistics.task_selection import select_tasks
from ecet.study.mix import Mix


def front(
    attempts: Attempts,
    cost: str = "cost_usd",
    max_p95_s: float | None = None,
    *,
    latency_objective: bool = False,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Find the configs on the Pareto front of cost and success, and the probability of each being on it.

    A config is feasible if its p95 latency is within the limit. It is on the front if it is feasible and no other
    feasible config is at least as good in both cost and success and better in one. A config whose cost, or needed
    latency, is unknown cannot be placed: it is off the front, with a NaN `front_probability` and a `reason`.

    Parameters
    ----------
    attempts : DataFrame
        A table from `load`. Only the configs and tasks of `ranked` are used.
    cost : str
        The measure whose mean per task is the cost: "cost_usd", "billed_tokens", "output_tokens", "output_chars",
        "latency_s", "calls", "visible_tokens" or "input_tokens". Or a cost metric, such as "ecet_total".
    max_p95_s : float or None
        The limit on the 95th percentile of a trial's latency, in seconds. None is no limit.
    latency_objective : bool
        Whether a low p95 latency is a third objective, beside cost and success.
    confidence, n_resamples, seed, mix
        As in `estimate`. Only `front_with_intervals` uses `confidence`.

    Returns
    -------
    DataFrame
        A row per `config`.

        - `feasible`, `on_front`: whether it is, on the tasks as they were run.
        - `feasible_probability`, `front_probability`: the share of resamples of the tasks in which it is.
        - `cost`, `success_rate`, `latency_p95_s`: in the unit of `cost_measure`, from 0 to 1, and in seconds.
        - `cost_measure`, `max_p95_s`, `n_tasks`: the cost used, the limit (NaN for none) and the tasks used.
        - `reason`: why it cannot be placed, else empty.

    Raises
    ------
    Unavailable
        If no config can be placed.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": ["a", "b", "c"], "task_id": 1, "passed": [0, 1, 1], "cost_usd": [1, 2, 3]})
    >>> ecet.front(attempts)[["config", "cost", "success_rate", "on_front"]]
      config  cost  success_rate  on_front
    0      a   1.0           0.0      True
    1      b   2.0           1.0      True
    2      c   3.0           1.0     False
    """
    options, matrix = BootstrapOptions(confidence, n_resamples, seed), select_tasks(attempts, mix=mix)
    rule = build_decision_rule(matrix, cost, max_p95_s)
    reasons = list_exclusion_reasons(matrix, rule, latency_objective)
    is_included = np.array(reasons) == ""
    p95 = np.array([values.compute_quantile(P95) if values else np.nan for values in list_latencies(matrix)])
    observed, samples = evaluate_configs(matrix, rule), resample_configs(matrix, rule, options)
    is_feasibility_unknown = np.isnan(p95) & (max_p95_s is not None)

    def find_front(samples: PosteriorSamples, latencies: np.ndarray | None) -> np.ndarray:
        losses = [samples.cost, -samples.success_rate, *([latencies] if latency_objective else [])]
        return find_undominated(losses, rule.find_eligible(samples) & is_included[:, None])

    p95_samples = resample_metric(matrix, "latency_p95_s", options) if latency_objective else None
    return pd.DataFrame({"config": matrix.configs}).assign(
        feasible=observed.is_feasible[:, 0],
        on_front=find_front(observed, p95[:, None])[:, 0],
        front_probability=np.where(is_included, find_front(samples, p95_samples).mean(axis=1), np.nan),
        feasible_probability=np.where(is_feasibility_unknown, np.nan, samples.is_feasible.mean(axis=1)),
        cost=compute_cost_terms(matrix, rule.cost).value,
        success_rate=matrix.mean_success,
        latency_p95_s=p95,
        cost_measure=rule.cost,
        max_p95_s=np.nan if max_p95_s is None else float(max_p95_s),
        n_tasks=matrix.observed_mask.sum(axis=1),
        reason=reasons,
    )


def front_with_intervals(
    attempts: Attempts,
    cost: str = "cost_usd",
    max_p95_s: float | None = None,
    *,
    latency_objective: bool = False,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Find the Pareto front, with confidence intervals for cost, success and latency.

    Parameters
    ----------
    attempts, cost, max_p95_s, latency_objective, confidence, n_resamples, seed, mix
        As in `front`.

    Returns
    -------
    DataFrame
        A row per config, with the columns of `front` and three intervals: `cost_low` to `cost_high`,
        `success_rate_low` to `success_rate_high`, and `latency_p95_s_low` to `latency_p95_s_high`.

    Raises
    ------
    Unavailable
        As in `front`.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": range(100), "passed": [1, 0] * 50, "cost_usd": 0.01})
    >>> ecet.front_with_intervals(attempts)[["on_front", "success_rate_low", "success_rate_high"]].round(2)
       on_front  success_rate_low  success_rate_high
    0      True               0.4                0.6
    """
    matrix, options = select_tasks(attempts, mix=mix), BootstrapOptions(confidence, n_resamples, seed)
    cost = resolve_cost(matrix, cost)
    table = front(matrix, cost, max_p95_s, latency_objective=latency_objective, **vars(options))
    return table.assign(
        **build_interval_columns("cost", compute_interval(compute_cost_terms(matrix, cost), options)),
        **build_interval_columns("success_rate", compute_interval(compute_success_rate(matrix), options)),
        **build_interval_columns("latency_p95_s", compute_latency_interval(matrix, P95, options)),
    )


def find_undominated(losses: list[np.ndarray], eligible: np.ndarray) -> np.ndarray:
    """Return a mask of the `eligible` configs that no other dominates on `losses`. Arrays are [config, resample]."""
    dominated = np.zeros_like(eligible)
    for other, is_eligible in enumerate(eligible):
        no_worse, tied = is_eligible, is_eligible
        for loss in losses:
            no_worse = no_worse & is_at_most(loss[other], loss)
            tied = tied & is_at_most(loss, loss[other])
        dominated |= no_worse & ~tied
    return eligible & ~dominated
