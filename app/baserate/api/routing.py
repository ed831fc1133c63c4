"""What happens to every API request before its route runs."""

import difflib
from collections.abc import Callable, Coroutine
from functools import cached_property, partial
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO, Any, get_origin

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from baserate.api.calls import ApiCall, token_of
from baserate.api.lanes import LaneName
from baserate.errors import Invalid, NotFound, TooLarge
from baserate.model.fields import id_problem, problems_in
from baserate.model.limits import LIMITS, past
from baserate.service.runtime.access import Caller, enter, identify, require_admin
from baserate.service.runtime.context import Service

TOURNAMENT = "/v1/tournaments/{tournament}"


class Route(APIRoute):
    """Refuses bad parameters and oversized bodies, and runs the route on a thread of its lane.

    A route takes a `Call`, its path's ids, and at most one model of query parameters. FastAPI
    describes these, but they are filled in here, since its way takes longer than a cached board.
    The body waits in `request.state.body`, for the route to parse.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        async def run(request: Request, arguments: dict[str, Any], lane: LaneName) -> Response:
            work = partial(self.endpoint, **arguments)
            response: Response | None = await request.app.state.lanes[lane].run(work)
            return response or Response(status_code=204)

        async def answer(request: Request) -> Response:
            arguments = self._arguments(request)
            if request.method not in ("POST", "PATCH"):
                return await run(
                    request, arguments, "reads" if request.method == "GET" else "writes"
                )
            upload = self._lane == "uploads"
            with SpooledTemporaryFile(LIMITS.body_bytes) if upload else BytesIO() as body:
                request.state.body = await self._receive(request, body)
                return await run(request, arguments, self._lane)

        async def handle(request: Request) -> Response:
            try:
                return await answer(request)
            except Invalid:
                # Whoever may not read a tournament hears that first, whatever else is wrong.
                if tournament := request.path_params.get("tournament"):
                    service, caller = request.app.state.service, Caller(token_of(request))
                    await request.app.state.lanes["reads"].run(
                        partial(enter, service, caller, tournament)
                    )
                raise

        return handle

    @cached_property
    def _lane(self) -> LaneName:
        if "Files" in self.tags:
            return "uploads"
        return "scoring" if "Scoring" in self.tags or "Reports" in self.tags else "writes"

    @cached_property
    def _query_models(self) -> dict[str, Any]:
        return {each.name: each.field_info.annotation for each in self.dependant.query_params}

    @cached_property
    def _repeatable(self) -> dict[str, bool]:
        """The route's query parameters, and whether each may be given more than once."""
        return {
            field.alias or name: get_origin(field.annotation) in (tuple, list)
            for model in self._query_models.values()
            for name, field in model.model_fields.items()
        }

    def _arguments(self, request: Request) -> dict[str, Any]:
        if any(id_problem(value) for value in request.path_params.values()):
            raise NotFound("Nothing has such an id.")
        given: dict[str, Any] = {}
        for name, value in request.query_params.multi_items():
            if name not in self._repeatable:
                close = difflib.get_close_matches(name[:100], self._repeatable, n=1)
                hint = f"; did you mean {close[0]}?" if close else ""
                raise Invalid.at(name, f"unknown parameter{hint}")
            if self._repeatable[name]:
                given.setdefault(name, []).append(value)
            elif name in given:
                raise Invalid.at(name, "given more than once")
            else:
                given[name] = value
        try:
            query = {
                name: model.model_validate(given) for name, model in self._query_models.items()
            }
        except ValidationError as error:
            raise Invalid.of(problems_in(error)) from None
        call = {"call": ApiCall(request)} if self.dependant.dependencies else {}
        return {**call, **request.path_params, **query}

    async def _receive(self, request: Request, body: IO[bytes]) -> IO[bytes]:
        """Take in a body. Beyond what anyone may send, the caller's token is checked first."""
        token, upload = token_of(request), self._lane == "uploads"
        limit = "file_bytes" if upload else "body_bytes" if token else "anonymous_body_bytes"
        trusted = False

        async def admit(size: int) -> None:
            nonlocal trusted
            if size > getattr(LIMITS, limit):
                what = "bytes in a file" if upload else "bytes in a body"
                raise TooLarge.at("", past(limit, what if token else f"{what} without a token"))
            if size > LIMITS.anonymous_body_bytes and not trusted:
                service, tournament = (
                    request.app.state.service,
                    request.path_params.get("tournament"),
                )
                await run_in_threadpool(_check_sender, service, Caller(token), tournament, upload)
                trusted = True

        await admit(int(request.headers.get("content-length", 0)))
        try:
            async for chunk in request.stream():
                await admit(body.tell() + len(chunk))
                body.write(chunk)
        except ClientDisconnect:
            raise Invalid.at("", "the body was cut off") from None
        body.seek(0)
        return body


def _check_sender(service: Service, caller: Caller, tournament: str | None, upload: bool) -> None:
    if not upload:
        identify(service, caller)
    elif tournament is None:
        require_admin(service, caller)
    else:
        enter(service, caller, tournament, "entrant")


def router_for(tag: str, prefix: str = TOURNAMENT) -> APIRouter:
    """Make a router. Its tag groups it in `/docs`, and picks the lane for what is posted to it."""
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route)
