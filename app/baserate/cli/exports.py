"""`export` and `restore`: a whole tournament as one file."""

import sys
import tempfile
from pathlib import Path
from typing import IO, Annotated

import typer

from baserate.cli.client import TOURNAMENTS, Client, Connection, Tournament, connect, path_of
from baserate.cli.flags import BadFlag, with_models
from baserate.cli.inputs import read_file
from baserate.cli.messages import progress, say
from baserate.cli.output import Output, write_data, write_line
from baserate.errors import Invalid


@with_models
def export(
    tournament: Tournament,
    connection: Connection,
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
    with connect(connection) as client:
        if file is None or str(file) == "-":
            return _download(client, tournament, sys.stdout.buffer)
        if file.exists() and not file.is_file():
            with file.open("wb") as device:
                return _download(client, tournament, device)
        if not file.parent.is_dir():
            raise Invalid(f"there is no folder {file.parent}")
        # An export that breaks off must not replace an earlier one.
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".export-") as folder:
            with (draft := Path(folder) / "draft").open("wb") as opened:
                _download(client, tournament, opened)
            draft.replace(file)
    say(f"Wrote {file}.")


def _download(client: Client, tournament: str, to: IO[bytes]) -> None:
    with (
        progress(f"Exporting {tournament}"),
        client.http.stream("GET", path_of(tournament, "/export")) as reply,
    ):
        client.check(reply)
        to.writelines(reply.iter_bytes())


@with_models
def restore(
    tournament: Tournament,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export; - is standard input.")],
    connection: Connection,
    output: Output,
) -> None:
    """Load an export as a new tournament with this id. Only the admin may.

    Example: baserate restore flu-copy flu.zip
    """
    data = read_file(file)
    with connect(connection) as client:
        reply = client.post_file(f"{TOURNAMENTS}/restore", data, {"id": tournament})
    if output.chosen == "table":
        write_line(f"Restored {tournament}. An export holds no tokens, so issue new ones.")
    else:
        write_data(reply, [reply], output)
