"""Decide whether the prose after a stated answer replaces it, retracts it or only comments on it."""

import re
from collections.abc import Iterator

_MAX_PROSE_CHARS = 4000
ANSWER_PHRASES = [
    r"\b(?:answer(?: to [^.\n]{1,60}?)?|final result)[*_]{0,2} (?:is|should be|must be)\b"
    r"(?: (?:therefore|thus|then|actually|clearly|indeed|simply|probably|(?:most )?likely|definitely|still))?",
    r"(?:答案|最终结果)[*]{0,2}(?:应该|应当|应|就|其实)?(?:[是为為选選]|(?= ?[\dA-J]|不是))",
    r"(?<!#)#{4}(?!#| ?\d{1,2}[.)、] ?[^\d\s])",  # GSM8K's marker, but not a numbered heading
]
_NEGATING_PREFIX = re.compile(
    r"(?:\b(?:wrong|incorrect|previous|earlier|tempting|if (?:the|your|my)|not|isn't"
    r"|whether(?: the)?|(?:some|many|others|might|may|(?:tempting|tempted|wrong|mistake|easy) to)(?: people| would)?"
    r" (?:say|think|assume|guess|conclude|believe)(?: that)?(?: the)?)"
    r"|\b(?:one|some|many|students) (?:might|may|could|would)"
    r"|(?:not|n't) (?:think|believe|true)(?: that)?(?: the)?|错误的?|误|不是|之前的|如果|不认为|有人认为|误[以认]为)"
    r"[ *$]{0,3}$",
    re.IGNORECASE,
)
# A sentence, or a whole line that reviews one option.
_SENTENCE = re.compile(
    r"(?m)^[-*( ]*+[A-J][.):].{1,400}"
    r"|(?=\S)(?::[*]*+\s++|[^\n。!?.]|(?<=[\\\d)nk])!(?! [A-Z])|\.(?![*]{0,2}\s)){1,400}+[。!?.]?"
)
_QUOTATION = re.compile(r'"[^" \n]++ [^"\n]{10,200}"')
# A sentence about another case, another unit or another person's answer.
_REMARK = re.compile(
    r"(?i)^\W*+(?:(?:but|however|note|但是?|不过)\W*+)?(?:with (?:\d|(?:the |an)other)|then\b|otherwise|example"
    r"|(?:for|in|under|over|per|without|when|had|were)\b(?! (?:fact|conclusion|summary|short|total|all|the end|th[ia]))"
    r"(?!.* asked)|numerically|equivalently|那么|否则|示例|对于|[在当](?![然这此]))"
    r"|如果|假[如设]|若|[例比]如|有人|置信|易错"
    r"|\b(?:if|unless|suppos|says|claims|confiden|people|students|(?:second|next)[- ]best)"
)
_EXPLANATION = re.compile(r"(?i)\W*+(?:explanation|reasoning|solution|step|note|why|the other|解[析释]|注意)")
# In `_RETRACTION` and `_CONFIRMATION`, \0 replaces the current answer in the sentence.
# "B is wrong" must end the sentence: with a reason, it usually explains why B answers "Which is false?".
_RETRACTION = re.compile(
    r"(?i)(?:\b(?:(?:wh)?oops|edit:|on (?:second thought|reflection)|my (?:mistake|bad|error)"
    r"|I (?:mis(?:read|counted|calculated)|made an? (?:\w+ )?(?:mistake|error|slip)|was wrong|take (?:that|it) back)"
    r"|(?:scratch|strike|ignore|disregard|forget|retract) (?:th(?:at|is)(?=\W*$|,| answer)|my|the above)"
    r"|is also (?:right|correct)(?!.{0,40}\bbut\b)|could also be [A-J]\b)"
    r"|(?:\b(?:that|this|my) answer|(?:^\W*+(?:but )?|\b(?:no|so|hmm|wait|actually),? )th(?:at|is)|\0(?=[^,]{0,16}$))"
    r"(?:(?: is| was|'s) (?:wrong|incorrect|mistaken)|(?: is |'s | can)(?:not|'t)(?: be)? (?:right|correct))"
    r"|(?:answer is|it's|it is|,) not ?\0\W*$|不是 ?\0\W*$|[看数算搞写记]错了"
    r"|(?:\0(?=.{0,6}$) ?|(?:这个|上述)(?:答案|结果).{0,2})(?:是?错|不对|有误|有问题))"
    r"(?!.{0,80}(?:earlier|previous|before|之前|刚才))"
)
DOUBT = re.compile(
    r"(?i)\b(?:hmm|(?:(?<![a-z] )|(?<=but )|(?<=oh |no ))wait\b(?! time)|(?:wait|no|nope|(?:hold|hang) on|sorry)(?=,)"
    r"|(?<![a-z] )actually|actually \S+$|I (?:forgot|missed|overlooked|dropped|apologi)|on closer|look\w* again"
    r"|(?:but I|we also) (?:need|should)|th(?:at|is) (?:omits|overlooks|\w+ is extraneous)|let me (?:fix|correct)"
    r"|re-?(?:check|calculat|count|consider|evaluat|read|do\b)|(?:correct(?:ion|ed)|revised|updated?|final)\W*:)"
    r"|^\W*不对|等等，|抱歉|有误|(?<!没)有问题，|[更订修纠]正|我[漏忘]|[少多]算了|再(?:检查|想|算)|重新"
)
_CONTRAST = re.compile(r"(?i)\W*+(?:but\b|however|但|不过|然而|其实)")
_INFERENCE = re.compile(r"(?i)\b(?:so|therefore|thus|hence)\b|所以|因此|故")
_CONFIRMATION = re.compile(
    r"(?i)(?:(?<!not )(?<!\b[A-J] is )\b(?:yes|correct|right|checks out|matches)\b|(?<!不)正确|无误|[✓✔])\D*$"
    r"|\0[^\d,，]{0,20}$|(?:verif|check|检查|验).*\0"
)

# Each pattern below ends where a conclusion's value starts. Here the sentence names that value as the answer.
_NAMED_ANSWER = re.compile(
    rf"(?i){'|'.join(ANSWER_PHRASES)}|\bmy (?:answer|choice) (?:to(?! the| q)|is now)|答案.?.?改[为成]"
    r"|\b(?:correct|right|real|actual|best) (?:option|choice|total|value|result) is|正确的?(?:选项|结果)应?[是为]"
    r"|\b(?=\(?(?:\d\S*|(?-i:[A-J])\)?) is (?:the|my) "
    r"(?:answer|(?:correct|right|final|better|best) (?:answer|choice|option|one)))|(?=(?-i:[A-J])才是)"
)
_SPEAKER = (
    r"(?:^|[,，;:—]|\b(?:so|but|and|(?=I\b))\b|所以|因此|故)[ *]*"
    r"(?:(?:it(?:'s| is)|(?:it|that) (?:should|must) be|the answer \w+ould (?:\w+ )?be|make (?:it|that)"
    r"|(?:I(?:'ll|'m|'d| will| now)? |let's )"
    r"(?:meant?|say|choose|pick|select|prefer|go\w* with|(?:switch|chang)[a-z ]* to))(?: actually| the)?"
    r"|我?(?:本题|还是)?(?:(?:应该?当?|改)(?:[是为]|选择?)|选择?))"
)
_SHORT_VALUE = (
    r"(?=[ *]*+(?!(?:it|that|this|yes|no|let|thanks|the|wait|not)\b|I\b.)(?:[^\s,，]++(?:, ?(?=[\d\\])| )?){1,2}$)"
)
_SELECTION = re.compile(
    rf"(?i)(?:{_SPEAKER}|\b(?:so|therefore|thus|hence),?){_SHORT_VALUE}|(?=(?-i:[A-J])[更最])"
    r"|^(?:[^\d, ]+(?: [^\d, ]+){1,3}(?:,| —) |[^\d，]{1,6}，是?|(?=\*\*))(?=[*$]*+(?:(?-i:[A-J])|[-\d\\]\S*)\W*$)"
)
# After a doubt: a short final clause, a letter that is called correct, or the number or formula that ends a sentence.
_CORRECTION = re.compile(
    rf"(?i)(?:{_SPEAKER}|(?<!\d)[,:]|，是?|—|, (?=\$?\d)|更正为|^actually| is(?= (?-i:[A-Z][a-z]))){_SHORT_VALUE}"
    r"|(?:\bit(?:'s| is)|should be|应该?[是为选]) ?(?=\$?\d)"
    r"|\b(?=(?-i:[A-J])\)? (?:is (?:the )?(?:correct|right)|\w+ be(?:tter|st)))"
    r"|(?<![!-)+-<>-~第])(?<!by )(?<!step )(?<!than )(?=(?:\$[^$]++\$|\$?[-\d\\][!-~]*+)\D{0,16}$)"
)
_CONCLUSION_END = re.compile(r"(?: instead| is (?:the|my) (?:\w+ )?answer)?\.?$")
_ANSWER_TYPE = re.compile(
    r"(?P<symbol>(?!1[.)] )[-\d\\$(\[]|[a-z](?! ?[a-z]))|(?P<name>[A-Z](?![a-z]+ [a-z])|option|choice)"
    r"|(?P<word>[a-z]+\W*$)|(?P<other_script>[^ -~])"
)
_QUALIFIER = re.compile(
    r"(?:unique|correct|right|clear|obvious|verified|confirmed|consistent|reasonable|unchanged|the same)\b"
    r"|\S+ (?:is (?:wrong|incorrect|not)|can't)"
    r"|[^\n。，]{1,20}的(?<!正确的)|(?:(?!because).)*(?:\b(?:when|only|than|but that)\b|\?)"
)
_CLAUSE_END = re.compile(r"[*$]*(?:,? (?!or\b)[a-z]{2}|, [A-Z][a-z]|[，。]|$)")


def is_negated(text: str, position: int) -> bool:
    """Return whether the words before `position` reject the answer there, as "a wrong answer is" does."""
    return bool(_NEGATING_PREFIX.search(text[max(0, position - 40) : position]))


def find_conclusions(answer: str, prose: str) -> Iterator[str]:
    """Yield the value of each conclusion in `prose`, which follows `answer`, and "" for each retraction.

    A value that is not named as the answer is tentative. It must be selected outside an explanation or follow a
    doubt, and it is discarded if `prose` then confirms `answer`.
    """
    is_doubted, has_contrast, is_explanation, tentative = False, False, not _classify_answer(answer), None
    for match in _SENTENCE.finditer(_QUOTATION.sub("", prose[-_MAX_PROSE_CHARS:])):
        sentence = match[0].rstrip()
        masked = re.sub(rf"(?a)(?<![\w.-]){re.escape(answer)}(?!\.?\w)", "\0", sentence) if answer else sentence
        if is_retracted := bool(_RETRACTION.search(masked)):
            yield ""
        if not (has_doubt := is_retracted or bool(DOUBT.search(sentence))) and _REMARK.search(sentence):
            continue
        has_contrast |= bool(_CONTRAST.match(sentence))
        is_doubted |= has_doubt or (has_contrast and bool(_INFERENCE.search(sentence)))
        is_explanation |= bool(_EXPLANATION.match(sentence))
        can_select = has_contrast or (match.start() > 0 and not is_explanation)  # the first sentence has `answer`
        patterns = [_CORRECTION] * is_doubted + [_SELECTION] * can_select
        if value := _find_value(sentence, answer, [_NAMED_ANSWER], is_doubted):
            yield (answer := value)
            is_doubted, has_contrast, is_explanation, tentative = False, False, True, None
        elif _CONFIRMATION.search(masked) and not is_retracted:
            is_doubted, tentative = has_doubt, None
        else:
            tentative = _find_value(sentence, answer, patterns, is_doubted) or tentative
    if tentative:
        yield tentative


def _find_value(sentence: str, answer: str, patterns: list[re.Pattern[str]], is_doubted: bool) -> str | None:
    """Return the unqualified value after one of `patterns` in `sentence`, or `answer` itself if it is restated."""
    for link in (link for pattern in patterns for link in pattern.finditer(sentence)):
        text = _CONCLUSION_END.sub("", sentence[link.end() :]).lstrip(" :*$\r\n")
        value_type, answer_type = _classify_answer(text), _classify_answer(answer)
        is_value = value_type and (value_type == answer_type or not answer)
        if link.re is _NAMED_ANSWER:
            is_value = is_value or (is_doubted and answer_type != "symbol") or value_type not in (None, "word")
        if is_value and not (_QUALIFIER.match(text) or is_negated(sentence, link.start())):
            return answer if answer and text.startswith(answer) and _CLAUSE_END.match(text, len(answer)) else text
    return None


def _classify_answer(text: str) -> str | None:
    return match.lastgroup if (match := _ANSWER_TYPE.match(text)) else None
