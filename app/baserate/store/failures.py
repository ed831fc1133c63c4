"""Tells database outages from bugs among the drivers' errors, and words each outage."""

import sqlite3

import psycopg
from sqlalchemy import exc

BUSY = "The database is busy with other writes. Nothing was stored: try again."
BUSY_READING = "The database is busy with other reads. Try again shortly."
DISK = "The database's disk is full or failing."
READ_ONLY = "The database is read-only. Nothing was stored."
OUT_OF_REACH = "The database cannot be reached. Try again shortly."
IN_DOUBT = (
    "The database was lost during the commit, so this write is stored either whole or not at all."
    " Send it again, with the same Idempotency-Key if it had one."
)

_SQLITE = {
    sqlite3.SQLITE_BUSY: BUSY,
    sqlite3.SQLITE_LOCKED: BUSY,
    sqlite3.SQLITE_PROTOCOL: BUSY,
    sqlite3.SQLITE_FULL: DISK,
    sqlite3.SQLITE_IOERR: DISK,
    sqlite3.SQLITE_READONLY: READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: OUT_OF_REACH,
    sqlite3.SQLITE_CORRUPT: "The database's file is damaged.",
    sqlite3.SQLITE_NOTADB: "The database's file is not a SQLite database.",
}
# By SQLSTATE, or by its first two characters.
_POSTGRES = {
    "55P03": BUSY,  # lock_timeout
    "57014": BUSY,  # statement_timeout
    "40": BUSY,  # a deadlock
    "53100": DISK,
    "58": DISK,
    "25006": READ_ONLY,  # a standby, as during a failover
    "25P03": OUT_OF_REACH,  # idle_in_transaction_session_timeout
    "08": OUT_OF_REACH,
    "53": OUT_OF_REACH,  # out of memory or of connections
    "57": OUT_OF_REACH,  # shutting down or starting up
}


def outage(error: BaseException) -> str | None:
    """Describe the outage that `error` stands for, if it stands for one."""
    cause = error.orig if isinstance(error, exc.DBAPIError) else error
    if isinstance(cause, exc.TimeoutError):
        return BUSY
    if isinstance(cause, sqlite3.Error):
        return _SQLITE.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF)
    if isinstance(cause, psycopg.Error) and cause.sqlstate:
        if cause.diag.source_file == "md.c":  # A file that meets a quota has no code of its own.
            return DISK
        return _POSTGRES.get(cause.sqlstate) or _POSTGRES.get(cause.sqlstate[:2])
    if isinstance(cause, psycopg.OperationalError | psycopg.InterfaceError):
        return OUT_OF_REACH
    return None
