"""A production mix, checked against hand-computed means and against a table replicated to the mix's proportions."""

import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.attempts.export import write_csv
from ecet.cli import run_command

MIX = {"easy": 3, "hard": 1}
FAST = {"n_resamples": 50}


@pytest.fixture(name="attempts", scope="module")
def build_attempts():
    """Return 3 configs on 20 easy and 20 hard tasks, with retries, several trials and two benchmarks."""
    designs = [
        ecet.Design("small", first_try=0.5, max_tries=2, calls=2, reasoning_share=0.2),
        ecet.Design("medium", first_try=0.7, tokens_per_call=700),
        ecet.Design("large", first_try=0.8, tokens_per_call=1500, calls=3, reasoning_share=0.5),
    ]
    table = ecet.simulate(designs, 40, 3, world=ecet.World(benchmarks=("forms", "search")), seed=1)
    ranks = table.groupby("task_id")["passed"].mean().rank(method="first")
    return table.assign(segment=np.where(table["task_id"].map(ranks) > 20, "easy", "hard"))


def replicate_easy_tasks(attempts):
    easy = attempts[attempts["segment"] == "easy"]
    return pd.concat([attempts, *(easy.assign(task_id=easy["task_id"] + suffix) for suffix in "ab")])


def build_tickets(easy_count=300, hard_count=300):
    """Return a cheap config that fails 80% of the hard tasks, which are slow, and an expensive one that fails none."""
    is_hard = np.arange(easy_count + hard_count) >= easy_count
    tasks = pd.DataFrame({"task_id": range(len(is_hard)), "segment": np.where(is_hard, "hard", "easy")})
    small = tasks.assign(config="small", passed=~is_hard | (tasks["task_id"] % 5 == 0), cost_usd=1.0 + is_hard)
    table = pd.concat([small, tasks.assign(config="large", passed=True, cost_usd=10.0)], ignore_index=True)
    return table.assign(latency_s=np.where(table["segment"] == "hard", 60, 2))


def test_estimate_equals_hand_computed_weighted_means():
    metrics = ["success_rate", "cost_per_task_usd", "cost_per_success_usd", "latency_p95_s", "latency_p99_s"]
    table = ecet.estimate(build_tickets(), metrics, mix={"easy": 98, "hard": 2}, **FAST)
    assert table.query("config == 'small'")["value"].tolist() == pytest.approx([0.984, 1.02, 1.02 / 0.984, 2, 60])


@pytest.mark.parametrize(
    ("name", "parameters", "columns"),
    [
        ("estimate", FAST, "value"),
        ("estimate", {"by": "segment", "metrics": "ecet_total"} | FAST, "value"),
        ("compare", FAST, "value"),
        ("decompose", {}, "ecet pass_rate pass_cost fail_cost saving_higher_pass_rate"),
        ("hidden_tokens", {}, "ecet_hidden hidden_share"),
        ("by_calls", {}, "share success_rate cumulative_cost_usd"),
        ("variance", {}, "success_sd latency_sd_s cost_sd_usd"),
        ("retry_budget", FAST, "success independent_success ecet"),
        ("pass_at_k", {}, "pass_at_k pass_hat_k"),
        ("characters", {}, "fse pass_rate success"),
        ("latency_by_outcome", {}, "latency_mean_s"),
        ("pick", FAST, "cost success_rate difference saving"),
        ("best_within_budget", FAST, "cost success_rate"),
        ("matrix", FAST, "calls success_rate cost"),
        ("total_cost", {"failure_cost_usd": 2} | FAST, "value"),
        ("cheapest_by_failure_cost", {}, "from_usd cost_usd success_rate"),
        ("break_even", {"baseline": "large"} | FAST, "price_factor"),
    ],
)
def test_mix_equals_replicated_tasks(attempts, name, parameters, columns):
    analyze = getattr(ecet, name)
    actual, expected = analyze(attempts, **parameters, mix=MIX), analyze(replicate_easy_tasks(attempts), **parameters)
    # A percentile is interpolated between neighbouring trials, so it depends slightly on their number.
    is_percentile = actual.get("metric", actual["config"]).str.startswith("latency_p")
    for rows, tolerance in ((is_percentile, 0.1), (~is_percentile, 1e-9)):
        np.testing.assert_allclose(actual[columns.split()][rows], expected[columns.split()][rows], rtol=tolerance)


def test_mix_changes_the_answer_and_is_disclosed():
    assert ecet.recommend(build_tickets(), **FAST).config == "large"
    answer = ecet.recommend(build_tickets(), mix={"easy": 0.98, "hard": 0.02}, monthly_requests=100)
    assert (answer.config, answer.settled) == ("small", True)
    assert (answer.success_rate, answer.money.bill.value) == pytest.approx((0.984, 1224))
    assert "production mix: easy (98%) and hard (2%)" in answer.text()


def test_interval_width_follows_the_stratified_variance():
    """Only the 200 hard tasks vary, so the standard error is their share times sqrt(0.2 * 0.8 / 200)."""
    for share in (0.5, 0.9):
        table = ecet.estimate(build_tickets(2000, 200), "success_rate", mix={"easy": 1 - share, "hard": share})
        assert table["high"][1] - table["low"][1] == pytest.approx(2 * 1.96 * share * (0.16 / 200) ** 0.5, rel=0.05)


def test_zero_weight_excludes_a_segment(attempts):
    actual = ecet.estimate(attempts, "ecet_total", mix={"easy": 1, "hard": 0, "absent": 0}, **FAST)
    expected = ecet.estimate(attempts.query("segment == 'easy'"), "ecet_total", **FAST)
    pd.testing.assert_frame_equal(actual[["value", "n_tasks"]], expected[["value", "n_tasks"]])


@pytest.mark.parametrize(
    ("mix", "message"),
    [
        ({"easy": 1, "hard": 1, "legal": 1}, "'legal' in mix has no tasks"),
        ({"easy": 1}, "no weight for the segment hard"),
        ({"easy": 1, "hard": -1}, "'hard' in mix is not valid"),
        ({"easy": 1, "hard": np.nan}, "'hard' in mix is not valid"),
        ({"easy": 0, "hard": 0}, "sum above 0"),
        ([1, 2], "must map each segment"),
    ],
)
def test_invalid_mix_raises(attempts, mix, message):
    with pytest.raises(ecet.EcetError, match=message):
        ecet.recommend(attempts, mix=mix)


def test_task_with_two_segments_loads_but_cannot_be_weighted(attempts):
    table = ecet.load(attempts.assign(segment=attempts["segment"].mask(attempts["config"] == "small", "easy")))
    with pytest.raises(ecet.EcetError, match="two values of segment"):
        ecet.estimate(table, mix=MIX)


def test_analysis_that_cannot_apply_the_mix_is_unavailable(attempts):
    weighted = ecet.ranked(attempts, mix=MIX)
    without_hard = weighted.query("config != 'small' or segment == 'easy'")
    for analyze in (
        lambda: ecet.interval_coverage(weighted),
        lambda: ecet.repeat_experiment(weighted),
        lambda: ecet.estimate(without_hard, tasks="own"),
        lambda: ecet.compare(without_hard),
        lambda: ecet.ranked(without_hard, "common"),
    ):
        with pytest.raises(ecet.Unavailable, match="mix"):
            analyze()


def test_replayed_race_samples_by_the_mix_and_keeps_it():
    raced = ecet.race(build_tickets(), mix={"easy": 0.98, "hard": 0.02})
    assert 0 < (raced["segment"] == "hard").mean() < 0.05
    assert ecet.recommend(raced).config == "small"


def test_study_mix_applies_to_load_export_and_compare(tmp_path, capsys):
    build_tickets().to_csv(tmp_path / "log.csv", index=False)
    (tmp_path / "study.toml").write_text('[[logs]]\nfile = "log.csv"\n[mix]\neasy = 98\nhard = 2\n')
    write_csv(ecet.load(tmp_path), tmp_path / "export.csv")
    small = ecet.load(tmp_path / "export.csv").query("config == 'small'")
    assert ecet.estimate(small, "success_rate")["value"].item() == pytest.approx(0.984)
    assert ecet.estimate(small, "success_rate", mix={"easy": 1, "hard": 1})["value"].item() == pytest.approx(0.6)

    # Success falls by 20 points on half of the test set, which is 2% of the traffic.
    build_tickets().eval("passed = passed and (config == 'large' or segment == 'easy')").to_csv(tmp_path / "new.csv")
    assert run_command(["compare", str(tmp_path / "log.csv"), str(tmp_path / "new.csv")]) == 1
    assert run_command(["compare", str(tmp_path), str(tmp_path / "new.csv")]) == 0
    assert "production mix" in capsys.readouterr().out


@pytest.mark.parametrize("mix", [None, MIX])
def test_estimate_by_benchmark_equals_estimate_on_a_filtered_copy(attempts, mix):
    table = attempts.assign(cost_usd=attempts["cost_usd"].mask(attempts.index % 13 == 0), input_tokens=np.nan)
    table = table.drop(columns=["cache_read_tokens", "output_tokens", "reasoning_tokens"], errors="ignore")
    grouped = ecet.estimate(table, by="benchmark", mix=mix, **FAST).query("benchmark == 'search'")
    expected = ecet.estimate(table.query("benchmark == 'search'"), mix=mix, **FAST)
    pd.testing.assert_frame_equal(grouped.drop(columns="benchmark").reset_index(drop=True), expected)
