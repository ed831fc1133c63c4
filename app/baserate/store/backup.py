"""A consistent copy of a database that is in use."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL

from baserate.errors import Invalid, NotFound, Unavailable
from baserate.store.database import Database


def copy(database: Database, target: Path) -> None:
    """Write the database, as it is at one instant, into the empty file `target`."""
    if database.path:
        _copy_sqlite(database.path, target)
    else:
        _dump_postgres(database.engine.url, target)


def _copy_sqlite(source: Path, target: Path) -> None:
    if not source.is_file():
        raise NotFound.at("BASERATE_DATABASE_URL", f"there is no database at {source}")
    try:
        # This reads in one transaction, so writers neither wait for it nor make it start again.
        with closing(sqlite3.connect(source, isolation_level=None)) as connection:
            connection.execute("VACUUM INTO ?", [str(target)])
    except sqlite3.Error as error:
        raise Unavailable(f"The backup failed: {error}.") from error


def _dump_postgres(url: URL, target: Path) -> None:
    program = shutil.which("pg_dump")
    if program is None:
        raise Invalid("Backing up PostgreSQL needs pg_dump on the PATH.")
    # A password among the arguments would show in every user's list of processes.
    password = url.query.get("password", url.password)
    address = URL.create("postgresql", url.username, None, url.host, url.port, url.database)
    address = address.set(query=url.query).difference_update_query(["password"])
    # libpq reads a plus sign as itself, and a real one is already escaped.
    base, mark, options = address.render_as_string().partition("?")
    dump = subprocess.run(
        [
            program,
            "--format=custom",
            "--compress=1",  # On packed numbers, the default level takes several times as long.
            "--no-owner",
            "--no-password",
            f"--file={target}",
            f"--dbname={base}{mark}{options.replace('+', '%20')}",
        ],
        env=os.environ | ({"PGPASSWORD": str(password)} if password else {}),
        capture_output=True,
        text=True,
    )
    if dump.returncode:
        raise Unavailable(f"The backup failed: {' '.join(dump.stderr.split())}")
