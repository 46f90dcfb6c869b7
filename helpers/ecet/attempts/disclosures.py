"""Notices that accompany every result: simulated data, illustrative prices, the currency, a judge and a mix."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ecet.attempts.currencies import get_currency, rename_currency_columns
from ecet.attempts.segments import read_mix
from ecet.localization.catalog import Message
from ecet.localization.number_formats import DOLLARS, Currency
from ecet.study.mix import Mix
from ecet.study.tasks import JUDGE_KIND


def list_disclosure_names(attempts: pd.DataFrame) -> tuple[str, ...]:
    """Return the names of the disclosures that apply to `attempts`. Each has the message key `scope.NAME`."""
    names = ["simulated"] if "simulated" in attempts and attempts["simulated"].any() else []
    if "cost_source" in attempts:
        names += [source for source in ("illustrative", "estimate") if (attempts["cost_source"] == source).any()]
    if "repriced_as_live" in attempts and attempts["repriced_as_live"].any():
        names.append("live_price")
    if (currency := get_currency(attempts)).code != "USD":
        names.append("rate" if currency.per_usd else "currency")
    if "reviewed" in attempts and attempts["reviewed"].notna()[find_reviewable_rows(attempts)].any():
        names.append("reviewed")
    elif _find_judged_rows(attempts).any():
        names.append("judged")
    return (*names, "mix") if read_mix(attempts) else tuple(names)


def find_reviewable_rows(attempts: pd.DataFrame) -> np.ndarray:
    """Return a mask of the verdicts that a review can override: complete replies, and only judged ones if any exist."""
    is_judged, is_complete = _find_judged_rows(attempts), attempts["outcome"].isin(["passed", "wrong"]).to_numpy()
    return is_complete & is_judged if is_judged.any() else is_complete


def _find_judged_rows(attempts: pd.DataFrame) -> np.ndarray:
    if "kind" not in attempts:
        return np.zeros(len(attempts), bool)
    return (attempts["kind"] == JUDGE_KIND).to_numpy(bool, na_value=False)


def list_disclosures(attempts: pd.DataFrame) -> list[Message]:
    return describe_disclosures(list_disclosure_names(attempts), get_currency(attempts), read_mix(attempts))


def describe_disclosures(names: Iterable[str], currency: Currency, mix: Mix | None) -> list[Message]:
    weights = sorted((mix or {}).items(), key=lambda item: -item[1])
    values = {"shares": [Message("scope.share", config=name, share=share) for name, share in weights]} if mix else {}
    return [Message(f"scope.{name}", currency=currency, **values) for name in names]


def get_disclosed_currency(disclosures: list[Message]) -> Currency:
    currencies = (item.values["currency"] for item in disclosures if item.key in ("scope.currency", "scope.rate"))
    return next(currencies, DOLLARS)


def add_disclosures(results: pd.DataFrame, disclosures: list[Message]) -> pd.DataFrame:
    """Return `results` for CSV export: named in the disclosed currency, with `disclosures` in the `marks` column."""
    results = rename_currency_columns(results, get_disclosed_currency(disclosures).code)
    return results.assign(marks=" ".join(map(str, disclosures))) if disclosures else results
