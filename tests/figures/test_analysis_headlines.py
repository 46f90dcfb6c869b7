"""Headlines of the analysis figures, on tables small enough to verify manually."""

import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.figures import plots
from ecet.figures.look import Look
from ecet.statistics.metrics import METRICS
from support.legibility import extract_headline_values, extract_text, find_markers


def build_attempts(**configs):
    """Each config is (tasks passed out of 100, tokens in a pass, tokens in a failure)."""
    return pd.DataFrame(
        {"config": name, "task_id": f"{task:03}", "passed": task < passes, "output_tokens": tokens[task >= passes]}
        for name, (passes, *tokens) in configs.items()
        for task in range(100)
    )


def draw_leaderboard(attempts, metric="ecet_total", **options):
    tables = ecet.estimate(attempts, metric), ecet.compare(attempts, metric)
    return plots.plot_leaderboard(*tables, Look.of(attempts, **options))


ARTICLE = build_attempts(X=(90, 500, 2000), Y=(70, 300, 1500))
DECIDED = build_attempts(lean=(90, 100, 100), wordy=(40, 900, 900))


def test_leaderboard_names_leader_that_beats_all_others():
    assert extract_headline_values(draw_leaderboard(DECIDED)) == "lean 111"
    assert extract_headline_values(draw_leaderboard(DECIDED, "success_rate")) == "lean 90%"
    assert extract_headline_values(draw_leaderboard(DECIDED, "success_rate", language="zh")) == "lean 90%"


def test_leaderboard_leader_is_independent_of_row_order():
    assert draw_leaderboard(DECIDED, order=["wordy"]).headline == draw_leaderboard(DECIDED).headline


def test_leaderboard_names_no_leader_with_one_undecided_pair():
    attempts = build_attempts(a=(90, 100, 100), b=(88, 100, 100), c=(40, 900, 900))
    chart = draw_leaderboard(attempts, "success_rate")
    assert extract_headline_values(chart) == "a b"
    assert [find_markers(chart, x)[0].get_markerfacecolor() == "white" for x in (0.9, 0.88, 0.4)] == [
        False,
        True,
        False,
    ]
    assert "不显著" in draw_leaderboard(attempts, language="zh").headline


def test_leaderboard_counts_top_configs_only_if_they_are_undecided():
    attempts = build_attempts(a=(90, 1, 1), b=(89, 1, 1), c=(88, 1, 1), d=(10, 1, 1))
    estimates, pairs = ecet.estimate(attempts, "success_rate"), ecet.compare(attempts, "success_rate")
    assert extract_headline_values(plots.plot_leaderboard(estimates, pairs, Look.of(attempts))) == "3"
    pairs = ecet.against(pairs, "a").assign(verdict=lambda t: np.where(t["config"] == "b", "worse", "undecided"))
    assert extract_headline_values(plots.plot_leaderboard(estimates, pairs, Look.of(attempts))) == "a 2"


def test_leaderboard_names_no_leader_without_comparisons():
    chart = plots.plot_leaderboard(
        ecet.estimate(DECIDED, "fse"), ecet.compare(DECIDED, "fse").iloc[:0], Look.of(DECIDED)
    )
    assert extract_headline_values(chart) == "lean wordy"


def test_leaderboard_names_no_leader_when_pair_contradicts_estimates():
    attempts = build_attempts(a=(10, 1, 1), b=(100, 1, 1), c=(0, 1, 1))
    attempts.loc[(attempts["config"] == "b") & (attempts["task_id"] == "000"), "passed"] = False
    attempts = attempts[(attempts["config"] != "c") | (attempts["task_id"] < "010")]
    tables = ecet.estimate(attempts, "success_rate", tasks="common"), ecet.compare(attempts, "success_rate")
    chart = plots.plot_leaderboard(*tables, Look.of(attempts))
    assert extract_headline_values(chart) == "a b" and "depends" in chart.headline
    assert extract_headline_values(draw_leaderboard(attempts, "success_rate")) == "b 99%"


def test_leaderboard_does_not_claim_lead_of_partial_config():
    attempts = build_attempts(a=(50, 1, 1), b=(49, 1, 1), c=(100, 1, 1))
    attempts = attempts[(attempts["config"] != "c") | (attempts["task_id"] < "010")]
    tables = ecet.estimate(attempts, "success_rate", tasks="own"), ecet.ranking_pairs(attempts, "success_rate")
    assert "100%" not in plots.plot_leaderboard(*tables, Look.of(attempts)).headline


def test_figures_disclose_unequal_task_sets():
    complete = build_attempts(a=(50, 1, 1), b=(49, 1, 1), c=(10, 1, 1))
    partial = complete[(complete["config"] != "c") | (complete["task_id"] < "060")]
    for attempts in (complete, partial):
        style, metric = Look.of(attempts), "success_rate"
        ranking = plots.plot_leaderboard(ecet.estimate(attempts, metric), ecet.ranking_pairs(attempts, metric), style)
        paired = plots.plot_paired(ecet.against(ecet.compare(attempts, metric), "a"), style)
        disclosures = [
            "left out: c." in ranking.footer,
            "60 to 100 tasks" in paired.footer,
            "do not rank them" in plots.plot_outcomes(ecet.describe(attempts), style).alt,
        ]
        assert disclosures == [attempts is partial] * 3


def test_benchmarks_headline_excludes_benchmark_that_leader_did_not_run():
    attempts = build_attempts(a=(100, 1, 1), b=(100, 5, 5)).assign(benchmark=list("pqrs") * 50)
    partial = attempts[(attempts["config"] == "b") | (attempts["benchmark"] != "s")]
    for table, expected in ((attempts, "a"), (partial, "a 3 4")):
        chart = plots.plot_benchmarks(ecet.estimate(table, "ecet_total", by="benchmark"), Look.of(table))
        assert extract_headline_values(chart) == expected


def test_outcomes_headline_names_only_observed_failure_kinds():
    attempts = build_attempts(m=(80, 1, 1)).assign(outcome=["passed"] * 80 + ["wrong"] * 15 + ["truncated"] * 5)
    chart = plots.plot_outcomes(ecet.describe(attempts), Look.of(attempts))
    assert extract_headline_values(chart) == "80% 25%" and "cut off" in chart.headline and "refus" not in chart.headline


def test_leaderboard_qualifies_leader_when_a_value_is_unknown():
    attempts = build_attempts(lean=(90, 100, 100), wordy=(40, 900, 900), silent=(95, np.nan, np.nan))
    assert (
        "measured" in draw_leaderboard(attempts).headline
        and extract_headline_values(draw_leaderboard(attempts)) == "lean 111"
    )


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_has_headline_in_both_languages(metric):
    value = [0.8, 0.2] if METRICS[metric].higher_is_better else [0.2, 0.8]
    rows = pd.DataFrame({"config": ["lean", "wordy"], "metric": metric, "value": value, "n_tasks": 100})
    pairs = rows[:1].assign(other="wordy", low=1.0, high=1.0, verdict="better")
    for language in ("en", "zh"):
        chart = plots.plot_leaderboard(rows.assign(low=0.1, high=0.9), pairs, Look.of(DECIDED, language=language))
        assert chart.headline.startswith("lean ")


def test_leaderboard_rejects_table_with_two_metrics():
    with pytest.raises(ecet.EcetError, match="one metric"):
        draw_leaderboard(DECIDED, ["fse", "ecet_total"])


def test_paired_headline_counts_verdicts():
    attempts = build_attempts(a=(60, 1, 1), b=(61, 1, 1), c=(95, 1, 1), d=(10, 1, 1), e=(5, 1, 1))
    chart = plots.plot_paired(ecet.against(ecet.compare(attempts, "success_rate"), "a"), Look.of(attempts))
    assert extract_headline_values(chart) == "a 1 2 1"


def test_paired_figure_explains_undecided_interval_that_excludes_zero():
    attempts = build_attempts(a=(60, 1, 1), b=(95, 1, 1))
    pairs, style = ecet.against(ecet.compare(attempts, "success_rate"), "a"), Look.of(attempts)
    assert "Holm" not in plots.plot_paired(pairs, style).alt
    assert "Holm" in plots.plot_paired(pairs.assign(verdict="undecided"), style).alt


def test_density_text_describes_length_and_not_quality():
    attempts = DECIDED.assign(reference_chars=300, output_chars=DECIDED["output_tokens"] + np.arange(200) % 7)
    style, pairs = Look.of(attempts), ecet.compare(attempts, "density")
    chart = plots.plot_density(ecet.estimate(attempts, "density"), pairs, style)
    assert extract_headline_values(chart).startswith("lean 2.9")
    assert "not necessarily better" in chart.subtitle
    assert plots.plot_paired(ecet.against(pairs, "wordy"), style).headline.endswith("higher for 1 config")


def test_decomposition_matches_article_example():
    chart = plots.plot_decomposition(ecet.decompose(ARTICLE), Look.of(ARTICLE))
    assert extract_headline_values(chart) == "30.8% 68.2%"
    assert [bar.get_width() for bar in chart.axes[0].patches[-4:]] == pytest.approx([500, 300, 2000 / 9, 4500 / 7])


def test_task_map_counts_tasks_solved_by_all_and_by_none():
    chart = plots.plot_task_map(ecet.per_task(ARTICLE), Look.of(ARTICLE))
    assert extract_headline_values(chart) == "100 70 10"
    without_tokens = ARTICLE.drop(columns="output_tokens")
    assert plots.plot_task_map(ecet.per_task(without_tokens), Look.of(without_tokens)).subtitle.startswith(
        "Success rate"
    )


@pytest.mark.parametrize(
    ("tokens", "expected"), [(900, "cheap 50% expensive 4.50"), (202, "cheap 50% expensive"), (100, "")]
)
def test_price_reversal_is_claimed_only_when_decided(tokens, expected):
    attempts = build_attempts(cheap=(50, tokens, tokens), expensive=(50, 100, 100))
    price = attempts["config"].map({"cheap": 1.0, "expensive": 2.0})
    noise = np.random.default_rng(0).permutation(np.tile([0.5, 1.5], 50))
    cost = price * attempts["output_tokens"] * np.append(noise, np.ones(100)) / 1e6
    attempts = attempts.assign(list_price_input=price, list_price_output=price, cost_usd=cost)
    chart = plots.plot_price_reversal(ecet.price_reversals(attempts), Look.of(attempts))
    assert extract_headline_values(chart) == expected
    assert find_markers(chart, 0.5)[0].get_markerfacecolor() == "white" and find_markers(chart, tokens / 200)


@pytest.mark.parametrize(("later_tokens", "expected"), [(300, "a 100 200"), (100, "")])
def test_task_scope_headline_gives_largest_significant_change(later_tokens, expected):
    attempts = build_attempts(a=(100, 100, 100), b=(100, 50, 50)).query("config == 'a' or task_id < '050'").copy()
    attempts.loc[attempts["task_id"] >= "050", "output_tokens"] = later_tokens
    tables = [ecet.estimate(attempts, "ecet_total", tasks=scope, n_resamples=100) for scope in ("common", "own")]
    assert extract_headline_values(plots.plot_task_scope(*tables, Look.of(attempts))) == expected


def test_leaderboard_gives_range_when_undecided_configs_fill_chart():
    attempts = build_attempts(**{f"c{index}": (90 - index, 1, 1) for index in range(5)}, last=(10, 1, 1))
    chart = draw_leaderboard(attempts, "success_rate", most_rows=4)
    assert extract_headline_values(chart) == "90% 10%" and "last" in extract_text(chart)


def test_retry_figures_are_unavailable_with_one_try():
    table, style = ecet.characters(ARTICLE), Look.of(ARTICLE)
    with pytest.raises(ecet.Unavailable, match="no retries"):
        plots.plot_first_try(table, style)
    with pytest.raises(ecet.Unavailable, match="one try"):
        plots.plot_characters(table, style)


def test_retry_headlines_match_worked_example():
    # Four tasks, passed in both, one, one and neither of two trials.
    passed = [True, True, True, False, False, True, False, False]
    attempts = pd.DataFrame({"config": "m", "task_id": list("aabbccdd"), "trial": [0, 1] * 4, "passed": passed})
    style = Look.of(attempts)
    chart = plots.plot_pass_at_k(ecet.pass_at_k(attempts), style)
    assert extract_headline_values(chart) == "2 m 75% 25%"
    assert chart.axes[0].get_ylim() == chart.axes[1].get_ylim()
    assert extract_headline_values(plots.plot_retry_budget(ecet.retry_budget(attempts), style)) == "2 m 50% 75%"


def test_calls_headline_gives_cost_and_success_share_of_long_trials():
    attempts = build_attempts(m=(85, 1, 1)).assign(calls=[1] * 80 + [5] * 20, cost_usd=[1.0] * 80 + [6.0] * 20)
    chart = plots.plot_calls(ecet.by_calls(attempts), Look.of(attempts))
    assert extract_headline_values(chart) == "1 60% 5.9%"


def test_rank_stability_has_one_row_per_benchmark_beyond_ten_pairs():
    attempts = build_attempts(a=(100, 1, 1), b=(90, 5, 5), c=(50, 9, 9)).assign(benchmark=list("pqrstuvwxy") * 30)
    chart = plots.plot_rank_stability(ecet.rank_stability(attempts), Look.of(attempts))
    assert extract_headline_values(chart) == "1.00 1.00"
    assert extract_text(chart).count("1.00/1.00") == 10
