"""`import` and `import-hub`: files of the past, into a service's tournament."""

from pathlib import Path
from typing import Annotated

import typer

from baserate.cli.arguments import File, TournamentArgument, or_stdin
from baserate.cli.flags import keywords, with_models
from baserate.cli.output import Output
from baserate.cli.service import connect, write_receipt
from baserate.client.address import Address
from baserate.model.hub_options import HubOptions
from baserate.model.import_options import ImportOptions

HubArgument = Annotated[
    Path, typer.Argument(metavar="DIR", help="The hub, which holds model-output.")
]


@with_models
def import_file(
    tournament: TournamentArgument,
    file: File,
    address: Address,
    output: Output,
    options: ImportOptions,
) -> None:
    """Store a file's entrants, events, forecasts and outcomes, all or nothing.

    With the admin's token, a missing tournament is created.

    Example: baserate import weather forecasts.csv --event city,day
    """
    with connect(address) as client:
        receipt = client.tournament(tournament).import_table(or_stdin(file), **keywords(options))
    write_receipt(receipt, output)


@with_models
def import_hub(
    tournament: TournamentArgument,
    folder: HubArgument,
    options: HubOptions,
    address: Address,
    output: Output,
) -> None:
    """Store one output type of a hubverse folder, with its truth, all or nothing.

    With the admin's token, a missing tournament is created.

    Example: baserate import-hub flu FluSight-hub --target "wk inc flu hosp"
    """
    with connect(address) as client:
        receipt = client.tournament(tournament).import_hub(folder, **keywords(options))
    write_receipt(receipt, output)
