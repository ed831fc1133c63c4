"""What a route is handed: the service, the caller, and the request's body."""

import hashlib
from typing import Annotated, Literal, TypeVar

from fastapi import Depends, Path, Request
from pydantic import BaseModel, Field, ValidationError

from baserate.errors import Invalid, ProblemList, Unauthenticated
from baserate.model.fields import Strict, id_problem, problems_in
from baserate.model.json_text import parse_json
from baserate.model.limits import LIMITS, past
from baserate.model.requests import Posted
from baserate.service.runtime.access import Caller
from baserate.service.runtime.context import Service
from baserate.service.runtime.snapshots import View, view

M = TypeVar("M", bound=BaseModel)

TournamentId = Annotated[str, Path(description="The tournament's id.", examples=["demo"])]


class OnError(Strict):
    on_error: Literal["refuse", "skip"] = Field(
        "refuse", description="Store nothing if an item is bad, or leave it out and list it."
    )


def token_of(request: Request) -> str | None:
    header = request.headers.get("authorization")
    if header is None:
        return None
    scheme, _, token = header.partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("The Authorization header must be 'Bearer TOKEN'.")
    return token.strip()


class ApiCall:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.service: Service = request.app.state.service
        # Not a cached_property: in Python 3.11 one large upload would hold every request's lock.
        self._data: bytes | None = None

    @property
    def data(self) -> bytes:
        """The body as it was sent."""
        if self._data is None:
            body = getattr(self.request.state, "body", None)
            self._data = b"" if body is None else bytes(body.read())
        return self._data

    @property
    def caller(self) -> Caller:
        request = self.request
        key = None if request.method == "GET" else request.headers.get("idempotency-key")
        if key is None:
            return Caller(token_of(request))
        if cause := id_problem(key):
            raise Invalid.at("Idempotency-Key", cause)
        asked = (request.method, request.scope["path"], sorted(request.query_params.multi_items()))
        fingerprint = hashlib.sha256(repr(asked).encode())
        fingerprint.update(self.data)
        return Caller(token_of(request), key, fingerprint.hexdigest())

    def view(self, tournament: str) -> View:
        return view(self.service, self.caller, tournament)

    def body(self, model: type[M]) -> M:
        """Read the body as one object."""
        try:
            return model.model_validate(parse_json(self.data))
        except ValidationError as error:
            raise Invalid.of(problems_in(error, "")) from None

    def items(self, model: type[M], query: OnError) -> Posted[M]:
        """Read the body as one object or a list of them."""
        document = parse_json(self.data)
        is_list = isinstance(document, list)
        if is_list and len(document) > LIMITS.items:
            raise Invalid.at("", past("items", "items in a list"))
        items, locations, found = [], [], []
        problems = ProblemList(skip=query.on_error == "skip")
        for at, item in enumerate(document if is_list else [document]):
            location = f"/{at}" if is_list else ""
            try:
                items.append(model.model_validate(item))
                locations.append(location)
            except ValidationError as error:
                found += problems_in(error, location)[: 1 if problems.skip else None]
                if not problems.skip and len(found) >= 100:
                    break
        problems.report(found, lambda problem: problem)
        return Posted(items, locations, problems)


async def _call(request: Request) -> ApiCall:
    return ApiCall(request)


Call = Annotated[ApiCall, Depends(_call)]
