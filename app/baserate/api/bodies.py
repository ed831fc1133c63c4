"""The dependencies that read a request's body. They run after the role has been checked.

FastAPI would read a declared body before any dependency, would go by its Content-Type, and would
keep the last of two equal keys.
"""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import IO, Annotated, Literal, TypeVar

from fastapi import Query, Request
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from baserate.api.pools import LARGE_LISTS, LARGE_OBJECTS, PARSING, Pool
from baserate.errors import Invalid, ProblemList, TooLarge
from baserate.model.fields import Strict, validated
from baserate.model.json_text import parse_json
from baserate.model.limits import LIMITS, past
from baserate.model.requests import Posted
from baserate.service.runtime.access import Caller
from baserate.service.runtime.scratch import scratch_file

T = TypeVar("T")
# A body this small is parsed sooner than a thread wakes.
SMALL_BYTES = 2000
# No item has more objects and lists than this, not even an event with tags and a base rate.
BRACKETS_IN_AN_ITEM = 6
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class OnError(Strict):
    on_error: Literal["refuse", "skip"] = Field(
        "refuse", description="Store nothing if an item is bad, or leave it out and list it."
    )


class Body:
    """A route's body. The OpenAPI document describes it by its `model`, or else as a file."""

    def __init__(self, model: type[BaseModel] | None = None, example: object = None) -> None:
        self.model, self.example = model, example


class JsonObject(Body):
    model: type[BaseModel]

    async def __call__(self, request: Request) -> AsyncIterator[BaseModel]:
        async with _parsed(
            request, LARGE_OBJECTS, lambda document: validated(self.model, document, "")
        ) as body:
            yield body


class JsonItems(Body):
    """One object, or a list of them."""

    model: type[BaseModel]

    async def __call__(
        self, request: Request, query: Annotated[OnError, Query()]
    ) -> AsyncIterator[Posted[BaseModel]]:
        problems = ProblemList(skip=query.on_error == "skip")
        async with _parsed(
            request, LARGE_LISTS, lambda document: self._items(document, problems)
        ) as body:
            yield body

    def _items(self, document: object, problems: ProblemList) -> Posted[BaseModel]:
        listed = document if isinstance(document, list) else [document]
        if len(listed) > LIMITS.items:
            raise Invalid.at("", past("items", "items in a list"))
        items, locations, found = [], [], []
        for at, item in enumerate(listed):
            location = f"/{at}" if listed is document else ""
            try:
                items.append(validated(self.model, item, location))
                locations.append(location)
            except Invalid as error:
                found += error.problems[: 1 if problems.skip else None]
                if not problems.skip and len(found) >= 100:
                    break
        problems.report(found, lambda problem: problem)
        return Posted(items, locations, problems)


class FileBody(Body):
    """A file. A large one waits on disk until its route has a thread."""

    async def __call__(self, request: Request) -> AsyncIterator[IO[bytes]]:
        with scratch_file() as file:
            await _receive(request, file, "file_bytes", "bytes in a file")
            file.seek(0)
            yield file


@asynccontextmanager
async def _parsed(
    request: Request, if_large: Pool, read: Callable[[object], T]
) -> AsyncIterator[T]:
    with scratch_file() as body:
        if request.state.caller.token:
            await _receive(request, body, "body_bytes", "bytes in a body")
        else:
            await _receive(request, body, "anonymous_body_bytes", "bytes in a body without a token")

        def parse() -> T:
            body.seek(0)
            _count_brackets(data := body.read())
            return read(parse_json(data))

        if body.tell() < SMALL_BYTES:
            yield parse()
        else:
            async with if_large.slot():
                yield await PARSING.run(parse)


def _count_brackets(data: bytes) -> None:
    """Refuse too many objects and lists unparsed, since each takes 20 times its bytes in memory."""

    def too_many(text: bytes) -> bool:
        return text.count(b"{") + text.count(b"[") > BRACKETS_IN_AN_ITEM * (LIMITS.items + 1)

    if too_many(data) and too_many(_STRING.sub(b"", data)):
        raise Invalid.at("", past("items", "items in a list"))


async def _receive(request: Request, body: IO[bytes], limit: str, what: str) -> None:
    caller: Caller = request.state.caller
    declared = int(request.headers.get("content-length", 0))
    if declared > (most := getattr(LIMITS, limit)):
        raise TooLarge.at("", past(limit, what))
    try:
        async for chunk in request.stream():
            if body.tell() + len(chunk) > most:
                raise TooLarge.at("", past(limit, what))
            body.write(chunk)
            if caller.idempotency_key is not None:
                caller.fingerprint.update(chunk)
    except ClientDisconnect:
        raise Invalid.at("", "the body was cut off") from None
