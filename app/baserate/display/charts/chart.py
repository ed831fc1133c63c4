"""What a chart is made of. Places are percentages, so it fits any width and its text stays put."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, Self

from baserate.display.formats import plain
from baserate.model.times import to_datetime

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]

LONGEST_LABEL = 26
# As many as the style sheet can tell apart.
MOST_LINES = 8
DAY = 86_400
# Seconds between ticks, up to where months take over.
TIME_STEPS = (1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, DAY, 2 * DAY, 7 * DAY, 14 * DAY)


@dataclass(frozen=True)
class Axis:
    """Runs from `start` to `end`, which may be the smaller."""

    title: str
    start: float
    end: float
    ticks: Sequence[tuple[float, str]] = ()

    @classmethod
    def over(
        cls,
        title: str,
        values: Iterable[float | None],
        label: Callable[[float], str] = plain,
        *,
        snug: bool = False,
    ) -> Self:
        """Span the finite values, between round numbers. If `snug`, end at the greatest."""
        finite = [value for value in values if value is not None and math.isfinite(value)]
        low, high = min(finite, default=0), max(finite, default=1)
        if high - low <= max(1e-9 * abs(high), 1e-200):
            high = low + (abs(low) / 10 if abs(low) > 1e-200 else 1)
        step = round_step((high - low) / 5)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        end = high if snug else last * step
        places = [at * step for at in range(first, last + 1) if at * step <= end]
        return cls(title, first * step, end, [(place, label(place)) for place in places])

    @classmethod
    def of_shares(cls, title: str) -> Self:
        return cls(title, 0, 1, [(at / 4, f"{25 * at}%") for at in range(5)])

    @classmethod
    def of_times(cls, title: str, times: Sequence[datetime]) -> Self:
        """Span some times, which are then placed by their timestamps."""
        start = min(times)
        span = max((max(times) - start).total_seconds(), 3)
        return cls(title, start.timestamp(), start.timestamp() + span, _time_ticks(start, span))

    def padded(self, before: float, after: float) -> Self:
        """Leave room at the ends, as shares of the span."""
        span = self.end - self.start
        return replace(self, start=self.start - before * span, end=self.end + after * span)

    def crowds(self, tick: int) -> bool:
        """Say whether a tick's label must go, for the others to fit on a phone."""
        return tick % 2 == 1 and len(self.ticks) * max(len(text) for _, text in self.ticks) > 30

    def at(self, value: float) -> float:
        """Return how far along a value lies, from 0 to 100. One outside lies on the edge."""
        return round(min(max(100 * (value - self.start) / (self.end - self.start), 0), 100), 2)


@dataclass(frozen=True)
class Trace:
    """A line, or an area if it is `closed`. One with a `name` is in the legend."""

    points: Sequence[Point]
    style: str
    name: str = ""
    closed: bool = False


@dataclass(frozen=True)
class Dot:
    point: Point
    style: str
    title: str
    text: str = ""


@dataclass(frozen=True)
class Label:
    """Text that is `dx` and `dy` pixels away from a point."""

    point: Point
    text: str
    style: str = ""
    anchor: Anchor = "start"
    dx: float = 0
    dy: float = 0


@dataclass(frozen=True)
class Chart:
    """`summary` is what a screen reader says in its place."""

    summary: str
    x: Axis
    y: Axis
    traces: list[Trace] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    style: str = ""

    def place(self, point: Point) -> Point:
        return self.x.at(point[0]), round(100 - self.y.at(point[1]), 2)

    def path(self, trace: Trace) -> str:
        places = dict(enumerate(map(self.place, trace.points)))
        steps = [f"{x:g},{y:g}" for at, (x, y) in places.items() if (x, y) != places.get(at - 1)]
        return f"M{' '.join(steps)}{'Z' if trace.closed else 'h0'}" if steps else ""


def usual_range(values: Iterable[float | None]) -> tuple[float, float]:
    """Return the least and greatest values, leaving out a few that would squash all the others."""
    finite = sorted(value for value in values if value is not None and math.isfinite(value))
    if len(finite) >= 12:
        low, high = finite[len(finite) // 10], finite[-1 - len(finite) // 10]
        if reach := high - low:
            finite = [value for value in finite if low - reach <= value <= high + reach]
    return min(finite, default=0), max(finite, default=0)


def round_step(least: float) -> float:
    """Return the first of 1, 2 and 5 times a power of ten that is no smaller than `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * each for each in (1, 2, 5, 10) if power * each >= least * (1 - 1e-9))


def _time_ticks(start: datetime, span: float) -> list[tuple[float, str]]:
    """Return up to five ticks, on round times or on the first days of months."""
    begin = start.timestamp()
    if step := next((step for step in TIME_STEPS if span / step < 5), None):
        pattern = "%d %b" if step >= DAY else "%H:%M" if step >= 60 else "%H:%M:%S"
        steps = range(math.ceil(begin / step), math.floor((begin + span) / step) + 1)
        return [(at * step, f"{to_datetime(at * step * 10**6):{pattern}}") for at in steps]
    apart = span / (30 * DAY) / 4.5
    months = next((n for n in (1, 2, 3, 6) if n >= apart), 12 * math.ceil(apart / 12))
    first = (12 * start.year + start.month - 1) // months * months
    ticks = []
    for month in range(max(first, 12), min(first + 7 * months, 12 * 10_000), months):
        time = datetime(month // 12, month % 12 + 1, 1, tzinfo=start.tzinfo)
        if 0 <= time.timestamp() - begin <= span:
            ticks.append((time.timestamp(), f"{time:%Y}" if months >= 12 else f"{time:%b %Y}"))
    return ticks


def bar(left: float, right: float, height: float) -> Trace:
    return Trace([(left, 0), (left, height), (right, height), (right, 0)], "bar", closed=True)


def short(text: str) -> str:
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"
