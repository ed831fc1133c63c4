"""Stopping work whose caller has gone. Long loops call `check`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# How often a thread that waits looks whether its caller is still there.
POLL_SECONDS = 0.1

_has_gone: ContextVar[Callable[[], bool]] = ContextVar("has_gone", default=lambda: False)


class Abandoned(Exception):
    """The caller has gone, so nobody wants the result."""


def check() -> None:
    if _has_gone.get()():
        raise Abandoned


@contextmanager
def when(has_gone: Callable[[], bool]) -> Iterator[None]:
    """Let the work in this block stop once `has_gone` says so."""
    token = _has_gone.set(has_gone)
    try:
        yield
    finally:
        _has_gone.reset(token)
