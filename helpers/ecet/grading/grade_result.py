"""The result of grading one reply."""

import hashlib
from dataclasses import dataclass
from typing import Literal

Outcome = Literal["passed", "wrong", "truncated", "refused", "timeout"]
_MAX_ANSWER_CHARS = 200


@dataclass(frozen=True, slots=True)
class Grade:
    """The result of grading one reply. It is truthy if the reply passed.

    `score` is between 0 and 1. `feedback` is sent to the model on a retry, so it never mentions the reference.
    `answer` is the reply's answer as short canonical text, comparable between replies, or None if there is none.
    """

    outcome: Outcome
    feedback: str = ""
    score: float = 0.0
    answer: str | None = None

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"

    def __bool__(self) -> bool:
        return self.passed


PASSED = Grade("passed", score=1.0)
INCORRECT = Grade("wrong", "That answer is not correct.")


def build_grade(answer: str, score: float, feedback: str = INCORRECT.feedback) -> Grade:
    """Return the grade of an extracted `answer`. It passes if `score` is 1; otherwise it has `feedback`."""
    answer = answer.encode(errors="replace").decode()  # a lone surrogate cannot be stored or printed
    if len(answer) > _MAX_ANSWER_CHARS:  # the digest distinguishes answers with a common prefix
        answer = f"{answer[: _MAX_ANSWER_CHARS - 17]}…{hashlib.sha256(answer.encode()).hexdigest()[:16]}"
    return Grade("passed", "", 1.0, answer) if score == 1 else Grade("wrong", feedback, float(score), answer)
