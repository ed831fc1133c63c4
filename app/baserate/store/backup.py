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
    elif _shares_sessions(database):
        _dump_past_pooler(database, target)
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
        raise Unavailable("The backup failed.") from error


def _shares_sessions(database: Database) -> bool:
    """Say whether a pooler in transaction mode is in the way: two clients then lack a session each.

    pg_dump would leave its settings on the pooler's sessions, where they break others' queries.
    """
    with database.connect() as first, database.connect() as second:
        one, other = (
            {each.exec_driver_sql("SELECT pg_backend_pid()").scalar() for _ in range(20)}
            for each in (first, second)
        )
    return len(one) > 1 or len(other) > 1 or one == other


def _dump_past_pooler(database: Database, target: Path) -> None:
    """Dump from the server's own address. Only that very database accepts the snapshot."""
    url = database.engine.url
    with database.read() as connection:
        host, port, name, user, snapshot = connection.exec_driver_sql(
            "SELECT inet_server_addr(), current_setting('port')::int, current_database(),"
            " current_user, pg_export_snapshot()"
        ).one()
        # A server that the pooler reaches locally is on the pooler's machine.
        if host is not None and not host.is_loopback:
            url = url.set(host=str(host)).difference_update_query(["host", "hostaddr"])
        url = url.set(port=port, database=name, username=user)
        url = url.difference_update_query(["port", "dbname", "user"])
        try:
            _dump_postgres(url, target, f"--snapshot={snapshot}")
        except Unavailable as error:
            raise Unavailable(
                "pg_dump cannot go through a pooler in transaction mode, nor did it get past it. "
                f"Set BASERATE_DATABASE_URL to PostgreSQL's own address. {error.detail}"
            ) from None


def _dump_postgres(url: URL, target: Path, *arguments: str) -> None:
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
            *arguments,
            f"--file={target}",
            f"--dbname={base}{mark}{options.replace('+', '%20')}",
        ],
        env=os.environ | ({"PGPASSWORD": str(password)} if password else {}),
        capture_output=True,
        text=True,
    )
    if dump.returncode:
        raise Unavailable(f"The backup failed: {' '.join(dump.stderr.split())}")
