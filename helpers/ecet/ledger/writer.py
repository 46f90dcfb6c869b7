"""Write to the ledger in ordered batches, so that a call is sent only after the earlier replies are saved."""

import asyncio
import json
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from ecet.ledger import schema
from ecet.ledger.database import BUSY_TIMEOUT_S, convert_database_errors, has_schema, write_lag_marker
from ecet.ledger.recovery import RowBatch, list_recovery_paths, read_recovery_file, write_recovery_file
from ecet.ledger.schema import BatchRow, CallRow, ConfigRow, ReplyRow, RequestRow, Row, StoredReply
from ecet.ledger.study_index import StudyIndex
from ecet.localization.catalog import Message
from ecet.study.credentials import Credentials

# A reply is written to the -wal file and to the ledger, and may be longer than expected.
_FREE_SPACE_FACTOR = 10
_HASH_COLUMNS = (
    ("trials", "strategy", "new_strategy(setup, strategy)"),
    ("trials", "grader", "new_grader(task, grader)"),
    ("tools", "step", "new_strategy(setup, step)"),  # a program's result is stored under its hash
)


class LedgerWriteError(Exception):
    """A call could not be committed, so it must not be sent. `LedgerWriter.error` has the cause."""


class LedgerWriter:
    """Requires the lock. Reserves `spare_bytes` of disk space for the replies in flight if the disk fills."""

    def __init__(self, path: Path, spare_bytes: int, credentials: Credentials) -> None:
        self.error: Message | None = None
        self.credentials, self._min_free_bytes = credentials, _FREE_SPACE_FACTOR * spare_bytes
        self._path, self._spare_path = path, Path(f"{path}-spare")
        self._marker_file: BinaryIO | None = None
        self._pending_rows: RowBatch = defaultdict(list)
        self._write_requested, self._batch_done = asyncio.Event(), asyncio.Event()
        self._last_committed_batch: asyncio.Event | None = None
        self._is_stopping = False
        self._commit_executor = ThreadPoolExecutor(1)
        with convert_database_errors(path):
            self._db = _open_write_connection(path)
            if not has_schema(self._db, path):
                self._db.executescript(f"BEGIN; {schema.SCHEMA} COMMIT;")
            with self._db:
                self._db.execute("BEGIN")
                schema.migrate_schema(self._db, is_permanent=True)
            self._db.executescript("PRAGMA journal_mode = WAL")
            self._last_call_id = self._db.execute("SELECT coalesce(max(id), 0) FROM calls").fetchone()[0]
            self._reader = sqlite3.connect(path, timeout=BUSY_TIMEOUT_S)
        self._check_free_space()
        try:
            self._spare_path.write_bytes(bytes(spare_bytes))
        except OSError:
            self._spare_path.unlink(missing_ok=True)

    def add_row(self, row: Row) -> None:
        """Queue `row` without any credential in its text. Every row of a collection passes through here."""
        if isinstance(row, ReplyRow):
            body = schema.decompress_body(row.body)
            if (redacted_body := self.credentials.redact_response(body)) != body:
                row = row._replace(body=schema.compress_body(redacted_body))
        elif not isinstance(row, ConfigRow | CallRow | BatchRow):  # these hold only settings, hashes and ids
            values: Any = (self.credentials.redact_text(value) if isinstance(value, str) else value for value in row)
            row = type(row)(*values)
        self._pending_rows[type(row)].append(row)
        self._write_requested.set()

    def allocate_call_id(self) -> int:
        self._last_call_id += 1
        return self._last_call_id

    async def write_call(self, call: CallRow) -> None:
        """Commit `call`, after which it may be sent, or raise `LedgerWriteError`."""
        if self.error:
            raise LedgerWriteError
        self.add_row(call)
        if not await self.flush_rows():
            raise LedgerWriteError

    async def flush_rows(self) -> bool:
        """Wait until the pending rows are written, and return whether the commit succeeded."""
        batch_done = self._batch_done
        self._write_requested.set()
        if not self.error:
            await batch_done.wait()
        return not self.error or batch_done is self._last_committed_batch

    async def run_write_loop(self) -> None:
        """Commit batches until `stop_writing` is called or a write fails."""
        while not self.error and not self._is_stopping:
            await self._write_requested.wait()
            self._write_requested.clear()
            batch, self._pending_rows = self._pending_rows, defaultdict(list)
            batch_done, self._batch_done = self._batch_done, asyncio.Event()
            try:
                # Inserts only touch memory. In a thread, each row would wait for the GIL.
                _insert_rows(self._db, batch)
                await asyncio.wrap_future(self._commit_executor.submit(self._commit_batch))
                self._last_committed_batch = batch_done
            except Exception as error:  # of any type, since calls are waiting for this commit
                self._record_error(error)
                for row_type, rows in batch.items():
                    self._pending_rows[row_type][:0] = rows
            batch_done.set()
        if self.error:
            self._batch_done.set()

    def stop_writing(self) -> None:
        self._is_stopping = True
        self._write_requested.set()

    def read_reply(self, call_id: int) -> StoredReply:
        query = "SELECT verdict, status, latency_s, finish, body FROM replies LEFT JOIN servings USING (call)"
        [(*fields, body)] = self._reader.execute(f"{query} WHERE call = ?", (call_id,))
        return StoredReply._make((*fields, schema.decompress_body(body)))

    def read_requests(self, call_ids: Collection[int]) -> dict[int, str]:
        """Return the request bodies of `call_ids`, in the order of sending."""
        query = (
            "SELECT id, body FROM calls JOIN requests ON digest = request WHERE id IN (SELECT value FROM json_each(?))"
        )
        return dict(self._reader.execute(f"{query} ORDER BY id", (json.dumps(list(call_ids)),)))

    def save_pending_rows(self) -> bool:
        """After the write loop, return whether the remaining rows reached the ledger or a recovery file."""
        self._commit_executor.shutdown()
        self._spare_path.unlink(missing_ok=True)
        self._pending_rows.pop(CallRow, None)  # uncommitted calls were never sent
        # The second try first frees the disk space of the -wal file.
        for preparation in ("SELECT 1", "PRAGMA wal_checkpoint(TRUNCATE)"):
            try:
                self._db.rollback()
                self._db.execute(preparation).fetchall()
                _insert_rows(self._db, self._pending_rows)
                self._commit_batch()
                return True
            except Exception as error:
                self._record_error(error)
        self._db.rollback()
        return write_recovery_file(self._path, self._db, self._pending_rows)

    def close(self) -> None:
        """Leave WAL mode, so that the ledger is a single file."""
        self._reader.close()
        with closing(self._db), suppress(sqlite3.DatabaseError):  # a reader or a full disk can prevent it
            self._db.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")
        if self._marker_file:  # closing it earlier would release SQLite's locks on the file
            self._marker_file.close()

    def _commit_batch(self) -> None:
        """Commit, then checkpoint, so that a copy of the main file alone is complete or is marked as incomplete."""
        self._db.commit()
        try:
            [(_, frame_count, copied_count)] = self._db.execute("PRAGMA wal_checkpoint")
            if copied_count < frame_count:
                self._marker_file = self._marker_file or self._path.open("ab", buffering=0)
                write_lag_marker(self._marker_file)
        except (sqlite3.DatabaseError, OSError) as error:  # this batch is saved, but the disk is almost full
            self._record_error(error)
        self._check_free_space()

    def _check_free_space(self) -> None:
        with suppress(OSError):
            usage = shutil.disk_usage(self._path)
            if usage.total and usage.free < self._min_free_bytes:  # some network file systems report only zeros
                self.error = Message("ledger.low_space", path=self._path, megabytes=self._min_free_bytes // 10**6)

    def _record_error(self, error: Exception) -> None:
        self.error = Message("ledger.write_failed", path=self._path, cause=str(error))


def restore_unsaved_rows(path: Path) -> None:
    """Move the rows of any recovery file into the ledger at `path`. Requires the lock."""
    for recovery_path in list_recovery_paths(path):
        if path.exists() and recovery_path.exists() and recovery_path.stat().st_uid == path.stat().st_uid:
            with _open_transaction(path) as db:
                _insert_rows(db, batch := read_recovery_file(recovery_path, db))
            if batch:
                recovery_path.unlink()


def delete_judged_passes(index: StudyIndex) -> None:
    """Make the trials that the current judge passed unfinished. Their calls remain. Requires the lock."""
    grader_hashes = {item.grader_hashes[0] for item in index.tasks if item.task.is_judged}
    with _open_transaction(index.study.ledger_path) as db:
        db.create_function("is_judged", 1, lambda stored_hash: stored_hash.partition(":")[0] in grader_hashes)
        db.execute("DELETE FROM trials WHERE passed AND is_judged(grader)")


def migrate_hashes(index: StudyIndex) -> None:
    """Replace accepted older hashes by the current ones, before an edit makes them stale. Requires the lock."""
    path = index.study.ledger_path
    strategies = {(item.id, old): item.strategy_hashes[0] for item in index.configs for old in item.strategy_hashes[1:]}
    graders = {(item.id, old): item.grader_hashes[0] for item in index.tasks for old in item.grader_hashes[1:]}
    if not (strategies or graders) or not path.exists():
        return
    with _open_transaction(path) as db:
        db.create_function("new_strategy", 2, partial(_replace_hash, strategies))
        db.create_function("new_grader", 2, partial(_replace_hash, graders))
        for table, column, new_hash in _HASH_COLUMNS if has_schema(db, path) else ():
            db.execute(f"UPDATE {table} SET {column} = {new_hash} WHERE {new_hash} IS NOT NULL")


def record_data_files(index: StudyIndex) -> None:
    """Start watching the data files in a ledger of a release that did not record them. Requires the lock."""
    rows: list[Row] = [files.build_row(files.mark_outputs()) for files in index.data_files if not files.is_recorded]
    if rows and index.study.ledger_path.exists():
        with _open_transaction(index.study.ledger_path) as db:
            _insert_rows(db, {schema.ToolRow: rows})


def _replace_hash(new_hashes: dict[tuple[int, str], str], row_id: int, stored_hash: str) -> str | None:
    """Return the replacement for `stored_hash` with the same threshold or template suffix, if there is one."""
    old_hash, separator, suffix = stored_hash.partition(":")
    return (new_hash := new_hashes.get((row_id, old_hash))) and new_hash + separator + suffix


def _open_write_connection(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=BUSY_TIMEOUT_S, check_same_thread=False)
    # On macOS, only `fullfsync` flushes the drive's cache.
    db.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON")
    return db


@contextmanager
def _open_transaction(path: Path) -> Iterator[sqlite3.Connection]:
    with convert_database_errors(path), closing(_open_write_connection(path)) as db, db:
        yield db


def _insert_rows(db: sqlite3.Connection, batch: RowBatch) -> None:
    for row_type, rows in batch.items():
        table, on_conflict = schema.TABLE_NAMES[row_type], "IGNORE" if row_type is RequestRow else "REPLACE"
        columns, placeholders = ", ".join(row_type._fields), ", ".join("?" * len(row_type._fields))
        db.executemany(f"INSERT OR {on_conflict} INTO {table} ({columns}) VALUES ({placeholders})", rows)
