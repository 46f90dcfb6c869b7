"""Characterisation tests of collection: request bodies, hashes, ledger rows and resumption.

A changed hash or request body makes users pay again for stored replies, so a failure here is a compatibility break.
Only the `sandbox` study needs the code sandbox; deselect it with `-k "not sandbox"`.

Each directory in recorded/collection/ holds:

    study/           the study; `*.py.txt` files are copied as `*.py`
    ledger.sql       the ledger that commit 62b9ef1 wrote on Python 3.14; never regenerate it
    requests.jsonl   the requests of a fresh collection
    rows.jsonl       the schema and rows of a fresh ledger, without times and order-dependent ids
    attempts.jsonl   the result of `ecet.load` for ledger.sql

After an intended change of behaviour, re-record from the project root and review the diff:

    PYTHONPATH=tests python -m characterization.test_collection [STUDY ...]

That command writes ledger.sql only for a study that has none.
"""

import hashlib
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

import ecet
from characterization.collection_server import RecordingServer, run_server
from ecet.ledger.database import open_ledger
from ecet.ledger.study_index import build_study_index
from ecet.ledger.writer import migrate_hashes
from ecet.study.study_file import read_study

RECORDED_DIRECTORY = Path(__file__).parent / "recorded" / "collection"
STUDY_NAMES = ("protocols", "presets", "strategies", "grading", "pilot", "race", "sandbox")
LEDGER_TIME_COLUMNS = {"sent_at", "queue_s", "latency_s", "first_token_s", "first_answer_s", "seconds"}
ATTEMPT_TIME_COLUMNS = {"started_at", "latency_s", "first_token_s", "first_answer_s", "queue_s"}


class Workspace(NamedTuple):
    """A temporary copy of a recorded study, and the server that it calls."""

    recorded_directory: Path
    study_path: Path
    server: RecordingServer

    @property
    def ledger_path(self):
        return self.study_path.with_suffix(".sqlite")

    def count_invocations(self):
        """Return how often each user-defined grader, strategy, tool and program ran."""
        return Counter(self.study_path.with_name("invocations.log").read_text().split())


@contextmanager
def create_workspace(study_name, directory):
    recorded_directory = RECORDED_DIRECTORY / study_name
    for source in (recorded_directory / "study").iterdir():
        (directory / source.name.replace(".py.txt", ".py")).write_bytes(source.read_bytes())
    study_path, log_path = directory / "study.toml", directory / "invocations.log"
    log_path.touch()
    # The URL is part of the stored settings and of the judge's hash, so each study has a fixed port.
    [port] = set(re.findall(r"127\.0\.0\.1:(\d+)", study_path.read_text(encoding="utf-8")))
    with pytest.MonkeyPatch.context() as patch, run_server(int(port)) as server:
        patch.setenv("TOY_INVOCATION_LOG", str(log_path))
        patch.setenv("TOY_API_KEY", "toy-key-for-loopback")
        # The command "python" is hashed, so it is resolved through PATH instead of being replaced.
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        patch.setattr(sys, "path", sys.path.copy())
        yield Workspace(recorded_directory, study_path, server)


@pytest.fixture(name="workspace", params=STUDY_NAMES)
def prepare_workspace(request, tmp_path):
    with create_workspace(request.param, tmp_path) as workspace:
        yield workspace


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def serialize_record(record):
    return json.dumps(record, ensure_ascii=False, separators=(",", ":"))


def write_json_lines(path, records):
    path.write_text("".join(f"{serialize_record(record)}\n" for record in records), encoding="utf-8")


def round_float(value):
    """Round to 10 significant digits, so that the order of a summation does not matter."""
    return float(f"{value:.10g}") if isinstance(value, float) else value


def execute_script(ledger_path, script):
    with closing(sqlite3.connect(ledger_path)) as connection:
        connection.executescript(f"PRAGMA synchronous = OFF; {script}")


def restore_ledger(workspace):
    execute_script(workspace.ledger_path, (workspace.recorded_directory / "ledger.sql").read_text(encoding="utf-8"))


def migrate_ledger_hashes(workspace):
    """Add the local imports to each strategy's hash, as `collect` first does. Released versions did not hash them."""
    with open_ledger(workspace.ledger_path) as connection:
        index = build_study_index(read_study(workspace.study_path), connection)
    migrate_hashes(index)


def read_tables(ledger_path):
    """Return every table's rows as dictionaries, by table name."""
    with closing(sqlite3.connect(ledger_path)) as connection:
        connection.row_factory = sqlite3.Row
        names = [row["name"] for row in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        tables = {name: [dict(row) for row in connection.execute(f"SELECT * FROM {name}")] for name in sorted(names)}
    return tables | {"tools": [row for row in tables["tools"] if row["task"]]}  # without the data files' checksums


def read_schema(ledger_path):
    """Return the version, columns and indexes. The SQL text is excluded, because its comments and layout may change."""
    queries = {
        "user_version": "PRAGMA user_version",
        "application_id": "PRAGMA application_id",
        "column": "SELECT t.name, c.* FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'",
        "index": """SELECT t.name, i."unique", c.seqno, c.name
            FROM sqlite_master t, pragma_index_list(t.name) i, pragma_index_info(i.name) c WHERE t.type = 'table'""",
    }
    with closing(sqlite3.connect(ledger_path)) as connection:
        return [[label, *row] for label, query in queries.items() for row in connection.execute(query)]


def hash_body(body):
    """Return a short hash of a stored body. The prefix distinguishes compressed from plain storage."""
    prefix, content = ("zlib", zlib.decompress(body)) if isinstance(body, bytes) else ("text", body.encode())
    return f"{prefix}:{hashlib.sha256(content).hexdigest()[:12]}"


def read_normalized_rows(ledger_path):
    """Return each row as [table, *values], without times, and with natural keys in place of ids."""
    tables = read_tables(ledger_path)
    del tables["lags"]
    setup_names = {row["id"]: row["name"] for row in tables["setups"]}
    task_names = {row["id"]: f"{row['benchmark']}/{row['task_id']}" for row in tables["tasks"]}
    call_keys = {
        row["id"]: f"{setup_names[row['setup']]} {task_names[row['task']]} {row['trial']} "
        f"{row['request'][:8]}.{row['occurrence']}"
        for row in tables["calls"]
    }

    def normalize_call_ids(call_ids):
        return sorted(call_keys[call_id] for call_id in call_ids)

    for row in tables["trials"]:
        attempts = json.loads(row["attempts"])
        row["attempts"] = [
            # The last field of a new attempt, the extracted answer, is compared in the attempts table.
            [outcome, normalize_call_ids(ids), *fields[:5]]
            for outcome, _latency, ids, *fields in attempts
        ]
    for row in tables["tools"]:
        # A tool's step is "HASH.OCCURRENCE". A program's has no dot, and its result ends with call ids.
        if "." not in row["step"]:
            text, finish_reason, call_ids = json.loads(row["result"])
            row["result"] = [text, finish_reason, normalize_call_ids(call_ids)]
    converters = {"setup": setup_names.get, "task": task_names.get, "call": call_keys.get, "body": hash_body}
    excluded_columns = LEDGER_TIME_COLUMNS | {"id"}
    return [
        [table, *(converters.get(name, round_float)(row[name]) for name in row if name not in excluded_columns)]
        for table, rows in tables.items()
        for row in rows
    ]


def load_attempts(study_path):
    """Return `ecet.load` as JSON values: a mapping of column names to dtypes, then one list per row."""
    attempts = ecet.load(study_path)
    rows = attempts.astype(object).where(attempts.notna(), None).to_numpy().tolist()
    dtypes = {name: str(dtype) for name, dtype in attempts.dtypes.items()}
    return [dtypes, *json.loads(json.dumps([list(map(round_float, row)) for row in rows], default=str))]


def assert_same_records(actual, expected):
    """Compare as multisets, because the order of concurrent calls varies."""
    actual_counts, expected_counts = (Counter(map(serialize_record, records)) for records in (actual, expected))
    unexpected, missing = sorted(actual_counts - expected_counts), sorted(expected_counts - actual_counts)
    lines = [f"{len(unexpected)} unexpected records (+) and {len(missing)} missing records (-); the first 5 of each:"]
    lines += [f"+ {record}" for record in unexpected[:5]] + [f"- {record}" for record in missing[:5]]
    if unexpected or missing:
        pytest.fail("\n".join(lines))


def remove_grader_hashes(rows):
    """Return normalized `rows` without the trials' grader hashes, which change with a grader's version."""
    return [[*row[:5], *row[6:]] if row[0] == "trials" else row for row in rows]


def assert_recorded_attempts(workspace, excluded_columns=()):
    actual_dtypes, *actual_rows = load_attempts(workspace.study_path)
    expected_dtypes, *expected_rows = read_json_lines(workspace.recorded_directory / "attempts.jsonl")
    assert list(actual_dtypes.items()) == list(expected_dtypes.items())
    actual, expected = (
        [
            {name: value for name, value in zip(expected_dtypes, row, strict=True) if name not in excluded_columns}
            for row in rows
        ]
        for rows in (actual_rows, expected_rows)
    )
    for actual_row, expected_row in zip(actual, expected, strict=False):
        assert actual_row == expected_row
    assert len(actual) == len(expected)


def test_fresh_collection_matches_recording(workspace):
    report = ecet.collect(workspace.study_path)

    assert_same_records(workspace.server.requests, read_json_lines(workspace.recorded_directory / "requests.jsonl"))
    expected_rows = read_json_lines(workspace.recorded_directory / "rows.jsonl")
    assert_same_records(read_schema(workspace.ledger_path) + read_normalized_rows(workspace.ledger_path), expected_rows)
    if workspace.recorded_directory.name != "race":  # a race now selects other trials than the released ledger has
        assert_recorded_attempts(workspace, ATTEMPT_TIME_COLUMNS)
    assert report.complete
    assert report.new_calls == len(workspace.server.requests)
    assert report.trials == sum(row[0] == "trials" for row in expected_rows)


def test_released_ledger_is_regraded_once_without_calls(workspace):
    restore_ledger(workspace)
    assert_recorded_attempts(workspace)
    migrate_ledger_hashes(workspace)
    original_tables, original_rows = read_tables(workspace.ledger_path), read_normalized_rows(workspace.ledger_path)

    report = ecet.collect(workspace.study_path)

    regraded_tables = read_tables(workspace.ledger_path)
    assert (report.complete, report.new_calls, report.trials) == (True, 0, len(original_tables["trials"]))
    assert regraded_tables | {"trials": None} == {"batches": []} | original_tables | {"trials": None}
    actual_rows = read_normalized_rows(workspace.ledger_path)
    assert_same_records(remove_grader_hashes(actual_rows), remove_grader_hashes(original_rows))
    assert_recorded_attempts(workspace)
    invocation_counts = workspace.count_invocations()
    assert invocation_counts.keys().isdisjoint({"grader", "tool", "program"})

    assert ecet.collect(workspace.study_path).complete

    assert workspace.server.requests == []
    assert read_tables(workspace.ledger_path) == regraded_tables
    assert workspace.count_invocations() == invocation_counts


@pytest.mark.parametrize("condition", ["TRUE", "rowid % 2 = 0"], ids=["all", "half"])
def test_deleted_trials_are_rebuilt_from_stored_replies(workspace, condition):
    restore_ledger(workspace)
    migrate_ledger_hashes(workspace)
    original_rows = read_normalized_rows(workspace.ledger_path)
    execute_script(workspace.ledger_path, f"DELETE FROM trials WHERE {condition}")

    report = ecet.collect(workspace.study_path)

    assert workspace.server.requests == []
    assert (report.complete, report.new_calls) == (True, 0)
    actual_rows = read_normalized_rows(workspace.ledger_path)
    assert_same_records(remove_grader_hashes(actual_rows), remove_grader_hashes(original_rows))
    assert_recorded_attempts(workspace)
    assert workspace.count_invocations().keys().isdisjoint({"tool", "program"})


@pytest.mark.parametrize("workspace", ["strategies"], indirect=True)
def test_edited_local_module_regrades_and_reruns_without_calls(workspace):
    """Also the positive control for the assertions on the invocation log."""
    restore_ledger(workspace)
    with workspace.study_path.with_name("toy_text.py").open("a") as file:
        file.write("VERSION = 2\n")

    assert ecet.collect(workspace.study_path).complete

    assert workspace.server.requests == []
    assert workspace.count_invocations()["grader"] > 0
    # program.py imports the edited module too, so it runs again on the stored replies and has a new latency.
    assert workspace.count_invocations()["program"] > 0
    assert_recorded_attempts(workspace, ATTEMPT_TIME_COLUMNS)


@pytest.mark.parametrize("workspace", ["strategies"], indirect=True)
def test_collect_command_resumes_released_ledger(workspace):
    restore_ledger(workspace)

    result = subprocess.run([sys.executable, "-m", "ecet", "collect", workspace.study_path], capture_output=True)

    assert result.returncode == 0, result.stderr
    assert workspace.server.requests == []
    assert workspace.count_invocations().keys().isdisjoint({"grader", "tool", "program"})


def dump_ledger(ledger_path):
    with closing(sqlite3.connect(ledger_path)) as connection:
        lines = ["-- A ledger as a released version wrote it. Later releases must resume it, so never regenerate it."]
        lines += connection.iterdump()
        for pragma in ("application_id", "user_version"):
            lines.append(f"PRAGMA {pragma} = {connection.execute(f'PRAGMA {pragma}').fetchone()[0]};")
    return "\n".join(lines) + "\n"


def record_study(study_name):
    with tempfile.TemporaryDirectory() as directory, create_workspace(study_name, Path(directory)) as workspace:
        report = ecet.collect(workspace.study_path)
        assert report.complete, report
        output_directory = workspace.recorded_directory
        rows = read_schema(workspace.ledger_path) + read_normalized_rows(workspace.ledger_path)
        write_json_lines(output_directory / "requests.jsonl", sorted(workspace.server.requests, key=serialize_record))
        write_json_lines(output_directory / "rows.jsonl", sorted(rows, key=serialize_record))
        if not (dump_path := output_directory / "ledger.sql").exists():
            dump_path.write_text(dump_ledger(workspace.ledger_path), encoding="utf-8")
        workspace.ledger_path.unlink()
        restore_ledger(workspace)
        write_json_lines(output_directory / "attempts.jsonl", load_attempts(workspace.study_path))


if __name__ == "__main__":
    for name in sys.argv[1:] or STUDY_NAMES:
        record_study(name)
