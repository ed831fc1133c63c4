"""The last step: a score table as a leaderboard."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from app.evaluation.details import details
from app.evaluation.notes import Columns, board_notes, row_notes
from app.evaluation.ranks import TIE, Places, places, rank_ranges, reference_of
from app.evaluation.score_table import ScoreTable, score_table
from app.evaluation.season import Season
from app.evaluation.uncertainty import MIN_OBSERVATIONS, paired
from app.model.board import Board, LeftOut, Row
from app.model.errors import Invalid
from app.model.fields import BUILT_IN
from app.model.parameters import BoardParameters
from app.scoring import cores
from app.scoring.arrays import Ints, ratio


def board_table(
    season: Season, parameters: BoardParameters, also: Sequence[str] = ()
) -> ScoreTable:
    """Score the entrants that a board with these parameters shows, and `also` these."""
    snapshot, reference = season.state.snapshot, parameters.reference
    if reference and reference not in BUILT_IN and snapshot.entrant_key(reference) is None:
        raise Invalid.at("reference", f"there is no entrant {reference!r}")
    shown = [*parameters.include, *also, reference_of(snapshot.tournament, parameters)]
    return score_table(season, parameters, shown)


def board(season: Season, parameters: BoardParameters) -> Board:
    table = board_table(season, parameters)
    cells, snapshot = table.cells, season.state.snapshot
    (placed, low, high, range_notes), comparison, own_fields = cores.together(
        lambda: _placed(table, parameters),
        lambda: _against_reference(table, reference_of(snapshot.tournament, parameters)),
        lambda: details(table),
        size=len(cells.event),
    )
    names = [snapshot.entrants[key].name for key in table.keys.tolist()]
    columns: Columns = {
        "entrant": np.array(table.names, dtype=object),
        "name": np.array(names + [None] * (cells.rows - len(names)), dtype=object),
        "benchmark": np.arange(cells.rows) >= len(table.keys),
        "rank": _or_none(placed.rank),
        "entrant_rank": _or_none(placed.entrant_rank),
        "rank_low": _or_none(low),
        "rank_high": _or_none(high),
        "score": placed.score,
        "mean": cells.mean,
        "answered": cells.answered,
        "participation": placed.participation,
        "infinite": cells.infinite,
        **comparison,
        **own_fields,
    }
    columns["note"] = row_notes(table, placed, columns)
    order = np.lexsort((np.array(table.names), placed.rank, placed.rank == 0))
    values = [_plain(column[order]) for column in columns.values()]
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]
    return Board(
        tournament=snapshot.tournament.id,
        revision=snapshot.tournament.revision,
        rule=table.rule.name,
        ranking=placed.ranking,
        timing=season.timing,
        reference=placed.reference,
        floor=parameters.floor,
        interval_level=parameters.interval_level,
        transform=parameters.transform,
        events=len(cells.events),
        left_out=cast(LeftOut, table.left_out),
        total=len(rows),
        rows=cast(list[Row], rows),
        notes=[*table.notes, *range_notes, *board_notes(table, parameters, placed)],
    )


def _placed(table: ScoreTable, parameters: BoardParameters) -> tuple[Places, Ints, Ints, list[str]]:
    placed = places(table, parameters)
    low, high, notes = rank_ranges(table, placed)
    if placed.ranking not in ("base_rate", "peer"):
        # A score that rests on a few of the entrant's own events hardly moves under reweighting.
        few = _observations(table) < MIN_OBSERVATIONS
        low[few] = high[few] = 0
    return placed, low, high, notes


def _clusters(table: ScoreTable, event: Ints) -> Ints | None:
    cluster, events = table.state.cluster, table.cells.events
    return None if (cluster[events] == events).all() else cluster.take(event)


def _observations(table: ScoreTable) -> Ints:
    cells, cluster = table.cells, _clusters(table, table.cells.event)
    if cluster is None:
        return cells.answered
    return paired(np.zeros(len(cluster)), None, cluster, cells.bounds).observations


def _against_reference(table: ScoreTable, reference: str) -> Columns:
    """Compare each row with the reference, on the events that both answered."""
    cells, theirs = table.cells, np.full(len(table.cells.weight), np.nan)
    if reference in table.names:
        row = table.names.index(reference)
        own = slice(cells.bounds[row], cells.bounds[row + 1])
        theirs[cells.event[own]] = cells.score[own]
    if not np.isfinite(theirs[cells.events]).all():
        cells = cells.where(np.isfinite(theirs).take(cells.event))
    difference = theirs.take(cells.event)
    their_mean = cells.means(difference)
    np.subtract(cells.score, difference, out=difference)
    lead = paired(difference, cells.cell_weight, _clusters(table, cells.event), cells.bounds)

    freedom, inverse = np.unique(np.maximum(lead.observations - 1, 1), return_inverse=True)
    margin = stdtrit(freedom, 0.975)[inverse] * lead.se
    clear = np.isinf(lead.mean) | (np.abs(lead.mean) > np.fmax(margin, TIE * their_mean))
    verdict = np.where(clear, np.where(lead.mean < 0, "better", "worse"), "undecided")
    return {
        "skill": 1 - ratio(cells.mean, their_mean),
        "difference": lead.mean,
        "difference_se": lead.se,
        "difference_low": lead.mean - margin,
        "difference_high": lead.mean + margin,
        "verdict": np.where(lead.observations < MIN_OBSERVATIONS, "too_few", verdict),
    }


def _or_none(ranks: Ints) -> NDArray[Any]:
    return np.where(ranks > 0, ranks, np.array(None))


def _plain(column: NDArray[Any]) -> list[Any]:
    if column.dtype == np.float64:
        column = np.where(np.isnan(column), np.array(None), column)
    values: list[Any] = column.tolist()
    return values
