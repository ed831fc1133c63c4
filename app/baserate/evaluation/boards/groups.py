"""A board for each value of a tag."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from baserate.errors import Invalid
from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.selection.parts import parts
from baserate.evaluation.selection.season import Season
from baserate.evaluation.selection.state import State, chosen_events
from baserate.model.event_table import encoded
from baserate.model.parameters import BoardParameters, Scope
from baserate.model.results.board import GroupBoard
from baserate.model.tags import tag_column
from baserate.scoring.arrays import Ints, groups

S = TypeVar("S", bound=Scope)


def tag_values(state: State, parameters: Scope, tag: str) -> dict[str, Ints]:
    """Return the chosen events' keys by their value of a tag: numbers by size, and then text."""
    if not len(keys := np.flatnonzero(chosen := chosen_events(state, parameters))):
        return {}
    column = tag_column(state.snapshot.events, state.snapshot.catalogue, tag)
    values, which = encoded(column.gather(state.columns["row"][keys]))
    found = {
        value: keys[rows]
        for value, rows in zip(values, groups(which), strict=True)
        if value is not None
    }
    if not found:
        known = state.tag_names(chosen)
        raise Invalid.at("by", f"no resolved event has the tag {tag!r}; their tags are: {known}")
    return {value: found[value] for value in sorted(found, key=_natural)}


def group_boards(
    season: Season, parameters: BoardParameters, tag: str, start: int = 0
) -> Iterator[GroupBoard]:
    """Yield the board that `tag=` gives for each value, from the `start`-th on."""
    values = list(tag_values(season.state, parameters, tag).items())[start:]
    snapshot = season.state.snapshot
    reference = snapshot.entrant_key(parameters.reference or snapshot.tournament.reference or "")
    seasons = parts(season, [keys for _, keys in values], [] if reference is None else [reference])
    unfiltered = parameters.model_copy(update={"tag": (), "window": None})
    for (value, _), part in zip(values, seasons, strict=True):
        found = replace(board(part, unfiltered), window=parameters.window)
        yield GroupBoard(**vars(found), group=value)


def in_group(scope: S, tag: str, value: str) -> S:
    others = [each for each in scope.tag if each.partition(":")[0] != tag]
    return scope.model_copy(update={"tag": (*others, f"{tag}:{value}")})


def _natural(value: str) -> tuple[float, str]:
    return float(value) if value.removeprefix("-").isdecimal() else np.inf, value
