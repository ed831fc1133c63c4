"""From cells to scores, ranks with ties, and the range of each rank."""

from dataclasses import dataclass

import numpy as np

from baserate.evaluation.clusters import Clusters
from baserate.evaluation.ranking.bootstrap import MAX_RESAMPLED_ENTRANTS, Buckets, middle_ranks
from baserate.evaluation.ranking.methods import Ranked, rank_scores
from baserate.evaluation.scores.cells import Cells
from baserate.evaluation.scores.table import ScoreTable
from baserate.evaluation.significance.paired import MIN_OBSERVATIONS, TIE, UNSEEN
from baserate.model.parameters import BoardParameters, RankingName
from baserate.scoring import parallel
from baserate.scoring.arrays import Bools, Floats, Ints, ratio


@dataclass(frozen=True)
class Ranks:
    """One entry for each row of a score table. A rank of 0 means unranked.

    `too_absent` rows fall short of `min_participation`. If that is unset under `pairwise`,
    `too_thin` rows have under half as many answers as the most active entrant.
    """

    ranking: RankingName
    reference: str
    ranked: Ranked
    score: Floats
    rank: Ints
    entrant_rank: Ints
    participation: Floats
    too_absent: Bools
    too_thin: Bools
    scaled: bool


def rank_rows(table: ScoreTable, parameters: BoardParameters, cells: Cells | None = None) -> Ranks:
    """Rank the table's rows, on all its cells or on some of them."""
    cells, tournament = cells or table.cells, table.state.snapshot.tournament
    ranking = parameters.ranking or tournament.ranking or "base_rate"
    reference = table.reference(parameters.reference)

    is_entrant = np.arange(cells.rows) < len(table.keys)
    participation = cells.answered / max(1, len(cells.events))
    too_absent = is_entrant & (participation < (parameters.min_participation or 0) - TIE)
    out = too_absent | (is_entrant & (cells.answered == 0))
    ranked = rank_scores(ranking, cells, is_entrant & ~out)

    score, scaled = ranked.score, False
    if ranking == "pairwise" and reference in table.names:
        divisor = score[table.names.index(reference)]
        if scaled := bool(0 < divisor < np.inf):
            score = score / divisor
    if ranked.apart is not None:
        score = np.where(ranked.apart, np.nan, score)
    too_thin = np.zeros(cells.rows, dtype=bool)
    if ranking == "pairwise" and parameters.min_participation is None:
        too_thin = 2 * cells.answered < cells.answered[is_entrant].max(initial=0)
    out |= np.isnan(score) | too_thin
    # `peer` and `adjusted` subtract scores, so the tolerance for ties follows the size of those.
    size = np.abs(score)
    if ranking in ("peer", "adjusted"):
        size = np.fmax(size, cells.mean * participation)
    rank, entrant_rank = (
        _ranks(score, size, cells.infinite, among) for among in (~out, ~out & is_entrant)
    )
    return Ranks(
        ranking, reference, ranked, score, rank, entrant_rank, participation, too_absent, too_thin,
        scaled,
    )  # fmt: skip


def rank_ranges(table: ScoreTable, ranks: Ranks, changes: Cells) -> tuple[Ints, Ints, list[str]]:
    """Return the middle 95% of each row's ranks under reweighting; 0 where there is none.

    `changes` says how the table's cells would change under other outcomes.
    """
    cells = table.cells
    low, high = np.zeros((2, len(ranks.rank)), dtype=np.int64)
    if not table.observations:
        return low, high, []
    if table.observations < MIN_OBSERVATIONS:
        return low, high, [f"Rank ranges and verdicts need {MIN_OBSERVATIONS} independent events."]
    if len(low) > MAX_RESAMPLED_ENTRANTS:
        return low, high, ["Rank ranges are left out: with this many entrants they take too long."]

    moving = (ranks.rank > 0) & np.isfinite(ranks.score)
    if moving.any() and len(ranks.ranked.cells.event):
        positions = _resampled(ranks.ranked, changes, table.cluster)
        low[moving], high[moving] = middle_ranks(positions[:, moving])
    low = np.where(low > 0, np.minimum(low, ranks.rank), ranks.rank)
    high = np.maximum(high, ranks.rank)
    if ranks.ranking not in ("base_rate", "peer"):
        # A score that rests on a few of the entrant's own events hardly moves under reweighting.
        few = Clusters.of(table.clusters_of(cells), cells.bounds).counts < MIN_OBSERVATIONS
        low[few] = high[few] = 0
    return low, high, []


def _resampled(ranked: Ranked, changes: Cells, cluster: Ints) -> Floats:
    """Return each row's resampled score, or a value that ranks as it does: resamples × rows."""
    cells = ranked.cells
    buckets = Buckets.of(cluster, cells.event, cells.bounds)

    def reweighted() -> Floats:
        sums = buckets.reweighted(ranked.terms)
        if ranked.is_mean:
            return ratio(sums, buckets.reweighted(cells.weighted(np.ones(len(cells.event)))))
        return sums if ranked.offset is None else sums + ranked.offset

    def surprised() -> Floats:
        """Return noise with the variance that the paired test adds for unseen outcomes."""
        same = len(changes.event) == len(cells.event)
        own = buckets if same else Buckets.of(cluster, changes.event, changes.bounds)
        shares = np.bincount(cluster, cells.weight / cells.weight.sum())
        return own.perturbed(ranked.moves(changes)) * float(np.sqrt(UNSEEN * (shares @ shares)))

    positions: Floats = np.add(*parallel.together(surprised, reweighted, size=len(cells.event)))
    return positions


def _ranks(score: Floats, size: Floats, infinite: Ints, among: Bools) -> Ints:
    rows = np.flatnonzero(among)
    rows = rows[np.lexsort((infinite[rows], score[rows]))]
    before, after = rows[:-1], rows[1:]
    with np.errstate(invalid="ignore"):
        close = score[after] - score[before] <= TIE * np.maximum(size[after], size[before])
    tied = np.where(
        np.isinf(score[after]),
        np.isinf(score[before]) & (infinite[after] == infinite[before]),
        close,
    )
    position = np.arange(1, len(rows) + 1)
    position[1:][tied] = 0
    rank = np.zeros(len(score), dtype=np.int64)
    rank[rows] = np.maximum.accumulate(position)
    return rank
