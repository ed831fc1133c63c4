"""Backing up the whole database, while it is being served."""

import os
import tempfile
from pathlib import Path

from baserate.errors import Conflict, Invalid, Unavailable
from baserate.settings import Settings
from baserate.store.backup import copy
from baserate.store.database import Database


def backup(settings: Settings, destination: Path) -> None:
    """Write a SQLite database, or a `pg_dump` archive, that only its owner can read.

    The file appears complete or not at all. One that exists is never replaced.
    """
    if destination.exists():
        raise Conflict.at(str(destination), "already exists: name a new file")
    database = Database(settings.database_url)
    try:
        with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".backup-") as folder:
            draft = Path(folder, "draft").absolute()
            draft.touch(0o600)
            copy(database, draft)
            _sync(draft, os.O_RDWR)  # Windows flushes only a file that is open for writing.
            draft.rename(destination)
        if os.name == "posix":  # Windows cannot open a folder.
            _sync(destination.parent, os.O_RDONLY)
    except Unavailable as error:
        raise Unavailable(error.with_cause()) from error
    except OSError as error:
        raise Invalid.at(str(destination), f"cannot be written: {error.strerror}") from error
    finally:
        database.close()


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
