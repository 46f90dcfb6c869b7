"""Read lm-evaluation-harness output: a `samples_TASK_TIME.jsonl` per task, and a `NAME_TIME.json` with the model."""

import re
from collections import Counter
from pathlib import Path

from ecet.attempts.config_names import omit_keys
from ecet.attempts.readers import records
from ecet.attempts.readers.records import JsonObject, LogFile, LoggedAttempt, LoggedRun
from ecet.files.cell_parsing import format_scalar
from ecet.files.json_files import parse_json, read_json
from ecet.localization.catalog import Message

_FILE_NAME = re.compile(r"(?:samples_(?P<task>.+)|.+)_(?P<time>\d{4}-\d\d-\d\dT[\d.-]*\d)\.json")
_NON_METRIC_FIELDS = ("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter")
_IGNORED_TASK_KEYS = "task.*|tag|group.*|metadata|(metric|filter)_list|process_results|generation_kwargs|unsafe_code"
_PROMPT_SETTINGS = ("system_instruction", "chat_template_sha", "fewshot_as_multiturn")


def read_file(file: LogFile) -> list[LoggedRun] | None:
    if {"results", "configs", "n-shot"} <= file.first_object.keys():
        if not find_sidecar_files(file.path):
            raise records.NoAttemptsError(Message("readers.lm_eval_totals", file=file.name))
        return []
    if {"doc_id", "resps", "filtered_resps"} <= file.first_object.keys():
        return [_read_samples(file, file.parse_lines())]
    is_array = _FILE_NAME.match(file.name) and re.match(rb"\s*\[", file.content) and b'"filtered_resps"' in file.content
    return [_read_samples(file, parse_json(file.content.decode(), file.name))] if is_array else None


def find_sidecar_files(path: Path) -> list[Path]:
    """Return the samples files of a results file, or the results file of a samples file."""
    if not (match := _FILE_NAME.match(path.name)):
        return []
    run_files = sorted(path.parent.glob(f"*_{match['time']}.json*"))
    return [file for file in run_files if file.name.startswith("samples_") != bool(match["task"])]


def _read_samples(file: LogFile, samples: list[JsonObject]) -> LoggedRun:
    match = _FILE_NAME.match(file.name)
    task = match["task"] if match and match["task"] else file.name.split(".")[0].removeprefix("samples_")
    results: JsonObject = next(map(read_json, find_sidecar_files(file.path)), {})
    model = results.get("model_name") or file.options.default_config or file.directory_name.replace("__", "/")
    task_config = (results.get("configs") or {}).get(task) or {}
    # An attempt has one line per filter. Older releases identify the filter only by line order.
    filter_names = dict(enumerate(entry["name"] for entry in task_config.get("filter_list") or []))
    attempts, line_counts = dict[str, LoggedAttempt](), Counter[str]()
    for sample in samples:
        task_id = format_scalar(sample["doc_id"])
        if task_id not in attempts:
            record_id = match and f"{model}/{task}/{match['time']}/{task_id}"
            attempts[task_id] = LoggedAttempt(model, task, task_id, {}, _extract_measures(sample), record_id=record_id)
        index = line_counts[task_id] if len(filter_names) != 1 else 0
        filter_name = sample.get("filter") or filter_names.get(index) or f"filter {index + 1}"
        attempts[task_id].scores |= _extract_scores(sample, filter_name)
        line_counts[task_id] += 1
    # Without the results file, two runs in one directory may be of different models.
    settings = _extract_settings(results, task_config) if results else {"run": match and match["time"]}
    return LoggedRun(file.name, list(attempts.values()), {model: settings}, [Message("data.tool.lm-eval")])


def _extract_settings(results: JsonObject, task_config: JsonObject) -> JsonObject:
    arguments = (results.get("config") or {}).get("model_args") or {}
    if isinstance(arguments, str):
        arguments = dict(pair.strip().partition("=")[::2] for pair in arguments.split(","))
    return {
        **arguments,
        **{key: results.get(key) or None for key in _PROMPT_SETTINGS},
        **omit_keys(task_config, _IGNORED_TASK_KEYS),
        **(task_config.get("generation_kwargs") or {}),
    }


def _extract_scores(sample: JsonObject, filter_name: str) -> dict[str, float]:
    """Return each score under its name in the results file, "METRIC,FILTER"."""
    other_fields = (key for key in sample if key not in _NON_METRIC_FIELDS and not key.endswith("_hash"))
    metrics = sample.get("metrics") or other_fields
    return {f"{name},{filter_name}": sample[name] for name in metrics if isinstance(sample.get(name), int | float)}


def _extract_measures(sample: JsonObject) -> JsonObject:
    """Sum the lengths of all replies, since a majority vote has several. A log-likelihood task has no text."""
    replies = [reply for request in sample["resps"] for reply in request]
    is_text = all(isinstance(reply, str) for reply in replies)
    return {"output_chars": sum(map(records.count_visible_chars, replies)) if is_text else None}


READER = records.Reader("lm-evaluation-harness", read_file, find_sidecar_files=find_sidecar_files)
