"""Routes for the reports: is it really better, why, and can it be repaired?"""

from collections.abc import Callable
from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from baserate.api.boards import UNCHANGED
from baserate.api.calls import Call, TournamentId
from baserate.api.replies import ReplyFormat, kept, table
from baserate.api.routing import TOURNAMENT, router_for
from baserate.api.schema import takes
from baserate.model.fields import Id
from baserate.model.limits import at_most
from baserate.model.parameters import Bins, Scope
from baserate.model.results.diagnostics import Bin, Coverage, Diagnostics
from baserate.model.results.reports import (
    Comparison,
    DecisionValue,
    MapPoint,
    Method,
    MurphyPoint,
    Recalibration,
    ValuePoint,
)
from baserate.model.stateless import DiagnosticsRequest, RepairRequest
from baserate.scoring.validity import LARGEST
from baserate.service import reports
from baserate.service.runtime.access import identify
from baserate.service.runtime.snapshots import View

router = router_for("Reports", "")

Amount = Annotated[float, Field(gt=0, le=LARGEST, allow_inf_nan=False)]
EXAMPLE = {
    "forecasts": [{"probability": p} for p in (0.6, 0.8, 0.95, 0.99)] * 10,
    "outcomes": [False, False, True, True, True] * 8,
}


class BinsQuery(ReplyFormat):
    bins: Bins = Field(10, description="How many equal bins the tables have.")


class EntrantQuery(ReplyFormat, Scope):
    entrant: Id = Field(description="Whose forecasts.", examples=["loud"])


class DiagnosticsQuery(BinsQuery, EntrantQuery):
    pass


class ComparisonQuery(ReplyFormat, Scope):
    a: Id = Field(description="One entrant.", examples=["honest"])
    b: Id = Field(description="Another.", examples=["loud"])
    lags: Annotated[int, at_most("lags")] = Field(
        0, ge=0, description="How many observations apart differences may be correlated."
    )


class RecalibrationQuery(EntrantQuery):
    method: Method | None = Field(None, description="By default, chosen by the record's length.")
    folds: Annotated[int, at_most("folds")] = Field(
        10, ge=2, description="How many parts are held out in turn."
    )


class DecisionQuery(EntrantQuery):
    cost: Amount = Field(description="What it costs to act.", examples=[30])
    loss: Amount = Field(description="What acting avoids, if the event happens.", examples=[100])


@router.get(f"{TOURNAMENT}/diagnostics", response_model=Diagnostics, responses=UNCHANGED)
def read_diagnostics(
    call: Call, tournament: TournamentId, query: Annotated[DiagnosticsQuery, Query()]
) -> Response:
    """Does an entrant lack information, or only mislabel it? CSV gives the bins or coverage."""

    def respond(view: View) -> Response:
        return _diagnosed(
            reports.diagnostics_of(view, query, query.entrant, bins=query.bins), query
        )

    return _kept(call, tournament, respond)


@router.post(
    "/v1/diagnostics", response_model=Diagnostics, openapi_extra=takes(DiagnosticsRequest, EXAMPLE)
)
def diagnose_forecasts(call: Call, query: Annotated[BinsQuery, Query()]) -> Response:
    """Diagnose forecasts against their outcomes, storing nothing. It needs no token."""
    identify(call.service, call.caller)
    body, anonymous = call.body(DiagnosticsRequest), call.caller.token is None
    return _diagnosed(reports.diagnose(body, bins=query.bins, anonymous=anonymous), query)


@router.get(f"{TOURNAMENT}/comparison", response_model=Comparison, responses=UNCHANGED)
def read_comparison(
    call: Call, tournament: TournamentId, query: Annotated[ComparisonQuery, Query()]
) -> Response:
    """Is one entrant really better on the events they share? CSV gives the Murphy diagram."""

    def respond(view: View) -> Response:
        found = reports.comparison_of(view, query, query.a, query.b, lags=query.lags)
        return table(found, found.murphy_diagram, query, MurphyPoint)

    return _kept(call, tournament, respond)


@router.get(f"{TOURNAMENT}/recalibration", response_model=Recalibration, responses=UNCHANGED)
def read_recalibration(
    call: Call, tournament: TournamentId, query: Annotated[RecalibrationQuery, Query()]
) -> Response:
    """What relabelling an entrant's probabilities would gain, cross-fitted. CSV gives the map."""

    def respond(view: View) -> Response:
        found = reports.recalibration_of(
            view, query, query.entrant, method=query.method, folds=query.folds
        )
        return table(found, found.map, query, MapPoint)

    return _kept(call, tournament, respond)


@router.post(
    f"{TOURNAMENT}/recalibration",
    response_model=Recalibration,
    openapi_extra=takes(RepairRequest, {"probabilities": [0.02, 0.5, 0.99]}),
)
def apply_recalibration(
    call: Call, tournament: TournamentId, query: Annotated[RecalibrationQuery, Query()]
) -> Response:
    """Repair new probabilities with the map fitted to an entrant's record. Nothing is stored."""
    view, stated = call.view(tournament), call.body(RepairRequest).probabilities
    found = reports.recalibration_of(
        view, query, query.entrant, method=query.method, folds=query.folds, probabilities=stated
    )
    return table(found, list(map(MapPoint, stated, found.probabilities or ())), query, MapPoint)


@router.get(f"{TOURNAMENT}/decision-value", response_model=DecisionValue, responses=UNCHANGED)
def read_decision_value(
    call: Call, tournament: TournamentId, query: Annotated[DecisionQuery, Query()]
) -> Response:
    """What the forecasts save someone who can pay a cost to avoid a loss. CSV gives the curve."""

    def respond(view: View) -> Response:
        found = reports.decision_value_of(
            view, query, query.entrant, cost=query.cost, loss=query.loss
        )
        return table(found, found.curve, query, ValuePoint)

    return _kept(call, tournament, respond)


def _kept(call: Call, tournament: str, respond: Callable[[View], Response]) -> Response:
    view = call.view(tournament)
    return kept(call.request, view, lambda: respond(view))


def _diagnosed(found: Diagnostics, query: ReplyFormat) -> Response:
    if found.kind == "numeric":
        return table(found, found.coverage, query, Coverage)
    if not found.categories:
        return table(found, found.bins, query, Bin)
    rows = [{"category": one.category, **vars(row)} for one in found.categories for row in one.bins]
    return table(found, rows, query)
