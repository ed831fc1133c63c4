"""Routes for series and their observations."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import Field

from baserate.api.bodies import JsonItems, JsonObject
from baserate.api.pools import READS, WRITES
from baserate.api.replies import Listing, listing
from baserate.api.roles import TOURNAMENT, AsOrganiser, AsReader, TheService
from baserate.model.fields import Id
from baserate.model.replies import ObservationReply, ObservationsReceipt, Page, Receipt, SeriesReply
from baserate.model.requests import NewObservation, NewSeries, Posted, SeriesChange
from baserate.service import observations
from baserate.service import series as use_cases

router = APIRouter(prefix=TOURNAMENT, tags=["Series and observations"])

SeriesId = Annotated[str, Path(description="The series' id.", examples=["sales"])]


class ObservationListing(Listing):
    series: Id | None = Field(None, description="Only this series'.")


NEW = JsonItems(NewSeries, {"id": "sales", "step": "P1D", "horizon": 7, "season": 7})
CHANGE = JsonObject(SeriesChange, {"title": "Daily sales"})
OBSERVE = JsonItems(NewObservation, {"series": "sales", "time": "2026-01-31", "value": 120})


@router.post("/series", status_code=201)
@WRITES
def create_series(
    access: AsOrganiser, service: TheService, body: Annotated[Posted[NewSeries], Depends(NEW)]
) -> Receipt:
    """One series or a list, all or nothing. One that equals a stored series is `unchanged`."""
    return use_cases.create(service, access, body)


@router.get("/series", response_model=Page[SeriesReply])
@READS
def list_series(
    access: AsReader, service: TheService, query: Annotated[Listing, Query()]
) -> Response:
    """In order of creation."""
    return listing(lambda q: use_cases.page(service, access, q), query, SeriesReply)


@router.get("/series/{series:path}")
@READS
def read_series(access: AsReader, service: TheService, series: SeriesId) -> SeriesReply:
    """The id may hold slashes."""
    return use_cases.read(service, access, series)


@router.patch("/series/{series:path}")
@WRITES
def change_series(
    access: AsOrganiser,
    service: TheService,
    series: SeriesId,
    body: Annotated[SeriesChange, Depends(CHANGE)],
) -> SeriesReply:
    """Its grid is fixed once it has an observation or a forecast. New levels are for new events."""
    return use_cases.change(service, access, series, body)


@router.post("/observations", status_code=201)
@WRITES
def record_observations(
    access: AsOrganiser,
    service: TheService,
    body: Annotated[Posted[NewObservation], Depends(OBSERVE)],
) -> ObservationsReceipt:
    """Each value resolves every event of its series and time. Changing one needs a `reason`."""
    return observations.record(service, access, body)


@router.get("/observations", response_model=Page[ObservationReply])
@READS
def list_observations(
    access: AsReader, service: TheService, query: Annotated[ObservationListing, Query()]
) -> Response:
    """The full record, oldest first. Of two values for one series and time, the later stands."""
    return listing(
        lambda q: observations.page(service, access, q, q.series), query, ObservationReply
    )
