"""Format result tables for display, with translated headers, units and intervals."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ecet.attempts.currencies import rename_currency_columns
from ecet.errors import EcetError, suggest_name
from ecet.localization.catalog import Language, Message, format_message, format_value, load_catalog
from ecet.localization.number_formats import DOLLARS, Currency
from ecet.statistics.estimation import select_known_rows
from ecet.statistics.metrics import METRICS, REASONS, get_number_style

MAX_ROWS = 60

_COLUMNS_BY_STYLE = {
    "count": "n_tasks n_trials n_attempts never_solved tasks_needed trials_needed passed wrong k tokens",
    "percent": "front_probability completion_rate correct_when_complete success independent_success",
    "usd": "recorded_cost_usd cost_of_pass_usd tasks_cost_usd total_cost_usd usd_per_million usd",
    "price": "cost_usd",
    "points": "difference",
    "p_value": "p_holm",
}
# The catalogue prefix of each column whose values are codes.
_CODE_PREFIXES = {name: f"table.{name}" for name in ("verdict", "better_buy", "stat", "part")} | {"metric": "metric"}
# For a column that can hold any quantity, the column that names it.
_QUANTITY_COLUMNS = {"value": "metric", "cost": "cost_measure", "by_hand": "quantity", "ecet": "quantity"}


@dataclass(frozen=True)
class FormattedTable:
    """A table as unescaped text. `numeric` marks the right-aligned columns."""

    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    notes: list[str]

    def render_text(self) -> str:
        with pd.option_context("display.unicode.east_asian_width", True):
            return "\n".join([pd.DataFrame(self.rows, columns=self.header).to_string(index=False), *self.notes])


def format_table(
    table: pd.DataFrame,
    columns: list[str] | None = None,
    language: Language = "en",
    currency: Currency = DOLLARS,
    *,
    is_raced: bool = False,
    pick: str | None = None,
) -> FormattedTable:
    """Format `columns`, or all if it is empty, with units and intervals. Truncation keeps the rows of `pick`.

    Without `columns`, a result of `estimate` gets a column per metric, and a task count if `is_raced`. Any other table
    gets no units, because a user's column may have the name of a result column but not its unit.
    """
    if columns is None and _is_estimate_table(table):
        return _format_estimates(table, language, currency, is_raced, pick)
    for name in columns or []:
        if name not in table:
            raise EcetError(Message("workbook.unknown_column", name=name, hint=suggest_name(name, table.columns)))
    visible, notes = _truncate_rows(table, pick, language)
    if columns is None:
        columns, visible = list(table.columns), rename_currency_columns(visible, currency.code)
        header = list(visible.columns)
        rows = [[_format_plain_value(value, language) for value in row.values()] for row in visible.to_dict("records")]
    else:
        columns = columns or [name for name in table if name != "quantity"]
        columns = [name for name in columns if table[name].notna().any() and (table[name] != "").any()]
        header = [_format_header(table, name, language, currency) for name in columns]
        rows = [[_format_cell(row, name, language, currency) for name in columns] for row in visible.to_dict("records")]
    return FormattedTable(header, rows, [table[name].dtype.kind in "iuf" for name in columns], notes)


def flatten_table(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Return `table` with one level of unique column names, and its index as columns unless it is a row number."""
    table = pd.DataFrame(table)
    if any(table.index.names) or table.index.dtype.kind not in "iu":
        table = table.reset_index(allow_duplicates=True)
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in table.columns]
    unique_names = [f"{name}.{n}" if (n := names[:index].count(name)) else name for index, name in enumerate(names)]
    return table.set_axis(unique_names, axis=1)


def apply_labels(message: Message) -> Message:
    """Return `message` with the name of an attempts column replaced by a reader's term for it."""
    key = f"table.measure.{message.values.get('column')}"
    return Message(message.key, **message.values | {"column": Message(key)}) if key in load_catalog() else message


def _is_estimate_table(table: pd.DataFrame) -> bool:
    """Return whether `table` is a result of `estimate` with one row per benchmark, config and metric."""
    keys = [key for key in ("benchmark", "config", "metric") if key in table]
    has_columns = {"config", "metric", "value", "known_share", "reason", "n_tasks"} <= set(table.columns)
    return has_columns and "other" not in table and not table.duplicated(keys).any()


def _format_estimates(
    table: pd.DataFrame, language: Language, currency: Currency, is_raced: bool, pick: str | None
) -> FormattedTable:
    keys = [key for key in ("benchmark", "config") if key in table]
    if is_raced:
        task_counts = table.groupby(keys)["n_tasks"].transform("max")
        table, keys = table.assign(n_tasks=[format_value(count, "count") for count in task_counts]), [*keys, "n_tasks"]
    metrics = list(select_known_rows(table)["metric"].unique())
    table = table[table["metric"].isin(metrics)]
    cells: dict[tuple[str, ...], dict[str, str]] = defaultdict(lambda: dict.fromkeys(metrics, "–"))
    for row in table.to_dict("records"):
        cells[tuple(row[key] for key in keys)][row["metric"]] = _format_cell(row, "value", language, currency)
    visible, notes = _truncate_rows(pd.DataFrame(list(cells), columns=keys), pick, language)
    for reason, names in table[table["value"].isna()].groupby("reason", sort=False)["metric"].unique().items():
        labels = [format_message(f"metric.{name}", language) for name in names]
        notes.append(format_message("table.missing", language, metrics=labels, reason=apply_labels(REASONS[reason])))
    header_keys = [f"table.column.{key}" for key in keys] + [f"metric.{name}" for name in metrics]
    header = [format_message(key, language, currency=currency) for key in header_keys]
    rows = [[*row, *cells[row].values()] for row in visible.itertuples(index=False, name=None)]
    return FormattedTable(header, rows, [key == "n_tasks" for key in keys] + [True] * len(metrics), notes)


def _truncate_rows(table: pd.DataFrame, pick: str | None, language: Language) -> tuple[pd.DataFrame, list[str]]:
    if len(table) <= MAX_ROWS:
        return table, []
    has_pick = table[[name for name in ("config", "other") if name in table]].isin([pick]).any(axis=1).to_numpy()
    indices = np.sort(np.argsort(~has_pick, kind="stable")[:MAX_ROWS])
    return table.iloc[indices], [format_message("table.cut", language, shown=MAX_ROWS, rows=len(table))]


def _format_plain_value(value: Any, language: Language) -> str:
    if isinstance(value, bool):
        return format_message("table.yes" if value else "table.no", language)
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if isinstance(value, float):
        return format_value(value, "count" if value.is_integer() else "number", language)
    return str(value)


def _format_header(table: pd.DataFrame, column: str, language: Language, currency: Currency) -> str:
    if column == "value" and "other" in table:
        return format_message("table.column.contrast", language)
    if column == "by_hand":
        label = _format_header(table, table["quantity"].iloc[0], language, currency)
        return format_message("table.by_hand", language, label=label)
    name = table["cost_measure"].iloc[0] if column == "cost" and "cost_measure" in table else column
    keys = [key for key in (f"table.column.{name}", f"metric.{name}") if key in load_catalog()]
    return format_message(keys[0], language, currency=currency) if keys else name


def _format_cell(row: dict[Any, Any], column: str, language: Language, currency: Currency) -> str:
    value = row[column]
    if column == "reason":
        return apply_labels(REASONS[value]).text(language) if value else ""
    if isinstance(value, str) and column in _CODE_PREFIXES:
        return format_message(f"{_CODE_PREFIXES[column]}.{value}", language, currency=currency)
    if isinstance(value, bool | str) or pd.isna(value):
        return _format_plain_value(value, language)
    style = _get_number_style(row, column)
    low, high = (row.get(bound if column == "value" else f"{column}_{bound}") for bound in ("low", "high"))
    text = format_value(value, style, language, currency)
    if not pd.isna(low) and not low == value == high:
        low, high = (format_value(bound, style, language, currency) for bound in (low, high))
        text = format_message("table.interval", language, value=text, low=low, high=high)
    if column == "value" and row.get("known_share", 1) < 1:
        text = format_message("table.partly_known", language, value=text, share=row["known_share"])
    return text


def _get_number_style(row: dict[Any, Any], column: str) -> str:
    if column == "value" and "other" in row:
        return "points" if METRICS[row["metric"]].is_rate else "times"
    if (name := row.get(_QUANTITY_COLUMNS.get(column)) or column) in METRICS:
        return get_number_style(name)
    return next((style for style, columns in _COLUMNS_BY_STYLE.items() if name in columns.split()), "number")
