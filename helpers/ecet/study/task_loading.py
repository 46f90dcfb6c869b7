"""Load a study's tasks from its task files and benchmarks, and validate them."""

import json
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from ecet.errors import EcetError
from ecet.files.cell_parsing import SourceLocation
from ecet.files.headers import ExpectedColumns, build_missing_columns_error, normalize_header
from ecet.files.table_reader import read_raw_table
from ecet.grading.code_extraction import parse_prompt
from ecet.grading.registry import GRADERS, check_stored_reference, resolve_kind_alias
from ecet.localization.catalog import Message
from ecet.study.benchmarks import load_benchmark_tasks
from ecet.study.conversations import parse_messages, parse_request_fields, parse_tools
from ecet.study.mix import validate_mix_segments
from ecet.study.study_file import Study, TaskSource
from ecet.study.tasks import JUDGE_KIND, Task, sample_tasks
from ecet.study.templates import list_template_variables
from ecet.study.validation import add_location

_COLUMN_ALIASES: dict[str, tuple[str, ...]] = {
    "task_id": ("id", "question_id", "problem_id", "编号", "题号"),
    "prompt": ("question", "problem", "input", "题目", "问题", "提示词"),
    "reference": ("answer", "target", "expected", "gold", "ideal", "答案", "参考答案", "标准答案"),
    "kind": ("type", "类型", "题型"),
    "benchmark": ("dataset", "基准", "数据集"),
    "solution": ("canonical_solution", "解答", "解析"),
    "entry_point": (),
    "test": ("tests",),
    "messages": (),
    "tools": (),
    "rubric": ("评分标准",),
}
# Public data sets keep part of the question in these columns, which are not sent to the model.
_CONTEXT_HEADERS = re.compile("context|passage|instructions?|choices|options|选项|(?:option|choice|选项)[a-j]")


def load_study_tasks(study: Study) -> list[Task]:
    """Return the sampled tasks of every `[[tasks]]` table, in file order."""
    tasks: dict[tuple[str, str], Task] = {}
    for source in study.tasks:
        for task in _load_source_tasks(study, source):
            if task.is_judged and not (study.judge and (study.judge.rubric or "rubric" in task.columns)):
                raise EcetError(Message("study.missing_judge", path=study.path, location=task.location))
            if tasks.setdefault((task.benchmark, task.task_id), task) is not task:
                reason = Message("study.duplicate_task", path=study.path, task=task.task_id, name=task.benchmark)
                raise EcetError(reason)
    # Checked before any call is paid for. Without a race, logs may have further segments.
    if study.mix and tasks and (study.sampling.race or not study.logs):
        validate_mix_segments(study.mix, (task.segment or task.benchmark for task in tasks.values()))
    return list(tasks.values())


def _load_source_tasks(study: Study, source: TaskSource) -> list[Task]:
    try:
        if source.file:
            templates = [config.template or source.template for config in study.callable_configs]
            tasks = read_tasks(
                study.resolve_path(source.file),
                has_user_grader=bool(source.grader),
                variables={name for template in templates if template for name in list_template_variables(template)},
                requires_prompt=not all(templates),
                **source.model_dump(include={"benchmark", "kind", "encoding"}),
            )
        else:
            mirror = study.mirror if not study.mirror or "://" in study.mirror else study.resolve_path(study.mirror)
            tasks = load_benchmark_tasks(str(source.benchmark).lower(), mirror=mirror)
        tasks = sample_tasks(tasks, source.count, study.sampling.seed)
    except EcetError as error:
        location = Message("study.source_location", path=study.path, source=source.file or source.benchmark)
        raise EcetError(add_location(location, error.reason)) from None
    overrides: dict[str, Any] = source.model_dump(include={"template", "threshold"}) | {"user_grader": source.grader}
    return [replace(task, **overrides) for task in tasks] if any(overrides.values()) else tasks


def read_tasks(
    path: str | Path,
    *,
    benchmark: str | None = None,
    kind: str | None = None,
    encoding: str = "utf-8",
    has_user_grader: bool = False,
    variables: Collection[str] = (),
    requires_prompt: bool = True,
) -> list[Task]:
    """Read a task file. Raise for a task that could not be graded, unless `has_user_grader`.

    `benchmark` and `kind` are defaults for rows without them. `variables` are the columns that templates use.
    `requires_prompt` is false if every config has a template.
    """
    column_by_variable = {name: ExpectedColumns(_COLUMN_ALIASES).find_column(name) for name in variables}
    aliases = _COLUMN_ALIASES | {name: () for name, column in column_by_variable.items() if not column}
    table = read_raw_table(path, aliases=aliases, required=(), encoding=encoding)
    source = table.location
    if requires_prompt and not {"prompt", "messages"} & set(table.frame):
        raise build_missing_columns_error(source.name, ["prompt", "messages"], list(table.frame))
    # A template may refer to a column by its canonical name or by any alias.
    column_by_alias = table.renamed | {name: column for name, column in column_by_variable.items() if column}
    default_kind = kind or ("own" if has_user_grader else "")
    defaults = {"benchmark": benchmark or Path(path).name.partition(".")[0], "kind": default_kind}
    # A data set's `type` usually means something else, so only a column named `kind` overrides the study.
    overrides = {"kind": kind} if kind and normalize_header(source.headers.get("kind", "")) != "kind" else {}
    tasks: dict[tuple[str, str], Task] = {}
    for position, (row_number, cells) in enumerate(table.iterate_rows(), 1):
        try:
            columns = _select_columns(cells, column_by_alias)
            task = _build_task({"task_id": position, **cells, **overrides}, defaults, columns, (source, row_number))
            if requires_prompt and not (task.prompt or task.history):
                raise EcetError(Message("study.empty_cell", column="prompt"))
            if source.separator == ";" and task.kind == "numeric":
                task = replace(task, reference=_normalize_decimal_mark(task.reference))
            if not (has_user_grader or task.is_judged):
                _validate_reference(task)
            if not (has_user_grader or variables or task.history):
                _require_context_in_prompt(task, cells)
            if (first := tasks.setdefault((task.benchmark, task.task_id), task)) is not task:
                raise EcetError(Message("study.duplicate_task_id", task_id=task.task_id, location=first.location))
        except EcetError as error:
            raise EcetError(add_location(source.describe_row(row_number), error.reason)) from None
    return list(tasks.values())


def _select_columns(cells: dict[str, Any], column_by_alias: dict[str, str]) -> dict[str, Any]:
    """Return the non-empty cells except the reference, under both their column names and their aliases."""
    columns = {
        name: int(cell) if type(cell) is float and cell.is_integer() else cell
        for name, cell in cells.items()
        if name != "reference" and (isinstance(cell, dict | list) or _convert_to_text(cell))
    }
    return {alias: columns[name] for alias, name in column_by_alias.items() if name in columns} | columns


def _build_task(
    cells: dict[str, Any], defaults: dict[str, str], columns: dict[str, Any], source_row: tuple[SourceLocation, int]
) -> Task:
    texts = {name: _convert_to_text(cells.get(name)) or defaults.get(name, "") for name in _COLUMN_ALIASES}
    if not texts["task_id"]:
        raise EcetError(Message("study.empty_cell", column="task_id"))
    if isinstance(cells.get("prompt"), dict | list):
        history, prompt = parse_messages(cells["prompt"])
    else:
        history, prompt = parse_messages(columns.get("messages"))
        if "messages" in columns and "system" in columns:  # Anthropic's format
            history = [{"role": "system", "content": columns["system"]}, *history]
        if texts["prompt"] not in ("", prompt.strip()):
            history += [{"role": "user", "content": prompt}] if prompt else []
            prompt = texts["prompt"]
    if not prompt and history and history[-1]["role"] == "assistant":
        raise EcetError(Message("study.final_assistant_message"))
    kind = JUDGE_KIND if normalize_header(texts["kind"]) == JUDGE_KIND else resolve_kind_alias(texts["kind"])
    reference: Any = cells.get("reference")
    if isinstance(cells.get("test"), list):
        texts["test"] = "\n".join(map(str, cells["test"]))
    if kind == "code" and not isinstance(reference, dict):
        reference = _build_code_reference(texts)
    elif not isinstance(reference, dict | list):
        reference = texts["reference"]
    reference_chars = None if kind == "choice" else len(texts["solution"]) or None
    fields = texts["benchmark"], texts["task_id"], prompt, reference, kind, reference_chars
    tools, request_fields = parse_tools(columns.get("tools")), parse_request_fields(columns.get("request_fields"))
    return Task(
        *fields, history=history, tools=tools, request_fields=request_fields, columns=columns, source_row=source_row
    )


def _convert_to_text(cell: object) -> str:
    if type(cell) is float and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else str(cell).replace("\r\n", "\n").strip()


def _build_code_reference(texts: dict[str, str]) -> Any:
    """Return the reference from HumanEval's columns, or else from JSON in the `reference` cell."""
    if texts["test"]:
        prompt = texts["prompt"] if _is_python_function(texts["prompt"]) else ""
        return {"prompt": prompt, "entry_point": texts["entry_point"], "test": texts["test"]}
    try:
        return json.loads(texts["reference"])
    except ValueError:
        return texts["reference"]


def _is_python_function(prompt: str) -> bool:
    try:
        return "def " in prompt and bool(parse_prompt(prompt))
    except SyntaxError, ValueError:
        return False


def _normalize_decimal_mark(reference: Any) -> Any:
    """Convert a number from a semicolon-separated file, which may write 2.5 as 2,5 and 1234 as 1.234."""
    if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", str(reference)):
        raise EcetError(Message("study.ambiguous_number", reference=reference))
    if re.fullmatch(r"-?(?:\d+|\d{1,3}(?:[. ]\d{3})+),\d+%?|-?\d{1,3}(?:\.\d{3}){2,}", str(reference)):
        return re.sub("[. ]", "", reference).replace(",", ".")
    return reference


def _validate_reference(task: Task) -> None:
    if not task.kind:
        raise EcetError(Message("study.missing_kind", kinds=[*GRADERS, JUDGE_KIND]))
    if task.reference == "":
        raise EcetError(Message("study.missing_reference"))
    check_stored_reference(task.kind, task.reference)


def _require_context_in_prompt(task: Task, cells: dict[str, Any]) -> None:
    """Raise if a column of context or answer options has a word that is not in the prompt."""
    for header, cell in cells.items():
        is_option = task.kind == "choice" and header in ("A", "B", "a", "b")
        if is_option or _CONTEXT_HEADERS.fullmatch(normalize_header(header)):
            items = cell.values() if isinstance(cell, dict) else cell if isinstance(cell, list) else [cell]
            if not all(word in task.prompt for item in items for word in re.findall(r"\w+", _convert_to_text(item))):
                raise EcetError(Message("study.unsent_column", column=header))
