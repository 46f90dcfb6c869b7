"""Load the attempts that the parameters select, and resolve the parameters against that table and its study."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from ecet.attempts.loading import find_study, load
from ecet.attempts.pending import parse_pending_trials, set_pending_trials
from ecet.attempts.validation import validate_attempts
from ecet.errors import EcetError
from ecet.localization.catalog import Message
from ecet.statistics.decisions.repricing import reprice
from ecet.statistics.decisions.rule import DEFAULT_MARGIN
from ecet.workbook.parameters import Parameters

_LOAD_OPTIONS = {"encoding", "decimal", "threshold", "scorer", "config", "columns", "currency", "per_usd"}


def load_inputs(parameters: Parameters) -> tuple[pd.DataFrame, Parameters]:
    """Return the attempts, and `parameters` with the study's defaults and the new config names."""
    attempts, resolved = load_recorded_inputs(parameters)
    return apply_price_parameter(attempts, resolved), resolved


def load_recorded_inputs(parameters: Parameters) -> tuple[pd.DataFrame, Parameters]:
    """Return the same as `load_inputs`, without applying `prices`."""
    attempts, resolve = load_with_resolver(parameters)
    return attempts, resolve(parameters)


def load_with_resolver(parameters: Parameters) -> tuple[pd.DataFrame, Callable[[Parameters], Parameters]]:
    """Return the selected and renamed attempts, and a function that resolves parameters against them."""
    attempts = load(parameters.source, **parameters.model_dump(include=_LOAD_OPTIONS, exclude_none=True))
    if parameters.benchmarks:
        _validate_names("benchmarks", parameters.benchmarks, sorted(attempts["benchmark"].unique()))
        attempts = attempts[attempts["benchmark"].isin(parameters.benchmarks)]
    configs_with_rows, pending_counts = set(attempts["config"].unique()), parse_pending_trials(attempts)
    all_configs = sorted(configs_with_rows | pending_counts.keys())
    _validate_names("rename", parameters.rename, all_configs)
    new_names = {name: parameters.rename.get(name, name) for name in all_configs}
    if len(set(new_names.values())) < len(new_names) or not all(name.strip() for name in new_names.values()):
        raise EcetError(Message("workbook.invalid_rename", value=parameters.rename))
    if selected := _resolve_config_names(new_names, "configs", parameters.configs):
        new_names = {old: new for old, new in new_names.items() if new in selected}
    if len(new_names) < len(all_configs):
        attempts = attempts[attempts["config"].isin(list(new_names))].reset_index(drop=True)
    if parameters.rename:
        attempts = attempts.assign(config=attempts["config"].map(new_names))
    attempts = set_pending_trials(attempts, {new: pending_counts.get(old, 0) for old, new in new_names.items()})
    new_names = {old: new for old, new in new_names.items() if old in configs_with_rows}

    defaults = study.decision.model_dump() if (study := find_study(parameters.source)) else {}
    # The study's decision may name configs that `configs` excludes, which is not an error.
    defaults["simplest_first"] = [name for name in defaults.get("simplest_first") or [] if name in new_names]
    if defaults.get("current") in set(all_configs) - new_names.keys():
        defaults["current"] = None
    return validate_attempts(attempts), partial(_resolve_parameters, defaults, new_names)


def apply_price_parameter(attempts: pd.DataFrame, parameters: Parameters) -> pd.DataFrame:
    """Return `attempts` with the resolved `prices` of its configs applied. Raise EcetError if one has no effect."""
    prices = {name: price for name, price in parameters.prices.items() if (attempts["config"] == name).any()}
    repriced = reprice(attempts, prices) if prices else attempts
    for name, price in prices.items():
        if "cost_usd" not in repriced or repriced["cost_usd"][repriced["config"] == name].isna().all():
            key = "workbook.price_needs_costs" if isinstance(price, float) else "workbook.price_needs_tokens"
            raise EcetError(Message(key, config=name))
    return repriced


def load_run_pair(*run_parameters: Parameters) -> tuple[list[pd.DataFrame], Parameters]:
    """Return two runs at the same `prices`, which may name a config of either, and the last run's parameters."""
    tables, resolved = zip(*(load_inputs(run.model_copy(update={"prices": {}})) for run in run_parameters), strict=True)
    rename, prices = run_parameters[-1].rename, run_parameters[-1].prices
    prices = {rename.get(name, name): price for name, price in prices.items()}
    _validate_names("prices", prices, sorted({name for table in tables for name in table["config"].unique()}))
    parameters = resolved[-1].model_copy(update={"prices": prices})
    return [apply_price_parameter(table, parameters) for table in tables], parameters


def _resolve_parameters(defaults: dict[str, Any], new_names: Mapping[str, str], parameters: Parameters) -> Parameters:
    """Replace unset parameters by the study's `defaults`, and config names by their `new_names`."""
    values, resolve_names = dict(parameters), partial(_resolve_config_names, new_names)
    for name in ("max_p95_s", "budget_per_task_usd", "failure_cost_usd", "monthly_requests", "margin"):
        value = defaults.get(name) if values[name] is None else values[name]
        values[name] = None if value == math.inf else value
    if values["margin"] is None:
        values["margin"] = DEFAULT_MARGIN
    for name in ("simplest_first", "order"):
        values[name] = resolve_names(name, values[name] or defaults.get(name, []))
    for name in ("baseline", "current"):
        config = values[name] or defaults.get(name)
        values[name] = config and resolve_names(name, [config])[0]
    for name in ("colours", "prices"):
        values[name] = dict(zip(resolve_names(name, values[name]), values[name].values(), strict=True))
    values["edits"] = {}
    for figure, edit in parameters.edits.items():
        names = {key: resolve_names("edits", getattr(edit, key)) for key in ("highlight", "hide_labels")}
        values["edits"][figure] = edit.model_copy(update=names)
    return parameters.model_copy(update=values)


def _resolve_config_names(new_names: Mapping[str, str], parameter: str, names: Collection[str]) -> list[str]:
    """Return the new name of each config, given by either name. A name that is both is read as the old one."""
    aliases = {name: name for name in new_names.values()} | dict(new_names)
    _validate_names(parameter, names, aliases)
    return [aliases[name] for name in names]


def _validate_names(parameter: str, names: Iterable[str], valid_names: Collection[str]) -> None:
    for name in names:
        if name not in valid_names:
            key = "workbook.unknown_benchmark" if parameter == "benchmarks" else "workbook.unknown_config"
            hint = Message("workbook.hint.comma") if "," in "".join(valid_names) else ""
            raise EcetError(Message(key, parameter=parameter, name=name, names=[*map(repr, valid_names)], hint=hint))
