"""The entries of an export. docs/export-format.md describes each field."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, TypeAdapter, field_validator
from pydantic_core import to_json

from baserate.model.batch import Batch
from baserate.model.events import Action, Status
from baserate.model.fields import Id, Slug, Strict, Text, Time
from baserate.model.history import Signed
from baserate.model.requests import AnyOutcome, NewEntrant, NewEvent, TournamentChange
from baserate.model.results.board import Board

FORMAT, VERSION = "baserate-export", 2

# The members of the zip archive.
MANIFEST = "manifest.json"
ENTRANTS = "entrants.jsonl"
EVENTS = "events.jsonl"
FORECASTS = "forecasts.parquet"
RESOLUTIONS = "resolutions.jsonl"
STANDINGS = "standings.jsonl"

_BOARD = TypeAdapter(Board)
_TEXT_IN_A_ROW = ("entrant", "name", "note")


class ExportedTournament(TournamentChange):
    id: Slug
    created_at: Time
    first_rule: Literal["brier", "wis", "crps", "absolute_error", "squared_error"] | None
    revision: Annotated[int, Field(strict=True, ge=0, le=2**53)]


class Manifest(Strict):
    format: str
    version: Annotated[int, Field(strict=True)]
    tournament: ExportedTournament


class ExportedEntrant(NewEntrant):
    created_at: Time


class ExportedEvent(NewEvent):
    # An import names tags after a file's columns, however many and whatever they are called.
    tags: dict[Text, Text] | None = None
    created_at: Time
    status: Status
    outcome: AnyOutcome | None = None
    resolved_at: Time | None = None


class ExportedResolution(Strict):
    event: Id
    action: Action
    outcome: AnyOutcome | None = None
    resolved_at: Time
    received_at: Time
    author: Id
    reason: Text | None = None


class ExportedStandings(Strict):
    """`board` is the leaderboard's reply, with its infinite scores as numbers."""

    id: Id
    created_at: Time
    author: Id
    parameters: dict[Id, JsonValue]
    board: dict[str, Any]

    @field_validator("parameters")
    @classmethod
    def _is_json(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        _require_finite(parameters)
        to_json(parameters)  # It refuses a lone surrogate.
        return parameters

    @field_validator("board")
    @classmethod
    def _is_a_board(cls, board: dict[str, Any]) -> dict[str, Any]:
        _require_finite(board)
        if isinstance(rows := board.get("rows"), list):
            board = board | {"rows": [_with_infinities(row) for row in rows]}
        text = to_json(board, inf_nan_mode="constants")
        _BOARD.validate_json(text, strict=True, extra="forbid")
        return board


@dataclass(frozen=True)
class Export:
    """An export as it was read: well-formed, but not yet checked for consistency."""

    version: int
    tournament: ExportedTournament
    entrants: Sequence[ExportedEntrant]
    events: Sequence[ExportedEvent]
    batch: Batch
    signed: Signed
    resolutions: Sequence[ExportedResolution]
    standings: Sequence[ExportedStandings]


def location_in(member: str, index: int) -> str:
    """Return an entry's location for an error message. A JSON pointer may be appended."""
    return f"{member}, line {index + 1}"


def _require_finite(value: Any) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError('a number must be finite; an infinite score is the text "Infinity"')
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _require_finite(item)


def _with_infinities(row: Any) -> Any:
    if not isinstance(row, dict):
        return row
    return row | {
        name: float(value)
        for name, value in row.items()
        if value in ("Infinity", "-Infinity") and name not in _TEXT_IN_A_ROW
    }
