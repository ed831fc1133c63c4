"""Reads a file's bytes into an `Upload` of events, forecasts and outcomes."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import polars as pl

from baserate.errors import Cause
from baserate.files.cells.factors import factorize, number_tuples
from baserate.files.cells.numbers import Numbers
from baserate.files.cells.reader import Reader
from baserate.files.cells.times import read_times
from baserate.files.columns import (
    ATTRIBUTES,
    TIMES,
    Header,
    Layout,
    find_layout,
    no_forecasts,
    wanted_names,
)
from baserate.files.formats.detection import FORMATS, read_table
from baserate.files.layouts.events import Named, describe_events, name_events, read_keys
from baserate.files.layouts.forecasts import gather
from baserate.files.layouts.matching import match_events
from baserate.files.layouts.outcomes import (
    Outcomes,
    marked_categories,
    read_outcomes,
    resolutions_of,
)
from baserate.files.layouts.shapes import set_categories, set_levels
from baserate.files.layouts.values import ForecastValues, read_values
from baserate.files.layouts.where import chosen_rows
from baserate.files.table import Table, plain, unreadable
from baserate.model.batch import Batch, Upload
from baserate.model.events import Event
from baserate.model.import_options import TRUTH, ImportOptions
from baserate.scoring import parallel
from baserate.scoring.arrays import Ints
from baserate.scoring.forecasts import Form, Kind
from baserate.scoring.forms import FORMS
from baserate.wording import counted, listed, quoted

NO_SUCH_ACTION = Cause(
    "bad_cell",
    "an import cannot withdraw or reopen",
    "it annuls by {annul}. To move a whole tournament, export and restore it",
)


def read_upload(data: bytes | Table, options: ImportOptions, known: Mapping[str, Event]) -> Upload:
    """Read a file. `known` holds the tournament's events by id, and is not changed.

    Raises:
        BaserateError: If the file cannot be read, or has a bad row and `on_error` is not `skip`.
    """
    try:
        return _read(data, options, known)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        if isinstance(data, Table):
            raise unreadable(f"a column of the frame cannot be read: {error}") from error
        # Columns are read as they are needed, so damage can come to light at any step.
        raise unreadable(f"the file is damaged, or is not {FORMATS}") from error


def _read(data: bytes | Table, options: ImportOptions, known: Mapping[str, Event]) -> Upload:
    table = read_table(data, options, wanted_names(options))
    header = Header(table.names)
    reader, rows = start_reading(table, header, options, known)
    reader.reject_broken_rows()
    _reject_other_actions(reader, header)
    _note_misspellings(reader, header)
    if reader.layout["match"]:
        return _read_matches(reader, known)
    return _read_events(reader, header, rows, known)


def start_reading(
    table: Table, header: Header, options: ImportOptions, known: Mapping[str, Event]
) -> tuple[Reader, Ints | None]:
    """Settle what each column holds. Also return the rows that `where` keeps, if it is given."""
    kinds = {options.kind} if options.kind else {event.kind for event in known.values()}
    layout = find_layout(options, header, numeric=kinds == {"numeric"})
    if not table.height:
        raise unreadable("the file has a header but no rows")
    rows, notes = chosen_rows(table, header, options.where) if options.where else (None, [])
    table = table if rows is None else table.take(rows)

    reader = Reader(table, _without_topics(table, layout, options, known), options)
    reader.notes += notes
    if reader.layout is not layout:
        reader.note('Column "category" is the same throughout each event, so it was not read.')
    return reader, rows


def _reject_other_actions(reader: Reader, header: Header) -> None:
    """Reject rows flagged withdraw, annul or reopen, which would otherwise be read as blanks."""
    for action in ("withdraw", "annul", "reopen"):
        if action in header and (column := header.find(action, action)) not in reader.layout.used:
            cells = reader.factor(column)
            flagged = np.array([TRUTH.get(text.lower(), False) for text in cells.texts])
            reader.reject(cells.rows_where(flagged), [column], lambda row: NO_SUCH_ACTION)


def _note_misspellings(reader: Reader, header: Header) -> None:
    """Point out a column that was not read, and whose name is nearly one that would be."""
    absent = [name for name in ("outcome", *TIMES, *ATTRIBUTES) if not reader.layout[name]]
    for column in sorted(set(range(len(header.names))) - reader.layout.used)[:200]:
        name = header.names[column]
        if name not in absent and (near := get_close_matches(plain(name)[:40], absent, 1, 0.8)):
            reader.note(
                f"Column {quoted(name)} was not read. To read it, name it as the {near[0]}."
            )


def _without_topics(
    table: Table, layout: Layout, options: ImportOptions, known: Mapping[str, Event]
) -> Layout:
    """Ignore a column called `category` if it only holds the topics of binary events."""
    asked = options.category or options.categories or options.kind or options.outcome_columns
    if asked or layout.form != Form.PROBABILITIES or layout.item is None:
        return layout
    events = [factorize(table.column(column)) for column in layout["event"].values()]
    if events:
        codes = [cells.codes for cells in events]
        first = number_tuples(*codes)[1]
        if len(number_tuples(*codes, factorize(table.column(layout.item)).codes)[1]) > len(first):
            return layout
        ids = ("|".join(cells[row] for cells in events) for row in first.tolist())
        if any(id in known and known[id].kind == "categorical" for id in ids):
            return layout
    return replace(layout, form=Form.PROBABILITY, item=None)


def _read_matches(reader: Reader, known: Mapping[str, Event]) -> Upload:
    keys = read_keys(reader, reader.layout["match"])
    targets = match_events(reader, keys, known)
    resolved_at = read_times(reader).get("resolved_at")
    outcomes = read_outcomes(reader)
    assert outcomes is not None
    resolutions = resolutions_of(
        reader, outcomes, keys.codes, targets, Numbers(reader), resolved_at
    )
    events = [Event(pending.event, known[pending.event].kind) for pending in resolutions]
    return Upload(
        events,
        lambda i: resolutions[i].location,
        Batch.empty(),
        resolutions,
        reader.problems,
        reader.notes,
    )


def _read_events(
    reader: Reader, header: Header, rows: Ints | None, known: Mapping[str, Event]
) -> Upload:
    form, numbers = reader.layout.form, Numbers(reader)
    kind = FORMS[form].kind if form else _declared_kind(reader)
    ids = [*reader.layout["event"].values(), *reader.layout["entrant"].values()]
    parallel.each(reader.factor, ids, size=reader.table.height)  # Both cores work on these at once.
    named = name_events(reader, rows, kind or "binary", known)
    cells = read_values(reader, form, numbers) if form else None
    times = read_times(reader)
    outcomes = read_outcomes(reader)
    if form is None:
        _settle_unknown_events(reader, header, named, outcomes, known)
    describe_events(reader, named, numbers, times)
    set_categories(reader, named, cells, known)

    resolutions = []
    if outcomes is not None:
        if _marks_categories(reader, outcomes, cells):
            outcomes = marked_categories(outcomes, reader.factor(reader.layout.item or 0))
        targets = [[known.get(event.id, event)] for event in named.events]
        resolutions = resolutions_of(
            reader, outcomes, named.codes, targets, numbers, times.get("resolved_at")
        )

    batch = Batch.empty()
    if form and cells:
        batch = gather(reader, form, cells, named, times.get("made_at"))
    if form == Form.QUANTILES:
        new = {event.id: event for event in named.events if event.id not in known}
        set_levels(reader, batch, new)
    good = reader.good
    kept = np.arange(len(named.events)) if good.all() else np.unique(named.codes[good])
    locations, first, columns = reader.locations, named.first[kept], reader.layout["event"].values()
    return Upload(
        [named.events[key] for key in kept.tolist()],
        lambda i: locations.cell(int(first[i]), *columns),
        batch,
        resolutions,
        reader.problems,
        reader.notes,
    )


def _declared_kind(reader: Reader) -> Kind | None:
    options = reader.options
    return options.kind or (
        "categorical" if options.categories or options.outcome_columns else None
    )


def _settle_unknown_events(
    reader: Reader,
    header: Header,
    named: Named,
    outcomes: Outcomes | None,
    known: Mapping[str, Event],
) -> None:
    """Handle unknown events in a file without forecasts, which does not show their kind.

    If the file also has known events, the unknown ones are probably unasked questions or typos, and
    are left out. If all are unknown and each has one yes or no, they are created as binary events.
    """
    unknown = np.array([event.id not in known for event in named.events])
    repeats = len(named.events) < reader.table.height
    if repeats or unknown.all():
        reader.note(f"Read no forecasts from the columns {listed(filter(None, header.names))}.")
    if _declared_kind(reader) or not unknown.any():
        return
    if not unknown.all():
        reader.good &= ~unknown[named.codes]
        ids = [event.id for event in named.events if event.id and event.id not in known]
        if ids:
            reader.note(
                f"Left out {counted(len(ids), 'event')} that the tournament does not have: "
                f"{listed(ids, 5)}. To create them, give their kind."
            )
    elif repeats:
        raise no_forecasts(header)
    elif outcomes is None or not outcomes.are_binary or all(outcomes.blank):
        raise header.lacks(
            "kind",
            "the tournament has none of these events, and the file has no column of forecasts "
            '("probability" or "value")',
            "name that column, or give {kind} to create the events",
        )
    else:
        reader.note("The tournament had none of these events, so they are new binary ones.")


def _marks_categories(reader: Reader, outcomes: Outcomes, cells: ForecastValues | None) -> bool:
    """Say whether a long layout's outcomes are 1 and 0 beside its categories, not their names."""
    if cells is None or not cells.labels or reader.layout.item is None:
        return False
    names = {label.casefold() for label in cells.labels}
    said = zip(outcomes.cells.texts, outcomes.truth, strict=True)
    return outcomes.are_binary and not any(
        truth is not None and names & {text.casefold(), str(int(truth))} for text, truth in said
    )
