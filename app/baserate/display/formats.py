"""Numbers, times, outcomes and forecasts as people read them."""

import math
from collections.abc import Iterable, Mapping
from datetime import datetime
from statistics import median_low
from typing import Any

from baserate.model.events import Outcome
from baserate.wording import counted

NOTHING = "–"


def typical(values: Iterable[float | None]) -> float | None:
    """Return a middling size, for a column of numbers to share its decimals by."""
    sizes = [abs(value) for value in values if value and math.isfinite(value)]
    return median_low(sizes) if sizes else None


def number(value: float | None, like: float | None = None) -> str:
    """Write four significant digits, or as many decimals as `like` would have."""
    if value is None:
        return NOTHING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    size = abs(like if like and math.isfinite(like) else value)
    if abs(value) >= 1e12 or 0 < size < 1e-6:
        return f"{value:.4g}".replace("-", "−")
    decimals = max(0, 3 - math.floor(math.log10(size))) if size else 0
    if size < 0.1:
        decimals = max(0, decimals - 1)
    return f"{value:z,.{decimals}f}".replace("-", "−")


def plain(value: float) -> str:
    """Write a number that somebody gave, without padding it with zeros."""
    return f"{value:z,.12g}".replace("-", "−")


def percent(share: float | None) -> str:
    """Write a share, never rounding it to none or all."""
    if share is None or not math.isfinite(share):
        return NOTHING
    if 1e-12 < share < 0.001 or 0.999 < share < 1 - 1e-12:
        return "<0.1%" if share < 0.5 else ">99.9%"
    near_an_end = 0.001 <= share < 0.01 or 0.99 < share <= 0.999
    return f"{share:z,.{int(near_an_end)}%}".replace("-", "−")


def ordinal(rank: int) -> str:
    ending = "th" if 10 < rank % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    return f"{rank:,}{ending}"


def spaced(event: str) -> str:
    """Set apart the columns that an import joined into an event's id."""
    return event.replace("|", " · ")


def moment(time: datetime | None) -> str:
    return NOTHING if time is None else f"{time.day} {time:%b %Y, %H:%M} UTC"


def outcome(value: Outcome | None) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return NOTHING if value is None else value if isinstance(value, str) else plain(value)


def forecast(document: Mapping[str, Any] | None) -> str:
    """Sum up a forecast of any form in a few words."""
    match document:
        case {"probability": p}:
            return percent(p)
        case {"probabilities": chances}:
            likeliest = sorted(chances, key=chances.get, reverse=True)
            named = ", ".join(f"{name} {percent(chances[name])}" for name in likeliest[:3])
            return named + (", …" if len(chances) > 3 else "")
        case {"answer": answer, "confidence": p}:
            return f"{answer} {percent(p)}"
        case {"quantiles": {"0.5": median}}:
            return f"median {number(median)}"
        case {"quantiles": quantiles}:
            levels = sorted(quantiles, key=float)
            ends = dict.fromkeys([levels[0], levels[-1]])
            return " to ".join(f"{number(quantiles[at])} ({percent(float(at))})" for at in ends)
        case {"interval": {"lower": lower, "upper": upper, "level": level}}:
            return f"{number(lower)} to {number(upper)} ({percent(level)} sure)"
        case {"samples": samples}:
            return counted(len(samples), "sample")
        case {"distribution": given}:
            listed = ", ".join(f"{name} {plain(given[name])}" for name in given if name != "family")
            return f"{given['family']} ({listed})"
        case {"point": point}:
            return plain(point)
        case {"withdraw": True}:
            return "withdrawn"
    return NOTHING
