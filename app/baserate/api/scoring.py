"""Routes that store nothing and need no token."""

from typing import Annotated

from fastapi import Query, Response

from baserate.api.calls import Call
from baserate.api.replies import ReplyFormat, table
from baserate.api.routing import router_for
from baserate.api.schema import takes
from baserate.model.replies import Page
from baserate.model.stateless import (
    ExpectedLoss,
    Incentive,
    IncentiveRequest,
    RuleReply,
    ScoreReply,
    ScoreRequest,
)
from baserate.service import scoring
from baserate.service.runtime.access import identify

router = router_for("Scoring", "/v1")

EXAMPLE = {
    "forecasts": [{"probability": 0.8}, {"probability": 0.3}],
    "outcomes": [True, False],
    "rules": ["brier", "log"],
}


@router.get("/rules", response_model=Page[RuleReply])
def list_rules(query: Annotated[ReplyFormat, Query()]) -> Response:
    """Each rule's formula, range and forms, and whether a board may rank by it."""
    rules = scoring.rules()
    return table({"items": rules, "next": None}, rules, query, RuleReply)


@router.post("/score", response_model=ScoreReply, openapi_extra=takes(ScoreRequest, EXAMPLE))
def score_forecasts(call: Call, query: Annotated[ReplyFormat, Query()]) -> Response:
    """Score forecasts of any form against their outcomes. A token raises the limits on size."""
    identify(call.service, call.caller)
    result = scoring.score(call.body(ScoreRequest), anonymous=call.caller.token is None)
    by_forecast = zip(*result.scores.values(), strict=True) if query.format == "csv" else ()
    rows = [dict(zip(result.scores, scores, strict=True)) for scores in by_forecast]
    return table(result, rows, query)


@router.post(
    "/incentive",
    response_model=Incentive,
    openapi_extra=takes(IncentiveRequest, {"rule": "brier", "belief": 0.7}),
)
def weigh_incentive(call: Call, query: Annotated[ReplyFormat, Query()]) -> Response:
    """The expected loss of each report on a binary event, for someone with this belief."""
    result = scoring.incentive(call.body(IncentiveRequest))
    return table(result, result.expected, query, ExpectedLoss)
