"""Exporting a tournament, without its tokens, to one file, and restoring it."""

import json
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from pydantic_core import to_json

from baserate import stopping
from baserate.errors import Cause, Conflict, Invalid
from baserate.files.export.forecasts import forecasts_table
from baserate.files.export.members import read_export, write_export
from baserate.intake.events import event_reply
from baserate.intake.restore_plan import RestorePlan, plan_restore
from baserate.model.events import Event, Resolution
from baserate.model.export import (
    ENTRANTS,
    EVENTS,
    RESOLUTIONS,
    STANDINGS,
    Export,
    ExportedTournament,
)
from baserate.model.limits import MB
from baserate.model.replies import TournamentReply
from baserate.model.requests import TournamentChange
from baserate.model.times import to_datetime, to_micros
from baserate.model.tournament import Tournament
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access, Caller, no_tournament
from baserate.service.runtime.context import Service
from baserate.service.runtime.scratch import on_temporary_disk
from baserate.service.tournaments import NO_TOURNAMENT, tournament_reply
from baserate.store import bundles, entrants, events, packs, resolutions, standings, tournaments
from baserate.store.database import Connection, now

ENTRIES_AT_ONCE = 2000
_ABOUT_STANDINGS = ("id", "created_at", "author", "parameters")
_DERIVED = ("cutoff", "open_until")


def export(service: Service, access: Access) -> Generator[bytes, None, None]:
    """Yield the export in chunks. It is written to disk first, so a slow caller holds up no one."""
    with on_temporary_disk(), TemporaryDirectory(prefix="baserate-export-") as folder:
        with service.queue.slot(), service.database.read() as connection:
            path = _write(connection, access, Path(folder))
        with path.open("rb") as file:
            yield from iter(partial(file.read, MB), b"")


def _write(connection: Connection, access: Access, folder: Path) -> Path:
    key = access.tournament.key
    if (settings := tournaments.get(connection, key)) is None:
        raise no_tournament(access.tournament.id)
    roster = entrants.page(connection, key)
    ids = {each.key: each.id for each in roster}

    def tables() -> Iterator[pl.DataFrame]:
        for some in bundles.walk(connection, key):
            by = {each: ids[each] for each in np.unique(some.history.entrant).tolist()}
            on = events.by_key(connection, key, np.unique(some.history.event).tolist())
            yield forecasts_table(some.history, some.signed, by, on)

    def declared(after: int = -1) -> Iterator[dict[str, Any]]:
        while some := events.page(connection, key, after, ENTRIES_AT_ONCE):
            stopping.check()
            yield from map(_event_entry, some)
            after = some[-1].key

    def record(after: int = 0) -> Iterator[dict[str, Any]]:
        while some := resolutions.page(connection, key, after, ENTRIES_AT_ONCE):
            stopping.check()
            on = events.by_key(connection, key, list({each.event for _, each in some}))
            yield from (_resolution_entry(each, on[each.event]) for _, each in some)
            after = some[-1][0]

    frozen = (
        standings.get(connection, key, name) or "" for name, _ in standings.listed(connection, key)
    )
    return write_export(
        folder,
        {name: getattr(settings, name) for name in ExportedTournament.model_fields}
        | {"created_at": to_datetime(settings.created_at)},
        tables(),
        {
            ENTRANTS: (
                {"id": each.id, "name": each.name, "created_at": to_datetime(each.created_at)}
                for each in roster
            ),
            EVENTS: declared(),
            RESOLUTIONS: record(),
            STANDINGS: map(_standings_entry, frozen),
        },
    )


def restore(service: Service, caller: Caller, data: bytes, name: str | None) -> TournamentReply:
    """Make a new tournament of an export, under `name` or else the id that it had."""
    exported = read_export(data)
    name = name or exported.tournament.id
    if name == "restore":
        raise Invalid.at("id", "'restore' names a route, and cannot name a tournament")
    with service.database.connect() as connection:
        present = now(connection)
    plan = plan_restore(exported, present)
    with service.database.write() as connection:

        def work() -> TournamentReply:
            tournament = _create(connection, plan.tournament, name)
            _fill(connection, tournament, exported, plan)
            return tournament_reply(tournament, "admin")

        return writes.once(connection, caller, NO_TOURNAMENT, work)


def _create(connection: Connection, entry: ExportedTournament, name: str) -> Tournament:
    """Create the tournament at the revision that it had, so that its boards read the same."""
    revision = max(entry.revision, 1)
    tournament = Tournament(
        name,
        **{setting: getattr(entry, setting) for setting in TournamentChange.model_fields},
        created_at=to_micros(entry.created_at),
        first_rule=entry.first_rule,
        revision=revision - 1,
        roster=revision,
    )
    try:
        return tournaments.advance(connection, tournaments.create(connection, tournament))
    except Conflict:
        text = f"there is already a tournament {name!r}"
        raise Conflict.at("id", Cause("already_exists", text, "give another id")) from None


def _fill(
    connection: Connection, tournament: Tournament, exported: Export, plan: RestorePlan
) -> None:
    key = tournament.key
    tournaments.take_keys(connection, key, "next_entrant", len(plan.entrants))
    entrants.insert(connection, key, plan.entrants)
    # An event that ever had a resolution must be stamped, even one that is open again.
    resolved_keys = {resolution.event for resolution in plan.resolutions}
    reopened = {e.key: e for e in plan.events if e.key in resolved_keys and e.resolved_at is None}
    stamped = [replace(e, resolved_at=0) if e.key in reopened else e for e in plan.events]
    events.take_keys(connection, key, len(plan.events))
    events.add(connection, key, stamped, tournament.revision)
    events.save(connection, key, list(reopened.values()), tournament.revision)
    bundles.add_signed(connection, key, plan.history, exported.signed)
    resolutions.add(connection, key, plan.resolutions)
    packs.make(connection, key, list(resolved_keys), tournament.revision)
    for entry in exported.standings:
        document = entry.board | {name: getattr(entry, name) for name in _ABOUT_STANDINGS}
        text = to_json(document, inf_nan_mode="constants").decode()
        standings.add(connection, key, entry.id, text, to_micros(entry.created_at))


def _event_entry(event: Event) -> dict[str, Any]:
    entry = {name: value for name, value in event_reply(event).items() if name not in _DERIVED}
    return entry | {"weight": event.weight}


def _resolution_entry(resolution: Resolution, event: Event) -> dict[str, Any]:
    return {
        "event": event.id,
        "action": resolution.action,
        "outcome": event.show(resolution.outcome),
        "resolved_at": to_datetime(resolution.resolved_at),
        "received_at": to_datetime(resolution.received_at),
        "author": resolution.author,
        "reason": resolution.reason,
    }


def _standings_entry(document: str) -> dict[str, Any]:
    board = json.loads(document)
    return {name: board.pop(name) for name in _ABOUT_STANDINGS} | {"board": board}
