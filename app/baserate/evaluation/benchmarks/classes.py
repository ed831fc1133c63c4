"""All that a board takes from events that need not be on it: the others in their classes."""

from dataclasses import dataclass

import numpy as np

from baserate.evaluation.benchmarks.base_rate import Benchmarks, forecast_benchmarks, other_outcomes
from baserate.evaluation.benchmarks.past import Grouping
from baserate.evaluation.selection.season import Season
from baserate.scoring.arrays import Bools, Floats, Ints
from baserate.scoring.forecasts import Forecasts
from baserate.scoring.rules import Options, Rule


@dataclass(frozen=True)
class Classes:
    """For a part of a season, each method works once on the whole, for all the parts' events."""

    season: Season
    rule: Rule
    options: Options
    log1p: bool

    def benchmarks(self, covered: Bools) -> Benchmarks:
        def compute(whole: Season) -> Benchmarks:
            wanted = covered if whole is self.season else self._scorable(whole)
            members = whole.members(log1p=self.log1p)
            return forecast_benchmarks(whole, members, wanted, self.rule, log1p=self.log1p)

        return self.season.of_whole(("benchmarks", self.rule.name), compute)[self.season.keys]

    def hindsight(self, events: Ints, by: Grouping) -> Forecasts:
        """Forecast numeric events from the earlier and later outcomes of their group."""

        def compute(whole: Season) -> Forecasts:
            wanted, members = events, whole.members(log1p=self.log1p)
            if whole is not self.season:
                wanted = np.flatnonzero(self._scorable(whole) & whole.state.numeric)
            return other_outcomes(
                whole.state, members, wanted, by, rule=self.rule, log1p=self.log1p
            )

        found = self.season.of_whole(("hindsight", self.rule.name, by), compute)
        return found[self.season.keys][events]

    def extremes(self) -> tuple[Floats, Floats]:
        """Return the highest and the lowest outcome in each event's class."""

        def compute(whole: Season) -> tuple[Floats, Floats]:
            class_, members = whole.state.columns["class"], whole.members(log1p=self.log1p)
            high, low = np.full(class_.max() + 1, -np.inf), np.full(class_.max() + 1, np.inf)
            np.maximum.at(high, class_[members], whole.state.outcome[members])
            np.minimum.at(low, class_[members], whole.state.outcome[members])
            return high[class_], low[class_]

        high, low = self.season.of_whole("extremes", compute)
        return high[self.season.keys], low[self.season.keys]

    def _scorable(self, whole: Season) -> Bools:
        fits: Bools = whole.state.by_shape(lambda shape: self.rule.fits(shape, self.options))
        return fits & whole.members(log1p=self.log1p)
