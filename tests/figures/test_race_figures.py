"""`plot_race`, and the other figures on a raced table."""

import re

import pandas as pd
import pytest

import ecet
from ecet.figures import plots
from ecet.figures.look import Look
from ecet.localization.catalog import format_value
from support.figure_set import compute_analysis_inputs, draw_charts
from support.legibility import extract_text, find_defects

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def build_attempts(**configs):
    """Each config is (task count, n such that every nth task fails, cost per task)."""
    return pd.DataFrame(
        {"config": name, "task_id": task, "passed": task % period > 0, "cost_usd": cost, "output_tokens": 100 * cost}
        for name, (task_count, period, cost) in configs.items()
        for task in range(task_count)
    )


FULL = build_attempts(small=(400, 10, 1), large=(400, 10, 5), tiny=(400, 2, 0.5))
RACED = build_attempts(small=(200, 10, 1), large=(100, 10, 5), tiny=(10, 2, 0.25))
RACED["grid_trials"] = 400
LANGUAGES = pytest.mark.parametrize("language", ["en", "zh"])


@LANGUAGES
def test_replayed_race_headline_gives_pick_and_cost_share(language):
    chart = plots.plot_race(ecet.race_savings(FULL), Look.of(FULL, language=language))
    share = ecet.race(FULL)["cost_usd"].sum() / 2600
    assert share < 1 and all(part in chart.headline for part in ("small", format_value(share, "percent"), "$2,600"))
    assert "large" not in chart.headline


@LANGUAGES
def test_race_headline_names_both_picks_when_they_differ(language):
    savings = ecet.race_savings(FULL).assign(grid_picked=lambda table: table["config"] == "large")
    chart = plots.plot_race(savings, Look.of(FULL, language=language))
    assert "small" in chart.headline and "large" in chart.headline and find_defects(chart) == []


@pytest.mark.parametrize(("language", "estimated"), [("en", "estimated"), ("zh", "估算")])
def test_raced_table_headline_marks_grid_cost_as_estimated(language, estimated):
    savings, style = ecet.race_savings(RACED), Look.of(RACED, language=language)
    headlines = {plots.plot_race(savings.assign(finished=finished), style).headline for finished in (True, False)}
    assert len(headlines) == 2
    assert all(part in headline for part in ("small", "28.1%", "$2,500", estimated) for headline in headlines)


def test_race_totals_exclude_known_configs():
    chart = plots.plot_race(ecet.race_savings(FULL, known=["small", "tiny"]), Look.of(FULL))
    trial_count = (ecet.race(FULL, known=["small", "tiny"])["config"] == "large").sum()
    assert "$2,000" in chart.headline and f"{trial_count} of 400 trials" in chart.subtitle
    assert chart.alt.count("already known") == 2 and find_defects(chart) == []


def test_race_uses_tokens_when_cost_is_unknown():
    tokens = FULL.drop(columns="cost_usd")
    chart = plots.plot_race(ecet.race_savings(tokens), Look.of(tokens))
    assert "260,000 tokens" in chart.headline and "$" not in extract_text(chart)


def test_leaderboard_omits_paused_config_unless_highlighted():
    metric = "cost_per_success_usd"
    chart = plots.plot_leaderboard(ecet.estimate(RACED, metric), ecet.ranking_pairs(RACED, metric), Look.of(RACED))
    assert chart.headline.startswith("small") and "finalists" in chart.headline and "tiny" not in extract_text(chart)
    assert "1 config that the race paused within 10 tasks" in chart.alt and "100 to 200 tasks" in chart.footer
    chart = chart.edited(highlight="tiny")
    assert chart.headline.startswith("tiny") and "10 tasks" in chart.headline and "Left out" not in chart.alt
    assert re.findall(r"(\d+) tasks\.", chart.alt) == ["10", "200", "100"]


def test_latency_and_paired_figures_omit_paused_config_unless_it_is_reference():
    attempts = RACED.assign(latency_s=RACED["cost_usd"])
    style, pairs = Look.of(attempts), ecet.compare(attempts, "success_rate", n_resamples=100)
    latency = plots.plot_latency(ecet.latency_curves(attempts), ecet.latency_by_outcome(attempts), None, style)
    for chart in (latency, plots.plot_paired(ecet.against(pairs, "small"), style)):
        assert "tiny" not in chart.alt and "large" in chart.alt and "finalists" in chart.headline
    assert "Left out" not in plots.plot_paired(ecet.against(pairs, "tiny"), style).alt


def test_task_map_leaves_unobserved_cells_transparent():
    chart = plots.plot_task_map(ecet.per_task(RACED), Look.of(RACED))
    is_opaque = chart.axes[0].images[0].get_array()[..., 3] > 0
    assert set(is_opaque.sum(axis=1)) == {0, 10, 100, 200}
    assert all(number in chart.headline for number in ("200", "176", "20 "))


def test_raced_figures_are_legible_and_disclose_race():
    raced = ecet.race(ecet.seven_configs(100), max_p95_s=600)
    inputs = compute_analysis_inputs(raced)
    del inputs["coverage"]  # It uses the rows of one config, which are not raced.
    for language, disclosure in (("en", "Raced"), ("zh", "竞赛采样")):
        charts = draw_charts(inputs, Look.of(raced, language=language))
        assert len(charts) > 15
        for name, chart in charts.items():
            assert find_defects(chart) == [] and disclosure in chart.footer, (name, language)
