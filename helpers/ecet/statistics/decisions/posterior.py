"""The posterior of each config's true success, cost and latency, given the tasks that were run.

Success and log cost are Gaussian, with the covariance between configs that their shared tasks show. The share of trials
within the latency limit has Jeffreys' beta posterior.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ecet.statistics.decisions.rule import DecisionRule, PosteriorSamples, compute_cost_terms
from ecet.statistics.intervals import compute_rate_size
from ecet.statistics.quantiles import list_latencies
from ecet.statistics.ratio_terms import RatioTerms, build_ratio_terms, compute_success_rate
from ecet.statistics.task_matrix import TaskMatrix

# Pseudo-tasks on which the configs vary independently, so that a few agreeing tasks do not imply certainty.
_PSEUDO_TASKS = 2
_PRIOR_SUCCESS_VARIANCE, _PRIOR_LOG_COST_VARIANCE = 0.5, 1.0
# Each pair's correlation is shrunk towards the mean of all pairs, with the weight of this many tasks.
_CORRELATION_PRIOR_TASKS = 30
_MAX_MEAN_CORRELATION = 0.9
# Correlations from different task sets can be inconsistent. This floor keeps their matrix positive definite.
_MIN_EIGENVALUE_SHARE = 0.3


class MeanModel(NamedTuple):
    """A Gaussian model for the configs' means of one quantity.

    `shift` corrects the observed means. Their errors are `mixing` times the errors of residuals whose sums of products
    are `scatter`, plus independent terms for `prior_variance` and `correction_variance`.
    """

    shift: np.ndarray
    mixing: np.ndarray
    scatter: np.ndarray
    prior_variance: float
    correction_variance: np.ndarray


@dataclass(frozen=True, eq=False)
class Posterior:
    """In `observed`, an unknown cost is infinite and an unknown latency is over the limit, so that neither can win.

    `latency_trials_per_task` is the effective number of timed trials per task, or None without a latency limit.
    `max_weights` is the weight of each config's heaviest task, which its pseudo-tasks also have.
    """

    observed: PosteriorSamples
    task_counts: np.ndarray
    max_weights: np.ndarray
    success_model: MeanModel
    log_cost_model: MeanModel
    latency_trials_per_task: np.ndarray | None
    is_raced: bool
    sample_count: int
    seed: int


def fit_posterior(matrix: TaskMatrix, rule: DecisionRule, sample_count: int, seed: int) -> Posterior:
    observed_mask, task_counts = matrix.observed_mask, matrix.observed_mask.sum(axis=1)
    success, cost = compute_success_rate(matrix), compute_cost_terms(matrix, rule.cost)
    within, latency_trials = 1.0 * observed_mask, None
    if (limit := rule.max_p95_s) is not None:
        latencies = list_latencies(matrix)
        within = np.array([values.compute_share_within(limit) if values else 0 * within[0] for values in latencies])
        latency_trials = compute_rate_size(build_ratio_terms(matrix, rates=within)) / task_counts
    costs = np.nan_to_num(cost.value, nan=np.inf, posinf=np.inf)
    observed = PosteriorSamples(success.value, costs, matrix.average_tasks(within))

    def fit_model(terms: RatioTerms, influence: np.ndarray, prior: float, variance: np.ndarray) -> MeanModel:
        deviations = task_counts[:, None] * terms.remove_segment_means(np.nan_to_num(influence, posinf=0, neginf=0))
        return _fit_means(deviations, observed_mask, prior, variance)

    with np.errstate(divide="ignore", invalid="ignore"):
        cost_model = fit_model(cost, cost.log_influence, _PRIOR_LOG_COST_VARIANCE, cost.log_correction_variance)
    influence = success.compute_influence(matrix.success_rates)
    models = fit_model(success, influence, _PRIOR_SUCCESS_VARIANCE, success.correction_variance), cost_model
    max_weights, is_raced = matrix.cell_weights.max(axis=1), bool(matrix.raced_mask.any())
    return Posterior(observed, task_counts, max_weights, *models, latency_trials, is_raced, sample_count, seed)


def sample_posterior(
    posterior: Posterior,
    observed: PosteriorSamples | None = None,
    min_tasks: float = 0,
    unsampled_share: np.ndarray | float = 1,
) -> PosteriorSamples:
    """Sample the true values, as if the study had found `observed` on at least `min_tasks` tasks.

    With `unsampled_share`, the true values are those of a finite grid, of which each config has that share left to run.
    """
    observed, task_counts = observed or posterior.observed, np.maximum(posterior.task_counts, min_tasks)
    remaining = np.maximum(unsampled_share, 1e-12) * np.ones(len(task_counts))
    pseudo_counts = _PSEUDO_TASKS * posterior.max_weights
    success_noise, cost_noise = _sample_noise(len(task_counts), posterior.sample_count, posterior.seed)

    def compute_errors(model: MeanModel, noise: np.ndarray) -> np.ndarray:
        task_weight = np.sqrt(remaining) / (task_counts + pseudo_counts)
        mixing = model.mixing * task_weight * np.sqrt(task_counts / posterior.task_counts)
        independent = _PSEUDO_TASKS * model.prior_variance * (posterior.max_weights * task_weight) ** 2
        independent += model.correction_variance * remaining * posterior.task_counts / task_counts
        return np.linalg.cholesky(mixing @ model.scatter @ mixing.T + np.diag(independent)) @ noise

    centre = (observed.success_rate + posterior.success_model.shift).clip(0, 1)[:, None]
    centre += (remaining * pseudo_counts / (task_counts + pseudo_counts))[:, None] * (centre.mean() - centre)
    errors = compute_errors(posterior.success_model, success_noise)
    success = _add_logit_errors(centre, errors) if posterior.is_raced else centre + errors
    log_cost_errors = posterior.log_cost_model.shift[:, None] + compute_errors(posterior.log_cost_model, cost_noise)
    cost, within = observed.cost[:, None] * np.exp(log_cost_errors), np.ones(success.shape)
    if posterior.latency_trials_per_task is not None:
        size = (task_counts * posterior.latency_trials_per_task)[:, None]
        share, rng = observed.share_within_latency_limit[:, None].clip(0, 1), np.random.default_rng([posterior.seed, 1])
        within = rng.beta(size * share + 0.5, size * (1 - share) + 0.5, cost.shape)
        within = share + np.sqrt(remaining)[:, None] * (within - share)
    return PosteriorSamples(success.clip(0, 1), cost, within)


def _fit_means(
    deviations: np.ndarray, observed_mask: np.ndarray, prior_variance: float, correction_variance: np.ndarray
) -> MeanModel:
    """Fit the model to each value's deviation from its config's mean, which is 0 outside `observed_mask`.

    Configs with more tasks serve as control variates: if they found a config's few tasks easy, its mean is too high.
    """
    scatter, config_count = deviations @ deviations.T, len(deviations)
    if observed_mask.all():
        return MeanModel(np.zeros(config_count), np.eye(config_count), scatter, prior_variance, correction_variance)
    shared_counts = observed_mask.astype(float) @ observed_mask.T.astype(float)
    task_counts = np.diag(shared_counts)
    scale = np.sqrt((np.diag(scatter) + 2 * prior_variance) / (task_counts + 2))
    order, mixing = np.ix_(*[np.argsort(-task_counts, kind="stable")] * 2), np.empty_like(scatter)
    mixing[order] = np.linalg.cholesky(_estimate_correlations(scatter / np.outer(scale, scale), shared_counts)[order])
    mixing *= scale[:, None]
    mixing /= np.diag(mixing)
    residuals = np.linalg.inv(mixing) @ deviations * observed_mask
    means = residuals.sum(axis=1) / task_counts
    residuals -= means[:, None] * observed_mask
    return MeanModel(mixing @ means, mixing, residuals @ residuals.T, prior_variance, correction_variance)


def _estimate_correlations(product_sums: np.ndarray, shared_counts: np.ndarray) -> np.ndarray:
    pairs = ~np.eye(len(shared_counts), dtype=bool)
    mean = np.clip(product_sums[pairs].sum() / max(shared_counts[pairs].sum(), 1), 0, _MAX_MEAN_CORRELATION)
    shrunk = (product_sums + _CORRELATION_PRIOR_TASKS * mean) / (shared_counts + _CORRELATION_PRIOR_TASKS)
    eigenvalues, eigenvectors = np.linalg.eigh(np.where(pairs, shrunk, 1))
    return (eigenvectors * np.maximum(eigenvalues, _MIN_EIGENVALUE_SHARE * (1 - mean))) @ eigenvectors.T


def _add_logit_errors(rates: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Add `errors` on the logit scale. On a few dozen tasks, a rate of 85% is more likely to be 75% than 95%."""
    inner = rates.clip(0.01, 0.99)
    return rates - inner + inner / (inner + (1 - inner) * np.exp(-errors / (inner * (1 - inner))))


@lru_cache(maxsize=1)
def _sample_noise(config_count: int, sample_count: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal((2, config_count, sample_count))
