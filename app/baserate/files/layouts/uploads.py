"""Puts the parts of a table together into an `Upload`, for each kind of file."""

from dataclasses import replace

import numpy as np

from baserate.files.cells.numbers import Numbers
from baserate.files.cells.reader import Reader
from baserate.files.cells.times import read_times
from baserate.files.columns import Header, no_forecasts
from baserate.files.layouts.events import Named, describe_events, name_events, read_keys
from baserate.files.layouts.forecasts import gather
from baserate.files.layouts.matching import match_events
from baserate.files.layouts.models import gather_models
from baserate.files.layouts.outcomes import (
    Outcomes,
    marked_categories,
    read_outcomes,
    resolutions_of,
)
from baserate.files.layouts.series import SeriesRows, link_events, name_series_events, read_series
from baserate.files.layouts.shapes import with_categories, with_usual_levels
from baserate.files.layouts.values import ForecastValues, read_values
from baserate.model.batch import Batch, Upload
from baserate.model.event_table import Events
from baserate.model.resolutions import PendingResolutions
from baserate.scoring import parallel
from baserate.scoring.arrays import Bools, Ints, scattered
from baserate.scoring.forecasts import Form, Kind
from baserate.scoring.forms import FORMS
from baserate.wording import counted, listed


def of_matches(reader: Reader, known: Events) -> Upload:
    keys = read_keys(reader, reader.layout["match"])
    events, key_of = match_events(reader, keys, known)
    resolved_at = read_times(reader).get("resolved_at")
    outcomes = read_outcomes(reader)
    assert outcomes is not None
    resolutions = resolutions_of(
        reader, outcomes, keys.codes, events, key_of, Numbers(reader), resolved_at
    )
    at = scattered(resolutions.event, len(events))
    upload = Upload(
        events,
        lambda row: resolutions.location(at[row]),
        Batch.empty(),
        resolutions,
        reader.problems,
        reader.notes,
    )
    return upload.only(at >= 0)


def of_events(
    reader: Reader,
    header: Header,
    rows: Ints | None,
    known: Events,
    series: SeriesRows | None = None,
) -> Upload:
    form, numbers = reader.layout.form, Numbers(reader)
    kind = FORMS[form].kind if form else _declared_kind(reader)
    ids = [*reader.layout["event"].values(), *reader.layout["entrant"].values()]
    parallel.each(reader.factor, ids, size=reader.table.height)  # Both cores work on these at once.
    named = name_events(reader, rows, kind or "binary", known)
    named = named if series is None else link_events(reader, named, series)
    cells = read_values(reader, form, numbers) if form else None
    times = read_times(reader)
    outcomes = read_outcomes(reader)
    if form is None:
        _settle_unknown_events(reader, header, named, outcomes)
    named = with_categories(reader, describe_events(reader, named, numbers, times), cells)

    resolutions = PendingResolutions.empty()
    if outcomes is not None:
        if _marks_categories(reader, outcomes, cells):
            outcomes = marked_categories(outcomes, reader.factor(reader.layout.item or 0))
        own = np.arange(len(named.events))
        resolutions = resolutions_of(
            reader, outcomes, named.codes, named.events, own, numbers, times.get("resolved_at")
        )
    batch, named = _forecasts(reader, named, cells, times)
    upload = _upload(reader, named, batch, resolutions, "event")
    return upload if reader.good.all() else upload.only(_named_in(named, named.codes[reader.good]))


def of_series(reader: Reader) -> Upload:
    """Read a file whose events make themselves. A row without a forecast makes none."""
    numbers, form, none = Numbers(reader), reader.layout.form, PendingResolutions.empty()
    series = read_series(reader, numbers, None)
    if form is None:
        return Upload(
            Events(),
            lambda at: "",
            Batch.empty(),
            none,
            reader.problems,
            reader.notes,
            series.stated,
        )
    times = read_times(reader)
    named = describe_events(reader, name_series_events(reader, series), numbers, times)
    if reader.layout.models:
        batch, named = gather_models(reader, numbers, named, times.get("made_at"))
    else:
        batch, named = _forecasts(reader, named, read_values(reader, form, numbers), times)
    upload = replace(_upload(reader, named, batch, none, "time"), series=series.stated)
    return upload.only(_named_in(named, batch.event))


def of_events_in_series(reader: Reader, header: Header, rows: Ints | None, known: Events) -> Upload:
    """Read a file that names its events and their series. A row with no event is an observation."""
    has_event = np.ones(reader.table.height, dtype=bool)
    if reader.layout["event"]:
        keys = read_keys(reader, reader.layout["event"])
        has_event = ~keys.blank[keys.codes]
    form = reader.layout.form
    numeric = (FORMS[form].kind if form else reader.options.kind) == "numeric"
    series = read_series(reader, Numbers(reader), ~has_event | numeric)
    if not len(own := np.flatnonzero(has_event)):
        raise header.lacks("event", "no row names an event", "give {event} with no name")
    upload = of_events(
        reader.narrowed(own), header, own if rows is None else rows[own], known, series[own]
    )
    return replace(upload, series=series.stated if series.stated.series else None)


def _forecasts(
    reader: Reader, named: Named, cells: ForecastValues | None, times: dict[str, Ints]
) -> tuple[Batch, Named]:
    if cells is None or (form := reader.layout.form) is None:
        return Batch.empty(), named
    batch = gather(reader, form, cells, named, times.get("made_at"))
    return batch, with_usual_levels(reader, named, batch) if form == Form.QUANTILES else named


def _upload(
    reader: Reader, named: Named, batch: Batch, resolutions: PendingResolutions, located_by: str
) -> Upload:
    locations, first, columns = reader.locations, named.first, reader.layout[located_by].values()
    return Upload(
        named.events,
        lambda at: locations.cell(int(first[at]), *columns),
        replace(batch, events=named.events.ids),
        resolutions,
        reader.problems,
        reader.notes,
    )


def _named_in(named: Named, codes: Ints) -> Bools:
    marks = np.zeros(len(named.events), dtype=bool)
    marks[codes] = True
    return marks


def _declared_kind(reader: Reader) -> Kind | None:
    options = reader.options
    return options.kind or (
        "categorical" if options.categories or options.outcome_columns else None
    )


def _settle_unknown_events(
    reader: Reader, header: Header, named: Named, outcomes: Outcomes | None
) -> None:
    """Handle unknown events in a file without forecasts, which does not show their kind.

    If the file also has known events, the unknown ones are probably unasked questions or typos, and
    are left out. If all are unknown and each has one yes or no, they are created as binary events.
    """
    unknown = named.is_new
    repeats = len(named.events) < reader.table.height
    if repeats or unknown.all():
        reader.note(f"Read no forecasts from the columns {listed(filter(None, header.names))}.")
    if _declared_kind(reader) or not unknown.any():
        return
    if not unknown.all():
        reader.good &= ~unknown[named.codes]
        ids = list(filter(None, named.events.ids.filter(unknown)))
        if ids:
            reader.note(
                f"Left out {counted(len(ids), 'event')} that the tournament does not have: "
                f"{listed(ids, 5)}. To create them, give their kind."
            )
    elif repeats:
        raise no_forecasts(header)
    elif outcomes is None or not outcomes.are_binary or outcomes.blank.all():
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
        not np.isnan(truth) and names & {text.casefold(), str(int(truth))} for text, truth in said
    )
