"""The rule that all text graders share for a final answer, on invented, model-labelled replies."""

import pytest

from ecet.errors import EcetError
from ecet.grading.registry import check_stored_reference, grade, verify_reference

# For each kind, the answer that a reply states and a different one that it mentions.
ANSWERS_BY_KIND = {
    "numeric": ("12", "14"),
    "choice": ("B", "D"),
    "exact": ("[1, 2]", "[3, 4]"),
    "math": (r"2\pi", r"3\pi"),
}


def grade_both_answers(kind, template):
    first, second = ANSWERS_BY_KIND[kind]
    reply = template.replace("FIRST", first).replace("SECOND", second)
    return [grade(kind, reply, reference).passed for reference in (first, second)]


@pytest.mark.parametrize("kind", ANSWERS_BY_KIND)
@pytest.mark.parametrize(
    "template",
    [
        r"\boxed{FIRST} \boxed{SECOND}",
        "$$\\boxed{FIRST}$$\n$$\\boxed{SECOND}$$",
        r"It is \(\boxed{FIRST}\), or possibly \(\boxed{SECOND}\).",
        r"It could be \boxed{FIRST}. Alternatively, it could be \boxed{SECOND}.",
    ],
)
def test_two_different_boxes_pass_for_neither_value(kind, template):
    assert grade_both_answers(kind, template) == [False, False]
    assert grade_both_answers(kind, template.replace("SECOND", "FIRST")) == [True, False]


@pytest.mark.parametrize(
    "discussion",
    [
        "Option A is incorrect because it ignores friction. Option C is wrong. Option D is not supported.",
        "Why not the others:\n- (A) is too small.\n- (C) is too large.\n- (D) has the wrong sign.",
        "A. Incorrect: too small.\nC. Incorrect: too large.\nD. Incorrect: wrong sign.",
        "A. This ignores friction.\nC. This doubles the mass.\nD. This has the opposite sign.",
        "Option A looks close, but I ruled it out. Option C ignores friction, and D doubles the mass.",
        "C is correct only for an ideal gas.",
        "Answer A ignores friction.\nAnswer C doubles the mass.\nAnswer D has the opposite sign.",
        "Answer (A) would be right only in a vacuum, and one might pick D by mistake.",
        "Option D is also correct in part, but it is incomplete.",
        "A项错误，忽略了摩擦；C项错误；D项说法正确但与题意无关。",
    ],
)
def test_chosen_letter_outranks_discussion_of_other_options(discussion):
    choices = ["Answer: B", "The answer is (B).", "The correct answer is **B. the mantle**.", "答案：B", "**B**"]
    choices += ["The correct option is (B).", "The best choice is B) the mantle.", "B. the mantle", "故选B。"]
    for choice in choices:
        for separator in ("\n", "\n\n"):
            assert grade("choice", choice + separator + discussion, "B").answer == "B", choice + separator


@pytest.mark.parametrize(
    "reply",
    ["Answer: C. elegans", "The answer is C. difficile.", "Answer: *C. albicans*", "答案：C超", "Answer: C cells"],
)
def test_letter_inside_term_is_not_an_option(reply):
    assert grade("choice", reply, "C").answer is None


@pytest.mark.parametrize(
    "answer",
    [
        *("7*sqrt(3)", "7 * sqrt(3)", "7·√3", "sqrt(3)*7", "7*pi", "7 * (1 + x)", "7*exp(2)", "7/sqrt(2)", "7!"),
        *("7,5", "7;5", "5,7", "(7, 5)", "[7, 9)", r"(7,\infty)", "7**2", "7 mod 9", r"7\binom{5}{2}", "7e", "|7 - x|"),
        *("half of 7", "a third of 7", "twice 7", "the square of 7", "20% of 7", "7 divided by 2", "7的一半", "exp(7)"),
    ],
)
def test_numeric_fails_number_inside_expression(answer):
    for template in ("Answer: {}", "The answer is {}.", "So she has {}.", "\\boxed{{{}}}"):
        assert not grade("numeric", template.format(answer), "7").passed, template


@pytest.mark.parametrize(
    "reference", [r"(5,\infty)", "[0,100]", "5!", r"\{5\}", "x > 5", "5x", "|5|", r"5\text{ or more}", "not 5", "52_8"]
)
def test_numeric_refuses_other_reference_and_suggests_math(reference):
    with pytest.raises(EcetError, match="'math'"):
        grade("numeric", "Answer: 5", reference)
    with pytest.raises(EcetError, match="'math'"):
        verify_reference("numeric", reference)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        *[(reply, None) for reply in ("Answer: 5!", "**Answer: 5!**", '{"answer": "5!"}', "The answer is $5!$")],
        *[(reply, "5") for reply in ("The answer is 5!", "She has $5! Enjoy.", "答案是5！")],
        ("Answer: 5! = 120", "120"),
    ],
)
def test_exclamation_mark_is_factorial_unless_it_ends_sentence(reply, answer):
    assert grade("numeric", reply, "5").answer == answer


@pytest.mark.parametrize("reference", ["2 ab", "2k", "3R^2", "2 x"])
def test_numeric_refuses_reference_with_variable(reference):
    with pytest.raises(EcetError, match="'math'"):
        verify_reference("numeric", reference)


@pytest.mark.parametrize(
    ("answer", "passed"),
    [("3/4 (or 0.75)", True), ("0.75 (or 75%)", True), ("0.75!", True), ("3/4 (or 0.8)", False), ("1 (or 3/4)", False)],
)
def test_numeric_accepts_only_equal_alternative(answer, passed):
    assert grade("numeric", f"Answer: {answer}", "0.75").passed is passed


@pytest.mark.parametrize(
    "reference",
    [
        "5 mL",
        "5V",
        "5e0",
        "$0.005k",
        "5 kg",
        "$5",
        r"5^\circ",
        r"5\text{ cm}^2",
        "5 km/h",
        "5元",
        "x = 5",
        "five",
        "5.",
    ],
)
def test_numeric_accepts_reference_with_unit(reference):
    check_stored_reference("numeric", reference)
    assert grade("numeric", "Answer: 5", reference).passed


@pytest.mark.parametrize(
    ("answer", "reference", "passed"),
    [
        ("(6.25)", "6.25", True),
        ("**(6.25)**.", "6.25", True),
        ("（北京）", "北京", True),
        ("(a) or (b)", "a) or (b", False),
        ("(1, 2)", "[1, 2]", False),
        ("(1, 2)", "1, 2", False),
        ("6.25", "(6.25)", False),
        ("(5)", "[5]", False),
        ("[5]", "5", False),
    ],
)
def test_exact_ignores_parentheses_around_single_value(answer, reference, passed):
    for reply in (answer, f"Answer: {answer}", f"The answer is {answer}"):
        assert grade("exact", reply, reference).passed is passed, reply
