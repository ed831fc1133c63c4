"""The terms of binary and categorical forecasts' scores, under many redraws of the outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from baserate.evaluation.decomposition.corp import Loss
from baserate.evaluation.reports import noise
from baserate.evaluation.reports.curves import Tally, thinned
from baserate.evaluation.reports.questions import Questions
from baserate.evaluation.scores.record import Record
from baserate.scoring.arrays import Bools, Floats, Ints, opens_run

# This limits questions × redraws to about a second's work.
BUDGET = 10_000_000
# Redraws are fitted together, about this many outcomes at a time.
BATCH = 16_000


class Category:
    """The questions on one category, ready to be decomposed under many redrawn outcomes."""

    def __init__(self, questions: Questions, rows: Ints, loss: Loss) -> None:
        self.rows = rows
        self.p, self.y = questions.p[rows], questions.y[rows]
        self.tally = Tally.of(self.p, self.y, questions.weight[rows])
        self.weight = float(self.tally.total.sum())
        self.shown = thinned(len(self.tally.forecast))
        self.loss = loss
        self._if_yes, self._if_no = self._losses(self.tally.forecast)
        order = np.argsort(self.tally.place, kind="stable")
        self._ascending, self._weights = rows[order], self.tally.weight[order]
        self._starts = np.flatnonzero(opens_run(self.tally.place[order]))

    def mcb(self, y: Bools) -> tuple[Floats, Floats]:
        """Return the miscalibration and the curve, for rows of outcomes that `p` allows."""
        hits = self._hits(y)
        recalibrated, curve = self._recalibrated(hits)
        score = hits @ (self._if_yes - self._if_no) + self.tally.total @ self._if_no
        return score / self.weight - recalibrated, curve[:, self.shown]

    def dsc(self, y: Bools) -> Floats:
        hits = self._hits(y)
        rate = np.minimum(hits.sum(axis=1) / self.weight, 1)
        return self._entropy(rate) - self._recalibrated(hits)[0]

    def _hits(self, y: Bools) -> Floats:
        hits = y.take(self._ascending, axis=1) * self._weights
        tied = len(self._starts) < len(self._ascending)
        return np.add.reduceat(hits, self._starts, axis=1) if tied else hits

    def _recalibrated(self, hits: Floats) -> tuple[Floats, Floats]:
        """Return each row's mean score after an isotonic fit, and the fit."""
        # Adding 2 more to each successive row stops a single fit from pooling across rows.
        lift = 2.0 * np.arange(len(hits))[:, None]
        total = self.tally.total
        fit = isotonic_regression((hits / total + lift).ravel(), weights=np.tile(total, len(hits)))
        starts = fit.blocks[:-1]
        frequency = np.minimum(np.add.reduceat(hits.ravel(), starts) / fit.weights, 1)
        scores = np.bincount(starts // len(total), fit.weights * self._entropy(frequency))
        return scores / self.weight, frequency.repeat(np.diff(fit.blocks)).reshape(hits.shape)

    def _entropy(self, frequency: Floats) -> Floats:
        """Return the expected loss of a calibrated forecast of each frequency."""
        if_yes, if_no = self._losses(frequency)
        return frequency * if_yes + (1 - frequency) * if_no

    def _losses(self, p: Floats) -> tuple[Floats, Floats]:
        # Only an outcome that was given no chance scores infinity, and no redraw yields one.
        both = self.loss(np.concatenate([p, p]), np.repeat([1.0, 0.0], len(p)))
        both[np.isinf(both)] = 0
        return both[: len(p)], both[len(p) :]


@dataclass(frozen=True)
class Redraws:
    """Each array has a row for each redraw. `mcb` and `dsc` have a column for each category."""

    mcb: Floats
    dsc: Floats
    curves: list[Floats]
    dependence: float


def redraw(record: Record, questions: Questions, categories: Sequence[Category]) -> Redraws:
    """Redraw the outcomes from the forecasts, and then from the base rates."""
    count = noise.resamples_for(len(questions.p), BUDGET)
    row, together = questions.row, record.observation[questions.row]
    if record.clustered and len(categories) > 1:
        on_each = together * len(categories) + questions.category
        together = np.unique(on_each, return_inverse=True)[1]

    def outcomes(chance: Floats) -> tuple[list[Bools], float]:
        start = questions.starts(chance)

        def draw(u: Floats) -> Bools:
            return (start <= u[row]) & (u[row] < start + chance)

        dependence = noise.dependence(
            record,
            questions.y - chance,
            lambda u: draw(u) - chance,
            together=together,
            weight=questions.weight,
        )
        drawn = np.array([draw(u) for u in noise.uniforms(record, dependence, count)])
        return np.array_split(drawn, min(count, 1 + drawn.size // BATCH)), dependence

    true, _ = outcomes(questions.p)
    fits = [[category.mcb(y) for y in true] for category in categories]
    rates = np.array([category.tally.base_rate for category in categories])[questions.category]
    # An event that offers only some of the categories shares its whole chance among those.
    alone = np.bincount(row)[row] == 1
    unrelated, dependence = outcomes(rates / np.where(alone, 1, np.bincount(row, rates)[row]))
    return Redraws(
        np.column_stack([np.concatenate([mcb for mcb, _ in each]) for each in fits]),
        np.column_stack([np.concatenate([each.dsc(y) for y in unrelated]) for each in categories]),
        [np.concatenate([curve for _, curve in each]) for each in fits],
        dependence,
    )
