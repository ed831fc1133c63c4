"""Issuing and revoking tokens."""

import secrets

from baserate.errors import Invalid, NotFound
from baserate.model.replies import NewTokenReply, Page, Paging, TokenReply, page_of
from baserate.model.requests import NewToken, no_entrant
from baserate.model.times import to_datetime
from baserate.model.tournament import Role, Token
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access, digest
from baserate.service.runtime.context import Service
from baserate.store import entrants, tokens
from baserate.store.database import Connection


def create(service: Service, access: Access, body: NewToken) -> NewTokenReply:
    def work(write: writes.Write) -> NewTokenReply:
        if body.entrant and not entrants.find(write.connection, write.key, [body.entrant]):
            raise Invalid.at("/entrant", no_entrant(body.entrant))
        return issue(write, body.role, body.entrant)

    return writes.write(service, access, work)


def issue(write: writes.Write, role: Role, entrant: str | None) -> NewTokenReply:
    secret = "br_" + secrets.token_hex(24)
    token = Token(write.key, secrets.token_hex(6), role, entrant, write.now)
    tokens.add(write.connection, [(digest(secret), token)])
    return {**_reply(token), "token": secret}


def page(service: Service, access: Access, paging: Paging) -> Page[TokenReply]:
    key = access.tournament.key
    with service.database.connect() as connection:
        found = tokens.page(connection, key, paging.position(0)[0], paging.limit + 1)
    return page_of([(token.key, _reply(token)) for token in found], paging.limit)


def read(service: Service, access: Access, token: str) -> TokenReply:
    with service.database.connect() as connection:
        return _reply(_get(connection, access.tournament.key, token))


def revoke(service: Service, access: Access, token: str) -> None:
    def work(write: writes.Write) -> None:
        tokens.remove(write.connection, _get(write.connection, write.key, token).key)

    writes.write(service, access, work)


def _get(connection: Connection, tournament: int, token: str) -> Token:
    if found := tokens.get(connection, tournament, token):
        return found
    raise NotFound("There is no token with this id.")


def _reply(token: Token) -> TokenReply:
    created_at = to_datetime(token.created_at)
    return {"id": token.id, "role": token.role, "entrant": token.entrant, "created_at": created_at}
