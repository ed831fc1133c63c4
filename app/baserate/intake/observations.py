"""Checks observations, whether they came as JSON or in a file, and finds what they resolve."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from baserate.errors import Cause, Conflict, Location, Problem, ProblemList
from baserate.intake.series import off_grid, placed
from baserate.intake.series_plan import SeriesPlan
from baserate.model.event_table import Events
from baserate.model.events import ANNULLED, RESOLVED
from baserate.model.grid import Grid
from baserate.model.history import Signed
from baserate.model.requests import needs_reason
from baserate.model.resolutions import PendingResolutions
from baserate.model.series import Observations, points
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, Floats, Ints, closes_run, constant, opens_run, taken

# A hub revises its past all the time. That needs a reason only if it moves an outcome.
REVISED = "Revised in the file."


class Observed(NamedTuple):
    """The `new` observations with their `time`, and how many others were stored already."""

    new: Observations
    time: Ints
    signed: Signed
    unchanged: int


def observe(
    plan: SeriesPlan,
    stored: Observations,
    events: Events,
    old: int,
    newcomers: Ints,
    settled: Ints,
    problems: ProblemList,
    *,
    now: int,
    author: str,
) -> tuple[Events, Observed, PendingResolutions]:
    """Return the events, what is new, and the resolutions that follow from it.

    The first `old` events are stored. The rows `newcomers` may be about times that were observed
    before, and the rows `settled` have resolutions of their own in the same file.
    """
    asked, catalogue = plan.observations, plan.catalogue
    rows, position, point = _distinct(plan, problems)
    held_points, held = _latest(stored)
    before, value = _value_at(held_points, held, point), asked.value.take(rows)
    same = before == value

    linked = np.flatnonzero(
        events.has("series")
        & events.of_kind("numeric")
        & np.isin(events["series"], np.fromiter(catalogue.by_key, int), kind="table")
    )
    series = events["series"][linked]
    about = points(series, catalogue.on_grids(Grid.positions, series, events["time"][linked]))
    source = _row_of(point, about)

    def where(at: int) -> str:
        one = catalogue[asked.series[rows[at]]]
        return f"the series {one.id!r} at {one.grid.text(int(asked.time[rows[at]]))}"

    def refuse(marks: Bools, cause: Callable[[int], Cause], field: str) -> None:
        def problem(at: int) -> Problem:
            location = asked.location(int(rows[at]))
            return Problem.at(
                f"{location}/{field}" if isinstance(location, str) else location, cause(at)
            )

        problems.report(np.flatnonzero(marks).tolist(), problem, Conflict)

    reason = taken(asked.reason, rows) if len(rows) else rows
    revised = ~same & ~np.isnan(before)
    reasonless = np.array([not each and not plan.named for each in asked.reasons])
    unexplained = revised & reasonless[reason]
    same[unexplained] = _is_rounded(value[unexplained], before[unexplained])
    unexplained &= ~same
    refuse(
        unexplained,
        lambda at: needs_reason(f"{where(at)} is already {before[at]:.15g}: changing it"),
        "reason",
    )
    running = (linked < old) & events.has("closes_at")[linked] & (events.cutoff[linked] > now)
    early = np.zeros(len(point), dtype=bool)
    early[source[running & (source >= 0)]] = True
    early &= ~same & ~unexplained
    refuse(
        early, lambda at: Cause("resolves_early", f"{where(at)} is still being forecast"), "time"
    )
    is_new = ~same & ~unexplained & ~early

    fresh = np.append(is_new, False).take(source)
    outcome = np.where(
        fresh,
        value.take(source) if len(rows) else np.nan,
        _value_at(held_points, held, about),
    )
    awaiting = np.zeros(len(events), dtype=bool)
    awaiting[newcomers] = ~events.has("resolved_at")[newcomers]
    wanted = np.ones(len(events), dtype=bool)
    wanted[settled] = False
    wanted = (wanted & (events["status"] != ANNULLED))[linked] & (
        fresh | (awaiting[linked] & ~np.isnan(outcome))
    )
    linked, source = linked[wanted], np.append(rows, -1)[source[wanted]]
    if len(
        ahead := linked[
            (linked >= old) & events.has("closes_at")[linked] & (events["closes_at"][linked] > now)
        ]
    ):
        closes_at = events["closes_at"].copy()
        closes_at[ahead] = now  # A backtest may be dated in the future.
        events = events.changed(closes_at=closes_at)
    resolutions = PendingResolutions(
        linked,
        constant(RESOLVED, len(linked)),
        outcome[wanted],
        constant(UNTIMED, len(linked)),
        taken(asked.reason, source) if len(asked) else 0 * source,
        asked.reasons,
        lambda at: asked.location(int(source[at])) if source[at] >= 0 else "",
    )

    new = slice(None) if is_new.all() else np.flatnonzero(is_new)
    kept = rows[new]
    signatures = [(author, why) for why in asked.reasons] + [
        (author, why or REVISED) for why in asked.reasons
    ]
    by = reason[new] + len(asked.reasons) * revised[new] if revised.any() else reason[new]
    signed = Signed(constant(now, len(kept)), by, signatures)
    values = Observations(asked.series[kept], position[new], value[new], signed.received_at)
    return events, Observed(values, asked.time[kept], signed, int(same.sum())), resolutions


def _distinct(plan: SeriesPlan, problems: ProblemList) -> tuple[Ints, Ints, Ints]:
    """Return one good row for each series and time, in their order, with its position and point."""
    asked, catalogue = plan.observations, plan.catalogue
    rows = np.flatnonzero(known := asked.series >= 0)
    series, time = (
        (asked.series, asked.time) if known.all() else (asked.series[rows], asked.time[rows])
    )
    position, off = placed(catalogue, series, time)

    def at_time(row: int) -> Location:
        location = asked.location(row)
        return f"{location}/time" if isinstance(location, str) else location

    problems.report(
        rows[off].tolist(),
        lambda row: Problem.at(
            at_time(row), off_grid(catalogue[asked.series[row]], int(asked.time[row]))
        ),
    )
    point = points(series, position)
    order = np.argsort(point, kind="stable")
    order = order[~off[order]] if off.any() else order
    rows, position, point = (
        order if known.all() else rows.take(order),
        position.take(order),
        point.take(order),
    )
    if (first := opens_run(point)).all():
        return rows, position, point
    clashes = np.flatnonzero(~first & opens_run(asked.value[rows]))
    both = asked.value[rows[clashes]], asked.value[rows[clashes - 1]]
    clashes = clashes[~(_is_rounded(*both) | _is_rounded(*both[::-1]))]

    def clash(at: int) -> Problem:
        here, there = int(rows[at]), int(rows[at - 1])
        one = catalogue[asked.series[here]]
        text = (
            f"the series {one.id!r} has two values for {one.grid.text(int(asked.time[here]))}: "
            f"{asked.value[here]:.15g} here, and {asked.value[there]:.15g}"
        )
        return Problem.at(
            asked.location(here), Cause("contradiction", text, other=asked.location(there))
        )

    problems.report(clashes.tolist(), clash)
    first &= ~np.isin(point, point[clashes])
    return rows[first], position[first], point[first]


def _is_rounded(values: Floats, exact: Floats) -> Bools:
    """Mark the values that are `exact` in single precision, as forecasting libraries return it."""
    single = pl.Series(exact).cast(pl.Float32)
    written = single.cast(pl.String).cast(pl.Float64)
    rounded: Bools = (values == single.to_numpy()) | (values == written.to_numpy())
    return rounded


def _latest(stored: Observations) -> tuple[Ints, Floats]:
    """Return the observed points in ascending order, each with the value that stands."""
    point = points(stored.series, stored.position)
    order = np.argsort(point, kind="stable")
    last = order[closes_run(point[order])]
    return point[last], stored.value[last]


def _row_of(keys: Ints, sought: Ints) -> Ints:
    """Return the row of each sought key, or −1. `keys` are distinct and ascending."""
    if not len(keys):
        return constant(-1, len(sought))
    at = np.minimum(keys.searchsorted(sought), len(keys) - 1)
    return np.where(keys.take(at) == sought, at, -1)


def _value_at(keys: Ints, values: Floats, sought: Ints) -> Floats:
    """Return the value of each sought key, or NaN."""
    if not len(keys):
        return np.broadcast_to(np.nan, len(sought))
    return np.append(values, np.nan).take(_row_of(keys, sought))
