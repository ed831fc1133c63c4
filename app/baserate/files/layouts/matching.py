"""Finds the events that the rows of a file of outcomes are about, by their tags."""

import numpy as np
import polars as pl

from baserate.errors import Invalid
from baserate.files.cells.reader import Reader
from baserate.files.layouts.events import Keys
from baserate.model.event_table import Events
from baserate.model.events import UNRESOLVED
from baserate.scoring.arrays import Ints, stable_order
from baserate.wording import counted, listed, quoted


def match_events(reader: Reader, keys: Keys, known: Events) -> tuple[Events, Ints]:
    """Return the events whose tags agree with a key, in order of key, and each one's key."""
    tags, present = list(reader.layout["match"]), sorted(known.tag_table["name"].unique())
    for tag in tags:
        if tag not in present:
            have = f"the tags are {listed(present)}" if present else "none has any tags"
            raise Invalid.at("match", f"no event has the tag {quoted(tag)}; {have}")
    names = list(map(str, range(len(tags))))
    theirs = pl.DataFrame([known.tag(tag).fill_null("") for tag in tags], names)
    given = pl.DataFrame(list(keys.parts.values()), names)
    tagged = theirs.select(pl.any_horizontal(pl.all() != "")).to_series().to_numpy()
    joined = theirs.join(given.with_row_index("key"), names, "left", maintain_order="left")
    key = np.where(tagged, joined["key"].cast(pl.Int64).fill_null(-1).to_numpy(), -1)

    def shown(values: pl.DataFrame, row: int) -> str:
        return ", ".join(
            f"{tag} {quoted(value)}" for tag, value in zip(tags, values.row(int(row)), strict=True)
        )

    if not len(rows := np.flatnonzero(key >= 0)):
        raise Invalid.at(
            "match",
            f"no row agrees with any event's tags: {reader.locations.row(0)} has "
            f"{shown(given, 0)}, and an event has {shown(theirs, int(tagged.argmax()))}",
        )
    if len(unmatched := np.setdiff1d(np.arange(len(given)), key)):
        reader.note(
            f"Left out {counted(len(unmatched), 'outcome')} that no event's tags agree with, the "
            f"first at {reader.locations.row(int(keys.first[unmatched[0]]))} "
            f"({shown(given, unmatched[0])})."
        )
    if len(still_open := known.ids.filter(tagged & (key < 0) & (known["status"] == UNRESOLVED))):
        count = counted(len(still_open), "unresolved event")
        reader.note(f"No row is about {count}: {listed(still_open, 3)}.")
    rows = rows[stable_order(key[rows])]
    numbers = {"definition": known["definition"][rows]}
    return Events(len(rows), known.definitions, numbers, {"id": known.ids.gather(rows)}), key[rows]
