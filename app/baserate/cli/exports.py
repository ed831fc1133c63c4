"""`export` and `restore`: a whole tournament as one file."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from baserate.cli.arguments import TournamentArgument, or_stdin
from baserate.cli.flags import BadFlag, with_models
from baserate.cli.messages import say
from baserate.cli.output import Output
from baserate.cli.service import connect
from baserate.client.address import Address
from baserate.model.output import ResultTable


@with_models
def export(
    tournament: TournamentArgument,
    address: Address,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="Where to write. By default, standard output."),
    ] = None,
) -> None:
    """Write a whole tournament, less its tokens, as one file that `restore` loads.

    Example: baserate export flu flu.zip
    """
    if file is None and sys.stdout.isatty():
        raise BadFlag(f"name a file to write, as in: baserate export {tournament} {tournament}.zip")
    to_pipe = file is None or str(file) == "-"
    with connect(address) as client:
        client.tournament(tournament).export(sys.stdout.buffer if to_pipe else Path(file or ""))
    if not to_pipe:
        say(f"Wrote {file}.")


@with_models
def restore(
    tournament: TournamentArgument,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export; - is standard input.")],
    address: Address,
    output: Output,
) -> None:
    """Load an export as a new tournament with this id. Only the admin may.

    Example: baserate restore flu-copy flu.zip
    """
    with connect(address) as client:
        reply = client.restore(or_stdin(file), tournament).settings()
    done = f"Restored {tournament}. An export holds no tokens, so issue new ones."
    output.write(reply, lambda: ResultTable.of([reply]), lambda width: [done])
