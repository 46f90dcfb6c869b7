"""Third-party files, read in place and compared with their published totals."""

import json

import pytest

from ecet.attempts.audit import audit
from ecet.attempts.loading import list_input_files, load
from support.file_server import serve_directory
from support.logs import get_load_error

INSPECT = {
    "popularity_b.eval": [620, 20],
    "two_epochs.eval": [252, 6],
    "mmlu_one_sample.eval": [153, 3],
    "both_formats.eval": [66, 3],
    "both_formats.json": [66, 3],
    "cancelled.json": [192, 6],
    "arc_sonnet.json": [529, 851],
    "arc_qwen.json": [359, 526],
}


@pytest.mark.parametrize("name", INSPECT)
def test_inspect_token_totals_match_published(public_data, name):
    assert list(load(public_data / "native/inspect" / name)[["input_tokens", "output_tokens"]].sum()) == INSPECT[name]


def test_inspect_log_without_scores_is_rejected(public_data):
    assert "contains no scores" in get_load_error(public_data / "native/inspect/popularity_a.eval")


def test_promptfoo_totals_match_published(public_data):
    attempts = load(public_data / "native/promptfoo")
    assert list(attempts[["config", "task_id", "trial"]].nunique()) == [3, 60, 10]
    totals = attempts[["passed", "input_tokens", "cache_read_tokens", "output_tokens", "reasoning_tokens"]].sum()
    assert list(totals) == [1279, 360_000, 230_400, 1_440_525, 916_115]


def test_lm_eval_and_tau2_samples_match_published(public_data):
    samples = load(public_data / "native/lm-eval")
    assert len(samples) == 10
    assert not {"output_tokens", "cost_usd", "latency_s"} & set(samples)
    path = public_data / "native/tau2/airline_4trials.json"
    attempts, simulations = load(path), json.loads(path.read_bytes())["simulations"]
    assert list(attempts["trial"]) == [1, 2, 3, 4]
    assert sorted(attempts["cost_usd"]) == sorted(simulation["agent_cost"] for simulation in simulations)


@pytest.mark.parametrize(
    ("name", "shape", "totals"),
    [
        ("harbor", (1, 25), {"passed": 7, "input_tokens": 2_811_293, "output_tokens": 294_268, "cost_usd": 21.413165}),
        (
            "swe-bench/gemini-3-pro",
            (1, 8),
            {"passed": 5, "calls": 137, "input_tokens": 797_643, "cache_read_tokens": 492_899}
            | {"output_tokens": 26_006, "cost_usd": 1.020140},
        ),
        (
            "swe-bench/info_for_leaderboard.json",
            (4, 2000),
            {"passed": 1301, "cost_usd": pytest.approx(622.82, abs=0.005)},
        ),
        ("swe-bench", (5, 2008), {"passed": 1306}),
        (
            "evalscope",
            (2, 86),
            {"passed": 86, "input_tokens": 5479, "output_tokens": 68_869, "reasoning_tokens": 42_845},
        ),
    ],
)
def test_run_directory_totals_match_published(public_data, name, shape, totals):
    attempts = load(public_data / "native" / name)
    assert (attempts["config"].nunique(), len(attempts)) == shape
    assert attempts[list(totals)].sum().round(6).to_dict() == totals


@pytest.mark.parametrize(
    ("name", "expected"), [("humaneval-agents", []), ("tau-airline", []), ("prompt-formats", ["missing_tasks"])]
)
def test_audit_has_no_false_positives(public_data, name, expected):
    findings = audit(load(public_data / "logs" / f"{name}.csv.gz"))
    assert [finding.key.removeprefix("data.audit.") for finding in findings] == expected


def test_load_rejects_task_indices_misaligned_across_models(public_data):
    [directory] = public_data.glob("mirror/lchen001/*/*/data/consolidated")
    assert '-p columns "task_id=origin_query"' in get_load_error(directory)
    attempts = load(directory, columns={"task_id": "origin_query"})
    assert list(attempts[["config", "benchmark", "task_id"]].nunique()) == [8, 2, 181]


@pytest.fixture(name="mirror")
def serve_mirror(public_data, tmp_path, monkeypatch):
    with serve_directory(public_data / "mirror") as url:
        monkeypatch.setenv("ECET_MIRROR", url)
        monkeypatch.setenv("ECET_CACHE", str(tmp_path))
        yield


def test_price_reversal_reproduces_each_published_file(mirror):
    attempts = load("price-reversal")
    published = [json.loads(path.read_bytes()) for path in list_input_files("price-reversal")[1:]]
    runs = attempts.groupby(["config", "benchmark"])
    assert len(published) == runs.ngroups == 16
    for file in published:
        run = runs.get_group((file["model_name"], file["dataset_name"]))
        assert [run["passed"].mean(), run["cost_usd"].sum()] == pytest.approx([file["performance"], file["cost"]])
    assert attempts["task_id"].nunique() == 181
    assert attempts[["list_price_input", "list_price_output"]].gt(0).all(axis=None)
    assert "Chen" in attempts.attrs["credit"]
    assert "MiniMax-M2.5: 135 attempts stop at exactly 2,048" in str(audit(attempts)[0])
