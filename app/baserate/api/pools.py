"""A limit on the threads of each kind of work, so that no kind can take them all from another."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial, wraps
from typing import ParamSpec, TypeVar

import anyio

from baserate.errors import Unavailable

P = ParamSpec("P")
T = TypeVar("T")
MOST_WAITING = 1000
WAIT_SECONDS = 30


class Pool:
    """Decorates a blocking function, such as a route, to run on one of the pool's threads."""

    def __init__(self, threads: int) -> None:
        self._limiter = anyio.CapacityLimiter(threads)
        self._threads, self._callers = threads, 0

    def __call__(self, work: Callable[P, T]) -> Callable[P, Awaitable[T]]:
        @wraps(work)
        async def run(*args: P.args, **kwargs: P.kwargs) -> T:
            return await self.run(partial(work, *args, **kwargs))

        return run

    async def run(self, work: Callable[[], T]) -> T:
        if self._callers - self._threads < MOST_WAITING:
            self._callers += 1
            # The deadline ends only the wait: anyio lets work that has begun finish.
            must_wait = self._callers > self._threads
            try:
                with anyio.move_on_after(WAIT_SECONDS) if must_wait else nullcontext():
                    return await anyio.to_thread.run_sync(work, limiter=self._limiter)
            finally:
                self._callers -= 1
        raise Unavailable("The service is overloaded. Try again shortly.")


TOKEN_CHECKS, PARSING = Pool(16), Pool(4)
READS, WRITES, UPLOADS, SCORING, PAGES = Pool(48), Pool(64), Pool(2), Pool(4), Pool(16)
