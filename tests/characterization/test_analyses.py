"""Characterisation tests: the analysis functions, `load` and the analysis commands must reproduce recorded outputs.

Each test case is one call. The input tables are stored in `recorded/analyses_tables.json.gz`, so that they do not
depend on the simulator, and the expected outputs in `recorded/analyses_outputs.json.gz`. For a call that raises
`EcetError`, only the exception's class name is recorded.

The tests never write these files. After an intended change of behaviour, record the outputs again with:

    PYTHONPATH=tests python tests/characterization/test_analyses.py

The command lists the cases whose output changed. With `--rebuild-tables`, it first generates new input tables.
"""

import argparse
import gzip
import io
import json
import math
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import ecet
from support.command import run_module

RECORDED_DIRECTORY = Path(__file__).resolve().parent / "recorded"
TABLES_PATH = RECORDED_DIRECTORY / "analyses_tables.json.gz"
OUTPUTS_PATH = RECORDED_DIRECTORY / "analyses_outputs.json.gz"
LOG_DIRECTORY = RECORDED_DIRECTORY.parents[1] / "cases" / "logs"

RELATIVE_TOLERANCE = 1e-7
ABSOLUTE_TOLERANCE = 1e-12
RECORDED_SIGNIFICANT_DIGITS = 10
MAX_REPORTED_DIFFERENCES = 15
LANGUAGES = ("en", "zh")

type Parameters = dict[str, Any]
type Case = tuple[str, Callable[[], Any]]

# A function's first parameter set runs on the main and edge case tables. To limit the run time, its other sets run
# on VARIANT_TABLES, unless VARIANT_TABLES_BY_FUNCTION names other tables.
MAIN_TABLES = ("complete", "detailed", "incomplete", "raced", "reviewed", "yuan")
EDGE_CASE_TABLES = ("verdicts_only", "tokens_only", "single_config")
VARIANT_TABLES = ("detailed", "incomplete")
VARIANT_TABLES_BY_FUNCTION = {
    "cascades": ("complete", "yuan"),
    "compare": ("incomplete", "raced", "reviewed"),
    "estimate": ("detailed", "incomplete", "raced", "reviewed"),
    "gate": ("incomplete", "raced", "reviewed"),
    "pick": ("incomplete", "raced", "reviewed"),
    "race": ("complete",),
    "recommend": ("detailed", "incomplete", "raced", "reviewed", "yuan"),
}

BOOTSTRAP = {"n_resamples": 200}
CUSTOM_BOOTSTRAP = {"confidence": 0.8, "n_resamples": 150, "seed": 7}
KEY_METRICS = ["success_rate", "ecet_total", "cost_per_success_usd", "latency_p95_s"]
LIMITS = {"max_p95_s": 72, "budget": 0.012}
CONFIG_ORDER = ["medium", "small", "large"]

# Keyword arguments for the functions whose first argument is an attempts table.
PARAMETER_SETS: dict[str, list[Parameters]] = {
    "audit": [{}],
    "best_within_budget": [{}, LIMITS | CUSTOM_BOOTSTRAP, {"cost": "output_tokens", "budget": 700} | BOOTSTRAP],
    "break_even": [{"baseline": "medium"}, {"baseline": "small"} | CUSTOM_BOOTSTRAP],
    "by_calls": [{}],
    "cascades": [{}, {"max_p95_s": 60} | CUSTOM_BOOTSTRAP, {"cost": "output_tokens"} | BOOTSTRAP],
    "characters": [{}, {"max_k": 2, "high_fse": 0.5, "high_success": 0.8, "confidence": 0.8}],
    "cheapest_by_failure_cost": [{}, LIMITS],
    "compare": [
        {},
        {"metrics": KEY_METRICS, "baseline": "medium"} | CUSTOM_BOOTSTRAP,
        {"metrics": KEY_METRICS, "method": "percentile"} | BOOTSTRAP,
    ],
    "data_notes": [{}, {"tasks": "common"}],
    "decompose": [{}, {"metric": "cost_per_success_usd", "step": 0.5}, {"metric": "seconds_per_success"}],
    "describe": [{}],
    "estimate": [
        {},
        CUSTOM_BOOTSTRAP,
        {"method": "percentile"} | BOOTSTRAP,
        {"metrics": KEY_METRICS, "by": "benchmark"} | BOOTSTRAP,
        {"metrics": ["success_rate", "ecet_total"], "by": "task_id"},
        {"metrics": KEY_METRICS, "tasks": "common"} | BOOTSTRAP,
        {"metrics": KEY_METRICS, "tasks": "own"} | BOOTSTRAP,
    ],
    "front": [
        {},
        {"cost": "ecet_total", "max_p95_s": 60} | CUSTOM_BOOTSTRAP,
        {"cost": "billed_tokens", "latency_objective": True} | BOOTSTRAP,
    ],
    "front_with_intervals": [
        {},
        {"cost": "output_tokens", "max_p95_s": 60, "latency_objective": True} | CUSTOM_BOOTSTRAP,
    ],
    "gate": [
        {},
        {"simplest_first": CONFIG_ORDER, "margin": 0.2} | CUSTOM_BOOTSTRAP,
        {"simplest_first": CONFIG_ORDER} | LIMITS | BOOTSTRAP,
        {"simplest_first": CONFIG_ORDER[::-1], "cost": "output_tokens"} | BOOTSTRAP,
    ],
    "hidden_tokens": [{}],
    "interval_coverage": [
        {"n_studies": 4} | BOOTSTRAP,
        {"metric": "success_rate", "n_tasks": 12, "n_studies": 4} | CUSTOM_BOOTSTRAP,
    ],
    "latency_by_outcome": [{}, {"confidence": 0.8}],
    "latency_curves": [{}],
    "matrix": [{}, {"simplest_first": CONFIG_ORDER, "cost": "output_tokens"} | CUSTOM_BOOTSTRAP],
    "pass_at_k": [{}, {"max_k": 2, "confidence": 0.8}],
    "per_task": [{}, {"metric": "cost_per_success_usd"}],
    "pick": [{}, {"margin": 0.25} | CUSTOM_BOOTSTRAP, LIMITS | BOOTSTRAP, {"cost": "output_tokens"} | BOOTSTRAP],
    "plan": [
        {},
        {"metric": "cost_per_success_usd", "involving": "medium"},
        {"difference": 0.1, "new_task_usd": 0.5, "power": 0.9, "confidence": 0.9},
    ],
    "price_reversals": [{}, CUSTOM_BOOTSTRAP],
    "race": [{}, {"margin": 0.2, "seed": 7} | LIMITS, {"failure_cost_usd": 0.05}],
    "rank_stability": [{}, {"metric": "cost_per_success_usd"}],
    "ranked": [{}, {"tasks": "common"}],
    "ranking_pairs": [{"metrics": ["success_rate", "ecet_total"]}, {"metrics": KEY_METRICS} | CUSTOM_BOOTSTRAP],
    "recommend": [
        {},
        {"margin": 0.25, "monthly_requests": 98_765, "current": "large"} | CUSTOM_BOOTSTRAP,
        {"failure_cost_usd": 0.05, "monthly_requests": 1_234_567, "current": "small"} | BOOTSTRAP,
        LIMITS | BOOTSTRAP,
        {"cost": "output_tokens", "tasks": "common", "simplest_first": CONFIG_ORDER} | BOOTSTRAP,
    ],
    "repeat_experiment": [
        {"sizes": [10, 40], "repeats": 30},
        {"sizes": [20], "repeats": 30, "margin": 0.2, "max_p95_s": 60, "confidence": 0.8, "seed": 7},
        {"sizes": [20], "repeats": 30, "cost": "output_tokens"},
    ],
    "reprice": [{"prices": {"medium": {"input": 2, "cache_read": 0.2, "output": 8}}}, {"prices": {"small": 0.5}}],
    "retry_budget": [{}, {"metric": "cost_per_success_usd", "max_k": 2} | CUSTOM_BOOTSTRAP],
    "total_cost": [{"failure_cost_usd": 0.05}, {"failure_cost_usd": 2} | CUSTOM_BOOTSTRAP],
    "variance": [{}],
}

# Further calls, each on one table: (function name, table name, keyword arguments).
SINGLE_TABLE_CALLS: list[tuple[str, str, Parameters]] = [
    ("race_savings", "complete", {}),
    ("race_savings", "incomplete", {"margin": 0.2, "seed": 7} | LIMITS | BOOTSTRAP),
    ("race_savings", "raced", {}),
    ("race_savings", "yuan", {"failure_cost_usd": 0.05} | BOOTSTRAP),
    ("recommend", "complete", {"max_p95_s": 0.01} | BOOTSTRAP),
    ("recommend", "complete", {"margin": 0.1, "new_task_usd": 0.5, "power": 0.9} | BOOTSTRAP),
    ("recommend", "partial_config", BOOTSTRAP),
    ("data_notes", "partial_config", {}),
    ("audit", "suspicious", {}),
    ("data_notes", "suspicious", {}),
    ("decompose", "suspicious", {}),
    ("estimate", "suspicious", BOOTSTRAP),
    ("recommend", "suspicious", BOOTSTRAP),
    ("reprice", "yuan", {"prices": {"medium": {"input": 2, "output": 8, "currency": "CNY", "per_usd": 7.2}}}),
    ("load", "complete", {"currency": "CNY", "per_usd": 7.2}),
    ("load", "reviewed", {"threshold": 0.8}),
    ("break_even", "complete", {"baseline": "absent"}),
    ("compare", "complete", {"baseline": "absent"}),
    ("decompose", "complete", {"step": 0}),
    ("estimate", "complete", {"metrics": "absent"}),
    ("estimate", "complete", {"confidence": 95}),
    ("front", "complete", {"cost": "absent"}),
    ("pick", "complete", {"margin": -1}),
    ("recommend", "complete", {"current": "absent"}),
    ("reprice", "complete", {"prices": {"absent": 2}}),
    ("total_cost", "complete", {"failure_cost_usd": -1}),
]

REGRESSION_CALLS: list[tuple[str, str, Parameters]] = [
    *[(table_name, table_name, BOOTSTRAP) for table_name in MAIN_TABLES + EDGE_CASE_TABLES],
    ("complete", "regressed", {}),
    ("complete", "regressed", {"fail_above": 1.5, "margin": 0.4} | CUSTOM_BOOTSTRAP),
    ("regressed", "complete", BOOTSTRAP),
    ("detailed", "incomplete", BOOTSTRAP),
    ("complete", "verdicts_only", BOOTSTRAP),
    ("complete", "yuan", BOOTSTRAP),
]

LOG_CALLS: list[tuple[str, Parameters]] = [
    ("id-and-question.csv", {}),
    ("inspect-scored-error.json", {}),
    ("lfs-pointer.jsonl", {}),
    ("lm-eval-filters", {}),
    ("lm-eval-filters", {"scorer": "strict-match"}),
    ("one-model.csv", {}),
    ("one-model.csv", {"config": "renamed"}),
    ("promptfoo-v2.json", {}),
    ("renamed-columns.jsonl", {}),
    ("renamed-columns.jsonl", {"columns": {"passed": "label"}}),
    ("success-of-the-call.jsonl", {}),
    ("success-of-the-call.jsonl", {"columns": {"passed": "success"}}),
    ("variant-column.csv", {}),
    ("variant-column.csv", {"columns": {"config": "format"}}),
    ("wide.csv", {}),
    ("wide.csv", {"scorer": "small_correct"}),
]

GRADE_CALLS: list[Parameters] = [
    {"kind": "numeric", "output": "100 + 50 = 150, so the answer is 150.", "reference": "150"},
    {"kind": "numeric", "output": "The answer is 1,250.5", "reference": "1250"},
    {"kind": "numeric", "output": None, "reference": "1"},
    {"kind": "numeric", "output": "1", "reference": "not a number"},
    {"kind": "choice", "output": "The answer is B", "reference": "B"},
    {"kind": "choice", "output": "答案是 C", "reference": "B"},
    {"kind": "choice", "output": "The answer is B", "reference": "B", "finish_reason": "length"},
    {"kind": "choice", "output": "The answer is B", "reference": "B", "finish_reason": "content_filter"},
    {"kind": "exact", "output": "<think>Lyon?</think> paris.", "reference": "Paris"},
    {"kind": "exact_strict", "output": "paris", "reference": "Paris"},
    {"kind": "json", "output": '{"a": 1, "b": 2}', "reference": {"a": 1, "b": 2}},
    {"kind": "json", "output": '{"a": 1, "b": 3}', "reference": {"a": 1, "b": 2}},
    {
        "kind": "tool_call",
        "output": '{"name": "add", "arguments": {"a": 1}}',
        "reference": {"name": "add", "arguments": {"a": 1}},
    },
    {"kind": "absent", "output": "1", "reference": "1"},
]

USAGE_CALLS: dict[str, Parameters] = {
    "chat_completion": {
        "body": {
            "model": "example-model",
            "system_fingerprint": "fp_1",
            "service_tier": "flex",
            "usage": {
                "prompt_tokens": 100,
                "completion_tokens": 40,
                "prompt_tokens_details": {"cached_tokens": 60},
                "completion_tokens_details": {"reasoning_tokens": 30},
                "cost": 0.002,
            },
        }
    },
    "separate_cache_counts": {
        "body": {
            "input_tokens": 10,
            "cache_read_input_tokens": 80,
            "cache_creation_input_tokens": 20,
            "cache_creation": {"ephemeral_1h_input_tokens": 15},
            "output_tokens": 5,
        }
    },
    "usage_metadata": {
        "body": {"usageMetadata": {"promptTokenCount": 50, "candidatesTokenCount": 7, "thoughtsTokenCount": 20}}
    },
    "stream_chunks": {"body": [{"usage": None}, {"usage": {"prompt_tokens": 9, "completion_tokens": 4}}]},
    "provider_without_cache": {"body": {"prompt_tokens": 9, "completion_tokens": 4}, "provider": "anthropic"},
    "empty": {"body": {}},
}

# An argument that ends in `.csv` is the input table of that name.
COMMANDS = [
    "summary incomplete.csv --csv -p n_resamples 200",
    "summary yuan.csv --json -p language zh -p failure_cost_usd 0.5 -p monthly_requests 98765 -p n_resamples 200",
    "compare complete.csv regressed.csv -p n_resamples 200",
    "compare complete.csv regressed.csv --json --fail-above 900% -p margin 0.9 -p n_resamples 200",
    "compare complete.csv yuan.csv",
]

GRADE_FIELDS = ("passed", "outcome", "score", "feedback", "answer")
USAGE_FIELDS = (
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "cache_write_long_tokens",
    "output_tokens",
    "reasoning_tokens",
    "reported_cost_usd",
    "service_tier",
    "served_model",
    "fingerprint",
)
RECOMMENDATION_FIELDS = ("config", "probability", "settled", "safe", "rivals", "shaken_by", "evidence")
DOCUMENTED_ATTRS = ("source", "credit", "notes", "outcome_given")
FUNCTIONS_WITH_DOCUMENTED_ATTRS = ("load", "simulate", "seven_configs", "race", "ranked", "reprice")


# Input tables


def simulate_attempts(task_count: int, trial_count: int, seed: int, *, detailed: bool = False) -> pd.DataFrame:
    """Simulate four configs. `detailed` adds retries, several calls, caching, reasoning and three benchmarks."""
    specifications = [
        # (name, first_try, tokens_per_call, price multiplier, fields added by `detailed`)
        ("small", 0.45, 250, 0.3, {"max_tries": 3, "calls": 2, "cache_hit": 0.8}),
        ("verbose", 0.65, 1800, 0.6, {"reasoning_share": 0.8}),
        ("medium", 0.76, 400, 1.0, {"max_tries": 2, "calls": 1.5, "cache_hit": 0.5, "reasoning_share": 0.3}),
        ("large", 0.82, 600, 3.0, {"calls": 3, "reasoning_share": 0.5, "tokens_per_second": 90}),
    ]
    designs = [
        ecet.Design(name, first_try=first_try, tokens_per_call=tokens_per_call, **(details if detailed else {}))
        for name, first_try, tokens_per_call, _, details in specifications
    ]
    world = ecet.World(benchmarks=("forms", "search", "sums")) if detailed else None
    attempts = ecet.simulate(designs, task_count, trial_count, world=world, seed=seed)
    attempts = ecet.reprice(attempts, {name: multiplier for name, _, _, multiplier, _ in specifications})
    return attempts.round({"cost_usd": 8})


def get_task_numbers(attempts: pd.DataFrame) -> pd.Series:
    return attempts["task_id"].str.removeprefix("task-").astype(int)


def build_incomplete_table(detailed: pd.DataFrame) -> pd.DataFrame:
    """Remove tasks, trials and measures from `detailed`, add error outcomes, and make `verbose` a partial config."""
    generator = np.random.default_rng(11)
    config, task_number = detailed["config"], get_task_numbers(detailed)
    is_removed = (
        ((config == "verbose") & (task_number > 9))
        | ((config == "medium") & task_number.isin([4, 17]))
        | ((config == "large") & task_number.isin([2, 8, 30]) & (detailed["trial"] > 1))
    )
    attempts = detailed[~is_removed].reset_index(drop=True)
    for config_name, columns, missing_share in [
        ("medium", ["cost_usd"], 0.05),
        ("small", ["cost_usd", "input_tokens", "cache_read_tokens", "output_tokens", "reasoning_tokens"], 0.04),
        ("large", ["latency_s"], 0.05),
        ("large", ["reasoning_tokens", "output_chars"], 0.5),
    ]:
        is_missing = (attempts["config"] == config_name) & (generator.random(len(attempts)) < missing_share)
        attempts.loc[is_missing, columns] = np.nan
    failure_outcomes = generator.choice(["wrong", "wrong", "truncated", "refused", "timeout"], len(attempts))
    return attempts.assign(
        outcome=np.where(attempts["passed"], "passed", failure_outcomes),
        in_doubt=generator.random(len(attempts)) < 0.02,
        cost_bound_usd=np.where(attempts["cost_usd"].isna() & (attempts["config"] == "medium"), 0.05, np.nan),
    )


def build_reviewed_table() -> pd.DataFrame:
    """Treat the verdicts as a judge's, and label 40% of them, except for `verbose`. 12% of the labels disagree."""
    attempts = simulate_attempts(50, 1, seed=4)
    generator = np.random.default_rng(12)
    passed, row_count = attempts["passed"], len(attempts)
    is_reviewed = (generator.random(row_count) < 0.4) & (attempts["config"] != "verbose")
    return attempts.assign(
        kind="judge",
        score=(0.5 * passed + generator.uniform(0.01, 0.49, row_count)).round(2),
        reviewed=(passed ^ (generator.random(row_count) < 0.12)).astype(float).where(is_reviewed),
    )


def build_suspicious_table() -> pd.DataFrame:
    """Build a table with the findings of `audit`: a token cap, identical repeats, zero cost, a retry after a pass."""
    first_trials = simulate_attempts(12, 1, seed=6)[["config", "task_id", "passed", "output_tokens", "cost_usd"]]
    attempts = pd.concat([first_trials.assign(trial=trial, retry=0) for trial in (1, 2)], ignore_index=True)
    is_capped = (attempts["config"] == "verbose") & (attempts["output_tokens"] > 1500)
    attempts.loc[is_capped, ["output_tokens", "passed"]] = [1500, False]
    attempts.loc[attempts["config"] == "small", ["cost_usd", "passed"]] = [0.0, False]
    retry_after_pass = attempts[attempts["passed"]].head(1).assign(retry=1, output_tokens=0.0)
    return pd.concat([attempts, retry_after_pass])


def build_tables() -> dict[str, pd.DataFrame]:
    complete = simulate_attempts(40, 1, seed=1)
    detailed = simulate_attempts(36, 3, seed=2, detailed=True)
    yuan = simulate_attempts(24, 2, seed=5)
    full_grid = simulate_attempts(100, 1, seed=8)
    is_regressed = (complete["config"] == "large") & (get_task_numbers(complete) % 2 == 0)
    return {
        "complete": complete,
        "detailed": detailed,
        "incomplete": build_incomplete_table(detailed),
        "raced": ecet.race(simulate_attempts(90, 1, seed=3)),
        "reviewed": build_reviewed_table(),
        "yuan": yuan.assign(cost_usd=(2 * yuan["cost_usd"]), cost_currency="CNY"),
        "verdicts_only": complete[["config", "task_id", "passed"]],
        "tokens_only": complete[["config", "task_id", "passed", "output_tokens"]],
        "single_config": complete[complete["config"] == "medium"].head(8),
        "partial_config": full_grid[(full_grid["config"] != "medium") | (get_task_numbers(full_grid) <= 32)],
        "suspicious": build_suspicious_table(),
        "regressed": complete.drop(columns="outcome").assign(
            passed=complete["passed"] & ~is_regressed,
            cost_usd=complete["cost_usd"] * np.where(complete["config"] == "medium", 2, 1),
        ),
    }


@cache
def read_recording(path: Path) -> dict[str, Any]:
    return json.loads(gzip.decompress(path.read_bytes()))


def write_recording(path: Path, content: dict[str, Any]) -> None:
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    path.write_bytes(gzip.compress(text.encode(), mtime=0))
    read_recording.cache_clear()


def read_table(table_name: str) -> pd.DataFrame:
    return pd.DataFrame(read_recording(TABLES_PATH)[table_name])


@cache
def load_table(table_name: str) -> pd.DataFrame:
    return ecet.load(read_table(table_name))


# Serialisation and comparison


def serialize_value(value: Any) -> Any:
    """Convert a result to JSON types. A message becomes its text in each language; an unknown type raises TypeError."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is pd.NA:
        return "<NA>"
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return float(f"{value:.{RECORDED_SIGNIFICANT_DIGITS}g}")
    if isinstance(value, pd.DataFrame):
        return {
            "column_order": list(value.columns),
            "dtype_kinds": {name: dtype.kind for name, dtype in value.dtypes.items()},
            "index_names": list(value.index.names),
            "index": serialize_value(value.index.tolist()),
            "columns": {name: serialize_value(column.tolist()) for name, column in value.items()},
        }
    if callable(getattr(value, "text", None)):
        assert str(value) == value.text("en")
        return {language: value.text(language) for language in LANGUAGES}
    if isinstance(value, dict):
        return {key: serialize_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [serialize_value(item) for item in value]
    raise TypeError(f"Cannot serialize a value of type {type(value).__name__}: {value!r}")


def select_documented_fields(function_name: str, result: Any) -> Any:
    """Return the parts of `result` that the public API of the function `function_name` documents."""
    if function_name == "recommend":
        attributes = {name: getattr(result, name) for name in RECOMMENDATION_FIELDS}
        return attributes | {"fields": result.fields(), "text": result}
    if function_name == "grade":
        return {name: getattr(result, name) for name in GRADE_FIELDS}
    if function_name == "parse_usage":
        return {name: getattr(result, name) for name in USAGE_FIELDS}
    if function_name in FUNCTIONS_WITH_DOCUMENTED_ATTRS:
        return {"table": result, "attrs": {key: result.attrs[key] for key in DOCUMENTED_ATTRS if key in result.attrs}}
    return result


def find_differences(actual: Any, expected: Any, path: str = "output") -> Iterator[str]:
    """Yield one line for each mismatch between two serialised values. A list of scalars yields at most one."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        if actual.keys() != expected.keys():
            missing_keys, unexpected_keys = sorted(expected.keys() - actual), sorted(actual.keys() - expected)
            yield f"{path}: missing keys {missing_keys}, unexpected keys {unexpected_keys}"
        for key in expected:
            if key in actual:
                yield from find_differences(actual[key], expected[key], f"{path}.{key}")
    elif isinstance(actual, list) and isinstance(expected, list):
        differences = [
            difference
            for index, (actual_item, expected_item) in enumerate(zip(actual, expected, strict=False))
            for difference in find_differences(actual_item, expected_item, f"{path}[{index}]")
        ]
        if len(actual) != len(expected):
            yield f"{path}: expected {len(expected)} items, got {len(actual)}"
        if len(differences) > 1 and not isinstance(expected[0], dict | list):
            differences = [f"{differences[0]} ({len(differences)} of {len(expected)} items differ)"]
        yield from differences
    elif not is_equal_scalar(actual, expected):
        yield f"{path}: expected {expected!r}, got {actual!r}"


def is_equal_scalar(actual: Any, expected: Any) -> bool:
    if type(actual) not in (int, float) or type(expected) not in (int, float):
        return type(actual) is type(expected) and actual == expected
    if math.isnan(expected):
        return math.isnan(actual)
    return math.isclose(actual, expected, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)


# Test cases


def call_function(function_name: str, *arguments: Any, **parameters: Any) -> Any:
    """Call `ecet.<function_name>`, and return its documented fields or the class name of its `EcetError`."""
    try:
        result = getattr(ecet, function_name)(*arguments, **parameters)
    except ecet.EcetError as error:
        return {"raises": "Unavailable" if isinstance(error, ecet.Unavailable) else "EcetError"}
    return {"returns": select_documented_fields(function_name, result)}


def call_with_tables(function_name: str, table_names: list[str], parameters: Parameters) -> Any:
    """Call a function on the stored tables, and assert that it does not modify them."""
    originals = [(read_table if function_name == "load" else load_table)(name) for name in table_names]
    tables = [original.copy() for original in originals]
    output = call_function(function_name, *tables, **parameters)
    for table, original in zip(tables, originals, strict=True):
        assert table.equals(original), f"{function_name} modified its input table"
    return output


def call_against(table_name: str, other: str) -> Any:
    return call_function("against", ecet.compare(load_table(table_name).copy(), KEY_METRICS, **BOOTSTRAP), other)


def call_simulate(designs: list[Parameters], world: Parameters | None = None, **parameters: Any) -> Any:
    if world is not None:
        parameters["world"] = ecet.World(**world)
    return call_function("simulate", [ecet.Design(**design) for design in designs], **parameters)


def run_command(command: str) -> Any:
    """Run `python -m ecet <command>`, and return its exit code and parsed stdout. Error text is not recorded."""
    arguments = command.split()
    with tempfile.TemporaryDirectory() as directory:
        for file_name in arguments:
            if file_name.endswith(".csv"):
                read_table(file_name.removesuffix(".csv")).to_csv(Path(directory, file_name), index=False)
        with patch.dict(os.environ, COLUMNS="120"):
            process = run_module("ecet", *arguments, cwd=directory)
    assert "Traceback" not in process.stderr, process.stderr
    if "--json" in arguments:
        stdout = json.loads(process.stdout)
    elif "--csv" in arguments:
        stdout = pd.read_csv(io.StringIO(process.stdout))
    else:
        stdout = process.stdout.splitlines()
    return {"exit_code": process.returncode, "stdout": stdout}


def format_case_id(function_name: str, input_name: str, parameters: Parameters) -> str:
    formatted_parameters = ",".join(f"{name}={value}" for name, value in parameters.items()) or "defaults"
    return "-".join(filter(None, [function_name, input_name, formatted_parameters])).replace(" ", "").replace("'", "")


def generate_table_cases() -> Iterator[Case]:
    calls = []
    for function_name, (first_set, *other_sets) in (PARAMETER_SETS | {"load": [{}]}).items():
        calls += [(function_name, [table_name], first_set) for table_name in MAIN_TABLES + EDGE_CASE_TABLES]
        for table_name in VARIANT_TABLES_BY_FUNCTION.get(function_name, VARIANT_TABLES):
            calls += [(function_name, [table_name], parameters) for parameters in other_sets]
    calls += [(function_name, [table_name], parameters) for function_name, table_name, parameters in SINGLE_TABLE_CALLS]
    calls += [("regressions", [old_name, new_name], parameters) for old_name, new_name, parameters in REGRESSION_CALLS]
    for function_name, table_names, parameters in calls:
        case_id = format_case_id(function_name, "+".join(table_names), parameters)
        yield case_id, partial(call_with_tables, function_name, table_names, parameters)
    for table_name, other in [*((table_name, "medium") for table_name in MAIN_TABLES), ("complete", "absent")]:
        yield format_case_id("against", table_name, {"other": other}), partial(call_against, table_name, other)


def generate_simulation_cases() -> Iterator[Case]:
    agent_design = {
        "name": "agent",
        "first_try": 0.4,
        "calls": 4,
        "tokens_per_call": 150,
        "reasoning_share": 0.5,
        "cache_hit": 0.7,
        "tokens_per_second": 30,
        "max_tries": 3,
    }
    world = {
        "difficulty": 0.8,
        "affinity": 0.3,
        "tail": 1.1,
        "noise": 0.5,
        "failure_length": 2.5,
        "prompt_tokens": 300,
        "tool_tokens": 90,
        "seconds_per_call": 2,
        "benchmarks": ("forms", "search"),
    }
    yield "simulate-defaults", partial(call_simulate, [{"name": "plain"}])
    yield (
        "simulate-custom",
        partial(call_simulate, [{"name": "plain"}, agent_design], world, n_tasks=12, trials=2, seed=7),
    )
    yield "simulate-no_designs", partial(call_simulate, [])
    for parameters in [{"n_tasks": 4}, {"n_tasks": 10, "trials": 1, "seed": 7}]:
        yield format_case_id("seven_configs", "", parameters), partial(call_function, "seven_configs", **parameters)


def generate_other_cases() -> Iterator[Case]:
    for file_name, parameters in LOG_CALLS:
        case_id = format_case_id("load", file_name, parameters)
        yield case_id, partial(call_function, "load", LOG_DIRECTORY / file_name, **parameters)
    for study_name in ("seven-configs", "local-models"):
        yield format_case_id("load", study_name, {}), partial(call_function, "load", study_name)
    for parameters in [
        {"difference": 0.05, "disagreement": 0.2},
        {"difference": 0.1, "disagreement": 0.3, "power": 0.9, "confidence": 0.99},
        {"difference": 0, "disagreement": 0.2},
        {"difference": 0.3, "disagreement": 0.1},
    ]:
        yield format_case_id("tasks_needed", "", parameters), partial(call_function, "tasks_needed", **parameters)
    for parameters in GRADE_CALLS:
        yield format_case_id("grade", "", parameters), partial(call_function, "grade", **parameters)
    for name, parameters in USAGE_CALLS.items():
        yield f"parse_usage-{name}", partial(call_function, "parse_usage", **parameters)
    for command in COMMANDS:
        yield f"command-{command.replace(' ', '_')}", partial(run_command, command)


CASES = dict([*generate_table_cases(), *generate_simulation_cases(), *generate_other_cases()])


@pytest.mark.parametrize("case_id", CASES, ids=list(CASES))
def test_output_matches_recording(case_id):
    expected = read_recording(OUTPUTS_PATH)[case_id]
    actual = serialize_value(CASES[case_id]())
    if differences := list(islice(find_differences(actual, expected), MAX_REPORTED_DIFFERENCES)):
        pytest.fail("\n".join([f"{case_id} differs from its recording:", *differences]), pytrace=False)


def test_recording_has_exactly_the_defined_cases():
    assert read_recording(OUTPUTS_PATH).keys() == CASES.keys()


def record_outputs() -> None:
    parser = argparse.ArgumentParser(description="Record the expected outputs with the installed ecet package.")
    parser.add_argument("--rebuild-tables", action="store_true", help="generate new input tables first")
    if parser.parse_args().rebuild_tables:
        write_recording(TABLES_PATH, {name: table.to_dict("list") for name, table in build_tables().items()})
    previous_outputs = read_recording(OUTPUTS_PATH) if OUTPUTS_PATH.exists() else {}
    outputs = {case_id: serialize_value(run_case()) for case_id, run_case in CASES.items()}
    for case_id, output in outputs.items():
        if case_id in previous_outputs and any(find_differences(output, previous_outputs[case_id])):
            print(f"Changed: {case_id}")
    write_recording(OUTPUTS_PATH, outputs)
    print(f"Recorded {len(outputs)} cases with {Path(ecet.__file__).parent}.")


if __name__ == "__main__":
    record_outputs()
