"""Importing a file: an organiser's record of the past, or an entrant's live submission."""

from collections.abc import Mapping

import numpy as np

from baserate.files.preview import Column, read_columns
from baserate.intake.import_plan import ImportPlan, Stored, plan_import
from baserate.intake.series_plan import SeriesPlan, plan_series
from baserate.intake.stored_ids import read_with_stored_ids
from baserate.model.batch import Upload
from baserate.model.event_table import Events
from baserate.model.history import History
from baserate.model.import_options import ImportOptions
from baserate.model.replies import DRY_RUN_NOTE, ImportReceipt
from baserate.model.series import Observations, Series
from baserate.model.tags import with_series_tags
from baserate.scoring.keys import distinct_values
from baserate.service.events import catalogue_of
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.service.submissions import submit_upload
from baserate.store import (
    bundles,
    entrants,
    events,
    observations,
    packs,
    resolutions,
    series,
    tournaments,
)
from baserate.store.database import now


def import_file(
    service: Service, access: Access, data: bytes, options: ImportOptions
) -> ImportReceipt:
    if access.entrant and options.as_entrant is None:
        options = options.model_copy(update={"as_entrant": access.entrant})
    with service.database.connect() as connection:
        roster = {each.id for each in entrants.page(connection, access.tournament.key)}
    upload = read_with_stored_ids(data, options, lambda: _known(service, access, options), roster)
    if access.organises:
        return import_upload(service, access, upload, options)
    return submit_upload(service, access, upload, options)


def import_upload(
    service: Service, access: Access, upload: Upload, options: ImportOptions
) -> ImportReceipt:
    return writes.write(service, access, lambda write: store_upload(write, upload, options))


def store_upload(
    write: writes.Write,
    upload: Upload,
    options: ImportOptions,
    held: Mapping[str, Series] | None = None,
) -> ImportReceipt:
    """`held` has the stored series that the upload names, if they have been fetched already."""
    connection, of_series = write.connection, None
    if upload.series:
        if held is None:
            held = series.find(connection, write.key, [each.id for each in upload.series.series])
        upload, of_series = plan_series(
            upload, held, series.count(connection, write.key), now(connection), store=True
        )
    stored = _stored(write, upload, of_series)
    plan = plan_import(
        upload, of_series, stored, options, now=write.now, author=write.author, store=True
    )
    if options.dry_run:
        plan.receipt["notes"].append(DRY_RUN_NOTE)
    else:
        _store(write, plan, of_series, options.reason)
    return plan.receipt


def _known(service: Service, access: Access, options: ImportOptions) -> Events:
    key = access.tournament.key
    with service.database.read() as connection:
        known = events.every(connection, key)
        return (
            with_series_tags(known, catalogue_of(connection, key, known))
            if options.match
            else known
        )


def _stored(write: writes.Write, upload: Upload, of_series: SeriesPlan | None) -> Stored:
    connection, key, batch, stated = write.connection, write.key, upload.batch, upload.events
    authors = entrants.find(connection, key, batch.entrants)
    made = of_series and not of_series.named and len(stated)
    origins = range(stated["origin"].min(), stated["origin"].max() + 1) if made else None
    found = events.named(connection, key, stated.ids, origins) if len(stated) else Events()
    forecast, held = np.zeros(len(found), dtype=bool), Observations.join()
    if len(found):
        rows = found.find(stated.ids)[distinct_values(batch.event)]
        forecast[rows[rows >= 0]] = True
    if of_series and len(of_series.new) < len(of_series.catalogue):
        values = of_series.observations
        if len(times := np.append(values.time, stated["time"][stated.has("series")])):
            held = observations.between(connection, key, int(times.min()), int(times.max()))
        if len(values):
            span = int(values.time.min()), int(values.time.max())
            more = events.about(connection, key, distinct_values(values.series), *span)
            found = Events.join([found, more.take(~np.isin(more["key"], found["key"]))])
    events.lock(connection, key, found)
    keys, block = (found[name][: len(forecast)][forecast] for name in ("key", "block"))
    only = next(iter(authors.values())).key if len(authors) == 1 else None
    history = bundles.load(connection, key, keys, block, only) if authors else History.empty()
    live = np.zeros(len(found), dtype=bool)
    live[np.flatnonzero(forecast)] = bundles.live_events(connection, key, keys, block)
    has_series = series.count(connection, key) > 0
    return Stored(
        write.tournament,
        authors,
        found,
        history,
        live,
        held,
        has_series,
        *tournaments.next_keys(connection, key),
    )


def _store(
    write: writes.Write, plan: ImportPlan, of_series: SeriesPlan | None, reason: str | None
) -> None:
    connection, key, new = write.connection, write.key, plan.new_events
    if plan.entrants:
        write.change(roster=write.advance())
        entrants.add(connection, key, [(each.id, None) for each in plan.entrants], write.now)
    if of_series and (of_series.new or of_series.changed):
        series.add(connection, key, of_series.new, write.advance())
        series.save(connection, key, of_series.changed, write.advance())
    if (observed := plan.observed) and len(observed.new):
        observations.add(
            connection, key, observed.new, observed.time, observed.signed, write.advance()
        )
    if len(new):
        events.take_keys(connection, key, len(new))
        new = events.add(connection, key, new, write.advance())
    if len(plan.changed_events):
        events.save(connection, key, plan.changed_events, write.advance())
    places = (
        {name: each[name] for name in ("key", "block")} for each in (plan.changed_events, new)
    )
    written = Events.join([Events(len(each["key"]), numbers=each) for each in places])
    if len(plan.history):
        write.change(first_rule=plan.first_rule)
        block = written["block"].take(written.rows_of(plan.history.event))
        bundles.add(connection, key, plan.history, block, write.author, reason)
    if len(plan.resolutions):
        settled = written.take(written.rows_of(plan.resolutions.event))
        resolutions.add(connection, key, plan.resolutions, settled["block"])
        packs.make(connection, key, settled, write.advance())


def preview(service: Service, access: Access, data: bytes, options: ImportOptions) -> list[Column]:
    """Say how each of a file's columns would be read."""
    return read_columns(data, options, lambda: _known(service, access, options))
