"""Series, and their observations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from baserate.errors import Location
from baserate.model.grid import Grid, Step, grid_through
from baserate.scoring.arrays import Floats, Ints, Rows, groups

# These keep a series' key and a position on its grid within one 64-bit number.
MOST_SERIES, POSITION_BITS = 1_000_000, 43
MOST_STEPS = 100_000
# A series' id leaves this much of the limit on ids for its events' times and horizons.
ID_MARGIN = 36


@dataclass(slots=True)
class Series:
    """A quantity that is forecast again and again. Only a file can leave its `step` unsaid.

    A `season` of None counts as 1. Without a `horizon` it takes no live forecasts. `start` is a
    time on its grid, and is settled by its first observation or forecast at the latest.
    """

    id: str
    step: Step | None = None
    horizon: int | None = None
    season: int | None = None
    levels: tuple[float, ...] = ()
    title: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    start: int | None = None
    timezone: str = "UTC"
    key: int = -1
    created_at: int = 0

    @property
    def grid(self) -> Grid:
        assert self.step is not None
        return grid_through(self.step, self.start, self.timezone)


def filled_in(held: Series, said: Series) -> tuple[Series, str | None]:
    """Return a copy of a series, filled in from a file. Also say where the two disagree, if so."""
    step, season = held.step or said.step, held.season or said.season
    both = Series(
        held.id, step, held.horizon or said.horizon, season, held.levels, held.title,
        said.tags | held.tags, held.start, held.timezone, held.key, held.created_at,
    )  # fmt: skip
    if held.start is None and held.timezone == "UTC":
        both.timezone = said.timezone
    for name, own, other in ("step", step, said.step), ("season", season, said.season):
        if other not in (None, own):
            return both, f"the {name} {own}, not {other}"
    for name, value in said.tags.items():
        if both.tags[name] != value:
            return both, f"the tag {name} as {both.tags[name]!r}, not {value!r}"
    return both, None


@dataclass(frozen=True)
class Catalogue:
    """Series by key, with what arrays of their keys need."""

    by_key: Mapping[int, Series] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.by_key)

    def __getitem__(self, key: int | np.integer) -> Series:
        return self.by_key[int(key)]

    def column(self, read: Callable[[Series], int]) -> Ints:
        """Return a number of each series, indexed by key."""
        column = np.zeros(max(self.by_key, default=-1) + 1, dtype=np.int64)
        column[list(self.by_key)] = list(map(read, self.by_key.values()))
        return column

    @cached_property
    def seasons(self) -> Ints:
        return self.column(lambda series: series.season or 1)

    @cached_property
    def grids(self) -> tuple[list[Grid], Ints]:
        """The distinct grids, and each key's position among them."""
        codes: dict[Grid, int] = {}
        column = self.column(lambda series: codes.setdefault(series.grid, len(codes)))
        return list(codes), column

    def on_grids(self, convert: Callable[[Grid, Ints], Ints], series: Ints, values: Ints) -> Ints:
        """Apply a method of each value's own grid, such as `Grid.positions`."""
        grids, grid = self.grids
        if len(grids) == 1:
            return convert(grids[0], values)
        converted, code = np.empty(len(values), dtype=np.int64), grid.take(series)
        for rows in groups(code):
            converted[rows] = convert(grids[code[rows[0]]], values[rows])
        return converted


def points(series: Ints, position: Ints) -> Ints:
    """Return one number for each series and position, which sorts by the two."""
    joined: Ints = series.astype(np.int64) << POSITION_BITS
    joined += position
    return joined


@dataclass(frozen=True)
class Observations:
    """Values of series, by key, at positions on their grids. Of two at one, the later stands."""

    series: Ints
    position: Ints
    value: Floats
    received_at: Ints

    @classmethod
    def join(cls, parts: Sequence["Observations"] = ()) -> "Observations":
        parts, none = [part for part in parts if len(part)], np.zeros(0, dtype=np.int64)
        if len(parts) <= 1:
            return parts[0] if parts else cls(none, none, np.zeros(0), none)
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, rows: Rows) -> "Observations":
        return Observations(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class PendingObservations:
    """Values as they arrived, not yet checked. `reason` is a position in `reasons`."""

    series: Ints
    time: Ints
    value: Floats
    reason: Ints
    reasons: Sequence[str | None]
    location: Callable[[int], Location]

    def __len__(self) -> int:
        return len(self.value)


@dataclass(frozen=True)
class StatedSeries:
    """What a file or a body says of its series, which its events and observations name by position.

    `numbered` says that its times are whole numbers, and is None for a body, whose times have been
    checked. `floating` says that they have no zone, and were read as UTC. `location(i)` is where it
    names `series[i]`.
    """

    series: Sequence[Series]
    location: Callable[[int], Location]
    observations: PendingObservations
    numbered: bool | None = False
    floating: bool = False
