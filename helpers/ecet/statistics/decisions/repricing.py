"""Recompute costs at other prices, without running anything again."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from ecet.attempts.pricing import apply_prices
from ecet.attempts.schema import MONEY
from ecet.attempts.validation import validate_attempts
from ecet.errors import EcetError
from ecet.localization.catalog import Message
from ecet.statistics.comparisons import compare, convert_to_swapped_pairs, require_known_pair
from ecet.statistics.intervals import build_interval_columns
from ecet.statistics.rankings import find_list_prices
from ecet.statistics.task_matrix import Attempts, build_task_matrix
from ecet.statistics.task_selection import validate_config_name
from ecet.study.mix import Mix
from ecet.study.prices import Price


def reprice(attempts: pd.DataFrame, prices: Mapping[str, Price | Mapping[str, Any] | float]) -> pd.DataFrame:
    """Recompute the cost of the same attempts at other prices.

    A new price is applied to the token counts, so an attempt without them has an unknown cost afterwards. Size tiers
    apply to an attempt's mean call, and time-of-day discounts do not apply.

    Parameters
    ----------
    attempts : DataFrame
        A table from `load`. It is not changed.
    prices : dict
        For each config to change, either a price as in a study file, such as `{"input": 0.2, "output": 0.8}` in USD
        per million tokens, or a number to multiply its costs and list prices by.

    Returns
    -------
    DataFrame
        The attempts table, with `cost_usd`, `list_price_input` and `list_price_output` redone for those configs.
        A new price also sets their `cost_source`.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": ["a", "b"], "task_id": 1, "passed": 1, "cost_usd": 0.05})
    >>> attempts = attempts.assign(input_tokens=1000, output_tokens=500)
    >>> ecet.reprice(attempts, {"a": {"input": 2, "output": 8}, "b": 0.5})["cost_usd"].round(3).tolist()
    [0.006, 0.025]
    """
    table = apply_prices(validate_attempts(attempts), {})
    for config, price in prices.items():
        validate_config_name("prices", config, sorted(table["config"].unique()))
        rows, columns = table["config"] == config, table.columns.intersection(MONEY)
        if isinstance(price, Real):
            table.loc[rows, columns] *= price
        else:
            table.loc[rows, columns] = np.nan  # the recorded cost does not apply at the new price
            table = apply_prices(table, {config: _parse_price(config, price)})
    return validate_attempts(table)


def break_even(
    attempts: Attempts,
    baseline: str,
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Find the price at which each config's cost per success equals a baseline's.

    Parameters
    ----------
    attempts, confidence, n_resamples, seed, mix
        As in `compare`: each config is compared with the baseline on the tasks that both ran.
    baseline : str
        The config to match.

    Returns
    -------
    DataFrame
        A row per `config` other than the baseline, the highest factor first.

        - `other`, `verdict`, `n_tasks`: as in `compare`, for dollars per success at the recorded prices.
        - `price_factor`, `price_factor_low`, `price_factor_high`: the multiple of all its prices at which the two are
          equal, and its interval. Below 1 it needs a price cut; above 1 its prices could rise that far.
        - `break_even_input`, `break_even_output`: its list prices times that factor, in USD per million tokens. NaN
          if it has none (see `price_reversals`).

    Raises
    ------
    Unavailable
        With one config, or if no config's cost per success can be compared with the baseline's.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": ["a", "b"], "task_id": 1, "passed": 1, "cost_usd": [1, 4]})
    >>> ecet.break_even(attempts, baseline="a")[["config", "other", "price_factor"]]
      config other  price_factor
    0      b     a          0.25
    """
    matrix = build_task_matrix(attempts, mix)
    pairs = compare(matrix, "cost_per_success_usd", baseline, confidence=confidence, n_resamples=n_resamples, seed=seed)
    require_known_pair(pairs, matrix, "cost_usd")
    factors = convert_to_swapped_pairs(pairs)[["value", "low", "high"]].to_numpy().T
    input_prices, output_prices = factors[0] * find_list_prices(matrix.attempts).loc[pairs["config"]].to_numpy().T
    table = pairs[["config", "other", "verdict", "n_tasks"]].assign(
        **build_interval_columns("price_factor", factors),
        break_even_input=input_prices,
        break_even_output=output_prices,
    )
    return table.sort_values(["price_factor", "config"], ascending=[False, True], ignore_index=True)


def _parse_price(config: str, price: object) -> Price:
    try:
        return Price.model_validate(price)
    except ValidationError as error:
        detail = error.errors()[0]
        field = "".join(f".{part}" for part in detail["loc"])
        raise EcetError(Message("statistics.invalid_price", config=config, field=field, cause=detail["msg"])) from None
