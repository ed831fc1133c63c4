"""What happens to every request for a page, before and after its route runs."""

from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Message

from baserate.api.problems import status_of
from baserate.errors import BaserateError, Invalid, NotFound, TooLarge, Unauthenticated
from baserate.model.fields import id_problem
from baserate.model.limits import LIMITS, past
from baserate.service.runtime.access import enter
from baserate.web import sessions
from baserate.web.visits import PageVisit, redirect

TOURNAMENT = "/tournaments/{tournament}"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "private, no-store",
    # Under no-referrer, a browser would hide the Origin of these pages' own posts.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# What mail programs and social sites add to a link that is sent round.
TRACKING = ("utm_", "fbclid", "gclid", "mc_")

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class PageRoute(APIRoute):
    """Guards posts, runs the route in its lane, and shows a refusal as a page."""

    def get_route_handler(self) -> Handler:
        run = super().get_route_handler()

        async def handle(request: Request) -> Response:
            response = await self._answer(request, run, sessions.token_in(request))
            for name, value in HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return handle

    async def _answer(self, request: Request, run: Handler, token: str | None) -> Response:
        visit = request.state.visit = PageVisit(request, token)
        try:
            if any(id_problem(value) for value in request.path_params.values()):
                raise NotFound("There is no such page.")
            if request.method == "POST":
                return await self._post(visit, run)
            given = request.query_params.multi_items()
            meant = [(name, text) for name, text in given if text and not name.startswith(TRACKING)]
            if meant != given:  # A form sends its blank controls too.
                return redirect(visit.path + (f"?{urlencode(meant)}" if meant else ""))
            async with request.app.state.lanes["pages"].turn():
                return await run(request)
        except Unauthenticated:
            if token and request.method == "GET":
                # A revoked token must not shut its holder out of what is public.
                response = await self._answer(request, run, None)
            else:
                visit.signed_in = False
                response = visit.render("sign_in.html", 401, next=visit.address, private=True)
            if token:
                sessions.forget(response)
            return response
        except BaserateError as refusal:
            status = status_of(refusal)
            response = visit.render("error.html", status, refusal=refusal, status_code=status)
            if status == 503:
                response.headers["Retry-After"] = "2"
            return response

    async def _post(self, visit: PageVisit, run: Handler) -> Response:
        request, upload = visit.request, "Files" in self.tags
        sessions.require_own_page(request)
        if upload:
            tournament = request.path_params["tournament"]
            await run_in_threadpool(enter, visit.service, visit.caller, tournament, "organiser")
        visit.form = await _receive(request, upload)
        try:
            async with request.app.state.lanes["uploads" if upload else "pages"].turn():
                return await run(request)
        finally:
            await visit.form.close()


async def _receive(request: Request, upload: bool) -> FormData:
    limit, what = ("file_bytes", "file") if upload else ("anonymous_body_bytes", "form")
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
        return await Request(request.scope, counted).form(max_files=int(upload), max_fields=100)
    except (HTTPException, ClientDisconnect, ValueError):
        raise Invalid("The form arrived damaged or cut off. Send it again.") from None


def page_router(prefix: str = TOURNAMENT) -> APIRouter:
    """Make a router for pages. A route tagged `Files` takes a file, from an organiser alone."""
    return APIRouter(prefix=prefix, route_class=PageRoute, include_in_schema=False)
