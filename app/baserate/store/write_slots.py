"""The limit on how many of one worker's threads write at once."""

import threading
import time
from collections.abc import Callable


class WriteSlots:
    """A semaphore, except that a thread stops waiting once another has done its work."""

    def __init__(self, count: int) -> None:
        self._free, self._single = count, count == 1
        self._changed = threading.Condition()

    def take(self, deadline: float, unless: Callable[[], bool] = lambda: False) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._free or unless(), deadline - time.monotonic())
            if not self._free or unless():
                return False
            self._free -= 1
            return True

    def give_back(self) -> None:
        with self._changed:
            self._free += 1
            if self._single:
                self._changed.notify_all()
            else:
                self._changed.notify()
