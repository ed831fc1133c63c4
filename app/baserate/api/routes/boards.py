"""Routes for leaderboards and what lies behind them."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from pydantic import Field

from baserate.api.bodies import JsonObject
from baserate.api.pools import READS, WRITES
from baserate.api.replies import (
    CSV,
    JSON,
    UNCHANGED,
    Listing,
    ReplyFormat,
    cached,
    csv_stream,
    listing,
    page_reply,
    paged,
    reply,
)
from baserate.api.roles import TOURNAMENT, AsOrganiser, AsReader, TheService
from baserate.api.streams import with_same_columns
from baserate.model.fields import Id
from baserate.model.limits import at_most
from baserate.model.output import as_csv, as_json
from baserate.model.parameters import BoardParameters, RowRange
from baserate.model.replies import Page
from baserate.model.requests import NewStandings
from baserate.model.results.board import (
    Board,
    GroupBoard,
    HistoryRow,
    Sensitivity,
    Standings,
    StandingsEntry,
    groups_table,
)
from baserate.model.results.event_scores import EventScore
from baserate.service import boards, standings
from baserate.service.runtime.snapshots import View, view

router = APIRouter(prefix=TOURNAMENT, tags=["Leaderboards"])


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


FREEZE = JsonObject(NewStandings, {"id": "final", "rule": "brier"})
StandingsId = Annotated[str, Path(description="The standings' id.", examples=["final"])]


@router.get("/leaderboard", response_model=Board, responses=UNCHANGED)
async def read_leaderboard(
    access: AsReader, request: Request, query: Annotated[BoardQuery, Query()]
) -> Response:
    """Entrants by score, lowest first. `base-rate` is a row of every page."""

    def respond(view: View) -> Response:
        return reply(boards.leaderboard(view, query).page(query.offset, query.limit), query)

    return await cached(request, access, respond)


@router.get("/leaderboards", response_model=Page[GroupBoard], responses=UNCHANGED)
async def list_leaderboards(
    access: AsReader, service: TheService, request: Request, query: Annotated[GroupsQuery, Query()]
) -> Response:
    """A board for each value of a tag: up to 100 in a page of JSON, and all of them as CSV."""

    start = int(query.cursor or 0)

    def found(view: View) -> Iterator[GroupBoard]:
        return boards.leaderboards(view, query, query.by, query, start)

    def respond(view: View) -> Response:
        if query.format == "csv":
            return Response(as_csv(groups_table(found(view)), query.infinity), media_type=CSV)
        page = boards.leaderboards_page(view, query, query.by, query, start)
        return Response(as_json(page, query.infinity), media_type=JSON)

    def stream_if_long() -> Response | None:
        current = view(service, access)
        groups = boards.group_count(current, query, query.by) - start
        rows = min(len(current.snapshot.entrants), query.limit or boards.ROWS_IN_A_PAGE) + 1
        if groups * rows <= boards.ROWS_IN_A_PAGE:
            return None
        return csv_stream(with_same_columns(groups_table([each]) for each in found(current)), query)

    streamed = await READS.run(stream_if_long) if query.format == "csv" else None
    return streamed or await cached(request, access, respond)


@router.get("/scores", response_model=Page[EventScore])
@READS
def list_scores(
    access: AsReader, service: TheService, query: Annotated[ScoresQuery, Query()]
) -> Response:
    """Each event's score, with the forecast, outcome and stand-in behind it."""
    current = view(service, access)
    return paged(
        lambda q: boards.scores(current, q, q, q.entrant, q.event, q.include), query, EventScore
    )


@router.get("/history", response_model=Page[HistoryRow], responses=UNCHANGED)
async def read_history(
    access: AsReader, request: Request, query: Annotated[HistoryQuery, Query()]
) -> Response:
    """Scores and ranks as events resolved, as flat rows for a time-series panel."""

    def respond(view: View) -> Response:
        rows = boards.history_of(view, query, query.points, query.entrant)
        return page_reply({"items": rows, "next": None}, HistoryRow, query)

    return await cached(request, access, respond)


@router.get("/sensitivity", response_model=Sensitivity, responses=UNCHANGED)
async def read_sensitivity(
    access: AsReader, request: Request, query: Annotated[SensitivityQuery, Query()]
) -> Response:
    """Each entrant's rank under every rule that scores the same events."""
    return await cached(
        request, access, lambda view: reply(boards.sensitivity_of(view, query), query)
    )


@router.post("/standings", status_code=201, response_model=Standings)
@WRITES
def freeze_standings(
    access: AsOrganiser, service: TheService, body: Annotated[NewStandings, Depends(FREEZE)]
) -> Response:
    """Keep the board as it is now, for good. No later correction changes it."""
    # FastAPI would write an infinite score as null.
    return Response(as_json(standings.freeze(service, access, body)), 201, media_type=JSON)


@router.get("/standings", response_model=Page[StandingsEntry])
@READS
def list_standings(
    access: AsReader, service: TheService, query: Annotated[Listing, Query()]
) -> Response:
    """The frozen boards, oldest first."""
    return listing(lambda q: standings.page(service, access, q), query, StandingsEntry)


@router.get("/standings/{name:path}", response_model=Standings)
@READS
def read_standings(
    access: AsReader,
    service: TheService,
    name: StandingsId,
    query: Annotated[StandingsQuery, Query()],
) -> Response:
    """A frozen board."""
    return reply(standings.read(service, access, name).page(query.offset, query.limit), query)
