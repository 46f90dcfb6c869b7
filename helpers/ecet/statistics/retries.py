"""Success and cost when a task may be tried several times.

Failures cluster by task, so everything comes from each task's own tries and never from 1 - (1 - p)^k.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.parameter_types import validate_parameters
from ecet.statistics.bootstrap import BootstrapOptions
from ecet.statistics.estimation import Columns, build_table
from ecet.statistics.imputation import impute_values
from ecet.statistics.intervals import build_interval_columns, compute_interval
from ecet.statistics.metrics import compute_ratio_terms, get_per_success_measure
from ecet.statistics.quantiles import is_at_most
from ecet.statistics.ratio_terms import build_ratio_terms
from ecet.statistics.sorted_attempts import SortedAttempts, store_per_table
from ecet.statistics.task_matrix import Attempts, TaskMatrix
from ecet.statistics.task_selection import require_known_verdicts, select_tasks, split_by_tasks
from ecet.study.mix import Mix


def retry_budget(
    attempts: Attempts,
    metric: str = "ecet_total",
    max_k: int = 10,
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Estimate success and its cost if a task may be tried up to k times.

    Trying stops at the first pass. The tries are a config's recorded retries if it has any, up to its longest chain.
    Otherwise they are its repeated trials, drawn without replacement, up to the fewest that any task got.

    Parameters
    ----------
    attempts, confidence, n_resamples, seed, mix
        As in `front`.
    metric : str
        A cost per success, as in `decompose`.
    max_k : int
        The most tries to consider.

    Returns
    -------
    DataFrame
        A row per `config` and number of tries `k`.

        - `tries`: where they come from, "chains" of retries or "repeats".
        - `success`, `success_low`, `success_high`: the probability of a pass within k tries, and its interval.
        - `independent_success`: 1 - (1 - p)^k for first-try success p, which ignores that hard tasks keep failing.
        - `metric`, `ecet`, `ecet_low`, `ecet_high`: the cost per success in the metric's unit, and its interval.

    Raises
    ------
    Unavailable
        If no config has more than one try.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": [1, 1, 2, 2], "passed": [1, 0, 0, 0], "output_tokens": 100})
    >>> ecet.retry_budget(attempts)[["k", "success", "ecet"]]
       k  success   ecet
    0  1     0.25  400.0
    1  2     0.50  350.0
    """
    matrix = require_known_verdicts(select_tasks(attempts, mix=mix))
    options = BootstrapOptions(confidence, n_resamples, seed)
    measure, blocks = get_per_success_measure(metric), []
    for group, source, try_count in _group_by_tries(matrix, max_k):
        bounds, results = group.compute_imputation_bounds(measure), _simulate_tries(group, source, try_count, measure)
        for k, (rates, costs) in enumerate(results, 1):
            if k == 1:
                first_try_success = group.average_tasks(rates)
            terms = build_ratio_terms(group, amounts=costs, rates=rates, imputation_bounds=bounds)
            blocks.append(
                {"config": group.configs, "tries": source, "k": k}
                | _estimate_rate("success", group, rates, options)
                | {"independent_success": 1 - (1 - first_try_success) ** k, "metric": metric}
                | build_interval_columns("ecet", compute_interval(terms, options))
            )
    return _build_table_by_k(blocks, Message("missing.one_try"))


def pass_at_k(attempts: Attempts, max_k: int = 10, *, confidence: float = 0.95, mix: Mix | None = None) -> pd.DataFrame:
    """Estimate the probability that any of k trials of a task succeeds, and that all k do.

    Both are unbiased estimates from each task's own trials, averaged over tasks.

    Parameters
    ----------
    attempts, confidence, mix
        As in `front`.
    max_k : int
        The largest k. A config's k also stops at the fewest trials that any of its tasks got.

    Returns
    -------
    DataFrame
        A row per `config` and `k`.

        - `pass_at_k`, `pass_at_k_low`, `pass_at_k_high`: pass@k, the probability that any succeeds, and its interval.
        - `pass_hat_k`, `pass_hat_k_low`, `pass_hat_k_high`: pass^k, the probability that all do, and its interval.

    Raises
    ------
    Unavailable
        If no config's k gets past 1.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": [1, 1, 2, 2], "passed": [1, 1, 1, 0]})
    >>> ecet.pass_at_k(attempts)[["k", "pass_at_k", "pass_hat_k"]]
       k  pass_at_k  pass_hat_k
    0  1       0.75        0.75
    1  2       1.00        0.50
    """
    validate_parameters(max_k=max_k)
    matrix, options, blocks = require_known_verdicts(select_tasks(attempts, mix=mix)), BootstrapOptions(confidence), []
    for group in split_by_tasks(matrix, _count_min_trials(matrix)):
        counts = np.array([group.trial_counts - group.success_counts, group.success_counts])
        probabilities = _generate_run_probabilities(counts, group.trial_counts, min(max_k, group.trial_counts.min()))
        for k, (all_fail, all_pass) in enumerate(probabilities, 1):
            columns = {"config": group.configs, "k": k} | _estimate_rate("pass_at_k", group, 1 - all_fail, options)
            blocks.append(columns | _estimate_rate("pass_hat_k", group, all_pass, options))
    return _build_table_by_k(blocks, Message("missing.some_one_trial"))


def characters(
    attempts: Attempts,
    max_k: int = 10,
    high_fse: float = 0.7,
    high_success: float = 0.9,
    *,
    confidence: float = 0.95,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Classify each config by its success at the first try and after retries.

    First-try success (FSE) and success within k tries are each high or not. A config is "steady" if both are high,
    a "gambler" if only FSE is, "unstable" (but capable) if only success within k tries is, and otherwise "weak".
    If only some of a judge's verdicts were reviewed, success within k tries and the character are missing.

    Parameters
    ----------
    attempts, max_k, confidence, mix
        As in `retry_budget`.
    high_fse, high_success : float
        The shares from which FSE, and success within k tries, count as high.

    Returns
    -------
    DataFrame
        A row per `config`.

        - `fse`, `pass_rate`, `success`: the shares of first tries that pass, of all attempts that pass, and of tasks
          passed within k tries. Each has `_low` and `_high` columns for its interval.
        - `tries`, `k`: where the tries come from, as in `retry_budget`, and how many there are.
        - `character`: one of the four names, or NaN if k is 1.
        - `borderline`: whether it has a character and the interval of `fse` or `success` spans its threshold.
        - `high_fse`, `high_success`: as given.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": [1, 1, 2, 2], "passed": [1, 0, 0, 1]})
    >>> ecet.characters(attempts)[["config", "fse", "k", "success", "character"]]
      config  fse  k  success character
    0      a  0.5  2      1.0  unstable
    """
    validate_parameters(high_fse=high_fse, high_success=high_success)
    matrix, options, blocks = select_tasks(attempts, mix=mix), BootstrapOptions(confidence), []
    for group, source, k in _group_by_tries(matrix, max_k):
        *_, (rates, _) = _simulate_tries(group, source, k, "calls")
        columns: Columns = {"config": group.configs}
        for metric in ("fse", "pass_rate"):
            columns |= build_interval_columns(metric, compute_interval(compute_ratio_terms(group, metric), options))
        rates = np.nan * rates if matrix.has_estimated_verdicts else rates
        blocks.append(columns | {"tries": source, "k": k} | _estimate_rate("success", group, rates, options))
    table = build_table(blocks).sort_values("config", ignore_index=True)
    is_high_fse, is_high_success = is_at_most(high_fse, table["fse"]), is_at_most(high_success, table["success"])
    names = np.select(
        [is_high_fse & is_high_success, is_high_fse, is_high_success], ["steady", "gambler", "unstable"], "weak"
    )
    spans_threshold = (table["fse_low"] < high_fse) & (high_fse < table["fse_high"])
    spans_threshold |= (table["success_low"] < high_success) & (high_success < table["success_high"])
    is_classified = (table["k"] > 1) & table["success"].notna()
    table = table.assign(character=pd.Series(names).where(is_classified), borderline=spans_threshold & is_classified)
    return table.assign(high_fse=high_fse, high_success=high_success)


def _estimate_rate(name: str, matrix: TaskMatrix, rates: np.ndarray, options: BootstrapOptions) -> Columns:
    return build_interval_columns(name, compute_interval(build_ratio_terms(matrix, rates=rates), options))


def _count_min_trials(matrix: TaskMatrix) -> np.ndarray:
    """Return each config's smallest trial count on a task that it ran."""
    return matrix.trial_counts.min(axis=1, where=matrix.observed_mask, initial=matrix.trial_counts.max())


def _group_by_tries(matrix: TaskMatrix, max_k: int) -> Iterator[tuple[TaskMatrix, str, int]]:
    """Yield groups of configs with the same tasks, source of tries ("chains" or "repeats") and number of tries."""
    validate_parameters(max_k=max_k)
    longest_chains = np.zeros(matrix.attempts.shape, int)
    np.maximum.at(longest_chains.ravel(), matrix.attempts.cells, _get_retry_indices(matrix.attempts) + 1)
    chain_lengths = matrix.extract_cells(longest_chains).max(axis=1)
    try_counts = np.minimum(np.where(chain_lengths > 1, chain_lengths, _count_min_trials(matrix)), max_k)
    for group in split_by_tasks(matrix, chain_lengths > 1, try_counts):
        index = matrix.configs.index(group.configs[0])
        yield group, "chains" if chain_lengths[index] > 1 else "repeats", int(try_counts[index])


@store_per_table
def _get_retry_indices(attempts: SortedAttempts) -> np.ndarray:
    return np.arange(len(attempts.cells)) - attempts.expand_trials(attempts.trial_starts)


def _simulate_tries(
    matrix: TaskMatrix, source: str, try_count: int, measure: str
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield per-task success and cost when stopping at the first pass or after k tries, for k up to `try_count`."""
    attempts, trial_counts = matrix.attempts, matrix.trial_counts
    costs, unknown = impute_values(attempts, measure), np.where(matrix.has_measure(measure), 0, np.nan)[:, None]
    if source == "chains":
        for k in range(1, try_count + 1):
            made = attempts.is_needed & (_get_retry_indices(attempts) < k)
            successes, totals = matrix.sum_attempts(attempts.passed & made), matrix.sum_attempts(costs * made)
            yield successes / trial_counts, totals / trial_counts + unknown
        return
    failure_counts, expected_failures = trial_counts - matrix.success_counts, 0.0
    pass_cost = matrix.sum_attempts(costs * attempts.passed) / np.maximum(matrix.success_counts, 1)
    failure_cost = matrix.sum_attempts(costs * ~attempts.passed) / np.maximum(failure_counts, 1)
    for all_fail in _generate_run_probabilities(failure_counts, trial_counts, try_count):
        expected_failures = expected_failures + all_fail
        yield 1 - all_fail, pass_cost * (1 - all_fail) + failure_cost * expected_failures + unknown


def _generate_run_probabilities(event_counts: np.ndarray, trial_counts: np.ndarray, max_k: int) -> Iterator[np.ndarray]:
    """Yield the probability that k trials drawn without replacement are all events, for k from 1 to `max_k`."""
    probability = np.ones(event_counts.shape)
    for drawn in range(max_k):
        probability = probability * np.maximum(event_counts - drawn, 0) / (trial_counts - drawn)
        yield probability


def _build_table_by_k(blocks: list[Columns], single_try_reason: Message) -> pd.DataFrame:
    table = build_table(blocks).sort_values(["config", "k"], ignore_index=True)
    if table["k"].max() == 1:
        raise Unavailable(single_try_reason)
    return table
