"""The times at which a series has values: its step, and the grid that the steps make."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from baserate.model.times import DAY, EARLIEST, LATEST, MICROSECOND, SECOND, to_datetime, to_text
from baserate.scoring.arrays import Ints
from baserate.scoring.keys import ranked

Unit = Literal["number", "second", "day", "weekday", "month"]
# Whole-number times lie within this, which leaves room for Unix times in milliseconds.
LARGEST_TIME = 4 * 10**12
NOT_A_STEP = (
    "must be an ISO 8601 duration of up to 100 years, such as PT1H, P1D, P1W or P3M; or weekday; "
    "or a whole number, where the times are whole numbers"
)
# A Monday and the first of a year, in days since 1970.
_USUAL_START = 11_323
_DURATION = re.compile(
    r"P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?",
    re.ASCII,
)
_MOST: dict[Unit, int] = {
    "number": LARGEST_TIME,
    "second": 36_525 * 86_400,
    "day": 36_525,
    "month": 1200,
}
_SIZES: dict[Unit, dict[str, int]] = {
    "number": {"{}": 1},
    "second": {"PT{}H": 3600, "PT{}M": 60, "PT{}S": 1},
    "day": {"P{}W": 7, "P{}D": 1},
    "weekday": {"weekday": 1},
    "month": {"P{}Y": 12, "P{}M": 1},
}


class Step(NamedTuple):
    """So many of a unit. Days and months are the calendar's, so their lengths vary.

    >>> Step.of("PT90M"), str(Step.of("P7D"))
    (Step(unit='second', size=5400), 'P1W')
    """

    unit: Unit
    size: int

    @classmethod
    def of(cls, text: str) -> "Step":
        """Read a step, or raise a ValueError."""
        text, step = text.strip().upper()[:40], cls("number", 0)
        if text == "WEEKDAY":
            return cls("weekday", 1)
        if text.isascii() and text.isdigit():
            step = cls("number", int(text))
        elif found := _DURATION.fullmatch(text):
            years, months, weeks, days, hours, minutes, seconds = map(int, found.groups("0"))
            months, days = 12 * years + months, 7 * weeks + days
            seconds += 3600 * hours + 60 * minutes
            if not months:
                step = cls("second", 86_400 * days + seconds) if seconds else cls("day", days)
            elif not days + seconds:
                step = cls("month", months)
        if not 0 < step.size <= _MOST[step.unit]:
            raise ValueError(NOT_A_STEP)
        return step

    def __str__(self) -> str:
        sizes = _SIZES[self.unit].items()
        return next(text.format(self.size // size) for text, size in sizes if not self.size % size)


class Grid(NamedTuple):
    """The time at position p is `phase + p × step.size` units after 1970 began, and `clock` later.

    Under a step of months it is on the `day` of the month, or on the last of a shorter one. Days
    and months are those of the `zone`. Series whose times coincide have equal grids.
    """

    step: Step
    phase: int
    clock: int = 0
    day: int = 1
    zone: str = "UTC"

    def times(self, positions: Ints) -> Ints:
        units = positions * self.step.size + self.phase
        if length := self._length:
            return units * length + self.clock
        units, which = ranked(units)
        if self.step.unit == "month":
            first, after = (_days_of_months(units + later) for later in (0, 1))
            units = np.minimum(first + self.day, after) - 1
        elif self.step.unit == "weekday":
            units = units // 5 * 7 + units % 5 - 3  # The year 1970 began on a Thursday.
        return from_local(units * DAY + self.clock, self.zone).take(which)

    def positions(self, times: Ints) -> Ints:
        """Return the position of each time, or else that of the last one on the grid before it."""
        if length := self._length:
            return (times - (self.phase * length + self.clock)) // (length * self.step.size)
        times, which = ranked(times)
        units = units_of(to_local(times, self.zone) // DAY, self.step.unit)
        positions = (units - self.phase) // self.step.size
        return (positions - (self.times(positions) > times)).take(which)

    def show(self, time: int) -> int | datetime:
        """Return a time as replies give it."""
        return time if self.step.unit == "number" else to_datetime(time)

    def text(self, time: int) -> str:
        """Write a time as events' ids and messages do: a bare date where that says it all."""
        if self.step.unit == "number":
            return str(time)
        local = time + _offset(time, self.zone, is_local=False)
        is_date = self.step.unit != "second" and not local % DAY and local >= EARLIEST
        return to_text(local)[:10] if is_date else to_text(time)

    @property
    def _length(self) -> int:
        """The length of a unit, or 0 if it varies."""
        return {"number": 1, "second": SECOND, "day": DAY * (self.zone == "UTC")}.get(
            self.step.unit, 0
        )


@lru_cache(maxsize=4096)
def grid_through(step: Step, start: int | None, zone: str) -> Grid:
    """Return the grid that has `start` on it. Without one, steps count from a round time."""
    if step.unit == "number":
        return Grid(step, (start or 0) % step.size)
    if start is None:
        start = int(from_local(np.array([_USUAL_START * DAY]), zone)[0])
    if step.unit == "second":
        return Grid(step, start // SECOND % step.size, start % SECOND)
    days, clock = np.divmod(to_local(np.array([start]), zone), DAY)
    day = int(days_of_month(days)[1][0]) if step.unit == "month" else 1
    return Grid(step, int(units_of(days, step.unit)[0]) % step.size, int(clock[0]), day, zone)


def units_of(days: Ints, unit: Unit) -> Ints:
    """Turn days since 1970 into months, weekdays or days. A weekend counts as its Friday."""
    if unit == "month":
        return days.astype("M8[D]").astype("M8[M]").astype(np.int64)
    if unit == "weekday":
        weeks, day = np.divmod(days + 3, 7)
        weekdays: Ints = 5 * weeks + np.minimum(day, 4)
        return weekdays
    return days


def days_of_month(days: Ints) -> tuple[Ints, Ints]:
    """Return each date's day of the month, and the same with 31 for every month's last day."""
    months = units_of(days, "month")
    day = days - _days_of_months(months) + 1
    return day, np.where(days + 1 == _days_of_months(months + 1), 31, day)


def _days_of_months(months: Ints) -> Ints:
    return months.astype("M8[M]").astype("M8[D]").astype(np.int64)


def to_local(times: Ints, zone: str) -> Ints:
    """Return what the zone's clocks show at these times."""
    if zone == "UTC":
        return times
    return times + np.array([_offset(t, zone, is_local=False) for t in times.tolist()], np.int64)


def from_local(shown: Ints, zone: str) -> Ints:
    """Return when the zone's clocks show these times: the first time, if they do so twice."""
    if zone == "UTC":
        return shown
    return shown - np.array([_offset(t, zone, is_local=True) for t in shown.tolist()], np.int64)


@lru_cache(maxsize=65_536)
def _offset(time: int, zone: str, *, is_local: bool) -> int:
    moment = to_datetime(min(max(time, EARLIEST + 2 * DAY), LATEST - 2 * DAY))
    there = moment.replace(tzinfo=ZoneInfo(zone)) if is_local else moment.astimezone(ZoneInfo(zone))
    return (there.utcoffset() or timedelta()) // MICROSECOND
