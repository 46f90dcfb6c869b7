"""Every figure is legible in both languages, with 1 to 40 configs and on edge-case data."""

import re
from functools import cache

import pytest

import ecet
from ecet.figures import plots
from ecet.figures.chart import Chart
from ecet.figures.look import Look
from ecet.figures.text_layout import get_font_properties
from support.figure_cases import ANALYSIS_CASES, CHINESE_NAME, DECISION_CASES, MARKUP_NAME
from support.figure_set import compute_analysis_inputs, draw_charts, list_decision_builders
from support.legibility import extract_text, find_defects, list_drawn_texts

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# The wechat preset has the narrowest page.
STYLE_OPTIONS = [{}, {"language": "zh", "preset": "wechat"}]
FRONT_FIGURES = {"front", "front_3d", "front_probability", "pick", "budget"}
# The decision figures that must raise Unavailable. All others must be drawn.
UNAVAILABLE = {
    "one": {*FRONT_FIGURES, "matrix", "gate", "failure_cost", "plan", "race", "cascades", "break_even"},
    "all_pass": {"latency_by_outcome", "plan"},
    "none_pass": {*FRONT_FIGURES, "cascades", "break_even", "latency_by_outcome", "plan", "matrix"},
    "one_task": {"latency_by_outcome", "front_probability", "cascades"},
    "none_feasible": {*FRONT_FIGURES, "failure_cost", "repeats", "cascades"},
    "raced": {"repeats", "cascades"},
    "free": {"feasibility"},
}
# In the other cases there is no policy to draw.
POLICY_CASES = {"seven", "forty", "unknown_cost", "unknown_latency", "free"}
FIGURES_THAT_OMIT_CONFIGS = {"budget", "failure_cost", "plan", "repeats", "cascades", "policy"}


@cache
def load_analysis_case(case):
    attempts = ANALYSIS_CASES[case]()
    return attempts, compute_analysis_inputs(attempts)


def select_style_options(case, name):
    """Return both styles for seven configs. In other cases return one, so that each figure and each case has both."""
    return STYLE_OPTIONS if case == "seven" else [STYLE_OPTIONS[sum(f"{case}{name}".encode()) % 2]]


def assert_legible(name, chart):
    """Check `chart` with a single draw, and return its text."""
    texts = list_drawn_texts(chart)
    assert find_defects(chart, texts) == [], name
    assert not re.search(r"\b(nan|inf)\b", " ".join([chart.alt, *(text.get_text() for text in texts)])), name
    assert "nan" not in chart.alt.lower() and chart.alt.startswith(chart.headline), name
    assert not any(text.get_parse_math() for text in texts if text.get_text().count("$") > 1), name
    return extract_text(chart, texts)


@pytest.mark.parametrize(
    ("x", "y", "text", "expected"),
    [(20, 20, "on the headline", "overlap"), (380, 52, "past the right edge", "clipped"), (20, 52, "ก", "missing")],
)
def test_find_defects_detects_each_kind(x, y, text, expected):
    chart = Chart(Look.of(ANALYSIS_CASES["one_task"]()), "A headline", "A subtitle").finish()
    assert find_defects(chart) == []
    chart.text(x, y, text, transform=chart.page_transform, fontproperties=get_font_properties(9))
    assert any(defect.startswith(expected) for defect in find_defects(chart))


@pytest.mark.parametrize("case", ["seven", "forty"])
def test_cases_cover_every_plot_function(case):
    attempts, inputs = load_analysis_case(case)
    decision_plots = {f"plot_{name}" for name in list_decision_builders(attempts, None)}
    assert {plot.__name__ for plot, _ in inputs.values()} | decision_plots == set(plots.__all__)


@pytest.mark.parametrize("case", ANALYSIS_CASES)
def test_analysis_figures_are_legible(case):
    (attempts, inputs), texts = load_analysis_case(case), {}
    for options in reversed(STYLE_OPTIONS):
        selected = {name: value for name, value in inputs.items() if options in select_style_options(case, name)}
        charts = draw_charts(selected, Look.of(attempts, **options))
        texts |= {name: assert_legible(name, chart) for name, chart in charts.items()}
    assert len(texts) >= 6
    if case == "seven":
        assert set(charts) == set(inputs)
        assert [name for name, text in texts.items() if "Simulateddata.Illustrativeprices." not in text] == []


def test_print_preset_draws_config_names_verbatim():
    attempts, inputs = load_analysis_case("seven")
    chart = plots.plot_leaderboard(*inputs["leaderboard"][1], Look.of(attempts, preset="print"))
    text = assert_legible("leaderboard", chart)
    assert all(part in text for part in (MARKUP_NAME.replace(" ", ""), CHINESE_NAME, "Simulateddata.Illustrative"))


@pytest.mark.parametrize("name", ["leaderboard", "decomposition", "hidden_tokens", "paired"])
def test_config_without_usage_is_reported_as_unknown(name):
    attempts, inputs = load_analysis_case("uneven")
    plot, tables = inputs[name]
    chart = plot(*tables, Look.of(attempts))
    assert "silent: unknown" in chart.alt or "No data for silent" in chart.footer


@pytest.mark.parametrize("case", DECISION_CASES)
def test_decision_figures_are_legible(case, subtests):
    attempts, limit_s = DECISION_CASES[case]()
    styles = [Look.of(attempts, **options) for options in STYLE_OPTIONS]
    for name, compute_tables in list_decision_builders(attempts, limit_s).items():
        if name == "policy" and case not in POLICY_CASES:
            continue
        plot = getattr(plots, f"plot_{name}")
        with subtests.test(name):
            if name in UNAVAILABLE.get(case, ()):
                with pytest.raises(ecet.Unavailable):
                    plot(*compute_tables(), styles[0])
                continue
            tables = compute_tables()
            charts = [plot(*tables, styles[STYLE_OPTIONS.index(item)]) for item in select_style_options(case, name)]
            assert len({chart.headline for chart in charts}) == len(charts)
            for text in [assert_legible(name, chart) for chart in charts]:
                if name not in FIGURES_THAT_OMIT_CONFIGS and case != "forty" and not charts[0].look.paused:
                    assert [config for config in styles[0].colours if "".join(config.split()) not in text] == []
