"""Has an entrant got worse? Its scores period by period, and an alarm."""

from datetime import datetime

import numpy as np

from baserate.evaluation.reports.alarm import FEWEST_PERIODS, MOST_PERIODS, alarm_since
from baserate.evaluation.scores.table import ScoreTable, table_with
from baserate.evaluation.selection.season import Season
from baserate.model.fields import defined
from baserate.model.grid import units_of
from baserate.model.limits import LIMITS
from baserate.model.parameters import MonitorOptions, Period, Scope
from baserate.model.results.reports import Alarm, Monitor, MonitorPoint
from baserate.model.times import DAY, NEVER, to_datetime
from baserate.scoring.arrays import Floats, Ints, ratio
from baserate.scoring.forecasts import Form, interval_levels
from baserate.scoring.keys import ranked
from baserate.scoring.pairs import Block, Pairs
from baserate.scoring.quantiles import central_intervals
from baserate.wording import counted

# The interval whose coverage is shown, where the events have none of their own.
USUAL_LEVEL = 0.8
# The alarm goes by this many of the latest periods.
MOST_WATCHED = 3000


def monitor(season: Season, scope: Scope, entrant: str, options: MonitorOptions) -> Monitor:
    asked = options.reference or season.state.snapshot.tournament.reference
    named = {"entrant": entrant} | ({"reference": options.reference} if options.reference else {})
    table = table_with(season, scope, named, also=[asked or ""])
    reference, state = table.reference(asked), table.state
    about = entrant, table.rule.name, table.scaled, reference, options.period
    event, score, pairs = _scores(table, entrant)
    if not len(event):
        return Monitor(*about, None, None, [], [*table.notes, "There is no scored forecast."])

    time, numbered = _times(table)
    periods, period = ranked(time[event] if numbered else _periods(time[event], options.period))
    weight, theirs = state.columns["weight"][event], np.full(state.size, np.nan)
    their_event, their_score, _ = _scores(table, reference)
    theirs[their_event] = their_score
    level, inside = _coverage(table, pairs, event, scope.interval_level)

    def means(values: Floats) -> Floats:
        known = ~np.isnan(values)
        sums = (
            np.bincount(period[known], each[known], len(periods))
            for each in (values * weight, weight)
        )
        return ratio(*(each.astype(np.float64) for each in sums))

    first = np.full(len(periods), NEVER)
    np.minimum.at(first, period, time[event])
    times: list[int | datetime] = (
        first.tolist() if numbered else list(map(to_datetime, first.tolist()))
    )
    numbers = (map(defined, means(each).tolist()) for each in (score, theirs[event], inside))
    points = list(map(MonitorPoint, times, np.bincount(period).tolist(), *numbers))

    horizon = ranked(
        np.where(state.columns["of_series"][event], state.columns["horizon"][event], 0)
    )[1]
    own, others = (means(_evened(each, horizon))[-MOST_WATCHED:] for each in (score, theirs[event]))
    alarm, notes = None, list(table.notes)
    # The alarm expects scores that grow in proportion to the errors.
    if (since := alarm_since(np.sqrt(own) if table.rule.reads == "mean" else own)) is not None:
        alarm = _alarm(
            times[-MOST_WATCHED:][since],
            _rise(own, since),
            np.nan if reference == entrant else _rise(others, since),
        )
    if len(periods) <= FEWEST_PERIODS:
        notes.append(f"An alarm needs more than {FEWEST_PERIODS} periods, and has {len(periods)}.")
    if unanswered := int((time[table.cells.events] > time[event].max()).sum()):
        notes.append(
            f"Since its last scored forecast, it has skipped {counted(unanswered, 'event')}."
        )
    if len(points) > LIMITS.curve_points:
        notes.append(
            f"Only the latest {LIMITS.curve_points:,} of {len(points):,} periods are listed."
        )
    return Monitor(*about, level, alarm, points[-LIMITS.curve_points :], notes)


def _scores(table: ScoreTable, entrant: str) -> tuple[Ints, Floats, Pairs]:
    """Return the events that an entrant answered, with its scores and its last forecasts."""
    part, key = (
        table.part_of(table.names.index(entrant))
        if entrant in table.names
        else (table.parts[0], -1)
    )
    rows = slice(
        *part.cells.entrant.searchsorted(np.array([key, key + 1], part.cells.entrant.dtype))
    )
    return part.cells.event[rows], part.score[rows], table.pairs(part.cells[rows])


def _times(table: ScoreTable) -> tuple[Ints, bool]:
    """Return the time that each event is about, or else its cut-off. Say if they are numbers."""
    columns, events, catalogue = (
        table.state.columns,
        table.cells.events,
        table.state.snapshot.catalogue,
    )
    is_number = np.zeros(table.state.size, dtype=bool)
    linked = columns["of_series"]
    is_number[linked] = catalogue.column(lambda series: series.grid.step.unit == "number")[
        columns["series"][linked]
    ]
    numbered = bool(is_number[events].all())
    return np.where(linked & (numbered | ~is_number), columns["time"], table.state.cutoff), numbered


def _periods(time: Ints, period: Period) -> Ints:
    if period == "hour":
        return time // (DAY // 24)
    days = time // DAY
    return (days + 3) // 7 if period == "week" else units_of(days, period)


def _coverage(
    table: ScoreTable, pairs: Pairs, event: Ints, level: float | None
) -> tuple[float | None, Floats]:
    """Return the widest central interval, and 1 where it held the outcome. NaN if there is none."""
    widths = central_intervals(shape.levels for shape in table.state.shapes_of(event))
    level = level or max(widths, default=USUAL_LEVEL)
    ends = tuple(interval_levels(level).tolist())

    def covered(block: Block) -> Floats:
        if block.shape.kind != "numeric" or block.form == Form.POINT:
            return block.undefined
        lower, upper = block.quantiles(ends).T
        return np.where(np.isnan(lower), np.nan, (lower <= block.y) & (block.y <= upper))

    inside = pairs.map(covered)
    return None if np.isnan(inside).all() else level, inside


def _evened(scores: Floats, horizon: Ints) -> Floats:
    """Divide scores by the mean at their horizon, so that a period of long ones does not look bad.

    An infinite score becomes merely the worst.
    """
    finite = np.isfinite(scores)
    scores = np.minimum(scores, 10 * scores.max(initial=0, where=finite) or 1)
    known = ~np.isnan(scores)
    sums, counts = (
        np.bincount(horizon, each).astype(np.float64)
        for each in (np.where(known, scores, 0), known)
    )
    usual = ratio(sums, counts)[horizon]
    # Rounded, so that what differs only in the last digits ties.
    return np.round(scores / np.where(usual > 0, usual, 1), 12)


def _rise(scores: Floats, since: int) -> float:
    """Return the mean of the periods from `since` on, over that of those before."""
    before, after = (
        each[~np.isnan(each)]
        for each in (scores[max(0, since - MOST_PERIODS) : since], scores[since:])
    )
    if not len(before) or not len(after):
        return np.nan
    return float(after.mean() / before.mean()) if before.any() else np.inf if after.any() else 1.0


def _alarm(since: int | datetime, own: float, theirs: float) -> Alarm:
    """The world is the cause if the reference's scores rose at least half as much, in logs."""
    if np.isnan(theirs):
        return Alarm(since, own, None, None, None)
    too = theirs > 1 and theirs**2 >= own
    return Alarm(since, own, theirs, too, "world" if too else "model")
