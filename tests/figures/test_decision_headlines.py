"""Headlines of the decision figures claim only what the data show, on tables small enough to verify manually."""

import re

import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.figures import plots
from ecet.figures.look import Look
from ecet.localization.catalog import Message
from support.legibility import extract_headline_values, extract_text, find_defects, find_markers

FAST = {"n_resamples": 200}


def build_attempts(n_tasks=100, **configs):
    """Each config is (tasks passed, USD per task, seconds per pass, calls). A failure takes twice as long."""
    task = np.arange(n_tasks)
    frames = []
    for name, (passes, cost, seconds, calls) in configs.items():
        passed = task < passes if isinstance(passes, int) else np.isin(task, passes)
        columns = {"passed": passed, "cost_usd": cost, "latency_s": np.where(passed, 1, 2) * seconds, "calls": calls}
        frames.append(pd.DataFrame({"config": name, "task_id": task.astype(str), **columns}))
    return pd.concat(frames, ignore_index=True)


def draw_plot(plot, attempts, *tables):
    return plot(*tables, Look.of(attempts))


def draw_front(attempts, limit=None, plot=plots.plot_front, **options):
    return draw_plot(plot, attempts, ecet.front_with_intervals(attempts, max_p95_s=limit, **options, **FAST))


ATTEMPTS = build_attempts(
    small=(50, 0.01, 10, 1), medium=(80, 0.02, 20, 2), large=(82, 0.06, 40, 3), quick=(40, 0.03, 1, 4)
)
RACE_SAVINGS = ecet.race_savings(ATTEMPTS, 0.5, **FAST)


@pytest.mark.parametrize(
    ("limit", "expected"),
    [(None, "50% 82% 6.00"), (50, "50% 80% 2.00"), (25, "small 50% $0.0100"), (5, "quick 40% $0.0300")],
)
def test_front_headline_follows_latency_limit(limit, expected):
    assert extract_headline_values(draw_front(ATTEMPTS, limit)) == expected


def test_front_uses_config_marker_and_fills_it_only_on_front():
    chart = draw_front(ATTEMPTS, 50)
    for config, cost, is_filled in (("medium", 0.02, True), ("quick", 0.03, False), ("large", 0.06, False)):
        (marker,), colour = find_markers(chart, cost), chart.look.colours[config]
        assert (marker.get_marker(), marker.get_markeredgecolor()) == (chart.look.markers[config], colour)
        assert marker.get_markerfacecolor() == (colour if is_filled else "white")
    assert "large(p95>50s)" in extract_text(chart)


@pytest.mark.parametrize(
    ("pick", "expected", "label"),
    [("medium", "medium 66.7% large 2", "80%at$0.0200"), ("large", "large 82% $0.0600", "82%at$0.0600")],
)
def test_front_labels_and_circles_pick(pick, expected, label):
    chart = plots.plot_front(ecet.front_with_intervals(ATTEMPTS, **FAST), Look.of(ATTEMPTS), pick=pick)
    assert extract_headline_values(chart) == expected and f"Pick:{pick}{label}" in extract_text(
        chart.edited(title="Ours")
    )
    assert len(find_markers(chart, float(label.partition("$")[2]))) == 2
    with pytest.raises(ecet.EcetError, match="pick names 'huge'"):
        plots.plot_front(ecet.front_with_intervals(ATTEMPTS, **FAST), Look.of(ATTEMPTS), pick="huge")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("dataset", ["logs/price-reversal", "logs/humaneval-agents", "grids/bfcl"])
def test_front_of_public_data_labels_pick_and_front(public_data, dataset, language):
    attempts = ecet.load(public_data / f"{dataset}.csv.gz")
    front, pick = ecet.front_with_intervals(ecet.ranked(attempts), **FAST), ecet.recommend(attempts, **FAST).config
    chart = plots.plot_front(front, Look.of(attempts, language=language), pick=pick)
    assert find_defects(chart) == []
    labels = [text.get_text() for text in chart.axes[0].texts if text.get_visible()]
    assert {*front["config"][front["on_front"]]} - {pick} <= {*labels}
    assert Message("frame.pick", config=pick).text(language) in "".join(labels)


def test_front_draws_zero_cost_as_arrow_on_log_axis():
    chart = draw_front(build_attempts(local=(30, 0.0, 1, 1), small=(70, 0.01, 1, 1), large=(60, 1.0, 1, 1)))
    assert extract_headline_values(chart) == "30% 70% $0.0100"
    assert chart.axes[0].get_xscale() == "log"
    assert "local($0)" in extract_text(chart)
    assert [line.get_marker() for line in chart.axes[0].lines].count("<") == 1


def test_front_reports_unknown_cost_in_caveat():
    chart = draw_front(build_attempts(unpriced=(99, np.nan, 1, 1), small=(50, 0.01, 1, 1), large=(70, 0.02, 1, 1)))
    assert extract_headline_values(chart) == "50% 70% 2.00" and "unknown:unpriced" in extract_text(chart)


def test_front_headline_uses_cost_per_success_unit():
    chart = draw_front(build_attempts(never=(0, 0.01, 1, 1), half=(50, 0.01, 1, 1)), cost="cost_per_success_usd")
    assert "$0.0200 a success" in chart.headline
    assert "never(∞)" in extract_text(chart)


def test_front_includes_all_tied_configs():
    chart = draw_front(build_attempts(one=(50, 0.01, 1, 1), two=(50, 0.01, 1, 1)))
    assert extract_headline_values(chart) == "2 50% $0.0100"
    assert "one" in extract_text(chart) and "two" in extract_text(chart)


@pytest.mark.parametrize("latency_objective", [True, False])
def test_front_headlines_describe_the_drawn_objectives(latency_objective):
    # The most expensive config is on the front only because it is the fastest.
    attempts = build_attempts(small=(50, 0.01, 10, 1), large=(80, 0.02, 20, 1), quick=(40, 0.03, 1, 1))
    front = ecet.front_with_intervals(attempts, latency_objective=latency_objective, **FAST)
    assert extract_headline_values(draw_plot(plots.plot_front_3d, attempts, front)) == "quick"
    chart = draw_plot(plots.plot_front, attempts, front)
    assert extract_headline_values(chart) == "50% 80% 2.00" and "dominated" in chart.alt_sentences[-1]


def test_front_omits_intervals_only_when_points_are_crowded():
    crowded = build_attempts(a=(30, 0.001, 1, 1), b=(90, 0.100, 1, 1), c=(91, 0.101, 1, 1), d=(92, 0.102, 1, 1))
    for attempts, has_intervals in ((ATTEMPTS, True), (crowded, False)):
        chart = draw_front(attempts)
        assert any(line.get_alpha() for line in chart.axes[0].lines) == ("95%" in chart.footer) == has_intervals


def test_pick_figure_omits_dominated_configs_beyond_row_limit():
    chart = plots.plot_pick(ecet.pick(ATTEMPTS, 0.1, **FAST), Look.of(ATTEMPTS, most_rows=3))
    assert [label.get_text() for label in chart.axes[0].get_yticklabels()] == ["small", "medium", "large"]


def test_latency_headline_counts_configs_over_limit():
    curves, by_outcome = ecet.latency_curves(ATTEMPTS), ecet.latency_by_outcome(ATTEMPTS)
    assert extract_headline_values(draw_plot(plots.plot_latency, ATTEMPTS, curves, by_outcome, 30)) == "30 2 4"
    chart = draw_plot(plots.plot_latency, ATTEMPTS, curves, by_outcome, None)
    assert extract_headline_values(chart) == "2.00 quick 80.0 large"
    assert draw_plot(plots.plot_latency_by_outcome, ATTEMPTS, by_outcome).alt.count("2.00×") == 4


def test_latency_by_outcome_headline_gives_ratio_range():
    attempts = ATTEMPTS.assign(latency_s=ATTEMPTS["latency_s"].mask(ATTEMPTS["config"] == "quick", 1))
    chart = draw_plot(plots.plot_latency_by_outcome, attempts, ecet.latency_by_outcome(attempts))
    assert extract_headline_values(chart) == "1.00 2.00"


def test_front_probability_omits_and_counts_zero_rows():
    attempts = build_attempts(**{f"config{number:02}": (90 - number, 0.01 + number, 1, 1) for number in range(12)})
    chart = draw_front(attempts, plot=plots.plot_front_probability)
    assert "8of12" in extract_text(chart) and "config11" not in extract_text(chart)


def test_feasibility_is_undecided_when_interval_contains_limit():
    attempts = build_attempts(safe=(50, 0.01, 1, 1), close=(97, 0.01, 8, 1), slow=(50, 0.01, 20, 1))
    assert extract_headline_values(draw_front(attempts, 10, plots.plot_feasibility)) == "10 1 1 1"


def test_front_probability_counts_certain_and_uncertain_configs():
    attempts = build_attempts(cheap=(60, 0.01, 1, 1), expensive=(range(39, 100), 0.02, 1, 1))
    assert extract_headline_values(draw_front(attempts, plot=plots.plot_front_probability)) == "1 1"
    with pytest.raises(ecet.Unavailable, match="too few tasks"):
        draw_front(attempts[attempts["task_id"] == "50"], plot=plots.plot_front_probability)


@pytest.mark.parametrize(
    ("margin", "pick", "expected"),
    [
        (0.1, None, "medium 66.7% 10"),
        (0.1, "medium", "medium 66.7% 10"),
        (0.03, None, "large 3"),
        (0.1, "large", "large"),
    ],
)
def test_pick_claims_margin_only_when_interval_is_within_it(margin, pick, expected):
    assert (
        extract_headline_values(plots.plot_pick(ecet.pick(ATTEMPTS, margin, **FAST), Look.of(ATTEMPTS).picking(pick)))
        == expected
    )


def test_pick_headline_gives_risk_when_pick_is_not_safe():
    table = ecet.pick(ATTEMPTS, 0.03, **FAST)
    chart, risk = (
        plots.plot_pick(table, Look.of(ATTEMPTS).picking("medium")),
        table.set_index("config")["risk"]["medium"],
    )
    assert extract_headline_values(chart) == f"medium 66.7% {round(100 * risk, 1):g}"
    assert "Pick:medium" in extract_text(chart) and "safe" not in chart.alt.lower()


@pytest.mark.parametrize(
    ("margin", "language", "label", "forbidden"),
    [
        (0.04, "en", "Best guess: medium", r"\b[Pp]ick\b"),
        (0.04, "zh", "暂时推荐：medium", "(?<!暂时)推荐"),
        (0.15, "en", "Pick: medium", "guess|Pick: (?!medium)"),
        (0.15, "zh", "推荐：medium", "暂时|推荐：(?!medium)"),
    ],
)
def test_decision_figures_name_only_the_recommendation(margin, language, label, forbidden):
    answer = ecet.recommend(ATTEMPTS, margin, **FAST)
    style = Look.of(ATTEMPTS, language=language).picking(answer)
    # Each of these figures favours another config by its own criterion.
    evidence_charts = [
        plots.plot_budget(ecet.best_within_budget(ATTEMPTS, 0.1, **FAST), style),
        plots.plot_failure_cost(ecet.cheapest_by_failure_cost(ATTEMPTS), 5, style),
        plots.plot_gate(ecet.gate(ATTEMPTS, max_p95_s=25, **FAST), style),
        plots.plot_race(RACE_SAVINGS, style),
    ]
    caveat = Message(f"choosing.evidence_only.{style.pick_kind}", config="medium").text(language)
    assert all(caveat in chart.alt for chart in evidence_charts)
    for chart in [*evidence_charts, plots.plot_pick(answer.table, style), plots.plot_front(answer.table, style)]:
        assert label.replace(" ", "") in extract_text(chart)
        assert not re.search(f"{forbidden}|safe|adopt|reject|kept|keeps|稳妥|采用|保留", chart.alt), chart.alt


def test_picking_none_clears_pick_and_same_name_keeps_best_guess():
    answer = ecet.recommend(ATTEMPTS, 0.04, **FAST)
    style = Look.of(ATTEMPTS).picking(answer)
    assert plots.plot_front(answer.table, style, pick=answer.config).headline.startswith("The best guess")
    assert "guess" not in plots.plot_front(answer.table, style.picking(None)).alt and style.picking(None).pick is None


def test_pick_figure_states_level_of_answer_intervals():
    answer = ecet.recommend(ATTEMPTS, 0.15, **FAST)
    chart = plots.plot_pick(answer.table, Look.of(ATTEMPTS).picking(answer))
    assert "proven within 15 points" in chart.headline and "one-sided 95%" in chart.alt and "90%" in chart.footer


def test_pick_headline_omits_negligible_saving():
    attempts = build_attempts(first=(80, 1.0, 1, 1), second=(79, 0.998, 1, 1))
    answer = ecet.recommend(attempts, 0.15, **FAST)
    chart = plots.plot_pick(answer.table, Look.of(attempts).picking(answer))
    assert chart.headline.startswith("The pick, second, is the cheapest") and "Provenwithin" not in extract_text(chart)


def test_failure_cost_figure_explains_pick_that_wins_at_no_price():
    attempts = build_attempts(small=(50, 0.01, 1, 1), medium=(79, 0.099, 1, 1), large=(80, 0.1, 1, 1))
    style = Look.of(attempts).picking(ecet.recommend(attempts, 0.15, **FAST))
    chart = plots.plot_failure_cost(ecet.cheapest_by_failure_cost(attempts), None, style)
    assert "medium, never has the lowest" in chart.alt and "within 15 points" in chart.alt


def test_policy_headline_excludes_saving_of_pick():
    attempts = build_attempts(400, small=(318, 0.01, 1, 1), large=(320, 0.1, 1, 1))
    policy, style = ecet.optimize_policy(attempts), Look.of(attempts)
    assert "cuts cost by 90%" in plots.plot_policy(policy, style.picking("large")).headline
    assert "Compared with small alone" in plots.plot_policy(policy, style.picking("small")).headline


def test_pick_figure_omits_margin_under_failure_cost():
    answer = ecet.recommend(ATTEMPTS, failure_cost_usd=0.01, **FAST)
    chart = plots.plot_pick(answer.table, Look.of(ATTEMPTS).picking(answer))
    assert extract_headline_values(chart) == "small $0.0150 $0.0100"
    assert not re.search("(?i)margin|proven", extract_text(chart))


def test_coverage_prints_confidence_of_its_table():
    studies = ecet.interval_coverage(ATTEMPTS.query("config == 'small'"), "success_rate", 20, 5, confidence=0.8, **FAST)
    assert "80%" in draw_plot(plots.plot_coverage, ATTEMPTS, studies).subtitle


def test_repeats_figure_accepts_config_as_highlight():
    chart = draw_plot(plots.plot_repeats, ATTEMPTS, ecet.repeat_experiment(ATTEMPTS, (20, 50), repeats=20))
    assert chart.edited(highlight="medium").headline == chart.headline


def test_pick_marks_configs_over_budget():
    chart = draw_plot(plots.plot_pick, ATTEMPTS, ecet.pick(ATTEMPTS, budget=0.015, **FAST))
    assert extract_headline_values(chart) == "small 50% $0.0100"
    assert extract_text(chart).count("overbudget") == 3


@pytest.mark.parametrize(
    ("budget", "expected"), [(0.05, "$0.0500 medium 80%"), (0.001, "$0.00100 $0.0100"), (None, "large 82% $0.0600")]
)
def test_budget_headline_follows_budget(budget, expected):
    assert (
        extract_headline_values(
            draw_plot(plots.plot_budget, ATTEMPTS, ecet.best_within_budget(ATTEMPTS, budget, **FAST))
        )
        == expected
    )


def test_matrix_names_lost_objectives_and_omits_unknown_column():
    chart = draw_plot(plots.plot_matrix, ATTEMPTS, ecet.matrix(ATTEMPTS, **FAST))
    assert extract_headline_values(chart) == "large" and "cost and p95" in chart.headline
    assert len(chart.axes) == 3


@pytest.mark.parametrize(
    ("agent", "expected"),
    [((90, 0.05, 9, 5), "agent workflow"), ((62, 0.05, 9, 5), "workflow"), ((62, 0.005, 1, 5), "agent")],
)
def test_gate_claims_higher_success_only_when_decided(agent, expected):
    attempts = build_attempts(workflow=(60, 0.01, 2, 1), agent=agent)
    assert extract_headline_values(draw_plot(plots.plot_gate, attempts, ecet.gate(attempts, **FAST))) == expected


@pytest.mark.parametrize("metric", ["success_rate", "cost_per_success_usd"])
def test_plan_headline_gives_required_task_count(metric):
    attempts = build_attempts(one=(60, 0.01, 1, 1), two=(range(35, 100), 0.01, 1, 1))
    plan = ecet.plan(attempts, metric)
    needed = plan["tasks_needed"].item()
    assert extract_headline_values(draw_plot(plots.plot_plan, attempts, plan)) == f"{needed:,.0f} 100"


def test_repeats_headline_gives_both_rules_at_both_sizes():
    repeats = ecet.repeat_experiment(ATTEMPTS, (20, 5000), repeats=20).assign(wrong_share=[0.4, 0.3, 0.2, 0.1])
    assert extract_headline_values(draw_plot(plots.plot_repeats, ATTEMPTS, repeats)) == "20 5,000 40% 20% 30% 10%"


def test_cascade_with_equal_observed_success_is_undecided():
    attempts = build_attempts(small=(70, 0.001, 1, 1), large=(90, 0.1, 1, 1))
    orders = ecet.cascades(attempts, **FAST)
    chart = draw_plot(plots.plot_cascades, attempts, orders)
    assert "cuts cost" in chart.headline and "undecided" in chart.headline
    assert "every failure is recognised" in chart.subtitle and "50 other tasks" in chart.footer
    unproven = draw_plot(plots.plot_cascades, attempts, orders.assign(cost_ratio_high=1.1))
    assert "cuts cost" not in unproven.headline


def test_cascade_over_latency_limit_claims_no_saving():
    attempts = build_attempts(small=(70, 0.001, 1, 1), large=(90, 0.1, 1, 1))
    orders = ecet.cascades(attempts, 10, **FAST)
    assert "cuts cost" in draw_plot(plots.plot_cascades, attempts, orders).headline
    assert (
        extract_headline_values(draw_plot(plots.plot_cascades, attempts, orders.assign(latency_p95_s=12.0)))
        == "12.0 10.0"
    )


@pytest.mark.parametrize(
    ("cost", "expected"), [(0.04, "rival 75% base"), (0.0101, "rival base"), (0.005, "rival 100% base")]
)
def test_break_even_headline_follows_verdict(cost, expected):
    attempts = build_attempts(base=(60, 0.01, 1, 1), rival=(range(40, 100), cost, 1, 1))
    assert (
        extract_headline_values(draw_plot(plots.plot_break_even, attempts, ecet.break_even(attempts, "base", **FAST)))
        == expected
    )


@pytest.mark.parametrize(
    ("pick", "price", "expected"),
    [
        # The medium config costs $0.01 more than the small one for 30 points, and $0.04 less than the large one for 2.
        ("medium", None, "medium $0.0333 $2.00"),
        ("large", None, "large $2.00"),
        ("medium", 5, "large $5.00"),
        ("quick", None, "small large"),
    ],
)
def test_failure_cost_headline_follows_price_then_pick(pick, price, expected):
    chart = plots.plot_failure_cost(ecet.cheapest_by_failure_cost(ATTEMPTS), price, Look.of(ATTEMPTS).picking(pick))
    assert extract_headline_values(chart) == expected
    assert (f"still {pick}" in chart.alt) == (pick not in expected)
