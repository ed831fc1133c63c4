"""Forecasts with their authors and times."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from app.scoring import cores
from app.scoring.arrays import Ints, Rows, stable_order
from app.scoring.forms import Forecasts


@dataclass(frozen=True)
class Signed:
    """How forecasts were stored: row i's author and reason are `signatures[by[i]]`."""

    received_at: Ints
    by: Ints
    signatures: Sequence[tuple[str, str | None]]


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

    def by_entrant(self) -> "History":
        """Sort by entrant, then event, then time."""
        return self[stable_order(self.entrant, self.event, self.made_at)]

    def merged(self, other: "History") -> "History":
        """Merge two histories that are sorted by entrant and share no event."""
        if not len(self) or len(other) > len(self) // 100:
            return History.join([self, other]).by_entrant()
        first = np.searchsorted(self.entrant, other.entrant).tolist()
        last = np.searchsorted(self.entrant, other.entrant, side="right").tolist()
        cuts = [
            start + int(self.event[start:end].searchsorted(event))
            for start, end, event in zip(first, last, other.event.tolist(), strict=True)
        ]

        stretches = [slice(*ends) for ends in pairwise([0, *cuts, len(self)])]

        def spliced(mine: Ints, theirs: Ints) -> Ints:
            # Joining slices copies memory in bulk, several times faster than `np.insert`.
            pieces = [mine] * (2 * len(cuts) + 1)
            pieces[::2], pieces[1::2] = [mine[each] for each in stretches], theirs[:, None]
            return np.concatenate(pieces)

        old, new = self.forecasts, other.forecasts
        *columns, form, start, width, values = cores.together(
            lambda: spliced(self.entrant, other.entrant),
            lambda: spliced(self.event, other.event),
            lambda: spliced(self.made_at, other.made_at),
            lambda: spliced(self.received_at, other.received_at),
            lambda: spliced(old.form, new.form),
            lambda: spliced(old.start, new.start + len(old.values)),
            lambda: spliced(old.width, new.width),
            lambda: np.concatenate([old.values, new.values]),
            size=len(self),
        )
        entrant, event, made_at, received_at = columns
        return History(entrant, event, made_at, received_at, Forecasts(form, start, width, values))
