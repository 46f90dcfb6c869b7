"""Recommend the config that is most likely to be the correct pick."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ecet.errors import EcetError, Unavailable
from ecet.localization.catalog import Message
from ecet.parameter_types import validate_parameters
from ecet.statistics.bootstrap import BootstrapOptions
from ecet.statistics.decisions import evidence
from ecet.statistics.decisions.explanation import (
    Interval,
    RaceResult,
    Recommendation,
    RequiredSampleSize,
    ReviewSummary,
    YearlyCost,
)
from ecet.statistics.decisions.posterior import fit_posterior, sample_posterior
from ecet.statistics.decisions.race_rounds import RaceStatus, compute_race_status, should_stop_race
from ecet.statistics.decisions.rule import DecisionRule, require_eligible, require_measures, resolve_cost
from ecet.statistics.decisions.sample_size import estimate_reviews_to_settle, estimate_tasks_to_settle
from ecet.statistics.decisions.selection import pick
from ecet.statistics.decisions.sensitivity import (
    MIN_DECISIVE_SHARE,
    SETTLED_PROBABILITY,
    SelectionProbabilities,
    can_partial_config_win,
    find_relevant_missing_data,
)
from ecet.statistics.decisions.total_cost import estimate_saving, estimate_total_cost
from ecet.statistics.intervals import compute_interval
from ecet.statistics.metrics import get_measure
from ecet.statistics.quantiles import is_at_most
from ecet.statistics.ratio_terms import compute_ecet
from ecet.statistics.summaries import find_most_successful, list_source_notes, summarize_dataset
from ecet.statistics.task_matrix import Attempts, TaskMatrix, build_task_matrix, remove_reviews
from ecet.statistics.task_selection import (
    TaskScope,
    require_several_configs,
    select_partial_pair,
    select_tasks,
    validate_config_name,
)
from ecet.study.mix import Mix

_UNREAD_COST_KEYS = ("data.unclear.cost_usd", "data.unclear.prices")


def recommend(
    attempts: Attempts,
    margin: float = 0.05,
    max_p95_s: float | None = None,
    budget: float | None = None,
    cost: str = "auto",
    *,
    failure_cost_usd: float | None = None,
    monthly_requests: float | None = None,
    current: str | None = None,
    tasks: TaskScope = "auto",
    simplest_first: Sequence[str] | None = None,
    new_task_usd: float = 0.0,
    power: float = 0.8,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> Recommendation:
    """Recommend a config, with the probability that it is the right pick and what it saves.

    Within the limits, a pick is right if its true success is within `margin` of the best, and no config within 0.6
    times the margin is more than 10% cheaper. The answer names the config most likely to be right. It is settled from
    95% up, if nothing missing could move it and no verdict rests on an unchecked judge.

    Parameters
    ----------
    attempts, margin, max_p95_s, budget, cost, confidence, n_resamples, seed, mix
        As in `pick`. `confidence` sets the intervals, and not the level at which the answer is settled.
    failure_cost_usd : float, optional
        What a failed task costs you, in the table's currency. The right pick then has the lowest `total_cost`.
    monthly_requests : float, optional
        How many tasks you run a month, for the yearly bill.
    current : str, optional
        The config that runs today, to measure the saving against. Without it, that is the most successful one.
    tasks : {"auto", "common"}
        As in `ranked`.
    simplest_first
        As in `gate`. If it is given and the gate ends at another config, the evidence says so.
    new_task_usd, power
        As in `plan`, for the price of settling the answer.

    Returns
    -------
    Recommendation
        It shows as at most five lines; `text("zh")` gives them in Chinese, and `fields()` their numbers.

        - `config`, `probability`, `settled`: the pick (None if the data supports none), and how sure it is.
        - `safe`: `config` if the answer is settled. Otherwise the non-inferiority pick of `pick`, or None if that
          config's own missing trials could change the answer.
        - `table`: the table of `pick` for this answer. `picked` marks `config`, and each `difference_low` is the
          one-sided 95% bound behind `probability`. None without a pick.
        - `race`: for a raced table, whether the race is over, and the pick's probability on the full grid.
        - `reviews`: for a reviewed table, how well the judge agrees, and how many more reviews would settle the pick.
        - `evidence`: further sentences, on the configs that were not picked.

    Examples
    --------
    >>> answer = ecet.recommend(ecet.load("seven-configs"), margin=0.02, max_p95_s=600)
    >>> answer.config, answer.settled, answer.safe
    ('D-medium-high', False, 'E-large-low')
    """
    full_matrix, options = build_task_matrix(attempts, mix), BootstrapOptions(confidence, n_resamples, seed)
    validate_parameters(power=power, monthly_requests=monthly_requests or 0, new_task_usd=new_task_usd or 0)
    validate_config_name("current", current, full_matrix.configs)
    if failure_cost_usd is not None and cost not in ("auto", "cost_usd"):
        raise EcetError(Message("statistics.failure_cost_measure", cost=cost))
    matrix = select_tasks(full_matrix, tasks)
    full_matrix = matrix if tasks == "common" else full_matrix  # the user has excluded the other tasks
    cost = resolve_cost(matrix, cost if failure_cost_usd is None else "cost_usd")
    rule = DecisionRule(cost, max_p95_s, budget, margin, failure_cost_usd)
    describe_leader = partial(_build_base_answer, full_matrix, matrix, rule, options)
    try:
        selection, race_status = _select_config(matrix, rule, options)
    except Unavailable as error:
        leader = find_most_successful(matrix)
        money = _estimate_yearly_cost(matrix, leader, None, monthly_requests, 0, options)
        return replace(describe_leader(leader), no_pick=error.reason, money=money)

    config, is_likely = matrix.configs[selection.pick], selection.probability >= SETTLED_PROBABILITY
    answer = describe_leader(config)
    on_ranked_tasks = full_matrix.select_subset(tasks=np.isin(full_matrix.task_indices, matrix.task_indices))
    partial_pairs = {name: select_partial_pair(on_ranked_tasks, config, name) for name in answer.basis.partial}
    threats = [name for name, pair in partial_pairs.items() if pair and can_partial_config_win(selection, pair)]
    missing, reviews, race = find_relevant_missing_data(full_matrix, selection), answer.reviews, None
    if race_status:
        probability = np.nan if reviews else float(race_status.probabilities[selection.pick])
        race = RaceResult(should_stop_race(race_status) and not answer.basis.trials_to_run, probability)
    if reviews and not is_likely:
        more, each, probability = estimate_reviews_to_settle(selection, power)
        reviews = reviews._replace(more=more, each=each, chance=probability)
    is_incomplete = bool(missing or threats or answer.unread_costs or answer.basis.trials_to_run)
    is_decided = is_likely and not is_incomplete and not (race and not race.is_over)
    is_settled = is_decided and "judged" not in answer.basis.marks
    pick_table = pick(matrix, margin, max_p95_s, cost, budget=budget, **vars(options))
    safe = config if is_decided else pick_table["config"][pick_table["picked"]].item()
    if not is_decided and (safe in missing.get("trials", {}) or (reviews and safe in reviews.configs_without)):
        safe = None
    # Among configs tied for the best success the pick is the cheapest, so its saving is against another one.
    table = _build_answer_table(pick_table, selection)
    best = table[table["best"]].iloc[0]
    tied = table["config"][table["eligible"] & is_at_most(best["success_rate"], table["success_rate"]) & ~table["best"]]
    baseline = current or (tied.iloc[0] if len(tied) and config == best["config"] else best["config"])
    pair = select_partial_pair(on_ranked_tasks, config, baseline)
    saving_pair = pair if pair and baseline != config and pair.mix == matrix.mix else None
    return replace(
        answer,
        config=config,
        probability=selection.probability,
        settled=is_settled,
        is_settled_by_judge=is_decided and not is_settled,
        is_incomplete=is_incomplete,
        has_limits=max_p95_s is not None or budget is not None,
        table=table,
        race=race,
        safe=safe,
        rivals=[] if is_likely else _list_alternatives(selection),
        gaps=missing,
        shaken_by=threats,
        reviews=reviews,
        settling=None
        if is_likely or (reviews and reviews.more)
        else _estimate_sample_size(selection, new_task_usd, power),
        versus=evidence.compare_pair(pair, cost, is_current=bool(current)) if pair else None,
        cheaper=evidence.find_cheaper_alternative(matrix, table, cost) if baseline == config else None,
        money=_estimate_yearly_cost(matrix, config, saving_pair, monthly_requests, failure_cost_usd or 0, options),
        evidence=[
            *([Message("advice.race.over", **race._asdict())] if race and race.is_over and not reviews else []),
            *evidence.describe_alternatives(selection),
            *(note.apply_currency(matrix.attempts.currency) for note in evidence.describe_ineligible(table, rule)),
            *evidence.describe_partial_configs(config, partial_pairs, cost),
            *(evidence.describe_gate_result(selection, simplest_first, options) if simplest_first else ()),
        ],
    )


def _select_config(
    matrix: TaskMatrix, rule: DecisionRule, options: BootstrapOptions
) -> tuple[SelectionProbabilities, RaceStatus | None]:
    """Select the pick, or raise Unavailable. After a race without reviews, it is the most probable on the grid."""
    require_several_configs(len(matrix.configs))
    if not matrix.success_rates.any():
        raise Unavailable(Message("missing.no_success"))
    require_measures(matrix, rule)
    candidates = require_eligible(matrix, rule) & matrix.success_rates.any(axis=1)
    if not candidates.any():
        raise Unavailable(Message("advice.none_succeeds"))
    race_status = None
    if matrix.raced_mask.any():  # a race runs on the judge's verdicts
        race_status = compute_race_status(remove_reviews(matrix), rule)
    posterior = fit_posterior(matrix, rule, options.n_resamples, options.seed)
    samples = sample_posterior(posterior)
    deciding = race_status.samples if race_status and not matrix.has_reviews else samples
    tolerant, strict = (rule.find_correct(deciding, strict=strict).mean(axis=1) for strict in (False, True))
    index = int(np.lexsort((posterior.observed.cost, -strict, -tolerant, ~candidates))[0])
    return SelectionProbabilities(matrix, rule, posterior, samples, candidates, index), race_status


def _build_base_answer(
    full_matrix: TaskMatrix, matrix: TaskMatrix, rule: DecisionRule, options: BootstrapOptions, leader: str
) -> Recommendation:
    """Return a recommendation with no pick, which describes the data and the config `leader`."""
    alone, attempts, reviews = matrix.select_subset(configs=[matrix.configs.index(leader)]), matrix.attempts, None
    if matrix.has_reviews:
        agrees = (attempts.get_values("passed") == attempts.passed)[attempts.is_reviewed]
        unreviewed, reviewed = matrix.count_reviews()
        without_reviews = matrix.select_subset(configs=(unreviewed > 0) & (reviewed == 0)).configs
        reviews = ReviewSummary(len(agrees), float(agrees.mean()), without_reviews, int(unreviewed.sum()))
    return Recommendation(
        summarize_dataset(full_matrix, matrix),
        rule.margin,
        rule.failure_cost_usd,
        rule.cost,
        leader,
        success_rate=float(alone.mean_success[0]),
        per_success=Interval(*compute_interval(compute_ecet(alone, get_measure(rule.cost)), options).ravel().tolist()),
        unread_costs=[note for note in list_source_notes(attempts.table) if note.key in _UNREAD_COST_KEYS],
        reviews=reviews,
    )


def _build_answer_table(pick_table: pd.DataFrame, selection: SelectionProbabilities) -> pd.DataFrame:
    """Return the table of `pick` with this answer's pick, and with intervals from the samples that its claim uses."""
    success, configs = selection.samples.success_rate, selection.matrix.configs
    differences = success - np.where(selection.rule.find_eligible(selection.samples), success, 0).max(axis=0)
    low, high = np.quantile(differences, [1 - SETTLED_PROBABILITY, SETTLED_PROBABILITY], axis=1, method="higher")
    table = pick_table.set_index("config", drop=False).loc[configs]
    # `pick` ignores a config with an unknown cost, but the margin is measured from it if it is the most successful.
    observed = selection.posterior.observed
    best = np.where(selection.rule.find_eligible(observed), observed.success_rate, -1).argmax()
    if not is_at_most(observed.success_rate[best], observed.success_rate[table["best"]].max()):
        table = table.assign(best=table["config"] == configs[best], saving=np.nan)
        table["difference"] = observed.success_rate - observed.success_rate[best]
    low, high = np.fmin(low, table["difference"]), np.fmax(high, table["difference"])
    table = table.assign(difference_low=low, difference_high=high, risk=np.maximum(0 - low, 0))
    table["non_inferior"] = table["eligible"] & is_at_most(table["risk"], selection.rule.margin)
    table = table.assign(picked=table["config"] == configs[selection.pick], confidence=2 * SETTLED_PROBABILITY - 1)
    return table.loc[pick_table["config"]].reset_index(drop=True)


def _list_alternatives(selection: SelectionProbabilities) -> list[str]:
    """Return the configs that are correct in the samples where the pick is not, the most probable first."""
    rule, samples = selection.rule, selection.samples
    shares = (rule.find_correct(samples, strict=True) & ~rule.find_correct(samples)[selection.pick]).mean(axis=1)
    order = np.argsort(-shares, kind="stable")
    is_notable = shares > min(MIN_DECISIVE_SHARE, shares.max() / 2)
    return selection.matrix.select_subset(configs=order[is_notable[order]]).configs


def _estimate_yearly_cost(
    matrix: TaskMatrix,
    config: str,
    pair: TaskMatrix | None,
    monthly_requests: float | None,
    failure_cost_usd: float,
    options: BootstrapOptions,
) -> YearlyCost | None:
    """Return the yearly cost of `config`, and its saving against the second config of `pair`."""
    if monthly_requests is None:
        return None
    alone, yearly_requests = matrix.select_subset(configs=[matrix.configs.index(config)]), 12 * monthly_requests
    bill, total = (
        yearly_requests * estimate_total_cost(alone, price, options)[:, 0] for price in (0, failure_cost_usd)
    )
    saving = Interval(*(yearly_requests * estimate_saving(pair, failure_cost_usd, options)).tolist()) if pair else None
    return YearlyCost(monthly_requests, Interval(*bill.tolist()), Interval(*total.tolist()), saving)


def _estimate_sample_size(
    selection: SelectionProbabilities, new_task_usd: float, power: float
) -> RequiredSampleSize | None:
    if (task_count := estimate_tasks_to_settle(selection, power)) is None:
        return None
    matrix = selection.matrix.select_subset(configs=selection.find_influential(selection.samples))
    grid_task_counts = matrix.get_config_values("grid_trials") / matrix.trial_counts.max()
    existing_count = np.fmax.reduce([matrix.task_count, *grid_task_counts])
    task_counts = matrix.observed_mask.sum(axis=1)
    task_costs = (matrix.compute_means("cost_usd") * matrix.trial_counts).sum(axis=1) / task_counts
    running_cost = np.maximum(task_count - task_counts, 0) @ task_costs
    writing_cost = max(task_count - existing_count, 0) * new_task_usd
    return RequiredSampleSize(task_count, matrix.configs, float(running_cost + writing_cost))
