"""Bring a database's schema up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from baserate.errors import Conflict
from baserate.store.database import Database

PACKAGE = Path(__file__).parent.parent
MIGRATION_LOCK = 0x62617365


def alembic_config() -> Config:
    """Find the migrations: inside the package once installed, beside it in a checkout."""
    installed = PACKAGE / "migrations"
    folder = installed if installed.is_dir() else PACKAGE.parents[1] / "alembic"
    config = Config()
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """Upgrade in one transaction, under a lock, so that replicas may start together."""
    config = alembic_config()
    with database.connect() as connection:
        if database.path:
            # Rebuilding a table would cascade to its children. The pragma only works before BEGIN.
            connection.detach()
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql("BEGIN ISOLATION LEVEL READ COMMITTED")
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise Conflict(f"The database was written by a newer baserate: {error}") from error
        if database.path and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise Conflict("The database has rows without their parents, and was left as it was.")
        connection.exec_driver_sql("COMMIT")
