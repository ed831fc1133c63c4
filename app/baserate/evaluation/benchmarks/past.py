"""Which outcomes the entrants could have known when they forecast each event."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from baserate.evaluation.selection.season import Season
from baserate.evaluation.selection.state import State
from baserate.model.times import NEVER
from baserate.scoring.arrays import Bools, Ints, scattered, stable_order
from baserate.scoring.keys import ranked

# Events learn from their class, or from all that have the same possible outcomes.
Grouping = Literal["class", "outcomes"]


@dataclass(frozen=True)
class Past:
    """The event `events[i]` may learn from `known[first[i]:end[i]]`, less those of its cluster.

    Both hold event keys. `known` is in order of class, and then of when the outcome became known.
    """

    state: State
    events: Ints
    known: Ints
    first: Ints
    end: Ints

    @classmethod
    def of(
        cls,
        state: State,
        members: Ints,
        known_at: Ints,
        events: Ints,
        until: Ints,
        by: Grouping = "class",
    ) -> "Past":
        """Let each event learn from the `members` of its class that were known by its `until`."""
        class_ = state.columns[by]
        times, rank = ranked(np.concatenate([known_at[members], until]))
        place = class_[members] * len(times) + rank[: len(members)]
        order = np.argsort(state.columns["shuffle"][members], kind="stable")
        order = order[stable_order(place[order])]
        start = class_[events] * len(times)
        first = np.searchsorted(place[order], start)
        end = np.searchsorted(place[order], start + rank[len(members) :], side="right")
        return cls(state, events, members[order], first, end)

    @property
    def is_clustered(self) -> bool:
        columns = self.state.columns
        return bool((columns["cluster"] != columns["shuffle"]).any())

    @property
    def knows_itself(self) -> Bools:
        """Mark the events that lie in their own range, which is all of a cluster of one."""
        place = scattered(self.known, self.state.size)[self.events]
        within: Bools = (self.first <= place) & (place < self.end)
        return within

    @cached_property
    def by_cluster(self) -> Ints:
        """The positions in `known`, in order of cluster."""
        return stable_order(self.state.cluster[self.known])

    def own_cluster(self, first: Ints) -> tuple[Ints, Ints]:
        """Return the range of `by_cluster` that holds each event's own cluster, from `first` on."""
        cluster, size = self.state.cluster, len(self.known)
        places = cluster[self.known[self.by_cluster]] * size + self.by_cluster
        start = cluster[self.events] * size
        return places.searchsorted(start + first), places.searchsorted(start + self.end)


def pasts(season: Season, members: Ints, events: Ints) -> Iterator[Past]:
    """Yield the past of the live events, and that of the imported ones.

    A live event learns only from outcomes that the service held, so a late import changes nothing.
    """
    state = season.state
    live = state.columns["live"][events]
    for some, known_at in ((events[live], state.stored_at), (events[~live], state.known_at)):
        if len(some):
            yield Past.of(state, members, known_at, some, _until(season, some))


def _until(season: Season, events: Ints) -> Ints:
    """Return the last moment at which an outcome could have helped to forecast each event."""
    state, clock = season.state, season.clock
    known_at = state.known_at[events]
    # Outcomes published with the event's own came too late, unless the file gave no times at all.
    until = np.minimum(state.cutoff[events], np.where(state.untimed[events], NEVER, known_at - 1))
    live = state.columns["live"][events]
    until = np.minimum(until, np.where(live, state.columns["open_until"][events], NEVER))
    # Averaged over time, the stand-in is scored from the opening on.
    return np.minimum(until, np.where(clock.averaged[events], clock.opens[events], NEVER))
