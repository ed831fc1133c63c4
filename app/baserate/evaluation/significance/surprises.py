"""How scores would change under another outcome: the surprise that has not happened yet.

A record that has never met a rare outcome shows no trace of it in its spread. Verdicts and rank
ranges allow for one all the same, and take its size from the forecasts themselves.
"""

from dataclasses import dataclass, replace

import numpy as np

from baserate.evaluation.scores.table import ScoreTable
from baserate.evaluation.selection.timing import Scored, Spans
from baserate.scoring import other_outcomes
from baserate.scoring.arrays import Floats, Ints
from baserate.scoring.other_outcomes import OTHER_SCORES


@dataclass(frozen=True)
class Rises:
    """Spans on events that have equally many other outcomes, with each one's score, `rate`.

    `by_outcome` has a row for each of those outcomes, with how much each score would rise under it.
    `at` is where the spans lie among those that they were taken from.
    """

    at: Ints | slice
    spans: Spans
    rate: Floats
    by_outcome: Floats


class Surprises:
    """Works out the `Rises` of a table's spans."""

    def __init__(self, table: ScoreTable) -> None:
        state, events = table.state, table.cells.events
        counts = [other_outcomes.count(shape) for shape in state.shapes]
        self._table, self._count = table, np.take(counts, state.columns["shape"])
        self._counts = np.unique(self._count[events]).tolist() or [1]
        self._extremes = () if table.rule.name in OTHER_SCORES else _extremes(table)
        # Where the field sets a skip's score, it moves no more than a perfect forecast's would.
        events = events[table.skips_as_stand_in[events]]
        stand_in = Spans(np.zeros_like(events), events, table.benchmarks.stand_in[events])
        self.of_skips = np.zeros(len(self._count))
        self.of_skips[events] = self._under_one(self.of(stand_in, table.skip_rate[events]))

    def of(self, spans: Spans, rate: Floats) -> list[Rises]:
        """Return one part for each number of other outcomes that the table's events have."""
        parts = []
        for count in self._counts:
            alike = len(self._counts) == 1
            at = slice(None) if alike else np.flatnonzero(self._count[spans.event] == count)
            some = spans[at]
            parts.append(Rises(at, some, rate[at], self._by_outcome(some, rate[at], count)))
        return parts

    def of_cells(self, spans: Spans, parts: list[Rises]) -> Floats:
        """Return how the cells of these spans would change if all met the same other outcomes."""
        return Scored.of(
            spans, self._under_one(parts), self._table.season.clock, self.of_skips
        ).score

    def _under_one(self, parts: list[Rises]) -> Floats:
        """Choose one other outcome for each event. Clusters take theirs in rotation."""

        def chosen(part: Rises) -> Floats:
            rises, event = part.by_outcome, part.spans.event
            if len(rises) > 1:
                rises = rises[(self._table.cluster % len(rises)).take(event), np.arange(len(event))]
            return rises.ravel()

        if len(parts) == 1:
            return chosen(parts[0])
        joined = np.empty(sum(len(part.rate) for part in parts))
        for part in parts:
            joined[part.at] = chosen(part)
        return joined

    def _by_outcome(self, spans: Spans, rate: Floats, count: int) -> Floats:
        table, pairs = self._table, self._table.pairs(spans)
        with np.errstate(invalid="ignore", over="ignore"):
            if kernel := OTHER_SCORES.get(table.rule.name):
                scores = pairs.map(lambda block: kernel(block, table.options), count).T
            else:
                others = (replace(pairs, outcome=outcome) for outcome in self._extremes)
                scores = np.array([table.rule.score(each, table.options) for each in others])
            if table.factor is not None:
                scores *= table.factor[spans.event]
            scores -= rate
            # An infinite score has no uncertainty, and must not enter that of other rows.
            finite = np.isfinite(scores.sum())
        return scores if finite else np.nan_to_num(scores, posinf=0, neginf=0)


def _extremes(table: ScoreTable) -> tuple[Floats, ...]:
    """Return the highest and the lowest outcome in each event's class, for squared error.

    Outcomes that have never varied tell no size. A spike is then put so far off that a chance of 1%
    would account for any of the forecasts.
    """
    state, score = table.state, table.cells.score
    if len(np.unique(state.outcome[table.cells.events])) < 2:
        reach = 100 * np.sqrt(score.max(initial=0, where=np.isfinite(score)))
        if table.log1p:
            return (1 + state.outcome) * np.exp(min(reach, 100)) - 1, 0 * state.outcome
        return state.outcome + reach, state.outcome - reach
    class_, members = state.columns["class"], table.members
    high, low = np.full(class_.max() + 1, -np.inf), np.full(class_.max() + 1, np.inf)
    np.maximum.at(high, class_[members], state.outcome[members])
    np.minimum.at(low, class_[members], state.outcome[members])
    return high[class_], low[class_]
