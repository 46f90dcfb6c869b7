"""`Book`, through which a notebook loads its attempts, resolves its parameters and shows its outputs."""

import os
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython import get_ipython
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import ecet
from ecet import workbook
from ecet.attempts.disclosures import list_disclosures
from ecet.errors import EcetError, Unavailable
from ecet.figures.chart import Chart
from ecet.figures.look import COLOURS, Look
from ecet.localization.catalog import Message
from ecet.policy.result import Policy
from ecet.statistics.decisions.explanation import Recommendation
from ecet.statistics.summaries import find_most_successful, resolve_metric
from ecet.workbook.outputs import OutputWriter, register_cell_callback
from ecet.workbook.parameters import (
    NOTEBOOK_ONLY_PARAMETERS,
    Parameters,
    build_arguments,
    build_recommend_arguments,
    validate_parameters,
)
from ecet.workbook.publishing import record_files, remove_stale_files
from ecet.workbook.report import Role, list_output_names
from ecet.workbook.saved_parameters import read_kernel_parameters

_OUTPUT_NAME = re.compile(r"\w[\w .-]{0,99}")
_MONEY_DISCLOSURES = ("scope.currency", "scope.rate", "scope.illustrative", "scope.estimate", "scope.live_price")
_REMOVED_MEMBERS = "wants given look estimating resampling ranked metric baseline complete check"


class Book:
    """Load a notebook's attempts, validate its parameters, and show and save its figures and tables.

    Once a `Book` exists, a cell that raises `Unavailable` prints the reason and the notebook continues.

    Parameters
    ----------
    out : str or Path, optional
        The output directory. Without it nothing is written.
    **options
        Parameters of `docs/reference.md`, such as `language="zh"`. They override those of the parameters cell.

    Examples
    --------
    >>> book = ecet.Book(configs=["A-small-low", "B-small-high"])
    >>> book.load("seven-configs")["config"].nunique()
    2
    >>> book.resolve_parameters(margin=0.02, max_p95_s=None)
    {'margin': 0.02, 'max_p95_s': 600.0}
    """

    def __init__(self, out: str | Path | None = None, **options: Any) -> None:
        if isinstance(out, Mapping):
            raise EcetError(Message("workbook.outdated_notebook", call="Book(globals())"))
        # Set only under `ecet run`.
        self._staging_directory = os.environ.get(workbook.STAGING_DIRECTORY_VARIABLE)
        self._options = options
        self._resolve: Callable[[Parameters], Parameters] = lambda parameters: parameters
        self._attempts: pd.DataFrame | None = None
        self._disclosures: list[Message] = []
        self.settings = self._validate_values(out=out)
        directory = self._staging_directory or self.settings.out
        self._output_directory = Path(directory) if directory else None
        self._new_paths: list[Path] = []
        self._paths_by_cell: dict[str, list[Path]] = {}
        register_cell_callback(self._finish_cell)
        # Importing the downloader in a kernel warns about a progress widget that is never used.
        warnings.filterwarnings("ignore", "IProgress not found")

    def __getattr__(self, name: str) -> Any:
        if name in _REMOVED_MEMBERS.split():
            raise EcetError(Message("workbook.outdated_notebook", call=f"book.{name}"))
        return object.__getattribute__(self, name)

    def load(self, source: str | Path) -> pd.DataFrame:
        """Load the attempts of `source`. Under `ecet run`, return the snapshot that all notebooks share."""
        parameters = self._validate_values(source=source)
        if self._staging_directory:
            self._recorded_attempts = pd.read_pickle(os.environ[workbook.ATTEMPTS_PATH_VARIABLE])
        else:
            self._recorded_attempts, self._resolve = workbook.inputs.load_with_resolver(parameters)
        self.settings = self._resolve(parameters)
        self._attempts = workbook.inputs.apply_price_parameter(self._recorded_attempts, self.settings)
        self._disclosures = list_disclosures(self._attempts)
        for name in ("_base_style", "_recommendation", "_emphasized_configs"):
            vars(self).pop(name, None)
        return self._attempts.copy(deep=False)

    def compute_answer_before_prices(self, attempts: pd.DataFrame, **options: Any) -> Recommendation | None:
        """Return `ecet.recommend` on the same rows at their recorded costs, or None if `prices` is empty."""
        if not self.settings.prices:
            return None
        return ecet.recommend(self._recorded_attempts.loc[attempts.index], **options)

    def resolve_parameters(self, **values: Any) -> dict[str, Any]:
        """Validate `values`, replace None by the study's value, and return keyword arguments for `ecet` functions."""
        return build_arguments(self._resolve(self._validate_values(**values)), values)

    def resolve_metric(self, attempts: pd.DataFrame, metric: str) -> str:
        """Validate `metric`, and replace "auto" by the first cost per success that `attempts` supports."""
        return resolve_metric(attempts, self.resolve_parameters(metric=metric)["metric"])

    def resolve_baseline(self, attempts: pd.DataFrame, baseline: str | None) -> str:
        """Validate `baseline`, and replace None by the config with the highest success rate."""
        return self.resolve_parameters(baseline=baseline)["baseline"] or find_most_successful(attempts)

    def is_requested(self, name: str) -> bool:
        """Return True, except in an `ecet run` where `figures` is not "all" and `edits` does not name this output."""
        return not self._staging_directory or self.settings.is_requested([name])

    def select_complete_configs(self, attempts: pd.DataFrame, *columns: str) -> tuple[pd.DataFrame, str]:
        """Return the rows of the configs with no missing value in a column, and the first of `columns` to have any."""
        for column in columns:
            if column in attempts:
                is_incomplete = attempts["config"].isin(attempts["config"][attempts[column].isna()])
                if not is_incomplete.all():
                    return attempts[~is_incomplete] if is_incomplete.any() else attempts, column
        raise Unavailable(Message("missing.incomplete", columns=list(columns)))

    def assert_close(
        self, actual: pd.Series, expected: pd.Series, tolerance: float = 1e-12, quantity: str = "value"
    ) -> None:
        """Show `actual` beside the library's values, in the unit of the metric or column `quantity`, and compare."""
        if any(disclosure.key in ("scope.reviewed", "scope.mix") for disclosure in self._disclosures):
            return  # Only the library corrects a judge's verdicts and applies a mix.
        expected = expected.loc[actual.index]
        notes = [note for note in self._disclosures if quantity.endswith("_usd") or note.key not in _MONEY_DISCLOSURES]
        table = pd.DataFrame({"by_hand": actual, "ecet": expected, "quantity": quantity})
        OutputWriter("", self.settings.language, notes).show_table(table, [])
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol=1e-9, atol=tolerance)

    def get_style(self, attempts: pd.DataFrame, confidence: float | None = None) -> Look:
        """Return the style for figures of `attempts`. Each config keeps its colour and marker from the loaded table."""
        configs, settings = set(attempts["config"].unique()), self.settings
        style = Look.of(
            attempts,
            **settings.model_dump(include={"language", "preset", "method", "tasks", "most_rows"}),
            **self.resolve_parameters(confidence=confidence or settings.confidence),
            order=[name for name in settings.order if name in configs],
            emphasis=[name for name in self._emphasized_configs if name in configs],
        )
        base_style = self._base_style or style
        return replace(
            style.picking(self._recommendation if self._recommended_config in configs else None),
            colours={name: base_style.colours.get(name, colour) for name, colour in style.colours.items()},
            markers={name: base_style.markers.get(name, marker) for name, marker in style.markers.items()},
        )

    def show(
        self,
        name: str,
        item: Any,
        numbers: pd.DataFrame | None = None,
        *,
        columns: str | None = None,
        of: pd.DataFrame | None = None,
        lesson: bool = False,
        in_brief: bool = True,
        before: Recommendation | None = None,
    ) -> None:
        """Display an output, and save it if there is an output directory.

        Parameters
        ----------
        name : str
            The stem of its files, and its heading in the report.
        item : Figure, Axes, DataFrame, Series, Recommendation, Policy or list
            The output. A list holds notes.
        numbers : DataFrame, optional
            A figure's data, to save as CSV.
        columns : str, optional
            Space-separated columns of an `ecet` result, to show with their units and intervals.
        of : DataFrame, optional
            The attempts that a table was computed from, for its footnotes.
        lesson, in_brief : bool
            `lesson=True` excludes it from the report, and `in_brief=False` only from the brief.
        before : Recommendation, optional
            From `compute_answer_before_prices`. If it names another config than `item`, the output says so first.
        """
        if not isinstance(name, str) or not _OUTPUT_NAME.fullmatch(name):
            raise EcetError(Message("workbook.invalid_output_name"))
        role: Role = "aside" if lesson else "finding" if in_brief else "extra"
        disclosures = self._disclosures if of is None else list_disclosures(of)
        if isinstance(item, Chart):
            disclosures = item.look.basis.list_disclosure_notes()
            if edit := self.settings.edits.get(name):
                item = item.edited(**edit.model_dump(exclude_defaults=True))
        writer = OutputWriter(name, self.settings.language, disclosures, self._output_directory, role)
        if isinstance(item, Figure | Axes) and (figure := item.get_figure(root=True)):
            writer.show_figure(figure, numbers, ("png", "svg", "pdf") if self.settings.pdf else ("png", "svg"))
        elif isinstance(item, pd.DataFrame | pd.Series):
            basis = None if of is None else self.get_style(of).basis
            writer.show_table(item, columns.split() if columns else None, basis, self._recommended_config)
        elif isinstance(item, Recommendation):
            writer.show_recommendation(item, before)
        elif isinstance(item, Policy):
            writer.show_policy(item, self._recommendation)
        elif isinstance(item, list):
            writer.show_notes(item)
        else:
            raise EcetError(Message("workbook.invalid_output_type", type=type(item).__name__))
        if self._output_directory and not self._staging_directory:
            record_files(self._output_directory, writer.paths)
            self._new_paths += writer.paths

    def show_example(self, table: pd.DataFrame, columns: str | None = None) -> None:
        """Display an invented table with translated headers and units. It is neither saved nor reported."""
        OutputWriter("", self.settings.language).show_table(table, (columns or "").split())

    def _finish_cell(self, result: Any) -> None:
        """Turn `Unavailable` into a skipped cell, and remove the files of its outputs that it no longer writes."""
        names = list_output_names(result.info.raw_cell)
        if isinstance(error := result.error_in_exec, Unavailable):
            OutputWriter(names[0] if names else "", self.settings.language, role="finding").show_skipped(error.reason)
            result.error_in_exec = None
        self._paths_by_cell[result.info.cell_id or result.info.raw_cell], self._new_paths = self._new_paths, []
        if result.success and self._output_directory and not self._staging_directory:
            remove_stale_files(self._output_directory, names, set().union(*self._paths_by_cell.values()))

    def _validate_values(self, **values: Any) -> Parameters:
        """Validate the options and `values`. Under `ecet run` they must equal the parameters in the manifest."""
        declared, injected = read_kernel_parameters(get_ipython())
        values = ({} if self._staging_directory else declared) | injected | self._options | values
        EcetError.display_language = "zh" if values.get("language") == "zh" else "en"
        parameters = validate_parameters(values)
        for name, expected in validate_parameters(injected) if self._staging_directory else ():
            if name != "out" and (value := getattr(parameters, name)) != expected:
                hint = Message(f"workbook.hint.{name if name in NOTEBOOK_ONLY_PARAMETERS else 'parameters_cell'}")
                raise EcetError(Message("workbook.reassigned", name=name, value=value, expected=expected, hint=hint))
        return parameters

    @cached_property
    def _base_style(self) -> Look | None:
        return None if self._attempts is None else Look.of(self._attempts, colours=self.settings.colours)

    @cached_property
    def _recommendation(self) -> Recommendation | None:
        """None outside `ecet run`, where the limits can change from one cell to the next."""
        if not self._staging_directory or self._attempts is None:
            return None
        return ecet.recommend(self._attempts, **build_recommend_arguments(self._attempts, self.settings))

    @property
    def _recommended_config(self) -> str | None:
        return self._recommendation.config if self._recommendation else None

    @cached_property
    def _emphasized_configs(self) -> list[str]:
        """The configs to label when there are more configs than colours: the recommended one and the front."""
        if self._attempts is not None and self._attempts["config"].nunique() > len(COLOURS):
            with suppress(EcetError):
                cost = build_recommend_arguments(self._attempts, self.settings)["cost"]
                ranked_attempts = ecet.ranked(self._attempts, self.settings.tasks)
                front = ecet.front(ranked_attempts, cost, self.settings.max_p95_s, n_resamples=1)
                return [*filter(None, [self._recommended_config]), *front["config"][front["on_front"]]]
        return []
