"""Live submissions, as JSON or as an entrant's file. A forecast of a series makes its own event."""

from dataclasses import replace

import numpy as np
import polars as pl

from baserate.errors import Cause, Conflict, Forbidden, Invalid, Location
from baserate.intake.forecasts import Targets, Validator, batch_of
from baserate.intake.merging import FILLABLE
from baserate.intake.series import in_own_zones, is_numbered, other_times, time_of
from baserate.intake.series_events import live_events, live_problem
from baserate.model.batch import Part, Upload
from baserate.model.event_table import Events, encoded
from baserate.model.grid import Grid
from baserate.model.import_options import ImportOptions
from baserate.model.limits import LIMITS
from baserate.model.replies import DRY_RUN_NOTE, ImportReceipt, Receipt
from baserate.model.requests import Posted, Submission, no_series
from baserate.model.series import Catalogue, points
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, scattered, stable_order
from baserate.scoring.keys import distinct_values, number_keys, ranked
from baserate.service.forecasts import lock_authors, record_live, store_live, vet, why_not_open
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.store import events, observations, series, tournaments


def submit(service: Service, access: Access, body: Posted[Submission]) -> Receipt:
    items, locations = [], []
    for item, location in zip(body.items, body.locations, strict=True):
        if item.entrant or access.entrant:
            items.append(item)
            locations.append(location)
        else:
            body.problems.add(f"{location}/entrant", "an organiser must say whose forecast this is")
    authors = [item.entrant or access.entrant or "" for item in items]
    batch = batch_of(items, locations, authors, [item.event or "" for item in items])

    def on_events(write: writes.Write) -> Receipt:
        return write.receipt(*record_live(write, access, batch, body.problems), body.problems)

    def on_series(write: writes.Write) -> Receipt:
        def location(row: int, part: Part) -> Location:
            return (
                f"{locations[row]}/time"
                if part == "event" and items[row].series
                else batch.location(row, part)
            )

        found = series.find(
            write.connection, write.key, list({item.series or "" for item in items})
        )
        keys, times = np.full((2, len(items)), -1)
        validator = Validator(
            replace(batch, event=np.arange(len(items)), location=location), body.problems
        )
        for row, (item, at) in enumerate(zip(items, locations, strict=True)):
            try:
                if item.series and item.time is not None:
                    if item.series not in found:
                        raise Invalid.at(f"{at}/series", no_series(item.series))
                    keys[row], times[row] = (
                        found[item.series].key,
                        time_of(found[item.series], item.time, f"{at}/time"),
                    )
            except Invalid as error:
                body.problems.include(error)
                validator.good[row] = False
        ids = pl.Series([item.event or "" for item in items], dtype=pl.String)
        asked = Events(len(items), numbers={"series": keys, "time": times}, texts={"id": ids})
        catalogue = Catalogue({each.key: each for each in found.values()})
        created, unchanged, _ = _record(write, access, validator, asked, catalogue, LIMITS.numbers)
        return write.receipt(created, unchanged, body.problems)

    if any(item.series for item in items):
        return writes.write(service, access, on_series)
    return writes.submit(service, access, on_events)


def submit_upload(
    service: Service, access: Access, upload: Upload, options: ImportOptions
) -> ImportReceipt:
    """Take an entrant's file as a live submission."""
    _require_only_forecasts(upload)
    notes, stated = list(upload.notes), upload.series
    if left_out := [name for name in FILLABLE if upload.events.has(name).any()]:
        notes.append(f"Left out {', '.join(left_out)}: only an organiser's file changes events.")

    def receipt(created: int, unchanged: int, new_events: int = 0) -> ImportReceipt:
        return {
            "entrants": 0,
            "events": new_events,
            "forecasts": created,
            "resolutions": 0,
            "unchanged": unchanged,
            "skipped": upload.problems.listed,
            "notes": notes + [DRY_RUN_NOTE] * options.dry_run,
        }

    def on_events(write: writes.Write) -> ImportReceipt:
        return receipt(
            *record_live(write, access, upload.batch, upload.problems, dry_run=options.dry_run)
        )

    def on_series(write: writes.Write) -> ImportReceipt:
        assert stated is not None
        found = series.find(write.connection, write.key, [each.id for each in stated.series])
        held, validator = (
            [found.get(each.id) for each in stated.series],
            Validator(upload.batch, upload.problems),
        )
        causes = [
            no_series(said.id)
            if not one
            else other_times(one)
            if is_numbered(one) != stated.numbered
            else None
            for said, one in zip(stated.series, held, strict=True)
        ]
        of_row = upload.events["series"][upload.batch.event]
        validator.reject(
            np.array(list(map(bool, causes)))[of_row],
            "event",
            lambda row: causes[of_row[row]] or "",
        )
        keys = np.array(
            [one.key if one and not cause else -1 for one, cause in zip(held, causes, strict=True)]
        )
        times = in_own_zones(upload, found).events["time"]
        numbers = {"series": keys[upload.events["series"]], "time": times}
        catalogue = Catalogue({each.key: each for each in found.values()})
        asked = Events(len(upload.events), numbers=numbers)
        return receipt(
            *_record(write, access, validator, asked, catalogue, None, dry_run=options.dry_run)
        )

    if stated and "id" not in upload.events.texts:
        return writes.write(service, access, on_series)
    return writes.submit(service, access, on_events)


def _require_only_forecasts(upload: Upload) -> None:
    if len(upload.resolutions):
        raise Forbidden.at(
            upload.resolutions.location(0), "only an organiser's file may give outcomes"
        )
    if (
        upload.series
        and len(values := upload.series.observations)
        and "id" not in upload.events.texts
    ):
        raise Forbidden.at(values.location(0), "only an organiser's file may give observations")
    if (timed := upload.batch.made_at != UNTIMED).any():
        location = upload.batch.location(int(timed.argmax()), "made_at")
        raise Forbidden.at(location, "only an organiser's file may give times")
    chosen = upload.events.has("origin") | upload.events.has("horizon")
    if chosen.any() and "id" not in upload.events.texts:
        cause = Cause(
            "forbidden",
            "the service's clock sets a live forecast's origin and horizon",
            "give {origin} and {horizon} with no name",
        )
        raise Forbidden.at(upload.location(int(chosen.argmax())), cause)


def _record(
    write: writes.Write,
    access: Access,
    validator: Validator,
    asked: Events,
    catalogue: Catalogue,
    most_numbers: int | None,
    *,
    dry_run: bool = False,
) -> tuple[int, int, int]:
    """Store a batch whose events are `asked` for by series and time, or else by id.

    Count the new forecasts, the unchanged ones and the new events. The tournament must be locked.
    """
    connection, key, now = write.connection, write.key, write.now
    authors = lock_authors(write, access, validator)
    linked = np.flatnonzero(asked.has("series"))
    own, refused = live_events(asked["series"][linked], asked["time"][linked], catalogue, now)
    at, seen = (
        scattered(linked, len(asked))[validator.batch.event],
        _observed(write, own, catalogue),
    )

    def problem(row: int) -> Cause:
        one, time = catalogue[own["series"][at[row]]], int(own["time"][at[row]])
        observed = Cause(
            "not_open", f"the series {one.id!r} already has a value for {one.grid.text(time)}"
        )
        return live_problem(one, time, now) if refused[at[row]] else observed

    off = np.append(refused & (own["time"] > now), False)[at]
    validator.reject(off, "event", problem)
    validator.reject(np.append(refused | seen, False)[at], "event", problem, Conflict)

    # Several items of a body may be about one event.
    source = np.arange(len(asked))
    source[linked] = len(asked) + np.arange(len(linked))
    ids = pl.concat([asked.ids.fill_null(""), own.ids]).gather(source)
    distinct, same = encoded(ids)
    ids, first = pl.Series(distinct, dtype=pl.String), number_keys(same)[1]
    validator.batch = replace(validator.batch, events=ids, event=same[validator.batch.event])
    origins = (
        range(own["origin"].min(), own["origin"].max() + 1)
        if len(linked) == len(asked) > 0
        else None
    )
    stored = events.named(connection, key, ids, origins)
    rows = stored.find(ids)
    fresh = np.flatnonzero((rows < 0) & (source[first] >= len(asked)))
    next_key = tournaments.next_keys(connection, key)[1]
    unborn = own.take(source[first[fresh]] - len(asked)).changed(
        key=next_key + np.arange(len(fresh))
    )
    rows = rows.copy()
    rows[fresh] = len(stored) + np.arange(len(fresh))
    targets = Targets.at(Events.join([stored, unborn]), rows)

    shut: list[Cause | None] = [None] * len(ids)
    place = np.flatnonzero(rows >= 0)[np.argsort(rows[rows >= 0])][: len(stored)]
    doubtful = ~stored.is_open(now) | ~stored.has("closes_at") | ~stored.has("series")
    for row, event in zip(place[doubtful].tolist(), stored.take(doubtful).objects(), strict=True):
        shut[row] = why_not_open(event, access, now)
        if event.series is None and source[first[row]] >= len(asked):
            shut[row] = Cause(
                "already_exists", f"the id {event.id!r} belongs to an event of no series"
            )
    new, unchanged = vet(write, validator, authors, targets, shut, most_numbers)

    born = unborn.take(distinct_values(new.event[new.event >= next_key]) - next_key)
    if not len(new) or dry_run:
        return len(new), unchanged, len(born)
    # A day's observations touch few blocks if events are stored in order of time.
    born, keys = (
        born.take(stable_order(ranked(born["time"])[1])),
        np.zeros(len(unborn) + 1, np.int64),
    )
    keys[born["key"] - next_key] = events.take_keys(connection, key, len(born))
    new = replace(
        new,
        event=np.where(new.event < next_key, new.event, keys[np.maximum(new.event - next_key, -1)]),
    )
    if len(born):
        born = events.add(
            connection, key, born.changed(key=keys[born["key"] - next_key]), write.advance()
        )
        _settle_starts(write, born, catalogue)
    known = Events.join([stored, born])
    rows = known.rows_of(new.event)
    store_live(write, access, new, known["block"][rows], lambda: known.take(rows[:1]))
    return len(new), unchanged, len(born)


def _observed(write: writes.Write, own: Events, catalogue: Catalogue) -> Bools:
    """Mark the events about times that have a value already, which a backtest can give."""
    last = int(own["time"].max(initial=write.now))
    held = observations.between(write.connection, write.key, write.now, last)
    position = catalogue.on_grids(Grid.positions, own["series"], own["time"])
    return np.isin(points(own["series"], position), points(held.series, held.position))


def _settle_starts(write: writes.Write, born: Events, catalogue: Catalogue) -> None:
    """Keep the grid on which forecasts have been made, so that no later observation moves it."""
    unsettled = [each for each in catalogue.by_key.values() if each.start is None]
    times = (
        dict(zip(born["series"].tolist(), born["origin"].tolist(), strict=True))
        if unsettled
        else {}
    )
    changed = [replace(each, start=times[each.key]) for each in unsettled if each.key in times]
    series.save(write.connection, write.key, changed, write.advance())
