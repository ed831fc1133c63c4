"""The Murphy diagram: two forecasters' mean losses to a user who acts at each threshold.

Every proper score is a mixture of these elementary losses, so a forecaster who is no worse at any
threshold is no worse under any such score: Ehm et al. (2016), doi:10.1111/rssb.12154.
"""

from dataclasses import dataclass

import numpy as np

from baserate.evaluation.reports.curves import Tally, running, thinned
from baserate.evaluation.reports.quantile_table import QuantileTable, levels_of
from baserate.evaluation.reports.questions import Questions
from baserate.evaluation.scores.record import Record
from baserate.model.results.reports import MurphyPoint, Side
from baserate.scoring.arrays import Bools, Floats

POINTS = 201
_ROUNDING = 1e-11


@dataclass(frozen=True)
class MurphyDiagram:
    points: list[MurphyPoint]
    dominates: Side | None
    notes: list[str]


def murphy_diagram(a: Record, b: Record) -> MurphyDiagram:
    """Compare two records of the same events. Dominance is checked at every threshold."""
    if "numeric" not in a.kinds:
        return _of_probabilities(a, b)
    if len(a.kinds) == 1:
        return _of_quantiles(a, b)
    return MurphyDiagram([], None, ["A Murphy diagram needs one kind of event: choose one."])


def _of_probabilities(a: Record, b: Record) -> MurphyDiagram:
    """At θ, a false alarm (p > θ) costs θ and a miss costs 1 − θ. The area is half the Brier."""
    first, second = _tally(a), _tally(b)
    grid = thinned(POINTS) / (POINTS - 1)
    # The losses are linear between forecasts, so both sides of each forecast settle dominance.
    corners = np.concatenate([first.forecast, second.forecast, [0, 1]])
    corners = np.append(corners, np.nextafter(corners, 0))
    return _diagram(first, second, grid, corners, [])


def _tally(record: Record) -> Tally:
    questions = Questions.of(record)
    return Tally.of(questions.p, questions.y, questions.weight / len(record))


def _of_quantiles(a: Record, b: Record) -> MurphyDiagram:
    """At θ, a quantile q at level τ costs 1 − τ if y ≤ θ < q, and τ if q ≤ θ < y."""
    levels = levels_of(a, b)
    tables = [QuantileTable.of(record, levels) for record in (a, b)]
    notes = [
        f"In the Murphy diagram: {n}" for n in dict.fromkeys(tables[0].notes + tables[1].notes)
    ]
    usable = tables[0].usable & tables[1].usable
    if not usable.any():
        return MurphyDiagram([], None, notes)
    weight = a[usable].unit_weight / np.count_nonzero(usable)
    first, second = (_Steps(table, usable[table.usable], weight) for table in tables)
    corners = np.sort(np.concatenate([first.places, second.places]))
    grid = np.unique(corners[thinned(len(corners), POINTS)])
    return _diagram(first, second, grid, corners, notes)


class _Steps:
    """The mean loss of some rows of quantiles, which steps up or down at each of `places`."""

    def __init__(self, table: QuantileTable, rows: Bools, weight: Floats) -> None:
        scored = table.scored
        q, y = table.q[rows][:, scored], table.y[rows]
        # The loss starts at the lower of quantile and outcome, and stops at the higher.
        size = (np.array(table.levels)[scored] - (q > y[:, None])) * weight[:, None] / len(scored)
        places, sizes = np.append(q, y), np.append(size, -size.sum(axis=1))
        order = np.argsort(places)
        self.places, self._sums = places[order], running(sizes[order])

    def loss(self, threshold: Floats) -> Floats:
        return self._sums[np.searchsorted(self.places, threshold, side="right")]


def _diagram(
    a: Tally | _Steps, b: Tally | _Steps, grid: Floats, corners: Floats, notes: list[str]
) -> MurphyDiagram:
    gap, losses = a.loss(corners) - b.loss(corners), np.maximum([a.loss(grid), b.loss(grid)], 0)
    a_wins, b_wins = gap.min() < -_ROUNDING, gap.max() > _ROUNDING
    dominates: Side | None = None if a_wins == b_wins else "a" if a_wins else "b"
    return MurphyDiagram(list(map(MurphyPoint, grid.tolist(), *losses.tolist())), dominates, notes)
