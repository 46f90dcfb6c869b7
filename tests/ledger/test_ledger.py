"""Migrating, copying, renaming and archiving a ledger."""

import shutil
import sqlite3
import time
from contextlib import closing
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

import ecet
from ecet.ledger.results import detect_serving_changes
from support.provider import Provider, build_completion
from support.studies import read_study_attempts, read_study_notes, start_collector, write_study

VERSION_1_SQL = Path(__file__).with_name("ledger-v1.sql").read_text("utf-8")
VERSION_1_URL = "http://127.0.0.1:8080/v1"
RETRY = {"strategy": "retry", "options": {"tries": 2}}


def restore_ledger(directory, url, sql=VERSION_1_SQL):
    """Restore one finished trial of two attempts, and one that stopped after a lost call and a wrong answer."""
    with closing(sqlite3.connect(directory / "study.sqlite")) as db:
        db.executescript(sql.replace(VERSION_1_URL, url))
    return write_study(directory, url, RETRY, tasks=1, trials=2)


def read_format_version(directory):
    with closing(sqlite3.connect(directory / "study.sqlite")) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_version_1_ledger_is_readable_and_migrates_on_collect(tmp_path):
    with Provider() as provider:
        study = restore_ledger(tmp_path, provider.url)
        table = read_study_attempts(study)
        assert list(table.outcome) == ["wrong", "passed"]
        assert list(table.cost_usd) == pytest.approx([0.00052, 0.00092]) and table.cache_read_tokens[0] == 8
        assert read_study_notes(study)["unanswered"] == {"count": 1}
        assert read_format_version(tmp_path) == 1 and set(table.served_model) == {"toy"}
        report = ecet.collect(study)
    assert report.complete and report.new_calls == 1 and read_format_version(tmp_path) == 3
    pd.testing.assert_frame_equal(read_study_attempts(study)[:2], table)
    assert provider.calls[0].body["messages"][1]["content"] == "40"


def test_version_2_ledger_is_readable_and_migrates_on_collect(tmp_path):
    with Provider() as provider:
        ecet.collect(study := write_study(tmp_path, provider.url))
        table = read_study_attempts(study)
        with closing(sqlite3.connect(tmp_path / "study.sqlite")) as db:
            db.executescript("DROP TABLE batches; PRAGMA user_version = 2")
        pd.testing.assert_frame_equal(read_study_attempts(study), table)
        assert ecet.collect(study).complete and read_format_version(tmp_path) == 2
        assert ecet.collect(write_study(tmp_path, provider.url, tasks=4)).new_calls == 1
    assert read_format_version(tmp_path) == 3


def test_finished_ledger_is_single_file_unchanged_by_reading(tmp_path):
    with Provider(lambda call: "Hmm. " * 50_000 + "42") as provider:
        ecet.collect(study := write_study(tmp_path, provider.url))
    before = (tmp_path / "study.sqlite").read_bytes()
    assert list(read_study_attempts(study).output_chars) == [250_002] * 3
    assert (tmp_path / "study.sqlite").read_bytes() == before
    assert not list(tmp_path.glob("study.sqlite-*"))


@pytest.mark.parametrize(
    ("sql", "expected_error"),
    [
        (VERSION_1_SQL + "PRAGMA user_version = 4;", "newer release"),
        ("CREATE TABLE mine (x);", "not a ledger"),
        ("", "Cannot use"),
    ],
    ids=["newer", "foreign", "corrupt"],
)
def test_collect_does_not_modify_newer_foreign_or_corrupt_database(tmp_path, sql, expected_error):
    with Provider() as provider:
        study, ledger = restore_ledger(tmp_path, provider.url, sql), tmp_path / "study.sqlite"
        if not sql:
            ledger.write_text("not a database, " * 100)
        before = ledger.read_bytes()
        with pytest.raises(ecet.EcetError, match=expected_error):
            ecet.collect(study)
    assert ledger.read_bytes() == before and not provider.calls


def test_copy_of_killed_collectors_ledger_is_complete_and_keeps_budget(tmp_path):
    (copy := tmp_path / "copy").mkdir()
    with Provider(delay_s=0.02) as provider:
        collector = start_collector(write_study(tmp_path, provider.url, tasks=200, budget_usd=0.04))
        while len(provider.calls) < 40:
            time.sleep(0.002)
        collector.kill()
        collector.communicate()
        shutil.copy(tmp_path / "study.sqlite", copy)
        study = write_study(copy, provider.url, tasks=200, budget_usd=0.04)
        assert len(read_study_attempts(study)) >= 37
        ecet.collect(study)
    assert 0.035 < provider.bill_usd <= 0.04


def test_load_rejects_incomplete_ledger_copy(tmp_path):
    with Provider() as provider:
        ecet.collect(study := write_study(tmp_path, provider.url, tasks=200))
    with closing(sqlite3.connect(ledger := tmp_path / "study.sqlite")) as db:
        db.execute("PRAGMA journal_mode = WAL")
    ledger.write_bytes(ledger.read_bytes()[:-4096] + bytes(4096))
    with pytest.raises(ecet.EcetError, match=r"incomplete.*study\.sqlite-wal"):
        ecet.load(study)


def test_collect_rejects_renamed_study_with_orphaned_ledger(tmp_path):
    with Provider() as provider:
        ecet.collect(study := write_study(tmp_path, provider.url))
        renamed = study.rename(tmp_path / "better.toml")
        with pytest.raises(ecet.EcetError, match=r"study\.sqlite holds replies.*rename it to better\.sqlite"):
            ecet.collect(renamed)
        (tmp_path / "study.sqlite").rename(tmp_path / "better.sqlite")
        assert ecet.collect(renamed).complete and len(provider.calls) == 3


def test_served_model_change_is_reported_and_afresh_archives_ledger(tmp_path):
    with Provider(lambda call: build_completion("42") | {"model": "toy-1", "system_fingerprint": "a"}) as provider:
        ecet.collect(write_study(tmp_path, provider.url, tasks=30))
        provider.handler = lambda call: build_completion("0") | {"model": "toy-2", "system_fingerprint": "b"}
        report = ecet.collect(study := write_study(tmp_path, provider.url, tasks=30, trials=2))
        assert "more than one model: toy-1 and toy-2" in str(report)
        assert "fingerprint_changed" in read_study_notes(study)
        assert ecet.collect(study, afresh=True, dry_run=True).forecasts[0].calls == (60, 60)
        assert ecet.collect(study, afresh=True).new_calls == 60 and not read_study_notes(study)
    old, new = ecet.load(tmp_path / f"study.{date.today()}.attempts.csv"), ecet.load(study)
    assert old.groupby("trial")["served_model"].unique().tolist() == [["toy-1"], ["toy-2"]]
    assert "collection.served_model_changed" in [finding.key for finding in ecet.audit(old)]
    assert old["started_at"].max() < new["started_at"].min()
    assert abs(pd.to_datetime(new["started_at"]).max().timestamp() - time.time()) < 60


@pytest.mark.parametrize(
    ("fingerprints", "is_reported"), [("ababbabaabab", False), ("aaaaaaaaaaab", False), ("ababacdcdd", True)]
)
def test_fingerprint_change_is_reported_only_if_permanent(fingerprints, is_reported):
    table = pd.DataFrame({"config": "a", "fingerprint": list(fingerprints), "started_at": range(len(fingerprints))})
    assert bool(detect_serving_changes(table)) == is_reported
