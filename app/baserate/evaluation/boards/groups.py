"""A board for each value of a tag."""

from typing import TypeVar

import numpy as np

from baserate.errors import Invalid
from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.selection.season import Season
from baserate.evaluation.selection.state import chosen_events, tag_names
from baserate.model.parameters import BoardParameters, Scope
from baserate.model.results.board import GroupBoard

S = TypeVar("S", bound=Scope)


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
    return GroupBoard(**vars(board(season, in_group(parameters, tag, value))), group=value)


def in_group(scope: S, tag: str, value: str) -> S:
    others = [each for each in scope.tag if each.partition(":")[0] != tag]
    return scope.model_copy(update={"tag": (*others, f"{tag}:{value}")})


def _natural(value: str) -> tuple[float, str]:
    return float(value) if value.removeprefix("-").isdecimal() else np.inf, value
