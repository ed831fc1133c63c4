"""Routes for entrants and tokens."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response

from baserate.api.bodies import JsonObject
from baserate.api.pools import READS, WRITES
from baserate.api.replies import Listing, listing
from baserate.api.roles import TOURNAMENT, AsOrganiser, AsReader, TheService
from baserate.model.replies import EntrantReply, NewEntrantReply, NewTokenReply, Page, TokenReply
from baserate.model.requests import EntrantChange, NewEntrant, NewToken
from baserate.service import entrants, tokens

router = APIRouter(prefix=TOURNAMENT, tags=["Entrants and tokens"])

EntrantId = Annotated[str, Path(description="The entrant's id.", examples=["honest"])]
TokenId = Annotated[str, Path(description="The token's id, which is not its secret.")]


NEW = JsonObject(NewEntrant, {"id": "team-a", "name": "Team A"})
CHANGE = JsonObject(EntrantChange, {"name": "The A team"})
NEW_TOKEN = JsonObject(NewToken, {"role": "reader"})


@router.post("/entrants", status_code=201)
@WRITES
def create_entrant(
    access: AsOrganiser, service: TheService, body: Annotated[NewEntrant, Depends(NEW)]
) -> NewEntrantReply:
    """The reply holds the entrant's token, which is shown only this once."""
    return entrants.create(service, access, body)


@router.get("/entrants", response_model=Page[EntrantReply])
@READS
def list_entrants(
    access: AsReader, service: TheService, query: Annotated[Listing, Query()]
) -> Response:
    """Everyone who has entered. Built-in entrants are not listed."""
    return listing(lambda q: entrants.page(service, access, q), query, EntrantReply)


@router.get("/entrants/{entrant:path}")
@READS
def read_entrant(access: AsReader, service: TheService, entrant: EntrantId) -> EntrantReply:
    """The id may hold slashes."""
    return entrants.read(service, access, entrant)


@router.patch("/entrants/{entrant:path}")
@WRITES
def change_entrant(
    access: AsOrganiser,
    service: TheService,
    entrant: EntrantId,
    body: Annotated[EntrantChange, Depends(CHANGE)],
) -> EntrantReply:
    """Its name can change, and its id cannot."""
    return entrants.change(service, access, entrant, body)


@router.delete("/entrants/{entrant:path}", status_code=204)
@WRITES
def delete_entrant(access: AsOrganiser, service: TheService, entrant: EntrantId) -> None:
    """Only an entrant without forecasts can go. Its tokens go with it."""
    entrants.delete(service, access, entrant)


@router.post("/tokens", status_code=201)
@WRITES
def create_token(
    access: AsOrganiser, service: TheService, body: Annotated[NewToken, Depends(NEW_TOKEN)]
) -> NewTokenReply:
    """The secret is shown only this once."""
    return tokens.create(service, access, body)


@router.get("/tokens", response_model=Page[TokenReply])
@READS
def list_tokens(
    access: AsOrganiser, service: TheService, query: Annotated[Listing, Query()]
) -> Response:
    """The tokens in force, without their secrets."""
    return listing(lambda q: tokens.page(service, access, q), query, TokenReply)


@router.get("/tokens/{token}")
@READS
def read_token(access: AsOrganiser, service: TheService, token: TokenId) -> TokenReply:
    """Its role and entrant, without its secret."""
    return tokens.read(service, access, token)


@router.delete("/tokens/{token}", status_code=204)
@WRITES
def revoke_token(access: AsOrganiser, service: TheService, token: TokenId) -> None:
    """It stops working at once, on every replica."""
    tokens.revoke(service, access, token)
