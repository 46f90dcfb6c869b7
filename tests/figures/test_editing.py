"""Changes to a finished figure, through `Chart.edited` and through its axes."""

import io

import pytest
from matplotlib.image import imread

import ecet
from ecet.figures import plots
from ecet.figures.export import save
from ecet.figures.look import Look
from support.figure_cases import simulate_analysis_study
from support.figure_set import compute_analysis_inputs, draw_charts
from support.legibility import extract_text, find_defects, find_markers, list_drawn_texts

ATTEMPTS = simulate_analysis_study(["alpha", "beta", "gamma"])


@pytest.fixture(name="outcomes")
def draw_outcomes():
    return plots.plot_outcomes(ecet.describe(ATTEMPTS), Look.of(ATTEMPTS))


def test_edits_accumulate_and_do_not_change_original(outcomes):
    before = extract_text(outcomes)
    chart = outcomes.edited(title="From $1 to $2", source="my blog").edited(hide_labels="beta")
    assert chart.headline == "From $1 to $2" and chart.alt.startswith(chart.headline)
    assert all(
        part in extract_text(chart) for part in ("From$1to$2", "myblog", "alpha")
    ) and "beta" not in extract_text(chart)
    assert find_defects(chart) == [] and extract_text(outcomes) == before


def test_edits_cannot_remove_disclosures(outcomes):
    assert "Simulateddata.Illustrativeprices." in extract_text(outcomes.edited(title="Real", source=""))


def test_edited_rejects_unknown_config(outcomes):
    with pytest.raises(ecet.EcetError, match="highlight names 'delta'"):
        outcomes.edited(highlight=["delta"])


def test_edited_ignores_later_changes_to_table():
    table = ecet.describe(ATTEMPTS)
    chart = plots.plot_outcomes(table, Look.of(ATTEMPTS))
    table.loc[0, "passed"] = 0
    assert extract_text(chart.edited()) == extract_text(chart)


@pytest.fixture(name="charts", scope="module")
def draw_all_charts():
    style = Look.of(ATTEMPTS)
    front = plots.plot_front(ecet.front_with_intervals(ATTEMPTS, n_resamples=50), style)
    return {**draw_charts(compute_analysis_inputs(ATTEMPTS), style), "front": front}


def render_pixels(chart):
    chart.savefig(buffer := io.BytesIO(), format="raw", dpi=40)
    return buffer.getvalue()


def test_every_figure_accepts_title_axis_label_and_annotation(charts):
    for name, original in charts.items():
        chart = original.edited(title="标题")
        chart.axes[0].set_xlabel("从 $1 到 $2")
        chart.axes[0].annotate("注释 $x$", (0.5, 0.5), xycoords="axes fraction")
        artists = list_drawn_texts(chart)
        texts = {text.get_text(): text for text in artists}
        assert {"标题", "从 $1 到 $2", "注释 $x$"} <= set(texts), name
        assert not texts["从 $1 到 $2"].get_parse_math() and not texts["注释 $x$"].get_parse_math()
        assert [defect for defect in find_defects(chart, artists) if "注释" not in defect or "glyph" in defect] == [], (
            name
        )


@pytest.mark.parametrize("name", ["front", "leaderboard", "characters", "pass_at_k", "benchmarks", "task_map"])
def test_edited_applies_highlight_and_hide_labels(charts, name):
    chart = charts[name].edited(title="Ours")
    assert render_pixels(chart.edited(highlight="beta")) != render_pixels(chart) == render_pixels(chart.edited())
    hidden = chart.edited(hide_labels=["beta"])
    assert "beta" in extract_text(chart) and "alpha" in extract_text(hidden)
    assert "beta" not in [text.get_text() for text in list_drawn_texts(hidden)]


def test_ticks_markers_and_labels_follow_new_limits():
    costs = {"alpha": 0.001, "beta": 0.02, "gamma": 0.03}
    attempts = ATTEMPTS.query("retry == 0").assign(cost_usd=lambda table: table["config"].map(costs))
    chart = plots.plot_front(ecet.front_with_intervals(attempts, n_resamples=50), Look.of(attempts))
    axes = chart.edited(title="Ours").axes[0]
    axes.set_xlim(0.015, 0.035)
    assert find_defects(axes.figure) == [] and "alpha" not in extract_text(axes.figure)
    ticks = {label.get_text(): label.get_position()[0] for label in axes.get_xticklabels()}
    assert ticks == pytest.approx({"$0.015": 0.015, "$0.02": 0.02, "$0.025": 0.025, "$0.03": 0.03, "$0.035": 0.035})
    for label in (text for text in axes.texts if text.get_visible()):
        position = axes.transData.transform(find_markers(axes.figure, costs[label.get_text()])[0].get_xydata())[0]
        assert label.get_window_extent().padded(30 * chart.dpi / 72).contains(*position)


def test_tight_bounding_box_equals_page(charts):
    for name in ("front", "leaderboard", "pass_at_k"):
        charts[name].savefig(buffer := io.BytesIO(), format="png", dpi=40, bbox_inches="tight")
        buffer.seek(0)
        assert imread(buffer).shape[1::-1] == pytest.approx(40 * charts[name].get_size_inches(), abs=12)


def test_rows_outside_new_limits_are_hidden(outcomes):
    first, *_, last = (label.get_text() for label in outcomes.axes[0].get_yticklabels())
    value_count = extract_text(outcomes).count("of")
    outcomes.axes[0].set_ylim(1.5, -0.5)
    assert first in extract_text(outcomes) and last not in extract_text(outcomes)
    assert extract_text(outcomes).count("of") == value_count - 1 and find_defects(outcomes) == []


def test_custom_y_label_is_legible(charts):
    for name in ("front", "leaderboard"):
        chart = charts[name].edited()
        chart.axes[0].set_ylabel("A label of ours")
        assert find_defects(chart) == [] and "Alabelofours" in extract_text(chart)


@pytest.mark.parametrize("name", ["front", "leaderboard"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda axes: axes.texts[0].set_visible(False),
        lambda axes: axes.texts[0].set_position((25, -25)),
        lambda axes: axes.spines["bottom"].set_visible(True),
        lambda axes: axes.set_facecolor("pink"),
        lambda axes: axes.figure.set_facecolor("pink"),
    ],
    ids=["hide_label", "move_label", "spine", "axes_colour", "page_colour"],
)
def test_matplotlib_edit_changes_saved_file(charts, name, edit, tmp_path):
    chart = charts[name].edited()
    chart.set_dpi(30)
    before = save(chart, tmp_path / "chart", ["png"])[0].read_bytes()
    edit(chart.axes[0])
    assert save(chart, tmp_path / "chart", ["png"])[0].read_bytes() != before


def test_label_hidden_before_first_draw_stays_hidden(charts):
    chart = charts["front"].edited(title="Ours")
    next(text for text in chart.axes[0].texts if text.get_text() == "beta").set_visible(False)
    assert ["beta" in extract_text(chart) for _ in range(2)] == [False, False] and "alpha" in extract_text(chart)


def test_edit_that_needs_new_layout_raises(outcomes):
    with pytest.raises(ecet.EcetError, match=r"headline.*chart\.edited"):
        outcomes.headline = "Ours"
    with pytest.raises(ecet.EcetError, match=r"set_size_inches.*preset"):
        outcomes.set_size_inches(8, 4)
