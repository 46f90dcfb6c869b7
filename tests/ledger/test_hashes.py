"""Strategy and grader hashes under edits to a plugin file."""

import sqlite3
import sys
from contextlib import closing

import pytest

import ecet
from ecet.ledger.hashes import compute_code_hashes, read_strategy_code
from ecet.ledger.study_index import build_study_index
from ecet.study.study_file import read_study
from support.provider import Provider
from support.studies import write_study

PLUGIN_SOURCE = '''"""My strategy and grader."""
import asyncio
import functools
from collections import Counter

PREFIX = "Think. "
TOOLS = []


def register(function):
    TOOLS.append(function)


@register
def double(x):
    return 2 * x


def ask(task):
    return PREFIX + task.prompt


async def vote(task, chat):
    replies = await asyncio.gather(chat(ask(task)), chat(ask(task)))
    return Counter(reply.text for reply in replies).most_common(1)[0][0]


def mentions(output, reference):
    return reference in output


if __name__ == "__main__":
    print(mentions("42", "42"))
'''


def write_plugin_study(directory, source, url="http://127.0.0.1:9/v1"):
    (directory / "mine.py").write_text(source)
    return write_study(directory, url, {"strategy": "mine.py:vote"}, source={"grader": "mine.py:mentions"})


def hash_strategy(directory, source):
    study = read_study(write_plugin_study(directory, source))
    return read_strategy_code(study, study.configs[0]).hashes[0]


@pytest.mark.parametrize(
    ("old", "new", "is_change"),
    [
        ("reference in output", "reference == output", False),
        ("import Counter", "import Counter, deque\nimport re", False),
        ("in output\n", "in NUMBER.findall(output)\n\n\nimport re\nNUMBER = re.compile('[0-9]+')\n", False),
        ("My strategy", "Our strategy", False),
        ("return PREFIX + task.prompt", "# Be brief.\n    return (PREFIX +\n task.prompt)", False),
        ("def mentions", "@functools.cache\ndef mentions", False),
        ("if __name__", "assert mentions('7', '7')\nif __name__", False),
        ("def mentions", "def spare(output, reference):\n    return True\n\n\ndef mentions", False),
        ("def ask", "unused = register(ask)\n\n\ndef ask", True),
        ("def ask", "class Step(Counter):\n    pass\n\n\ndef ask", True),
        ("Think. ", "Guess. ", True),
        ("PREFIX + task.prompt", "task.prompt", True),
        ("most_common(1)[0][0]", "most_common()[-1][0]", True),
        ("2 * x", "3 * x", True),
        ("TOOLS = []", "TOOLS = []\nPREFIX += 'Hard. '", True),
        ("from collections import", "from typing import", True),
    ],
)
def test_strategy_hash_depends_only_on_reachable_code(tmp_path, old, new, is_change):
    assert old in PLUGIN_SOURCE
    edited_hash = hash_strategy(tmp_path, PLUGIN_SOURCE.replace(old, new))
    assert (edited_hash != hash_strategy(tmp_path, PLUGIN_SOURCE)) == is_change


@pytest.mark.parametrize(
    ("line", "edited_code", "is_change"),
    [
        ("mentions('a', 'b')", "reference in output", True),
        ("mentions = 3", "reference in output", False),
        ("eval('1 + 1')", "reference in output", False),
        ("ask = globals()['a' + 'sk']", "PREFIX + task.prompt", True),
    ],
)
def test_strategy_hash_includes_function_only_if_strategy_can_call_it(tmp_path, line, edited_code, is_change):
    source = PLUGIN_SOURCE.replace("    replies =", f"    {line}\n    replies =")
    assert (
        hash_strategy(tmp_path, source) != hash_strategy(tmp_path, source.replace(edited_code, "True"))
    ) == is_change


def test_renaming_config_and_editing_strategy_reuses_replies(tmp_path):
    with Provider() as provider:
        ecet.collect(write_plugin_study(tmp_path, PLUGIN_SOURCE, provider.url))
        study = write_plugin_study(tmp_path, PLUGIN_SOURCE.replace("most_common(1)", "most_common()"), provider.url)
        study.write_text(study.read_text().replace('name = "a"', 'name = "b"'))
        assert ecet.collect(study).new_calls == 0 and set(ecet.load(study)["config"]) == {"b"}


def test_editing_grader_in_strategy_file_regrades_without_calls(tmp_path):
    with Provider(lambda call: "It is 42.") as provider:
        ecet.collect(study := write_plugin_study(tmp_path, PLUGIN_SOURCE, provider.url))
        assert ecet.load(study)["passed"].tolist() == [True] * 3
        write_plugin_study(tmp_path, PLUGIN_SOURCE.replace("reference in output", "reference == output"), provider.url)
        assert ecet.load(study)["passed"].tolist() == [False] * 3
        assert ecet.collect(study).new_calls == 0 and len(provider.calls) == 6


def test_load_error_names_edited_strategy(tmp_path):
    with Provider() as provider:
        ecet.collect(study := write_plugin_study(tmp_path, PLUGIN_SOURCE, provider.url))
        write_plugin_study(tmp_path, PLUGIN_SOURCE.replace("most_common(1)", "most_common()"), provider.url)
        with pytest.raises(ecet.EcetError, match="template of a has changed since 3 trials"):
            ecet.load(study)
        assert ecet.collect(study).new_calls == 0 and len(ecet.load(study)) == 3


# The hashes of IMPORTING_SOURCE at commit 62b9ef1, on Python 3.14 and on 3.15.
IMPORTING_SOURCE = "import re\nfrom os import path\n\ndef grade(output, reference):\n    return '对' in output or 0\n"
RELEASED_HASHES = {"15486c2cb2c95a39cfc8f127", "64075a66910b14069384d85a"}


def test_code_hashes_include_released_hashes_on_every_python(tmp_path):
    (tmp_path / "mine.py").write_text(IMPORTING_SOURCE, "utf-8")
    current, *accepted = compute_code_hashes(tmp_path / "mine.py")
    assert current == "cfac5b712e4865686c6d4441" and set(accepted) == RELEASED_HASHES


@pytest.mark.parametrize(
    ("import_code", "file"),
    [
        ("import wording", "wording.py"),
        ("import importlib\nwording = importlib.import_module('wording')", "wording.py"),
        ("import importlib\nwording = importlib.import_module('word' + 'ing')", "wording.py"),
        ("import sys\nsys.path.append(__file__.replace('mine.py', '') + 'lib')\nimport wording", "lib/wording.py"),
    ],
)
def test_edit_to_imported_module_reruns_strategy_and_its_tools(tmp_path, monkeypatch, import_code, file):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.delitem(sys.modules, "wording", raising=False)
    (tmp_path / "lib").mkdir()
    strategy = "async def run(task, chat):\n    return await chat(await chat.tool(wording.build_prompt))"
    (tmp_path / "mine.py").write_text(f"{import_code}\n{strategy}")
    with Provider(lambda call: call.prompt) as provider:
        study = write_study(tmp_path, provider.url, {"strategy": "mine.py:run"})
        for answer in ("41", "42"):
            (tmp_path / file).write_text(f"def build_prompt():\n    return '{answer}'")
            assert ecet.collect(study).new_calls == 3
    assert ecet.load(study)["passed"].tolist() == [True] * 3


@pytest.mark.parametrize(
    ("config", "code", "is_dynamic"),
    [
        ({"strategy": "mine.py:run"}, "import runpy\nvalues = runpy.run_path('src/prompts.py')", True),
        ({"strategy": "mine.py:run"}, "import importlib.util as u\nspec = u.spec_from_file_location(*NAMES)", True),
        ({"strategy": "mine.py:run"}, "import importlib.metadata", False),
        ({"command": ["python", "mine.py"]}, "exec(open('src/prompts.py').read())", True),
        ({"command": ["env", "PYTHONPATH=src", "python", "mine.py"]}, "import prompts", True),
        ({"command": ["python", "mine.py"]}, "import json", False),
    ],
)
def test_dynamic_loading_hashes_every_python_file_of_study(tmp_path, config, code, is_dynamic):
    def compute_hashes_after_write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        study = read_study(write_study(tmp_path, "http://127.0.0.1:9/v1", config))
        return read_strategy_code(study, study.configs[0]).hashes

    compute_hashes_after_write("mine.py", f"{code}\nasync def run(task, chat): pass")
    compute_hashes_after_write("invalid.py", "(")
    original = compute_hashes_after_write("src/prompts.py", "PREFIX = 'old'")
    for name in ("env/pyvenv.cfg", "env/library.py", ".cache/output.py"):
        assert compute_hashes_after_write(name, "VERSION = 1") == original
    edited = compute_hashes_after_write("src/prompts.py", "PREFIX = 'new'")
    assert (edited[0] != original[0]) == is_dynamic and edited[1:] == original[1:]


def test_module_that_only_grader_imports_is_not_in_strategy_hash(tmp_path):
    source, hashes = "import rules\n" + PLUGIN_SOURCE.replace("reference in output", "rules.check(output)"), set()
    for version in (1, 2):
        (tmp_path / "rules.py").write_text(f"VERSION = {version}")
        hashes.add(hash_strategy(tmp_path, source))
    assert len(hashes) == 1


def test_released_hashes_with_suffixes_are_migrated(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN_SOURCE)
    with Provider() as provider:
        source = {"grader": "mine.py:mentions", "threshold": 0.5, "template": "Q: {{ prompt }}"}
        ecet.collect(study := write_study(tmp_path, provider.url, {"strategy": "mine.py:vote"}, source=source, tasks=1))
        with closing(sqlite3.connect(tmp_path / "study.sqlite", autocommit=True)) as db:
            index, expected = build_study_index(read_study(study), db), db.execute("SELECT * FROM trials").fetchall()
            for column, hashes in (
                ("strategy", index.configs[0].strategy_hashes),
                ("grader", index.tasks[0].grader_hashes),
            ):
                db.execute(f"UPDATE trials SET {column} = replace({column}, ?, ?)", (hashes[0], hashes[-1]))
            assert db.execute("SELECT * FROM trials").fetchall() != expected
            assert ecet.collect(study).new_calls == 0 and db.execute("SELECT * FROM trials").fetchall() == expected


@pytest.mark.parametrize(
    ("script", "code", "dependency"),
    [("run.sh", "exec python3 -u agent.py", "agent.py"), ("agent.js", "const tools = require('./tools')", "tools.js")],
)
def test_command_hash_includes_scripts_that_its_script_runs(tmp_path, script, code, dependency):
    (tmp_path / script).write_text(code)
    study, hashes = read_study(write_study(tmp_path, "http://127.0.0.1:9/v1", {"command": [f"./{script}"]})), []
    for version in (1, 2):
        (tmp_path / dependency).write_text(f"VERSION = {version}")
        hashes.append(read_strategy_code(study, study.configs[0]).hashes)
    assert hashes[0][0] != hashes[1][0] and hashes[0][-1] == hashes[1][-1]


def test_strategy_imports_module_from_its_own_study(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for answer in ("41", "42"):
        directory = tmp_path_factory.mktemp("study")
        (directory / "constants.py").write_text(f"ANSWER = '{answer}'")
        (directory / "mine.py").write_text("import constants\nasync def run(task, chat): return constants.ANSWER")
        with Provider() as provider:
            ecet.collect(study := write_study(directory, provider.url, {"strategy": "mine.py:run"}, tasks=1))
    assert ecet.load(study)["passed"].all()
