"""The two settings of the caller's process that slow a computation. Both are put back after it."""

import gc
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

_changing = threading.Lock()
_controller = cache(ThreadpoolController)


@contextmanager
def undisturbed() -> Iterator[None]:
    """Pause the garbage collector and BLAS's threads.

    Each event makes a few objects and no cycle, so collecting would only add half to the time.
    Between small products, BLAS's threads spin on the core that `scoring/parallel.py` needs.
    """
    with ExitStack() as undo:
        # A concurrent call would take these settings for the caller's own, and put them back.
        if _changing.acquire(blocking=False):
            undo.callback(_changing.release)
            undo.enter_context(_controller().limit(limits=1, user_api="blas"))
            if gc.isenabled():
                gc.disable()
                undo.callback(gc.enable)
        yield
