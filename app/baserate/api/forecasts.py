"""Routes for forecasts."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from baserate.api.calls import Call, OnError, TournamentId
from baserate.api.replies import Listing, listing, reply
from baserate.api.routing import router_for
from baserate.api.schema import takes
from baserate.model.fields import Id
from baserate.model.replies import ForecastReply, Page, Receipt
from baserate.model.requests import Submission
from baserate.service import forecasts

router = router_for("Forecasts")

EXAMPLE = {"event": "rain-monday", "entrant": "team-a", "probability": 0.7}


class ForecastListing(Listing):
    entrant: Id | None = Field(None, description="Only this entrant's.")
    event: Id | None = Field(None, description="Only on this event.")


@router.post(
    "/forecasts",
    status_code=201,
    response_model=Receipt,
    openapi_extra=takes(Submission, EXAMPLE, or_list=True),
)
def submit_forecasts(
    call: Call, tournament: TournamentId, query: Annotated[OnError, Query()]
) -> Response:
    """Record, revise or withdraw forecasts on open events, all or nothing."""
    body = call.items(Submission, query)
    return reply(forecasts.submit(call.service, call.caller, tournament, body), 201)


@router.get("/forecasts", response_model=Page[ForecastReply])
def list_forecasts(
    call: Call, tournament: TournamentId, query: Annotated[ForecastListing, Query()]
) -> Response:
    """The full history, by event and then in order of arrival.

    While an event is unresolved, only its author and organisers see a forecast on it.
    """
    return listing(
        lambda q: forecasts.page(call.service, call.caller, tournament, q, q.entrant, q.event),
        query,
        ForecastReply,
    )
