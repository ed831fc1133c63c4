"""Entering, renaming and removing entrants."""

from dataclasses import replace

from baserate.errors import Cause, Conflict, Invalid, NotFound
from baserate.model.fields import BUILT_IN, NAIVE
from baserate.model.replies import EntrantReply, NewEntrantReply, Page, Paging, page_of
from baserate.model.requests import EntrantChange, NewEntrant, reserved_problem
from baserate.model.times import to_datetime
from baserate.model.tournament import Entrant
from baserate.service import tokens
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.store import bundles, entrants, series
from baserate.store.database import Connection


def create(service: Service, access: Access, body: NewEntrant) -> NewEntrantReply:
    def work(write: writes.Write) -> NewEntrantReply:
        if entrants.find(write.connection, write.key, [body.id]):
            text = f"there is already an entrant {body.id!r}"
            raise Conflict.at("/id", Cause("already_exists", text, "issue it a token"))
        if (cause := reserved_problem(body.id, naive=True)) and series.count(
            write.connection, write.key
        ):
            raise Invalid.at("/id", cause)
        write.change(roster=write.advance())
        (entrant,) = entrants.add(write.connection, write.key, [(body.id, body.name)], write.now)
        token = tokens.issue(write, "entrant", entrant.id)
        return {**_reply(entrant), "token": token["token"], "token_id": token["id"]}

    return writes.write(service, access, work)


def page(service: Service, access: Access, paging: Paging) -> Page[EntrantReply]:
    key = access.tournament.key
    with service.database.connect() as connection:
        found = entrants.page(connection, key, paging.position(-1)[0], paging.limit + 1)
    return page_of([(entrant.key, _reply(entrant)) for entrant in found], paging.limit)


def read(service: Service, access: Access, entrant: str) -> EntrantReply:
    own = access.tournament
    if entrant in BUILT_IN:
        return _reply(Entrant(-1, entrant, None, own.created_at))
    with service.database.connect() as connection:
        if (
            entrant == NAIVE
            and series.count(connection, own.key)
            and not entrants.find(connection, own.key, [NAIVE])
        ):
            return _reply(Entrant(-1, entrant, None, own.created_at))
        return _reply(_get(connection, own.key, entrant))


def change(service: Service, access: Access, entrant: str, body: EntrantChange) -> EntrantReply:
    def work(write: writes.Write) -> EntrantReply:
        found = _get(write.connection, write.key, entrant, lock=True)
        found = replace(found, **body.model_dump(exclude_unset=True))
        write.change(roster=write.advance())
        entrants.rename(write.connection, write.key, found.key, found.name)
        return _reply(found)

    return writes.write(service, access, work)


def delete(service: Service, access: Access, entrant: str) -> None:
    def work(write: writes.Write) -> None:
        key = _get(write.connection, write.key, entrant, lock=True).key
        if bundles.any_by(write.connection, write.key, key):
            raise Conflict(
                f"{entrant!r} has forecasts, which are never deleted. Revoke its tokens."
            )
        write.change(roster=write.advance())
        entrants.remove(write.connection, write.key, key)

    writes.write(service, access, work)


def _get(connection: Connection, tournament: int, entrant: str, *, lock: bool = False) -> Entrant:
    if cause := reserved_problem(entrant):
        raise Invalid.at("entrant", cause)
    if found := entrants.find(connection, tournament, [entrant], lock=lock):
        return found[entrant]
    raise NotFound(f"There is no entrant {entrant!r}.")


def _reply(entrant: Entrant) -> EntrantReply:
    return {"id": entrant.id, "name": entrant.name, "created_at": to_datetime(entrant.created_at)}
