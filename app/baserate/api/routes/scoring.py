"""Routes that store nothing and need no token."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from baserate.api.bodies import JsonObject
from baserate.api.pools import SCORING
from baserate.api.replies import ReplyFormat, page_reply, reply
from baserate.api.roles import PUBLIC, Anyone
from baserate.model.replies import Page
from baserate.model.stateless import (
    Incentive,
    IncentiveRequest,
    RuleReply,
    ScoreReply,
    ScoreRequest,
)
from baserate.service import scoring

router = APIRouter(prefix="/v1", tags=["Scoring"])

EXAMPLE = {
    "forecasts": [{"probability": 0.8}, {"probability": 0.3}],
    "outcomes": [True, False],
    "rules": ["brier", "log"],
}


SCORE = JsonObject(ScoreRequest, EXAMPLE)
BELIEF = JsonObject(IncentiveRequest, {"rule": "brier", "belief": 0.7})


@router.get("/rules", response_model=Page[RuleReply], dependencies=[PUBLIC])
async def list_rules(query: Annotated[ReplyFormat, Query()]) -> Response:
    """Each rule's formula, range and forms, and whether a board may rank by it."""
    return page_reply({"items": scoring.rules(), "next": None}, RuleReply, query)


@router.post("/score", response_model=ScoreReply)
@SCORING
def score_forecasts(
    caller: Anyone,
    body: Annotated[ScoreRequest, Depends(SCORE)],
    query: Annotated[ReplyFormat, Query()],
) -> Response:
    """Score forecasts of any form against their outcomes. A token raises the limits on size."""
    return reply(scoring.score(body, anonymous=not caller.token), query)


@router.post("/incentive", response_model=Incentive, dependencies=[PUBLIC])
@SCORING
def weigh_incentive(
    body: Annotated[IncentiveRequest, Depends(BELIEF)], query: Annotated[ReplyFormat, Query()]
) -> Response:
    """The expected loss of each report on a binary event, for someone with this belief."""
    return reply(scoring.incentive(body), query)
