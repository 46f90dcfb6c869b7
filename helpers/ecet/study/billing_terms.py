"""What a call is billed for besides its token counts: service tier, region, cache lifetime and server-side tools.

The ledger stores these as text in its `tier` column, such as "standard+us+web_search=3".
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

BATCH_TIER = "batch"
# Tools that the client runs, or whose only cost is their tokens.
_FREE_TOOLS = {
    *("function", "custom_tool", "computer", "shell", "local_shell", "apply_patch"),
    *("mcp", "tool_search", "web_fetch"),
}
# Anthropic bills these iterations at another model's rates, and omits them from the reply's totals.
_OTHER_MODEL_ITERATIONS = {"advisor_message": "advisor", "fallback_message": "fallback"}


class BillingTerms(NamedTuple):
    service_tier: str | None = None
    is_us_only: bool = False  # Anthropic's `inference_geo`
    has_12h_writes: bool = False  # OpenAI's long cache lifetime, which costs more than Anthropic's
    tool_counts: tuple[tuple[str, int], ...] = ()
    is_uncached: bool = False  # cache hits cost as much as other input

    def serialize_terms(self) -> str | None:
        flags = ["us"] * self.is_us_only + ["12h"] * self.has_12h_writes + ["uncached"] * self.is_uncached
        counts = (f"{name}={count}" for name, count in self.tool_counts)
        return "+".join([self.service_tier or "", *flags, *counts]) or None


@lru_cache(maxsize=1024)
def parse_terms(text: str | None) -> BillingTerms:
    tier, *terms = (text or "").split("+")
    pairs = (term.rpartition("=") for term in terms)
    counts = tuple((name, int(count)) for name, _, count in pairs if name and count.isdecimal())
    return BillingTerms(tier or None, "us" in terms, "12h" in terms, counts, "uncached" in terms)


def count_tool_uses(usage: dict[str, Any]) -> tuple[tuple[str, int], ...]:
    """Return the billed uses of each server-side tool. `usage` includes the `output` and `tool_usage` of a response."""
    if usage.keys().isdisjoint(("output", "iterations", "server_tool_use")):
        return ()
    counts = Counter(_list_tool_uses(usage))
    # A provider's own count excludes the uses that it does not bill.
    reported = dict(_get_object(usage, "server_tool_use"))
    reported.setdefault(
        "web_search_requests", _get_object(_get_object(usage, "tool_usage"), "web_search").get("num_requests")
    )
    for name, count in reported.items():
        if type(count) is int:
            counts[name.removesuffix("_requests")] = count
    billed = ((name, count) for name, count in counts.items() if count > 0 and name not in _FREE_TOOLS)
    return tuple(sorted((name, count) for name, count in billed if name.isidentifier()))


def _list_tool_uses(usage: dict[str, Any]) -> Iterator[str]:
    containers = set()
    for items in (usage.get("output"), usage.get("iterations")):
        for item in filter(lambda item: isinstance(item, dict), items if isinstance(items, list) else ()):
            item_type, container = str(item.get("type")), str(item.get("container_id") or "")
            if item_type in _OTHER_MODEL_ITERATIONS:
                yield _OTHER_MODEL_ITERATIONS[item_type]
            elif item_type.endswith("_call") and not (container and container in containers):  # one fee per container
                containers.add(container)
                yield item_type.removesuffix("_call")


def _get_object(fields: dict[str, Any], name: str) -> dict[str, Any]:
    return fields[name] if isinstance(fields.get(name), dict) else {}
