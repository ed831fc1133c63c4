"""The common form that JSON bodies and files are converted to before they are checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from baserate.errors import Location, ProblemList
from baserate.model.events import Event, PendingResolution
from baserate.scoring.arrays import Ints
from baserate.scoring.forecasts import Forecasts

Part = Literal["entrant", "event", "forecast", "made_at"]


@dataclass(frozen=True)
class Batch:
    """Forecasts as they arrived, in that order, not yet checked.

    `entrant` and `event` are positions in `entrants` and `events`, which hold distinct ids. A
    category in a forecast is a position in `labels`. Levels and categories may come in any order,
    and levels unrounded. `made_at` is UNTIMED where no time was given. `location(row, part)` says
    where the request holds that part of that forecast.
    """

    entrants: Sequence[str]
    events: Sequence[str]
    entrant: Ints
    event: Ints
    made_at: Ints
    forecasts: Forecasts
    location: Callable[[int, Part], Location]
    labels: Sequence[str] = ()

    @classmethod
    def empty(cls) -> "Batch":
        none = np.zeros(0, dtype=np.int64)
        return cls([], [], none, none, none, Forecasts.of([]), lambda row, part: "")

    def __len__(self) -> int:
        return len(self.forecasts)


@dataclass(frozen=True)
class Upload:
    """The events, forecasts and outcomes read from a file.

    `events` holds what the file states about each event that it names, new or not, once each and
    in order of first mention. `location(i)` is where it first names `events[i]`. `resolutions`
    holds at most one outcome or annulment for each event. `problems` lists the rows left out.
    """

    events: Sequence[Event]
    location: Callable[[int], Location]
    batch: Batch
    resolutions: Sequence[PendingResolution]
    problems: ProblemList
    notes: list[str] = field(default_factory=list)
