"""The table of built-in entrants' forecasts. `model/fields.py` has their names and descriptions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from baserate.evaluation.benchmarks.base_rate import Benchmarks
from baserate.evaluation.benchmarks.crowd import crowd_spans
from baserate.evaluation.selection.season import Season
from baserate.evaluation.selection.timing import Spans
from baserate.model.fields import BASE_RATE
from baserate.scoring.arrays import Ints
from baserate.scoring.forecasts import Forecasts
from baserate.scoring.rules import Rule


class Evidence(NamedTuple):
    """What a built-in entrant may go by: the board's `events`, and the entrants' `spans` there."""

    season: Season
    events: Ints
    spans: Spans
    benchmarks: Benchmarks
    rule: Rule
    log1p: bool

    def throughout(self, forecasts: Forecasts) -> Spans:
        """Let a forecast for each event stand from its opening to its end."""
        clock, events = self.season.clock, self.events
        times = [] if self.spans.begin is None else [clock.opens[events], clock.ends[events]]
        return Spans(np.zeros_like(events), events, forecasts[events], *times)


FORECASTERS: dict[str, Callable[[Evidence], Spans]] = {
    BASE_RATE: lambda known: known.throughout(known.benchmarks.base_rate),
    "running-base-rate": lambda known: known.throughout(known.benchmarks.stand_in),
    "crowd": lambda known: crowd_spans(
        known.season.state, known.spans, known.rule, log1p=known.log1p
    ),
}
