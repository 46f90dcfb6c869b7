"""The style shared by a set of figures: language, page size, config colours and markers, and footer data."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, get_args

import pandas as pd
from matplotlib.colors import is_color_like, to_hex

from ecet.errors import EcetError
from ecet.localization.catalog import Language, Message, format_message, format_value
from ecet.localization.number_formats import Currency
from ecet.statistics.decisions.explanation import Recommendation
from ecet.statistics.intervals import Method, validate_method
from ecet.statistics.summaries import DatasetSummary, summarize_dataset
from ecet.statistics.task_matrix import Attempts, build_task_matrix
from ecet.statistics.task_selection import TaskScope, can_rank, select_tasks

type Localizable = Message | str

BLACK, DARK_GREY, GREY, LIGHT_GREY = "#1b1f24", "#555d66", "#9aa1a9", "#c9ced4"
GRID_COLOUR, HIGHLIGHT_COLOUR = "#e3e6e9", "#fdf0c4"
BLUE, RED, NAVY = "#0072b2", "#d55e00", "#2f4b66"

# Okabe and Ito's colours, then two of Paul Tol's. With 8 colours and 9 markers, a pair repeats after 72 configs.
COLOURS = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "p", "h")

# On fewer tasks, a success rate's interval can exceed ±10 points and p95 has a wide or no upper bound.
_MIN_FINALIST_TASKS = 100

# Font sizes are the same in every preset, so text is relatively larger on a narrower page.
HEADLINE_PT, BODY_PT, SMALL_PT, TINY_PT = 14.0, 10.0, 9.0, 8.0


class Preset(NamedTuple):
    width_inches: float
    dpi: int


PRESETS = {"blog": Preset(5.5, 200), "wechat": Preset(5.0, 216), "print": Preset(6.5, 300)}


@dataclass(frozen=True)
class Look:
    """The style and footer data of a figure. Create it with `Look.of`."""

    language: Language
    preset: Preset
    colours: Mapping[str, str]
    markers: Mapping[str, str]
    order: tuple[str, ...]
    emphasis: tuple[str, ...]
    confidence: float
    method: Method
    most_rows: int
    basis: DatasetSummary
    has_same_tasks: bool
    # The task count of each config if a race paused any config, else empty.
    raced_task_counts: Mapping[str, int]
    # The minimum and maximum number of trials per task.
    trial_range: tuple[int, int]
    source: str
    credit: str
    # Set by `picking`: the config to mark, and the recommendation that names it, if one was given.
    pick: str | None = None
    answer: Recommendation | None = None
    # Set by `select_finalists`: the task count of each config that it omitted.
    paused: Mapping[str, int] = field(default_factory=dict)
    # Set by `Chart.edited`.
    title: str | None = None
    highlight: tuple[str, ...] = ()
    hidden_labels: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        attempts: Attempts,
        *,
        language: Language = "en",
        preset: str = "blog",
        order: Sequence[str] = (),
        colours: Mapping[str, str] | None = None,
        confidence: float = 0.95,
        method: Method = "auto",
        emphasis: Sequence[str] = (),
        tasks: TaskScope = "auto",
        most_rows: int = 15,
    ) -> Self:
        """Create the style for figures of `attempts`.

        Row charts list the configs in `order` first and have at most `most_rows` rows. If not every label fits, the
        configs in `emphasis` are labelled.
        """
        matrix = build_task_matrix(attempts)
        ranked = select_tasks(matrix, tasks) if can_rank(matrix, tasks) else matrix.select_subset(tasks=slice(0))
        configs, trial_counts, is_observed = matrix.configs, matrix.trial_counts, ranked.observed_mask
        task_counts = dict(zip(ranked.configs, is_observed.sum(axis=1), strict=True))
        validate_method(method)
        _validate_choices("language", [language], get_args(Language))
        _validate_choices("preset", [preset], PRESETS)
        for parameter, names in (("order", order), ("colours", colours or {}), ("emphasis", emphasis)):
            _validate_choices(parameter, names, configs)
        default_colours = {config: COLOURS[index % len(COLOURS)] for index, config in enumerate(configs)}
        return cls(
            language=language,
            preset=PRESETS[preset],
            colours=default_colours | _parse_colours(colours or {}),
            markers={config: MARKERS[index % len(MARKERS)] for index, config in enumerate(configs)},
            order=tuple(dict.fromkeys(order)),
            emphasis=tuple(dict.fromkeys(emphasis)),
            confidence=confidence,
            method=method,
            most_rows=max(most_rows, 1),
            basis=summarize_dataset(matrix, ranked),
            has_same_tasks=bool(trial_counts.all()),
            raced_task_counts={} if is_observed.all() else task_counts,
            trial_range=(int(trial_counts[trial_counts > 0].min()), int(trial_counts.max())),
            source=str(matrix.attempts.table.attrs.get("source") or ""),
            credit=str(matrix.attempts.table.attrs.get("credit") or ""),
        )

    @property
    def currency(self) -> Currency:
        return self.basis.currency

    @property
    def n_tasks(self) -> int:
        return self.basis.n_tasks

    @property
    def is_raced(self) -> bool:
        return bool(self.raced_task_counts)

    @property
    def pick_kind(self) -> str:
        """The suffix of the message keys that name the pick."""
        return "best_guess" if self.answer and not self.answer.settled else "pick"

    def picking(self, pick: Recommendation | str | None) -> Self:
        """Return a copy that marks `pick`, as "Best guess" if it is an unsettled recommendation. None marks nothing."""
        if isinstance(pick, Recommendation):
            return replace(self.picking(pick.config), answer=pick)
        self.validate_configs("pick", pick or None)
        return replace(self, pick=pick or None, answer=self.answer if pick == self.pick else None)

    def format_label(self, name: Localizable) -> Localizable:
        """Return `name`, with the prefix "Pick" or "Best guess" if it is the marked config."""
        return Message(f"frame.{self.pick_kind}", config=name) if name == self.pick else name

    def drop_per_thousand(self) -> Self:
        """Return a copy that does not multiply prices by 1,000, for figures of totals and ratios."""
        return replace(self, basis=replace(self.basis, currency=self.currency._replace(per=1)))

    def select_finalists(self, table: pd.DataFrame, *required: str) -> tuple[Self, pd.DataFrame]:
        """Omit the configs that a race paused early. Return a style that discloses them, and the other rows.

        The minimum task count is lowered to keep two configs, the pick, and the highlighted and `required` configs.
        """
        counts = pd.Series(self.raced_task_counts, dtype=int).filter(items=[*table["config"], *required])
        kept = counts.filter(items=[self.pick, *self.highlight, *required])
        minimum = int(min(_MIN_FINALIST_TASKS, *counts.nlargest(1) // 2, *counts.nlargest(2), *kept, self.n_tasks))
        paused, finalists = counts[counts < minimum].to_dict(), counts[counts >= minimum]
        basis = replace(self.basis, raced=(finalists.min(), finalists.max())) if paused else self.basis
        return replace(self, paused=paused, basis=basis), table[~table["config"].isin(paused)]

    def validate_configs(self, parameter: str, configs: str | Iterable[str] | None) -> tuple[str, ...]:
        """Return one or several config names as a tuple. Raise an error naming `parameter` if one is unknown."""
        names = (configs,) if isinstance(configs, str) else tuple(() if configs is None else configs)
        _validate_choices(parameter, names, self.colours)
        return names

    def format_value(self, value: Any, number_format: str = "") -> str:
        return format_value(value, number_format, self.language, self.currency)

    def format_text(self, text: Localizable) -> str:
        return text.apply_currency(self.currency).text(self.language) if isinstance(text, Message) else text

    def join_sentences(self, sentences: Iterable[Localizable]) -> str:
        """Format and join `sentences`, omitting empty and repeated ones."""
        unique_texts = dict.fromkeys(filter(None, map(self.format_text, sentences)))
        return format_message("frame.space", self.language).join(unique_texts)

    def sort_rows(self, table: pd.DataFrame, by: str, *, ascending: bool = True) -> pd.DataFrame:
        """Sort the configs in `order` first, then the others by the column `by`, with NaN last."""
        table = table.sort_values([by, "config"], ascending=[ascending, True])
        positions = {config: index for index, config in enumerate(self.order)}
        return table.sort_values("config", key=lambda names: names.map(positions), kind="stable", ignore_index=True)

    def select_labelled(self, configs: Iterable[str], max_count: int = len(COLOURS)) -> list[str]:
        """Return the configs to colour and label: all up to `max_count`, else `emphasis`, else the first few."""
        names = [config for config in dict.fromkeys(configs) if config not in self.hidden_labels]
        if len(names) <= max_count:
            return names
        selected = [config for config in self.emphasis if config in names] or names[: max_count // 2 + 1]
        return list(dict.fromkeys([*(config for config in self.highlight if config in names), *selected]))[:max_count]


def _validate_choices(parameter: str, values: Iterable[str], choices: Collection[str]) -> None:
    for value in values:
        if value not in list(choices):
            raise EcetError(Message("figures.error.choice", parameter=parameter, value=value, choices=list(choices)))


def _parse_colours(colours: Mapping[str, str]) -> dict[str, str]:
    for config, colour in colours.items():
        if not is_color_like(colour) or str(colour).lower() == "none":
            raise EcetError(Message("figures.error.colour", config=config, value=colour))
    return {config: to_hex(colour) for config, colour in colours.items()}
