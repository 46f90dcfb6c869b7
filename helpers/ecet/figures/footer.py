"""The footer: disclosures, sample size, interval method and source, in at most two lines."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ecet.figures.look import TINY_PT, Localizable, Look
from ecet.figures.text_layout import wrap_text
from ecet.localization.catalog import Message
from ecet.statistics.summaries import describe_task_range
from ecet.statistics.task_selection import MIN_RELIABLE_TASKS

_MAX_LINES = 2
_MAX_NAMED_BENCHMARKS = 3

# The footer's sentences by field name, and optional (field, longer sentence) replacements in order of priority.
type _Fields = tuple[dict[str, Localizable], list[tuple[str, Localizable]]]


def format_footer(
    style: Look, width: float, table: pd.DataFrame, interval: str, notes: Sequence[Localizable], study: Localizable
) -> str:
    """Return the disclosures and each field's short form, plus the long forms and `notes` that fit in `width`."""
    fields, long_forms = ({"size": study}, []) if study else _build_sample_fields(style, table)
    fields = {"disclosures": format_disclosures(style), **fields, **dict.fromkeys(map(style.format_text, notes), "")}
    long_forms += [(style.format_text(note), note) for note in notes]
    if interval:
        level = get_confidence(style, table)
        fields["interval"] = Message("frame.intervals", level=level)
        method = Message(f"frame.interval.{interval}")
        long_forms.append(("interval", Message("frame.intervals_by", level=level, kind=method)))
    # An unnamed simulation is already disclosed, in the figure's language.
    if style.source not in ("", "simulation"):
        fields["source"] = Message("frame.source", source=style.source.rstrip(".。"))
    if style.credit:
        fields["credit"] = Message("frame.sentence", text=style.credit.rstrip(".。"))
    for field, long_form in long_forms:
        if len(wrap_text(style.join_sentences((fields | {field: long_form}).values()), width, TINY_PT)) <= _MAX_LINES:
            fields[field] = long_form
    text = style.join_sentences(fields.values())
    while len(wrap_text(text, width, TINY_PT)) > _MAX_LINES:
        text = text[:-2] + "…"
    return text


def get_confidence(style: Look, table: pd.DataFrame) -> float:
    """Return the level of the intervals in `table`: its column `confidence`, else that of `style`."""
    return table["confidence"].iloc[0] if "confidence" in table else style.confidence


def format_disclosures(style: Look) -> str:
    """Return the sentences that disclose simulated data, estimated prices and so on. A currency sign needs none."""
    return style.join_sentences(Message(f"frame.mark.{name}") for name in style.basis.marks if name != "currency")


def _build_sample_fields(style: Look, table: pd.DataFrame) -> _Fields:
    """Return the fields for the task count and for truncated and omitted configs."""
    dataset = style.basis
    ranked_range = dataset.raced or (style.n_tasks, style.n_tasks)
    task_counts = np.asarray(table.get("n_tasks", ranked_range))
    task_range = int(task_counts.min()), int(task_counts.max())
    tasks, size_key = describe_task_range(*task_range), "frame.raced" if style.is_raced else "frame.sentence"
    omitted = [config for config in dataset.partial if config not in {*table.get("config", ())}]
    fields: dict[str, Localizable] = {"size": Message(size_key, text=tasks)}
    long_forms: list[tuple[str, Localizable]] = []
    if task_range[0] < MIN_RELIABLE_TASKS:
        fields["small_sample"] = Message("frame.rough", enough=MIN_RELIABLE_TASKS)
    if truncated := {config: share for config, share in dataset.cut_off.items() if config not in omitted}:
        fields["truncated"] = Message("frame.cut_off_count", count=len(truncated))
        shares = [Message("scope.share", config=config, share=share) for config, share in truncated.items()]
        long_forms.append(("truncated", Message("frame.cut_off", shares=shares)))
    # The dataset's benchmarks and trial counts do not describe a table with other tasks.
    has_ranked_tasks = task_range == ranked_range
    if has_ranked_tasks and dataset.benchmarks:
        tasks = dataset.describe_tasks(_MAX_NAMED_BENCHMARKS)
        long_forms.append(("size", Message(size_key, text=tasks)))
    if omitted:
        fields["omitted"] = Message("frame.partial_count", count=len(omitted))
        long_forms.append(("omitted", Message("frame.partial", configs=omitted)))
    trials, mean_trials = style.trial_range, table.get("n_trials", np.nan) / table.get("n_tasks", np.nan)
    if has_ranked_tasks and not np.any((mean_trials < trials[0]) | (mean_trials > trials[1])):
        key = "frame.size" if trials[0] == trials[1] else "frame.size_range"
        long_forms.append(("size", Message(size_key, text=Message(key, tasks=tasks, fewest=trials[0], most=trials[1]))))
    return fields, long_forms
