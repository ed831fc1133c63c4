"""Resolutions as columns: those that an organiser asks for, and the record of those made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from baserate.errors import Location
from baserate.model.events import ACTIONS, Action
from baserate.model.fields import defined
from baserate.model.history import Signed
from baserate.scoring.arrays import Floats, Ints, Rows


@dataclass(frozen=True)
class PendingResolutions:
    """Row i asks for `action[i]` on the row `event[i]` of some events, at `location(i)`.

    An `outcome` is as it is stored, and NaN unless the action resolves. `resolved_at` is UNTIMED
    where none was given. `reason` is a position in `reasons`.
    """

    event: Ints
    action: Ints
    outcome: Floats
    resolved_at: Ints
    reason: Ints
    reasons: Sequence[str | None]
    location: Callable[[int], Location]

    @classmethod
    def empty(cls) -> "PendingResolutions":
        none = np.zeros(0, dtype=np.int64)
        return cls(none, none, np.zeros(0), none, none, [], lambda row: "")

    def __len__(self) -> int:
        return len(self.event)

    def moved(self, rows: Ints) -> "PendingResolutions":
        """Follow each event to the row `rows[event]`. Leave out those whose row is −1."""
        event = rows[self.event]
        if (event >= 0).all():
            return replace(self, event=event)
        kept = np.flatnonzero(event >= 0)
        return PendingResolutions(
            event[kept],
            self.action[kept],
            self.outcome[kept],
            self.resolved_at[kept],
            self.reason[kept],
            self.reasons,
            lambda row: self.location(int(kept[row])),
        )


@dataclass(slots=True)
class Resolution:
    """One entry in an event's record of outcomes. `event` is the event's key."""

    event: int
    action: Action
    outcome: float | None
    resolved_at: int
    received_at: int
    author: str
    reason: str | None


@dataclass(frozen=True)
class Resolutions:
    """The fields of `Resolution`, a column each. Each event's are in the order of their making."""

    event: Ints
    action: Ints
    outcome: Floats
    resolved_at: Ints
    signed: Signed

    @classmethod
    def of(cls, entries: Sequence[Resolution]) -> "Resolutions":
        codes: dict[tuple[str, str | None], int] = {}
        by = [codes.setdefault((each.author, each.reason), len(codes)) for each in entries]
        return cls(
            np.array([each.event for each in entries], np.int64),
            np.array([ACTIONS.index(each.action) for each in entries], np.int64),
            np.array([each.outcome for each in entries], np.float64),
            np.array([each.resolved_at for each in entries], np.int64),
            Signed(
                np.array([each.received_at for each in entries], np.int64),
                np.array(by, int),
                list(codes),
            ),
        )

    @classmethod
    def join(cls, parts: Sequence["Resolutions"]) -> "Resolutions":
        parts = [part for part in parts if len(part)]
        if len(parts) <= 1:
            return parts[0] if parts else cls.of([])
        columns = zip(*((p.event, p.action, p.outcome, p.resolved_at) for p in parts), strict=True)
        event, action, outcome, resolved_at = map(np.concatenate, columns)
        return cls(event, action, outcome, resolved_at, Signed.join([p.signed for p in parts]))

    def __len__(self) -> int:
        return len(self.event)

    def __getitem__(self, rows: Rows) -> "Resolutions":
        columns = self.event[rows], self.action[rows], self.outcome[rows], self.resolved_at[rows]
        return Resolutions(*columns, self.signed[rows])

    def entries(self) -> list[Resolution]:
        signed = self.signed
        columns = (
            self.event,
            self.action,
            self.outcome,
            self.resolved_at,
            signed.received_at,
            signed.by,
        )
        return [
            Resolution(
                event, ACTIONS[action], defined(outcome), at, received_at, *signed.signatures[by]
            )
            for event, action, outcome, at, received_at, by in zip(
                *(each.tolist() for each in columns), strict=True
            )
        ]
