"""What one worker holds while it serves: the database, the admin token, and its caches."""

import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from baserate.errors import Invalid, Unavailable
from baserate.model.limits import MB
from baserate.service.runtime.cache import Cache
from baserate.service.runtime.queue import Queue
from baserate.settings import Settings
from baserate.store.database import Database

RESULTS_SHARE = 16


@dataclass(frozen=True)
class Service:
    database: Database
    admin_token: str
    token_file: Path | None
    snapshots: Cache
    results: Cache
    queue: Queue


def open_service(settings: Settings) -> Service:
    database, token_file = Database(settings.database_url, settings.write_wait_seconds), None
    if settings.admin_token:
        admin_token = settings.admin_token.get_secret_value()
    elif database.path:
        token_file = database.path.with_name(database.path.name + ".token")
        admin_token = _load_or_create_token(token_file)
    else:
        raise Invalid.at("BASERATE_ADMIN_TOKEN", "is required on PostgreSQL")
    budget = settings.cache_megabytes * MB
    return Service(
        database,
        admin_token,
        token_file,
        Cache(budget - budget // RESULTS_SHARE),
        Cache(budget // RESULTS_SHARE),
        Queue(settings.computations, settings.waiting_computations),
    )


def migrate_database(settings: Settings) -> None:
    # Alembic is slow to import, and workers never need it.
    from baserate.store.migrate import migrate

    database = Database(settings.database_url)
    try:
        migrate(database)
    except Unavailable as error:
        raise Unavailable(error.with_cause()) from error
    finally:
        database.close()


def _load_or_create_token(path: Path) -> str:
    if not path.exists():
        # A temporary file has mode 0600, and linking it is atomic even if two servers race.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_hex(24) + "\n")
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                path.hardlink_to(draft.name)
    token = path.read_text().strip()
    if len(token) < 16:
        raise Invalid.at(str(path), "the admin token must have at least 16 characters")
    return token
