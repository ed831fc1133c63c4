"""A forecast of any form as the few numbers that can be drawn."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from baserate.model.documents import ForecastForm
from baserate.model.replies import EventReply
from baserate.scoring.forecasts import Form, Shape
from baserate.scoring.pairs import Block

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class Spread:
    """A numeric forecast at a glance. `outer` holds `level` of it, and `inner` the middle half."""

    median: float | None
    inner: tuple[float, float] | None
    outer: tuple[float, float]
    level: float


def spread(forecast: Mapping[str, Any]) -> Spread | None:
    """Read a numeric forecast of any form. Quantiles are shown as given, never interpolated."""
    if interval := forecast.get("interval"):
        return Spread(None, None, (interval["lower"], interval["upper"]), interval["level"])
    if "quantiles" in forecast:
        given = {float(level): value for level, value in forecast["quantiles"].items()}
    elif named := {k: forecast[k] for k in ("samples", "distribution", "point") if k in forecast}:
        form, numbers = ForecastForm.model_validate(named).pack({})
        row = np.sort(numbers) if form == Form.SAMPLES else np.array(numbers, dtype=float)
        with np.errstate(over="ignore"):
            values = Block(form, Shape("numeric"), row[None], np.zeros(1)).quantiles(LEVELS)[0]
        given = dict(zip(LEVELS, np.nan_to_num(values).tolist(), strict=True))
    else:
        return None
    low, high = (min(given, key=lambda level: abs(level - end)) for end in (0.05, 0.95))
    inner = (given[0.25], given[0.75]) if 0.25 in given and 0.75 in given else None
    return Spread(given.get(0.5), inner, (given[low], given[high]), high - low)


def followed_category(event: EventReply) -> str:
    """Name the category whose chance stands for a forecast: the outcome, or else the first."""
    return str(event["outcome"] or event["categories"][0]) if event["categories"] else "yes"


def central_value(event: EventReply, forecast: Mapping[str, Any]) -> float | None:
    """Return the chance of yes, the chance of the `followed_category`, or the median."""
    if event["kind"] == "numeric":
        found = spread(forecast)
        return found.median if found else None
    if "probabilities" in forecast:
        return float(forecast["probabilities"].get(followed_category(event), 0))
    if "answer" in forecast:
        stated, others = float(forecast["confidence"]), len(event["categories"] or ()) - 1
        return stated if forecast["answer"] == followed_category(event) else (1 - stated) / others
    return forecast.get("probability")
