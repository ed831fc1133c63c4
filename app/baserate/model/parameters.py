"""The parameters of a board. The API, the dashboard and the command line share them."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator

from baserate.model.fields import BASE_RATE, BUILT_IN, COUNTED, Id, Strict, Text, Time
from baserate.model.limits import at_most
from baserate.scoring.forecasts import Kind
from baserate.scoring.rules import RULES
from baserate.scoring.validity import LARGEST

RankingName = Literal["base_rate", "pairwise", "peer", "adjusted", "answered"]
Timing = Literal["last", "time_averaged"]
Method = Literal["isotonic", "logistic"]
Period = Literal["hour", "day", "week", "month"]


if TYPE_CHECKING:
    OptionalEntrant = str
else:
    OptionalEntrant = Literal[tuple(name for name in BUILT_IN if name != BASE_RATE)]


def _check_rule(name: str) -> str:
    if name not in RULES:
        raise ValueError(f"unknown rule {name!r}; the rules are {', '.join(RULES)}")
    return name


def _check_board_rule(name: str) -> str:
    if why := RULES[name].gamed_by:
        raise ValueError(f"no board ranks by {name}, since it can be gamed: {why}")
    return name


def _check_tag(tag: str) -> str:
    if ":" not in tag:
        raise ValueError("must be key:value")
    return tag


def _split_commas(value: Any) -> Any:
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return [name for item in value for name in item.split(",")]
    return value


RuleName = Annotated[
    str, AfterValidator(_check_rule), Field(json_schema_extra={"enum": list(RULES)})
]
BoardRule = Annotated[
    str,
    AfterValidator(_check_rule),
    AfterValidator(_check_board_rule),
    Field(json_schema_extra={"enum": [name for name, r in RULES.items() if not r.gamed_by]}),
]
Share = Annotated[float, Field(gt=0, lt=1)]


class EventFilters(Strict):
    kind: Kind | None = Field(None, description="Only events of this kind.")
    tag: Annotated[
        tuple[Annotated[Text, AfterValidator(_check_tag)], ...], Field(fail_fast=True), COUNTED
    ] = Field((), description="Only events with this key:value. One key's values are alternatives.")


class Scope(EventFilters):
    """Which events count, and how they are scored. Every report takes these."""

    rule: BoardRule | None = Field(None, description="The scoring rule.")
    timing: Timing | None = Field(None, description="Which of an entrant's revisions count.")
    from_: Time | None = Field(None, alias="from", description="Only cut-offs from this time on.")
    to: Time | None = Field(None, description="Only cut-offs up to this time, inclusive.")
    as_of: Time | None = Field(None, description="Use forecasts and resolutions as stored then.")
    floor: Share | None = Field(None, description="Under log, the least probability counted.")
    interval_level: Share | None = Field(
        None, description="Under interval, the central interval to score. Default: the widest."
    )
    transform: Literal["log1p"] | None = Field(
        None, description="Score numeric events on the scale log(1 + x)."
    )
    scaled: bool | None = Field(
        None,
        description="Divide numeric scores by their scale: true or false. Default: for series.",
    )
    window: int | None = Field(
        None, ge=1, le=10**9, description="Only the latest origins of series, so many."
    )

    @field_validator("to")
    @classmethod
    def _follows_from(cls, to: datetime | None, info: ValidationInfo) -> datetime | None:
        if to and (start := info.data.get("from_")) and to < start:
            raise ValueError("must not be before from")
        return to


class BoardParameters(Scope):
    """A scope, and how entrants are ranked in it."""

    ranking: RankingName | None = Field(None, description="How event scores become one score.")
    reference: Id | None = Field(None, description="The entrant that others are compared with.")
    min_participation: float | None = Field(
        None,
        ge=0,
        le=1,
        description="Entrants who answered a smaller share of events are unranked.",
    )
    include: Annotated[
        tuple[OptionalEntrant, ...], Field(fail_fast=True), BeforeValidator(_split_commas), COUNTED
    ] = Field((), description="More built-in entrants to show.")


Bins = Annotated[int, Field(ge=1), at_most("bins")]


class RowRange(Strict):
    limit: int | None = Field(None, ge=1, description="The most rows, besides base-rate's.")
    offset: int = Field(0, ge=0, description="How many rows to pass over.")


Amount = Annotated[float, Field(gt=0, le=LARGEST, allow_inf_nan=False)]


class DiagnosticsOptions(Strict):
    bins: Bins = Field(10, description="How many equal bins the tables have.")


class ComparisonOptions(Strict):
    lags: Annotated[int, at_most("lags")] = Field(
        0, ge=0, description="How many observations apart differences may be correlated."
    )


class MonitorOptions(Strict):
    reference: Id | None = Field(None, description="The entrant whose scores are shown beside.")
    period: Period = Field("day", description="The time that each point covers.")


class RecalibrationOptions(Strict):
    method: Method | None = Field(None, description="By default, chosen by the record's length.")
    folds: Annotated[int, at_most("folds")] = Field(
        10, ge=2, description="How many parts are held out in turn."
    )
