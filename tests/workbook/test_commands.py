"""Parameter parsing, invalid command lines, and the commands that work on a study."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import ecet
from ecet.workbook.inputs import load_inputs
from ecet.workbook.parameters import validate_parameters
from support.provider import Provider, build_tool_call_completion
from support.studies import write_study


@pytest.mark.parametrize(
    ("arguments", "expected_error"),
    [
        ("run seven-configs -p margn 0.1", "Did you mean 'margin'?"),
        ("run seven-configs -p max_p95_s soon", "max_p95_s is 'soon'"),
        ("run seven-configs -p n_resamples 1.5", "n_resamples"),
        ("run seven-configs -p margin 5", "less than 1"),
        ("run seven-configs -p language fr", "one of 'en', 'zh'"),
        ("run seven-configs -p rename a", "NAME=VALUE pairs"),
        ("run seven-configs -p rename {a", "Parameter rename is '{a'"),
        ("run seven-configs -p collect true", "never calls a model"),
        ("run seven-configs -p seed 1 -p seed 2", "--each seed"),
        ("run seven-configs --each language en klingon", "klingon"),
        ("run seven-configs -p configs nobody", "'nobody'"),
        ("run seven-configs -p prices nobody=2", "'nobody'"),
        ("run seven-configs -p colours A-small-low=plaid", "plaid"),
        ('run seven-configs -p edits {"05_frnt":{"title":"x"}}', "Did you mean '05_front'?"),
        ('run seven-configs -p edits {"05_front":{"titel":"x"}}', "titel"),
        ('run seven-configs -p edits {"05_front":{"highlight":"nobody"}}', "'nobody'"),
        ("run seven-config", "Did you mean 'seven-configs'?"),
        ("run . --out .", "is the source"),
        ("summary empty.csv", "empty.csv"),
        ("summary seven-configs -p prices a=2", "'a'"),
        ("summary seven-configs -p prices absent.toml", "absent.toml"),
        ("compare seven-configs seven-configs -p prices a=2", "'a'"),
        ("summary seven-configs -p failure_cost_usd -1", "failure_cost_usd"),
        ("summary seven-configs -p monthly_requests 0", "monthly_requests"),
        ("summary seven-configs -p current huge", "current"),
        ("collect first-article", "ecet init DIR --study first-article"),
        ("collect missing.toml", "missing.toml"),
        ("export seven-configs empty.csv", "already exists"),
        ("export seven-configs out.parquet", ".csv"),
        ("compare seven-configs seven-configs --fail-above 20", "Write 20%"),
        ("init here --study nothing", "template"),
    ],
)
def test_invalid_command_prints_one_line_and_writes_nothing(tmp_path, monkeypatch, cli, arguments, expected_error):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.csv").touch()
    status, stdout, stderr = cli(*arguments.split())
    assert (status, stdout) == (2, "") and expected_error in stderr and stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["empty.csv"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("pdf", "false", False),
        ("baseline", "3.10", "3.10"),
        ("configs", "007, b", ["007", "b"]),
        ("configs", "LDB (a, b), c", ["LDB (a, b)", "c"]),
        ("order", '["a, b"]', ["a, b"]),
        ("rename", "a=b", {"a": "b"}),
    ],
)
def test_parameter_text_is_parsed_by_type(name, text, expected):
    assert getattr(validate_parameters({name: text}), name) == expected


@pytest.mark.parametrize(("value", "expected"), [(None, 600), ("60", 60), ("none", None)])
def test_latency_limit_defaults_to_study_value(value, expected):
    assert load_inputs(validate_parameters({"max_p95_s": value}))[1].max_p95_s == expected


def test_parameters_accept_old_and_new_config_names():
    a, b = "A-small-low", "B-small-high"
    values = {"configs": [a, "乙"], "rename": {b: "乙"}, "colours": {b: "teal"}, "prices": {b: 0.5}}
    attempts, parameters = load_inputs(validate_parameters(values))
    assert parameters.colours == {"乙": "teal"}
    recorded = ecet.load("seven-configs").groupby("config")["cost_usd"].sum()
    costs = attempts.groupby("config")["cost_usd"].sum().to_dict()
    assert costs == pytest.approx({a: recorded[a], "乙": recorded[b] / 2})
    with pytest.raises(ecet.EcetError, match="one name"):
        load_inputs(validate_parameters({"rename": {b: a}}))


def test_export_contains_collected_costs(tmp_path, cli):
    with Provider() as provider:
        study = write_study(tmp_path, provider.url, trials=2)
        assert cli("collect", study, "--dry-run")[0] == 0 and not provider.calls
        assert cli("collect", study)[0] == 0 and len(provider.calls) == 6
    assert cli("export", study, tmp_path / "attempts.csv")[0] == 0
    assert ecet.load(tmp_path / "attempts.csv")["cost_usd"].sum() == pytest.approx(provider.bill_usd)


def test_init_copies_valid_study_and_overwrites_nothing(tmp_path, cli):
    assert cli("init", tmp_path)[0] == 0 and len(list(tmp_path.glob("notebooks/*.ipynb"))) == 7
    study = tmp_path / "study.toml"
    assert cli("collect", study, "--dry-run")[0] == 0
    study.write_text("mine")
    assert cli("init", tmp_path)[0] == 2 and study.read_text() == "mine"


def test_init_excludes_ledger_from_git(tmp_path, cli):
    assert cli("init", tmp_path)[0] == 0
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    ledger_names = ["study.sqlite", "study.sqlite-wal", "study.sqlite.lock"]
    command = ["git", "check-ignore", "study.toml", "tasks.jsonl", "baseline.csv", *ledger_names]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).split() == ledger_names


def test_init_keeps_existing_gitignore(tmp_path, cli):
    (tmp_path / ".gitignore").write_text("build/\n")
    assert cli("init", tmp_path)[0] == 0
    assert (tmp_path / ".gitignore").read_text() == "build/\n"


def generate_template_reply(call):
    messages = call.body["messages"]
    if "rubric" in messages[0]["content"]:
        return json.dumps({"reason": "Fine.", "score": 0.9 if "30 days" in json.loads(call.prompt)["reply"] else 0.1})
    if messages[-1]["role"] == "tool":
        return f"Answer: {call.prompt}"
    if call.body.get("tools"):
        return build_tool_call_completion("stock", {"item": "bolts"})
    if "JSON" in call.prompt:
        return '```json\n{"vendor": "Sample Freight", "total": 238.0, "currency": "EUR"}\n```'
    return "Refunds last 30 days." if "kettle" in call.prompt else "No."


@pytest.mark.parametrize("template", ["extraction", "rubric", "agent"])
def test_template_study_runs_with_only_base_url_changed(tmp_path, cli, monkeypatch, template):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # As activating the venv does.

    def read_stdout(*arguments):
        status, stdout, stderr = cli(*arguments)
        assert status == 0, stderr
        return stdout

    read_stdout("init", tmp_path, "--study", template)
    study = tmp_path / "study.toml"
    with Provider(generate_template_reply) as provider:
        study.write_text(study.read_text("utf-8").replace("http://127.0.0.1:8080/v1", provider.url), "utf-8")
        assert "budget needed" in read_stdout("collect", study, "--dry-run")
        read_stdout("collect", study)
        call_count, summary = len(provider.calls), read_stdout("summary", study)
        assert summary == read_stdout("summary", study) and "33.3%" in summary and "Illustrative" in summary
        assert read_stdout("show", study, "--failed", "--config", "small").count("== small") == 2
        assert "Wrote 4 replies" in read_stdout("review", study, tmp_path / "sheet.csv", "--count", 4)
    assert len(provider.calls) == call_count
