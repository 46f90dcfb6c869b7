import re
import subprocess
import sys

import pandas as pd
import pytest

from ecet.attempts.export import write_csv
from ecet.attempts.loading import find_study, list_input_files, load
from ecet.collecting.collector import collect
from ecet.errors import EcetError
from support.logs import format_notes, get_load_error, list_rows, write_file
from support.provider import Provider
from support.studies import write_study

TOKENS = "config,task_id,passed,input_tokens,cache_read_tokens,output_tokens,cost_usd\n"
PRICED = '[[logs]]\nfile = "a.csv"\n[[configs]]\nname = "a"\nprice = { input = 2, cache_read = 1, output = 10%s }\n'


def test_load_merges_tables_in_directory(tmp_path):
    first = write_file(tmp_path, "monday.csv", "config,task_id,passed,cost_usd\na,1,yes,0.5\n")
    second = write_file(tmp_path, "more/tuesday.jsonl", [{"model": "a", "id": 1, "correct": False}])
    tasks = write_file(tmp_path, "tasks.csv", "task_id,prompt\n1,Why?\n")
    for name in (".hidden.csv", "out/manifest.json", "out/report.html", "out/tables/a.csv", "notes.md"):
        write_file(tmp_path, name, "")
    attempts = load(tmp_path)
    assert list_rows(attempts, "trial", "passed") == [[1, True], [2, False]]
    assert list(attempts["cost_usd"].isna()) == [False, True]
    assert "tasks.csv holds no graded attempts" in format_notes(attempts)
    assert list_input_files(tmp_path) == [first, second, tasks]


def test_load_rejects_defective_log_in_directory(tmp_path):
    write_file(tmp_path, "a.csv", "config,task_id,passed\na,1,yes\n")
    write_file(tmp_path, "b.csv", "config,task_id,pased\nb,1,yes\n")
    assert get_load_error(tmp_path).startswith("b.csv has no column recognised as the verdict")


def test_load_deduplicates_copies_and_rejects_conflicts(tmp_path):
    for name in ("copies/a.csv", "copies/a (1).csv"):
        write_file(tmp_path, name, "config,task_id,passed,cost_usd\na,1,yes,0.5\n")
    assert len(load(tmp_path / "copies")) == 1
    write_file(tmp_path, "clash/a.csv", "config,task_id,trial,passed\na,1,1,yes\n")
    write_file(tmp_path, "clash/b.csv", "config,task_id,trial,passed\na,1,1,yes\na,1,2,no\n")
    assert len(load(tmp_path / "clash")) == 2
    write_file(tmp_path, "clash/c.csv", "config,task_id,trial,passed\na,1,2,yes\n")
    assert get_load_error(tmp_path / "clash").startswith("b.csv and c.csv have different results")


def test_load_rejects_missing_source(tmp_path):
    assert "Did you mean 'seven-configs'?" in get_load_error("seven-config")
    assert "contains no attempts" in get_load_error(tmp_path)
    assert "Pass a path" in get_load_error(None)
    assert "ecet collect" in get_load_error(write_file(tmp_path, "new.toml", 'name = "new"'))


def test_study_maps_columns_and_labels_logs(tmp_path):
    log = write_file(tmp_path, "logs/a.csv", "Nr;Urteil;Dauer;success\n1;0,9;1500;0\n".encode("utf-16"))
    study = write_file(
        tmp_path,
        "study.toml",
        'name = "mine"\ncredit = "Us"\n[decision]\nmargin = 0.1\n[[logs]]\nfile = "logs/a.csv"\nconfig = "a"\n'
        'encoding = "utf-16"\nthreshold = 0.5\ncolumns = { task_id = "Nr", passed = "Urteil", latency_ms = "Dauer" }',
    )
    attempts = load(study)
    assert list(attempts.loc[0, ["config", "task_id", "passed", "latency_s"]]) == ["a", "1", True, 1.5]
    assert (attempts.attrs["source"], attempts.attrs["credit"]) == ("mine", "Us")
    assert not load(tmp_path, threshold=0.95)["passed"][0]
    assert find_study(study).decision.margin == 0.1
    assert find_study(log) is None
    assert list_input_files(study) == [study, log]


@pytest.mark.parametrize(("extra", "source"), [("", "study"), (", illustrative = true", "illustrative")])
def test_study_applies_prices_to_logs(tmp_path, extra, source):
    write_file(tmp_path, "a.csv", f"{TOKENS}a,1,1,1000,400,100,\na,2,1,,,,\nb,1,1,1000,0,100,7\n")
    attempts = load(write_file(tmp_path, "s.toml", PRICED % extra))
    assert list(attempts["cost_usd"].fillna(-1)) == pytest.approx([(600 * 2 + 400 + 100 * 10) / 1e6, -1, 7])
    assert list(attempts["cost_source"].fillna("")) == [source, "", ""]
    assert list(attempts["list_price_output"].fillna(-1)) == [10, 10, -1]
    assert "study's prices" in format_notes(attempts)


def test_price_tier_applies_per_call(tmp_path):
    write_file(
        tmp_path, "a.csv", "config,task_id,passed,input_tokens,output_tokens,calls\na,1,1,900,0,3\na,2,1,900,0,1\n"
    )
    attempts = load(write_file(tmp_path, "s.toml", PRICED % ", tiers = [{ above_input = 500, input = 4 }]"))
    assert list(attempts["cost_usd"]) == pytest.approx([0.0018, 0.0036])


@pytest.mark.parametrize(
    ("study", "cause"),
    [(PRICED % "", "the logs contain A"), ('[[logs]]\nfile = "a.csv"\nconfig = "c"', "several values of `config`")],
)
def test_study_rejects_price_or_label_that_contradicts_logs(tmp_path, study, cause):
    write_file(tmp_path, "a.csv", "config,task_id,passed\nA,1,1\nb,1,1\n")
    assert cause in get_load_error(write_file(tmp_path, "s.toml", study))


def test_study_reads_ledger_and_falls_back_to_export(tmp_path):
    write_file(tmp_path, "theirs.csv", "config,task_id,passed,output_tokens\nb,t0,no,5\n")
    with Provider() as provider:
        study = write_study(tmp_path, provider.url, trials=2)
        study.write_text(f'{study.read_text()}\n[[logs]]\nfile = "theirs.csv"\nbenchmark = "tasks"\n')
        collect(study)
    attempts = load(study)
    assert attempts["config"].value_counts().to_dict() == {"a": 6, "b": 1}
    assert attempts["cost_usd"].sum() == pytest.approx(provider.bill_usd)
    assert tmp_path / "study.sqlite" in list_input_files(study)
    write_csv(attempts, tmp_path / "study.attempts.csv")
    pd.testing.assert_frame_equal(load(study), attempts)
    (tmp_path / "study.sqlite").unlink()
    pd.testing.assert_frame_equal(load(study), attempts)
    study.write_text(re.sub("price = .*", "price = { input = 0, output = 1000 }", study.read_text()))
    assert list(load(study)["cost_usd"][:6]) == pytest.approx(list(attempts["output_tokens"][:6] / 1000))


def test_load_does_not_import_client_or_plotting_libraries():
    script = (
        "import sys; from ecet.attempts.loading import load; assert load('seven-configs')['simulated'].all();"
        "print({'openai', 'genai_prices', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_load_deduplicates_combined_file_and_its_parts(tmp_path):
    rows = {"a.csv": "a,1,1,9,0,5,1\n", "b.csv": "b,1,0,9,0,7,1\n"}
    for name, text in (rows | {"all.csv": "".join(rows.values())}).items():
        write_file(tmp_path, name, TOKENS + text)
    write_file(tmp_path, "models.json", '["a", "b"]')
    assert list(load(tmp_path)["output_tokens"]) == [5, 7]


def test_load_numbers_labelled_runs_across_files(tmp_path):
    for day in ("2026-03-01", "2026-03-02"):
        write_file(tmp_path, f"{day}/a.csv", f"model,id,correct,run\na,1,1,{day}\n")
    assert list(load(tmp_path)["trial"]) == [1, 2]
    write_file(tmp_path, "2026-03-03/a.csv", "")
    assert get_load_error(tmp_path).startswith("In 2026-03-03: a.csv is empty")


@pytest.mark.parametrize("columns", ["passed=ok, task_id=Nr", '{"passed": "ok", "task_id": "Nr"}'])
def test_load_accepts_columns_as_on_command_line(tmp_path, columns):
    path = write_file(tmp_path, "a.csv", "config,Nr,ok,correct\na,7,yes,no\n")
    assert load(path, columns=columns)[["task_id", "passed"]].to_numpy().tolist() == [["7", True]]
    with pytest.raises(EcetError, match="task_id=Nr"):
        load(path, columns=columns[:5])
