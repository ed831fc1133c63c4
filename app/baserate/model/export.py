"""The entries of an export. docs/export-format.md describes each field."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, TypeAdapter, field_validator
from pydantic_core import to_json

from baserate.model.batch import Batch
from baserate.model.events import Action, Status
from baserate.model.fields import Id, Slug, Strict, Text, Time
from baserate.model.history import Signed
from baserate.model.requests import (
    AnyOutcome,
    AnyTime,
    NewEntrant,
    NewEvent,
    NewSeries,
    TournamentChange,
)
from baserate.model.results.board import Board
from baserate.scoring.arrays import Bools, Floats, Ints

FORMAT, VERSION = "baserate-export", 3

# The members of the zip archive.
MANIFEST = "manifest.json"
ENTRANTS = "entrants.jsonl"
EVENTS = "events.jsonl"
FORECASTS = "forecasts.parquet"
RESOLUTIONS = "resolutions.jsonl"
STANDINGS = "standings.jsonl"
SERIES = "series.jsonl"
OBSERVATIONS = "observations.parquet"

_BOARD = TypeAdapter(Board)
_COVERAGE = re.compile(r"coverage_[0-9.e-]+")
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
    series: Id | None = None
    time: AnyTime | None = None
    origin: AnyTime | None = None


class ExportedSeries(NewSeries):
    tags: dict[Text, Text] | None = None
    created_at: Time


@dataclass(frozen=True)
class ExportedObservations:
    """`series` is a position in `ids`. `time` is a whole number where it is `numbered`."""

    ids: Sequence[str]
    series: Ints
    time: Ints
    numbered: Bools
    value: Floats
    signed: Signed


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
        checked = board
        if isinstance(rows, list):
            checked = board | {"rows": list(map(_without_coverages, board["rows"]))}
        text = to_json(checked, inf_nan_mode="constants")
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
    series: Sequence[ExportedSeries] = ()
    observations: ExportedObservations | None = None


def location_in(member: str, index: int) -> str:
    """Return an entry's location for an error message. A JSON pointer may be appended."""
    return f"{member}, line {index + 1}"


def _require_finite(value: Any) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError('a number must be finite; an infinite score is the text "Infinity"')
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _require_finite(item)


def _without_coverages(row: Any) -> Any:
    """Leave out the coverages of a row, whose names depend on the events' levels."""
    if not isinstance(row, dict):
        return row
    return {
        name: value
        for name, value in row.items()
        if not (_COVERAGE.fullmatch(name) and isinstance(value, float | None))
    }


def _with_infinities(row: Any) -> Any:
    if not isinstance(row, dict):
        return row
    return row | {
        name: float(value)
        for name, value in row.items()
        if value in ("Infinity", "-Infinity") and name not in _TEXT_IN_A_ROW
    }
