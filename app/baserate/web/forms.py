"""The dependencies that read a posted form into `visit.form`."""

from collections.abc import AsyncIterator

from fastapi import Request
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Message

from baserate.api.pools import TOKEN_CHECKS
from baserate.errors import Invalid, TooLarge
from baserate.model.limits import LIMITS, past
from baserate.service.runtime.scratch import on_temporary_disk
from baserate.web.visits import Visit


async def text_form(visit: Visit) -> None:
    visit.form = await _receive(visit.request, "anonymous_body_bytes", "form", files=0)


async def file_form(visit: Visit, tournament: str) -> AsyncIterator[None]:
    """A form with a file, which is taken only from an organiser."""
    await TOKEN_CHECKS.run(lambda: visit.enter(tournament, "organiser"))
    visit.form = await _receive(visit.request, "file_bytes", "file", files=1)
    try:
        yield
    finally:
        await visit.form.close()


async def _receive(request: Request, limit: str, what: str, *, files: int) -> FormData:
    received = 0

    def admit(size: int) -> None:
        if size > getattr(LIMITS, limit):
            raise TooLarge(f"This is {past(limit, f'bytes in a {what}')}.")

    async def counted() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        admit(received)
        return message

    admit(int(request.headers.get("content-length", 0)))
    try:
        with on_temporary_disk():
            return await Request(request.scope, counted).form(max_files=files, max_fields=100)
    except (HTTPException, ClientDisconnect, ValueError):
        raise Invalid("The form arrived damaged or cut off. Send it again.") from None
