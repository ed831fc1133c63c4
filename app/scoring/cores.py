"""Array work shared with a second core. NumPy lets go of Python's lock while it computes."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

S = TypeVar("S")
T = TypeVar("T")
Task = Callable[[], T]

# On fewer numbers than this, waking another thread costs more than it saves.
WORTH_SHARING = 100_000
MOST_PARTS = 8

_SPARE = ThreadPoolExecutor(1, "spare-core")


def together(*tasks: Task[Any], size: int) -> list[Any]:
    """Return each task's result. `size` is how many numbers they work on in all.

    This thread works from the first task on, and a spare one from the last task back. Nobody waits
    for a task that has not begun, so tasks may nest, and a busy spare delays no one.
    """
    if size < WORTH_SHARING or len(tasks) < 2:
        return [task() for task in tasks]
    # The context carries `np.errstate`.
    offered = [_SPARE.submit(copy_context().run, task) for task in tasks[:0:-1]]
    try:
        results = [tasks[0]()]
        for task, offer in zip(tasks[1:], reversed(offered), strict=True):
            results.append(task() if offer.cancel() else offer.result())
        return results
    finally:
        for offer in offered:
            offer.cancel()


def each(work: Callable[[S], T], items: Iterable[S], *, size: int) -> list[T]:
    """Return the work's result for each item, computed `together`."""
    return together(*(partial(work, item) for item in items), size=size)


def in_parts(work: Callable[[slice], T], rows: int, *, size: int) -> list[T]:
    """Return the work's result for each of a few slices that cover the rows, in order."""
    step = max(1, -(-rows // min(1 + size // WORTH_SHARING, MOST_PARTS)))
    return each(work, [slice(at, at + step) for at in range(0, rows, step)], size=size)
