"""The bootstrap over tasks, computed as per-task values times a matrix of draw counts.

Tasks are drawn with replacement within their stratum. The draws depend only on the seed and the strata, so configs
that ran the same tasks get the same resamples.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from scipy.special import ndtri

from ecet.parameter_types import validate_parameters

# Resampling within a smaller benchmark or segment underestimates its variance, so those are merged.
_MIN_STRATUM_SIZE = 5
_CELLS_PER_BLOCK = 2**22
_CELLS_IN_CPU_CACHE = 2**15


@dataclass(frozen=True)
class BootstrapOptions:
    confidence: float = 0.95
    n_resamples: int = 2000
    seed: int = 0

    def __post_init__(self) -> None:
        validate_parameters(**vars(self))

    @property
    def tail(self) -> float:
        """The probability beyond each end of an interval."""
        return (1 - self.confidence) / 2

    @property
    def z_score(self) -> float:
        return float(ndtri(1 - self.tail))


def generate_draw_counts(options: BootstrapOptions, strata: np.ndarray) -> Iterator[np.ndarray]:
    """Yield how often each task is drawn, in blocks of [resample, task]."""
    for start, row_count in split_resamples(options.n_resamples, len(strata)):
        yield _sample_strata(strata.astype(np.int64).tobytes(), row_count, options.seed, start).astype(float)


def resample_sums(values: np.ndarray, strata: np.ndarray, options: BootstrapOptions) -> np.ndarray:
    """Sum `values` [..., task] over each resample's tasks, giving [..., resample]."""
    rows = values.reshape(-1, len(strata))
    sums = np.hstack([rows @ counts.T for counts in generate_draw_counts(options, strata)])
    return sums.reshape(*values.shape[:-1], options.n_resamples)


def sample_normal_noise(options: BootstrapOptions, config_count: int) -> np.ndarray:
    """Return standard normal noise [config, resample], for variance that resampling tasks does not reproduce."""
    return np.random.default_rng([options.seed, 0, 1]).standard_normal((config_count, options.n_resamples))


def assign_strata(group_indices: np.ndarray) -> np.ndarray:
    """Return each task's stratum, from 0. Small groups are merged with each other, or else with the largest."""
    _, strata, sizes = np.unique(group_indices, return_inverse=True, return_counts=True)
    small = sizes < _MIN_STRATUM_SIZE
    merged = np.argmax(small) if sizes[small].sum() >= _MIN_STRATUM_SIZE else np.argmax(sizes)
    return np.unique(np.where(small[strata], merged, strata), return_inverse=True)[1]


def remove_stratum_means(values: np.ndarray, strata: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
    """Return `values` [..., task] minus their stratum's mean on `mask`. Stratified resampling varies only that."""
    sizes, order = np.bincount(strata), np.argsort(strata, kind="stable")
    sum_strata = partial(np.add.reduceat, indices=np.cumsum(sizes) - sizes, axis=-1)
    counts = sizes if mask is None else np.maximum(sum_strata(1 * mask[..., order]), 1)
    deviations = values - (sum_strata(values[..., order]) / counts)[..., strata]
    return deviations if mask is None else deviations * mask


def sample_counts(rng: np.random.Generator, row_count: int, task_count: int, draw_count: int) -> np.ndarray:
    """Return [row, task]: how often each task occurs in `draw_count` draws with replacement."""
    counts = np.empty((row_count, task_count), np.min_scalar_type(draw_count // task_count * 2 + 200))
    step = max(1, _CELLS_IN_CPU_CACHE // max(task_count, draw_count))
    for part in np.split(counts, range(step, row_count, step)):
        cells = rng.integers(task_count, size=(len(part), draw_count)) + task_count * np.arange(len(part))[:, None]
        part[:] = np.bincount(cells.ravel(), minlength=part.size).reshape(part.shape)
    return counts


def split_resamples(resample_count: int, task_count: int) -> Iterator[tuple[int, int]]:
    """Yield the start and size of each block of resamples. Blocks keep memory use constant."""
    step = max(1, _CELLS_PER_BLOCK // task_count)
    return ((start, min(step, resample_count - start)) for start in range(0, resample_count, step))


@lru_cache(maxsize=32)
def _sample_strata(strata_bytes: bytes, row_count: int, seed: int, start: int) -> np.ndarray:
    strata, rng = np.frombuffer(strata_bytes, np.int64), np.random.default_rng([seed, start])
    counts = [sample_counts(rng, row_count, size, size) for size in np.bincount(strata).tolist()]
    if len(counts) == 1:
        return counts[0]
    return np.hstack(counts).take(np.argsort(np.argsort(strata, kind="stable")), axis=1)
