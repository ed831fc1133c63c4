"""The organiser's desk: resolving, correcting, annulling and reopening events."""

from fastapi import Response

from app.api.problems import status_of
from app.model.errors import Conflict, Faults, Invalid
from app.model.events import Outcome
from app.model.fields import Id
from app.model.replies import EventReply
from app.model.requests import NewResolution, Posted
from app.service import events, resolutions, summaries
from app.service.access import enter
from app.web import queries
from app.web.routing import page_router
from app.web.visits import Visit, redirect

router = page_router()

AWAITING = 20
SETTLED = 8


class DeskQuery(queries.Searched):
    """`done` is the event that has just been ruled on."""

    done: Id | None = None


@router.get("/desk")
def show_desk(visit: Visit, tournament: str) -> Response:
    view = visit.view(tournament)
    enter(visit.service, visit.caller, tournament, "organiser")
    query, every = visit.query(DeskQuery), summaries.every_event(view)
    done = next((event for event in every if event["id"] == query.done), None)
    found = query.among(every)
    awaiting = [event for event in found if event["status"] == "unresolved"]
    settled = [event for event in reversed(found) if event["status"] != "unresolved"]
    settled.sort(key=lambda event: event["resolved_at"] or event["created_at"], reverse=True)
    return visit.render(
        "desk.html",
        leaf=queries.leaf(awaiting, query.page, AWAITING),
        settled=settled[:SETTLED],
        done=done,
        find=query.find,
    )


@router.post("/desk")
def rule_on_event(visit: Visit, tournament: str) -> Response:
    asking = visit.service, visit.caller, tournament
    visit.access = enter(*asking, "organiser")
    named = queries.checked(DeskQuery, {"done": visit.field("event")})
    event = events.read(*asking, named.done or "")
    try:
        resolutions.resolve(*asking, Posted([_resolution(visit, event)], [""], Faults()))
    except (Invalid, Conflict) as refusal:
        return visit.render("ruling.html", status_of(refusal), event=event, refusal=refusal)
    return redirect(visit.link("desk", done=event["id"]))


def _resolution(visit: Visit, event: EventReply) -> NewResolution:
    fields: dict[str, object] = {"event": event["id"], "reason": visit.field("reason") or None}
    if (action := visit.field("action")) in ("annul", "reopen"):
        fields[action] = True
    else:
        fields["outcome"] = _outcome(event, visit.field("outcome"))
        if known_at := visit.field("resolved_at"):
            fields["resolved_at"] = f"{known_at}Z"
    return queries.checked(NewResolution, fields)


def _outcome(event: EventReply, text: str) -> Outcome:
    """Read a form's text as the event's kind of outcome. What is none, the service refuses."""
    if event["kind"] == "binary":
        return {"yes": True, "no": False}.get(text, text)
    try:
        return float(text) if event["kind"] == "numeric" else text
    except ValueError:
        return text
