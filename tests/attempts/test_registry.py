"""Registration of an additional reader."""

import gc
import weakref

import pytest

import ecet
from ecet.attempts.loading import list_input_files
from ecet.attempts.readers import records, registry, tabular
from ecet.attempts.readers.records import LoggedAttempt, LoggedRun, Reader
from support.logs import build_inspect_log, build_inspect_sample, get_load_error, list_rows, write_file

RUN = [{"toy": "small", "case": "a", "ok": True}, {"toy": "small", "case": "b", "ok": False}]
TABLE = "config,task_id,passed\nlarge,a,yes\n"


def read_toy_file(file):
    """Read a fictional tool that writes results to NAME.toy and an index to NAME.index."""
    if file.suffix == ".index":
        return []
    if "toy" not in file.first_object:
        return None
    attempts = [LoggedAttempt(line["toy"], "sums", line["case"], {"ok": line["ok"]}) for line in file.parse_lines()]
    return [LoggedRun(file.name, attempts)]


def find_toy_sidecar_files(path):
    return [path.with_suffix(".toy")] if path.suffix == ".index" else []


@pytest.fixture(autouse=True)
def register_reader(monkeypatch):
    toy = Reader("Toy", read_toy_file, suffixes=(".toy", ".index"), find_sidecar_files=find_toy_sidecar_files)
    monkeypatch.setattr(registry, "READERS", [*registry.READERS, toy])


def test_registered_reader_loads_its_file(tmp_path):
    attempts = ecet.load(write_file(tmp_path, "run.jsonl", RUN))
    assert list_rows(attempts, "config", "task_id", "passed") == [["small", "a", True], ["small", "b", False]]
    assert attempts.attrs["notes"] == []


def test_directory_search_includes_registered_suffix(tmp_path):
    write_file(tmp_path, "run.toy", RUN)
    write_file(tmp_path, "table.csv", TABLE)
    assert list(ecet.load(tmp_path)["config"]) == ["small", "small", "large"]


def test_sidecar_files_are_read_once_and_listed_as_inputs(tmp_path):
    index, run = write_file(tmp_path, "run.index", "run.toy"), write_file(tmp_path, "run.toy", RUN)
    for source in (index, tmp_path):
        assert len(ecet.load(source)) == 2
        assert list_input_files(source) == [index, run]


def test_error_messages_include_registered_reader(tmp_path):
    assert ".toy" in get_load_error(tmp_path)
    assert "OpenTelemetry or Toy" in get_load_error(write_file(tmp_path, "other.json", {"a": 1}))
    assert "a field is missing or unexpected: 'case'" in get_load_error(
        write_file(tmp_path, "run.toy", [{"toy": "small"}])
    )


@pytest.mark.parametrize(
    "content", [build_inspect_log([build_inspect_sample(1)]), {"rows": [{"model": "a", "id": 1, "pass": 1}]}]
)
def test_file_is_read_and_parsed_once_for_all_readers(tmp_path, monkeypatch, content):
    calls = []
    for name in ("read_content", "parse_json"):
        function = getattr(records, name)
        monkeypatch.setattr(records, name, lambda *args, f=function: calls.append(f.__name__) or f(*args))
    ecet.load(write_file(tmp_path, "a.json", content))
    assert calls == ["read_content", "parse_json"]


def test_file_content_is_released_before_table_is_parsed(tmp_path, monkeypatch):
    class Content(bytearray):
        """Unlike a bytearray, it can be weakly referenced."""

    contents, parse_table = [], tabular.parse_table

    def read_content(path):
        content = Content(path.read_bytes())
        contents.append(weakref.ref(content))
        return content

    def assert_content_released(*args):
        gc.collect()
        assert [content() for content in contents] == [None]
        return parse_table(*args)

    monkeypatch.setattr(records, "read_content", read_content)
    monkeypatch.setattr(tabular, "parse_table", assert_content_released)
    assert len(ecet.load(write_file(tmp_path, "a.jsonl", [{"model": "a", "id": 1, "pass": 1}]))) == 1
