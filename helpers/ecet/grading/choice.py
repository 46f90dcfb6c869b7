"""Grade a reply whose answer is one letter from A to J."""

import re
from collections import deque
from typing import Any

from ecet.errors import EcetError
from ecet.grading.answer_extraction import (
    ABSTENTION,
    NEGATION,
    NO_ANSWER,
    WINDOW_CHARS,
    extract_answer,
    find_statements,
    normalize_text,
)
from ecet.grading.conclusions import is_negated
from ecet.grading.grade_result import Grade, build_grade
from ecet.localization.catalog import Message

_AMBIGUOUS = ""
_LETTER = r"(?<![A-Za-z\d])(?P<letter>[A-J])(?![A-Za-z\d])"
_OPEN = r"[ *_`$\"'(\[{【「]{0,8}"
_CLOSE = r"[ *_`$\"')\]}】」]{0,8}"
_LEADING_LETTER = re.compile(
    r"(?:[\s*_`$\"'(\[{<【「:>#-]|\\boxed|(?i:\b(?:option|choice|letter|either|both(?= \(?[A-J]\b))\b)"
    r"|选项|選項|选择?)*+(?P<letter>[A-J]{1,5}|[a-j])(?![A-Za-z\d])"
)
# A letter is an option only if punctuation or a function word follows. Any other word may make it part of a term
# or a sentence: "B cells", "I cannot", B超.
_PART_OF_TERM = re.compile(
    r"'[a-z]|(?<=I), for|(?<=[AI]) \d|-[A-Za-z]|\.[a-z]\.|[_^]\w|[+#]| ?= | ?(?:型|语言)"
    # Only a list can tell a species, "C. elegans", from an option with its text, "C. nucleus".
    r"|\. (?:coli|elegans|difficile|albicans|botulinum|perfringens|tetani|jejuni|trachomatis|pylori|influenzae|sapiens"
    r"|erectus|melanogaster|thaliana|subtilis|cereus|anthracis|burgdorferi|faecalis|histolytica|fumigatus|rerio)\b"
    r"| (?!(?:is|was|because|since|as|and|or|but|which|seems|fits|matches|best|correctly|here|with|for|given|due|based"
    r"|according|so|if|when|not|rather|only|the|in|from|at|after|though|then|instead)\b"
    r"|(?<![AI] )(?:would|should|must)\b)[a-z]"
    r"|(?![项項选選是为為因正对错不没和与或还更最才符比较也就即了吧呢啊作的答解理均都])[\u4e00-\u9fff]"
)
_SECOND_LETTER = re.compile(
    rf"{_CLOSE}项?(?P<link>,? ?(?:or|and|&)(?: maybe| possibly| perhaps)?"
    r"|[,，;/、]| [+>]|或者?|和|与|还是|(?:\r?\n-)?(?= ?[A-J][ .]{0,2}(?:\n|$))) ?(?i:option )?"
    rf"{_OPEN}{_LETTER}{_CLOSE}(?P<rest>[^\n]{{0,30}})"
)
_NEXT_LABEL = re.compile(
    r"(?P<mark>[.):、]| -)(?:(?!\. )[^\n。]){1,150}?(?<![Vv]itamin)"
    r"(?:[ ,，;]|(?<=[\u4e00-\u9fff])|\.?\r?\n)[ (*-]{0,4}"
    r"(?P<letter>[B-J])(?P=mark)(?P<after> ?[^\s.,][^\n]{0,20})"
)
_REJECTION = re.compile(r"not\b|n't|wrong|incorrect|false|eliminat|rules? out|exclud|排除|错|不")
_BOTH_REJECTED = re.compile(r"are (?:both )?(?:not|wrong|incorrect|false)|[都均][错不]")
_REJECTED_LETTER = re.compile(
    rf"{_LETTER}{_CLOSE}(?:(?:is|seems|can|does) ?(?:not|n't|wrong|incorrect|false)|选?项?是?[错不])"
)
_SENTENCE_END = re.compile(r"\n|。|\. ")
_IS_CORRECT = (
    r"(?:is|seems|would be|must be) (?:the )?(?:only |most )?(?:correct|right|best|answer|true|accurate|appropriate)\b"
)
_SELECTION_PHRASE = re.compile(
    r"(?i:(?<!not )(?<!n't )\b(?:choose|pick|select(?!ed)|go with|going with"
    r"|I(?:'d| would) say|I believe|I think)"
    r"|\b(?:answer|closest(?: match| value)?|(?:correct|right|best|closest|appropriate|accurate|likely"
    r"|my|final|selected|chosen) (?:option|choice|one|statement|response))"
    r"[*]{0,2}(?: (?:here )?(?:is|would be|will be|seems to be|appears to be)|:)"
    r"|\bit(?:'s| is| must be)|(?<=\b[A-J])\)?,? but(?= \(?[A-J]\)?[.]?$)"
    r"|(?:corresponds to|matches|which is)(?= option| choice| \())"
    r"|而是|我(?:认为|觉得)是|(?<![不别没未勿])(?<!不[能应该要会可])(?<!不应该)[选選][择擇]?(?!项)"
    r"|(?<!不)(?:正确|合适|恰当|符合题意)的?(?:选项|一项)?[是为:]"
)
_CORRECT_LETTER = re.compile(
    rf"(?<![Vv]itamin )(?<![Tt]ype )(?<!维生素){_LETTER}{_CLOSE}"
    rf"(?:{_IS_CORRECT}|[.:-] ?[Cc]orrect(?![ a-z])|(?:选项|项)?是?(?:正确|对的|符合题意|最合适|最恰当))"
    r"(?![^\n.。]{0,20}(?:\b(?:only|in part|but)\b|但))"
)
_HIGHLIGHTED = re.compile(
    r"(?:\*\*|(?<![A-Za-z])\(|\b[Oo]ption |选项)\(?(?P<letter>[A-J])(?:\*\*|\)|\.|(?![A-Za-z\d ]))"
)
_LIST_LABEL = re.compile(r"^[ *(-]{0,4}([A-J])[.):、]", re.MULTILINE)
_LETTER_ON_FIRST_LINE = re.compile(rf"{_OPEN}{_LETTER}{_CLOSE}[.。]?\s{{0,9}}\n[^\n]{{5}}")
_CONCLUSION = re.compile(
    rf"(?:(?i:\b(?:so|thus|therefore|hence))|所以|因此|故|(?:incorrect|false) statement is|(?:错误|不正确)的是)"
    rf"[,，:]?是?{_OPEN}{_LETTER}{_CLOSE}[.。]?$"
)


def read_reference(reference: Any) -> str:
    letter = normalize_text(str(reference)).strip(" \t\r\n().").upper()
    if not re.fullmatch("[A-J]", letter):
        raise EcetError(Message("grading.reference.choice", value=str(reference)[:60]))
    return letter


def grade_reply(reply: str, expected: str) -> Grade:
    if not (letter := extract_answer(reply, _parse_answer)):
        return Grade("wrong", "No single option was found as the answer. End with 'Answer: ' and its letter.")
    return build_grade(letter, letter == expected)


def _parse_answer(reply: str) -> str | None:
    """Return the last letter that `reply` states as its answer, else the letter that it implies."""
    negated_letters: set[str] = set()
    for statement in find_statements(reply):
        if statement == NO_ANSWER:
            return None
        text, sentence = statement.text, _SENTENCE_END.split(statement.text, maxsplit=1)[0]
        if NEGATION.match(sentence):
            negated_letters |= set(re.findall(_LETTER, re.split("but|而是", sentence)[0]))
            letter = _find_selected_letter(text)
        elif (letter := _parse_leading_letter(text)) is None and statement.form != "conclusion":
            letter = _infer_letter(text) if statement.form == "box" else _find_highlighted_letter(sentence)
            if letter is None and ABSTENTION.match(sentence):
                letter = _find_selected_letter(text) or _AMBIGUOUS
        if letter is not None:
            break
    else:
        letter = _infer_letter(normalize_text(reply).strip())
    return letter if letter and letter not in negated_letters else None


def _infer_letter(text: str) -> str | None:
    """Return the letter implied by a text that has no explicit statement such as "Answer: B"."""
    if (first := _LETTER_ON_FIRST_LINE.match(text)) and not _SELECTION_PHRASE.search(text):
        return first["letter"]
    if (letter := _find_selected_letter(text)) is not None:
        return letter or None
    last_line = text[-WINDOW_CHARS:].rpartition("\n")[2]
    if conclusion := _CONCLUSION.search(last_line):
        return conclusion["letter"]
    if len(last_line.strip(" *_`$().[]。")) == 1:
        return _parse_leading_letter(last_line)
    labels = _LIST_LABEL.findall(text)
    if len(set(labels)) > 1 and not (_LIST_LABEL.match(text) and labels[0] != "A"):  # the reply lists the options
        bold_letters = set(re.findall(r"\*\*\(?([A-J])[.)*]", text))
        return bold_letters.pop() if len(bold_letters) == 1 else None
    first_line = text[:WINDOW_CHARS].partition("\n")[0]
    # In a long reply, "(a)" may label the first part of a solution.
    letter = _parse_leading_letter(first_line, allow_lower_case=len(text) < WINDOW_CHARS)
    if letter is not None and not _is_rejected(letter, first_line[:30]):
        return letter or None
    return _find_highlighted_letter(last_line)


def _is_rejected(letter: str, text: str) -> bool:
    return letter in _REJECTED_LETTER.findall(text)


def _find_highlighted_letter(sentence: str) -> str | None:
    """Return the letter that is in parentheses, in bold or after "option", if there is exactly one."""
    letters = {match["letter"] for match in _HIGHLIGHTED.finditer(sentence)}
    return letters.pop() if len(letters) == 1 and not _REJECTION.search(sentence) else None


def _find_selected_letter(text: str) -> str | None:
    """Return the last letter in a phrase such as "I choose B", "B is correct" or 故选B."""
    letter_by_position: dict[int, str] = {}
    for phrase in deque(_SELECTION_PHRASE.finditer(text), maxlen=50):
        start, end = phrase.span()
        letter = _parse_leading_letter(text[end : end + WINDOW_CHARS], allow_lower_case=False)
        if letter is not None and not (is_negated(text, start) or _is_rejected(letter, text[end : end + 14])):
            letter_by_position[end] = letter
    matches = deque(_CORRECT_LETTER.finditer(text), maxlen=3)
    # A reply that calls three options correct is reviewing them, as when the question asks for the false one.
    if 0 < len({match["letter"] for match in matches}) < 3:
        start = matches[-1].start()
        prefix = text[max(0, start - 16) : start]
        follows_letter = re.search(rf"\b[A-J]{_CLOSE}(?:n?or|and|[、和或])(?: option)?{_OPEN}$", prefix)
        if not re.search(r"(?i)(?:\b(?:if|whether|suppose|assume)(?: option)?|如果|假设|若)\W{0,3}$", prefix):
            letter_by_position[start] = _AMBIGUOUS if follows_letter else matches[-1]["letter"]
    return letter_by_position[max(letter_by_position)] if letter_by_position else None


def _parse_leading_letter(text: str, *, allow_lower_case: bool = True) -> str | None:
    """Return the option letter that starts `text`, `_AMBIGUOUS` if several do, or None if none does."""
    if not (match := _LEADING_LETTER.match(text)):
        return None
    letter, suffix = match["letter"], text[match.end() :]
    if len(letter) > 1:
        return _AMBIGUOUS if list(letter) == sorted(set(letter)) else None
    if letter.islower() and not (
        allow_lower_case and re.match(r"[*$}\]]{0,3}(?:\)|[.。]?\s{0,9}$|\.?\r?\n|\. | because)", suffix)
    ):
        return None
    if _PART_OF_TERM.match(text, match.end()):
        return None
    next_label = _NEXT_LABEL.match(suffix)  # a list of options, as in "A. red B. blue"
    if next_label and next_label["letter"] > letter and not _REJECTION.search(next_label["after"]):
        return _AMBIGUOUS
    second = _SECOND_LETTER.match(suffix)
    if second and second["letter"] != letter:
        if second["link"].strip() in ("and", "和") and _BOTH_REJECTED.match(second["rest"]):
            return None
        starts_clause = second["link"] in (",", "，", ";") and re.match(r"(?!or\b|and\b)\w", second["rest"])
        if not starts_clause and not (_REJECTION.search(second["rest"]) and "or" not in second["link"]):
            return _AMBIGUOUS
    return letter.upper()
