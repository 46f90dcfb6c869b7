"""The bundled notebooks in a live kernel, with cells rerun out of order."""

import re
import shutil
import subprocess

import nbformat
import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.localization.catalog import load_catalog
from ecet.workbook import scaffolding
from ecet.workbook.parameters import Parameters
from ecet.workbook.report import list_output_names
from ecet.workbook.scaffolding import read_chinese_prose
from support.answer_truth import build_exact_attempts
from support.command import build_parameter_flags, run_module
from support.notebooks import CHINESE, NOTEBOOK_PATHS, copy_cells, read_code_cells, replace_values, start_kernel
from support.provider import Provider
from support.studies import write_study
from support.tables import build_outcome_table, build_table

COMMENT = re.compile(r'# .*|""".*')


@pytest.fixture(name="kernel", scope="module")
def start_shared_kernel():
    with start_kernel() as session:
        yield session


@pytest.fixture(name="fast_kernel")
def patch_chart_rendering(kernel):
    """Yield the shared kernel with PNG rendering disabled."""
    kernel.run_cells("from ecet.figures.chart import Chart; Chart.savefig = lambda *_, **__: None")
    yield kernel
    kernel.run_cells("from ecet.figures.chart import Chart; del Chart.savefig")


def strip_comments(code):
    return COMMENT.sub("", code)


def run_papermill(notebooks, **parameters):
    [path] = notebooks.iterdir()
    flags = ["--no-request-save-on-cell-execute", *build_parameter_flags(**parameters)]
    return run_module("papermill", path, "out.ipynb", *flags, cwd=notebooks.parent)


@pytest.mark.parametrize("number", NOTEBOOK_PATHS)
def test_notebook_has_no_outputs_default_parameters_and_section_titles(number):
    parameters, *cells = read_code_cells(number).values()
    assert not any(cell.outputs or cell.execution_count for cell in (parameters, *cells))
    assert parameters.metadata.tags == ["parameters"]
    exec(parameters.source, {}, declared := {})
    assert declared == {name: getattr(Parameters(), name) for name in declared}
    code = "\n".join(cell.source for cell in cells)
    assert all(re.search(rf"\b{name}\b", code) for name in declared) and "globals" not in code
    names = list_output_names("\n".join(cell.source for cell in cells if "lesson=True" not in cell.source))
    assert {f"section.{name}.title" for name in names if name != "06_answer"} <= load_catalog().keys()
    assert not re.findall(rf"(?m)^ *({'|'.join(Parameters.model_fields)}) = ", code)
    assert code.count("assert_close(") == code.count("quantity=")
    if number != "07":  # A cross-fitted policy has no manual computation.
        assert "groupby" in code and "book.assert_close(" in code


def test_chinese_copies_have_same_code_and_chinese_prose(tmp_path, cli):
    status, stdout, _ = cli("init", tmp_path, "--language", "zh")
    assert status == 0 and CHINESE.search(stdout)
    for path in NOTEBOOK_PATHS.values():
        english, chinese = (nbformat.read(file, 4).cells for file in (path, tmp_path / "notebooks" / path.name))
        assert list(read_chinese_prose(path.stem)) == [cell.id for cell in english if cell.cell_type == "markdown"]
        for original, copy in zip(english, chinese, strict=True):
            if original.cell_type == "code":
                assert strip_comments(copy.source) == strip_comments(original.source).replace('= "en"', '= "zh"')
                assert all(map(CHINESE.search, COMMENT.findall(copy.source))), copy.source
            else:
                assert CHINESE.search(copy.source)


@pytest.mark.parametrize("has_git", [True, False])
def test_init_copies_notebooks_without_edits_or_outputs(tmp_path, monkeypatch, cli, has_git):
    original, path = NOTEBOOK_PATHS["06"], tmp_path / NOTEBOOK_PATHS["06"].name
    notebook = nbformat.read(shutil.copy(original, path), 4)
    if has_git:
        subprocess.run("git init -q && git add .", shell=True, cwd=tmp_path, check=True)
        notebook.cells[3].source += "\nprint('mine')"
    notebook.cells[1].source = replace_values(notebook.cells[1].source, source="private.csv", margin=0.3)
    notebook.cells[1].source = notebook.cells[1].source.replace("prices = {}", "prices = {\n    'a': 2,\n}")
    notebook.cells[3].update(execution_count=2, outputs=[nbformat.v4.new_output("stream", text="private")])
    nbformat.write(notebook, path)
    monkeypatch.setattr(scaffolding, "BUNDLED_NOTEBOOK_DIRECTORY", tmp_path)
    assert cli("init", tmp_path / "new")[0] == 0
    assert nbformat.read(tmp_path / "new/notebooks" / path.name, 4) == nbformat.read(original, 4)


def test_collect_cell_uses_current_parameter_values(kernel, tmp_path):
    with Provider() as provider:
        kernel.open_notebook("01", source=str(write_study(tmp_path, provider.url, trials=1)), collect=True)
        kernel.run_cells("setup")
        kernel.set_parameters(collect=False, dry_run=True)
        assert "3 calls" in kernel.run_cells("collect") and not provider.calls
        assert not kernel.run_cells("load", "by-hand", "outcomes", "sizes", "checks")
        kernel.set_parameters(collect="false", dry_run=False)
        assert not kernel.run_cells("collect") and not provider.calls
        kernel.set_parameters(collect=True)
        kernel.run_cells("collect")
        assert len(provider.calls) == 3


def test_style_counts_filtered_attempts_and_keeps_colours(fast_kernel):
    print_footer, print_colour = "print(chart.footer)", "print(style.colours['D-medium-high'])"
    fast_kernel.open_notebook("02", n_resamples=100)
    assert "200 tasks" in fast_kernel.run_cells("setup", "leaderboard", print_footer)
    colour = fast_kernel.run_cells(print_colour)
    fast_kernel.run_cells("""attempts = attempts.query("benchmark == 'forms' and trial == 1 and config > 'C'")""")
    derivations = fast_kernel.cells["setup"].splitlines()[-2:]
    assert re.search("100 tasks.* 1 trial", fast_kernel.run_cells(*derivations, "leaderboard", print_footer))
    assert fast_kernel.run_cells(print_colour) == colour


def test_style_counts_newly_collected_tasks(kernel, tmp_path):
    chart = "plots.plot_leaderboard(ecet.estimate(attempts, 'fse'), ecet.compare(attempts, 'fse'), style)"
    kernel.open_notebook("01", source=str(tmp_path / "study.toml"), collect=True)
    kernel.run_cells("setup")
    with Provider() as provider:
        for count in (3, 5):
            write_study(tmp_path, provider.url, {"name": "a"}, {"name": "b", "model": "big"}, tasks=count, trials=1)
            kernel.run_cells("collect", "load", "style = book.get_style(attempts)")
            assert f"{count} tasks" in kernel.run_cells(f"print({chart}.footer)")


def test_answer_cell_uses_current_limits(kernel):
    attempts = ecet.load("seven-configs")
    kernel.open_notebook("06")
    assert str(ecet.recommend(attempts, max_p95_s=600)) in kernel.run_cells("setup", "answer")
    for max_p95_s, expected_limit in ((None, 600), (60, 60), (None, 600)):
        kernel.set_parameters(margin=0.3, max_p95_s=max_p95_s)
        assert str(ecet.recommend(attempts, margin=0.3, max_p95_s=expected_limit)) in kernel.run_cells("answer")
    kernel.open_notebook("06", prices={"E-large-low": 0.1})
    expected = ecet.recommend(ecet.reprice(attempts, {"E-large-low": 0.1}), max_p95_s=600)
    assert expected.config == "E-large-low" and str(expected) in (output := kernel.run_cells("setup", "answer"))
    assert output.startswith("The new prices change the answer from D-medium-high to E-large-low.")


def test_pick_and_front_cells_use_current_limits(fast_kernel):
    run_cells = fast_kernel.run_cells
    fast_kernel.open_notebook("05")
    assert "E-large-low" in run_cells("setup", "pick", "print(chart.alt)")
    fast_kernel.set_parameters(margin=0.3, max_p95_s=200, seed=3)
    expected = ecet.recommend(ecet.load("seven-configs"), 0.3, 200, seed=3)
    assert expected.config != "D-medium-high" and expected.config in run_cells("pick")
    assert run_cells("front", "print(front['max_p95_s'][0], answer.margin)").endswith("200.0 0.3\n")
    assert run_cells("print(front['front_probability'].sum())") == f"{expected.table['front_probability'].sum()}\n"


def test_user_variables_are_not_parameters(fast_kernel):
    user_cell = "# Parameters\nconfigs = ['A-small-low']\ntasks = [1, 2]\norder = 'mine'"
    fast_kernel.open_notebook("03", n_resamples=100)
    for cells in (["setup", user_cell], ["parameters", "setup"], [user_cell, "setup"]):
        assert fast_kernel.run_cells(*cells, "success", "print(len(ranking))").endswith("\n7\n")


def test_name_added_to_parameters_cell_is_used_or_rejected(kernel):
    kernel.open_notebook("03")
    code = kernel.cells["parameters"]
    added = "\n_size = 'small'\nconfigs = [f'A-{_size}-low']\nconfidence = 0.8"
    print_values = "print(attempts['config'].nunique(), settings.confidence)"
    assert kernel.run_cells(code + added, "setup", print_values) == "1 0.8\n"
    assert kernel.run_cells(code, "setup", print_values) == "7 0.95\n"
    kernel.run_cells(code + "\nconfgs = ['a']")
    assert re.search("Did you mean 'configs'.*first code cell", kernel.run_cells("setup", expect_error=True))


@pytest.mark.parametrize(("language", "expected_hint"), [("en", "first code cell"), ("zh", "第一个代码单元格")])
def test_assignment_in_error_works_in_parameters_cell(kernel, save_csv, language, expected_hint):
    source = save_csv(
        pd.DataFrame({"model": "a", "task_id": [1, 2], "passed": [1, 0], "correct": [1, 1]}).rename(
            columns={"passed": "is_correct"}
        )
    )
    kernel.open_notebook("03", source=source, language=language)
    error = kernel.run_cells("setup", expect_error=True)
    assert "-p " not in error and expected_hint in error
    [assignment] = re.findall("`(columns = .*?)`", error)
    assert kernel.run_cells(f"{kernel.cells['parameters']}\n{assignment}", "setup", "print(len(attempts))") == "2\n"


def test_rerun_removes_only_unedited_files_of_skipped_outputs(kernel, tmp_path):
    cell = "if is_shown:\n" + "".join(f"    book.show({name!r}, pd.DataFrame({{'n': [1]}}))\n" for name in "abc")
    cell += "    book.show('a', __import__('matplotlib.figure').figure.Figure())"
    kernel.open_notebook("01", out=str(tmp_path))
    kernel.run_cells("setup", "is_shown = True", cell, "book.show('d', pd.DataFrame({'n': [2]}))")
    assert (tmp_path / "a.png").exists()
    for name in ("tables/b.csv", "a.csv", "c.png"):
        (tmp_path / name).write_text("mine")
    kernel.run_cells("setup", "is_shown = False", cell)
    remaining = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("[!.]*.*")}
    assert remaining == {"tables/b.csv", "a.csv", "c.png", "tables/d.csv"}


def test_chinese_tables_have_units_and_no_english(kernel, save_csv):
    attempts = build_outcome_table(甲="1101", 乙="1001").assign(output_tokens=300, **{"成本（元）": 0.5})
    source, outputs = save_csv(attempts), {}
    for number in ("01", "02", "03", "04", "05", "06"):
        kernel.open_notebook(number, source=source, language="zh")
        kernel.run_cells("setup", *["load"] * (number == "01"))
        cells = [cell for cell, code in kernel.cells.items() if re.search(r"assert_close\(|show_example\(", code)]
        outputs |= {(number, cell): kernel.run_cells(cell) for cell in cells}
    assert (
        re.search("输出 token.*\n +乙 +600 +600\n", outputs["02", "by-hand"]) and "元" not in outputs["02", "by-hand"]
    )
    assert re.search("总成本.*\n +甲 +¥0.750 +¥0.750\n", outputs["06", "by-hand"])
    assert re.search("甲 +75% +75%", outputs["03", "fse-by-hand"])
    terms_and_names = {
        "token",
        "output",
        "chars",
        "ecet",
        "total",
        "demo",
        "Fixed",
        "Lucky",
        "Cheap",
        "Good",
        "Wasteful",
    }
    assert set(re.findall("[A-Z]?[a-z]{2,}", " ".join(outputs.values()))) <= terms_and_names


def test_plan_gives_no_second_price_for_answer(fast_kernel):
    fast_kernel.open_notebook("06", n_resamples=200)
    print_pairs = "print(*(plans['config'].str[0] + plans['other'].str[0]))"
    assert "not settled between D-medium-high and E-large-low" in fast_kernel.run_cells("setup", "answer")
    assert "ettl" not in fast_kernel.run_cells("plan")
    pairs = set(fast_kernel.run_cells(print_pairs).split())
    assert pairs and not pairs & {"DE", "ED"}


def test_show_saves_user_figures_and_tables(kernel, tmp_path):
    kernel.open_notebook("02", out=str(tmp_path))
    output = kernel.run_cells(
        "setup",
        "import matplotlib.pyplot as plt; figure, ax = plt.subplots(); ax.set_title('Mine'); book.show('a', figure)",
        "book.show('b', attempts['latency_s'].plot.hist(), attempts['latency_s'].describe())",
        "book.show('counts', ecet.describe(attempts))",
        "book.show('means', attempts.groupby('config').agg({'calls': ['min', 'max']}))",
        "book.show('own', pd.DataFrame({'saving': [12.5], 'reason': ['mine'], 'metric': [[1, 2]]}))",
    )
    expected_files = {"a.png", "a.svg", "b.png", "b.svg", "b.csv", "counts.csv", "means.csv", "own.csv"}
    assert {path.name for path in tmp_path.rglob("[!.]*.*")} == expected_files
    assert "Mine" in output and "<Figure" not in output and re.search(r"12\.5 +mine +\[1, 2\]", output)
    assert "Simulated data" in (tmp_path / "a.svg").read_text()
    assert list(pd.read_csv(tmp_path / "tables/means.csv")) == ["config", "calls min", "calls max", "marks"]


def test_input_errors_are_one_line_and_assert_close_can_fail(kernel):
    kernel.open_notebook("02")
    kernel.run_cells("setup", "by-hand")
    assert "Mismatched" in kernel.run_cells("book.assert_close(manual_ecet * 1.000001, manual_ecet)", expect_error=True)
    for code, expected_error in {
        "book.load('seven-config')": "Did you mean 'seven-configs'?",
        "book.resolve_parameters(margin=5)": "less than 1",
        "book.given(margin=0.1)": "`ecet init DIR`",
        "ecet.Book(confgs=['a'])": "Did you mean 'configs'?",
        "ecet.estimate(attempts, 'ecet')": "metric 'ecet'",
        "book.show('../up', attempts)": "name",
        "book.show(attempts, 'mine')": "name",
        "book.show('mine', 3)": "not int",
        "book.show('mine', attempts, columns='confg')": "Did you mean 'config'?",
    }.items():
        [line] = kernel.run_cells(code, expect_error=True).splitlines()
        assert expected_error in line


def test_pick_cell_shows_best_guess_when_trials_are_missing(kernel, save_csv):
    attempts = build_exact_attempts(200, cheap=(0.9, 0.001), costly=(0.9, 0.05)).query(
        "config == 'costly' or task_id >= 19"
    )
    assert ecet.recommend(attempts).safe is None and ecet.pick(attempts)["picked"].any()
    kernel.open_notebook("05", source=save_csv(attempts))
    output = kernel.run_cells("setup", "pick")
    assert output.startswith("The best guess, cheap,") and "proven within" not in output


@pytest.mark.parametrize("has_outcomes", [True, False])
def test_neighbouring_scores_match_formulas(kernel, tmp_path, save_csv, has_outcomes):
    rows = [("a", 1, True, "passed", 1000), *[("a", 2, False, "truncated", 1000)] * 2]
    rows += [("b", 1, True, "passed", 3000), ("b", 2, False, "wrong", 3000)]
    attempts = build_table(rows, "config task_id passed outcome output_tokens")
    kernel.open_notebook(
        "02", source=save_csv(attempts.drop(columns=[] if has_outcomes else "outcome")), out=str(tmp_path)
    )
    kernel.run_cells("setup", "neighbours")
    scores = pd.read_csv(tmp_path / "tables/02_neighbours.csv")
    assert scores["overthinking_score"].tolist() == pytest.approx([2 / 3, 0])
    assert scores["ock_score"][0] == pytest.approx(50 - 10 * np.log(1.1))
    expected = [[0.5, 1], [1, 0.5]] if has_outcomes else np.full((2, 2), np.nan)
    np.testing.assert_equal(scores[["completion_rate", "correct_when_complete"]].to_numpy(), expected)


def test_task_scope_cell_compares_common_and_own_tasks(kernel, tmp_path, save_csv):
    attempts = build_outcome_table(a="11", b="11", c="11").assign(output_tokens=[100, 300] * 3)
    kernel.open_notebook("02", source=save_csv(attempts.drop(index=5)), out=str(tmp_path))
    kernel.run_cells("setup", "task-scope")
    values = pd.read_csv(tmp_path / "02_task_scope.csv").groupby("tasks")["value"].agg(list).to_dict()
    assert values == {"common": [100, 100, 100], "own": [200, 200, 100]}
    kernel.set_parameters(source=save_csv(attempts.drop(index=[2, 5])))
    assert kernel.run_cells("setup", "task-scope").startswith("Skipped")
    assert [path.name for path in tmp_path.glob("02_*")] == []


@pytest.fixture(name="irregular_tables", scope="module")
def simulate_irregular_tables():
    designs = [ecet.Design(f"c{n}", 0.3 + n / 10, tokens_per_call=100 * (n + 1), max_tries=1 + n % 3) for n in range(6)]
    table = ecet.simulate(designs, 80, 2, world=ecet.World(benchmarks=("x", "y")))
    masked = {name: table[name].mask(table.index < 5) for name in ("cost_usd", "output_tokens", "output_chars")}
    return {
        "uneven and shuffled": table.query("trial == 1 or task_id < 'task-30'").sample(frac=1),
        "raced": ecet.race(ecet.seven_configs(150, 2), margin=0.05),
        "partial": table.query("config != 'c3' or task_id < 'task-15'"),
        "costs only": table[["config", "task_id", "trial", "retry", "passed", "cost_usd"]],
        "tokens only": table.filter(regex="config|task_id|trial|retry|passed|put_tokens"),
        "some unknown": table.assign(**masked),
    }


@pytest.mark.parametrize(
    "name", ["uneven and shuffled", "raced", "partial", "costs only", "tokens only", "some unknown"]
)
def test_manual_computations_match_library(kernel, save_csv, irregular_tables, name):
    source, check_count = save_csv(irregular_tables[name]), 0
    for number in NOTEBOOK_PATHS:
        kernel.open_notebook(number, source=source)
        cells = [cell for cell, code in kernel.cells.items() if "assert_close(" in code or cell in ("load", "example")]
        check_count += kernel.run_cells("setup", *cells).count("By hand")
    # Density needs character counts, and the total cost needs cost_usd.
    assert check_count == {"costs only": 8, "tokens only": 7}.get(name, 9)


SMALL_TABLE = ecet.seven_configs(12, 2).drop(columns="outcome").query("config < 'D'")
DEGENERATE_TABLES = {
    "one task": (SMALL_TABLE[SMALL_TABLE["task_id"] == SMALL_TABLE.query("passed")["task_id"].iloc[0]], "Best guess: "),
    "one row": (SMALL_TABLE.head(1), "No pick: there is only one config"),
    "all passes": (SMALL_TABLE.assign(passed=True), "Best guess: A-small"),
    "no passes": (SMALL_TABLE.assign(passed=False), "No pick: no attempt passed"),
    "three columns": (SMALL_TABLE[["config", "task_id", "passed"]], "No pick: the table has no cost_usd"),
    "zero cost and latency": (SMALL_TABLE.assign(cost_usd=0.0, latency_s=0.0), "Best guess: "),
    "raced": (SMALL_TABLE.assign(grid_trials=24).iloc[6:], "Best guess: "),
    "one unpriced": (SMALL_TABLE.assign(cost_usd=SMALL_TABLE.query("config >= 'B'")["cost_usd"]), "Best guess: "),
}


@pytest.mark.parametrize(("attempts", "expected_answer"), DEGENERATE_TABLES.values(), ids=DEGENERATE_TABLES)
def test_every_cell_handles_degenerate_table(fast_kernel, save_csv, attempts, expected_answer):
    source, output = save_csv(attempts), ""
    for number in NOTEBOOK_PATHS:
        fast_kernel.open_notebook(number, source=source, **{"n_resamples": 100} if number not in ("01", "07") else {})
        output += fast_kernel.run_cells(*(cell for cell, code in fast_kernel.cells.items() if "lesson=" not in code))
    assert expected_answer in output
    assert not re.findall(r".*(?:\bnan\b|\binf\b|None|ipykernel.*Warning).*", output)


def test_papermill_saves_to_out_directory(tmp_path):
    notebooks = copy_cells(tmp_path, "03", "setup", "density")
    process = run_papermill(notebooks, source="seven-configs", out="here", pdf="true")
    assert process.returncode == 0, process.stderr
    assert "Warning" not in (tmp_path / "out.ipynb").read_text("utf-8")
    assert {path.suffix for path in tmp_path.glob("here/03_density.*")} == {".png", ".svg", ".pdf", ".csv"}


def test_misspelled_papermill_parameter_calls_no_model(tmp_path):
    notebooks = copy_cells(tmp_path, "01", "setup", "collect")
    with Provider() as provider:
        process = run_papermill(notebooks, source=write_study(tmp_path, provider.url), collect=True, dryrun=True)
        assert process.returncode and "Did you mean 'dry_run'?" in process.stderr and not provider.calls
