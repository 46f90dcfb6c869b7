"""Find the statements of a reply's final answer, in English or Chinese. Each text grader parses their values.

Every pattern has bounded repeats and each statement is limited to `WINDOW_CHARS`, so run time is linear.
"""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ecet.grading.conclusions import ANSWER_PHRASES, DOUBT, find_conclusions, is_negated
from ecet.grading.json_values import PLACEHOLDER, find_json_spans, format_json, parse_strict_json

WINDOW_CHARS = 400
_MAX_STATEMENTS = 50

# Full-width characters to ASCII, except the comma, which ends a clause and seldom groups digits.
_ASCII_TABLE = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) != "，"}
_ASCII_TABLE |= str.maketrans("−–‒﹣\u3000\xa0\u2009\u202f⁄’“”", '----    /\'""')
_FULL_WIDTH = re.compile(f"[{re.escape(''.join(map(chr, _ASCII_TABLE)))}]")
_LATEX_STYLE = re.compile(r"\\(?:text(?:bf|it|rm|tt|normal)?|math(?:rm|bf|it|sf)|mbox|boldsymbol) ?\{([^{}]{0,200})\}")
_LATEX_MARKUP = re.compile(r"\\(?:left|right|displaystyle|[!()\[\]])|\\(?=[$%])")
_LATEX_SPACE = re.compile(r"\\(?:[,;: ]|q?quad)")

_STRIKETHROUGH = re.compile(r"~~[^~\n]{1,80}~~ ?")

_BOX_CONTENT = re.compile(r"\{(" + r"(?:[^{}]|\{" * 8 + r"\})*+" * 8 + r")\}")  # with nested braces
_ANSWER_START = re.compile(rf"{_BOX_CONTENT.pattern}|[^<]*+(?=</\w*answer>|<\|end)|\W*+\w*+")
# Two answers separated only by punctuation, or by a word for "or", are alternatives: the second is no correction.
ALTERNATIVE_SEPARATOR = re.compile(
    r"\A(?:\W|json|and|和|text|q?quad|[a-z] ?=)*+\Z|(?:\A|[\n.])\W*+(?:text\W+)?(?:or|alternatively|otherwise)\b"
    r"|\b(?:option|alternative) \w\b|(?:\A|[\n。，])\W*+(?:或|也可能|还是)",
    re.IGNORECASE,
)
_MARKERS_BY_FORM = {
    "box": [r"\\(?:boxed|fbox) ?(?=\{)", "<(?:final_)?answer>", r"<\|begin_of_box\|>"],
    "label": [
        r"(?:\banswer|\bfinal result|答案|最终结果|(?<![\u4e00-\u9fff])答)[*_\"' 】\]]{0,4}(?:[:=]|(?<=】)|(?=\r?\n))",
        r"(?<![^\n*])(?:(?:result|ans)[*]{0,2}:|answer(?= (?:- )?\(?(?-i:[A-J])\b\)?+(?! (?!because)[a-z])))",
    ],
    "phrase": ANSWER_PHRASES,
}
_MARKER_START = r"(?=[\\<#afr答最])"  # a fast pre-filter on the first character
_MARKER_GROUPS = "|".join(f"(?P<{form}>{'|'.join(markers)})" for form, markers in _MARKERS_BY_FORM.items())
_MARKER = re.compile(f"{_MARKER_START}(?:{_MARKER_GROUPS})", re.IGNORECASE)
_HYPOTHETICAL_PREFIX = re.compile(
    r"(?:[\n。]|\. )[ *(]{0,3}(?:(?:Note: )?[Ii]f |Otherwise|(?:For e|E)xample|如果|假如|若|否则|[例比]如|示例)"
    r"(?:[^\n.。]*|[:*\s]*)$"
)
# An answer that is immediately questioned, hedged or retracted.
_RETRACTED_ANSWER = re.compile(
    r"[ *($]{0,4}[^\s,，。(?]{1,30}?[*)$ ]{0,3}(?:\?|吗|is (?:wrong|incorrect)|是错"
    r"|(?:\((?!(?:or|或) ?\$?\d)|\r?\n)(?:wrong|incorrect\)|probably|maybe|or\b|或)"  # 3/4 (or 0.75) may be one value
    r"|[,，] ?(?:possibly|maybe|perhaps|也可能|but (?:it|actually|in fact)\b|但(?:实际|其实|应))"
    r"|[.。]\s{0,2}(?:No[,.]|No wait|Or (?:maybe|perhaps|possibly)|不对))"
)
_QUESTION = re.compile(
    r"^[*# ]{0,6}(?:Question|Q|Problem|User|Human|问题?|题目|用户) ?\d{0,3}[*]{0,2}[:：](.{0,400})", re.MULTILINE
)
_INTRODUCTION = re.compile(r"(?:^[#*-].*|[:：!！])\s*+\Z", re.MULTILINE)
# A formula, two words or six Chinese characters: an answer, as opposed to a sentence or the start of a solution.
_BARE_ANSWER = re.compile(
    r"\W*+(?!1[.)] \S|Let\b|Step\b)(?:(?:[^\s\u4e00-\u9fff。]++ ?){0,2}[\u4e00-\u9fff]{0,6}[^\w\n]*?"
    r"|(?:\\[a-z]++|(?![a-z]{3})[ -<>-~])++)(?:[\n。]|(?<=\.) |\Z)"
)
_PLACEHOLDER_ANSWER = re.compile(rf"""[\s*"'`]*+{PLACEHOLDER}[ *"'`.。,}}]*+(?:[\r\n]|\Z)""", re.IGNORECASE)
NEGATION = re.compile(r"[ *]{0,3}(?:not\b|neither\b|不是)", re.IGNORECASE)
ABSTENTION = re.compile(r"[ *(]{0,4}(?:none of the|cannot be determined|undetermined|unknown|N/A|无法)", re.IGNORECASE)
_CLOSING_TAG = re.compile(r"</(?:final_)?answer>|<\|end_of_box\|>", re.IGNORECASE)
_UNESCAPED_LATEX = re.compile(r'(?<!\\)\\(?=[^"\\/bfnrtu]|[bfrt][a-z]{2})')  # in JSON, \frac starts with a form feed
_JSON_FIELDS = [
    re.compile(rf'[{{,]\s*+"(?P<name>{names})"\s*+:\s*+(?:\{{\s*+"\w{{1,20}}": ?)?', re.IGNORECASE)
    for names in ("(?:(?:final|correct)[_ ]?)?answer|(?:最终)?答案", "choice|option|result|结果")
]


class Statement(NamedTuple):
    """The `text` that follows an answer marker, and the marker's `form`.

    The forms are "box" (LaTeX, <answer> tags or a JSON field, where all the text is the answer), "label" ("Answer:",
    which a sentence may follow), "phrase" ("the answer is") and "conclusion" ("sorry, it should be").
    """

    form: str
    text: str


NO_ANSWER = Statement("box", "")


def normalize_characters(text: str) -> str:
    """Convert full-width characters to ASCII, and remove strikethrough text."""
    return _FULL_WIDTH.sub(lambda match: chr(_ASCII_TABLE[ord(match[0])]), _STRIKETHROUGH.sub("", text))


def normalize_text(text: str) -> str:
    """Apply `normalize_characters`, and remove LaTeX styling and spacing."""
    text = normalize_characters(text)
    if "\\" in text or "{,}" in text:
        text = _LATEX_STYLE.sub(r"\1", _LATEX_STYLE.sub(r"\1", text.replace("{,}", ",")))
        text = _LATEX_SPACE.sub(" ", _LATEX_MARKUP.sub("", text))
    return text


def extract_answer[Answer](reply: str, parse_answer: Callable[[str], Answer | None]) -> Answer | None:
    """Apply `parse_answer` to the text before a follow-up question that the model generated, else to all of `reply`."""
    for index, question in enumerate(islice(_QUESTION.finditer(reply), 5)):
        prefix = reply[: question.start()]
        # A prefix without a statement may only introduce the task's question, or supply its numbers.
        supplies_numbers = re.search(r"\d", prefix) and not re.search(r"\d", question[1])
        is_introduction = index or supplies_numbers or _INTRODUCTION.search(prefix[-WINDOW_CHARS:])
        if (not is_introduction or any(find_statements(prefix))) and (answer := parse_answer(prefix)):
            return answer
    return parse_answer(reply)


def find_statements(reply: str, normalize: Callable[[str], str] = normalize_text) -> Iterator[Statement]:
    """Yield the answer statements from last to first, with secondary ones after all the others.

    A statement is secondary if it is a placeholder, answers a hypothetical, or is a phrase after a structured answer
    (a box, or a label with a bare answer). `find_conclusions` decides whether such a phrase replaces that answer.
    """
    json_answer, json_end = _find_json_answer(reply) or (None, 0)
    text = normalize(reply[json_end:])
    primary = [] if json_answer is None else [Statement("box", normalize(json_answer))]
    secondary, is_structured, position = [], bool(primary), 0  # `position` follows the last primary statement
    for marker in deque(_MARKER.finditer(text), maxlen=_MAX_STATEMENTS):
        if not (statement := _read_statement(text, marker)):
            continue
        form, prefix = statement.form, text[max(0, marker.start() - 120) : marker.start()]
        is_comment = (form != "box" and _HYPOTHETICAL_PREFIX.search(prefix)) or (form == "phrase" and is_structured)
        if form != "box" and _RETRACTED_ANSWER.match(statement.text):
            statement = NO_ANSWER
        if is_comment or _PLACEHOLDER_ANSWER.match(statement.text):
            secondary.append(statement)
            continue
        if form == "box" and primary and _is_alternative(primary[-1], statement, text[position : marker.start()]):
            statement = Statement(form, f"{primary[-1].text} or {statement.text}")
        primary.append(statement)
        is_structured = form == "box" or (form == "label" and bool(_BARE_ANSWER.match(statement.text)))
        position = (_ANSWER_START.match(text, marker.end(), marker.end() + WINDOW_CHARS) or marker).end()
    if primary:
        last, answer = primary[-1], primary[-1].text.partition("\n")[0].strip(" *$.。")
        for value in find_conclusions(answer, text[position:]):
            if not value or _RETRACTED_ANSWER.match(value):
                primary.append(NO_ANSWER)
            elif not _PLACEHOLDER_ANSWER.match(value):
                primary.append(last if value == answer else Statement("conclusion", value))
    return reversed(secondary + primary)


def _is_alternative(previous: Statement, box: Statement, gap: str) -> bool:
    is_other_box = previous.form == "box" and box.text not in previous.text.split(" or ")
    return is_other_box and len(gap) < 60 and bool(ALTERNATIVE_SEPARATOR.search(gap)) and not DOUBT.search(gap)


def _read_statement(text: str, marker: re.Match[str]) -> Statement | None:
    suffix = text[marker.end() : marker.end() + WINDOW_CHARS]
    if marker.lastgroup != "box":
        answer = suffix.lstrip(" \t\r\n:")
    elif marker[0].startswith("<"):
        answer = _CLOSING_TAG.split(suffix, maxsplit=1)[0].strip()
    elif (box := _BOX_CONTENT.match(suffix)) and box[1].strip():
        answer = box[1].strip()
    else:
        return None
    return None if is_negated(text, marker.start()) else Statement(str(marker.lastgroup), answer)


def _find_json_answer(reply: str) -> tuple[str, int] | None:
    """Return the last JSON answer field that is not a placeholder, and the end position of its object."""
    for pattern in _JSON_FIELDS if '"' in reply else ():
        for field in reversed(deque(pattern.finditer(reply), maxlen=_MAX_STATEMENTS)):
            suffix = _UNESCAPED_LATEX.sub(r"\\\\", reply[field.end() : field.end() + WINDOW_CHARS])
            if _PLACEHOLDER_ANSWER.match(suffix.partition(",")[0].partition("}")[0]):
                continue
            try:
                value, length = json.JSONDecoder(strict=False).raw_decode(suffix)
            except ValueError:
                return None
            if not re.match(r'\s*(?:,\s*)?["}]', suffix[length:]):  # only a prefix is JSON: 3/4, 1,200
                return None
            start, end = next((span for span in find_json_spans(reply) if span[1] > field.end()), (0, len(reply)))
            with suppress(ValueError, KeyError, TypeError):  # a top-level field takes precedence over a nested one
                outer_value = parse_strict_json(_UNESCAPED_LATEX.sub(r"\\\\", reply[start:end]))[field["name"]]
                value = value if isinstance(outer_value, dict) else outer_value
            match value:
                case str(text) | [str(text)]:
                    return text, end
            return format_json(value), end
    return None
