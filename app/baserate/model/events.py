"""Events, and the resolutions that settle them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from baserate.errors import Location
from baserate.model.times import DAY, LATEST, NEVER, UNTIMED
from baserate.scoring.forecasts import Kind, Shape

Status = Literal["unresolved", "resolved", "annulled"]
Action = Literal["resolve", "annul", "reopen"]
Outcome = bool | float | str


# Most events of a tournament share one shape, and a cache lookup is faster than building it.
_shape = lru_cache(maxsize=256)(Shape)


@dataclass(slots=True)
class Event:
    """An event. The organiser declares the fields above `key`, and the service sets the rest.

    `levels` are rounded and ascending. A `weight` of None counts as 1. `outcome` is 0 or 1, a
    position in `labels`, or the number itself. A reopened event keeps its `resolved_at`.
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

    @property
    def shape(self) -> Shape:
        return _shape(self.kind, len(self.categories), self.ordered, self.levels)

    @property
    def labels(self) -> tuple[str, ...]:
        """The categories in the order that arrays use, so that equal sets line up."""
        return self.categories if self.ordered else tuple(sorted(self.categories))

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

    @property
    def secret_until(self) -> int:
        """The time until which only their authors and the organisers may see its forecasts.

        An annulled question may be asked again, so they stay secret until it would have closed.
        """
        if self.status == "unresolved":
            return NEVER
        return self.closes_at if self.status == "annulled" and self.closes_at else UNTIMED

    def show(self, outcome: float | None) -> Outcome | None:
        """Return a stored outcome as users write it."""
        if outcome is None or self.kind == "numeric":
            return outcome
        return bool(outcome) if self.kind == "binary" else self.labels[int(outcome)]


def tag_filter(tags: Iterable[str]) -> Callable[[Event], bool]:
    """Return a predicate for `key:value` tags. Values given for the same key are alternatives."""
    wanted: dict[str, set[str]] = {}
    for tag in tags:
        name, _, value = tag.partition(":")
        wanted.setdefault(name, set()).add(value)

    def passes(event: Event) -> bool:
        return all(event.tags.get(name) in values for name, values in wanted.items())

    return passes


@dataclass(slots=True)
class PendingResolution:
    """A resolution that an organiser asks for. `location` is where the request says so."""

    event: str
    action: Action
    location: Location
    outcome: Outcome | None = None
    resolved_at: int | None = None
    reason: str | None = None


@dataclass(slots=True)
class Resolution:
    """One entry in an event's record of outcomes. `event` is the event's key."""

    event: int
    action: Action
    outcome: float | None
    resolved_at: int
    received_at: int
    author: str
    reason: str | None
