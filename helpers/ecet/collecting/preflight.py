"""Read and validate a study before the first call, so that invalid input costs nothing."""

import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from ecet.collecting.calls import CallRequest, build_request
from ecet.collecting.judge import find_other_scale
from ecet.collecting.strategies import load_strategy
from ecet.errors import EcetError
from ecet.files.headers import normalize_header
from ecet.grading import sandbox
from ecet.grading.registry import is_code_kind, verify_reference
from ecet.ledger.batches import OpenBatch, read_open_batches
from ecet.ledger.billing import read_calls
from ecet.ledger.database import find_orphaned_ledger, open_ledger
from ecet.ledger.progress import StoredSteps, read_stored_steps
from ecet.ledger.results import LedgerSummary, read_ledger_summary
from ecet.ledger.study_index import IndexedConfig, StudyIndex, build_study_index
from ecet.localization.catalog import Message
from ecet.study.configs import Config, read_api_key
from ecet.study.plugins import PluginLoader
from ecet.study.price_lists import find_max_price
from ecet.study.prices import Price
from ecet.study.study_file import Study
from ecet.study.tasks import Task

# A recorded conversation may quote a placeholder with one of these names.
_STRUCTURAL_COLUMNS = {"taskid", "segment", "messages", "tools", "requestfields"}


@dataclass(frozen=True)
class CollectionPlan:
    """The initial state of a collection. Dictionaries are keyed by config id."""

    index: StudyIndex
    summary: LedgerSummary
    stored_steps: StoredSteps
    plugins: PluginLoader
    strategies: dict[int, Callable[..., Any]]
    empty_requests: dict[int, CallRequest]  # with an empty prompt, for cost bounds
    max_prices: dict[int, Price | None]
    unfinished_configs: list[IndexedConfig]
    open_batches: list[OpenBatch]


def build_plan(study: Study, *, afresh: bool) -> CollectionPlan:
    """Read the ledger, unless `afresh`, and load the user's code. Raise for errors that also prevent a dry run."""
    if not study.tasks:
        raise EcetError(Message("collecting.no_tasks", path=str(study.path)))
    with open_ledger(None if afresh else study.ledger_path) as database:
        index = build_study_index(study, database)
        summary = read_ledger_summary(index, calls := read_calls(index, database), database)
        batches = read_open_batches(index, calls, database)
        stored_steps = read_stored_steps(index, summary.progress, database)
    empty_requests = {item.id: build_request(item, "", {}) for item in index.configs_with_judge}
    tasks = [item.task for item in index.tasks]
    for template in {item.config.template for item in index.configs}:
        if empty_task := next((task for task in tasks if not task.build_messages(template)), None):
            raise EcetError(Message("collecting.empty_prompt", location=empty_task.location))
    plugins = PluginLoader(study)
    plugins.validate_graders(tasks)
    strategies = {item.id: load_strategy(study, item.config, plugins) for item in index.configs}
    prices = {item.id: find_max_price(item.config, time.time()) for item in index.configs_with_judge}
    unfinished = summary.progress.list_unfinished_configs()
    return CollectionPlan(
        index, summary, stored_steps, plugins, strategies, empty_requests, prices, unfinished, batches
    )


def validate_collection(plan: CollectionPlan) -> list[Message]:
    """Return the distinct errors that prevent collecting. A dry run lists them, and a real run raises them."""
    return list({str(error): error for error in _run_checks(plan) if error}.values())


def _run_checks(plan: CollectionPlan) -> Iterator[Message | None]:
    tasks, sends_plain_prompts = [item.task for item in plan.index.tasks], False
    yield find_orphaned_ledger(plan.index)
    if judge := plan.index.judge:
        yield from (_check_spending_limit(plan, judge), _check_api_key(judge.config), _check_batch_api(judge.config))
        default_rubric = getattr(judge.config, "rubric", None)
        for rubric in {task.columns.get("rubric") or default_rubric for task in tasks if task.is_judged}:
            if scale := find_other_scale(f"{judge.config.system or ''}\n{rubric}"):
                yield Message("collecting.rubric_scale", scale=scale)
    for item in plan.unfinished_configs:
        yield _check_spending_limit(plan, item)
        if plan.summary.progress.count_remaining_trials(item)[1]:  # regrading alone needs no key
            yield from (_check_api_key(config := item.config), _check_batch_api(config))
            sends_plain_prompts |= not config.template
            if config.command and not plan.index.study.find_executable(config.command[0]):
                yield Message("collecting.missing_executable", config=config.name, name=config.command[0])
    if sends_plain_prompts:
        yield next(filter(None, map(_check_unsent_columns, tasks)), None)
    other_tasks = (task for task in tasks if not (is_code_kind(task.kind) or task.user_grader or task.is_judged))
    yield next(filter(None, map(_check_reference, other_tasks)), None)
    code_tasks = [task for task in tasks if is_code_kind(task.kind) and not task.user_grader]
    if any(code_tasks or item.config.strategy == "agent" for item in plan.unfinished_configs):
        try:
            sandbox.require_sandbox()
        except EcetError as error:
            yield error.reason
            return
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            yield next(filter(None, pool.map(_check_reference, code_tasks)), None)


def _check_unsent_columns(task: Task) -> Message | None:
    """Detect a system prompt column or a template variable that would have no effect on the request."""
    if "messages" not in task.columns and "system" not in (task.template or ""):
        for name in task.columns:
            if normalize_header(name) in ("system", "systemprompt"):
                return Message("collecting.unsent_system_column", location=task.location, name=name)
    for name in [] if task.template else re.findall(r"\{\{\s*(\w+)\s*\}\}", f"{task.history}{task.prompt}"):
        if normalize_header(name) in {*map(normalize_header, task.columns)} - _STRUCTURAL_COLUMNS:
            return Message("collecting.unfilled_variable", location=task.location, name=name)
    return None


def _check_reference(task: Task) -> Message | None:
    try:
        verify_reference(task.kind, task.reference)
    except EcetError as error:
        return Message("collecting.located_error", location=task.location, cause=error.reason)
    return None


def _check_spending_limit(plan: CollectionPlan, indexed_config: IndexedConfig) -> Message | None:
    sampling, config = plan.index.study.sampling, indexed_config.config
    if plan.max_prices[indexed_config.id]:
        needs_budget = sampling.budget_usd is None and not config.is_local
        return Message("collecting.missing_budget", config=config.name) if needs_budget else None
    # A local gateway may forward to a paid model. If no config has a price, the budget must be meant for this one.
    is_local_preset = config.provider and not config.preset.key_variable
    is_free = config.is_local and not config.key_variable and (is_local_preset or any(plan.max_prices.values()))
    if sampling.budget_usd is not None and not is_free:
        return Message("collecting.missing_price", config=config.name)
    if sampling.max_calls is None and not config.is_local:
        return Message("collecting.missing_limit", config=config.name)
    return None


def _check_batch_api(config: Config) -> Message | None:
    if not config.batch or config.protocol in (protocols := config.preset.batch_protocols):
        return None
    if not protocols:
        return Message("batch.unsupported_provider", config=config.name, url=config.url)
    return Message("batch.unsupported_protocol", config=config.name, protocol=config.protocol, expected=protocols[0])


def _check_api_key(config: Config) -> Message | None:
    api_key = read_api_key(config)
    if config.key_variable and not api_key:
        return Message("collecting.missing_key", config=config.name, variable=config.key_variable)
    if api_key and not (api_key.isascii() and api_key.isprintable()):
        return Message("collecting.invalid_key", variable=config.key_variable)
    return None
