"""The task type, and seeded sampling and ordering of tasks."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ecet.errors import EcetError
from ecet.files.cell_parsing import SourceLocation
from ecet.files.headers import normalize_header
from ecet.localization.catalog import Message
from ecet.study.conversations import ChatMessages
from ecet.study.mix import normalize_segment
from ecet.study.templates import render_template
from ecet.study.validation import add_location

JUDGE_KIND = "judge"
_DEFAULT_JUDGE_THRESHOLD = 0.5


@dataclass(frozen=True, slots=True)
class Task:
    benchmark: str
    task_id: str
    prompt: str
    reference: Any  # text; for code, a dict of prompt, entry_point and test
    kind: str
    reference_chars: int | None = None  # the length of the worked solution, if there is one
    user_grader: str | None = None  # "file.py:function"
    history: ChatMessages = field(default_factory=list, hash=False)  # the messages before `prompt`
    tools: list[dict[str, Any]] = field(default_factory=list, hash=False)
    request_fields: dict[str, Any] = field(default_factory=dict, hash=False)  # `response_format` and `tool_choice`
    columns: dict[str, Any] = field(default_factory=dict, compare=False)  # non-empty cells, except the reference
    source_row: tuple[SourceLocation, int] | None = field(default=None, compare=False)
    template: str | None = None
    threshold: float | None = None

    @property
    def is_judged(self) -> bool:
        return self.kind == JUDGE_KIND and not self.user_grader

    @property
    def segment(self) -> str | None:
        """The task file's `segment` column, if it is set."""
        cells = (cell for header, cell in self.columns.items() if normalize_header(header) == "segment")
        return next(map(normalize_segment, cells), None)

    @property
    def location(self) -> Message:
        """For errors: its file and row, or its id if it is from a public benchmark."""
        if self.source_row is None:
            return Message("study.task_location", task_id=self.task_id)
        source, row_number = self.source_row
        return source.describe_row(row_number)

    @property
    def variables(self) -> dict[str, Any]:
        """The values that a template can use."""
        return self.columns | ({"prompt": self.prompt} if self.prompt else {})

    def is_passing_score(self, score: float) -> bool:
        default = _DEFAULT_JUDGE_THRESHOLD if self.is_judged else 1
        return score >= (default if self.threshold is None else self.threshold) - 1e-9

    def build_messages(self, config_template: str | None) -> ChatMessages:
        """Return the history and the rendered prompt. `config_template` overrides the task's template."""
        template = config_template or self.template
        try:
            prompt = render_template(template, self.variables) if template else self.prompt
        except EcetError as error:
            raise EcetError(add_location(self.location, error.reason)) from None
        return [*self.history, {"role": "user", "content": prompt}] if prompt else self.history


def sample_tasks(tasks: Sequence[Task], count: int | None, seed: int) -> list[Task]:
    """Return `count` tasks, or all if it is None, in their original order. A larger sample contains a smaller one."""
    if count is None:
        return list(tasks)
    if not 1 <= count <= len(tasks):
        raise EcetError(Message("study.invalid_count", count=count, total=len(tasks)))
    indices = sorted(range(len(tasks)), key=lambda index: _compute_sort_key(seed, tasks[index].task_id))[:count]
    return [tasks[index] for index in sorted(indices)]


def compute_task_order(keys: Sequence[tuple[str, str]], seed: int) -> list[int]:
    """Return shuffled indices of (benchmark, task id) `keys`. Every prefix has the benchmarks in proportion."""
    shuffled = sorted((_compute_sort_key(seed, task_id), name, index) for index, (name, task_id) in enumerate(keys))
    sizes, ranks, quantiles = Counter(benchmark for benchmark, _ in keys), Counter[str](), {}
    for _, benchmark, index in shuffled:
        offset = int.from_bytes(_compute_sort_key(seed, benchmark)) / 2**256
        quantiles[index] = (ranks[benchmark] + offset) / sizes[benchmark]
        ranks[benchmark] += 1
    return sorted(quantiles, key=quantiles.__getitem__)


def _compute_sort_key(seed: int, name: str) -> bytes:
    """Return a pseudorandom key that is independent of the Python version and of row order."""
    return hashlib.sha256(f"{seed}\n{name}".encode()).digest()
