"""The allocation and stopping rule of a race, shared by the collector and the replay.

Every config runs the same sequence of trials, so its progress is one number. No config is eliminated, only paused.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.statistics.decisions.posterior import fit_posterior, sample_posterior
from ecet.statistics.decisions.rule import DecisionRule, PosteriorSamples, require_measures, resolve_cost
from ecet.statistics.task_matrix import Attempts, TaskMatrix, remove_reviews
from ecet.statistics.task_selection import select_tasks

# A selected config grows by this factor, and a round adds about this share to the total cost. Smaller steps overshoot
# less, but every round waits for its slowest call.
_GROWTH_FACTOR, _MIN_STEP, _ROUND_COST_SHARE = 1.15, 4, 0.07
# A round is not filled with configs whose priority is below this share of the highest.
_MIN_PRIORITY_SHARE = 0.1
# The samples are divided among the configs. The seed is fixed, so that `recommend` reproduces the collector's status.
_TOTAL_SAMPLES, _MIN_SAMPLES, _SEED = 100_000, 2000, 0
# The error probability at which a race stops. It is below 5% because the race tests repeatedly. See docs/race.md.
_MAX_ERROR_PROBABILITY = 0.025
# That limit falls with this power of the deciding difference's deviation, above this multiple of the rule's tolerance.
_EARLY_STOP_EXPONENT, _EARLY_STOP_TOLERANCES = 4, 1.5
# The best observed success is biased upwards, so wrongly excluding a cheaper config has this extra weight.
_OVERSPEND_WEIGHT = 0.6
# A free config still takes time, so its price is at least this share of the highest.
_MIN_PRICE_SHARE = 1e-4


@dataclass(frozen=True)
class RaceOptions:
    """The configs of a race, each one's trial count in the full grid, and the rule that defines a correct pick."""

    configs: list[str]
    grid_trials: np.ndarray
    rule: DecisionRule


class RaceRound(NamedTuple):
    """`targets` is each config's trial count after the round. It equals the current counts once the race is over."""

    targets: np.ndarray
    leader: str | None = None
    probability: float = np.nan


@dataclass(frozen=True, eq=False)
class RaceStatus:
    """Probabilities refer to the full grid, so a config that has run all of it is known exactly.

    `probabilities` has one entry per config and a last one for no correct pick, which `leader` None stands for.
    `error_samples` are the `samples` in which the leader is incorrect. `best` has the highest expected success.
    """

    rule: DecisionRule
    samples: PosteriorSamples
    error_samples: PosteriorSamples
    probabilities: np.ndarray
    leader: int | None
    best: int
    prices: np.ndarray
    unsampled_share: np.ndarray

    @property
    def probability(self) -> float:
        return float(self.probabilities[-1 if self.leader is None else self.leader])


def build_next_round(options: RaceOptions, attempts: Attempts, trial_counts: np.ndarray) -> RaceRound:
    """Plan a round from the `attempts` so far and each raced config's position in the sequence.

    `attempts` may include known configs, which are not in `options`. Their `grid_trials` is 0 on the race's tasks.
    """
    configs = attempts.configs if isinstance(attempts, TaskMatrix) else attempts["config"].unique()
    if absent := sorted({*options.configs} - {*configs}):
        raise Unavailable(Message("missing.no_trial", configs=absent))
    matrix = remove_reviews(select_tasks(attempts))  # trials cannot replace reviews
    rule = resolve_race_rule(matrix, options.rule)
    require_measures(matrix, rule)
    status, indices = compute_race_status(matrix, rule), pd.Index(matrix.configs).get_indexer(options.configs)
    leader = None if status.leader is None else matrix.configs[status.leader]
    steps = np.maximum(np.ceil(trial_counts * (_GROWTH_FACTOR - 1)), _MIN_STEP)
    steps, prices = np.minimum(steps, options.grid_trials - trial_counts), status.prices[indices]
    if (unranked_steps := steps * (indices < 0)).any():  # none of its tasks so far is shared with the known configs
        return RaceRound(trial_counts + unranked_steps.astype(int), leader, status.probability)
    if should_stop_race(status):
        return RaceRound(trial_counts, leader, status.probability)
    priority = compute_sampling_priority(status, matrix.trial_counts.sum(axis=1))[indices] * (steps > 0)
    if not priority.any():  # the configs that cause errors have run their full grid
        priority = (steps > 0) / (trial_counts * prices)
    order = np.argsort(-priority, kind="stable")
    costs = (steps * prices)[order]
    is_efficient = priority[order] > _MIN_PRIORITY_SHARE * priority.max()
    selected = is_efficient & (costs.cumsum() - costs < _ROUND_COST_SHARE * (trial_counts @ prices))
    return RaceRound(trial_counts + (steps * selected[np.argsort(order)]).astype(int), leader, status.probability)


def resolve_race_rule(matrix: TaskMatrix, rule: DecisionRule) -> DecisionRule:
    """Set the rule's cost: money if it has a budget or a failure cost, else as for "auto"."""
    needs_money = rule.failure_cost_usd is not None or rule.budget is not None
    return replace(rule, cost="cost_usd" if needs_money else resolve_cost(matrix))


def compute_race_status(matrix: TaskMatrix, rule: DecisionRule) -> RaceStatus:
    in_grid = matrix.attempts.get_values("grid_trials")[matrix.attempts.trial_starts] >= 0
    trial_counts = matrix.attempts.sum_trials(in_grid).sum(axis=1)[matrix.config_indices]
    grid_trials = np.nan_to_num(matrix.get_config_values("grid_trials"))
    unsampled_share = np.maximum(grid_trials - trial_counts, 0) / np.maximum(grid_trials, 1)
    posterior = fit_posterior(matrix, rule, max(_TOTAL_SAMPLES // len(matrix.configs), _MIN_SAMPLES), _SEED)
    samples, costs = sample_posterior(posterior, unsampled_share=unsampled_share), posterior.observed.cost
    best = int(np.where(rule.find_eligible(samples), samples.success_rate, 0).mean(axis=1).argmax())
    # The maximum of several noisy samples overestimates the best success when good configs are equal. So in every
    # second sample no config exceeds the best, and a probability is the lower of the two halves'.
    capped = samples.success_rate[:, ::2]
    np.minimum(capped, np.maximum(capped[best], capped.mean(axis=1, keepdims=True)), out=capped)
    correct = rule.find_correct(samples)
    correct = np.vstack([correct, ~correct.any(axis=0)])
    probabilities = np.minimum(correct[:, ::2].mean(axis=1), correct[:, 1::2].mean(axis=1))
    leader = int(np.lexsort((np.append(costs, np.inf), -probabilities))[0])
    error_samples = PosteriorSamples(*(values[:, ~correct[leader]] for values in samples))
    max_cost = costs[np.isfinite(costs)].max(initial=0) or 1
    prices = costs.clip(_MIN_PRICE_SHARE * max_cost, max_cost)
    leader_index = leader if leader < len(costs) else None
    return RaceStatus(rule, samples, error_samples, probabilities, leader_index, best, prices, unsampled_share)


def should_stop_race(status: RaceStatus) -> bool:
    """Return whether the error probability is low enough. The limit is lower while the deciding difference is noisy."""
    rule, leader, limit, error = status.rule, status.leader, _MAX_ERROR_PROBABILITY, 1 - status.probability
    if leader is not None and status.error_samples.cost.size:
        other = status.best
        if other == leader or rule.failure_cost_usd is not None:
            other = rule.find_correct(status.error_samples, strict=True).sum(axis=1).argmax()
        deviation = (status.samples.success_rate[leader] - status.samples.success_rate[other]).std()
        if deviation > (max_deviation := _EARLY_STOP_TOLERANCES * rule.tolerance):
            limit *= (max_deviation / deviation) ** _EARLY_STOP_EXPONENT
        is_cheaper_correct = rule.find_correct(status.error_samples)[status.prices < status.prices[leader]].any(axis=0)
        error *= 1 + _OVERSPEND_WEIGHT * is_cheaper_correct.mean()
    return bool(error <= limit or not status.unsampled_share.any())


def compute_sampling_priority(status: RaceStatus, trial_counts: np.ndarray) -> np.ndarray:
    """Return each config's estimated error reduction from one more trial, divided by its cost.

    Each error sample is attributed to the configs that decided it, by how far each one deviated from its mean.
    """
    involved = status.rule.find_decisive(status.error_samples)
    if status.leader is not None:
        involved[status.leader] = True
    with np.errstate(divide="ignore", invalid="ignore"):
        z_scores = [
            np.nan_to_num((errors - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True))
            for errors, values in zip(status.error_samples, status.samples, strict=True)
        ]
    weights = involved * (np.square(z_scores).max(axis=0) ** 2 + 1e-9) * (status.unsampled_share > 0)[:, None]
    error_counts = (weights / np.maximum(weights.sum(axis=0), 1e-30)).sum(axis=1)
    return error_counts / (trial_counts * np.maximum(status.unsampled_share, 1e-9) * status.prices)
