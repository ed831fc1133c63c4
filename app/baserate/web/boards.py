"""What the pages that take a board's parameters have in common."""

from baserate.errors import NotFound
from baserate.model.parameters import BoardParameters
from baserate.model.results.board import Board
from baserate.service import boards
from baserate.service.runtime.snapshots import View
from baserate.web import summaries
from baserate.web.visits import stamp


def board_context(view: View, parameters: BoardParameters) -> tuple[Board, dict[str, object]]:
    """Return the board, and what every page that has its controls needs."""
    board = boards.leaderboard(view, parameters)
    return board, {
        "board": board,
        "choices": summaries.choices(view),
        "stamp": stamp(view.snapshot.tournament),
    }


def name_of(view: View, entrant: str) -> str:
    if view.snapshot.is_built_in(entrant):
        return entrant
    if (key := view.snapshot.entrant_key(entrant)) is None:
        raise NotFound(f"There is no entrant {entrant!r}.")
    return view.snapshot.entrants[key].name or entrant
