"""The recommendation as `ecet summary` and `Book.show` present it."""

import io
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import ecet
from support.answer_truth import build_exact_attempts
from support.provider import Provider
from support.studies import write_study
from support.tables import build_table

ATTEMPTS = build_exact_attempts(400, small=(0.6, 0.001), medium=(0.85, 0.011), large=(0.95, 0.061))
CONFIGS = {"name": "cheap"}, {"name": "costly", "model": "big", "price": {"input": 10.0, "output": 100.0}}


@pytest.fixture(name="summarize")
def create_json_summarizer(cli):
    def summarize_source(source, **parameters):
        status, stdout, stderr = cli("summary", source, "--json", **parameters)
        assert status == 0, stderr
        return json.loads(stdout, parse_constant=pytest.fail)

    return summarize_source


@pytest.fixture(name="displayed")
def record_displayed_text(monkeypatch):
    texts = []
    monkeypatch.setattr("ecet.workbook.outputs.display", lambda data, **_: texts.append(data["text/plain"]))
    return texts


def collect_study(directory, task_count):
    with Provider() as provider:
        ecet.collect(study := write_study(directory, provider.url, *CONFIGS, tasks=task_count, trials=1))
    return study, provider.url


def test_summary_prints_leaderboard_and_recommendation_without_importing_matplotlib_or_openai():
    command = [sys.executable, "-X", "importtime", "-m", "ecet", "summary", "seven-configs"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "ecet.cli" in modules and not modules & {"matplotlib", "openai"}
    attempts = ecet.load("seven-configs")
    ranking = ecet.estimate(attempts, "cost_per_success_usd").sort_values("value")["config"].tolist()
    assert sorted(ranking, key=process.stdout.split("\n\n")[1].index) == ranking
    assert str(ecet.recommend(attempts, max_p95_s=600)) in process.stdout


def test_csv_summary_equals_estimate(cli):
    status, stdout, _ = cli("summary", "seven-configs", "--csv", seed=4)
    columns = ["config", "metric", "value", "low", "high", "n_tasks"]
    assert status == 0
    expected = ecet.estimate(ecet.load("seven-configs"), seed=4)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(stdout))[columns], expected[columns])


def test_json_summary_has_recommendation_at_top_level(save_csv, summarize):
    summary = summarize(save_csv(ATTEMPTS))
    assert [summary[name] for name in ("config", "safe", "n_tasks")] == ["large", "large", 400]
    assert summary["settled"] is True and summary["probability"] == ecet.recommend(ATTEMPTS).probability
    rates = {row["config"]: row["value"] for row in summary["leaderboard"] if row["metric"] == "success_rate"}
    assert rates == pytest.approx({"small": 0.6, "medium": 0.85, "large": 0.95})


@pytest.mark.parametrize(
    ("attempts", "config"),
    [
        (build_exact_attempts(a=(0.9, 0.01)), None),
        (build_exact_attempts(a=(0, 0.01), b=(0, 0.02)), None),
        (build_exact_attempts(a=(0.9, 0.01), b=(0, 0.02)), "a"),
        (build_exact_attempts(a=(0.9, 0.01), b=(0.9, np.nan)), "a"),
        (build_exact_attempts(a=(0.9, 0.01), b=(0.5, 0.02)).drop(columns="cost_usd"), None),
    ],
    ids=["one config", "none passes", "one never passes", "one unpriced", "no costs"],
)
def test_json_summary_is_strict_with_nan_and_infinity(save_csv, summarize, attempts, config):
    summary = summarize(save_csv(attempts), monthly_requests=1000)
    assert summary["config"] == config and (summary["probability"] is None) == (config is None)


def test_summary_ranks_by_money_when_costs_are_known(save_csv, cli, summarize):
    attempts = build_exact_attempts(terse=(0.9, 0.043), wordy=(0.9, 0.001))
    source = save_csv(attempts.assign(output_tokens=np.where(attempts["config"] == "terse", 100, 900)))
    summary = summarize(source)
    assert (summary["config"], summary["cost_measure"]) == ("wordy", "cost_usd")
    assert [summary["leaderboard"][0][name] for name in ("config", "metric")] == ["wordy", "cost_per_success_usd"]
    answer, leaderboard, *_ = cli("summary", source)[1].split("\n\n")
    assert "$0.00111" in answer and leaderboard.splitlines()[2].split()[:2] == ["wordy", "$0.00111"]
    assert ecet.Book().resolve_metric(ecet.load(source), "auto") == "ecet_total"


def test_benchmarks_parameter_selects_tasks(save_csv, cli, summarize):
    easy = build_exact_attempts(200, cheap=(1, 0.001), costly=(1, 0.05)).assign(benchmark="easy")
    hard = build_exact_attempts(100, cheap=(0.3, 0.001), costly=(0.9, 0.05)).assign(benchmark="hard")
    source = save_csv(pd.concat([easy, hard]))
    for names, config, task_count in (("easy", "cheap", 200), ("hard", "costly", 100), ("easy,hard", "costly", 300)):
        summary = summarize(source, benchmarks=names)
        assert (summary["config"], summary["n_tasks"], summary["benchmarks"]) == (config, task_count, names.split(","))
    status, _, stderr = cli("summary", source, benchmarks="esay")
    assert status == 2 and "esay" in stderr and "easy" in stderr


def test_money_parameters_change_recommendation(save_csv, summarize):
    summary = summarize(save_csv(ATTEMPTS), failure_cost_usd=0.2, monthly_requests=1000, current="large")
    assert (summary["config"], summary["versus"]["config"]) == ("medium", "large")
    assert [summary["money"][name]["value"] for name in ("bill", "total", "saving")] == pytest.approx([132, 492, 360])


@pytest.mark.parametrize(
    ("name", "content"), [("", "costly=0.1"), ("prices.toml", "costly = 0.1"), ("prices.json", '{"costly": 0.1}')]
)
def test_price_change_that_changes_pick_leads_summary(tmp_path, save_csv, cli, summarize, name, content):
    source, prices = save_csv(build_exact_attempts(400, cheap=(0.9, 0.01), costly=(0.9, 0.05))), content
    if name:
        (prices := tmp_path / name).write_text(content)
    first_line, second_line, *_ = cli("summary", source, prices=prices)[1].splitlines()
    assert "from cheap to costly" in first_line and second_line.startswith("Pick costly")
    summary = summarize(source, prices=prices)
    assert (summary["config_before_prices"], summary["config"]) == ("cheap", "costly")
    assert summary["text"].startswith(first_line)
    assert cli("summary", source, prices="costly=0.9")[1].startswith("Pick cheap")


def test_configs_and_rename_apply_to_pending_trials(save_csv, summarize):
    source = save_csv(ATTEMPTS.assign(pending_trials='{"small": 20, "added": 400}'))
    summary = summarize(source, rename="small=tiny,added=new", configs="tiny,large,new")
    assert (summary["settled"], summary["unfinished"], summary["trials_to_run"]) == (False, ["new", "tiny"], 420)
    assert summarize(source, configs="medium,large")["settled"] is True


def test_parameters_override_study_decision(tmp_path, summarize):
    study, _ = collect_study(tmp_path, 10)
    decision = '\n\n[decision]\nfailure_cost_usd = 0.4\nmonthly_requests = 2_000_000\ncurrent = "costly"\n'
    study.write_text(study.read_text() + decision)
    summary = summarize(study)
    assert (summary["config"], summary["failure_cost_usd"], summary["versus"]["is_current"]) == ("cheap", 0.4, True)
    assert [summary["money"][name]["value"] for name in ("bill", "saving")] == pytest.approx([12_480, 112_320])
    summary = summarize(study, failure_cost_usd="none", monthly_requests=1000, current="cheap")
    assert (summary["failure_cost_usd"], summary["money"]["saving"]) == (None, None)
    assert summary["money"]["bill"]["value"] == pytest.approx(6.24)


def test_unfinished_study_is_not_settled(tmp_path, summarize, displayed):
    study, url = collect_study(tmp_path, 80)
    assert summarize(study)["settled"] is True
    write_study(tmp_path, url, *CONFIGS, tasks=200, trials=1)
    summary, book = summarize(study), ecet.Book()
    assert (summary["settled"], summary["trials_to_run"]) == (False, 240)
    book.show("answer", ecet.recommend(book.load(study)))
    assert "240" in displayed[-1] and "not settled" in displayed[-1]


def test_table_footnotes_name_ranked_tasks_and_truncated_configs(public_data, displayed):
    book, attempts = ecet.Book(), ecet.load(public_data / "logs" / "price-reversal.csv.gz")
    estimates = ecet.estimate(attempts, "success_rate", n_resamples=200)
    book.show("a", estimates, of=attempts)
    book.show("b", ecet.front(attempts, n_resamples=200), columns="config cost success_rate", of=attempts)
    book.show("c", estimates[estimates["config"] != "MiniMax-M2.5"], of=attempts)
    assert ["MiniMax-M2.5 (44.2%)" in text for text in displayed] == [True, True, False]
    assert "4,490" in displayed[0] and "kimi-k2.5" in displayed[0]


def test_inferred_truncation_has_one_share_that_is_saved_with_table(tmp_path, displayed):
    rows = [("a", task, task >= 15, 2048 if task < 15 else task) for task in range(50)]
    attempts = ecet.load(build_table([*rows, *(("b", task, True, task + 1) for task in range(48))]))
    book = ecet.Book(tmp_path)
    book.show("checks", ecet.data_notes(attempts))
    book.show("sizes", ecet.describe(attempts), columns="config n_tasks", of=attempts)
    assert re.findall(r"[\d.]+%", " ".join(displayed)) == ["31.2%", "31.2%"]
    assert pd.read_csv(tmp_path / "tables/sizes.csv")["cut_off_share"][0] == 15 / 48
