"""Reads a file's bytes into an `Upload` of events, forecasts and outcomes."""

from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from functools import cache

import numpy as np
import polars as pl

from baserate.errors import Cause
from baserate.files.cells.factors import factorize
from baserate.files.cells.reader import Reader
from baserate.files.columns import ATTRIBUTES, TIMES, Header, Layout, find_layout, wanted_names
from baserate.files.formats.detection import FORMATS, read_table
from baserate.files.layouts.events import Keys
from baserate.files.layouts.uploads import of_events, of_events_in_series, of_matches, of_series
from baserate.files.layouts.where import chosen_rows
from baserate.files.series_columns import is_of_series, series_layout
from baserate.files.table import Table, plain, unreadable
from baserate.model.batch import Upload
from baserate.model.event_table import Events
from baserate.model.import_options import TRUTH, ImportOptions
from baserate.scoring.arrays import Ints
from baserate.scoring.forecasts import Form
from baserate.scoring.keys import number_tuples
from baserate.wording import quoted

NO_SUCH_ACTION = Cause(
    "bad_cell",
    "an import cannot withdraw or reopen",
    "it annuls by {annul}. To move a whole tournament, export and restore it",
)


def read_upload(
    data: bytes | Table, options: ImportOptions, known: Callable[[], Events] = Events
) -> Upload:
    """Read a file. `known` fetches the tournament's events, unless the file can do without.

    Raises:
        BaserateError: If the file cannot be read, or has a bad row and `on_error` is not `skip`.
    """
    try:
        return _read(data, options, cache(known))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        if isinstance(data, Table):
            raise unreadable(f"a column of the frame cannot be read: {error}") from error
        # Columns are read as they are needed, so damage can come to light at any step.
        raise unreadable(f"the file is damaged, or is not {FORMATS}") from error


def read_observations_file(data: bytes | Table, options: ImportOptions) -> Upload:
    """Read a file as the observations of series, whatever other columns it has."""
    return read_upload(
        data, options.model_copy(update={"event": "", "entrant_columns": "", "as_entrant": None})
    )


def _read(data: bytes | Table, options: ImportOptions, known: Callable[[], Events]) -> Upload:
    table = read_table(data, options, wanted_names(options))
    header = Header(table.names)
    reader, rows = start_reading(table, header, options, known)
    reader.reject_broken_rows()
    _reject_other_actions(reader, header)
    _note_misspellings(reader, header)
    if reader.layout["match"]:
        return of_matches(reader, known())
    if not reader.layout["time"]:
        return of_events(reader, header, rows, known())
    if "event" in reader.layout.columns:
        return of_events_in_series(reader, header, rows, known())
    return of_series(reader)


def start_reading(
    table: Table, header: Header, options: ImportOptions, known: Callable[[], Events]
) -> tuple[Reader, Ints | None]:
    """Settle what each column holds. Also return the rows that `where` keeps, if it is given."""
    if is_of_series(options, header):
        layout, options = series_layout(table, header, options)
    elif options.kind:
        layout = find_layout(options, header, numeric=options.kind == "numeric")
    else:
        numeric = len(known()) > 0 and bool(known().of_kind("numeric").all())
        layout = find_layout(options, header, numeric=numeric)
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
    table: Table, layout: Layout, options: ImportOptions, known: Callable[[], Events]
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
        parts = {str(at): cells.texts.gather(cells.codes[first]) for at, cells in enumerate(events)}
        found = known().find(Keys(codes[0], first, parts).ids)
        if known().of_kind("categorical")[found[found >= 0]].any():
            return layout
    return replace(layout, form=Form.PROBABILITY, item=None)
