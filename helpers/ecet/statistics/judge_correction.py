"""Correct a judge's verdicts with a person's reviews of a random sample: PPI++ with a binary prediction.

With the optimal weight, verdicts that the judge passed count at the rate at which the reviewer passed them, and
likewise those that it failed. See `docs/method.md`.
"""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ecet.attempts.disclosures import find_reviewable_rows
from ecet.statistics.sorted_attempts import SortedAttempts, store_per_table

Unit = Literal["trial", "attempt", "first attempt"]

# A rate from fewer reviews is shrunk towards the whole table's rate, and that towards the judge's verdict.
_MIN_REVIEWS = 5
# A rate's variance is at least that of this many disagreements. See docs/calibration.md.
_PSEUDO_DISAGREEMENTS = 2.5


class Correction(NamedTuple):
    """`pass_rates` [2, config] is the true pass rate of the verdicts that the judge failed, and of those it passed.

    Adding `shift` to the passes makes their mean per trial the estimate. A task's rate may then lie outside 0 to 1, so
    that the spread between tasks includes the reviews' sampling error. `variance` [config] is the remaining variance
    of the sum of the rates.
    """

    pass_rates: np.ndarray
    shift: np.ndarray
    variance: np.ndarray


def add_reviews(attempts: SortedAttempts) -> SortedAttempts:
    """Return `attempts` with `reviewable` and `pooled_pass_rates` set, if any verdict was reviewed."""
    if "reviewed" not in attempts.table:
        return attempts
    attempts = replace(attempts, reviewable=find_reviewable_rows(attempts.table)[attempts.keys.order])
    judge_passed, passed = attempts.get_values("passed")[attempts.is_reviewed], attempts.passed[attempts.is_reviewed]
    if not len(passed):
        return replace(attempts, reviewable=None)
    counts = np.bincount(judge_passed, minlength=2)
    rates = np.bincount(judge_passed, passed, 2) / np.maximum(counts, 1)
    return replace(attempts, pooled_pass_rates=_apply_prior(rates, counts, np.arange(2)))


@store_per_table
def find_deciding_attempts(attempts: SortedAttempts) -> np.ndarray:
    """Return a mask of the attempt whose review decides its trial: the judge's first pass, else its last failure."""
    positions = np.arange(1, len(attempts.cells) + 1)
    priority = np.where(attempts.get_values("passed"), 3 * len(positions) - positions, positions * attempts.reviewable)
    highest = attempts.expand_trials(np.maximum.reduceat(priority, attempts.trial_starts))
    return attempts.reviewable & (priority == highest)


@store_per_table
def count_verdicts(attempts: SortedAttempts, unit: Unit) -> np.ndarray:
    """Count the reviewable verdicts as [is reviewed, passed, judge passed, config, task]."""
    counted, passed = attempts.reviewable & (attempts.is_first | (unit == "attempt")), attempts.passed
    if unit == "trial":
        counted, passed = find_deciding_attempts(attempts), attempts.expand_trials(attempts.trial_passed)
    cell_count = np.prod(attempts.shape)
    bins = (4 * attempts.is_reviewed + 2 * passed + attempts.get_values("passed")) * cell_count + attempts.cells
    return np.bincount(bins[counted], minlength=8 * cell_count).reshape(2, 2, 2, *attempts.shape)


def compute_correction(
    verdict_counts: np.ndarray, trial_weights: np.ndarray, pooled_pass_rates: np.ndarray, planned_reviews: float
) -> Correction:
    """Compute the correction from `count_verdicts`. Its variance is that of `planned_reviews` per config, if more."""
    (unreviewed, reviewed), (unreviewed_passes, reviewed_passes) = verdict_counts.sum(axis=1), verdict_counts[:, 1]
    review_count, verdict_count = reviewed.sum(axis=2), (reviewed + unreviewed).sum(axis=2)
    weights = np.stack([reviewed, reviewed + unreviewed, reviewed_passes]) * trial_weights
    (sample_weight, total_weight, pass_weight), squared_weight = weights.sum(axis=3), (weights[0] ** 2).sum(axis=2)
    sample_rates = _compute_ratio(pass_weight, sample_weight)
    rates = _apply_prior(sample_rates, review_count, pooled_pass_rates[:, None])

    planned_share = np.minimum(planned_reviews / np.maximum(verdict_count.sum(axis=0), 1), 1)
    planned_count = np.maximum(review_count, verdict_count * planned_share)
    expansion = _compute_ratio(total_weight, sample_weight) * np.sqrt(_compute_ratio(review_count, planned_count))
    residuals = reviewed_passes - reviewed * sample_rates[..., None]
    shift = unreviewed * rates[..., None] - unreviewed_passes + (expansion - 1)[..., None] * residuals

    # Kish's effective sample size. With no review, a rate is as uncertain as a single verdict.
    size = _compute_ratio(sample_weight**2, squared_weight) * _compute_ratio(planned_count, review_count)
    size = np.where(review_count > 0, size, np.maximum(planned_count, 1))
    min_rate = _PSEUDO_DISAGREEMENTS / (size + 2 * _PSEUDO_DISAGREEMENTS)
    rate_variance = np.maximum(rates * (1 - rates) * size / np.maximum(size - 1, 1), min_rate * (1 - min_rate))
    excess = np.maximum(rate_variance - sample_rates * (1 - sample_rates), 0)
    variance = excess * np.maximum(total_weight**2 / size - squared_weight, 0) * (review_count < verdict_count)
    return Correction(rates, shift.sum(axis=0), variance.sum(axis=0))


def _apply_prior(rates: np.ndarray, review_counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    return rates + np.maximum(1 - review_counts / _MIN_REVIEWS, 0) * (prior - rates)


def _compute_ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide, with 0 where `denominator` is 0."""
    return numerator / np.where(denominator > 0, denominator, np.inf)
