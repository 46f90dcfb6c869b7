"""Grade a reply whose answer is one number. The extraction of that number does not depend on the reference."""

import functools
import re
from fractions import Fraction
from itertools import pairwise
from typing import Any

from ecet.errors import EcetError
from ecet.grading.answer_extraction import (
    ABSTENTION,
    NEGATION,
    WINDOW_CHARS,
    Statement,
    extract_answer,
    find_statements,
    normalize_text,
)
from ecet.grading.grade_result import Grade, build_grade
from ecet.grading.number_parsing import Number, expand_number_symbols, find_numbers, format_fraction
from ecet.localization.catalog import Message

_TOLERANCE = Fraction(1, 10**9)
_NO_VALUE = Number(None, 0, 0, is_percent=False, is_word=False)
_SENTENCE_END = re.compile(
    r"[\n。?]|!(?![$.,)/]| ?[=×])|;(?!\d)|(?<!approx)(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\bDr)\.(?=[*]{0,2}\s)"
)
_LAST_DIGIT = re.compile(r"(?s:.*)[\d¼-¾⅐-⅞]")
_NUMBER_PREFIX = re.compile(
    r"(?:[\s*_`\"'$(\[{:=≈~+]|\\(?:boxed|approx)|\b(?:about|approximately|approx\.|around|roughly|exactly|just|a|USD|US"
    r"|RMB)\b|\b[a-z] ?=|大?约为?|人民币|第)*+",
    re.IGNORECASE,
)
_PARENTHETICAL = re.compile(r"(?<!sqrt|.exp)(?<! [*×/+] )\([^()]{0,200}\)|<<[^<>]{0,200}>>")
_BOLD = re.compile(r"\*\*[^*\n]{1,80}\*\*")
_NEGATING_PREFIX = re.compile(
    r"(?:(?:\bnot|n't|\bcannot|\bnever)(?: be| equal(?: to)?)?|rather than|instead of|(?:more|less|fewer|greater) than"
    r"|(?:not|n't) (?:think|believe) [a-z ]{0,16}is|[≠<≤≥±]|\\(?:[nlg]eq?|pm)|!=|(?<![-=>\n])(?<!^(?=> \*))>"
    r"|不是|不等于|不为|并非|而非|大于|小于|超过|不到)[ *$]{0,4}$",
    re.IGNORECASE,
)
_CONTEXT_BEFORE = re.compile(
    r"(?:(?<!result )(?<!results )(?<!resulting )\bin|\b(?:over|for|after|per|across|during|within|among|out of|every"
    r"|each|all))(?: (?:the|all|those|these|first|next|last)){0,2} $|(?:[每第]|分成|分为) ?$"
    r"|(?:\d [a-z]+ to [a-z]+|\bafter [a-z]+ing(?: away| out)?) $",
    re.IGNORECASE,
)
_CONTEXT_AFTER = re.compile(r"[ -](?!dollars)[a-z]|[ ]?[\u4e00-\u9fff]|\.?$", re.IGNORECASE)
_PRECISION = re.compile(r" (?:decimal place|significant)| ?位(?:小数|有效)")
_LARGER_UNIT = re.compile(r" ?(?:hours?|minutes?|dollars?|feet|foot|ft|years?|小时|分钟?|[元米年])(?:,| and|零)? ?")
_SMALLER_UNIT = re.compile(r" ?(?:(?:minute|second|cent|month)s?\b|in(?:ch|\W*$)|[分秒角月]|厘米)")
_POSTSCRIPT = re.compile(
    r"(?:^|(?<=[.!。]))[ *(]{0,4}(?:(?:Check|Verification|Confidence|验算|检验|验证|置信度)[*]{0,2}:"
    r"|Let me know|如有|希望)"
    r"(?:(?!\. \w)[^\n。]){0,200}[\s。]{0,9}\Z",
    re.MULTILINE,
)
_QUESTION = re.compile(r"(?<![^.!?。\n])(?:[^.!?。\n]|\.(?=\d))++\?|(?:Please (?:give|provide)|请提供)[^.\n。]*+")
_DECLINED = re.compile(
    r"(?:(?:cannot|can't|unable to|impossible to) (?:be )?(?:determine|answer|solve|calculate)|not determinable"
    r"|(?:not|n't)(?: have)? enough information|insufficient information|无法(?:确定|计算|回答)|(?:条件|信息)不足)"
    # It does not match if a calculation or an estimate follows.
    r"(?:(?!\b(?:but|however|so|therefore|thus|assum\w+|estimate)\b|[=但]|所以|因此|假设|估)[\s\S])*$",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(
    r"[*$]{0,2} ?(?P<unit>[a-z]{1,15}|[\u4e00-\u9fff]{1,2}?)??[ ,，(*$]{0,4}(?<!, (?=to))(?<!，(?=[到至]))"
    r"(?:or(?: maybe| possibly| perhaps)?|或者?是?|也可能是|还是|到|至|to|[-~、±]|\\pm)[ *$]{0,4}(?:[a-z] ?= ?)?",
    re.IGNORECASE,
)
_LIST_SEPARATOR = re.compile(r"(?:[,，] ?| and |和)(?:[a-z] ?= ?)?")
# The LaTeX that a boxed number or its unit may contain. Any other makes the box a formula.
_NUMERIC_LATEX = re.compile(
    r"\\[dt]?frac ?(?:\{[-\d.,]++\}|\d) ?(?:\{[-\d.,]++\}|\d)|\^(?:\{-?\d++\}|-?\d|\{?\\circ)"
    r"|\\(?:boxed|times|cdot|mathrm|text|mu|Omega|degree|pounds|euro)\b"
)
_FORMULA = re.compile(r"\\[A-Za-z]|[\^|]|\d!")
_FACTORIAL = re.compile(r"[ *]*\d+![ *]*$", re.MULTILINE)
# A number adjacent to an operator, a function or a variable is part of an expression.
_SYMBOL = (
    r"(?:[√∞α-λπ-ω]|(?<![a-z])(?:sqrt|ln|log|exp|sin|cos|tan|frac|pi)(?![a-z])"
    r"|\\(?:alpha|beta|gamma|theta|lambda|infty|binom))"
)
_OPERATOR = r"(?:[-+×÷/·]|\\(?:times|cdot|div))"
_WORD_OPERATOR = r"(?:times|plus|minus|mod|(?:divided|multiplied) by|to the power of)"
_EXPRESSION_AFTER = re.compile(
    rf"[a-z]? ?(?:{_OPERATOR}|[x*](?= ?\(?\d)) ?[($]?[\d\\]|\^[{{(]?[\da-z]|(?:[.,;]|\*\*)\d"
    rf"| ?\\?{_SYMBOL}|, ?\+?(?:∞|\\infty)"
    r"|ⁿ|!(?=[$.,)/]| ?[=×])| ?[<≤≥] ?[a-z]\b|几|多(?:[个元人]|\W|$)|余 ?\d| remainder \d| ?的(?:一半|[平立]方|倒数)"
    rf"| ?(?:{_OPERATOR}|\*(?!\*)) ?\(?(?<!/(?=[dghlms]\b))(?:[a-z](?![a-z'-]| [a-z]{{2}})|\\?{_SYMBOL})"
    rf"|(?:[abceinqrtuwxyz]|xy|ab)\b(?! ?\d| [a-z]{{2}})|\([a-z\d] ?[-+]|(?: [a-z]+)? {_WORD_OPERATOR} \d"
    r"| (?:squared|cubed|factorial)\W*$| point (?:\d|zero|one|two|three|four|five|six|seven|eight|nine)|‰|_\{?\d"
)
_EXPRESSION_BEFORE = re.compile(
    rf"(?:(?:[\d}}]|(?<![A-Za-z'/])[a-z]\)?|\d\)|{_SYMBOL})( ?)(?:{_OPERATOR}|\*)\1\$?|[\dx] {_WORD_OPERATOR} "
    r"|(?:half|thirds?|quarters?|%|square|cube|root|factorial|reciprocal) of |half a |twice |根号 ?"
    rf"|\d[,;]|[(\[{{]-?(?:[\d.]+|{_SYMBOL}), ?"
    rf"|{_SYMBOL}(?:[{{(]|(?<![α-ω]) ?)|\}}\{{|\b[fgh]\(|[a-z]的(?:[平立]方[加减])?)$"
)
# A reference is only a number, with an optional variable name, currency and unit. `#` replaces the number.
_REFERENCE_FORMAT = re.compile(
    r"(?:[*$+ ]|[A-Za-z] ?=|[A-Z]{3}|Rs\.)*#(?!.*\bor\b)(?:[^\W\d]|[ /.*$°℃。-]|\^\{?(?:-?\d|\\circ)\}?)*"
)
# In a reference, one or two letters after the number are variables (2k, 2 ab), unless they are a unit symbol.
_VARIABLE_SUFFIX = re.compile(
    r"^[^$€£¥￥]*\dk\b|\d ?(?!(?:[kcdmnuKMGT]?[gmsLlNJWVAKCFBM]|[ap]\.?m|[AP]M|Hz|Pa|eV|hr?|ft|in|lb|oz|mi|yd|yr|sq"
    r"|cc|ha|st|nd|rd|th|bn|k)\b)[A-Za-z]{1,2}(?![A-Za-z]|[-+]?\d)"
)
_WORKED_SOLUTION = re.compile(
    r"1[.)] \S(?s:.*)\n2[.)]|[^\W\d_](?s:.*)[\n.。] ?(?:So|Therefore|Thus|Hence|所以|因此)[^\n]{0,80}\d"
)
_SAME_CLAUSE = re.compile(r" ?(?![或到至和])[\u4e00-\u9fff]{3,12}(?<!共) ?\d")
_HAN_QUANTITY_PREFIX = re.compile("[有是为共剩下得了要需于] ?$")


def read_reference(reference: Any) -> Number:
    text, number = find_reference_number(str(reference))
    template = f"{text[: number.start]}#{text[number.end :]}"
    if _VARIABLE_SUFFIX.search(text) or not (_is_standalone(text, number) and _REFERENCE_FORMAT.fullmatch(template)):
        raise EcetError(Message("grading.reference.numeric", value=str(reference)[:60]))
    return number


@functools.lru_cache(maxsize=4096)
def find_reference_number(reference: str) -> tuple[str, Number]:
    """Return the normalised text of `reference` and its only number, which may be part of an expression."""
    text = expand_number_symbols(normalize_text(reference))
    text = next(find_statements(text), Statement("box", text)).text[:WINDOW_CHARS].strip()
    numbers = find_numbers(text)
    numbers = [number for number in numbers if not number.is_word] or numbers
    if len(numbers) != 1 or numbers[0].value is None:
        raise EcetError(Message("grading.reference.numeric", value=reference[:60]))
    return text, numbers[0]


def grade_reply(reply: str, expected: Number) -> Grade:
    number = extract_answer(reply, _parse_answer)
    if number is None or number.value is None:
        return Grade("wrong", "No single number was found as the answer. End with 'Answer: ' and the number.")
    return build_grade(format_fraction(number.value) + "%" * number.is_percent, _are_equal(number, expected))


def _parse_answer(reply: str) -> Number | None:
    """Return the last number that `reply` states as its answer, else the number that it ends with."""
    negated_values = set()
    for statement in find_statements(reply):
        if NEGATION.match(statement.text):
            number = _find_final_number(statement.text)
            if number and number.value is not None and statement.text.count(".") + statement.text.count("。") <= 2:
                return number
            negated_values |= {first.value for first in find_numbers(statement.text)[:1]}
        elif number := _parse_statement(statement):
            return None if number.value in negated_values else number
    text = normalize_text(reply)
    without_postscript = text[: -2 * WINDOW_CHARS] + _POSTSCRIPT.sub("", text[-2 * WINDOW_CHARS :])
    return _find_final_number(without_postscript) or _find_final_number(text)


def _are_equal(actual: Number, expected: Number) -> bool:
    if actual.value is None or expected.value is None:
        return False
    if actual.is_percent != expected.is_percent:
        # 35% matches both 35 and 0.35. Without a percent sign, 35 does not match 0.35.
        percent, share = (actual.value, expected.value) if actual.is_percent else (expected.value, actual.value)
        if abs(share) < 1 and percent == share * 100:
            return True
    if expected.value.denominator == 1:
        return actual.value == expected.value
    return abs(actual.value - expected.value) <= min(_TOLERANCE * abs(expected.value), _TOLERANCE)


def _parse_statement(statement: Statement) -> Number | None:
    """Return the number in `statement`: None if it has none, or a number without a value if it is ambiguous."""
    text, suffix = expand_number_symbols(statement.text), ""
    if statement.form == "box":
        text = re.sub("^- ", "-", text)  # a minus sign in a box, but a bullet elsewhere
        if _FORMULA.search(_NUMERIC_LATEX.sub("0", re.split(r"=|\\approx", text)[-1])):
            return _NO_VALUE
    if ABSTENTION.match(text) or (statement.form == "label" and _FACTORIAL.match(text)):
        return _NO_VALUE
    start = prefix.end() if (prefix := _NUMBER_PREFIX.match(text)) else 0
    if statement.form == "label" and _WORKED_SOLUTION.match(text, start):
        return None
    if statement.form != "box" and (end := _SENTENCE_END.search(text, start)):
        text, suffix = text[: end.start()], text[end.start() :]
    numbers = find_numbers(text)
    if numbers and numbers[0].start <= start and not _is_sentence_opening(text, numbers):
        return _clear_ambiguous_value(text, numbers, _select_calculation_result(text, numbers))
    if statement.form in ("box", "label") or text.startswith(("that ", "between ", "either ")):
        number = _select_result_number(text)
        # If the paragraph ends with a different number, either one could be the answer.
        final_number = _find_final_number(suffix.partition("\n")[0]) if re.search(r"\d", suffix) else None
        if number and final_number and not (_are_equal(number, final_number) or _BOLD.search(text)):
            return _NO_VALUE
        return number or (_NO_VALUE if statement.form == "box" else None)
    return None


def _is_sentence_opening(text: str, numbers: list[Number]) -> bool:
    """Return whether the first number only opens a sentence, as in 一共, 两人共有 5 个 or "one of"."""
    suffix = text[numbers[0].end :]
    if not numbers[0].is_word:
        return bool(_SAME_CLAUSE.match(suffix))
    has_digits = not all(number.is_word for number in numbers)
    return (has_digits and suffix.lstrip(" *")[:1] != "(") or suffix.startswith((" of", "共", "定", "样", "般"))


def _select_calculation_result(text: str, numbers: list[Number]) -> Number:
    """Return the first number or, if it starts a calculation such as 3 + 4 = 7, the result."""
    first = numbers[0]
    if not _EXPRESSION_AFTER.match(text, first.end):
        text = _replace_with_spaces(_PARENTHETICAL, text)
    equals_index = text.rfind("=", first.end)
    expression = text[first.end : equals_index] if equals_index >= 0 else ""
    has_operator = re.search(r"[-+×÷*/x!]|\\[a-z]", expression.replace("**", ""))
    if has_operator and not re.search(r"[,，] |，|或|\b(?:because|since|as|or|and)\b", expression):
        return next((number for number in numbers if number.start > equals_index), first)
    return first


def _find_final_number(text: str) -> Number | None:
    """Return the result of the last sentence that has a number, ignoring questions and preferably parentheticals."""
    last_digit = _LAST_DIGIT.match(text)
    end = last_digit.end() if last_digit else len(text)
    window = _replace_with_spaces(_QUESTION, expand_number_symbols(text[max(0, end - WINDOW_CHARS) : end + 80]))
    for passage in (_replace_with_spaces(_PARENTHETICAL, window), window) if last_digit else (window,):
        for sentence in reversed(_SENTENCE_END.split(passage)):
            if (not last_digit or re.search(r"\d", sentence)) and (number := _select_result_number(sentence)):
                return _NO_VALUE if _DECLINED.search(passage, 0, passage.rfind(sentence) + number.start) else number
    return None


def _select_result_number(sentence: str) -> Number | None:
    """Return the last number that is, in order of priority, not negated, bold, not parenthetical and not context."""
    numbers = find_numbers(sentence)
    candidates = [number for number in numbers if not number.is_word]
    candidates = candidates or [number for number in numbers if _is_quantity_word(sentence, number)]
    if not candidates:
        return None
    bold_spans = [match.span() for match in _BOLD.finditer(sentence)]
    parenthetical_spans = [match.span() for match in _PARENTHETICAL.finditer(sentence)]
    for is_preferred in (
        lambda number: not _NEGATING_PREFIX.search(sentence[: number.start][-40:]),
        lambda number: any(start <= number.start < end for start, end in bold_spans),
        lambda number: not any(start <= number.start < end for start, end in parenthetical_spans),
        lambda number: not _is_context(sentence, number),
    ):
        candidates = [number for number in candidates if is_preferred(number)] or candidates
    return _clear_ambiguous_value(sentence, numbers, candidates[-1])


def _is_quantity_word(sentence: str, number: Number) -> bool:
    prefix, word = sentence[: number.start], sentence[number.start : number.end]
    if word.isascii():
        return word.lower() != "one" or bool(re.search(r"\b(?:is|has|only|exactly) $", prefix))
    return word != "一" and bool(not prefix or _HAN_QUANTITY_PREFIX.search(prefix))


def _is_context(sentence: str, number: Number) -> bool:
    """Return whether `number` is context instead of a result, like the 5 in "150 pages over 5 days"."""
    if _PRECISION.match(sentence, number.end):
        return True
    follows_preposition = sentence[number.start].isdigit() and _CONTEXT_BEFORE.search(sentence[: number.start][-40:])
    return bool(follows_preposition and _CONTEXT_AFTER.match(sentence, number.end))


def _clear_ambiguous_value(text: str, numbers: list[Number], number: Number) -> Number:
    """Return `number`, without its value if it is negated, part of an expression or one of two alternatives."""
    index = numbers.index(number)
    pairs = pairwise(numbers[max(0, index - 1) : index + 2])
    if _is_standalone(text, number) and not any(_are_alternatives(text, *pair) for pair in pairs):
        return number
    return number._replace(value=None)


def _is_standalone(text: str, number: Number) -> bool:
    prefix = text[: number.start][-40:]
    is_in_expression = _EXPRESSION_BEFORE.search(prefix) or _EXPRESSION_AFTER.match(text, number.end)
    return not (is_in_expression or _NEGATING_PREFIX.search(prefix))


def _are_alternatives(text: str, first: Number, second: Number) -> bool:
    if _are_equal(first, second):
        return False
    prefix, between, suffix = text[: first.start], text[first.end : second.start], text[second.end :]
    if _LARGER_UNIT.fullmatch(between) and _SMALLER_UNIT.match(suffix):  # "2 hours 30 minutes" is neither number
        return True
    if _LIST_SEPARATOR.fullmatch(between):
        is_only_list = _NUMBER_PREFIX.fullmatch(prefix) and not re.sub(r"\bor\b|\band\b|[\d\W]", "", suffix)
        return bool(is_only_list) or prefix.lower().endswith("between ") or "之间" in suffix[:5]
    link = _ALTERNATIVE.fullmatch(between)
    if not link or prefix.lower().endswith(("from ", "从")):
        return False
    # "90 minutes or 1.5 hours" is one answer in two units.
    second_unit = suffix.strip(" .*$)")
    return not link["unit"] or not second_unit or second_unit.startswith(link["unit"].rstrip("s"))


def _replace_with_spaces(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]), text)
