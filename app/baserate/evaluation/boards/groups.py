"""A board for each value of a tag."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from baserate.errors import Invalid
from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.ranking.ranks import reference_of
from baserate.evaluation.selection.parts import parts
from baserate.evaluation.selection.season import Season
from baserate.evaluation.selection.state import State, chosen_events, tag_names
from baserate.model.parameters import BoardParameters, Scope
from baserate.model.results.board import GroupBoard

S = TypeVar("S", bound=Scope)


def tag_values(state: State, parameters: Scope, tag: str) -> dict[str, list[int]]:
    """Return the chosen events' keys by their value of a tag: numbers by size, and then text."""
    events, groups = state.snapshot.events, defaultdict(list)
    chosen = np.flatnonzero(chosen_events(state, parameters)).tolist()
    for key in chosen:
        if tag in events[key].tags:
            groups[events[key].tags[tag]].append(key)
    if chosen and not groups:
        known = tag_names(events[key] for key in chosen)
        raise Invalid.at("by", f"no resolved event has the tag {tag!r}; their tags are: {known}")
    return {value: groups[value] for value in sorted(groups, key=_natural)}


def group_boards(
    season: Season, parameters: BoardParameters, tag: str, start: int = 0
) -> Iterator[GroupBoard]:
    """Yield the board that `tag=` gives for each value, from the `start`-th on."""
    groups = list(tag_values(season.state, parameters, tag).items())[start:]
    snapshot = season.state.snapshot
    reference = snapshot.entrant_key(reference_of(snapshot.tournament, parameters))
    keys = [np.array(keys) for _, keys in groups]
    seasons = parts(season, keys, [] if reference is None else [reference])
    unfiltered = parameters.model_copy(update={"tag": ()})
    for (value, _), part in zip(groups, seasons, strict=True):
        yield GroupBoard(**vars(board(part, unfiltered)), group=value)


def in_group(scope: S, tag: str, value: str) -> S:
    others = [each for each in scope.tag if each.partition(":")[0] != tag]
    return scope.model_copy(update={"tag": (*others, f"{tag}:{value}")})


def _natural(value: str) -> tuple[float, str]:
    return float(value) if value.removeprefix("-").isdecimal() else np.inf, value
