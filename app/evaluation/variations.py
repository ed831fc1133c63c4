"""The same board again and again: over time, under each rule, and for each value of a tag."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from app.evaluation.board import board, board_table
from app.evaluation.ranks import places
from app.evaluation.season import Season
from app.evaluation.selection import chosen_events, tag_names
from app.model.board import GroupBoard
from app.model.errors import Invalid
from app.model.fields import BASE_RATE, Score, defined
from app.model.limits import LIMITS
from app.model.parameters import BoardParameters, Scope
from app.model.times import to_datetime
from app.scoring.rules import RULES

# A history ranks afresh at each point, so it has fewer points where that is slow.
HISTORY_CELLS = 10_000_000
HISTORY_ROWS = 50_000
FEWEST_POINTS = 10


@dataclass(frozen=True)
class HistoryRow:
    at: datetime
    entrant: str
    score: Score
    rank: int | None


@dataclass(frozen=True)
class RuleRanks:
    entrant: str
    ranks: dict[str, int | None]


@dataclass(frozen=True)
class Sensitivity:
    rules: list[str]
    rows: list[RuleRanks]


def history(
    season: Season, parameters: BoardParameters, points: int | None, only: Sequence[str] = ()
) -> list[HistoryRow]:
    """Rank on the events resolved so far, at evenly spread resolutions, the last one included.

    Cut-offs give the order of events that were all resolved at one instant, and of those imported
    after their close with no time of resolution.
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
        so_far, at = cells.on(time <= moment), to_datetime(moment)
        placed = places(table, parameters, so_far)
        has_row = (so_far.answered > 0) | (np.arange(cells.rows) >= len(table.keys))
        shown = np.flatnonzero(wanted & has_row)
        shown = shown[np.lexsort((by_name[shown], placed.rank[shown], placed.rank[shown] == 0))]
        scores, ranks = placed.score[shown].tolist(), placed.rank[shown].tolist()
        rows += [
            HistoryRow(at, table.names[row], defined(score), rank or None)
            for row, score, rank in zip(shown.tolist(), scores, ranks, strict=True)
        ]
    return rows


def sensitivity(season: Season, parameters: BoardParameters) -> Sensitivity:
    """Rank under the board's rule, and under every other that scores all the same events."""
    own = board_table(season, parameters)
    if not len(own.cells.events):
        return Sensitivity([], [])
    shapes = [
        season.state.shapes[at] for at in np.unique(season.state.columns["shape"][own.cells.events])
    ]
    ranks: dict[str, dict[str, int]] = {}
    for rule in [own.rule, *(rule for rule in RULES.values() if rule is not own.rule)]:
        table = own
        if rule is not own.rule:
            fits = all(rule.fits(shape, own.options) for shape in shapes)
            if rule.gamed_by or rule.name == "overall" or not fits:
                continue
            changes = {
                "rule": rule.name,
                "floor": parameters.floor if rule.name == "log" else None,
                "interval_level": None,
            }
            table = board_table(season, parameters.model_copy(update=changes))
        if np.array_equal(table.cells.events, own.cells.events):
            placed = places(table, parameters).rank.tolist()
            ranks[rule.name] = dict(zip(table.names, placed, strict=True))
    first = ranks[own.rule.name]
    names = sorted(first, key=lambda name: (first[name] == 0, first[name], name))
    rows = [
        RuleRanks(name, {rule: each.get(name) or None for rule, each in ranks.items()})
        for name in names
    ]
    return Sensitivity(list(ranks), rows)


def tag_values(season: Season, parameters: Scope, tag: str) -> list[str]:
    """Return a tag's values on the chosen events: numbers by size, and then text."""
    events = season.state.snapshot.events
    chosen = [
        events[key] for key in np.flatnonzero(chosen_events(season.state, parameters)).tolist()
    ]
    values = {event.tags[tag] for event in chosen if tag in event.tags}
    if chosen and not values:
        known = tag_names(chosen)
        raise Invalid.at("by", f"no resolved event has the tag {tag!r}; their tags are: {known}")
    return sorted(values, key=_natural)


def group_board(season: Season, parameters: BoardParameters, tag: str, value: str) -> GroupBoard:
    others = [each for each in parameters.tag if each.partition(":")[0] != tag]
    narrowed = parameters.model_copy(update={"tag": (*others, f"{tag}:{value}")})
    return GroupBoard(**vars(board(season, narrowed)), group=value)


def _natural(value: str) -> tuple[float, str]:
    return float(value) if value.removeprefix("-").isdecimal() else np.inf, value
