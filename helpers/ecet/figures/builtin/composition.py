"""Breakdowns of attempts and tokens: by outcome, by pass and failure, by visibility, and by task."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_rgba

from ecet.attempts.schema import OUTCOMES
from ecet.errors import Unavailable
from ecet.figures.captions import describe_resource, metric_name
from ecet.figures.chart import Chart, Key, editable
from ecet.figures.look import BLACK, LIGHT_GREY, NAVY, TINY_PT, Look
from ecet.figures.panels import Panel
from ecet.figures.phrases import build_missing_notes, get_unique_value
from ecet.figures.rows import Rows, RowText
from ecet.figures.scales import PERCENT_SCALE, Scale
from ecet.localization.catalog import Message
from ecet.statistics.metrics import get_number_style

# Segments differ in lightness and hatching as well as hue, and use no config's colour.
_ORANGE, _LIGHT_BLUE, _HATCH = "#f0a868", "#86a9c4", "////"
_OUTCOME_FILLS = {
    "passed": (NAVY, ""),
    "wrong": (_ORANGE, ""),
    "truncated": ("#a8431c", _HATCH),
    "refused": (_LIGHT_BLUE, "\\\\\\\\"),
    "timeout": (BLACK, "xxxx"),
}
_LEVER_FILLS = {
    "shorter_passes": (NAVY, ""),
    "shorter_failures": (_ORANGE, ""),
    "higher_pass_rate": (_LIGHT_BLUE, _HATCH),
}
# Stacked bars cannot use a log axis, so totals that differ by more than this factor are drawn as percentages.
_MAX_TOTAL_RATIO = 30
# More columns would each be narrower than a phone's pixel, so adjacent tasks are merged.
_MAX_MAP_COLUMNS = 200
_MAP_ROW_PIXELS, _MAP_GAP_PIXELS = 64, 4


@editable
def plot_outcomes(described: pd.DataFrame, look: Look) -> Chart:
    """Plot the share of each outcome in the table of `describe`."""
    table = described.assign(share=described["passed"] / described["n_attempts"])
    table = look.sort_rows(table, "share", ascending=False)
    counts = table[list(OUTCOMES)]
    unfinished_kinds = [outcome for outcome in ("truncated", "refused", "timeout") if counts[outcome].any()]
    unfinished_count = counts[unfinished_kinds].to_numpy().sum()
    headline = Message(
        "figures.outcomes.unfinished" if unfinished_count else "figures.outcomes.headline",
        span=_describe_share_range(look, table["share"]),
        share=unfinished_count / max(unfinished_count + counts["wrong"].sum(), 1),
        kind=Message(f"figures.outcomes.kind.{unfinished_kinds[0] if len(unfinished_kinds) == 1 else 'several'}"),
    )
    chart = Chart(look, headline, Message("figures.outcomes.subtitle"))
    if not look.has_same_tasks:
        chart.caution(Message("figures.outcomes.unlike"))
    # A log without outcomes records every failure as "wrong", so use that label only next to other failure kinds.
    labels = {name: name if unfinished_count or name == "passed" else "failed" for name in counts if counts[name].any()}
    chart.key(_build_fill_key(f"outcomes.{label}", *_OUTCOME_FILLS[name]) for name, label in labels.items())
    printed: list[RowText] = [
        [look.format_value(row.share, "percent"), Message("figures.outcomes.printed", attempts=row.n_attempts)]
        for row in table.itertuples()
    ]
    rows = Rows(chart, table["config"], printed, header=Message("figures.outcomes.passed"))
    shares = counts.div(table["n_attempts"], axis=0)
    for outcome, ends in shares.cumsum(axis=1).items():
        rows.draw_bars(ends - shares[outcome], ends, *_OUTCOME_FILLS[str(outcome)])
    rows.x_axis(PERCENT_SCALE, Message("figures.outcomes.axis"))
    has_unequal_trials = look.trial_range[0] < look.trial_range[1]
    return chart.finish(table, notes=[Message("figures.outcomes.unweighted")] if has_unequal_trials else [])


@editable
def plot_decomposition(parts: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `decompose`: each config's ECET, split into the pass and the failures."""
    look, parts = look.select_finalists(parts)
    metric, table = get_unique_value(parts, "metric"), look.sort_rows(parts, "ecet")
    failure_shares = (table["failure_share"] / table["ecet"]).mask(np.isinf(table["ecet"]), 1.0)
    if not failure_shares[np.isfinite(table["ecet"])].max() > 0:
        raise Unavailable(Message("figures.nothing.no_failure" if parts["pass_rate"].any() else "missing.no_success"))
    share_range = _describe_share_range(look, failure_shares)
    headline = Message("figures.decomposition.headline", span=share_range, spent=describe_resource(metric))
    chart = Chart(look, headline, Message("figures.decomposition.subtitle", metric=metric_name(metric)))
    chart.key([_build_fill_key("decomposition.pass", NAVY), _build_fill_key("decomposition.fail", _ORANGE, _HATCH)])
    _draw_split_bars(chart, table["config"], table["ecet"], failure_shares, metric, "decomposition", _ORANGE)
    return chart.finish(table, notes=build_missing_notes(look, table["config"]))


@editable
def plot_hidden_tokens(hidden: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `hidden_tokens`: each config's ECET, split into visible and reasoning tokens."""
    look, hidden = look.select_finalists(hidden)
    table = look.sort_rows(hidden, "ecet_total")
    shares, totals = table["hidden_share"], table["ecet_total"]
    if not shares.max() > 0:
        raise Unavailable(Message("figures.nothing.no_reasoning"))
    headline = Message("figures.hidden.headline", span=_describe_share_range(look, shares))
    chart = Chart(look, headline, Message("figures.hidden.subtitle"))
    has_unsplit = (shares.isna() & totals.notna()).any()
    keys = [_build_fill_key("hidden.visible", NAVY), _build_fill_key("hidden.hidden", _LIGHT_BLUE, _HATCH)]
    chart.key([*keys, _build_fill_key("hidden.unsplit", LIGHT_GREY)] if has_unsplit else keys)
    _draw_split_bars(chart, table["config"], totals, shares, "ecet_total", "hidden", _LIGHT_BLUE)
    return chart.finish(table, notes=build_missing_notes(look, table["config"]))


@editable
def plot_levers(parts: pd.DataFrame, look: Look) -> Chart:
    """Plot the savings in the table of `decompose`, from shorter passes, shorter failures and a higher pass rate."""
    metric, table, levers = get_unique_value(parts, "metric"), look.sort_rows(parts, "ecet"), list(_LEVER_FILLS)
    savings = table[[f"saving_{lever}" for lever in levers]].set_axis(levers, axis=1).clip(lower=0)
    known = savings.dropna()
    if known.empty:
        raise Unavailable(Message("missing.no_success"))
    wins = known.idxmax(axis=1).value_counts()
    best_lever, step = str(wins.idxmax()), parts["step"].iloc[0]
    variant = "every" if len(wins) == 1 else "mixed" if (wins == wins.max()).sum() > 1 else "headline"
    headline = Message(
        f"figures.levers.{'alone' if len(known) == 1 else variant}",
        lever=Message(f"figures.levers.{best_lever}.name"),
        path="ABC"[levers.index(best_lever)],
        spent=describe_resource(metric),
        wins=wins.max(),
        configs=len(known),
        saving=known[best_lever].max(),
    )
    chart = Chart(look, headline, Message("figures.levers.subtitle", metric=metric_name(metric)))
    chart.key(_build_fill_key(f"levers.{lever}", *fill, step=step) for lever, fill in _LEVER_FILLS.items())
    rows = Rows(chart, table["config"], min_row_height=37)
    for lever, offset in zip(levers, (10.5, 0, -10.5), strict=True):
        rows.draw_bars(0, savings[lever], *_LEVER_FILLS[lever], offset=offset, height=8)
        for saving, y in rows.select_shown(savings[lever], offset):
            rows.draw_text(np.nan_to_num(saving), y, look.format_value(saving, "percent"), (3, 0), size=TINY_PT)
    rows.x_axis("percent", Message("figures.levers.axis"), zero=True, pad=0.2)
    return chart.finish(table, notes=build_missing_notes(look, table["config"]))


def _build_fill_key(message_key: str, colour: str, hatch: str = "", **fields: float) -> Key:
    return Key(Message(f"figures.{message_key}", **fields), colour, hatch=hatch)


def _describe_share_range(style: Look, shares: pd.Series) -> Message:
    """Return the range of `shares` as percentages, or one percentage if both ends format the same."""
    low, high = style.format_value(shares.min(), "percent"), style.format_value(shares.max(), "percent")
    return Message("figures.span.one" if low == high else "figures.span.two", low=low, high=high)


def _draw_split_bars(
    chart: Chart, configs: pd.Series, totals: pd.Series, shares: pd.Series, metric: str, section: str, colour: str
) -> None:
    """Draw `totals` as bars whose last `shares` are hatched in `colour`. A bar with an unknown share is grey."""
    number_format, share_key = get_number_style(metric), f"figures.{section}.printed"
    printed: list[RowText] = [
        [chart.look.format_value(total, number_format), "" if np.isnan(total) else Message(share_key, share=share)]
        for total, share in zip(totals, shares, strict=True)
    ]
    chart.headline_configs |= {*configs[[shares.idxmin(), shares.idxmax()]]}
    rows = Rows(chart, configs, printed)
    finite_totals = totals[np.isfinite(totals) & rows.is_shown]
    if finite_totals.max() > _MAX_TOTAL_RATIO * finite_totals.min():
        rows.x_axis(PERCENT_SCALE, Message("figures.own_total"))
        totals = totals.mask(totals.notna(), 1)
    else:
        rows.x_axis(number_format, metric_name(metric), also=totals[rows.is_shown], log=False, zero=True, pad=0.04)
    splits = (totals * (1 - shares)).mask(np.isinf(totals), 0).where(shares.notna())
    rows.draw_bars(0, splits.fillna(totals), np.where(shares.isna(), LIGHT_GREY, NAVY))
    rows.draw_bars(splits, totals.where(shares.notna()), colour, _HATCH)


@editable
def plot_task_map(tasks: pd.DataFrame, look: Look) -> Chart:
    """Plot the table of `per_task` as a heat map of ECET or, if no config's usage is known, of the success rate."""
    metric = get_unique_value(tasks, "metric")
    table = tasks.groupby("config")["never_solved"].agg(unsolved="sum", n_tasks="size", share="mean").reset_index()
    table = look.sort_rows(table, "share")
    grid = tasks.pivot(index="config", columns=["benchmark", "task_id"], values=["success_rate", "ecet"])
    success, ecet = (grid[name].loc[table["config"]].to_numpy(float) for name in ("success_rate", "ecet"))
    is_unsolved, is_run, has_ecet = success == 0, ~np.isnan(success), bool(np.isfinite(ecet).any())
    if (is_unsolved == is_run).all():
        raise Unavailable(Message("missing.no_success"))
    if not has_ecet and np.nanmin(success) == 1:
        raise Unavailable(Message("figures.nothing.no_failure"))
    values = np.where(is_unsolved, np.nan, ecet if has_ecet else success)
    scale = _fit_colour_scale(values, get_number_style(metric)) if has_ecet else PERCENT_SCALE
    shades = scale.normalize_values(values) if has_ecet else 1 - scale.normalize_values(values)
    order = np.lexsort((np.nansum(shades, 0), -np.nanmean(success, 0), is_unsolved.sum(0), -is_run.sum(0)))

    value_name, is_complete = metric_name(metric if has_ecet else "success_rate"), is_run.all()
    subtitle = Message("figures.task_map.subtitle", metric=value_name)
    chart = Chart(look, _build_map_headline(is_unsolved, is_run), subtitle)
    keys = [_build_fill_key("task_map.never", BLACK)]
    if (np.isnan(values) & is_run & ~is_unsolved).any():
        keys.append(_build_fill_key("task_map.unknown", LIGHT_GREY))
    chart.key(keys if is_complete else [*keys, Key(Message("figures.task_map.unrun"), hollow=True)])
    printed = [[f"{row.unsolved:,}" + ("" if is_complete else f" / {row.n_tasks:,}")] for row in table.itertuples()]
    rows = Rows(chart, table["config"], printed, header=Message("figures.task_map.never"))
    image = _render_map(*(cells[rows.is_shown][:, order] for cells in (shades, is_unsolved, is_run)))
    rows.imshow(image, extent=(0, len(order), *rows.get_ylim()), origin="upper", aspect="auto", interpolation="nearest")
    rows.x_axis(Scale(0, len(order), "count"), Message(f"figures.task_map.axis.{'full' if is_complete else 'raced'}"))
    rows.grid(visible=False)
    colour_bar = Panel(chart, rows.left, rows.size[0], 8)
    edges = (np.geomspace if scale.log else np.linspace)(scale.low, scale.high, 65)
    colour_bar.pcolormesh(edges, [0, 1], _map_colours(np.linspace(not has_ecet, has_ecet, 64))[None], rasterized=True)
    colour_bar.set_yticks([])
    colour_bar.apply_scale("x", scale, value_name)
    note = Message("figures.task_map.merged", tasks=-(-len(order) // _MAX_MAP_COLUMNS))
    return chart.finish(table, notes=[note] if len(order) > _MAX_MAP_COLUMNS else [])


def _build_map_headline(is_unsolved: np.ndarray, is_run: np.ndarray) -> Message:
    config_count, task_count = is_run.shape
    by_none, by_all = int((is_unsolved == is_run).all(axis=0).sum()), int((~is_unsolved).all(axis=0).sum())
    variant = "alone" if config_count == 1 else "raced" if not is_run.all() else "headline" if by_none else "all_solved"
    return Message(f"figures.task_map.{variant}", tasks=task_count, by_none=by_none, by_all=by_all)


def _fit_colour_scale(values: np.ndarray, number_format: str) -> Scale:
    """Return a scale over the central 98% of `values`, so that an outlier does not compress the others."""
    low, high = np.nanquantile(values, [0.01, 0.99])
    return Scale.fit_values([low, high], number_format, log=bool(0 < 4 * low < high), pad=0)


def _map_colours(shades: np.ndarray) -> np.ndarray:
    """Map [0, 1] to RGBA from pale yellow to mid blue, which is distinct from the black of unsolved tasks."""
    return np.where(np.isnan(shades)[..., None], to_rgba(LIGHT_GREY), colormaps["YlGnBu"](0.08 + 0.62 * shades))


def _render_map(shades: np.ndarray, is_unsolved: np.ndarray, is_run: np.ndarray) -> np.ndarray:
    """Return the RGBA image. A merged cell is black up to the fraction of its tasks that are unsolved."""
    column_count = min(shades.shape[1], _MAX_MAP_COLUMNS)
    starts = np.arange(column_count) * shades.shape[1] // column_count
    shade_sums, known_counts, unsolved_counts, run_counts = (
        np.add.reduceat(cells.astype(float), starts, axis=1)
        for cells in (np.nan_to_num(shades), ~np.isnan(shades), is_unsolved, is_run)
    )
    colours = _map_colours(shade_sums / np.where(known_counts > 0, known_counts, np.nan)) * (run_counts > 0)[..., None]
    pixel_heights = (np.arange(_MAP_ROW_PIXELS, 0, -1)[:, None] - 0.5) / _MAP_ROW_PIXELS
    is_black = pixel_heights < (unsolved_counts / run_counts.clip(1))[:, None]
    pixels = (255 * np.where(is_black[..., None], to_rgba(BLACK), colours[:, None])).astype(np.uint8)
    return np.concatenate(np.pad(pixels, ((0, 0), (_MAP_GAP_PIXELS, _MAP_GAP_PIXELS), (0, 0), (0, 0))))
