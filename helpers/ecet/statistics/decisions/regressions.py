"""Test whether configs got worse between two runs."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ecet.attempts.disclosures import list_disclosure_names
from ecet.attempts.schema import DEFAULT_BENCHMARK, MIX_WEIGHT
from ecet.attempts.segments import read_mix
from ecet.attempts.studies import get_task_keys
from ecet.attempts.validation import validate_attempts
from ecet.errors import EcetError
from ecet.localization.catalog import Message
from ecet.parameter_types import validate_parameters
from ecet.statistics.bootstrap import BootstrapOptions
from ecet.statistics.decisions.sample_size import round_up_count
from ecet.statistics.estimation import Columns
from ecet.statistics.metrics import METRICS, compute_ratio_terms
from ecet.statistics.paired_tests import compare_first_config
from ecet.statistics.task_matrix import TaskMatrix, apply_mix, build_task_matrix
from ecet.statistics.task_selection import select_pair
from ecet.study.mix import Mix

_COST_METRICS = ("cost_per_success_usd", "ecet_billed", "ecet_total", "ecet_chars")
_POWER = 0.8


def regressions(
    old: pd.DataFrame,
    new: pd.DataFrame,
    fail_above: float = 0.1,
    margin: float = 0.05,
    *,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    seed: int = 0,
    mix: Mix | None = None,
) -> pd.DataFrame:
    """Test whether any config's cost per success has risen, or its success has fallen, between two runs.

    Configs are paired by name and tasks by id. A check has "passed" if a change beyond its limit is ruled out at
    one-sided `confidence`. It has "failed" if a change for the worse is shown and its estimate is beyond the limit;
    the checks share that error rate, so unchanged configs fail in at most 1 - `confidence` of comparisons, however many
    there are. Otherwise it is "inconclusive".

    Parameters
    ----------
    old, new : DataFrame
        Tables from `load`.
    fail_above : float
        The rise in cost per success that is tolerated: 0.1 is 10%.
    margin : float
        The fall in success that is tolerated: 0.05 is five points.
    confidence, n_resamples, seed, mix
        As in `estimate`.

    Returns
    -------
    DataFrame
        A row per `config` and `metric`: `success_rate`, and the cost per success in dollars if both runs have them,
        else in tokens or characters.

        - `old`, `new`: the metric in each run, on the `n_tasks` that both ran. `tasks_lost` are only in the old run,
          apart from those that a race chose not to buy.
        - `change`, `low`, `high`: for success the difference, and for a cost the share by which it rose. The worse
          end is the bound for passing, and the better end the bound for failing.
        - `result`, `failed`: "passed", "failed" or "inconclusive", and whether it is "failed".
        - `could_miss`: the largest change for the worse that is not ruled out, if lost tasks and doubtful passes are
          failures. A check passes only if this is within the limit.
        - `tasks_needed`: for an inconclusive check, the total tasks that decide it four times in five if the observed
          change is real. Otherwise NaN.

    Examples
    --------
    >>> old = pd.DataFrame({"config": "a", "task_id": range(100), "passed": True, "cost_usd": 1.0})
    >>> ecet.regressions(old, old.assign(cost_usd=1.5))[["metric", "change", "result"]]
                     metric  change  result
    0          success_rate     0.0  passed
    1  cost_per_success_usd     0.5  failed
    """
    validate_parameters(fail_above=fail_above, margin=margin)
    pairs = _match_runs(validate_attempts(old), validate_attempts(new), mix)
    checks = [(config, metric) for config, (pair, _) in pairs.items() for metric in _select_metrics(pair)]
    # Passing needs every check to pass, so its bounds need no correction. Any one can fail, so those do (Bonferroni).
    error_rate = min(2 * BootstrapOptions(confidence).tail, 0.25)
    options, rows = [BootstrapOptions(1 - 2 * error_rate / count, n_resamples, seed) for count in (1, len(checks))], []
    for config, metric in checks:
        (pair, lost_count), limit = pairs[config], margin if METRICS[metric].is_rate else fail_above
        row = {"config": config, "metric": metric} | _measure_change(pair, metric, limit, lost_count, options)
        rows.append(row | {"n_tasks": pair.task_count, "tasks_lost": lost_count})
    return pd.DataFrame(rows)


def _match_runs(old: pd.DataFrame, new: pd.DataFrame, mix: Mix | None) -> dict[str, tuple[TaskMatrix, int]]:
    """Return each config's new and old run on their shared tasks, and the number of tasks that the new run lacks."""
    old_names, new_names = (sorted(table["config"].unique()) for table in (old, new))
    if not (configs := sorted({*old_names} & {*new_names})):
        raise EcetError(Message("statistics.no_source_config", old=old_names, new=new_names))
    benchmarks = [set(table["benchmark"]) for table in (old, new)]
    if {DEFAULT_BENCHMARK} in benchmarks and all(len(names) == 1 for names in benchmarks):
        old, new = (table.assign(benchmark=DEFAULT_BENCHMARK) for table in (old, new))
    if not all("reviewed" in list_disclosure_names(table) for table in (old, new)):  # compare a judge with a judge
        old, new = (table.drop(columns="reviewed", errors="ignore") for table in (old, new))
    mix = read_mix(new) or read_mix(old) if mix is None else mix
    if "segment" in new and "segment" in old:  # the new run's labels take precedence
        old["segment"] = old["segment"].mask(get_task_keys(old).isin(get_task_keys(new)))
    runs = new.assign(config="new" + new["config"]), old.assign(config="old" + old["config"])
    both = pd.concat(runs, ignore_index=True).drop(columns=MIX_WEIGHT, errors="ignore")
    both.attrs = old.attrs
    matrix, pairs = build_task_matrix(both), {}
    for config in configs:
        if not (pair := select_pair(matrix, f"new{config}", f"old{config}")):
            raise EcetError(Message("statistics.no_source_task", config=config))
        lost_count = int(matrix.observed_mask[matrix.configs.index(f"old{config}")].sum()) - pair.task_count
        if pair.raced_mask[0]:  # tasks that a race did not request are not lost
            lost_count = min(lost_count, int(np.nan_to_num(pair.get_config_values("trials_lost")[0])))
        pairs[config] = apply_mix(pair, mix), lost_count
    return pairs


def _select_metrics(pair: TaskMatrix) -> list[str]:
    """Return the success rate, and the first cost per success that both runs have."""
    measures = {name: METRICS[name].measure for name in _COST_METRICS}
    known = [
        name
        for name, measure in measures.items()
        if pair.has_measure(measure).all() and pair.compute_means(measure).any()
    ]
    return ["success_rate", *known[:1]]


@np.errstate(divide="ignore", invalid="ignore")
def _measure_change(
    pair: TaskMatrix, metric: str, limit: float, lost_count: int, options: list[BootstrapOptions]
) -> Columns:
    """Run one check. `options` has the level of the bound for passing, then of the bound for failing."""
    terms, is_rate = compute_ratio_terms(pair, metric), METRICS[metric].is_rate
    passing, failing = (np.ravel(compare_first_config(terms, level)) for level in options)
    # Lost tasks and passes that are in doubt may hide failures.
    doubtful_passes = pair.sum_trials(pair.attempts.trial_passed & pair.attempts.trial_in_doubt) / pair.trial_counts
    weights = pair.cell_weights[0]
    lost_weight = lost_count * weights.max()
    uncertain_share = (lost_weight + doubtful_passes[0] @ weights) / (pair.task_count + lost_weight)
    # A loss is the fall in success or the log of the cost ratio, so that its error is symmetric.
    if is_rate:
        # Without a continuity correction, a drop equal to the margin passes slightly too often.
        value, low, high = passing[0], passing[1] - 0.5 * weights.max() / pair.task_count, failing[2]
        loss, max_loss, min_loss, loss_limit = -value, -low, -high, limit
        worst_change = min(max_loss + uncertain_share, 1)
    else:
        loss, max_loss, min_loss, loss_limit = np.log([passing[0], passing[2], failing[1], 1 + limit])
        value, low, high = passing[0] - 1, failing[1] - 1, passing[2] - 1
        worst_change = passing[2] / (1 - uncertain_share) - 1
    failed = bool(min_loss > 0 and loss > loss_limit)
    result = "failed" if failed else "passed" if worst_change <= limit else "inconclusive"
    half_width, distance, level = (
        (max_loss - loss, loss_limit - loss, 0) if loss < loss_limit else (loss - min_loss, loss, 1)
    )
    growth = (half_width * (1 + ndtri(_POWER) / options[level].z_score) / distance) ** 2
    task_count = round_up_count(max(pair.task_count * growth, pair.task_count + 1))
    change = {"old": terms.value[1], "new": terms.value[0], "change": value, "low": low, "high": high}
    decision = {"result": result, "failed": failed, "could_miss": max(worst_change, 0)}
    return change | decision | {"tasks_needed": task_count if result == "inconclusive" else np.nan}
