"""An overview of all entrants, with their ranks over time and under each rule."""

from fastapi import Response

from baserate.api.pools import PAGES
from baserate.display import formats
from baserate.display.charts import field
from baserate.display.charts.chart import MOST_LINES
from baserate.model.parameters import BoardParameters
from baserate.service import boards
from baserate.web import queries
from baserate.web.boards import board_context
from baserate.web.routing import page_router
from baserate.web.visits import Visit

router = page_router()

MOMENTS = 25
ROW_BYTES = 500


@router.get("/field")
@PAGES
def show_field(visit: Visit, tournament: str) -> Response:
    view, parameters = visit.view(tournament), visit.query(BoardParameters)
    board, context = board_context(view, parameters)
    if not board.events:
        return visit.render("field.html", **context)
    rows = board.page(0, queries.PAGE_ROWS).rows

    def ranks_by_rule() -> tuple[list[str], dict[str, dict[str, int | None]]]:
        found, shown = boards.sensitivity_of(view, parameters), {row["entrant"] for row in rows}
        return found.rules, {row.entrant: row.ranks for row in found.rows if row.entrant in shown}

    asked, leaders = parameters.model_dump_json(), list(field.leaders(board))
    rules, ranks = view.cached(
        ("rule ranks", asked), ranks_by_rule, lambda _: ROW_BYTES * len(rows)
    )
    (rank_lines,) = view.cached(
        ("rank lines", asked),
        lambda: [field.rank_lines(board, boards.history_of(view, parameters, MOMENTS, leaders))],
        lambda _: ROW_BYTES * MOMENTS * MOST_LINES,
    )
    return visit.render(
        "field.html",
        **context,
        rows=rows,
        calibration_map=field.calibration_map(board),
        width_map=field.width_map(board),
        rank_lines=rank_lines,
        rules=rules,
        ranks=ranks,
        like=formats.typical(row["mean"] for row in rows),
    )
