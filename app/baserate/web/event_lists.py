"""The pages' lists of a tournament's events, which may be far too many to describe each."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from baserate.intake.events import event_replies
from baserate.model.event_table import Events
from baserate.model.events import EVENT_STATUSES, Status
from baserate.model.replies import EventReply
from baserate.model.series import Catalogue
from baserate.model.times import NEVER
from baserate.scoring.arrays import Bools, Ints
from baserate.service import events
from baserate.service.runtime.snapshots import View

EVENT_BYTES = 300


@dataclass(frozen=True)
class EventList:
    """Some `rows` of the events. Only a slice of them is ever described."""

    events: Events
    catalogue: Catalogue
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> list[EventReply]:
        return event_replies(self.events.take(self.rows[part]), self.catalogue)

    def where(self, marks: Bools) -> "EventList":
        return replace(self, rows=self.rows[marks[self.rows]])

    def with_status(self, *statuses: Status) -> "EventList":
        return self.where(np.isin(self.events["status"], list(map(EVENT_STATUSES.index, statuses))))

    def with_id(self, id: str) -> "EventList":
        return self.where((self.events.ids == id).to_numpy())

    def searched(self, text: str) -> "EventList":
        """Keep the events with this text, in any letter case, in their id, title or own tags."""
        if not (sought := text.strip().lower()):
            return self

        def holds(texts: pl.Series) -> Bools:
            return (
                texts.str.to_lowercase()
                .str.contains(sought, literal=True)
                .fill_null(False)
                .to_numpy()
            )

        found, tags = (
            holds(self.events.ids) | holds(self.events.text("title")),
            self.events.tag_table,
        )
        found[tags["row"].to_numpy()[holds(tags["value"])]] = True
        return self.where(found)

    def backwards(self) -> "EventList":
        return replace(self, rows=self.rows[::-1])

    def last_resolved_first(self) -> "EventList":
        rows = self.rows[::-1]
        return replace(
            self, rows=rows[np.argsort(-self.events["resolved_at"][rows], kind="stable")]
        )


def every_event(view: View) -> EventList:
    """Return the tournament's events in order of cut-off, those without one last."""

    def compute() -> EventList:
        found, catalogue = events.every(view.service, view.access)
        later = np.where(found.cutoff == NEVER, found["created_at"], 0)
        order = pl.DataFrame({"cutoff": found.cutoff, "later": later, "id": found.ids}).select(
            pl.arg_sort_by("cutoff", "later", "id")
        )
        return EventList(found, catalogue, order.to_series().to_numpy())

    return view.cached(
        "events", lambda: view.queued(compute), lambda cached: EVENT_BYTES * (len(cached) + 1)
    )
