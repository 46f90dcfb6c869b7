"""The report that `collect` returns, and the cost forecasts of a dry run."""

import json
import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from ecet.collecting.budget import Budget
from ecet.collecting.chat import build_strategy_task
from ecet.collecting.judge import build_judge_request
from ecet.collecting.preflight import CollectionPlan
from ecet.collecting.request_bounds import compute_max_fees, has_long_cache_lifetime, list_unbounded_parts
from ecet.collecting.strategies import estimate_calls_per_trial
from ecet.errors import EcetError, localize_message
from ecet.ledger.billing import BYTES_PER_TOKEN, CostSummary
from ecet.ledger.results import LedgerSummary
from ecet.ledger.study_index import IndexedConfig
from ecet.localization.catalog import Message, format_value
from ecet.study.price_lists import find_batch_ratio
from ecet.study.prices import get_requested_tier

if TYPE_CHECKING:
    from ecet.collecting.racing import RaceState

_ASSUMED_OUTPUT_TOKENS = 500
_DISCLOSED_COST_SOURCES = ("illustrative", "estimate")


@dataclass(frozen=True)
class Forecast:
    """The remaining work of one config. Each pair is a minimum and a maximum. Costs are None without a price."""

    config: str
    trials: tuple[int, int]
    calls: tuple[int, int]
    likely_usd: tuple[float, float] | None = None
    worst_usd: float | None = None
    basis: str = ""
    max_reservation_usd: float = 0.0
    uncapped_usd: float = 0.0  # reserved by a call in flight whose cost has no known upper bound
    live_usd: tuple[float, float] | None = None  # with `batch`: `likely_usd` at the live price

    def __str__(self) -> str:
        trials, calls = _format_range(self.trials, "count"), _format_range(self.calls, "count")
        counts = _format_text("counts", trials=trials, max_trials=self.trials[1], calls=calls, max_calls=self.calls[1])
        if self.likely_usd is None:
            return _format_text("unpriced_forecast", config=self.config, counts=counts)
        costs = {"likely": _format_range(self.likely_usd, "usd"), "basis": self.basis, "worst_usd": self.worst_usd}
        text = _format_text("forecast", config=self.config, counts=counts, **costs)
        if self.live_usd:
            return localize_message(Message("batch.forecast", forecast=text, live=_format_range(self.live_usd, "usd")))
        return text


@dataclass(frozen=True)
class Report:
    """The state of a study after a collection or a dry run."""

    name: str
    complete: bool  # every planned trial is in the ledger, or the race is over
    trials: int
    new_calls: int
    bill: CostSummary
    budget_usd: float | None
    notes: list[Message]
    problems: list[str] = field(default_factory=list)  # why the run stopped early or could not start
    interrupted: bool = False
    forecasts: list[Forecast] | None = None
    race: RaceState | None = None

    def __str__(self) -> str:
        if self.forecasts is None:
            key = "complete" if self.complete else "unfinished"
            status = _format_text(key, name=self.name, trials=self.trials, calls=self.new_calls)
            lines = [status, self._describe_costs(), *self._describe_race()]
        else:
            lines = list(self._describe_dry_run(self.forecasts))
        return "\n".join([*lines, *self.problems, *map(localize_message, self.notes)])

    __repr__ = __str__

    def _describe_costs(self) -> str:
        bill, sources = self.bill, self.bill.cost_sources
        has_unknown_cost = bill.unanswered_count or bill.unpriced_count
        key = "known_cost" if not has_unknown_cost else "partial_cost" if sources else "unknown_cost"
        disclosures = "".join(f" ({_format_text(source)})" for source in _DISCLOSED_COST_SOURCES if source in sources)
        amount = _format_text(key, usd=bill.known_usd) + disclosures
        sentences = [_format_text("spent", amount=amount, count=bill.call_count - bill.rejected_count)]
        if bill.rejected_count:
            sentences.append(_format_text("rejected", count=bill.rejected_count))
        if self.budget_usd is not None:
            sentences.append(_format_text("committed", usd=bill.committed_usd, budget_usd=self.budget_usd))
        return " ".join(sentences)

    def _describe_race(self) -> Iterator[str]:
        if (race := self.race) and not math.isnan(race.probability):
            leader = race.leader or _format_text("no_leader")
            key = "race_over" if race.is_over else "race_open"
            yield _format_text(key, leader=leader, probability=race.probability)
            if race.new_trials:
                costs = (
                    {"share": race.spent_usd / race.grid_usd, "grid_usd": race.grid_usd} if race.grid_usd > 0 else {}
                )
                key = "race_cost" if costs else "race_trials"
                yield _format_text(key, trials=race.new_trials, grid_trials=race.grid_trials, **costs)
                if race.new_trials < self.trials:
                    yield _format_text("race_earlier")

    def _describe_dry_run(self, forecasts: list[Forecast]) -> Iterator[str]:
        total = _sum_forecasts(forecasts)
        yield _format_text("dry_run", name=self.name, trials=self.trials)
        rows = [*forecasts, total] if len(forecasts) > 1 else forecasts
        yield from [f"  {row}" for row in rows] or [f"  {_format_text('nothing')}"]
        if self.race:
            yield from (_format_text("full_grid"), *self._describe_race())
        yield self._describe_costs()
        if total.likely_usd:
            reservation_usd = max(forecast.max_reservation_usd for forecast in forecasts)
            required_usd = self.bill.committed_usd + total.likely_usd[1] + reservation_usd
            yield _format_text("required_budget", usd=required_usd, reservation_usd=reservation_usd)
            if self.budget_usd is not None and required_usd > self.budget_usd:
                yield _format_text("low_budget")


def build_report(plan: CollectionPlan, summary: LedgerSummary) -> Report:
    """Return the report for `summary`, which is that of `plan` or a later one."""
    study, progress, race = plan.index.study, summary.progress, None
    if study.sampling.race:
        from ecet.collecting.racing import Race  # slow to import

        is_empty = not (summary.costs.call_count or progress.finished_trial_count)  # also when collecting afresh
        race = _add_run_costs(Race(plan.index, ignore_ledger=is_empty).schedule_round(), plan.summary, summary)
    return Report(
        name=study.name,
        complete=race.is_over and not progress.regrade_trial_count if race else not progress.list_unfinished_configs(),
        trials=progress.finished_trial_count,
        new_calls=summary.costs.call_count - plan.summary.costs.call_count,
        bill=summary.costs,
        budget_usd=study.sampling.budget_usd,
        notes=summary.notes,
        problems=[_format_text("stopped", cause=race.error)] if race and race.error else [],
        race=race,
    )


def _add_run_costs(race: RaceState, before: LedgerSummary, after: LedgerSummary) -> RaceState:
    """Return `race` with what one run bought, and with the judge's mean cost added to each remaining trial."""
    new_count = after.finished_trial_count - before.finished_trial_count
    regraded_count = before.regrade_trial_count - after.regrade_trial_count
    judge_usd = (after.costs.judge_usd - before.costs.judge_usd) / max(new_count + regraded_count, 1)
    spent_usd = after.costs.known_usd - before.costs.known_usd - regraded_count * judge_usd
    if after.costs.unpriced_count > before.costs.unpriced_count:
        spent_usd = math.nan
    remaining_usd = race.remaining_usd + race.remaining_trials * judge_usd
    return replace(race, new_trials=new_count, spent_usd=spent_usd, remaining_usd=remaining_usd)


class _Workload(NamedTuple):
    """The minimum and maximum remaining trials of one task, and the likely and maximum size of their first request."""

    trials: tuple[int, int]
    likely_bytes: int
    max_bytes: int
    media_parts: tuple[str, ...] = ()


def compute_forecasts(plan: CollectionPlan) -> list[Forecast]:
    """Return a forecast for each config with remaining trials, and one for the judge."""
    forecasts, judge_workloads, judge = [], [], plan.index.judge
    for item in plan.unfinished_configs:
        config, workloads = item.config, []
        system_bytes = len((config.system or "").encode())
        overhead_bytes = plan.empty_requests[item.id].max_input_tokens
        reply_bytes = BYTES_PER_TOKEN * _estimate_output_tokens(plan, item)
        max_attempts = estimate_calls_per_trial(config)[1] if config.strategy == "retry" else 1
        for indexed_task in plan.index.tasks:
            state = plan.summary.progress[item.id, indexed_task.id]
            task = build_strategy_task(indexed_task.task, config)
            trials, task_bytes = state.count_remaining_trials(plan.index.study.sampling), task.count_bytes()
            media_parts = list_unbounded_parts({}, json.dumps(task.messages, separators=(",", ":")).encode())
            workloads.append(_Workload(trials, system_bytes + task_bytes, overhead_bytes + task_bytes, media_parts))
            if judge and indexed_task.task.is_judged:
                request = build_judge_request(judge, indexed_task, task.messages, "")
                regrade_count = state.regrade_mask.bit_count()
                replies = trials[0] + regrade_count, max_attempts * (trials[1] + regrade_count)
                max_bytes = request.max_input_tokens + BYTES_PER_TOKEN * config.max_tokens
                judge_workloads.append(_Workload(replies, len(request.encoded_body) + reply_bytes, max_bytes))
        forecasts.append(_compute_forecast(plan, item, workloads))
    if judge:
        forecasts.append(_compute_forecast(plan, judge, judge_workloads))
    return [forecast for forecast in forecasts if forecast.trials[1]]


def _estimate_output_tokens(plan: CollectionPlan, indexed_config: IndexedConfig) -> int:
    if (statistics := plan.summary.costs.usage_statistics[indexed_config.id]).output_tokens:
        return int(statistics.output_tokens // statistics.reply_count)
    return min(indexed_config.config.max_tokens, _ASSUMED_OUTPUT_TOKENS)


def _compute_forecast(plan: CollectionPlan, indexed_config: IndexedConfig, workloads: list[_Workload]) -> Forecast:
    config, price = indexed_config.config, plan.max_prices[indexed_config.id]
    trials, calls_per_trial = _sum_ranges(item.trials for item in workloads), estimate_calls_per_trial(config)
    calls = trials[0] * calls_per_trial[0], trials[1] * calls_per_trial[1]
    if price is None:
        return Forecast(config.name, trials, calls)
    output_tokens, cap = _estimate_output_tokens(plan, indexed_config), config.max_tokens
    likely_usd, worst_usd, max_reservation_usd, tier = [0.0, 0.0], 0.0, 0.0, get_requested_tier(config.extra)
    has_long_lifetime = has_long_cache_lifetime(plan.empty_requests[indexed_config.id].encoded_body)
    fees_usd = compute_max_fees(config.extra, price)
    for workload in workloads:  # each call of a trial includes the earlier replies
        for bound, call_count in enumerate(calls_per_trial):
            input_tokens = (workload.likely_bytes // BYTES_PER_TOKEN + n * output_tokens for n in range(call_count))
            trial_usd = sum(price.compute_cost(tokens, output_tokens) for tokens in input_tokens)
            likely_usd[bound] += workload.trials[bound] * price.get_tier_factor(tier) * trial_usd
        input_bounds = (workload.max_bytes + n * cap for n in range(calls_per_trial[1]))
        max_costs = [price.compute_max_cost(size, cap, [tier], has_long_lifetime) + fees_usd for size in input_bounds]
        worst_usd += workload.trials[1] * sum(max_costs)
        max_reservation_usd = max(max_reservation_usd, *max_costs)
    is_measured = plan.summary.costs.usage_statistics[indexed_config.id].output_tokens
    keys = ["measured_output" if is_measured else "assumed_output"]
    if (cost_source := config.price.source if config.price else "estimate") in _DISCLOSED_COST_SOURCES:
        keys.append(cost_source)
    if config.runs_user_code:
        keys.append("assumed_calls")
    basis = "; ".join(_format_text(key, tokens=output_tokens, calls=calls_per_trial[1]) for key in keys)
    forecast = Forecast(
        config.name, trials, calls, (likely_usd[0], likely_usd[1]), worst_usd, basis, max_reservation_usd
    )
    if config.batch:
        ratio = find_batch_ratio(config, time.time())
        return replace(forecast, live_usd=(likely_usd[0] / ratio, likely_usd[1] / ratio))
    return replace(forecast, uncapped_usd=_estimate_uncapped_cost(plan, indexed_config, workloads))


def _estimate_uncapped_cost(plan: CollectionPlan, item: IndexedConfig, workloads: list[_Workload]) -> float:
    """Return `Reservation.uncapped_usd` for the largest of `workloads`."""
    costs, request = plan.summary.costs, plan.empty_requests[item.id]
    input_tokens = max((workload.max_bytes for workload in workloads), default=0)
    media_parts = max((workload.media_parts for workload in workloads), key=len, default=())
    request = replace(request, max_input_tokens=input_tokens, unbounded_parts=request.unbounded_parts + media_parts)
    budget, statistics = Budget(plan.index.study.sampling.budget_usd, None, costs), costs.usage_statistics[item.id]
    return budget.compute_reservation(item.config, request, plan.max_prices[item.id], statistics).uncapped_usd


def list_concurrency_notes(plan: CollectionPlan, report: Report, uncapped_usd: float) -> list[Message]:
    """Return a note if `budget_usd` is too low for every concurrent call to reserve `uncapped_usd`."""
    total, limit = _sum_forecasts(report.forecasts or []), plan.index.study.sampling.concurrency
    configs = [*plan.unfinished_configs, *filter(None, [plan.index.judge])]
    call_count = total.calls[1] if report.forecasts else report.new_calls if report.complete else limit
    concurrency = min(limit, call_count, sum(item.config.concurrency or limit for item in configs))
    required_usd = report.bill.committed_usd + (total.likely_usd or (0, 0))[1] + concurrency * uncapped_usd
    if report.budget_usd is None or not uncapped_usd or concurrency < 2 or required_usd <= report.budget_usd:
        return []
    values = {"concurrency": concurrency, "reservation_usd": uncapped_usd, "budget_usd": math.ceil(required_usd)}
    return [Message("collecting.report.limited_concurrency", **values)]


def _sum_forecasts(forecasts: list[Forecast]) -> Forecast:
    trials, calls = _sum_ranges(item.trials for item in forecasts), _sum_ranges(item.calls for item in forecasts)
    costs = [item.likely_usd for item in forecasts if item.likely_usd]
    worst_usd = sum(item.worst_usd or 0 for item in forecasts)
    basis = _format_text("all_priced" if len(costs) == len(forecasts) else "some_priced")
    total = Forecast(_format_text("total"), trials, calls, _sum_ranges(costs) if costs else None, worst_usd, basis)
    live_usd = _sum_ranges(item.live_usd or item.likely_usd or (0, 0) for item in forecasts)
    return replace(total, live_usd=live_usd) if any(item.live_usd for item in forecasts) else total


def _sum_ranges(ranges: Iterable[tuple[Any, Any]]) -> tuple[Any, Any]:
    lows, highs = zip((0, 0), *ranges, strict=True)
    return sum(lows), sum(highs)


def _format_range(bounds: tuple[float, float], style: str) -> str:
    low, high = (format_value(bound, style, EcetError.display_language) for bound in bounds)
    return low if low == high else _format_text("range", low=low, high=high)


def _format_text(key: str, /, **values: Any) -> str:
    return localize_message(Message(f"collecting.report.{key}", **values))
