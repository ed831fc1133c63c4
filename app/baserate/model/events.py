"""Events, and the resolutions that settle them."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from baserate.model.times import DAY, LATEST
from baserate.scoring.forecasts import Kind, Shape

Status = Literal["unresolved", "resolved", "annulled"]
Action = Literal["resolve", "annul", "reopen"]
Outcome = bool | float | str


# In arrays, a status is its position here. An action has the position of the status that it gives.
EVENT_STATUSES: tuple[Status, ...] = ("unresolved", "resolved", "annulled")
ACTIONS: tuple[Action, ...] = ("reopen", "resolve", "annul")
UNRESOLVED, RESOLVED, ANNULLED = range(3)


class Definition(NamedTuple):
    """What an event's forecasts and its outcome can be."""

    kind: Kind
    categories: tuple[str, ...] = ()
    ordered: bool = False
    levels: tuple[float, ...] = ()

    @property
    def shape(self) -> Shape:
        return Shape(self.kind, len(self.categories), self.ordered, self.levels)

    @property
    def labels(self) -> tuple[str, ...]:
        """The categories in the order that arrays use, so that equal sets line up."""
        return self.categories if self.ordered else tuple(sorted(self.categories))


@dataclass(slots=True)
class Event:
    """An event. The organiser declares the fields above `key`, and the service sets the rest.

    `levels` are rounded and ascending. A `weight` of None counts as 1. `outcome` is 0 or 1, a
    position in `labels`, or the number itself. A reopened event keeps its `resolved_at`.

    An event of a series has that series' key, the `time` that it is about, and its `origin`, which
    is `horizon` steps earlier. `block` is the first key of the block that stores it, if one does.
    """

    id: str
    kind: Kind
    title: str | None = None
    categories: tuple[str, ...] = ()
    ordered: bool = False
    levels: tuple[float, ...] = ()
    opens_at: int | None = None
    closes_at: int | None = None
    weight: float | None = None
    scale: float | None = None
    tags: dict[str, str] = field(default_factory=dict)
    reference_class: str | None = None
    cluster: str | None = None
    base_rate: dict[str, Any] | None = None

    key: int = -1
    created_at: int = 0
    status: Status = "unresolved"
    outcome: float | None = None
    resolved_at: int | None = None
    series: int | None = None
    time: int | None = None
    origin: int | None = None
    horizon: int | None = None
    block: int | None = None

    @property
    def definition(self) -> Definition:
        return Definition(self.kind, self.categories, self.ordered, self.levels)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.definition.labels

    @property
    def cutoff(self) -> int | None:
        return min((t for t in (self.closes_at, self.resolved_at) if t is not None), default=None)

    @property
    def open_until(self) -> int:
        """The last moment at which an entrant's token may forecast it, unless it is resolved.

        Without `closes_at` it is a day after opening, since whoever forecasts last would know most.
        """
        if self.closes_at is not None:
            return self.closes_at
        return min((self.created_at if self.opens_at is None else self.opens_at) + DAY, LATEST)

    def show(self, outcome: float | None) -> Outcome | None:
        """Return a stored outcome as users write it."""
        if outcome is None or self.kind == "numeric":
            return outcome
        return bool(outcome) if self.kind == "binary" else self.labels[int(outcome)]
