"""Infers the step of each series in a file from its times."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from baserate.model.grid import Grid, Step, Unit, days_of_month, grid_through, to_local, units_of
from baserate.model.series import Series
from baserate.model.times import DAY, SECOND
from baserate.scoring.arrays import Ints, opens_run, scattered, stable_order
from baserate.scoring.keys import mixed

HOUR = 3600 * SECOND
# Days without a weekend among them are weekdays once they span this many.
TWO_WEEKS = 14


def settle_grids(
    series: Sequence[Series],
    of: Ints,
    times: Ints,
    of_origins: Ints,
    origins: Ints,
    *,
    numbered: bool,
) -> None:
    """Give a step and a start to each series that lacks them, where its times tell.

    `times[i]` is one of `series[of[i]]`. Origins need not lie on the grid, so they count only where
    a series has no more times than origins. A series with few times takes the commonest step.
    """
    # Most series have the same times as many others, and are then looked at once.
    patterns = np.zeros((2, len(series)), dtype=np.int64)
    for pattern, owner, values in zip(patterns, (of, of_origins), (times, origins), strict=True):
        np.add.at(pattern, owner, mixed(values))
    alike = defaultdict(list)
    for at, (one, pattern) in enumerate(zip(series, mixed(*patterns).tolist(), strict=True)):
        if one.step is None or one.start is None:
            alike[pattern, one.step, one.timezone].append(at)
    chosen = np.array([members[0] for members in alike.values()], dtype=np.intp)
    examples = (
        _of_each(chosen, *each, len(series)) for each in ((of, times), (of_origins, origins))
    )

    found, usual = [], Counter[Step]()
    for ((_, stated, zone), members), own, starts in zip(alike.items(), *examples, strict=True):
        own = np.union1d(own, starts) if len(own) <= len(starts) else own
        step = stated or _step(own, zone, numbered=numbered)
        found.append((members, own, zone, step, stated is None))
        if step:
            usual[step] += len(members) * (1 if len(own) < 3 else len(series))
    for members, own, zone, step, is_inferred in found:
        if is_inferred and usual and (len(own) < 3 or not (step and _fits(own, step, zone))):
            common = usual.most_common(1)[0][0]
            step = common if len(own) and _fits(own, common, zone) else step
        if is_inferred and step and zone != "UTC" and len(own) and not _fits(own, step, zone):
            zone = "UTC" if _fits(own, step, "UTC") else zone  # UTC's days, shown in a zone.
        start = _start(own, step, zone) if step and len(own) else None
        for at in members:
            series[at].step, series[at].start, series[at].timezone = step, start, zone


def _of_each(chosen: Ints, of: Ints, times: Ints, count: int) -> list[Ints]:
    """Return the distinct times of each of the chosen series, which ascend."""
    rows = np.flatnonzero((scattered(chosen, count) >= 0).take(of))
    rows = rows[stable_order(of[rows])]
    return list(map(np.unique, np.split(times[rows], of[rows].searchsorted(chosen[1:]))))


def _step(times: Ints, zone: str, *, numbered: bool) -> Step | None:
    """Return the step that suits most of some ascending times."""
    if len(times) < 2:
        return Step("number", 1) if numbered else None
    if numbered:
        return _of_unit("number", times)
    gap = _usual_gap(times)
    if gap < DAY - HOUR or (gap + HOUR) % DAY > 2 * HOUR:
        return _of_unit("second", (times - times[0]) // SECOND)
    days = to_local(times, zone) // DAY
    if gap >= 28 * DAY - HOUR and any(
        2 * np.bincount(day).max() > len(day) for day in days_of_month(days)
    ):
        return _of_unit("month", units_of(days, "month"))
    step = _of_unit("day", days)
    if step == Step("day", 1) and np.ptp(days) >= TWO_WEEKS and ((days + 3) % 7 < 5).all():
        return Step("weekday", 1)
    return step


def _of_unit(unit: Unit, units: Ints) -> Step | None:
    """Take the usual gap, or a smaller one if that is common and divides all the others."""
    units = units[opens_run(units)]
    if len(units) < 2:
        return None
    gaps = np.diff(units)
    smallest = int(np.gcd.reduce(gaps))
    is_common = np.count_nonzero(gaps == smallest) >= max(2, len(gaps) / 10)
    with suppress(ValueError):
        return Step.of(str(Step(unit, smallest if is_common else _usual_gap(units))))
    return None


def _usual_gap(times: Ints) -> int:
    return int(np.sort(np.diff(times))[(len(times) - 2) // 2])


def _start(times: Ints, step: Step, zone: str) -> int:
    """Choose a time whose grid holds the most others, so that an error names the odd one out."""
    tried = times[np.linspace(0, len(times) - 1, min(len(times), 5)).astype(int)].tolist()
    if step.unit == "month":  # Only a long month tells the 30th from the last day.
        day, or_last = days_of_month(to_local(times, zone) // DAY)
        tried.append(int(times[np.where(or_last == 31, 0, day).argmax()]))
    best, most = tried[0], 0
    for start in tried:
        if (held := _count_on(times, grid_through(step, start, zone))) > most:
            best, most = start, held
        if most == len(times):
            break
    return int(best)


def _fits(times: Ints, step: Step, zone: str) -> bool:
    return _count_on(times, grid_through(step, _start(times, step, zone), zone)) == len(times)


def _count_on(times: Ints, grid: Grid) -> int:
    return int(np.count_nonzero(grid.times(grid.positions(times)) == times))
