"""`resolve`: outcomes, corrections, annulments and reopenings."""

from typing import Annotated

from pydantic import Field

from baserate.cli.arguments import ItemsFile, TournamentArgument, number, or_stdin, refuse_flags
from baserate.cli.flags import BadFlag, keywords, with_models
from baserate.cli.output import Output
from baserate.cli.service import connect, write_receipt
from baserate.client.address import Address
from baserate.model.events import Outcome
from baserate.model.fields import Strict
from baserate.model.import_options import TRUTH, ImportOptions
from baserate.scoring.forecasts import Kind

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
    tournament: TournamentArgument,
    one: OneResolution,
    address: Address,
    output: Output,
    options: Annotated[ImportOptions, TABLE_FLAGS],
    file: ItemsFile = None,
) -> None:
    """Give events their outcomes: one by flags, or many from a file, all or nothing.

    Example: baserate resolve weather --event rain-monday --outcome yes
    """
    if file is None:
        refuse_flags(options.model_fields_set, OneResolution.model_fields, "needs a table")
        if not one.event:
            raise BadFlag("name a file, or give --event with --outcome, --annul or --reopen")
    else:
        refuse_flags(one.model_fields_set, TABLE_FLAGS, "does not go with a file")
    with connect(address) as client:
        own, given = client.tournament(tournament), keywords(options, one)
        if file is None and one.outcome is not None:
            given["outcome"] = _outcome(one.outcome, own.event(given["event"])["kind"])
        receipt = own.resolve(file and or_stdin(file), **given)
    write_receipt(receipt, output, "resolutions")


def _outcome(text: str, kind: Kind) -> Outcome:
    """Read an outcome by its event's kind, since 1 may be a yes, a category or a number."""
    if kind == "numeric":
        return number(text, "outcome")
    return text if kind == "categorical" else TRUTH.get(text.strip().lower(), text)
