import json
import re
from pathlib import Path

import pandas as pd
import pytest

from ecet.grading.registry import grade
from ecet.grading.reply_text import classify_finish_reason, extract_visible_text
from ecet.study.benchmarks import load_benchmark_tasks


def load_cases(*names):
    files = [Path(__file__).parents[1] / "cases" / name for name in names]
    return [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]


# An infinite loop takes the full time limit; test_sandbox.py runs one with a short limit.
CASES = [case for case in load_cases("grading.jsonl", "grading-more.jsonl") if "while True" not in case["output"]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_grade_matches_labelled_cases(case):
    result = grade(case["kind"], case["output"], case["reference"], case.get("finish_reason", "stop"))
    assert result.passed == (case["expected"] == "pass"), case["why"]


@pytest.mark.parametrize("case", load_cases("grading-hard.jsonl"), ids=lambda case: case["output"][:40])
def test_grade_extracts_answer_from_hard_cases(case):
    kind, reply = case["kind"], case["output"]
    if kind == "exact":
        assert grade(kind, reply, case["reference"]).passed is case["passes"]
    elif case["answer"] is None:
        assert grade(kind, reply, "A" if kind == "choice" else "0").answer is None
    else:
        assert grade(kind, reply, case["answer"]).passed


@pytest.mark.parametrize(
    ("finish_reason", "kind", "outcome"),
    [
        *[(reason, "complete", "passed") for reason in ("stop", "STOP", "end_turn", "completed")],
        *[(reason, "truncated", "truncated") for reason in ("length", "MAX_TOKENS", "model_context_window_exceeded")],
        *[(reason, "refused", "refused") for reason in ("content_filter", "sensitive", "refusal", "SAFETY")],
        *[(reason, "fault", "truncated") for reason in ("network_error", "insufficient_system_resource", "error")],
        ("something_new", "unknown", "truncated"),
        (None, "unknown", "passed"),
    ],
)
def test_correct_answer_passes_only_with_normal_finish_reason(finish_reason, kind, outcome):
    assert classify_finish_reason(finish_reason) == kind
    assert grade("numeric", "Answer: 7", "7", finish_reason).outcome == outcome


@pytest.mark.parametrize(
    ("output", "visible"),
    [
        (None, ""),
        ("    return 1\n", "    return 1\n"),
        ("<think>a</think>\n\n    return 1", "    return 1"),
        ("a</think>b", "b"),
        ("<think>a", ""),
        ("<think>a<think>b</think>c<think>d</think>e", "ce"),
        ("◁think▷a◁/think▷b", "b"),
        ("[THINK]a[/THINK]b", "b"),
        ("Split at '</think>' or `<think>`.", "Split at '</think>' or `<think>`."),
        ('<think>a</think>{"tag": "x</think>y"}', '{"tag": "x</think>y"}'),
        ("It's 5, isn't it?</think>It's 6, as in 'six'.", "It's 6, as in 'six'."),
        ("<think>\n```python\nx\n</think>\n```python\ny\n```", "```python\ny\n```"),
    ],
)
def test_extract_visible_text_removes_thinking(output, visible):
    assert extract_visible_text(output) == visible


@pytest.mark.parametrize(("kind", "references"), [("numeric", ("1", "900")), ("choice", "AJ"), ("exact", ("x", "yz"))])
def test_feedback_is_independent_of_reference(kind, references):
    for reply in ("Answer: 5", "Answer: B", "?"):
        (feedback,) = {grade(kind, reply, reference).feedback for reference in references}
        assert feedback


def test_verdicts_agree_with_gsm8k_labels(public_data):
    answers = pd.read_parquet(public_data / "answers/gsm8k.parquet")
    actual = [grade("numeric", row.output_text, row.reference).passed for row in answers.itertuples()]
    assert (answers.passed == actual).mean() >= 0.998


def test_verdicts_agree_with_mmlu_pro_labels(public_data):
    answers = pd.read_parquet(public_data / "answers/mmlu-pro.parquet")
    actual = answers.output_text.map(lambda reply: grade("choice", reply, "A").answer)
    assert ((actual == answers.reference) == answers.passed).mean() >= 0.97
    # Some of the publisher's letters do not occur in the reply, so no extractor could match them.
    is_in_reply = [bool(re.search(rf"\b{row.prediction}\b", row.output_text)) for row in answers.itertuples()]
    assert (actual == answers.prediction)[is_in_reply].mean() >= 0.97


def test_verdicts_agree_with_humaneval_sample(public_data, tmp_path, monkeypatch):
    monkeypatch.setenv("ECET_CACHE", str(tmp_path))
    references = {
        task.task_id: task.reference for task in load_benchmark_tasks("humaneval", mirror=public_data / "mirror")
    }
    answers = pd.read_parquet(public_data / "answers/humaneval.parquet")
    # Answers to these two run for many seconds. The benchmark grades every answer.
    sample = answers[~answers.task_id.isin(["HumanEval/39", "HumanEval/129"])].sample(300, random_state=0)
    actual = [grade("code", row.solution, references[row.task_id]).passed for row in sample.itertuples()]
    assert actual == sample.passed.tolist()


CODE_TESTS = [{"entry_point": "f", "test": f"assert f() == {value}"} for value in (1, 2)]
F_CALL, G_CALL = '{"name": "f", "arguments": {"城市": 1, "b": 2}}', '{"name": "g"}'


@pytest.mark.parametrize(
    ("kind", "references", "replies", "answer"),
    [
        ("numeric", ["1000", "5"], ["Answer: 1,000", "1000.0", r"\boxed{10^3}", "答：一千元"], "1000"),
        ("numeric", ["0.125", "5"], ["Answer: 12.50%", "12.5 percent"], "12.5%"),
        ("numeric", ["1/3", "5"], ["Answer: 1/3", r"\boxed{\frac{2}{6}}"], "1/3"),
        ("numeric", ["5", "6"], ["Answer: 5 or 6"], None),
        ("choice", "BC", ["b", "(B)", "故选B"], "B"),
        ("choice", "BC", ["Hard to say."], None),
        ("exact", ["Lyon", "Lyon (a city)", "Paris"], ["LYON.", "Answer: **Lyon**", "Answer: Lyon (a city)"], "lyon"),
        ("exact", ["6.25", "(6.25)", "7"], ["(6.25)", "The answer is 6.25. That is all."], "6.25"),
        ("exact", ["Paris"], [" "], None),
        ("exact_strict", ["a B", "Answer: a B", "c"], ["a B\r\n", "Answer: a B", "```\na B\n```"], "a B"),
        ("math", ["0.5", "7"], [r"\boxed{\dfrac12}", "Answer: 0.50", "Answer: x = 2/4", r"\boxed{2^{-1}}"], "1/2"),
        ("math", ["1000", "7"], ["Answer: 1,000", r"\boxed{1000.0}"], "1000"),
        ("math", ["x^2+1", "7"], [r"\boxed{1 + x^2}", "Answer: x² + 1"], "x**2 + 1"),
        ("math", ["1, 2", "7"], [r"\boxed{\{2, 1\}}", "Answer: 1, 2"], "{1, 2}"),
        ("json", [{"a": 1}, {"a": 2}], ['{"b": " x", "a": 1.0}', 'So: {"a":1,"b":"x"}'], '{"a": 1, "b": "x"}'),
        (
            "tool_call",
            [[], G_CALL],
            [f"[{F_CALL}, {G_CALL}]", f"[{G_CALL}, {F_CALL}]"],
            'f({"b": 2, "城市": 1}), g({})',
        ),
        ("code", CODE_TESTS, ["def f(): return 2", "Here:\n```python\ndef f(): return 2\n```"], "def f(): return 2"),
        ("code", CODE_TESTS, ["I cannot."], None),
    ],
)
def test_equal_answers_have_same_text_for_any_reference(kind, references, replies, answer):
    assert {grade(kind, reply, reference).answer for reply in replies for reference in references} == {answer}


def test_long_answers_with_common_prefix_remain_distinct():
    first, second = (grade("exact", "ab" * 500 + suffix, "Paris").answer for suffix in "xy")
    assert first != second
    assert len(first) == len(second) == 200
