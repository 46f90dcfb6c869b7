"""Table accessors, and the lists, notes and caveats that several figures share."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from ecet.errors import EcetError, Unavailable
from ecet.figures.chart import Chart, build_circle_keys
from ecet.figures.look import Look
from ecet.localization.catalog import Message

VERDICT_KEYS = build_circle_keys(Message("figures.decided"), Message("figures.undecided"))
_MAX_NAMED_CONFIGS = 2


def list_rows(table: pd.DataFrame) -> list[Any]:
    """Return the rows of `table` as named tuples."""
    return list(table.itertuples(index=False))


def get_unique_value(table: pd.DataFrame, column: str) -> str:
    """Return the only distinct value in `column`. Raise `EcetError` if there is not exactly one."""
    values = table[column].unique()
    if len(values) != 1:
        raise EcetError(Message("figures.error.not_unique", column=column, count=len(values)))
    return str(values[0])


def get_estimates(table: pd.DataFrame, column: str = "value") -> np.ndarray:
    """Return `column` and the bounds of its interval, as [row, (value, low, high)]."""
    prefix = "" if column == "value" else f"{column}_"
    return table[[column, f"{prefix}low", f"{prefix}high"]].to_numpy(float)


def require_multiple_configs(table: pd.DataFrame) -> None:
    if table["config"].nunique() < 2:
        raise Unavailable(Message("missing.one_config"))


def format_estimate(style: Look, estimate: Sequence[float], number_format: str) -> list[Any]:
    """Return the printed lines of a row for (value, low, high): the value, then its interval if it is known."""
    value_text, low_text, high_text = (style.format_value(number, number_format) for number in estimate)
    if np.isnan(estimate).any():
        return [value_text]
    key = "frame.signed_range" if number_format == "points" else "frame.range"
    return [value_text, Message(key, low=low_text, high=high_text)]


def summarise_configs(configs: list[str]) -> list[str] | Message:
    """Return the names of `configs` if they fit in a headline, else their count."""
    return configs if len(configs) <= _MAX_NAMED_CONFIGS else Message("choosing.configs", count=len(configs))


def join_messages(items: list[Message], kind: str = "nouns") -> Message:
    """Join "nouns" or "clauses". Chinese uses different separators for nouns, clauses and names."""
    *earlier, last = items
    if not earlier:
        return last
    joined = reduce(lambda left, right: Message(f"choosing.{kind}.more", a=left, b=right), earlier)
    return Message(f"choosing.{kind}.last", a=joined, b=last)


def describe_config_counts(key_prefix: str, counts: Mapping[str, int]) -> Message:
    """Return one clause per non-zero count. Only the first clause includes the noun "configs"."""
    clauses: list[Message] = []
    for category, count in counts.items():
        if count:
            subject = Message("choosing.number" if clauses else "choosing.configs", count=count)
            clauses.append(Message(f"{key_prefix}.{category}", count=count, who=subject))
    return join_messages(clauses, "clauses")


def build_missing_notes(style: Look, drawn_configs: Iterable[str]) -> list[Message]:
    """Return a note that lists the ranked configs not in `drawn_configs`, so that they are not read as zero."""
    configs = sorted({*style.colours} - {*drawn_configs, *style.basis.partial, *style.paused})
    return [Message("figures.absent", configs=summarise_configs(configs))] if configs else []


def add_pair_tasks_caveat(chart: Chart, pairs: pd.DataFrame) -> None:
    """Add a caveat if any of `pairs` is compared on more tasks than all ranked configs share."""
    if pairs["n_tasks"].max() > chart.look.n_tasks:
        chart.caution(Message("figures.pair_tasks", common=chart.look.n_tasks))


def add_answer_caveat(chart: Chart, leading_configs: Iterable[str]) -> None:
    """Name the marked pick if the figure's own criterion favours another config, which could be read as the answer."""
    style = chart.look
    if style.pick and set(leading_configs) - {style.pick}:
        chart.caution(Message(f"choosing.evidence_only.{style.pick_kind}", config=style.pick))
