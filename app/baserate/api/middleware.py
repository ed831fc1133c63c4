"""What every request passes through: its id, the rate limit, headers, the log and the metrics."""

import math
import os
import re
import time
from http import HTTPMethod

from fastapi import FastAPI, Response
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from baserate.api import departures
from baserate.api.logs import log, request_id
from baserate.api.metrics import Metrics
from baserate.api.problems import problem_reply
from baserate.api.rate_limit import RateLimit
from baserate.errors import BaserateError, RateLimited, Unavailable
from baserate.service.runtime.shares import party
from baserate.settings import Settings
from baserate.stopping import Abandoned

PROBES = ("/healthz", "/readyz")
# What the log and the metrics show for a request whose caller went away. It is nginx's number.
ABANDONED = 499
METHODS = frozenset(method.value for method in HTTPMethod)
GOOD_ID = re.compile(rb"[\w.:-]{1,64}")

POLICY = b"content-security-policy"
# Each is added to a reply that lacks it.
HEADERS = {
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    POLICY: b"default-src 'none'; frame-ancestors 'none'",
}
API_HEADERS = HEADERS | {b"cache-control": b"no-store"}
# Swagger UI starts from an inline script and styles itself inline.
DOCS_HEADERS = HEADERS | {
    POLICY: b"default-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"
}


def add_middleware(app: FastAPI, settings: Settings) -> None:
    app.state.metrics = Metrics()
    limit = RateLimit(app.state.service, settings.rate_limit) if settings.rate_limit else None
    app.add_middleware(RequestMiddleware, metrics=app.state.metrics, limit=limit)
    if settings.cors_origins:
        # Outermost, so that a page can also read a 429 or a 500.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST", "PATCH", "DELETE"],
            allow_headers=["Authorization", "Idempotency-Key", "If-None-Match", "X-Request-ID"],
            expose_headers=["ETag", "Retry-After", "X-Next-Cursor", "X-Request-ID"],
        )


class RequestMiddleware:
    def __init__(self, app: ASGIApp, metrics: Metrics, limit: RateLimit | None) -> None:
        self._app, self._metrics, self._limit = app, metrics, limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status, path = time.perf_counter(), 0, scope["path"]
        headers = dict(reversed(scope["headers"]))  # Of a repeated header, routes read the first.
        given = headers.get(b"x-request-id", b"")
        name = given.decode() if GOOD_ID.fullmatch(given) else os.urandom(8).hex()
        address = scope["client"][0] if scope.get("client") else ""
        named, unknown = request_id.set(name), party.set(None)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = _completed(message.get("headers", []), path, name)
            await send(message)

        try:
            refusal = None if path in PROBES else await self._refusal(headers, address)
            with departures.serving(receive):
                await (refusal or self._app)(scope, receive, send_with_headers)
        except Abandoned:
            status = ABANDONED
        except Exception:
            log.exception("The request failed.")
            if status:
                raise  # The server then cuts the connection, so half a reply is not taken as whole.
            detail = f"The service failed on this request. Its log has the cause, under {name}."
            await problem_reply(BaserateError(detail))(scope, receive, send_with_headers)
        finally:
            self._record(scope, address, status, time.perf_counter() - began)
            request_id.reset(named)
            party.reset(unknown)

    async def _refusal(self, headers: dict[bytes, bytes], address: str) -> Response | None:
        if self._limit is None:
            return None
        token = headers.get(b"authorization", b"").decode("latin-1").partition(" ")[2].strip()
        try:
            wait = await self._limit.wait(token, address)
        except Unavailable as refusal:
            return problem_reply(refusal)
        if not wait:
            return None
        detail = f"past the limit of {self._limit.rate:g} requests a second (BASERATE_RATE_LIMIT)"
        return problem_reply(RateLimited(detail), headers={"Retry-After": str(math.ceil(wait))})

    def _record(self, scope: Scope, address: str, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in METHODS else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.count(method, route, status, seconds)
        if status == 200 and route in PROBES:
            return
        # Only a request that succeeded is known to name a tournament there, and not a secret.
        found = scope.get("path_params", {}) if status < 300 or status == 304 else {}
        fields = {
            "method": method,
            "route": route,
            "tournament": found.get("tournament"),
            "status": status,
            "milliseconds": round(1000 * seconds, 2),
            "client": address,
        }
        log.info("request", extra={"fields": fields})


def _completed(
    headers: list[tuple[bytes, bytes]], path: str, name: str
) -> list[tuple[bytes, bytes]]:
    usual = API_HEADERS if path.startswith("/v1/") else DOCS_HEADERS if path == "/docs" else HEADERS
    own = dict(headers)
    added = [header for header in usual.items() if header[0] not in own]
    return [*headers, *added, (b"x-request-id", name.encode())]
