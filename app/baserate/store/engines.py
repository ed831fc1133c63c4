"""How connections to SQLite and to PostgreSQL are made and pooled."""

import selectors
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psycopg
from pydantic_core import from_json
from sqlalchemy import URL, Engine, create_engine, event, exc, make_url

from baserate.errors import Invalid

# It brought RETURNING.
OLDEST_SQLITE = (3, 35)
# SQLite's log is copied into its file once it is larger than this, and is then cut back to it.
LOG_BYTES = 4 << 20
# Either is one system call. Windows has only the second, which elsewhere fails past 1,024 files.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
POSTGRES_CONNECTIONS = 16
# A server that vanishes without closing its connections is given up within half a minute.
# The URL may set any of these otherwise.
POSTGRES_OPTIONS = {
    "application_name": "baserate",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}


def open_engine(url: str, wait_seconds: float) -> Engine:
    """Make an engine in autocommit mode. The drivers' own transactions would skip reads and DDL."""
    with suppress(exc.ArgumentError, ValueError):
        address = make_url(url)
        if address.drivername == "sqlite" and address.database not in (None, "", ":memory:"):
            return _sqlite(Path(address.database or "").absolute(), wait_seconds)
        if address.get_backend_name() in ("postgresql", "postgres"):
            return _postgres(address, wait_seconds)
    raise Invalid.at("BASERATE_DATABASE_URL", "must be sqlite:///FILE or postgresql://…")


def _sqlite(path: Path, wait_seconds: float) -> Engine:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise Invalid(
            f"This Python has SQLite {'.'.join(map(str, sqlite3.sqlite_version_info))}, and "
            f"baserate needs {'.'.join(map(str, OLDEST_SQLITE))} or later. Use a newer Python, or "
            "PostgreSQL."
        )

    def connect() -> sqlite3.Connection:
        # Create the file as private: SQLite copies its mode to the write-ahead log. An existing
        # file is not opened here, because closing it would drop this process's locks on it.
        with suppress(OSError):
            path.touch(0o600, exist_ok=False)
        connection = sqlite3.connect(
            path, wait_seconds, isolation_level=None, check_same_thread=False
        )
        _enable_wal(connection, time.monotonic() + wait_seconds)
        connection.execute("PRAGMA synchronous = FULL")  # A commit survives a power cut.
        connection.execute("PRAGMA fullfsync = ON")  # On macOS, fsync stops at the disk's cache.
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA wal_autocheckpoint = 0")  # `Database` makes the checkpoints.
        connection.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")
        return connection

    return create_engine(
        URL.create("sqlite", database=str(path)),
        creator=connect,
        hide_parameters=True,
        json_deserializer=from_json,
        pool_size=64,
        max_overflow=-1,
        pool_use_lifo=True,
    )


def _enable_wal(connection: sqlite3.Connection, deadline: float) -> None:
    """Turn on write-ahead logging, under which readers and the writer never block each other."""
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # When two processes meet on a new file, SQLite refuses one of them without waiting.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _postgres(address: URL, wait_seconds: float) -> Engine:
    engine = create_engine(
        address.set(drivername="postgresql+psycopg", query={**POSTGRES_OPTIONS, **address.query}),
        # PgBouncer in transaction mode would lose prepared statements.
        connect_args={"prepare_threshold": None, "client_encoding": "utf8"},
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        json_deserializer=from_json,
        pool_size=POSTGRES_CONNECTIONS,
        max_overflow=0,
        pool_timeout=wait_seconds,
        pool_use_lifo=True,
    )
    event.listen(engine, "do_execute", _execute_binary)
    event.listen(engine, "checkout", _replace_if_closed)
    return engine


def _execute_binary(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
    """Under the option `binary`, fetch bytes as they are. As text they would be twice the size."""
    if binary := context.execution_options.get("binary", False):
        cursor.execute(statement, parameters, binary=True)
    return bool(binary)


def _replace_if_closed(connection: psycopg.Connection[Any], *_: object) -> None:
    """An idle connection has something to read only if its server has hung up.

    Looking costs microseconds, where a ping would cost every request a round trip.
    """
    with _Selector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        if selector.select(0):
            raise exc.DisconnectionError
