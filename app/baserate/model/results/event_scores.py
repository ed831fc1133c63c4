"""An entrant's score on one event, with what lies behind it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from baserate.model.events import Outcome
from baserate.model.fields import Score

ScoreStatus = Literal["scored", "skipped", "late", "withdrawn", "annulled"]
Document = dict[str, Any] | None


@dataclass(frozen=True)
class Span:
    """A stretch of an event's open time. It adds `share × score` to the event's score."""

    start: datetime
    end: datetime
    share: float
    forecast: Document
    stand_in: bool
    score: Score


@dataclass(frozen=True)
class EventScore:
    """What one entrant got on one event.

    Unless it is `scored`, `score` is `stand_in_score`, which is what `ranking=base_rate` counts for
    a skip, or null if the event is not on the board. `forecast` is the last one, as the rule reads
    it. `backdated` says that an import added one after the live entrants' chance had passed.
    """

    entrant: str
    event: str
    status: ScoreStatus
    score: Score
    forecast: Document
    made_at: datetime | None
    outcome: Outcome | None
    stand_in: Document
    stand_in_score: Score
    weight: float
    cutoff: datetime
    spans: list[Span] | None
    note: str | None
    backdated: bool

    def numbers(self) -> int:
        """Count roughly the numbers that it holds."""
        documents = (self.forecast, self.stand_in, *(each.forecast for each in self.spans or ()))
        parts = (part for document in documents if document for part in document.values())
        return sum(len(part) if isinstance(part, dict | list) else 1 for part in parts) + (
            10 * len(self.spans or ())
        )
