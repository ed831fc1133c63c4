"""Separate lanes for kinds of request, so that no kind can take every thread from another."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import copy_context
from typing import Literal, TypeVar

from baserate.errors import Unavailable

T = TypeVar("T")
LaneName = Literal["reads", "writes", "uploads", "scoring", "pages"]

WIDTHS: dict[LaneName, int] = {"reads": 48, "writes": 64, "uploads": 2, "scoring": 4, "pages": 16}
# FastAPI's own threads run the pages in their turn, and also token checks, probes and streams.
THREADS = WIDTHS["pages"] + WIDTHS["uploads"] + 40
WAITING = 1000
WAIT_SECONDS = 30


class Lane:
    def __init__(self, width: int) -> None:
        self._free, self._waiting = asyncio.Semaphore(width), 0
        self._threads = ThreadPoolExecutor(width, "lane")

    async def run(self, work: Callable[[], T]) -> T:
        """Do the work in its turn, on one of the lane's threads."""
        async with self.turn():
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._threads, copy_context().run, work)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if self._free.locked():
            await self._wait()
        else:
            await self._free.acquire()
        try:
            yield
        finally:
            self._free.release()

    async def _wait(self) -> None:
        self._waiting += 1
        try:
            async with asyncio.timeout(WAIT_SECONDS if self._waiting <= WAITING else 0):
                await self._free.acquire()
        except TimeoutError:
            raise Unavailable("The service is overloaded. Try again shortly.") from None
        finally:
            self._waiting -= 1


def new_lanes() -> dict[LaneName, Lane]:
    return {name: Lane(width) for name, width in WIDTHS.items()}
