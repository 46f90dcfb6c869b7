"""Finished and remaining trials, and the stored steps that unfinished trials can reuse."""

import json
import math
import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from ecet.ledger.schema import FINAL_VERDICTS
from ecet.ledger.study_index import IndexedConfig, IndexedTask, StudyIndex
from ecet.study.study_file import Sampling

EARLIER_CALLS = "earlier_calls"  # the step with the ids of all calls of a trial whose code has not changed
# By (config id, task id, trial): call ids by (request hash, occurrence), and a tool's (seconds, result) by step.
StoredSteps = dict[tuple[int, int, int], dict[Any, Any]]


@dataclass(slots=True)
class TaskProgress:
    """One config's trials of one task. Bit n of each mask is trial n."""

    finished_mask: int = 0
    passed_mask: int = 0
    regrade_mask: int = 0
    started_mask: int = 0  # only in a race: trials that have a call but are not finished

    def record_trial(self, trial: int, passed: bool) -> None:
        bit = 1 << trial
        self.finished_mask |= bit
        self.passed_mask = self.passed_mask | bit if passed else self.passed_mask & ~bit
        self.regrade_mask &= ~bit

    def count_planned_trials(self, sampling: Sampling) -> tuple[int, int]:
        """Return the minimum and maximum total. They differ only until the pilot is finished."""
        if sampling.pilot is None:
            return sampling.trials or 1, sampling.trials or 1
        pilot_mask = (1 << sampling.pilot) - 1
        if self.finished_mask & pilot_mask != pilot_mask:
            return sampling.pilot + sampling.main[0], sampling.pilot + sampling.main[1]
        pass_rate = (self.passed_mask & pilot_mask).bit_count() / sampling.pilot
        total = sampling.pilot + sampling.count_main_trials(pass_rate)
        return total, total

    def count_remaining_trials(self, sampling: Sampling) -> tuple[int, int]:
        """Return the minimum and maximum number of trials still to run."""
        totals = self.count_planned_trials(sampling)
        minimum, maximum = (total - (self.finished_mask & (1 << total) - 1).bit_count() for total in totals)
        return minimum, maximum


class StudyProgress(defaultdict[tuple[int, int], TaskProgress]):
    """The progress of a study, by (config id, task id)."""

    def __init__(self, index: StudyIndex, db: sqlite3.Connection) -> None:
        super().__init__(TaskProgress)
        self._index, self._sampling = index, index.study.sampling
        # By config name: trials that ran another version of its strategy, and so count as unfinished.
        self.outdated_counts: Counter[str] = Counter()
        configs, tasks = {item.id: item for item in index.configs}, {item.id: item for item in index.tasks}
        attempts_column = "attempts" if any(item.config.command for item in index.configs) else "''"
        query = f"SELECT setup, task, trial, strategy, grader, passed, {attempts_column} FROM trials"
        for config_id, task_id, trial, strategy_hash, grader_hash, passed, attempts in db.execute(query):
            if config_id not in configs or task_id not in tasks:
                continue
            if not configs[config_id].is_trial_current(strategy_hash, tasks[task_id].task, attempts):
                self.outdated_counts[configs[config_id].config.name] += 1
                continue
            self[config_id, task_id].record_trial(trial, passed)
            if not tasks[task_id].are_verdicts_current(grader_hash):
                self[config_id, task_id].regrade_mask |= 1 << trial
        if self._sampling.race:
            query = "SELECT setup, task, trial FROM calls EXCEPT SELECT setup, task, trial FROM trials"
            for config_id, task_id, trial in db.execute(query):
                self[config_id, task_id].started_mask |= 1 << trial

    @property
    def finished_trial_count(self) -> int:
        return sum(progress.finished_mask.bit_count() for progress in self.values())

    @property
    def regrade_trial_count(self) -> int:
        return sum(progress.regrade_mask.bit_count() for progress in self.values())

    def count_remaining_trials(self, config: IndexedConfig) -> tuple[int, int]:
        """Return the minimum and maximum number of trials that `config` still has to run."""
        counts = [self[config.id, task.id].count_remaining_trials(self._sampling) for task in self._index.tasks]
        return sum(minimum for minimum, _ in counts), sum(maximum for _, maximum in counts)

    def list_interrupted_trials(self, config: IndexedConfig) -> list[tuple[IndexedTask, int]]:
        """Return the started but unfinished trials of a race, which are the only ones that it is known to need."""
        planned_mask = (1 << (self._sampling.trials or 1)) - 1
        tasks = (task for task in self._index.tasks if (config.id, task.id) in self)
        masks = ((task, self[config.id, task.id].started_mask & planned_mask) for task in tasks)
        return [(task, trial) for task, mask in masks for trial in range(mask.bit_length()) if mask >> trial & 1]

    def list_unfinished_configs(self) -> list[IndexedConfig]:
        """Return the configs that have trials to run or to regrade."""
        regrade_ids = {config_id for (config_id, _), progress in self.items() if progress.regrade_mask}
        return [item for item in self._index.configs if item.id in regrade_ids or self.count_remaining_trials(item)[1]]


def read_stored_steps(index: StudyIndex, progress: StudyProgress, db: sqlite3.Connection) -> StoredSteps:
    """Return the reusable calls and tool results of each trial that is still to be run or regraded."""
    config_ids, task_ids = {config.id for config in index.configs}, {task.id for task in index.tasks}

    def is_pending(config_id: int, task_id: int, trial: int) -> bool:
        if config_id not in config_ids or task_id not in task_ids:
            return bool(index.judge and config_id == index.judge.id)  # any trial can reuse a judge's reply
        task_progress = progress[config_id, task_id]
        return not (task_progress.finished_mask & ~task_progress.regrade_mask) >> trial & 1

    steps: StoredSteps = defaultdict(dict)
    db.create_function("is_pending", 3, is_pending)
    changed_times = {files.config_id: files.changed_at for files in index.data_files}
    for config_id, task_id, trial, request_hash, occurrence, call_id, sent_at, verdict, is_free, strategy in db.execute(
        "SELECT setup, task, trial, request, occurrence, id, sent_at, verdict, free, strategy FROM calls LEFT JOIN "
        "replies ON call = id LEFT JOIN trials USING (setup, task, trial) WHERE is_pending(setup, task, trial)"
    ):
        is_finished = progress[config_id, task_id].finished_mask >> trial & 1
        trial_steps = steps[config_id, task_id, trial]
        # Resending a free overflow costs nothing, and the server's context length may have been increased.
        is_resent = verdict == "overflow" and is_free and not is_finished
        if verdict in FINAL_VERDICTS and not is_resent:
            trial_steps[request_hash, occurrence] = call_id
        if sent_at > changed_times.get(config_id, math.inf) and (is_finished or not strategy):
            trial_steps.setdefault(EARLIER_CALLS, []).append(call_id)
    query = (
        "SELECT setup, task, trial, step, seconds, result, strategy FROM tools "
        "LEFT JOIN trials USING (setup, task, trial) WHERE is_pending(setup, task, trial) ORDER BY tools.rowid"
    )
    user_hashes = {item.id: item.strategy_hashes for item in index.configs if ":" in item.config.strategy}
    for config_id, task_id, trial, step, seconds, result, strategy_hash in db.execute(query):
        if config_id in user_hashes:
            # An edit may have changed the tool. Released versions stored the hash of its code only with the trial.
            step, _, code_hash = step.partition(":")
            if (code_hash := code_hash or strategy_hash) and code_hash.partition(":")[0] not in user_hashes[config_id]:
                continue
        steps[config_id, task_id, trial][step] = seconds, json.loads(result)
    return steps
