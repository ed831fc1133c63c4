"""Events' tags: their own, and those that an event of a series takes from it."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from baserate.model.event_table import Events, gathered
from baserate.model.series import Catalogue
from baserate.scoring.arrays import Bools
from baserate.scoring.keys import ranked


def tag_column(events: Events, catalogue: Catalogue, name: str) -> pl.Series:
    """Return each event's value of a tag, or null. Its own wins over that of its series."""
    own, linked = events.tag(name), events.has("series")
    if not linked.any():
        return own
    distinct, which = ranked(events["horizon" if name == "horizon" else "series"])
    if name == "horizon":
        values: list[str | None] = list(map(str, distinct.tolist()))
    else:
        series = map(catalogue.by_key.get, distinct.tolist())
        values = [
            None if each is None else each.id if name == "series" else each.tags.get(name)
            for each in series
        ]
    return own.fill_null(gathered(pl.Series(values, dtype=pl.String), np.where(linked, which, -1)))


def tag_names(events: Events, catalogue: Catalogue) -> list[str]:
    """Return the names of all the tags that these events have, in alphabetical order."""
    own = events.tag_table["name"].unique().to_list()
    return sorted({*own, *series_tag_names(events, catalogue)})


def has_tags(events: Events, catalogue: Catalogue, tags: Iterable[str]) -> Bools:
    """Mark the events with these `key:value` tags. Values of the same key are alternatives."""
    wanted: dict[str, list[str]] = {}
    for tag in tags:
        name, _, value = tag.partition(":")
        wanted.setdefault(name, []).append(value)
    passes = np.ones(len(events), dtype=bool)
    for name, values in wanted.items():
        if passes.any():
            passes &= tag_column(events, catalogue, name).is_in(values).fill_null(False).to_numpy()
    return passes


def with_series_tags(events: Events, catalogue: Catalogue) -> Events:
    """Make the tags that events take from their series their own."""
    added = {
        name: tag_column(events, catalogue, name).set(events.tag(name).is_not_null(), None)
        for name in series_tag_names(events, catalogue)
    }
    return events.tagged(added)


def series_tag_names(events: Events, catalogue: Catalogue) -> list[str]:
    keys = np.unique_values(events["series"][events.has("series")]).tolist()
    own = {name for key in keys for name in catalogue[key].tags}
    return ["series", "horizon", *sorted(own)] if keys else []
