"""A policy among the single configs, in success against cost."""

from dataclasses import replace

from ecet.errors import Unavailable
from ecet.figures.captions import describe_cost, describe_ratio, describe_resource, metric_name
from ecet.figures.chart import Chart, Key, build_dashed_key, editable
from ecet.figures.labels import label_points
from ecet.figures.look import BLACK, GREY, Look
from ecet.figures.panels import plane
from ecet.figures.scales import Scale
from ecet.localization.catalog import Message
from ecet.policy.result import Policy
from ecet.statistics.decisions.rule import COST_TOLERANCE
from ecet.statistics.metrics import get_number_style

_MAX_LABELS = 6
# The axis starts this many margins below the baseline, and at least this far.
_SHOWN_MARGINS, _MIN_SHOWN_RANGE = 3, 0.12


@editable
def plot_policy(policy: Policy, look: Look) -> Chart:
    """Plot `policy`, its margin and the single configs, each with the lower bound on its success."""
    if not policy.routes:
        raise Unavailable(Message("policy.figure.none", baseline=policy.baseline))
    measure, baseline = policy.cost_measure, policy.singles[policy.baseline]
    lowest = baseline.success_rate - max(_SHOWN_MARGINS * policy.margin, _MIN_SHOWN_RANGE)
    shown = {config: item for config, item in policy.singles.items() if item.success_rate >= lowest}
    floor, name = baseline.success_rate - policy.margin, look.format_text(Message("policy.figure.name"))
    # The cheapest configs above the line are the policy's rivals.
    rivals = sorted(shown, key=lambda config: (shown[config].success_rate < floor, shown[config].cost))
    by_priority = dict.fromkeys([policy.baseline, look.pick, *look.highlight, *rivals[:1], *policy.configs, *rivals])
    labelled = {config: shown[config] for config in [item for item in by_priority if item in shown][:_MAX_LABELS]}
    others = [item for config, item in shown.items() if config not in labelled]
    estimates = {name: policy.estimate} | labelled

    fields = {"baseline": policy.baseline, "margin": policy.describe_margin(), "spent": describe_resource(measure)}
    headline = Message(f"policy.figure.{'saves' if policy.saving >= 0 else 'adds'}", share=abs(policy.saving), **fields)
    pick = policy.singles.get(look.pick or "")
    # A saving that the pick already makes alone is not the policy's.
    if pick and look.pick != policy.baseline and policy.estimate.cost >= (1 - COST_TOLERANCE) * pick.cost > 0:
        ratio = describe_ratio(policy.estimate.cost / pick.cost)
        headline = Message("policy.figure.no_gain", config=look.pick, ratio=ratio)
    style = replace(look, colours={**look.colours, name: BLACK}, markers={**look.markers, name: "*"})
    chart = Chart(style, headline, Message("policy.figure.subtitle"))
    keys = [build_dashed_key(Message("policy.figure.margin", **fields))]
    if not all(item.is_feasible for item in labelled.values()):
        keys.append(Key(Message("choosing.standing.slow"), marker="o", hollow=True))
    chart.key(keys + [Key(Message("policy.figure.others"), GREY, ".")] * bool(others))
    points = [policy.estimate, *shown.values()]
    x = Scale.fit_values([item.cost for item in points], get_number_style(measure), pad=0.1)
    y = Scale.fit_values([max(floor, 0), *(item.success_rate for item in points)], "percent", pad=0.14)
    panel = plane(chart, x, y, metric_name(measure), metric_name("success_rate"), height=230)
    panel.draw_reference_line(y=floor, colour=BLACK)
    panel.draw_markers([item.cost for item in others], [item.success_rate for item in others], GREY, size=3.8)
    for label, item in estimates.items():
        if item.success_rate > floor:
            panel.draw_interval(item.cost, (item.success_rate_low, item.success_rate), style.colours[label], width=1.3)
        size = 12 if label == name else 7.5
        panel.draw_config_marker(item.cost, item.success_rate, label, hollow=not item.is_feasible, size=size)
        success = Message("choosing.success", rate=item.success_rate)
        chart.add_alt_text(label, [success, describe_cost(item.cost, measure)])
    positions = {key: (item.cost, item.success_rate) for key, item in estimates.items()}
    label_points(panel, positions, {}, [name, *look.highlight])
    note = Message("policy.figure.omitted", count=len(policy.singles) - len(shown))
    return chart.finish(policy.table, notes=[note] if len(shown) < len(policy.singles) else [])
