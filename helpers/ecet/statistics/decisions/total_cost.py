"""Total cost per task, with a price on each wrong answer."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ecet.parameter_types import validate_parameters
from ecet.statistics.bootstrap import BootstrapOptions
from ecet.statistics.decisions.rule import (
    build_decision_rule,
    evaluate_configs,
    require_eligible,
    require_measures,
)
from ecet.statistics.intervals import combine_half_widths, compute_correlation, compute_interval
from ecet.statistics.quantiles import is_at_most
from ecet.statistics.ratio_terms import compute_success_rate, compute_task_mean
from ecet.statistics.task_matrix import Attempts, TaskMatrix
from ecet.statistics.task_selection import require_several_configs, select_configs_with_measure, select_tasks
from ecet.study.mix import Mix


def total_cost(
    attempts: Attempts,
    failure_cost_usd: float,
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Estimate the total cost of a task when each wrong answer has a price.

    The total is the money spent on a task plus `failure_cost_usd` times the probability of failing it.

    Parameters
    ----------
    attempts, confidence, n_resamples, seed, mix
        As in `front`.
    failure_cost_usd : float
        What one failed task costs you, such as the time of the person who then does it.

    Returns
    -------
    DataFrame
        A row per ranked `config`: `value`, `low` and `high` in money per task, NaN where its cost is unknown.

    Raises
    ------
    Unavailable
        If no config's cost in money is known.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": [1, 2], "passed": [1, 0], "cost_usd": 0.25})
    >>> ecet.total_cost(attempts, failure_cost_usd=2)[["config", "value"]]
      config  value
    0      a   1.25
    """
    validate_parameters(failure_cost_usd=failure_cost_usd)
    matrix = select_tasks(attempts, mix=mix)
    select_configs_with_measure(matrix, "cost_usd")
    value, low, high = estimate_total_cost(matrix, failure_cost_usd, BootstrapOptions(confidence, n_resamples, seed))
    return pd.DataFrame({"config": matrix.configs, "value": value, "low": low, "high": high})


def cheapest_by_failure_cost(
    attempts: Attempts, max_p95_s: float | None = None, budget: float | None = None, *, mix: Mix | None = None
) -> pd.DataFrame:
    """Find the config with the lowest total cost at each price of a wrong answer.

    It compares the observed totals of `total_cost`. `recommend` says how sure that is at one price.

    Parameters
    ----------
    attempts, max_p95_s, budget, mix
        As in `pick`. The budget is in money.

    Returns
    -------
    DataFrame
        A row for each `config` that wins at some price, the cheapest first.

        - `from_usd`, `to_usd`: the prices of a wrong answer between which it wins.
        - `cost_usd`, `success_rate`, `n_tasks`: its mean cost per task, its success, and the tasks behind them.

    Raises
    ------
    Unavailable
        If fewer than two configs have a cost in money, or none is within the limits.

    Examples
    --------
    >>> attempts = pd.DataFrame(
    ...     {"config": list("aabb"), "task_id": [1, 2] * 2, "passed": [1, 0, 1, 1], "cost_usd": [1, 1, 3, 3]}
    ... )
    >>> ecet.cheapest_by_failure_cost(attempts)[["config", "from_usd", "to_usd"]]
      config  from_usd  to_usd
    0      a       0.0     4.0
    1      b       4.0     inf
    """
    matrix = select_tasks(attempts, mix=mix)
    rule = build_decision_rule(matrix, "cost_usd", max_p95_s, budget)
    require_several_configs(require_measures(matrix, rule).sum())
    success, cost, _ = (values[:, 0] for values in evaluate_configs(matrix, rule))
    candidates = np.flatnonzero(require_eligible(matrix, rule))
    winners, starts = [min(candidates, key=lambda index: (cost[index], -success[index]))], [0.0]
    while len(better := candidates[~is_at_most(success[candidates], success[winners[-1]])]):
        break_even_prices = (cost[better] - cost[winners[-1]]) / (success[better] - success[winners[-1]])
        starts.append(break_even_prices.min())
        winners.append(max(better[is_at_most(break_even_prices, starts[-1])], key=lambda index: success[index]))
    names = matrix.select_subset(configs=winners).configs
    table = pd.DataFrame({"config": names, "from_usd": starts, "to_usd": [*starts[1:], np.inf]})
    task_counts = matrix.observed_mask.sum(axis=1)
    return table.assign(cost_usd=cost[winners], success_rate=success[winners], n_tasks=task_counts[winners])


def estimate_total_cost(matrix: TaskMatrix, failure_cost_usd: float, options: BootstrapOptions) -> np.ndarray:
    """Return the value, low and high of each config's total cost per task, as [3, config]."""
    cost, cost_low, cost_high = compute_interval(compute_task_mean(matrix, "cost_usd"), options)
    rate, rate_low, rate_high = compute_interval(compute_success_rate(matrix), options)
    variances = 0, matrix.get_correction_variance()
    correlation = _estimate_correlation(matrix.compute_means("cost_usd"), matrix.success_rates, matrix, variances)
    down = combine_half_widths(cost - cost_low, failure_cost_usd * (rate_high - rate), correlation)
    up = combine_half_widths(cost_high - cost, failure_cost_usd * (rate - rate_low), correlation)
    total = cost + failure_cost_usd * (1 - rate)
    return np.array([total, np.maximum(total - down, 0), total + up])


def estimate_saving(pair: TaskMatrix, failure_cost_usd: float, options: BootstrapOptions) -> np.ndarray:
    """Return the value, low and high of the second config's total cost per task minus the first's."""
    value, low, high = estimate_total_cost(pair, failure_cost_usd, options)
    totals = pair.compute_means("cost_usd") + failure_cost_usd * (1 - pair.success_rates)
    variances = failure_cost_usd**2 * pair.get_correction_variance()
    correlation = _estimate_correlation(totals[:1], totals[1:], pair, variances)
    down = combine_half_widths(value[1] - low[1], high[0] - value[0], correlation)
    up = combine_half_widths(high[1] - value[1], value[0] - low[0], correlation)
    return value[1] - value[0] + np.hstack([0, -down, up])


def _estimate_correlation(
    first: np.ndarray, second: np.ndarray, matrix: TaskMatrix, mean_variances: Iterable
) -> np.ndarray:
    """Return the correlation across tasks, shrunk by two pseudo-tasks so that few tasks cannot close an interval."""
    terms = compute_success_rate(matrix).select_configs(slice(len(first)))
    task_counts = terms.task_counts
    first, second = (terms.remove_segment_means(terms.compute_influence(values)) for values in (first, second))
    correlation = compute_correlation(first, second, mean_variances)
    return correlation * task_counts / (task_counts + 2)
