"""Studies whose correct pick is known, with and without data loss. The oracles do not use the package's rules."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

import ecet

LATENCY_LIMIT_S = 60.0
DATA_LOSS_KINDS = ("tasks", "trials", "costs", "latencies", "last tasks", "retried in doubt")
RULES = ("margin", "money")

_FAILURE_COST_FACTOR, _FAILURE_LATENCY_FACTOR = 4.0, 3.0
_LOG_COST_SD, _LOG_LATENCY_SD = 0.5, 0.3


def find_correct_picks(truth, margin=0.05, failure_cost_usd=None, max_p95_s=None):
    """Return the configs that are correct by the rule in docs/method.md.

    `truth` is indexed by config, with `success`, `cost` and, if `max_p95_s` is set, `share_within_limit`.
    """
    if max_p95_s is not None:
        truth = truth[truth["share_within_limit"] >= 0.95]
    if failure_cost_usd is not None:
        total = compute_total_cost(truth, failure_cost_usd)
        return set(truth.index[total <= total.min() + failure_cost_usd / 100 + 1e-12])
    deficit = truth["success"].max() - truth["success"] - 1e-12
    min_cost = truth["cost"][deficit <= 0.6 * margin].min()
    return set(truth.index[(deficit <= margin) & ~(min_cost < 0.9 * truth["cost"])])


def compute_total_cost(truth, failure_cost_usd):
    return truth["cost"] + failure_cost_usd * (1 - truth["success"])


def build_exact_attempts(n_tasks=200, **configs):
    """Build one trial per task from each config's `(success_rate, cost_usd)`. A config passes the first tasks."""
    task = np.arange(n_tasks)
    frames = [
        pd.DataFrame({"config": name, "task_id": task, "passed": task < round(success * n_tasks), "cost_usd": cost})
        for name, (success, cost) in configs.items()
    ]
    return pd.concat(frames, ignore_index=True)


def simulate_attempts(rng, success, cost, n_tasks, trials=1, seconds=5.0):
    """Return the attempts of configs c0, c1, ... with these true means, and the truth. Failures cost more."""
    success, cost, seconds = (array[:, None, None] for array in np.broadcast_arrays(success, cost, seconds))
    shape = len(success), n_tasks, trials

    def sample_normal(task_variance):
        """Sample a standard normal array in which all attempts at a task share `task_variance` of the variance."""
        task_effect = np.sqrt(task_variance) * rng.standard_normal((n_tasks, 1))
        return task_effect + np.sqrt(1 - task_variance) * rng.standard_normal(shape)

    passed = sample_normal(0.6) < ndtri(success)
    cost_factor = np.where(passed, 1, _FAILURE_COST_FACTOR) / (success + _FAILURE_COST_FACTOR * (1 - success))
    latency_factor = np.where(passed, 1, _FAILURE_LATENCY_FACTOR)
    names = np.array([f"c{index}" for index in range(shape[0])])
    config, task, trial = np.indices(shape)
    columns = {
        "config": names[config],
        "task_id": task,
        "trial": trial + 1,
        "passed": passed,
        "cost_usd": cost * cost_factor * np.exp(_LOG_COST_SD * sample_normal(0.5) - _LOG_COST_SD**2 / 2),
        "latency_s": seconds * latency_factor * np.exp(_LOG_LATENCY_SD * sample_normal(0.5)),
    }
    passes_within_limit, failures_within_limit = (
        ndtr(np.log(LATENCY_LIMIT_S / seconds / factor) / _LOG_LATENCY_SD) for factor in (1, _FAILURE_LATENCY_FACTOR)
    )
    share_within_limit = success * passes_within_limit + (1 - success) * failures_within_limit
    truth = {"success": success, "cost": cost, "share_within_limit": share_within_limit}
    return (
        pd.DataFrame({name: values.ravel() for name, values in columns.items()}),
        pd.DataFrame({name: values.ravel() for name, values in truth.items()}, index=names),
    )


def split_into_runs(attempts):
    """Return trials 1 and 2 as two independent runs of the same configs."""
    return [attempts[attempts["trial"] == trial].assign(trial=1) for trial in (1, 2)]


def apply_data_loss(rng, attempts, config, kind, share):
    """Apply one of `DATA_LOSS_KINDS` to `share` of the tasks or trials of `config`, failures first."""
    rows = attempts[attempts["config"] == config]
    if kind in ("tasks", "last tasks"):
        # The last tasks of an order with rising difficulty include passes, hence the larger noise.
        pass_rates = rows.groupby("task_id")["passed"].mean()
        pass_rates += rng.normal(0, 0.01 if kind == "tasks" else 0.5, len(pass_rates))
        lost_tasks = pass_rates.nsmallest(round(share * len(pass_rates))).index
        return attempts.drop(rows.index[rows["task_id"].isin(lost_tasks)])
    is_affected = attempts.index.isin(
        (rows["passed"] + rng.random(len(rows))).nsmallest(round(share * len(rows))).index
    )
    if kind == "trials":
        return attempts[~is_affected]
    if kind == "retried in doubt":
        return attempts.assign(passed=attempts["passed"] | is_affected, in_doubt=is_affected)
    column = {"costs": "cost_usd", "latencies": "latency_s"}[kind]
    return attempts.assign(**{column: attempts[column].mask(is_affected)})


def simulate_incomplete_study(rng, kind, rule):
    """Return the attempts, `recommend` options and correct picks of a study in which one config lost data.

    With `kind=None` no data is lost.
    """
    config_count = rng.integers(2, 5)
    success = rng.uniform(0.7, 0.92) - rng.permutation([0, *rng.uniform(0, 0.2, config_count - 1)])
    cost, seconds = 0.01 * np.exp(rng.uniform(0, 1.2, config_count)), np.full(config_count, 5.0)
    options = {"margin": rng.choice([0.05, 0.1])} if rule == "margin" else {"failure_cost_usd": rng.choice([0.02, 0.2])}
    affected_index = rng.integers(config_count)
    if kind == "latencies":
        seconds[affected_index], options["max_p95_s"] = rng.uniform(12, 28), LATENCY_LIMIT_S
    trials = rng.choice([2, 3, 5]) if kind == "trials" else rng.choice([1, 1, 3])
    attempts, truth = simulate_attempts(rng, success, cost, rng.choice([200, 500]), trials, seconds)
    if kind:
        share = rng.uniform(0.05, 0.98) if kind == "last tasks" else rng.uniform(0.03, 0.35)
        attempts = apply_data_loss(rng, attempts, f"c{affected_index}", kind, share)
    return attempts, options, find_correct_picks(truth, **options)


def evaluate_incomplete_studies(kind, rule, study_count, **extra_options):
    """Return one row per seeded study: whether the recommendation is `settled`, and whether it is `correct`."""
    rows = []
    for index in range(study_count):
        rng = np.random.default_rng([index, RULES.index(rule), (None, *DATA_LOSS_KINDS).index(kind)])
        attempts, options, correct_picks = simulate_incomplete_study(rng, kind, rule)
        answer = ecet.recommend(attempts, **options, **extra_options)
        rows.append({"settled": answer.settled, "correct": answer.config in correct_picks})
    return pd.DataFrame(rows)


class Population:
    """A complete attempts table that serves as the truth. Studies sample its tasks with replacement."""

    def __init__(self, attempts):
        numbered = attempts.assign(task_id=attempts.groupby(["benchmark", "task_id"]).ngroup())
        self.table = numbered.sort_values(["config", "task_id"], ignore_index=True)
        row_counts = self.table.groupby(["config", "task_id"]).size().unstack()
        self.configs, self.task_count = row_counts.index, row_counts.shape[1]
        self._row_counts = row_counts.to_numpy(int)
        self._offsets = self._row_counts.cumsum().reshape(row_counts.shape) - self._row_counts
        trials = self.table.groupby(["config", "task_id", "trial"])
        by_trial = pd.DataFrame({"success": trials["passed"].max(), "cost": trials["cost_usd"].sum(min_count=1)})
        by_task = by_trial.groupby(["config", "task_id"]).mean()
        self.truth = by_task.groupby("config").mean()
        self._benchmarks = self.table.groupby("task_id")["benchmark"].first()
        benchmarks = self._benchmarks[by_task.index.get_level_values("task_id")].to_numpy()
        self._truth_by_benchmark = by_task.groupby([benchmarks, "config"]).mean()

    def compute_weighted_truth(self, tasks):
        """Return the truth with each benchmark weighted by its share of `tasks`."""
        shares = self._benchmarks[tasks].value_counts(normalize=True)
        return sum(share * self._truth_by_benchmark.loc[name] for name, share in shares.items())

    def build_study(self, configs, tasks, first_id=0):
        """Return the attempts of `configs` on the task indices `tasks`. A repeated index gets a new `task_id`."""
        cells = np.ix_(self.configs.get_indexer(configs), tasks)
        offsets, counts = self._offsets[cells].ravel(), self._row_counts[cells].ravel()
        rows = np.repeat(offsets - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        task_ids = np.repeat(np.tile(first_id + np.arange(len(tasks)), len(configs)), counts)
        return self.table.iloc[rows].assign(task_id=task_ids).reset_index(drop=True)
