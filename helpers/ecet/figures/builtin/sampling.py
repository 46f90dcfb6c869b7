"""Sampling error: interval width and coverage, required sample sizes, wrong selections, and the savings of a race."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ecet.errors import Unavailable
from ecet.figures import phrases
from ecet.figures.captions import describe_resource, is_higher_better, metric_name
from ecet.figures.chart import Chart, Key, build_circle_keys, build_dashed_key, editable
from ecet.figures.footer import get_confidence
from ecet.figures.labels import curves
from ecet.figures.look import BLACK, BLUE, GREY, GRID_COLOUR, NAVY, RED, TINY_PT, Look
from ecet.figures.panels import plane
from ecet.figures.phrases import format_estimate, get_estimates, get_unique_value, list_rows
from ecet.figures.rows import Rows, RowText
from ecet.figures.scales import Scale
from ecet.localization.catalog import Message
from ecet.statistics.estimation import select_known_rows
from ecet.statistics.metrics import describe_quantity, get_number_style

_METHOD_LABELS = {method: Message(f"figures.method.{method}") for method in ("auto", "percentile")}
_SELECTION_RULES = ("point_estimate", "non_inferiority")
_MAX_PLAN_PAIRS = 6


@editable
def plot_methods(default: pd.DataFrame, percentile: pd.DataFrame, look: Look) -> Chart:
    """Plot one metric's rows of `estimate` with `method="auto"` and with `method="percentile"`."""
    metric, known = get_unique_value(default, "metric"), select_known_rows(default)
    number_format = get_number_style(get_unique_value(percentile, "metric"))
    configs = look.sort_rows(default, "value", ascending=not is_higher_better(metric))["config"]
    estimates = [get_estimates(table.set_index("config").loc[configs]) for table in (default, percentile)]
    printed = [
        format_estimate(look, auto, number_format) + format_estimate(look, [auto[0], *bounds], number_format)[1:]
        for auto, (_, *bounds) in zip(*estimates, strict=True)
    ]
    subtitle = Message("figures.methods.subtitle", metric=metric_name(metric))
    chart = Chart(look, _build_methods_headline(*estimates), subtitle)
    # Values may differ by orders of magnitude, which would shrink every interval to a point on an absolute axis.
    if is_relative := number_format != "percent" and known["value"].between(0, np.inf, inclusive="neither").all():
        estimates = [array / array[:, :1] for array in estimates]
    chart.key(build_circle_keys(*_METHOD_LABELS.values()))
    rows = Rows(chart, configs, printed)
    rows.draw_estimates(configs, estimates[0], offset=5)
    rows.draw_estimates(configs, estimates[1], hollow=True, offset=-5)
    if is_relative:
        rows.draw_threshold(1, GREY)
        rows.x_axis("times", Message("figures.methods.relative"), log=False)
    else:
        rows.x_axis(number_format, metric_name(metric))
    return chart.finish(known, "default")


def _build_methods_headline(default: np.ndarray, percentile: np.ndarray) -> Message:
    with np.errstate(invalid="ignore", divide="ignore"):
        default_widths, percentile_widths = (array[:, 2] - array[:, 1] for array in (default, percentile))
        ratios = default_widths / percentile_widths
    if collapsed_count := int(((percentile_widths == 0) & (default_widths > 0)).sum()):
        return Message("figures.methods.collapsed", configs=collapsed_count)
    ratios = ratios[np.isfinite(ratios) & (ratios > 0)]
    if not len(ratios):
        raise Unavailable(Message("missing.too_few_tasks"))
    change = np.median(ratios) - 1
    variant = "alike" if abs(change) < 0.02 else "wider" if change > 0 else "narrower"
    return Message(f"figures.methods.{variant}", change=round(abs(change), 2))


@editable
def plot_coverage(studies: pd.DataFrame, look: Look) -> Chart:
    """Plot one config's rows of `interval_coverage`: each study's interval against the true value."""
    metric, config = get_unique_value(studies, "metric"), get_unique_value(studies, "config")
    true_value, study_count = studies["truth"].iloc[0], studies["study"].nunique()
    number_format = get_number_style(metric)
    if not np.isfinite(true_value):
        raise Unavailable(Message("missing.no_success" if np.isinf(true_value) else "missing.too_many_unknown"))
    headline = Message("figures.coverage.headline", studies=study_count, **studies.groupby("method")["covers"].sum())
    chart = Chart(look, headline, Message("figures.coverage.subtitle", confidence=get_confidence(look, studies)))
    truth_key = build_dashed_key(Message("figures.coverage.truth", value=describe_quantity(true_value, metric)))
    hit_key = Key(Message("figures.coverage.hit"), GREY, "", line="-")
    chart.key([truth_key, hit_key, Key(Message("figures.coverage.miss"), RED, "x", line="-")])
    x, is_log = Scale(0.2, study_count + 0.8, "count"), bool(number_format != "percent" and true_value > 0)
    y = Scale.fit_values([*studies["value"], true_value], number_format, bounds=studies[["low", "high"]], log=is_log)
    for method, label in _METHOD_LABELS.items():
        rows = studies[studies["method"] == method].sort_values(["value", "study"])
        title = Message("figures.coverage.panel", method=label, share=rows["covers"].mean(), metric=metric_name(metric))
        panel = plane(chart, x, y, Message("figures.coverage.axis"), title, height=115)
        width = min(2.0, 0.55 * panel.size[0] / study_count)
        for position, row in enumerate(rows.itertuples(), 1):
            panel.draw_line(position, (row.low, row.high), GREY if row.covers else RED, linewidth=width)
            panel.draw_markers(position, np.nan if row.covers else row.value, RED, "x", size=4.5)
        panel.draw_reference_line(y=true_value, colour=BLACK)
    size = Message("figures.coverage.size", studies=study_count, tasks=studies["n_tasks"].max(), config=config)
    return chart.finish(study=size)


@editable
def plot_plan(plan: pd.DataFrame, look: Look) -> Chart:
    """Plot the current and the required task count of the pairs in `plan` that need the fewest tasks."""
    shown = plan.sort_values("tasks_needed", kind="stable").head(_MAX_PLAN_PAIRS)
    pairs = list_rows(shown)
    if np.isinf((nearest := pairs[0]).tasks_needed):
        raise Unavailable(Message("figures.nothing.no_gap"))
    key = "choosing.plan.one" if len(plan) == 1 else "choosing.plan.nearest"
    subtitle = Message("choosing.plan.subtitle", power=nearest.power, metric=metric_name(nearest.metric))
    chart = Chart(look, Message(key, needed=nearest.tasks_needed, now=nearest.n_tasks, pairs=len(plan)), subtitle)
    phrases.add_pair_tasks_caveat(chart, shown)
    chart.key(build_circle_keys(Message("choosing.plan.needed"), Message("choosing.plan.now")))
    names = [Message("figures.pair", config=pair.config, other=pair.other) for pair in pairs]
    rows = Rows(chart, names, list(map(_describe_sample_size, pairs)), total_count=len(plan))
    rows.draw_changes(shown["config"], shown[["n_tasks"]].to_numpy(float), shown[["tasks_needed"]].to_numpy(float))
    rows.x_axis("count", Message("choosing.plan.axis"), zero=True)
    has_costs = np.isfinite(shown["tasks_cost_usd"]).any()
    return chart.finish(shown, notes=[Message("choosing.plan.note")] if has_costs else [])


def _describe_sample_size(pair: Any) -> list[Message]:
    if np.isinf(pair.tasks_needed):
        return [Message("table.better_buy.neither")]
    lines = [Message("choosing.plan.tasks", count=pair.tasks_needed)]
    if not np.isnan(pair.tasks_cost_usd):
        lines.append(Message("choosing.plan.more", cost=pair.tasks_cost_usd))
    if np.isfinite(pair.trials_needed):
        key = "choosing.plan.trials" if np.isnan(pair.trials_cost_usd) else "choosing.plan.trials_for"
        lines.append(Message(key, count=pair.trials_needed, cost=pair.trials_cost_usd))
    return lines


@editable
def plot_repeats(repeats: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `repeat_experiment`: each selection rule's error rate and mean overspend, by task count."""
    sizes, first_row = np.unique(repeats["n_tasks"]), list_rows(repeats)[0]
    point, careful = tables = [repeats[repeats["rule"] == rule].sort_values("n_tasks") for rule in _SELECTION_RULES]
    errors = np.array([table["wrong_share"] for table in tables])
    variant = "never" if not errors.any() else "headline" if len(sizes) > 1 else "one_size"
    rates = {"point_from": errors[0, 0], "point": errors[0, -1], "careful_from": errors[1, 0], "careful": errors[1, -1]}
    headline = Message(f"choosing.repeats.{variant}", few=sizes[0], many=sizes[-1], **rates)
    subtitle = Message("choosing.repeats.subtitle", config=first_row.right_config, margin=first_row.margin)
    # `curves` draws configs, so the rules are added to the configs in the style.
    names = [look.format_text(Message(f"choosing.repeats.{rule}")) for rule in _SELECTION_RULES]
    colours, markers = {**look.colours, names[0]: RED, names[1]: BLUE}, {**look.markers, names[0]: "s", names[1]: "o"}
    chart = Chart(replace(look, colours=colours, markers=markers), headline, subtitle)
    x = Scale.fit_values(sizes, "count", log=sizes[-1] >= 8 * sizes[0], pad=0.03)
    for column in ("wrong_share", "overspend"):
        series = {name: (table["n_tasks"], table[column]) for name, table in zip(names, tables, strict=True)}
        y = Scale.fit_values([*repeats[column], 0.05], "percent", zero=True)
        curves(chart, series, x, y, Message("choosing.repeats.axis"), Message(f"choosing.repeats.{column}"), height=140)
    note = Message("choosing.repeats.unsafe", point=point["unsafe_share"].max(), careful=careful["unsafe_share"].max())
    size = Message("choosing.repeats.study", repeats=first_row.repeats, tasks=look.n_tasks)
    return chart.finish(study=size, notes=[note])


@editable
def plot_race(savings: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `race_savings`: each config's trial count and cost, in the race and in the full grid."""
    look = look.drop_per_thousand()
    table, first_row = look.sort_rows(savings, "n_trials", ascending=False), list_rows(savings)[0]
    table = table.sort_values("known", kind="stable", ignore_index=True)  # Truncation must keep the raced configs.
    variant, measure = "replayed" if first_row.replayed else "raced", first_row.cost_measure
    costs, is_known = table[["cost", "grid_cost"]], table["known"]
    cost, grid_cost = (column.sum() for _, column in costs.dropna().items())
    cost_share = cost / (grid_cost or np.nan)
    price = Message(f"choosing.race.price.{variant}", share=cost_share, grid=describe_quantity(grid_cost, measure))
    totals = {"trials": table["n_trials"][~is_known].sum(), "grid_trials": table["grid_trials"][~is_known].sum()}
    subtitle = Message(f"choosing.race.subtitle.{variant}", cost=describe_quantity(cost, measure), **totals)
    chart = Chart(look, _build_race_headline(table, price), subtitle)
    if unpriced := list(table["config"][costs.isna().any(axis=1)]):
        chart.caution(Message("choosing.race.unpriced", configs=unpriced))
    phrases.add_answer_caveat(chart, table["config"][table["picked"]])
    keys = [Key(Message("choosing.race.bought"), NAVY), Key(Message("choosing.race.saved"), GRID_COLOUR)]
    chart.key([*keys, Key(Message("choosing.race.known_key"), GREY)] if is_known.any() else keys)
    printed: list[RowText] = [
        [Message("choosing.race.known")]
        if known
        else [" / ".join(look.format_value(value, get_number_style(measure)) for value in row)]
        for row, known in zip(costs.to_numpy(), is_known, strict=True)
    ]
    header = Message("choosing.race.header", spent=describe_resource(measure))
    rows = Rows(chart, table["config"], printed, header=header, tail_count=0, min_row_height=17)
    rows.draw_bars(0, table["grid_trials"], GRID_COLOUR, height=11)
    rows.draw_bars(0, table["n_trials"], np.where(is_known, GREY, NAVY), height=11)
    max_trials = table["grid_trials"].max()
    for trials, y in rows.select_shown(table["n_trials"]):
        shift, colour, alignment = (3, BLACK, "left") if trials < 0.75 * max_trials else (-3, "white", "right")
        text = look.format_value(trials, "count")
        rows.draw_text(trials, y, text, (shift, 0), size=TINY_PT, color=colour, ha=alignment)
    rows.x_axis(Scale(0, max_trials, "count"), Message("choosing.race.axis"))
    return chart.finish(None if first_row.replayed else table, notes=[Message(f"choosing.race.note.{variant}")])


def _build_race_headline(table: pd.DataFrame, price: Message) -> Message:
    race_pick, grid_pick = (list(table["config"][table[column]]) for column in ("picked", "grid_picked"))
    first_row, nobody = list_rows(table)[0], Message("choosing.race.nobody")
    if first_row.replayed and race_pick != grid_pick:
        return Message("choosing.race.differs", config=race_pick or nobody, other=grid_pick or nobody, price=price)
    if not race_pick:
        return Message("choosing.race.no_pick", price=price)
    if (table["n_trials"] == table["grid_trials"]).all():
        return Message("choosing.race.no_saving", config=race_pick)
    variant = "same" if first_row.replayed else "over" if first_row.finished else "unfinished"
    return Message(f"choosing.race.{variant}", config=race_pick, price=price)
