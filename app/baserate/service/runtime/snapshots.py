"""Each worker's snapshots, brought up to the database's revision before every read."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from baserate import stopping
from baserate.evaluation.selection.season import Season
from baserate.model.parameters import Scope
from baserate.model.snapshot import Snapshot
from baserate.model.times import present
from baserate.service.runtime.access import Access, no_tournament
from baserate.service.runtime.context import Service
from baserate.store import entrants, events, observations, packs, resolutions, series, tournaments

T = TypeVar("T")


@dataclass(frozen=True)
class View:
    """A tournament as one caller may see it, with every acknowledged write."""

    service: Service
    access: Access
    snapshot: Snapshot

    @cached_property
    def secret(self) -> frozenset[int]:
        """The keys of the snapshot's events whose forecasts the caller may not see."""
        hidden = [] if self.access.organises else self.snapshot.secret(present()).tolist()
        return frozenset(hidden)

    def season(self, scope: Scope) -> Season:
        return Season.of(self.snapshot, scope, self.secret)

    def cached(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """Compute once for this revision and `key`, and keep the result while there is room."""
        return self.service.results.fetch(self._key(key), compute, size)

    def held(self, key: Hashable) -> Any:
        """Return what is `cached` under this key, or None."""
        return self.service.results.get(self._key(key))

    def _key(self, key: Hashable) -> Hashable:
        # Forecasts stop being secret as time passes, without a new revision.
        return self.snapshot.tournament.nonce, self.access.organises, len(self.secret), key

    def queued(self, compute: Callable[[], T]) -> T:
        """Run a heavy computation in a queue slot. It must not wait for a `cached` one."""
        with self.service.queue.slot():
            return compute()


def view(service: Service, access: Access) -> View:
    """Return the tournament as it stood when the caller was let in, or later."""
    if held := held_view(service, access):
        return held
    # Callers that saw the same nonce share one refresh, which began after that revision.
    snapshot = service.snapshots.once(access.tournament.nonce, lambda: _refresh(service, access))
    return View(service, access, snapshot)


def held_view(service: Service, access: Access) -> View | None:
    """Return the view if this worker's snapshot is up to date. It never waits."""
    snapshot: Snapshot | None = service.snapshots.get(access.tournament.key)
    is_current = snapshot and snapshot.tournament.nonce == access.tournament.nonce
    return View(service, access, snapshot) if snapshot and is_current else None


def _refresh(service: Service, access: Access) -> Snapshot:
    key = access.tournament.key
    # A load is finished even if its caller goes, since every later read needs it.
    with service.queue.slot(), stopping.when(lambda: False):
        old: Snapshot | None = service.snapshots.get(key)
        with service.database.read() as connection:
            tournament = tournaments.get(connection, key)
            if tournament is None or tournament.id != access.tournament.id:
                raise no_tournament(access.tournament.id)
            if old is None or not tournaments.is_ancestor(connection, old.tournament):
                old, since = Snapshot(tournament), 0
            else:
                since = old.tournament.revision
            roster = entrants.page(connection, key) if tournament.roster > since else None
            touched = events.stamped_since(connection, key, since)
            record = resolutions.load(connection, key, touched)
            history = packs.load(connection, key, touched)
            if len(old.catalogue) or series.count(connection, key):
                changed = series.stamped_since(connection, key, since)
                old = old.with_series(changed, observations.since(connection, key, since))
        snapshot = old.updated(tournament, roster, touched, record, history)
    service.snapshots.put(key, snapshot, snapshot.bytes)
    return snapshot
