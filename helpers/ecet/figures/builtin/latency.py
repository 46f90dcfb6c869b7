"""Trial latency: its distribution, its median by outcome, and p95 against the limit."""

import numpy as np
import pandas as pd

from ecet.errors import Unavailable
from ecet.figures.captions import describe_seconds, metric_name
from ecet.figures.chart import Chart, Key, build_circle_keys, build_dashed_key, editable
from ecet.figures.look import BLACK, LIGHT_GREY, Look
from ecet.figures.phrases import build_missing_notes, describe_config_counts, get_estimates, list_rows
from ecet.figures.rows import Rows, RowText
from ecet.figures.scales import Scale
from ecet.localization.catalog import Message

_BINS_PER_AXIS = 60
_SMOOTHING_KERNEL = np.array([1, 4, 6, 4, 1]) / 16
_P95_KEY = Key(Message("choosing.latency.p95"), marker="o")


@editable
def plot_latency(curves: pd.DataFrame, by_outcome: pd.DataFrame, max_p95_s: float | None, look: Look) -> Chart:
    """Plot each config's distribution of seconds per trial, with p50, p95 and the limit `max_p95_s`."""
    look, table = look.select_finalists(by_outcome[by_outcome["trials"] == "all"])
    table = look.sort_rows(table, "latency_p95_s")
    curves = curves[(curves["trials"] == "all") & curves["share"].between(0.01, 0.99)]
    limits = [] if max_p95_s is None else [max_p95_s]
    chart = Chart(look, _build_latency_headline(table, max_p95_s), Message("choosing.latency.subtitle"))
    keys = [Key(Message("choosing.latency.shape"), LIGHT_GREY), Key("p50", marker="o", hollow=True), _P95_KEY]
    chart.key([*keys, *(build_dashed_key(Message("choosing.key.limit", limit=limit)) for limit in limits)])
    printed = [
        [describe_seconds(row.latency_p95_s), Message("choosing.p50", value=describe_seconds(row.latency_p50_s))]
        for row in list_rows(table)
    ]
    rows = Rows(chart, table["config"], printed, header="p95", min_row_height=30)
    baselines = rows.select_shown(list_rows(table), offset=-9)
    latencies = [*curves["latency_s"][curves["config"].isin(table["config"][rows.is_shown])], *table["latency_p95_s"]]
    scale = Scale.fit_values([*latencies, *limits], bounds=get_estimates(table, "latency_p95_s"), zero=True)
    for row, y in baselines:
        rows.draw_config_marker(row.latency_p50_s, y, row.config, hollow=True, size=6)
        rows.draw_interval((row.latency_p95_s_low, row.latency_p95_s_high), y, BLACK, width=1.3, alpha=1)
        rows.draw_config_marker(row.latency_p95_s, y, row.config, size=6)
        _draw_density(rows, scale, curves[curves["config"] == row.config], y, look.colours[row.config])
    rows.draw_reference_line(x=max_p95_s, colour=BLACK)
    rows.x_axis(scale, Message("choosing.latency.axis"))
    note = Message(f"choosing.latency.{'unbounded' if np.isinf(table['latency_p95_s_high']).any() else 'note'}")
    return chart.finish(table, "quantile", [*build_missing_notes(look, table["config"]), note])


def _draw_density(rows: Rows, scale: Scale, quantiles: pd.DataFrame, baseline_y: float, colour: str) -> None:
    """Draw a smoothed histogram derived from `quantiles`, with bins of equal width on the page."""
    positions = scale.normalize_values(quantiles["latency_s"])
    bin_count = max(int(_BINS_PER_AXIS * (positions[-1] - positions[0])), 6)
    cumulative = np.interp(np.linspace(positions[0], positions[-1], bin_count + 1), positions, quantiles["share"])
    density = np.convolve(np.diff(cumulative), _SMOOTHING_KERNEL, "same")
    if density.max() > 0:
        start, stop = quantiles["latency_s"].iloc[[0, -1]].clip(lower=scale.low)
        xs = (np.geomspace if scale.log else np.linspace)(start, stop, bin_count)
        ys = baseline_y - 0.02 - 0.65 * density / density.max()
        rows.fill_between(xs, baseline_y, ys, color=colour, alpha=0.35, linewidth=0)


def _build_latency_headline(table: pd.DataFrame, limit_s: float | None) -> Message:
    p50, p95 = table["latency_p50_s"], table["latency_p95_s"]
    if len(table) == 1:
        return Message("choosing.latency.one", p50=describe_seconds(p50.item()), p95=describe_seconds(p95.item()))
    if limit_s is None:
        configs = {"fastest": table["config"][p95.idxmin()], "slowest": table["config"][p95.idxmax()]}
        low, high = describe_seconds(p95.min()), describe_seconds(p95.max())
        return Message(f"choosing.latency.{'range' if p95.nunique() > 1 else 'same'}", low=low, high=high, **configs)
    over = int((p95 > limit_s).sum())
    return Message(f"choosing.latency.{'over' if over else 'none_over'}", over=over, total=len(table), limit=limit_s)


@editable
def plot_latency_by_outcome(by_outcome: pd.DataFrame, look: Look) -> Chart:
    """Plot the median latency of passed and of failed trials, from the table of `latency_by_outcome`."""
    configs = look.sort_rows(by_outcome[by_outcome["trials"] == "all"], "latency_p50_s")["config"]
    passed, failed = (
        get_estimates(by_outcome[by_outcome["trials"] == outcome].set_index("config").reindex(configs), "latency_p50_s")
        for outcome in ("passed", "failed")
    )
    ratios = pd.Series(failed[:, 0], configs) / passed[:, 0]
    known_ratios = ratios[passed[:, 0] > 0].dropna()
    if known_ratios.empty:
        raise Unavailable(Message("figures.nothing.no_pair"))
    low, high = known_ratios.min(), known_ratios.max()
    headline = Message(f"choosing.outcome.{'ratio' if np.isclose(low, high) else 'ratios'}", low=low, high=high)
    chart = Chart(look, headline, Message("choosing.outcome.subtitle"))
    chart.key(build_circle_keys(Message("choosing.outcome.passed"), Message("choosing.outcome.failed")))
    chart.headline_configs |= {str(ratios.idxmin()), str(ratios.idxmax())}
    printed = [_describe_medians(look, *medians) for medians in zip(passed[:, 0], failed[:, 0], strict=True)]
    rows = Rows(chart, configs, printed, header=Message("choosing.outcome.header"))
    rows.draw_changes(configs, failed, passed)
    rows.x_axis("number", metric_name("latency_p50_s"), log=True)
    return chart.finish(by_outcome, "quantile", build_missing_notes(look, configs))


def _describe_medians(style: Look, passed_s: float, failed_s: float) -> RowText:
    if np.isnan(passed_s):
        return [Message("choosing.outcome.no_passes"), describe_seconds(failed_s)]
    if np.isnan(failed_s):
        return [Message("choosing.outcome.no_failures"), describe_seconds(passed_s)]
    ratio_text = style.format_value(failed_s / passed_s if passed_s else np.nan, "times")
    return [ratio_text, Message("choosing.outcome.medians", passed=passed_s, failed=failed_s)]


@editable
def plot_feasibility(front: pd.DataFrame, look: Look) -> Chart:
    """Plot p95 against the latency limit, with the share of resamples in which each config meets the limit."""
    limit_s = front["max_p95_s"].iloc[0]
    if np.isnan(limit_s):
        raise Unavailable(Message("choosing.feasibility.no_limit"))
    table = look.sort_rows(front, "latency_p95_s")
    estimates = get_estimates(table, "latency_p95_s")
    chart = Chart(look, _build_feasibility_headline(estimates, limit_s), Message("choosing.feasibility.subtitle"))
    chart.key([_P95_KEY, build_dashed_key(Message("choosing.key.limit", limit=limit_s))])
    printed: list[RowText] = [
        [look.format_value(probability, "percent"), Message("choosing.p95", value=describe_seconds(p95))]
        for probability, p95 in zip(table["feasible_probability"], table["latency_p95_s"], strict=True)
    ]
    rows = Rows(chart, table["config"], printed, header=Message("choosing.feasibility.header"))
    rows.draw_threshold(limit_s)
    rows.draw_estimates(table["config"], estimates)
    rows.x_axis("number", metric_name("latency_p95_s"), zero=True)
    note = Message("choosing.feasibility.unbounded" if np.isinf(estimates).any() else "choosing.feasibility.note")
    return chart.finish(table, "quantile", [note])


def _build_feasibility_headline(estimates: np.ndarray, limit_s: float) -> Message:
    p95, low, high = estimates.T
    spans_limit = (low <= limit_s) & (high > limit_s)
    masks = {"within": high <= limit_s, "over": low > limit_s, "open": spans_limit, "unknown": np.isnan(p95)}
    counts = describe_config_counts("choosing.feasibility", {name: int(mask.sum()) for name, mask in masks.items()})
    return Message("choosing.feasibility.headline", limit=limit_s, parts=counts)
