"""A race against a server that replays a complete attempts table."""

import json
import signal
import time
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.attempts.export import write_csv
from ecet.cli import run_command
from ecet.collecting import call_executor
from ecet.collecting.racing import Race
from support.answer_truth import simulate_attempts
from support.provider import PRICE, build_completion, build_error_response
from support.studies import start_collector

IS_NEW = "config == 'new'"
# A race under this rule ends in a few rounds.
WIDE_MARGIN = {"margin": 0.2}


def simulate_grid(task_count=400):
    """Return attempts whose correct pick is c1. Each cost is a whole number of output tokens at the server's price."""
    rates, costs = [0.9, 0.89, 0.6, 0.5], [0.004, 0.0005, 0.0002, 0.003]
    grid, _ = simulate_attempts(np.random.default_rng(1), rates, costs, task_count)
    tokens = (grid["cost_usd"] * 1e6 / PRICE["output"]).round()
    return grid.assign(benchmark="b", task_id=grid["task_id"].astype(str), cost_usd=tokens * PRICE["output"] / 1e6)


def simulate_separated_grid():
    """Return 100 tasks for three configs. `good` is clearly the pick, and `new` is cheaper but fails half the tasks."""
    tasks = pd.DataFrame({"benchmark": "b", "task_id": np.arange(100).astype(str)})
    configs = {"good": (1, 0.002), "weak": (10, 0.004), "new": (2, 0.001)}
    return pd.concat(
        tasks.assign(config=name, passed=tasks.index % period == 0, cost_usd=usd)
        for name, (period, usd) in configs.items()
    )


def create_replay_handler(grid, should_fail=lambda call: False, status=400):
    rows = {(row.config, f"{row.benchmark}/{row.task_id}"): row for row in grid.itertuples()}

    def handle_call(call):
        if should_fail(call):
            return build_error_response(status)
        row = rows[call.body["model"], call.prompt]
        tokens = round(np.nan_to_num(row.cost_usd) * 1e6 / PRICE["output"])
        return build_completion("42" if row.passed else "0", input_tokens=0, output_tokens=tokens)

    return handle_call


def write_race_study(study, grid, **sampling):
    configs = [{"name": name, "model": name, "max_tokens": 20_000} for name in grid["config"].unique()]
    path, task_tables = study.write_files(*configs, tasks=0, **{"race": True, "concurrency": 64} | sampling), ""
    for name, task_ids in grid.groupby("benchmark")["task_id"]:
        rows = [
            {"task_id": n, "prompt": f"{name}/{n}", "reference": "42", "kind": "numeric"} for n in task_ids.unique()
        ]
        (study.directory / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        task_tables += f'[[tasks]]\nfile = "{name}.jsonl"\n'
    path.write_text(path.read_text().replace('[[tasks]]\nfile = "tasks.jsonl"', task_tables))
    return path


def count_calls(provider):
    return Counter((call.body["model"], call.prompt) for call in provider.calls)


def count_rows(attempts):
    return Counter(zip(attempts["config"], attempts["benchmark"] + "/" + attempts["task_id"], strict=True))


def export_attempts(study):
    run_command(["export", str(study.path), str(path := study.directory / "exported.csv")])
    return path


def add_log(study, attempts):
    attempts.to_csv(study.directory / "log.csv", index=False)
    study.path.write_text(study.path.read_text() + '\n[[logs]]\nfile = "log.csv"')


def get_answer_from_every_source(study):
    """Return the answer from the ledger, and assert that the export and a study with only its export give the same."""
    answer = ecet.recommend(attempts := ecet.load(study.path), n_resamples=500)
    copy = study.path.with_stem("copy")
    copy.write_text(study.path.read_text())
    write_csv(attempts, export_path := copy.with_suffix(".attempts.csv"))
    for source in (export_path, copy):
        assert ecet.recommend(ecet.load(source), n_resamples=500).text() == answer.text()
    return answer


@pytest.mark.parametrize("decision", [{}, WIDE_MARGIN, {"failure_cost_usd": 0.05}])
def test_live_race_matches_replayed_race_and_reports_savings(study, provider, capsys, decision):
    provider.handler = create_replay_handler(grid := simulate_grid())
    dry_run = str(ecet.collect(path := write_race_study(study, grid, seed=3, decision=decision), dry_run=True))
    assert "1,600 trials" in dry_run and "full grid" in dry_run
    report, second_report = ecet.collect(path), ecet.collect(path)
    assert count_calls(provider) == count_rows(ecet.race(grid, seed=3, **decision))
    assert report.complete and second_report.complete and second_report.new_calls == 0 and not study.notes
    assert report.race.grid_usd == pytest.approx(grid["cost_usd"].sum(), rel=0.3)
    assert f"Its leader is {report.race.leader}" in str(report) and "of its estimated $" in str(report)
    assert f"{report.race.leader} leads at" in capsys.readouterr().err
    recommendation = ecet.recommend(ecet.load(path), **decision)
    assert (recommendation.config, recommendation.race) == (report.race.leader, (True, report.race.probability))
    assert ecet.recommend(ecet.load(export_attempts(study)), **decision).text() == recommendation.text()


def test_race_stopped_by_budget_can_resume_and_fill_grid(study, provider, monkeypatch):
    monkeypatch.setattr(call_executor, "_CAP_PROBE_DELAY_S", np.inf)  # a slow machine would otherwise send a probe
    provider.handler = create_replay_handler(grid := simulate_grid(200))
    report = ecet.collect(write_race_study(study, grid, budget_usd=0.33))
    recommendation = ecet.recommend(ecet.load(study.path))
    assert not report.complete and provider.bill_usd <= 0.33
    assert "best so far" in str(report) and "budget_usd" in str(report)
    assert "best so far" in recommendation.text() and not recommendation.settled
    assert ecet.collect(write_race_study(study, grid)).complete and len(provider.calls) < 800
    assert ecet.collect(write_race_study(study, grid, race=False)).complete
    assert count_calls(provider) == count_rows(grid) and "grid_trials" not in ecet.load(study.path)


def test_killed_race_resends_only_calls_in_flight(study, provider):
    provider.handler, provider.delay_s = create_replay_handler(grid := simulate_grid()), 0.01
    collector = start_collector(write_race_study(study, grid, concurrency=4, decision=WIDE_MARGIN))
    while len(provider.calls) < 70 and collector.poll() is None:
        time.sleep(0.002)
    collector.kill()
    collector.communicate()
    report = ecet.collect(study.path)
    assert collector.returncode == -signal.SIGKILL and report.complete and report.race.leader == "c1"
    assert len(provider.calls) - len(count_calls(provider)) <= 8 and len(provider.calls) < 1000


def test_interrupted_trials_keep_race_unsettled_after_export(study, provider):
    grid = simulate_grid(50)
    failing_calls = count_rows(grid.query("config == 'c1' and not passed"))
    provider.handler = create_replay_handler(
        grid, lambda call: (call.body["model"], call.prompt) in failing_calls and call.number > 40
    )
    report = ecet.collect(write_race_study(study, grid))
    for source in (study.path, export_attempts(study)):
        answer = ecet.recommend(ecet.load(source))
        assert not answer.settled and answer.basis.trials_to_run == len(report.race.interrupted_trials) > 0
    provider.handler = create_replay_handler(grid)
    assert not report.complete and ecet.collect(study.path).complete and "trials_lost" not in ecet.load(study.path)


@pytest.mark.parametrize("status", [401, 400])
def test_race_continues_without_failing_config_and_answer_names_it(study, provider, status):
    grid = simulate_grid(25)
    provider.handler = create_replay_handler(grid, lambda call: call.body["model"] == "c2", status)
    report = ecet.collect(write_race_study(study, grid))
    assert not report.complete and "c2" in report.problems[0]
    assert count_rows(study.attempts) == count_rows(ecet.race(grid.query("config != 'c2'"))) and report.trials > 30
    answer = get_answer_from_every_source(study)
    assert not answer.settled and "10 trials of c2 still to run" in answer.text()


def test_config_or_tasks_added_to_finished_race_are_pending(study, provider):
    grid = simulate_separated_grid()
    provider.handler, old = create_replay_handler(grid), grid.query("config != 'new'")
    assert ecet.collect(write_race_study(study, old)).complete and get_answer_from_every_source(study).settled
    write_race_study(study, pd.concat([old, old.assign(benchmark="added")]))
    assert ecet.recommend(ecet.load(study.path)).basis.unfinished == ("good", "weak")
    write_race_study(study, grid)
    answer = get_answer_from_every_source(study)
    assert not answer.settled and answer.basis.unfinished == ("new",)


def test_unfinished_grid_stays_unsettled_when_exported_or_merged(study, provider, tmp_path):
    provider.handler = create_replay_handler(grid := simulate_separated_grid())
    ecet.collect(write_race_study(study, grid, race=False, trials=2, max_calls=330))
    answer = get_answer_from_every_source(study)
    assert not answer.settled and answer.basis.trials_to_run == 600 - len(study.attempts)
    (directory := tmp_path / "merged").mkdir()
    exported = ecet.load(export_attempts(study))
    write_csv(exported.drop(columns="pending_trials"), directory / "a.csv")
    write_csv(exported, directory / "b.csv")
    assert ecet.recommend(ecet.load(directory)).text() == answer.text()


@pytest.mark.parametrize("logged_count", [0, 30])
def test_race_compares_new_config_with_logs_and_skips_its_logged_trials(study, provider, logged_count):
    provider.handler = create_replay_handler(grid := simulate_separated_grid())
    new, known = grid.query("config == 'new'"), grid.query("config != 'new'")
    write_race_study(study, new)
    add_log(
        study,
        pd.concat([known, new.head(logged_count), *(known.assign(benchmark=name) for name in ("other", "third"))]),
    )
    assert ecet.recommend(ecet.load(study.path)).basis.unfinished == (() if logged_count else ("new",))
    report, attempts = ecet.collect(study.path), ecet.load(study.path)
    answer = get_answer_from_every_source(study)
    assert report.complete and answer.race == (True, report.race.probability) and not answer.basis.partial
    assert answer.config == report.race.leader == "good" and max(count_rows(attempts).values()) == 1
    assert count_calls(provider).keys() <= count_rows(new.iloc[logged_count:]).keys()
    assert logged_count or count_calls(provider) == count_rows(ecet.race(grid, known=["good", "weak"]).query(IS_NEW))
    assert report.race.grid_trials == 100 - logged_count and report.race.spent_usd == pytest.approx(provider.bill_usd)
    assert attempts.query("benchmark == 'other'")["grid_trials"].isna().all()


def test_single_config_is_not_run_on_tasks_that_no_log_has(study, provider):
    provider.handler = create_replay_handler(grid := simulate_grid(60).query("config <= 'c1'"))
    write_race_study(study, grid.query("config == 'c1'"))
    add_log(study, known := grid.query("config == 'c0'").head(15))
    assert ecet.collect(study.path).complete and set(study.attempts["task_id"]) <= set(known["task_id"])


def test_logged_copy_of_part_of_ledger_is_counted_once(study, provider):
    study.run_collection(tasks=4)
    write_csv(ecet.load(study.path).head(2), study.directory / "log.csv")
    study.path.write_text(study.path.read_text() + '\n[[logs]]\nfile = "log.csv"')
    assert len(ecet.load(study.path)) == 4


@pytest.mark.parametrize(
    ("column", "expected"),
    [("benchmark", r"log.csv has none of the study's tasks.*'all'.*'b'"), ("cost_usd", "no costs in USD")],
)
def test_race_rejects_incomparable_logs_before_any_call(study, provider, column, expected):
    write_race_study(study, (grid := simulate_separated_grid()).query(IS_NEW))
    add_log(study, grid.query("config != 'new'").drop(columns=column))
    with pytest.raises(ecet.EcetError, match=expected):
        ecet.collect(study.path)
    assert not provider.calls


def test_saving_includes_judge_and_excludes_earlier_trials(study, provider):
    def handle_call(call):
        if (model := call.body["model"]) == "arbiter":
            return build_completion(str(int("good" in json.loads(call.prompt)["reply"])), output_tokens=90)
        return build_completion(model, output_tokens=10)

    provider.handler = handle_call
    configs = [{"name": name, "model": name} for name in ("good", "weak")]
    judge = {"model": "arbiter", "base_url": provider.url, "max_tokens": 100, "price": PRICE, "rubric": "Be good."}
    tasks = [{"id": n, "prompt": f"Ticket {n:03}", "kind": "judge"} for n in range(100)]
    study.run_collection(configs[1], tasks=tasks[:30], extra_tables={"judge": judge})
    earlier_usd = provider.bill_usd
    report = study.run_collection(*configs, tasks=tasks, extra_tables={"judge": judge}, race=True)
    new_count = report.trials - 30
    assert report.complete and report.race.spent_usd == pytest.approx(provider.bill_usd - earlier_usd)
    assert report.race.grid_usd == pytest.approx(170 * earlier_usd / 30)
    assert f"bought {new_count} of the full grid's 170 trials, for {new_count / 170:.1%}" in str(report)
    answer = get_answer_from_every_source(study)
    assert not answer.settled and "settled only as the judge's opinion" in answer.text()


def test_finished_race_is_collected_again_afresh(study, provider):
    provider.handler = create_replay_handler(grid := simulate_separated_grid().query("config != 'new'"))
    first = ecet.collect(write_race_study(study, grid))
    assert ecet.collect(study.path, afresh=True).new_calls == first.new_calls > 0


def test_race_includes_tasks_added_later(study, provider):
    """The cheap config fails on the new benchmark, which the old results cannot show."""
    old = simulate_grid(200)
    grid = pd.concat([old, old.assign(benchmark="new", passed=old["passed"] & (old["config"] != "c1"))])
    provider.handler = create_replay_handler(grid)
    ecet.collect(write_race_study(study, old, race=False))
    report, recommendation = ecet.collect(write_race_study(study, grid)), ecet.recommend(ecet.load(study.path))
    assert report.complete and report.race.leader == recommendation.config == "c0" and recommendation.race.is_over
    assert max(count_calls(provider).values()) == 1 and len(provider.calls) < 1400


def test_no_call_is_in_flight_while_round_is_computed(study, provider, monkeypatch):
    compute_round, counts = Race._compute_round, []
    monkeypatch.setattr(Race, "_compute_round", lambda *args: counts.append(provider.in_flight) or compute_round(*args))
    provider.handler, provider.delay_s = create_replay_handler(grid := simulate_grid(40)), 0.005
    ecet.collect(write_race_study(study, grid))
    assert len(counts) > 5 and not any(counts)


def test_unpriced_race_uses_tokens_unless_rule_needs_dollars(study, provider):
    provider.handler = lambda call: build_completion("42", output_tokens=9 if call.body["model"] == "a" else 90)
    configs = [{"name": name, "model": name, "price": None} for name in "ab"]
    report = study.run_collection(*configs, tasks=300, race=True, decision={"failure_cost_usd": 1})
    assert "the race cannot go on" in str(report) and len(provider.calls) == 20
    report = study.run_collection(*configs, tasks=300, race=True, trials=3)
    assert report.complete and report.race.leader == "a" and len(provider.calls) < 600


def test_collect_rejects_race_with_pilot(study):
    with pytest.raises(ecet.EcetError, match="race and pilot"):
        study.run_collection(race=True, pilot=3, dry_run=True)


def test_live_race_on_public_grid_costs_same_as_replay(study, provider, public_data):
    grid = ecet.load(public_data / "grids" / "bfcl.csv.gz")
    grid = grid[grid["config"].str.match("claude-3-5|gpt-4o|gpt-3.5")]
    provider.handler = create_replay_handler(grid)
    report = ecet.collect(write_race_study(study, grid))
    assert provider.bill_usd == pytest.approx(ecet.race(grid)["cost_usd"].sum(), rel=1 / 3)
    assert report.complete and report.race.leader == "gpt-4o-mini-2024-07-18"


@pytest.mark.parametrize("known", [[], ["good"]])
def test_live_race_applies_the_mix_to_the_segments_of_its_task_file(study, provider, known):
    provider.handler = create_replay_handler(grid := simulate_separated_grid())
    path, task_file = write_race_study(study, grid[~grid["config"].isin(known)]), study.directory / "b.jsonl"
    if known:
        add_log(study, grid[grid["config"].isin(known)])
    segments = {str(n): "hard" if n % 2 else "easy" if n else "retired" for n in range(100)}
    rows = map(json.loads, task_file.read_text().splitlines())
    task_file.write_text("\n".join(json.dumps(row | {"segment": segments[row["task_id"]]}) for row in rows))
    path.write_text(path.read_text() + "\n[mix]\neasy = 99\nhard = 1\n")
    with pytest.raises(ecet.EcetError, match="no weight for the segment retired"):
        ecet.collect(path)
    assert not provider.calls

    path.write_text(path.read_text() + "retired = 0\n")
    assert ecet.collect(path).race.leader == get_answer_from_every_source(study).config == "new"
    labelled, mix = grid.assign(segment=grid["task_id"].map(segments)), {"easy": 99, "hard": 1, "retired": 0}
    assert count_calls(provider) == count_rows(ecet.race(labelled, known=known, mix=mix).query("config not in @known"))
