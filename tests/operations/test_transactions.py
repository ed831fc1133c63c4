"""What a transaction guarantees when the work inside it goes wrong."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest
from sqlalchemy import event, exc

from baserate.errors import Invalid, Unavailable
from baserate.store.database import Database
from baserate.store.engines import LOG_BYTES
from tests.servers import wait_until


def with_table(url):
    database = Database(url)
    with database.write() as connection:
        connection.exec_driver_sql("CREATE TABLE kept (n integer UNIQUE)")
    return closing(database)


@pytest.fixture
def database(new_database):
    with with_table(new_database()) as opened:
        yield opened


def add(connection, number):
    connection.exec_driver_sql(f"INSERT INTO kept VALUES ({number})")


def kept(database):
    with database.read() as connection:
        return connection.exec_driver_sql("SELECT n FROM kept ORDER BY n").scalars().all()


def test_a_write_that_fails_is_undone_and_leaves_its_connection_clean(database):
    with pytest.raises(ZeroDivisionError), database.write() as connection:
        add(connection, 1)
        add(connection, 1 // 0)
    with database.write() as connection:
        add(connection, 2)
    assert kept(database) == [2]


def test_a_read_sees_one_state_throughout(database):
    with database.read() as reading:
        count = "SELECT count(*) FROM kept"
        assert reading.exec_driver_sql(count).scalar() == 0
        with database.write() as connection:
            add(connection, 1)
        assert reading.exec_driver_sql(count).scalar() == 0
    assert kept(database) == [1]


def test_a_bug_is_not_passed_off_as_an_outage(database):
    with pytest.raises(exc.DBAPIError), database.connect() as connection:
        connection.exec_driver_sql("SELECT * FROM disk_lock")


def test_a_database_without_the_schema_is_not_ready(database):
    with pytest.raises(Unavailable, match="migrate"):
        database.check()


def test_postgresql_never_acknowledges_a_transaction_that_it_rolled_back(postgres):
    with with_table(postgres.new_database()) as database:
        with pytest.raises(RuntimeError), database.write() as connection:
            add(connection, 1)
            with suppress(exc.IntegrityError):
                add(connection, 1)
        assert kept(database) == []


def test_waiting_submissions_share_one_commit_on_sqlite_and_fail_alone(tmp_path):
    errors, commits = {1: Invalid("no"), 3: KeyError("a bug")}, []

    def submission(number):
        def work(connection):
            add(connection, number)
            if number in errors:
                raise errors[number]
            return number

        return database.write_together(work)

    def count_commits(driver, *_):
        driver.set_trace_callback(lambda text: text == "COMMIT" and commits.append(text))

    with with_table(f"sqlite:///{tmp_path}/shared.db") as database, ThreadPoolExecutor(6) as pool:
        with database.write():
            event.listen(database.engine, "checkout", count_commits)
            results = [pool.submit(submission, number) for number in range(6)]
            wait_until(lambda: len(database._waiting) == 6, "six waiting submissions")
        assert [each.exception() or each.result() for each in results] == [
            errors.get(number, number) for number in range(6)
        ]
        assert len(commits) == 1
        assert kept(database) == [0, 2, 4, 5]


def test_sqlites_log_is_copied_only_while_no_process_can_commit(tmp_path):
    url, locked_out = f"sqlite:///{tmp_path}/log.db", []

    def try_to_write(connection, cursor, statement, *_):
        if "wal_checkpoint" in statement:
            begin = "import sqlite3; sqlite3.connect('log.db', 0).execute('BEGIN IMMEDIATE')"
            other = subprocess.run([sys.executable, "-c", begin], cwd=tmp_path, capture_output=True)
            locked_out.append(b"database is locked" in other.stderr)

    with with_table(url) as database:
        event.listen(database.engine, "before_cursor_execute", try_to_write)
        for turn in range(3):
            with database.write() as connection:
                assert connection.exec_driver_sql("PRAGMA wal_autocheckpoint").scalar() == 0
                assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
                add(connection, "randomblob(3000000)")
            wait_until(lambda turn=turn: len(locked_out) > turn, "a checkpoint")
        with database.write() as connection:
            add(connection, 1)
        assert locked_out == [True] * 3
        assert (tmp_path / "log.db-wal").stat().st_size <= LOG_BYTES


def test_too_old_a_sqlite_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(Invalid, match=r"has SQLite 3\.34\.1.*needs 3\.35"):
        Database(f"sqlite:///{tmp_path}/old.db")


def test_on_postgresql_reads_leave_connections_for_writes_and_health(postgres):
    url = postgres.new_database()
    with with_table(url), closing(Database(url, 0.2)) as database, ExitStack() as reads:
        with pytest.raises(Unavailable, match="other reads"):
            for _ in range(16):
                reads.enter_context(database.read())
        with database.write() as connection, database.glance() as probe:
            add(connection, 1)
            database.write_together(lambda other: add(other, 2))
            assert probe.exec_driver_sql("SELECT n FROM kept").scalar_one() == 2
