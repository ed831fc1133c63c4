import stat

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from baserate.errors import Conflict
from baserate.model.tournament import Tournament
from baserate.service.runtime.context import open_service
from baserate.settings import Settings
from baserate.store import entrants, tables, tournaments
from baserate.store.database import Database
from baserate.store.migrate import migrate


@pytest.fixture
def database(new_database):
    database = Database(new_database())
    migrate(database)
    yield database
    database.close()


def test_the_migrations_give_the_models(database):
    migrate(database)
    with database.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": True})
        assert compare_metadata(context, tables.metadata) == []


def test_a_newer_database_is_refused(database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(Conflict, match="newer"):
        migrate(database)


def test_a_failed_write_leaves_nothing(database):
    with pytest.raises(Conflict), database.write() as connection:
        key = tournaments.create(connection, Tournament("t")).key
        entrants.add(connection, key, [(str(at), None) for at in range(100)], 0)
        tournaments.create(connection, Tournament("t"))
    with database.read() as connection:
        assert not connection.execute(select(tables.tournaments)).all()
        assert not connection.execute(select(tables.entrants)).all()


def test_lookups_take_more_ids_than_a_statement_can(database):
    ids = [f"id\t{at}\\" for at in range(70_000)]
    with database.write() as connection:
        key = tournaments.create(connection, Tournament("t")).key
        entrants.add(connection, key, [(name, None) for name in ids], 0)
    with database.read() as connection:
        assert entrants.find(connection, key, ids).keys() == set(ids)


def test_a_deleted_tournament_takes_its_rows_and_its_key(database):
    with database.write() as connection:
        key = tournaments.create(connection, Tournament("t")).key
        entrants.add(connection, key, [("a", None)], 0)
        tournaments.remove(connection, key)
        assert not connection.execute(select(tables.entrants)).all()
        assert tournaments.create(connection, Tournament("t")).key > key


def test_the_admin_token_is_made_once_and_kept_private(tmp_path):
    settings = Settings(database_url=f"sqlite:///{tmp_path}/b.db", admin_token=None)
    first, second = open_service(settings), open_service(settings)
    kept = tmp_path / "b.db.token"
    assert first.admin_token == second.admin_token == kept.read_text().strip()
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600
