"""`ecet summary`: the recommendation and the leaderboard as text, JSON or CSV, without a kernel."""

from typing import Any

import pandas as pd
from pydantic_core import to_json

from ecet.attempts.currencies import rename_for_currency
from ecet.attempts.disclosures import add_disclosures, list_disclosures
from ecet.localization.catalog import Language, Message, format_message
from ecet.statistics.decisions.explanation import Recommendation
from ecet.statistics.decisions.recommendation import recommend
from ecet.statistics.estimation import estimate
from ecet.statistics.summaries import resolve_metric, summarize_dataset
from ecet.statistics.task_matrix import build_task_matrix
from ecet.statistics.task_selection import can_rank
from ecet.workbook.inputs import apply_price_parameter
from ecet.workbook.parameters import Parameters, build_recommend_arguments
from ecet.workbook.table_formatting import format_table

_ESTIMATE_OPTIONS = {"confidence", "n_resamples", "seed", "method", "tasks"}


def estimate_all_metrics(recorded: pd.DataFrame, parameters: Parameters) -> pd.DataFrame:
    """Return the result of `estimate` for every metric, with the table's disclosures as a column."""
    attempts = apply_price_parameter(recorded, parameters)
    estimates = estimate(attempts, **parameters.model_dump(include=_ESTIMATE_OPTIONS))
    return add_disclosures(estimates, list_disclosures(attempts))


def format_summary_text(attempts: pd.DataFrame, parameters: Parameters) -> str:
    leaderboard, answer, before = _compute_summary(attempts, parameters)
    language, basis, source = parameters.language, answer.basis, attempts.attrs["source"]
    table = format_table(leaderboard, None, language, basis.currency, is_raced=bool(basis.raced), pick=answer.config)
    evidence = [f"- {sentence.text(language)}" for sentence in answer.evidence]
    heading = format_message("report.summary", language, source=source, confidence=parameters.confidence)
    paragraphs = [
        [*format_price_change(before, answer, language), answer.text(language)],
        [heading, table.render_text()],
        [format_message("advice.evidence", language), *evidence] if evidence else [],
        [format_message(key, language, **values) for key, values in attempts.attrs["notes"]],
        [format_message("report.method.prices", language, repriced_configs=list(parameters.prices))] if before else [],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def format_summary_json(attempts: pd.DataFrame, parameters: Parameters) -> str:
    leaderboard, answer, before = _compute_summary(attempts, parameters)
    text = "\n".join([*format_price_change(before, answer, parameters.language), answer.text(parameters.language)])
    fields = {"config_before_prices": before.config} if before else {}
    fields |= answer.fields() | {"text": text, "source": attempts.attrs["source"]}
    return serialize_json(fields | {"leaderboard": leaderboard.to_dict("records")})


def format_price_change(before: Recommendation | None, answer: Recommendation, language: Language) -> list[str]:
    """Return one sentence if the answer `before` the parameter `prices` was applied names another config."""
    if before is None or before.config == answer.config:
        return []
    old, new = (item.config or Message("choosing.race.nobody") for item in (before, answer))
    return [format_message("report.price_change", language, old=old, new=new)]


def serialize_json(fields: dict[str, Any]) -> str:
    """Return strict JSON, with null for NaN and infinity, and with `_usd` names in the currency of `fields`."""
    fields = _rename_currency_keys(fields, fields.get("currency", "USD"))
    return to_json(fields, indent=2, inf_nan_mode="null", fallback=lambda scalar: scalar.item()).decode()


def _rename_currency_keys(node: Any, code: str, key: str = "") -> Any:
    if isinstance(node, dict):
        return {rename_for_currency(name, code): _rename_currency_keys(node[name], code, name) for name in node}
    if isinstance(node, list):
        return [_rename_currency_keys(child, code) for child in node]
    return rename_for_currency(node, code) if key in ("metric", "cost_measure") else node


def _compute_summary(
    recorded: pd.DataFrame, parameters: Parameters
) -> tuple[pd.DataFrame, Recommendation, Recommendation | None]:
    """Return the leaderboard by ascending cost per success, the recommendation, and any from before `prices`."""
    matrix = build_task_matrix(attempts := apply_price_parameter(recorded, parameters))
    metrics = [resolve_metric(matrix, parameters.metric), "cost_per_success_usd", "success_rate", "latency_p95_s"]
    if parameters.metric == "auto" and (attempts.get("cost_usd", pd.Series()) > 0).any():
        metrics.insert(0, "cost_per_success_usd")
    table = estimate(matrix, metrics, **parameters.model_dump(include=_ESTIMATE_OPTIONS))
    ranking = table[table["metric"] == metrics[0]].sort_values("value", kind="stable")["config"]
    ranks = {config: index for index, config in enumerate(ranking)}
    table = table.sort_values("config", key=lambda configs: configs.map(ranks), kind="stable")
    if parameters.tasks == "own" and not can_rank(matrix, "own"):
        basis = summarize_dataset(matrix, matrix.select_subset(tasks=slice(0)))
        reason = Message("missing.no_shared_task")
        return table, Recommendation(basis, 0, None, "cost_usd", no_pick=reason, success_rate=0), None
    before = recommend(recorded, **build_recommend_arguments(recorded, parameters)) if parameters.prices else None
    return table, recommend(matrix, **build_recommend_arguments(matrix, parameters)), before
