"""Routes for tournaments."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from baserate.api.bodies import JsonObject
from baserate.api.pools import READS, WRITES
from baserate.api.replies import Listing, listing
from baserate.api.roles import Admin, Anyone, AsAdmin, AsOrganiser, AsReader, TheService
from baserate.model.replies import Page, TournamentReply
from baserate.model.requests import NewTournament, TournamentChange
from baserate.service import tournaments

router = APIRouter(prefix="/v1/tournaments", tags=["Tournaments"])


NEW = JsonObject(NewTournament, {"id": "weather", "title": "Will it rain?"})
CHANGE = JsonObject(TournamentChange, {"public": True})


@router.post("", status_code=201)
@WRITES
def create_tournament(
    caller: Admin, service: TheService, body: Annotated[NewTournament, Depends(NEW)]
) -> TournamentReply:
    """Only the admin may. It is private unless `public` is true."""
    return tournaments.create(service, caller, body)


@router.get("", response_model=Page[TournamentReply])
@READS
def list_tournaments(
    caller: Anyone, service: TheService, query: Annotated[Listing, Query()]
) -> Response:
    """The public tournaments, and those that the token opens."""
    return listing(lambda q: tournaments.page(service, caller, q), query, TournamentReply)


@router.get("/{tournament}")
async def read_tournament(access: AsReader) -> TournamentReply:
    """Its settings and revision, and the caller's role in it."""
    return tournaments.tournament_reply(access.tournament, access.role)


@router.patch("/{tournament}")
@WRITES
def change_tournament(
    access: AsOrganiser, service: TheService, body: Annotated[TournamentChange, Depends(CHANGE)]
) -> TournamentReply:
    """Only the fields given change."""
    return tournaments.change(service, access, body)


@router.delete("/{tournament}", status_code=204)
@WRITES
def delete_tournament(access: AsAdmin, service: TheService) -> None:
    """Only the admin may. Everything in it goes, for good."""
    tournaments.delete(service, access)
