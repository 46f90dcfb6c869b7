"""Stored calls with their costs at the study's current prices, and their totals."""

import math
import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ecet.ledger.batches import find_batch_calls
from ecet.ledger.schema import FINAL_VERDICTS
from ecet.ledger.study_index import StudyIndex
from ecet.localization.catalog import Message
from ecet.study.billing_terms import BATCH_TIER
from ecet.study.prices import compute_call_cost
from ecet.study.usage import TOKEN_COLUMNS

_NUMERIC_COLUMNS = (
    *("setup", "task", "trial", "sent_at", "input_bound", "output_cap", "worst_usd", "free", *TOKEN_COLUMNS),
    *("output_chars", "first_token_s", "first_answer_s", "reported_usd", "status", "cache_write_long_tokens"),
)
_TEXT_COLUMNS = ("verdict", "asked_model", "served_model", "fingerprint", "tier", "finish")

# The output cap of the probe, a call that tests whether caps are enforced. It is the minimum that OpenAI accepts.
PROBE_MAX_TOKENS = 16
_CAP_TOLERANCE_TOKENS = 10  # Qwen may exceed its cap by this much
_REPORTED_COST_TOLERANCE = 1.05  # allows for rounded rates
BYTES_PER_TOKEN = 4


class AnsweredCall(NamedTuple):
    """Columns of `read_calls`. An unknown number is NaN or 0."""

    input_tokens: float
    output_tokens: float
    reasoning_tokens: float
    input_bound: float
    output_cap: float
    output_chars: float
    finish: Any
    tier: Any
    worst_usd: float
    cost_usd: float
    reported_usd: float


@dataclass
class UsageStatistics:
    """The usage of one config's answered calls, and whether it stayed within their requests' bounds."""

    reply_count: int = 0
    input_bytes: float = 0
    input_tokens: float = 0
    output_tokens: float = 0
    over_cap_count: int = 0
    was_reasoning_truncated: bool = False
    is_cap_probed: bool = False  # a probe was sent, or a reply has already exceeded its cap
    has_overrun: bool = False  # a call was billed for more than its request showed
    has_exceeded_reservation: bool = False  # even allowing for the tokens assumed for its media
    tiers: set[str | None] = field(default_factory=set)
    unpriced_tiers: set[str] = field(default_factory=set)  # of calls whose cost is unknown
    max_cost_usd: float = 0.0
    underpriced_count: int = 0  # calls for which the provider reported more than the study's price gives
    reported_excess_usd: float = 0.0
    max_price_ratio: float = 1.0  # of a reported cost to the computed one
    assumed_costs: list[float] = field(default_factory=list)  # what the budget counts for each call of unknown cost

    def estimate_tokens(self, input_bound: int) -> tuple[float, float]:
        """Return the expected input and output tokens of a request of `input_bound` bytes."""
        tokens_per_byte = self.input_tokens / self.input_bytes if self.input_bytes else 1 / BYTES_PER_TOKEN
        return input_bound * tokens_per_byte, self.output_tokens / max(self.reply_count, 1)

    def record_call(self, call: AnsweredCall) -> None:
        self.reply_count += 1
        self.tiers.add(tier := call.tier if isinstance(call.tier, str) else None)
        if tier and math.isnan(call.cost_usd):
            self.unpriced_tiers.add(tier)
        if call.input_tokens > 0:
            self.input_bytes += call.input_bound
            self.input_tokens += call.input_tokens
        if call.output_tokens > 0:
            self.output_tokens += call.output_tokens
        is_over_cap = call.output_tokens > call.output_cap + _CAP_TOLERANCE_TOKENS
        self.over_cap_count += is_over_cap
        self.is_cap_probed |= is_over_cap
        # A reply that stops at its cap without reasoning does not show that the cap includes reasoning.
        has_only_hidden_tokens = call.output_chars == 0 and call.output_tokens >= call.output_cap
        has_reasoning = call.reasoning_tokens > _CAP_TOLERANCE_TOKENS or has_only_hidden_tokens
        self.was_reasoning_truncated |= call.finish == "length" and has_reasoning
        if is_underpriced := call.reported_usd > _REPORTED_COST_TOLERANCE * call.cost_usd:
            self.underpriced_count += 1
            self.reported_excess_usd += call.reported_usd - call.cost_usd
            self.max_price_ratio = max(self.max_price_ratio, call.cost_usd and call.reported_usd / call.cost_usd)
        self.has_exceeded_reservation |= is_over_cap or is_underpriced or call.cost_usd > call.worst_usd > 0
        self.has_overrun |= self.has_exceeded_reservation or call.input_tokens > call.input_bound
        self.max_cost_usd = max(self.max_cost_usd, call.cost_usd, call.reported_usd)

    def raise_assumed_costs(self) -> float:
        """After an overrun, count each call of unknown cost as the most expensive one. Return the increase in USD."""
        if not self.has_overrun:
            return 0.0
        previous_usd = sum(self.assumed_costs)
        self.assumed_costs = [max(usd, self.max_cost_usd) for usd in self.assumed_costs]
        return sum(self.assumed_costs) - previous_usd

    def list_notes(self, config: str) -> list[Message]:
        over_cap = Message("collection.over_cap", count=self.over_cap_count, config=config)
        values = {"count": self.underpriced_count, "config": config, "usd": self.reported_excess_usd}
        return [note for note in (over_cap, Message("collection.underpriced", **values)) if note.values["count"]]


@dataclass(frozen=True)
class CostSummary:
    """Totals over every call in the ledger, including those of earlier settings."""

    call_count: int
    rejected_count: int  # not billed
    known_usd: float  # each call at the higher of its computed and reported cost
    cost_sources: set[str]
    unanswered_count: int  # unknown cost, without a reply
    pending_count: int  # the part of `unanswered_count` that is in open batches
    unpriced_count: int  # unknown cost, with a reply
    committed_usd: float  # counted against the budget: the higher of the original and current cost, or the maximum
    reserved_usd: float  # the part of `committed_usd` for calls of unknown cost
    billed_error_count: int
    judge_usd: float  # NaN if any of the judge's calls has an unknown cost
    judge_call_count: int
    superseded_count: int  # replies to configs or tasks that are no longer in the study
    usage_statistics: defaultdict[int, UsageStatistics]  # by config id


def read_calls(index: StudyIndex, db: sqlite3.Connection) -> pd.DataFrame:
    """Return one row per call, indexed by id. `cost_usd` is at current prices, and `charged_usd` as first recorded."""
    query = (
        f"SELECT id, {', '.join(_NUMERIC_COLUMNS + _TEXT_COLUMNS)}, cost_usd AS charged_usd, cost_source AS "
        "charged_source FROM calls LEFT JOIN replies ON replies.call = id LEFT JOIN servings ON servings.call = id"
    )
    dtypes = dict.fromkeys((*_NUMERIC_COLUMNS, "charged_usd"), "float64")
    dtypes |= dict.fromkeys((*_TEXT_COLUMNS, "charged_source"), "str")
    calls = pd.concat(pd.read_sql_query(query, db, index_col="id", chunksize=50_000, dtype=dtypes))
    calls["free"] = calls["free"] == 1
    arrays = {name: calls[name].to_numpy() for name in _NUMERIC_COLUMNS}
    arrays["estimate_usd"] = calls["charged_usd"].where(calls["charged_source"] == "estimate").to_numpy()
    configs = {indexed.id: indexed.config for indexed in index.configs_with_judge}
    costs, sources, max_costs = np.empty(len(calls)), np.empty(len(calls), object), arrays["worst_usd"].copy()
    price_keys = calls[["setup", "asked_model", "tier"]].fillna("")
    for (config_id, model, tier), rows in price_keys.groupby(list(price_keys)).indices.items():
        group, config = {name: values[rows] for name, values in arrays.items()}, configs.get(config_id)
        price = index.study.resolve_model_config(config, model or str(config.model)).price if config else None
        options = {name: group[name] for name in ("sent_at", "reported_usd", "estimate_usd")}
        costs[rows], sources[rows] = compute_call_cost(price, group, tier=tier, **options)
        if price:  # it may have been raised since a call of unknown cost was sent
            price = price.apply_batch_factor() if tier.startswith(BATCH_TIER) else price
            for row in rows[np.isnan(costs[rows]) & ~group["free"]]:
                current_max = price.compute_max_cost(arrays["input_bound"][row], arrays["output_cap"][row])
                max_costs[row] = max(max_costs[row], current_max)
    costs[arrays["free"]], sources[arrays["free"]] = 0, None
    return calls.assign(cost_usd=costs, cost_source=pd.array(sources, dtype="str"), worst_usd=max_costs)


def summarize_costs(index: StudyIndex, calls: pd.DataFrame) -> CostSummary:
    """Total the `calls` from `read_calls`. A call whose config was removed or has no price keeps its recorded cost."""
    billed, configs = calls[~calls["free"]], index.configs_with_judge
    is_repriced = billed["setup"].isin([item.id for item in configs if item.config.price]) & billed["cost_usd"].notna()
    computed_costs = billed["cost_usd"].where(is_repriced, billed["charged_usd"])
    costs = np.fmax(computed_costs, billed["reported_usd"])
    committed_costs = np.fmax(costs, billed["charged_usd"])
    judge_costs = costs[billed["setup"] == (index.judge.id if index.judge else 0)]
    is_answered, is_probe = billed["verdict"] == "answered", billed["task"] == 0
    has_current_task = billed["task"].isin([task.id for task in index.tasks])
    is_current = has_current_task & billed["setup"].isin([config.id for config in configs])
    statistics: defaultdict[int, UsageStatistics] = defaultdict(UsageStatistics)
    # A price that was raised after a call does not make that call an overrun.
    bounds = billed["worst_usd"].where(billed["charged_usd"] > billed["worst_usd"])
    usage = billed.assign(cost_usd=computed_costs, worst_usd=bounds).loc[is_answered, ["setup", *AnsweredCall._fields]]
    for config_id, *call in usage.itertuples(index=False, name=None):
        statistics[int(config_id)].record_call(AnsweredCall(*call))
    for config_id in billed["setup"][is_probe & is_answered & (billed["output_cap"] == PROBE_MAX_TOKENS)]:
        statistics[int(config_id)].is_cap_probed = True
    is_pending = find_batch_calls(billed) & billed["verdict"].isna()
    for config_id, usd in billed.loc[committed_costs.isna() & ~is_pending, ["setup", "worst_usd"]].itertuples(
        index=False
    ):
        statistics[int(config_id)].assumed_costs.append(usd)
    raised_usd = sum(item.raise_assumed_costs() for item in statistics.values())
    return CostSummary(
        call_count=len(calls),
        rejected_count=len(calls) - len(billed),
        known_usd=float(costs.sum()),
        cost_sources=set(billed["cost_source"].where(is_repriced, billed["charged_source"]).dropna().unique()),
        unanswered_count=int((costs.isna() & ~is_answered).sum()),
        pending_count=int(is_pending.sum()),
        unpriced_count=int((costs.isna() & is_answered).sum()),
        committed_usd=float(committed_costs.fillna(billed["worst_usd"]).sum()) + raised_usd,
        reserved_usd=float(billed["worst_usd"][committed_costs.isna()].sum()) + raised_usd,
        billed_error_count=int(((costs > 0) & ~billed["verdict"].isin(FINAL_VERDICTS)).sum()),
        judge_usd=float(judge_costs.sum(skipna=False)),
        judge_call_count=len(judge_costs),
        superseded_count=int((is_answered & ~is_current & ~is_probe).sum()),
        usage_statistics=statistics,
    )
