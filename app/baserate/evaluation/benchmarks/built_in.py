"""The table of built-in entrants' forecasts. `model/fields.py` has their names and descriptions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from baserate.evaluation.benchmarks.base_rate import Benchmarks
from baserate.evaluation.benchmarks.crowd import crowd_spans
from baserate.evaluation.selection.season import Season
from baserate.evaluation.selection.timing import Spans
from baserate.model.fields import BASE_RATE, NAIVE
from baserate.scoring.arrays import Ints
from baserate.scoring.forecasts import Forecasts
from baserate.scoring.rules import Rule


class Inputs(NamedTuple):
    """What built-in entrants forecast from: the board's `events` and the entrants' `spans`."""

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
        own = forecasts if len(events) == len(forecasts) else forecasts[events]
        return Spans(np.zeros_like(events), events, own, *times)


FORECASTERS: dict[str, Callable[[Inputs], Spans]] = {
    BASE_RATE: lambda inputs: inputs.throughout(inputs.benchmarks.base_rate),
    NAIVE: lambda inputs: inputs.throughout(inputs.benchmarks.stand_in),
    "running-base-rate": lambda inputs: inputs.throughout(inputs.benchmarks.running),
    "crowd": lambda inputs: crowd_spans(
        inputs.season.state, inputs.spans, inputs.rule, log1p=inputs.log1p
    ),
}
