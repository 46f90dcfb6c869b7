"""A live race, and this package's only use of `statistics`. Rounds depend only on stored results, so it can resume."""

import time
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecet.attempts import studies
from ecet.attempts.currencies import get_currency
from ecet.attempts.pending import count_first_round_trials
from ecet.attempts.readers.records import ParsedLog, ReadOptions
from ecet.collecting.scheduler import Trial, list_interrupted_trials
from ecet.errors import EcetError, Unavailable
from ecet.ledger.database import open_ledger
from ecet.ledger.progress import StudyProgress
from ecet.ledger.results import build_attempts_table
from ecet.ledger.study_index import StudyIndex
from ecet.localization.catalog import Message
from ecet.statistics.decisions.race_rounds import RaceOptions, RaceRound, build_next_round
from ecet.statistics.decisions.rule import DEFAULT_MARGIN, DecisionRule
from ecet.study.price_lists import find_batch_ratio


@dataclass(frozen=True)
class RaceState:
    next_trials: list[Trial]
    interrupted_trials: list[Trial]
    leader: str | None
    probability: float
    remaining_trials: int  # those of the full grid that have no result
    remaining_usd: float  # at each config's mean cost so far; NaN if one is unknown
    error: Message | None  # why no round could be planned
    new_trials: int = 0  # the trials that one run of `collect` bought
    spent_usd: float = 0.0

    @property
    def grid_trials(self) -> int:
        """The trials that the run would have bought without a race."""
        return self.new_trials + self.remaining_trials

    @property
    def grid_usd(self) -> float:
        return self.spent_usd + self.remaining_usd

    @property
    def is_over(self) -> bool:
        return not (self.next_trials or self.interrupted_trials or self.error)


class Race:
    """Plans rounds. Each config runs its trials in one fixed order, and a position is an index into that order.

    A logged config is known: it is compared but not run. If the study can call it too, its logged trials are skipped.
    """

    def __init__(self, index: StudyIndex, *, ignore_ledger: bool = False) -> None:
        decision, self._names = index.study.decision, pd.Index([item.config.name for item in index.configs])
        self._index, self._log = index, _read_known_results(index)
        self._ledger_path = None if ignore_ledger else index.study.ledger_path
        self._task_keys = studies.list_race_tasks(index, self._log)
        task_by_key = {(item.task.benchmark, item.task.task_id): item for item in index.tasks}
        self._tasks = [task_by_key[key] for key in self._task_keys]
        self._trials_per_config = len(self._tasks) * (index.study.sampling.trials or 1)
        margin = DEFAULT_MARGIN if decision.margin is None else decision.margin
        self._rule = DecisionRule(
            "auto", decision.max_p95_s, decision.budget_per_task_usd, margin, decision.failure_cost_usd
        )
        self._positions = np.zeros(len(self._names), int)  # per config, the first unscheduled position
        self._logged_positions: set[tuple[str, float]] = set()
        if self._log:
            positions = studies.compute_race_positions(self._log.table, self._task_keys)
            self._logged_positions.update(zip(self._log.table["config"], positions, strict=True))

    def schedule_round(self, stopped_ids: Collection[int] = ()) -> RaceState:
        """Read the ledger and return the next round, which then counts as scheduled. No call may be in flight.

        The configs in `stopped_ids` are left out of the comparison. If the judge is among them, no trial is scheduled.
        """
        attempts, progress = self._read_attempts()
        for config_index, start in enumerate(self._positions):
            for position in range(start, self._trials_per_config):
                if not self._is_started(config_index, position, progress):
                    break
                self._positions[config_index] += 1
        judge, is_active = self._index.judge, np.array([item.id not in stopped_ids for item in self._index.configs])
        next_round, reason = RaceRound(self._positions), None
        try:
            if is_active.any() and not (judge and judge.id in stopped_ids):
                next_round = self._compute_round(attempts, is_active)
        except Unavailable as error:
            reason = Message("collecting.race_unavailable", cause=error.reason)
        # Configs alternate, so that a round that the budget interrupts favours none.
        starts, self._positions = self._positions, next_round.targets.copy()
        counts = self._positions - starts
        order = sorted((offset, config_index) for config_index, count in enumerate(counts) for offset in range(count))
        slots = ((config_index, starts[config_index] + offset) for offset, config_index in order)
        return RaceState(
            [self._get_trial(*slot) for slot in slots if not self._is_started(*slot, progress)],
            list_interrupted_trials(self._index, progress),
            next_round.leader,
            next_round.probability,
            *self._estimate_remaining_grid(attempts),
            error=reason,
        )

    def _read_attempts(self) -> tuple[pd.DataFrame, StudyProgress]:
        """Return the ledger's and the logs' attempts on the race's tasks, with their `position`."""
        with open_ledger(self._ledger_path) as database:
            attempts, summary = build_attempts_table(self._index, database)
        if self._log or (self._index.study.mix and not attempts.empty):
            attempts, _ = studies.merge_ledger_with_log(self._index, attempts, summary, self._log, ReadOptions())
            attempts = studies.set_study_mix(attempts, self._index.study, is_complete=False)
        attempts["position"] = studies.compute_race_positions(attempts, self._task_keys)
        return attempts.dropna(subset="position"), summary.progress

    def _compute_round(self, attempts: pd.DataFrame, is_active: np.ndarray) -> RaceRound:
        """Plan a round for the configs in the mask `is_active`. The others keep their positions."""
        grid_sizes, targets = np.full(len(self._names), self._trials_per_config), self._positions.copy()
        first_targets = np.minimum(count_first_round_trials(self._index.study.mix), grid_sizes) * is_active
        if (targets < first_targets).any():
            return RaceRound(np.maximum(targets, first_targets))
        # Trials at later positions were collected before the study changed, so they may be a biased sample.
        is_later = attempts["position"] >= attempts["config"].map(pd.Series(targets, self._names))
        if (has_results := is_active & self._names.isin(attempts["config"][~is_later])).any():
            is_active = has_results  # a config whose every call fails need not have been stopped
        is_included = ~attempts["config"].isin(self._names[~is_active])
        options = RaceOptions(list(self._names[is_active]), grid_sizes[is_active], self._rule)
        next_round = build_next_round(options, attempts[is_included & ~is_later], targets[is_active])
        if is_later.any() and (next_round.targets == targets[is_active]).all():
            # The recommendation uses all trials, so the race ends only if they confirm it.
            next_round = build_next_round(options, attempts[is_included], targets[is_active])
        targets[is_active] = next_round.targets
        return next_round._replace(targets=targets)

    def _estimate_remaining_grid(self, attempts: pd.DataFrame) -> tuple[int, float]:
        """Return the count and the cost of the full grid's trials that have no result, without the judge's calls."""
        rows = attempts.reindex(columns=["config", "position", "cost_usd"])
        trial_costs = rows[rows["position"] < self._trials_per_config].groupby(["config", "position"])["cost_usd"]
        costs = trial_costs.sum(skipna=False).groupby("config")
        counts = self._trials_per_config - costs.size().reindex(self._names, fill_value=0)
        ratios = [find_batch_ratio(item.config, time.time()) for item in self._index.configs]
        remaining_costs = counts * costs.mean().reindex(self._names) * ratios
        return int(counts.sum()), float(remaining_costs[counts > 0].sum(skipna=False))

    def _get_trial(self, config_index: int, position: int) -> Trial:
        number, task_index = divmod(int(position), len(self._tasks))
        return Trial(self._index.configs[config_index], self._tasks[task_index], number)

    def _is_started(self, config_index: int, position: int, progress: StudyProgress) -> bool:
        trial = self._get_trial(config_index, position)
        state = progress[trial.config.id, trial.task.id]
        is_logged = (trial.config.config.name, position) in self._logged_positions
        return is_logged or bool((state.finished_mask | state.started_mask) >> trial.number & 1)


def _read_known_results(index: StudyIndex) -> ParsedLog | None:
    """Return the study's logs as one. Raise if the race could not compare its configs with them."""
    study, logs, tasks = index.study, list[ParsedLog](), studies.list_race_tasks(index, None)
    for entry in study.logs:
        entry_logs = studies.read_log_entry(study, entry, {})
        if not any(studies.get_task_keys(log.table).isin(tasks).any() for log in entry_logs):
            logged, expected = studies.get_task_keys(entry_logs[0].table)[0], min(tasks)
            values = {"path": str(study.path), "file": entry.file, "logged": logged, "expected": expected}
            raise EcetError(Message("collecting.race_logs_unmatched", **values))
        logs += entry_logs
    if log := studies.merge_and_price_logs(study, logs, ReadOptions()):
        has_costs = "cost_usd" in log.table and log.table["cost_usd"].notna().any()
        is_priced = any(item.config.price for item in index.configs)
        if get_currency(log.table).code != "USD" or (is_priced and not has_costs):
            raise EcetError(Message("collecting.race_logs_unpriced", path=str(study.path)))
    return log
