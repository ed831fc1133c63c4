"""From cells to places: scores, ranks with ties, and the range of each rank."""

from dataclasses import dataclass

import numpy as np

from app.evaluation import uncertainty
from app.evaluation.cells import Cells
from app.evaluation.rankings import Ranked, rank_scores
from app.evaluation.score_table import ScoreTable
from app.model.fields import BASE_RATE
from app.model.parameters import BoardParameters, RankingName
from app.model.tournament import Tournament
from app.scoring.arrays import Bools, Floats, Ints

# Scores closer than this, relative to their size, differ only by rounding, and tie.
TIE = 1e-12


@dataclass(frozen=True)
class Places:
    """One entry for each row of a score table. A rank of 0 means unranked."""

    ranking: RankingName
    reference: str
    ranked: Ranked
    score: Floats
    rank: Ints
    entrant_rank: Ints
    participation: Floats
    too_absent: Bools
    scaled: bool


def reference_of(tournament: Tournament, parameters: BoardParameters) -> str:
    return parameters.reference or tournament.reference or BASE_RATE


def places(table: ScoreTable, parameters: BoardParameters, cells: Cells | None = None) -> Places:
    """Rank the table's rows, on all its cells or on some of them."""
    cells, tournament = cells or table.cells, table.state.snapshot.tournament
    numeric = table.kinds == {"numeric"} or table.rule.kinds == ("numeric",)
    ranking = parameters.ranking or tournament.ranking or ("pairwise" if numeric else "base_rate")
    reference = reference_of(tournament, parameters)

    is_entrant = np.arange(cells.rows) < len(table.keys)
    participation = cells.answered / max(1, len(cells.events))
    too_absent = is_entrant & (participation < parameters.min_participation - TIE)
    out = too_absent | (is_entrant & (cells.answered == 0))
    ranked = rank_scores(ranking, cells, is_entrant & ~out)

    score, scaled = ranked.score, False
    if ranking == "pairwise" and reference in table.names:
        divisor = score[table.names.index(reference)]
        if scaled := bool(0 < divisor < np.inf):
            score = score / divisor
    if ranked.apart is not None:
        score = np.where(ranked.apart, np.nan, score)
    out |= np.isnan(score)
    # These two are differences, which round as the scores behind them do.
    size = np.abs(score)
    if ranking in ("peer", "adjusted"):
        size = np.fmax(size, cells.mean * participation)
    rank, entrant_rank = (
        _ranks(score, size, cells.infinite, among) for among in (~out, ~out & is_entrant)
    )
    return Places(
        ranking, reference, ranked, score, rank, entrant_rank, participation, too_absent, scaled
    )


def rank_ranges(table: ScoreTable, placed: Places) -> tuple[Ints, Ints, list[str]]:
    """Return the middle 95% of each row's ranks under reweighting; 0 where there is none."""
    ranked, events = placed.ranked, table.cells.events
    low, high = np.zeros((2, len(placed.rank)), dtype=np.int64)
    _, cluster = np.unique(table.state.cluster[events], return_inverse=True)
    if not len(events):
        return low, high, []
    if cluster.max() + 1 < uncertainty.MIN_OBSERVATIONS:
        least = uncertainty.MIN_OBSERVATIONS
        return low, high, [f"Rank ranges and verdicts need {least} independent events."]
    if len(low) > uncertainty.MAX_RESAMPLED_ENTRANTS:
        return low, high, ["Rank ranges are left out: with this many entrants they take too long."]

    cells, moving = ranked.cells, (placed.rank > 0) & np.isfinite(placed.score)
    if moving.any() and len(cells.event):
        lot_of_event = np.zeros(len(cells.weight), dtype=np.int32)
        lot_of_event[events] = uncertainty.lots(cluster)
        lot, count = lot_of_event.take(cells.event), int(lot_of_event.max()) + 1
        scores = uncertainty.reweighted_sums(ranked.terms, lot, count, cells.bounds)[:, moving]
        if ranked.is_mean:
            weights = cells.weighted(np.ones(len(lot)))
            scores /= uncertainty.reweighted_sums(weights, lot, count, cells.bounds)[:, moving]
        elif ranked.offset is not None:
            scores += ranked.offset[moving]
        low[moving], high[moving] = uncertainty.middle_ranks(scores)
    low = np.where(low > 0, np.minimum(low, placed.rank), placed.rank)
    return low, np.maximum(high, placed.rank), []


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
    place = np.arange(1, len(rows) + 1)
    place[1:][tied] = 0
    rank = np.zeros(len(score), dtype=np.int64)
    rank[rows] = np.maximum.accumulate(place)
    return rank
