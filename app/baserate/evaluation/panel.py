"""The events of series, laid out by series and origin. Each such pair holds several horizons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from baserate.model.event_columns import EventColumns
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, Ints, opens_run
from baserate.scoring.keys import ranked

# With fewer origins, a shock that is common to all series cannot be told from a real difference.
FEWEST_ORIGINS = 4


@dataclass(frozen=True)
class Panel:
    """The pairs, sorted by series and then by origin. Both are numbered from 0, origins by time.

    `unit` is a pair's series, or else the cluster that an organiser put the whole series in.
    `reach` counts the origins before the last time that it forecasts. An event of no series stands
    here with its cluster as its series and its cut-off as its origin, and is not `of_series`.
    """

    series: Ints
    origin: Ints
    unit: Ints
    reach: Ints
    of_series: Bools

    @classmethod
    def of(cls, columns: EventColumns, cutoff: Ints, events: Ints) -> tuple["Panel", Ints]:
        """Return the panel of these events, and each one's pair, indexed by event key."""
        whole = len(events) == len(cutoff)
        names = ("of_series", "series", "origin", "time", "grouped", "cluster")
        linked, series, origin, time, grouped, cluster = (
            columns[n] if whole else columns[n][events] for n in names
        )
        if not linked.all():
            series = np.where(linked, series, -1 - ranked(cluster)[1])
            origin, time = (np.where(linked, each, cutoff[events]) for each in (origin, time))
        series, (origins, origin) = ranked(series)[1], ranked(origin)
        keys, pair = ranked(series * len(origins) + origin)
        last, of_series = np.full(len(keys), UNTIMED), np.zeros(len(keys), dtype=bool)
        np.maximum.at(last, pair, time)
        of_series[pair] = linked
        own, start = np.divmod(keys, len(origins))
        unit = _units(series, cluster, grouped)[own] if grouped.any() else own
        by_key = np.zeros(len(cutoff), dtype=np.intp)
        by_key[events] = pair
        return cls(
            own, start, unit, np.maximum(origins.searchsorted(last), start + 1), of_series
        ), by_key

    def __len__(self) -> int:
        return len(self.series)

    def only(self, pairs: Ints) -> "Panel":
        """Return the panel of some ascending pairs, numbered afresh."""
        if len(pairs) == len(self):
            return self
        origins, origin = ranked(self.origin[pairs])
        series, unit = (ranked(each[pairs])[1] for each in (self.series, self.unit))
        return Panel(
            series, origin, unit, origins.searchsorted(self.reach[pairs]), self.of_series[pairs]
        )

    @cached_property
    def origins(self) -> int:
        return int(self.origin.max(initial=-1)) + 1

    @cached_property
    def units(self) -> int:
        return int(self.unit.max(initial=-1)) + 1

    @cached_property
    def overlap(self) -> int:
        """The most origins that lie within one pair's horizons, its own included."""
        return int((self.reach - self.origin).max(initial=1))

    @cached_property
    def following(self) -> Ints:
        """The pairs that follow another of their series, if the horizons of any two overlap."""
        later = np.flatnonzero(~opens_run(self.series))
        return later if (self.origin[later] < self.reach[later - 1]).any() else later[:0]

    @property
    def is_brief(self) -> bool:
        """Say whether each series has so few origins that a result may hold only for those."""
        return self.units > 1 and int(np.bincount(self.series).max()) < FEWEST_ORIGINS

    def clusters(self) -> tuple[Ints, Ints]:
        """Return, for each pair, the cluster whose outcomes move together, and its own stretch.

        A stretch is the origins of one unit that forecast the same times. A cluster is the
        stretches of all units at those times or, on a brief panel, all those of one unit.
        """
        block = self.origin // self.overlap
        return self.unit if self.is_brief else block, self.unit * self.origins + block


def _units(series: Ints, cluster: Ints, grouped: Bools) -> Ints:
    """Number each series' unit: its cluster if all its events are in one, and else itself."""
    cluster, unit = ranked(cluster)[1], np.zeros(series.max() + 1, dtype=np.intp)
    unit[series] = cluster
    split = np.unique(series[~grouped | (cluster != unit[series])])
    unit[split] = -1 - split
    return ranked(unit)[1]
