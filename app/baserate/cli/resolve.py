"""`resolve`: outcomes, corrections, annulments and reopenings."""

from typing import Annotated, Any

from pydantic import Field

from baserate.cli import items
from baserate.cli.client import Client, Connection, Tournament, connect, path_of, segment
from baserate.cli.flags import BadFlag, with_models
from baserate.cli.inputs import read_file
from baserate.cli.items import Items, ItemsFile
from baserate.cli.output import Output
from baserate.errors import Invalid, Problem
from baserate.model.events import Event, Outcome, PendingResolution
from baserate.model.fields import Strict
from baserate.model.import_options import TRUTH, ImportOptions
from baserate.model.times import to_datetime

TABLE_FLAGS = (
    *("event", "outcome", "resolved_at", "reason", "outcome_columns", "match", "where", "na"),
    *("timezone", "date_order", "decimal", "delimiter", "encoding", "sheet", "on_error"),
)


class OneResolution(Strict):
    event: str | None = Field(None, description="The event; in a table, the column of events.")
    outcome: str | None = Field(
        None, description="Yes or no, a category or a number; in a table, the column."
    )
    resolved_at: str | None = Field(
        None, description="When it became known, by default now; in a table, the column."
    )
    annul: bool = Field(False, description="Leave the event off every board.")
    reopen: bool = Field(False, description="Take the event's outcome back.")
    reason: str | None = Field(None, description="Needed for all but an event's first outcome.")


@with_models
def resolve(
    tournament: Tournament,
    one: OneResolution,
    connection: Connection,
    output: Output,
    options: Annotated[ImportOptions, TABLE_FLAGS],
    file: ItemsFile = None,
) -> None:
    """Give events their outcomes: one by flags, or many from a file, all or nothing.

    Example: baserate resolve weather --event rain-monday --outcome yes
    """
    posted = None
    if file is None:
        items.refuse_flags(options.model_fields_set, OneResolution.model_fields, "needs a table")
        if not one.event:
            raise BadFlag("name a file, or give --event with --outcome, --annul or --reopen")
    else:
        items.refuse_flags(one.model_fields_set, TABLE_FLAGS, "does not go with a file")
        data = read_file(file)
        if options.model_fields_set <= {"reason", "on_error"}:
            posted = items.from_json(data, OneResolution.model_fields, {"reason": options.reason})
    with connect(connection) as client:
        if file is None:
            item = one.model_dump(exclude_unset=True)
            posted = items.from_flags(item | {"outcome": _outcome(client, tournament, one)})
        posted = posted or _from_table(data, options, items.known_events(client, tournament))
        items.post_items(client, tournament, "resolutions", posted, options.on_error, output)


def _outcome(client: Client, tournament: str, one: OneResolution) -> Outcome | None:
    """Read the outcome by its event's kind, since 1 may be a yes, a category or a number."""
    if one.outcome is None:
        return None
    kind = client.get(path_of(tournament, f"/events/{segment(one.event or '')}"))["kind"]
    if kind == "numeric":
        return items.number(one.outcome, "outcome")
    if kind == "categorical":
        return one.outcome
    return TRUTH.get(one.outcome.strip().lower(), one.outcome)


def _from_table(data: bytes, options: ImportOptions, known: dict[str, Event]) -> Items:
    upload = items.upload_of(data, options, known)
    if len(upload.batch):
        raise Invalid("the table has forecasts as well as outcomes; baserate import takes both")
    if not upload.resolutions:
        nothing = Problem("", "the table gives no outcome to any of the tournament's events")
        raise Invalid.of(upload.problems.listed or [nothing])
    resolutions = [_item(pending) for pending in upload.resolutions]
    return items.from_table(
        upload, resolutions, lambda row, field: upload.resolutions[row].location
    )


def _item(pending: PendingResolution) -> dict[str, Any]:
    item: dict[str, Any] = {"event": pending.event, "outcome": pending.outcome}
    if pending.resolved_at is not None:
        item["resolved_at"] = to_datetime(pending.resolved_at).isoformat()
    return item | ({"reason": pending.reason} if pending.reason else {})
