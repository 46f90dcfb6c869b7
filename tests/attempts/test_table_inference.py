"""Table layouts that load correctly, or raise an error whose suggested flag resolves the ambiguity."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.attempts.export import write_csv
from ecet.attempts.loading import load
from support.logs import (
    build_inspect_log,
    build_inspect_sample,
    build_promptfoo_log,
    build_promptfoo_result,
    count_passes,
    format_notes,
    get_load_error,
    get_suggested_mappings,
    list_rows,
    write_file,
)

CASES = Path(__file__).parents[1] / "cases/logs"


def build_crossed_table(header, levels=("x", "y"), repeats=1, tasks=4):
    """Return one model on each task at each level, passing only at the first level."""
    rows = [(task, level, level == levels[0]) for task in range(tasks) for level in levels for _ in range(repeats)]
    return pd.DataFrame(rows, columns=["id", header, "correct"]).assign(model="m")


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("variant-column.csv", {}, {"m (format=compact)": (6, 6), "m (format=verbose)": (0, 6)}),
        ("promptfoo-v2.json", {}, {"p / Be brief: {{q}}": (3, 3), "p / Be florid: {{q}}": (0, 3)}),
        ("success-of-the-call.jsonl", {}, {"m": (2, 4)}),
        ("lm-eval-filters", {"scorer": "strict-match"}, {"m": (1, 4)}),
        ("lm-eval-filters", {"scorer": "flexible-extract"}, {"m": (3, 4)}),
        ("inspect-scored-error.json", {}, {"m": (3, 4)}),
        ("one-model.csv", {}, {"one-model": (1, 2)}),
        ("one-model.csv", {"config": "mine"}, {"mine": (1, 2)}),
        ("wide.csv", {}, {"small": (1, 2), "large": (2, 2)}),
        ("id-and-question.csv", {}, {"m": (1, 2)}),
        ("renamed-columns.jsonl", {"columns": {"passed": "label"}}, {"m": (1, 1)}),
    ],
)
def test_case_and_its_export_have_expected_pass_counts(tmp_path, name, options, expected):
    attempts = load(CASES / name, **options)
    format_notes(attempts)
    write_csv(attempts, tmp_path / "again.csv")
    assert count_passes(attempts) == count_passes(load(tmp_path / "again.csv")) == expected


@pytest.mark.parametrize("header", ["temperature", "Prompt Version", "params.reasoning_effort", "推理强度", "use_rag"])
@pytest.mark.parametrize("numbered", [False, True])
def test_setting_column_splits_configs(header, numbered):
    table = build_crossed_table(header, repeats=2)
    table = table.assign(trial=[1, 2] * 8) if numbered else table
    assert count_passes(load(table)) == {f"m ({header}=x)": (8, 8), f"m ({header}=y)": (0, 8)}


@pytest.mark.parametrize(
    ("header", "repeats"), [("style", 1), ("answer_style", 2), ("retriever", 1), ("run", 1), ("温控", 3)]
)
def test_unrecognised_balanced_column_raises_with_flags(header, repeats):
    table, n = build_crossed_table(header, repeats=repeats).iloc[repeats:], 4 * repeats
    as_configs, as_tasks, as_repeats = (load(table, columns=columns) for columns in get_suggested_mappings(table))
    assert count_passes(as_configs) == {"m / x": (n - repeats, n - repeats), "m / y": (0, n)}
    assert count_passes(as_tasks) == count_passes(as_repeats) == {"m": (n - repeats, 2 * n - repeats)}
    assert [as_tasks["task_id"].nunique(), as_repeats["task_id"].nunique()] == [7, 4]


def test_random_setting_and_varying_question_raise_with_flags():
    table = build_crossed_table("seed").assign(temperature=[0, 1, 0, 0, 1, 1, 1, 0])
    assert count_passes(load(table, columns=get_suggested_mappings(table)[2])) == {"m": (4, 8)}
    restarted = build_crossed_table("question").assign(question=[f"Why {n}?" for n in range(8)])
    assert load(restarted, columns=get_suggested_mappings(restarted)[0])["task_id"].nunique() == 8


@pytest.mark.parametrize(("level", "spelling"), [("low", " Low."), ("0.5", "０.５０"), ("1", "1,0")])
def test_equivalent_setting_values_merge_and_outlier_raises(level, spelling):
    table = build_crossed_table("effort", (level, "9"), tasks=10)
    table.loc[2, "effort"] = spelling
    assert count_passes(load(table)) == {f"m (effort={level})": (10, 10), "m (effort=9)": (0, 10)}
    table.loc[2, "effort"] = "typo"
    for variant in (table, table.assign(trial=range(20)), table.rename(columns={"effort": "style"})):
        assert len(get_suggested_mappings(variant)) == 3


def test_router_models_and_reasoning_text_do_not_split_configs():
    reasoning_texts = [f"{n} {'hm ' * 30}" for n in range(8)]
    table = build_crossed_table("seed").assign(
        config="router", model=list("aaabaaaa"), trial=[1, 2] * 4, thinking=reasoning_texts
    )
    assert count_passes(load(table)) == {"router": (4, 8)}


@pytest.mark.parametrize("header", ["seed", "sample_idx", "max_retries", "reviewed", "served_model", "started_at"])
def test_per_trial_column_does_not_split_configs(header):
    table = build_crossed_table(header, ("1", "0"))
    attempts = load(table)
    assert count_passes(attempts) == {"m": (4, 8)}
    assert list(attempts[header].astype(int)) == [1, 0] * 4


@pytest.mark.parametrize("seed", range(10))
def test_random_or_per_task_column_does_not_split_configs(seed):
    rng = np.random.default_rng(seed)
    table = build_crossed_table("seed", range(rng.integers(2, 6)), tasks=30)
    table = table.assign(letter=rng.choice(["A", "B"], len(table), p=[0.8, 0.2]), format=table["id"] % 2)
    assert list(count_passes(load(table))) == ["m"]


def test_settings_and_groups_apply_across_files(tmp_path):
    for name, (temperature, subject) in enumerate([("0", "art"), ("0.0", "law"), ("1", "art")]):
        write_file(tmp_path, f"{name}.csv", f"model,id,correct,temperature,subject\nm,1,1,{temperature},{subject}\n")
    assert list_rows(load(tmp_path), "config", "task_id") == [
        ["m (temperature=0)", "art/1"],
        ["m (temperature=0)", "law/1"],
        ["m (temperature=1)", "art/1"],
    ]
    assert load(build_crossed_table("subject"))["task_id"].nunique() == 8


def test_export_reloads_without_inference(tmp_path):
    table = build_crossed_table("temperature").rename(columns={"model": "config", "id": "task_id", "correct": "passed"})
    extras = {"style": table["temperature"], "model": table["temperature"], "cost": 1, "total_cost": 2, "error": "x"}
    write_csv(table.assign(benchmark="b", trial=[1, 2] * 4, retry=0, **extras), tmp_path / "a.csv")
    attempts = load(tmp_path / "a.csv")
    assert count_passes(attempts) == count_passes(load(attempts, threshold=0.5)) == {"m": (4, 8)}


@pytest.mark.parametrize(
    ("first", "second", "configs"),
    [
        ({"max_retries": 1}, {"max_retries": 9, "extra_body": {"seed": 1}, "apiKey": "k"}, ["toy/small"]),
        ({"extra_body": {"think": False}}, {}, ["toy/small", "toy/small (extra_body.think=False)"]),
        ({"max_tokens": 1}, {"max_tokens": 2}, ["toy/small (max_tokens=1)", "toy/small (max_tokens=2)"]),
        ({"base_url": "http://a.test"}, {"base_url": "http://b.test"}, ["toy/small", "toy/small #2"]),
    ],
)
def test_tool_runs_split_only_by_relevant_settings(tmp_path, first, second, configs):
    for name, settings in enumerate([first, second]):
        write_file(tmp_path, f"{name}.json", build_inspect_log([build_inspect_sample(1)], f"run-{name}", **settings))
    assert sorted(count_passes(load(tmp_path))) == configs


@pytest.mark.parametrize(
    ("models", "configs"), [(["alpha", "beta"], ["alpha", "beta"]), (["m", "m"], ["m (peft=0)", "m (peft=1)"])]
)
def test_lm_eval_separates_runs_in_one_directory(tmp_path, models, configs):
    for n, (name, model) in enumerate(zip(["alpha", "beta"], models, strict=True)):
        time, arguments = f"2026-01-0{n + 1}T10-00-00.1", {"model_args": f"peft={n},max_retries={n}"}
        results = {"results": {}, "configs": {}, "n-shot": {}, "model_name": model, "config": arguments}
        write_file(tmp_path, f"out/{name}_{time}.json", results)
        write_file(tmp_path, f"out/samples_t_{time}.jsonl", [{"doc_id": 0, "resps": [], "filtered_resps": [], "em": n}])
    assert count_passes(load(tmp_path / "out")) == {configs[0]: (0, 1), configs[1]: (1, 1)}


def test_promptfoo_empty_output_is_a_failure(tmp_path):
    empty_result = build_promptfoo_result(
        "d", False, error="No output", failureReason=0, response={}, gradingResult=None
    )
    log = build_promptfoo_log([*map(build_promptfoo_result, "abc"), empty_result])
    assert count_passes(load(write_file(tmp_path, "a.json", log))) == {"toy:small": (3, 4)}


@pytest.mark.parametrize(
    ("text", "passed"),
    [
        ("id,success,correct\n1,true,1\n2,true,0\n", [True, False]),
        ("id,success,score,error\n1,true,1,\n2,true,0,\n3,false,,HTTP 500\n", [True, False]),
        ("id,success,score\n1,true,1\n2,true,0\n3,false,\n", [True, False]),
        ("id,success,score\n1,true,0.7\n2,true,0.2\n3,false,\n", None),
        ("id,result,error\n1,success,\n2,success,\n", None),
        ("id,success,response,expected\n1,true,5,5\n2,true,5,6\n", [True, False]),
        ("id,success,score\n1,true,0.9\n2,false,0.4\n", [True, False]),
        ("id,success,error\n1,true,\n2,false,\n", [True, False]),
        ("id,success,error,mark\n1,true,,1\n2,true,,0\n", None),
    ],
)
def test_success_column_is_distinguished_from_call_status(tmp_path, text, passed):
    path = write_file(tmp_path, "a.csv", text)
    assert list(load(path)["passed"]) == passed if passed else get_suggested_mappings(path)


def test_config_is_named_after_file_without_model_column(tmp_path):
    write_file(tmp_path, "a/results.csv", "idx,pass\n0,1\n")
    write_file(tmp_path, "b/results.jsonl", [{"idx": 0, "grading": {"correct": False}}])
    write_file(
        tmp_path, "c.json", {"meta": {"model": "large"}, "judge": {"model": "j"}, "rows": [{"idx": 0, "pass": 1}]}
    )
    for task in (0, 1):
        write_file(tmp_path, f"d/{task}.json", {"idx": task, "pass": 1, "cost": 2})
    assert count_passes(load(tmp_path)) == {"a/results": (1, 1), "b/results": (0, 1), "large": (1, 1), "d": (2, 2)}
    assert "names its own configs" in get_load_error(tmp_path / "c.json", config="other")


@pytest.mark.parametrize(
    "header",
    [
        "id,gpt-4.1,gpt-4.1-mini",
        "id,gpt-4.1_is_correct,gpt-4.1-mini_is_correct",
        "Question,Correct (gpt-4.1),Correct (gpt-4.1-mini)",
        "题号,gpt-4.1是否正确,gpt-4.1-mini是否正确",
    ],
)
def test_wide_table_with_column_per_config_is_unpivoted(tmp_path, header):
    text = f"{header},is_hard,level\n1,✓,✗,1,2\n2,✓,,0,3\n3,✗,✓,0,1\n合计,2,1,,\n"
    assert count_passes(load(write_file(tmp_path, "a.csv", text))) == {"gpt-4.1": (2, 3), "gpt-4.1-mini": (1, 2)}


def test_wide_table_with_column_per_trial_is_unpivoted(tmp_path):
    assert count_passes(load(write_file(tmp_path, "a.csv", "id,Run 1,Run 2\n1,1,0\n2,1,1\n"))) == {"a": (3, 4)}


def test_wide_table_assigns_measures_per_config(tmp_path):
    text = "id,a pass,a cost,a time (ms),a-b pass,a-b cost,a-b time (ms)\n1,1,0.1,500,0,0.2,1500\n"
    attempts = load(write_file(tmp_path, "a.csv", text))
    assert list_rows(attempts, "config", "cost_usd", "latency_s") == [["a", 0.1, 0.5], ["a-b", 0.2, 1.5]]
    assert "tokens is not used" in format_notes(load(CASES / "wide.csv"))


@pytest.mark.parametrize("header", ["id", "questionId", "unique_id", "idx", "Task", "编号", "序号"])
def test_id_column_takes_precedence_over_question_text(header):
    table = pd.DataFrame({header: [7, 8], "question": ["Why?", "How?"], "correct": True})
    assert list(load(table)["task_id"]) == ["7", "8"]


def test_row_number_is_not_used_as_task_id():
    table = pd.DataFrame({"id": range(4), "model": list("aabb"), "question": list("xyxy"), "correct": True})
    assert list(load(table)["task_id"]) == list("xyxy")
    assert get_suggested_mappings(table.rename(columns={"question": "task"})) == [{"task_id": "task"}]


def test_misaligned_task_ids_raise_with_flag(tmp_path):
    for model, questions in {"a": "xy", "b": "yx"}.items():
        write_file(
            tmp_path, f"{model}.jsonl", [{"idx": n, "query": item, "pass": 1} for n, item in enumerate(questions)]
        )
    [by_text] = get_suggested_mappings(tmp_path)
    assert list(load(tmp_path, columns=by_text)["task_id"]) == list("xyyx")
    assert list(load(tmp_path, columns={"task_id": "idx"})["task_id"]) == list("0101")


def test_errors_use_original_headers(tmp_path):
    assert get_suggested_mappings(CASES / "renamed-columns.jsonl") == [{"passed": "label"}]
    path = write_file(tmp_path, "a.csv", "卷号,模型,判定,输出token\nA1,甲,对,5\nA2,甲,错,很多\n")
    assert get_suggested_mappings(path) == [{"task_id": "卷号", "passed": "判定"}]
    assert "row 3: `输出token` is '很多'" in get_load_error(path, columns=get_suggested_mappings(path)[0])
    assert "row 3: `模型` is empty" in get_load_error(
        write_file(tmp_path, "b.csv", "题号,模型,是否正确\n1,甲,是\n2,,否\n")
    )
    assert "no column '编号'" in get_load_error(path, columns={"task_id": "编号"})
    assert "Did you mean 'task_id'?" in get_load_error(path, columns={"taskid": "卷号"})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        *((name, None, "Git LFS pointer") for name in ("a.jsonl", "a.eval", "a.parquet", "a.csv")),
        ("a.csv", "\n<!DOCTYPE html>\n<html>", "web page"),
        ("a.csv", "question,[toy] Say {{q}}\nWhy?,[PASS] So\n", "promptfoo's CSV"),
    ],
)
def test_error_identifies_placeholder_or_unsupported_file(tmp_path, name, content, cause):
    assert cause in get_load_error(write_file(tmp_path, name, content or (CASES / "lfs-pointer.jsonl").read_bytes()))


def test_errors_list_hidden_files_and_scorers(tmp_path):
    hidden = write_file(tmp_path, "d/.results/a.csv", "id,pass\n1,1\n").parents[1]
    assert "Hidden files and figure sets are skipped, such as .results" in get_load_error(hidden)
    assert "strict-match; exact_match,flexible-extract" in get_load_error(CASES / "lm-eval-filters")


@pytest.mark.parametrize("footer", ["Total,2,1", "a,合计,1", ",Total,1\n,Average,50%", "总计：,,1", "a,合计（2 题）,1"])
def test_footer_totals_are_dropped_with_note(tmp_path, footer):
    attempts = load(write_file(tmp_path, "a.csv", f"model,id,correct\na,1,1\na,2,0\n{footer}\n"))
    assert count_passes(attempts) == {"a": (1, 2)}
    assert "of totals" in format_notes(attempts)


def test_subtotals_are_dropped_and_config_named_average_is_retained(tmp_path):
    text = "model,id,correct\na,1,1\na,Total,1\naverage,1,0\naverage,2,0\naverage,Total,0\n"
    assert count_passes(load(write_file(tmp_path, "a.csv", text))) == {"a": (1, 1), "average": (0, 2)}


def test_latency_column_is_read_or_reported_unused():
    table = pd.DataFrame({"题号": [1], "是否正确": "是"})
    assert load(table.assign(**{"响应时间（ms）": 1500}))["latency_s"][0] == 1.5
    assert "生成时长 is not used" in format_notes(load(table.assign(生成时长=3)))


@pytest.mark.parametrize("variant", ["table", "verdict and score", "inspect", "promptfoo"])
def test_score_is_exported_and_accepts_new_threshold(tmp_path, variant):
    scores = [0.2, 0.6, 1.0]
    name, content = {
        "table": ("a.jsonl", [{"id": n, "reward": score} for n, score in enumerate(scores)]),
        "verdict and score": ("a.jsonl", [{"id": n, "pass": n > 1, "得分": score} for n, score in enumerate(scores)]),
        "inspect": ("a.json", build_inspect_log([build_inspect_sample(n, score) for n, score in enumerate(scores)])),
        "promptfoo": (
            "a.json",
            build_promptfoo_log([build_promptfoo_result(item, item == 1, score=item) for item in scores]),
        ),
    }[variant]
    attempts = load(write_file(tmp_path, name, content), threshold=0.5)
    assert list_rows(attempts, "passed", "score") == [[False, 0.2], [True, 0.6], [True, 1]]
    write_csv(attempts, export := tmp_path / "again.csv")
    pd.testing.assert_frame_equal(load(export)[["passed", "score"]], attempts[["passed", "score"]])
    for source in (export, attempts):
        assert list(load(source, threshold=0.9)["outcome"]) == ["wrong", "wrong", "passed"]


def test_score_is_always_from_0_to_1(tmp_path):
    out_of_ten = load(pd.DataFrame({"id": [1, 2], "pass": [True, True], "score": [9, 3]}), threshold=5)
    assert list(out_of_ten["passed"]) == [True, False]
    assert "score" not in out_of_ten
    write_file(tmp_path, "a.csv", "id,score\n1,0.5\n")
    write_file(tmp_path, "b.csv", "id,pass\n1,yes\n")
    assert list(load(tmp_path, threshold=0.6)["score"]) == [0.5, 1]


def test_boolean_answers_are_not_read_as_verdicts():
    table = pd.DataFrame(
        {"id": [1, 2, 3], "correct": ["true", "false", "false"], "predicted": ["true", "false", "false"]}
    )
    assert get_suggested_mappings(table) == [{"passed": "correct"}, {"reference": "correct"}]
    assert get_load_error(pd.DataFrame({"id": [1, 2], "label": [1, 0], "small": [1, 0], "large": [0, 0]}))


@pytest.mark.parametrize("label", ["Score", "Total correct", "正确数"])
def test_wide_table_ignores_property_column_and_footer(label):
    table = pd.DataFrame({"id": [1, 2, label], "small": [1, 0, 1], "large": [1, 0, 1], "needs_tool": [1, 0, None]})
    assert count_passes(load(table)) == {"small": (1, 2), "large": (1, 2)}


@pytest.mark.parametrize("header", ["attempt", "第几次尝试"])
def test_attempts_that_stop_at_first_pass_are_retries(header):
    rows = [(task, n, n == task % 2 + 1) for task in range(8) for n in range(1, task % 2 + 2)]
    retries = pd.DataFrame(rows[::-1], columns=["task_id", header, "passed"]).assign(config="m")
    assert ecet.estimate(load(retries), "success_rate")["value"].item() == 1
    assert not load(retries.assign(passed=True))["retry"].any()


def test_unreadable_cost_column_leaves_recommendation_unsettled():
    table = (
        build_crossed_table("config", ("a", "b"), tasks=200)
        .drop(columns="model")
        .assign(output_tokens=9, **{"成本（分）": 1})
    )
    answer = ecet.recommend(load(table))
    assert not answer.settled and "成本（分）" in answer.text() and "cheapest" not in str(answer.headline)
    assert ecet.recommend(load(table.drop(columns="成本（分）"))).settled
