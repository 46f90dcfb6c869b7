"""Describe what a table holds, and which configs and tasks the rankings use."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecet.attempts.audit import audit, detect_token_cap
from ecet.attempts.disclosures import describe_disclosures, list_disclosure_names, list_disclosures
from ecet.attempts.pending import parse_pending_trials
from ecet.attempts.schema import DEFAULT_BENCHMARK, MIX_WEIGHT, OUTCOMES
from ecet.attempts.segments import read_mix
from ecet.localization.catalog import Message
from ecet.localization.number_formats import DOLLARS, Currency
from ecet.statistics.metrics import METRICS
from ecet.statistics.task_matrix import Attempts, TaskMatrix, build_task_matrix
from ecet.statistics.task_selection import MIN_RELIABLE_TASKS, TaskScope, select_tasks
from ecet.study.mix import Mix

# Prices are shown per thousand if some config's mean cost is below this.
_MIN_UNIT_PRICE = 0.001
_MIN_REPORTED_TRUNCATION = 0.25


@dataclass(frozen=True)
class DatasetSummary:
    """What a ranking is based on. The field names are keys of the JSON output.

    `partial` lists the unranked configs, `cut_off` maps a config to its share of truncated attempts where that is
    large, `marks` names the disclosures, and `raced` is the minimum and maximum task count of a race's configs.
    `unfinished` lists the configs with trials still to run, including any that has no attempt yet.
    """

    n_tasks: int
    benchmarks: list[str]
    partial: list[str]
    cut_off: dict[str, float]
    trials_to_run: int
    marks: list[str]
    raced: tuple[int, int] | None = None
    currency: Currency = DOLLARS
    unfinished: tuple[str, ...] = ()
    mix: Mix | None = None

    def describe_tasks(self, max_named_benchmarks: int = 5) -> Message:
        tasks = describe_task_range(*self.raced or (self.n_tasks, self.n_tasks))
        count = len(self.benchmarks)
        key = "frame.from_many" if count > max_named_benchmarks else "scope.from"
        return Message(key, tasks=tasks, benchmarks=self.benchmarks, count=count) if count else tasks

    def list_disclosure_notes(self) -> list[Message]:
        return describe_disclosures(self.marks, self.currency, self.mix)

    def list_partial_notes(self) -> list[Message]:
        """Return notes on the configs that did not run all the tasks."""
        notes = [Message("scope.raced")] if self.raced else []
        return [*notes, Message("scope.partial", configs=self.partial)] if self.partial else notes

    def list_truncation_notes(self, configs: Collection[str] | None = None) -> list[Message]:
        names = [name for name in self.cut_off if configs is None or name in configs]
        shares = [Message("scope.share", config=name, share=self.cut_off[name]) for name in names]
        return [Message("scope.cut_off", shares=shares)] if shares else []

    def list_table_notes(self, table: pd.DataFrame) -> list[Message]:
        """Return the notes for a table of configs. One that includes a partial config is not a ranking."""
        configs = set(table["config"])
        if not ((self.partial or self.raced) and configs.isdisjoint(self.partial)):
            return self.list_truncation_notes(configs)
        basis = Message("scope.basis", tasks=self.describe_tasks())
        return [basis, *self.list_partial_notes(), *self.list_truncation_notes(configs)]

    def list_notes(self) -> list[Message]:
        key = "scope.rough_basis" if self.n_tasks < MIN_RELIABLE_TASKS else "scope.basis"
        caveats = [*self.list_partial_notes(), *self.list_truncation_notes(), *self.list_disclosure_notes()]
        return [Message(key, tasks=self.describe_tasks()), *caveats]


def describe(attempts: pd.DataFrame) -> pd.DataFrame:
    """Count each config's tasks, trials and outcomes, and sum its recorded cost.

    Parameters
    ----------
    attempts : DataFrame
        A table from `load`. Everything that a config ran is counted, whether or not the others ran it.

    Returns
    -------
    DataFrame
        A row per `config`.

        - `n_tasks`, `n_trials`, `n_attempts`: how many of each it ran.
        - `passed`, `wrong`, `truncated`, `refused`, `timeout`: the attempts with that outcome.
        - `never_solved`: the tasks on which no trial succeeded.
        - `recorded_cost_usd`: the sum of the recorded costs, with nothing filled in. NaN if none was recorded.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": [1, 1, 2], "passed": [1, 0, 0]})
    >>> ecet.describe(attempts)[["config", "n_tasks", "n_trials", "passed", "wrong", "never_solved"]]
      config  n_tasks  n_trials  passed  wrong  never_solved
    0      a        2         3       1      2             1
    """
    if isinstance(attempts, pd.DataFrame):
        attempts = attempts.drop(columns=MIX_WEIGHT, errors="ignore")
    matrix = build_task_matrix(attempts)
    outcomes = {name: matrix.sum_attempts(matrix.attempts.match_text("outcome", name)) for name in OUTCOMES}
    counts = {"n_tasks": matrix.observed_mask, "n_trials": matrix.trial_counts, "n_attempts": matrix.attempt_counts}
    counts |= outcomes | {"never_solved": matrix.observed_mask & (matrix.success_counts == 0)}
    costs = matrix.sum_attempts(np.nan_to_num(matrix.attempts.get_values("cost_usd"))).sum(axis=1)
    return pd.DataFrame({"config": matrix.configs}).assign(
        **{name: values.sum(axis=1).astype(int) for name, values in counts.items()},
        recorded_cost_usd=np.where(matrix.compute_known_share("cost_usd") > 0, costs, np.nan),
    )


def data_notes(attempts: pd.DataFrame, tasks: TaskScope = "auto") -> list[Message]:
    """List what a reader should know about a table before trusting its numbers.

    Parameters
    ----------
    attempts, tasks
        As in `ranked`.

    Returns
    -------
    list of Message
        In this order: marks for simulated data and for illustrative or estimated prices; how the source was read;
        what `audit` finds; and whether tasks are left out or few, or values filled in or unknown. Empty if there is
        nothing to say. `str(note)` is the English sentence and `note.text("zh")` the Chinese.

    Examples
    --------
    >>> print(ecet.data_notes(ecet.load("seven-configs"))[0])
    Simulated data: no real model was run.
    """
    source_notes, matrix = list_source_notes(attempts), build_task_matrix(attempts)
    warnings = [note for note in audit(attempts) if note not in source_notes]
    return [*list_disclosures(matrix.attempts.table), *source_notes, *warnings, *_list_ranking_notes(matrix, tasks)]


def ranked(attempts: pd.DataFrame, tasks: TaskScope = "auto", *, mix: Mix | None = None) -> pd.DataFrame:
    """Select the attempts that the rankings use.

    Every ranking, figure and pick uses one set of tasks, which all the configs in it ran. By default that is the
    largest complete block of configs and tasks. The other configs are partial: they are listed apart and never picked.
    In a raced table no config is partial for having been paused: each stands on the tasks that it ran.

    Parameters
    ----------
    attempts, mix
        As in `estimate`.
    tasks : {"auto", "common"}
        "common" keeps every config, on the tasks that they all ran, however few.

    Returns
    -------
    DataFrame
        Those rows of the table. They carry `mix`, so other analyses of them apply it.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": list("aaabbbc"), "task_id": [1, 2, 3, 1, 2, 3, 1], "passed": True})
    >>> ecet.ranked(attempts)["config"].unique().tolist(), len(ecet.ranked(attempts, "common"))
    (['a', 'b'], 3)
    """
    matrix = select_tasks(attempts, tasks, mix)
    _ = matrix.cell_weights  # raises if a segment of the mix would be lost
    return matrix.attempts.table[matrix.row_mask]


def resolve_metric(attempts: Attempts, metric: str = "auto") -> str:
    """Return `metric`, or for "auto" the first known cost per success: in tokens, money, characters or seconds."""
    if metric != "auto":
        return metric
    matrix = build_task_matrix(attempts)
    names = "ecet_total", "cost_per_success_usd", "ecet_chars", "seconds_per_success"
    return next((name for name in names if matrix.has_measure(METRICS[name].measure).any()), names[0])


def find_most_successful(attempts: Attempts) -> str:
    """Return the ranked config with the highest observed success rate."""
    matrix = select_tasks(attempts)
    return matrix.configs[matrix.mean_success.argmax()]


def list_source_notes(table: pd.DataFrame) -> list[Message]:
    return [Message(key, **values) for key, values in table.attrs.get("notes", [])]


def describe_task_range(fewest: int, most: int) -> Message:
    return Message("frame.tasks" if fewest == most else "frame.tasks_range", fewest=fewest, most=most)


def count_pending_trials(matrix: TaskMatrix) -> dict[str, int]:
    """Return the trials still to run by config, from the columns `trials_lost` and `pending_trials`."""
    counts = dict(zip(matrix.configs, np.nan_to_num(matrix.get_config_values("trials_lost")), strict=True))
    counts |= parse_pending_trials(matrix.attempts.table)
    return {config: int(count) for config, count in sorted(counts.items()) if count}


def summarize_dataset(full_matrix: TaskMatrix, matrix: TaskMatrix) -> DatasetSummary:
    """Summarize the ranked `matrix`, a subset of `full_matrix`."""
    table, task_counts = matrix.attempts.table, matrix.observed_mask.sum(axis=1)
    benchmarks = matrix.attempts.keys.benchmarks[np.unique(matrix.benchmark_indices)].tolist()
    pending_counts = count_pending_trials(full_matrix)
    costs = full_matrix.compute_means("cost_usd").mean(axis=1)
    return DatasetSummary(
        n_tasks=matrix.task_count,
        benchmarks=[] if benchmarks == [DEFAULT_BENCHMARK] else benchmarks,
        partial=[name for name in full_matrix.configs if name not in matrix.configs],
        cut_off=_compute_truncated_shares(full_matrix, matrix),
        trials_to_run=sum(pending_counts.values()),
        marks=list(list_disclosure_names(table)),
        raced=None if matrix.observed_mask.all() else (int(task_counts.min()), int(task_counts.max())),
        currency=matrix.attempts.currency._replace(per=1000 if ((costs > 0) & (costs < _MIN_UNIT_PRICE)).any() else 1),
        unfinished=tuple(pending_counts),
        mix=read_mix(table),
    )


def _list_ranking_notes(full_matrix: TaskMatrix, tasks: TaskScope) -> list[Message]:
    """Return notes on the ranked tasks: what is excluded, whether few remain, and what is imputed or unknown."""
    matrix = select_tasks(full_matrix, tasks)
    summary, configs = summarize_dataset(full_matrix, matrix), np.array(matrix.configs, dtype=object)
    notes = [*summary.list_partial_notes(), *summary.list_truncation_notes()]
    if excluded_count := full_matrix.task_count - matrix.task_count:
        notes.append(Message("scope.left_out", tasks=summary.describe_tasks(), left_out=excluded_count))
    if matrix.task_count < MIN_RELIABLE_TASKS:
        notes.append(Message("scope.rough", tasks=matrix.task_count, enough=MIN_RELIABLE_TASKS))
    for measure in ("output_tokens", "cost_usd", "latency_s"):
        if matrix.attempts.list_missing_columns(measure):
            continue
        shares, known = matrix.compute_known_share(measure), matrix.has_measure(measure)
        if imputed := list(configs[known & (shares < 1)]):
            notes.append(Message("scope.filled", column=measure, configs=imputed, share=shares[known].min()))
        if not known.all():
            notes.append(Message("scope.unknown", column=measure, configs=list(configs[~known])))
    return notes


def _compute_truncated_shares(full_matrix: TaskMatrix, matrix: TaskMatrix) -> dict[str, float]:
    """Count on the ranked tasks, or on a config's own tasks if it ran none of those."""
    attempts, attempt_counts = full_matrix.attempts, full_matrix.attempt_counts
    configs, tasks = np.divmod(attempts.cells, attempts.shape[1])
    columns = {"config": configs, "benchmark": attempts.keys.task_benchmark[tasks], "task_id": tasks}
    columns |= {"passed": attempts.passed, "output_tokens": attempts.get_values("output_tokens")}
    is_capped = detect_token_cap(pd.DataFrame(columns, copy=False)).to_numpy()
    truncated = is_capped | attempts.match_text("outcome", "truncated")
    counted = np.isin(full_matrix.task_indices, matrix.task_indices)
    counted = counted | ~attempt_counts[:, counted].any(axis=1, keepdims=True)
    counted = full_matrix.compute_weights(counted & full_matrix.observed_mask)
    shares = (full_matrix.sum_attempts(truncated) * counted).sum(axis=1) / (attempt_counts * counted).sum(axis=1)
    by_config = zip(full_matrix.configs, shares.tolist(), strict=True)
    return {name: share for name, share in by_config if share >= _MIN_REPORTED_TRUNCATION}
