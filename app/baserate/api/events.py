"""Routes for events and their resolutions."""

from typing import Annotated, Literal

from fastapi import Path, Query, Response
from pydantic import Field

from baserate.api.calls import Call, OnError, TournamentId
from baserate.api.replies import Listing, listing, reply
from baserate.api.routing import router_for
from baserate.api.schema import takes
from baserate.model.events import Status
from baserate.model.fields import Id
from baserate.model.parameters import EventFilters
from baserate.model.replies import EventReply, EventsReceipt, Page, Receipt, ResolutionReply
from baserate.model.requests import EventChange, NewEvent, NewResolution
from baserate.service import events, resolutions

router = router_for("Events and resolutions")

EventId = Annotated[str, Path(description="The event's id.", examples=["event-0001"])]


class EventListing(Listing, EventFilters):
    status: Literal[Status, "open"] | None = Field(
        None,
        description="Only events with this status, or those that take the caller's forecasts now.",
    )


class ResolutionListing(Listing):
    event: Id | None = Field(None, description="Only this event's.")


@router.post(
    "/events",
    status_code=201,
    response_model=EventsReceipt,
    openapi_extra=takes(NewEvent, {"id": "rain-monday", "kind": "binary"}, or_list=True),
)
def create_events(
    call: Call, tournament: TournamentId, query: Annotated[OnError, Query()]
) -> Response:
    """One event or a list, all or nothing. One that equals a stored event is `unchanged`."""
    body = call.items(NewEvent, query)
    return reply(events.create(call.service, call.caller, tournament, body), 201)


@router.get("/events", response_model=Page[EventReply])
def list_events(
    call: Call, tournament: TournamentId, query: Annotated[EventListing, Query()]
) -> Response:
    """In order of creation, each with its status, outcome and cut-off."""
    return listing(
        lambda q: events.page(call.service, call.caller, tournament, q, q.status, q),
        query,
        EventReply,
    )


@router.get("/events/{event:path}", response_model=EventReply)
def read_event(call: Call, tournament: TournamentId, event: EventId) -> Response:
    """The id may hold slashes."""
    return reply(events.read(call.service, call.caller, tournament, event))


@router.patch(
    "/events/{event:path}",
    response_model=EventReply,
    openapi_extra=takes(EventChange, {"title": "Will it rain on Monday?"}),
)
def change_event(call: Call, tournament: TournamentId, event: EventId) -> Response:
    """Its kind, categories and levels are fixed once it has a forecast.

    Setting `closes_at` on a reopened event moves its cut-off there.
    """
    body = call.body(EventChange)
    return reply(events.change(call.service, call.caller, tournament, event, body))


@router.delete("/events/{event:path}", status_code=204)
def delete_event(call: Call, tournament: TournamentId, event: EventId) -> None:
    """Only an event with no forecast and no resolution can go. Annul any other."""
    events.delete(call.service, call.caller, tournament, event)


@router.post(
    "/resolutions",
    status_code=201,
    response_model=Receipt,
    openapi_extra=takes(NewResolution, {"event": "rain-monday", "outcome": True}, or_list=True),
)
def resolve_events(
    call: Call, tournament: TournamentId, query: Annotated[OnError, Query()]
) -> Response:
    """Resolve, correct, annul or reopen. All but a first outcome need a `reason`."""
    body = call.items(NewResolution, query)
    return reply(resolutions.resolve(call.service, call.caller, tournament, body), 201)


@router.get("/resolutions", response_model=Page[ResolutionReply])
def list_resolutions(
    call: Call, tournament: TournamentId, query: Annotated[ResolutionListing, Query()]
) -> Response:
    """The full record, oldest first: who resolved or corrected what, when and why."""
    return listing(
        lambda q: resolutions.page(call.service, call.caller, tournament, q, q.event),
        query,
        ResolutionReply,
    )
