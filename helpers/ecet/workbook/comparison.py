"""`ecet compare`: the regression checks between two sources, as text or JSON."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ecet.attempts.disclosures import get_disclosed_currency, list_disclosure_names, list_disclosures
from ecet.localization.catalog import Language, Message
from ecet.statistics.decisions.regressions import regressions
from ecet.statistics.decisions.sensitivity import count_planned_trials
from ecet.statistics.metrics import METRICS, describe_quantity
from ecet.statistics.summaries import count_pending_trials
from ecet.statistics.task_matrix import build_task_matrix
from ecet.workbook.parameters import Parameters
from ecet.workbook.summary import serialize_json

EXIT_STATUSES = {"passed": 0, "failed": 1, "inconclusive": 3}


@dataclass(frozen=True)
class Comparison:
    """The result of `regressions`. `missing_data` lists, by config, what the old run has and the new run lacks."""

    checks: pd.DataFrame
    fail_above: float
    margin: float
    missing_data: dict[str, list[Message]]
    unmatched_configs: dict[str, list[str]]
    pending_trials: dict[str, int]
    disclosures: list[Message]

    @property
    def result(self) -> str:
        """The worst result of any config: "failed", "inconclusive" or "passed"."""
        if self._list_configs("failed") or self.missing_data:
            return "failed"
        is_incomplete = self.unmatched_configs["only_old"] or self.pending_trials
        return "inconclusive" if self._list_configs("inconclusive") or is_incomplete else "passed"

    @property
    def tasks_needed(self) -> float:
        """The total task count that would decide every inconclusive check, or NaN if there is none to decide."""
        return self.checks["tasks_needed"].max() if self.result == "inconclusive" else math.nan

    def format_json(self) -> str:
        fields = {
            "result": self.result,
            "failed": self.result == "failed",
            "tasks_needed": int(self.tasks_needed) if math.isfinite(self.tasks_needed) else None,
            "fail_above": self.fail_above,
            "margin": self.margin,
            "checks": self.checks.to_dict("records"),
            "lost": {config: list(map(str, messages)) for config, messages in self.missing_data.items()},
            "pending_trials": self.pending_trials,
            "currency": get_disclosed_currency(self.disclosures).code,
        }
        return serialize_json(fields | self.unmatched_configs | {"marks": list(map(str, self.disclosures))})

    def format_text(self, language: Language) -> str:
        currency = get_disclosed_currency(self.disclosures)
        return "\n".join(line.apply_currency(currency).text(language) for line in self._iterate_lines())

    def _list_configs(self, result: str) -> list[str]:
        return list(self.checks["config"][self.checks["result"] == result].unique())

    def _describe_pass(self) -> Message:
        """Return the sentences of a pass, which name only the checks that were made."""
        configs, cost_checks = self._list_configs("passed"), self.checks[self.checks["metric"] != "success_rate"]
        message = Message("change.passed", configs=configs, margin=self.margin)
        for metric, names in cost_checks.groupby("metric")["config"]:
            fields = {"metric": Message(f"metric.{metric}"), "share": self.fail_above, "configs": list(names)}
            message = Message("change.passed_cost", before=message, **fields)
        unchecked = [name for name in configs if name not in set(cost_checks["config"])]
        return Message("change.passed_no_cost", before=message, configs=unchecked) if unchecked else message

    def _describe_result(self) -> Iterator[Message]:
        limits = {"share": self.fail_above, "margin": self.margin}
        if self.result == "passed":
            yield self._describe_pass()
        if configs := self._list_configs("failed"):
            yield Message("change.failed", configs=configs, **limits)
        for name, messages in self.missing_data.items():
            yield Message("report.compare.lost", config=name, lacks=messages)
        if self.result != "inconclusive":
            return
        if configs := self._list_configs("inconclusive"):
            key = "change.tasks_needed" if math.isfinite(self.tasks_needed) else "change.on_limit"
            yield Message("change.inconclusive", configs=configs, hint=Message(key, tasks=self.tasks_needed), **limits)
        if configs := self.unmatched_configs["only_old"]:
            yield Message("change.missing_configs", configs=configs)
        if pending := self.pending_trials:
            yield Message("change.unfinished", configs=list(pending), trials=sum(pending.values()))

    def _iterate_lines(self) -> Iterator[Message]:
        yield from self._describe_result()
        for config, checks in self.checks.groupby("config"):
            task_count, lost_count = checks[["n_tasks", "tasks_lost"]].iloc[0]
            lost = Message("change.lost", count=lost_count) if lost_count else ""
            yield Message("change.config", config=config, tasks=task_count, lost=lost)
            yield from map(_describe_check, checks.to_dict("records"))
            if len(checks) == 1:
                yield Message("change.no_cost")
        yield from (Message(f"change.{key}", configs=names) for key, names in self.unmatched_configs.items() if names)
        yield from self.disclosures


def compare_runs(old: pd.DataFrame, new: pd.DataFrame, fail_above: float, parameters: Parameters) -> Comparison:
    """Check `new` for regressions against `old`. `parameters` are those resolved for the new source."""
    assert parameters.margin is not None
    options = parameters.model_dump(include={"confidence", "n_resamples", "seed"})
    checks = regressions(old, new, fail_above, parameters.margin, **options)
    old_configs, new_configs = set(old["config"].unique()), set(new["config"].unique())
    unmatched = {"only_old": sorted(old_configs - new_configs), "only_new": sorted(new_configs - old_configs)}
    # `regressions` uses reviews only if both runs have them.
    if not all("reviewed" in list_disclosure_names(table) for table in (old, new)):
        old, new = (table.drop(columns="reviewed", errors="ignore") for table in (old, new))
    disclosures = {disclosure.key: disclosure for table in (old, new) for disclosure in list_disclosures(table)}
    missing_data = {
        str(config): messages
        for config, rows in checks.groupby("config", sort=False)
        if (messages := list(_find_missing_data(rows, old[old["config"] == config], new[new["config"] == config])))
    }
    pending = count_pending_trials(build_task_matrix(new))
    return Comparison(checks, fail_above, parameters.margin, missing_data, unmatched, pending, [*disclosures.values()])


def _find_missing_data(checks: pd.DataFrame, *config_attempts: pd.DataFrame) -> Iterator[Message]:
    """Yield the tasks, trials and cost column that one config's old attempts have and its new attempts lack."""
    old, new = map(build_task_matrix, config_attempts)
    if task_count := checks["tasks_lost"].iloc[0]:
        yield Message("report.compare.tasks", count=task_count)
    # Fewer trials of every task are deliberate. Fewer of some tasks are a loss, unless the old run was as uneven.
    old_missing, new_missing = (int((count_planned_trials(run) - run.trial_counts).sum()) for run in (old, new))
    if new_missing > old_missing:
        yield Message("report.compare.trials", count=new_missing - old_missing)
    for measure in ["cost_usd"] if len(checks) > 1 else ["cost_usd", "output_tokens", "output_chars"]:
        if old.compute_means(measure).sum() > 0 and not new.has_measure(measure).all():
            yield Message("report.compare.costs", column=measure)
            return


def _describe_check(check: dict[Any, Any]) -> Message:
    metric, undetected = check["metric"], check["could_miss"]
    kind = "rate" if METRICS[metric].is_rate else "cost"
    verdict = "worse" if check["failed"] else f"could_miss.{kind if math.isfinite(undetected) else 'any'}"
    result = "" if check["failed"] else Message(f"change.result.{check['result']}")
    values = {name: check[name] for name in ("change", "low", "high")}
    values |= {name: describe_quantity(check[name], metric) for name in ("old", "new")}
    verdict_message = Message(f"change.{verdict}", size=undetected, result=result)
    return Message(f"change.{kind}", metric=Message(f"metric.{metric}"), verdict=verdict_message, **values)
