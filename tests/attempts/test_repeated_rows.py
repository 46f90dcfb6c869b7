"""Columns that vary among the rows of one config and task, in any layout and with any number of repeats."""

import numpy as np
import pandas as pd
import pytest

from ecet.attempts.export import write_csv
from ecet.attempts.loading import load
from support.logs import count_passes, format_notes, get_suggested_mappings, write_file


def build_irregular_table(header, min_repeats=1):
    """Return 30 tasks at two levels, with up to 3 repeats of each. Only the level "base" passes."""
    counts = np.random.default_rng(0).integers(min_repeats, 4, (30, 2))
    rows = [(task, ("base", "rag")[level]) for (task, level), count in np.ndenumerate(counts) for _ in range(count)]
    table = pd.DataFrame(rows, columns=["id", header]).assign(model="m")
    return table.assign(correct=table[header] == "base")


def write_layout(directory, table, header, layout):
    """Return `table` as a source of `load`."""
    if layout == "shuffled":
        return table.sample(frac=1, random_state=0)
    if layout == "numbered":
        return table.assign(trial=table.groupby("id").cumcount())
    if layout == "appended":  # a pilot of the second level on a few tasks
        return pd.concat([table[table["correct"]], table[~table["correct"] & (table["id"] < 8)]])
    for level, rows in table.groupby(header):
        write_file(directory, f"{level}.csv", rows.to_csv(index=False))
    if layout == "directory":
        return directory
    return write_file(directory, "s.toml", '[[logs]]\nfile = "base.csv"\n[[logs]]\nfile = "rag.csv"\n')


@pytest.mark.parametrize(
    ("layout", "min_repeats"), [("shuffled", 1), ("numbered", 0), ("appended", 0), ("directory", 0), ("study", 0)]
)
@pytest.mark.parametrize("header", ["temperature", "retriever", "run_id"])
def test_setting_with_irregular_repeats_is_not_pooled(tmp_path, header, layout, min_repeats):
    source = write_layout(tmp_path, build_irregular_table(header, min_repeats), header, layout)
    columns = None if header == "temperature" else get_suggested_mappings(source)[0]
    attempts = load(source, columns=columns)
    assert sorted(attempts.groupby("config")["passed"].mean()) == [0, 1]


def test_run_labels_in_separate_files_are_not_pooled(tmp_path):
    write_layout(tmp_path, build_irregular_table("run").drop_duplicates(), "run", "directory")
    assert {"config": "model+run"} in get_suggested_mappings(tmp_path)


def test_file_without_column_does_not_hide_setting_of_others(tmp_path):
    write_layout(tmp_path, build_irregular_table("retriever"), "retriever", "directory")
    write_file(tmp_path, "unrelated.csv", "model,id,correct\nm,1,1\n")
    assert {"config": "model+retriever"} in get_suggested_mappings(tmp_path)


def test_study_entries_can_declare_column_as_trials(tmp_path):
    study = write_layout(tmp_path, build_irregular_table("host"), "host", "study")
    study.write_text(study.read_text().replace('.csv"', '.csv"\ncolumns = { trial = "host" }'))
    assert list(count_passes(load(study))) == ["m"]


@pytest.mark.parametrize("rename", [str.lower, str.upper])
def test_routing_columns_are_not_settings_and_survive_merging_and_export(tmp_path, rename):
    table = build_irregular_table("answer")
    table = table.assign(confidence=table["correct"] - 0.5, segment=np.where(table["id"] % 2, "legal", "billing"))
    attempts = load(write_layout(tmp_path, table.rename(columns=rename), rename("answer"), "study"))
    write_csv(attempts, export := tmp_path / "export.csv")
    columns = ["answer", "confidence", "segment"]
    expected = table.sort_values("answer", kind="stable")[columns].to_numpy().tolist()
    for loaded in (attempts, load(export)):
        assert list(count_passes(loaded)) == ["m"]
        assert loaded[columns].to_numpy().tolist() == expected


@pytest.mark.parametrize("layout", ["shuffled", "directory"])
def test_answer_column_that_holds_references_is_renamed(tmp_path, layout):
    table = pd.DataFrame({"model": [*"aabb"], "id": [1, 2] * 2, "answer": [*"xyxy"], "correct": [1, 0, 0, 0]})
    attempts = load(write_layout(tmp_path, table, "model", layout))
    assert "answer" not in attempts and attempts["answer (other)"].count() == 4
    assert "read as the reference" in format_notes(attempts)


def test_long_answers_that_differ_after_truncation_are_not_references():
    replies = [f"{'long ' * 200}{word}" for word in ("right", "wrong")]
    table = pd.DataFrame({"id": 1, "kind": "exact", "output": replies, "reference": replies[0]})
    attempts = load(table)
    assert list(attempts["passed"]) == [True, False] and attempts["answer"].count() == 2


def test_grading_replaces_reference_in_answer_column_with_extracted_answer():
    attempts = load(pd.DataFrame({"id": [1, 2], "response": ["Answer: 5", "Answer: 7"], "answer": ["5", "6"]}))
    assert attempts[["answer", "reference"]].to_numpy().tolist() == [["5", "5"], ["7", "6"]]


@pytest.mark.parametrize("trial_header", ["trial", "seed"])
def test_random_result_column_of_many_trials_is_not_a_setting(tmp_path, trial_header):
    table = pd.MultiIndex.from_product([range(30), range(1, 9)], names=["task_id", trial_header]).to_frame()
    table = table.assign(passed=1, used_tool=np.random.default_rng(0).integers(2, size=len(table)))
    table.to_csv(path := tmp_path / "results.csv", index=False)
    assert len(load(path)) == len(table)


def build_paired_table(header, values):
    return pd.DataFrame({"model": "m", "id": [1, 2, 3] * 2, "correct": 1, header: np.repeat(values, 3)})


@pytest.mark.parametrize("header", ["run_name", "pass_number", "random_state", "system_fingerprint", "cache_hit"])
def test_column_that_identifies_trial_is_not_a_setting(header):
    assert count_passes(load(build_paired_table(header, ["0", "1"]).assign(trial=[1, 1, 1, 2, 2, 2]))) == {"m": (6, 6)}


def test_dates_in_setting_column_are_separate_configs():
    assert load(build_paired_table("model_version", ["2024-05-13", "2024-08-06"]))["config"].nunique() == 2


def test_ids_that_restart_in_each_segment_are_not_pooled():
    table = build_paired_table("segment", ["legal", "billing"])
    attempts = load(table, columns=get_suggested_mappings(table)[1])
    assert attempts.groupby("segment")["task_id"].nunique().to_dict() == {"billing": 3, "legal": 3}
    assert attempts["task_id"].nunique() == 6
