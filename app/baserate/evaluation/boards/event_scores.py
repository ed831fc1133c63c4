"""The forecasts behind each number on a board, event by event."""

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

import numpy as np

from baserate.evaluation.scores.record import Record
from baserate.evaluation.scores.table import ScoreTable
from baserate.evaluation.selection.backdated import backdated
from baserate.evaluation.selection.timing import Scored
from baserate.model.documents import standard_document
from baserate.model.events import Event
from baserate.model.fields import defined
from baserate.model.results.event_scores import Document, EventScore, ScoreStatus, Span
from baserate.model.times import UNTIMED, optional_datetime, to_datetime
from baserate.scoring.arrays import Ints
from baserate.scoring.forecasts import Forecasts, Form

Revision = tuple[datetime, Document]

NO_STAND_IN = "With no dated outcome to go by, a skip here is scored beside the other forecasts."


def entrants_on(table: ScoreTable) -> list[str]:
    """Name everyone with any forecast on the table's events, and then the built-in entrants."""
    history, roster = table.state.history, table.state.snapshot.entrants
    shown = table.chosen & ~table.state.marked(list(table.state.secret))
    keys = np.flatnonzero(np.bincount(history.entrant[shown.take(history.event)]))
    return [roster[key].id for key in keys.tolist()] + table.names[len(table.keys) :]


def forecasters_of(table: ScoreTable, event: int) -> list[str]:
    """Name everyone who forecast an event: best score first, and unscored entrants last."""
    cells, history, roster = table.cells, table.state.history, table.state.snapshot.entrants
    at = np.flatnonzero(cells.event == event)
    names = [table.names[row] for row in (np.searchsorted(cells.bounds, at, "right") - 1).tolist()]
    everyone = {roster[key].id for key in history.entrant[history.event == event].tolist()}
    scored = sorted(zip(cells.score[at].tolist(), names, strict=True))
    return [name for _, name in scored] + sorted(everyone.difference(names))


def events_by_gain(table: ScoreTable, record: Record) -> Ints:
    """Return a record's events, from its greatest gain on the stand-in to its greatest loss."""
    event = record.pairs.event
    stand_in = table.cells.stand_in[event]
    loss = np.subtract(record.score, stand_in, np.zeros(len(event)), where=record.score != stand_in)
    return event[np.argsort(loss, kind="stable")]


def revisions(table: ScoreTable, key: int, event: int) -> list[Revision]:
    """Return an entrant's timed forecasts on an event, in order. A withdrawal is None."""
    history, on = table.state.history, table.state.snapshot.described(np.array([event])).one(0)
    (rows,) = _slices(history.entrant, history.event, key, np.array([event]))
    return [
        (to_datetime(history.made_at[row]), _document(history.forecasts, row, on))
        for row in rows
        if history.made_at[row] != UNTIMED
    ]


def event_scores(
    table: ScoreTable, entrant: str, key: int | None, events: Ints
) -> Iterator[EventScore]:
    """Explain an entrant's score on each of these events. A built-in entrant has no `key`."""
    state = table.state
    if state.snapshot.is_built_in(entrant):
        part, own, written = *table.part_of(table.names.index(entrant)), -1
    else:
        part, own, written = table.parts[0], key or 0, key or 0
    history = state.history
    first, end = history.entrant.searchsorted(
        np.array([written, written + 1], history.entrant.dtype)
    )
    added_late = set(history.event[backdated(table.season, events, slice(first, end))].tolist())
    for at, event, cell, spans, rows in zip(
        events.tolist(),
        state.snapshot.described(events).objects(),
        _slices(part.cells.entrant, part.cells.event, own, events),
        _slices(part.spans.entrant, part.spans.event, own, events),
        _slices(history.entrant, history.event, written, events),
        strict=True,
    ):
        on_board = bool(table.cells.weight[at])
        if at in state.secret:
            rows = range(0)
        in_time = [row for row in rows if history.made_at[row] <= state.cutoff[at]]
        last = max(in_time or rows, default=None)
        forecast = None if last is None else _document(history.forecasts, last, event)
        skip = defined(table.cells.stand_in[at]) if on_board else None
        status: ScoreStatus = "skipped"
        score, note = skip, None
        if state.columns["annulled"][at]:
            status = "annulled"
            note = "Its forecasts are secret until its close." if at in state.secret else None
        elif cell:
            status, score = "scored", defined(part.score[cell[0]])
            forecast = _document(part.cells.forecasts, cell[0], event)
        elif rows and not in_time:
            status, note = "late", "It was made after the cut-off."
        elif last is not None and history.forecasts.form[last] == Form.WITHDRAWAL:
            status = "withdrawn"
        elif last is not None:
            note = "It lacks one of the event's levels, or this rule and timing cannot score it."
        if table.unscalable[at]:
            note = "The event is not on this board: its series had no usable past to scale it by."
        elif not on_board and status != "annulled":
            note = (
                f"The event is not on this board: it has no forecast that {table.rule.name} can "
                "score, or is not of the kind asked for. Choose another kind or rule."
            )
        elif status != "scored" and on_board and not table.skips_as_stand_in[at]:
            note = f"{note or ''} {NO_STAND_IN}".lstrip()
        stand_in = _document(table.benchmarks.stand_in, at, event) if on_board else None
        averaged = on_board and table.season.clock.averaged[at]
        yield EventScore(
            entrant,
            event.id,
            status,
            score,
            forecast,
            None if last is None else optional_datetime(int(history.made_at[last])),
            event.show(float(state.outcome[at]) if state.columns["resolved"][at] else None),
            stand_in,
            skip,
            float(table.cells.weight[at]) or event.weight or 1.0,
            to_datetime(state.cutoff[at]),
            _spans(table, part, spans, event, stand_in) if averaged else None,
            note,
            at in added_late and at not in state.secret,
        )


def _slices(entrant: Ints, event: Ints, own: int, events: Ints) -> Iterator[range]:
    """Yield one entrant's rows on each event, from columns sorted by entrant and event."""
    first, end = np.searchsorted(entrant, np.array([own, own + 1], dtype=entrant.dtype))
    starts, ends = first + np.searchsorted(event[first:end], [events, events + 1])
    return map(range, starts, ends)


def _spans(
    table: ScoreTable, part: Scored, rows: range, event: Event, stand_in: Document
) -> list[Span]:
    clock, own = table.season.clock, part.spans
    assert own.begin is not None and own.end is not None
    # Each forecast's span is followed by a gap, which the stand-in fills unless it is empty.
    edges = [int(time[row]) for row in rows for time in (own.begin, own.end)]
    edges = [int(clock.opens[event.key]), *edges, int(clock.ends[event.key])]
    standing = [None, *(each for row in rows for each in (row, None))]
    return [
        Span(
            to_datetime(begin),
            to_datetime(end),
            (end - begin) / int(clock.scheduled[event.key]),
            stand_in if row is None else _document(own.forecasts, row, event),
            row is None,
            defined(table.skip_loss[event.key] if row is None else part.loss[row]),
        )
        for (begin, end), row in zip(pairwise(edges), standing, strict=True)
        if end > begin
    ]


def _document(forecasts: Forecasts, row: int, event: Event) -> Document:
    form = Form(forecasts.form[row])
    return standard_document(form, forecasts.numbers(row), event.labels, event.levels)
