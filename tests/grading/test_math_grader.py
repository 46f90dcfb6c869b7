"""The `math` grader, on invented expressions."""

import itertools
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ecet.errors import EcetError
from ecet.grading import mathematics
from ecet.grading.registry import grade

TEMPLATES = ["{}", r"So we get $\boxed{{{}}}$.", "Answer: {}", r"The answer is \({}\)."]
COLUMN = r"\begin{pmatrix} 1/2 \\ -3 \end{pmatrix}"
# Each reference has its equivalent answers, then different ones.
ANSWERS_BY_REFERENCE = {
    r"\frac{\sqrt{3}}{2}": (
        [r"\dfrac{\sqrt3}{2}", r"\frac{3}{2\sqrt{3}}", "sqrt(3)/2", "√3/2", r"\sqrt{\frac{3^{1}}{2^{2}}}"],
        ["0.87", r"\sqrt{3}", "2"],
    ),
    "x^2+1": (["1 + x^2", "x**2 + 1", "x² + 1", "(x+1)^2 - 2x", "f(x) = x^2 + 1"], ["x^2-1", "y^2+1", "1"]),
    r"\{1,2\}": (
        [r"\{2, 1\}", "2, 1", "x = 1 or x = 2", r"1 \text{ and } 2"],
        ["(1, 2)", "[1, 2]", "2", "1, 2, 3", "3x = 1, 3x = 2"],
    ),
    "(4, -1)": ([r"\left( \frac{8}{2}, -1 \right)", "(x, y) = (4, -1)"], ["(-1, 4)", r"\{4, -1\}"]),
    r"(6,\infty)": (["x > 6", "(6, ∞)", r"x \in (6, +\infty)"], [r"[6,\infty)", "6"]),
    COLUMN: ([r"\begin{bmatrix}0.5\\[2pt]-3\end{bmatrix}"], [r"\begin{pmatrix} -3 \\ 1/2 \end{pmatrix}"]),
    "7": (
        ["7.0", "x = 7", "7 apples", r"7\text{ cm}^2", r"7\,\mathrm{m}", r"7^\circ", "7°", r"\$7", "7个", "3 + 4 = 7"],
        [
            "7*sqrt(3)",
            "7t",
            "7m",
            "7!",
            "7 or 8",
            "7 or more",
            "7 million",
            "not 7",
            "half of 7",
            "7_9",
            r"7\mathrm{i}",
        ],
    ),
    "3": (["x = 3", "f(2) = 3", "2x = 1 + 2 = 3"], ["2x = 3", "x^2 + y^2 = 3", "2x + y = 3", "3 (or 4)"]),
    "2x": ([r"\frac{dy}{dx} = 2x"], ["y^2 = 2x"]),
    "x<0 or x>1": (["x>1, x<0", r"(-\infty,0)\cup(1,\infty)"], ["x>1"]),
    "R-r": (["-r + R"], ["r-R", "0"]),
    r"\frac{m}{M}": (["m/M"], ["1", "M/m"]),
    r"k=2, P(\pm 3, 0)": ([r"k = 2, P(\pm 3,0)"], [r"k = 2, P(\pm 4, 0)"]),
    "even": (["Even"], ["Odd"]),
    r"\emptyset": ([r"\varnothing", "∅"], ["0"]),
    r"\frac{1}{3}": ([r"0.\overline{3}", r"0.3\overline{33}"], [r"0.\overline{30}", r"1.\overline{3}"]),
    r"(-\infty,-1)\cup(2,\infty)": (
        ["x < -1 or x > 2", r"x>2 \text{ 或 } x<-1"],
        [r"x \le -1 or x > 2", "x < -1 and x > 2", "x < -1 or y > 2"],
    ),
    "2ab": (["2 ba"], ["2", "2 a"]),
    "1.5": (["1 1/2", "15e-1"], ["1/2"]),
    r"3\pi": (["3*pi", "3π", "3 pi", r"3\pi \text{ square units}"], ["3", "9.42", r"3\pi ab"]),
    "0": (["a + b = 0"], ["x + 2y - 1 = 0", "0.0000001"]),
    r"\frac{1}{2^{99}}": (["2^-99"], [r"\frac{1}{2^{98}}", "0"]),
    "0.1": ([r"\frac{1}{10}", ".10", r"10\%"], ["0.1000001"]),
    r"12,\!345": (["12345", "12,345", "12{,}345"], ["12", "345"]),
    "31_4": (["31_{4}"], ["31", "31_5"]),
    "y = 3x - 1": (["3x - y = 1"], ["y = 3x + 1"]),
    r"\text{Maria}": (["Maria", r"\text{maria}"], ["Mario"]),
    "4:15": (["4:15"], ["4:16"]),
}


@pytest.mark.parametrize("reference", ANSWERS_BY_REFERENCE)
def test_only_equivalent_answer_passes(reference):
    equivalent, different = ANSWERS_BY_REFERENCE[reference]
    pairs = zip([reference, *equivalent, *different], itertools.cycle(TEMPLATES))
    actual = [answer for answer, template in pairs if grade("math", template.format(answer), reference).passed]
    assert actual == [reference, *equivalent]


@pytest.mark.parametrize(
    ("reply", "reference", "passed"),
    [
        ("**Final Answer**\n\\[\n\\begin{pmatrix}\n1/2 \\\\\n-3\n\\end{pmatrix}\n\\]\nThat is all.", COLUMN, True),
        (r"The distance from $A$ to $B$ is $2\sqrt{5}$.", r"\sqrt{20}", True),
        (r"The answer is $2\sqrt{5}$ because $2^2 + 4^2 = 20$.", r"\sqrt{20}", True),
        (r"It is $2\sqrt{5}$, not $20$.", "20", False),
        (r"The distance is not $2\sqrt{5}$.", r"\sqrt{20}", False),
        (r"答案是 $\frac{1}{2}$。", "0.5", True),
        (r"$x = \boxed{1}$, $x = \boxed{2}$ and $x = \boxed{3}$", "3, 2, 1", True),
        (r'{"answer": "\frac{1}{2}"}', "0.5", True),
        (r'{"answer": "\sqrt{2}"}', r"\sqrt{2}", True),
        ("Answer: 5", r"The roots sum to $\boxed{5}$.", True),
        ("", "0", False),
    ],
)
def test_math_extracts_final_expression(reply, reference, passed):
    assert grade("math", reply, reference).passed is passed


@pytest.mark.parametrize("reference", [None, " ", "$$", {"a": 1}])
def test_empty_math_reference_raises_error(reference):
    with pytest.raises(EcetError, match="math reference"):
        grade("math", "1", reference)


def test_pathological_expression_times_out_in_thread(monkeypatch):
    monkeypatch.setattr(mathematics, "_TIMEOUT_S", 0.5)
    with ThreadPoolExecutor(1) as pool:
        start_time = time.monotonic()
        result = pool.submit(grade, "math", r"\boxed{9^{9^{9^{9}}}}", "1").result()
    assert time.monotonic() - start_time < 15
    assert (result.outcome, "in time" in result.feedback) == ("wrong", True)
    monkeypatch.undo()
    assert grade("math", r"\boxed{2/2}", "1").passed
    assert "math_verify" not in sys.modules


def test_failed_worker_raises_error_instead_of_verdict(monkeypatch):
    monkeypatch.setattr(mathematics, "_WORKER_MODULE", "missing_module")
    with pytest.raises(EcetError, match="missing_module"):
        grade("math", "1", "1")
