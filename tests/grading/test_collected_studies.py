"""Graders within a collection, against a loopback provider."""

import asyncio

import pytest

import ecet
from ecet.errors import EcetError
from ecet.grading import mathematics, numeric, registry
from support.provider import Provider
from support.studies import read_study_attempts, write_study

INTERVAL_TASK = {"prompt": "Solve x > 5.", "kind": "numeric", "reference": r"(5,\infty)"}


def test_non_numeric_reference_is_refused_before_any_call(tmp_path):
    with Provider() as provider, pytest.raises(EcetError, match=r"tasks\.jsonl.*'math'"):
        ecet.collect(write_study(tmp_path, provider.url, tasks=[INTERVAL_TASK]))
    assert provider.calls == []


def test_stored_study_with_refused_reference_opens_and_is_regraded_as_math(tmp_path, monkeypatch):
    def read_lenient_reference(reference):
        return numeric.find_reference_number(reference)[1]

    with Provider(lambda _: "Answer: 5") as provider:
        path = write_study(tmp_path, provider.url, tasks=[INTERVAL_TASK], trials=2)
        with monkeypatch.context() as patch:
            patch.setitem(registry.GRADERS, "numeric", registry.Grader(read_lenient_reference, numeric.grade_reply, 3))
            assert ecet.collect(path).complete
        assert read_study_attempts(path)["passed"].tolist() == [True, True]

        write_study(tmp_path, provider.url, tasks=[INTERVAL_TASK | {"kind": "math"}], trials=2)
        assert read_study_attempts(path)["passed"].tolist() == [False, False]
        assert ecet.collect(path).complete
        assert len(provider.calls) == 2


def test_math_comparison_runs_outside_event_loop(tmp_path, monkeypatch):
    def record_running_loop(*arguments, submit_job=mathematics.submit_job):
        running_loops.append(asyncio._get_running_loop())
        return submit_job(*arguments)

    running_loops = []
    monkeypatch.setattr(mathematics, "submit_job", record_running_loop)
    with Provider(lambda _: r"\boxed{x > 5}") as provider:
        path = write_study(tmp_path, provider.url, tasks=[INTERVAL_TASK | {"kind": "math"}], trials=1)
        assert ecet.collect(path).complete
    assert read_study_attempts(path)["passed"].tolist() == [True]
    assert set(running_loops) == {None}
