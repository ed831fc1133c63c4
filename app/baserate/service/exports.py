"""Exporting a tournament, without its tokens, to one file, and restoring it."""

import json
from collections.abc import Generator, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from pydantic_core import to_json

from baserate import stopping
from baserate.errors import Cause, Conflict, Invalid
from baserate.files.export.forecasts import FORECAST_TABLE, forecasts_table
from baserate.files.export.members import read_export, write_export
from baserate.files.export.observations import OBSERVATION_TABLE, observations_table
from baserate.intake.events import event_reply
from baserate.intake.restore_plan import RestorePlan, plan_restore
from baserate.intake.series import series_reply
from baserate.model.events import Event
from baserate.model.export import (
    ENTRANTS,
    EVENTS,
    RESOLUTIONS,
    SERIES,
    STANDINGS,
    Export,
    ExportedTournament,
)
from baserate.model.history import Signed
from baserate.model.limits import MB
from baserate.model.replies import TournamentReply
from baserate.model.requests import TournamentChange
from baserate.model.resolutions import Resolution
from baserate.model.series import Catalogue
from baserate.model.times import to_datetime, to_micros
from baserate.model.tournament import Tournament
from baserate.scoring.arrays import constant
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access, Caller, no_tournament
from baserate.service.runtime.context import Service
from baserate.service.runtime.scratch import on_temporary_disk
from baserate.service.tournaments import NO_TOURNAMENT, tournament_reply
from baserate.store import (
    bundles,
    entrants,
    events,
    observations,
    packs,
    resolutions,
    series,
    standings,
    tournaments,
    walks,
)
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

    catalogue = Catalogue({each.key: each for each in series.page(connection, key)})

    def forecasts() -> Iterator[pl.DataFrame]:
        for some in walks.everything(connection, key):
            by = {each: ids[each] for each in np.unique(some.history.entrant).tolist()}
            on = events.by_key(connection, key, np.unique(some.history.event).tolist())
            yield forecasts_table(some.history, some.signed, by, on)

    def observed() -> Iterator[pl.DataFrame]:
        for _, held, signature in observations.walk(connection, key):
            signed = Signed(held.received_at, constant(0, len(held)), [signature])
            yield observations_table(held, signed, catalogue)

    def declared() -> Iterator[dict[str, Any]]:
        for some in events.walk(connection, key, at_once=ENTRIES_AT_ONCE):
            stopping.check()
            yield from (_event_entry(each, catalogue) for each in some.objects())

    def record() -> Iterator[dict[str, Any]]:
        entries = (each for _, each in resolutions.walk(connection, key))
        while some := list(islice(entries, ENTRIES_AT_ONCE)):
            stopping.check()
            on = events.by_key(connection, key, list({each.event for each in some}))
            yield from (_resolution_entry(each, on[each.event]) for each in some)

    frozen = (
        standings.get(connection, key, name) or "" for name, _ in standings.listed(connection, key)
    )
    return write_export(
        folder,
        {name: getattr(settings, name) for name in ExportedTournament.model_fields}
        | {"created_at": to_datetime(settings.created_at)},
        [(FORECAST_TABLE, forecasts()), (OBSERVATION_TABLE, observed())],
        {
            ENTRANTS: (
                {"id": each.id, "name": each.name, "created_at": to_datetime(each.created_at)}
                for each in roster
            ),
            EVENTS: declared(),
            RESOLUTIONS: record(),
            STANDINGS: map(_standings_entry, frozen),
            SERIES: (
                series_reply(each) | {"season": each.season} for each in catalogue.by_key.values()
            ),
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
    series.add(
        connection, key, list(plan.catalogue.by_key.values()), revision := tournament.revision
    )
    if observed := plan.observed:
        observations.add(connection, key, observed.new, observed.time, observed.signed, revision)
    events.take_keys(connection, key, len(plan.events))
    # An event that ever had a resolution must be stamped, even one that is open again.
    settled = np.isin(plan.events["key"], plan.resolutions.event)
    stored = events.add(connection, key, plan.events, revision, settled)
    bundles.add_signed(
        connection, key, plan.history, stored["block"][plan.history.event], exported.signed
    )
    resolutions.add(connection, key, plan.resolutions, stored["block"][plan.resolutions.event])
    packs.make(connection, key, stored.take(settled), revision)
    for entry in exported.standings:
        document = entry.board | {name: getattr(entry, name) for name in _ABOUT_STANDINGS}
        text = to_json(document, inf_nan_mode="constants").decode()
        standings.add(connection, key, entry.id, text, to_micros(entry.created_at))


def _event_entry(event: Event, catalogue: Catalogue) -> dict[str, Any]:
    entry = {
        name: value for name, value in event_reply(event, catalogue).items() if name not in _DERIVED
    }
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
