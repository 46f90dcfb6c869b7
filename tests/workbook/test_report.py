"""Complete runs in real kernels, and the report in a real browser."""

import json
import os
import re
import shutil
from base64 import b64decode
from io import BytesIO
from zipfile import ZipFile

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from nbformat.v4 import new_code_cell
from playwright.sync_api import sync_playwright

import ecet
from ecet.files import BUNDLED_DATA_DIRECTORY
from ecet.workbook.publishing import hash_file
from ecet.workbook.report import read_outputs
from support.answer_truth import build_exact_attempts
from support.command import build_parameter_flags, read_files, run_module_in_subprocess
from support.notebooks import CHINESE, NOTEBOOK_PATHS, copy_cells, read_code_cells, write_notebook
from support.policy_tables import simulate_segments

SCRIPT_NAME = "<script>alert(1)</script> $x$"
MARKUP_NAME = "=a_b|*c* [d](e)"
PARAMETERS = {
    "rename": json.dumps({"E-large-low": SCRIPT_NAME, "D-medium-high": MARKUP_NAME}),
    "language": "zh",
    "prices": json.dumps({"A-small-low": 0.5}),
    "edits": json.dumps({"02_levers": {"title": "我的标题", "highlight": "D-medium-high", "source": "我的来源"}}),
}


@pytest.fixture(name="out", scope="module")
def run_seven_configs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("run")
    flags = build_parameter_flags(**PARAMETERS)
    process = run_module_in_subprocess("ecet", "run", "seven-configs", *flags, cwd=directory)
    assert process.returncode == 0, process.stderr
    assert all(map(CHINESE.search, process.stdout.splitlines()))
    return directory / "figures" / "seven-configs"


@pytest.fixture(name="browser", scope="module")
def start_browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(name="merged_notebook", scope="module")
def write_merged_notebook(tmp_path_factory):
    """Return a directory with the cells of all notebooks in one, so that a run starts only one kernel."""
    cells = [cell for number in NOTEBOOK_PATHS for cell in read_code_cells(number).values()]
    parameters = "\n".join(cell.source for cell in cells if cell.id == "parameters")
    cells = [new_code_cell(cell.source, metadata=cell.metadata) for cell in cells if cell.id != "parameters"]
    return write_notebook(tmp_path_factory.mktemp("merged"), *cells, parameters=parameters)


def list_figures(directory):
    return {path.stem for path in directory.glob("*.png")}


def simulate_costs(config_count):
    """Return simulated attempts with costs only, and without the `simulated` column."""
    designs = [
        ecet.Design(f"model {n}", 0.3 + 0.6 * n / config_count, tokens_per_call=50 + 9 * n) for n in range(config_count)
    ]
    return ecet.simulate(designs, 60)[["config", "task_id", "passed", "cost_usd"]]


def test_every_figure_has_svg_and_csv(out):
    assert {"02_leaderboard", "05_front", "05_pick"} < list_figures(out)
    for name in list_figures(out):
        assert (out / f"{name}.svg").is_file()
        assert pd.read_csv(out / f"{name}.csv")["marks"].str.contains("Simulated").all()


def test_edits_request_and_change_optional_figure(out):
    svg = (out / "02_levers.svg").read_text("utf-8")
    assert "我的标题" in svg and "我的来源" in svg and "02_task_map" not in list_figures(out)


def test_every_figure_labels_unsettled_answer_as_best_guess(out):
    paths = out.glob("notebooks/*.ipynb")
    alt_texts = [item.content["alt"] for path in paths for item in read_outputs(path) if item.kind == "figure"]
    assert sum(f"暂时推荐：{MARKUP_NAME}" in text for text in alt_texts) > 5
    assert [text for text in alt_texts if re.search("(?<!暂时)推荐|稳妥|保留|采用", text)] == []
    assert pd.read_csv(out / "05_pick.csv").query("picked")["config"].item() == f"'{MARKUP_NAME}"


def test_price_change_that_changes_pick_leads_brief_and_report(tmp_path, save_csv):
    source = save_csv(build_exact_attempts(400, cheap=(0.9, 0.01), costly=(0.9, 0.05)))
    notebooks, sentence = (
        copy_cells(tmp_path, "06", "setup", "answer"),
        "The new prices change the answer from cheap to costly.",
    )
    result = ecet.run(source, tmp_path / "out", notebooks=notebooks, prices={"costly": 0.1})
    assert str(result).startswith(sentence)
    for name in ("brief.md", "report.md", "report.html"):
        text = (result.out / name).read_text("utf-8")
        assert text.index(sentence) < text.index("Pick costly")


def test_brief_mentions_a_policy_that_costs_less_than_the_pick(tmp_path, save_csv):
    cells = [cell for number in ("06", "07") for cell in read_code_cells(number).values()]
    parameters = "\n".join(cell.source for cell in cells if cell.id == "parameters")
    cells = [new_code_cell(cell.source) for cell in cells if cell.id in ("setup", "answer", "routes")]
    notebooks = write_notebook(tmp_path, *cells, parameters=parameters)
    out = ecet.run(save_csv(simulate_segments()), tmp_path / "out", notebooks=notebooks).out
    policy = ecet.Policy.from_json((out / "07_routes.json").read_bytes())
    assert f"A routing policy would cost {policy.saving:.1%} less than large" in (out / "brief.md").read_text("utf-8")


def test_chinese_run_translates_notebooks(out):
    paths = list(out.glob("notebooks/*.ipynb"))
    assert len(paths) == 7
    for path in paths:
        prose = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "markdown"]
        assert prose and all(CHINESE.search("".join(cell["source"])) for cell in prose)
        assert b"skip-execution" not in path.read_bytes()


def test_tables_equal_estimates_at_new_prices(out):
    actual = pd.read_csv(out / "tables" / "04_estimates.csv").query("metric == 'cost_per_success_usd'")
    expected = ecet.estimate(ecet.reprice(ecet.load("seven-configs"), {"A-small-low": 0.5}), "cost_per_success_usd")
    assert sorted(actual["high"]) == pytest.approx(sorted(expected["high"]))
    assert f"'{MARKUP_NAME}" in set(actual["config"])
    assert "A-small-low 的成本已按 prices" in (out / "report.md").read_text("utf-8")


def test_manifest_records_inputs_parameters_and_files(out):
    manifest = json.loads((out / "manifest.json").read_bytes())
    source_hash = hash_file(BUNDLED_DATA_DIRECTORY / "seven-configs/attempts.csv.gz")
    assert {"name": "attempts.csv.gz", "sha256": source_hash} in manifest["inputs"]
    assert (manifest["ecet_manifest"], manifest["source"]) == (1, "seven-configs")
    assert (manifest["seed"], manifest["parameters"]["max_p95_s"]) == (0, 600)
    assert manifest["versions"]["pandas"] == pd.__version__
    assert set(manifest["files"]) == set(read_files(out)) - {"manifest.json"}


def test_second_run_writes_same_bytes(out, tmp_path):
    first, second = read_files(out), read_files(ecet.run("seven-configs", tmp_path, **PARAMETERS).out)
    assert first.keys() == second.keys() and [name for name in first if first[name] != second[name]] == []


def test_markdown_escapes_config_names(out):
    text = (out / "report.md").read_text("utf-8")
    html = MarkdownIt("commonmark", {"html": True}).enable("table").render(text)
    assert "<script" not in html and "<em>" not in html and f"<td>{MARKUP_NAME}</td>" in html
    assert all(link.startswith("tables/") for link in re.findall('<a href="([^"]*)', html))
    assert not re.search(r"(?<!\\)\$", text)
    assert set(re.findall(r'<img src="(\w+)\.png"', html)) == list_figures(out)


@pytest.mark.parametrize("width", [390, 1280])
def test_report_is_self_contained_and_fits_viewport(out, browser, tmp_path, width):
    url = f"file://{shutil.copy(out / 'report.html', tmp_path)}"
    page = browser.new_page(viewport={"width": width, "height": 664})
    requests, dialogs = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: dialogs.append(dialog.dismiss()))
    page.goto(url)
    assert [request for request in requests if not request.startswith("data:")] == [url]
    assert not dialogs and not page.locator("script").count()

    answer = page.locator("#recommendation")
    box, text = answer.bounding_box(), answer.inner_text()
    assert box["y"] + box["height"] < 664
    assert all(part in text for part in (f"暂时推荐 {MARKUP_NAME}：", SCRIPT_NAME, "成本低 52", "尚未确定", "合成"))
    assert 1 <= page.locator("img:visible").count() <= 5 and not page.locator("table:visible").count()
    assert page.locator("nav").bounding_box()["y"] < 700

    page.emulate_media(media="print")
    assert page.evaluate("[...document.querySelectorAll('img, td, #method')].every(node => node.checkVisibility())")
    page.emulate_media(media="screen")
    for link in page.locator("nav a").all():
        link.click()
        assert page.locator(":target").is_visible()
    assert not page.locator("details:not([open])").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.querySelectorAll('table, td')].every(n => n.scrollWidth <= n.clientWidth + 1)")
    images = page.evaluate("[...document.images].map(image => [image.naturalWidth > 0, image.alt.length > 20])")
    assert images == [[True, True]] * len(list_figures(out))
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"]

    picked_row = page.locator("[id='04_bootstrap_ci'] .picked").first
    assert picked_row.locator("th").inner_text() == f"暂时推荐：{MARKUP_NAME}"
    labels = picked_row.locator("td").evaluate_all("cells => cells.map(cell => cell.dataset.label)")
    assert labels[:2] == ["每次成功的成本", "成功率"]
    with page.expect_download() as download:
        page.get_by_text("04_estimates.csv").click()
    assert download.value.path().read_bytes() == (out / "tables/04_estimates.csv").read_bytes()


def read_embedded_files(report_path):
    """Return the content of each download link by file name, with ZIP archives extracted."""
    links = re.findall('<a download="([^"]+)" href="data:[^,]*,([^"]+)"', report_path.read_text("utf-8"))
    files = [(name.removesuffix(".zip"), name.endswith(".zip"), b64decode(data)) for name, data in links]
    return [(name, ZipFile(BytesIO(content)).read(name) if is_zip else content) for name, is_zip, content in files]


def test_report_embeds_every_figure_and_table_file(out):
    paths = [*out.glob("*.svg"), *out.rglob("*.csv")]
    embedded = read_embedded_files(out / "report.html")
    assert sorted(file for file in embedded if not file[0].endswith(".png")) == sorted(
        (path.name, path.read_bytes()) for path in paths
    )
    assert {name for name, content in embedded if content.startswith(b"\x89PNG")} == {
        path.name for path in out.glob("*.png")
    }


def test_default_run_on_costs_writes_brief_and_only_relevant_figures(tmp_path, save_csv, merged_notebook):
    result = ecet.run(save_csv(simulate_costs(25)), out := tmp_path / "out", notebooks=merged_notebook, n_resamples=200)
    expected = "02_leaderboard 02_decomposition 03_success 04_paired_success 05_front 05_pick 06_failure_cost"
    assert list_figures(out) == set(expected.split())
    brief, report = ((out / name).read_text("utf-8") for name in ("brief.md", "report.md"))
    assert ecet.recommend(simulate_costs(25), n_resamples=200).config in brief.splitlines()[2]
    assert len(brief.split()) < 500 and 1 <= brief.count("![") <= 5 and report.startswith(brief)
    assert len(re.findall("Skipped|Missing", report)) == str(result).count("Skipped") == 1
    prose = re.sub(r"01._mine|!?\[.*\]\(.*\)", "", report)
    assert not re.findall(r"\w+\\_\w+|(?i:within the limit|feasible)", prose)
    assert len(report.replace("|", "").split()) < 3000 and (out / "report.html").stat().st_size < 2e6


def test_figures_all_draws_optional_figures_and_omits_lessons_from_report(tmp_path, save_csv, merged_notebook):
    source = save_csv(simulate_costs(4))
    out = ecet.run(source, tmp_path / "out", notebooks=merged_notebook, n_resamples=200, figures="all").out
    assert {"02_task_map", "04_coverage", "06_race", "06_cascades", "06_repeated_experiment"} < list_figures(out)
    for name in ("report.html", "report.md"):
        assert not re.search("D-medium-high|imulat|invented", (out / name).read_text("utf-8"))
    assert "06_race" not in (out / "brief.md").read_text("utf-8")
    assert "D-medium-high" in (out / "notebooks" / "01_mine.ipynb").read_text("utf-8")


def test_report_size_is_at_most_linear_in_configs_and_truncated_tables_link_csv(tmp_path, save_csv):
    notebooks, reports = copy_cells(tmp_path, "05", "setup", "front", "pick"), []
    for config_count in (21, 63):
        out = ecet.run(
            save_csv(simulate_costs(config_count)), tmp_path / "out", notebooks=notebooks, n_resamples=200
        ).out
        reports.append((out / "report.html").read_text("utf-8"))
    assert len(reports[1]) < 3 * len(reports[0])
    assert "60 of 63 rows" in reports[1]
    tables = [content for name, content in read_embedded_files(out / "report.html") if name == "05_front.csv"]
    assert tables and all(pd.read_csv(BytesIO(content))["config"].nunique() == 63 for content in tables)
