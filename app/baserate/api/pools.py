"""A limit on the threads of each kind of work, so that no kind can take them all from another."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial, wraps
from typing import ParamSpec, TypeVar

import anyio

from baserate import stopping
from baserate.api import departures
from baserate.errors import Unavailable
from baserate.service.runtime.shares import Shares

P = ParamSpec("P")
T = TypeVar("T")
MOST_WAITING = 1000
WAIT_SECONDS = 30


class Pool:
    """Decorates a blocking function, such as a route, to run on one of the pool's threads.

    Work that `stops` does so when its caller has gone. A write never does.
    """

    def __init__(self, threads: int, *, stops: bool = False) -> None:
        self._shares = Shares(
            threads, MOST_WAITING, "The service is overloaded. Try again shortly."
        )
        self._limiter, self._stops = anyio.CapacityLimiter(threads), stops

    def __call__(self, work: Callable[P, T]) -> Callable[P, Awaitable[T]]:
        @wraps(work)
        async def run(*args: P.args, **kwargs: P.kwargs) -> T:
            return await self.run(partial(work, *args, **kwargs))

        return run

    async def run(self, work: Callable[[], T]) -> T:
        async with self.slot():
            return await anyio.to_thread.run_sync(work, limiter=self._limiter)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        if self._stops:
            departures.listen()
        woken = asyncio.Event()
        with self._shares.ticket(woken.set) as ticket:
            if not ticket.granted:
                with anyio.move_on_after(WAIT_SECONDS):
                    await woken.wait()
            if not ticket.granted:
                raise Unavailable(self._shares.busy)
            stopping.check()
            yield


TOKEN_CHECKS, WRITES, UPLOADS = Pool(16), Pool(96), Pool(3)
READS, PAGES, SCORING = Pool(48, stops=True), Pool(16, stops=True), Pool(4, stops=True)
# A large body holds a slot from its parsing until its reply, which bounds the memory of them all.
# Lists of items are writes, which must not wait behind stateless scoring.
LARGE_LISTS, LARGE_OBJECTS, PARSING = Pool(8), Pool(8), Pool(4)
# A streamed reply holds a slot from its first chunk to its last.
STREAMS, CHUNKS = Pool(16, stops=True), Pool(3, stops=True)
