"""Paid replies survive a full disk, a power cut and a copy of the ledger."""

import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from types import SimpleNamespace

import pytest

import ecet
from ecet.collecting import runner
from ecet.ledger import writer
from support.provider import Provider
from support.studies import start_collector, write_study


def test_copy_made_while_reader_blocks_checkpoints_is_refused(tmp_path):
    ledger, readers, copy = tmp_path / "study.sqlite", [], tmp_path / "copy"
    copy.mkdir()

    def handle_call(call):
        if call.number == 2:
            readers.append(sqlite3.connect(ledger, check_same_thread=False))
            readers[0].executescript("BEGIN; SELECT count(*) FROM calls;")
        return "42"

    with Provider(handle_call) as provider:
        assert ecet.collect(write_study(tmp_path, provider.url, tasks=20, concurrency=1)).complete
        study = write_study(copy, provider.url, tasks=20)
        shutil.copy(ledger, copy)
        with pytest.raises(ecet.EcetError, match=r"incomplete.*study\.sqlite-wal"):
            ecet.collect(study)
        shutil.copy(f"{ledger}-wal", copy)
        assert ecet.collect(study).complete and len(ecet.load(study)) == 20
        readers[0].close()
        shutil.copy(ledger, copy)
        assert ecet.collect(study).complete and len(provider.calls) == 20


def test_nothing_is_sent_while_disk_space_is_low(tmp_path, monkeypatch):
    with Provider() as provider:
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**9, free=10**6))
        report = ecet.collect(write_study(tmp_path, provider.url))
    assert not provider.calls and "Free some disk space" in str(report)


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_replies_that_exceed_file_size_limit_are_recovered(tmp_path):
    with Provider(lambda call: "Hmm. " * 1500 + "42", delay_s=0.02) as provider:
        study = write_study(tmp_path, provider.url, tasks=60, concurrency=16)
        start_collector(study, max_file_bytes=200_000).communicate()
        assert (tmp_path / "study.sqlite-unsaved").exists()
        assert ecet.collect(study).complete and len(provider.calls) == 60
    assert not list(tmp_path.glob("study.sqlite-*"))


@pytest.mark.parametrize("has_other_disk", [True, False])
def test_replies_are_kept_until_some_disk_has_space(tmp_path, tmp_path_factory, monkeypatch, capsys, has_other_disk):
    other_disk, failures = tmp_path_factory.mktemp("disk"), []
    insert_rows, create_file = writer._insert_rows, tempfile.NamedTemporaryFile

    def insert_or_fail(db, batch):
        if provider.calls and len(failures) < 6:
            failures.append(batch)
            raise sqlite3.OperationalError("database or disk is full")
        insert_rows(db, batch)

    def create_or_fail(**options):
        if not (has_other_disk and options["dir"] == other_disk):
            raise OSError(28, os.strerror(28))
        return create_file(**options)

    monkeypatch.setattr(tempfile, "tempdir", str(other_disk))
    monkeypatch.setattr(runner, "_SAVE_RETRY_INTERVAL_S", 0.01)
    with Provider() as provider:
        with monkeypatch.context() as patch:
            patch.setattr(writer, "_insert_rows", insert_or_fail)
            patch.setattr(tempfile, "NamedTemporaryFile", create_or_fail)
            assert not ecet.collect(study := write_study(tmp_path, provider.url)).complete
        assert bool(list(other_disk.iterdir())) == has_other_disk != ("in memory" in capsys.readouterr().err)
        assert ecet.collect(study).complete and len(provider.calls) == 3


def test_write_connection_requests_full_fsync(tmp_path):
    with closing(writer._open_write_connection(tmp_path / "study.sqlite")) as db:
        names = ("fullfsync", "checkpoint_fullfsync", "synchronous")
        assert [db.execute(f"PRAGMA {name}").fetchone()[0] for name in names] == [1, 1, 2]
