"""Reading boards, and what lies behind them."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from baserate.evaluation.boards import event_scores
from baserate.evaluation.boards.groups import group_board, tag_values
from baserate.evaluation.boards.history import history
from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.boards.sensitivity import sensitivity
from baserate.evaluation.scores.table import require_entrant, score_table
from baserate.model.parameters import BoardParameters, Scope
from baserate.model.replies import Page, Paging, page_of
from baserate.model.results.board import Board, GroupBoard, HistoryRow, Sensitivity
from baserate.model.results.event_scores import EventScore
from baserate.service.resolutions import event_filter
from baserate.service.runtime.snapshots import View

ROW_BYTES = 1500
GROUPS_IN_A_PAGE = 100


def leaderboard(view: View, parameters: BoardParameters) -> Board:
    """Return the whole board. All of its pages share one cached result."""
    own = tuple(getattr(parameters, name) for name in BoardParameters.model_fields)
    return view.cached(
        ("board", own),
        lambda: view.queued(lambda: board(view.season(parameters), parameters)),
        lambda result: ROW_BYTES * (result.total + 1),
    )


def leaderboards(
    view: View, parameters: BoardParameters, by: str, start: int = 0, most: int | None = None
) -> Page[GroupBoard]:
    """Return a board for each value of a tag, from the `start`-th value on."""
    with view.service.queue.slot():
        season = view.season(parameters)
        values = tag_values(season, parameters, by)
        end = start + (most or len(values))
        items = [group_board(season, parameters, by, each) for each in values[start:end]]
    return {"items": items, "next": str(end) if end < len(values) else None}


def history_of(
    view: View, parameters: BoardParameters, points: int | None = None, only: Sequence[str] = ()
) -> list[HistoryRow]:
    for entrant in only:
        require_entrant(view.snapshot, "entrant", entrant)
    return view.queued(lambda: history(view.season(parameters), parameters, points, only))


def sensitivity_of(view: View, parameters: BoardParameters) -> Sensitivity:
    return view.queued(lambda: sensitivity(view.season(parameters), parameters))


def scores(
    view: View,
    scope: Scope,
    paging: Paging,
    entrant: str | None = None,
    event: str | None = None,
    include: Sequence[str] = (),
) -> Page[EventScore]:
    """List each entrant's score on each event, by entrant and then by event."""
    if entrant is not None:
        require_entrant(view.snapshot, "entrant", entrant)
    only = None
    if event is not None:
        with view.service.database.connect() as connection:
            only = event_filter(connection, view.snapshot.tournament.key, event).key
    with view.service.queue.slot():
        table = score_table(view.season(scope), scope, [*include, entrant or ""])
        events = np.flatnonzero(table.chosen)
        if only is not None:
            events = events[events == only]
        names = event_scores.entrants_on(table) if entrant is None else [entrant]
        keys = {each.id: key for key, each in view.snapshot.entrants.items()}
        first, done = paging.position(0, 0)

        def rows() -> Iterator[tuple[object, EventScore]]:
            for row, name in enumerate(names[first:], first):
                start = min(done, len(events)) if row == first else 0
                some = events[start : start + paging.limit + 1]
                explained = event_scores.event_scores(table, name, keys.get(name), some)
                for at, each in enumerate(explained, start + 1):
                    yield f"{row}.{at}", each

        return page_of(list(islice(rows(), paging.limit + 1)), paging.limit)
