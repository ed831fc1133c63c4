"""The bodies that change a tournament."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Annotated, Any, Generic, Literal, Self, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)

from baserate.errors import Cause, ProblemList
from baserate.model.documents import ForecastForm
from baserate.model.events import Outcome
from baserate.model.fields import BUILT_IN, NAIVE, Flag, Id, Number, Slug, Strict, Text, Time
from baserate.model.grid import LARGEST_TIME, Step
from baserate.model.limits import counted_first
from baserate.model.parameters import BoardParameters, BoardRule, RankingName, Timing
from baserate.model.series import MOST_STEPS
from baserate.scoring.forecasts import LEVEL_DECIMALS, Kind
from baserate.scoring.validity import LARGEST

T = TypeVar("T")

SeriesTime = int | datetime | date
_DATED = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Posted(Generic[T]):
    """The well-formed items of a body, each with its JSON pointer."""

    items: Sequence[T]
    locations: Sequence[str]
    problems: ProblemList


def reserved_problem(entrant: str, *, naive: bool = False) -> str | None:
    """With `naive`, the id that tournaments with series keep for a benchmark is reserved too."""
    name = entrant.strip().lower()
    reserved = name in BUILT_IN or (naive and name == NAIVE)
    return f"{entrant!r} is a built-in entrant, which nobody can act for" if reserved else None


def no_entrant(entrant: str) -> Cause:
    """Say why an id that is not among a tournament's entrants cannot be used."""
    return Cause("unknown_entrant", reserved_problem(entrant) or f"there is no entrant {entrant!r}")


def no_event(event: str) -> Cause:
    return Cause("unknown_event", f"there is no event {event!r}")


def no_series(series: str) -> Cause:
    return Cause("unknown_series", f"there is no series {series!r}")


def needs_reason(change: str) -> Cause:
    return Cause("needs_reason", f"{change} needs a reason", "give {reason}")


def _check_entrant(entrant: str) -> str:
    if cause := reserved_problem(entrant):
        raise ValueError(cause)
    return entrant


def _check_categories(categories: list[str]) -> list[str]:
    if len(set(categories)) < len(categories):
        raise ValueError("a category is repeated")
    return categories


def _check_levels(levels: list[float]) -> list[float]:
    rounded = sorted(round(level, LEVEL_DECIMALS) for level in levels)
    if rounded[0] <= 0 or rounded[-1] >= 1:
        raise ValueError("a level must lie between 0 and 1")
    if len(set(rounded)) < len(rounded):
        raise ValueError("a level is repeated")
    return rounded


def _check_tags(tags: dict[str, str]) -> dict[str, str]:
    if any(":" in name for name in tags):
        raise ValueError("a tag's key must not contain a colon")
    return tags


def _check_outcome(value: Any) -> Outcome:
    if isinstance(value, bool | str):
        return value
    if isinstance(value, int | float) and abs(value) <= LARGEST:
        return float(value)
    raise ValueError("an outcome is true, false, a category, or a finite number within ±1e100")


def _check_reason(reason: str) -> str:
    if not reason.strip():
        raise ValueError("must not be blank")
    return reason


def _check_step(text: str) -> str:
    Step.of(text)
    return text


def _whole_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _check_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("must be a time zone's name, such as UTC or Europe/Paris") from None


def _check_series_time(value: Any) -> "SeriesTime":
    with suppress(ValueError, OverflowError):
        if isinstance(value, str) and _DATED.match(value):
            value = (
                date.fromisoformat(value)
                if len(value) == 10
                else datetime.fromisoformat(value.upper())
            )
        if isinstance(value, datetime) and value.tzinfo:
            value = value.astimezone(UTC)
        if isinstance(value, date) and 1 < value.year < 9999:
            return value
        if type(value) in (int, float) and abs(value) <= LARGEST_TIME and value == int(value):
            return int(value)
    raise ValueError(
        "must be a date or a time, such as 2027-01-31 or 2027-01-31T12:00:00Z, or a whole number"
    )


Categories = Annotated[
    list[Id],
    Field(min_length=2, fail_fast=True),
    counted_first("categories", "categories"),
    AfterValidator(_check_categories),
]
LevelList = Annotated[
    list[Number],
    Field(min_length=1, fail_fast=True),
    counted_first("levels", "levels"),
    AfterValidator(_check_levels),
]
AnyOutcome = Annotated[Outcome, PlainValidator(_check_outcome, json_schema_input_type=Outcome)]
Positive = Annotated[Number, Field(ge=1 / LARGEST)]
Tags = Annotated[dict[Id, Text], Field(max_length=100), AfterValidator(_check_tags)]
Reason = Annotated[Text, AfterValidator(_check_reason)]
Steps = Annotated[int, Field(strict=True, ge=1, le=MOST_STEPS)]
StepText = Annotated[str, BeforeValidator(_whole_as_text), AfterValidator(_check_step)]
Zone = Annotated[Id, AfterValidator(_check_zone)]
AnyTime = Annotated[
    SeriesTime, PlainValidator(_check_series_time, json_schema_input_type=SeriesTime)
]


class TournamentChange(Strict):
    """The fields from `rule` to `scaled` are the board's defaults."""

    title: Text | None = None
    public: Flag = False
    rule: BoardRule | None = None
    ranking: RankingName | None = None
    timing: Timing = "last"
    reference: Id | None = None
    scaled: Flag | None = None


class NewTournament(TournamentChange):
    id: Slug

    @field_validator("id")
    @classmethod
    def _is_not_a_route(cls, value: str) -> str:
        if value == "restore":
            raise ValueError("'restore' names a route, and cannot name a tournament")
        return value


class EntrantChange(Strict):
    name: Text | None = None


class NewEntrant(EntrantChange):
    id: Annotated[Id, AfterValidator(_check_entrant)]


class NewToken(Strict):
    role: Literal["organiser", "entrant", "reader"]
    entrant: Id | None = None

    @model_validator(mode="after")
    def _names_its_entrant(self) -> Self:
        if (self.role == "entrant") != (self.entrant is not None):
            raise ValueError("the role entrant goes with an entrant, and other roles with none")
        return self


class EventChange(Strict):
    """Only the fields given change. Null clears a field, and `tags` are replaced whole."""

    kind: Kind = "binary"
    title: Text | None = None
    categories: Categories | None = None
    ordered: Flag = False
    levels: LevelList | None = None
    opens_at: Time | None = None
    closes_at: Time | None = None
    weight: Positive | None = None
    scale: Positive | None = None
    tags: Tags | None = None
    reference_class: Text | None = None
    cluster: Text | None = None
    base_rate: ForecastForm | None = None


class NewEvent(EventChange):
    """A question to be forecast."""

    id: Id
    kind: Kind = Field()


class SeriesChange(Strict):
    """Only the fields given change. Null clears a field, and `tags` are replaced whole."""

    step: StepText = Field("P1D", description="An ISO 8601 duration, weekday, or a whole number.")
    horizon: Steps | None = Field(None, description="The most steps ahead that may be forecast.")
    season: Steps | None = Field(None, description="The steps in a season: 1.")
    levels: LevelList | None = None
    title: Text | None = None
    tags: Tags | None = None
    start: AnyTime | None = Field(
        None, description="Any time on its grid. By default, the first observed."
    )
    timezone: Zone = Field("UTC", description="The zone of its days and months.")


class NewSeries(SeriesChange):
    """A quantity that is forecast again and again."""

    id: Id
    step: StepText = Field(description="An ISO 8601 duration, weekday, or a whole number.")
    horizon: Steps | None = Field(description="The most steps ahead that may be forecast.")


class NewObservation(Strict):
    """A series' value at one time. Changing a stored one needs a `reason`."""

    series: Id
    time: AnyTime
    value: Number
    reason: Reason | None = None


class Submission(ForecastForm):
    """A forecast in one form, or `withdraw`, of an `event` or else of a `series` at a `time`.

    An entrant's token supplies `entrant`.
    """

    series: Id | None = None
    time: AnyTime | None = Field(None, validate_default=True)
    event: Id | None = Field(None, validate_default=True)
    entrant: Id | None = None
    withdraw: Flag = False

    @field_validator("time", "event")
    @classmethod
    def _is_about_one_thing(cls, value: Any, info: ValidationInfo) -> Any:
        if "series" in info.data and (info.field_name == "time") == bool(info.data["series"]):
            if value is None:
                raise ValueError(Cause("missing_field", "Field required"))
        elif "series" in info.data and value is not None:
            raise ValueError("give either an event, or a series and a time")
        return value

    def _given(self) -> list[str]:
        return super()._given() + ["withdraw"] * self.withdraw


class NewResolution(Strict):
    """Exactly one of `outcome`, `annul` and `reopen`. The last two need a `reason`."""

    event: Id
    outcome: AnyOutcome | None = None
    annul: Flag = False
    reopen: Flag = False
    resolved_at: Time | None = Field(None, description="When the outcome became known.")
    reason: Reason | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if (self.outcome is not None) + self.annul + self.reopen != 1:
            raise ValueError("give exactly one of outcome, annul and reopen")
        if self.outcome is None and self.reason is None:
            raise ValueError(needs_reason("annulling or reopening"))
        if self.reopen and self.resolved_at is not None:
            raise ValueError("reopening takes no resolved_at; move the event's closes_at instead")
        return self


class NewStandings(BoardParameters):
    """An id, and the parameters of the board to keep."""

    id: Id
