"""Two entrants, head to head."""

from fastapi import Response

from baserate.api.pools import PAGES
from baserate.model.fields import BASE_RATE, Id
from baserate.model.parameters import BoardParameters, Scope
from baserate.web import queries, summaries
from baserate.web.boards import board_context, name_of
from baserate.web.routing import page_router
from baserate.web.visits import Visit

router = page_router()


class ComparisonPageQuery(BoardParameters):
    """An entrant that is not given is the best of the others."""

    a: Id | None = None
    b: Id | None = None


@router.get("/head-to-head")
@PAGES
def show_comparison(visit: Visit, tournament: str) -> Response:
    view, query = visit.view(tournament), visit.query(ComparisonPageQuery)
    board, context = board_context(view, query)
    if not board.events:
        return visit.render("comparison.html", **context)
    leaders = [row["entrant"] for row in board.rows[:3]]
    a = query.a or next((each for each in leaders if each != query.b), BASE_RATE)
    b = query.b or next((each for each in leaders if each != a), BASE_RATE)
    names = {"a": name_of(view, a), "b": name_of(view, b)}
    found = summaries.comparison(view, queries.part(Scope, query), a, b)
    return visit.render("comparison.html", **context, a=a, b=b, names=names, found=found)
