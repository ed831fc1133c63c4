"""`import` and `import-hub`: files of the past, into a service's tournament."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from baserate.cli.client import (
    TOURNAMENTS,
    Client,
    Connection,
    Refused,
    Tournament,
    connect,
    path_of,
)
from baserate.cli.flags import as_query, with_models
from baserate.cli.inputs import File, read_file
from baserate.cli.messages import progress
from baserate.cli.output import Output
from baserate.cli.receipts import relocated, write_receipt
from baserate.errors import BaserateError
from baserate.model.hub_options import HubOptions
from baserate.model.hubs import HUB_RANKING
from baserate.model.import_options import ImportOptions
from baserate.model.output import as_json

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The hub, which holds model-output.")]


@with_models
def import_file(
    tournament: Tournament,
    file: File,
    connection: Connection,
    output: Output,
    options: ImportOptions,
) -> None:
    """Store a file's entrants, events, forecasts and outcomes, all or nothing.

    With the admin's token, a missing tournament is created.

    Example: baserate import weather forecasts.csv --event city,day
    """
    data = read_file(file)
    with connect(connection) as client:
        receipt = _import(client, tournament, _is_there(client, tournament), data, options)
    write_receipt(receipt, output)


@with_models
def import_hub(
    tournament: Tournament,
    folder: Folder,
    options: HubOptions,
    connection: Connection,
    output: Output,
) -> None:
    """Store one output type of a hubverse folder, with its truth, all or nothing.

    With the admin's token, a missing tournament is created.

    Example: baserate import-hub flu FluSight-hub --target "wk inc flu hosp"
    """
    from baserate.files.hub.folder import find_files
    from baserate.files.hub.reader import read_hub

    found = find_files(folder)
    with connect(connection) as client:
        is_there = _is_there(client, tournament)
        with progress("Reading the hub", len(found.files)) as advance:
            hub = read_hub(found, options, advance)
        try:
            receipt = _import(client, tournament, is_there, hub.data, hub.options)
        except BaserateError as refusal:
            detail = refusal.detail.replace(", or a made_at", "").replace("a reason", "--reason")
            raise BaserateError(hub.relocate(detail)) from None
        if not options.dry_run:
            receipt["notes"] += _rank_as_hubs_do(client, tournament)
    receipt["notes"] = hub.reworded(receipt["notes"])
    receipt["skipped"] = [*map(vars, hub.skipped), *relocated(receipt["skipped"], hub.relocate)]
    write_receipt(receipt, output)


def _rank_as_hubs_do(client: Client, tournament: str) -> list[str]:
    settings = client.get(path_of(tournament))
    if settings["ranking"] or settings["role"] == "entrant":
        return []
    change = as_json({"ranking": HUB_RANKING})
    client.request("PATCH", path_of(tournament), body=change, media_type="application/json")
    return [f"Set the tournament's ranking to {HUB_RANKING}, which hubs publish."]


def _is_there(client: Client, tournament: str) -> bool:
    """Ask before the long work, so that a wrong address or token costs nothing."""
    try:
        client.get(path_of(tournament))
    except Refused as refused:
        if refused.status == 404:
            return False
        raise
    return True


def _import(
    client: Client, tournament: str, is_there: bool, data: bytes, options: ImportOptions
) -> dict[str, Any]:
    if not is_there and options.dry_run:
        return _rehearse(tournament, data, options)
    created = not is_there and _create(client, tournament)
    try:
        receipt: dict[str, Any] = client.post_file(
            path_of(tournament, "/imports"), data, as_query(options)
        )
    except Refused:
        if created:
            _remove_if_untouched(client, tournament, created)
        raise
    if created:
        receipt["notes"].insert(0, f"Created the tournament {tournament}, which is private.")
    return receipt


def _create(client: Client, tournament: str) -> Any:
    """Return the new tournament, or None if somebody else has just created it."""
    try:
        return client.post(TOURNAMENTS, as_json({"id": tournament}))
    except Refused as refused:
        if refused.status == 409:
            return None
        if refused.status == 403:
            why = "and only the admin's can create one"
            raise BaserateError(f"this token opens no tournament {tournament}, {why}") from None
        raise


def _remove_if_untouched(client: Client, tournament: str, created: Any) -> None:
    """A refused file leaves nothing behind, not even the tournament that was made for it."""
    with suppress(BaserateError):
        if client.get(path_of(tournament))["revision"] == created["revision"]:
            client.request("DELETE", path_of(tournament))


def _rehearse(tournament: str, data: bytes, options: ImportOptions) -> dict[str, Any]:
    """Do the dry run here, since the service could do it only by creating the tournament."""
    from baserate.files.upload import read_upload
    from baserate.intake.offline import snapshot_of
    from baserate.model.replies import DRY_RUN_NOTE

    with progress("Checking"):
        _, receipt = snapshot_of(read_upload(data, options, {}), tournament, options)
    notes = [
        *receipt["notes"],
        f"This token opens no tournament {tournament}; with the admin's, it would be created.",
        DRY_RUN_NOTE,
    ]
    return {**receipt, "skipped": [vars(each) for each in receipt["skipped"]], "notes": notes}
