"""The leaderboard, its CSV, and the stamp by which an open page knows to refresh."""

from collections import Counter

from fastapi import Response
from fastapi.responses import PlainTextResponse

from baserate.api.pools import PAGES
from baserate.api.replies import CSV
from baserate.model.fields import BASE_RATE
from baserate.model.output import as_csv
from baserate.model.parameters import BoardParameters
from baserate.service import boards
from baserate.web import queries
from baserate.web.boards import board_context
from baserate.web.routing import page_router
from baserate.web.visits import Visit, stamp

router = page_router()


class BoardPageQuery(queries.Searched, BoardParameters):
    pass


@router.get("")
@PAGES
def show_leaderboard(visit: Visit, tournament: str) -> Response:
    view, query = visit.view(tournament), visit.query(BoardPageQuery)
    board, context = board_context(view, query)
    found = board.rows
    if query.find:
        found = [row for row in found if query.finds(row["entrant"], row["name"])]
    table_page = queries.paginate(found, query.page)
    shown = {BASE_RATE, view.access.entrant, *(row["entrant"] for row in table_page.items)}
    rows = [row for row in board.rows if row["entrant"] in shown]
    rivals = [r for r in board.rows if not r["benchmark"] and r["entrant"] != board.reference]
    return visit.render(
        "leaderboard.html",
        **context,
        rows=rows,
        table_page=table_page,
        find=query.find,
        rivals=len(rivals),
        verdicts=Counter(row["verdict"] for row in rivals),
        proven=sum(row["verdict"] == "better" and row["proven"] for row in rivals),
    )


@router.get("/leaderboard.csv")
@PAGES
def download_leaderboard(visit: Visit, tournament: str) -> Response:
    view, parameters = visit.view(tournament), visit.query(BoardParameters)
    board = boards.leaderboard(view, parameters)
    key = ("board as CSV", parameters.model_dump_json())
    text = view.cached(key, lambda: as_csv(board.table()), len)
    name = f"{view.snapshot.tournament.id}-leaderboard.csv"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(text, headers=headers, media_type=CSV)


@router.get("/stamp")
@PAGES
def read_stamp(visit: Visit, tournament: str) -> Response:
    return PlainTextResponse(stamp(visit.enter(tournament).tournament))
