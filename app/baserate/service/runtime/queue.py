"""The bounded queue in which heavy computations wait."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from baserate.errors import Unavailable

QUEUE_WAIT_SECONDS = 30


class Queue:
    """Lets a few heavy computations run, a few more wait, and turns the rest away."""

    def __init__(self, running: int, waiting: int) -> None:
        self._running = threading.BoundedSemaphore(running)
        self._admitted = threading.BoundedSemaphore(running + waiting)

    @contextmanager
    def slot(self) -> Iterator[None]:
        busy = Unavailable("The service is busy with other computations. Try again shortly.")
        if not self._admitted.acquire(blocking=False):
            raise busy
        try:
            if not self._running.acquire(timeout=QUEUE_WAIT_SECONDS):
                raise busy
            try:
                yield
            finally:
                self._running.release()
        finally:
            self._admitted.release()
