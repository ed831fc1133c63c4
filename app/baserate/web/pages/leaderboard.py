"""The leaderboard, its CSV, and the stamp by which an open page knows to refresh."""

from collections import Counter
from collections.abc import Sequence

from fastapi import Response
from fastapi.responses import PlainTextResponse

from baserate.api.replies import CSV
from baserate.display import formats
from baserate.display.charts.chart import Axis, usual_range
from baserate.model.fields import BASE_RATE
from baserate.model.output import as_csv
from baserate.model.parameters import BoardParameters
from baserate.model.results.board import Row
from baserate.service import boards
from baserate.service.runtime.access import enter
from baserate.web import queries
from baserate.web.boards import board_context
from baserate.web.routing import page_router
from baserate.web.visits import Visit, stamp

router = page_router()


class BoardPageQuery(queries.Searched, BoardParameters):
    pass


@router.get("")
def show_leaderboard(visit: Visit, tournament: str) -> Response:
    view, query = visit.view(tournament), visit.query(BoardPageQuery)
    board, context = board_context(view, query)
    found = board.rows
    if query.find:
        found = [row for row in found if query.finds(row["entrant"], row["name"])]
    leaf = queries.leaf(found, query.page)
    shown = {BASE_RATE, view.access.entrant, *(row["entrant"] for row in leaf.items)}
    rows = [row for row in board.rows if row["entrant"] in shown]
    rivals = [r for r in board.rows if not r["benchmark"] and r["entrant"] != board.reference]
    return visit.render(
        "leaderboard.html",
        **context,
        rows=rows,
        leaf=leaf,
        find=query.find,
        rivals=len(rivals),
        verdicts=Counter(row["verdict"] for row in rivals),
        proven=sum(row["verdict"] == "better" and row["proven"] for row in rivals),
        differences=_difference_axis(rows),
        like_score=formats.typical(row["score"] for row in rows),
        like_mean=formats.typical(row["mean"] for row in rows),
    )


@router.get("/leaderboard.csv")
def download_leaderboard(visit: Visit, tournament: str) -> Response:
    view, parameters = visit.view(tournament), visit.query(BoardParameters)
    rows = boards.leaderboard(view, parameters).rows
    key = ("board as CSV", parameters.model_dump_json())
    text = view.cached(key, lambda: as_csv(rows, list(rows[0]) if rows else []), len)
    name = f"{view.snapshot.tournament.id}-leaderboard.csv"
    return Response(
        text,
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
        media_type=CSV,
    )


@router.get("/stamp")
def read_stamp(visit: Visit, tournament: str) -> Response:
    return PlainTextResponse(stamp(enter(visit.service, visit.caller, tournament).tournament))


def _difference_axis(rows: Sequence[Row]) -> Axis:
    """Span the intervals of the rows that have a verdict, since the others can be vast."""
    judged = [row for row in rows if row["verdict"] != "too_few"]
    ends = [row["difference"] for row in rows]
    ends += [end for row in judged for end in (row["difference_low"], row["difference_high"])]
    low, high = usual_range(ends)
    # Each side of no difference keeps room for its heading.
    low, high = min(low, -high / 4, 0), max(high, -low / 4, 0)
    margin = (high - low) * 0.04 or 1
    return Axis("", low - margin, high + margin)
