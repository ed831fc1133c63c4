"""Builds a leaderboard: scores the entrants, ranks them, and tests each against the reference."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from baserate.evaluation.boards.error_columns import ERROR_FIELDS, error_columns
from baserate.evaluation.boards.notes import board_notes, row_notes
from baserate.evaluation.boards.rule_columns import rule_columns
from baserate.evaluation.boards.series_notes import series_counts, series_notes
from baserate.evaluation.ranking.ranks import rank_ranges, rank_rows
from baserate.evaluation.ranking.separation import series_ranges
from baserate.evaluation.scores.cells import BoardColumns
from baserate.evaluation.scores.table import ScoreTable, require_entrant, score_table
from baserate.evaluation.selection.backdated import backdated
from baserate.evaluation.selection.season import Season
from baserate.evaluation.significance.verdicts import verdicts
from baserate.model.parameters import BoardParameters
from baserate.model.results.board import Board, LeftOut, Row
from baserate.scoring import parallel
from baserate.scoring.arrays import Ints


def board_table(
    season: Season, parameters: BoardParameters, also: Sequence[str] = ()
) -> ScoreTable:
    """Score the entrants that a board with these parameters shows, and `also` these."""
    snapshot, reference = season.state.snapshot, parameters.reference
    if reference:
        require_entrant(snapshot, "reference", reference)
    shown = [*parameters.include, *also, reference or snapshot.tournament.reference or ""]
    return score_table(season, parameters, shown)


def board(season: Season, parameters: BoardParameters) -> Board:
    table = board_table(season, parameters)
    cells, snapshot = table.cells, season.state.snapshot
    reference = table.reference(parameters.reference)
    size = len(cells.event)
    (comparison, changes), ranks = parallel.together(
        lambda: verdicts(table, reference), lambda: rank_rows(table, parameters), size=size
    )

    def ranges() -> tuple[Ints, Ints, list[str]]:
        if table.panel or changes is None:
            return series_ranges(table, ranks, changes, comparison["verdict"])
        return rank_ranges(table, ranks, changes)

    has_errors = table.panel and table.state.observed[cells.events].any()
    (low, high, range_notes), own_fields, errors = parallel.together(
        ranges,
        lambda: rule_columns(table),
        lambda: error_columns(table) if has_errors else {},
        size=size,
    )
    wins = comparison.pop("win_rate", None)
    names = [snapshot.entrants[key].name for key in table.keys.tolist()]
    columns: BoardColumns = {
        "entrant": np.array(table.names, dtype=object),
        "name": np.array(names + [None] * (cells.rows - len(names)), dtype=object),
        "benchmark": np.arange(cells.rows) >= len(table.keys),
        "rank": _or_none(ranks.rank),
        "entrant_rank": _or_none(ranks.entrant_rank),
        "rank_low": _or_none(low),
        "rank_high": _or_none(high),
        "score": ranks.score,
        "mean": cells.mean,
        "answered": cells.answered,
        "participation": ranks.participation,
        "infinite": cells.infinite,
        **comparison,
        **own_fields,
    }
    columns["note"] = row_notes(table, ranks, columns)
    # A column's place in CSV never changes, so the newest come last.
    columns |= {"proven": columns.pop("proven"), "backdated": _backdated(table)}
    if errors and wins is not None:
        columns |= {name: errors[name] for name in ERROR_FIELDS} | {"win_rate": wins} | errors
    order = np.lexsort((np.array(table.names), ranks.rank, ranks.rank == 0))
    values = [_plain(column[order]) for column in columns.values()]
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]
    return Board(
        tournament=snapshot.tournament.id,
        revision=snapshot.tournament.revision,
        rule=table.rule.name,
        ranking=ranks.ranking,
        timing="time_averaged" if table.time_averaged else "last",
        reference=ranks.reference,
        floor=parameters.floor,
        interval_level=parameters.interval_level,
        transform=parameters.transform,
        events=len(cells.events),
        left_out=cast(LeftOut, table.left_out),
        total=len(rows),
        rows=cast(list[Row], rows),
        notes=[
            *table.notes,
            *range_notes,
            *board_notes(table, parameters, ranks),
            *series_notes(table),
        ],
        scaled=table.scaled,
        window=parameters.window,
        series=series_counts(table),
    )


def _backdated(table: ScoreTable) -> Ints:
    authors = table.state.history.entrant[backdated(table.season, table.cells.events)]
    by_key = np.bincount(authors, minlength=table.keys.max(initial=0) + 1)
    return np.pad(by_key[table.keys], (0, table.cells.rows - len(table.keys)))


def _or_none(ranks: Ints) -> NDArray[Any]:
    return np.where(ranks > 0, ranks, np.array(None))


def _plain(column: NDArray[Any]) -> list[Any]:
    if column.dtype == np.float64:
        column = np.where(np.isnan(column), np.array(None), column)
    values: list[Any] = column.tolist()
    return values
