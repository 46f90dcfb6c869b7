"""Replay a race on a table that was collected in full, and measure what it saves."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ecet.attempts.pending import count_first_round_trials
from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.parameter_types import build_parameter_error, validate_parameters
from ecet.statistics.decisions.race_rounds import (
    RaceOptions,
    build_next_round,
    resolve_race_rule,
)
from ecet.statistics.decisions.recommendation import recommend
from ecet.statistics.decisions.rule import DecisionRule
from ecet.statistics.task_matrix import Attempts, TaskMatrix, build_task_matrix
from ecet.statistics.task_selection import (
    require_several_configs,
    select_configs_with_measure,
    select_tasks,
    validate_config_name,
)
from ecet.study.mix import Mix, sort_tasks_by_mix
from ecet.study.tasks import compute_task_order


def race(
    attempts: Attempts,
    margin: float = 0.05,
    max_p95_s: float | None = None,
    failure_cost_usd: float | None = None,
    seed: int = 0,
    *,
    budget: float | None = None,
    known: str | Iterable[str] = (),
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Select the attempts that a race would have paid for.

    A race buys next what most settles the pick for its price, and stops once the rest would hardly change it. This
    runs the collector's own rule, and shows it only the rows that it has bought.

    Parameters
    ----------
    attempts, margin, max_p95_s, failure_cost_usd, mix
        As in `recommend`. Only the configs and tasks of `ranked` are raced.
    seed : int
        Chooses the order of the tasks, as a study's `seed` does.
    budget : float or None
        The highest cost per task allowed, in dollars.
    known : str or list of str
        Configs whose results are already paid for. The race uses all their rows, and buys only the other configs'.

    Returns
    -------
    DataFrame
        Those rows, as an attempts table. The column `grid_trials` marks it as raced, and is 0 for a known config.

    Raises
    ------
    Unavailable
        If the table is itself raced, or has nothing to compare costs or the latency limit by.

    Examples
    --------
    >>> large = pd.DataFrame({"config": "large", "task_id": range(1000), "passed": [1] * 9 * 100 + [0] * 100})
    >>> attempts = pd.concat([large.assign(cost_usd=5), large.assign(config="small", cost_usd=1)])
    >>> bought = ecet.race(attempts)
    >>> ecet.recommend(bought).config, bool(bought["cost_usd"].sum() < attempts["cost_usd"].sum() / 5)
    ('small', True)
    """
    rule = DecisionRule("auto", max_p95_s, budget, margin, failure_cost_usd)
    return _replay_race(build_task_matrix(attempts, mix), rule, seed, known)


def race_savings(
    attempts: Attempts,
    margin: float = 0.05,
    max_p95_s: float | None = None,
    failure_cost_usd: float | None = None,
    seed: int = 0,
    *,
    budget: float | None = None,
    known: str | Iterable[str] = (),
    n_resamples: int = 2000,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Compare each config's trials and cost in a race with those of the full grid.

    On a complete table the race is replayed. A table that is itself raced is taken as it is, and the full grid's
    price is estimated as each config's mean cost a trial times its `grid_trials`.

    Parameters
    ----------
    attempts, margin, max_p95_s, failure_cost_usd, seed, budget, known, mix
        As in `race`.
    n_resamples
        As in `recommend`.

    Returns
    -------
    DataFrame
        A row per `config`, the one with the most trials first.

        - `n_tasks`, `n_trials`, `grid_trials`: the tasks and trials that the race bought, and the full grid's trials.
        - `cost`, `grid_cost`, `cost_measure`: the total cost of each, NaN if unknown. The measure is dollars if any
          were spent, else as for "auto" in `pick`.
        - `known`: whether its results existed before the race. Its `cost` and `grid_cost` are then 0.
        - `picked`, `grid_picked`: whether `recommend` names it after the race, and on the full grid.
        - `replayed`: False for a raced table. Then `grid_cost` is an estimate, and no config is `grid_picked`.
        - `finished`: False for a raced table whose race would go on under these terms.

    Raises
    ------
    Unavailable
        With one config, or with nothing to compare costs or the latency limit by.

    Examples
    --------
    >>> large = pd.DataFrame({"config": "large", "task_id": range(1000), "passed": [1] * 900 + [0] * 100})
    >>> attempts = pd.concat([large.assign(cost_usd=5), large.assign(config="small", cost_usd=1)])
    >>> ecet.race_savings(attempts).sort_values("config")[["config", "grid_cost", "picked"]].to_numpy().tolist()
    [['large', 5000.0, False], ['small', 1000.0, True]]
    """
    matrix = select_tasks(attempts, mix=mix)
    require_several_configs(len(matrix.configs))
    measure = resolve_race_rule(matrix, DecisionRule("auto", max_p95_s, budget, margin, failure_cost_usd)).cost
    select_configs_with_measure(matrix, measure)
    replayed = not matrix.raced_mask.any()
    raced = matrix
    if replayed:
        raced = select_tasks(race(matrix, margin, max_p95_s, failure_cost_usd, seed, budget=budget, known=known))
    recommend_on = partial(recommend, failure_cost_usd=failure_cost_usd, n_resamples=n_resamples, seed=seed)
    answer = recommend_on(raced, margin, max_p95_s, budget, measure)
    grid_pick = recommend_on(matrix, margin, max_p95_s, budget, measure).config if replayed else None
    trial_counts = raced.trial_counts.sum(axis=1)
    grid_trials = np.fmax(raced.get_config_values("grid_trials"), trial_counts).astype(int)
    cost, recorded_cost = ((part.compute_means(measure) * part.trial_counts).sum(axis=1) for part in (raced, matrix))
    table = pd.DataFrame({"config": raced.configs}).assign(
        n_tasks=raced.observed_mask.sum(axis=1),
        n_trials=trial_counts,
        grid_trials=grid_trials,
        cost=np.where(raced.raced_mask, cost, 0),
        grid_cost=np.where(raced.raced_mask, recorded_cost * grid_trials / matrix.trial_counts.sum(axis=1), 0),
        cost_measure=measure,
        known=~raced.raced_mask,
        picked=[name == answer.config for name in raced.configs],
        grid_picked=[name == grid_pick for name in raced.configs],
        replayed=replayed,
        finished=replayed or answer.race is None or answer.race.is_over,
    )
    return table.sort_values(["n_trials", "cost", "config"], ascending=[False, False, True], ignore_index=True)


def _replay_race(full_matrix: TaskMatrix, rule: DecisionRule, seed: int, known: str | Iterable[str]) -> pd.DataFrame:
    validate_parameters(seed=seed)
    known = [known] if isinstance(known, str) else list(known)
    for name in known:
        validate_config_name("known", name, full_matrix.configs)
    if full_matrix.raced_mask.any():
        raise Unavailable(Message("missing.already_raced"))
    ranked = select_tasks(full_matrix)
    _ = ranked.cell_weights  # raises if a segment of the mix would be lost
    matrix = ranked.select_subset(configs=~np.isin(ranked.configs, known))
    if not matrix.configs:
        raise build_parameter_error("known", known, Message("statistics.expected.known"))
    options, table = RaceOptions(matrix.configs, matrix.trial_counts.sum(axis=1), rule), matrix.attempts.table
    configs, positions = _assign_sequence_positions(matrix, seed)
    is_known = table["config"].isin(known).to_numpy()
    in_grid = np.isin(matrix.attempts.keys.cell % matrix.attempts.shape[1], matrix.task_indices)
    table = table.assign(grid_trials=np.where(in_grid, options.grid_trials[configs] * ~is_known, np.nan))
    attempts = replace(matrix.attempts, table=table)
    trial_counts = np.minimum(count_first_round_trials(matrix.mix), options.grid_trials)
    while True:
        selected = attempts.select_rows(is_known | (positions < trial_counts[configs]))
        targets = build_next_round(options, build_task_matrix(selected), trial_counts).targets
        if (targets <= trial_counts).all():
            return selected.table
        trial_counts = targets


def _assign_sequence_positions(matrix: TaskMatrix, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's config index and its trial's position in the sequence, where all first trials come first."""
    attempts = matrix.attempts
    order = compute_task_order(list(zip(*matrix.task_labels.values(), strict=True)), seed)
    task_positions = np.argsort(sort_tasks_by_mix(order, [*matrix.segment_labels], matrix.mix) if matrix.mix else order)
    configs, positions = np.zeros(len(attempts.trial_cells), int), np.full(len(attempts.trial_cells), np.inf)
    for config in range(len(matrix.configs)):
        trials, tasks = matrix.find_trials(config)
        repeats = np.arange(len(tasks)) - np.searchsorted(tasks, tasks)
        configs[trials], positions[trials] = config, np.lexsort((task_positions[tasks], repeats)).argsort()
    row_trials = (attempts.is_first.cumsum() - 1)[attempts.keys.order.argsort()]
    return configs[row_trials], positions[row_trials]
