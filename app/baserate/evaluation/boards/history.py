"""Scores and ranks as the events resolved."""

from collections.abc import Sequence

import numpy as np

from baserate import stopping
from baserate.evaluation.boards.leaderboard import board_table
from baserate.evaluation.ranking.ranks import rank_rows
from baserate.evaluation.selection.season import Season
from baserate.model.fields import BASE_RATE, defined
from baserate.model.limits import LIMITS
from baserate.model.parameters import BoardParameters
from baserate.model.results.board import HistoryRow
from baserate.model.times import to_datetime

# Every point needs its own ranking, so these budgets give a large board fewer points.
HISTORY_CELLS = 10_000_000
HISTORY_ROWS = 50_000
FEWEST_POINTS = 10


def history(
    season: Season, parameters: BoardParameters, points: int | None, only: Sequence[str] = ()
) -> list[HistoryRow]:
    """Rank the entrants on the events resolved so far, at evenly spaced resolutions up to the last.

    Events are ordered by cut-off instead if all were resolved at one instant, or if they were
    imported after their close with no time of resolution.
    """
    table = board_table(season, parameters, only)
    cells, columns, cutoff = table.cells, season.state.columns, season.state.cutoff
    resolved = columns["resolved_at"]
    at_once = len(np.unique(resolved[cells.events])) == 1
    undated = season.state.undated & (cutoff < columns["created_at"])
    time = np.where(at_once | undated, cutoff, resolved)
    moments = np.unique(time[cells.events])
    named = {*(only or table.names), BASE_RATE}
    wanted = np.array([name in named for name in table.names])
    affordable = min(HISTORY_CELLS // max(1, len(cells.event)), HISTORY_ROWS // len(named))
    count = min(points or LIMITS.curve_points, max(FEWEST_POINTS, affordable), len(moments))
    rows, by_name = [], np.argsort(np.argsort(table.names))
    for moment in moments[np.linspace(len(moments) - 1, 0, count).round().astype(int)[::-1]]:
        stopping.check()
        so_far, at = cells.on(time <= moment), to_datetime(moment)
        ranks = rank_rows(table, parameters, so_far)
        has_row = (so_far.answered > 0) | (np.arange(cells.rows) >= len(table.keys))
        shown = np.flatnonzero(wanted & has_row)
        shown = shown[np.lexsort((by_name[shown], ranks.rank[shown], ranks.rank[shown] == 0))]
        scores, numbers = ranks.score[shown].tolist(), ranks.rank[shown].tolist()
        rows += [
            HistoryRow(at, table.names[row], defined(score), rank or None)
            for row, score, rank in zip(shown.tolist(), scores, numbers, strict=True)
        ]
    return rows
