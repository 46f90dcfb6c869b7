"""`recommend` uses one task set throughout, and each number in its text belongs to the configs named with it."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import ecet
from ecet.figures import plots
from ecet.figures.look import Look
from support.answer_truth import (
    DATA_LOSS_KINDS,
    RULES,
    build_exact_attempts,
    find_correct_picks,
    simulate_attempts,
    simulate_incomplete_study,
)
from support.tables import select_common_tasks

FAST = {"n_resamples": 200}
PRO, FLASH, MINIMAX = "gemini-3.1-pro-preview", "gemini-3-flash-preview", "MiniMax-M2.5"
PARTIAL_CONFIGS = ["claude-haiku-4.5", "kimi-k2.5"]
BENCHMARKS = ["aime", "livemathbench", "simpleqa"]


def compute_common_means(attempts, excluded_configs=()):
    """Return each config's mean success, mean cost and row count on the tasks that all included configs ran."""
    rows = select_common_tasks(attempts, set(attempts["config"]) - set(excluded_configs))
    return rows.groupby("config").agg(success=("passed", "mean"), cost=("cost_usd", "mean"), rows=("passed", "size"))


def find_evidence(answer, prefix):
    [sentence] = [text for text in map(str, answer.evidence) if text.startswith(prefix)]
    return sentence


def get_fields(answer, *names):
    return tuple(answer.fields()[name] for name in names)


def assert_tradeoff(sentence, means, config, other):
    """Assert that `sentence` states the cost ratio and success difference of `config` against `other`."""
    amount, unit = re.search(r"costs ([\d.,]+)(% less|% more| times)", sentence).groups()
    amount = float(amount.replace(",", ""))
    ratio = {"% less": 1 - amount / 100, "% more": 1 + amount / 100, " times": amount}[unit]
    points, direction = re.search(r"([\d.]+) points? (less|more)", sentence).groups()
    difference = float(points) / (100 if direction == "more" else -100)
    assert ratio == pytest.approx(means["cost"][config] / means["cost"][other], rel=0.01, abs=0.001)
    assert difference == pytest.approx(means["success"][config] - means["success"][other], abs=0.0006)


@pytest.fixture(name="reversal", scope="module")
def load_price_reversal(public_data):
    return ecet.load(public_data / "logs" / "price-reversal.csv.gz")


@pytest.fixture(name="reversal_answer", scope="module")
def compute_reversal_answer(reversal):
    return ecet.recommend(reversal)


@pytest.fixture(name="reversal_footers", scope="module")
def render_reversal_footers(reversal):
    """Return the footer of each figure that depends on success, drawn as the notebooks draw it."""
    style, ranked = Look.of(reversal), ecet.ranked(reversal)
    charts = {
        "front": plots.plot_front(ecet.front_with_intervals(ranked, **FAST), style),
        "pick": plots.plot_pick(ecet.pick(ranked, **FAST), style),
        "matrix": plots.plot_matrix(ecet.matrix(ranked, **FAST), style),
        "failure cost": plots.plot_failure_cost(ecet.cheapest_by_failure_cost(ranked), None, style),
    }
    for metric in ("success_rate", "cost_per_success_usd"):
        estimates, pairs = ecet.estimate(reversal, metric, **FAST), ecet.ranking_pairs(ranked, metric, **FAST)
        charts[metric] = plots.plot_leaderboard(estimates, pairs, style)
    return {name: chart.footer for name, chart in charts.items()}


@pytest.fixture(name="bfcl", scope="module")
def load_25_bfcl_models(public_data):
    attempts = ecet.load(public_data / "grids" / "bfcl.csv.gz")
    is_priced = attempts.groupby("config")["cost_usd"].agg(lambda costs: costs.notna().all() and costs.sum() > 0)
    return attempts[attempts["config"].isin(is_priced.index[is_priced][:25])].drop(columns="latency_s")


def test_oracle_applies_documented_tolerances():
    truth = pd.DataFrame(
        {"success": [0.9, 0.87, 0.87, 0.845, 0.83], "cost": [10, 5, 5.5, 2, 1], "share_within_limit": [0.9, *[1] * 4]},
        index=["best", "close", "twin", "borderline", "weak"],
    )
    assert find_correct_picks(truth) == {"close", "twin"}
    assert find_correct_picks(truth, max_p95_s=60) == {"borderline", "weak"}
    assert find_correct_picks(truth, failure_cost_usd=100) == {"borderline", "close", "weak", "twin"}


def test_cost_ratio_and_success_difference_use_same_tasks(reversal, reversal_answer):
    means = compute_common_means(reversal, PARTIAL_CONFIGS)
    assert get_fields(reversal_answer, "config", "n_tasks", "partial") == (PRO, means["rows"][PRO], PARTIAL_CONFIGS)
    assert_tradeoff(find_evidence(reversal_answer, f"Against {PRO}, {FLASH} "), means, FLASH, PRO)
    assert all(fragment in reversal_answer.text() for fragment in [f"{means['rows'][PRO]:,}", *BENCHMARKS])


@pytest.mark.parametrize("config", PARTIAL_CONFIGS)
def test_partial_config_is_compared_with_pick_on_common_tasks(reversal, reversal_answer, config):
    sentence, means = find_evidence(reversal_answer, f"{config} is "), compute_common_means(reversal)
    assert_tradeoff(sentence, means, config, PRO)
    assert f"{means['rows'][config]} tasks" in sentence


def test_figure_footers_name_recommendation_tasks(reversal_answer, reversal_footers):
    for fragment in [f"{reversal_answer.fields()['n_tasks']:,} tasks", *BENCHMARKS, *PARTIAL_CONFIGS]:
        assert [name for name, footer in reversal_footers.items() if fragment not in footer] == [], fragment


def test_estimate_and_pick_use_recommendation_tasks(reversal):
    means = compute_common_means(reversal, PARTIAL_CONFIGS)
    estimates = ecet.estimate(reversal, "success_rate", **FAST).set_index("config")
    flash = ecet.pick(reversal, **FAST).set_index("config").loc[FLASH]
    assert estimates["value"][means.index].tolist() == pytest.approx(means["success"].tolist())
    assert flash["n_paired"] == means["rows"][FLASH]
    assert flash["difference"] == pytest.approx(means["success"][FLASH] - means["success"][PRO])
    assert flash["saving"] == pytest.approx(1 - means["cost"][FLASH] / means["cost"][PRO], abs=1e-3)


def test_common_tasks_option_changes_fields_and_footer(reversal):
    answer = ecet.recommend(reversal, tasks="common")
    assert get_fields(answer, "n_tasks", "benchmarks", "partial") == (180, ["aime", "livemathbench"], [])
    assert answer.fields()["cut_off"][MINIMAX] == pytest.approx(0.74, abs=0.01)
    picks = ecet.pick(ecet.ranked(reversal, "common"), **FAST)
    footer = plots.plot_pick(picks, Look.of(reversal, tasks="common")).footer
    assert "180 tasks" in footer and "livemathbench" in footer and "simpleqa" not in footer


def test_frequent_truncation_is_disclosed_in_text_and_footers(reversal, reversal_answer, reversal_footers):
    expected_share = (ecet.ranked(reversal).query("config == @MINIMAX")["output_tokens"] == 2048).mean()
    shares = reversal_answer.fields()["cut_off"]
    assert shares == {MINIMAX: pytest.approx(expected_share, abs=0.005)}
    texts = {"answer": reversal_answer.text(), **reversal_footers}
    assert [name for name, text in texts.items() if f"{MINIMAX} ({shares[MINIMAX]:.1%})" not in text] == []


def test_config_with_three_tasks_does_not_affect_pick():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        attempts, _ = simulate_attempts(rng, [0.8] * 3, [0.001, 0.05, 0.0001], 200, 1, [33, 5, 5])
        answer = ecet.recommend(attempts.query("config != 'c2' or task_id < 3"), max_p95_s=60, **FAST)
        assert get_fields(answer, "config", "safe", "partial", "n_tasks") == ("c1", "c1", ["c2"], 200)


def test_headline_names_one_config_and_its_probability():
    answer = ecet.recommend(ecet.load("seven-configs"), max_p95_s=600)
    assert answer.config == "D-medium-high" and 0.5 < answer.probability < 1
    assert answer.settled == (answer.probability >= 0.95)
    assert re.findall(r"[A-G]-\w+-\w+", answer.lines()[0]) == ["D-medium-high"]
    assert float(re.search(r"(\d+)%", answer.lines()[0])[1]) == pytest.approx(100 * answer.probability, abs=1)
    assert "Simulated" in answer.text("en") and "合成数据" in answer.text("zh")


def test_evidence_numbers_match_named_configs(bfcl):
    answer, means = ecet.recommend(bfcl), compute_common_means(bfcl)
    sentences = [text for text in map(str, answer.evidence) if re.search(r"points? (less|more)", text)]
    assert len(means) == 25 and len(sentences) >= 2
    for sentence in sentences:
        other, config = (word for word in sentence.replace(",", "").split() if word in means.index)
        assert other == answer.config
        assert_tradeoff(sentence, means, config, other)


@pytest.mark.parametrize("task_count", [1, 3, 10, 30, 60])
@pytest.mark.parametrize("cheap_success", [0, 1])
def test_required_task_count_settles_constant_difference(task_count, cheap_success):
    def run_study(size):
        return ecet.recommend(build_exact_attempts(size, cheap=(cheap_success, 0.001), expensive=(1, 0.05)), 0.02)

    answer = run_study(task_count)
    assert answer.config == ("cheap" if cheap_success else "expensive")
    if answer.settled:
        assert task_count > 1 and answer.settling is None
    else:
        assert answer.settling.n_tasks > task_count + 1
        assert run_study(answer.settling.n_tasks).settled


@pytest.mark.parametrize("task_count", [1, 3, 10, 30, 60])
def test_required_task_count_settles_difference_of_one_trial_in_ten(task_count):
    def run_study(size):
        trials = [build_exact_attempts(size, cheap=(trial > 0, 0.001), expensive=(1, 0.05)) for trial in range(10)]
        return ecet.recommend(pd.concat(trials), margin=0.12)

    answer = run_study(task_count)
    assert not answer.settled and answer.settling.n_tasks > task_count + 1
    assert answer.settling.usd == pytest.approx((answer.settling.n_tasks - task_count) * 10 * 0.051)
    assert run_study(answer.settling.n_tasks).settled


def test_gate_requires_config_order(bfcl):
    with pytest.raises(ecet.Unavailable, match="simplest_first"):
        ecet.gate(bfcl)
    answer = ecet.recommend(bfcl)
    assert not re.search(r"\bgate\b|p95|elaborate", " ".join([answer.text(), *map(str, answer.evidence)]))
    names = list(bfcl["config"].unique()[:3])
    assert ecet.gate(bfcl[bfcl["config"].isin(names)], names)["config"].tolist() == names[1:]


def test_gate_follows_interval_and_evidence_explains_disagreement(public_data):
    attempts = ecet.load(public_data / "logs" / "humaneval-agents.csv.gz")
    order = ecet.matrix(attempts)["config"].tolist()
    steps, answer = ecet.gate(attempts), ecet.recommend(attempts, simplest_first=order)
    warming = steps.set_index("config").loc["Warming (GPT-4)"]
    assert warming["difference_low"] > 0 and warming["keep"] == "Warming (GPT-4)"
    contains_zero = (steps["difference_low"] <= 0) & (steps["difference_high"] >= 0)
    assert (steps["verdict"] == "undecided").tolist() == contains_zero.tolist()
    assert answer.config not in (steps["keep"].iloc[-1], answer.safe)
    assert find_evidence(answer, f"{steps['keep'].iloc[-1]} is the last design")
    assert "last design" not in str(ecet.recommend(attempts).evidence)


@pytest.mark.parametrize(
    ("cheap", "expected"),
    [
        ((0.845, 0.001), "best"),  # 5.5 points below the best is outside the margin, however cheap
        ((0.875, 0.001), "cheap"),  # within 3 points and over 10% cheaper
    ],
)
def test_margin_is_hard_bound(cheap, expected):
    answer = ecet.recommend(build_exact_attempts(40_000, best=(0.9, 0.05), cheap=cheap))
    assert (answer.config, answer.settled, answer.safe) == (expected, True, expected)
    assert "within 5 points of the best success, with no config within 3 points of the best" in answer.lines()[0]


def test_settled_pick_is_safe_and_within_margin_in_its_table():
    settled_count = 0
    for seed in range(40):
        attempts, _ = simulate_attempts(np.random.default_rng(seed), [0.85, 0.84, 0.7], [0.05, 0.01, 0.001], 400)
        answer = ecet.recommend(attempts, **FAST)
        [row] = answer.table[answer.table["picked"]].to_dict("records")
        assert row["config"] == answer.config and answer.lines()[0].startswith(
            "Pick" if answer.settled else "Best guess"
        )
        if answer.settled:
            settled_count += 1
            assert answer.safe == answer.config and row["non_inferior"] and row["risk"] <= 0.05
    assert 5 < settled_count < 40


def test_unreviewed_judge_never_settles_answer():
    attempts = build_exact_attempts(cheap=(0.9, 0.001), expensive=(0.9, 0.05))
    assert ecet.recommend(attempts).settled
    answer = ecet.recommend(attempts.assign(kind="judge"))
    assert not answer.settled and "If the judge is right" in answer.lines()[0]
    assert "settled only as the judge's opinion" in answer.text()


def test_unsettled_recommendation_lists_alternative_and_safe_choice():
    attempts = build_exact_attempts(100, cheap=(0.85, 0.001), expensive=(0.9, 0.05), weak=(0.4, 0.0001))
    answer = ecet.recommend(attempts)
    assert not answer.settled and 0.4 < answer.probability < 0.95
    assert {answer.config, *answer.rivals} == {"cheap", "expensive"} == set(answer.settling.configs)
    assert answer.safe == "expensive" == ecet.pick(attempts).query("picked")["config"].item()


def count_block_cells(observed, configs):
    """Return the cells that `configs` have in common, or 0 if an excluded config ran 90% of those tasks."""
    tasks = observed[list(configs)].all(axis=0)
    excluded_counts = np.delete(observed, configs, axis=0)[:, tasks].sum(axis=1)
    return len(configs) * tasks.sum() * (excluded_counts < 0.9 * tasks.sum()).all()


def test_ranked_block_is_close_to_brute_force_maximum():
    ratios = []
    for seed in range(300):
        rng = np.random.default_rng(seed)
        count = rng.integers(2, 7)
        observed = rng.random((count, 40)) < rng.choice([0.5, 0.7, 0.95, 1], (count, 1))
        ranked = ecet.ranked(pd.DataFrame(np.argwhere(observed), columns=["config", "task_id"]).assign(passed=True))
        configs, tasks = (np.unique(ranked[column].astype(int)) for column in ("config", "task_id"))
        assert tasks.tolist() == np.flatnonzero(observed[configs].all(axis=0)).tolist()
        assert count_block_cells(observed, configs) == len(ranked)
        subsets = (subset for size in range(2, count + 1) for subset in combinations(range(count), size))
        ratios.append(len(ranked) / max(count_block_cells(observed, subset) for subset in subsets))
    # The search is greedy, so it sometimes misses the maximum.
    assert np.mean(np.array(ratios) >= 1) >= 0.97 and min(ratios) >= 0.85


@pytest.mark.parametrize(("late_task_count", "partial", "task_count"), [(90, [], 90), (89, ["late"], 100)])
def test_config_is_partial_below_90_percent_of_tasks(late_task_count, partial, task_count):
    attempts = build_exact_attempts(100, **{f"c{index}": (0.5, 1.0) for index in range(11)}, late=(0.5, 1.0))
    answer = ecet.recommend(attempts.query("config != 'late' or task_id < @late_task_count"), **FAST)
    assert get_fields(answer, "partial", "n_tasks") == (partial, task_count)


def test_partial_configs_do_not_shrink_ranked_tasks(public_data):
    ranked = ecet.ranked(ecet.load(public_data / "logs" / "prompt-formats.csv.gz"))
    assert (ranked["config"].nunique(), len(ranked)) == (20, 20 * 244)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", DATA_LOSS_KINDS)
def test_recommendation_is_independent_of_row_order(kind, rule):
    attempts, options, _ = simulate_incomplete_study(np.random.default_rng(DATA_LOSS_KINDS.index(kind)), kind, rule)
    first, second = (
        ecet.recommend(table, **options, monthly_requests=1000, current="c0", **FAST)
        for table in (attempts, attempts.sample(frac=1, random_state=0))
    )
    assert (first.probability, first.text(), first.gaps) == (second.probability, second.text(), second.gaps)
    assert list(map(str, first.evidence)) == list(map(str, second.evidence))


def simulate_table_with_all_caveats():
    attempts, _ = simulate_attempts(np.random.default_rng(0), [0.8, 0.82, 0.5, 0.85], [0.01, 0.02, 0.01, 0.005], 200)
    attempts["outcome"] = np.select([attempts["passed"], attempts["config"] == "c2"], ["passed", "truncated"], "wrong")
    attempts.loc[::15, ["cost_usd", "latency_s"]] = np.nan
    return attempts.query("config != 'c3' or task_id < 40").assign(simulated=True)


TEXT_CASES = {
    "missing data": (simulate_table_with_all_caveats(), {"monthly_requests": 1e6, "current": "c2"}),
    "partial current": (
        simulate_table_with_all_caveats(),
        {"monthly_requests": 1e6, "current": "c3", "failure_cost_usd": 0.4},
    ),
    "settled": (build_exact_attempts(a=(0.9, 0.01), b=(0.5, 0.02)), {"monthly_requests": 10}),
    "free": (build_exact_attempts(a=(0.9, 0.0), b=(0.9, 0.02)), {"monthly_requests": 10, "current": "a"}),
    "unpriced": (build_exact_attempts(a=(0.9, 0.01), b=(0.9, np.nan)), {"monthly_requests": 10, "current": "b"}),
    "one config": (build_exact_attempts(a=(0.9, 0.01)), {"monthly_requests": 10}),
    "no success": (build_exact_attempts(a=(0, 0.01), b=(0, 0.02)), {"failure_cost_usd": 1}),
    "over budget": (build_exact_attempts(a=(0.9, 0.01), b=(0.5, 0.02)), {"budget": 0.001}),
}


@pytest.mark.parametrize(("attempts", "options"), TEXT_CASES.values(), ids=TEXT_CASES)
def test_text_has_at_most_five_formatted_lines(attempts, options):
    answer = ecet.recommend(attempts, **options, **FAST)
    assert repr(answer) == str(answer) == answer.text()
    for language in ("en", "zh"):
        text = answer.text(language)
        assert 2 <= len(text.splitlines()) <= 5
        assert bool(re.search("[一-鿿]", text)) == (language == "zh")
        assert not re.search(r"\b(nan|inf|None)\b|[{}]|Message\(", text)


def test_pick_tied_for_best_reports_saving_against_other_config():
    answer = ecet.recommend(build_exact_attempts(100, best=(0.9, 1), cheap=(0.9, 0.1), poor=(0.2, 0.01)))
    assert (answer.config, answer.versus.config) == ("cheap", "best") and "90% less" in answer.text()


@pytest.mark.parametrize(("margin", "expected"), [(0.01, "within 1 point of"), (0.015, "within 1.5 points of")])
def test_text_uses_singular_for_one_point(margin, expected):
    text = ecet.recommend(build_exact_attempts(100, a=(1, 9.0), b=(0.99, 1.0)), margin=margin, current="a").text()
    assert expected in text and "1 points" not in text


def test_most_successful_config_is_baseline_even_with_unknown_cost():
    answer = ecet.recommend(build_exact_attempts(unpriced=(0.9, np.nan), priced=(0.89, 0.01), weak=(0.5, 0.001)))
    table = answer.table.set_index("config")
    assert (answer.config, answer.versus.config, table["best"].idxmax()) == ("priced", "unpriced", "unpriced")
    assert table["difference"]["priced"] == pytest.approx(-0.01)


def test_most_successful_pick_names_cheaper_alternative_and_break_even_price():
    attempts = build_exact_attempts(2000, best=(0.9, 1.0), close=(0.8, 0.99), cheap=(0.7, 0.1), weak=(0.1, 0.01))
    line = ecet.recommend(attempts, **FAST).lines()[1]
    assert "nothing is saved" in line and "cheap, costs 90% less and succeeds 20 points less often" in line
    assert "$4.50" in line and ecet.cheapest_by_failure_cost(attempts)["from_usd"].max() == pytest.approx(0.9 / 0.2)
    in_tokens = attempts.assign(output_tokens=(1000 * attempts["cost_usd"]).round())
    assert "wrong answer" not in ecet.recommend(in_tokens, cost="output_tokens", **FAST).text()
    assert "or to cost less" in ecet.recommend(build_exact_attempts(a=(0.9, 0.01), b=(0.5, 0.02)), **FAST).text()


@pytest.mark.parametrize(("attempts", "options"), TEXT_CASES.values(), ids=TEXT_CASES)
def test_answer_states_one_probability_and_no_unset_limit(attempts, options):
    answer = ecet.recommend(attempts, **options, **FAST)
    text = " ".join([answer.text(), *map(str, answer.evidence)])
    assert text.count("% likely") == bool(answer.config) and text.count("settled") <= 1
    assert "limit" not in text or "budget" in options


def test_missing_data_precedes_probability():
    attempts = build_exact_attempts(200, cheap=(0.9, 0.001), costly=(0.9, 0.05))
    answer = ecet.recommend(attempts.query("config == 'costly' or task_id >= 19"), **FAST)
    assert answer.probability > 0.95
    assert re.match(r"Best guess: cheap, not settled. 19 trials of cheap are missing.*% likely", answer.lines()[0])
    assert "to be within the margin" not in answer.text()
