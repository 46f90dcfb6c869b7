"""Compare LaTeX expressions with math-verify, in a worker process that exits if a comparison times out.

The library's own timeout is a signal, which works only in the main thread and cannot interrupt a long C call.
"""

import faulthandler
import io
import json
import sys
from contextlib import redirect_stderr, suppress
from functools import partial
from typing import Any

from latex2sympy2_extended import NormalizationConfig
from latex2sympy2_extended.latex2sympy2 import ConversionConfig
from math_verify import LatexExtractionConfig, parse, parser, verify
from math_verify.grader import is_assignment_relation, is_equation, is_relation, take_last_relation
from sympy import Derivative, FiniteSet, Float, Rational, Union

_MEMORY_BYTES = 2**30
# `units` is off, because it would also remove a final variable, as in 2t.
_CONFIG = LatexExtractionConfig(normalization_config=NormalizationConfig(malformed_operators=True, nits=True))
# R and r are different variables. math-verify does not expose this option of its parser.
parser.latex2sympy = partial(parser.latex2sympy, conversion_config=ConversionConfig(lowercase_symbols=False))


def serve_jobs(*_directories: object) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    for line in sys.stdin:
        *texts, timeout_s = json.loads(line)
        faulthandler.dump_traceback_later(timeout_s, exit=True)
        with redirect_stderr(io.StringIO()):  # warnings would fill the pipe, which is read only after an exit
            result = _are_equivalent(*texts) if len(texts) == 2 else _format_canonical(*texts)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(result))


def _parse_latex(text: str) -> list[Any]:
    """Return the parsed value, if there is one, and then the normalised text."""
    return list(parse(f"$${text}$$", [_CONFIG], "first_match", "first_match", 0))


def _format_canonical(text: str) -> str:
    """Return the evaluated form of `text`, so that 0.5 and 2/4, or x + 1 and 1 + x, have the same text."""
    with suppress(Exception):  # SymPy raises many types, and unparsed text is its own canonical form
        value = _parse_latex(text)[0]
        if is_assignment_relation(value):
            value = take_last_relation(value).rhs
        value = value.xreplace({number: Rational(str(number)) for number in value.atoms(Float)}).doit()
        return str(value)
    return text


def _are_equivalent(*texts: str) -> bool:
    actual, expected = map(_parse_latex, texts)
    if not (actual and expected):
        return False
    if isinstance(actual[0], FiniteSet) != isinstance(expected[0], FiniteSet):
        actual[0], expected[0] = map(_convert_to_union, (actual[0], expected[0]), texts, strict=True)
    # The library equates the set 1, 2 with the point (1, 2), and the equation 2x = 3 with the number 3.
    if len({isinstance(value, FiniteSet) and len(value) > 1 for value in (actual[0], expected[0])}) > 1:
        return False
    if _has_unsolved_equation(actual[0]) and not any(map(is_equation, _get_elements(expected[0]))):
        return False
    # Its default precision equates any two small numbers.
    return bool(verify(expected, actual, 12, 100, allow_set_relation_comp=True, timeout_seconds=0))


def _convert_to_union(value: Any, text: str) -> Any:
    """Return the solution set if `value` is inequalities in one variable that `text` joins with "or", else `value`."""
    if " or " in text and all(is_relation(part) and not is_equation(part) for part in _get_elements(value)):
        with suppress(NotImplementedError, TypeError):  # SymPy cannot solve every inequality
            return Union(*(part.as_set() for part in _get_elements(value))) if len(value.free_symbols) == 1 else value
    return value


def _get_elements(value: Any) -> list[Any]:
    return list(value.args) if isinstance(value, FiniteSet) else [value]


def _has_unsolved_equation(value: Any) -> bool:
    equations = [part for part in _get_elements(value) if is_equation(part) and not is_assignment_relation(part)]
    left_sides = (take_last_relation(equation).lhs for equation in equations)
    return any(side.free_symbols and not isinstance(side, Derivative) for side in left_sides)
