"""Reading boards, and what lies behind them."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice

import numpy as np

from baserate import stopping
from baserate.evaluation.boards import event_scores
from baserate.evaluation.boards.groups import group_boards, tag_values
from baserate.evaluation.boards.history import history
from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.boards.sensitivity import sensitivity
from baserate.evaluation.scores.table import require_entrant, score_table
from baserate.evaluation.selection.state import state_of
from baserate.model.parameters import BoardParameters, RowRange, Scope
from baserate.model.replies import Page, Paging, take_page
from baserate.model.results.board import Board, GroupBoard, HistoryRow, Sensitivity
from baserate.model.results.event_scores import EventScore
from baserate.service.resolutions import event_filter
from baserate.service.runtime.snapshots import View

ROW_BYTES = 1500
GROUPS_IN_A_PAGE, ROWS_IN_A_PAGE = 100, 50_000


def leaderboard(view: View, parameters: BoardParameters) -> Board:
    """Return the whole board. All of its pages share one cached result."""
    own = tuple(getattr(parameters, name) for name in BoardParameters.model_fields)
    return view.cached(
        ("board", own),
        lambda: view.queued(lambda: board(view.season(parameters), parameters)),
        lambda result: ROW_BYTES * (result.total + 1),
    )


def leaderboards(
    view: View, parameters: BoardParameters, by: str, rows: RowRange, start: int = 0
) -> Generator[GroupBoard, None, None]:
    """Yield these rows of the board of each value of a tag, from the `start`-th value on.

    It holds a slot of the queue until it is used up or closed.
    """
    with view.service.queue.slot():
        for each in group_boards(view.season(parameters), parameters, by, start):
            yield each.page(rows.offset, rows.limit)


def leaderboards_page(
    view: View, parameters: BoardParameters, by: str, rows: RowRange, start: int
) -> Page[GroupBoard]:
    items, size = list[GroupBoard](), 0
    with closing(leaderboards(view, parameters, by, rows, start)) as found:
        for each in islice(found, GROUPS_IN_A_PAGE):
            items.append(each)
            if (size := size + len(each.rows)) >= ROWS_IN_A_PAGE:
                break
    end = start + len(items)
    return {"items": items, "next": str(end) if end < group_count(view, parameters, by) else None}


def group_count(view: View, parameters: BoardParameters, by: str) -> int:
    def count() -> int:
        return len(tag_values(state_of(view.snapshot, parameters, view.secret), parameters, by))

    asked = ("groups", by, parameters.model_dump_json(include=set(Scope.model_fields)))
    return view.cached(asked, lambda: view.queued(count), lambda _: ROW_BYTES)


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
) -> Iterator[Page[EventScore]]:
    """Yield the pages of each entrant's score on each event, by entrant and then by event."""
    if entrant is not None:
        require_entrant(view.snapshot, "entrant", entrant)
    only = None
    if event is not None:
        with view.service.database.connect() as connection:
            only = event_filter(connection, view.snapshot.tournament.key, event).key
    with view.service.queue.slot():
        table = score_table(view.season(scope), scope, [*include, entrant or ""])
        events = np.flatnonzero(table.chosen)
        events = events if only is None else events[events == only]
        names = event_scores.entrants_on(table) if entrant is None else [entrant]
        keys = {each.id: key for key, each in view.snapshot.entrants.items()}

    def rows(first: int, done: int) -> Iterator[tuple[object, EventScore, int]]:
        for row in range(first, len(names)):
            stopping.check()
            start = min(done, len(events)) if row == first else 0
            some, name = events[start : start + paging.limit + 1], names[row]
            explained = event_scores.event_scores(table, name, keys.get(name), some)
            for at, each in enumerate(explained, start + 1):
                yield f"{row}.{at}", each, each.numbers()

    while True:
        yield (page := take_page(rows(*paging.position(0, 0)), paging.limit))
        if page["next"] is None:
            return
        paging = paging.model_copy(update={"cursor": page["next"]})
