"""How scores would change under a surprise: an outcome other than the one that happened.

The sample variance shows nothing of a rare outcome that has not occurred yet. Verdicts and rank
ranges allow for one anyway, and work out its effect from the forecasts themselves.
"""

from dataclasses import dataclass, replace

import numpy as np

from baserate.evaluation.scores.table import ScoreTable
from baserate.evaluation.selection.timing import Scored, Spans
from baserate.scoring import other_outcomes
from baserate.scoring.arrays import Floats, Ints
from baserate.scoring.keys import distinct_values
from baserate.scoring.other_outcomes import OTHER_SCORES

# On more events of series than this, the allowance is too small to be worth its time.
MOST_SERIES_EVENTS = 20_000


@dataclass(frozen=True)
class ScoreChanges:
    """Spans on events with the same number of other outcomes, and each span's `loss`.

    `by_outcome` has a row for each other outcome, holding how much each loss would rise under it.
    `at` indexes these spans among those that were passed to `Surprises.of`.
    """

    at: Ints | slice
    spans: Spans
    loss: Floats
    by_outcome: Floats


class Surprises:
    """Works out the `ScoreChanges` of a table's spans."""

    def __init__(self, table: ScoreTable) -> None:
        events = table.cells.events
        self._table, self.of_skips = table, np.zeros(table.state.size)
        self.matter = table.panel is None or len(events) <= MOST_SERIES_EVENTS
        if not self.matter:
            return
        self._count = table.state.by_shape(other_outcomes.count)
        self._counts = distinct_values(self._count[events]).tolist() or [1]
        self._extremes = () if table.rule.name in OTHER_SCORES else _extremes(table)
        # A skip whose score comes from the entrants' scores, not the stand-in, gets a change of 0.
        events = events[table.skips_as_stand_in[events]]
        stand_in = Spans(np.zeros_like(events), events, table.benchmarks.stand_in[events])

        self.of_skips[events] = self._under_one(self.of(stand_in, table.skip_loss[events]))

    def of(self, spans: Spans, loss: Floats) -> list[ScoreChanges]:
        """Return one part for each number of other outcomes that the table's events have."""
        if not self.matter:
            return [ScoreChanges(slice(None), spans, loss, np.zeros((0, len(loss))))]
        parts = []
        for count in self._counts:
            alike = len(self._counts) == 1
            at = slice(None) if alike else np.flatnonzero(self._count[spans.event] == count)
            some = spans[at]
            parts.append(ScoreChanges(at, some, loss[at], self._by_outcome(some, loss[at], count)))
        return parts

    def of_cells(self, spans: Spans, parts: list[ScoreChanges]) -> Floats:
        """Return how the cells of these spans would change if all had the same other outcomes."""
        clock = self._table.season.clock
        return Scored.of(spans, self._under_one(parts), clock, self.of_skips).score

    def _under_one(self, parts: list[ScoreChanges]) -> Floats:
        """Choose one other outcome for each event. The cluster's number decides which."""

        def chosen(part: ScoreChanges) -> Floats:
            changes, event = part.by_outcome, part.spans.event
            if len(changes) > 1:
                outcome = (self._table.cluster % len(changes)).take(event)
                changes = changes[outcome, np.arange(len(event))]
            return changes.ravel()

        if len(parts) == 1:
            return chosen(parts[0])
        joined = np.empty(sum(len(part.loss) for part in parts))
        for part in parts:
            joined[part.at] = chosen(part)
        return joined

    def _by_outcome(self, spans: Spans, loss: Floats, count: int) -> Floats:
        table, pairs = self._table, self._table.pairs(spans)
        with np.errstate(invalid="ignore", over="ignore"):
            if kernel := OTHER_SCORES.get(table.rule.name):
                scores = pairs.map(lambda block: kernel(block, table.options), count).T
            else:
                others = (replace(pairs, outcome=outcome) for outcome in self._extremes)
                scores = np.array([table.rule.score(each, table.options) for each in others])
            if table.factor is not None:
                scores *= table.factor[spans.event]
            scores -= loss
            # An infinite score has no uncertainty, and must not enter that of other rows.
            finite = np.isfinite(scores.sum())
        return scores if finite else np.nan_to_num(scores, posinf=0, neginf=0)


def _extremes(table: ScoreTable) -> tuple[Floats, ...]:
    """Return the highest and the lowest outcome in each event's class, for squared error.

    If all outcomes are equal, they give no scale. The extremes are then 100 times the largest error
    away, so that a 1% chance of one would justify any of the forecasts.
    """
    state, score = table.state, table.cells.score
    if len(np.unique(state.outcome[table.cells.events])) < 2:
        reach = 100 * np.sqrt(score.max(initial=0, where=np.isfinite(score)))
        if table.log1p:
            return (1 + state.outcome) * np.exp(min(reach, 100)) - 1, 0 * state.outcome
        return state.outcome + reach, state.outcome - reach
    return table.classes.extremes()
