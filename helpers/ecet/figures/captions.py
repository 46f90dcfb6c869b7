"""Text that describes a metric: its name, its direction, its interval method and its formatted values."""

import math
import re

from ecet.figures.look import Look
from ecet.localization.catalog import Message
from ecet.statistics.decisions.rule import COST_MEASURES
from ecet.statistics.metrics import METRICS, PER_SUCCESS, describe_quantity, get_unit


def metric_name(metric: str) -> Message:
    return Message(f"metric.{metric}")


def direction(metric: str) -> Message:
    """Return the sentence that states whether higher or lower values of `metric` are better."""
    if metric == "density":
        return Message("frame.density")
    return Message("frame.higher" if is_higher_better(metric) else "frame.lower")


def interval_kind(metric: str, method: str = "auto") -> str:
    """Return the `interval` argument of `Chart.finish` for an estimate of `metric`."""
    if method == "percentile":
        return "percentile"
    if METRICS[metric].quantile is not None:
        return "quantile"
    if METRICS[metric].is_rate:
        return "rate"
    return "both" if metric in (*PER_SUCCESS, "ecet_pooled") else "amount"


def is_higher_better(metric: str) -> bool:
    return metric in METRICS and METRICS[metric].higher_is_better


def format_metric_inline(style: Look, metric: str) -> str:
    """Return the name of `metric` for use inside a sentence: in lower case, without its abbreviation."""
    name = re.sub(r" ?[(（][A-Z]\w+[)）]$", "", style.format_text(metric_name(metric)))
    return name[0].lower() + name[1:]


def build_metric_subtitle(metric: str) -> Message:
    variant = "with_failures" if metric in PER_SUCCESS else "success" if metric == "success_rate" else "measured"
    return Message(f"frame.{variant}", metric=metric_name(metric), direction=direction(metric))


def describe_ratio(ratio: float) -> Message:
    """Return `ratio` as "89% less", "90% more" or "3.20× as much"."""
    if math.isnan(ratio):
        return Message("common.unknown")
    key = "same" if math.isclose(ratio, 1, rel_tol=5e-4) else "less" if ratio < 1 else "more" if ratio < 2 else "times"
    return Message(f"frame.relative.{key}", share=abs(ratio - 1), ratio=ratio)


def describe_seconds(value: float) -> Message:
    return describe_quantity(value, "latency_s")


def describe_cost(value: float, measure: str) -> Message:
    """Return a cost with its unit and denominator, such as "$0.18 a task" or "720 tokens a success"."""
    if math.isnan(value):
        return Message("choosing.standing.no_cost")
    denominator = "per_task" if measure in (*COST_MEASURES, "cost_per_task_usd") else "per_success"
    if get_unit(measure) == "usd":
        return Message(f"choosing.price_{denominator}", amount=value)
    return Message(f"choosing.{denominator}", amount=describe_quantity(value, measure))


def describe_resource(measure: str) -> Message:
    """Return the noun for what `measure` consumes: cost, tokens or time."""
    return Message(f"choosing.spent.{measure if measure == 'output_tokens' else get_unit(measure)}")
