"""Importing a table or a hub into a tournament, which is created if it is missing."""

from contextlib import suppress
from pathlib import Path

from baserate.client.transport import Transport, segment
from baserate.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge
from baserate.library.keywords import as_query
from baserate.library.sources import Source, read_source
from baserate.model.hub_options import HUB_RANKING, HubOptions
from baserate.model.import_options import ImportOptions
from baserate.model.replies import DRY_RUN_NOTE, ImportReceipt, TournamentReply

TOURNAMENTS = "/v1/tournaments"


def import_source(
    transport: Transport, id: str, source: Source, options: ImportOptions
) -> ImportReceipt:
    data = read_source(source, options)
    if not isinstance(data, bytes):
        from baserate.files.columns import Header, wanted_names
        from baserate.files.formats.origins import as_parquet
        from baserate.files.series_columns import is_of_series
        from baserate.files.table import plain

        others = map(plain, data.names) if is_of_series(options, Header(data.names)) else ()
        data = as_parquet(data, {*wanted_names(options), "withdraw", "annul", "reopen", *others})
    return _import(transport, id, _find(transport, id) is not None, data, options)


def import_hub(transport: Transport, id: str, folder: Path, options: HubOptions) -> ImportReceipt:
    from baserate.files.hub.folder import find_files
    from baserate.files.hub.reader import read_hub

    found = find_files(folder)
    settings = _find(transport, id)  # Before the long work, so that a wrong token costs nothing.
    with transport.progress("Reading the hub", len(found.files)) as advance:
        hub = read_hub(found, options, advance)
    receipt = _import(transport, id, settings is not None, hub.data, hub.options)
    receipt["notes"][:0], receipt["skipped"][:0] = hub.notes, hub.skipped
    if options.dry_run or (settings and settings["role"] == "entrant"):
        return receipt
    usual = {"ranking": HUB_RANKING} | ({"scaled": False} if "series" in receipt else {})
    if changes := {
        name: value for name, value in usual.items() if dict(settings or {}).get(name) is None
    }:
        transport.call(TournamentReply, "PATCH", _path(id), changes)
        said = " and ".join(f"{name} to {str(value).lower()}" for name, value in changes.items())
        receipt["notes"].append(f"Set the tournament's {said}, which hubs publish.")
    return receipt


def _path(id: str) -> str:
    return TOURNAMENTS + segment(id)


def _find(transport: Transport, id: str) -> TournamentReply | None:
    with suppress(NotFound):
        return transport.get(TournamentReply, _path(id))
    return None


def _import(
    transport: Transport, id: str, exists: bool, data: bytes, options: ImportOptions
) -> ImportReceipt:
    if not exists and options.dry_run:
        return _rehearse(id, data, options)
    created = None if exists else _create(transport, id)
    try:
        receipt = transport.call(
            ImportReceipt, "POST", f"{_path(id)}/imports", data, as_query(options)
        )
    except (Invalid, Conflict, TooLarge):
        # A refused file leaves nothing behind, not even the tournament that was made for it.
        if created and _find(transport, id) == created:
            transport.delete(_path(id))
        raise
    if created:
        receipt["notes"].insert(0, f"Created the tournament {id}, which is private.")
    return receipt


def _create(transport: Transport, id: str) -> TournamentReply | None:
    """Return the new tournament, or None if somebody else has just created it."""
    try:
        return transport.call(TournamentReply, "POST", TOURNAMENTS, {"id": id})
    except Conflict:
        return None
    except Forbidden:
        why = "and only the admin's can create one"
        raise Forbidden(f"this token opens no tournament {id}, {why}") from None


def _rehearse(id: str, data: bytes, options: ImportOptions) -> ImportReceipt:
    """Do the dry run here, since the service could do it only by creating the tournament."""
    from baserate.files.upload import read_upload
    from baserate.intake.offline import snapshot_of

    _, receipt = snapshot_of(read_upload(data, options), id, options)
    missing = f"This token opens no tournament {id}; with the admin's, it would be created."
    receipt["notes"] += [missing, DRY_RUN_NOTE]
    return receipt
