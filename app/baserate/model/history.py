"""Forecasts with their authors and times."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from baserate.scoring import parallel
from baserate.scoring.arrays import (
    Bools,
    Ints,
    Rows,
    bounds_of,
    in_order,
    opens_run,
    spliced,
    stable_order,
    taken,
)
from baserate.scoring.forecasts import Forecasts


@dataclass(frozen=True)
class Signed:
    """When and by whom rows were stored. Row i's author and reason are `signatures[by[i]]`."""

    received_at: Ints
    by: Ints
    signatures: Sequence[tuple[str, str | None]]

    @classmethod
    def join(cls, parts: Sequence["Signed"]) -> "Signed":
        codes: dict[tuple[str, str | None], int] = {}
        by = [
            np.array([codes.setdefault(each, len(codes)) for each in part.signatures], int)[part.by]
            for part in parts
        ]
        received_at = np.concatenate([part.received_at for part in parts])
        return cls(received_at, np.concatenate(by), list(codes))

    def __getitem__(self, rows: Rows) -> "Signed":
        return Signed(self.received_at[rows], self.by[rows], self.signatures)


@dataclass(frozen=True)
class History:
    """`entrant` and `event` are keys. `made_at` is UNTIMED where an import gave no time.

    Of one entrant's forecasts on one event with equal `made_at`, the later row stands.
    """

    entrant: Ints
    event: Ints
    made_at: Ints
    received_at: Ints
    forecasts: Forecasts

    @classmethod
    def empty(cls) -> "History":
        none = np.zeros(0, dtype=np.int64)
        return cls(none.astype(np.int32), none, none, none, Forecasts.of([]))

    @classmethod
    def join(cls, parts: Sequence["History"]) -> "History":
        parts = [part for part in parts if len(part)]
        if len(parts) <= 1:
            return parts[0] if parts else cls.empty()
        return cls(
            np.concatenate([part.entrant for part in parts]),
            np.concatenate([part.event for part in parts]),
            np.concatenate([part.made_at for part in parts]),
            np.concatenate([part.received_at for part in parts]),
            Forecasts.join([part.forecasts for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.event)

    def __getitem__(self, rows: Rows) -> "History":
        return History(
            self.entrant[rows],
            self.event[rows],
            self.made_at[rows],
            self.received_at[rows],
            self.forecasts[rows],
        )

    @property
    def live(self) -> Bools:
        """Mark the forecasts that the service's own clock stamped, rather than an import."""
        stamped: Bools = self.made_at == self.received_at
        return stamped

    def by_entrant(self) -> "History":
        """Sort by entrant, then event, then time."""
        if in_order(self.entrant, self.event, self.made_at):
            return self
        order, own = stable_order(self.entrant, self.event, self.made_at), self.forecasts
        entrant, event, made_at, received_at = (taken(each, order) for each in self._columns)
        form, width = taken(own.form, order), taken(own.width, order)
        forecasts = Forecasts(form, own.start.take(order), width, own.values)
        return History(entrant, event, made_at, received_at, forecasts)

    def merged(self, other: "History") -> "History":
        """Merge two histories that are sorted by entrant and share no event."""
        if not len(self) or not len(other):
            return self if len(self) else other
        cuts = np.empty(len(other), dtype=np.intp)
        for start, end in pairwise(bounds_of(opens_run(other.entrant)).tolist()):
            first, last = self.entrant.searchsorted(
                other.entrant[start] + np.arange(2, dtype=self.entrant.dtype)
            )
            cuts[start:end] = first + self.event[first:last].searchsorted(other.event[start:end])
        (entrant, event, made_at, received_at), forecasts = parallel.together(
            lambda: [
                spliced(*pair, cuts) for pair in zip(self._columns, other._columns, strict=True)
            ],
            lambda: self.forecasts.spliced(other.forecasts, cuts),
            size=len(self),
        )
        return History(entrant, event, made_at, received_at, forecasts)

    @property
    def _columns(self) -> tuple[Ints, ...]:
        return self.entrant, self.event, self.made_at, self.received_at
