"""The two settings of the caller's process that slow a computation. Both are put back after it."""

import gc
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

_lock, _undo, _running = threading.Lock(), ExitStack(), 0
_controller = cache(ThreadpoolController)


@contextmanager
def undisturbed() -> Iterator[None]:
    """Pause the garbage collector and BLAS's threads, until the last concurrent call has ended.

    Each event makes a few objects and no cycle, so collecting would only add half to the time.
    Between small products, BLAS's threads spin on the core that `scoring/parallel.py` needs.
    """
    global _running
    with _lock:
        _running += 1
        if _running == 1:
            _undo.enter_context(_controller().limit(limits=1, user_api="blas"))
            if gc.isenabled():
                gc.disable()
                _undo.callback(gc.enable)
    try:
        yield
    finally:
        with _lock:
            _running -= 1
            if not _running:
                _undo.close()
