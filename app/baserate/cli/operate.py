"""`serve`, `migrate` and `backup`: the commands that open the database themselves."""

from pathlib import Path
from typing import Annotated

import typer

from baserate.cli.messages import progress, say


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="How many processes serve.")] = 1,
    demo: Annotated[bool, typer.Option("--demo", help="Add a public demo tournament.")] = False,
) -> None:
    """Migrate the database that BASERATE_DATABASE_URL names, and serve.

    Example: baserate serve --port 8000 --demo
    """
    from baserate import server

    server.serve(host, port, workers, demo=demo)


def migrate() -> None:
    """Bring the database's schema up to date.

    Example: BASERATE_DATABASE_URL=sqlite:///scores.db baserate migrate
    """
    from baserate.service.runtime.context import migrate_database
    from baserate.settings import Settings

    migrate_database(Settings())
    say("The database's schema is up to date.")


def backup(file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write.")]) -> None:
    """Copy the whole database to a file, while the service runs.

    Example: baserate backup monday.db
    """
    from baserate.service.backup import backup as copy_database
    from baserate.settings import Settings

    with progress("Copying the database"):
        copy_database(Settings(), file)
    say(f"Wrote {file}.")
