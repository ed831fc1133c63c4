"""Array work shared with a second core. NumPy lets go of Python's lock while it computes.

All of it goes through `together`, which may always run its tasks one after another instead.
`benchmarks/second_core.py` measures what the second core gains.
"""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from threading import Lock
from typing import Any, TypeVar

from baserate import stopping

S = TypeVar("S")
T = TypeVar("T")
Task = Callable[[], T]

# On fewer numbers than this, waking another thread costs more than it saves.
WORTH_SHARING = 100_000
# A part has about this many numbers or more. Smaller ones keep handing Python's lock to and fro.
PART_NUMBERS = 300_000
MOST_PARTS = 8


class _Offer:
    """A task that the first thread to come does."""

    def __init__(self, task: Task[Any]) -> None:
        self._task, self._context = task, copy_context()  # The context carries `np.errstate`.
        self._taken = Lock()
        self.result: Future[Any] = Future()

    def take(self) -> None:
        if self._taken.acquire(blocking=False):
            try:
                self.result.set_result(self._context.run(_run, self._task))
            except BaseException as error:
                self.result.set_exception(error)


_offered: deque[_Offer] = deque()
_spare = ThreadPoolExecutor(1, "spare-core")


def together(*tasks: Task[Any], size: int) -> list[Any]:
    """Return each task's result. `size` is how many numbers they work on in all.

    This thread works from the first task on, and a spare one from the last task back. Nobody waits
    for a task that has not begun, so tasks may nest. While its last one is under way on the
    spare, this thread takes up whatever else is on offer.
    """
    if size < WORTH_SHARING or len(tasks) < 2:
        return list(map(_run, tasks))
    offers = [_Offer(task) for task in tasks]
    _offered.extend(offers[1:])
    _spare.submit(_help, lambda: False)
    for offer in offers:
        offer.take()
    _help(lambda: all(offer.result.done() for offer in offers))
    return [offer.result.result() for offer in offers]


def _run(task: Task[T]) -> T:
    stopping.check()  # Every long computation comes by here between its steps.
    return task()


def _help(enough: Callable[[], bool]) -> None:
    with suppress(IndexError):
        while not enough():
            _offered.pop().take()


def each(work: Callable[[S], T], items: Iterable[S], *, size: int) -> list[T]:
    """Return the work's result for each item, computed `together`."""
    return together(*(partial(work, item) for item in items), size=size)


def in_parts(work: Callable[[slice], T], rows: int, *, size: int) -> list[T]:
    """Return the work's result for each of a few slices that cover the rows, in order."""
    step = max(1, -(-rows // min(1 + size // PART_NUMBERS, MOST_PARTS)))
    return each(work, [slice(at, at + step) for at in range(0, rows, step)], size=size)
