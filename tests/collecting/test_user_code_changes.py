"""Which stored results a strategy or program keeps when its data files or generated values change."""

import sqlite3
from contextlib import closing

import pytest

import ecet
from support.programs import collect_program as collect_keyed_program
from support.provider import build_error_response

STRATEGY = """
import datetime, pathlib, time, uuid
HERE = pathlib.Path(__file__).parent
async def solve(task, chat, style=None):
    {}
"""


def collect_program(study, code, **options):
    return collect_keyed_program(study, code, config={"api_key_env": None}, **options)


def collect_strategy(study, code, **options):
    study.write_module("user.py", STRATEGY.format(code))
    return study.run_collection({"strategy": "user.py:solve", "options": {"style": "terse"}}, tasks=1, **options)


@pytest.mark.parametrize(
    ("file", "expression"),
    [
        ("prompt.txt", "HERE / 'prompt.txt'"),
        ("texts/terse.md", "HERE / 'texts' / (style + '.md')"),
        ("t0.md", "HERE / f'{task.task_id}.md'"),
        ("提示 词/a", "next((HERE / '提示 词').iterdir())"),
        ("linked.txt", "HERE / (HERE / 'settings.yaml').read_text().split()[1]"),
    ],
)
def test_edit_to_data_file_reruns_strategy(study, provider, file, expression):
    provider.handler, code = lambda call: call.prompt, f"return await chat(({expression}).read_text())"
    study.write_module("settings.yaml", "prompt: linked.txt")
    (study.directory / file).parent.mkdir(exist_ok=True)
    for answer in ("41", "42"):
        study.write_module(file, answer)
        assert collect_strategy(study, code).new_calls == 1
    study.write_module("notes.rst", "Unrelated.")
    assert study.only_attempt.passed and "strategy_changed" not in study.notes


def test_program_reruns_after_edit_to_input_but_not_to_output(study):
    code = "open('old.log', 'a').write('.')\nopen('new.log', 'a').write('.')\nprint(get_reply(stop=open('end').read()))"
    for name in ("old.log", "end"):
        study.write_module(name, "first")
    report = collect_program(study, code)
    assert report.complete and "old.log changed" in str(report) and "new.log" not in str(report)
    (study.directory / "new.log").unlink()
    assert len(study.attempts) == 1
    study.write_module("end", "second")
    assert study.attempts.empty and ecet.collect(study.path).new_calls == 1


def test_edit_to_file_that_grader_reads_regrades(study):
    code = "return output in (HERE / 'accepted.txt').read_text()"
    study.write_module("rules.py", STRATEGY.format("pass") + f"def check(output, reference): {code}")
    study.write_module("accepted.txt", "41")
    study.run_collection(source={"grader": "rules.py:check"}, tasks=1)
    study.write_module("accepted.txt", "42")
    assert study.only_attempt.passed and ecet.collect(study.path).new_calls == 0


def test_edit_during_collection_is_detected(study, provider):
    study.write_module("prompt.txt", "first")
    provider.handler = lambda call: study.write_module("prompt.txt", "second") or "42"
    collect_strategy(study, "return await chat((HERE / 'prompt.txt').read_text())")
    assert "strategy_changed" in study.notes


def test_ledger_without_checksums_stays_valid_and_then_detects_edits(study):
    study.write_module("prompt.txt", "first")
    collect_strategy(study, "return await chat((HERE / 'prompt.txt').read_text())")
    with closing(sqlite3.connect(study.path.with_suffix(".sqlite"))) as db, db:
        db.execute("DELETE FROM tools")
    assert len(study.attempts) == 1 and ecet.collect(study.path).new_calls == 0
    study.write_module("prompt.txt", "second")
    assert ecet.collect(study.path).new_calls == 1


@pytest.mark.parametrize(
    ("value", "is_quoted", "billed_count"),
    [
        ("uuid.uuid4()", False, 4),
        ("datetime.datetime.now()", False, 4),
        ("time.time()", False, 4),
        ("uuid.uuid4()", True, 7),
        ("time.perf_counter()", False, 7),
    ],
)
def test_resumed_trial_reuses_replies_despite_generated_values(study, provider, value, is_quoted, billed_count):
    replies = {2: build_error_response(503), 4: build_error_response(503)}
    provider.handler = lambda call: replies.get(call.number, call.prompt if is_quoted else "42")
    code = f"return [await chat(f'Step {{n}} at {{{value}}}') for n in range(4)][-1]"
    assert [collect_strategy(study, code, max_retries=0).complete for _ in range(3)] == [False, False, True]
    assert len(provider.billed) == billed_count and study.only_attempt.calls == 4


def test_program_with_timestamp_pays_once(study, provider):
    provider.handler = lambda call: build_error_response(503) if call.number == 2 else "42"
    code = "print([get_reply(messages=[{'role': 'user', 'content': f'Now {time.time()}'}]) for _ in range(3)][-1])"
    assert not collect_program(study, code, max_retries=0).trials
    assert ecet.collect(study.path).complete and len(provider.billed) == 3


def test_words_in_code_and_workbook_outputs_are_not_watched(study):
    collect_strategy(study, "key, name, suffix = 'results', f'{style}_{style}', '.md'\n    return await chat('?')")
    for name in ("results/a.csv", "a_b.csv", "figures/study/report.md", "study.attempts.csv"):
        (study.directory / name).parent.mkdir(parents=True, exist_ok=True)
        study.write_module(name, "1")
    assert len(study.attempts) == 1


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_edited_date_is_another_request(study, provider, is_interrupted):
    provider.handler = lambda call: build_error_response(503) if is_interrupted and call.prompt == "Sure?" else "42"
    for day in (1, 2):
        code = f"await chat('2027-01-0{day}')\n    return await chat('Sure?')"
        collect_strategy(study, code, max_retries=0)
    assert "2027-01-02" in [call.prompt for call in provider.calls]
