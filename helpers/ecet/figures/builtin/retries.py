"""Success and cost on the first try, and as the number of tries or calls increases."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ecet.errors import Unavailable
from ecet.figures.captions import metric_name
from ecet.figures.chart import Chart, Key, build_circle_keys, build_dashed_key, editable
from ecet.figures.labels import curves, draw_scatter, label_points
from ecet.figures.look import DARK_GREY, GREY, Look
from ecet.figures.panels import Panel, plane
from ecet.figures.phrases import build_missing_notes, get_estimates, get_unique_value, join_messages, summarise_configs
from ecet.figures.rows import STRIPE_COLOUR, Rows, RowText
from ecet.figures.scales import Scale
from ecet.localization.catalog import Message
from ecet.statistics.metrics import get_number_style

_MIN_RATE_DIFFERENCE = 0.0005
# The headline of `plot_calls` describes the trials whose call count is above this quantile.
_LONG_TRIAL_QUANTILE = 0.75


@editable
def plot_first_try(characters: pd.DataFrame, look: Look) -> Chart:
    """Plot first-try success against the pass rate of all attempts, from the table of `characters`."""
    table = look.sort_rows(characters, "fse", ascending=False)
    has_retries = table["tries"] == "chains"
    if not has_retries.any():
        raise Unavailable(Message("figures.nothing.no_retries"))
    widest = table.loc[(table["fse"] - table["pass_rate"]).abs().where(has_retries).idxmax()]
    headline = Message("figures.first_try.apart", config=widest["config"], fse=widest["fse"], rate=widest["pass_rate"])
    chart = Chart(look, headline, Message("figures.first_try.subtitle"))
    printed: list[RowText] = [
        [look.format_value(row.fse, "percent"), Message("figures.first_try.printed", rate=row.pass_rate)]
        for row in table.itertuples()
    ]
    chart.key(build_circle_keys(metric_name("fse"), metric_name("pass_rate")))
    rows = Rows(chart, table["config"], printed)
    rows.draw_changes(table["config"], get_estimates(table, "pass_rate"), get_estimates(table, "fse"))
    rows.x_axis("percent", Message("figures.first_try.axis"))
    return chart.finish(table, "rate", [] if has_retries.all() else [Message("figures.first_try.some_same")])


@editable
def plot_characters(characters: pd.DataFrame, look: Look) -> Chart:
    """Plot first-try success against success within k tries in four quadrants, from the table of `characters`."""
    table = characters.dropna(subset="character").sort_values(["success", "config"], ascending=[False, True])
    if table.empty:
        raise Unavailable(Message("scope.needs_verdicts" if (characters["k"] > 1).any() else "missing.one_try"))
    fse_threshold, success_threshold = table["high_fse"].iloc[0], table["high_success"].iloc[0]
    subtitle = Message("figures.characters.subtitle", fse=fse_threshold, success=success_threshold)
    chart = Chart(look, _build_characters_headline(table), subtitle)
    is_labelled = table["config"].isin(look.select_labelled(table["config"], max_count=10))
    labelled, others = table[is_labelled], table[~is_labelled]
    borderline_key = Key(Message("figures.characters.borderline"), marker="o", hollow=True)
    keys = [borderline_key] if labelled["borderline"].any() else []
    chart.key([*keys, Key(Message("frame.grey", others=len(others)), GREY, ".")] if len(others) else keys)
    x_values = [*table["fse"], max(fse_threshold - 0.1, 0), min(fse_threshold + 0.3, 1)]
    x = Scale.fit_values(x_values, "percent", bounds=table[["fse_low", "fse_high"]])
    y_values = [*table["success"], success_threshold]
    y = Scale.fit_values(y_values, "percent", bounds=table[["success_low", "success_high"]], pad=0.12)
    y_label = Message("figures.characters.within", tries=" / ".join(map(str, sorted(table["k"].unique()))))
    panel = plane(chart, x, replace(y, high=y.high + 0.09 * (y.high - y.low)), metric_name("fse"), y_label, height=260)
    _draw_quadrants(panel, fse_threshold, success_threshold)
    points = draw_scatter(panel, labelled.assign(hollow=labelled["borderline"]), others, "fse", "success")
    label_points(panel, points, {}, look.highlight)
    for row in labelled.itertuples():
        chart.add_alt_text(row.config, [Message(f"figures.characters.{row.character}")])
    return chart.finish(table, "rate", [*build_missing_notes(look, table["config"]), *_build_chain_notes(table)])


def _build_characters_headline(table: pd.DataFrame) -> Message:
    if len(table) == 1:
        return Message("figures.characters.alone", **table.iloc[0])
    counts = {name: sum(table["character"] == name) for name in ("steady", "gambler", "unstable", "weak")}
    clauses = [Message(f"figures.characters.{name}.count", count=count) for name, count in counts.items() if count]
    headline = Message("figures.characters.headline", counts=join_messages(clauses, "clauses"), configs=len(table))
    borderline = int(table["borderline"].sum())
    return Message("figures.characters.uncertain", headline=headline, count=borderline) if borderline else headline


def _draw_quadrants(panel: Panel, x_threshold: float, y_threshold: float) -> None:
    (left, right), (bottom, top) = panel.get_xlim(), panel.get_ylim()
    panel.fill_between([x_threshold, 2], y_threshold, 2, color=STRIPE_COLOUR, zorder=0)
    panel.draw_reference_line(x_threshold, y_threshold)
    corners = {"unstable": (left, top), "steady": (right, top), "weak": (left, bottom), "gambler": (right, bottom)}
    for character, (x, y) in corners.items():
        offset, alignment = (3 if x == left else -3, 8 if y == bottom else -8), "left" if x == left else "right"
        panel.draw_text(x, y, Message(f"figures.characters.{character}"), offset, ha=alignment, color=DARK_GREY)


@editable
def plot_retry_budget(budget: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `retry_budget`. The headline describes the config that gains most from retries."""
    metric, last_rows = get_unique_value(budget, "metric"), _select_max_k(budget)
    last_rows["first"] = budget.groupby("config")["success"].first()
    configs = _rank_by_difference(last_rows["success"] - last_rows["first"])
    config, last_row, has_ecet = configs[0], last_rows.loc[configs[0]], bool(np.isfinite(budget["ecet"]).any())
    is_below_independent = last_row["independent_success"] > last_row["success_high"] + _MIN_RATE_DIFFERENCE
    headline = Message(f"figures.retry.{'short' if is_below_independent else 'gain'}", config=config, **last_row)
    chart = Chart(look, headline, Message("figures.retry.subtitle" if has_ecet else "figures.retry.no_cost"))
    chart.key([build_dashed_key(Message("figures.retry.independent", config=config), look.colours[config])])
    independent = budget[budget["config"] == config].set_index("k")["independent_success"]
    labels = Message("figures.retry.tries"), metric_name("success_rate")
    panel = _draw_curves_by_k(chart, budget, "success", "percent", configs, labels, independent)
    panel.draw_line(independent.index, independent, look.colours[config], linestyle="--", linewidth=1.1)
    if has_ecet:
        _draw_curves_by_k(chart, budget, "ecet", get_number_style(metric), configs, (labels[0], metric_name(metric)))
    notes = [Message("figures.retry.one_band", config=config), *_build_chain_notes(budget)]
    return chart.finish(budget, "both" if has_ecet else "rate", notes)


@editable
def plot_pass_at_k(passes: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `pass_at_k`. The headline describes the least consistent config."""
    last_rows = _select_max_k(passes)
    configs = _rank_by_difference(last_rows["pass_at_k"] - last_rows["pass_hat_k"])
    headline = Message("figures.pass_k.headline", config=configs[0], **last_rows.loc[configs[0]])
    chart = Chart(look, headline, Message("figures.pass_k.subtitle"))
    # Including the outermost bounds gives both panels the same y axis.
    bounds = passes[["pass_at_k_high", "pass_hat_k_low"]].to_numpy().ravel()
    for column in ("pass_at_k", "pass_hat_k"):
        labels = Message("figures.pass_k.trials"), Message(f"figures.pass_k.{column}")
        _draw_curves_by_k(chart, passes, column, "percent", configs, labels, bounds)
    return chart.finish(passes, "rate", [Message("figures.retry.one_band", config=configs[0])])


def _select_max_k(table: pd.DataFrame) -> pd.DataFrame:
    """Return the row with the largest `k` of each config that has more than one try, indexed by config."""
    return table[table["k"] > 1].sort_values(["config", "k"]).drop_duplicates("config", keep="last").set_index("config")


def _rank_by_difference(differences: pd.Series) -> list[str]:
    """Return the configs by descending rate difference. Raise `Unavailable` if the largest is negligible."""
    differences = differences.sort_values(ascending=False, kind="stable")
    if differences.iloc[0] < _MIN_RATE_DIFFERENCE:
        raise Unavailable(Message("figures.nothing.same_outcome"))
    return list(differences.index)


def _build_chain_notes(table: pd.DataFrame) -> list[Message]:
    configs = list(table["config"][table["tries"] == "chains"].unique())
    return [Message("figures.retry.chains", configs=summarise_configs(configs))] if configs else []


def _draw_curves_by_k(
    chart: Chart,
    table: pd.DataFrame,
    column: str,
    number_format: str,
    ranked_configs: list[str],
    axis_labels: tuple[Message, Message],
    extra_y_values: Iterable[float] = (),
) -> Panel:
    """Draw `column` against `k` for each config. Only the first of `ranked_configs` has a band: more would overlap."""
    style, groups = chart.look, {str(config): rows for config, rows in table.groupby("config")}
    config = ranked_configs[0]
    labelled = [config, *style.select_labelled([*ranked_configs, *groups])]
    bounds = groups[config][[f"{column}_low", f"{column}_high"]]
    x = Scale.fit_values(table["k"], "count", pad=0.03)
    y_values = [*table[column], *extra_y_values]
    y = Scale.fit_values(y_values, number_format, bounds=bounds, zero=number_format != "percent")
    series = {name: (rows["k"], rows[column]) for name, rows in groups.items()}
    panel = curves(chart, series, x, y, *axis_labels, featured=labelled, height=140)
    low, high = bounds.clip(y.low / 100, y.high * 100).to_numpy().T
    panel.fill_between(groups[config]["k"], low, high, color=style.colours[config], alpha=0.12, linewidth=0)
    return panel


@editable
def plot_calls(calls: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `by_calls`. Cost is in money or, if that is unknown, in output tokens."""
    cost_column = next((name for name in ("cost_usd", "output_tokens") if calls[name].notna().any()), None)
    headline = _build_calls_headline(calls, cost_column)
    threshold = headline.values["calls"]
    chart = Chart(look, headline, Message("figures.calls.subtitle" if cost_column else "figures.calls.no_spend"))
    number_formats = {"cumulative_success": "percent"}
    if cost_column:
        number_formats[f"cumulative_{cost_column}"] = "usd" if cost_column == "cost_usd" else "number"
    if calls["input_per_call"].notna().any():
        number_formats["input_per_call"] = "number"
    x, groups = Scale.fit_values(calls["calls"], "count", log=False, pad=0.02), calls.groupby("config")
    labelled = look.select_labelled(groups["calls"].max().sort_values(ascending=False, kind="stable").index)
    for column, number_format in number_formats.items():
        x_key, drawstyle = ("at_most", "steps-post") if column.startswith("cumulative") else ("exactly", "default")
        y = Scale.fit_values(calls[column], number_format, zero=number_format != "percent", log=False)
        series = {str(config): (rows["calls"], rows[column]) for config, rows in groups}
        labels = Message(f"figures.calls.{x_key}"), Message(f"figures.calls.{column}")
        panel = curves(chart, series, x, y, *labels, featured=labelled, height=115, drawstyle=drawstyle)
        panel.draw_reference_line(x=threshold + 0.5)
    notes = [*build_missing_notes(look, calls["config"]), Message("figures.calls.limit", calls=threshold)]
    return chart.finish(calls, notes=notes)


def _build_calls_headline(calls: pd.DataFrame, cost_column: str | None) -> Message:
    """Compare long and short trials over all configs, with equal weight per config."""
    if cost_column and calls["calls"][calls[cost_column].notna()].nunique() > 1:
        calls = calls.dropna(subset=cost_column)
    weights = calls.groupby("calls")["share"].sum()
    quantile_index = np.searchsorted(weights.cumsum() / weights.sum(), _LONG_TRIAL_QUANTILE)
    threshold = weights.index[min(quantile_index, len(weights) - 2)]
    is_long, successes = calls["calls"] > threshold, calls["share"] * calls["success_rate"]
    costs = calls["share"] * calls[cost_column] if cost_column else 0 * successes
    if successes.sum() and costs.sum() and costs.notna().all():
        shares = {"spent": costs[is_long].sum() / costs.sum(), "successes": successes[is_long].sum() / successes.sum()}
        resource = Message(f"figures.calls.{cost_column}")
        return Message("figures.calls.headline", calls=threshold, spend=resource, **shares)
    long_rate, short_rate = (successes[mask].sum() / calls["share"][mask].sum() for mask in (is_long, ~is_long))
    return Message("figures.calls.rates", calls=threshold, long=long_rate, short=short_rate)
