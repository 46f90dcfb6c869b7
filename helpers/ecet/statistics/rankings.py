"""Compare rankings: by list price and by measured cost, and between benchmarks."""

from itertools import combinations

import numpy as np
import pandas as pd

from ecet.attempts.schema import LIST_PRICES
from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.statistics.comparisons import compare, convert_to_swapped_pairs
from ecet.statistics.metrics import compute_ratio_terms, get_per_success_measure
from ecet.statistics.quantiles import is_at_most
from ecet.statistics.sorted_attempts import SortedAttempts
from ecet.statistics.task_matrix import Attempts, build_task_matrix
from ecet.statistics.task_selection import can_rank, require_complete_grid, select_tasks, split_by_columns
from ecet.study.mix import Mix

_PRICE_TOLERANCE = 1e-3


def price_reversals(
    attempts: Attempts, *, confidence: float = 0.95, n_resamples: int = 2000, seed: int = 0, mix: Mix | None = None
) -> pd.DataFrame:
    """Find the pairs in which the config with the lower list price costs more.

    A list price is the highest in the table for that config. Without one it is recovered from costs and token counts,
    if at least five attempts differ and one pair of rates reproduces every cost to 0.1%.

    Parameters
    ----------
    attempts, confidence, n_resamples, seed, mix
        As in `estimate`.

    Returns
    -------
    DataFrame
        A row per pair whose list prices differ and per metric: "cost_per_task_usd" and "cost_per_success_usd".

        - The columns of `compare`. `config` has the lower list price, and `value` is its real cost divided by
          `other`'s. A `verdict` of "worse" means that the reversal is statistically significant.
        - `list_price`, `other_list_price`: input plus output price in USD per million tokens.
        - `reversed`: whether `value` is above 1.

    Raises
    ------
    Unavailable
        If no two configs have different list prices and a ratio of real costs.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": ["a", "b"], "task_id": 1, "passed": 1, "cost_usd": [0.03, 0.02]})
    >>> attempts = attempts.assign(list_price_input=[1, 2], list_price_output=[4, 8])
    >>> ecet.price_reversals(attempts)[["config", "other", "metric", "value", "reversed"]]
      config other                metric  value  reversed
    0      a     b  cost_per_success_usd    1.5      True
    1      a     b     cost_per_task_usd    1.5      True
    """
    matrix = build_task_matrix(attempts, mix)
    prices = find_list_prices(matrix.attempts).sum(axis=1, skipna=False)
    if prices.nunique() < 2:
        raise Unavailable(Message("missing.no_list_prices"))
    metrics = ["cost_per_task_usd", "cost_per_success_usd"]
    pairs = compare(matrix, metrics, confidence=confidence, n_resamples=n_resamples, seed=seed)
    pairs = pd.concat([pairs, convert_to_swapped_pairs(pairs)], ignore_index=True)
    pairs = pairs.assign(list_price=pairs["config"].map(prices), other_list_price=pairs["other"].map(prices))
    pairs = pairs[pairs["value"].notna() & (pairs["list_price"] < pairs["other_list_price"] * (1 - _PRICE_TOLERANCE))]
    if pairs.empty:
        raise Unavailable(Message("missing.column", column="cost_usd"))
    pairs["reversed"] = ~is_at_most(pairs["value"], 1)
    return pairs.sort_values(
        ["metric", "value", "config", "other"], ascending=[True, False, True, True], ignore_index=True
    )


def rank_stability(attempts: Attempts, metric: str = "ecet_total", *, mix: Mix | None = None) -> pd.DataFrame:
    """Measure how well the ranking of configs agrees between benchmarks.

    On each benchmark, the configs that ran it are ranked on the tasks that they share.

    Parameters
    ----------
    attempts, metric, mix
        As in `decompose`. The table needs `benchmark`. Configs are also ranked by "success_rate".

    Returns
    -------
    DataFrame
        A row per `benchmark`, `other_benchmark` and `metric`, where three or more configs have a value on both.

        - `tau`: Kendall's tau, from 1 (the same order) to -1 (the reverse). NaN if all configs tie on either.
        - `n_configs`: the configs ranked.

    Raises
    ------
    Unavailable
        If there is one benchmark, no two share three configs, or a race paused some configs.

    Examples
    --------
    >>> x = pd.DataFrame({"config": ["a", "b", "c"], "benchmark": "x", "task_id": 1, "passed": 1})
    >>> attempts = pd.concat([x, x.assign(benchmark="y")]).assign(output_tokens=[10, 20, 30, 30, 20, 10])
    >>> ecet.rank_stability(attempts).head(1)
      benchmark other_benchmark      metric  tau  n_configs
    0         x               y  ecet_total -1.0          3
    """
    from scipy.stats import kendalltau  # slow to import

    get_per_success_measure(metric)
    parts, names = split_by_columns(build_task_matrix(attempts, mix), ["benchmark"]), (metric, "success_rate")
    if len(parts) < 2:
        raise Unavailable(Message("missing.one_benchmark"))
    matrices = {
        name: require_complete_grid(select_tasks(part)) for (name,), part in parts.items() if can_rank(part, "auto")
    }
    scores = {
        (benchmark, name): pd.Series(compute_ratio_terms(matrix, name).value, matrix.configs)
        for benchmark, matrix in matrices.items()
        for name in names
    }
    rows = [
        (first, second, name, kendalltau(*both.rank().to_numpy().T).statistic, len(both))
        for first, second in combinations(matrices, 2)
        for name in names
        if len(both := pd.concat([scores[first, name], scores[second, name]], axis=1).dropna()) >= 3
    ]
    if not rows:
        raise Unavailable(Message("missing.too_few_to_rank"))
    return pd.DataFrame(rows, columns=["benchmark", "other_benchmark", "metric", "tau", "n_configs"])


def find_list_prices(attempts: SortedAttempts) -> pd.DataFrame:
    """Return each config's input and output price per million tokens, as stated or fitted. NaN if neither."""
    prices = [_find_config_prices(attempts, rows) for rows in attempts.config_slices]
    return pd.DataFrame(prices, attempts.keys.configs, list(LIST_PRICES))


def _find_config_prices(attempts: SortedAttempts, rows: slice) -> list[float]:
    def select_complete_rows(*columns: str) -> np.ndarray:
        values = np.column_stack([attempts.get_values(column, rows) for column in columns])
        return values[~np.isnan(values).any(axis=1)]

    if len(stated := select_complete_rows(*LIST_PRICES)):
        return stated.max(axis=0).tolist()
    usage = select_complete_rows("input_tokens", "output_tokens", "cost_usd")
    if len(np.unique(usage[:1000], axis=0)) < 5:
        return [np.nan, np.nan]
    tokens, costs = usage[:, :2] / 1e6, usage[:, 2]
    rates, _, rank, _ = np.linalg.lstsq(tokens, costs)
    fits = rank == 2 and (rates > 0).all() and np.allclose(tokens @ rates, costs, rtol=_PRICE_TOLERANCE, atol=0)
    return [float(f"{rate:.4g}") if fits else np.nan for rate in rates]
