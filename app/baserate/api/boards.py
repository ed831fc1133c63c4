"""Routes for leaderboards and what lies behind them."""

from typing import Annotated, Any

from fastapi import Path, Query, Response
from pydantic import Field

from baserate.api.calls import Call, TournamentId
from baserate.api.replies import Listing, ReplyFormat, kept, listing, reply, table
from baserate.api.routing import router_for
from baserate.api.schema import takes
from baserate.model.fields import Id, Strict
from baserate.model.limits import at_most
from baserate.model.parameters import BoardParameters
from baserate.model.replies import Page
from baserate.model.requests import NewStandings
from baserate.model.results.board import (
    Board,
    GroupBoard,
    HistoryRow,
    Sensitivity,
    Standings,
    StandingsEntry,
)
from baserate.model.results.event_scores import EventScore
from baserate.service import boards, standings

router = router_for("Leaderboards")

UNCHANGED: dict[int | str, dict[str, Any]] = {304: {"description": "If-None-Match still holds."}}


class RowRange(Strict):
    limit: int | None = Field(None, ge=1, description="The most rows, besides base-rate's.")
    offset: int = Field(0, ge=0, description="How many rows to pass over.")


class BoardQuery(ReplyFormat, RowRange, BoardParameters):
    pass


class GroupsQuery(BoardQuery):
    by: Id = Field(description="The tag whose values make the groups.", examples=["half"])
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,9}$", description="The last `next`.")


class HistoryQuery(ReplyFormat, BoardParameters):
    points: Annotated[int, at_most("curve_points")] | None = Field(
        None, ge=1, description="The most moments to rank at."
    )
    entrant: tuple[Id, ...] = Field((), description="Only these entrants' rows, and base-rate's.")


class SensitivityQuery(ReplyFormat, BoardParameters):
    pass


class ScoresQuery(Listing, BoardParameters):
    entrant: Id | None = Field(None, description="Only this entrant's.")
    event: Id | None = Field(None, description="Only on this event.")


class StandingsQuery(ReplyFormat, RowRange):
    pass


@router.get("/leaderboard", response_model=Board, responses=UNCHANGED)
def read_leaderboard(
    call: Call, tournament: TournamentId, query: Annotated[BoardQuery, Query()]
) -> Response:
    """Entrants by score, lowest first. `base-rate` is a row of every page."""
    view = call.view(tournament)

    def respond() -> Response:
        board = boards.leaderboard(view, query).page(query.offset, query.limit)
        return table(board, board.rows, query)

    return kept(call.request, view, respond)


@router.get("/leaderboards", response_model=Page[GroupBoard], responses=UNCHANGED)
def list_leaderboards(
    call: Call, tournament: TournamentId, query: Annotated[GroupsQuery, Query()]
) -> Response:
    """A board for each value of a tag: 100 in a page of JSON, and all of them as CSV."""
    view = call.view(tournament)

    def respond() -> Response:
        most = boards.GROUPS_IN_A_PAGE if query.format == "json" else None
        page = boards.leaderboards(view, query, query.by, int(query.cursor or 0), most)
        page["items"] = [board.page(query.offset, query.limit) for board in page["items"]]
        rows = [{"group": board.group, **row} for board in page["items"] for row in board.rows]
        return table(page, rows, query, list({name: 0 for row in rows for name in row}))

    return kept(call.request, view, respond)


@router.get("/scores", response_model=Page[EventScore])
def list_scores(
    call: Call, tournament: TournamentId, query: Annotated[ScoresQuery, Query()]
) -> Response:
    """Each event's score, with the forecast, outcome and stand-in behind it."""
    view = call.view(tournament)
    return listing(
        lambda q: boards.scores(view, q, q, q.entrant, q.event, q.include), query, EventScore
    )


@router.get("/history", response_model=Page[HistoryRow], responses=UNCHANGED)
def read_history(
    call: Call, tournament: TournamentId, query: Annotated[HistoryQuery, Query()]
) -> Response:
    """Scores and ranks as events resolved, as flat rows for a time-series panel."""
    view = call.view(tournament)

    def respond() -> Response:
        rows = boards.history_of(view, query, query.points, query.entrant)
        return table({"items": rows, "next": None}, rows, query, HistoryRow)

    return kept(call.request, view, respond)


@router.get("/sensitivity", response_model=Sensitivity, responses=UNCHANGED)
def read_sensitivity(
    call: Call, tournament: TournamentId, query: Annotated[SensitivityQuery, Query()]
) -> Response:
    """Each entrant's rank under every rule that scores the same events."""
    view = call.view(tournament)

    def respond() -> Response:
        result = boards.sensitivity_of(view, query)
        rows = [{"entrant": row.entrant, **row.ranks} for row in result.rows]
        return table(result, rows, query, ["entrant", *result.rules])

    return kept(call.request, view, respond)


@router.post(
    "/standings",
    status_code=201,
    response_model=Standings,
    openapi_extra=takes(NewStandings, {"id": "final", "rule": "brier"}),
)
def freeze_standings(call: Call, tournament: TournamentId) -> Response:
    """Keep the board as it is now, for good. No later correction changes it."""
    body = call.body(NewStandings)
    return reply(standings.freeze(call.service, call.caller, tournament, body), 201)


@router.get("/standings", response_model=Page[StandingsEntry])
def list_standings(
    call: Call, tournament: TournamentId, query: Annotated[Listing, Query()]
) -> Response:
    """The frozen boards, oldest first."""
    return listing(
        lambda q: standings.page(call.service, call.caller, tournament, q), query, StandingsEntry
    )


@router.get("/standings/{name:path}", response_model=Standings)
def read_standings(
    call: Call,
    tournament: TournamentId,
    name: Annotated[str, Path(description="The standings' id.", examples=["final"])],
    query: Annotated[StandingsQuery, Query()],
) -> Response:
    """A frozen board."""
    frozen = standings.read(call.service, call.caller, tournament, name)
    frozen = frozen.page(query.offset, query.limit)
    return table(frozen, frozen.rows, query)
