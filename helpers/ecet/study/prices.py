"""Prices, and the cost of a call. Counts and times may be scalars or arrays."""

import math
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from ecet.errors import EcetError
from ecet.localization.catalog import Message
from ecet.study.billing_terms import BATCH_TIER, BillingTerms, parse_terms
from ecet.study.usage import TOKEN_COLUMNS
from ecet.study.validation import StudyTable

Rate = Annotated[float, Field(ge=0)]
Hour = Annotated[float, Field(ge=0, le=24)]

# Each rate, with the rate that applies if it is not set.
_RATE_FALLBACKS = {"input": "", "cache_read": "input", "cache_write": "input", "output": "", "reasoning": "output"}
# The usual cost of each service tier, relative to the standard tier.
_DEFAULT_TIER_FACTORS = {"standard": 1.0, "flex": 0.5, "batch": 0.5, "priority": 2.0, "fast": 2.0, "ultrafast": 6.0}
_US_ONLY_FACTOR = 1.1
# The usual fee for one use of a server-side tool, in USD.
_DEFAULT_FEES = {"web_search": 0.01, "file_search": 0.0025, "code_interpreter": 0.03}
# The default of cache_write_long / input, by cache lifetime.
_1H_WRITE_RATIO, _12H_WRITE_RATIO = 2, 2.5
_DAY_S = 86_400
_EPOCH = date(1970, 1, 1)


class SizeTier(StudyTable):
    """The rates for every token of a call that exceeds a size threshold. An unset rate is that of the base price."""

    above_input: int | None = Field(default=None, ge=0)
    above_output: int | None = Field(default=None, ge=0)
    input: Rate | None = None
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    output: Rate | None = None
    reasoning: Rate | None = None

    @model_validator(mode="after")
    def _require_threshold(self) -> Self:
        if self.above_input is None and self.above_output is None:
            raise EcetError(Message("study.tier_without_threshold"))
        return self

    @property
    def thresholds(self) -> tuple[int, ...]:
        return tuple(-1 if threshold is None else threshold for threshold in (self.above_input, self.above_output))

    def is_reached(self, input_tokens: Any, output_tokens: Any) -> Any:
        above_input, above_output = self.thresholds
        return (input_tokens > above_input) & (output_tokens > above_output)


class OffPeak(StudyTable):
    """A discount: outside peak hours, rates are multiplied by `factor`."""

    factor: float = Field(ge=0, le=1)
    peak_hours_utc: list[tuple[Hour, Hour]]
    weekends: bool = False
    holidays: list[date] = Field(default_factory=list)

    def is_discounted(self, unix_time: Any) -> Any:
        day, hour = unix_time // _DAY_S, unix_time % _DAY_S / 3600
        is_off_peak = hour >= 0  # false for NaN
        for start, end in self.peak_hours_utc:
            is_off_peak &= (hour < start) | (hour >= end) if start <= end else (hour < start) & (hour >= end)
        if self.weekends:
            is_off_peak |= (day + _EPOCH.weekday()) % 7 >= 5
        for holiday in self.holidays:
            is_off_peak |= day == (holiday - _EPOCH).days
        return is_off_peak


class Price(StudyTable):
    """Rates in `currency` per million tokens. Cache rates default to `input`, and `reasoning` to `output`."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    reasoning: Rate | None = None
    cache_write_long: Rate | None = None
    service_tiers: dict[str, Rate] = Field(default_factory=dict)
    fees: dict[str, Rate] = Field(default_factory=dict)
    tiers: list[SizeTier] = Field(default_factory=list)
    off_peak: OffPeak | None = None
    currency: str = "USD"
    per_usd: float | None = Field(default=None, gt=0)
    illustrative: bool = False

    @model_validator(mode="after")
    def _validate_exchange_rate(self) -> Self:
        is_usd = self.currency.strip().upper() == "USD"
        if not is_usd and self.per_usd is None:
            raise EcetError(Message("study.currency_without_rate"))
        if is_usd and self.per_usd not in (None, 1):
            raise EcetError(Message("study.rate_without_currency"))
        return self

    @property
    def source(self) -> str:
        """The `cost_source` of costs computed from this price."""
        return "illustrative" if self.illustrative else "study"

    @property
    def list_prices(self) -> tuple[float, float]:
        """The base input and output rates in USD per million tokens."""
        return self.input / (self.per_usd or 1), self.output / (self.per_usd or 1)

    def compute_cost(
        self,
        input_tokens: Any,
        output_tokens: Any,
        cache_read_tokens: Any = None,
        cache_write_tokens: Any = None,
        reasoning_tokens: Any = None,
        sent_at: Any = None,
        cache_write_long_tokens: Any = None,
    ) -> Any:
        """Return the cost in USD, or NaN where `input_tokens` or `output_tokens` is None or NaN.

        Input includes both cache counts, and output includes reasoning. Other unknown counts are treated as 0.
        `sent_at` is Unix time; without it the peak rates apply.
        """
        if input_tokens is None or output_tokens is None:
            return math.nan
        optional = cache_read_tokens, cache_write_tokens, reasoning_tokens, cache_write_long_tokens
        reads, writes, reasoning, long_writes = map(_replace_unknown_with_zero, optional)
        uncached, visible = input_tokens - reads - writes, output_tokens - reasoning
        counts = (uncached * (uncached > 0), reads, writes, visible * (visible > 0), reasoning)
        total = self._sum_charges(counts, long_writes, None)
        for tier in sorted(self.tiers, key=lambda tier: tier.thresholds):
            tier_total = self._sum_charges(counts, long_writes, tier)
            total = _select_where(tier.is_reached(input_tokens, output_tokens), tier_total, total)
        if self.off_peak and sent_at is not None:
            total = _select_where(self.off_peak.is_discounted(sent_at), total * self.off_peak.factor, total)
        return total / (1e6 * (self.per_usd or 1))

    def compute_max_cost(
        self, input_tokens: float, output_tokens: float, tiers: Iterable[str | None] = (), has_long_writes: bool = False
    ) -> float:
        """Return the maximum USD cost of this many tokens, at the standard service tier or one of `tiers`."""
        max_cost, write_ratio = 0.0, self._get_long_write_ratio(_12H_WRITE_RATIO) if has_long_writes else 0
        for size_tier in (None, *(tier for tier in self.tiers if tier.is_reached(input_tokens, output_tokens))):
            rates = self._resolve_rates(size_tier)
            input_rate = max(*rates[:3], write_ratio * rates[0])
            max_cost = max(max_cost, input_tokens * input_rate + output_tokens * max(rates[3:]))
        return max_cost * max(map(self.get_tier_factor, (None, *tiers))) / (1e6 * (self.per_usd or 1))

    def get_fee(self, tool: str) -> float:
        """Return the USD fee for one use of a server-side `tool`, or NaN if it is unknown."""
        return self.fees[tool] / (self.per_usd or 1) if tool in self.fees else _DEFAULT_FEES.get(tool, math.nan)

    def get_tier_factor(self, tier: str | None) -> float:
        """Return the multiplier of these rates for the billing terms `tier`. An unknown tier costs as the standard."""
        factors, terms = _DEFAULT_TIER_FACTORS | self.service_tiers, parse_terms(tier)
        region_factor = factors.get("us", _US_ONLY_FACTOR) if terms.is_us_only else 1
        return region_factor * factors.get(terms.service_tier or "", factors["standard"])

    def is_estimate(self, terms: BillingTerms) -> bool:
        """Return whether the cost under `terms` depends on a default tier factor or fee."""
        tier = terms.service_tier
        has_default_factor = self.get_tier_factor(tier) != 1 and tier not in self.service_tiers
        has_default_fee = any(tool not in self.fees for tool, _ in terms.tool_counts)
        return (has_default_factor or has_default_fee) and not self.illustrative

    def scale_tier_factors(self, base_tier: str | None) -> Price:
        """Return a copy whose rates are those of the service tier `base_tier`, unless `service_tiers` is set."""
        if self.service_tiers or (base_factor := self.get_tier_factor(base_tier)) == 1:
            return self
        factors = {name: factor / base_factor for name, factor in _DEFAULT_TIER_FACTORS.items()}
        return self.model_copy(update={"service_tiers": factors})

    def get_batch_ratio(self, live_tier: str | None) -> float:
        """Return the cost of a batch call relative to that of a live call at `live_tier`, or 1 if either is free."""
        batch_factor, live_factor = map(self.get_tier_factor, (BATCH_TIER, parse_terms(live_tier).service_tier))
        return batch_factor / live_factor if batch_factor and live_factor else 1

    def apply_batch_factor(self) -> Price:
        """Return a copy in which every service tier has the batch factor, for the bounds and forecasts of a batch."""
        tiers = (_DEFAULT_TIER_FACTORS | self.service_tiers).keys() - {"us"}
        factors = self.service_tiers | dict.fromkeys(tiers, self.get_tier_factor(BATCH_TIER))
        return self.model_copy(update={"service_tiers": factors})

    def _sum_charges(self, counts: tuple[Any, ...], long_writes: Any, tier: SizeTier | None) -> Any:
        input_rate, _, write_rate, *_ = rates = self._resolve_rates(tier)
        surcharge = long_writes * max(self._get_long_write_ratio(_1H_WRITE_RATIO) * input_rate - write_rate, 0)
        return sum(count * rate for count, rate in zip(counts, rates, strict=True)) + surcharge

    def _get_long_write_ratio(self, default: float) -> float:
        """Return the ratio of the long write rate to the input rate, which is the same in every size tier."""
        return self.cache_write_long / self.input if self.cache_write_long and self.input else default

    def _resolve_rates(self, tier: SizeTier | None) -> list[float]:
        """Return the effective rates of `tier`, in the order of `_RATE_FALLBACKS`."""
        rates: dict[str, float] = {}
        for name, fallback in _RATE_FALLBACKS.items():
            if (rate := getattr(tier, name, None)) is None:
                rate = getattr(self, name)
            rates[name] = rates[fallback] if rate is None else rate
        return list(rates.values())


class CallCost(NamedTuple):
    usd: Any  # NaN where unknown
    source: Any  # None where unknown


def compute_call_cost(
    price: Price | None,
    tokens: Mapping[str, Any],
    *,
    tier: str | None = None,
    sent_at: Any = None,
    reported_usd: Any = math.nan,
    reported_source: Any = "reported",
    estimate_usd: Any = math.nan,
) -> CallCost:
    """Return the first known cost among `tokens` at `price`, `reported_usd` and `estimate_usd`.

    `tier` is a service tier or serialized `BillingTerms`. If `price` lacks a factor or fee for it, its cost is an
    estimate, and `reported_usd` takes precedence.
    """
    candidates = [(reported_usd, reported_source), (estimate_usd, "estimate")]
    if price:
        counts = {name: tokens.get(name) for name in (*TOKEN_COLUMNS, "cache_write_long_tokens")}
        terms = parse_terms(tier)
        if terms.is_uncached:
            counts["cache_read_tokens"] = None
        if terms.has_12h_writes and price.cache_write_long is None:
            price = price.model_copy(update={"cache_write_long": _12H_WRITE_RATIO * price.input})
        fees_usd = sum(count * price.get_fee(tool) for tool, count in terms.tool_counts)
        usd = price.get_tier_factor(tier) * price.compute_cost(**counts, sent_at=sent_at) + fees_usd
        is_estimate = price.is_estimate(terms)
        candidates.insert(1 if is_estimate else 0, (usd, "estimate" if is_estimate else price.source))
    cost = CallCost(math.nan, None)
    for usd, source in reversed(candidates):
        is_known = usd >= 0
        cost = CallCost(_select_where(is_known, usd, cost.usd), _select_where(is_known, source, cost.source))
    return cost


def get_requested_tier(request_fields: Mapping[str, Any]) -> str | None:
    """Return the service tier that `speed` or `service_tier` selects, in lower case."""
    tier = "fast" if request_fields.get("speed") == "fast" else request_fields.get("service_tier")
    return tier.lower() if isinstance(tier, str) else None


def _replace_unknown_with_zero(count: Any) -> Any:
    return 0 if count is None else _select_where(count >= 0, count, 0)


def _select_where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """Apply `numpy.where`, but keep scalars as Python numbers, which are many times faster."""
    if isinstance(condition, bool):
        return if_true if condition else if_false
    return np.where(condition, if_true, if_false)
