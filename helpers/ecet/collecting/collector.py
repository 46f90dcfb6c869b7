"""Collect a study, or resume it."""

import asyncio
import gc
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from functools import reduce
from pathlib import Path

from ecet.attempts.export import write_csv
from ecet.collecting import NO_CALLS_VARIABLE
from ecet.collecting.call_executor import RunContext
from ecet.collecting.preflight import CollectionPlan, build_plan, validate_collection
from ecet.collecting.report import Report, build_report, compute_forecasts, list_concurrency_notes
from ecet.collecting.runner import ProgressStream, Runner
from ecet.errors import EcetError, localize_message
from ecet.files import BUNDLED_DATA_DIRECTORY
from ecet.ledger.billing import read_calls
from ecet.ledger.database import archive_ledger, lock_ledger, open_ledger
from ecet.ledger.results import LedgerSummary, read_ledger_summary, read_results
from ecet.ledger.writer import migrate_hashes, record_data_files, restore_unsaved_rows
from ecet.localization.catalog import Message
from ecet.study.study_file import Study, read_study


def collect(study_path: str | Path, *, dry_run: bool = False, afresh: bool = False) -> Report:
    """Run a study's remaining trials. This calls its models and can spend money, up to the study's budget.

    A collection that stops early, including on Ctrl-C, does not raise: its report has the reason. Call again to resume.

    Parameters
    ----------
    study_path : str or Path
        The study file; see `docs/reference.md`. Replies are stored in the same directory.
    dry_run : bool
        Estimate the calls and their cost, without sending or writing anything.
    afresh : bool
        First archive the existing results under names with today's date, then start again with the full budget.
        `ecet compare` accepts the archived table and the study.

    Returns
    -------
    Report
        Prints as a few sentences. It has `complete`, `trials`, `new_calls`, `bill`, `problems`, `race` for a race
        and, after a dry run, `forecasts`. Read the attempts with `ecet.load(study_path)`.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("tasks.csv").write_text("prompt,reference,kind\\nWhat is 2 + 2?,4,numeric")
    >>> _ = Path("demo.toml").write_text('''
    ... sampling.trials = 5
    ... tasks = [{ file = "tasks.csv" }]
    ... configs = [{ name = "local", model = "toy", provider = "llama.cpp" }]
    ... ''')
    >>> print(ecet.collect("demo.toml", dry_run=True).forecasts[0])
    local: 5 trials, 5 calls, cost unknown (no price)
    """
    if not Path(study_path).exists() and (BUNDLED_DATA_DIRECTORY / study_path / "study.toml").is_file():
        raise EcetError(Message("workbook.collect_bundled", name=str(study_path)))
    study = read_study(study_path)
    if dry_run:
        plan = build_plan(study, afresh=afresh)
        notes = [note for note in plan.summary.notes if note.key != "collection.unfinished"]
        problems = [
            localize_message(Message("collecting.report.blocked", cause=error)) for error in validate_collection(plan)
        ]
        report = replace(build_report(plan, plan.summary), forecasts=(forecasts := compute_forecasts(plan)))
        notes += list_concurrency_notes(plan, report, max((item.uncapped_usd for item in forecasts), default=0))
        return replace(report, notes=notes, problems=problems)
    if os.environ.get(NO_CALLS_VARIABLE):
        raise EcetError(Message("collecting.calls_disabled"))
    with lock_ledger(study.ledger_path):
        restore_unsaved_rows(study.ledger_path)
        return _collect_plan(build_plan(study, afresh=afresh), afresh)


def _collect_plan(plan: CollectionPlan, afresh: bool) -> Report:
    study = plan.index.study
    if not afresh:
        migrate_hashes(plan.index)
    if (report := build_report(plan, plan.summary)).complete and not plan.open_batches:
        record_data_files(plan.index)
        return report
    if errors := validate_collection(plan):
        cause = reduce(lambda first, second: Message("collecting.two_lines", first=first, second=second), errors)
        raise EcetError(Message("collecting.located_error", location=str(study.path), cause=cause))
    if afresh and study.ledger_path.exists():
        _create_archive(study)
    is_new_ledger = not study.ledger_path.exists()
    context, was_interrupted = _run_in_thread(plan)
    with open_ledger(study.ledger_path) as database:  # report what was committed, not the state in memory
        summary = read_ledger_summary(plan.index, read_calls(plan.index, database), database)
    has_results = summary.costs.call_count > summary.costs.rejected_count or summary.progress.finished_trial_count
    if is_new_ledger and not has_results:
        study.ledger_path.unlink()  # an empty ledger would take precedence over an exported table
    report = build_report(plan, summary)
    report.notes.extend(context.notes)
    if context.budget.has_limited_concurrency:
        report.notes.extend(list_concurrency_notes(plan, report, context.budget.max_uncapped_usd))
    problems = [] if report.complete else list(map(localize_message, _list_problems(plan, context, summary)))
    return replace(report, problems=problems + report.problems, interrupted=was_interrupted)


def _create_archive(study: Study) -> None:
    """Archive the ledger and export its table, because editing a task file or program would invalidate its trials."""
    from ecet.attempts.studies import load_study  # slow to import, with all the log readers

    if read_results(study)[0].empty:
        raise EcetError(Message("collecting.nothing_to_archive", path=str(study.path)))
    table = load_study(study.model_copy(update={"logs": [], "mix": None}), {})[0]  # with any unfinished trials
    write_csv(table, path := archive_ledger(study).with_suffix(".attempts.csv"))
    ProgressStream().write_message(Message("collecting.progress.archived", path=str(path)))


def _run_in_thread(plan: CollectionPlan) -> tuple[RunContext, bool]:
    """Run `plan`, and return its context and whether it was interrupted.

    The event loop has its own thread, because Jupyter already runs one and a signal must not interrupt a write.
    """
    interrupts: list[int] = []

    def record_signal(number: int, _: object) -> None:
        if number == signal.SIGINT or not interrupts:  # other signals often reach both the process and its group
            interrupts.append(number)

    async def run_plan() -> RunContext:
        runner, thresholds = Runner(plan, interrupts), gc.get_threshold()
        # A full garbage collection blocks the loop for tens of milliseconds, which would be recorded as latency.
        gc.freeze()
        gc.set_threshold(20_000, 3, 3)
        try:
            return await runner.run_phases()
        finally:
            gc.set_threshold(*thresholds)
            gc.unfreeze()

    with ExitStack() as stack:
        for number in signal.Signals if threading.current_thread() is threading.main_thread() else ():
            # SIGTERM and SIGHUP keep any handler that is already set, for example by nohup.
            is_default = number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL
            if is_default or number == signal.SIGINT:
                stack.callback(signal.signal, number, signal.signal(number, record_signal))
        future = stack.enter_context(ThreadPoolExecutor(1)).submit(asyncio.run, run_plan())
        while not future.done():
            wait([future], timeout=0.1)  # on Windows, a wait without a timeout blocks signals
        return future.result(), bool(interrupts)


def _list_problems(plan: CollectionPlan, context: RunContext, summary: LedgerSummary) -> Iterator[Message]:
    """Yield the reasons why configs are unfinished."""
    if not (unfinished_ids := {config.id for config in summary.progress.list_unfinished_configs()}):
        return
    if context.stop_reason:
        yield Message("collecting.report.stopped", cause=context.stop_reason)
    for config_id, executor in context.executors.items():
        if (is_judge := executor.indexed_config is plan.index.judge) or config_id in unfinished_ids:
            key = "collecting.report.judge" if is_judge else "collecting.report.config"
            subject = Message(key, name=executor.indexed_config.config.name)
            if executor.stop_reason:
                yield Message("collecting.report.config_stopped", subject=subject, cause=executor.stop_reason)
            elif executor.last_error and not context.stop_reason:
                yield Message("collecting.report.calls_failed", subject=subject, cause=executor.last_error)
