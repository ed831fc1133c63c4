"""Every error as `application/problem+json`."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from http import HTTPMethod, HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Match

from baserate.api.logs import log
from baserate.errors import STATUSES, BaserateError, Invalid, Problem, Unavailable
from baserate.model.fields import refusal_of

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


@dataclass(frozen=True)
class ProblemReply:
    """Why a request was refused. Nothing of it was stored. `errors` are the first of `count`."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[Problem]
    code: str
    count: int


def problem_reply(
    error: BaserateError, status: int = 0, headers: Mapping[str, str] | None = None
) -> Response:
    status = status or STATUSES[type(error)]
    if isinstance(error, Unavailable):
        log.warning("%s", error.with_cause())
    title = HTTPStatus(status).phrase
    reply = ProblemReply(
        "about:blank", title, status, error.detail, error.problems, error.code, error.count
    )
    # An error may quote the request, whose text need not be valid Unicode.
    text = json.dumps(asdict(reply), ensure_ascii=False, separators=(",", ":"))
    body = text.encode(errors="replace")
    return Response(body, status, headers or _HEADERS.get(status), MEDIA_TYPE)


def handle_errors(app: FastAPI) -> None:
    """Reply to every refusal. The middleware replies to a crash."""

    @app.exception_handler(BaserateError)
    async def refused(request: Request, error: BaserateError) -> Response:
        return problem_reply(error)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(request: Request, error: RequestValidationError) -> Response:
        # FastAPI starts each location with the part of the request, such as "query".
        return problem_reply(refusal_of([{**e, "loc": e["loc"][1:]} for e in error.errors()]))

    @app.exception_handler(HTTPException)
    async def not_routed(request: Request, error: HTTPException) -> Response:
        kind = next((kind for kind in STATUSES if STATUSES[kind] == error.status_code), Invalid)
        # Starlette lists only the methods of the first route with this path.
        headers = {"Allow": _allowed(request)} if error.status_code == 405 else error.headers
        return problem_reply(kind(error.detail), error.status_code, headers)


def _allowed(request: Request) -> str:
    def is_routed(method: str) -> bool:
        # FastAPI answers HEAD with the route for GET.
        scope = {**request.scope, "method": "GET" if method == "HEAD" else method}
        return any(route.matches(scope)[0] == Match.FULL for route in request.app.routes)

    return ", ".join(filter(is_routed, HTTPMethod))
