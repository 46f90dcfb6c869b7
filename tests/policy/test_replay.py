"""Replays of hand-written policies, against worked examples."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.policy.routes import Route, RouteShare
from support.policy_tables import build_table, simulate_segments

ATTEMPTS = build_table(
    {"a": [1, 0, 0, 1], "b": [1, 0, 1, 1], "c": [0, 1, 1, 1]},
    {"a": 1, "b": 2, "c": 10},
    segment=["x", "x", "x", "new"],
    answer={"a": ["4", "5", None, "7"], "b": ["4", "6", "1", "7"], "c": ["3", "8", "1", "7"]},
    confidence={"a": [0.9, np.nan, 0.9, 0.1], "b": 0.5, "c": 0.5},
)


def build_policy(*items):
    return replace(ecet.optimize_policy(ATTEMPTS, baseline="c"), routes={"x": [RouteShare(*item) for item in items]})


@pytest.mark.parametrize(
    ("items", "success", "cost"),
    [
        ([(1, Route("a"))], [1, 0, 0], [1, 1, 1]),
        ([(0.25, Route("a")), (0.75, Route("c"))], [0.25, 0.75, 0.75], [7.75] * 3),
        ([(1, Route("a", "c"))], [1, 0, 1], [1, 1, 11]),
        ([(1, Route("a", "c", min_confidence=0.9))], [1, 1, 1], [1, 11, 11]),
        ([(1, Route("a", "c", min_confidence=0.95))], [0, 1, 1], [11, 11, 11]),
        ([(1, Route("a", "c", second="b"))], [1, 1, 1], [3, 13, 13]),
    ],
)
def test_replay_pays_for_every_stage_and_sends_new_segments_to_the_baseline(items, success, cost):
    replay = ecet.replay_policy(build_policy(*items), ATTEMPTS)
    assert replay["success"].tolist() == pytest.approx([*success, 1])
    assert replay["cost_usd"].tolist() == pytest.approx([*cost, 10])


@pytest.mark.parametrize("route", [Route("a", "c"), Route("a", "c", min_confidence=0.5), Route("a", "c", second="b")])
def test_escalation_does_not_depend_on_verdicts(route):
    policy, flipped = build_policy((1, route)), ATTEMPTS.assign(passed=1 - ATTEMPTS["passed"])
    assert ecet.replay_policy(policy, flipped)["cost_usd"].equals(ecet.replay_policy(policy, ATTEMPTS)["cost_usd"])


def test_replay_averages_trials_and_uses_the_last_retry():
    rows = [
        ("a", 1, 0, 0, 1, 0.1),
        ("a", 1, 1, 1, 1, 0.9),
        ("a", 2, 0, 0, 4, 0.1),
        *[("c", trial, 0, trial > 1, 10 * trial, 1) for trial in (1, 2, 3)],
    ]
    attempts = pd.DataFrame(rows, columns=["config", "trial", "retry", "passed", "cost_usd", "confidence"])
    replay = ecet.replay_policy(
        build_policy((1, Route("a", "c", min_confidence=0.5))), attempts.assign(task_id=1, segment="x")
    )
    assert replay[["success", "cost_usd"]].iloc[0].tolist() == pytest.approx([(1 + 2 / 3) / 2, (2 + 4 + 20) / 2])


def test_task_is_unknown_only_if_a_needed_trial_is_missing():
    attempts = ATTEMPTS[(ATTEMPTS["config"] != "c") | (ATTEMPTS["task_id"] == 3)]
    replay = ecet.replay_policy(build_policy((1, Route("a", "c"))), attempts)
    assert replay["cost_usd"].isna().tolist() == replay["success"].isna().tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("route", "attempts", "expected"),
    [
        (Route("a", "c", min_confidence=0.5), ATTEMPTS.drop(columns="confidence"), "`confidence`"),
        (Route("a", "c", second="b"), ATTEMPTS.drop(columns="answer"), "`answer`"),
        (Route("a"), ATTEMPTS[ATTEMPTS["config"] != "a"], "'a'"),
    ],
)
def test_replay_rejects_attempts_without_a_config_or_signal(route, attempts, expected):
    with pytest.raises(ecet.EcetError, match=expected):
        ecet.replay_policy(build_policy((1, route)), attempts)


@pytest.mark.parametrize(("threshold", "expected"), [(2 / 3, "0.666666"), (0.9999999, "0.999999"), (0.3, "0.3")])
def test_stated_threshold_keeps_the_replies_at_the_threshold(threshold, expected):
    assert f"below {expected})" in build_policy((1, Route("a", "c", min_confidence=threshold))).text()


def test_json_round_trip_keeps_the_policy_and_rejects_edits_that_break_it():
    policy = replace(ecet.optimize_policy(simulate_segments()), saving_low=-np.inf)
    assert ecet.Policy.from_json(policy.to_json()) == policy
    document = json.loads(policy.to_json(), parse_constant=pytest.fail)
    document["routes"]["easy"][0]["share"] = 0.2
    for text, location in [(json.dumps(document), "routes.easy"), ("{}", "baseline"), ("text", "JSON")]:
        with pytest.raises(ecet.EcetError, match=location):
            ecet.Policy.from_json(text)
