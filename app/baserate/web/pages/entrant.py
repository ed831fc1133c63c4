"""One entrant: why it scores what it does, and what would help."""

from fastapi import Response
from pydantic import Field

from baserate.api.pools import PAGES
from baserate.model.fields import Id
from baserate.model.parameters import BoardParameters, Scope
from baserate.web import queries, summaries
from baserate.web.boards import board_context, name_of
from baserate.web.routing import page_router
from baserate.web.visits import Visit

router = page_router()


class EntrantPageQuery(BoardParameters):
    """`cost` is what acting costs, where the loss that it avoids is 100."""

    entrant: Id
    cost: float = Field(30, ge=0.01, le=99.99)


@router.get("/entrant")
@PAGES
def show_entrant(visit: Visit, tournament: str) -> Response:
    view, query = visit.view(tournament), visit.query(EntrantPageQuery)
    entrant, scope = query.entrant, queries.part(Scope, query)
    name = name_of(view, entrant)
    board, context = board_context(view, query)
    profile, value = summaries.profile(view, scope, entrant), None
    if profile.repair:
        value = summaries.decision_value(view, scope, entrant, query.cost)
    return visit.render(
        "entrant.html",
        **context,
        entrant=entrant,
        name=name,
        row=next((row for row in board.rows if row["entrant"] == entrant), None),
        found=profile.diagnostics,
        repair=profile.repair,
        value=value,
        cost=query.cost,
        best=profile.best,
        worst=profile.worst,
        titles=profile.titles,
    )
