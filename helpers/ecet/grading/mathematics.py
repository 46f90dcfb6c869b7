"""Grade a reply whose answer is a mathematical expression. `math_worker` decides equivalence."""

import re
from collections.abc import Callable
from typing import Any

from ecet.errors import EcetError
from ecet.grading.answer_extraction import (
    WINDOW_CHARS,
    extract_answer,
    find_statements,
    normalize_characters,
    normalize_text,
)
from ecet.grading.grade_result import Grade, build_grade
from ecet.grading.number_parsing import expand_number_symbols
from ecet.grading.workers import submit_job
from ecet.localization.catalog import Message

_WORKER_MODULE = "ecet.grading.math_worker"
_TIMEOUT_S = 5
_DELIMITER = re.compile(r"\\?\$|(?<!\\)\\[()\[\]]|`|(?<![\w)])\*\*|\*\*(?![\w(])")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")  # but not between digits
_ROW_BREAK = re.compile(r"(\\begin\{\w+\}|\\\\)\s+|\s+(?=\\end)")
_SENTENCE = re.compile(r"(?:[^\n.。]|\.(?=\S))*[\w∅](?:[^\n.。]|\.(?=\S))*")
_EXPLANATION = re.compile(r"(?:,? (?:because|since|which|where|as)\b|, not\b| \((?!or\b)[a-z]{3,} |，因为).*")
_LEADING_PROSE = re.compile(r"(?i).*(?:\b(?:is|are|equals|get|gives|obtain|so|thus|therefore|hence)\b[:,]?|[是为得])")
# Patterns and their replacements, in order, for notation that math-verify does not parse or misreads.
_REWRITES: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"(?<![\\a-z])(pi|sqrt|sin|cos|tan|cot|sec|csc|ln|log|exp)(?![a-z])": r"\\\1",
    r"(?:√|\\sqrt) ?(?:\(((?:[^()]|\([^()]*\))*)\)|(?<=√)(\d+|\w))": r"\\sqrt{\1\2}",
    r"\*\*": "^",
    r"\^(-?\d+)": r"^{\1}",
    r"(?<=\d)(?:,\\! ?|\\,|\{,\})(?=\d{3})|°|\\[,;]|(?<=\\\\)\[\d+pt\]": "",
    r"^(-?\d+) (\d+)/(\d+)$": r"\1\\frac{\2}{\3}",
    r"^(-?[\d.]+)e([-+]?\d+)$": r"\1 \\cdot 10^{\2}",
    r"(?<![\w^])(\d+)_\{?(\d+)\}?": r"\1 b_{\2}",  # the base of a numeral, which the library ignores
    # A unit. Outside \text{}, a few letters are variables, as in 2 ab.
    r"(?:(?<=[\d})])|(?<=\\pi))(?:\\ | |~)*(?:\\(?:text|mbox|mathrm)\{|(?<= )(?=[a-z]{4}|(?:[ckm]m|kg|ft|in|sq|mph)\b)"
    r"|(?=[一-鿿]))"
    r"(?!.*(?:\b(?:or|and|not|squared|cubed|factorial|\w+illion|thousand|hundred|[ei]\})|[或和万亿千百]))"
    r"[a-z一-鿿 /.]+\}?(?:\^\{\d\})?$": "",
    r"[，、和]": ",",
    r"\\text\{ ?(?:或|or) ?\}|或": " or ",
    r"\\varnothing|∅": r"\\emptyset ",
    r"(\d*)\.(\d*)\\(?:overline|bar)\{(\d+)\}": lambda match: (  # a repeating decimal
        rf"(\frac{{{''.join(match.groups())} - 0{match[1]}{match[2]}}}{{{'9' * len(match[3])}{'0' * len(match[2])}}})"
    ),
    r"^(?:[A-Z][a-z]{2,}|No)$": r"\\text{\g<0>}",  # a capitalised word, whose case is ignored
    r"∞": r"\\infty ",
}


def read_reference(reference: Any) -> str:
    text = "" if reference is None or isinstance(reference, dict) else str(reference)
    statement = next(find_statements(text, normalize_characters), None)
    if not (expression := _convert_to_latex(statement.text if statement else normalize_characters(text))):
        raise EcetError(Message("grading.reference.math", value=str(reference)[:60]))
    return expression


def grade_reply(reply: str, expected: str) -> Grade:
    if not (answer := extract_answer(reply, _parse_answer)):
        return Grade("wrong", "No final answer was found. End with the answer in \\boxed{}.")
    answer = expression = _convert_to_latex(answer)
    is_same_text = len({_SPACE.sub("", normalize_text(text)) for text in (expression, expected)}) == 1
    try:
        answer = submit_job(_WORKER_MODULE, [expression, _TIMEOUT_S])
        return build_grade(answer, is_same_text or submit_job(_WORKER_MODULE, [expression, expected, _TIMEOUT_S]))
    except OSError as error:
        if "Timeout (" not in str(error):  # from faulthandler
            raise EcetError(Message("grading.math_failed", cause=str(error).rpartition("\n")[2])) from None
    return build_grade(answer, is_same_text, "That answer could not be evaluated in time. Simplify it.")


def _parse_answer(reply: str) -> str:
    """Return the expression in the final statement, else in the last sentence."""
    statement = next(find_statements(reply, normalize_characters), None)
    if statement and statement.form == "box":
        return statement.text
    text = statement.text.lstrip("}") if statement else normalize_characters(reply[-WINDOW_CHARS:])
    sentences = _SENTENCE.findall(_ROW_BREAK.sub(r"\1 ", _DELIMITER.sub("", text))) or [""]
    sentence = sentences[0] if statement else _LEADING_PROSE.sub("", sentences[-1])
    return _LEADING_PROSE.sub("", _EXPLANATION.sub("", sentence)).strip()


def _convert_to_latex(text: str) -> str:
    text = " ".join(_DELIMITER.sub("", expand_number_symbols(text)).split()).removesuffix(".")
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    return text
