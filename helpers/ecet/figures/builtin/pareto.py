"""The Pareto front of success, cost and latency, the probability of being on it, and the matrix of all objectives."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist

from ecet.errors import Unavailable
from ecet.figures.captions import describe_cost, describe_ratio, describe_resource, metric_name
from ecet.figures.chart import Chart, Key, editable
from ecet.figures.labels import draw_scatter, label_points
from ecet.figures.look import BLACK, COLOURS, DARK_GREY, GREY, LIGHT_GREY, SMALL_PT, TINY_PT, Localizable, Look
from ecet.figures.panels import Panel, plane
from ecet.figures.phrases import get_estimates, join_messages, list_rows, require_multiple_configs, summarise_configs
from ecet.figures.rows import Rows, RowText
from ecet.figures.scales import PERCENT_SCALE, Scale
from ecet.figures.text_layout import build_text_properties, wrap_text
from ecet.localization.catalog import Message
from ecet.statistics.decisions.explanation import Recommendation
from ecet.statistics.metrics import describe_quantity, get_number_style
from ecet.statistics.pareto import find_undominated

ELIGIBLE_STATUSES = ("front", "dominated")
_UNKNOWN_STATUSES = ("no_cost", "no_latency")
_MAX_LABELS = 10
# Two points are crowded if they are closer than this fraction of the axes.
_CROWDED_DISTANCE = 0.07
# A front probability strictly between this value and its complement counts as uncertain.
_UNCERTAIN_PROBABILITY = 0.1
# Resamples of fewer tasks barely differ, so every probability would be near 0 or 1.
_MIN_RESAMPLED_TASKS = 8


def assign_status(front: pd.DataFrame) -> pd.DataFrame:
    """Add the column `status`: front, dominated, slow, no_cost or no_latency. Raise `Unavailable` if none can win."""
    require_multiple_configs(front)
    conditions = {
        "no_cost": front["cost"].isna(),
        "no_latency": front["front_probability"].isna(),
        "slow": ~front["feasible"],
        "front": front["on_front"],
    }
    table = front.assign(status=np.select(list(conditions.values()), list(conditions), "dominated"))
    if select_eligible(table).empty:
        raise Unavailable(Message("missing.none_feasible" if conditions["slow"].all() else "missing.too_many_unknown"))
    if not select_eligible(table)["success_rate"].any():
        raise Unavailable(Message("figures.nothing.none_solves"))
    return table


def select_eligible(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["status"].isin(ELIGIBLE_STATUSES)]


def describe_status(row: Any) -> Message:
    return Message(f"choosing.standing.{row.status}")


def describe_config(message_key: str, row: Any, **fields: Any) -> Message:
    """Return the message with the config, success rate and cost of `row` as the fields `config`, `rate` and `cost`."""
    cost = describe_cost(row.cost, row.cost_measure)
    return Message(message_key, config=row.config, rate=row.success_rate, cost=cost, **fields)


def describe_only_eligible(table: pd.DataFrame) -> Message | None:
    """Return the headline for a table with exactly one eligible config, else None."""
    eligible = list_rows(select_eligible(table))
    return describe_config("choosing.only_eligible", eligible[0]) if len(eligible) == 1 else None


def add_unknown_caveats(chart: Chart, table: pd.DataFrame) -> None:
    """Name the configs that cannot be drawn because their cost or latency is unknown."""
    for status in _UNKNOWN_STATUSES:
        if configs := list(table["config"][table["status"] == status]):
            chart.caution(Message(f"choosing.unplaced.{status}", configs=summarise_configs(configs)))


@editable
def plot_front(front: pd.DataFrame, look: Look, *, pick: Recommendation | str | None = None) -> Chart:
    """Plot success against cost, from the table of `front_with_intervals`. `pick` is as in `Look.picking`."""
    look = look.picking(pick) if pick else look
    table, measure = _assign_front(assign_status(front)), front["cost_measure"].iloc[0]
    known = table[~table["status"].isin(_UNKNOWN_STATUSES)]
    prominent = known.set_index("config").loc[_select_prominent(look, known)].reset_index()
    others = known[~known["config"].isin(prominent["config"])]
    headline = _build_pick_headline(look, known) or describe_only_eligible(table) or _build_front_headline(table)
    chart = Chart(look, headline, Message("choosing.front.subtitle"))
    x, y = _fit_scales(known, prominent, measure)
    positions = np.transpose([x.normalize_values(prominent["cost"]), y.normalize_values(prominent["success_rate"])])
    # The intervals of crowded points would cross each other's markers and labels.
    if is_crowded := (pdist(positions) < _CROWDED_DISTANCE).sum() > 1:
        prominent.loc[:, prominent.columns.str.endswith(("_low", "_high"))] = np.nan
        x, y = _fit_scales(known, prominent, measure)
    add_unknown_caveats(chart, table)
    keys = [Key(Message("choosing.key.front"), BLACK, "o", line="-")]
    if not prominent["on_front"].all():
        keys.append(Key(Message("choosing.key.off_front"), marker="o", hollow=True))
    if len(others):
        clipped_count = int((others["success_rate"] < y.low).sum())
        key = "choosing.front.others_low" if clipped_count else "choosing.front.others"
        keys.append(Key(Message(key, count=len(others), low=clipped_count, rate=y.low), GREY, "."))
    chart.key(keys)
    panel = plane(chart, x, y, metric_name(measure), metric_name("success_rate"), height=300 if is_crowded else 255)
    _draw_front_steps(panel, _select_front(table))
    points = draw_scatter(panel, prominent.assign(hollow=~prominent["on_front"]), others, "cost", "success_rate")
    texts = {row.config: look.format_text(_build_point_label(look, row)) for row in list_rows(prominent)}
    label_points(panel, points, texts, (look.pick or "", *look.highlight))
    for row in list_rows(prominent[~prominent["config"].isin(look.hidden_labels)]):
        success = Message("choosing.success", rate=row.success_rate)
        chart.add_alt_text(row.config, [success, describe_cost(row.cost, measure), describe_status(row)])
    return chart.finish(table, notes=[Message("choosing.front.crowded")]) if is_crowded else chart.finish(table, "both")


def _build_pick_headline(style: Look, known: pd.DataFrame) -> Message | None:
    if style.pick not in {*known["config"]}:
        return None
    pick, best = list_rows(known[known["config"] == style.pick])[0], list_rows(_select_front(known))[-1]
    subject = Message(f"choosing.subject.{style.pick_kind}", config=pick.config)
    # In a race the two points are estimated on different tasks, so their distance is not the paired difference.
    if pick.cost < best.cost < np.inf and pick.success_rate < best.success_rate and not style.is_raced:
        fields = {"saving": 1 - pick.cost / best.cost, "gap": best.success_rate - pick.success_rate}
        resource = describe_resource(pick.cost_measure)
        return Message("choosing.front.pick_saves", who=subject, other=best.config, spent=resource, **fields)
    key = "choosing.front.pick_top" if pick.config == best.config else "choosing.front.pick"
    return describe_config(key, pick, who=subject)


def _build_front_headline(table: pd.DataFrame) -> Message:
    front = list_rows(table[table["on_front"]].sort_values("cost"))
    cheapest, best, resource = front[0], front[-1], describe_resource(front[0].cost_measure)
    if len(front) == 1:
        return describe_config("choosing.front.single", best)
    fields = {"rate": best.success_rate, "cost": describe_cost(best.cost, best.cost_measure)}
    if np.isclose(cheapest.success_rate, best.success_rate):
        return Message("choosing.front.shared", count=len(front), **fields)
    if cheapest.cost == 0:
        return Message("choosing.front.from_free", low=cheapest.success_rate, **fields)
    ratio = describe_ratio(best.cost / cheapest.cost)
    return Message("choosing.front.climb", low=cheapest.success_rate, more=ratio, spent=resource, **fields)


def _select_front(table: pd.DataFrame, *objectives: str) -> pd.DataFrame:
    """Return the eligible configs that are not dominated on success, cost and `objectives`, by ascending cost."""
    eligible = select_eligible(table).dropna(subset=list(objectives))
    losses = [eligible[[column]].to_numpy(float) for column in ("cost", *objectives)]
    losses.append(-eligible[["success_rate"]].to_numpy(float))
    return eligible[find_undominated(losses, np.ones((len(eligible), 1), bool))[:, 0]].sort_values("cost")


def _assign_front(table: pd.DataFrame, *objectives: str) -> pd.DataFrame:
    """Set `on_front` and `status` for the objectives that a figure draws, whichever `table` was computed with."""
    on_front = table["config"].isin(_select_front(table, *objectives)["config"])
    status = table["status"].replace("front", "dominated").mask(on_front, "front")
    status[table[list(objectives)].isna().any(axis=1)] = "no_latency"
    return table.assign(on_front=on_front, status=status)


def _select_prominent(style: Look, known: pd.DataFrame) -> list[str]:
    """Return the configs that get their own marker and label: all if they fit, else the pick and the front first."""
    front = known[known["on_front"]].sort_values("cost").set_index("config")["success_rate"]
    others = known.sort_values("success_rate", ascending=False)["config"] if len(known) <= _MAX_LABELS else []
    highlighted, configs = [style.pick or "", *style.highlight], {*known["config"]}
    # The two ends of the front come first, then the steps with the largest gain in success.
    gains = front.diff().fillna(np.inf).sort_values(ascending=False)
    by_priority = dict.fromkeys([*highlighted, *front.index[-1:], *gains.index, *style.emphasis, *others])
    return [config for config in by_priority if config in configs][: max(_MAX_LABELS, len(highlighted))]


def _fit_scales(known: pd.DataFrame, prominent: pd.DataFrame, measure: str) -> tuple[Scale, Scale]:
    """Return the x and y scales. y has space for labels on top, and excludes low outliers that are not `prominent`."""
    x = Scale.fit_values(known["cost"], get_number_style(measure), bounds=get_estimates(prominent, "cost"), pad=0.08)
    rates = known["success_rate"]
    lower, upper = rates.quantile([0.25, 0.75])
    values = [*rates[rates >= lower - 1.5 * (upper - lower)], *prominent["success_rate"]]
    y = Scale.fit_values(values, "percent", bounds=get_estimates(prominent, "success_rate"))
    return x, replace(y, low=np.floor(100 * y.low) / 100, high=y.high + 0.1 * (y.high - y.low))


def _draw_front_steps(panel: Panel, front: pd.DataFrame) -> None:
    """Draw the maximum success rate at each cost, and shade the dominated region below it."""
    left, right = panel.get_xlim()
    xs = np.clip([*front["cost"], np.inf], left / 100, right * 100)
    ys = [*front["success_rate"], front["success_rate"].iloc[-1]]
    panel.fill_between(xs, 0, ys, step="post", color="#4a6785", alpha=0.08, linewidth=0, zorder=0.4)
    panel.draw_line(xs[:-1], ys[:-1], BLACK, linewidth=1.1, zorder=1.8, drawstyle="steps-post")


def _build_point_label(style: Look, row: Any) -> Localizable:
    is_money = get_number_style(row.cost_measure) == "price"
    cost = style.format_value(row.cost, "price") if is_money else describe_quantity(row.cost, row.cost_measure)
    if row.config == style.pick:
        label = style.format_label(row.config)
        return Message("choosing.front.pick_label", label=label, rate=row.success_rate, cost=cost)
    if row.status == "slow":
        return Message("choosing.front.slow_label", config=row.config, limit=row.max_p95_s)
    # A zero or infinite cost cannot be read from the axis.
    return Message("choosing.front.valued", config=row.config, value=cost) if row.cost in (0, np.inf) else row.config


@editable
def plot_front_probability(front: pd.DataFrame, look: Look) -> Chart:
    """Plot the share of task resamples in which each config is on the front."""
    table = look.sort_rows(assign_status(front), "front_probability", ascending=False)
    if table["n_tasks"].min() < _MIN_RESAMPLED_TASKS:
        raise Unavailable(Message("missing.too_few_tasks"))
    probabilities, low, high = table["front_probability"], _UNCERTAIN_PROBABILITY, 1 - _UNCERTAIN_PROBABILITY
    certain, uncertain = int((probabilities >= high).sum()), int(probabilities.between(low, high, "neither").sum())
    variant = ("firm_and_doubtful" if uncertain else "firm") if certain else "doubtful" if uncertain else "none"
    headline = Message(f"choosing.probability.{variant}", firm=certain, doubtful=uncertain, share=high)
    subtitle = Message("choosing.probability.subtitle", spent=describe_resource(table["cost_measure"][0]))
    # After the first few rows, omit those without a bar.
    shown = table[(table.index < len(COLOURS)) | (probabilities != 0)]
    printed: list[RowText] = [
        [look.format_value(row.front_probability, "percent"), describe_status(row)] for row in list_rows(shown)
    ]
    chart = Chart(look, headline, subtitle)
    rows = Rows(chart, shown["config"], printed, tail_count=0, total_count=len(table))
    rows.draw_bars(0, shown["front_probability"], [look.colours[config] for config in shown["config"]])
    rows.x_axis(PERCENT_SCALE, Message("table.column.front_probability"))
    return chart.finish(table, notes=[Message("choosing.probability.note", low=low, high=high)])


@editable
def plot_front_3d(front: pd.DataFrame, look: Look) -> Chart:
    """Plot the front on success, cost and p95 as three columns. Highlight the configs on it only because of p95."""
    table = assign_status(front)
    if table["latency_p95_s"].isna().all():
        raise Unavailable(Message("missing.column", column="latency_s"))
    was_on_front, table = _assign_front(table)["on_front"], _assign_front(table, "latency_p95_s")
    table["added"] = table["on_front"] & ~was_on_front
    table = table.sort_values(["on_front", "feasible", "cost"], ascending=[False, False, True])
    added = list(table["config"][table["added"]])
    variant, names = ("one_added", added) if len(added) == 1 else ("added" if added else "none_added", [])
    headline = Message(f"choosing.front_3d.{variant}", configs=names, added=len(added), count=table["on_front"].sum())
    chart = Chart(look, describe_only_eligible(table) or headline, Message("choosing.front_3d.subtitle"))
    colours = [look.colours[row.config] if row.on_front else LIGHT_GREY for row in list_rows(table)]
    added_status = Message("choosing.front_3d.for_speed")
    printed: list[RowText] = [["", added_status if row.added else describe_status(row)] for row in list_rows(table)]
    _draw_objective_columns(chart, table, colours, {}, printed, table["added"])
    return chart.finish(table, "both", [Message("choosing.bars")])


@editable
def plot_matrix(matrix: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `matrix`: success, cost, p95 and between-run standard deviation, the simplest design first."""
    require_multiple_configs(matrix)
    is_by_cost = matrix["calls"].nunique() < 2 and matrix["cost"].dropna().is_monotonic_increasing
    order = Message("choosing.matrix.by_cost" if is_by_cost else "choosing.matrix.by_simplicity")
    chart = Chart(look, _build_matrix_headline(matrix), Message("choosing.matrix.subtitle", order=order))
    colours = [look.colours[config] for config in matrix["config"]]
    _draw_objective_columns(chart, matrix, colours, {"success_sd": (Message("choosing.matrix.spread"), "number")})
    notes = [Message("choosing.matrix.note")] if matrix["success_sd"].notna().any() else []
    return chart.finish(matrix, "both", [Message("choosing.bars"), *notes])


def _build_matrix_headline(matrix: pd.DataFrame) -> Message:
    is_leader = _is_best(matrix, "success_rate")
    leader = list_rows(matrix[is_leader])[0]
    if not leader.success_rate:
        raise Unavailable(Message("missing.no_success"))
    if is_leader.sum() > 1:
        return Message("choosing.matrix.tied", count=int(is_leader.sum()), rate=leader.success_rate)
    lost_objectives = [
        describe_resource(leader.cost_measure) if column == "cost" else Message(f"choosing.loss.{column}")
        for column in ("cost", "latency_p95_s", "success_sd")
        if not (np.isnan(getattr(leader, column)) or _is_best(matrix, column)[is_leader].item())
    ]
    if not lost_objectives:
        return Message("choosing.matrix.sweep", config=leader.config)
    return Message("choosing.matrix.trade", config=leader.config, beaten=join_messages(lost_objectives))


def _is_best(table: pd.DataFrame, column: str) -> np.ndarray:
    """Return a mask of the rows with the highest success rate, or the lowest value of any other `column`."""
    values = table[column]
    return np.isclose(values, values.max() if column == "success_rate" else values.min(), rtol=1e-9, atol=0)


def _draw_objective_columns(
    chart: Chart,
    table: pd.DataFrame,
    colours: Sequence[str],
    extra_columns: Mapping[str, tuple[Message, str]],
    printed: Sequence[RowText] = (),
    highlighted: ArrayLike = False,
) -> None:
    """Draw a bar chart each for success, cost, p95 and `extra_columns`, given as {column: (title, number format)}.

    Skip a column without known values. The best value of a column is bold.
    """
    measures = {"success_rate": "success_rate", "cost": table["cost_measure"].iloc[0], "latency_p95_s": "latency_p95_s"}
    columns = {column: (metric_name(name), get_number_style(name)) for column, name in measures.items()}
    columns = {column: item for column, item in {**columns, **extra_columns}.items() if table[column].notna().any()}
    chart.cursor += 18
    layout: dict[str, Any] = {"tail_count": 0, "min_row_height": 27, "width_fraction": 0.9 / len(columns)}
    rows = Rows(chart, table["config"], printed, highlighted=highlighted, **layout)
    width, shown, style = rows.size[0], table[rows.is_shown], chart.look
    for index, (column, (title, number_format)) in enumerate(columns.items()):
        panel = _add_aligned_panel(rows, rows.left + index * width / 0.9) if index else rows
        estimates = shown.reindex(columns=[column, f"{column}_low", f"{column}_high"]).to_numpy(float)
        scale = Scale.fit_values(estimates[:, 0], number_format, bounds=estimates[:, 1:], log=False, zero=True, pad=0)
        panel.set(xlim=(0, scale.high), xticks=[])
        panel.xaxis.set_label_position("top")
        title_text = style.format_text(title)
        panel.set_xlabel("\n".join(wrap_text(title_text, width, TINY_PT)), loc="left", size=TINY_PT, color=DARK_GREY)
        is_bold = _is_best(table, column) & (table[column].nunique() > 1)
        cells = rows.select_shown(zip(table["config"], colours, is_bold, strict=True), offset=-6)
        for (value, *interval), ((config, colour, bold), y) in zip(estimates, cells, strict=True):
            text = style.format_value(value, number_format)
            panel.draw_interval((0, value), y, colour, width=6, alpha=0.65)
            panel.draw_interval(interval, y, BLACK, width=0.9, alpha=1)
            panel.draw_text(0, y, text, (0, 11), **build_text_properties(SMALL_PT, BLACK, bold=bold))
            chart.add_alt_text(config, [f"{title_text} {text}"])
    chart.cursor += 8


def _add_aligned_panel(rows: Rows, left: float) -> Panel:
    """Add a panel with the size and the y limits of `rows`, at the x coordinate `left`."""
    rows.chart.cursor -= rows.size[1]
    panel = Panel(rows.chart, left, *rows.size)
    panel.set(ylim=rows.get_ylim(), yticks=[])
    rows.callbacks.connect("ylim_changed", lambda axes: panel.set_ylim(axes.get_ylim()))
    return panel
