"""Styled matplotlib axes and their drawing primitives. Positions are in data units, so they follow new limits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D
from matplotlib.text import Annotation, Text
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Bbox, TransformedBbox
from numpy.typing import ArrayLike

from ecet.figures.chart import Chart, build_marker_properties
from ecet.figures.look import BLACK, DARK_GREY, GRID_COLOUR, SMALL_PT, Localizable
from ecet.figures.scales import Scale, ScaleLocator
from ecet.figures.text_layout import LINE_SPACING, build_text_properties, measure_max_width, wrap_text
from ecet.localization.catalog import Message

# matplotlib skips infinite coordinates, so they are clipped to this value.
_MAX_COORDINATE = 1e18
# Markers are clipped this many points outside the axes, so that one at 100% is complete.
_MARKER_CLIP_PADDING = 6


class Panel(Axes):
    """Axes at the chart's cursor. Added text uses the bundled fonts and is never parsed as mathtext."""

    _y_label_padding = 7

    def __init__(self, chart: Chart, left: float, width: float, height: float) -> None:
        super().__init__(chart, (0, 0, 1, 1), facecolor="none", axisbelow=True, autoscale_on=False)
        self.chart, self.left, self.size = chart, left, np.array([width, height])
        chart.append_axes(self, left, width, height)
        self._text_defaults = build_text_properties(SMALL_PT, BLACK)
        font_family = self._text_defaults["fontfamily"]
        self.tick_params(length=0, pad=5, labelsize=SMALL_PT, labelcolor=DARK_GREY, labelfontfamily=font_family)
        self.grid(visible=False)
        self.spines[:].set_visible(False)
        for label in (self.xaxis.label, self.yaxis.label, self.title):
            label.set(**self._text_defaults)
        self.yaxis.set_label_coords((chart.left - left) / width, 1)
        self.set_ylabel("")
        # Called before each draw, to position labels and arrows for the current limits.
        self.layout_callbacks: list[Callable[[], None]] = [self._update_edge_arrows]
        self._markers_and_intervals: list[Line2D] = []
        self._edge_arrows: list[Line2D] = []

    def draw(self, renderer: Any) -> None:
        for callback in self.layout_callbacks:
            callback()
        super().draw(renderer)

    def annotate(self, *args: Any, **properties: Any) -> Annotation:
        return super().annotate(*args, **self._text_defaults | normalize_kwargs(properties, Text))

    def text(self, *args: Any, **properties: Any) -> Text:
        return super().text(*args, **self._text_defaults | normalize_kwargs(properties, Text))

    def set_ylabel(self, ylabel: str, *args: Any, **properties: Any) -> Text:
        """Set the y label, horizontally above the axes."""
        label = super().set_ylabel(ylabel, *args, **properties)
        y = 1 + self._y_label_padding / self.size[1]
        label.set(y=y, rotation=0, horizontalalignment="left", verticalalignment="bottom")
        return label

    def apply_scale(self, axis_name: str, scale: Scale, label: Localizable = "") -> None:
        """Set the limits, ticks, grid and label of the axis "x" or "y". Move the cursor below an x axis."""
        chart, axis, vertical = self.chart, getattr(self, f"{axis_name}axis"), axis_name == "y"
        scale = replace(scale, currency=chart.look.currency)
        self.set(**{f"{axis_name}scale": "log" if scale.log else "linear"})
        self.set(**{f"{axis_name}lim": (scale.low, scale.high)})
        axis.set_major_locator(ScaleLocator(scale, self.size[int(vertical)], vertical=vertical))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(lambda value, _: scale.format_tick(value))
        axis.grid(visible=True, color=GRID_COLOUR, linewidth=0.7, linestyle="-")
        text = chart.look.format_text(Message("frame.log", name=label) if scale.log else label)
        if vertical:
            self.set_ylabel(text)
            return
        centre = self.left + self.size[0] / 2
        lines = wrap_text(text, 2 * min(centre - chart.left, chart.right - centre), SMALL_PT)
        self.set_xlabel("\n".join(lines), labelpad=5)
        chart.cursor += 27 + len(lines) * SMALL_PT * LINE_SPACING

    def draw_markers(self, x: ArrayLike, y: ArrayLike, colour: str, marker: str = "o", **options: Any) -> None:
        """Draw markers with the options `hollow` and `size`. Skip NaN, and draw infinity as an arrow at the edge."""
        properties = build_marker_properties(colour, marker, **options)
        self._markers_and_intervals += self.draw_line(x, y, colour, zorder=4, **properties)

    def draw_config_marker(self, x: ArrayLike, y: ArrayLike, config: str, **options: Any) -> None:
        self.draw_markers(x, y, self.chart.look.colours[config], self.chart.look.markers[config], **options)

    def draw_interval(self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 2.6, alpha: float = 0.55) -> None:
        """Draw an interval, where one of `x` and `y` is (low, high). A bound beyond the limits becomes an arrow."""
        lines = self.draw_line(x, y, colour, linewidth=width, alpha=alpha, solid_capstyle="butt", zorder=2)
        self._markers_and_intervals += lines

    def draw_line(self, x: ArrayLike, y: ArrayLike, colour: str, **properties: Any) -> list[Line2D]:
        """Draw a line with these `Line2D` properties, unless every point has a NaN coordinate."""
        points = np.column_stack(np.broadcast_arrays(x, y)).astype(float).clip(-_MAX_COORDINATE, _MAX_COORDINATE)
        if np.isnan(points).any(axis=1).all():
            return []
        lines = self.plot(*points.T, **{"color": colour, "linewidth": 1.6, "zorder": 3, **properties})
        if "marker" in properties:
            lines[0].set_clip_box(self.build_padded_box(*[_MARKER_CLIP_PADDING] * 3))
        return lines

    def draw_reference_line(
        self, x: float | None = None, y: float | None = None, colour: str = DARK_GREY, linestyle: str = "--"
    ) -> None:
        """Draw a vertical line at `x` and a horizontal line at `y` across the axes."""
        for value, draw in ((x, self.axvline), (y, self.axhline)):
            if value is not None:
                draw(value, color=colour, linewidth=0.9, linestyle=linestyle, zorder=1.8)

    def draw_text(self, x: float, y: float, text: Localizable, offset: ArrayLike, **properties: Any) -> Annotation:
        """Draw `text` at `offset` (right, up) points from the data position (`x`, `y`)."""
        properties = {"textcoords": "offset points", "va": "center", "zorder": 5, **properties}
        return self.annotate(self.chart.look.format_text(text), (x, y), offset, **properties)

    def build_padded_box(self, left: float, right: float, vertical: float) -> TransformedBbox:
        """Return the bounding box of the axes, padded by these lengths in points."""
        corners = np.array([[-left, -vertical], [right, vertical]]) / self.size + [[0], [1]]
        return TransformedBbox(Bbox(corners), self.transAxes)

    def convert_to_fractions(self, points: ArrayLike) -> np.ndarray:
        """Convert (x, y) rows from data units to axes fractions. An unrepresentable coordinate maps to the edge."""
        points = np.reshape(points, (-1, 2)).astype(float).clip(-_MAX_COORDINATE, _MAX_COORDINATE)
        fractions = (self.transData - self.transAxes).transform(points).round(9)
        return np.where(self._is_unrepresentable(points), fractions.clip(0, 1), fractions)

    def _is_unrepresentable(self, points: np.ndarray) -> np.ndarray:
        """Return a mask of the coordinates that are infinite, or not positive on a log axis."""
        is_log = np.array([self.get_xscale(), self.get_yscale()]) == "log"
        return (abs(points) >= _MAX_COORDINATE) | (is_log & (points <= 0))

    def _update_edge_arrows(self) -> None:
        """Redraw the arrows for unrepresentable markers and for intervals that leave the axes."""
        while self._edge_arrows:
            self._edge_arrows.pop().remove()
        for line in self._markers_and_intervals:
            points, is_marker = np.asarray(line.get_xydata()), line.get_linestyle() == "None"
            fractions, needs_arrow = self.convert_to_fractions(points), self._is_unrepresentable(points)
            if not is_marker:
                is_visible = (fractions.min(axis=0) <= 1).all() and (fractions.max(axis=0) >= 0).all()
                needs_arrow = (needs_arrow | (abs(fractions - 0.5) > 0.5)) & (points[0] != points[-1]) & is_visible
                fractions = fractions.clip(0, 1)
            for index, axis in np.argwhere(needs_arrow & is_inside_axes(fractions)[:, None]):
                marker, size = ("<>", "v^")[axis][round(fractions[index, axis])], 7 if is_marker else 5
                properties = build_marker_properties(str(line.get_color()), marker, hollow=is_marker, size=size)
                properties |= {"transform": self.transAxes, "clip_on": False, "zorder": 3 + is_marker}
                self._edge_arrows += self.plot(*fractions[index], **properties)


def is_inside_axes(fractions: np.ndarray) -> np.ndarray:
    """Return whether each (x, y) in axes fractions is within the limits."""
    return (abs(fractions - 0.5) <= 0.5).all(axis=-1)


def plane(
    chart: Chart,
    x: Scale,
    y: Scale,
    x_label: Localizable,
    y_label: Localizable,
    *,
    height: float = 220,
    spare: float = 12,
) -> Panel:
    """Add a panel with two axes that spans the page, except for `spare` points on the right."""
    chart.cursor += 24
    y_ticks = replace(y, currency=chart.look.currency).compute_ticks(height, vertical=True)
    left = chart.left + max(measure_max_width(y_ticks.values(), SMALL_PT), 27) + 7
    panel = Panel(chart, left, chart.right - spare - left, height)
    panel.apply_scale("y", y, y_label)
    panel.apply_scale("x", x, x_label)
    return panel
