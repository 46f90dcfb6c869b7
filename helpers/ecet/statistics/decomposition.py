"""Break down the cost of a success: by verdict, by kind of token, by task and by number of calls."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ecet.errors import Unavailable
from ecet.localization.catalog import Message
from ecet.parameter_types import validate_parameters
from ecet.statistics.estimation import Columns, build_cell_labels, build_table
from ecet.statistics.imputation import impute_values, sum_within_trials
from ecet.statistics.metrics import get_per_success_measure
from ecet.statistics.ratio_terms import compute_ecet
from ecet.statistics.task_matrix import Attempts, TaskMatrix
from ecet.statistics.task_selection import select_configs_with_measure, select_tasks
from ecet.study.mix import Mix


def decompose(
    attempts: Attempts, metric: str = "ecet_total", *, step: float = 0.2, mix: Mix | None = None
) -> pd.DataFrame:
    """Split the cost of a success between passes and failures, and compute what each improvement would save.

    ECET = `pass_cost` + `fail_cost` × (1 - p) / p, where p is `pass_rate`. An attempt made after its trial had
    already passed counts as a failure. With no pass, ECET is infinite and `pass_cost` and the savings are NaN.

    Parameters
    ----------
    attempts, mix
        As in `front`.
    metric : str
        A cost per success: "ecet_total", "ecet_visible", "ecet_billed", "ecet_chars", "cost_per_success_usd" or
        "seconds_per_success".
    step : float
        The size of each improvement, as a share above 0 and at most 1.

    Returns
    -------
    DataFrame
        A row per `config` whose `metric` is known. Costs are in the metric's unit.

        - `ecet`, `pass_rate`: the cost per success, and the share of attempts that pass.
        - `pass_cost`, `fail_cost`: the mean cost of a passing attempt and of a failing one (NaN if none failed).
        - `failure_share`: the part of `ecet` spent on failures. It is a cost, not a fraction.
        - `saving_shorter_passes`, `saving_shorter_failures`, `saving_higher_pass_rate`: the fraction of `ecet` saved
          if passes cost `step` less, if failures did, or if that share of the failures became passes.
        - `step`: as given.

    Raises
    ------
    Unavailable
        If the metric is unknown for every config.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": [1, 2], "passed": [1, 0], "output_tokens": [100, 300]})
    >>> ecet.decompose(attempts)[["ecet", "pass_cost", "failure_share", "saving_shorter_failures"]]
        ecet  pass_cost  failure_share  saving_shorter_failures
    0  400.0      100.0          300.0                     0.15
    """
    validate_parameters(step=step)
    measure = get_per_success_measure(metric)
    matrix = select_configs_with_measure(select_tasks(attempts, mix=mix), measure)
    credits, costs = matrix.compute_success_credits(), impute_values(matrix.attempts, measure)
    passes, failures, pass_total, failure_total = (
        matrix.average_tasks(matrix.compute_trial_means(matrix.sum_attempts(values)))
        for values in (credits, 1 - credits, costs * credits, costs * (1 - credits))
    )
    ecet = compute_ecet(matrix, measure).value
    with np.errstate(divide="ignore", invalid="ignore"):
        pass_cost, failure_share = pass_total / passes, np.where(passes > 0, failure_total / passes, np.inf)
        improved_ecet = pass_cost + failure_total * (1 - step) / (passes + step * failures)
        return pd.DataFrame({"config": matrix.configs, "metric": metric, "ecet": ecet}).assign(
            pass_rate=passes / (passes + failures),
            pass_cost=pass_cost,
            fail_cost=failure_total / failures,
            failure_share=failure_share,
            saving_shorter_passes=step * pass_cost / ecet,
            saving_shorter_failures=step * failure_share / ecet,
            saving_higher_pass_rate=1 - improved_ecet / ecet,
            step=step,
        )


def hidden_tokens(attempts: Attempts, *, mix: Mix | None = None) -> pd.DataFrame:
    """Split the output tokens per success into visible tokens and hidden reasoning.

    Parameters
    ----------
    attempts, mix
        As in `front`. The table needs `output_tokens`, which include reasoning, and `reasoning_tokens`.

    Returns
    -------
    DataFrame
        A row per `config` whose output tokens are known. If its reasoning tokens are not, only `ecet_total` is given.

        - `ecet_total`, `ecet_visible`, `ecet_hidden`: tokens per success in all, in the reply, and in reasoning.
        - `hidden_share`: reasoning tokens as a share of output tokens.

    Raises
    ------
    Unavailable
        If no config has both counts.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": [1, 2], "passed": [1, 0], "output_tokens": [100, 300]})
    >>> ecet.hidden_tokens(attempts.assign(reasoning_tokens=[50, 250]))
      config  ecet_total  ecet_visible  ecet_hidden  hidden_share
    0      a       400.0         100.0        300.0          0.75
    """
    matrix = select_configs_with_measure(select_tasks(attempts, mix=mix), "output_tokens")
    select_configs_with_measure(matrix, "visible_tokens")
    total, visible = compute_ecet(matrix, "output_tokens"), compute_ecet(matrix, "visible_tokens")
    table = pd.DataFrame({"config": matrix.configs, "ecet_total": total.value, "ecet_visible": visible.value})
    with np.errstate(invalid="ignore"):
        # The two measures are imputed from different rows, so the share can fall just outside 0 to 1.
        share = np.clip(1 - visible.fractions[0].sum(axis=1) / total.fractions[0].sum(axis=1), 0, 1)
        return table.assign(ecet_hidden=np.where(share == 0, 0, total.value * share), hidden_share=share)


def per_task(attempts: Attempts, metric: str = "ecet_total") -> pd.DataFrame:
    """Compute the cost of a success on each task.

    Parameters
    ----------
    attempts, metric
        As in `decompose`.

    Returns
    -------
    DataFrame
        A row per `config` and task (`benchmark`, `task_id`) that it ran.

        - `trials`, `success_rate`, `never_solved`: its trials, the share that succeeded, and whether none did.
        - `metric`, `ecet`: the mean cost of a trial divided by `success_rate`, in the metric's unit. It is infinite
          for a task that was never solved, and NaN if the config's cost is unknown.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": [1, 1, 2], "passed": [1, 0, 0], "output_tokens": 100})
    >>> ecet.per_task(attempts)[["task_id", "trials", "success_rate", "ecet"]]
      task_id  trials  success_rate   ecet
    0       1       2           0.5  200.0
    1       2       1           0.0    inf
    """
    matrix = replace(select_tasks(attempts), use_reviews=False)
    terms = compute_ecet(matrix, get_per_success_measure(metric))
    table = pd.DataFrame(build_cell_labels(matrix)).assign(
        metric=metric,
        trials=matrix.trial_counts.ravel(),
        success_rate=matrix.success_rates.ravel(),
        ecet=terms.compute_ratio(terms.amounts, terms.rates).ravel(),
        never_solved=matrix.success_rates.ravel() == 0,
    )
    return table[matrix.observed_mask.ravel()].reset_index(drop=True)


def by_calls(attempts: Attempts, *, mix: Mix | None = None) -> pd.DataFrame:
    """Compute success and cost by the number of calls in a trial.

    A measure that a config reported too rarely is NaN.

    Parameters
    ----------
    attempts, mix
        As in `front`. The table needs `calls`.

    Returns
    -------
    DataFrame
        A row per `config` and number of `calls` in a trial. Configs with unknown calls are left out.

        - `n_trials`, `share`: how many trials made that many calls, and their share of the config's trials.
        - `success_rate`, `cost_usd`, `output_tokens`, `input_tokens`: the means over those trials.
        - `input_per_call`: input tokens per call, which grows when each call resends the history.
        - `cumulative_success`, `cumulative_cost_usd`, `cumulative_output_tokens`: the part of the config's mean per
          task that comes from trials with at most that many calls. Its last row holds the whole mean.

    Raises
    ------
    Unavailable
        If no config's calls are known, or every trial makes the same number.

    Examples
    --------
    >>> attempts = pd.DataFrame({"config": "a", "task_id": range(4), "passed": [1, 1, 1, 0], "calls": [1, 1, 3, 3]})
    >>> ecet.by_calls(attempts)[["calls", "share", "success_rate", "cumulative_success"]]
       calls  share  success_rate  cumulative_success
    0      1    0.5           1.0                0.50
    1      3    0.5           0.5                0.75
    """
    matrix = select_configs_with_measure(select_tasks(attempts, mix=mix), "calls")
    successes = matrix.compute_trial_successes()
    table = build_table(
        _group_by_calls(matrix.select_subset(configs=[config]), successes) for config in range(len(matrix.configs))
    )
    if table["calls"].nunique() == 1:
        raise Unavailable(Message("missing.one_call"))
    return table


def _group_by_calls(matrix: TaskMatrix, trial_successes: np.ndarray) -> Columns:
    trials, tasks = matrix.find_trials(0)
    weights = matrix.cell_weights[0, tasks] / (matrix.trial_counts[0, tasks] * matrix.observed_mask.sum())
    trial_calls = sum_within_trials(matrix.attempts, "calls")[trials].round().astype(int)
    calls, groups = np.unique(trial_calls, return_inverse=True)
    shares, successes = np.bincount(groups, weights), np.bincount(groups, weights * trial_successes[trials])
    totals = {}
    for measure in ("cost_usd", "output_tokens", "input_tokens"):
        sums = np.bincount(groups, weights * sum_within_trials(matrix.attempts, measure)[trials])
        totals[measure] = np.where(matrix.has_measure(measure), sums, np.nan)
    return {
        "config": matrix.configs[0],
        "calls": calls,
        "n_trials": np.bincount(groups),
        "share": shares,
        "success_rate": successes / shares,
        **{measure: total / shares for measure, total in totals.items()},
        "input_per_call": totals["input_tokens"] / shares / np.where(calls > 0, calls, np.nan),
        "cumulative_success": successes.cumsum(),
        "cumulative_cost_usd": totals["cost_usd"].cumsum(),
        "cumulative_output_tokens": totals["output_tokens"].cumsum(),
    }
