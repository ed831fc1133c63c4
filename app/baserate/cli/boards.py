"""A leaderboard for a person to read, whether it was computed here or by a service."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from baserate.cli.messages import with_flags
from baserate.cli.output import write_line, write_table
from baserate.model.fields import Id, Strict
from baserate.model.wording import counted, verdict_words

# In order of importance, since a narrow terminal loses the last ones.
COLUMNS = (
    *("rank", "entrant", "score", "mean", "answered", "backdated", "skill", "verdict", "ranks"),
    *("mcb", "dsc", "auc", "coverage_50", "coverage_90", "coverage_95"),
    *("dispersion", "overprediction", "underprediction"),
)
MOST_NAMED = 3


class Selection(Strict):
    by: Id | None = Field(None, description="A board for each value of this tag.")
    limit: int | None = Field(None, ge=1, description="The most rows, besides base-rate's.")
    offset: int = Field(0, ge=0, description="How many rows to pass over.")


def write_boards(boards: Sequence[Mapping[str, Any]], by: str | None) -> None:
    if not boards:
        write_line(f"No resolved event has the tag {by}.")
    for at, board in enumerate(boards):
        if at:
            write_line()
        _write_board(board, f", {by} {board['group']}" if by else "")


def _write_board(board: Mapping[str, Any], group: str) -> None:
    events = counted(board["events"], "event")
    write_line(f"{board['tournament']}{group}: {board['rule']} on {events}; lower is better")
    write_line(f"Ranking: {board['ranking']}. Skill and verdict: against {board['reference']}.")
    write_line()
    rows = [_shown(row) for row in board["rows"]]
    repeated = all(row["score"] == row["mean"] for row in rows)
    write_table(rows, [name for name in COLUMNS if name != "mean" or not repeated])
    if notes := _notes(board):
        write_line()
    for note in notes:
        write_line(with_flags(note))


def _shown(row: Mapping[str, Any]) -> dict[str, Any]:
    shown = dict(row)
    for name in row.keys() - {"entrant", "name"}:
        if row[name] in ("Infinity", "-Infinity"):
            shown[name] = float(row[name])
    shown["verdict"] = verdict_words(row["verdict"], row["proven"])
    shown["backdated"] = row["backdated"] or None
    shown["ranks"] = row["rank_low"] and f"{row['rank_low']}-{row['rank_high']}"
    return shown


def _notes(board: Mapping[str, Any]) -> list[str]:
    notes, entrants = list(board["notes"]), dict[str, list[str]]()
    if len(board["rows"]) < board["total"]:
        notes.append(f"Showing {len(board['rows']):,} of {counted(board['total'], 'row')}.")
    if left := [f"{count:,} {why}" for why, count in board["left_out"].items() if count]:
        notes.append(f"Events left out: {', '.join(left)}.")
    for row in board["rows"]:
        if row["note"]:
            entrants.setdefault(row["note"], []).append(row["entrant"])
    for note, names in entrants.items():
        more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
        notes.append(f"For {', '.join(names[:MOST_NAMED])}{more}: {note}")
    return notes
