"""What a transaction guarantees when the work inside it goes wrong."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from sqlalchemy import event, exc

from baserate.errors import Invalid, Unavailable
from baserate.store.database import Database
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
