"""Routes for forecasts."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from baserate.api.bodies import JsonItems
from baserate.api.pools import READS, WRITES
from baserate.api.replies import Listing, listing
from baserate.api.roles import TOURNAMENT, AsEntrant, AsReader, TheService
from baserate.model.fields import Id
from baserate.model.replies import ForecastReply, Page, Receipt
from baserate.model.requests import Posted, Submission
from baserate.service import forecast_list, submissions

router = APIRouter(prefix=TOURNAMENT, tags=["Forecasts"])

SUBMIT = JsonItems(Submission, {"event": "rain-monday", "entrant": "team-a", "probability": 0.7})


class ForecastListing(Listing):
    entrant: Id | None = Field(None, description="Only this entrant's.")
    event: Id | None = Field(None, description="Only on this event.")


@router.post("/forecasts", status_code=201)
@WRITES
def submit_forecasts(
    access: AsEntrant, service: TheService, body: Annotated[Posted[Submission], Depends(SUBMIT)]
) -> Receipt:
    """Record, revise or withdraw forecasts on open events or on series, all or nothing."""
    return submissions.submit(service, access, body)


@router.get("/forecasts", response_model=Page[ForecastReply])
@READS
def list_forecasts(
    access: AsReader, service: TheService, query: Annotated[ForecastListing, Query()]
) -> Response:
    """The full history, by event and then in order of arrival.

    While an event is unresolved, only its author and organisers see a forecast on it.
    """
    return listing(
        lambda q: forecast_list.page(service, access, q, q.entrant, q.event), query, ForecastReply
    )
