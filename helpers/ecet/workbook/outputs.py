"""Display figures, tables and notes in a notebook, and save them."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure

from ecet.attempts.disclosures import add_disclosures, get_disclosed_currency
from ecet.attempts.export import write_csv
from ecet.errors import Unavailable
from ecet.figures.chart import Chart
from ecet.figures.export import save, save_user_figure
from ecet.localization.catalog import Language, Message, format_message
from ecet.policy.result import Policy
from ecet.statistics.decisions.explanation import Recommendation
from ecet.statistics.summaries import DatasetSummary
from ecet.workbook.report import METADATA_KEY, Output, Role, render_template
from ecet.workbook.summary import format_price_change
from ecet.workbook.table_formatting import apply_labels, flatten_table, format_table

_DISPLAY_WIDTH_PX = 600


@dataclass(frozen=True)
class OutputWriter:
    """Displays one output with its `disclosures`, and saves it as `name`, to `paths`, if there is a `directory`."""

    name: str
    language: Language
    disclosures: list[Message] = field(default_factory=list)
    directory: Path | None = None
    role: Role = "aside"
    paths: list[Path] = field(default_factory=list)

    def show_figure(self, figure: Figure, data: pd.DataFrame | None, formats: Sequence[str]) -> None:
        if data is not None:
            self._save_table(flatten_table(data))
        paths = [self.directory / f"{self.name}.{suffix}" for suffix in formats] if self.directory else []
        self.paths.extend(paths)
        if isinstance(figure, Chart):
            headline, alt = figure.headline, figure.alt
            png = save(figure, paths[0].with_suffix(""), formats)[0].read_bytes() if paths else figure._repr_png_()[0]
        else:
            titles = [figure.get_suptitle(), *(axes.get_title() for axes in figure.axes), self.name]
            headline = alt = next(filter(None, titles))
            png = save_user_figure(figure, paths, " ".join(note.text(self.language) for note in self.disclosures))
        output = Output("figure", self.name, {"headline": headline, "alt": alt}, self.role)
        metadata = {METADATA_KEY: asdict(output), "image/png": {"width": _DISPLAY_WIDTH_PX, "alt": alt}}
        display({"image/png": base64.b64encode(png).decode(), "text/plain": headline}, metadata=metadata, raw=True)

    def show_table(
        self, table: Any, columns: list[str] | None = None, basis: DatasetSummary | None = None, pick: str | None = None
    ) -> None:
        """Show a DataFrame or Series. `basis` adds footnotes, and truncation keeps the rows of the config `pick`."""
        table = flatten_table(table)
        currency = basis.currency if basis else get_disclosed_currency(self.disclosures)
        is_raced = bool(basis and basis.raced)
        formatted = format_table(table, columns, self.language, currency, is_raced=is_raced, pick=pick)
        notes = basis.list_table_notes(table) if basis and "config" in table else []
        formatted.notes.extend(note.text(self.language) for note in [*notes, *self.disclosures])
        if basis and any(note.key == "scope.cut_off" for note in notes):
            table = table.assign(cut_off_share=table["config"].map(basis.cut_off))
        self._save_table(table, "tables")
        self.show_text("table", formatted.render_text(), **asdict(formatted))

    def show_notes(self, notes: Sequence[Any]) -> None:
        texts = [apply_labels(note).text(self.language) if isinstance(note, Message) else str(note) for note in notes]
        sentences = texts or [format_message("report.no_notes", self.language)]
        self.show_text("notes", "\n".join(sentences), sentences=sentences)

    def show_recommendation(self, answer: Recommendation, before: Recommendation | None = None) -> None:
        price_change = format_price_change(before, answer, self.language)
        headline, *lines = replace(answer, basis=replace(answer.basis, marks=[])).lines(self.language)
        self.show_text(
            "recommendation",
            "\n".join([*price_change, answer.text(self.language)]),
            **{name: getattr(answer, name) for name in ("config", "settled", "safe")},
            marks=[disclosure.text(self.language) for disclosure in answer.basis.list_disclosure_notes()],
            price_change=price_change,
            headline=headline,
            lines=lines,
            evidence=[sentence.text(self.language) for sentence in answer.evidence],
        )

    def show_policy(self, policy: Policy, answer: Recommendation | None) -> None:
        """Show its sentences and save it as JSON. If it costs less than the pick of `answer`, the brief says so."""
        if self.directory:
            self.directory.mkdir(parents=True, exist_ok=True)
            self.paths.append(path := self.directory / f"{self.name}.json")
            path.write_text(policy.to_json(), "utf-8")
        gain = answer and policy.describe_gain(answer)
        sentences, brief_lines = policy.format_lines(self.language), [gain.text(self.language)] if gain else []
        self.show_text("notes", "\n".join(sentences), sentences=sentences, brief_lines=brief_lines)

    def show_skipped(self, reason: Message) -> None:
        """The notebook names a missing column, so that it can be added. The report gives its label."""
        text = format_message("report.skipped", self.language, reason=reason)
        self.show_text("skipped", text, text=text, reason=apply_labels(reason).text(self.language))

    def show_text(self, kind: Any, plain_text: str, **content: Any) -> None:
        output = Output(kind, self.name, content, self.role)
        html = render_template("output.html", self.language, item=output)
        display({"text/html": html, "text/plain": plain_text}, metadata={METADATA_KEY: asdict(output)}, raw=True)

    def _save_table(self, table: pd.DataFrame, subdirectory: str = "") -> None:
        if self.directory:
            self.paths.append(path := self.directory / subdirectory / f"{self.name}.csv")
            path.parent.mkdir(parents=True, exist_ok=True)
            write_csv(add_disclosures(table, self.disclosures), path)


def register_cell_callback(callback: Callable[[Any], None]) -> None:
    """Call `callback` after each IPython cell, in place of any earlier one, and hide tracebacks of `Unavailable`."""
    if shell := get_ipython():
        callbacks = shell.events.callbacks["post_run_cell"]
        callbacks[:] = [*(other for other in callbacks if other.__module__ != callback.__module__), callback]
        shell.set_custom_exc((Unavailable,), lambda *_, **__: None)
