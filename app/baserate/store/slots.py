"""The limit on how many of one worker's threads use the database for one kind of work."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from baserate.errors import Unavailable


class Slots:
    """A semaphore of which one tournament holds at most `for_one`."""

    def __init__(self, count: int, for_one: int = sys.maxsize) -> None:
        self._count, self._for_one = count, for_one
        self._holders: list[int | None] = []
        self._lock = threading.Lock()
        self._waiting = WeakValueDictionary[int | None, threading.Condition]()

    def take(
        self, deadline: float, tournament: int | None, unless: Callable[[], bool] = lambda: False
    ) -> bool:
        """Wait for a slot, `unless` another thread does this one's work meanwhile."""

        def is_free() -> bool:
            holders = self._holders
            return len(holders) < self._count and holders.count(tournament) < self._for_one

        with self._lock:
            if not is_free():
                changed = self._waiting.setdefault(tournament, threading.Condition(self._lock))
                changed.wait_for(lambda: is_free() or unless(), deadline - time.monotonic())
            if not is_free() or unless():
                return False
            self._holders.append(tournament)
            return True

    def give_back(self, tournament: int | None) -> None:
        with self._lock:
            self._holders.remove(tournament)
            for changed in list(self._waiting.values()):
                # The holder of a lone slot may have done the work of all who wait.
                changed.notify(sys.maxsize if self._count == 1 else 1)

    @contextmanager
    def held(self, deadline: float, busy: str, tournament: int | None = None) -> Iterator[None]:
        if not self.take(deadline, tournament):
            raise Unavailable(busy)
        try:
            yield
        finally:
            self.give_back(tournament)
