"""The paired test on series, whose horizons overlap, whose errors persist, and which move together.

docs/series-reference.md gives the method, and its error rates from `benchmarks/series_study.py`.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from baserate import stopping
from baserate.evaluation.panel import FEWEST_ORIGINS, Panel
from baserate.evaluation.scores.table import ScoreTable
from baserate.evaluation.significance.matchups import Matchups
from baserate.evaluation.significance.paired import (
    MIN_OBSERVATIONS,
    TIE,
    UNSEEN,
    Evidence,
    PairedTest,
    concluded,
)
from baserate.scoring.arrays import Floats, Ints, opens_run, ratio, stable_order
from baserate.scoring.keys import ranked

# Turns a matrix into sums of squares: of each row, or of the difference between every two rows.
Squares = Callable[[Floats], Floats]

# Series are the observations only if they weigh at least as much as this many equal ones.
FEWEST_EFFECTIVE = 5
# Series count as one if a shock common to all has this many times the variance of the rest.
AS_ONE = 10
TOO_FEW_SERIES = (
    f"Rank ranges and verdicts need {MIN_OBSERVATIONS} series that do not move as one, "
    f"or {MIN_OBSERVATIONS} origins."
)
THESE_DATES = (
    f"With under {FEWEST_ORIGINS} origins, a shock common to all series cannot be seen. "
    "Verdicts hold for these dates only, and none is proven."
)


def series_test(
    table: ScoreTable, shared: Matchups, size: Floats, *, rivals: int = 1
) -> tuple[PairedTest, Floats]:
    """Test each row of some matchups. Also return the share of series on which each is ahead."""
    cells, panel = shared.cells, table.panel
    assert panel is not None
    mean, se, unseen, wins = np.full((4, cells.rows), np.nan)
    count, freedom, enough, can_prove, origins = np.zeros((5, cells.rows), dtype=np.int64)
    for row, (start, end) in enumerate(pairwise(cells.bounds.tolist())):
        stopping.check()
        if start == end:
            continue
        own = slice(start, end)
        is_whole, weight = (
            end - start == len(cells.weight),
            None if cells.cell_weight is None else cells.cell_weight[own],
        )
        pair = table.pair if is_whole else table.pair.take(cells.event[own])
        weights = (
            table.pair_weight
            if is_whole
            else np.bincount(pair, weight, len(panel)).astype(np.float64)
        )
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            gaps = cells.score[own] - shared.theirs[own]
            totals = np.bincount(pair, gaps if weight is None else gaps * weight, len(panel))
            pairs = np.flatnonzero(weights)
            theirs, totals, weights = panel.only(pairs), totals[pairs], weights[pairs]
            mean[row] = totals.sum() / weights.sum()
            residual = (totals - weights * mean[row])[None] / weights.sum()
            # The rounding of a constant gap must not pass for a common shock.
            residual *= np.abs(residual).sum() > TIE * abs(mean[row])
            found, evidence = standard_errors(theirs, weights, residual, _row_squares)
            unseen[row] = 0 if shared.swing.strides == (0,) else _unseen(shared.swing[own], weight)
        se[row], count[row], freedom[row] = found[0], evidence.count[0], evidence.freedom[0]
        enough[row], can_prove[row] = evidence.enough[0], evidence.can_prove[0]
        origins[row] = theirs.origins
        if theirs.of_series.any():
            real = np.bincount(theirs.series, theirs.of_series) > 0
            wins[row] = (np.bincount(theirs.series, totals) < 0)[real].mean()
    # A long series tells more than one event does. Otherwise a dozen could never prove a lead.
    worth = np.maximum(count, origins)
    evidence = Evidence(count, np.maximum(freedom, 1), enough > 0, can_prove > 0, worth)
    return concluded(mean, se, np.hypot(se, unseen), evidence, size=size, rivals=rivals), wins


def _unseen(swing: Floats, weight: Floats | None) -> float:
    """Return the allowance for surprises, of which each event may have its own."""
    share = np.full(len(swing), 1 / len(swing)) if weight is None else weight / weight.sum()
    return float(np.hypot.reduce(swing * share) * np.sqrt(UNSEEN * (share @ share)))


def _row_squares(matrix: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", matrix, matrix)
    return squares


def by_series(panel: Panel, weight: Floats) -> bool:
    """Say whether a panel has enough series for those to be its observations."""
    return panel.units >= MIN_OBSERVATIONS and _effective(panel.unit, weight) >= FEWEST_EFFECTIVE


def standard_errors(
    panel: Panel, weight: Floats, residual: Floats, squares: Squares
) -> tuple[Floats, Evidence]:
    """Return the standard errors of sums over the pairs, given their residuals: rows × pairs."""
    largest = np.abs(residual).max() or 1.0
    residual, weight = residual / largest, weight / weight.max()
    if by_series(panel, weight):
        variance, evidence = _over_series(panel, weight, residual, squares)
    else:
        variance, evidence = _over_origins(panel, residual, squares)
    return largest * np.sqrt(variance), evidence


def _over_series(
    panel: Panel, weight: Floats, residual: Floats, squares: Squares
) -> tuple[Floats, Evidence]:
    """Return the variance of a sum, clustered by series and inflated for a shock common to all."""
    units = _effective(panel.unit, weight)
    variance = squares(_sums(residual, panel.unit)) * (units / (units - 1))
    count, freedom = np.full(variance.shape, panel.units), np.full(variance.shape, round(units) - 1)
    enough = np.ones(variance.shape, dtype=bool)
    if panel.is_brief:
        return variance, Evidence(count, freedom, enough, ~enough)
    between, within = _mean_squares(panel, weight, residual, squares)
    # The rounding of equal mean squares must not decide the degrees of freedom.
    shocked = between > (1 + 1e-9) * within
    origins = max(round(_effective(panel.origin, weight)), 2)
    variance = np.where(shocked, variance * ratio(between, within), variance)
    count[shocked], freedom[shocked] = panel.origins, min(origins, round(units)) - 1
    # What little sets copies of one series apart says nothing of how long their shocks last.
    if (alike := between > AS_ONE * units * within).any():
        of_one, evidence = _over_origins(panel, residual, squares)
        variance[alike], freedom[alike] = of_one[alike], evidence.freedom[alike]
        enough[alike] = evidence.enough[alike]
    return variance, Evidence(count, freedom, enough, enough)


def _mean_squares(
    panel: Panel, weight: Floats, residual: Floats, squares: Squares
) -> tuple[Floats, Floats]:
    """Return the mean squares between origins and within them. Independent series make them equal.

    Where horizons overlap, it takes the changes from one origin to the next, which overlap less.
    """
    origin, later, centred = panel.origin, panel.following, True
    if len(np.unique(origin[later])) >= FEWEST_ORIGINS - 1 and 2 * len(later) >= len(panel):
        means, both = residual / weight, np.minimum(weight[later], weight[later - 1])
        residual = (means[:, later] - means[:, later - 1]) * both
        origin, weight, centred = ranked(origin[later])[1], both, False
    sums, totals = _sums(residual, origin), np.bincount(origin, weight)
    origins = _effective(origin, weight)
    between = squares(sums) * (origins / max(origins - 1, 1) if centred else 1)
    if len(origin) == len(totals):
        return between, between
    rest = residual - weight / totals[origin] * sums[:, origin]
    return between, squares(rest) * (len(origin) / (len(origin) - len(totals)))


def _over_origins(panel: Panel, residual: Floats, squares: Squares) -> tuple[Floats, Evidence]:
    """Return the variance of a sum by the equal-weighted cosine estimator.

    It is that of Lazarus, Lewis, Stock and Watson (2018), doi:10.1080/07350015.2018.1506926.
    """
    origins = panel.origins
    terms = max(1, int(min(origins / (2 * panel.overlap), 0.4 * origins ** (2 / 3))))
    waves = np.cos(np.pi * np.outer(np.arange(origins) + 0.5, np.arange(1, terms + 1)) / origins)
    variance = squares(_sums(residual, panel.origin) @ waves) * (
        2 / terms if origins > 1 else np.nan
    )
    count = np.full(variance.shape, origins)
    enough = count >= MIN_OBSERVATIONS
    return variance, Evidence(
        count, np.full(variance.shape, terms), enough, enough & (not panel.is_brief)
    )


def _sums(matrix: Floats, group: Ints) -> Floats:
    """Add up the columns of each group. Groups are numbered from 0, and none is empty."""
    if (group[1:] < group[:-1]).any():
        order = stable_order(group)
        matrix, group = matrix[:, order], group[order]
    return np.add.reduceat(matrix, np.flatnonzero(opens_run(group)), axis=1)


def _effective(group: Ints, weight: Floats) -> float:
    """Return how many equal groups would tell as much: Kish's (1965) effective sample size."""
    shares = np.bincount(group, weight / weight.sum())
    return float(np.round(1 / (shares @ shares), 9))
