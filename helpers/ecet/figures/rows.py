"""The row chart: names on the left, markers or bars in the middle, and printed values on the right."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from ecet.figures.chart import Chart, extract_strings
from ecet.figures.look import BLACK, BODY_PT, DARK_GREY, GREY, HIGHLIGHT_COLOUR, SMALL_PT, TINY_PT, Localizable
from ecet.figures.panels import Panel
from ecet.figures.scales import Scale
from ecet.figures.text_layout import LINE_SPACING, build_text_properties, measure_max_width, wrap_multiline, wrap_text
from ecet.localization.catalog import Message

# The printed value of one row, followed by any lines in a smaller font.
type RowText = Sequence[Localizable]

# Maximum column widths, as fractions of the content width.
_MAX_NAME_WIDTH, _MAX_VALUE_WIDTH = 0.4, 0.28
_COLUMN_GAP = 10.0
STRIPE_COLOUR = "#f6f7f8"


class Rows(Panel):
    """Axes with one row per name. Draw the markers or bars, then call `x_axis`.

    The top row is at y = 0 and the next at 1. `row_ys` has the y of each name, or NaN if its row is omitted.
    """

    _y_label_padding = 2

    def __init__(
        self,
        chart: Chart,
        names: Collection[Localizable],
        printed: Sequence[RowText] = (),
        *,
        header: Localizable = "",
        highlighted: ArrayLike = False,
        tail_count: int = 3,
        total_count: int = 0,
        min_row_height: float = 19,
        width_fraction: float = 1,
    ) -> None:
        """Lay out `names` and their `printed` values, with `header` above the values.

        Beyond `look.most_rows`, keep the first rows, the last `tail_count`, the `highlighted` rows and the headline's
        configs. `total_count` is the row count before the caller omitted any. The axes take `width_fraction` of the
        space between names and values.
        """
        style, max_name_width = chart.look, _MAX_NAME_WIDTH * chart.content_width
        is_pick = np.array([name == style.pick for name in names])
        names = list(map(style.format_label, names))
        values = [[style.format_text(text) for text in row] for row in printed or [()] * len(names)]
        highlighted = is_pick | _match_configs(names, style.highlight) | np.asarray(highlighted)
        indices = _select_rows(highlighted | _match_configs(names, chart.headline_configs), style.most_rows, tail_count)
        is_hidden = _match_configs(names, style.hidden_labels)
        labels = ["" if is_hidden[index] else style.format_text(names[index]) for index in indices]
        font_size = BODY_PT if measure_max_width(labels, BODY_PT) <= 0.85 * max_name_width else SMALL_PT
        name_cells = [wrap_multiline(label, max_name_width, font_size) for label in labels]
        value_cells = [_wrap_row_text(values[index], _MAX_VALUE_WIDTH * chart.content_width) for index in indices]

        value_heights = [sum(size for _, size in cell) for cell in value_cells]
        text_height = max(font_size * max(map(len, name_cells)), *value_heights)
        self.row_height = max(min_row_height, 4 + LINE_SPACING * text_height)
        left = chart.left + max(measure_max_width(cell, font_size) for cell in name_cells) + _COLUMN_GAP
        value_width = max((measure_max_width([line], size) for cell in value_cells for line, size in cell), default=0)
        width = width_fraction * (chart.right - value_width - _COLUMN_GAP - left)
        chart.cursor += 15
        super().__init__(chart, left, width, self.row_height * len(indices))

        self.row_ys = np.full(len(names), np.nan)
        self.row_ys[indices] = range(len(indices))
        self.is_shown = ~np.isnan(self.row_ys)
        properties = build_text_properties(font_size, BLACK)
        self.set_yticks(self.row_ys[indices], map("\n".join, name_cells), ha="left", va="center", **properties)
        self.tick_params(axis="y", pad=left - chart.left, labelsize=font_size, labelcolor=BLACK)
        self.set_ylim(len(indices) - 0.5, -0.5)
        # The left and right edges of a row's background, in axes fractions.
        self._row_edges = (np.array([chart.left - 4, chart.right + 4]) - left) / width
        # What `x_axis` must cover.
        self._x_values: list[float] = []
        self._x_bounds: list[float] = []
        self._draw_backgrounds(indices, highlighted)
        for y, (index, label, cell) in enumerate(zip(indices, labels, value_cells, strict=True)):
            self._draw_value_cell(y, cell)
            chart.add_alt_text(label, values[index])
        if len(indices) < (row_count := total_count or len(names)):
            caption = Message("frame.shown", shown=len(indices), rows=row_count)
            self.set_ylabel(style.format_text(caption), size=TINY_PT, color=DARK_GREY)
        self._draw_right_aligned(1, header, 9, TINY_PT, "axes fraction")

    def select_shown(self, items: Iterable[Any], offset: float = 0) -> list[tuple[Any, float]]:
        """Given one item per name, return (item, y) for each shown row. y is `offset` points above its centre."""
        ys = self.row_ys - offset / self.row_height
        return [(item, y) for item, y in zip(items, ys, strict=True) if not np.isnan(y)]

    def draw_line(self, x: ArrayLike, y: ArrayLike, colour: str, **properties: Any) -> Any:
        if lines := super().draw_line(x, y, colour, **properties):
            (self._x_values if "marker" in properties else self._x_bounds).extend(np.ravel(x))
        return lines

    def draw_threshold(self, x: float, colour: str = BLACK, linestyle: str = "--") -> None:
        """Draw a vertical reference line, and extend the x axis to include it."""
        self._x_values.append(x)
        self.draw_reference_line(x=x, colour=colour, linestyle=linestyle)

    def draw_bars(
        self, starts: ArrayLike, ends: ArrayLike, colour: Any, hatch: str = "", *, offset: float = 0, height: float = 13
    ) -> None:
        """Draw one bar per row, in one `colour` or one per row. Skip NaN, and draw an infinite bar as an arrow."""
        height /= self.row_height
        for (start, end, fill, _), y in self.select_shown(np.broadcast(starts, ends, colour, self.row_ys), offset):
            if np.isinf(end):
                self.draw_markers(end, y, BLACK)
            elif end > start:
                bar = Rectangle((start, y - height / 2), end - start, height, fc=fill, ec="w", lw=0, hatch=hatch)
                self.add_patch(bar)
                self._x_values.append(end)

    def draw_estimates(
        self, configs: Iterable[str], estimates: ArrayLike, hollow: ArrayLike = False, offset: float = 0
    ) -> None:
        """Draw each config's marker and interval. `estimates` is [row, (value, low, high)] or [row, (value,)]."""
        items = zip(configs, estimates, np.broadcast_to(hollow, len(estimates)), strict=True)
        for (config, (value, *interval), is_hollow), y in self.select_shown(items, offset):
            self.draw_interval(interval or np.nan, y, self.chart.look.colours[config])
            self.draw_config_marker(value, y, config, hollow=bool(is_hollow))

    def draw_changes(self, configs: Iterable[str], before: np.ndarray, after: np.ndarray) -> None:
        """Draw a line in each row from the hollow estimate `before` to the filled estimate `after`."""
        for ends, y in self.select_shown(zip(before[:, 0], after[:, 0], strict=True)):
            self.draw_line(ends, y, GREY, linewidth=1, zorder=1.9)
        self.draw_estimates(configs, before, hollow=True)
        self.draw_estimates(configs, after)

    def x_axis(self, style: str | Scale, label: Localizable, *, also: Iterable[float] = (), **options: Any) -> None:
        """Set the x axis to a `Scale`, or fit one in this number format to what is drawn and the values in `also`."""
        if not isinstance(style, Scale):
            style = Scale.fit_values([*self._x_values, *also], style, bounds=self._x_bounds, **options)
        self.apply_scale("x", style, label)

    def _draw_backgrounds(self, indices: np.ndarray, highlighted: np.ndarray) -> None:
        """Draw the stripes and highlights, and a dotted line wherever rows are omitted."""
        clip_box = self.build_padded_box(self.left, self.chart.content_width, 0)
        for y, index in enumerate(indices):
            if highlighted[index] or (y % 2 == 0 and len(indices) > 1):
                colour = HIGHLIGHT_COLOUR if highlighted[index] else STRIPE_COLOUR
                self.axhspan(y - 0.5, y + 0.5, *self._row_edges, color=colour, lw=0, zorder=0).set_clip_box(clip_box)
        for y in np.flatnonzero(np.diff(indices) > 1):
            self.axhline(y + 0.5, *self._row_edges, color=GREY, linewidth=0.9, linestyle=":").set_clip_box(clip_box)

    def _draw_value_cell(self, y: int, lines: list[tuple[str, float]]) -> None:
        top = LINE_SPACING * sum(size for _, size in lines) / 2
        for line, size in lines:
            self._draw_right_aligned(y, line, top - LINE_SPACING * size / 2, size, "data")
            top -= LINE_SPACING * size

    def _draw_right_aligned(self, y: float, text: Localizable, offset: float, size: float, y_units: str) -> None:
        properties = build_text_properties(size, DARK_GREY if size == TINY_PT else BLACK)
        properties |= {"ha": "right", "xycoords": ("axes fraction", y_units), "annotation_clip": False}
        annotation = self.draw_text(self._row_edges[1], y, text, (-4, offset), **properties)
        if y_units == "data":
            self.callbacks.connect("ylim_changed", lambda _: annotation.set_visible(self.viewLim.containsy(y)))


def _match_configs(names: Sequence[Localizable], configs: Iterable[str]) -> np.ndarray:
    """Return a mask of the `names` that are, or have as a message field, one of `configs`."""
    return np.array([not {*configs}.isdisjoint(extract_strings(name)) for name in names])


def _select_rows(is_required: np.ndarray, max_count: int, tail_count: int) -> np.ndarray:
    """Return the sorted indices of all required rows, then of the last and the first rows up to `max_count`."""
    indices = np.arange(len(is_required))
    by_priority = np.lexsort((indices, indices < len(indices) - min(tail_count, max_count // 4), ~is_required))
    return np.sort(by_priority[: max(max_count, is_required.sum())])


def _wrap_row_text(texts: Sequence[str], max_width: float) -> list[tuple[str, float]]:
    """Return (line, font size) for each non-empty line of a row's printed values."""
    sized_texts = [(text, TINY_PT if index else BODY_PT) for index, text in enumerate(texts)]
    return [(line, size) for text, size in sized_texts for line in wrap_text(text, max_width, size) if line]
