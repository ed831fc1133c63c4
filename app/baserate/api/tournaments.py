"""Routes for tournaments."""

from typing import Annotated

from fastapi import Query, Response

from baserate.api.calls import Call, TournamentId
from baserate.api.replies import Listing, listing, reply
from baserate.api.routing import router_for
from baserate.api.schema import takes
from baserate.model.replies import Page, TournamentReply
from baserate.model.requests import NewTournament, TournamentChange
from baserate.service import tournaments

router = router_for("Tournaments", "/v1/tournaments")


@router.post(
    "",
    status_code=201,
    response_model=TournamentReply,
    openapi_extra=takes(NewTournament, {"id": "weather", "title": "Will it rain?"}),
)
def create_tournament(call: Call) -> Response:
    """Only the admin may. It is private unless `public` is true."""
    return reply(tournaments.create(call.service, call.caller, call.body(NewTournament)), 201)


@router.get("", response_model=Page[TournamentReply])
def list_tournaments(call: Call, query: Annotated[Listing, Query()]) -> Response:
    """The public tournaments, and those that the token opens."""
    return listing(lambda q: tournaments.page(call.service, call.caller, q), query, TournamentReply)


@router.get("/{tournament}", response_model=TournamentReply)
def read_tournament(call: Call, tournament: TournamentId) -> Response:
    """Its settings and revision, and the caller's role in it."""
    return reply(tournaments.read(call.service, call.caller, tournament))


@router.patch(
    "/{tournament}",
    response_model=TournamentReply,
    openapi_extra=takes(TournamentChange, {"public": True}),
)
def change_tournament(call: Call, tournament: TournamentId) -> Response:
    """Only the fields given change."""
    body = call.body(TournamentChange)
    return reply(tournaments.change(call.service, call.caller, tournament, body))


@router.delete("/{tournament}", status_code=204)
def delete_tournament(call: Call, tournament: TournamentId) -> None:
    """Only the admin may. Everything in it goes, for good."""
    tournaments.delete(call.service, call.caller, tournament)
