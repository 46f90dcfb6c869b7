"""Write figures to files. The same chart always produces the same bytes."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text

from ecet.errors import EcetError
from ecet.figures.chart import Chart
from ecet.figures.text_layout import get_font_properties
from ecet.localization.catalog import Message

_METADATA_WITHOUT_DATE: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
FORMATS = tuple(_METADATA_WITHOUT_DATE)

# Glyphs are saved as outlines, so that a reader needs no font. The other entries override the user's matplotlibrc.
_RC_PARAMS: dict[Any, Any] = {
    "svg.hashsalt": "ecet",
    "svg.fonttype": "path",
    "svg.image_inline": True,
    "pdf.fonttype": 3,
    "savefig.bbox": None,
    "savefig.transparent": False,
}


def save(chart: Chart, stem: Path, formats: Sequence[str] = ("png", "svg")) -> list[Path]:
    """Write `chart` to `stem` plus the suffix of each format, and return the paths."""
    for file_format in formats:
        if file_format not in FORMATS:
            raise EcetError(Message("figures.error.format", value=file_format, choices=list(FORMATS)))
    stem.parent.mkdir(parents=True, exist_ok=True)
    paths = [stem.with_name(f"{stem.name}.{file_format}") for file_format in formats]
    with rc_context(_RC_PARAMS):
        for file_format, path in zip(formats, paths, strict=True):
            metadata = {"Title": " ".join(chart.headline.split()), **_METADATA_WITHOUT_DATE[file_format]}
            chart.savefig(path, format=file_format, dpi="figure", facecolor="auto", metadata=metadata)
    return paths


def save_user_figure(figure: Figure, paths: Sequence[Path], footer_text: str) -> bytes:
    """Write any matplotlib figure to `paths` with `footer_text` below it, close it, and return it as PNG."""
    font = get_font_properties(8)
    for text in figure.findobj(Text):  # matplotlib's default font has no Chinese glyphs.
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *font.get_family()])))
    footer_y = min(figure.get_tightbbox().y0 / figure.get_figheight(), 0) - 0.01
    footer = figure.text(0.02, footer_y, footer_text, va="top", fontproperties=font, color="#a34700")
    with rc_context({"svg.hashsalt": "ecet", "savefig.dpi": 200, "savefig.bbox": "tight"}):
        figure.savefig(buffer := io.BytesIO(), format="png")
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(path, metadata=_METADATA_WITHOUT_DATE[path.suffix[1:]])
    footer.remove()
    if figure.canvas.manager:  # Otherwise pyplot displays it again, without the footer.
        from matplotlib import pyplot

        pyplot.close(figure)
    return buffer.getvalue()
