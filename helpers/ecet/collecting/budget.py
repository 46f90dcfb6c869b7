"""Enforce `budget_usd` and `max_calls`. A call reserves its maximum cost until its actual cost is known."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import NamedTuple

from ecet.collecting.calls import CallRequest
from ecet.collecting.request_bounds import compute_max_fees, has_long_cache_lifetime
from ecet.errors import EcetError
from ecet.ledger.billing import CostSummary, UsageStatistics
from ecet.localization.catalog import Message
from ecet.study.billing_terms import BillingTerms
from ecet.study.configs import Config
from ecet.study.prices import Price, get_requested_tier

# The limits of a call whose request does not bound its cost.
_MAX_INPUT_TOKENS = 2_000_000  # the largest context window of a hosted model
_MAX_OUTPUT_TOKENS = 128_000  # about the most that a model generates if max_tokens is ignored
_MAX_TOOL_USES = 100
_UNBOUNDED_PART_TOKENS = 50_000  # assumed for each such part of a call whose cost stays unknown


class BudgetExhausted(EcetError):
    """The next call could exceed `budget_usd` or `max_calls`."""


class Reservation(NamedTuple):
    """The amounts of one call, which are equal if its cost has a known upper bound."""

    required_usd: float  # must fit in the budget before the call is sent
    usd: float  # counts as spent if the call's cost stays unknown
    held_usd: float  # unavailable to other calls while it is in flight

    @property
    def uncapped_usd(self) -> float:
        """`held_usd`, or 0 if the request bounds the cost."""
        return self.held_usd if self.held_usd > self.required_usd else 0.0


@dataclass(slots=True)
class _Amount:
    usd: float = 0.0
    call_count: int = 0

    def add_calls(self, usd: float, call_count: int) -> None:
        self.usd += usd
        self.call_count += call_count


def _is_cap_enforced(config: Config, request: CallRequest, statistics: UsageStatistics) -> bool:
    """Return whether the output limit of `request` is documented or observed to include reasoning."""
    preset = config.preset
    has_cap_field = preset.protocol != "chat" or preset.cap_field in request.body
    is_documented = preset.is_cap_documented and has_cap_field and preset.is_provider_url(config.url)
    return is_documented or (statistics.was_reasoning_truncated and request.model == config.model)


class Budget:
    def __init__(self, budget_usd: float | None, max_calls: int | None, costs: CostSummary) -> None:
        self._budget_usd = math.inf if budget_usd is None else budget_usd
        self._max_calls = math.inf if max_calls is None else max_calls
        self.used = _Amount(costs.committed_usd, costs.call_count - costs.rejected_count)
        self._unknown = _Amount(costs.reserved_usd, costs.unanswered_count + costs.unpriced_count)  # part of `used`
        self._open_calls, self._open_trials = _Amount(), _Amount()
        self.max_uncapped_usd, self.has_limited_concurrency = 0.0, False
        self._call_lock, self._trial_lock, self._released = asyncio.Lock(), asyncio.Lock(), asyncio.Event()

    def compute_reservation(
        self, config: Config, request: CallRequest, price: Price | None, statistics: UsageStatistics
    ) -> Reservation:
        margin_usd = 2 * statistics.max_cost_usd
        if not price:
            return Reservation(margin_usd, margin_usd, margin_usd)
        terms = BillingTerms(get_requested_tier(request.body), request.body.get("inference_geo") == "us")
        tiers = {terms.serialize_terms(), *statistics.tiers}
        has_long_writes = has_long_cache_lifetime(request.encoded_body)
        fees_usd = compute_max_fees(request.body, price)

        def compute_cost(input_tokens: int, output_tokens: int) -> float:
            return price.compute_max_cost(input_tokens, output_tokens, tiers, has_long_writes) + fees_usd

        usd = compute_cost(request.max_input_tokens, request.max_output_tokens)
        is_bounded = not (request.unbounded_parts or statistics.has_overrun)
        if is_bounded and (self._budget_usd == math.inf or _is_cap_enforced(config, request, statistics)):
            return Reservation(usd, usd, usd)
        max_output_tokens = max(request.max_output_tokens, _MAX_OUTPUT_TOKENS)
        if is_bounded:
            return Reservation(usd, usd, compute_cost(request.max_input_tokens, max_output_tokens))
        input_tokens = request.max_input_tokens + _UNBOUNDED_PART_TOKENS * len(request.unbounded_parts)
        max_usd = compute_cost(max(input_tokens, _MAX_INPUT_TOKENS), max_output_tokens)
        max_usd += compute_max_fees(request.body, price, _MAX_TOOL_USES) - fees_usd
        # A price of 0 bounds nothing if the provider reports a cost, so such calls are sent one at a time.
        is_unpriced = margin_usd and not max_usd and self._budget_usd < math.inf
        max_usd = self._budget_usd if is_unpriced else max_usd * statistics.max_price_ratio
        assumed_usd = compute_cost(input_tokens, request.max_output_tokens)
        return Reservation(usd + margin_usd, assumed_usd + margin_usd, max_usd + margin_usd)

    def can_spend(self, usd: float) -> bool:
        return self.used.usd + usd <= self._budget_usd

    @asynccontextmanager
    async def reserve_trial(self, usd: float, call_count: int) -> AsyncIterator[None]:
        """Wait until all open trials and this one can finish. Otherwise only short trials, mostly passes, would."""
        async with self._trial_lock:
            while self._open_trials.call_count and self._find_exceeded_limit(self._open_trials, usd, call_count):
                await self._released.wait()
            self._open_trials.add_calls(usd, call_count)
        try:
            yield
        finally:
            self._release_amount(self._open_trials, usd, call_count)

    async def reserve_call(
        self, compute_reservation: Callable[[], Reservation], should_wait: bool = True
    ) -> Reservation:
        """Reserve a call's maximum cost. Wait for calls in flight, which usually cost less, before raising.

        The calls in flight hold the most that they can cost, so only the last one sent can exceed the budget.
        """
        async with self._call_lock:
            while True:
                reservation = compute_reservation()
                self.max_uncapped_usd = max(self.max_uncapped_usd, reservation.uncapped_usd)
                if not (reason := self._find_exceeded_limit(self._open_calls, reservation.required_usd, 1)):
                    self._open_calls.add_calls(reservation.held_usd, 1)
                    return reservation
                if not (should_wait and self._open_calls.call_count):
                    raise BudgetExhausted(reason)
                if uncapped_usd := self._open_calls.call_count * self.max_uncapped_usd:
                    self.has_limited_concurrency |= not self.can_spend(uncapped_usd + reservation.required_usd)
                await self._released.wait()

    def reopen_call(self, usd: float) -> Reservation:
        """Return a reservation for a call of an earlier run that is still in a batch, and so far counted at `usd`."""
        self.used.add_calls(-usd, -1)
        self._unknown.add_calls(-usd, -1)
        self._open_calls.add_calls(usd, 1)
        return Reservation(usd, usd, usd)

    def release_call(self, reservation: Reservation, cost_usd: float, *, is_billed: bool) -> None:
        """Replace `reservation` with `cost_usd`. An unknown cost (NaN) counts as the reserved cost."""
        if math.isnan(cost_usd):
            self._unknown.add_calls(cost_usd := reservation.usd, 1)
        self.used.add_calls(cost_usd, is_billed)
        self._release_amount(self._open_calls, reservation.held_usd, 1)

    def add_unknown_cost(self, usd: float) -> None:
        """Count `usd` more for earlier calls whose cost is unknown."""
        self._unknown.usd += usd
        self.used.usd += usd

    def _release_amount(self, reserved: _Amount, usd: float, call_count: int) -> None:
        reserved.add_calls(-usd, -call_count)
        self._released.set()
        self._released.clear()

    def _find_exceeded_limit(self, reserved: _Amount, usd: float, call_count: int) -> Message | None:
        if not self.can_spend((reserved.usd if reserved.call_count else 0) + usd):
            return Message(
                "collecting.budget_exhausted_unknown" if self._unknown.usd else "collecting.budget_exhausted",
                call_usd=usd,
                budget_usd=self._budget_usd,
                spent_usd=max(self.used.usd - self._unknown.usd, 0),
                unknown_usd=self._unknown.usd,
                unknown_count=self._unknown.call_count,
                required_usd=self.used.usd + usd,
            )
        if self.used.call_count + reserved.call_count + call_count > self._max_calls:
            return Message("collecting.max_calls_reached", max_calls=self._max_calls)
        return None
