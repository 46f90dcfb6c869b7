"""Select the configs and tasks that an analysis uses, when not every config ran every task."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from ecet.errors import EcetError, Unavailable, suggest_name
from ecet.localization.catalog import Message
from ecet.parameter_types import build_parameter_error
from ecet.statistics.task_matrix import Attempts, TaskMatrix, build_task_matrix
from ecet.study.mix import Mix

TaskScope = Literal["auto", "common", "own"]

# On fewer tasks, a rare expensive task is easily missed and intervals are too narrow.
MIN_RELIABLE_TASKS = 30

# A config that ran this share of the other configs' tasks is always ranked with them.
_MIN_RANKED_SHARE = 0.9
_GREEDY_START_COUNT = 10


def select_tasks(attempts: Attempts, tasks: TaskScope = "auto", mix: Mix | None = None) -> TaskMatrix:
    """Return the configs and tasks that rankings use: the largest complete block, or for "common" every config.

    A race pauses configs by design, so it is ranked on the tasks that have `grid_trials`, as if it had run them all.
    """
    if tasks not in get_args(TaskScope):
        raise build_parameter_error("tasks", tasks, Message("statistics.expected.tasks"))
    matrix = build_task_matrix(attempts, mix)
    observed, raced = matrix.observed_mask, matrix.raced_mask
    if tasks == "common" or observed.all() or not can_rank(matrix, tasks):
        return select_common_tasks(matrix)
    in_grid = matrix.sum_attempts(matrix.attempts.get_values("grid_trials") >= 0).any(axis=0)
    planned = (observed | raced[:, None]) & in_grid if raced.any() else observed
    block = _find_largest_block(planned)
    return matrix.select_subset(configs=planned[:, block].all(axis=1) & observed[:, block].any(axis=1), tasks=block)


def can_rank(matrix: TaskMatrix, tasks: TaskScope) -> bool:
    """Return whether the configs share enough tasks for `select_tasks`, which otherwise raises an error."""
    return matrix.has_common_task or (tasks != "common" and bool((matrix.observed_mask.sum(axis=0) > 1).any()))


def select_common_tasks(matrix: TaskMatrix) -> TaskMatrix:
    """Keep the tasks that every config ran."""
    observed = matrix.observed_mask
    if not matrix.has_common_task:
        outliers = matrix.select_subset(configs=~observed[:, observed.sum(axis=0).argmax()]).configs
        raise EcetError(Message("statistics.no_common_task", configs=outliers))
    return matrix if observed.all() else matrix.select_subset(tasks=observed.all(axis=0))


def select_pair(matrix: TaskMatrix, first: str, second: str) -> TaskMatrix | None:
    """Return two configs, in this order, on the tasks that both ran. None if there is no such task."""
    pair = matrix.select_subset(configs=[matrix.configs.index(first), matrix.configs.index(second)])
    return select_common_tasks(pair) if pair.has_common_task else None


def select_partial_pair(matrix: TaskMatrix, first: str, second: str) -> TaskMatrix | None:
    """Like `select_pair` for a config that may lack whole segments. Any mix is reduced to the shared ones."""
    pair = select_pair(matrix, first, second)
    if pair and pair.mix:
        return replace(pair, mix={segment: pair.mix[segment] for segment in np.unique(pair.segment_labels)})
    return pair


def select_configs_with_measure(matrix: TaskMatrix, measure: str) -> TaskMatrix:
    """Keep the configs that reported enough of `measure`. Raise Unavailable if none did."""
    if not matrix.has_measure(measure).any():
        raise Unavailable(matrix.describe_missing(measure))
    return matrix.select_subset(configs=matrix.has_measure(measure))


def split_by_tasks(matrix: TaskMatrix, *keys: np.ndarray) -> list[TaskMatrix]:
    """Group the configs that ran the same tasks and have equal per-config `keys`, each group on its own tasks."""
    groups = group_equal_rows(np.column_stack([*keys, matrix.observed_mask]))
    return [matrix.select_subset(configs=group, tasks=matrix.observed_mask[group[0]]) for group in groups]


def split_by_columns(matrix: TaskMatrix, columns: list[str]) -> dict[tuple, TaskMatrix]:
    """Return a matrix per group of rows, as if the table had been filtered to it."""
    attempts, table = matrix.attempts, matrix.attempts.table
    if "segment" in columns:
        table = table.assign(segment=attempts.task_segments[attempts.keys.cell % attempts.shape[1]])
    for name in columns:
        if name not in table or name == "config":
            raise build_parameter_error("by", name, suggest_name(name, table.columns.drop("config")))
    groups = table.loc[matrix.row_mask, columns].groupby(columns, dropna=False)
    return {labels: build_task_matrix(attempts.select_rows(table.index.isin(rows.index))) for labels, rows in groups}


def require_complete_grid(matrix: TaskMatrix) -> TaskMatrix:
    """Raise Unavailable if a race left some configs with fewer tasks."""
    if matrix.raced_mask.any() and not matrix.observed_mask.all():
        raise Unavailable(Message("missing.paused"))
    return matrix


def require_population(matrix: TaskMatrix) -> TaskMatrix:
    """Raise Unavailable unless small studies can be drawn from `matrix` and compared with its true values."""
    if matrix.mix:
        raise Unavailable(Message("mix.unsupported"))
    return require_known_verdicts(require_complete_grid(matrix))


def require_known_verdicts(matrix: TaskMatrix) -> TaskMatrix:
    """Raise Unavailable if success is estimated from a sample of reviews."""
    if matrix.has_estimated_verdicts:
        raise Unavailable(Message("scope.needs_verdicts"))
    return matrix


def require_several_configs(config_count: int) -> None:
    if config_count < 2:
        raise Unavailable(Message("missing.one_config"))


def validate_config_name(parameter: str, name: str | None, configs: Iterable[str]) -> None:
    """Raise EcetError unless `name`, the value of `parameter`, is None or one of `configs`."""
    if name is not None and name not in (names := list(configs)):
        suggestion = suggest_name(name, names)
        raise EcetError(Message("statistics.unknown_config", name=parameter, value=name, suggestion=suggestion))


def group_equal_rows(rows: np.ndarray) -> list[np.ndarray]:
    """Return the indices of each set of equal rows, in order of first appearance."""
    groups: dict[bytes, list[int]] = {}
    for index, row in enumerate(rows):
        groups.setdefault(row.tobytes(), []).append(index)
    return [np.array(group) for group in groups.values()]


def _find_largest_block(observed: np.ndarray) -> np.ndarray:
    """Return a mask of the tasks of the largest complete block. The exact problem is NP-hard, so this is greedy."""
    groups = group_equal_rows(observed)
    patterns, sizes = observed[[group[0] for group in groups]], np.array([len(group) for group in groups])
    starts = np.argsort(-patterns.sum(axis=1) * sizes, kind="stable")[:_GREEDY_START_COUNT]
    blocks = (block for start in starts for block in _generate_blocks(patterns, sizes, patterns[start]))
    return max(blocks, key=lambda block: block[:2])[2]


def _generate_blocks(
    patterns: np.ndarray, sizes: np.ndarray, tasks: np.ndarray
) -> Iterator[tuple[bool, int, np.ndarray]]:
    """Add configs by their overlap with `tasks`. Yield whether each block can be ranked, its size and its tasks."""
    overlaps = patterns[:, tasks].sum(axis=1)
    while True:
        task_count = int(tasks.sum())
        config_count = int(sizes[overlaps == task_count].sum())
        next_overlap = overlaps[overlaps < task_count].max(initial=0)
        if next_overlap < _MIN_RANKED_SHARE * task_count:
            # A single config compares nothing, so it qualifies only if no other shares more than a few of its tasks.
            qualifies = config_count > 1 or 0 < next_overlap < min(MIN_RELIABLE_TASKS, task_count / 4)
            yield qualifies, config_count * task_count, tasks
        if not next_overlap:
            return
        dropped = tasks & ~patterns[np.argmax(overlaps == next_overlap)]
        tasks, overlaps = tasks & ~dropped, overlaps - patterns[:, dropped].sum(axis=1)
