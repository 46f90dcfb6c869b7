"""The run parameters and their validation. papermill alone would only warn about an unknown name."""

import json
import math
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from ecet.attempts.option_parsing import parse_list, parse_mapping
from ecet.errors import EcetError, suggest_name
from ecet.localization.catalog import Language, Message
from ecet.parameter_types import MAX_RESAMPLES
from ecet.statistics.decisions.rule import COST_MEASURES, resolve_cost
from ecet.statistics.metrics import PER_SUCCESS
from ecet.statistics.task_matrix import Attempts
from ecet.statistics.task_selection import TaskScope, select_tasks
from ecet.study.prices import Price
from ecet.study.validation import describe_constraint

NOTEBOOK_ONLY_PARAMETERS = ("source", "out", "collect", "dry_run")

_RECOMMEND_PARAMETERS = """margin max_p95_s budget_per_task_usd cost failure_cost_usd monthly_requests current tasks
    simplest_first new_task_usd power confidence n_resamples seed"""


def _reject_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise EcetError(Message("constraint.float"))
    return value


def _parse_limit(value: Any) -> Any:
    return math.inf if isinstance(value, str) and value.lower() == "none" else _reject_boolean(value)


def _parse_prices(value: Any) -> Any:
    if not isinstance(value, str | Path) or (path := Path(value)).suffix.lower() not in (".toml", ".json"):
        return parse_mapping(value)
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise EcetError(Message("constraint.other", cause=error.strerror)) from None
    return json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)


FiniteFloat = Annotated[float, BeforeValidator(_reject_boolean), Field(allow_inf_nan=False)]
Integer = Annotated[int, BeforeValidator(_reject_boolean)]
Proportion = Annotated[FiniteFloat, Field(ge=0, le=1)]
Limit = Annotated[float, BeforeValidator(_parse_limit), Field(gt=0)]
PathText = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)]
NameList = Annotated[list[str], BeforeValidator(parse_list)]
TextMapping = Annotated[dict[str, str], BeforeValidator(parse_mapping)]


class FigureEdit(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    """The arguments of `Chart.edited`."""

    title: str | None = None
    highlight: NameList = []
    hide_labels: NameList = []
    source: str | None = None


class Parameters(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    """The parameters in `docs/reference.md`. A decision limit that is None defaults to the study file's."""

    source: PathText = "seven-configs"
    out: PathText | None = None
    collect: bool = False
    dry_run: bool = False

    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    threshold: FiniteFloat | None = None
    scorer: str | None = None
    config: str | None = None
    columns: TextMapping | None = None
    currency: str | None = None
    per_usd: Annotated[FiniteFloat, Field(gt=0)] | None = None

    configs: NameList = []
    benchmarks: NameList = []
    order: NameList = []
    rename: TextMapping = {}
    colours: TextMapping = {}
    language: Language = "en"
    preset: Literal["blog", "wechat", "print"] = "blog"
    pdf: bool = False
    most_rows: Annotated[Integer, Field(ge=1)] = 15
    figures: Literal["auto", "all"] = "auto"
    edits: Annotated[dict[str, FigureEdit], BeforeValidator(parse_mapping)] = {}

    confidence: Annotated[FiniteFloat, Field(ge=0.5, lt=1)] = 0.95
    n_resamples: Annotated[Integer, Field(ge=100, le=MAX_RESAMPLES)] = 2000
    seed: Annotated[Integer, Field(ge=0)] = 0
    method: Literal["auto", "percentile"] = "auto"
    tasks: TaskScope = "auto"
    metric: Literal["auto", *PER_SUCCESS] = "auto"  # type: ignore[valid-type]
    baseline: str | None = None

    max_k: Annotated[Integer, Field(ge=1)] = 10
    high_fse: Proportion = 0.7
    high_success: Proportion = 0.9

    cost: Literal["auto", *COST_MEASURES] = "auto"  # type: ignore[valid-type]
    max_p95_s: Limit | None = None
    budget_per_task_usd: Limit | None = None
    margin: Annotated[FiniteFloat, Field(ge=0, lt=1)] | None = None
    failure_cost_usd: Annotated[float, BeforeValidator(_parse_limit), Field(ge=0)] | None = None
    monthly_requests: Limit | None = None
    current: str | None = None
    simplest_first: NameList = []
    power: Annotated[FiniteFloat, Field(ge=0.5, lt=1)] = 0.8
    new_task_usd: Annotated[FiniteFloat, Field(ge=0)] = 0.0
    prices: Annotated[dict[str, Price | Annotated[FiniteFloat, Field(ge=0)]], BeforeValidator(_parse_prices)] = {}

    def is_requested(self, output_names: Iterable[str]) -> bool:
        """Return whether `figures` is "all" or `edits` names one of these outputs."""
        return self.figures == "all" or not self.edits.keys().isdisjoint(output_names)


def validate_parameters(values: Mapping[str, Any]) -> Parameters:
    """Parse `values`, which may be command-line text, and raise `EcetError` for the first invalid one."""
    for name in values:
        if name not in Parameters.model_fields:
            hint = suggest_name(name, Parameters.model_fields)
            raise EcetError(Message("workbook.unknown_parameter", name=name, hint=hint))
    try:
        return Parameters(**values)
    except ValidationError as error:
        details = error.errors()[0]
    # pydantic adds the branch of a union to the location, with brackets in its name.
    name = ".".join(str(part) for part in details["loc"] if "[" not in str(part))
    cause = describe_constraint(details)
    raise EcetError(Message("workbook.invalid_parameter", name=name, value=details["input"], cause=cause))


def validate_command_parameters(source: str | Path, values: Mapping[str, Any]) -> Parameters:
    """Validate the parameters of a command on `source`, rejecting those that only a notebook takes."""
    parameters = validate_parameters(values)
    for name in NOTEBOOK_ONLY_PARAMETERS:
        if name in values and getattr(parameters, name):
            raise EcetError(Message("workbook.notebook_only", name=name, hint=Message(f"workbook.hint.{name}")))
    return parameters.model_copy(update={"source": str(source)})


def build_arguments(parameters: Parameters, names: Iterable[str]) -> dict[str, Any]:
    """Return the named parameters as keyword arguments of the public functions, with amounts scaled by `per_usd`."""
    arguments = {"budget" if name == "budget_per_task_usd" else name: getattr(parameters, name) for name in names}
    for name in arguments.keys() & {"budget", "failure_cost_usd", "new_task_usd"}:
        arguments[name] = arguments[name] and arguments[name] * (parameters.per_usd or 1)
    for name in ("budget_per_task_usd", "failure_cost_usd"):
        if "cost" in arguments and getattr(parameters, name) is not None:
            if parameters.cost not in ("auto", "cost_usd"):
                raise EcetError(Message("workbook.cost_conflict", name=name, cost=parameters.cost))
            arguments["cost"] = "cost_usd"
    return arguments


def build_recommend_arguments(attempts: Attempts, parameters: Parameters) -> dict[str, Any]:
    """Return the keyword arguments of `recommend`, with `cost="auto"` resolved on the ranked tasks."""
    arguments = build_arguments(parameters, _RECOMMEND_PARAMETERS.split())
    return arguments | {"cost": resolve_cost(select_tasks(attempts, parameters.tasks), arguments["cost"])}
