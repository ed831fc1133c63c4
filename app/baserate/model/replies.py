"""What the service answers about a tournament's records."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Generic, NotRequired, TypeVar

from pydantic import Field
from typing_extensions import TypedDict

from baserate.errors import Problem
from baserate.model.events import Outcome, Status
from baserate.model.fields import Strict
from baserate.model.parameters import RankingName, Timing
from baserate.model.tournament import Role
from baserate.scoring.forecasts import Kind

T = TypeVar("T")

# A page ends early once it holds this many numbers.
PAGE_NUMBERS = 500_000
DRY_RUN_NOTE = "This was a dry run: nothing was stored."


class Paging(Strict):
    cursor: str | None = Field(
        None, pattern=r"^[0-9]{1,9}(\.[0-9]{1,18}){0,2}$", description="The last page's `next`."
    )
    page_size: int | None = Field(
        None, alias="limit", ge=1, le=100_000, description="The most items in a page: 1,000."
    )

    @property
    def limit(self) -> int:
        return self.page_size or 1000

    def position(self, *default: int) -> tuple[int, ...]:
        """Return the cursor's numbers, or the default where it has none."""
        given = tuple(map(int, self.cursor.split("."))) if self.cursor else ()
        return given[: len(default)] + default[len(given) :]


class Page(TypedDict, Generic[T]):
    items: list[T]
    next: str | None


def take_page(sized: Iterable[tuple[object, T, int]], limit: int) -> Page[T]:
    """Take a page from items, each with its cursor and its count of numbers. Read one past it."""
    keyed, numbers = [], 0
    for cursor, item, size in sized:
        keyed.append((cursor, item))
        if len(keyed) > limit:
            break
        if (numbers := numbers + size) > PAGE_NUMBERS:
            limit = len(keyed)
    return page_of(keyed, limit)


def page_of(keyed: list[tuple[object, T]], limit: int) -> Page[T]:
    """Make a page from up to `limit + 1` items, each with the cursor that leads past it."""
    more = len(keyed) > limit
    items = [item for _, item in keyed[:limit]]
    return {"items": items, "next": str(keyed[limit - 1][0]) if more else None}


class Receipt(TypedDict):
    """`skipped` lists the items that `on_error=skip` left out."""

    created: int
    unchanged: int
    received_at: datetime
    skipped: list[Problem]


class EventsReceipt(Receipt):
    notes: list[str]


class ImportReceipt(TypedDict):
    """What is new. `unchanged` counts the forecasts and outcomes that were stored already.

    Only a file of series has `series` and `observations`.
    """

    entrants: int
    events: int
    forecasts: int
    resolutions: int
    unchanged: int
    skipped: list[Problem]
    notes: list[str]
    series: NotRequired[int]
    observations: NotRequired[int]


class ObservationsReceipt(Receipt):
    """`resolutions` counts the events that the new values resolved or corrected."""

    resolutions: int


class TournamentReply(TypedDict):
    """`role` is the caller's."""

    id: str
    title: str | None
    public: bool
    rule: str | None
    ranking: RankingName | None
    timing: Timing
    reference: str | None
    revision: int
    created_at: datetime
    role: Role
    scaled: bool | None


class EntrantReply(TypedDict):
    id: str
    name: str | None
    created_at: datetime


class NewEntrantReply(EntrantReply):
    """`token` is shown once: a replay has null."""

    token: str | None
    token_id: str


class TokenReply(TypedDict):
    id: str
    role: Role
    entrant: str | None
    created_at: datetime


class NewTokenReply(TokenReply):
    """`token` is shown once: a replay has null."""

    token: str | None


class EventReply(TypedDict):
    """`open_until` is `closes_at`, or else a day after the opening: the deadline for entrants."""

    id: str
    kind: Kind
    title: str | None
    categories: list[str] | None
    ordered: bool
    levels: list[float] | None
    opens_at: datetime | None
    closes_at: datetime | None
    weight: float
    scale: float | None
    tags: dict[str, str]
    reference_class: str | None
    cluster: str | None
    base_rate: dict[str, Any] | None
    created_at: datetime
    status: Status
    outcome: Outcome | None
    resolved_at: datetime | None
    cutoff: datetime | None
    open_until: datetime
    series: str | None
    time: int | datetime | None
    origin: int | datetime | None


class SeriesReply(TypedDict):
    """`start` is a time on its grid, or null while nothing has settled that."""

    id: str
    step: str
    horizon: int | None
    season: int
    levels: list[float] | None
    title: str | None
    tags: dict[str, str]
    start: int | datetime | None
    timezone: str
    created_at: datetime


class ObservationReply(TypedDict):
    """A value as it was stored. Of two for one series and time, the later one stands."""

    series: str
    time: int | datetime
    value: float
    received_at: datetime
    author: str
    reason: str | None


class ForecastReply(TypedDict):
    """A forecast as it was posted. `made_at` is null if an import gave no time."""

    event: str
    entrant: str
    probability: NotRequired[float]
    probabilities: NotRequired[dict[str, float]]
    answer: NotRequired[str]
    confidence: NotRequired[float]
    quantiles: NotRequired[dict[str, float]]
    interval: NotRequired[dict[str, float]]
    samples: NotRequired[list[float]]
    distribution: NotRequired[dict[str, str | float]]
    point: NotRequired[float]
    withdraw: NotRequired[bool]
    made_at: datetime | None
    received_at: datetime
    author: str
    reason: NotRequired[str]


class ResolutionReply(TypedDict):
    """`author` is `admin`, or the role and id of the token that was used."""

    event: str
    outcome: NotRequired[Outcome]
    annul: NotRequired[bool]
    reopen: NotRequired[bool]
    resolved_at: datetime
    received_at: datetime
    author: str
    reason: str | None
