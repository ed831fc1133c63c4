"""The context of a page request: its caller and parameters, and helpers to link and render."""

import hashlib
from collections.abc import Iterable
from typing import Annotated, TypeVar
from urllib.parse import quote, urlencode

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel
from starlette.datastructures import FormData

from baserate.model.tournament import Role, Tournament
from baserate.service.runtime.access import Access, Caller, enter
from baserate.service.runtime.context import Service
from baserate.service.runtime.snapshots import View, view
from baserate.web import queries
from baserate.web.templating import TEMPLATES

M = TypeVar("M", bound=BaseModel)


class PageVisit:
    """Templates know it as `visit`. `access` is set once the caller is let into a tournament."""

    def __init__(self, request: Request, token: str | None) -> None:
        self.request = request
        self.service: Service = request.app.state.service
        self.caller = Caller(token)
        self.signed_in = token is not None
        self.form = FormData()
        self.access: Access | None = None
        self.path = quote(request.scope["path"])
        self.given = request.query_params.multi_items()
        self.board_parameters = [pair for pair in self.given if pair[0] in queries.BOARD_NAMES]

    def enter(self, tournament: str, role: Role = "reader") -> Access:
        self.access = enter(self.service, self.caller, tournament, role)
        return self.access

    def view(self, tournament: str, role: Role = "reader") -> View:
        return view(self.service, self.enter(tournament, role))

    def query(self, model: type[M]) -> M:
        return queries.read(model, self.given)

    def field(self, name: str) -> str:
        """Return a text field of the posted form, or nothing."""
        value = self.form.get(name)
        return value if isinstance(value, str) else ""

    @property
    def address(self) -> str:
        """The address to return to after signing in. A POST cannot be returned to."""
        if self.request.method == "GET":
            return self.here()
        return self.link() if "tournament" in self.request.path_params else "/"

    def here(self, **changes: object) -> str:
        """Link to this page with some parameters changed. None takes one away."""
        kept = [pair for pair in self.given if pair[0] not in changes]
        return _address(self.path, [*kept, *changes.items()])

    def link(self, page: str = "", /, **parameters: object) -> str:
        """Link to a page of this tournament."""
        return _address(self._path_of(page), parameters.items())

    def board_link(self, page: str = "", /, **parameters: object) -> str:
        """Link to a page of this tournament, on the same events and under the same rule."""
        return _address(self._path_of(page), [*parameters.items(), *self.board_parameters])

    def render(self, template: str, status: int = 200, /, **context: object) -> Response:
        page = TEMPLATES.get_template(template).render(visit=self, **context)
        return HTMLResponse(page.encode(errors="replace"), status)

    def _path_of(self, page: str) -> str:
        tournament = quote(self.request.path_params["tournament"], safe="")
        return f"/tournaments/{tournament}/{page}".removesuffix("/")


async def _visit(request: Request) -> PageVisit:
    visit: PageVisit = request.state.visit
    return visit


Visit = Annotated[PageVisit, Depends(_visit)]


def redirect(address: str) -> Response:
    return RedirectResponse(address, 303)


def stamp(tournament: Tournament) -> str:
    """Hash the revision, so that an open page can tell whether it is out of date."""
    return hashlib.sha256(tournament.nonce.encode()).hexdigest()[:16]


def _address(path: str, parameters: Iterable[tuple[str, object]]) -> str:
    query = urlencode([(name, value) for name, value in parameters if value is not None])
    return f"{path}?{query}" if query else path
