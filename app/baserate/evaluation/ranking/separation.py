"""Rank ranges on series: each row lies below those that are clearly better, and above the worse.

Every two rows are put to the test that gives the verdicts, so the two agree.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from baserate.evaluation.ranking.methods import Ranked
from baserate.evaluation.ranking.ranks import Ranks
from baserate.evaluation.scores.cells import Cells
from baserate.evaluation.scores.table import ScoreTable
from baserate.evaluation.significance.overlap import (
    THESE_DATES,
    TOO_FEW_SERIES,
    by_series,
    standard_errors,
)
from baserate.evaluation.significance.paired import MIN_OBSERVATIONS, UNSEEN, critical_t
from baserate.scoring import parallel
from baserate.scoring.arrays import Bools, Floats, Ints

# The tests hold a number for each row and pair, and for each two rows.
MOST_NUMBERS, MOST_ROWS = 50_000_000, 2500


def series_ranges(
    table: ScoreTable, ranks: Ranks, changes: Cells | None, verdict: NDArray[np.str_]
) -> tuple[Ints, Ints, list[str]]:
    """Return the best and the worst rank that each row may have; 0 where there is none."""
    panel, rank = table.panel, ranks.rank
    assert panel is not None
    none = np.zeros(len(rank), dtype=np.int64)
    if not by_series(panel, table.pair_weight) and panel.origins < MIN_OBSERVATIONS:
        return none, none, [TOO_FEW_SERIES]
    rows, notes = (
        np.flatnonzero((rank > 0) & np.isfinite(ranks.score)),
        [THESE_DATES] * panel.is_brief,
    )
    if len(rows) > MOST_ROWS or len(rows) * len(panel) > MOST_NUMBERS:
        return (
            none,
            none,
            [*notes, "Rank ranges are left out: on a board this large they take too long."],
        )
    low, high = rank.copy(), rank.copy()
    if len(rows):
        ahead = _clearly_ahead(table, ranks.ranked, changes, rows) & (rank[rows, None] < rank[rows])
        reference = table.names.index(ranks.reference) if ranks.reference in table.names else -1
        # A verdict rests on the events that the two share, which may be fewer than the board's.
        for at in np.flatnonzero(rows == reference):
            ahead[:, at] = (verdict[rows] == "better") & (rank[rows] < rank[reference])
            ahead[at] = (verdict[rows] == "worse") & (rank[rows] > rank[reference])
        low[rows] = np.minimum(1 + ahead.sum(axis=0), rank[rows])
        high[rows] = np.maximum(len(rows) - ahead.sum(axis=1), rank[rows])
        if reference in rows:
            level = rows[verdict[rows] == "undecided"]
            low[level], high[level] = (
                np.minimum(low[level], high[reference]),
                np.maximum(high[level], low[reference]),
            )
    if ranks.ranking not in ("base_rate", "peer") and ranks.reference in table.names:
        # These rankings go by an entrant's own events, and a few of those show no spread.
        low[verdict == "too_few"] = high[verdict == "too_few"] = 0
    return low, high, notes


def _clearly_ahead(table: ScoreTable, ranked: Ranked, changes: Cells | None, rows: Ints) -> Bools:
    """Mark, for every two of these rows, whether the first one's score is significantly lower."""
    assert table.panel is not None
    cells, weight = ranked.cells, table.pair_weight

    def influence(row: int) -> tuple[float, Floats]:
        """Return what a row is ranked by, and each pair's part in that, less its usual part."""
        own = slice(cells.bounds[row], cells.bounds[row + 1])
        pair = (
            table.pair
            if own.stop - own.start == len(table.pair)
            else table.pair.take(cells.event[own])
        )
        terms, share = np.bincount(pair, ranked.terms[own], len(weight)).astype(np.float64), weight
        if ranked.is_mean:
            share = np.bincount(pair, cells.weight[cells.event[own]], len(weight)).astype(
                np.float64
            )
            terms /= share.sum() or 1
        offset = 0 if ranked.offset is None else ranked.offset[row]
        return terms.sum() + offset, terms - share * (terms.sum() / (share.sum() or 1))

    with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
        position, residual = map(
            np.array,
            zip(*parallel.each(influence, rows.tolist(), size=len(cells.event)), strict=True),
        )
        se, evidence = standard_errors(table.panel, weight, residual, _distances)
        if changes is not None:
            moves = csr_array(
                (ranked.moves(changes), changes.event, changes.bounds),
                (changes.rows, len(cells.weight)),
            )[rows]
            shares = cells.weight / cells.weight.sum()
            se = np.hypot(
                se,
                np.sqrt(_from_products((moves @ moves.T).toarray()) * UNSEEN * (shares @ shares)),
            )
        ahead: Bools = position - position[:, None] > critical_t(evidence.freedom) * se
    return ahead & evidence.enough


def _distances(matrix: Floats) -> Floats:
    """Return the squared distance between every two rows."""
    return _from_products(matrix @ matrix.T)


def _from_products(products: Floats) -> Floats:
    own = np.diag(products)
    return np.maximum(own + own[:, None] - 2 * products, 0)
