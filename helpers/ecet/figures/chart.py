"""The page of a figure: headline and subtitle, then content from top to bottom, then the footer.

Coordinates are in points from the top left corner. Text is measured without rendering, so nothing is drawn until the
figure is saved, and the page height follows the content.
"""

import io
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial, wraps
from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation

from ecet.errors import EcetError
from ecet.figures import text_layout
from ecet.figures.footer import format_disclosures, format_footer
from ecet.figures.look import BLACK, BODY_PT, DARK_GREY, HEADLINE_PT, SMALL_PT, TINY_PT, Localizable, Look
from ecet.figures.text_layout import LINE_SPACING, measure_kerned_width, wrap_balanced, wrap_text
from ecet.localization.catalog import Message
from ecet.statistics.task_selection import MIN_RELIABLE_TASKS

_MARGIN = 12.0
_DISCLOSURE_COLOUR = "#a34700"
# These factors give each marker the apparent size of a circle.
_MARKER_SCALES = {"s": 0.88, "D": 0.82, "P": 1.12, "X": 1.12, "p": 1.1, "h": 1.1}


@dataclass(frozen=True)
class Key:
    """A legend entry for `Chart.key`: a marker, a line (`line="-"` or `"--"`), both, or a hatched square."""

    label: Localizable
    colour: str = DARK_GREY
    marker: str = "s"
    hollow: bool = False
    line: str = ""
    hatch: str = ""


class Chart(Figure):
    """A matplotlib figure with `headline`, `subtitle`, `footer` and `alt` text as plain strings."""

    _redraw: Callable[..., Chart]

    def __init__(self, look: Look, headline: Localizable, subtitle: Localizable) -> None:
        super().__init__((look.preset.width_inches, 1), look.preset.dpi, facecolor="white")
        self.set_layout_engine("none")
        self.look, self.subtitle = look, look.format_text(subtitle)
        self.headline = look.title or look.format_text(_add_paused_caveat(look, headline))
        self.footer = self.alt = ""
        self.left, self.right, self.cursor = _MARGIN, 72 * look.preset.width_inches - _MARGIN, _MARGIN
        self.content_width = self.right - self.left
        top_left = ScaledTranslation(0, 1, self.transFigure)  # type: ignore[arg-type]
        self.page_transform = Affine2D().scale(1 / 72, -1 / 72) + self.dpi_scale_trans + top_left
        # A row chart never omits these configs.
        self.headline_configs = {name for name in extract_strings(headline) if name in look.colours}
        self.alt_sentences: list[str] = []
        self._axes_boxes: dict[Axes, Bbox] = {}
        lines = wrap_balanced(self.headline, self.content_width, HEADLINE_PT)
        self._draw_config_underlines(lines)
        self._draw_text(self.left, lines, HEADLINE_PT, BLACK, bold=True)
        self.cursor += len(lines) * HEADLINE_PT * LINE_SPACING + 4
        self.paragraph(self.subtitle, BODY_PT, DARK_GREY)
        if look.paused:
            self.caution(Message("frame.not_finalists", count=len(look.paused), tasks=max(look.paused.values())))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("headline", "subtitle", "footer") and hasattr(self, "_redraw"):
            raise EcetError(Message("figures.error.fixed", name=name))
        super().__setattr__(name, value)

    def set_size_inches(self, w: Any, h: float | None = None, forward: bool = True) -> None:
        """Reject a new size for a finished page, whose text would not move with the axes."""
        if hasattr(self, "_redraw") and not np.allclose(w if h is None else (w, h), self.get_size_inches()):
            raise EcetError(Message("figures.error.fixed", name="set_size_inches"))
        super().set_size_inches(w, h, forward)

    def edited(
        self,
        title: str | None = None,
        highlight: str | Iterable[str] | None = None,
        hide_labels: str | Iterable[str] = (),
        source: str | None = None,
    ) -> Chart:
        """Redraw the figure with these changes. The disclosures of simulated data and illustrative prices remain.

        Parameters
        ----------
        title : str, optional
            Replaces the computed headline.
        highlight : str or list of str, optional
            The configs to emphasise.
        hide_labels : str or list of str, optional
            The configs to draw without a label.
        source : str, optional
            The text after "Source:" in the footer. An empty string removes the field.

        Returns
        -------
        Chart
            A new figure. It keeps the changes of earlier `edited` calls, but not changes made to the axes.
        """
        style = replace(
            self.look,
            title=title or self.look.title,
            highlight=self.look.highlight if highlight is None else self.look.validate_configs("highlight", highlight),
            hidden_labels=self.look.validate_configs("hide_labels", hide_labels) or self.look.hidden_labels,
            source=self.look.source if source is None else source,
        )
        return self._redraw(look=style)

    def paragraph(self, words: Localizable, size: float = SMALL_PT, colour: str = BLACK) -> None:
        """Draw wrapped text at the cursor."""
        lines = wrap_balanced(self.look.format_text(words), self.content_width, size)
        self._draw_text(self.left, lines, size, colour)
        self.cursor += len(lines) * size * LINE_SPACING + 5

    def caution(self, words: Localizable) -> None:
        """Draw a caveat that is too important for the footer at the cursor, and add it to the alt text."""
        self.paragraph(words)
        self.alt_sentences.append(self.look.format_text(words))

    def add_alt_text(self, name: str, values: Iterable[Localizable]) -> None:
        """Add the `values` of the row or point `name` to the alt text."""
        format_text = self.look.format_text
        if text := format_text(Message("common.comma")).join(filter(None, map(format_text, values))):
            self.alt_sentences.append(format_text(Message("frame.reading", name=" ".join(name.split()), values=text)))

    def key(self, entries: Iterable[Key]) -> None:
        """Draw a legend at the cursor, wrapping the entries at the right margin."""
        x, row_height = self.left, 0.0
        for entry in entries:
            handle_width = 22 if entry.line else 12
            lines = wrap_text(self.look.format_text(entry.label), self.content_width - handle_width, SMALL_PT)
            width = handle_width + text_layout.measure_max_width(lines, SMALL_PT)
            if x > self.left and x + width > self.right:
                x, row_height, self.cursor = self.left, 0.0, self.cursor + row_height
            row_height = max(row_height, len(lines) * SMALL_PT * LINE_SPACING + 2)
            y = self.cursor + SMALL_PT * LINE_SPACING / 2
            if entry.line:
                self._draw_line([x, x + 17], [y, y], color=entry.colour, linestyle=entry.line, linewidth=1.5)
            marker = build_marker_properties(entry.colour, entry.marker, hollow=entry.hollow)
            self._draw_line([x + handle_width / 2 - 2.5], [y], **marker)
            if entry.hatch:
                square = Rectangle((x, y - 3.5), 7, 7, fc=entry.colour, ec="white", lw=0, hatch=entry.hatch, zorder=3)
                self.add_artist(square).set_transform(self.page_transform)
            self._draw_text(x + handle_width, lines, SMALL_PT, DARK_GREY)
            x += width + 11
        self.cursor += row_height

    def append_axes(self, axes: Axes, left: float, width: float, height: float) -> None:
        """Add `axes` at the cursor, and move the cursor below them."""
        self._axes_boxes[self.add_axes(axes)] = Bbox.from_bounds(left, self.cursor, width, height)
        self.cursor += height

    def finish(
        self,
        table: pd.DataFrame | None = None,
        interval: str = "",
        notes: Sequence[Localizable] = (),
        *,
        study: Localizable = "",
    ) -> Self:
        """Draw the footer, build the alt text and set the page height.

        The footer gives the `n_tasks` of `table` if it has that column, else the ranked task count; `study` replaces
        either. `interval` is a message key under `frame.interval`. `notes` that do not fit are in the alt text only.
        """
        table = pd.DataFrame() if table is None else table
        self.footer = format_footer(self.look, self.content_width, table, interval, notes, study)
        disclosures = remaining = format_disclosures(self.look)
        for line in wrap_text(self.footer, self.content_width, TINY_PT):
            bold_text, plain_text = line[: len(remaining)], line[len(remaining) :]
            remaining = remaining[len(bold_text) :].lstrip()
            self._draw_text(self.left, [bold_text], TINY_PT, _DISCLOSURE_COLOUR, bold=True)
            self._draw_text(self.left + measure_kerned_width(bold_text, TINY_PT), [plain_text], TINY_PT, DARK_GREY)
            self.cursor += TINY_PT * LINE_SPACING
        headline = Message("frame.sentence", text=self.headline)
        self.alt = self.look.join_sentences([headline, self.subtitle, *self.alt_sentences, *notes, disclosures])

        width, height = self.right + _MARGIN, np.ceil(self.cursor + _MARGIN - 3)
        self.set_size_inches(width / 72, height / 72)
        for axes, box in self._axes_boxes.items():
            axes.set_position((box.x0 / width, 1 - box.y1 / height, box.width / width, box.height / height))
        return self

    def _draw_text(self, x: float, lines: Sequence[str], size: float, colour: str, *, bold: bool = False) -> None:
        properties: dict[str, Any] = text_layout.build_text_properties(size, colour, bold=bold) | {"linespacing": 1}
        for index, line in enumerate(lines):
            y = self.cursor + size * (0.36 + LINE_SPACING * (index + 0.5))
            self.text(x, y, line, transform=self.page_transform, **properties)

    def _draw_line(self, xs: Sequence[float], ys: Sequence[float], **properties: Any) -> None:
        self.add_artist(Line2D(xs, ys, transform=self.page_transform, **properties))

    def _draw_config_underlines(self, lines: list[str]) -> None:
        """Underline each config in the headline in its colour, which delimits a name of several words."""
        configs = (config for config in self.headline_configs if len(config) > 2)
        for config, index, start, end in text_layout.find_name_spans(lines, configs):
            y = self.cursor + HEADLINE_PT * (LINE_SPACING * (index + 1) - 0.06)
            xs = [self.left + measure_kerned_width(lines[index][:stop], HEADLINE_PT) for stop in (start, end)]
            self._draw_line(xs, [y, y], color=self.look.colours[config], linewidth=1.4, solid_capstyle="butt")

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue(), {"width": round(110 * self.look.preset.width_inches)}


def editable[**Arguments](plot: Callable[Arguments, Chart]) -> Callable[Arguments, Chart]:
    """Store copies of the arguments of `plot` on its chart, so that `Chart.edited` can redraw with another `look`."""

    @wraps(plot)
    def draw_chart(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Chart:
        chart, arguments = plot(*args, **kwargs), signature(plot).bind(*args, **kwargs).arguments
        chart._redraw = partial(draw_chart, **{name: copy(value) for name, value in arguments.items()})
        return chart

    return draw_chart


def build_circle_keys(filled_label: Localizable, hollow_label: Localizable) -> list[Key]:
    """Return the legend entries for a filled and a hollow circle."""
    return [Key(filled_label, marker="o"), Key(hollow_label, marker="o", hollow=True)]


def build_dashed_key(label: Localizable, colour: str = BLACK) -> Key:
    return Key(label, colour, marker="", line="--")


def build_marker_properties(colour: str, marker: str, *, hollow: bool = False, size: float = 7.0) -> dict[str, Any]:
    """Return the `Line2D` properties of markers without a connecting line."""
    return {
        "linestyle": "none",
        "marker": marker,
        "markersize": size * _MARKER_SCALES.get(marker, 1),
        "markerfacecolor": "white" if hollow else colour,
        "markeredgecolor": colour,
        "markeredgewidth": (0.8 if marker in ("P", "X") else 1.2) if hollow or marker in ("|", "x", "+") else 0.4,
    }


def extract_strings(value: Any) -> list[str]:
    """Return the strings in `value`, recursing into lists and the fields of messages."""
    items = list(value.values.values()) if isinstance(value, Message) else value
    if isinstance(items, list):
        return [text for item in items for text in extract_strings(item)]
    return [items] if isinstance(items, str) else []


def _add_paused_caveat(style: Look, headline: Localizable) -> Localizable:
    """Append what a race left out of `headline`: other configs, or a config's tasks. Headlines are quoted alone."""
    for config in extract_strings(headline):
        task_count = style.raced_task_counts.get(config, np.inf)
        if task_count < min(MIN_RELIABLE_TASKS, style.n_tasks) and config in style.format_text(headline):
            return Message("frame.paused", headline=headline, config=config, tasks=task_count)
    return Message("frame.finalists", headline=headline) if style.paused else headline
