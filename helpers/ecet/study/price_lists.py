"""Published prices from genai-prices, used as estimates for a config that has no price in the study."""

import re
from datetime import UTC, datetime
from functools import cache
from typing import Any

from ecet.study.configs import Config
from ecet.study.prices import Price, SizeTier, get_requested_tier

_PERIOD_S = 1800  # a published price is assumed constant within a half hour
_RATE_NAMES = ("input", "cache_read", "cache_write", "output")
_LONG_WRITE_FIELDS = ("cache_write_1h_mtok", "cache_write_12h_mtok")
_VERSION_SUFFIX = re.compile(r"-(\d{8}|\d{4}-\d\d-\d\d|latest)$")
# The list has only the lowest size tier of these models, which would understate most calls.
_INCOMPLETE_ENTRIES = {"zhipuai": ("GLM-4.5-Air", "GLM-4.7", "GLM-5", "GLM-5-Turbo", "GLM-5.1", "GLM-5.2")}


def find_published_price(config: Config, unix_time: float) -> Price | None:
    """Return the published price at `unix_time`, or None if there is none or the config has its own price."""
    price_list = None if config.price else config.preset.price_list
    return _load_price(price_list, config.model, int(unix_time // _PERIOD_S)) if price_list else None


def find_max_price(config: Config, unix_time: float) -> Price | None:
    """Return the config's own price or the highest published one in the next 24 hours, with any batch discount."""
    prices = (find_published_price(config, unix_time + offset_s) for offset_s in range(0, 86_400, _PERIOD_S))
    price = config.price or max(filter(None, prices), key=lambda price: price.output, default=None)
    return price.apply_batch_factor() if price and config.batch else price


def find_batch_ratio(config: Config, unix_time: float) -> float:
    """Return what collecting `config` costs relative to live calls."""
    price = (config.price or find_published_price(config, unix_time)) if config.batch else None
    return price.get_batch_ratio(get_requested_tier(config.extra)) if price else 1


@cache
def _load_price(price_list: str, model: str, period: int) -> Price | None:
    from genai_prices.data_snapshot import get_snapshot  # slow to import, and most studies have their own prices

    provider = next(item for item in get_snapshot().providers if item.id == price_list)
    entry = _find_entry(provider, model.lower())
    if entry is None or entry.id in _INCOMPLETE_ENTRIES.get(price_list, ()):
        return None
    timestamp = datetime.fromtimestamp(period * _PERIOD_S, UTC)
    if price_list == "deepseek" and timestamp.weekday() >= 5:  # weekends are off-peak, which the list cannot express
        timestamp = timestamp.replace(hour=12)
    published = entry.get_prices(timestamp)
    rates = {name: rate for name in _RATE_NAMES if (rate := getattr(published, f"{name}_mtok", None)) is not None}
    if not {"input", "output"} <= rates.keys():
        return None

    def get_rates(above_input: int) -> dict[str, Any]:
        return {name: _get_rate(rate, above_input) for name, rate in rates.items()}

    thresholds = sorted({tier.start for rate in rates.values() for tier in getattr(rate, "tiers", [])})
    size_tiers = [SizeTier(above_input=threshold, **get_rates(threshold)) for threshold in thresholds]
    base_rates, factors = get_rates(-1), {}
    for variant in entry.price_variants or ():
        if (name := get_requested_tier(variant.when)) and base_rates["output"]:
            factors[name] = _get_rate(entry.get_prices(timestamp, variant.when).output_mtok) / base_rates["output"]
    if long_write_rate := next(filter(None, (getattr(published, name, None) for name in _LONG_WRITE_FIELDS)), None):
        base_rates["cache_write_long"] = _get_rate(long_write_rate)
    search_rate = getattr(published, "web_searches_kcount", None)
    fees = {"web_search": _get_rate(search_rate) / 1000} if search_rate else {}
    return Price(**base_rates, tiers=size_tiers, service_tiers=factors, fees=fees)


def _find_entry(provider: Any, model: str) -> Any:
    """Return the entry named `model`, with or without its date. A looser match could price a local model as hosted."""
    if entry := next((item for item in provider.models if model in _list_names(item, "equals")), None):
        return entry
    entry = provider.find_model(model)
    return entry if entry and _VERSION_SUFFIX.sub("", model) in _list_names(entry, "equals", "starts_with") else None


def _get_rate(rate: Any, above_input: int = -1) -> float:
    """Return a flat or tiered genai-prices rate for a call with more than `above_input` input tokens."""
    tier_rates = [tier.price for tier in getattr(rate, "tiers", []) if tier.start <= above_input]
    return float(tier_rates[-1] if tier_rates else getattr(rate, "base", rate))


def _list_names(entry: Any, *clause_types: str) -> list[str]:
    clauses = [entry.match]
    for clause in clauses:
        clauses += getattr(clause, "or_", [])
    names = (getattr(clause, name, None) for clause in clauses for name in clause_types)
    return [name.lower() for name in (entry.id, *names) if name]
