"""A fast, seeded subset of tests/benchmarks/calibration.py."""

import numpy as np
import pandas as pd
import pytest

import ecet
from support import known_truth
from support.known_truth import compute_paired_intervals, sample_studies, simulate_population


def measure_coverage_by_method(population, metric, task_count):
    studies = ecet.interval_coverage(population, metric, task_count, 300, n_resamples=500)
    return studies.groupby("method")["covers"].mean()


@pytest.mark.parametrize(("task_count", "min_coverage"), [(20, 0.925), (60, 0.94)])
def test_cost_per_success_coverage_on_simulated_tasks(task_count, min_coverage):
    coverage = measure_coverage_by_method(simulate_population(), "cost_per_success_usd", task_count)
    assert min_coverage <= coverage["auto"] <= 0.975 and coverage["percentile"] < coverage["auto"]


@pytest.mark.parametrize(("task_count", "min_coverage"), [(20, 0.88), (60, 0.94)])
def test_cost_per_success_coverage_on_heavy_tailed_log(public_data, task_count, min_coverage):
    population = ecet.load(public_data / "logs/humaneval-agents.csv.gz")
    assert min_coverage <= measure_coverage_by_method(population, "cost_per_success_usd", task_count)["auto"] <= 0.975


@pytest.mark.parametrize("metric", ["success_rate", "latency_p95_s"])
def test_coverage_with_repeated_trials(metric):
    population = simulate_population((0.05, 0.5, 0.95), 10, n_tasks=600)
    assert measure_coverage_by_method(population, metric, 20)["auto"] >= 0.94


@pytest.mark.parametrize("metric", ["success_rate", "cost_per_success_usd", "latency_p50_s"])
def test_batched_paired_intervals_match_compare(metric):
    studies = sample_studies(simulate_population((0.7, 0.6), 2, n_tasks=100), 30, 3)
    rows = pd.concat(table.assign(study=table["config"], config=config) for config, table in studies.items())
    expected = pd.concat(ecet.compare(study, metric) for _, study in rows.groupby("study"))
    columns = ["value", "low", "high", "p_value"]
    np.testing.assert_allclose(compute_paired_intervals(*studies.values(), metric)[columns], expected[columns])


def test_paired_difference_coverage():
    population = simulate_population((0.9, 0.95))
    truth = -np.diff(population.groupby("config")["passed"].mean()).item()
    intervals = compute_paired_intervals(*sample_studies(population, 20, 500).values(), "success_rate")
    assert known_truth.measure_coverage(intervals, truth) >= 0.94


def test_false_winner_rate_among_identical_configs():
    assert known_truth.measure_false_winner_rate(60, 3, 100, ["success_rate", "cost_per_success_usd"]).max() <= 0.06


def test_twofold_cost_ratio_is_decided_among_24_configs():
    assert known_truth.measure_twofold_detection_rate(5) == 1


def test_false_non_inferiority_rate_at_margin():
    assert known_truth.measure_false_non_inferiority_rate(0.7, 100, 1, 1000) <= 0.04


@pytest.mark.parametrize(("metric", "trials"), [("success_rate", 1), ("success_rate", 5), ("cost_per_success_usd", 1)])
def test_planned_task_count_achieves_power(metric, trials):
    _, power = known_truth.measure_planned_power(simulate_population((0.7, 0.58), trials), metric, 800)
    assert power == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize(
    ("options", "pattern"),
    [({"metric": "ecet_total"}, "output_tokens"), ({"metric": ["fse"]}, "metric"), ({"n_tasks": 0}, "n_tasks")],
)
def test_interval_coverage_rejects_invalid_option(options, pattern):
    with pytest.raises(ecet.EcetError, match=pattern):
        ecet.interval_coverage(simulate_population(n_tasks=10)[["config", "task_id", "passed", "cost_usd"]], **options)
