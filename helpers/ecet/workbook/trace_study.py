"""Write a study from production traces: a sample of their requests, their mix, their volume and their models."""

import json
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
from jinja2 import Template

from ecet.attempts.readers.registry import list_log_files
from ecet.attempts.readers.traces.exports import EXPORT_SUFFIXES
from ecet.attempts.readers.traces.index import TraceIndex
from ecet.attempts.readers.traces.requests import build_task
from ecet.attempts.readers.traces.spans import Span, get_field
from ecet.errors import EcetError
from ecet.files.file_content import get_format_suffix
from ecet.localization.catalog import Message
from ecet.study.configs import Config
from ecet.study.price_lists import find_max_price
from ecet.study.providers import PROVIDERS
from ecet.study.usage import parse_usage

_TEMPLATE_PATH = Path(__file__).with_name("templates") / "trace_study.toml"
_IGNORED_FILES = "tasks.jsonl\n*.sqlite*\n*.attempts.csv\n/reviewed*\n/figures/\n"
_MAX_SEGMENT_COUNT, _MAX_MODEL_COUNT = 20, 5
_HOUR_S, _WEEK_S, _MONTH_S = 3600, 7 * 86_400, 365.25 / 12 * 86_400
# The time range, without outliers: calls more than ?2 seconds from the rest, up to ?1 at each end.
_DURATION = """SELECT coalesce(max(start_s) - min(start_s), 0) FROM calls WHERE start_s
BETWEEN (SELECT start_s FROM calls WHERE start_s ORDER BY 1 LIMIT 1 OFFSET ?1) - ?2
AND (SELECT start_s FROM calls ORDER BY 1 DESC LIMIT 1 OFFSET ?1) + ?2"""


def write_trace_study(directory: Path, traces: Path, count: int) -> list[Message]:
    """Write a study of at most `count` tasks to `directory`, and return the sentences that describe it."""
    paths = [directory / name for name in (".gitignore", "tasks.jsonl", "study.toml")]
    if existing := next((path for path in paths if path.exists(follow_symlinks=False)), None):
        raise EcetError(Message("workbook.init_conflict", path=existing))
    files = [path for path in list_log_files(traces) if path == traces or get_format_suffix(path) in EXPORT_SUFFIXES]
    with closing(index := TraceIndex(files)):
        tasks, traffic = _sample_tasks(index, count)
        skipped = index.describe_skipped(*index.skip_counts)
        if not tasks:
            raise EcetError(Message("traces.no_requests", path=str(traces), skipped=skipped or "0"))
        query = "SELECT model, count(*) FROM calls WHERE model IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?"
        model_counts = dict(index.database.execute(query, (_MAX_MODEL_COUNT,))) or {"unknown": 0}
        configs = [_build_config(index, model) for model in model_counts]
        call_count = index.fetch_value("SELECT count(*) FROM calls")
        duration_s = index.fetch_value(_DURATION, index.fetch_value("SELECT count(start_s) FROM calls") // 40, _WEEK_S)
    # A burst of a few minutes says nothing about a month, so its count is used as a lower bound.
    monthly_requests = max(1, round(traffic.total() * (_MONTH_S / duration_s if duration_s >= _HOUR_S else 1)))
    mix = {segment: float(f"{size / traffic.total():.6g}") for segment, size in traffic.most_common()}
    template = Template(_TEMPLATE_PATH.read_text("utf-8"), trim_blocks=True, finalize=_format_toml)
    study = template.render(configs=configs, mix=mix, monthly_requests=monthly_requests) + "\n"
    lines = "".join(json.dumps(task, ensure_ascii=False) + "\n" for task in tasks)
    directory.mkdir(parents=True, exist_ok=True)
    for path, text in zip(paths, (_IGNORED_FILES, lines, study), strict=True):
        with path.open("x", encoding="utf-8", errors="replace") as file:
            file.write(text)

    current = configs[0]["model"]
    volume = "burst" if duration_s < _HOUR_S else "days" if duration_s < _WEEK_S else "weeks"
    unpriced = [config["model"] for config in configs if not config["price"]]
    notes = [
        Message("traces.sampled", tasks=len(tasks), calls=call_count, segments=list(mix)),
        skipped and Message("traces.skipped", skipped=skipped),
        call_count > traffic.total() and Message("traces.unsampled", count=call_count - traffic.total()),
        Message(f"traces.volume.{volume}", count=monthly_requests, hours=duration_s / _HOUR_S),
        len(configs) > 1 and Message("traces.models", model=current, share=model_counts[current] / call_count),
        unpriced and Message("traces.unpriced", models=unpriced),
        Message("traces.copied", tasks=str(paths[1]), study=str(paths[2])),
    ]
    return [note for note in notes if isinstance(note, Message)]


def _sample_tasks(index: TraceIndex, count: int) -> tuple[list[dict[str, Any]], Counter[str]]:
    """Return each segment's requests with the lowest hashes, in proportion to its calls, and those call counts."""
    execute, limit = index.database.execute, min(count, _MAX_SEGMENT_COUNT)
    limit -= index.fetch_value("SELECT count(DISTINCT segment) FROM calls") > limit
    largest = "SELECT segment FROM calls GROUP BY 1 ORDER BY count(request_hash) DESC, 1 LIMIT ?"
    execute(f"UPDATE calls SET segment = 'other' WHERE segment NOT IN ({largest})", (limit,))
    execute("CREATE INDEX requests ON calls (segment, request_hash)")
    traffic = dict(execute("SELECT segment, count(*) FROM calls GROUP BY 1"))
    query = "SELECT request_hash, span FROM calls WHERE segment = ? AND request_hash IS NOT NULL ORDER BY 1, 2"
    cursors, sizes, tasks = {name: execute(query, (name,)) for name in traffic}, Counter[str](), dict[str, dict]()
    while cursors and len(tasks) < count:
        # Every segment gets two tasks first, which a variance needs.
        segment = min(cursors, key=lambda name: (min(sizes[name], 2), sizes[name] / traffic[name], traffic[name]))
        if row := next((row for row in cursors[segment] if row[0] not in tasks), None):
            fields = {name: value for name, value in build_task(index.read_span(row[1])).items() if value}
            tasks[row[0]] = {"task_id": f"request-{row[0]}", "segment": segment, **fields}
            sizes[segment] += 1
        else:
            del cursors[segment]
    return list(tasks.values()), Counter({name: traffic[name] for name in sizes})


def _build_config(index: TraceIndex, model: str) -> dict[str, Any]:
    """Return the most common settings in a sample of the calls to `model`, and its price if that is known."""
    rows = index.database.execute("SELECT span FROM calls WHERE model = ? ORDER BY request_hash LIMIT 300", (model,))
    spans, config = [index.read_span(row_id) for (row_id,) in rows], dict[str, Any](model=model)
    for key, path in (("temperature", "temperature"), ("reasoning_effort", "reasoning.effort")):
        values = [get_field(span.request, key, path, f"messages.{key}", f"messages.{path}") for span in spans]
        config[key] = mode([value if isinstance(value, str | int | float) else None for value in values] or [None])
    max_tokens = max([4096, *(2 * (parse_usage(span.usage).output_tokens or 0) for span in spans)])
    prices = (find_max_price(Config(name=model, model=model, provider=name), time.time()) for name in PROVIDERS)
    price = next((price.model_dump(exclude_defaults=True) for price in prices if price), None)
    return config | {"max_tokens": max_tokens, "price": price or _fit_price(spans), "is_published": bool(price)}


def _fit_price(spans: list[Span]) -> dict[str, float] | None:
    """Return the only rates that reproduce every logged cost within 1%, or None."""
    usages = [(parse_usage(span.usage), span.cost_usd) for span in spans if span.cost_usd]
    rows = [(item.input_tokens, item.output_tokens, item.cache_read_tokens or 0, cost) for item, cost in usages]
    table = np.array([row for row in rows if None not in row], float).reshape(-1, 4)
    table[:, 0] -= table[:, 2]
    tokens, costs = table[:, : 3 if table[:, 2].any() else 2], 1e6 * table[:, 3]
    rates, _, rank, _ = np.linalg.lstsq(tokens, costs)
    is_exact = rank == len(rates) < len(costs) and rates.min() > 0 and np.allclose(tokens @ rates, costs, rtol=0.01)
    return dict(zip(("input", "output", "cache_read"), rates.round(6).tolist(), strict=False)) if is_exact else None


def _format_toml(value: Any) -> str:
    if isinstance(value, dict):
        items = (f"{key} = {_format_toml(item)}" for key, item in value.items() if item is not None)
        return f"{{ {', '.join(items)} }}"
    return (
        f"[{', '.join(map(_format_toml, value))}]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)
    )
