"""Routes for entrants and tokens."""

from typing import Annotated

from fastapi import Path, Query, Response

from baserate.api.calls import Call, TournamentId
from baserate.api.replies import Listing, listing, reply
from baserate.api.routing import router_for
from baserate.api.schema import takes
from baserate.model.replies import EntrantReply, NewEntrantReply, NewTokenReply, Page, TokenReply
from baserate.model.requests import EntrantChange, NewEntrant, NewToken
from baserate.service import entrants, tokens

router = router_for("Entrants and tokens")

EntrantId = Annotated[str, Path(description="The entrant's id.", examples=["honest"])]
TokenId = Annotated[str, Path(description="The token's id, which is not its secret.")]


@router.post(
    "/entrants",
    status_code=201,
    response_model=NewEntrantReply,
    openapi_extra=takes(NewEntrant, {"id": "team-a", "name": "Team A"}),
)
def create_entrant(call: Call, tournament: TournamentId) -> Response:
    """The reply holds the entrant's token, which is shown only this once."""
    return reply(entrants.create(call.service, call.caller, tournament, call.body(NewEntrant)), 201)


@router.get("/entrants", response_model=Page[EntrantReply])
def list_entrants(
    call: Call, tournament: TournamentId, query: Annotated[Listing, Query()]
) -> Response:
    """Everyone who has entered. Built-in entrants are not listed."""
    return listing(
        lambda q: entrants.page(call.service, call.caller, tournament, q), query, EntrantReply
    )


@router.get("/entrants/{entrant:path}", response_model=EntrantReply)
def read_entrant(call: Call, tournament: TournamentId, entrant: EntrantId) -> Response:
    """The id may hold slashes."""
    return reply(entrants.read(call.service, call.caller, tournament, entrant))


@router.patch(
    "/entrants/{entrant:path}",
    response_model=EntrantReply,
    openapi_extra=takes(EntrantChange, {"name": "The A team"}),
)
def change_entrant(call: Call, tournament: TournamentId, entrant: EntrantId) -> Response:
    """Its name can change, and its id cannot."""
    body = call.body(EntrantChange)
    return reply(entrants.change(call.service, call.caller, tournament, entrant, body))


@router.delete("/entrants/{entrant:path}", status_code=204)
def delete_entrant(call: Call, tournament: TournamentId, entrant: EntrantId) -> None:
    """Only an entrant without forecasts can go. Its tokens go with it."""
    entrants.delete(call.service, call.caller, tournament, entrant)


@router.post(
    "/tokens",
    status_code=201,
    response_model=NewTokenReply,
    openapi_extra=takes(NewToken, {"role": "reader"}),
)
def create_token(call: Call, tournament: TournamentId) -> Response:
    """The secret is shown only this once."""
    return reply(tokens.create(call.service, call.caller, tournament, call.body(NewToken)), 201)


@router.get("/tokens", response_model=Page[TokenReply])
def list_tokens(
    call: Call, tournament: TournamentId, query: Annotated[Listing, Query()]
) -> Response:
    """The tokens in force, without their secrets."""
    return listing(
        lambda q: tokens.page(call.service, call.caller, tournament, q), query, TokenReply
    )


@router.get("/tokens/{token}", response_model=TokenReply)
def read_token(call: Call, tournament: TournamentId, token: TokenId) -> Response:
    """Its role and entrant, without its secret."""
    return reply(tokens.read(call.service, call.caller, tournament, token))


@router.delete("/tokens/{token}", status_code=204)
def revoke_token(call: Call, tournament: TournamentId, token: TokenId) -> None:
    """It stops working at once, on every replica."""
    tokens.revoke(call.service, call.caller, tournament, token)
