"""Decision rules (non-inferiority, budget, gate), and costs under other prices, failure costs or cascades."""

from typing import Any

import numpy as np
import pandas as pd

from ecet.errors import Unavailable
from ecet.figures import phrases
from ecet.figures.builtin import pareto
from ecet.figures.captions import describe_cost, describe_ratio, describe_resource, describe_seconds, metric_name
from ecet.figures.chart import Chart, build_circle_keys, build_dashed_key, editable
from ecet.figures.look import BLACK, DARK_GREY, GREY, Localizable, Look
from ecet.figures.phrases import VERDICT_KEYS, describe_config_counts, get_estimates, join_messages, list_rows
from ecet.figures.rows import Rows, RowText
from ecet.figures.scales import Scale
from ecet.localization.catalog import Message
from ecet.policy.cascades import STEPS
from ecet.statistics.metrics import describe_quantity, get_number_style

# The failure cost axis extends by this factor beyond the first and the last breakpoint.
_BREAKPOINT_PADDING = 5
_MIN_HEADLINE_SAVING = 0.01


@editable
def plot_pick(pick: pd.DataFrame, look: Look) -> Chart:
    """Plot `Recommendation.table` or the table of `pick`: each config's saving and success against the best."""
    table = look.sort_rows(pareto.assign_status(pick), "cost")
    table.loc[table["feasible"] & ~table["within_budget"], "status"] = "over_budget"
    margin, best = table["margin"][0], table["config"][table["best"]]
    if best.empty:
        raise Unavailable(Message("figures.nothing.none_within"))
    failure_cost = look.answer.failure_cost_usd if look.answer else None
    uses_margin = failure_cost is None
    table["total_cost"] = table["cost"] + (failure_cost or 0) * (1 - table["success_rate"])
    headline = pareto.describe_only_eligible(table) or _build_pick_headline(table, look, failure_cost)
    subtitle_key = "choosing.pick.subtitle" if table["eligible"].all() else "choosing.pick.limited"
    chart = Chart(look, headline, Message(subtitle_key, best=best.item()))
    chart.headline_configs.add(best.item())
    if look.answer and look.answer.is_incomplete:
        chart.caution(Message("choosing.pick.incomplete"))
    # An answer's intervals are posterior, and can pass a config that the paired test behind `safe` does not.
    level = (1 + table["confidence"].iloc[0]) / 2 if "confidence" in table else None
    if uses_margin:
        labels = ("likely", "less_likely") if level else ("passes", "fails")
        keys = build_circle_keys(*(Message(f"choosing.pick.{label}", level=level) for label in labels))
        chart.key([*keys, build_dashed_key(Message("choosing.pick.margin", margin=margin))])
    config_count = len(table)
    if config_count > look.most_rows:  # The cheapest rows would be mostly dominated configs.
        is_named = table["config"].isin([*chart.headline_configs, *look.highlight])
        table = table[table["on_front"] | table["non_inferior"] | is_named]
    printed = [_describe_trade_off(row, uses_margin) for row in list_rows(table)]
    is_marked = table["picked"] & (not look.pick)
    rows = Rows(chart, table["config"], printed, highlighted=is_marked, tail_count=0, total_count=config_count)
    rows.draw_threshold(0, DARK_GREY, "-")
    if uses_margin:
        rows.draw_threshold(-margin)
    is_filled = table["non_inferior" if uses_margin else "eligible"]
    rows.draw_estimates(table["config"], get_estimates(table, "difference"), hollow=~is_filled)
    rows.x_axis("points", Message("choosing.success_gap"))
    if level is None:
        return chart.finish(table, "paired", [Message("choosing.pick.note")])
    return chart.finish(table, "posterior", [Message("choosing.pick.bound", one_sided=level)] if uses_margin else [])


def _build_pick_headline(table: pd.DataFrame, style: Look, failure_cost: float | None) -> Message:
    """Describe the marked pick, or without one the row that `table` selects."""
    marked_rows = list_rows(table[table["config"] == style.pick])
    row = (marked_rows or list_rows(table[table["picked"]]))[0]
    kind = style.pick_kind if marked_rows else "likeliest" if "confidence" in table else "safe"
    subject = Message(f"choosing.subject.{kind}", config=row.config)
    if failure_cost is not None:
        total = describe_cost(row.total_cost, row.cost_measure)
        return Message("choosing.pick.by_total", who=subject, price=failure_cost, cost=total)
    cheaper = table[table["eligible"] & (table["cost"] < row.cost)]
    is_proven = row.non_inferior and kind != "best_guess"
    if row.best:
        variant = "cheapest" if cheaper.empty else "top" if cheaper["non_inferior"].any() else "only_best"
    elif row.saving >= _MIN_HEADLINE_SAVING:
        variant = "cheaper" if is_proven else "bolder"
    else:
        variant = "cheapest_proven" if is_proven and not cheaper["non_inferior"].any() else "other"
    fields = {"margin": row.margin, "saving": row.saving, "risk": row.risk}
    return Message(f"choosing.pick.{variant}", who=subject, spent=describe_resource(row.cost_measure), **fields)


def _describe_trade_off(row: Any, uses_margin: bool) -> list[Message]:
    cost = describe_cost(row.cost, row.cost_measure)
    if row.status not in pareto.ELIGIBLE_STATUSES:
        return [cost] if row.status == "no_cost" else [pareto.describe_status(row), cost]
    if not uses_margin:
        return [describe_cost(row.total_cost, row.cost_measure), Message("choosing.pick.total")]
    if row.best:
        return [Message("choosing.pick.best"), cost]
    if row.saving > 0:
        return [Message("choosing.pick.saves", saving=row.saving), Message("choosing.pick.risks", risk=row.risk)]
    key = "choosing.pick.higher_cost" if row.saving > -1 else "choosing.pick.much_higher_cost"
    return [Message(key, share=-row.saving, ratio=1 - row.saving), cost]


@editable
def plot_budget(budgets: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `best_within_budget`: the budget range in which each config has the highest success."""
    table = pareto.assign_status(budgets)
    measure, budget, front = table["cost_measure"].iloc[0], table["budget"].iloc[0], table[table["on_front"]]
    chart = Chart(look, _build_budget_headline(table, budget, measure), Message("choosing.budget.subtitle"))
    pareto.add_unknown_caveats(chart, table)
    phrases.add_answer_caveat(chart, table["config"][table["picked"]])
    if not np.isnan(budget):
        chart.key([build_dashed_key(Message("choosing.budget.key", budget=describe_cost(budget, measure)))])
    printed: list[RowText] = [
        [look.format_value(rate, "percent"), Message("choosing.budget.from", cost=describe_quantity(cost, measure))]
        for rate, cost in zip(front["success_rate"], front["cost"], strict=True)
    ]
    rows = Rows(chart, front["config"], printed, header=metric_name("success_rate"))
    for row, y in rows.select_shown(list_rows(front)):
        rows.draw_interval((row.cost, row.budget_to), y, look.colours[row.config], width=7, alpha=0.45)
        rows.draw_config_marker(row.cost, y, row.config, size=8.5)
    if not np.isnan(budget):
        rows.draw_threshold(budget)
    rows.x_axis(get_number_style(measure), Message("choosing.budget.axis", measure=metric_name(measure)), pad=0.12)
    leaders = list_rows(table[table["picked"]])
    notes = [Message("choosing.budget.probability", config=row.config, share=row.pick_probability) for row in leaders]
    return chart.finish(table, notes=notes)


def _build_budget_headline(table: pd.DataFrame, budget: float, measure: str) -> Message:
    budget_text, picked = describe_cost(budget, measure), list_rows(table[table["picked"]])
    if not picked:
        min_cost = pareto.select_eligible(table)["cost"].min()
        return Message("choosing.budget.none", budget=budget_text, cost=describe_quantity(min_cost, measure))
    key = "choosing.budget.unlimited" if np.isnan(budget) else "choosing.budget.within"
    return pareto.describe_only_eligible(table) or pareto.describe_config(key, picked[0], budget=budget_text)


@editable
def plot_gate(gate: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `gate`: each design's paired success difference from a simpler design."""
    chart = Chart(look, _build_gate_headline(gate), Message("choosing.gate.subtitle", first=gate["simpler"].iloc[0]))
    phrases.add_answer_caveat(chart, gate["keep"].tail(1))
    chart.key(build_circle_keys(Message("choosing.gate.decided"), Message("choosing.gate.undecided")))
    printed: list[RowText] = [
        [look.format_value(row.difference, "points"), _describe_gate_reason(row)] for row in list_rows(gate)
    ]
    rows = Rows(chart, gate["config"], printed)
    rows.draw_threshold(0, DARK_GREY, "-")
    rows.draw_estimates(gate["config"], get_estimates(gate, "difference"), hollow=gate["verdict"] == "undecided")
    rows.x_axis("points", Message("choosing.success_gap"))
    notes = [Message("choosing.gate.untested")] if gate["why"].str.endswith("_wins").any() else []
    return chart.finish(gate, "paired", notes)


def _build_gate_headline(gate: pd.DataFrame) -> Message:
    last_row, adopted = list_rows(gate)[-1], list_rows(gate[gate["keep"] == gate["config"]])
    if not last_row.within_limits:
        return Message("choosing.gate.none_within")
    if not adopted:
        return Message("choosing.gate.simplest", config=last_row.keep)
    return Message(f"choosing.gate.kept.{adopted[-1].why}", config=adopted[-1].config, simpler=adopted[-1].simpler)


def _describe_gate_reason(row: Any) -> Message:
    wins = [Message(f"choosing.loss.{name}") for name in row.simpler_wins_on.split()]
    return Message(f"choosing.gate.why.{row.why}", wins=wins and join_messages(wins), simpler=row.simpler)


@editable
def plot_break_even(break_even: pd.DataFrame, look: Look) -> Chart:
    """Plot the price multiplier at which each config's cost per success equals the baseline's."""
    table = look.sort_rows(break_even, "price_factor", ascending=False)
    chart = Chart(look, _build_break_even_headline(table), Message("choosing.break_even.subtitle"))
    phrases.add_pair_tasks_caveat(chart, table)
    chart.key([*VERDICT_KEYS, build_dashed_key(Message("choosing.break_even.today"))])
    has_prices = table["break_even_input"].between(0, np.inf, "neither").any()
    header = Message("choosing.break_even.header") if has_prices else ""
    rows = Rows(chart, table["config"], list(map(_describe_price_factor, list_rows(table))), header=header)
    rows.draw_threshold(1)
    rows.draw_estimates(table["config"], get_estimates(table, "price_factor"), hollow=table["verdict"] == "undecided")
    rows.x_axis("times", Message("choosing.break_even.axis"), log=True)
    return chart.finish(table, "paired")


def _build_break_even_headline(table: pd.DataFrame) -> Message:
    first_row, verdicts = list_rows(table)[0], table["verdict"][table["price_factor"].notna()]
    if len(table) == 1 and 0 < first_row.price_factor < np.inf:
        fields = {"config": first_row.config, "other": first_row.other, "change": abs(first_row.price_factor - 1)}
        return Message(f"choosing.break_even.one.{first_row.verdict}", **fields)
    counts = {verdict: int((verdicts == verdict).sum()) for verdict in ("worse", "better", "undecided")}
    clauses = describe_config_counts("choosing.break_even.count", counts)
    return Message("choosing.break_even.headline", other=first_row.other, parts=clauses)


def _describe_price_factor(row: Any) -> list[Message]:
    if np.isnan(factor := row.price_factor):
        return [Message("common.unknown")]
    variant = "open" if row.verdict == "undecided" else "cut" if factor < 1 else "room"
    if variant != "open" and factor in (0, np.inf):
        variant = "any" if factor else "never"
    lines = [Message("choosing.times", ratio=factor), Message(f"choosing.break_even.{variant}", change=abs(factor - 1))]
    if 0 < factor < np.inf and not np.isnan(row.break_even_input):
        lines.append(Message("choosing.break_even.prices", input=row.break_even_input, output=row.break_even_output))
    return lines


@editable
def plot_failure_cost(winners: pd.DataFrame, failure_cost_usd: float | None, look: Look) -> Chart:
    """Plot the table of `cheapest_by_failure_cost`, with a line at `failure_cost_usd` if it is set."""
    segments, price = list_rows(winners), np.nan if failure_cost_usd is None else failure_cost_usd
    # The headline is about the winner at the given price, or else about the pick if it wins at any price.
    at_price = [row for row in segments if row.from_usd <= price < row.to_usd]
    featured = at_price or [row for row in segments if row.config == look.pick]
    if len(segments) == 1:
        headline = Message("choosing.failure.always", config=segments[0].config)
    elif featured:
        prices = look.format_value(price, "price") if at_price else _describe_price_range(featured[0])
        headline = Message("choosing.failure.when", config=featured[0].config, prices=prices)
    else:
        headline = Message("choosing.failure.changes", first=segments[0].config, last=segments[-1].config)
    chart = Chart(look, headline, Message("choosing.failure.subtitle"))
    if not featured and look.pick and look.answer and look.answer.failure_cost_usd is None:
        subject = Message(f"choosing.subject.{look.pick_kind}", config=look.pick)
        chart.caution(Message("choosing.failure.other_rule", who=subject, margin=look.answer.margin))
    else:
        phrases.add_answer_caveat(chart, [row.config for row in featured or segments])
    if failure_cost_usd:
        chart.key([build_dashed_key(Message("choosing.failure.key", price=failure_cost_usd))])
    bounds = [value for value in [*winners["from_usd"], price] if value > 0] or [segments[0].cost_usd or 1.0]
    scale = Scale.fit_values([min(bounds) / _BREAKPOINT_PADDING, max(bounds) * _BREAKPOINT_PADDING], "price", log=True)
    printed = [[_describe_price_range(row), Message("choosing.success", rate=row.success_rate)] for row in segments]
    rows = Rows(chart, winners["config"], printed)
    for row, y in rows.select_shown(segments):
        rows.draw_interval((row.from_usd, row.to_usd), y, look.colours[row.config], width=8, alpha=0.8)
    rows.draw_reference_line(x=failure_cost_usd or None, colour=BLACK)
    rows.x_axis(scale, Message("choosing.failure.axis"))
    return chart.finish(winners, notes=[Message("choosing.failure.note")])


def _describe_price_range(row: Any) -> Message:
    variants = ("any", "over") if np.isinf(row.to_usd) else ("under", "between")
    return Message(f"choosing.failure.{variants[row.from_usd > 0]}", low=row.from_usd, high=row.to_usd)


@editable
def plot_cascades(cascades: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `cascades`: each cascade's cost as a multiple of the best single config's."""
    orders = list_rows(cascades)
    chosen, single = (list_rows(cascades[cascades[column]])[0] for column in ("chosen", "single"))
    chart = Chart(look, _build_cascades_headline(chosen, single.first), Message("choosing.cascades.subtitle"))
    printed = list(map(_describe_cascade, orders))
    rows = Rows(chart, list(map(_build_cascade_label, orders)), printed, highlighted=cascades["chosen"])
    rows.draw_threshold(1)
    rows.draw_bars(0, cascades["cost_ratio"], [look.colours[order.first] if order.single else GREY for order in orders])
    for order, y in rows.select_shown(orders):
        rows.draw_interval((order.cost_ratio_low, order.cost_ratio_high), y, BLACK, width=1.2, alpha=1)
    label = Message("choosing.cascades.axis", spent=describe_resource(single.cost_measure))
    rows.x_axis("times", label, log=False, zero=True)
    return chart.finish(cascades, "paired", [Message("choosing.cascades.held_out", choosing=chosen.n_choosing)])


def _build_cascades_headline(chosen: Any, single_config: str) -> Message:
    if chosen.single:
        return Message("choosing.cascades.none", single=single_config)
    if chosen.latency_p95_s > chosen.max_p95_s:
        p95, limit = describe_seconds(chosen.latency_p95_s), describe_seconds(chosen.max_p95_s)
        return Message("choosing.cascades.too_slow", p95=p95, limit=limit)
    variant = "saves" if chosen.cost_ratio_high < 1 else "higher_cost" if chosen.cost_ratio_low > 1 else "open"
    verdict = "better" if chosen.difference_low > 0 else "worse" if chosen.difference_high < 0 else "undecided"
    success, resource = Message(f"choosing.cascades.success.{verdict}"), describe_resource(chosen.cost_measure)
    change = abs(1 - chosen.cost_ratio)
    return Message(f"choosing.cascades.{variant}", single=single_config, change=change, spent=resource, success=success)


def _build_cascade_label(order: Any) -> Localizable:
    label: Localizable = Message("choosing.cascades.single", config=order.first) if order.single else order.first
    for step in STEPS[1:]:
        if isinstance(config := getattr(order, step), str):
            label = Message("choosing.cascades.then", before=label, config=config)
    return label


def _describe_cascade(order: Any) -> list[Message]:
    cost = describe_cost(order.cost, order.cost_measure) if order.single else describe_ratio(order.cost_ratio)
    lines = [cost, Message("choosing.success", rate=order.success_rate)]
    if not np.isnan(order.latency_p95_s):
        lines.append(Message("choosing.p95", value=describe_seconds(order.latency_p95_s)))
    return lines
