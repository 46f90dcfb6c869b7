"""The built-in graders, by task kind."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ecet.errors import EcetError
from ecet.files.headers import normalize_header
from ecet.grading import choice, code, exact, json_graders, mathematics, numeric
from ecet.grading.grade_result import Grade
from ecet.grading.reply_text import classify_finish_reason, extract_visible_text
from ecet.localization.catalog import Message


class Grader(NamedTuple):
    read_reference: Callable[[Any], Any]  # raises EcetError for an invalid reference
    grade_reply: Callable[[str, Any], Grade]  # takes the visible text and the result of `read_reference`
    version: int  # increment it whenever a verdict could change, so that stored replies are regraded
    aliases: tuple[str, ...] = ()


GRADERS = {
    "numeric": Grader(numeric.read_reference, numeric.grade_reply, version=5, aliases=("数值", "数字")),
    "choice": Grader(choice.read_reference, choice.grade_reply, version=5, aliases=("选择", "选择题")),
    "math": Grader(mathematics.read_reference, mathematics.grade_reply, version=2, aliases=("数学",)),
    "exact": Grader(exact.read_reference, exact.grade_reply, version=5),
    "exact_strict": Grader(exact.read_strict_reference, exact.grade_strict_reply, version=2),
    "code": Grader(code.read_reference, code.grade_reply, version=3, aliases=("代码", "编程")),
    "json": Grader(json_graders.read_json_reference, json_graders.grade_json_reply, version=3),
    "tool_call": Grader(
        json_graders.read_tool_call_reference, json_graders.grade_tool_call_reply, version=1, aliases=("工具调用",)
    ),
}


def grade(kind: str, output: str | None, reference: Any, finish_reason: str | None = "stop") -> Grade:
    """Grade one reply against a reference.

    Parameters
    ----------
    kind : {"numeric", "choice", "math", "exact", "exact_strict", "code", "json", "tool_call"}
        The grader to use. Code runs in the sandbox.
    output : str or None
        The model's reply. Its thinking is not graded.
    reference : str, list or dict
        The expected answer, in the format that `kind` requires; see `docs/grading.md`.
    finish_reason : str or None
        The provider's finish reason. A truncated or filtered reply fails regardless of its content.

    Returns
    -------
    Grade
        With `passed`, `outcome`, `score` (0 to 1), `feedback` and the extracted `answer`.

    Raises
    ------
    EcetError
        If `reference` is invalid or the sandbox fails. Neither counts as a wrong answer.

    Examples
    --------
    >>> ecet.grade("numeric", "100 + 50 = 150, so the answer is 150.", "150").passed
    True
    >>> ecet.grade("choice", "The answer is B", "B", finish_reason="length").outcome
    'truncated'
    """
    grader = get_grader(kind)
    expected = grader.read_reference(reference)
    failure = grade_finish_reason(finish_reason)
    return grader.grade_reply(extract_visible_text(output), expected) if failure is None else failure


def grade_finish_reason(finish_reason: str | None) -> Grade | None:
    """Return the failing grade for an abnormal `finish_reason`, or None for a normal or missing one."""
    finish_kind = classify_finish_reason(finish_reason or "stop")
    if finish_kind == "refused":
        return Grade("refused", "The reply was refused or filtered.")
    return None if finish_kind == "complete" else Grade("truncated", "The reply was cut off. Answer more briefly.")


def check_stored_reference(kind: str, reference: Any) -> None:
    """Raise EcetError if `reference` is invalid for `kind`, leniently enough for any stored study. No code is run."""
    if kind == "numeric":
        numeric.find_reference_number(str(reference))
    else:
        get_grader(kind).read_reference(reference)


def verify_reference(kind: str, reference: Any) -> None:
    """Raise EcetError if no reply can be graded against `reference`. Call it before any paid call."""
    expected = get_grader(kind).read_reference(reference)
    if is_code_kind(kind):
        code.verify_tests(expected)


def get_grader(kind: str) -> Grader:
    if kind not in GRADERS:
        raise EcetError(Message("grading.unknown_kind", kind=kind, kinds=list(GRADERS)))
    return GRADERS[kind]


def is_code_kind(kind: str) -> bool:
    """Return whether grading `kind` runs code, and so requires the sandbox."""
    return kind == "code"


def is_blocking_kind(kind: str) -> bool:
    """Return whether grading `kind` waits for a worker process, and so must not run in the event loop."""
    return kind in ("code", "math")


def resolve_kind_alias(name: str) -> str:
    """Return the built-in kind that has this name or alias, else `name` unchanged."""
    key = normalize_header(name)
    return next((kind for kind, grader in GRADERS.items() if key in (normalize_header(kind), *grader.aliases)), name)
