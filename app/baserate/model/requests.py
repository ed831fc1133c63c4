"""The bodies that change a tournament."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, PlainValidator, field_validator, model_validator

from baserate.errors import Cause, ProblemList
from baserate.model.documents import ForecastForm
from baserate.model.events import Outcome
from baserate.model.fields import BUILT_IN, Flag, Id, Number, Slug, Strict, Text, Time
from baserate.model.limits import counted_first
from baserate.model.parameters import BoardParameters, BoardRule, RankingName, Timing
from baserate.scoring.forecasts import LEVEL_DECIMALS, Kind
from baserate.scoring.validity import LARGEST

T = TypeVar("T")


@dataclass(frozen=True)
class Posted(Generic[T]):
    """The well-formed items of a body, each with its JSON pointer."""

    items: Sequence[T]
    locations: Sequence[str]
    problems: ProblemList


def reserved_problem(entrant: str) -> str | None:
    reserved = entrant.strip().lower() in BUILT_IN
    return f"{entrant!r} is a built-in entrant, which nobody can act for" if reserved else None


def no_entrant(entrant: str) -> Cause:
    """Say why an id that is not among a tournament's entrants cannot be used."""
    return Cause("unknown_entrant", reserved_problem(entrant) or f"there is no entrant {entrant!r}")


def no_event(event: str) -> Cause:
    return Cause("unknown_event", f"there is no event {event!r}")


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


class TournamentChange(Strict):
    """`rule`, `ranking`, `timing` and `reference` are the board's defaults."""

    title: Text | None = None
    public: Flag = False
    rule: BoardRule | None = None
    ranking: RankingName | None = None
    timing: Timing = "last"
    reference: Id | None = None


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


class Submission(ForecastForm):
    """A forecast in one form, or `withdraw`. An entrant's token supplies `entrant`."""

    event: Id
    entrant: Id | None = None
    withdraw: Flag = False

    def _given(self) -> list[str]:
        return super()._given() + ["withdraw"] * self.withdraw


class NewResolution(Strict):
    """Exactly one of `outcome`, `annul` and `reopen`. The last two need a `reason`."""

    event: Id
    outcome: AnyOutcome | None = None
    annul: Flag = False
    reopen: Flag = False
    resolved_at: Time | None = Field(None, description="When the outcome became known.")
    reason: Annotated[Text, AfterValidator(_check_reason)] | None = None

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
