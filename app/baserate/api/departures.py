"""Noticing that a request's caller has gone."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from starlette.types import Receive

from baserate import stopping


class _Connection:
    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self.listener: asyncio.Task[None] | None = None

    async def until_closed(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass

    def is_closed(self) -> bool:
        return self.listener is not None and self.listener.done()


_connection: ContextVar[_Connection] = ContextVar("connection")


@contextmanager
def serving(receive: Receive) -> Iterator[None]:
    """Wrap one request. Its work runs to the end, unless `listen` is called."""
    connection = _Connection(receive)
    token = _connection.set(connection)
    try:
        with stopping.when(connection.is_closed):
            yield
    finally:
        _connection.reset(token)
        if connection.listener:
            connection.listener.cancel()


def listen() -> None:
    """From now on, stop this request's work if its caller goes. Its body must have been read."""
    if (connection := _connection.get()).listener is None:
        connection.listener = asyncio.create_task(connection.until_closed())
