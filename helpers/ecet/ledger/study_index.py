"""Match a study's configs and tasks to their ledger ids.

A config is identified by the settings that affect its requests, which exclude its price and strategy, and a task by
its id and prompt. Stored replies are therefore reused after a change of strategy or grader.
"""

import itertools
import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ecet.grading.registry import is_code_kind
from ecet.ledger import hashes
from ecet.ledger.data_files import DataFiles, add_input_hash, read_data_files
from ecet.ledger.schema import PROGRAM_FAILED, StoredAttempt
from ecet.study.configs import Config
from ecet.study.study_file import Study
from ecet.study.task_loading import load_study_tasks
from ecet.study.tasks import Task

_REQUEST_FIELDS = ("max_tokens", "cap_field", "temperature", "reasoning_effort", "system", "extra", "stream")


@dataclass(frozen=True, slots=True)
class IndexedTask:
    id: int
    task: Task
    identity: str
    grader_hashes: tuple[str, ...]

    @property
    def grader_hash(self) -> str:
        """The value stored with a trial: the current hash, then any threshold after a colon."""
        return f"{self.grader_hashes[0]}:{self.task.threshold or ''}".rstrip(":")

    @property
    def has_comparable_answer(self) -> bool:
        """Whether a built-in grader extracts an answer. For code that is the program, which seldom repeats."""
        return not (self.task.user_grader or is_code_kind(self.task.kind))

    def are_scores_current(self, stored_hash: str) -> bool:
        return stored_hash.partition(":")[0] in self.grader_hashes

    def are_verdicts_current(self, stored_hash: str) -> bool:
        """Return whether the threshold is unchanged too, and so the retries that the verdicts caused."""
        return self.are_scores_current(stored_hash) and stored_hash.partition(":")[2] == str(self.task.threshold or "")


@dataclass(frozen=True, slots=True)
class IndexedConfig:
    id: int
    config: Config
    settings: str
    strategy_hashes: tuple[str, ...]
    deadline_s: float = math.inf
    data_files: DataFiles | None = None  # None for a built-in strategy

    def compute_strategy_hash(self, indexed_task: IndexedTask) -> str:
        """Return the value stored with a trial: the current hash, then any template's hash after a colon."""
        prompt_hash = hashes.compute_prompt_hash(indexed_task.task, self.config.template)
        return f"{self.strategy_hashes[0]}:{prompt_hash}".rstrip(":")

    def is_trial_current(self, stored_hash: str, task: Task, attempts_json: str) -> bool:
        """Return whether a stored trial ran the current strategy and template. Only a program needs `attempts_json`."""
        if self.config.command:
            attempt = StoredAttempt(*json.loads(attempts_json)[0])
            if not self.is_program_result_current(attempt.finish_reason, attempt.latency_s, attempt.call_ids):
                return False
        strategy, _, prompt = stored_hash.partition(":")
        return strategy in self.strategy_hashes and prompt == hashes.compute_prompt_hash(task, self.config.template)

    def is_program_result_current(self, finish_reason: str, latency_s: float, call_ids: list[int]) -> bool:
        """Return False if `deadline_s` now gives another outcome, or for a crash before any call in an old ledger."""
        if finish_reason == PROGRAM_FAILED:
            return bool(call_ids)
        return not (latency_s < self.deadline_s if finish_reason == "timeout" else latency_s > self.deadline_s)


@dataclass(frozen=True)
class StudyIndex:
    study: Study
    configs: list[IndexedConfig]
    tasks: list[IndexedTask]
    judge: IndexedConfig | None  # None unless a task is judged

    @property
    def configs_with_judge(self) -> list[IndexedConfig]:
        return [*self.configs, self.judge] if self.judge else self.configs

    @property
    def data_files(self) -> list[DataFiles]:
        return [item.data_files for item in self.configs if item.data_files]


def build_study_index(study: Study, db: sqlite3.Connection) -> StudyIndex:
    """Find the ledger id of each config and task. One that is not in the ledger gets the next free id."""
    free_ids = itertools.count(db.execute("SELECT coalesce(max(id), 0) + 1 FROM setups").fetchone()[0])
    configs, judge = _build_config_index(study, db, free_ids), None
    if study.judge:
        # The marker keeps the judge distinct from a config of the same model.
        settings = _serialize_settings(_get_settings(study.judge) | {"judge": True}, deadline_s=0)
        judge_id = dict(db.execute("SELECT settings, id FROM setups").fetchall()).get(settings) or next(free_ids)
        judge = IndexedConfig(judge_id, study.judge, settings, (hashes.compute_hash(settings, study.judge.rubric),))
    tasks = list(_build_task_index(study, db, judge.strategy_hashes[0] if judge else None))
    return StudyIndex(study, configs, tasks, judge if any(indexed.task.is_judged for indexed in tasks) else None)


def _build_config_index(study: Study, db: sqlite3.Connection, free_ids: Iterator[int]) -> list[IndexedConfig]:
    configs, deadline_s = study.callable_configs, study.sampling.deadline_s
    stored_ids = _read_config_ids(db, deadline_s)
    codes = {config.name: hashes.read_strategy_code(study, config) for config in configs}
    # Release 0.1 used only chat completions. A config that sets no protocol keeps the one it was collected with.
    without_protocol = (config for config in configs if "protocol" not in config.model_fields_set)
    chat_variants = [config.model_copy(update={"protocol": "chat"}) for config in without_protocol]
    candidates = [(item, _serialize_settings(_get_settings(item), deadline_s)) for item in (*configs, *chat_variants)]
    matches: dict[str, tuple[int, Config, str]] = {}
    for config, settings in candidates:
        if config.name not in matches and (config.name, settings) in stored_ids:
            matches[config.name] = stored_ids.pop((config.name, settings)), config, settings
    # An unmatched row with a config's settings and strategy is that config, renamed. Failing that, the settings
    # suffice for a user-defined strategy, which may have been edited at the same time, and for a row without trials.
    unmatched = {row_id: (settings, _read_strategy_hash(db, row_id)) for (_, settings), row_id in stored_ids.items()}
    for is_exact_pass, (config, settings) in itertools.product((True, False), candidates):
        for row_id, (stored_settings, stored_hash) in list(unmatched.items()):
            may_be_edited = config.runs_user_code or not stored_hash
            is_compatible = stored_hash in codes[config.name].hashes if is_exact_pass else may_be_edited
            if config.name not in matches and stored_settings == settings and is_compatible:
                matches[config.name] = row_id, config, settings
                del unmatched[row_id]
    indexed_configs = []
    for config, settings in candidates[: len(configs)]:
        match, (strategy_hashes, sources) = (
            matches.get(config.name) or (next(free_ids), config, settings),
            codes[config.name],
        )
        data_files = read_data_files(study, match[0], "\n".join(sources), db) if sources else None
        if data_files and data_files.version:
            strategy_hashes = tuple(hashes.compute_hash(item, data_files.version) for item in strategy_hashes)
        indexed_configs.append(IndexedConfig(*match, strategy_hashes, deadline_s, data_files))
    return indexed_configs


def _read_config_ids(db: sqlite3.Connection, deadline_s: float) -> dict[tuple[str, str], int]:
    """Return ids by name and settings. A row with another deadline is included if no call reached either deadline."""
    query = "SELECT 1 FROM calls JOIN replies ON call = id WHERE setup = ? AND (verdict = 'timeout' OR latency_s >= ?)"
    exact_ids, compatible_ids = {}, {}
    for config_id, name, stored_settings in db.execute("SELECT id, name, settings FROM setups").fetchall():
        settings = _serialize_settings(json.loads(stored_settings), deadline_s)
        if settings == stored_settings:
            exact_ids[name, settings] = config_id
        elif not db.execute(f"{query} LIMIT 1", (config_id, deadline_s)).fetchall():
            compatible_ids[name, settings] = config_id
    return compatible_ids | exact_ids


def _read_strategy_hash(db: sqlite3.Connection, config_id: int) -> str | None:
    rows = db.execute("SELECT strategy FROM trials WHERE setup = ? LIMIT 1", (config_id,)).fetchall()
    return rows[0][0].partition(":")[0] if rows else None


def _get_settings(config: Config) -> dict[str, Any]:
    names = ("model", "url", "template", *_REQUEST_FIELDS)
    settings = {name: value for name in names if (value := getattr(config, name)) is not None}
    return settings if config.protocol == "chat" else settings | {"protocol": config.protocol}


def _serialize_settings(settings: dict[str, Any], deadline_s: float) -> str:
    """Return the stored text that identifies a config. Any change to it would make every ledger appear empty."""
    return json.dumps(settings | {"deadline_s": deadline_s}, sort_keys=True, ensure_ascii=False)


def _build_task_index(study: Study, db: sqlite3.Connection, judge_hash: str | None) -> Iterator[IndexedTask]:
    stored_ids = dict(db.execute("SELECT identity, id FROM tasks").fetchall())
    free_ids = itertools.count(max(stored_ids.values(), default=0) + 1)
    graders = [source.grader for source in study.tasks if source.grader]
    user_hashes = {
        name: add_input_hash(study, name, hashes.compute_user_grader_hashes(study, name)) for name in graders
    }
    duplicate_counts: Counter[str] = Counter()
    for task in load_study_tasks(study):
        # The benchmark is not hashed, so that renaming a task file keeps its replies.
        conversation: list[Any] = [[task.history, task.tools]] if task.history or task.tools else []
        conversation += [[task.request_fields]] if task.request_fields else []
        task_hash = hashes.compute_hash(task.task_id, task.prompt, *conversation)
        identity = f"{task_hash}.{duplicate_counts[task_hash]}"
        duplicate_counts[task_hash] += 1
        grader_hashes = hashes.compute_grader_hashes(task, judge_hash, user_hashes.get(task.user_grader or ""))
        yield IndexedTask(stored_ids.get(identity) or next(free_ids), task, identity, grader_hashes)
