"""The charts of the reports on one entrant, and on two."""

from dataclasses import replace

from baserate.display.charts.chart import Axis, Chart, Dot, Trace, bar
from baserate.display.formats import number, percent
from baserate.model.results.diagnostics import Diagnostics
from baserate.model.results.reports import Comparison, DecisionValue, Recalibration
from baserate.scoring.rules import RULES
from baserate.wording import counted

DIAGONAL = [(0.0, 0.0), (1.0, 1.0)]


def reliability(found: Diagnostics) -> Chart:
    curve = found.reliability_curve
    band = [(p.forecast, p.low) for p in curve] + [(p.forecast, p.high) for p in reversed(curve)]
    return Chart(
        "How often events happened, against the chance that was stated. "
        f"Miscalibration is {number(found.corp.mcb)}.",
        Axis.of_shares("Stated chance"),
        Axis.of_shares("How often it happened"),
        [
            Trace(band, "band", "Where true forecasts fall", closed=True),
            Trace(DIAGONAL, "guide", "Perfect"),
            Trace([(p.forecast, p.frequency) for p in curve], "series s0", "Observed"),
        ],
        [
            Dot((each.forecast, each.frequency), "", counted(each.count, "forecast"))
            for each in found.bins
            if each.forecast is not None and each.frequency is not None
        ],
    )


def sharpness(found: Diagnostics) -> Chart:
    y = Axis.over("Forecasts", [0, 5, *(each.count for each in found.bins)])
    traces = [bar(each.lower, each.upper, each.count) for each in found.bins]
    if (rate := found.base_rate) is not None:
        traces.append(Trace([(rate, 0), (rate, y.end)], "reference", f"Base rate, {percent(rate)}"))
    counts = ", ".join(f"{each.count} from {percent(each.lower)}" for each in found.bins)
    return Chart(f"How many forecasts: {counts}.", Axis.of_shares("Stated chance"), y, traces)


def roc(found: Diagnostics) -> Chart:
    curve = [(point.false_alarm_rate, point.hit_rate) for point in found.roc]
    return Chart(
        f"The ROC curve. The area under it is {number(found.auc)}.",
        Axis.of_shares("False alarms, of events that did not happen"),
        Axis.of_shares("Hits, of events that happened"),
        [Trace(DIAGONAL, "guide", "Guessing"), Trace(curve, "series s0", "This entrant")],
    )


def repair(found: Recalibration) -> Chart:
    curve = [(point.forecast, point.repaired) for point in found.map]
    return Chart(
        f"The {found.method} map from stated chances to repaired ones.",
        Axis.of_shares("Stated chance"),
        Axis.of_shares("Repaired chance"),
        [Trace(DIAGONAL, "guide", "No change"), Trace(curve, "series s0", "The repair")],
    )


def value(found: DecisionValue) -> Chart:
    curve = [(point.threshold, point.value) for point in found.curve if point.value is not None]
    # Harm has no bound, and would flatten the rest of the curve.
    lowest = max(min((value for _, value in curve), default=0), -0.4)
    chosen = [] if found.value is None else [(found.threshold, found.value)]
    return Chart(
        f"The forecasts' value for each cost. At {percent(found.threshold)} of the loss, "
        f"it is {percent(found.value)}.",
        Axis.of_shares("Cost of acting, as a share of the loss"),
        Axis.over("Value, where foresight has 100%", [0, lowest, 1], percent),
        [
            Trace([(0, 0), (1, 0)], "reference", "Base rate"),
            Trace(curve, "series s0", "This entrant"),
        ],
        [Dot(point, "", f"Value {percent(point[1])}") for point in chosen],
    )


def coverage(found: Diagnostics) -> Chart:
    curve = [(each.level, each.coverage) for each in found.coverage]
    return Chart(
        "The share of outcomes at or below each stated quantile.",
        Axis.of_shares("Quantile level"),
        Axis.of_shares("Outcomes at or below it"),
        [Trace(DIAGONAL, "guide", "Perfect"), Trace(curve, "series s0", "Observed")],
        [Dot(point, "", f"{percent(point[1])} at level {point[0]:g}") for point in curve],
    )


def pit(found: Diagnostics) -> Chart:
    even = 1 / len(found.pit)
    shares = ", ".join(percent(each.share) for each in found.pit)
    return Chart(
        f"Where outcomes fell in their forecasts, from the lowest part to the highest: {shares}.",
        Axis.of_shares("Where the outcome fell in the forecast"),
        Axis.over("Share of outcomes", [0, 2 * even, *(each.share for each in found.pit)], percent),
        [
            *(bar(each.lower, each.upper, each.share) for each in found.pit),
            Trace([(0, even), (1, even)], "reference", "True forecasts"),
        ],
    )


def murphy(found: Comparison, a: str, b: str) -> Chart:
    points = found.murphy_diagram
    x = Axis.of_shares("The chance above which a user acts")
    thresholds = [each.threshold for each in points]
    if RULES[found.rule].kinds == ("numeric",) or (thresholds[0], thresholds[-1]) != (0, 1):
        x = Axis.over("The value that matters to a user", thresholds)
    y = Axis.over("Mean loss (less is better)", [0, *(max(each.a, each.b) for each in points)])
    first = Trace([(each.threshold, each.a) for each in points], "series s0", a)
    second = Trace([(each.threshold, each.b) for each in points], "series s1", b)
    gap = replace(first, points=[*first.points, *reversed(second.points)], closed=True)
    return Chart(
        f"The Murphy diagram: the mean losses of {a} and {b} at each threshold.",
        x,
        y,
        [replace(gap, style="band", name=""), first, second],
        style="large",
    )


def comparison_axis(found: Comparison) -> Axis:
    reach = max(abs(found.low or 0), abs(found.high or 0)) * 1.15 or 1
    return Axis("", -reach, reach)
