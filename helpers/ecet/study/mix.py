"""A production mix: each segment's share of the traffic."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

from ecet.errors import EcetError, suggest_name
from ecet.files.cell_parsing import format_scalar
from ecet.localization.catalog import Message

type Mix = Mapping[str, float]


def normalize_segment(name: Any) -> str:
    return unicodedata.normalize("NFC", format_scalar(name).strip()).replace("\xa0", " ")


def normalize_mix(mix: Any) -> dict[str, float]:
    """Return `mix` with normalised segment names, and weights that sum to 1."""
    if not hasattr(mix, "items"):
        raise EcetError(Message("mix.not_a_mapping"))
    weights: dict[str, float] = {}
    for name, weight in mix.items():
        if isinstance(weight, bool) or not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
            raise EcetError(Message("mix.invalid_weight", segment=str(name)))
        if (segment := normalize_segment(name)) in weights:
            raise EcetError(Message("study.duplicate_key", key=segment))
        weights[segment] = float(weight)
    if not 0 < (total := sum(weights.values())) < math.inf:
        raise EcetError(Message("mix.no_weight"))
    return {segment: weight / total for segment, weight in sorted(weights.items())}


def validate_mix_segments(mix: Mix, task_segments: Iterable[str]) -> None:
    """Raise unless every segment with a positive weight is in `task_segments`, and each of those is in `mix`."""
    segments = sorted(set(task_segments))
    for segment in (name for name, weight in mix.items() if weight and name not in segments):
        raise EcetError(Message("mix.empty_segment", segment=segment, suggestion=suggest_name(segment, segments)))
    if omitted := [segment for segment in segments if segment not in mix]:
        raise EcetError(Message("mix.omitted_segments", segments=omitted))


def sort_tasks_by_mix(order: list[int], task_segments: Sequence[str], mix: Mix) -> list[int]:
    """Reorder task indices so that each segment occurs once, and then in proportion to `mix`. Weight 0 omits it."""
    ranks, positions = Counter[str](), {}
    for index in order:
        if weight := mix[segment := task_segments[index]]:
            positions[index] = ranks[segment] / weight
            ranks[segment] += 1
    return sorted(positions, key=positions.__getitem__)
