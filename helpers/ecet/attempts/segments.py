"""Each task's segment, and the column `mix_weight`, which keeps a production mix through filtering and export."""

import numpy as np
import pandas as pd

from ecet.attempts.schema import MIX_WEIGHT, Keys
from ecet.errors import EcetError
from ecet.localization.catalog import Message
from ecet.study.mix import Mix, normalize_mix, normalize_segment


def find_task_segments(attempts: pd.DataFrame, keys: Keys) -> np.ndarray:
    """Return each task's `segment`, from any row that has one, or else its benchmark.

    Validation accepts a task with two, since a table that needs no segments may use the column for something else.
    """
    segments = keys.benchmarks[keys.task_benchmark]
    if "segment" in attempts:
        codes, texts = pd.factorize(attempts["segment"])
        labels = np.array([normalize_segment(text) for text in texts] + [""], dtype=object)[codes]
        tasks, labels = keys.cell[labels != ""] % len(segments), labels[labels != ""]
        segments[tasks] = labels
        for row in np.flatnonzero(segments[tasks] != labels):
            values = {"task_id": keys.task_ids[tasks[row]], "first": labels[row], "second": segments[tasks[row]]}
            raise EcetError(Message("mix.two_segments", **values))
    return segments


def set_mix(attempts: pd.DataFrame, keys: Keys, task_segments: np.ndarray, mix: Mix) -> pd.DataFrame:
    """Return `attempts` with every row's segment, and that segment's weight in `mix`."""
    tasks, weights = keys.cell % len(task_segments), np.array([mix.get(name, np.nan) for name in task_segments])
    return attempts.assign(segment=pd.array(task_segments, dtype="str").take(tasks), **{MIX_WEIGHT: weights[tasks]})


def read_mix(attempts: pd.DataFrame) -> dict[str, float] | None:
    """Return the mix stored in `attempts`, renormalised over the segments that have rows, or None."""
    if MIX_WEIGHT not in attempts or attempts[MIX_WEIGHT].isna().all():
        return None
    segments = attempts.get("segment", attempts["benchmark"]).fillna(attempts["benchmark"])
    weights = attempts[MIX_WEIGHT].groupby(segments).agg(["min", "max"]).dropna()
    for segment in weights.index[~np.isclose(weights["min"], weights["max"])]:
        raise EcetError(Message("mix.two_weights", segment=segment))
    return normalize_mix(weights["max"])
