"""The list of tournaments, signing in and out, and the files that pages load."""

from fastapi import Depends, Response

from baserate.api.pools import PAGES, WRITES
from baserate.errors import STATUSES, Conflict, Invalid, NotFound, Unauthenticated
from baserate.model.fields import Strict, validated
from baserate.model.replies import Paging
from baserate.model.requests import NewTournament
from baserate.service import tournaments
from baserate.service.runtime.access import Caller, identify, is_admin, require_admin
from baserate.web import sessions
from baserate.web.forms import text_form
from baserate.web.routing import page_router
from baserate.web.templating import ASSETS, VERSION
from baserate.web.visits import Visit, redirect

router = page_router("")

LISTED = 60


class SignInQuery(Strict):
    next: str = "/"


@router.get("/")
@PAGES
def list_tournaments(visit: Visit) -> Response:
    return _front(visit, visit.query(Paging))


@router.post("/", dependencies=[Depends(text_form)])
@WRITES
def create_tournament(visit: Visit) -> Response:
    fields = {"id": visit.field("id"), "title": visit.field("title") or None}
    require_admin(visit.service, visit.caller)
    try:
        new = validated(NewTournament, {**fields, "public": bool(visit.field("public"))})
        tournaments.create(visit.service, visit.caller, new)
    except (Invalid, Conflict) as refusal:
        return _front(visit, Paging.model_validate({}), refusal)
    return redirect(f"/tournaments/{new.id}")


def _front(visit: Visit, paging: Paging, refusal: Invalid | Conflict | None = None) -> Response:
    paging = paging.model_copy(update={"page_size": LISTED})
    return visit.render(
        "front.html",
        STATUSES[type(refusal)] if refusal else 200,
        listed=tournaments.page(visit.service, visit.caller, paging),
        admin=is_admin(visit.service, visit.caller),
        refusal=refusal,
    )


@router.get("/sign-in")
@PAGES
def show_sign_in(visit: Visit) -> Response:
    return visit.render("sign_in.html", next=sessions.local_address(visit.query(SignInQuery).next))


@router.post("/sign-in", dependencies=[Depends(text_form)])
@PAGES
def sign_in(visit: Visit) -> Response:
    token, onward = visit.field("token").strip(), sessions.local_address(visit.field("next"))
    try:
        identify(visit.service, Caller(token))
    except Unauthenticated as refusal:
        return visit.render("sign_in.html", 401, next=onward, refusal=refusal)
    response = redirect(onward)
    sessions.remember(visit.request, response, token)
    return response


@router.post("/sign-out", dependencies=[Depends(text_form)])
@PAGES
def sign_out() -> Response:
    response = redirect("/")
    sessions.forget(response)
    return response


@router.get("/assets/{version}/{name}")
async def read_asset(version: str, name: str) -> Response:
    if name not in ASSETS:
        raise NotFound("There is no such file.")
    content, media_type = ASSETS[name]
    # While replicas are being upgraded, one may be asked for another's version.
    keep = "public, max-age=31536000, immutable" if version == VERSION else "no-store"
    return Response(content, headers={"Cache-Control": keep}, media_type=media_type)


@router.get("/tournaments/{rest:path}")
@PAGES
def no_such_page(visit: Visit) -> Response:
    if visit.path.endswith("/"):
        return redirect(visit.here().replace(visit.path, visit.path.rstrip("/"), 1))
    raise NotFound("There is no such page.")
