"""Calls that went through a batch API: those still open, and the cost of the others at live prices."""

import json
import sqlite3
from typing import NamedTuple

import pandas as pd

from ecet.ledger.schema import BatchRow, CallRow
from ecet.ledger.study_index import IndexedConfig, StudyIndex
from ecet.study.billing_terms import BATCH_TIER, parse_terms
from ecet.study.price_lists import find_published_price
from ecet.study.prices import compute_call_cost, get_requested_tier


class OpenBatch(NamedTuple):
    row: BatchRow
    indexed_config: IndexedConfig
    calls: list[tuple[CallRow, str]]  # those without a reply, each with its request body


def read_open_batches(index: StudyIndex, calls: pd.DataFrame, db: sqlite3.Connection) -> list[OpenBatch]:
    """Return the batches that lack a reply and can be read. `worst_usd` is that of `calls`, from `read_calls`."""
    # The time is compared because a failed commit can leave a batch without its calls, whose ids are then reused.
    query = (
        f"SELECT {', '.join(CallRow._fields)}, body FROM calls JOIN requests ON digest = request WHERE id >= ?1 "
        "AND id < ?1 + ?2 AND sent_at = ?3 AND NOT EXISTS (SELECT 1 FROM replies WHERE call = id)"
    )
    batches = []
    max_costs = calls.loc[calls["verdict"].isna(), "worst_usd"].to_dict()
    for row in map(BatchRow._make, db.execute("SELECT * FROM batches").fetchall()):
        open_calls = [
            (CallRow(*fields)._replace(worst_usd=max_costs[fields[0]]), body)
            for *fields, body in db.execute(query, (row.first_call, row.call_count, row.sent_at))
        ]
        if open_calls and (indexed_config := _find_batch_config(index, row.setup, db)):
            batches.append(OpenBatch(row, indexed_config, open_calls))
    return batches


def _find_batch_config(index: StudyIndex, config_id: int, db: sqlite3.Connection) -> IndexedConfig | None:
    """Return the config `config_id`. If it is superseded, rebuild it with the key of a current one at the same URL."""
    if current := next((item for item in index.configs_with_judge if item.id == config_id), None):
        return current
    name, text = db.execute("SELECT name, settings FROM setups WHERE id = ?", (config_id,)).fetchone()
    settings = json.loads(text)
    if not (configs := [item.config for item in index.configs_with_judge if item.config.url == settings["url"]]):
        return None
    config = max(configs, key=lambda item: (item.name == name, item.model == settings["model"]))
    config = index.study.resolve_model_config(config, settings["model"])
    return IndexedConfig(config_id, config.model_copy(update={"protocol": settings.get("protocol", "chat")}), text, ())


def find_batch_calls(calls: pd.DataFrame) -> pd.Series:
    """Return a mask of the `calls` that may be billed at the batch price."""
    return calls["tier"].str.match(rf"{BATCH_TIER}(\+|$)") & ~calls["free"]


def apply_live_prices(index: StudyIndex, calls: pd.DataFrame) -> pd.DataFrame:
    """Return `calls` with each batch call at the cost of the same live call, so that `batch` changes no comparison."""
    configs = {item.id: item.config for item in index.configs}
    is_repriced = find_batch_calls(calls) & calls["setup"].isin(configs)
    calls = calls.assign(repriced_as_live=False)
    for (config_id, batch_tier), rows in calls[is_repriced].groupby(["setup", "tier"]):
        config = configs[config_id]
        price = config.price or find_published_price(config, rows["sent_at"].max())
        terms = parse_terms(batch_tier)._replace(service_tier=get_requested_tier(config.extra), is_uncached=False)
        tier = terms.serialize_terms()
        columns = {name: values.to_numpy() for name, values in rows.items()}
        usd, source = compute_call_cost(price, columns, tier=tier, sent_at=columns["sent_at"])
        calls.loc[rows.index, "repriced_as_live"] = (rows["cost_usd"] - usd).abs() > 0
        calls.loc[rows.index, "cost_usd"], calls.loc[rows.index, "tier"] = usd, tier
        calls.loc[rows.index, "cost_source"] = source if config.price else "estimate"
        calls.loc[rows.index, "worst_usd"] /= price.get_batch_ratio(tier) if price else 1
    return calls
