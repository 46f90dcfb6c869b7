"""Rankings on one metric: overall, by benchmark, by task scope, against a reference, and where they reverse."""

from collections import Counter

import numpy as np
import pandas as pd

from ecet.errors import Unavailable
from ecet.figures import captions, phrases
from ecet.figures.captions import build_metric_subtitle, format_metric_inline, interval_kind, metric_name
from ecet.figures.chart import Chart, Key, build_circle_keys, editable
from ecet.figures.look import BLACK, DARK_GREY, GREY, LIGHT_GREY, Localizable, Look
from ecet.figures.phrases import format_estimate, get_estimates, get_unique_value, list_rows, summarise_configs
from ecet.figures.rows import Rows, RowText
from ecet.figures.scales import Scale
from ecet.localization.catalog import Message
from ecet.statistics.comparisons import against
from ecet.statistics.estimation import select_known_rows
from ecet.statistics.metrics import METRICS, describe_quantity, get_number_style, get_unit
from ecet.statistics.task_selection import MIN_RELIABLE_TASKS

# The vertical distance between two configs within a benchmark's row, in points.
_CONFIG_SPACING = 5.5
_MAX_PAIRS = 10
_MAX_REVERSALS = 6


@editable
def plot_leaderboard(estimates: pd.DataFrame, pairs: pd.DataFrame, look: Look) -> Chart:
    """Plot one metric's rows of `estimate` and `compare`. Name a leader only if it beats every other config."""
    look, estimates = look.select_finalists(estimates)
    metric, known = get_unique_value(estimates, "metric"), select_known_rows(estimates)
    table, number_format = _sort_for_display(look, estimates, metric), get_number_style(metric)
    ranking = _sort_best_first(known, metric)
    best, verdicts = ranking.iloc[0], _get_verdicts_against_leader(ranking, pairs[pairs["metric"] == metric])
    headline = _build_leaderboard_headline(look, ranking, verdicts, has_unknown=len(known) < len(table))
    chart = Chart(look, headline, build_metric_subtitle(metric))
    if undecided := list(verdicts.index[verdicts == "undecided"]):
        chart.key([Key(Message("figures.leaderboard.hollow", config=best["config"]), marker="o", hollow=True)])
    printed = [format_estimate(look, estimate, number_format) for estimate in get_estimates(table)]
    if look.is_raced:
        for lines, task_count in zip(printed, table["n_tasks"], strict=True):
            lines[1:] = [Message("frame.tasks", most=task_count)]
    rows = Rows(chart, table["config"], printed, tail_count=3 if "worst" in headline.values else 0)
    rows.draw_estimates(table["config"], get_estimates(table), hollow=table["config"].isin(undecided))
    notes = [Message("figures.holm")] if undecided else []
    if metric == "density":
        rows.draw_threshold(1, DARK_GREY)
        notes.insert(0, Message("figures.leaderboard.reference"))
    rows.x_axis(number_format, metric_name(metric), zero=number_format != "percent")
    return chart.finish(known, interval_kind(metric, look.method), notes)


@editable
def plot_density(estimates: pd.DataFrame, pairs: pd.DataFrame, look: Look) -> Chart:
    """Plot the leaderboard of `density`, whose text describes length and never quality."""
    return plot_leaderboard(estimates[estimates["metric"] == "density"], pairs, look)


def _sort_best_first(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    ascending = [not captions.is_higher_better(metric), True]
    return table.dropna(subset="value").sort_values(["value", "config"], ascending=ascending)


def _sort_for_display(style: Look, table: pd.DataFrame, metric: str) -> pd.DataFrame:
    return style.sort_rows(table, "value", ascending=not captions.is_higher_better(metric))


def _get_verdicts_against_leader(ranking: pd.DataFrame, pairs: pd.DataFrame) -> pd.Series:
    """Return each other config's verdict against the first of `ranking`. A pair not in `pairs` is undecided."""
    leader = ranking["config"].iloc[0]
    others = ranking[ranking["config"] != leader]
    pairs = against(pairs[(pairs["config"] == leader) | (pairs["other"] == leader)], leader)
    verdicts = pairs.set_index("config")["verdict"].reindex(others["config"]).fillna("undecided")
    # An infinite value means that the config never passed.
    return verdicts.mask(np.isinf(others["value"].to_numpy()), "worse")


def _build_leaderboard_headline(
    style: Look, ranking: pd.DataFrame, verdicts: pd.Series, *, has_unknown: bool
) -> Message:
    metric, finite = ranking["metric"].iloc[0], list_rows(ranking[np.isfinite(ranking["value"])])
    if not finite:
        raise Unavailable(Message("missing.no_success"))
    best, worst = finite[0], finite[-1]
    name_has_unit, number_format = get_unit(metric) in ("tokens", "chars", "usd"), get_number_style(metric)
    value, high = (
        style.format_value(row.value, number_format) if name_has_unit else describe_quantity(row.value, metric)
        for row in (best, worst)
    )
    fields = {"config": best.config, "metric": format_metric_inline(style, metric), "value": value}
    if verdicts.empty:
        return Message("figures.leaderboard.alone", **fields | {"metric": metric_name(metric)})
    # A pair compared on other tasks than the estimates can contradict their order.
    if better := list(verdicts.index[verdicts == "better"]):
        return Message("figures.leaderboard.overturned", rivals=summarise_configs(better), **fields)
    if undecided := list(verdicts.index[verdicts == "undecided"]):
        if len(undecided) == 1:
            return Message("figures.leaderboard.two_close", rival=undecided[0], **fields)
        # If the undecided configs would fill the chart, their count cannot be read from it.
        if len(undecided) >= style.most_rows - 1 and best.value != worst.value:
            return Message("figures.leaderboard.range", worst=worst.config, high=high, **fields)
        if undecided == list(verdicts.index[: len(undecided)]):
            return Message("figures.leaderboard.top_close", count=1 + len(undecided), metric=fields["metric"])
        return Message("figures.leaderboard.some_close", count=len(undecided), **fields)
    variant = "decided_among_known" if has_unknown else "decided"
    return Message(f"figures.leaderboard.{variant}", leads=Message(f"figures.leads.{metric}"), **fields)


@editable
def plot_benchmarks(estimates: pd.DataFrame, look: Look) -> Chart:
    """Plot one metric's rows of `estimate(by="benchmark")`."""
    metric, known = get_unique_value(estimates, "metric"), select_known_rows(estimates)
    if estimates["benchmark"].nunique() < 2:
        raise Unavailable(Message("missing.one_benchmark"))
    number_format, groups = get_number_style(metric), dict(list(estimates.groupby("benchmark")))
    # In a race, a config with very few of a benchmark's tasks would otherwise lead it by sampling noise.
    min_tasks = MIN_RELIABLE_TASKS if look.is_raced else 0
    leaders = [_select_observed_leaders(group, metric, min_tasks) for group in groups.values()]
    headline, notes = _build_benchmarks_headline(look, known, leaders, metric), [Message("figures.benchmarks.size")]
    if look.is_raced:
        headline = Message("figures.benchmarks.apart", headline=headline)
        notes.append(Message("figures.benchmarks.raced", enough=min_tasks))
    chart = Chart(look, headline, build_metric_subtitle(metric))
    labelled = look.select_labelled(_sort_best_first(known, metric)["config"])
    labelled = list(look.sort_rows(pd.DataFrame({"config": labelled}), "config")["config"])
    keys = [Key(config, look.colours[config], look.markers[config]) for config in labelled]
    if unlabelled_count := known["config"].nunique() - len(labelled):
        keys.append(Key(Message("frame.grey", others=unlabelled_count), GREY, "."))
    chart.key(keys)
    printed = [
        [look.format_value(top["value"].max(), number_format), look.format_value(summarise_configs([*top["config"]]))]
        for top in leaders
    ]
    header, row_height = Message("figures.benchmarks.header"), _CONFIG_SPACING * len(keys) + 8
    rows = Rows(chart, list(map(str, groups)), printed, header=header, min_row_height=row_height)
    for group, top_y in rows.select_shown(groups.values(), _CONFIG_SPACING * (len(keys) - 1) / 2):
        step, is_labelled = _CONFIG_SPACING / rows.row_height, group["config"].isin(labelled)
        rows.draw_markers(group["value"][~is_labelled], top_y + step * len(labelled), GREY, size=3)
        for row in group[is_labelled].itertuples():
            y, is_highlighted = top_y + step * labelled.index(row.config), row.config in look.highlight
            rows.draw_interval((row.low, row.high), y, look.colours[row.config], width=3.5 if is_highlighted else 1.5)
            rows.draw_config_marker(row.value, y, row.config, size=8.5 if is_highlighted else 5.5)
    rows.x_axis(number_format, metric_name(metric))
    return chart.finish(known, interval_kind(metric, look.method), notes)


def _select_observed_leaders(table: pd.DataFrame, metric: str, min_tasks: int) -> pd.DataFrame:
    """Return the rows tied for the best value, among those with `min_tasks` tasks or else with the most tasks."""
    table = _sort_best_first(table, metric)
    table = table[table["n_tasks"] >= min(min_tasks, table["n_tasks"].max())]
    return table[np.isclose(table["value"], table["value"].iloc[0], rtol=1e-9, atol=0)] if len(table) else table


def _build_benchmarks_headline(style: Look, known: pd.DataFrame, leaders: list[pd.DataFrame], metric: str) -> Message:
    fields = {"metric": format_metric_inline(style, metric), "benchmarks": len(leaders)}
    if known["config"].nunique() == 1:
        low, high = (describe_quantity(value, metric) for value in known["value"].agg(["min", "max"]))
        return Message("figures.benchmarks.alone", low=low, high=high, **fields)
    wins = pd.Series([top["config"].iloc[0] for top in leaders if len(top) == 1]).value_counts()
    if wins.empty or (wins == wins.max()).sum() > 1:
        return Message("figures.benchmarks.no_leader", **fields)
    won_all_measured = wins.max() == (known["config"] == wins.idxmax()).sum()
    variant = "every" if wins.max() == len(leaders) else "every_measured" if won_all_measured else "leader"
    return Message(f"figures.benchmarks.{variant}", config=wins.idxmax(), wins=wins.max(), **fields)


@editable
def plot_task_scope(common: pd.DataFrame, own: pd.DataFrame, look: Look) -> Chart:
    """Plot one metric's rows of `estimate` with `tasks="common"` and with `tasks="own"`."""
    metric, number_format = get_unique_value(common, "metric"), get_number_style(get_unique_value(own, "metric"))
    select_known_rows(common)  # Raises Unavailable if every value is unknown.
    common = _sort_for_display(look, common, metric)
    own = own.set_index("config").loc[common["config"]].reset_index()
    if common["n_tasks"].equals(own["n_tasks"]):
        raise Unavailable(Message("missing.same_tasks"))
    before, after, shared_count = get_estimates(common), get_estimates(own), common["n_tasks"].max()
    # The headline reports the largest change among the configs whose two intervals are disjoint.
    is_changed = (before[:, 1] > after[:, 2]) | (before[:, 2] < after[:, 1])
    changes = (common["value"] - own["value"]).abs()
    changes /= 1 if METRICS[metric].is_rate else common["value"] + own["value"]
    headline = Message("figures.scope.same", metric=format_metric_inline(look, metric))
    if is_changed.any():
        row = own.assign(shared=common["value"]).loc[changes[is_changed].fillna(1).idxmax()]
        fields = {name: describe_quantity(row[name], metric) for name in ("shared", "value")}
        headline = Message("figures.scope.changed", config=row.config, **fields)
    chart = Chart(look, headline, build_metric_subtitle(metric))
    chart.key(build_circle_keys(Message("figures.scope.own"), Message("figures.scope.common", tasks=shared_count)))
    printed: list[RowText] = [
        [" → ".join(look.format_value(value, number_format) for value in values), Message("frame.tasks", most=count)]
        for *values, count in zip(common["value"], own["value"], own["n_tasks"], strict=True)
    ]
    rows = Rows(chart, common["config"], printed, header=Message("figures.scope.header"))
    rows.draw_changes(common["config"], before, after)
    rows.x_axis(number_format, metric_name(metric))
    return chart.finish(pd.concat([common, own]), interval_kind(metric, look.method))


@editable
def plot_paired(pairs: pd.DataFrame, look: Look) -> Chart:
    """Plot one metric's rows of `against(pairs, reference)`: differences for a rate, else ratios."""
    if pairs.empty:
        raise Unavailable(Message("missing.one_config"))
    look, metric, other = look.drop_per_thousand(), get_unique_value(pairs, "metric"), get_unique_value(pairs, "other")
    look, pairs = look.select_finalists(pairs, other)
    is_rate, table = METRICS[metric].is_rate, _sort_for_display(look, pairs, metric)
    names = ("higher", "lower") if captions.is_higher_better(metric) else ("lower", "higher")
    verdicts = table["verdict"].replace(["better", "worse"], names).where(table["value"].notna(), "unknown")
    number_format = "points" if is_rate else "times"
    counts = phrases.describe_config_counts("figures.verdict", Counter(sorted(verdicts)))
    headline = Message("figures.paired.headline", other=other, metric=format_metric_inline(look, metric), counts=counts)
    chart = Chart(look, headline, Message("figures.paired.subtitle", other=other, direction=captions.direction(metric)))
    phrases.add_pair_tasks_caveat(chart, table)
    threshold = 0 if is_rate else 1
    if ((verdicts == "undecided") & ((table["low"] > threshold) | (table["high"] < threshold))).any():
        chart.caution(Message("figures.paired.uncorrected"))
    chart.key(phrases.VERDICT_KEYS if (verdicts == "undecided").any() else [])
    printed = [format_estimate(look, estimate, number_format) for estimate in get_estimates(table)]
    if not is_rate:
        for lines, ratio in zip(printed, table["value"], strict=True):
            lines[0] = captions.describe_ratio(ratio)
    rows = Rows(chart, table["config"], printed, tail_count=0)
    rows.draw_threshold(threshold, DARK_GREY)
    rows.draw_estimates(table["config"], get_estimates(table), hollow=table["verdict"] == "undecided")
    rows.x_axis(number_format, Message(f"figures.paired.axis.{number_format}"), log=not is_rate)
    return chart.finish(table, "paired")


@editable
def plot_price_reversal(pairs: pd.DataFrame, look: Look) -> Chart:
    """Plot the list price ratio and the real cost ratio of the most reversed pairs of `price_reversals`."""
    pairs = pairs.assign(decided=pairs["verdict"] == "worse", per_task=pairs["metric"] == "cost_per_task_usd")
    pairs["price_ratio"] = pairs["list_price"] / pairs["other_list_price"]
    # The significant reversals come first, and cost per success is used unless only cost per task has any.
    order = {"decided": False, "reversed": False, "per_task": True, "value": False, "config": True, "other": True}
    pairs = pairs[np.isfinite(pairs["value"])].sort_values(list(order), ascending=list(order.values()))
    if pairs.empty:
        raise Unavailable(Message("missing.no_success"))
    first = list_rows(pairs)[0]
    table, per = pairs[pairs["metric"] == first.metric], Message(f"figures.reversal.{first.metric}")
    similar = table[(table["decided"] == first.decided) & (table["reversed"] == first.reversed)]
    shown, variant = similar.head(_MAX_REVERSALS), "decided" if first.decided else "open" if first.reversed else "none"
    fields = {"config": first.config, "other": first.other, "discount": 1 - first.price_ratio, "per": per}
    headline = Message(f"figures.reversal.{variant}", ratio=first.value, pairs=len(table), **fields)
    summary = Message(f"figures.reversal.count.{variant}", count=len(similar), pairs=len(table))
    chart = Chart(look.drop_per_thousand(), headline, Message("figures.reversal.subtitle", summary=summary))
    phrases.add_pair_tasks_caveat(chart, shown)
    chart.key(build_circle_keys(Message("figures.reversal.real", per=per), Message("figures.reversal.list")))
    printed: list[RowText] = [
        [Message("choosing.times", ratio=row.value), Message("figures.reversal.listed", ratio=row.price_ratio)]
        for row in list_rows(shown)
    ]
    names = [Message("figures.pair", config=row.config, other=row.other) for row in list_rows(shown)]
    rows = Rows(chart, names, printed, total_count=len(similar))
    rows.draw_changes(shown["config"], shown[["price_ratio"]].to_numpy(float), get_estimates(shown))
    rows.draw_threshold(1)
    rows.x_axis("times", Message("figures.reversal.axis"), log=True)
    return chart.finish(shown, "paired", phrases.build_missing_notes(look, [*pairs["config"], *pairs["other"]]))


@editable
def plot_rank_stability(taus: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `rank_stability`, with one row per pair of benchmarks or, beyond 10 pairs, per benchmark."""
    metrics = [*taus["metric"][taus["metric"] != "success_rate"].unique(), "success_rate"]
    table = taus.pivot(index=["benchmark", "other_benchmark"], columns="metric", values="tau").reindex(columns=metrics)
    chart = Chart(look, _build_stability_headline(look, table.mean()), Message("figures.stability.subtitle"))
    names: list[Localizable] = [Message("figures.pair", config=first, other=second) for first, second in table.index]
    if is_merged := len(table) > _MAX_PAIRS:
        table = pd.concat([table.droplevel(0), table.droplevel(1)]).groupby(level=0).mean()
        table = table.sort_values(metrics[0], ascending=False, kind="stable")
        names = list(table.index)
    keys = [Key(metric_name(metric), BLACK, "o") for metric in metrics[:-1]]
    keys.append(Key(metric_name("success_rate"), BLACK, "s", hollow=True))
    chart.key(keys)
    printed = [[" / ".join(_format_tau(look, tau) for tau in row)] for row in table.to_numpy()]
    rows = Rows(chart, names, printed, header=Message("figures.stability.header") if len(metrics) > 1 else "")
    rows.draw_reference_line(x=0)
    for row, y in rows.select_shown(table.to_numpy()):
        rows.draw_interval((row[0], row[-1]), y, LIGHT_GREY, alpha=1)
        for key, tau in zip(keys[::-1], row[::-1], strict=True):
            rows.draw_markers(tau, y, BLACK, key.marker, hollow=key.hollow, size=9 if key.hollow else 6)
    rows.x_axis(Scale(-1, 1), Message("figures.stability.axis"))
    size = Message("figures.stability.size", benchmarks=len({*taus["benchmark"], *taus["other_benchmark"]}))
    return chart.finish(study=size, notes=[Message("figures.stability.merged")] if is_merged else [])


def _build_stability_headline(style: Look, mean_taus: pd.Series) -> Message:
    if mean_taus.isna().all():
        raise Unavailable(Message("missing.too_few_to_rank"))
    efficiency, success = mean_taus.iloc[0] if len(mean_taus) > 1 else np.nan, mean_taus["success_rate"]
    delta = efficiency - success
    more_stable = "efficiency" if delta > 0 else "success"
    variant = "unknown" if np.isnan(delta) else "alike" if abs(delta) < 0.05 else more_stable
    fields = {"efficiency": _format_tau(style, efficiency), "success": _format_tau(style, success)}
    return Message(f"figures.stability.{variant}", **fields)


def _format_tau(style: Look, tau: float) -> str:
    # Adding 0.0 turns -0.0 into 0.0.
    return style.format_value(round(tau, 2) + 0.0, ".2f").replace("-", "−")
