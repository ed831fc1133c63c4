"""The organiser's desk: resolving, correcting, annulling and reopening events."""

from fastapi import Depends, Response

from baserate.api.pools import PAGES, WRITES
from baserate.errors import STATUSES, Conflict, Invalid, ProblemList
from baserate.model.events import Outcome
from baserate.model.fields import Id, validated
from baserate.model.replies import EventReply
from baserate.model.requests import NewResolution, Posted
from baserate.service import events, resolutions
from baserate.web import queries
from baserate.web.event_lists import every_event
from baserate.web.forms import text_form
from baserate.web.routing import page_router
from baserate.web.visits import Visit, redirect

router = page_router()

AWAITING = 20
SETTLED = 8


class DeskQuery(queries.Searched):
    """`done` is the event that has just been resolved, annulled or reopened."""

    done: Id | None = None


@router.get("/desk")
@PAGES
def show_desk(visit: Visit, tournament: str) -> Response:
    view = visit.view(tournament, "organiser")
    query, every = visit.query(DeskQuery), every_event(view)
    done = next(iter(every.with_id(query.done)[:1]), None) if query.done else None
    found = every.searched(query.find)
    awaiting, settled = (
        found.with_status("unresolved"),
        found.with_status("resolved", "annulled").last_resolved_first(),
    )
    return visit.render(
        "desk.html",
        table_page=queries.paginate(awaiting, query.page, AWAITING),
        settled=settled[:SETTLED],
        done=done,
        find=query.find,
    )


@router.post("/desk", dependencies=[Depends(text_form)])
@WRITES
def resolve_event(visit: Visit, tournament: str) -> Response:
    asking = visit.service, visit.enter(tournament, "organiser")
    named = validated(DeskQuery, {"done": visit.field("event")})
    event = events.read(*asking, named.done or "")
    try:
        resolutions.resolve(*asking, Posted([_resolution(visit, event)], [""], ProblemList()))
    except (Invalid, Conflict) as refusal:
        status = STATUSES[type(refusal)]
        return visit.render("resolution.html", status, event=event, refusal=refusal)
    return redirect(visit.link("desk", done=event["id"]))


def _resolution(visit: Visit, event: EventReply) -> NewResolution:
    fields: dict[str, object] = {"event": event["id"], "reason": visit.field("reason") or None}
    if (action := visit.field("action")) in ("annul", "reopen"):
        fields[action] = True
    else:
        fields["outcome"] = _outcome(event, visit.field("outcome"))
        if known_at := visit.field("resolved_at"):
            fields["resolved_at"] = f"{known_at}Z"
    return validated(NewResolution, fields)


def _outcome(event: EventReply, text: str) -> Outcome:
    """Parse a form's text as an outcome. Invalid text is passed on for the service to reject."""
    if event["kind"] == "binary":
        return {"yes": True, "no": False}.get(text, text)
    try:
        return float(text) if event["kind"] == "numeric" else text
    except ValueError:
        return text
