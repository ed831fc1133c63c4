"""The dependencies that check a caller's role. Each route's first parameter is one of them.

So whoever lacks the right hears that first, and is refused before any body is read.
"""

import hashlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, TypeVar

from fastapi import Depends, Path, Request

from baserate.api.parameters import check_parameters
from baserate.api.pools import TOKEN_CHECKS
from baserate.api.rate_limit import network
from baserate.errors import Invalid, NotFound, Unauthenticated
from baserate.model.fields import id_problem
from baserate.model.tournament import Role
from baserate.service.runtime.access import Access, Caller, enter, identify, require_admin
from baserate.service.runtime.context import Service
from baserate.service.runtime.shares import Party, party

T = TypeVar("T")
TOURNAMENT = "/v1/tournaments/{tournament}"
TournamentId = Annotated[str, Path(description="The tournament's id.", examples=["demo"])]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _admit(request: Request, check: Callable[[Service, Caller], T]) -> T:
    if any(map(id_problem, request.path_params.values())):
        raise NotFound("Nothing has such an id.")
    caller = request.state.caller = caller_of(request)
    admitted = await TOKEN_CHECKS.run(lambda: check(request.app.state.service, caller))
    if caller.idempotency_key is not None and (cause := id_problem(caller.idempotency_key)):
        raise Invalid.at("Idempotency-Key", cause)
    check_parameters(request)
    name_party(request, caller.token)
    return admitted


def name_party(request: Request, token: str | None) -> None:
    """Say whose share of the threads and the queue this request's work counts against."""
    address = network(request.client.host) if request.client else ""
    party.set(Party(f"token {token}" if token else address, request.path_params.get("tournament")))


def caller_of(request: Request) -> Caller:
    token = None
    if (header := request.headers.get("authorization")) is not None:
        scheme, _, token = (part.strip() for part in header.partition(" "))
        if scheme.lower() != "bearer" or not token:
            raise Unauthenticated("The Authorization header must be 'Bearer TOKEN'.")
    key = request.headers.get("idempotency-key")
    if key is None or request.method in ("GET", "HEAD"):
        return Caller(token)
    asked = (request.method, request.scope["path"], sorted(request.query_params.multi_items()))
    return Caller(token, key, hashlib.sha256(repr(asked).encode()))


def _in_tournament(role: Role) -> Callable[..., Awaitable[Access]]:
    async def check_role(request: Request, tournament: TournamentId) -> Access:
        return await _admit(request, partial(enter, tournament_id=tournament, needs=role))

    return check_role


def _in_service(check: Callable[[Service, Caller], object]) -> Callable[..., Awaitable[Caller]]:
    async def check_role(request: Request) -> Caller:
        await _admit(request, check)
        caller: Caller = request.state.caller
        return caller

    return check_role


async def _ignore_token(request: Request) -> None:
    request.state.caller = Caller()
    check_parameters(request)
    name_party(request, None)


TheService = Annotated[Service, Depends(_service)]
AsReader = Annotated[Access, Depends(_in_tournament("reader"))]
AsEntrant = Annotated[Access, Depends(_in_tournament("entrant"))]
AsOrganiser = Annotated[Access, Depends(_in_tournament("organiser"))]
AsAdmin = Annotated[Access, Depends(_in_tournament("admin"))]
# For routes that are about no one tournament. `Anyone` may come without a token.
Admin = Annotated[Caller, Depends(_in_service(require_admin))]
Anyone = Annotated[Caller, Depends(_in_service(identify))]
PUBLIC = Depends(_ignore_token)
