"""The sentences under the answer, on why the other configs are not the pick."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.statistics.bootstrap import BootstrapOptions
from ecet.statistics.decisions.explanation import CheaperAlternative, PairComparison, describe_tradeoff
from ecet.statistics.decisions.gate import gate
from ecet.statistics.decisions.rule import DecisionRule, compute_cost_terms
from ecet.statistics.decisions.sensitivity import SelectionProbabilities
from ecet.statistics.metrics import describe_quantity
from ecet.statistics.task_matrix import TaskMatrix
from ecet.statistics.task_selection import select_partial_pair

_MAX_DESCRIBED_ALTERNATIVES = 3


def compare_pair(pair: TaskMatrix, cost: str, *, is_current: bool = False) -> PairComparison:
    """Compare the first config of `pair` with the second."""
    with np.errstate(divide="ignore", invalid="ignore"):
        first, second = compute_cost_terms(pair, cost).value
        ratio = 1.0 if first == second == 0 else float(first / second)
    return PairComparison(pair.configs[1], is_current, pair.task_count, ratio, float(np.subtract(*pair.mean_success)))


def find_cheaper_alternative(matrix: TaskMatrix, table: pd.DataFrame, cost: str) -> CheaperAlternative | None:
    """Return the first eligible config in `table` to undercut the pick's total cost as a wrong answer gets cheaper."""
    pick = table[table["picked"]].iloc[0]
    cheaper = table[table["eligible"] & (table["cost"] < pick["cost"])].set_index("config")
    if cheaper.empty:
        return None
    config = str(((pick["success_rate"] - cheaper["success_rate"]) / (pick["cost"] - cheaper["cost"])).idxmin())
    indices = [matrix.configs.index(name) for name in (config, pick["config"])]
    pair = select_partial_pair(matrix, config, pick["config"]) or matrix.select_subset(configs=indices)
    comparison, extra_cost = compare_pair(pair, cost), np.subtract(*compute_cost_terms(pair, cost).value)
    break_even = float(extra_cost / comparison.success_gap) if comparison.success_gap < 0 else np.nan
    return CheaperAlternative(config, describe_tradeoff(comparison, matrix.task_count), break_even)


def describe_alternatives(selection: SelectionProbabilities) -> Iterator[Message]:
    """Describe the likeliest other candidates. Several can be correct at once, so their probabilities are omitted."""
    matrix, probabilities, pick = selection.matrix, selection.probabilities, selection.matrix.configs[selection.pick]
    order = np.lexsort((-selection.posterior.observed.success_rate, -probabilities))
    others = [index for index in order if selection.candidates[index] and index != selection.pick]
    for index in others[:_MAX_DESCRIBED_ALTERNATIVES]:
        config = matrix.configs[index]
        pair = select_partial_pair(matrix, config, pick) or matrix.select_subset(configs=[index, selection.pick])
        tradeoff = describe_tradeoff(compare_pair(pair, selection.rule.cost), matrix.task_count)
        yield Message("advice.rival", config=config, pick=pick, trade=tradeoff)
    if len(others) > _MAX_DESCRIBED_ALTERNATIVES:
        yield Message("advice.other_rivals", count=len(others) - _MAX_DESCRIBED_ALTERNATIVES)


def describe_ineligible(pick_table: pd.DataFrame, rule: DecisionRule) -> Iterator[Message]:
    """Describe the configs that are over a limit or lack a required measure."""
    configs, is_unknown = pick_table["config"], pick_table["reason"] != ""
    if too_slow := list(configs[~pick_table["feasible"] & ~is_unknown]):
        yield Message("advice.too_slow", configs=too_slow, limit=rule.max_p95_s)
    if rule.budget is not None and (over_budget := list(configs[~pick_table["within_budget"]])):
        yield Message("advice.over_budget", configs=over_budget, budget=describe_quantity(rule.budget, rule.cost))
    if is_unknown.any():
        yield Message("advice.unplaced", configs=list(configs[is_unknown]))


def describe_partial_configs(pick: str, pairs: dict[str, TaskMatrix | None], cost: str) -> Iterator[Message]:
    """Describe each unranked config against the pick. Each of `pairs` has the pick first."""
    for config, pair in pairs.items():
        if pair is None:
            yield Message("advice.partial_apart", config=config, pick=pick)
        else:
            tradeoff = describe_tradeoff(compare_pair(pair.select_subset(configs=[1, 0]), cost), ranked_task_count=0)
            yield Message("advice.partial", config=config, pick=pick, trade=tradeoff)


def describe_gate_result(
    selection: SelectionProbabilities, simplest_first: Sequence[str], options: BootstrapOptions
) -> Iterator[Message]:
    """Explain a result of `gate` that differs from the pick."""
    matrix, rule, pick = selection.matrix, selection.rule, selection.matrix.configs[selection.pick]
    try:
        steps = gate(
            matrix, simplest_first, rule.max_p95_s, rule.budget, rule.cost, margin=rule.margin, **vars(options)
        )
    except Unavailable:
        return
    if (kept := steps["keep"].iloc[-1]) != pick:
        yield Message("advice.gate_differs", config=kept)
