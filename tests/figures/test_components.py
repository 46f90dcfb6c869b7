"""The shared components: style, footer, text layout, scales, rows, labels and export."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.figures import plots
from ecet.figures.chart import Chart
from ecet.figures.export import save
from ecet.figures.labels import label_points
from ecet.figures.look import Look
from ecet.figures.panels import plane
from ecet.figures.phrases import format_estimate, get_estimates
from ecet.figures.rows import Rows
from ecet.figures.scales import PERCENT_SCALE, Scale
from ecet.figures.text_layout import find_name_spans, measure_width, wrap_balanced, wrap_text
from ecet.localization.catalog import Message
from support.figure_cases import ANALYSIS_CASES, simulate_analysis_study
from support.legibility import extract_text, find_defects


@pytest.fixture(name="attempts", scope="module")
def simulate_attempts():
    return simulate_analysis_study(["a", "b", "c"])


def test_forty_configs_have_distinct_colour_and_marker_pairs():
    style = Look.of(ANALYSIS_CASES["forty"]())
    assert len({(style.colours[config], style.markers[config]) for config in style.colours}) == 40


def test_custom_colours_and_order_affect_only_named_configs(attempts):
    default, custom = Look.of(attempts), Look.of(attempts, order=["c"], colours={"a": "teal"})
    assert custom.colours == default.colours | {"a": "#008080"}
    table = pd.DataFrame({"config": ["a", "b", "c"], "value": [np.nan, 1, 2]})
    assert list(default.sort_rows(table, "value")["config"]) == ["b", "c", "a"]
    assert list(custom.sort_rows(table, "value")["config"]) == ["c", "b", "a"]


def test_emphasis_applies_only_when_labels_do_not_fit(attempts):
    style = Look.of(attempts, emphasis=["c"])
    assert style.select_labelled("abc") == ["a", "b", "c"]
    assert style.select_labelled("abc", max_count=2) == ["c"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"colours": {"a": "blurple"}}, "blurple"),
        ({"colours": {"z": "red"}}, "'z'"),
        ({"order": ["z"]}, "order"),
        ({"preset": "poster"}, "wechat"),
        ({"language": "fr"}, "zh"),
    ],
)
def test_look_error_names_invalid_option(attempts, options, expected):
    with pytest.raises(ecet.EcetError, match=expected):
        Look.of(attempts, **options)


def test_footer_contains_dataset_fields(attempts):
    imported = attempts.assign(simulated=False, cost_source="estimate")
    imported.attrs |= {"source": "run.csv", "credit": "Chart: A. Blog"}
    style = Look.of(imported, confidence=0.9)
    footer = Chart(style, "", "").finish(interval="percentile").footer
    expected = (
        "36 tasks from maths and 代码",
        "3 trials",
        "90%",
        "percentile",
        "run.csv",
        "A. Blog",
        "Estimated prices",
    )
    assert [field for field in expected if field not in footer] == []
    small, large = (Chart(style, "", "").finish(pd.DataFrame({"n_tasks": n})).footer for n in ([29, 36], [30]))
    assert "29 to 36 tasks" in small and "rough" in small and "rough" not in large


def test_footer_counts_tasks_of_drawn_table(attempts):
    subset = attempts[attempts["task_id"].isin(attempts["task_id"].unique()[:10])].query("trial == trial.min()")
    tasks, style = subset["task_id"].nunique(), Look.of(attempts)
    outcomes = plots.plot_outcomes(ecet.describe(subset), style)
    for chart in (outcomes, plots.plot_front(ecet.front_with_intervals(subset), style)):
        assert f" {tasks} tasks." in chart.footer and "36" not in chart.footer and "3 trials" not in chart.footer


@pytest.mark.parametrize("language", ["en", "zh"])
def test_full_footer_drops_notes_and_keeps_disclosures(attempts, language):
    style = Look.of(attempts, language=language)
    disclosures = ["simulated", "judged", "reviewed"]
    style = replace(style, source="a long name " * 40, basis=replace(style.basis, marks=disclosures))
    chart = Chart(style, "", "").finish(notes=["A note."])
    assert find_defects(chart) == [] and "A note." in chart.alt and "A note." not in chart.footer
    orange = "".join(text.get_text() for text in chart.texts if text.get_color() == "#a34700")
    assert orange.replace(" ", "") == "".join(
        Message(f"frame.mark.{name}").text(language) for name in disclosures
    ).replace(" ", "")


@pytest.mark.parametrize("max_width", range(50, 200, 13))
def test_wrapping_fits_width_keeps_text_and_respects_chinese_punctuation(max_width):
    text = "每次成功的成本（含推理），共 200 条任务。a_very-long/name@with-no-spaces-at-all 更低：$0.10、$0.20。"
    for lines in (wrap_text(text, max_width, 10), wrap_balanced(text, max_width, 10)):
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
        assert all(measure_width(line, 10) <= max_width for line in lines)
        assert not any(line[0] in "，。、：）条" or line[-1] == "（" for line in lines)


def test_find_name_spans_crosses_lines_and_skips_substrings():
    spans = list(
        find_name_spans(["Retry (GPT-4) beats", "GPT-4 and big", "one"], ["GPT-4", "Retry (GPT-4)", "big one"])
    )
    assert spans == [("Retry (GPT-4)", 0, 0, 13), ("big one", 1, 10, 13), ("big one", 2, 0, 3), ("GPT-4", 1, 0, 5)]


def test_scale_is_logarithmic_only_for_wide_value_range():
    assert Scale.fit_values([0.001, 0.5, np.inf, np.nan]).log
    assert not any(
        scale.log
        for scale in (Scale.fit_values([200, 700]), Scale.fit_values([0, 700]), Scale.fit_values([0.01, 1], "percent"))
    )
    assert Scale.fit_values([10, 20], bounds=[1, 1e9]).high < 100


def test_ticks_are_round_and_sparser_on_short_axis():
    scale = Scale(0.0008, 1.2, "usd", log=True)
    assert list(scale.compute_ticks(170).values()) == ["$0.001", "$0.01", "$0.10", "$1"]
    assert len(scale.compute_ticks(80)) < 4 < len(scale.compute_ticks(600))
    assert list(Scale(-0.11, 0.11, "points").compute_ticks(70).values()) == ["−10", "0", "+10"]


def test_rows_draw_infinite_unbounded_and_unknown_values(attempts):
    table = pd.DataFrame(
        {"config": list("abc"), "value": [5, np.inf, np.nan], "low": [4, 9, np.nan], "high": [np.inf, np.inf, np.nan]}
    )
    chart = Chart(Look.of(attempts), "", "")
    rows = Rows(chart, table["config"], [format_estimate(chart.look, row, "number") for row in get_estimates(table)])
    rows.draw_estimates(table["config"], get_estimates(table))
    rows.x_axis("number", "")
    assert "5.004.00–∞∞9.00–∞unknown" in extract_text(chart.finish())
    arrows = {tuple(line.get_xydata()[0].round(2)) for line in rows.lines if line.get_marker() == ">"}
    assert arrows == {(1, 0.83), (1, 0.5)}


def test_label_points_labels_coincident_points_without_overlap():
    names = [f"model number {number}" for number in range(10)]
    chart = Chart(Look.of(simulate_analysis_study(names, 2, 1)), "", "")
    label_points(plane(chart, PERCENT_SCALE, PERCENT_SCALE, "x", "y"), dict.fromkeys(names, (0.5, 0.5)), {})
    assert find_defects(chart.finish()) == []
    assert extract_text(chart).count("modelnumber") == 10


def test_rows_keep_first_last_and_picked_rows():
    names = [f"m{number:03}" for number in range(300)]
    chart = Chart(Look.of(simulate_analysis_study(names, 1, 1)).picking("m100"), "", "")
    rows = Rows(chart, names)
    shown = [label.get_text() for label in rows.get_yticklabels()]
    assert shown == [*names[:11], "Pick: m100", *names[-3:]] and "15 of 300" in rows.get_ylabel()


def test_task_map_of_20000_tasks_is_small_and_legible(tmp_path):
    attempts = simulate_analysis_study(["a", "b"], 20_000, 1)
    chart = plots.plot_task_map(ecet.per_task(attempts), Look.of(attempts))
    assert find_defects(chart) == []
    assert "100 tasks" in chart.footer
    assert all(path.stat().st_size < 300_000 for path in save(chart, tmp_path / "map"))


def test_task_map_black_fraction_equals_unsolved_share():
    attempts = simulate_analysis_study(["a"], 1000, 1)
    tasks = ecet.per_task(attempts)
    pixels = np.asarray(plots.plot_task_map(tasks, Look.of(attempts)).axes[0].images[0].get_array()).reshape(-1, 4)
    black = pixels[pixels[:, 3] > 0, :3].max(axis=1) < 50
    assert black.mean() == pytest.approx(tasks["never_solved"].mean(), abs=0.01)


SAVE_SCRIPT = """
import sys
from pathlib import Path
from support.figure_cases import ANALYSIS_CASES
import ecet
from ecet.figures import export, plots
from ecet.figures.look import Look

attempts = ANALYSIS_CASES["seven"]()
tables = {plots.plot_task_map: ecet.per_task, plots.plot_characters: ecet.characters, plots.plot_levers: ecet.decompose}
for plot, table in tables.items():
    chart = plot(table(attempts), Look.of(attempts, language="zh"))
    export.save(chart, Path(sys.argv[1], plot.__name__), export.FORMATS)
assert "matplotlib.pyplot" not in sys.modules
"""


def test_save_writes_identical_bytes_across_processes(tmp_path):
    for run in "12":
        env = os.environ | {
            "PYTHONHASHSEED": run,
            "SOURCE_DATE_EPOCH": run,
            "PYTHONPATH": str(Path(__file__).parents[1]),
        }
        command = [sys.executable, "-W", "error::UserWarning", "-c", SAVE_SCRIPT, tmp_path / run]
        subprocess.run(command, env=env, check=True)
    first, second = ({path.name: path.read_bytes() for path in (tmp_path / run).iterdir()} for run in "12")
    assert len(first) == 9
    assert first == second


def test_save_keeps_dots_in_stem_and_restores_rc_params(attempts, tmp_path):
    before = dict(dict.items(matplotlib.rcParams))
    chart = plots.plot_outcomes(ecet.describe(attempts), Look.of(attempts))
    assert [path.name for path in save(chart, tmp_path / "v1.2")] == ["v1.2.png", "v1.2.svg"]
    assert dict(dict.items(matplotlib.rcParams)) == before
    with pytest.raises(ecet.EcetError, match="png, svg, pdf"):
        save(chart, tmp_path / "v1.2", ["gif"])
