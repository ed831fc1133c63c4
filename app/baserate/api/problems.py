"""Every error as `application/problem+json`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from baserate import errors
from baserate.api.logs import log
from baserate.errors import Problem
from baserate.model.output import as_json

MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[errors.BaserateError], int] = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.Invalid: 422,
    errors.Unavailable: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


@dataclass(frozen=True)
class ProblemReply:
    """Why a request was refused. Nothing of it was stored."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[Problem]


def problem(
    status: int,
    detail: str,
    problems: Iterable[Problem] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    # An error may quote the request, whose text need not be valid Unicode.
    listed = [Problem(_printable(each.location), _printable(each.message)) for each in problems]
    reply = ProblemReply(
        "about:blank", HTTPStatus(status).phrase, status, _printable(detail), listed
    )
    return Response(as_json(reply), status, headers or _HEADERS.get(status), MEDIA_TYPE)


def status_of(refusal: errors.BaserateError) -> int:
    return next(status for kind, status in STATUSES.items() if isinstance(refusal, kind))


def refusal_reply(refusal: errors.BaserateError) -> Response:
    if isinstance(refusal, errors.Unavailable):
        log.warning("%s", refusal.with_cause())
    return problem(status_of(refusal), refusal.detail, refusal.problems)


def handle_errors(app: FastAPI) -> None:
    """Reply to refusals, and to unknown paths and methods. Middleware replies to a crash."""

    @app.exception_handler(errors.BaserateError)
    async def refused(request: Request, refusal: errors.BaserateError) -> Response:
        return refusal_reply(refusal)

    @app.exception_handler(HTTPException)
    async def not_routed(request: Request, error: HTTPException) -> Response:
        return problem(error.status_code, error.detail, headers=error.headers)


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
