"""Build the brief and the report from the outputs of the executed notebooks."""

import base64
import io
import json
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from PIL import Image

from ecet.localization.catalog import Language, Message, format_message, load_catalog
from ecet.workbook.parameters import Parameters

METADATA_KEY = "ecet"
REPORT_FILES = ("report.html", "report.md", "brief.md")

# A finding may appear in the brief, an extra only in the report, and an aside in neither.
Role = Literal["finding", "extra", "aside"]

_MAX_BRIEF_FIGURES = 5
_MAX_UNZIPPED_BYTES = 50_000
# Whatever Markdown, its maths extensions, inline HTML or autolinking could parse as markup.
_MARKUP = re.compile(r"[\\`*_\[\]|$~#@]|(?<=www)\.|:(?=//)|^[-+=]|(?<=^\d)[.)](?= )|(?<=^\d\d)[.)](?= )")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\n": " ", "\r": " "})


@dataclass(frozen=True)
class Output:
    """One output with its translated text. It is stored in the cell's metadata, so the report matches the notebook."""

    kind: Literal["figure", "table", "notes", "skipped", "recommendation"]
    section: str
    content: dict[str, Any]
    role: Role


def list_output_names(code: str) -> list[str]:
    """Return the literal names that `code` passes to `book.show`."""
    return re.findall(r"""\.show\(\s*["']([^"']+)""", code)


def read_outputs(notebook_path: Path) -> list[Output]:
    cells = json.loads(notebook_path.read_bytes())["cells"]
    records = [output.get("metadata", {}).get(METADATA_KEY) for cell in cells for output in cell.get("outputs", [])]
    return [Output(**record) for record in records if record]


def render_template(name: str, language: Language, /, **values: Any) -> str:
    return _create_environment(language).get_template(name).render(**values)


@cache
def _create_environment(language: Language) -> Environment:
    environment = Environment(
        loader=PackageLoader("ecet.workbook"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["md"] = lambda text: _MARKUP.sub(r"\\\g<0>", str(text).translate(_ENTITIES))
    environment.globals.update(language=language, message=lambda key, **values: Message(key, **values).text(language))
    return environment


def write_reports(
    directory: Path, outputs: dict[str, list[Output]], parameters: Parameters, values: dict[str, Any]
) -> None:
    """Write `REPORT_FILES` from `outputs`, by notebook name. `values` fills the fields of the method notes."""
    language = parameters.language
    reported = [output for group in outputs.values() for output in group if output.role != "aside"]
    answer = next((output.content for output in reported if output.kind == "recommendation"), None)
    if answer:
        answer["lines"] += [line for output in reported for line in output.content.get("brief_lines", ())]
    brief_figures = _select_brief_figures(reported, parameters)
    body = [item for item in reported if item.kind in ("figure", "table", "notes") and item not in brief_figures]
    chapters = {name: [item for item in items if item in body] for name, items in outputs.items()}
    context: dict[str, Any] = {
        "source": values["source"],
        "answer": answer,
        "brief_figures": brief_figures,
        "chapters": {name: items for name, items in chapters.items() if items},
        "heading": partial(_translate_heading, language=language, **values),
        "method": [*_format_method_notes(parameters, values), *format_skipped_outputs(reported, language)],
    }
    (directory / "brief.md").write_text(render_template("brief.md", language, **context).rstrip() + "\n", "utf-8")
    (directory / "report.md").write_text(render_template("report.md", language, **context), "utf-8")
    context |= {"encode_png": partial(_encode_palette_png, directory), "encode_file": partial(_encode_file, directory)}
    html = render_template("report.html", language, **context)
    (directory / "report.html").write_text(html.replace("<style>", f"<style>{_encode_chinese_font(html)}", 1), "utf-8")


def format_skipped_outputs(outputs: Iterable[Output], language: Language) -> list[str]:
    """Return one sentence that lists the skipped analyses by reason, or none if none was skipped."""
    names_by_reason: dict[str, list[str]] = {}
    for output in outputs:
        if output.kind == "skipped" and output.section:
            title = _translate_heading(f"{output.section}.title", output.section, language)
            names_by_reason.setdefault(output.content["reason"], []).append(title)
    clauses = [Message("report.left_out_for", names=names, reason=reason) for reason, names in names_by_reason.items()]
    text = format_message("report.semicolon", language).join(clause.text(language) for clause in clauses)
    return [format_message("report.skipped", language, reason=text)] if clauses else []


def _select_brief_figures(outputs: list[Output], parameters: Parameters) -> list[Output]:
    figures = {output.section: output for output in outputs if output.kind == "figure" and output.role == "finding"}
    has_failure_cost = parameters.failure_cost_usd is not None
    is_relevant = {
        "06_failure_cost": has_failure_cost,
        "05_front": True,
        "02_cost_per_success": True,
        "02_leaderboard": "02_cost_per_success" not in figures,
        "05_pick": not has_failure_cost,
        "03_success": "05_front" not in figures,
        "05_latency": parameters.max_p95_s is not None,
        "06_race": True,
        "02_price_reversal": True,
        "01_outcomes": True,
    }
    return [figures[name] for name in is_relevant if is_relevant[name] and name in figures][:_MAX_BRIEF_FIGURES]


def _translate_heading(key: str, default: str, /, language: Language, **values: Any) -> str:
    """Return a title or caption from the catalogue. A user's notebooks and outputs have none, and get `default`."""
    return format_message(f"section.{key}", language, **values) if f"section.{key}" in load_catalog() else default


def _format_method_notes(parameters: Parameters, values: dict[str, Any]) -> list[str]:
    keys = ["data", values["credit"] and "credit", parameters.prices and "prices", "weights", "ecet"]
    rule = "margin" if parameters.failure_cost_usd is None else "failure_cost"
    keys += [f"intervals_{parameters.method}", "verdicts", rule]
    keys += [parameters.max_p95_s and "limit", parameters.tasks == "own" and "own_tasks", "unknown"]
    fields = parameters.model_dump() | values | {"repriced_configs": list(parameters.prices)}
    return [format_message(f"report.method.{key}", parameters.language, **fields) for key in keys if key]


def _encode_file(directory: Path, name: str) -> tuple[str, str] | None:
    """Return a file's download name and base64 content, so that its link works wherever the page is. None if absent."""
    if not (path := directory / name).exists():
        return None
    if len(content := path.read_bytes()) <= _MAX_UNZIPPED_BYTES:
        return path.name, base64.b64encode(content).decode()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(path.name), content, zipfile.ZIP_DEFLATED)
    return f"{path.name}.zip", base64.b64encode(buffer.getvalue()).decode()


def _encode_palette_png(directory: Path, name: str) -> str:
    """Return the image as a base64 PNG with a palette, which is a third of the size."""
    # FASTOCTREE would merge white with the lightest greys, so the other levels are scaled down and then restored.
    scale = 0.85
    with Image.open(directory / name) as image:
        darkened = image.convert("RGB").point(lambda level: level if level == 255 else round(scale * level))
    quantized = darkened.quantize(method=Image.Quantize.FASTOCTREE)
    quantized.putpalette([min(round(level / scale), 255) for level in quantized.getpalette() or []])
    quantized.save(buffer := io.BytesIO(), "png")
    return base64.b64encode(buffer.getvalue()).decode()


def _encode_chinese_font(text: str) -> str:
    """Return a CSS rule for a font with the CJK glyphs of `text`, for machines that have no Chinese font."""
    if not (characters := "".join(sorted(character for character in set(text) if character >= "\u2e80"))):
        return ""
    from fontTools import subset, ttLib  # Slow to import, and every kernel imports this module.
    from pylopdf_fonts_zh_cn import sans_path

    font = ttLib.TTFont(sans_path(), recalcTimestamp=False)
    subsetter = subset.Subsetter(subset.Options(layout_features=[], hinting=False))
    subsetter.populate(text=characters)
    subsetter.subset(font)
    font.flavor = "woff"
    font.save(buffer := io.BytesIO())
    return render_template("font.css", "zh", font=base64.b64encode(buffer.getvalue()).decode())
