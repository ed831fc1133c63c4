"""Routes for the reports: is it really better, why, and can it be repaired?"""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import Field

from baserate.api.bodies import JsonObject
from baserate.api.pools import SCORING
from baserate.api.replies import UNCHANGED, ReplyFormat, cached, formatted, reply
from baserate.api.roles import TOURNAMENT, Anyone, AsReader, TheService
from baserate.model.fields import Id
from baserate.model.output import ResultTable
from baserate.model.parameters import (
    Amount,
    ComparisonOptions,
    DiagnosticsOptions,
    MonitorOptions,
    RecalibrationOptions,
    Scope,
)
from baserate.model.results.diagnostics import Diagnostics
from baserate.model.results.reports import (
    Comparison,
    DecisionValue,
    MapPoint,
    Monitor,
    Recalibration,
)
from baserate.model.stateless import DiagnosticsRequest, RepairRequest
from baserate.service import reports
from baserate.service.runtime.snapshots import View, view

router = APIRouter(tags=["Reports"])

EXAMPLE = {
    "forecasts": [{"probability": p} for p in (0.6, 0.8, 0.95, 0.99)] * 10,
    "outcomes": [False, False, True, True, True] * 8,
}


class BinsQuery(DiagnosticsOptions, ReplyFormat):
    pass


class EntrantQuery(ReplyFormat, Scope):
    entrant: Id = Field(description="Whose forecasts.", examples=["loud"])


class DiagnosticsQuery(BinsQuery, EntrantQuery):
    pass


class ComparisonQuery(ComparisonOptions, ReplyFormat, Scope):
    a: Id = Field(description="One entrant.", examples=["honest"])
    b: Id = Field(description="Another.", examples=["loud"])


class RecalibrationQuery(RecalibrationOptions, EntrantQuery):
    pass


class MonitorQuery(MonitorOptions, EntrantQuery):
    pass


class DecisionQuery(EntrantQuery):
    cost: Amount = Field(description="What it costs to act.", examples=[30])
    loss: Amount = Field(description="What acting avoids, if the event happens.", examples=[100])


DIAGNOSE = JsonObject(DiagnosticsRequest, EXAMPLE)
REPAIR = JsonObject(RepairRequest, {"probabilities": [0.02, 0.5, 0.99]})


@router.get(f"{TOURNAMENT}/diagnostics", response_model=Diagnostics, responses=UNCHANGED)
async def read_diagnostics(
    access: AsReader, request: Request, query: Annotated[DiagnosticsQuery, Query()]
) -> Response:
    """Does an entrant lack information, or only mislabel it? CSV gives the bins or coverage."""

    def respond(view: View) -> Response:
        return reply(reports.diagnostics_of(view, query, query.entrant, bins=query.bins), query)

    return await cached(request, access, respond)


@router.post("/v1/diagnostics", response_model=Diagnostics)
@SCORING
def diagnose_forecasts(
    caller: Anyone,
    body: Annotated[DiagnosticsRequest, Depends(DIAGNOSE)],
    query: Annotated[BinsQuery, Query()],
) -> Response:
    """Diagnose forecasts against their outcomes, storing nothing. It needs no token."""
    return reply(reports.diagnose(body, bins=query.bins, anonymous=not caller.token), query)


@router.get(f"{TOURNAMENT}/comparison", response_model=Comparison, responses=UNCHANGED)
async def read_comparison(
    access: AsReader, request: Request, query: Annotated[ComparisonQuery, Query()]
) -> Response:
    """Is one entrant really better on the events they share? CSV gives the Murphy diagram."""

    def respond(view: View) -> Response:
        return reply(reports.comparison_of(view, query, query.a, query.b, lags=query.lags), query)

    return await cached(request, access, respond)


@router.get(f"{TOURNAMENT}/recalibration", response_model=Recalibration, responses=UNCHANGED)
async def read_recalibration(
    access: AsReader, request: Request, query: Annotated[RecalibrationQuery, Query()]
) -> Response:
    """What relabelling an entrant's probabilities would gain, cross-fitted. CSV gives the map."""
    return await cached(request, access, lambda view: reply(_recalibration(view, query), query))


@router.post(f"{TOURNAMENT}/recalibration", response_model=Recalibration)
@SCORING
def apply_recalibration(
    access: AsReader,
    service: TheService,
    body: Annotated[RepairRequest, Depends(REPAIR)],
    query: Annotated[RecalibrationQuery, Query()],
) -> Response:
    """Repair new probabilities with the map fitted to an entrant's record. Nothing is stored."""
    found = _recalibration(view(service, access), query, body.probabilities)
    points = map(MapPoint, body.probabilities, found.probabilities or ())
    return formatted(found, lambda: ResultTable.of(list(points), MapPoint), query)


@router.get(f"{TOURNAMENT}/decision-value", response_model=DecisionValue, responses=UNCHANGED)
async def read_decision_value(
    access: AsReader, request: Request, query: Annotated[DecisionQuery, Query()]
) -> Response:
    """What the forecasts save someone who can pay a cost to avoid a loss. CSV gives the curve."""

    def respond(view: View) -> Response:
        found = reports.decision_value_of(
            view, query, query.entrant, cost=query.cost, loss=query.loss
        )
        return reply(found, query)

    return await cached(request, access, respond)


@router.get(f"{TOURNAMENT}/monitor", response_model=Monitor, responses=UNCHANGED)
async def read_monitor(
    access: AsReader, request: Request, query: Annotated[MonitorQuery, Query()]
) -> Response:
    """Has an entrant got worse than its own past, and why? CSV gives the points."""
    return await cached(
        request,
        access,
        lambda view: reply(reports.monitor_of(view, query, query.entrant, query), query),
    )


def _recalibration(
    view: View, query: RecalibrationQuery, new: list[float] | None = None
) -> Recalibration:
    return reports.recalibration_of(
        view, query, query.entrant, method=query.method, folds=query.folds, probabilities=new
    )
