"""The common form that JSON bodies and files are converted to before they are checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from baserate.errors import Location, ProblemList
from baserate.model.resolutions import PendingResolutions
from baserate.model.series import StatedSeries
from baserate.scoring.arrays import Bools, Ints, scattered
from baserate.scoring.forecasts import Forecasts

if TYPE_CHECKING:  # The client starts sooner without polars.
    import polars as pl

    from baserate.model.event_table import Events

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
    events: "Sequence[str] | pl.Series"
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
    in order of first mention. They are the batch's events too, and `location(i)` is where the file
    first names the i-th. `resolutions` holds at most one outcome or annulment for each. `problems`
    lists the rows left out.

    An event of a series may have no id yet, and only one of `origin` and `horizon`, or neither.
    """

    events: "Events"
    location: Callable[[int], Location]
    batch: Batch
    resolutions: PendingResolutions
    problems: ProblemList
    notes: list[str] = field(default_factory=list)
    series: StatedSeries | None = None

    def only(self, kept: Bools) -> "Upload":
        """Leave out the other events, and all that is said of them."""
        if kept.all():
            return self
        rows = np.flatnonzero(kept)
        return self.regrouped(rows, scattered(rows, len(kept)))

    def regrouped(self, rows: Ints, moved: Ints) -> "Upload":
        """Keep the events `rows`. What was said of event i goes to `moved[i]`, or nowhere if −1."""
        events, batch = self.events.take(rows), self.batch
        event = moved[batch.event]
        said = np.flatnonzero(event >= 0)
        kept = replace(
            batch,
            events=events.ids,
            entrant=batch.entrant[said],
            event=event[said],
            made_at=batch.made_at[said],
            forecasts=batch.forecasts[said],
            location=lambda row, part: batch.location(int(said[row]), part),
        )
        return replace(
            self,
            events=events,
            location=lambda row: self.location(int(rows[row])),
            batch=kept,
            resolutions=self.resolutions.moved(moved),
        )
