"""Transactions, on SQLite and on PostgreSQL."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from psycopg.pq import TransactionStatus
from sqlalchemy import Connection, exc

from baserate.errors import Unavailable
from baserate.store.engines import LOG_BYTES, open_engine
from baserate.store.failures import BUSY, BUSY_READING, IN_DOUBT, OUT_OF_REACH, outage
from baserate.store.slots import Slots

__all__ = ["Connection", "Database", "driver_of", "is_postgres", "now"]

T = TypeVar("T")

# How many of a worker's 16 PostgreSQL connections each kind of work may use. The two that are left
# serve token checks and health checks.
SUBMITTERS, OTHER_WRITERS, READERS = 6, 3, 5


class Database:
    def __init__(self, url: str, wait_seconds: float = 30) -> None:
        """`wait_seconds` is how long to wait for a slot."""
        self.engine = open_engine(url, wait_seconds)
        on_file = self.engine.dialect.name == "sqlite"
        self.path = Path(self.engine.url.database or "") if on_file else None
        self._log = self.path and Path(f"{self.path.resolve()}-wal")
        self._wait_seconds = wait_seconds
        # Within a process, SQLite's writers queue here rather than poll for the file's lock. On
        # PostgreSQL, one tournament's writes that wait for a lock leave slots for the others'.
        self._writers = Slots(1 if on_file else OTHER_WRITERS, for_one=1)
        self._submitters = self._writers if on_file else Slots(SUBMITTERS, for_one=SUBMITTERS - 1)
        self._readers = Slots(sys.maxsize if on_file else READERS)
        self._waiting: deque[tuple[Callable[[Connection], Any], Future[Any]]] = deque()
        self._checkpoints = ThreadPoolExecutor(1, "checkpoints")
        self._checkpoint_due = False

    def close(self) -> None:
        self._checkpoints.shutdown()
        self.engine.dispose()

    def check(self) -> None:
        """Refuse unless the database answers and has the schema."""
        try:
            with self.glance() as connection:
                connection.exec_driver_sql("SELECT 1 FROM tournaments LIMIT 1").all()
        except exc.DBAPIError as error:
            raise Unavailable("The database has no schema: run baserate migrate.") from error

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Connect to read, without a transaction."""
        deadline = time.monotonic() + self._wait_seconds
        with self._readers.held(deadline, BUSY_READING), self.glance() as connection:
            yield connection

    @contextmanager
    def glance(self) -> Iterator[Connection]:
        """Connect without waiting behind reads. It is for a query that takes no time."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except Exception as error:
            if detail := outage(error):
                raise Unavailable(detail) from error
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Read in one transaction, which sees a single state of the database."""
        begin = "BEGIN" if self.path else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self.connect() as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.exec_driver_sql("COMMIT")

    @contextmanager
    def write(self, tournament: int | None = None) -> Iterator[Connection]:
        """Write in one transaction, which is on disk when the block ends."""
        deadline = time.monotonic() + self._wait_seconds
        with (
            self._writers.held(deadline, BUSY, tournament),
            self._transaction(deadline) as connection,
        ):
            yield connection

    def write_together(self, work: Callable[[Connection], T], tournament: int | None = None) -> T:
        """Run a submission. On SQLite, all waiting submissions share one transaction.

        One commit then makes them all durable. A failure rolls back only the work that failed.
        """
        deadline = time.monotonic() + self._wait_seconds
        result: Future[T] = Future()
        if self.path:
            self._waiting.append((work, result))
        if self._submitters.take(deadline, tournament, unless=result.done):
            try:
                if not self.path:
                    with self._transaction(deadline) as connection:
                        return work(connection)
                self._run_waiting(deadline)
            finally:
                result.cancel()  # If the transaction never began, no later one may run the work.
                self._submitters.give_back(tournament)
        elif result.cancel():
            raise Unavailable(BUSY)
        return result.result()

    def _run_waiting(self, deadline: float) -> None:
        answers: dict[Future[Any], Any] = {}
        try:
            with self._transaction(deadline) as connection:
                for _ in range(count := len(self._waiting)):
                    work, result = self._waiting.popleft()
                    if result.set_running_or_notify_cancel():
                        answers[result] = None
                        answers[result] = (
                            _attempt(connection, work) if count > 1 else work(connection)
                        )
        except Exception as error:
            for result in answers:
                result.set_exception(error)
            raise
        for result, answer in answers.items():
            if isinstance(answer, Exception):
                result.set_exception(answer)
            else:
                result.set_result(answer)

    @contextmanager
    def _transaction(self, deadline: float) -> Iterator[Connection]:
        # Leaving without the commit rolls back, when the connection returns to the pool.
        with self.glance() as connection:
            self._begin(connection, deadline)
            yield connection
            if self.path:
                connection.exec_driver_sql("COMMIT")
            else:
                _commit_postgres(connection)
        # The write is durable by now, so nothing here may fail it.
        with suppress(OSError, RuntimeError):
            if self._log and not self._checkpoint_due and self._log.stat().st_size > LOG_BYTES:
                self._checkpoint_due = True
                self._checkpoints.submit(self._checkpoint)

    def _begin(self, connection: Connection, deadline: float) -> None:
        left = max(1, round(1000 * (deadline - time.monotonic())))
        if self.path:
            _begin_sqlite(connection, left, round(1000 * self._wait_seconds))
        else:
            _begin_postgres(connection, left)

    def _checkpoint(self) -> None:
        """Copy SQLite's log into its file. If this fails, the next commit asks for it again.

        Before SQLite 3.51.3, a checkpoint that races a commit can lose it (sqlite.org/wal.html, the
        WAL-reset bug). So one connection holds the file's write lock, which stops every process's
        commits, while another copies.
        """
        deadline = time.monotonic() + self._wait_seconds
        try:
            with self._writers.held(deadline, BUSY), self.glance() as lock, self.glance() as copier:
                self._begin(lock, deadline)
                copier.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()
        finally:
            self._checkpoint_due = False


def driver_of(connection: Connection) -> Any:
    """Return the sqlite3 or psycopg connection, for what SQLAlchemy does not offer."""
    return connection.connection.dbapi_connection


def is_postgres(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def now(connection: Connection) -> int:
    """Read the database's clock, which all replicas share. SQLite's is this machine's."""
    if not is_postgres(connection):
        return time.time_ns() // 1000
    query = "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint"
    return int(connection.exec_driver_sql(query).scalar_one())


def _attempt(connection: Connection, work: Callable[[Connection], object]) -> object:
    """Return the work's answer, or undo it and return its error. An outage ends the transaction."""
    connection.exec_driver_sql("SAVEPOINT work")
    try:
        answer = work(connection)
    except Exception as error:
        if outage(error):
            raise
        connection.exec_driver_sql("ROLLBACK TO work")
        answer = error
    connection.exec_driver_sql("RELEASE work")
    return answer


def _begin_sqlite(connection: Connection, milliseconds: int, usual: int) -> None:
    # Time already spent in this process's queue is subtracted from the wait for the file's lock.
    if milliseconds > 0.95 * usual:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        return
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {milliseconds}")
    try:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {usual}")


def _begin_postgres(connection: Connection, milliseconds: int) -> None:
    # The last setting frees the locks of a replica that vanished in the middle of a write.
    connection.exec_driver_sql(
        f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {milliseconds};"
        " SET LOCAL idle_in_transaction_session_timeout = '10min'"
    )


def _commit_postgres(connection: Connection) -> None:
    if driver_of(connection).info.transaction_status != TransactionStatus.INTRANS:
        # PostgreSQL would answer COMMIT by rolling back, and report no error.
        raise RuntimeError("A statement failed in this transaction, and its error was ignored.")
    try:
        connection.exec_driver_sql("COMMIT")
    except Exception as error:
        if outage(error) == OUT_OF_REACH:
            raise Unavailable(IN_DOUBT) from error
        raise
