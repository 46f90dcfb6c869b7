"""The ledger's tables, a row type for each, and the migration from earlier format versions."""

import re
import sqlite3
import zlib
from typing import Literal, NamedTuple, Self

from ecet.grading.grade_result import Grade

FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"ECET")

_SERVINGS_TABLE = """TABLE servings (
    call INTEGER PRIMARY KEY, asked_model TEXT, served_model TEXT, fingerprint TEXT, tier TEXT,
    cache_write_long_tokens INTEGER, finish TEXT
)"""
_BATCHES_TABLE = """TABLE batches (
    name TEXT PRIMARY KEY, setup INTEGER, first_call INTEGER, call_count INTEGER, sent_at REAL,
    file_id TEXT, batch_id TEXT
)"""
SCHEMA = f"""
CREATE TABLE setups (id INTEGER PRIMARY KEY, name TEXT, settings TEXT, list_price_input REAL, list_price_output REAL);
CREATE TABLE tasks (id INTEGER PRIMARY KEY, identity TEXT, benchmark TEXT, task_id TEXT);
CREATE TABLE requests (digest TEXT PRIMARY KEY, body TEXT);
CREATE TABLE calls (
    id INTEGER PRIMARY KEY, setup INTEGER, task INTEGER, trial INTEGER, request TEXT, occurrence INTEGER,
    sent_at REAL, queue_s REAL, input_bound INTEGER, output_cap INTEGER, worst_usd REAL,
    price_stamp INTEGER -- not used
);
CREATE TABLE replies (
    call INTEGER PRIMARY KEY, verdict TEXT, status INTEGER, free INTEGER,
    latency_s REAL, first_token_s REAL, first_answer_s REAL,
    input_tokens INTEGER, cache_read_tokens INTEGER, cache_write_tokens INTEGER, output_tokens INTEGER,
    reasoning_tokens INTEGER, output_chars INTEGER, reported_usd REAL, cost_usd REAL, cost_source TEXT, body BLOB
);
CREATE {_SERVINGS_TABLE};
CREATE {_BATCHES_TABLE};
CREATE TABLE tools (setup INTEGER, task INTEGER, trial INTEGER, step TEXT, seconds REAL, result TEXT);
CREATE TABLE trials (
    setup INTEGER, task INTEGER, trial INTEGER, strategy TEXT, grader TEXT, passed INTEGER, attempts TEXT,
    UNIQUE (setup, task, trial)
);
CREATE TABLE lags (started_at REAL, calls INTEGER, lag_p95_s REAL, latency_p50_s REAL);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
"""

# A call without a final verdict is sent again: after a delay, on the next run, or once the user has fixed the cause.
Verdict = Literal["answered", "refused", "overflow", "timeout", "limited", "retry", "rejected", "stop"]
FINAL_VERDICTS = ("answered", "refused", "overflow", "timeout")
# The finish reason of an attempt whose program crashed or was stopped. Its `answer` holds the cause.
PROGRAM_FAILED = "program_failed"

_MIN_COMPRESSED_CHARS = 8192


class ConfigRow(NamedTuple):
    id: int
    name: str
    settings: str
    list_price_input: float | None  # published prices, for a config with no price in the study
    list_price_output: float | None


class TaskRow(NamedTuple):
    id: int
    identity: str
    benchmark: str
    task_id: str


class RequestRow(NamedTuple):
    digest: str
    body: str


class CallRow(NamedTuple):
    id: int
    setup: int  # in every table, a `ConfigRow.id`
    task: int
    trial: int
    request: str
    occurrence: int  # the number of identical requests earlier in the trial
    sent_at: float
    queue_s: float
    input_bound: int
    output_cap: int
    worst_usd: float


class ReplyRow(NamedTuple):
    call: int
    verdict: Verdict
    status: int | None
    free: bool  # the request was rejected, never arrived, or was refused without a charge
    latency_s: float | None
    first_token_s: float | None
    first_answer_s: float | None
    input_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    output_chars: int | None
    reported_usd: float | None
    cost_usd: float | None  # at the prices when it was sent; `read_calls` applies the current ones
    cost_source: str | None
    body: str | bytes  # from `compress_body`


class ServingRow(NamedTuple):
    call: int
    asked_model: str | None
    served_model: str | None
    fingerprint: str | None
    tier: str | None  # serialized `BillingTerms`
    cache_write_long_tokens: int | None
    finish: str | None


class BatchRow(NamedTuple):
    name: str  # random, and the prefix of each custom_id
    setup: int
    first_call: int  # its calls have consecutive ids
    call_count: int
    sent_at: float
    file_id: str | None = None  # committed before creation; "" if the protocol has no files
    batch_id: str | None = None  # the provider's


class ToolRow(NamedTuple):
    setup: int
    task: int
    trial: int
    step: str
    seconds: float
    result: str


class TrialRow(NamedTuple):
    setup: int
    task: int
    trial: int
    strategy: str  # from `IndexedConfig.compute_strategy_hash`
    grader: str  # from `IndexedTask.grader_hash`
    passed: bool
    attempts: str  # a JSON list of `StoredAttempt`


class LagRow(NamedTuple):
    started_at: float
    calls: int
    lag_p95_s: float  # the delay of the collector's event loop during one collection
    latency_p50_s: float


class StoredReply(NamedTuple):
    verdict: Verdict
    status: int | None
    latency_s: float | None
    finish: str | None
    body: str


class StoredAttempt(NamedTuple):
    outcome: str
    latency_s: float
    call_ids: list[int]
    finish_reason: str
    answer: str
    # Format version 1 has none of these. `tool_calls` is JSON, and `reason` is the judge's explanation.
    score: float | None = None
    tool_calls: str | None = None
    reason: str | None = None
    extracted_answer: str | None = None  # "" if the grader found none; None in ledgers of released versions

    def apply_grade(self, grade: Grade, reason: str | None = None) -> Self:
        extracted_answer = grade.answer or ""
        return self._replace(outcome=grade.outcome, score=grade.score, reason=reason, extracted_answer=extracted_answer)

    @property
    def is_gradable(self) -> bool:
        return self.finish_reason not in ("timeout", PROGRAM_FAILED)


type Row = ConfigRow | TaskRow | RequestRow | CallRow | ReplyRow | ServingRow | BatchRow | ToolRow | TrialRow | LagRow
TABLE_NAMES: dict[type[Row], str] = {
    ConfigRow: "setups",
    TaskRow: "tasks",
    RequestRow: "requests",
    CallRow: "calls",
    ReplyRow: "replies",
    ServingRow: "servings",
    BatchRow: "batches",
    ToolRow: "tools",
    TrialRow: "trials",
    LagRow: "lags",
}


def compress_body(body: str) -> str | bytes:
    """Return a response body in its stored form. A long one is compressed, since a stream is mostly framing."""
    return body if len(body) < _MIN_COMPRESSED_CHARS else zlib.compress(body.encode(), 1)


def decompress_body(body: str | bytes) -> str:
    return body if isinstance(body, str) else zlib.decompress(body).decode()


def migrate_schema(db: sqlite3.Connection, *, is_permanent: bool) -> None:
    """Add the tables that an earlier version lacks, temporarily unless `is_permanent`. Requires a transaction."""
    if (version := db.execute("PRAGMA user_version").fetchone()[0]) == FORMAT_VERSION:
        return
    create = "CREATE" if is_permanent else "CREATE TEMP"
    db.execute(f"{create} {_BATCHES_TABLE}")
    if version == 1:
        db.execute(f"{create} {_SERVINGS_TABLE}")
        _fill_servings(db)
    if is_permanent:
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _fill_servings(db: sqlite3.Connection) -> None:
    # Version 1 holds only chat completions, where these are plain fields of the body.
    patterns = [re.compile(rf'"{name}"\s*:\s*"([^"\\]+)"') for name in ("model", "system_fingerprint", "service_tier")]
    for call_id, stored_body in db.execute("SELECT call, body FROM replies WHERE verdict = 'answered'"):
        body = decompress_body(stored_body)
        row = [call_id, *((match := pattern.search(body)) and match[1] for pattern in patterns)]
        db.execute("INSERT INTO servings (call, served_model, fingerprint, tier) VALUES (?, ?, ?, ?)", row)
