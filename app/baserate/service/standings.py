"""Freezing a board as permanent standings, and reading them back."""

import json
from dataclasses import replace
from datetime import datetime

from pydantic_core import to_json

from baserate.errors import Cause, Conflict, NotFound
from baserate.model.replies import Page, Paging, page_of
from baserate.model.requests import NewStandings
from baserate.model.results.board import Standings, StandingsEntry
from baserate.model.times import to_datetime
from baserate.service import boards
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.service.runtime.queue import PassOver
from baserate.service.runtime.snapshots import view
from baserate.store import standings

# About how long a row of a frozen board is.
ROW_CHARACTERS = 600


def freeze(service: Service, access: Access, body: NewStandings) -> Standings:
    # Every reader will see it, so it may hold only what a reader may see.
    as_reader = view(service, replace(access, role="reader"))
    board = boards.leaderboard(as_reader, body)
    given = body.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude={"id"})

    def work(write: writes.Write) -> str:
        if standings.get(write.connection, write.key, body.id):
            cause = Cause("already_exists", f"the standings {body.id!r} exist, and never change")
            raise Conflict.at("/id", cause)
        frozen = Standings(
            **vars(board),
            id=body.id,
            created_at=to_datetime(write.now),
            author=write.author,
            parameters=given,
        )
        document = to_json(frozen, inf_nan_mode="constants").decode()
        standings.add(write.connection, write.key, body.id, document, write.now)
        return document

    return _from_json(writes.write(service, access, work))


def read(service: Service, access: Access, name: str) -> Standings:
    def whole(pass_over: PassOver) -> Standings:
        with service.database.connect() as connection:
            document = standings.get(connection, access.tournament.key, name)
        if not document:
            raise NotFound(f"There are no standings {name!r}.")
        pass_over(len(document) // ROW_CHARACTERS)
        return _from_json(document)

    return service.queue.if_long(whole)


def page(service: Service, access: Access, paging: Paging) -> Page[StandingsEntry]:
    key, (start,) = access.tournament.key, paging.position(0)
    with service.database.connect() as connection:
        found = standings.listed(connection, key)[start : start + paging.limit + 1]
    entries = [StandingsEntry(name, to_datetime(at)) for name, at in found]
    return page_of(list(enumerate(entries, start + 1)), paging.limit)


def _from_json(document: str) -> Standings:
    fields = json.loads(document)
    return Standings(**fields | {"created_at": datetime.fromisoformat(fields["created_at"])})
