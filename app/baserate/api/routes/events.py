"""Routes for events and their resolutions."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import Field

from baserate.api.bodies import JsonItems, JsonObject
from baserate.api.pools import READS, WRITES
from baserate.api.replies import Listing, listing
from baserate.api.roles import TOURNAMENT, AsOrganiser, AsReader, TheService
from baserate.model.events import Status
from baserate.model.fields import Id
from baserate.model.parameters import EventFilters
from baserate.model.replies import EventReply, EventsReceipt, Page, Receipt, ResolutionReply
from baserate.model.requests import EventChange, NewEvent, NewResolution, Posted
from baserate.service import events, resolutions

router = APIRouter(prefix=TOURNAMENT, tags=["Events and resolutions"])

EventId = Annotated[str, Path(description="The event's id.", examples=["event-0001"])]


class EventListing(Listing, EventFilters):
    status: Literal[Status, "open"] | None = Field(
        None,
        description="Only events with this status, or those that take the caller's forecasts now.",
    )


class ResolutionListing(Listing):
    event: Id | None = Field(None, description="Only this event's.")


NEW = JsonItems(NewEvent, {"id": "rain-monday", "kind": "binary"})
CHANGE = JsonObject(EventChange, {"title": "Will it rain on Monday?"})
RESOLVE = JsonItems(NewResolution, {"event": "rain-monday", "outcome": True})


@router.post("/events", status_code=201)
@WRITES
def create_events(
    access: AsOrganiser, service: TheService, body: Annotated[Posted[NewEvent], Depends(NEW)]
) -> EventsReceipt:
    """One event or a list, all or nothing. One that equals a stored event is `unchanged`."""
    return events.create(service, access, body)


@router.get("/events", response_model=Page[EventReply])
@READS
def list_events(
    access: AsReader, service: TheService, query: Annotated[EventListing, Query()]
) -> Response:
    """In order of creation, each with its status, outcome and cut-off."""
    return listing(lambda q: events.page(service, access, q, q.status, q), query, EventReply)


@router.get("/events/{event:path}")
@READS
def read_event(access: AsReader, service: TheService, event: EventId) -> EventReply:
    """The id may hold slashes."""
    return events.read(service, access, event)


@router.patch("/events/{event:path}")
@WRITES
def change_event(
    access: AsOrganiser,
    service: TheService,
    event: EventId,
    body: Annotated[EventChange, Depends(CHANGE)],
) -> EventReply:
    """Its kind, categories and levels are fixed once it has a forecast.

    Setting `closes_at` on a reopened event moves its cut-off there.
    """
    return events.change(service, access, event, body)


@router.delete("/events/{event:path}", status_code=204)
@WRITES
def delete_event(access: AsOrganiser, service: TheService, event: EventId) -> None:
    """Only an event with no forecast and no resolution can go. Annul any other."""
    events.delete(service, access, event)


@router.post("/resolutions", status_code=201)
@WRITES
def resolve_events(
    access: AsOrganiser,
    service: TheService,
    body: Annotated[Posted[NewResolution], Depends(RESOLVE)],
) -> Receipt:
    """Resolve, correct, annul or reopen. All but a first outcome need a `reason`."""
    return resolutions.resolve(service, access, body)


@router.get("/resolutions", response_model=Page[ResolutionReply])
@READS
def list_resolutions(
    access: AsReader, service: TheService, query: Annotated[ResolutionListing, Query()]
) -> Response:
    """The full record, oldest first: who resolved or corrected what, when and why."""
    return listing(lambda q: resolutions.page(service, access, q, q.event), query, ResolutionReply)
