import json

import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.attempts.export import write_csv
from ecet.attempts.loading import load
from ecet.attempts.validation import validate_attempts
from ecet.errors import EcetError
from support.logs import get_load_error, write_file


def build_frame(**columns):
    return pd.DataFrame({"config": "a", "task_id": ["x", "y", "x"], "passed": [True, False, True], **columns})


def test_validate_fills_defaults_and_sets_dtypes():
    table = validate_attempts(build_frame(output_tokens=[1, None, 3], remark=list("pqr")).set_axis([9, 9, 2]))
    assert table.dtypes.astype(str).to_dict() == {
        **dict.fromkeys(["config", "benchmark", "task_id", "outcome", "remark"], "str"),
        **{"trial": "int64", "retry": "int64", "passed": "bool", "output_tokens": "float64"},
    }
    assert table.index.equals(pd.RangeIndex(3))
    assert list(table["trial"]) == [1, 1, 2]
    assert list(table["outcome"]) == ["passed", "wrong", "passed"]
    assert json.loads(json.dumps(table.attrs))["outcome_given"] is False


def test_validate_starts_new_trial_at_each_first_attempt():
    table = validate_attempts(
        pd.DataFrame({"config": "a", "task_id": "x", "retry": [0, 0, 1, 0], "passed": [1, 0, 1, 1]})
    )
    assert list(table["trial"]) == [1, 2, 2, 3]


def test_validate_numbers_trial_labels():
    assert list(validate_attempts(build_frame(trial=["monday", "monday", "tuesday"]))["trial"]) == [1, 1, 2]


def test_results_reflect_in_place_modification(tmp_path):
    table = load("seven-configs")
    passes, fails = (table.index[table["passed"] == verdict] for verdict in (True, False))
    table.loc[[passes[0], fails[-1]], "passed"] = [False, True]
    expected = table.groupby("config")["passed"]
    assert ecet.describe(table)["passed"].tolist() == expected.sum().tolist()
    assert ecet.estimate(table, "success_rate")["value"].tolist() == pytest.approx(expected.mean().tolist())
    write_csv(table, tmp_path / "edited.csv")
    assert load(tmp_path / "edited.csv")["passed"].equals(table["passed"])


def test_validate_distinguishes_large_trial_numbers():
    trials = pd.DataFrame({"config": "a", "task_id": np.repeat(np.arange(3000), 2), "passed": True})
    assert ecet.describe(trials.assign(trial=np.tile([1, 2**52], 3000)))["n_trials"].item() == 6000


@pytest.mark.parametrize(
    ("modify", "cause"),
    [
        (lambda table: pd.concat([table, table]), "duplicate"),
        (lambda table: table.assign(cost_usd=-1.0), "negative"),
        (lambda table: table.assign(task_id="same"), "duplicate"),
        (lambda table: table.drop(columns="passed"), "no column `passed`"),
        (lambda table: table[table["config"] == "nobody"], "no attempts"),
    ],
)
def test_validate_rejects_invalid_modification(modify, cause):
    with pytest.raises(EcetError, match=cause):
        validate_attempts(modify(validate_attempts(build_frame(cost_usd=1.0))))


def test_validate_updates_outcome_after_regrade():
    table = validate_attempts(build_frame(outcome=["passed", "truncated", "passed"]))
    table["passed"] = [False, False, True]
    assert list(validate_attempts(table)["outcome"]) == ["wrong", "truncated", "passed"]


def test_load_does_not_modify_input_frame():
    original = build_frame(latency_ms=["1 ms", "2 ms", "3 ms"], cost_usd=[1.0, 2.0, 3.0], extra=[1, 2, 3])
    before = original.copy()
    table = load(original)
    table.loc[0, ["cost_usd", "extra", "passed"]] = [9.0, 9, False]
    pd.testing.assert_frame_equal(original, before)
    assert original.attrs == {}


@pytest.mark.parametrize("convert", [pd.DataFrame.convert_dtypes, lambda table: table.astype("category")])
def test_load_accepts_nullable_and_categorical_dtypes(convert):
    plain = build_frame(cost_usd=["$1", None, "2"], calls=[1, None, 3])
    pd.testing.assert_frame_equal(load(convert(plain)), load(plain))


def test_validate_fills_missing_simulated_flag_with_false():
    joined = pd.concat([build_frame(simulated=True), build_frame().assign(config="b")])
    assert list(validate_attempts(joined)["simulated"]) == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("header", "valid", "invalid", "cause"),
    [
        ("trial", "1", "1.5", "non-negative integer"),
        ("retry", "0", "1", "no first attempt"),
        ("output_tokens", "1", "-3", "negative"),
        ("cost_usd", "1", "inf", "infinite"),
        ("cost_usd", "1", "€2", "not a number"),
        ("latency_s", "1", "20 ms", "not a number"),
        ("input_tokens,cache_read_tokens,cache_write_tokens", "9,4,5", "9,5,5", "exceeds `input_tokens`"),
        ("output_tokens,reasoning_tokens", "5,5", "5,6", "exceeds `output_tokens`"),
        ("outcome", "passed", "wrong", "contradicts"),
        ("outcome", "passed", "splendid", "Write one of"),
    ],
)
def test_invalid_cell_error_names_file_and_row(tmp_path, header, valid, invalid, cause):
    text = f"My results\nconfig,task_id,passed,{header}\na,1,yes,{valid}\n\na,2,yes,{invalid}\n"
    error = get_load_error(write_file(tmp_path, "runs.csv", text))
    assert error.startswith("runs.csv, row 5: ")
    assert cause in error


def test_duplicate_error_names_both_rows(tmp_path):
    error = get_load_error(write_file(tmp_path, "a.csv", "config,task_id,trial,passed\na,1,1,1\na,2,1,1\na,1,1,0\n"))
    assert "row 4: a duplicate of row 2" in error


@pytest.mark.parametrize(("cell", "cause"), [("maybe", "true or false"), ("", "empty"), ("0.5", "`threshold`")])
def test_load_rejects_invalid_verdict(tmp_path, cell, cause):
    assert cause in get_load_error(write_file(tmp_path, "a.csv", f"config,task_id,passed\na,1,{cell}\n"))


def test_duplicate_detection_matches_pandas():
    rng = np.random.default_rng(0)
    verdicts = set()
    for _ in range(40):
        keys = pd.DataFrame(rng.integers(0, 3, (10, 4)), columns=["config", "benchmark", "task_id", "trial"])
        verdicts.add(duplicated := keys.duplicated().any())
        if duplicated:
            assert f"index {keys.duplicated().argmax()}: a duplicate" in get_load_error(keys.assign(passed=True))
        else:
            assert len(load(keys.assign(passed=True))) == 10
    assert verdicts == {True, False}


@pytest.mark.parametrize("confidence", [[-0.25, None, 3.0, 0.0], ["high", None, "low", "0.5"]])
def test_export_keeps_segment_answer_and_confidence(tmp_path, confidence):
    columns = {"segment": ["a", "a", "7", None], "answer": ["007", None, "None", "-1.50"], "confidence": confidence}
    table = pd.DataFrame({"config": "small", "task_id": range(4), "passed": True, **columns})
    write_csv(ecet.load(table), tmp_path / "attempts.csv")
    pd.testing.assert_frame_equal(ecet.load(tmp_path / "attempts.csv")[list(columns)], table[list(columns)])
