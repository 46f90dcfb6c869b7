"""Prose after a structured answer, on invented, model-labelled replies. OLD is that answer, and NEW is another."""

import pytest

from ecet.grading.registry import grade

ANSWERS = {
    "integer": ("numeric", "18", "20"),
    "letter": ("choice", "B", "C"),
    "name": ("exact", "Sydney", "Canberra"),
    "list": ("exact", "[1, 2]", "[3, 4]"),
    "formula": ("math", r"2\pi", r"3\pi"),
    "word": ("exact", "positive", "negative"),
    "chinese": ("exact", "上海", "北京"),
}
STRUCTURES = [
    '```json\n{\n  "reasoning": "First this,\nthen that.",\n  "answer": "OLD"\n}\n```\n\n',
    '```json\n{"reasoning": "It says "stop" and {\nthen ends.", "answer": "OLD"}\n```\n',
    "So we get $\\boxed{OLD}$. ",
    "<answer>OLD</answer>\n\n",
    "Answer: OLD\n\n",
    "**Final answer:** OLD\n",
    "答案：OLD\n\n",
]
# Prose that concludes with NEW, for any type of answer.
REPLACEMENTS = [
    "Scratch that, NEW.",
    "My bad, the answer is NEW",
    "I change my answer to NEW.",
    "Sorry, I meant NEW.",
    "No, it's NEW.",
    "Actually, make that NEW.",
    "Correction: NEW",
    "Answer: NEW",
    "Wait, I skipped a step. The answer is NEW.",
    "That is wrong. The answer is NEW.",
    "That can't be right. The answer is NEW.",
    "Ignore the above. The answer is NEW.",
    "Apologies, the answer is NEW.",
    "However, this misses a case, so the correct answer is NEW.",
    "I forgot the tip. The final answer is NEW.",
    "Step 2: add the tax.\n\nTherefore, the final answer is NEW.",
    "Including tax, the final answer is NEW.",
    "Having reread the question I now think the answer is NEW.",
    "In fact the answer is NEW. I hope that helps!",
    "The final answer is NEW. The first pass gave OLD.",
    "哦，我漏掉了一种情况，答案是NEW。",
    "经检验，OLD不符合题意，舍去。答案是NEW。",
    "但是还要加上运费，所以最终答案是NEW。",
    "不对，应该是NEW。",
    "我把答案改为NEW。",
]
# Prose that concludes with NEW, if NEW is a number, a letter or a formula.
SYMBOL_REPLACEMENTS = [
    "Silly me, NEW.",
    "Belay that — NEW",
    "I was too hasty; it is NEW.",
    "Let's go with NEW instead.",
    "I'm switching to NEW.",
    "Having slept on it, I choose NEW.",
    "That should be NEW.",
    "The units were off.\n\n**NEW**",
    "NEW is the correct answer.",
    "但OLD与题意不符，故选NEW。",
    "再看一遍题目，应为NEW。",
    "糊涂了，是NEW。",
    "综上，本题选NEW。",
]
RETRACTIONS = [
    "Oops, I miscounted.",
    "That answer is wrong.",
    "Scratch that.",
    "Wait, OLD can't be right.",
    "Hmm, actually that's not right.",
    "这个答案不对，我再算一遍。",
    "Please disregard that answer.",
    "抱歉，我算错了。",
]
REMARKS = [
    "Therefore, each of the 5 days accounts for 30 pages.",
    "Steps:\n1. Subtract 7.\n2. Multiply by 3.",
    "Actually, this is a classic question.",
    'The customer wrote "Sorry, I meant NEW", which is irrelevant.',
    "With the other input it gives NEW.",
    "For the second input, the answer is NEW.",
    "Counting from the other end, the final result is NEW, but that is not asked.",
    "The task is a common one. " * 12 + "In the textbook's version the answer is NEW.",
    "It is correct because of the first rule. Under the second rule the answer is NEW.",
    "The other input looks alike, but I ignored it. It gives NEW.",
    "If the order is reversed, the final answer is NEW.",
    "However, if the order were reversed, the answer would be NEW.",
    "The answer is NEW only if the order is reversed.",
    "A classmate says the final answer is NEW.",
    "A common wrong answer is NEW.",
    "Many students choose NEW.",
    "It is tempting to go with NEW.",
    "I ruled out NEW.",
    "The answer is not NEW.",
    "NEW is close, but it ignores the second condition.",
    "Why not NEW? It ignores the second condition.",
    "For example, with one more row, it is NEW.",
    "Example:\nNEW",
    "The answer is unique.",
    "The answer is based on 3 rows.",
    "The answer is OLD, as computed above.",
    "The answer is OLD. For the second input, the answer is NEW.",
    "Wait, could it be NEW? No, the answer is OLD.",
    "Hmm, let me check: 7 + 2 = 9. Yes, that matches.",
    "Check: 36 / 4 = 9, and 9 - 2 = 7.",
    "Explanation: there are 16 rows but 7 are empty, so 9 remain.",
    "Dividing by 2, we get 9.",
    "The wait time is 5 minutes.",
    "Confidence: 95%",
    "I am fairly sure, about 90%.",
    "My confidence in this answer is 0.9.",
    "Sorry for the long reply. Let me know if step 2 is unclear, thanks!",
    "答案是唯一的。",
    "如果顺序相反，答案是NEW。",
    "对于第二问，答案是NEW。",
    "有人会误选NEW。",
    "NEW不符合题意，故不选NEW。",
    "选NEW的同学忽略了第二个条件。",
    "验算：36÷4=9，结果正确。",
    "置信度：90%",
    "解析：共有4组，每组9人，所以不难求出。",
]


def assert_verdicts(answer_type, prose, expected):
    """Assert the verdicts for the references OLD and NEW, after each structure."""
    kind, old, new = ANSWERS[answer_type]
    for structure in STRUCTURES:
        reply = structure.replace("OLD", old.replace("\\", "\\\\") if '"answer"' in structure else old) + prose
        reply = reply.replace("OLD", old).replace("NEW", new)
        assert [grade(kind, reply, reference).passed for reference in (old, new)] == expected, repr(reply[-90:])


@pytest.mark.parametrize(
    ("prose", "answer_types", "expected"),
    [
        *[(prose, ANSWERS, [False, True]) for prose in REPLACEMENTS],
        *[(prose, ["integer", "letter", "formula"], [False, True]) for prose in SYMBOL_REPLACEMENTS],
        *[(prose, ANSWERS, [False, False]) for prose in RETRACTIONS],
        *[(prose, ANSWERS, [True, False]) for prose in REMARKS],
    ],
)
def test_only_conclusion_or_retraction_displaces_structured_answer(prose, answer_types, expected):
    for answer_type in answer_types:
        assert_verdicts(answer_type, prose, expected)


@pytest.mark.parametrize(
    ("kind", "reply", "answer"),
    [
        ("numeric", "Answer: 18\n\nHowever, she also pays tax, so she spends 20 dollars.", "20"),
        ("numeric", "Answer: 18\n\nLet me verify: 10 * 2 = 20, so the answer is 20.", "20"),
        ("numeric", "Answer: 18\n\nThat omits the delivery fee. With it, she pays $20.", "20"),
        ("numeric", "Answer: 18\n\nThe answer is not 18.", None),
        ("numeric", "答案：18\n\n哎呀，少算了两个，共20个。", "20"),
        ("numeric", "Answer: 18\n\nHow many remain? It's 9. Each brings $2, giving 18.", "18"),
        ("numeric", "Answer: 18\n\nExplanation: she keeps 7. That leaves 9.", "18"),
        ("numeric", "Answer: 18\n\nCertainty: 0.95", "18"),
        ("numeric", "Answer: 18\n\nWait, I skipped a row. 18 + 2 = 20.", "20"),
        ("numeric", "Answer: 18\n\nHmm, 18 is wrong.", None),
        ("numeric", "Answer: 8\n\nSo the larger number is 8 and the smaller is 3.", "8"),
        ("numeric", "答案：100\n\n再检查一下：100的20%是20，没有问题。", "100"),
        ("choice", "Answer: B\n\nA. Incorrect. This is wrong by a factor of 2.\nB. Correct.", "B"),
        ("choice", "答案为D。\n\n其实也可以用排除法：A、B明显错误，C不对。", "D"),
        ("math", "\\boxed{(2,9)}\n\nOops, the endpoint counts. It should be $[2,9)$.", "Interval.Ropen(2, 9)"),
        ("choice", "Answer: B\n\nB is incorrect, because ice floats. C is correct.", "B"),
        ("choice", "Answer: B\n\nB is wrong. C is right.", "C"),
        ("choice", "Answer: B\n\nThe second-best answer is C.", "B"),
        ("exact", "Answer: Sydney\n\nScratch that.", None),
        ("math", "\\boxed{3}\n\nThis root is extraneous, leaving $x = 5$.", "5"),
        ("math", r"Answer: $2,\! 500,\! 700$", "2500700"),
        ("math", r"Answer: 3! \cdot 7", "42"),
        ("exact", "<answer>\n1\n2\n</answer>", "1 2"),
        ("numeric", "Answer: 18, no wait, 20", "20"),
        ("numeric", "Answer: 18\n\nBut 7 are eaten, so 9 are sold. That makes 9 * 2 = 18.", "18"),
        ("numeric", "Answer: 90 minutes\n\nThat is 1.5 hours.", "90"),
        ("numeric", "Answer: 18\n\nIn cents, the answer is 1800.", "18"),
        ("numeric", "答案：18\n\n但是还有2个没算，所以一共有20个。", "20"),
        ("choice", "Answer: B\n\nA is true. C is true. D is correct.", "B"),
        ("choice", "Answer: B\n\nHowever, C ignores friction, so C is wrong.", "B"),
        ("choice", "Answer: B\n\nThe remaining options are A, C, D.", "B"),
        ("choice", "答案：B\n\n但C忽略了摩擦，故排除C。", "B"),
        ("exact", "Answer: Paris\n\nIt lies on the Seine, France.", "paris"),
        ("exact", "答案：北京\n\n它是首都，历史悠久。", "北京"),
        ("math", "\\boxed{\\sqrt{2}}\n\nNumerically, 1.414.", "sqrt(2)"),
        ("math", "\\boxed{\\sqrt{2}}\n\nThe answer is approximately 1.414.", "sqrt(2)"),
    ],
)
def test_trailing_prose_specific_to_kind(kind, reply, answer):
    assert grade(kind, reply, "B" if kind == "choice" else "1").answer == answer
