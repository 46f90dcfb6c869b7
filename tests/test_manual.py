"""The manual's commands, examples, links, generated reference and CI workflow."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from itertools import product
from pathlib import Path
from string import Template
from urllib.parse import unquote

import nbformat
import pandas as pd
import pytest
import yaml
from markdown_it import MarkdownIt

import ecet
from ecet.cli import _build_parser
from ecet.study.study_file import read_study
from ecet.workbook.parameters import validate_parameters
from support.command import run_module
from support.provider import Provider

CHECKOUT = Path(__file__).resolve().parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
MAX_WORD_COUNT = 14_000
TEMPLATE_URL = "http://127.0.0.1:8080/v1"
WORKFLOW = yaml.safe_load((CHECKOUT / "docs/regression-gate.yml").read_text("utf-8"))


def read_page(name):
    return (CHECKOUT / name).read_text("utf-8")


def parse_blocks(text):
    """Yield the language and content of each code block, and "quote" with the text of each block quote."""
    tokens = MarkdownIt().parse(text)
    for index, token in enumerate(tokens):
        if token.type in ("fence", "code_block"):
            yield token.info or "sh", token.content
        elif token.type == "blockquote_open":
            yield "quote", tokens[index + 2].content


def list_blocks(text, language):
    return [content for block_language, content in parse_blocks(text) if block_language == language]


def list_commands(text):
    lines = (line for block in list_blocks(text, "sh") for line in block.splitlines())
    return [shlex.split(line.removeprefix(".venv/bin/"), comments=True) for line in lines]


def run_line(line, *extra_arguments):
    """Run an `ecet` command and return its stdout. CI runs the set-up commands, which are skipped here."""
    program, *arguments = shlex.split(line, comments=True)
    if program != "ecet":
        assert program == "make" or arguments == [".venv/bin/activate"], line
        return ""
    process = run_module(program, *arguments, *extra_arguments)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def set_study_url(path, url):
    Path(path).write_text(Path(path).read_text("utf-8").replace(TEMPLATE_URL, url), "utf-8")


@pytest.fixture(name="working_directory", autouse=True)
def create_working_directory(tmp_path, monkeypatch):
    """Change to an empty directory, and disable downloads by pointing `ECET_MIRROR` at a missing one."""
    monkeypatch.setenv("ECET_MIRROR", str(tmp_path / "no mirror"))
    monkeypatch.setenv("ECET_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(name="notebook_flag")
def write_minimal_notebook(working_directory):
    """Return the flag that makes `ecet run` only load its source. The tutorial's run has the bundled notebooks."""
    notebook = nbformat.read(CHECKOUT / "notebooks/01_collect.ipynb", as_version=4)
    notebook.cells = [nbformat.v4.new_code_cell("source = ''", metadata={"tags": ["parameters"]})]
    Path("notebooks").mkdir()
    nbformat.write(notebook, "notebooks/01_minimal.ipynb")
    return "--notebooks", "notebooks"


def test_tutorial_prints_the_output_that_it_quotes(capsys):
    output = ""
    for language, content in parse_blocks(read_page("docs/tutorial.md")):
        if language == "sh":
            output = "".join(map(run_line, content.splitlines()))
        elif language == "python":
            exec(content, {})
            output = capsys.readouterr().out
        else:
            assert language == "quote" and content in output
    assert "Pick large-one-call" in Path("figures/tutorial/brief.md").read_text("utf-8")
    assert all(list(Path("figures/tutorial").glob(pattern)) for pattern in ("report.html", "*.png", "*.svg", "*.csv"))


def test_readme_commands_run(notebook_flag):
    """workbook/test_chinese.py runs the commands of the Chinese section."""
    text = re.sub(r"(?s)## 中文快速上手.*?\n## ", "## ", read_page("README.md"))
    Path("results.csv").write_text(*list_blocks(read_page("docs/your-logs.md"), "csv"))
    with Provider() as provider:
        for language, content in parse_blocks(text):
            assert language == "sh"
            for line in content.splitlines():
                run_line(line, *(notebook_flag if line.startswith("ecet run") else ()))
                if line.startswith("ecet init"):
                    set_study_url("my-study/study.toml", provider.url)
    assert len(ecet.load("my-study/study.toml")) == len(provider.calls) > 0
    assert Path("figures/results/report.html").is_file()


def test_command_of_readme_figure_runs(public_data, monkeypatch, notebook_flag):
    monkeypatch.setenv("ECET_MIRROR", str(public_data / "mirror"))
    (line,) = re.findall(r"drawn by `(.*?)`", read_page("README.md"))
    run_line(line, *notebook_flag)


def test_make_targets_and_requirement_files_exist():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    targets = set(re.findall(r"(?m)(?:^ *|`)make (\w+)(?=`| +#| [A-Z]+=|$)", text))
    assert {"figures", "test"} <= targets <= set(re.findall(r"(?m)^(\w+):", read_page("Makefile")))
    names = re.findall(r"pip install -r ([\w.-]+)", text)
    assert names and all((CHECKOUT / name).is_file() for name in names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_are_valid(page):
    """Commands parse, Python blocks run, and TOML blocks are valid studies or parameter sets."""
    text = page.read_text("utf-8")
    for program, *arguments in list_commands(text):
        if program == "ecet":
            validate_parameters(dict(_build_parser().parse_args(arguments).parameters))
    for block in list_blocks(text, "python") if page.name != "tutorial.md" else ():
        exec(block, {})
    for block in list_blocks(text, "toml"):
        table = tomllib.loads(block)
        if "post" in table:
            validate_parameters(table["post"])
            continue
        if "judge" in table:
            block += '[[configs]]\nname = "small"\nmodel = "small"\nprovider = "ollama"\n'
        Path("study.toml").write_text(block, "utf-8")
        read_study("study.toml")


def list_anchors(path):
    tokens = MarkdownIt().parse(path.read_text("utf-8"))
    titles = (tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_and_anchors_resolve():
    pages = [*PAGES, CHECKOUT / "CHANGELOG.md", CHECKOUT / "data/README.md", CHECKOUT / "data/local-models/README.md"]
    links = [
        (page, unquote(target))
        for page in pages
        for target in re.findall(r'(?:href|src)="(?!https://)(.*?)"', MarkdownIt().render(page.read_text("utf-8")))
    ]
    # Code, messages, notebooks and templates name pages relative to the checkout.
    for directory, suffix in product(("helpers", "notebooks", "data"), ("py", "toml", "md", "ipynb", "html")):
        for path in (CHECKOUT / directory).rglob(f"*.{suffix}"):
            targets = re.findall(r"(?<![\w/])docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text("utf-8"))
            links += [(path, str(CHECKOUT / target)) for target in targets]
    for source, target in links:
        name, _, anchor = target.partition("#")
        path = source.parent / name if name else source
        assert path.is_file() and (not anchor or anchor in list_anchors(path)), (source, target)
    readme_targets = {CHECKOUT / target for source, target in links if source == PAGES[0]}
    assert {*PAGES[1:], *CHECKOUT.glob("figures/readme/*")} <= readme_targets


def test_manual_is_within_word_limit():
    assert sum(len(page.read_text("utf-8").split()) for page in PAGES) <= MAX_WORD_COUNT


def test_reference_is_current():
    generator = runpy.run_path(str(CHECKOUT / "docs/generate_reference.py"))
    assert generator["build_page"]() == read_page("docs/reference.md"), "run python docs/generate_reference.py"
    section = {"title": "Decision", "source": "ecet.study.study_file.Decision", "fields": {"margin removed": "."}}
    with pytest.raises(ValueError, match=r"max_p95_s.*removed"):
        list(generator["format_fields"](section))
    assert set(ecet.load("local-models")) <= generator["COLUMNS"]


def get_step_script(name):
    (script,) = (step["run"] for step in WORKFLOW["jobs"]["gate"]["steps"] if step.get("name") == name)
    return Template(script).safe_substitute(WORKFLOW["env"])


@pytest.mark.skipif(not shutil.which("bash"), reason="the workflow's steps need bash")
def test_workflow_passes_an_unchanged_model_and_fails_a_regression(monkeypatch):
    Path("eval").mkdir()
    tasks = pd.DataFrame({"prompt": [f"Question {index}" for index in range(100)], "reference": "42"})
    tasks.assign(kind="numeric").to_csv("eval/tasks.csv", index=False)
    export_line, compare_line = get_step_script("Compare").splitlines()
    with Provider() as provider:
        config = f'name = "a"\nmodel = "toy"\nbase_url = "{provider.url}"\nprice = {{ input = 1, output = 2 }}\n'
        Path("eval/study.toml").write_text(f'[[tasks]]\nfile = "tasks.csv"\n[[configs]]\n{config}')
        for command in list_commands(read_page("docs/ci.md")):
            run_line(shlex.join(command))
        assert run_line(compare_line.partition("|")[0]).startswith("Passed")
        Path("eval/study.sqlite").unlink()
        provider.handler = lambda _: "41"
        run_line(get_step_script("Collect"))
    run_line(export_line)
    assert not ecet.load("eval/candidate.csv")["passed"].any()

    # GitHub runs `shell: bash` with these options, without which the pipe would hide the exit status.
    assert WORKFLOW["defaults"]["run"]["shell"] == "bash"
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    assert subprocess.run(["bash", "-eo", "pipefail", "-c", compare_line], check=False).returncode == 1
    assert Path("summary.md").read_text("utf-8").startswith("Failed")
