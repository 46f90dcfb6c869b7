import gzip
import json
import re
import shutil

import pytest

import ecet
from ecet.collecting.collector import collect
from ecet.files import BUNDLED_DATA_DIRECTORY
from ecet.grading.registry import grade
from ecet.study.benchmarks import fetch_benchmark_files, load_benchmark_tasks
from ecet.study.study_file import read_study
from ecet.study.task_loading import read_tasks
from ecet.study.tasks import sample_tasks
from support.file_server import serve_directory
from support.provider import Provider, build_completion

# Each provider's format for 12 cached of 20 input tokens, and 30 reasoning of 50 output tokens.
REASONING = {"completion_tokens_details": {"reasoning_tokens": 30}}
USAGE_BY_API_KEY = {
    "DEEPSEEK_API_KEY": {"prompt_cache_hit_tokens": 12, "prompt_cache_miss_tokens": 8, **REASONING},
    "MOONSHOT_API_KEY": {"cached_tokens": 12, **REASONING},
    "ZHIPUAI_API_KEY": {"prompt_tokens_details": {"cached_tokens": 12}, **REASONING},
}


def read_solution(task, mirror):
    [path] = fetch_benchmark_files("humaneval", mirror=mirror)
    rows = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    return next(row["canonical_solution"] for row in rows if row["task_id"] == task.task_id)


def test_first_article_study_collects_completely(tmp_path, monkeypatch, public_data):
    """The server answers the numeric and choice tasks and one code task correctly. It refuses the rest.

    The dry run has all 20 tasks of each benchmark, and the collection has 3.
    """
    monkeypatch.setenv("ECET_CACHE", str(tmp_path / "cache"))
    for variable in USAGE_BY_API_KEY:
        monkeypatch.setenv(variable, variable)

    def handle_call(call):
        finish = "stop" if call.prompt in answers else "content_filter"
        usage = USAGE_BY_API_KEY[call.headers["authorization"].removeprefix("Bearer ")]
        reply = build_completion(f"Answer: {answers.get(call.prompt)}", finish, **usage)
        reply["choices"][0]["message"]["reasoning_content"] = "Answer: 0"
        return reply

    with Provider(handle_call) as provider, serve_directory(public_data / "mirror") as mirror:
        gsm8k, mmlu, [code_task, *_] = (
            sample_tasks(load_benchmark_tasks(name, mirror=mirror), 3, 0) for name in ("gsm8k", "mmlu", "humaneval")
        )
        answers = {task.prompt: task.reference for task in gsm8k + mmlu}
        solution = code_task.reference["prompt"] + read_solution(code_task, mirror)
        answers[code_task.prompt] = f"\n```python\n{solution}```"
        text = (BUNDLED_DATA_DIRECTORY / "first-article" / "study.toml").read_text("utf-8")
        study = tmp_path / "study.toml"
        study.write_text(
            f'mirror = "{mirror}"\n' + re.sub("(?m)^model =", f'base_url = "{provider.url}"\nmodel =', text)
        )
        assert {config.url for config in read_study(study).configs} == {provider.url}
        assert "DeepSeek: 1,800 to 3,600 trials" in str(collect(study, dry_run=True))
        study.write_text(study.read_text().replace("count = 20", "count = 3"))
        assert collect(study).complete
        table = ecet.load(study)
    trials = table.groupby(["benchmark", "config"]).size()
    assert trials.tolist() == [3 * 30] * 3 + [2 * 60 + 30] * 3 + [3 * 30] * 3 and len(provider.calls) == len(table)
    assert (table.passed == ((table.benchmark != "humaneval") | (table.task_id == code_task.task_id))).all()
    assert (table.cache_read_tokens == 12).all() and (table.reasoning_tokens == 30).all()
    costs = table.groupby("config").cost_usd.mean() * 1e6
    assert costs["Kimi"] == pytest.approx(8 * 2 + 12 * 0.2 + 50 * 10)
    assert costs["GLM"] == pytest.approx((8 * 8 + 12 * 2 + 50 * 28) / 7.25)


def test_template_study_collects_unmodified(tmp_path):
    study = shutil.copytree(BUNDLED_DATA_DIRECTORY / "template", tmp_path / "mine") / "study.toml"
    answers = {task.prompt: task.reference for task in read_tasks(study.with_name("tasks.jsonl"))}
    with Provider(lambda call: answers[call.prompt]) as provider:
        study.write_text(study.read_text("utf-8").replace("http://127.0.0.1:8080/v1", provider.url), "utf-8")
        assert collect(study).complete
    assert ecet.load(study).passed.all()


def test_local_model_task_solutions_pass():
    rows = list(
        map(json.loads, (BUNDLED_DATA_DIRECTORY / "local-models" / "tasks.jsonl").read_text("utf-8").splitlines())
    )
    assert sorted(row["kind"] for row in rows) == ["choice"] * 20 + ["code"] * 20 + ["numeric"] * 20
    assert all(grade(row["kind"], row.get("solution", row["reference"]), row["reference"]).passed for row in rows)


def test_recorded_study_is_complete_and_matches_its_schedule_and_prices():
    study = read_study(BUNDLED_DATA_DIRECTORY / "local-models" / "study.toml")
    table = ecet.load("local-models")
    trials = table.groupby(["config", "task_id", "trial"]).passed.any().unstack()
    pilot_rates = trials.iloc[:, : study.sampling.pilot].astype(float).mean(axis="columns")
    expected_counts = [study.sampling.pilot + study.sampling.count_main_trials(rate) for rate in pilot_rates]
    assert len(trials) == 6 * 60 and trials.count(axis="columns").tolist() == expected_counts
    assert set(table.cost_source) == {"illustrative"}
    for config in study.configs:
        rows = table[table.config == config.name]
        counts = rows[["input_tokens", "output_tokens", "cache_read_tokens"]].to_numpy().T
        expected_costs = config.price.compute_cost(*counts)
        assert rows.cost_usd.to_numpy() == pytest.approx(expected_costs)
