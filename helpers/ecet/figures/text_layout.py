"""Fonts, and text measurement and line breaking without rendering. Widths and font sizes are in points."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from matplotlib import get_data_path
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path
from pylopdf_fonts_zh_cn import sans_path

LINE_SPACING = 1.3

# Registered under private family names, so that an installed font of the same name cannot change a figure.
_FONT_PATHS = {"ECET Sans": sans_path(), "ECET Fallback": Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")}

_HAN = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_OPENING, _CLOSING = "（「『《【“‘", "，。、；：？！）」』》】”’…"
_CHINESE_TERMS = (
    "最[少多低高短好优省快慢]|[一首每]次|每条|成功率?|合格率?|百分点|不?显著|置信区间|非劣效|标准差|实测|推荐|稳妥|选择|差异|"
    "成本|配置|任务|基准|尝试|运行|实验|区间|失败|延迟|前沿|其[他余]|至少|消耗|价格|逆转|领先|便宜|门槛|可[能行]|重抽|数据|最后|未跑完|不?计入"
)
# An unbreakable token: a word, a Chinese term or character, a number with its measure word, or "4 of 7".
# It includes adjacent punctuation, so that no line ends with an opening mark or starts with a closing one.
_TOKEN = re.compile(
    rf"[{_OPENING}]*(?:[\d,.%]+ (?:个百分点|[个条次倍种对秒项名]|(?:of [\d,]+|is|are|points|intervals)\b)"
    rf"|(?:Source: |来源：)[^ {_HAN}]*|{_CHINESE_TERMS}|[{_HAN}]|[^ {_HAN}]+)[{_CLOSING},.;:)]* *"
)
_CLAUSE = re.compile(r".+?(?:[，。；：]|[.;:] |$)")
_NAME_SEGMENT = re.compile(r"[^-_/:,@|]*[-_/:,@|]+ *|.+")


@cache
def get_font_properties(size: float) -> FontProperties:
    """Return the bundled fonts at `size`, registering them on first use."""
    _load_fonts()
    return FontProperties(family=list(_FONT_PATHS), style="normal", weight="normal", stretch="normal", size=size)


def build_text_properties(size: float, colour: str, *, bold: bool = False, halo: bool = False) -> dict[str, Any]:
    """Return the matplotlib properties of literal text in the bundled fonts. `halo` adds a white outline."""
    font = {"fontfamily": get_font_properties(size).get_family(), "fontsize": size, "fontweight": "normal"}
    # The Chinese font has one weight, so bold is an outline in the text colour.
    outline = withStroke(linewidth=size / 28 if bold else 2.5, foreground=colour if bold else "white")
    effects = [outline] if bold or halo else []
    return dict(font, linespacing=LINE_SPACING, color=colour, parse_math=False, usetex=False, path_effects=effects)


def measure_width(text: str, size: float) -> float:
    """Return the width of `text` without kerning, which may be 1 or 2 points too large."""
    return size * sum(map(_measure_glyph_advance, text))


def measure_max_width(lines: Iterable[str], size: float) -> float:
    return max((measure_width(line, size) for line in lines), default=0.0)


def measure_kerned_width(text: str, size: float) -> float:
    """Return the exact width of `text`. Slower than `measure_width`."""
    return text_to_path.get_text_width_height_descent(text, get_font_properties(size), ismath=False)[0] if text else 0.0


def find_name_spans(lines: list[str], names: Iterable[str]) -> Iterator[tuple[str, int, int, int]]:
    """Yield (name, line index, start, end) for each line that the first occurrence of a name covers."""
    text, offsets = "\n".join(lines), [0, *accumulate(len(line) + 1 for line in lines)]
    # One name may contain another, so match the longest first and blank out each match.
    for name in sorted(names, key=lambda name: (-len(name), name)):
        if match := re.search(r"\s?".join(map(re.escape, "".join(name.split()))), text):
            text = text[: match.start()] + "\0" * len(match[0]) + text[match.end() :]
            for index, (line, offset) in enumerate(zip(lines, offsets, strict=False)):
                if (start := max(match.start() - offset, 0)) < (end := min(match.end() - offset, len(line))):
                    yield name, index, start, end


def wrap_text(text: str, max_width: float, size: float) -> list[str]:
    """Split `text` into lines of at most `max_width`. Any run of whitespace, including newlines, is one space."""
    return _fill_lines(_split_tokens(" ".join(text.split()), max_width, size), max_width, size)


def wrap_multiline(text: str, max_width: float, size: float) -> list[str]:
    """Wrap like `wrap_text`, but keep the newlines in `text`."""
    return [line for paragraph in text.split("\n") for line in wrap_text(paragraph, max_width, size)]


def wrap_balanced(text: str, max_width: float, size: float) -> list[str]:
    """Wrap into no more lines than `wrap_text`: between clauses if possible, else avoiding a short last line."""
    lines = wrap_text(text, max_width, size)
    clause_lines = _fill_lines(_CLAUSE.findall(" ".join(text.split())), max_width, size)
    widths = [measure_width(line, size) for line in clause_lines]
    is_balanced = min([2 * widths[-1], *widths[:-1]]) > 0.42 * max_width
    if len(clause_lines) == len(lines) and max(widths) <= max_width and is_balanced:
        return clause_lines
    for factor in (0.95, 0.9, 0.85, 0.8):
        narrower_lines = wrap_text(text, factor * max_width, size)
        if len(narrower_lines) > len(lines) or measure_width(lines[-1], size) > max_width / 4:
            break
        lines = narrower_lines
    return lines


def _fill_lines(tokens: Iterable[str], max_width: float, size: float) -> list[str]:
    lines = [""]
    for token in tokens:
        if lines[-1] and measure_width((lines[-1] + token).rstrip(), size) > max_width:
            lines.append("")
        lines[-1] += token
    return [line.rstrip() for line in lines]


def _split_tokens(text: str, max_width: float, size: float) -> Iterator[str]:
    """Yield unbreakable tokens. Split one that exceeds `max_width` at separators, or else into characters."""
    for token in _TOKEN.findall(text):
        for segment in [token] if measure_width(token.rstrip(), size) <= max_width else _NAME_SEGMENT.findall(token):
            yield from [segment] if measure_width(segment.rstrip(), size) <= max_width else segment


@cache
def _measure_glyph_advance(character: str) -> float:
    """Return the horizontal advance of `character` in ems, or an upper bound if no font has the glyph."""
    for font in _load_fonts():
        if font.get_char_index(ord(character)):
            return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100
    return 1.2


@cache
def _load_fonts() -> list[FT2Font]:
    fontManager.ttflist += [FontEntry(str(path), name=name, size="scalable") for name, path in _FONT_PATHS.items()]
    fonts = [FT2Font(str(path)) for path in _FONT_PATHS.values()]
    for font in fonts:
        font.set_size(100, 72)
    return fonts
