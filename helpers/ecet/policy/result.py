"""A policy, its sentences and its JSON form, and its replay on other attempts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ConfigDict, TypeAdapter, ValidationError

from ecet.errors import EcetError
from ecet.localization.catalog import Language, Message, format_message
from ecet.policy.litellm_export import build_router_config
from ecet.policy.routes import COST, SUCCESS, Replayer, Route, RouteShare
from ecet.statistics.decisions.explanation import Recommendation
from ecet.statistics.decisions.rule import COST_TOLERANCE
from ecet.statistics.metrics import describe_quantity
from ecet.statistics.summaries import DatasetSummary
from ecet.statistics.task_matrix import Attempts, build_task_matrix

_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Estimate:
    """Mean cost per task and success. `success_rate_low` is the baseline's success plus the bound on the difference."""

    cost: float
    success_rate: float
    success_rate_low: float
    is_feasible: bool = True


@dataclass(frozen=True, repr=False)
class Policy:
    """The result of `optimize_policy`. It shows as its sentences.

    Parameters
    ----------
    baseline, margin, cost_measure, max_p95_s, basis, ecet_policy
        What it was fitted for, a summary of the data, and the version of its JSON format.
    routes : dict
        By segment, the routes and the share of requests that each gets at random. Other segments go to `baseline`.
    saving, saving_low, saving_high : float
        The share of the baseline's cost that it saves, and the interval.
    estimate, singles : Estimate, dict
        Its `cost` per task, `success_rate` and `success_rate_low`, and the same for each config alone.
    tasks_needed : int or None
        How many tasks a policy needs, if there are fewer.
    retrying_configs : list of str
        The configs that it uses which retry after a failed attempt, and so need their grader at run time.
    omitted_segments : list of str
        The segments that are not in its estimates, because some config did not run them.

    Examples
    --------
    >>> policy = ecet.optimize_policy(ecet.load("seven-configs"))
    >>> ecet.Policy.from_json(policy.to_json()).routes == policy.routes
    True
    """

    __pydantic_config__ = ConfigDict(ser_json_inf_nan="strings")

    baseline: str
    margin: float
    cost_measure: str
    max_p95_s: float | None
    estimate: Estimate
    singles: dict[str, Estimate]
    basis: DatasetSummary
    routes: dict[str, list[RouteShare]] = field(default_factory=dict)
    saving: float = 0.0
    saving_low: float = 0.0
    saving_high: float = 0.0
    tasks_needed: int | None = None
    retrying_configs: list[str] = field(default_factory=list)
    omitted_segments: list[str] = field(default_factory=list)
    ecet_policy: int = _FORMAT_VERSION

    @property
    def table(self) -> pd.DataFrame:
        """The estimates: the policy's first, with no `config`, and then each config's."""
        table = pd.DataFrame([self.estimate, *self.singles.values()])
        table.insert(0, "config", [None, *self.singles])
        return table.assign(cost_measure=self.cost_measure, n_tasks=self.basis.n_tasks)

    @property
    def configs(self) -> list[str]:
        names = {name for items in self.routes.values() for item in items for name in item.route.configs}
        return sorted(names | {self.baseline})

    @property
    def headline(self) -> Message:
        fields = {"baseline": self.baseline, "margin": self.describe_margin()}
        if self.tasks_needed:
            return Message("policy.too_few_tasks", needed=self.tasks_needed, tasks=self.basis.n_tasks, **fields)
        if not self.routes:
            return Message("policy.no_saving", **fields)
        if self.saving < 0:
            return Message("policy.adds", share=-self.saving, low=-self.saving_high, high=-self.saving_low, **fields)
        return Message("policy.saves", share=self.saving, low=self.saving_low, high=self.saving_high, **fields)

    def describe_margin(self) -> Message:
        return Message("advice.points", points=round(100 * self.margin, 6))

    def describe_gain(self, answer: Recommendation) -> Message | None:
        """Return a sentence if the policy costs at least 10% less than the pick of `answer`, under a margin."""
        is_comparable = answer.failure_cost_usd is None and answer.cost == self.cost_measure
        pick = self.singles.get(answer.config or "")
        if not (self.routes and is_comparable and pick and self.estimate.cost < (1 - COST_TOLERANCE) * pick.cost):
            return None
        fields = {"config": answer.config, "baseline": self.baseline, "margin": self.describe_margin()}
        share = 1 - self.estimate.cost / pick.cost
        return Message("policy.gain", share=share, success=self.estimate.success_rate, **fields)

    def format_lines(self, language: Language = "en") -> list[str]:
        """Return the saving, a line for each set of segments with the same routes, and the data behind it."""
        space, currency = format_message("frame.space", language), self.basis.currency
        notes = self.basis.list_notes() + [Message("advice.cost_stand_in")] * (self.cost_measure != "cost_usd")
        caveats = {"omitted_segments": self.omitted_segments, "retrying_configs": self.retrying_configs}
        summary = [self.headline, *self._describe_estimates()]
        summary += [Message(f"policy.{key}", names=names) for key, names in caveats.items() if names]
        lines = [summary, *([line] for line in self._describe_routes()), notes]
        return [space.join(sentence.apply_currency(currency).text(language) for sentence in line) for line in lines]

    def text(self, language: Language = "en") -> str:
        return "\n".join(self.format_lines(language))

    def __repr__(self) -> str:
        return self.text()

    def to_json(self) -> str:
        """Return the policy as JSON, which `from_json` reads."""
        return TypeAdapter(Policy).dump_json(self, indent=2).decode()

    @staticmethod
    def from_json(text: str | bytes) -> Policy:
        """Read the output of `to_json` or `ecet policy --json`."""
        try:
            policy = TypeAdapter(Policy).validate_json(text)
        except ValidationError as error:
            location = ".".join(map(str, error.errors()[0]["loc"]))
            raise EcetError(Message("policy.invalid_json", location=location or "JSON")) from None
        if policy.ecet_policy != _FORMAT_VERSION:
            raise EcetError(Message("policy.invalid_json", location="ecet_policy"))
        for segment, items in policy.routes.items():
            if abs(sum(item.share for item in items) - 1) > 1e-6 or min(item.share for item in items) < 0:
                raise EcetError(Message("policy.invalid_json", location=f"routes.{segment}"))
        return policy

    def to_litellm(self, source: str | Path | None = None, language: Language = "en") -> dict[str, Any]:
        """Return a LiteLLM configuration with a model group per segment, and the endpoints of `source` if a study.

        Its list `not_expressed` names what LiteLLM cannot do as the policy says.
        """
        return build_router_config(self.routes, self.baseline, source, language, self.basis.list_disclosure_notes())

    def _describe_estimates(self) -> Iterator[Message]:
        if self.routes:
            baseline = self.singles[self.baseline]
            yield Message(
                "policy.estimates",
                success=self.estimate.success_rate,
                baseline_success=baseline.success_rate,
                cost=describe_quantity(self.estimate.cost, self.cost_measure),
                baseline_cost=describe_quantity(baseline.cost, self.cost_measure),
            )

    def _describe_routes(self) -> Iterator[Message]:
        for shares, segments in _group_segments(self, self.routes).items():
            routes = [Message("policy.share", share=item.share, route=item.route.describe_stages()) for item in shares]
            yield Message("policy.segment", segments=segments, routes=routes)
        if self.routes:
            yield Message("policy.other_segments", baseline=self.baseline)


def replay_policy(policy: Policy, attempts: Attempts) -> pd.DataFrame:
    """Apply a policy to recorded attempts.

    Parameters
    ----------
    policy : Policy
        From `optimize_policy` or `Policy.from_json`.
    attempts : DataFrame
        A table from `load` with the policy's configs, and the columns that it escalates on.

    Returns
    -------
    DataFrame
        A row per task, with `benchmark`, `task_id`, `segment`, `success` and `cost_usd` (or the policy's
        `cost_measure`). Both are means over the trials and the random split, and NaN if a needed trial is missing.

    Examples
    --------
    >>> attempts = ecet.load("seven-configs")
    >>> list(ecet.replay_policy(ecet.optimize_policy(attempts), attempts))
    ['benchmark', 'task_id', 'segment', 'success', 'cost_usd']
    """
    matrix = build_task_matrix(attempts)
    replayer, segments = Replayer(matrix, policy.cost_measure), matrix.segment_labels
    total = np.zeros((3, matrix.task_count))
    for items, names in _group_segments(policy, np.unique(segments)).items():
        tasks = pd.Index(segments).isin(names)
        for item in items:
            _validate_route(item.route, replayer)
            total[:, tasks] += item.share * replayer.replay_route(item.route)[:, tasks]
    values = {"segment": segments, "success": total[SUCCESS], policy.cost_measure: total[COST]}
    return pd.DataFrame(matrix.task_labels | values)


def _group_segments(policy: Policy, segments: Iterable[str]) -> dict[tuple[RouteShare, ...], list[str]]:
    """Group the `segments` to which `policy` gives the same routes."""
    groups: dict[tuple[RouteShare, ...], list[str]] = {}
    for segment in segments:
        items = policy.routes.get(segment, [RouteShare(1, Route(policy.baseline))])
        groups.setdefault(tuple(items), []).append(segment)
    return groups


def _validate_route(route: Route, replayer: Replayer) -> None:
    """Raise EcetError if the table lacks a config or a signal of `route`, which would then always escalate."""
    if missing := [name for name in route.configs if name not in replayer.indices]:
        raise EcetError(Message("policy.missing_config", config=missing[0]))
    signals, trials = replayer.signals, replayer.trials[route.first][0]
    if route.min_confidence is not None and np.isnan(signals.confidence[trials]).all():
        raise EcetError(Message("policy.missing_signal", column="confidence", config=route.first))
    if route.second and (signals.answer_codes[trials] < 0).all():
        raise EcetError(Message("policy.missing_signal", column="answer", config=route.first))
