"""Grade a reply whose answer is a fixed text, after normalisation (`exact`) or verbatim (`exact_strict`)."""

import json
import re
import unicodedata
from contextlib import suppress
from typing import Any

from ecet.errors import EcetError
from ecet.grading.answer_extraction import extract_answer, find_statements, normalize_text
from ecet.grading.grade_result import Grade, build_grade
from ecet.localization.catalog import Message

_FEEDBACK = "That answer is not correct. End with 'Answer: ' and only the answer."
# Delimiters are removed only in pairs, so A* differs from A, and $5 from 5.
_ENCLOSED = re.compile(r"""(\*\*|[*`"'$])(.+)\1|[‘「『《【](.+)['」』》】]""")
_PARENTHESIZED_VALUE = re.compile(r"^\(([^(),]+)\)$")  # but not a tuple or an interval
_FINAL_PUNCTUATION = re.compile(r"(?<![. ])\.$|。$|(?:(?<=[a-z]{2})|(?<=[\u4e00-\u9fff]))!$")
_FENCE_LINE = re.compile(r"^```\w{0,20}[ \r]{0,9}$", re.MULTILINE)
_CODE_BLOCK = re.compile(r"^```\w*+[ \r]*+\n((?:[^`]|`(?!``))*+)```", re.MULTILINE)
_OR = re.compile(r"(?i)\W*(?:or\b|alternatively|或)")
_LABEL = re.compile(r"(?im)^[*]{0,2}(?:(?:final )?answer|答案)(?:[:：]\*\*(?=\s)|[*]{0,2}[:：])")
_SENTENCE_END = re.compile(
    r"(?:(?<=\w[\w*][\w*\"])|(?<=[\d.]\d))\.[*]{0,2} (?!Or\b)(?=[A-Z])|。(?!或)|,? because |[,，]因为"
)
# It must follow a space or Chinese text, which excludes f(x). "iron (III)" and "3 (x + 1)" are also excluded.
_FINAL_PARENTHETICAL = re.compile(
    r"(?: |(?<=[\u4e00-\u9fff]))\((?![^()]*(?:\b(?:or|not|maybe)\b|[或不?])|[IVX]+\)|\w ?[-+] ?\w\))"
    r"[^()]{0,200}\)[.。]?$"
)
_SPACE_BY_HAN = re.compile(r"(?<=[\u4e00-\u9fff]) | (?=[\u4e00-\u9fff])")


def read_reference(reference: Any) -> frozenset[str]:
    """Return the normalised accepted texts. `reference` is one text, a list, or a list as JSON text."""
    if isinstance(reference, str) and reference.lstrip().startswith('["'):
        with suppress(ValueError):
            reference = [reference, *json.loads(reference)]
    return frozenset(map(_normalize_answer, read_strict_reference(reference)))


def read_strict_reference(reference: Any) -> frozenset[str]:
    """Return the accepted texts. JSON text is not parsed, because it may be a program's expected output."""
    texts = reference if isinstance(reference, list | tuple) else [reference]
    if not texts or any(text is None or isinstance(text, dict) or not str(text).strip() for text in texts):
        raise EcetError(Message("grading.reference.exact", value=str(reference)[:60]))
    return frozenset(str(text).replace("\r\n", "\n").strip() for text in texts)


def grade_reply(reply: str, expected: frozenset[str]) -> Grade:
    """Grade each reading of the answer. The shortest one is reported, whichever matches `expected`."""
    reply = _FENCE_LINE.sub("", reply) if "```" in reply else reply
    answers = extract_answer(reply, _parse_answer) or [extract_answer(reply, str.strip) or ""]
    readings = [_normalize_answer(text) for text in (*answers, reply)]
    readings = [_normalize_answer(_PARENTHESIZED_VALUE.sub(r"\1", text)) for text in readings] + readings
    return _grade_readings(readings, expected)


def grade_strict_reply(reply: str, expected: frozenset[str]) -> Grade:
    """Grade the text after the last "Answer:", else the whole reply; or the fenced block in that text."""
    reply = reply.replace("\r\n", "\n").strip()
    *before_label, answer = map(str.strip, _LABEL.split(reply))
    *prose, _ = _CODE_BLOCK.split(answer)[::2]
    blocks = [block.strip() for block in _CODE_BLOCK.findall(answer)]
    is_ambiguous = len(set(blocks)) > 1 and (before_label or _OR.match(prose[-1]))
    if blocks and not is_ambiguous and not (before_label and "\n" in prose[0].strip()):
        answer = blocks[-1]
    return _grade_readings([re.sub(r"\A`([^`\n]+)`\Z", r"\1", answer), reply], expected)


def _grade_readings(readings: list[str], expected: frozenset[str]) -> Grade:
    passed = not expected.isdisjoint(readings)
    return build_grade(readings[0], passed, _FEEDBACK) if readings[0] or passed else Grade("wrong", _FEEDBACK)


def _parse_answer(reply: str) -> list[str]:
    """Return the final statement's text without its closing remark, its first sentence, and all of it."""
    for statement in find_statements(reply):
        lines = re.sub(r"\A[*]{2,3}(?:\s+|$)", "", statement.text).splitlines()
        if lines or statement.form == "box":
            answer = statement.text if statement.form == "box" else lines[0]
            sentence = _SENTENCE_END.split(answer, maxsplit=1)[0]
            if sentence != answer and sentence.count("**") == 1:  # the bold text closes after the full stop
                sentence = sentence.replace("**", "")
            return [_FINAL_PARENTHETICAL.sub("", sentence), sentence, answer]
    return []


def _normalize_answer(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", normalize_text(text).replace("，", ",")).casefold().split())
    stripped = _SPACE_BY_HAN.sub("", text)
    if stripped.count("**") == 1:  # bold text that opens before the answer
        stripped = re.sub(r"\*\*(?=[.。]?$)", "", stripped)
    for _ in range(4):
        stripped = _FINAL_PUNCTUATION.sub("", stripped)
        if enclosed := _ENCLOSED.fullmatch(stripped):
            stripped = (enclosed[2] or enclosed[3]).strip()
    return stripped or text
