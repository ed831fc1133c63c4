"""What happens to every request for a page, before and after its route runs."""

from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from baserate.api.roles import name_party
from baserate.errors import STATUSES, BaserateError, NotFound, Unauthenticated
from baserate.model.fields import id_problem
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
# What mail programs and social sites add to shared links.
TRACKING = ("utm_", "fbclid", "gclid", "mc_")

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class PageRoute(APIRoute):
    """Rejects posts from other sites, and shows errors as pages."""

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
        name_party(request, token)
        try:
            if any(id_problem(value) for value in request.path_params.values()):
                raise NotFound("There is no such page.")
            if request.method == "POST":
                sessions.require_own_page(request)
                return await run(request)
            given = request.query_params.multi_items()
            meant = [(name, text) for name, text in given if text and not name.startswith(TRACKING)]
            if meant != given:  # A form sends its blank controls too.
                return redirect(visit.path + (f"?{urlencode(meant)}" if meant else ""))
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
            status = STATUSES[type(refusal)]
            response = visit.render("error.html", status, refusal=refusal, status_code=status)
            if status == 503:
                response.headers["Retry-After"] = "2"
            return response


def page_router(prefix: str = TOURNAMENT) -> APIRouter:
    return APIRouter(prefix=prefix, route_class=PageRoute, include_in_schema=False)
