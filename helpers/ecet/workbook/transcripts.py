"""`ecet show` and `ecet review`: a study's stored prompts and replies, as text or as a blind review sheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path

import pandas as pd

from ecet.attempts.export import write_csv
from ecet.attempts.loading import find_study
from ecet.errors import EcetError, suggest_name
from ecet.grading.registry import grade, grade_finish_reason
from ecet.ledger.database import open_ledger
from ecet.ledger.grades import GradedAttempt, read_graded_attempts, read_reviews, select_graded_text
from ecet.ledger.hashes import compute_hash
from ecet.ledger.study_index import StudyIndex, build_study_index
from ecet.localization.catalog import Message
from ecet.study.study_file import Study
from ecet.study.templates import format_template_value

_MAX_EXCEL_CELL_CHARS = 32_767
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def format_transcripts(source: str, *, failed: bool, config: str | None, task: str | None) -> Iterator[str]:
    """Yield the transcript of each attempt that matches `config` and `task`, and did not pass if `failed` is set."""
    index, attempts = _read_attempts(source)
    config_names, task_ids = [item.config.name for item in index.configs], [item.task.task_id for item in index.tasks]
    for kind, name, valid_names in (("config", config, config_names), ("task", task, task_ids)):
        if name is not None and name not in valid_names:
            raise EcetError(Message(f"workbook.study_lacks_{kind}", name=name, hint=suggest_name(name, valid_names)))
    for graded in attempts:
        config_name, task_id = graded.indexed_config.config.name, graded.indexed_task.task.task_id
        is_selected = config in (None, config_name) and task in (None, task_id)
        if is_selected and not (failed and graded.attempt.outcome == "passed"):
            yield _format_transcript(graded)


def write_review_sheet(source: str, path: Path, count: int) -> int:
    """Write up to `count` unreviewed replies, without their configs or verdicts, and return the row count."""
    if path.suffix.lower() not in (".xlsx", ".csv") or count < 1:
        raise EcetError(Message("workbook.invalid_review_options", path=path, count=count))
    if path.exists():
        raise EcetError(Message("workbook.review_sheet_exists", path=path))
    index, attempts = _read_attempts(source)
    if not (sample := _sample_unreviewed(index.study, attempts, count)):
        raise EcetError(Message("workbook.nothing_to_review", source=source))
    default_rubric = index.study.judge and index.study.judge.rubric
    sheet = pd.DataFrame(
        {
            "review_id": graded.review_id,
            "question": _format_prompt(graded),
            "rubric": graded.indexed_task.task.columns.get("rubric", default_rubric or ""),
            "reference": format_template_value(graded.indexed_task.task.reference),
            "reply": select_graded_text(graded.indexed_task.task, graded.attempt.answer, graded.attempt.tool_calls),
        }
        for graded in sample
    )
    sheet = sheet.loc[:, (sheet != "").any() | (sheet.columns == "reply")].assign(reviewed="")
    (write_csv if path.suffix.lower() == ".csv" else _write_excel)(sheet, path)
    return len(sheet)


def _read_attempts(source: str) -> tuple[StudyIndex, list[GradedAttempt]]:
    if not (study := find_study(source)) or not study.ledger_path.exists():
        raise EcetError(Message("workbook.no_ledger", source=source))
    with open_ledger(study.ledger_path) as connection:
        return (index := build_study_index(study, connection)), list(read_graded_attempts(index, connection))


def _sample_unreviewed(study: Study, attempts: list[GradedAttempt], count: int) -> list[GradedAttempt]:
    """Sample equally from each config, on the same tasks where possible. If any task is judged, use only those."""
    is_judged = any(graded.indexed_task.task.is_judged for graded in attempts)
    existing_sheets = [name for name in study.reviews if study.resolve_path(name).exists()]
    reviews = read_reviews(study.model_copy(update={"reviews": existing_sheets}))
    queues: dict[int, list[tuple[str, str, GradedAttempt]]] = defaultdict(list)
    reply_counts: Counter[tuple[int, int]] = Counter()
    for graded in sorted(attempts, key=lambda graded: graded.review_id):
        config_id, task, attempt = graded.indexed_config.id, graded.indexed_task, graded.attempt
        if attempt.is_gradable and attempt.outcome in ("passed", "wrong") and task.task.is_judged == is_judged:
            reply_counts[config_id, task.id] += 1
            if graded.review_id not in reviews:
                # The sort key is the same for every config's nth reply to a task.
                sort_key = compute_hash(study.sampling.seed, task.identity, reply_counts[config_id, task.id])
                queues[config_id].append((sort_key, graded.review_id, graded))
    round_robin = filter(None, chain(*zip_longest(*map(sorted, queues.values()))))
    return sorted([graded for *_, graded in round_robin][:count], key=lambda graded: graded.review_id)


def _format_transcript(graded: GradedAttempt) -> str:
    task, attempt = graded.indexed_task.task, graded.attempt
    fields = {"Prompt": _format_prompt(graded)}
    if not attempt.is_gradable:
        fields["Why"] = attempt.answer or "It ran past deadline_s."
    else:
        reply = select_graded_text(task, attempt.answer, attempt.tool_calls)
        fields |= {"Reply": reply or "(empty)", "Reference": format_template_value(task.reference)}
        if (result := grade_finish_reason(attempt.finish_reason)) is not None:
            fields["Why"] = f"It ended with {attempt.finish_reason}, and so is {result.outcome}."
        elif task.is_judged or task.user_grader or graded.is_pending:
            fields["Why"] = attempt.reason or ""
        else:
            result = grade(task.kind, reply, task.reference)
            fields["Read as"] = result.answer or "(no answer)"
            fields["Why"] = "" if attempt.outcome == "passed" else result.feedback
    heading = f"== {graded.indexed_config.config.name}, task {task.task_id}, trial {graded.trial}"
    heading += f", retry {graded.retry}: {attempt.outcome}" if graded.retry else f": {attempt.outcome}"
    heading += f", score {attempt.score:g}" if attempt.score and attempt.score < 1 else ""
    lines = [f"{name}:".ljust(11) + text.replace("\n", "\n" + " " * 11) for name, text in fields.items() if text]
    # A reply must not be able to send escape sequences to the terminal.
    return _CONTROL_CHARACTERS.sub("\ufffd", "\n".join([heading, *lines, ""]).replace("\r\n", "\n"))


def _format_prompt(graded: GradedAttempt) -> str:
    messages = graded.indexed_task.task.build_messages(graded.indexed_config.config.template)
    texts = [format_template_value(turn.get("content") or turn.get("tool_calls") or "") for turn in messages]
    lines = [f"[{turn['role']}] {text}" for turn, text in zip(messages, texts, strict=True)]
    return texts[0] if len(texts) == 1 else "\n".join(lines)


def _write_excel(sheet: pd.DataFrame, path: Path) -> None:
    warning, limit = "(Too long for a cell: write the sheet as CSV to see it all.) ", _MAX_EXCEL_CELL_CHARS
    sheet = sheet.map(lambda text: text if len(text) <= limit else (warning + text)[:limit])
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with pd.ExcelWriter(path, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        sheet.to_excel(writer, sheet_name="review", index=False, freeze_panes=(1, 0))
        worksheet, last_column = writer.sheets["review"], sheet.shape[1] - 1
        worksheet.set_column(0, last_column, 15, writer.book.add_format({"valign": "top"}))
        worksheet.set_column(1, last_column - 1, 50, writer.book.add_format({"text_wrap": True, "valign": "top"}))
