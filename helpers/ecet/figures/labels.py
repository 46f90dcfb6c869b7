"""Config labels next to points or at the ends of lines, repositioned before each draw."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex, to_rgb
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from ecet.figures.chart import Chart, Key
from ecet.figures.look import GREY, HIGHLIGHT_COLOUR, LIGHT_GREY, SMALL_PT, Localizable
from ecet.figures.panels import Panel, is_inside_axes, plane
from ecet.figures.phrases import get_estimates
from ecet.figures.scales import Scale
from ecet.figures.text_layout import LINE_SPACING, build_text_properties, measure_max_width, wrap_multiline, wrap_text
from ecet.localization.catalog import Message

_MAX_MARKERS_PER_CURVE = 12
# Candidate label positions: each distance in points, in each direction. All but the nearest get a leader line.
_DIRECTION_COUNT = 24
_DISTANCES = np.repeat([5.0, 13, 21, 31, 44, 60, 80, 105, 135], _DIRECTION_COUNT)
_ANGLES = np.arange(len(_DISTANCES)) * np.pi / (_DIRECTION_COUNT / 2)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_LABEL_GAP = np.array([4, 1])
# Penalties for a position, in points of distance from the marker.
_LINE_PENALTY, _MARKER_PENALTY, _AMBIGUITY_PENALTY, _INVALID_PENALTY = 5, 70, 25, 10_000


class _Label:
    """A config's label and leader line. Coordinates are in points from the panel's lower left corner."""

    def __init__(self, panel: Panel, config: str, text: str, xy: Any, max_width: float, *, highlighted: bool) -> None:
        colour, lines = panel.chart.look.colours[config], wrap_multiline(text, max_width, SMALL_PT)
        self.panel, self.padding = panel, 3 if highlighted else 0
        text_size = measure_max_width(lines, SMALL_PT), len(lines) * SMALL_PT * LINE_SPACING
        self.size = np.array(text_size) + 2 * self.padding
        # Darkened, because text in a pale colour is illegible.
        text_colour = to_hex(0.68 * np.array(to_rgb(colour)))
        properties = build_text_properties(SMALL_PT, text_colour, bold=highlighted, halo=True)
        properties["bbox"] = {"boxstyle": "round,pad=0.3", "fc": HIGHLIGHT_COLOUR, "lw": 0} if highlighted else None
        properties |= {"ha": "center", "ma": "left", "annotation_clip": False}
        self.text = panel.draw_text(xy[0], xy[1], "\n".join(lines), (0, 0), **properties)
        self.leader = panel.plot([], [], color=colour, linewidth=0.7, transform=panel.transAxes, clip_on=False)[0]
        self._automatic_state: Any = self._get_state()

    def _get_state(self) -> tuple[Any, ...]:
        return self.text.axes, self.text.get_visible(), self.text.get_position()

    def reset_layout(self) -> bool:
        """Hide the label and return True, unless the user has moved, hidden or removed it."""
        self.leader.set_visible(False)
        if is_automatic := self._get_state() == self._automatic_state:
            self.text.set_visible(False)
        self._automatic_state = self._get_state() if is_automatic else None
        return is_automatic

    def show_at(self, anchor: np.ndarray, centre: np.ndarray, leader_points: ArrayLike) -> None:
        panel = self.panel
        self.text.xy = tuple((panel.transAxes - panel.transData).transform(anchor / panel.size))
        self.text.set(position=tuple(centre - anchor), visible=True)
        self.leader.set(data=(np.reshape(leader_points, (-1, 2)) / panel.size).T, visible=True)
        self._automatic_state = self._get_state()


class _Candidates(NamedTuple):
    """The candidate positions of one label: box corners, points along each leader line, and penalties."""

    low: np.ndarray
    high: np.ndarray
    leader: np.ndarray
    penalty: np.ndarray

    def count_covered(self, points: np.ndarray, margin: float = 0) -> np.ndarray:
        """Return how many of `points` are in each box, expanded by `margin`."""
        x, y = points.T
        (left, bottom), (right, top) = (self.low.T - margin)[..., None], (self.high.T + margin)[..., None]
        return ((left < x) & (x < right) & (bottom < y) & (y < top)).sum(axis=1)

    def is_overlapping(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return ((self.low < high + _LABEL_GAP) & (self.high > low - _LABEL_GAP)).all(axis=1)

    def is_leader_near(self, points: np.ndarray, max_distance: float) -> np.ndarray:
        distances = cdist(self.leader[:, 1:].reshape(-1, 2), points)
        return (distances < max_distance).reshape(len(self.leader), -1).any(axis=1)

    def compute_collision_penalty(self, other: _Candidates, index: int) -> np.ndarray:
        """Return the extra penalty of each position when the label `other` is at its position `index`."""
        low, high, leader = other.low[index], other.high[index], other.leader[index]
        is_crossed = ((self.leader > low) & (self.leader < high)).all(2).any(1) | (self.count_covered(leader) > 0)
        penalty = _INVALID_PENALTY * self.is_overlapping(low, high) + 2 * _MARKER_PENALTY * is_crossed
        return penalty + _AMBIGUITY_PENALTY * self.is_leader_near(leader[2:], 2.5)


def draw_scatter(panel: Panel, table: pd.DataFrame, others: pd.DataFrame, x: str, y: str) -> dict[str, Any]:
    """Draw the columns `x` and `y`, and return the points of `table` for `label_points`.

    `table` has the columns `config` and `hollow`, and is drawn with intervals. `others` are grey dots.
    """
    panel.draw_markers(others[x], others[y], GREY, size=3.8)
    rows = zip(table["config"], table["hollow"], get_estimates(table, x), get_estimates(table, y), strict=True)
    for config, hollow, (x_value, *x_interval), (y_value, *y_interval) in reversed(list(rows)):
        for interval in ((x_interval, y_value), (x_value, y_interval)):
            panel.draw_interval(*interval, panel.chart.look.colours[config], width=1.3, alpha=0.45)
        panel.draw_config_marker(x_value, y_value, config, hollow=hollow, size=7.5)
    return dict(zip(table["config"], table[[x, y]].to_numpy(float), strict=True))


def label_points(
    panel: Panel, points: Mapping[str, tuple[float, float]], texts: Mapping[str, str], highlighted: Collection[str] = ()
) -> None:
    """Label each config's point with its entry in `texts`, or its name. If not all labels fit, omit the last."""
    labels, style, max_width = {}, panel.chart.look, 0.45 * panel.chart.content_width
    for config, xy in points.items():
        if config not in style.hidden_labels:
            text = texts.get(config, config)
            labels[config] = _Label(panel, config, text, xy, max_width, highlighted=config in highlighted)
        if config in highlighted:
            panel.draw_line(*xy, style.colours[config], marker="o", markersize=14, mfc=HIGHLIGHT_COLOUR, zorder=2.5)
    panel.layout_callbacks.append(lambda: _update_point_labels(panel, labels, points))


def _update_point_labels(panel: Panel, labels: Mapping[str, _Label], points: Mapping[str, ArrayLike]) -> None:
    """Position the labels greedily: for three rounds, each takes its best position given the others'."""
    configs = [config for config, label in labels.items() if label.reset_layout()]
    fractions = zip(configs, panel.convert_to_fractions([points[config] for config in configs]), strict=True)
    anchors = {config: fraction * panel.size for config, fraction in fractions if is_inside_axes(fraction)}
    obstacles = _collect_obstacles(panel)
    candidates = {config: _build_candidates(labels[config], anchor, *obstacles) for config, anchor in anchors.items()}
    selected: dict[str, int] = {}
    for config, positions in [*candidates.items()] * 3:
        selected.pop(config, None)
        collisions = (positions.compute_collision_penalty(candidates[other], selected[other]) for other in selected)
        penalty = positions.penalty + sum(collisions)
        if penalty.min() < _INVALID_PENALTY:
            selected[config] = int(penalty.argmin())
    for config, index in selected.items():
        low, high, leader, _ = (field[index] for field in candidates[config])
        labels[config].show_at(anchors[config], (low + high) / 2, leader[[0, -1]] if index >= _DIRECTION_COUNT else [])


def _collect_obstacles(panel: Panel) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Return the marker positions, points sampled along the lines, and the corners of each text, all in points."""
    markers, line_points = [np.empty((0, 2))], [np.empty((0, 2))]
    for line in (line for line in panel.lines if line.get_visible()):
        fractions = (line.get_transform() - panel.transAxes).transform(line.get_path().vertices)
        points = fractions[~np.isnan(fractions).any(axis=1)].clip(-0.1, 1.1) * panel.size
        if line.get_marker() != "None" and line.get_color() == GREY:
            # A grey dot has no label, so it is avoided like a short line and causes no ambiguity.
            line_points += [points] * 4
        elif line.get_marker() != "None":
            markers.append(points)
        else:
            for start, end in pairwise(points):
                line_points.append(np.linspace(start, end, 2 + int(np.hypot(*(end - start)) / 5)))
    extents = [text.get_window_extent() for text in panel.texts if text.get_visible()]
    text_boxes = [panel.transAxes.inverted().transform(extent.get_points()) * panel.size for extent in extents]
    return np.concatenate(markers), np.concatenate(line_points), text_boxes


def _build_candidates(
    label: _Label, anchor: np.ndarray, markers: np.ndarray, line_points: np.ndarray, text_boxes: list[np.ndarray]
) -> _Candidates:
    """Return the positions of `label` around `anchor`, penalised for their distance and the obstacles they cover."""
    start, end = (anchor + _DIRECTIONS * (radius + 1.6 * label.padding) for radius in (4, _DISTANCES[:, None] + 1))
    centre = end + (2 * _DIRECTIONS).clip(-1, 1) * label.size / 2
    boxes = _Candidates(centre - label.size / 2, centre + label.size / 2, np.linspace(start, end, 12, axis=1), 0)
    other_markers = markers[np.hypot(*(markers - anchor).T) > 0.1]
    is_outside = ((boxes.low < (1, 0)) | (boxes.high > label.panel.size + 3 * _LABEL_GAP)).any(axis=1)
    penalty = _DISTANCES + _INVALID_PENALTY * (is_outside + sum(boxes.is_overlapping(*box) for box in text_boxes))
    penalty += _LINE_PENALTY * boxes.count_covered(line_points, 1)
    penalty += _MARKER_PENALTY * boxes.count_covered(other_markers, 4)
    # A label next to another marker, or a leader line through one, could be attributed to that marker.
    ambiguity = np.where(_DISTANCES[0] == _DISTANCES, 1, 0.4)
    penalty += _AMBIGUITY_PENALTY * (boxes.count_covered(other_markers, 12) > 0) * ambiguity
    return boxes._replace(penalty=penalty + _AMBIGUITY_PENALTY * boxes.is_leader_near(other_markers, 4.5))


def curves(
    chart: Chart,
    series: Mapping[str, tuple[ArrayLike, ArrayLike]],
    x: Scale,
    y: Scale,
    x_label: Localizable,
    y_label: Localizable,
    *,
    featured: Sequence[str] | None = None,
    height: float = 160,
    **properties: Any,
) -> Panel:
    """Add a panel with one line per config. Label the `featured` configs on the right, and draw the others in grey."""
    style, max_width = chart.look, 0.35 * chart.content_width
    lines = {config: np.array(xy, dtype=float) for config, xy in series.items()}
    lines = {config: known for config, xy in lines.items() if (known := xy[:, ~np.isnan(xy).any(axis=0)]).size}
    requested = style.select_labelled(lines) if featured is None else [*featured, *style.highlight]
    labelled = [config for config in lines if config in requested and config not in style.hidden_labels]
    if len(lines) > len(labelled) and not chart.axes:
        chart.key([Key(Message("frame.grey", others=len(lines) - len(labelled)), LIGHT_GREY, "", line="-")])
    texts = {config: f"{config}: ∞" if np.isinf(lines[config][1, -1]) else config for config in labelled}
    wrapped_texts = [wrap_text(text, max_width, SMALL_PT) for text in texts.values()]
    height = max(height, sum(len(text) * SMALL_PT * LINE_SPACING + 4 for text in wrapped_texts))
    right_margin = 20 + max((measure_max_width(text, SMALL_PT) for text in wrapped_texts), default=0)
    panel = plane(chart, x, y, x_label, y_label, height=height, spare=right_margin)
    for config, (xs, ys) in lines.items():
        if config not in labelled:
            panel.draw_line(xs, ys, LIGHT_GREY, linewidth=0.8, zorder=1.6, **properties)
            continue
        width = 3 if config in style.highlight else 1.6
        panel.draw_line(xs, np.where(np.isinf(ys), np.nan, ys), style.colours[config], linewidth=width, **properties)
        start = 0 if len(xs) <= _MAX_MARKERS_PER_CURVE else -1
        panel.draw_config_marker(xs[start:], ys[start:], config, size=4.5)
    labels = {
        config: _Label(panel, config, text, lines[config][:, -1], max_width, highlighted=config in style.highlight)
        for config, text in texts.items()
    }
    panel.layout_callbacks.append(lambda: _update_curve_labels(panel, labels, lines))
    return panel


def _update_curve_labels(panel: Panel, labels: Mapping[str, _Label], lines: Mapping[str, np.ndarray]) -> None:
    """Stack the labels in the right margin, each as near as possible to the last visible point of its line."""
    anchors = {}
    for config, label in labels.items():
        fractions = panel.convert_to_fractions(lines[config].T)
        if label.reset_layout() and len(visible := fractions[is_inside_axes(fractions)]):
            anchors[config] = visible[-1] * panel.size
    configs, (right, top) = sorted(anchors, key=lambda config: anchors[config][1]), panel.size
    heights = np.array([labels[config].size[1] + 1 for config in configs])
    stacked_ys = heights.cumsum() - heights / 2
    offsets = np.array([anchors[config][1] for config in configs]) - stacked_ys
    # Shifting only up and shifting only down both preserve the order, so their mean does too.
    offsets = (np.maximum.accumulate(offsets) + np.minimum.accumulate(offsets[::-1])[::-1]) / 2
    for config, y in zip(configs, stacked_ys + offsets.clip(-2, top + 6 - heights.sum()), strict=True):
        label, anchor = labels[config], anchors[config]
        centre = np.array([right + 17 + label.size[0] / 2, y])
        label.show_at(anchor, centre, [anchor, (right + 4, anchor[1]), (right + 14, y)])
        label.leader.set_linestyle(":")
