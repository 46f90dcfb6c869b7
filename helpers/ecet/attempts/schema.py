"""The columns and keys of the attempts table. `docs/reference.md` describes each column."""

from dataclasses import dataclass

import numpy as np

from ecet.study.usage import TOKEN_COLUMNS

REQUIRED = ("config", "task_id", "passed")

# The primary key. A validated table always has these columns, `passed` and `outcome`.
KEY = ("config", "benchmark", "task_id", "trial", "retry")
DEFAULT_BENCHMARK = "all"

OUTCOMES = ("passed", "wrong", "truncated", "refused", "timeout")

COUNTS = (*TOKEN_COLUMNS, "cache_write_long_tokens", "calls", "output_chars", "reference_chars")

DURATIONS = ("latency_s", "first_token_s", "first_answer_s")

# Per million tokens.
LIST_PRICES = ("list_price_input", "list_price_output")

# Upper bounds for an attempt whose usage is unknown.
BOUNDS = ("cost_bound_usd", "output_bound_tokens")

# Set by a race: a config's trial count in the full grid (0 if it is known from logs), and its unfinished trials.
RACE = ("grid_trials", "trials_lost")

# The share of the production mix that the row's whole segment has.
MIX_WEIGHT = "mix_weight"

# Amounts are in USD unless CURRENCY holds another code. RATE is set where USD amounts were converted.
MONEY = ("cost_usd", "cost_bound_usd", *LIST_PRICES)
CURRENCY, RATE = "cost_currency", "usd_rate"

# Optional, non-negative float64 columns with NaN for unknown.
MEASURES = (*COUNTS, "cost_usd", *DURATIONS, *LIST_PRICES, *BOUNDS, *RACE, RATE, MIX_WEIGHT)

# Optional float64 columns with NaN for unknown: a grader's score from 0 to 1, and a reviewer's verdict as 1 or 0.
GRADES = ("score", "reviewed")

# Optional text: the model that the server reported, its fingerprint, and the start time in ISO 8601, UTC.
SERVING = ("served_model", "fingerprint", "started_at")

# Optional text: the task's kind of traffic, and the extracted final answer. `confidence` is a float64 of any sign.
ROUTING = ("segment", "answer")

# `cost_source` and `simulated` are columns, not attrs, so that their disclosures survive export and filtering.
TEXTS = ("config", "benchmark", "task_id", "kind", "outcome", "cost_source", CURRENCY)
FLAGS = ("passed", "simulated", "in_doubt", "repriced_as_live")


@dataclass(frozen=True)
class Keys:
    """The key columns as integer codes. Names are sorted, and a task is a pair of a benchmark and a task id."""

    configs: np.ndarray
    benchmarks: np.ndarray
    task_benchmark: np.ndarray  # per task: its index in `benchmarks`
    task_ids: np.ndarray  # per task
    cell: np.ndarray  # per row: its index in a flattened [config, task] array
    trial: np.ndarray  # per row: a code that all rows of its trial share
    order: np.ndarray  # row indices, sorted by config, task, trial and retry
