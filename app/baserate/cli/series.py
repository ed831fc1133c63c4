"""`observe` and `monitor`: a daily job's feed of actuals, and its alarm."""

from typing import Annotated

import typer
from pydantic import Field

from baserate.cli.arguments import File, TournamentArgument, or_stdin
from baserate.cli.flags import keywords, with_models
from baserate.cli.output import Output
from baserate.cli.service import connect, write_receipt
from baserate.client.address import Address
from baserate.model.fields import Id
from baserate.model.import_options import ImportOptions
from baserate.model.parameters import MonitorOptions, Scope

# The exit status when the alarm is on.
ALARM = 3
OBSERVE_FLAGS = (
    *("series", "time", "outcome", "reason", "where", "na", "timezone", "date_order", "decimal"),
    *("delimiter", "encoding", "sheet", "on_error"),
)


class MonitorFlags(MonitorOptions):
    entrant: Id = Field(description="Whose scores to watch.")


@with_models
def observe(
    tournament: TournamentArgument,
    file: File,
    address: Address,
    output: Output,
    options: Annotated[ImportOptions, OBSERVE_FLAGS],
) -> None:
    """Record the values of series, which resolve the events of their times, all or nothing.

    Example: baserate observe shop actuals.csv --outcome sold
    """
    with connect(address) as client:
        receipt = client.tournament(tournament).observe(or_stdin(file), **keywords(options))
    write_receipt(receipt, output, "observations")


@with_models
def monitor(
    tournament: TournamentArgument,
    own: MonitorFlags,
    scope: Scope,
    address: Address,
    output: Output,
) -> None:
    """Say whether an entrant has got worse than its own past. The status is 3 if so.

    Example: baserate monitor shop --entrant production
    """
    with connect(address) as client:
        found = client.tournament(tournament).monitor(**keywords(own, scope))
    output.write(found, found.table, found.lines)
    if found.alarm:
        raise typer.Exit(ALARM)
