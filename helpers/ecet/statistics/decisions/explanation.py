"""The result of `recommend`, and its sentences. Field names are keys of the JSON output."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import pandas as pd

from ecet.localization.catalog import Language, Message, format_message
from ecet.statistics.decisions.rule import COST_TOLERANCE, FAILURE_COST_TOLERANCE, INNER_MARGIN_SHARE
from ecet.statistics.decisions.sensitivity import SETTLED_PROBABILITY
from ecet.statistics.metrics import describe_quantity, get_measure
from ecet.statistics.summaries import DatasetSummary

_MAX_NAMED_ALTERNATIVES = 3


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class PairComparison(NamedTuple):
    """The pick's cost ratio and success difference against `config`, on the `n_tasks` ranked tasks that both ran."""

    config: str
    is_current: bool
    n_tasks: int
    cost_ratio: float
    success_gap: float


class CheaperAlternative(NamedTuple):
    """A cheaper config against the pick, and the price of a wrong answer at which their total costs are equal."""

    config: str
    tradeoff: Message
    break_even_usd: float


class YearlyCost(NamedTuple):
    """`total` and `saving` include the price of wrong answers, and `bill` does not."""

    monthly_requests: float
    bill: Interval
    total: Interval
    saving: Interval | None


class RequiredSampleSize(NamedTuple):
    """The total tasks that would settle the answer, the configs that must run them, and the cost of the new ones."""

    n_tasks: int
    configs: list[str]
    usd: float


class RaceResult(NamedTuple):
    """Whether the race has stopped, and the probability that the pick is correct on the full grid."""

    is_over: bool
    probability: float


class ReviewSummary(NamedTuple):
    """The reviews, the share that agree with the judge, the configs with none, and the ranked replies `left` without.

    `more` reviews would bring every config to `each`, and settle the pick with probability `chance`. It is 0 if none
    are needed, and None if reviews alone are unlikely to suffice; `chance` is then that of reviewing everything.
    """

    n_reviews: int
    agreement: float
    configs_without: list[str]
    left: int
    more: int | None = 0
    each: int | None = None
    chance: float = math.nan


@dataclass(frozen=True, repr=False)
class Recommendation:
    """See `ecet.recommend`. Without a pick, the numbers are those of `leader`, the most successful config."""

    basis: DatasetSummary
    margin: float
    failure_cost_usd: float | None
    cost: str
    leader: str = ""
    success_rate: float = math.nan
    per_success: Interval = Interval(math.nan, math.nan, math.nan)  # noqa: RUF009 (it is immutable)
    config: str | None = None
    probability: float = math.nan
    settled: bool = False
    safe: str | None = None
    no_pick: Message | None = None
    versus: PairComparison | None = None
    cheaper: CheaperAlternative | None = None
    money: YearlyCost | None = None
    # Why it is not settled: configs that may be correct instead, missing counts by kind and config, partial configs,
    # and notes on cost columns that could not be read.
    rivals: list[str] = field(default_factory=list)
    gaps: dict[str, dict[str, int]] = field(default_factory=dict)
    shaken_by: list[str] = field(default_factory=list)
    unread_costs: list[Message] = field(default_factory=list)
    settling: RequiredSampleSize | None = None
    race: RaceResult | None = None
    reviews: ReviewSummary | None = None
    evidence: list[Message] = field(default_factory=list)
    has_limits: bool = False
    # Whether missing data, or a judge that nobody has checked, could invalidate `probability`.
    is_incomplete: bool = False
    is_settled_by_judge: bool = False
    table: pd.DataFrame | None = field(default=None, compare=False)

    @property
    def headline(self) -> Message:
        if self.config is None:
            return Message("advice.no_pick", reason=self.no_pick)
        if self.failure_cost_usd is None:
            inner_margin, kind = (
                INNER_MARGIN_SHARE * self.margin,
                "money" if get_measure(self.cost) == "cost_usd" else "usage",
            )
            margins = [Message("advice.points", points=round(100 * share, 6)) for share in (self.margin, inner_margin)]
            cheaper = Message(f"advice.goal.cheaper.{kind}", share=COST_TOLERANCE)
            goal = Message("advice.goal.margin", margin=margins[0], inner_margin=margins[1], cheaper=cheaper)
        else:
            tolerance = FAILURE_COST_TOLERANCE * self.failure_cost_usd
            goal = Message(
                "advice.goal.money", price=self.failure_cost_usd, tolerance=tolerance, currency=self.basis.currency
            )
        values = {"config": self.config, "probability": self.probability, "goal": goal, "scope": _describe_scope(self)}
        if sentences := list(_describe_missing_data(self)):
            missing = reduce(lambda first, second: Message("advice.sentences", first=first, second=second), sentences)
            return Message("advice.provisional", missing=missing, **values)
        key = "pick" if self.settled else "by_judge" if "judged" in self.basis.marks else "likely"
        return Message(f"advice.{key}", **values)

    def lines(self, language: Language = "en") -> list[str]:
        """Return the lines on the pick, its cost, the yearly bill, whether it is settled, and the data behind it."""
        sections = (_describe_cost, _describe_yearly_cost, _describe_certainty, _describe_data)
        lines = [[self.headline], *(list(describe(self)) for describe in sections)]
        space, currency = format_message("frame.space", language), self.basis.currency
        return [
            space.join(sentence.apply_currency(currency).text(language) for sentence in line) for line in lines if line
        ]

    def text(self, language: Language = "en") -> str:
        return "\n".join(self.lines(language))

    def __repr__(self) -> str:
        return self.text()

    def fields(self) -> dict[str, Any]:
        """Return the answer as plain numbers, names and lists. An unknown number is NaN."""
        names = "config probability settled safe margin failure_cost_usd success_rate rivals gaps shaken_by"
        parts = "per_success versus money settling race reviews"
        return {
            **{name: getattr(self, name) for name in names.split()},
            "cost_measure": get_measure(self.cost),
            **{name: _convert_to_dict(getattr(self, name)) for name in parts.split()},
            **{name: value for name, value in vars(self.basis).items() if name != "mix" or value},
            "currency": self.basis.currency.code,
            "per_usd": self.basis.currency.per_usd,
        }


def round_to_points(share: float) -> float:
    """Return a difference as it is printed, which selects "point" or "points"."""
    return round(100 * abs(share), 1)


def describe_tradeoff(comparison: PairComparison, ranked_task_count: int) -> Message:
    """Return the differences in cost and in success as part of a sentence."""
    ratio, difference = comparison.cost_ratio, comparison.success_gap
    cost_key = "less" if ratio < 1 else "more" if ratio < 2 else "times"
    cost_key = (
        "no_ratio" if not math.isfinite(ratio) else "same_cost" if math.isclose(ratio, 1, rel_tol=5e-4) else cost_key
    )
    success_key = "same" if abs(difference) < 5e-4 else "ahead" if difference > 0 else "behind"
    cost = Message(f"advice.trade.{cost_key}", share=abs(ratio - 1), ratio=ratio)
    success = Message(f"advice.trade.{success_key}", gap=difference, points=round_to_points(difference))
    return Message(
        "advice.trade.both", cost=cost, success=success, where=_describe_shared_tasks(comparison, ranked_task_count)
    )


def _describe_scope(answer: Recommendation) -> Message | str:
    return Message("advice.among_eligible") if answer.has_limits else ""


def _describe_cost(answer: Recommendation) -> Iterator[Message]:
    values, measure = {"config": answer.leader, "success": answer.success_rate}, get_measure(answer.cost)
    if not math.isfinite(answer.per_success.value):
        if answer.success_rate:
            yield Message("advice.success", **values)
        return
    interval = answer.per_success._asdict()
    if measure == "cost_usd":
        yield Message("advice.price", **values, **interval)
    else:
        quantities = {end: describe_quantity(value, measure) for end, value in interval.items()}
        yield Message("advice.per_success", **values, **quantities)
    if (other := answer.versus) and other.config != answer.config:
        role = "current" if other.is_current else "best_eligible" if answer.has_limits else "best"
        baseline = Message(f"advice.{role}", config=other.config)
        yield Message("advice.versus", who=baseline, trade=describe_tradeoff(other, answer.basis.n_tasks))
    elif other and other.is_current:
        yield Message("advice.is_current")
    elif other:
        yield Message(
            "advice.is_best" if answer.cheaper else "advice.is_best_and_cheapest", scope=_describe_scope(answer)
        )
        if cheaper := answer.cheaper:
            yield Message("advice.cheaper", config=cheaper.config, trade=cheaper.tradeoff)
            if measure == "cost_usd" and cheaper.break_even_usd > 0:
                yield Message("advice.break_even", price=cheaper.break_even_usd)


def _describe_yearly_cost(answer: Recommendation) -> Iterator[Message]:
    if (money := answer.money) is None:
        return
    if math.isnan(money.bill.value):
        yield Message("advice.money.unknown")
        return
    yield Message("advice.money.bill", config=answer.leader, requests=money.monthly_requests, **money.bill._asdict())
    if answer.failure_cost_usd:
        yield Message("advice.money.total", value=money.total.value)
    if (other := answer.versus) and (saving := money.saving) and not math.isnan(saving.value):
        key, amount = (
            ("saves", saving) if saving.value >= 0 else ("adds", Interval(-saving.value, -saving.high, -saving.low))
        )
        tasks = _describe_shared_tasks(other, answer.basis.n_tasks)
        yield Message(f"advice.money.{key}", config=other.config, where=tasks, **amount._asdict())


def _describe_missing_data(answer: Recommendation) -> Iterator[Message]:
    """Yield a sentence on each kind of missing data that could change the pick."""
    yield from answer.unread_costs
    for kind, counts in answer.gaps.items():
        yield Message(f"advice.gaps.{kind}", count=sum(counts.values()), configs=list(counts))
    if answer.shaken_by:
        yield Message("advice.shaken_by", configs=answer.shaken_by)
    if answer.basis.trials_to_run:
        yield Message("advice.unfinished", trials=answer.basis.trials_to_run, configs=list(answer.basis.unfinished))
    if answer.race and not answer.race.is_over:
        yield Message("advice.race.cut_short")


def _describe_certainty(answer: Recommendation) -> Iterator[Message]:
    if answer.settled:
        yield Message("advice.settled")
    if answer.is_settled_by_judge:
        yield Message("advice.settled_by_judge")
    # A probable pick is unsettled only by missing data, which the headline has given.
    if answer.config is None or answer.probability >= SETTLED_PROBABILITY:
        return
    reviews, configs = answer.reviews, [answer.config, *answer.rivals[:_MAX_NAMED_ALTERNATIVES]]
    if any(_describe_missing_data(answer)):
        yield from [Message("advice.contenders", configs=configs)] if answer.rivals else []
    else:
        yield Message("advice.rivals" if answer.rivals else "advice.unsettled", configs=configs)
    if answer.failure_cost_usd is None and answer.safe != answer.config:
        yield Message("advice.safe" if answer.safe else "advice.no_safe", config=answer.safe)
    if reviews and reviews.left and reviews.more != 0:
        yield Message("advice.reviews.settle" if reviews.more else "advice.reviews.cannot", **reviews._asdict())
    if size := answer.settling:
        price = "" if math.isnan(size.usd) else Message("advice.settle_price", usd=size.usd)
        condition = Message("advice.reviews.all") if reviews else ""
        yield Message("advice.settle", tasks=size.n_tasks, configs=len(size.configs), how=condition, price=price)


def _describe_data(answer: Recommendation) -> Iterator[Message]:
    yield from answer.basis.list_notes()
    if reviews := answer.reviews:
        yield Message("advice.reviews.agreement", **reviews._asdict())
        if reviews.configs_without:
            yield Message("advice.reviews.without", **reviews._asdict())
    if get_measure(answer.cost) != "cost_usd":
        yield Message("advice.cost_stand_in")


def _describe_shared_tasks(comparison: PairComparison, ranked_task_count: int) -> Message | str:
    return "" if comparison.n_tasks == ranked_task_count else Message("advice.on_shared", tasks=comparison.n_tasks)


def _convert_to_dict(value: Any) -> Any:
    return (
        {name: _convert_to_dict(item) for name, item in value._asdict().items()} if hasattr(value, "_asdict") else value
    )
