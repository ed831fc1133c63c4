"""Importing a file: an organiser's record of the past, or an entrant's live submission."""

from baserate.errors import Forbidden
from baserate.files.preview import Column, read_columns
from baserate.intake.import_plan import FILLABLE, ImportPlan, Stored, plan_import
from baserate.intake.stored_ids import read_with_stored_ids
from baserate.model.batch import Upload
from baserate.model.import_options import ImportOptions
from baserate.model.replies import DRY_RUN_NOTE, ImportReceipt
from baserate.model.times import UNTIMED
from baserate.service.forecasts import record_live
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.store import bundles, entrants, events, packs, resolutions, tournaments


def import_file(
    service: Service, access: Access, data: bytes, options: ImportOptions
) -> ImportReceipt:
    if access.entrant and options.as_entrant is None:
        options = options.model_copy(update={"as_entrant": access.entrant})
    with service.database.connect() as connection:
        known = {event.id: event for event in events.page(connection, access.tournament.key)}
        roster = {each.id for each in entrants.page(connection, access.tournament.key)}
    upload = read_with_stored_ids(data, options, known, roster)
    if access.organises:
        return import_upload(service, access, upload, options)
    return _submit_live(service, access, upload, options)


def import_upload(
    service: Service, access: Access, upload: Upload, options: ImportOptions
) -> ImportReceipt:
    def work(write: writes.Write) -> ImportReceipt:
        stored = _stored(write, upload)
        plan = plan_import(upload, stored, options, now=write.now, author=write.author, store=True)
        if options.dry_run:
            plan.receipt["notes"].append(DRY_RUN_NOTE)
        else:
            _store(write, plan, options.reason)
        return plan.receipt

    return writes.write(service, access, work)


def _stored(write: writes.Write, upload: Upload) -> Stored:
    connection, batch = write.connection, upload.batch
    named = [*(event.id for event in upload.events), *(each.event for each in upload.resolutions)]
    authors = entrants.find(connection, write.key, batch.entrants)
    found = events.find(connection, write.key, list({*named, *batch.events}), "update")
    keys = sorted(found[name].key for name in batch.events if name in found)
    only = next(iter(authors.values())).key if len(authors) == 1 else None
    history = bundles.load(connection, write.key, keys if authors else [], only)
    live = bundles.live_events(connection, write.key, keys)
    next_keys = tournaments.next_keys(connection, write.key)
    return Stored(write.tournament, authors, found, history, live, *next_keys)


def _store(write: writes.Write, plan: ImportPlan, reason: str | None) -> None:
    connection = write.connection
    if plan.entrants:
        write.change(roster=write.advance())
        entrants.add(connection, write.key, [(new.id, None) for new in plan.entrants], write.now)
    if plan.new_events:
        events.take_keys(connection, write.key, len(plan.new_events))
        events.add(connection, write.key, plan.new_events, write.advance())
    if plan.changed_events:
        events.save(connection, write.key, plan.changed_events, write.advance())
    if len(plan.history):
        write.change(first_rule=plan.first_rule)
        bundles.add(connection, write.key, plan.history, write.author, reason)
    if plan.resolutions:
        resolutions.add(connection, write.key, plan.resolutions)
        packs.make(connection, write.key, [new.event for new in plan.resolutions], write.advance())


def _submit_live(
    service: Service, access: Access, upload: Upload, options: ImportOptions
) -> ImportReceipt:
    if upload.resolutions:
        location = upload.resolutions[0].location
        raise Forbidden.at(location, "only an organiser's file may give outcomes")
    if (timed := upload.batch.made_at != UNTIMED).any():
        location = upload.batch.location(int(timed.argmax()), "made_at")
        raise Forbidden.at(location, "only an organiser's file may give times")
    notes = list(upload.notes)
    stated = [name for name in FILLABLE if any(getattr(each, name) for each in upload.events)]
    if stated:
        notes.append(f"Left out {', '.join(stated)}: only an organiser's file changes events.")

    def work(write: writes.Write) -> ImportReceipt:
        created, unchanged = record_live(
            write, access, upload.batch, upload.problems, dry_run=options.dry_run
        )
        return {
            "entrants": 0,
            "events": 0,
            "forecasts": created,
            "resolutions": 0,
            "unchanged": unchanged,
            "skipped": upload.problems.listed,
            "notes": notes + [DRY_RUN_NOTE] * options.dry_run,
        }

    return writes.submit(service, access, work)


def preview(service: Service, access: Access, data: bytes, options: ImportOptions) -> list[Column]:
    """Say how each of a file's columns would be read."""
    with service.database.connect() as connection:
        known = {event.id: event for event in events.page(connection, access.tournament.key)}
    return read_columns(data, options, known)
