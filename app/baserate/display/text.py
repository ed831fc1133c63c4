"""Results as lines of plain text, for a terminal."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from baserate.model.output import ResultTable
from baserate.model.results.board import Board
from baserate.wording import counted, printable, verdict_words

GAP = "  "
# The decimals of a column whose typical number is at least this large.
DECIMALS = ((100, 1), (10, 2), (0.001, 4), (0, 6))
# In order of importance, since a narrow terminal loses the last ones.
BOARD_COLUMNS = (
    *("rank", "entrant", "score", "mean", "answered", "backdated", "skill", "verdict", "ranks"),
    *("mcb", "dsc", "auc", "coverage_50", "coverage_80", "coverage_90", "coverage_95"),
    *("smape", "mae", "rmse", "bias", "wape", "win_rate"),
    *("dispersion", "overprediction", "underprediction"),
)
MOST_NAMED = 3


def board_lines(board: Board, group: str = "", width: float = math.inf) -> Iterator[str]:
    events = counted(board.events, "event")
    series = f" of {board.series['count']:,} series" if board.series else ""
    rule = "scaled " * board.scaled + board.rule
    yield f"{board.tournament}{group}: {rule} on {events}{series}; lower is better"
    yield f"Ranking: {board.ranking}. Skill and verdict: against {board.reference}."
    yield ""
    repeated = all(row["score"] == row["mean"] for row in board.rows)
    columns = [name for name in BOARD_COLUMNS if name != "mean" or not repeated]
    yield from table_lines(ResultTable(columns, list(map(_shown, board.rows))), width)
    if notes := _notes(board):
        yield from ("", *notes)


def _shown(row: Mapping[str, Any]) -> dict[str, Any]:
    return dict(
        row,
        verdict=verdict_words(row["verdict"], row.get("proven", False)),
        backdated=row.get("backdated") or None,
        ranks=row["rank_low"] and f"{row['rank_low']}-{row['rank_high']}",
    )


def _notes(board: Board) -> list[str]:
    notes, entrants = list(board.notes), dict[str, list[str]]()
    if len(board.rows) < board.total:
        notes.append(f"Showing {len(board.rows):,} of {counted(board.total, 'row')}.")
    if left := [f"{count:,} {why}" for why, count in board.left_out.items() if count]:
        notes.append(f"Events left out: {', '.join(left)}.")
    for row in board.rows:
        if row["note"]:
            entrants.setdefault(row["note"], []).append(row["entrant"])
    for note, names in entrants.items():
        more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
        notes.append(f"For {', '.join(names[:MOST_NAMED])}{more}: {note}")
    return notes


def table_lines(table: ResultTable, width: float = math.inf, keep: int = 3) -> Iterator[str]:
    """Align a table. Empty columns are left out, and so are any past `keep` that do not fit."""
    laid_out: list[list[str]] = []
    for at, values in enumerate(zip(*table.records(), strict=True)):
        if all(value is None for value in values):
            continue
        cells = [printable(text) for text in (table.columns[at], *column_texts(values))]
        widest = max(map(cell_len, cells))
        width -= widest + len(GAP) * bool(laid_out)
        if width < 0 and at >= keep:
            break
        left = any(isinstance(value, str) for value in values)
        pads = [" " * (widest - cell_len(cell)) for cell in cells]
        laid_out.append([c + pad if left else pad + c for c, pad in zip(cells, pads, strict=True)])
    for line in zip(*laid_out, strict=True):
        yield GAP.join(line).rstrip()


def column_texts(values: Sequence[Any]) -> list[str]:
    """Give a column's numbers the same decimals, which suit a typical one."""
    sizes = sorted(abs(v) for v in values if isinstance(v, float) and 0 < abs(v) < math.inf)
    typical = sizes[len(sizes) // 2] if sizes else 1.0
    decimals = next(count for least, count in DECIMALS if typical >= least)

    def text(value: Any) -> str:
        if not isinstance(value, float):
            return "-" if value is None else str(value)
        if abs(value) >= 1e12 or (value and typical < 1e-5):
            return f"{value:.3e}"
        return f"{value:z.{decimals}f}"

    return [text(value) for value in values]
