"""Derive a study's attempts table and notes from its ledger, with the current prices and graders."""

import math
import sqlite3
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ecet.ledger.batches import apply_live_prices, find_batch_calls
from ecet.ledger.billing import CostSummary, read_calls, summarize_costs
from ecet.ledger.confidence import compute_confidences
from ecet.ledger.database import open_ledger
from ecet.ledger.grades import GradedAttempt, read_graded_attempts, read_reviews
from ecet.ledger.progress import StudyProgress
from ecet.ledger.schema import FINAL_VERDICTS, PROGRAM_FAILED
from ecet.ledger.study_index import StudyIndex, build_study_index
from ecet.localization.catalog import Message
from ecet.study.study_file import Study
from ecet.study.tasks import JUDGE_KIND
from ecet.study.usage import TOKEN_COLUMNS

# An attempt whose calls have several cost sources gets the last of them in this order.
_COST_SOURCES = (None, "study", "illustrative", "reported", "estimate")
_TRIAL_KEY = ["setup", "task", "trial"]
_STANDARD_TIERS = ("default", "standard")
# Event loop lag is reported only above all of these. Below them it is small compared with a provider's latency.
_MIN_LAG_CALLS, _MIN_LAG_S, _MIN_LAG_SHARE = 5, 0.02, 0.1
# Providers use several back ends at once, so a fingerprint change needs this many attempts before and after it.
_MIN_ATTEMPTS_PER_SIDE = 5


@dataclass(frozen=True)
class LedgerSummary:
    progress: StudyProgress
    costs: CostSummary
    notes: list[Message]
    pending_counts: Counter[str]  # by config name: the trials known to be still to run or regrade
    # These two are copied from `progress`, which a collection then updates in place.
    finished_trial_count: int
    regrade_trial_count: int


def read_results(study: Study) -> tuple[pd.DataFrame, list[Message]]:
    """Return one row per attempt, and notes on the collection, without calling a model or writing a file."""
    with open_ledger(study.ledger_path) as db:
        table, summary = build_attempts_table(build_study_index(study, db), db, read_reviews(study))
    return table, summary.notes


def read_ledger_summary(index: StudyIndex, calls: pd.DataFrame, db: sqlite3.Connection) -> LedgerSummary:
    """Return the study's progress, the cost of `calls`, and the notes for a reader of the results."""
    progress, costs, notes = StudyProgress(index, db), summarize_costs(index, calls), []
    if index.study.sampling.race:
        remaining = {item.config.name: len(progress.list_interrupted_trials(item)) for item in index.configs}
    else:
        remaining = {item.config.name: progress.count_remaining_trials(item)[0] for item in index.configs}
    if unfinished := [name for name, count in remaining.items() if count]:
        notes.append(Message("collection.unfinished", trials=sum(remaining.values()), configs=unfinished))
    if outdated := progress.outdated_counts:
        notes.append(Message("collection.strategy_changed", count=outdated.total(), configs=list(outdated)))
    pairs = zip(index.study.callable_configs, index.configs, strict=True)
    if chat_configs := [config.name for config, indexed in pairs if config.protocol != indexed.config.protocol]:
        notes.append(Message("collection.kept_in_chat", configs=chat_configs))
    query = f"""SELECT count(*) FROM trials WHERE setup = ? AND instr(attempts, ', "{PROGRAM_FAILED}",')"""
    command_ids = [item.id for item in index.configs if item.config.command]
    counts = {
        "unanswered": costs.unanswered_count - costs.pending_count,
        "pending": costs.pending_count,
        "unpriced": costs.unpriced_count,
        "paid_faults": costs.billed_error_count,
        "superseded": costs.superseded_count,
        "programs_failed": sum(db.execute(query, (config_id,)).fetchone()[0] for config_id in command_ids),
        "regraded": progress.regrade_trial_count,
    }
    notes += [Message(f"collection.{key}", count=count) for key, count in counts.items() if count]
    batch_ids = set(calls["setup"][find_batch_calls(calls)])
    if batch_configs := [item.config.name for item in index.configs if item.config.batch or item.id in batch_ids]:
        notes.append(Message("collection.batch_prices", configs=batch_configs))
    if index.judge and costs.judge_call_count:
        key = "collection.judge_unpriced" if math.isnan(costs.judge_usd) else "collection.judge"
        notes.append(Message(key, model=index.judge.config.model, count=costs.judge_call_count, usd=costs.judge_usd))
    for item in index.configs_with_judge:
        notes += costs.usage_statistics[item.id].list_notes(item.config.name)
    query = "SELECT sum(calls), max(lag_p95_s) FROM lags WHERE calls >= ? AND lag_p95_s > max(?, ? * latency_p50_s)"
    delayed_count, lag_s = db.execute(query, (_MIN_LAG_CALLS, _MIN_LAG_S, _MIN_LAG_SHARE)).fetchone()
    if delayed_count:
        notes.append(Message("collection.bottleneck", count=delayed_count, milliseconds=round(1000 * lag_s)))
    # A program may also call models other than its config's.
    models = calls["setup"].map({item.id: item.config.model for item in index.configs})
    is_config_model = calls["asked_model"].fillna(models) == models
    servings = calls.loc[is_config_model, ["setup", "sent_at", "served_model", "fingerprint"]]
    names = servings["setup"].map({item.id: item.config.name for item in index.configs})
    notes += detect_serving_changes(servings.assign(config=names, started_at=servings["sent_at"]))
    return LedgerSummary(
        progress, costs, notes, Counter(remaining), progress.finished_trial_count, progress.regrade_trial_count
    )


def detect_serving_changes(attempts: pd.DataFrame) -> list[Message]:
    """Return a note for each config that was served by several models, or whose fingerprint changed permanently."""
    notes = []
    servings = attempts.reindex(columns=["config", "started_at", "served_model", "fingerprint"])
    for column in ("served_model", "fingerprint"):
        known = servings.dropna(subset=column)
        has_several = known.groupby("config")[column].transform("nunique") > 1
        for config, rows in known[has_several].sort_values("started_at", kind="stable").groupby("config"):
            values = rows[column].reset_index(drop=True)
            if column == "served_model" or _has_change_point(values):
                notes.append(Message(f"collection.{column}_changed", config=config, values=list(values.unique())))
    return notes


def _has_change_point(values: pd.Series) -> bool:
    """Return whether there is a position after which no earlier value occurs again."""
    last_positions = values.index.to_series().groupby(values).transform("max").cummax()
    interior = last_positions.iloc[_MIN_ATTEMPTS_PER_SIDE - 1 : -_MIN_ATTEMPTS_PER_SIDE]
    return bool((interior == interior.index).any())


def build_attempts_table(
    index: StudyIndex, db: sqlite3.Connection, reviews: dict[str, float] | None = None
) -> tuple[pd.DataFrame, LedgerSummary]:
    """Return one row per attempt of the finished trials, and the ledger's summary. `reviews` is by review id."""
    sampling, calls = index.study.sampling, read_calls(index, db)
    summary, calls = read_ledger_summary(index, calls, db), apply_live_prices(index, calls)
    rows = list(read_graded_attempts(index, db))
    if not_regraded := [row.indexed_config.config.name for row in rows if row.is_pending and not row.retry]:
        summary.pending_counts.update(not_regraded)
        summary.notes[:] = [note for note in summary.notes if note.key != "collection.regraded"]
        summary.notes.append(Message("collection.not_regraded", trials=len(not_regraded)))
    tasks, attempts = [row.indexed_task.task for row in rows], [row.attempt for row in rows]
    is_billed_error = calls["verdict"].notna() & ~calls["verdict"].isin(FINAL_VERDICTS) & ~calls["free"]
    columns = {
        "config": [row.indexed_config.config.name for row in rows],
        **{name: [getattr(task, name) for task in tasks] for name in ("benchmark", "task_id", "kind")},
        "trial": [row.trial for row in rows],
        "retry": [row.retry for row in rows],
        "passed": [attempt.outcome == "passed" for attempt in attempts],
        "outcome": [attempt.outcome for attempt in attempts],
        "latency_s": [attempt.latency_s for attempt in attempts],
        "calls": [len(attempt.call_ids) for attempt in attempts],
        "reference_chars": np.array([task.reference_chars for task in tasks], float),
        **_sum_attempt_usage(rows, calls, calls[is_billed_error]),
    }
    answers = [row.indexed_task.has_comparable_answer and row.attempt.extracted_answer for row in rows]
    columns["answer"] = pd.array([answer or None for answer in answers], dtype="str")
    columns["confidence"] = compute_confidences(rows, db)
    first_calls = calls.reindex([attempt.call_ids[0] if attempt.call_ids else 0 for attempt in attempts])
    models = [row.indexed_config.config.model for row in rows]
    is_other_model = first_calls["asked_model"].notna() & (first_calls["asked_model"] != models)
    columns |= {name: first_calls[name].mask(is_other_model).array for name in ("served_model", "fingerprint")}
    scores = np.array([item.outcome == "passed" if item.score is None else item.score for item in attempts], float)
    if ((scores > 0) & (scores < 1)).any() or any(item.task.kind in ("json", JUDGE_KIND) for item in index.tasks):
        columns["score"] = scores
    if reviews:
        columns["reviewed"] = np.array([reviews.get(row.review_id, np.nan) for row in rows])
        if unmatched_count := len(reviews) - np.count_nonzero(columns["reviewed"] >= 0):
            summary.notes.append(Message("collection.stray_reviews", count=int(unmatched_count)))
    columns["started_at"] = _format_timestamps(first_calls["sent_at"].to_numpy())
    if not first_calls["tier"].dropna().isin(_STANDARD_TIERS).all():  # so that an export is repriced correctly
        columns["service_tier"] = first_calls["tier"].array
    if (is_repriced := first_calls["repriced_as_live"].eq(True)).any():
        columns["repriced_as_live"] = is_repriced.to_numpy()
    if any(item.config.stream for item in index.configs):
        columns |= {name: first_calls[name].to_numpy() for name in ("first_token_s", "first_answer_s")}
    query = "SELECT id, list_price_input, list_price_output FROM setups"
    list_prices = {config_id: prices for config_id, *prices in db.execute(query)}
    list_prices |= {item.id: list(item.config.price.list_prices) for item in index.configs if item.config.price}
    for position, name in enumerate(("list_price_input", "list_price_output")):
        columns[name] = np.array([list_prices[row.indexed_config.id][position] for row in rows], float)
    # A server error during a reply is likelier for a long reply, which is more often wrong.
    is_interrupted = is_billed_error | ((calls["verdict"] == "retry") & (calls["status"] == 500))
    if interrupted_trials := set(calls.loc[is_interrupted, _TRIAL_KEY].itertuples(index=False, name=None)):
        columns["in_doubt"] = [row.trial_key in interrupted_trials for row in rows]
    if sampling.pilot:
        columns["phase"] = ["pilot" if row.trial < sampling.pilot else "main" for row in rows]
    if sampling.race:
        columns["grid_trials"] = np.full(len(rows), float(len(index.tasks) * (sampling.trials or 1)))
        lost_counts = {item.id: len(summary.progress.list_interrupted_trials(item)) for item in index.configs}
        if any(lost_counts.values()):
            columns["trials_lost"] = [lost_counts[row.indexed_config.id] for row in rows]
    return pd.DataFrame(columns), summary


def _format_timestamps(unix_seconds: np.ndarray) -> Any:
    texts = np.datetime_as_string((1000 * unix_seconds).astype("datetime64[ms]"), timezone="UTC")
    return pd.array(np.where(np.isnan(unix_seconds), None, texts), dtype="str")


def _sum_attempt_usage(rows: list[GradedAttempt], calls: pd.DataFrame, error_calls: pd.DataFrame) -> dict[str, Any]:
    """Sum tokens and costs over each attempt's calls. A sum is NaN if a term is, or if the trial made no call.

    `error_calls` failed but may have been billed. They add to the cost of their trial's first attempt.
    """
    used_calls = calls.loc[np.fromiter(chain.from_iterable(row.attempt.call_ids for row in rows), int)]
    used_rows = np.repeat(np.arange(len(rows)), [len(row.attempt.call_ids) for row in rows]).astype(int)
    first_rows = {row.trial_key: position for position, row in enumerate(rows) if len(error_calls) and not row.retry}
    error_keys = error_calls[_TRIAL_KEY].itertuples(index=False, name=None)
    error_rows = np.array([first_rows.get(key, -1) for key in error_keys], int)
    billed_calls = pd.concat([used_calls, error_calls[error_rows >= 0]])
    billed_rows = np.append(used_rows, error_rows[error_rows >= 0])
    has_no_calls = np.array([not (row.attempt.call_ids or row.retry) for row in rows], bool)

    def sum_column(name: str, fallback: str | None = None) -> np.ndarray:
        terms, positions = (billed_calls, billed_rows) if name == "cost_usd" else (used_calls, used_rows)
        values = terms[name].mask(terms["free"], 0)  # a rejected request reports no usage, and used none
        values = values.fillna(terms[fallback].where(terms[fallback] > 0)) if fallback else values
        return np.where(has_no_calls, np.nan, np.bincount(positions, values, len(rows)))

    sums: dict[str, Any] = {name: sum_column(name) for name in (*TOKEN_COLUMNS, "output_chars", "cost_usd")}
    if (used_calls["cache_write_long_tokens"] > 0).any():
        long_writes = used_calls["cache_write_long_tokens"].fillna(0)
        sums["cache_write_long_tokens"] = np.bincount(used_rows, long_writes, len(rows))
    sums["cost_bound_usd"] = np.where(np.isnan(sums["cost_usd"]), sum_column("cost_usd", "worst_usd"), np.nan)
    output_bounds = sum_column("output_tokens", "output_cap")
    sums["output_bound_tokens"] = np.where(np.isnan(sums["output_tokens"]), output_bounds, np.nan)
    prices = (row.indexed_config.config.price for row in rows)
    source_ranks = np.array([_COST_SOURCES.index(price.source if price else None) for price in prices], int)
    np.maximum.at(source_ranks, used_rows, pd.Index(_COST_SOURCES[1:]).get_indexer(used_calls["cost_source"]) + 1)
    sums["cost_source"] = np.where(np.isnan(sums["cost_usd"]), None, np.array(_COST_SOURCES)[source_ranks])
    return sums
