"""The bounded queue in which heavy computations wait."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from baserate import stopping
from baserate.errors import Unavailable
from baserate.service.runtime.shares import Shares, parties

T = TypeVar("T")
# A read calls this with the number of rows that it has read and will not show.
PassOver = Callable[[int], None]

QUEUE_WAIT_SECONDS = 30
MOST_PASSED_OVER = 2000


class _TooLong(Exception):
    pass


class Queue:
    """Lets a few heavy computations run, a few more wait, and turns the rest away."""

    def __init__(self, running: int, waiting: int) -> None:
        busy = "The service is busy with other computations. Try again shortly."
        self._shares = Shares(running, waiting, busy)

    @contextmanager
    def slot(self) -> Iterator[None]:
        """Wait for a slot. Whoever holds one must not ask for another."""
        woken, deadline = threading.Event(), time.monotonic() + QUEUE_WAIT_SECONDS
        with self._shares.ticket(woken.set) as ticket:
            while not ticket.granted:
                stopping.check()
                if time.monotonic() > deadline:
                    raise Unavailable(self._shares.busy)
                woken.wait(stopping.POLL_SECONDS)
                # Others who wait for the same result need not wait behind this caller's backlog.
                for lender in parties():
                    self._shares.lend(ticket, lender)
            stopping.check()
            yield

    def if_long(self, read: Callable[[PassOver], T]) -> T:
        """Run a read at once. If it passes over many rows, start it again in a slot."""
        passed = 0

        def count(rows: int) -> None:
            nonlocal passed
            passed += rows
            if passed > MOST_PASSED_OVER:
                raise _TooLong

        with suppress(_TooLong):
            return read(count)
        with self.slot():
            return read(lambda rows: stopping.check())
