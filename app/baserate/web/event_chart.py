"""How the forecasts on one event moved."""

import math
from collections.abc import Mapping, Sequence

from baserate.display.charts.chart import MOST_LINES, Axis, Chart, Dot, Point, Trace
from baserate.display.forecast_summary import central_value, followed_category
from baserate.display.formats import moment, outcome
from baserate.model.replies import EventReply
from baserate.web.summaries import Entry

MOST_STEPS = 300


def over_time(
    event: EventReply, entries: Sequence[Entry], names: Mapping[str, str]
) -> Chart | None:
    """Follow the first few entrants, if any of them revised a forecast."""
    followed = [each for each in entries if each.revisions][:MOST_LINES]
    if all(len(each.revisions) < 2 for each in followed):
        return None
    times = [time for each in followed for time, _ in each.revisions]
    if event["status"] != "unresolved" and event["cutoff"]:
        times.append(event["cutoff"])
    x = Axis.of_times("Time of the forecast, UTC", times)

    traces, dots = [], []
    for at, entry in enumerate(followed):
        name, apart = names[entry.entrant], math.ceil(len(entry.revisions) / MOST_STEPS)
        made = entry.revisions[::-apart][::-1]
        ends = [time.timestamp() for time, _ in made[1:]] + [x.end]
        runs: list[list[Point]] = [[]]
        for (time, forecast), end in zip(made, ends, strict=True):
            value = central_value(event, forecast or {})
            if value is None:  # A withdrawal breaks the line.
                runs.append([])
                continue
            runs[-1] += [(time.timestamp(), value), (end, value)]
            if len(made) <= 30:
                dots.append(Dot(runs[-1][-2], f"s{at}", f"{name}, {moment(time)}"))
        traces += [Trace(run, f"series s{at}", name) for run in runs if run]
    if not traces:
        return None

    result = event["outcome"]
    if event["kind"] == "numeric":
        values = [value for trace in traces for _, value in trace.points]
        y = Axis.over("Median", [*values, None if result is None else float(result)])
    else:
        y = Axis.of_shares(f"Chance of {followed_category(event)}")
    if result is not None:
        level = 1.0 if isinstance(result, str) else float(result)
        name = f"Outcome: {outcome(result)}"
        traces.insert(0, Trace([(x.start, level), (x.end, level)], "reference", name))
    return Chart("The entrants' forecasts over time.", x, y, traces, dots, style="large")
