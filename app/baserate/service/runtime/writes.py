"""Locking, revisions and idempotency. Writes to a tournament go through `write` or `submit`.

Locks are taken in one order: the idempotency key, the tournament, entrants, events.
"""

import json
from collections.abc import Callable
from typing import Any, TypeVar, cast

from pydantic_core import to_json

from baserate.errors import Invalid, ProblemList
from baserate.model.replies import Receipt
from baserate.model.times import to_datetime
from baserate.model.tournament import Tournament
from baserate.service.runtime.access import Access, Caller, digest, no_tournament, recheck
from baserate.service.runtime.context import Service
from baserate.store import idempotency, tournaments
from baserate.store.database import Connection, now

# A reply is plain data, so that its stored JSON can stand in for it.
Reply = TypeVar("Reply")


class Write:
    """One transaction on one tournament."""

    def __init__(self, connection: Connection, tournament: Tournament, author: str) -> None:
        self.connection, self.tournament, self.author = connection, tournament, author
        self.key = tournament.key
        self._advanced = False
        self._now: int | None = None

    @property
    def now(self) -> int:
        """The time of this write. Read it only after locking, so times follow the lock order."""
        if self._now is None:
            self._now = now(self.connection)
        return self._now

    def advance(self) -> int:
        """Raise the tournament's revision, once, and return it."""
        if not self._advanced:
            self.tournament = tournaments.advance(self.connection, self.tournament)
            self._advanced = True
        return self.tournament.revision

    def change(self, **changes: Any) -> None:
        self.advance()
        self.tournament = tournaments.change(self.connection, self.tournament, **changes)

    def receipt(self, created: int, unchanged: int, problems: ProblemList) -> Receipt:
        return {
            "created": created,
            "unchanged": unchanged,
            "received_at": to_datetime(self.now),
            "skipped": problems.listed,
        }


def write(service: Service, access: Access, work: Callable[[Write], Reply]) -> Reply:
    """Run `work` with the tournament locked."""
    recheck(service, access)
    key = access.tournament.key
    with service.database.write(key) as connection:
        return once(connection, access.caller, key, lambda: work(_locked(connection, access)))


def submit(service: Service, access: Access, work: Callable[[Write], Reply]) -> Reply:
    """Run a live submission, which touches only open events and so needs no new revision.

    The exception is a tournament's first forecast, which sets its board's default rule.
    """
    recheck(service, access)

    def run(connection: Connection) -> Reply:
        if access.tournament.first_rule is None:
            return work(_locked(connection, access))
        return work(Write(connection, access.tournament, access.author))

    caller, key = access.caller, access.tournament.key
    return service.database.write_together(
        lambda connection: once(connection, caller, key, lambda: run(connection)), key
    )


def once(
    connection: Connection, caller: Caller, tournament: int, work: Callable[[], Reply]
) -> Reply:
    """Run `work`, or replay its first reply if the caller has used this idempotency key."""
    if caller.idempotency_key is None:
        return work()
    key = digest(f"{caller.token}\n{caller.idempotency_key}")
    fingerprint = caller.fingerprint.hexdigest()
    if first := idempotency.claim(connection, key):
        if first[0] != fingerprint:
            raise Invalid.at("Idempotency-Key", "this key was already used for another request")
        return cast(Reply, json.loads(first[1]))
    reply = work()
    stored = to_json(_without_secrets(reply), inf_nan_mode="constants").decode()
    idempotency.add(connection, key, tournament, fingerprint, stored, now(connection))
    return reply


def _locked(connection: Connection, access: Access) -> Write:
    tournament = tournaments.get(connection, access.tournament.key, lock=True)
    if tournament is None:
        raise no_tournament(access.tournament.id)
    return Write(connection, tournament, access.author)


def _without_secrets(reply: Any) -> Any:
    if isinstance(reply, dict) and "token" in reply:
        return reply | {"token": None}
    return reply
