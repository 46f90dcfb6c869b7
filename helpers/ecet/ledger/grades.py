"""Stored attempts under the study's current graders, and the verdicts in its review sheets. No model is called."""

import json
import os
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ecet.errors import EcetError
from ecet.files.cell_parsing import convert_to_text, format_cell, is_blank, parse_score_cells
from ecet.files.table_reader import read_raw_table
from ecet.grading.grade_result import Grade
from ecet.ledger.hashes import compute_hash
from ecet.ledger.schema import StoredAttempt
from ecet.ledger.study_index import IndexedConfig, IndexedTask, StudyIndex
from ecet.localization.catalog import Message
from ecet.study.plugins import PluginLoader, block_external_access
from ecet.study.study_file import Study
from ecet.study.tasks import Task

type _ReplyKey = tuple[int, str, str]  # task id, graded text, finish reason
type _StoredTrial = tuple[IndexedConfig, IndexedTask, int, bool, list[StoredAttempt]]
_REVIEW_COLUMNS = {"review_id": (), "reviewed": ("是否合格",)}


class GradedAttempt(NamedTuple):
    indexed_config: IndexedConfig
    indexed_task: IndexedTask
    trial: int
    retry: int
    attempt: StoredAttempt
    is_pending: bool  # its grader has changed, and only `collect` can regrade it

    @property
    def trial_key(self) -> tuple[int, int, int]:
        return self.indexed_config.id, self.indexed_task.id, self.trial

    @property
    def review_id(self) -> str:
        """An opaque id of this reply for review sheets. The leading letter keeps it text in a spreadsheet."""
        return "r" + compute_hash(*self.trial_key, self.retry, self.attempt.answer)[:12]


def read_graded_attempts(index: StudyIndex, db: sqlite3.Connection) -> Iterator[GradedAttempt]:
    """Yield the attempts of each finished trial."""
    trials = list(_read_trials(index, db))
    grades = _grade_stale_replies(index, trials)
    for config, task, trial, is_stale, attempts in trials:
        for retry, attempt in enumerate(attempts):
            is_pending = is_stale and attempt.is_gradable
            result = grades.get(_get_reply_key(task, attempt)) if grades and attempt.is_gradable else None
            if result is not None and is_pending:
                attempt, is_pending = attempt.apply_grade(result), False
            elif result is not None:
                attempt = attempt._replace(extracted_answer=result.answer)
            if attempt.score is not None and attempt.outcome in ("passed", "wrong"):
                attempt = attempt._replace(outcome="passed" if task.task.is_passing_score(attempt.score) else "wrong")
            yield GradedAttempt(config, task, trial, retry, attempt, is_pending)
            if attempt.outcome == "passed":  # with the current grader, later attempts would not have been made
                break


def select_graded_text(task: Task, text: str, tool_calls: str | None) -> str:
    """Return a reply's `tool_calls` if the task grades those or `text` is blank, and otherwise `text`."""
    uses_tool_calls = task.kind == "tool_call" or (not text.strip() and tool_calls != "[]")
    return tool_calls if uses_tool_calls and tool_calls else text


def _get_reply_key(task: IndexedTask, attempt: StoredAttempt) -> _ReplyKey:
    return task.id, select_graded_text(task.task, attempt.answer, attempt.tool_calls), attempt.finish_reason


def _read_trials(index: StudyIndex, db: sqlite3.Connection) -> Iterator[_StoredTrial]:
    """Yield the config, task, number, staleness of the scores, and attempts of each finished trial, in study order."""
    query = "SELECT task, trial, strategy, grader, attempts FROM trials WHERE setup = ?"
    positions = {task.id: position for position, task in enumerate(index.tasks)}
    for config in index.configs:
        rows = [row for row in db.execute(query, (config.id,)) if row[0] in positions]
        rows.sort(key=lambda row: (positions[row[0]], row[1]))
        for task_id, trial, strategy_hash, grader_hash, attempts_json in rows:
            task = index.tasks[positions[task_id]]
            if config.is_trial_current(strategy_hash, task.task, attempts_json):
                attempts = [StoredAttempt(*fields) for fields in json.loads(attempts_json)]
                yield config, task, trial, not task.are_scores_current(grader_hash), attempts


def _grade_stale_replies(index: StudyIndex, trials: list[_StoredTrial]) -> dict[_ReplyKey, Grade | None]:
    """Grade the replies with a stale score or no stored answer, unless that needs a judge or the network."""
    plugins = PluginLoader(index.study)
    tasks = {
        _get_reply_key(task, attempt): task.task
        for _, task, _, is_stale, attempts in trials
        for attempt in attempts
        if (is_stale or (attempt.extracted_answer is None and task.has_comparable_answer)) and not task.task.is_judged
        # Format version 1 stored tool calls only in the response body.
        if attempt.is_gradable and (attempt.score is not None or attempt.finish_reason != "tool_calls")
    }

    def grade_reply(key: _ReplyKey) -> Grade | None:
        try:
            return plugins.grade_answer(tasks[key], *key[1:])
        except EcetError:
            if tasks[key].user_grader:
                raise
            return None  # the task's tests are now invalid, or there is no sandbox; `collect` reports which

    def grade_replies(keys: list[_ReplyKey]) -> dict[_ReplyKey, Grade | None]:
        plugins.validate_graders(tasks[key] for key in keys)
        with ThreadPoolExecutor(os.cpu_count()) as executor:
            return dict(zip(keys, executor.map(grade_reply, keys), strict=True))

    grades = grade_replies([key for key, task in tasks.items() if not task.user_grader])
    if not (user_keys := [key for key, task in tasks.items() if task.user_grader]):
        return grades
    with block_external_access() as blocked_events:
        try:
            user_grades = grade_replies(user_keys)
        except EcetError:
            if not blocked_events:
                raise
    return grades if blocked_events else grades | user_grades


def read_reviews(study: Study) -> dict[str, float]:
    """Return the verdicts, 1 or 0, by review id. Rows with an empty `reviewed` are skipped."""
    verdicts: dict[str, float] = {}
    for file in study.reviews:
        table = read_raw_table(study.resolve_path(file), aliases=_REVIEW_COLUMNS, required=_REVIEW_COLUMNS)
        rows = table.frame[~is_blank(table.frame["reviewed"])]
        scores, review_ids = parse_score_cells(rows["reviewed"]), rows["review_id"]
        is_invalid = ~np.isin(scores, (0, 1))
        table.location.reject_cells(
            rows["reviewed"], is_invalid, lambda value: Message("ledger.invalid_review", value=format_cell(value))
        )
        table.location.reject_cells(review_ids, is_blank(review_ids), lambda _: Message("ledger.empty_review_id"))
        for review_id, score in zip(convert_to_text(review_ids).str.lower(), scores, strict=True):
            if verdicts.setdefault(review_id, score) != score:
                raise EcetError(Message("ledger.conflicting_reviews", file=file, review_id=review_id))
    return verdicts
