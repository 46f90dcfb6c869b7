"""Order designs from the simplest up, and decide whether each more complex one should replace the simpler."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.parameter_types import validate_parameters
from ecet.statistics.bootstrap import BootstrapOptions
from ecet.statistics.comparisons import against, compare
from ecet.statistics.decisions.rule import P95, compute_cost_terms, resolve_cost
from ecet.statistics.intervals import build_interval_columns, compute_interval
from ecet.statistics.latency import compute_repeat_deviations
from ecet.statistics.metrics import get_measure
from ecet.statistics.quantiles import compute_latency_interval, is_at_most
from ecet.statistics.ratio_terms import compute_success_rate, compute_task_mean
from ecet.statistics.task_matrix import Attempts
from ecet.statistics.task_selection import (
    require_several_configs,
    select_common_tasks,
    select_tasks,
    validate_config_name,
)
from ecet.study.mix import Mix

_TIE_BREAKERS = np.array(["cost", "latency_p95_s", "success_sd"])
_REPLACING_REASONS = ("simpler_over_limit", "better", "undecided_other_wins")


def matrix(
    attempts: Attempts,
    simplest_first: Sequence[str] | None = None,
    cost: str = "auto",
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Tabulate success, cost, latency and run-to-run variation, from the simplest design up.

    Parameters
    ----------
    attempts, cost, confidence, n_resamples, seed, mix
        As in `pick`.
    simplest_first : list of str or None
        Configs from the simplest to the most elaborate. Any not named follow, by mean calls and then by cost.

    Returns
    -------
    DataFrame
        A row per `config`, the simplest first. Whatever the table cannot support is NaN.

        - `calls`: the mean number of calls in a trial.
        - `success_rate`, `cost`, `cost_measure`, `latency_p95_s`: as in `front`. The three numbers have `_low` and
          `_high` columns for their intervals.
        - `success_sd`, `latency_sd_s`, `cost_sd_usd`: the run-to-run spread, as in `variance`.

    Examples
    --------
    >>> direct = pd.DataFrame({"config": "direct", "task_id": [1, 2], "passed": [1, 0], "calls": 1, "cost_usd": 1})
    >>> agent = direct.assign(config="agent", passed=1, calls=5, cost_usd=6)
    >>> ecet.matrix(pd.concat([agent, direct]))[["config", "calls", "success_rate", "cost"]]
       config  calls  success_rate  cost
    0  direct    1.0           0.5   1.0
    1   agent    5.0           1.0   6.0
    """
    ranked, options = select_tasks(attempts, mix=mix), BootstrapOptions(confidence, n_resamples, seed)
    order, cost = list(dict.fromkeys(simplest_first or [])), resolve_cost(ranked, cost)
    for name in order:
        validate_config_name("simplest_first", name, ranked.attempts.keys.configs)
    table = pd.DataFrame({"config": ranked.configs, "calls": compute_task_mean(ranked, "calls").value}).assign(
        **build_interval_columns("success_rate", compute_interval(compute_success_rate(ranked), options)),
        **build_interval_columns("cost", compute_interval(compute_cost_terms(ranked, cost), options)),
        cost_measure=cost,
        **build_interval_columns("latency_p95_s", compute_latency_interval(ranked, P95, options)),
        **compute_repeat_deviations(ranked),
        position=[order.index(name) if name in order else len(order) for name in ranked.configs],
    )
    return table.sort_values(["position", "calls", "cost", "config"], ignore_index=True).drop(columns="position")


def gate(
    attempts: Attempts,
    simplest_first: Sequence[str] | None = None,
    max_p95_s: float | None = None,
    budget: float | None = None,
    cost: str = "auto",
    *,
    margin: float = 0.05,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Decide whether each more complex design should replace a simpler one.

    In the order of `matrix`, each config challenges the one kept so far. It must be within the limits. It then wins
    if the simpler one is over a limit, or if it is decidedly more successful. If success is undecided, it must be
    shown to be within `margin`, and be ahead on one of cost, p95 latency and `success_sd` and behind on none.

    Parameters
    ----------
    attempts, max_p95_s, budget, cost, margin, confidence, n_resamples, seed, mix
        As in `pick`. An unknown latency or cost counts as over its limit.
    simplest_first
        As in `matrix`. Without `simplest_first`, one config must make a single call and another more.

    Returns
    -------
    DataFrame
        A row per challenge by `config` to `simpler`. The last row's `keep` is the final choice.

        - `difference`, `difference_low`, `difference_high`, `verdict`: `config`'s success minus `simpler`'s, its
          interval, and "better" or "worse" if that interval leaves out 0, else "undecided".
        - `simpler_wins_on`: those of "cost", "latency_p95_s" and "success_sd" where `simpler` is lower, as one string.
        - `keep`, `within_limits`: the config that goes on, and whether it meets the latency limit and the budget.
        - `why`: "simpler_over_limit", "better" or "undecided_other_wins" if the challenger wins; else "over_limit",
          "worse", "undecided_simpler_wins", "undecided_no_gain" or "undecided_may_lose" (not shown within `margin`).

    Raises
    ------
    Unavailable
        With one config; if there are no designs to order; or for a limit on an unknown measure.

    Examples
    --------
    >>> direct = pd.DataFrame({"config": "direct", "task_id": [1, 2], "passed": [1, 0], "calls": 1, "cost_usd": 1})
    >>> agent = direct.assign(config="agent", passed=1, calls=5, cost_usd=6)
    >>> ecet.gate(pd.concat([agent, direct]))[["config", "difference", "verdict", "simpler_wins_on", "keep"]]
      config  difference    verdict simpler_wins_on    keep
    0  agent         0.5  undecided            cost  direct
    """
    validate_parameters(margin=margin, max_p95_s=max_p95_s, budget=budget)
    ranked, options = select_tasks(attempts, mix=mix), BootstrapOptions(confidence, n_resamples, seed)
    require_several_configs(len(ranked.configs))
    # Models in one scaffold also differ in calls, so calls order the designs only if one makes a single call.
    calls, cost = compute_task_mean(ranked, "calls").value, resolve_cost(ranked, cost)
    if not simplest_first and not ((calls == 1).any() and (calls > 1).any()):
        raise Unavailable(Message("missing.no_simplicity"))
    designs = matrix(ranked, simplest_first, cost, **vars(options)).set_index("config")
    within = pd.Series(True, designs.index)
    for column, measure, limit in (("latency_p95_s", "latency_s", max_p95_s), ("cost", get_measure(cost), budget)):
        if limit is not None:
            if designs[column].isna().all():
                raise Unavailable(ranked.describe_missing(measure))
            within &= is_at_most(designs[column], limit)
    pairs = compare(ranked, "success_rate", **vars(options))
    # Each step is a separate question, so its interval decides, with no correction for the number of pairs.
    pairs["verdict"] = np.select([pairs["low"] > 0, pairs["high"] < 0], ["better", "worse"], "undecided")
    kept, rows = designs.index[0], []
    for config in designs.index[1:]:
        pair, simpler = against(pairs, kept).set_index("config").loc[config], kept
        shared = select_common_tasks(ranked.select_subset(configs=np.isin(ranked.configs, [simpler, config])))
        old, new = matrix(shared, [simpler, config], cost, n_resamples=1)[_TIE_BREAKERS].to_numpy()
        simpler_wins = (old < new) & ~is_at_most(new, old)
        conditions = {
            "over_limit": not within[config],
            "simpler_over_limit": not within[simpler],
            pair["verdict"]: pair["verdict"] != "undecided",
            "undecided_simpler_wins": simpler_wins.any(),
            "undecided_no_gain": (np.isnan(old) != np.isnan(new)).any() or not (new < old).any(),
            "undecided_other_wins": pair["low"] > -margin,
        }
        reason = next((reason for reason, holds in conditions.items() if holds), "undecided_may_lose")
        kept = config if reason in _REPLACING_REASONS else simpler
        difference = build_interval_columns("difference", pair[["value", "low", "high"]])
        decision = {"simpler_wins_on": " ".join(_TIE_BREAKERS[simpler_wins]), "keep": kept, "why": reason}
        row = {"config": config, "simpler": simpler, **difference, "verdict": pair["verdict"], **decision}
        rows.append(row | {"within_limits": within[kept]})
    return pd.DataFrame(rows)
