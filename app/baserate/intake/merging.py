"""Merges what a file states of its events with what is stored of them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from baserate.errors import BaserateError, Conflict, Invalid
from baserate.intake.events import close_problem, definition_problem, doubtful
from baserate.intake.resolutions import early_problem, too_early
from baserate.model.batch import Upload
from baserate.model.event_table import TAG_MARK, TEXTS, Events, gathered
from baserate.model.events import RESOLVED, Definition, Event
from baserate.model.hubs import of_hub
from baserate.model.parameters import Timing
from baserate.scoring.arrays import Bools, Ints, constant, scattered
from baserate.scoring.keys import number_tuples

# What a file may give to a stored event that lacks it.
FILLABLE = ("title", "opens_at", "closes_at", "weight", "scale", "reference_class", "cluster")
_OF_SERIES = ("series", "time", "origin", "horizon")

# Rows that disagree, and the words for each.
Clash = tuple[Bools, Callable[[int], str]]


class Merged(NamedTuple):
    """`events` holds the stored ones and then the new, which have their keys.

    `rows` has the row there of each of the file's events, or −1 for a bad one. `filled` holds the
    rows of stored events that the file adds to.
    """

    events: Events
    rows: Ints
    filled: Ints


def merge_events(
    upload: Upload, stored: Events, timing: Timing, next_key: int, now: int, *, store: bool
) -> Merged:
    """Without `store` the file is only scored, so its events need no `closes_at`."""
    stated, rows = upload.events, stored.find(upload.events.ids)
    known, fresh = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)
    held, added, clashes = _filled_in(stored.take(rows[known]), stated.take(known))
    new = stated.take(rows < 0)

    causes: dict[int, tuple[Callable[[int], str], int, type[BaserateError]]] = {}
    for marks, why in reversed(clashes):
        causes |= {int(known[at]): (why, at, Conflict) for at in np.flatnonzero(marks).tolist()}
    unclosed = ~new.has("closes_at") & (store and timing == "time_averaged")
    early = (held["status"] == RESOLVED) & too_early(held, held["resolved_at"], timing)
    for some, places, odd in (
        (held, known, added & (doubtful(held) | early)),
        (new, fresh, doubtful(new) | unclosed),
    ):
        for at, event in zip(places[odd].tolist(), some.take(odd).objects(), strict=True):
            if cause := _problem(event, timing, needs_close=store and some is new):
                causes.setdefault(at, (partial(_said, cause), 0, Invalid))

    def refusal(at: int) -> BaserateError:
        why, row, error = causes[at]
        return error.at(upload.location(at), f"the event {stated.ids[at]!r}: {why(row)}")

    upload.problems.refuse(sorted(causes), refusal)
    good = np.ones(len(stated), dtype=bool)
    good[list(causes)] = False
    added &= good[known]
    filled, new = rows[known][added], new.take(good[fresh])
    if len(filled):
        source = np.arange(len(stored))
        source[filled] = len(stored) + np.arange(len(filled))
        stored = Events.join([stored, held.take(added)]).take(source)
    new = new.changed(key=next_key + np.arange(len(new)), created_at=constant(now, len(new)))
    rows = np.where(good, rows, -1)
    rows[fresh[good[fresh]]] = len(stored) + np.arange(len(new))
    return Merged(Events.join([stored, new]), rows, filled)


def _said(cause: str, row: int) -> str:
    return cause


def _problem(event: Event, timing: Timing, *, needs_close: bool) -> str | None:
    if cause := definition_problem(event):
        return cause[1]
    if event.status == "resolved" and event.resolved_at is not None:
        early = early_problem(event, event.resolved_at, timing)
        return str(early) if early else None
    return close_problem(event, timing) if needs_close else None


def _filled_in(held: Events, said: Events) -> tuple[Events, Bools, list[Clash]]:
    """Fill stored events' missing fields from the file. Mark those that change, and that clash."""
    added = np.zeros(len(held), dtype=bool)
    if not len(held):
        return held, added, []
    pair, first = number_tuples(held["definition"], said["definition"])
    causes = [
        _redefinition(
            held.definitions[held["definition"][at]], said.definitions[said["definition"][at]]
        )
        for at in first.tolist()
    ]
    clashes: list[Clash] = [
        (np.array(list(map(bool, causes)))[pair], lambda row: causes[pair[row]])
    ]
    for name in (*FILLABLE, *_OF_SERIES):
        if not (given := said.has(name)).any():
            continue
        if name in TEXTS:
            differs = (said.text(name) != held.text(name)).fill_null(False).to_numpy()
        else:
            differs = given & held.has(name) & (said[name] != held[name])
        new = given & ~held.has(name)
        if name == "cluster":  # A hub's clusters are not its organiser's word, but `import-hub`'s.
            new, differs = new | (differs & of_hub(held)), differs & ~of_hub(held)
        cure = "" if name in _OF_SERIES else "; update the event to change that"
        clashes.append((differs, partial(_said, f"it is stored with another {name}{cure}")))
        if new.any():
            added |= new
            if name in TEXTS:
                held = held.changed(
                    **{name: said.text(name).zip_with(pl.Series(new), held.text(name))}
                )
            else:
                held = held.changed(**{name: np.where(new, said[name], held[name])})
    held, tagged, clash = _with_tags(held, said)
    return held, added | tagged, [*clashes, clash]


def _redefinition(held: Definition, said: Definition) -> str:
    if said.kind != held.kind:
        return f"it is {held.kind}, and the file makes it {said.kind}"
    if said.ordered and (not held.ordered or said.categories != held.categories):
        return "its categories are stored in another order, or in none"
    if said.labels != held.labels:
        return "it was stored with other categories while the file was being read; send it again"
    return ""


def _with_tags(held: Events, said: Events) -> tuple[Events, Bools, Clash]:
    both = said.tag_table.join(
        held.tag_table, ["row", "name"], "left", suffix=" held", maintain_order="left"
    )
    differing = both.filter(pl.col("value") != pl.col("value held"))
    new = both.filter(pl.col("value held").is_null()).group_by("row")
    texts = new.agg(tags=(pl.col("name") + TAG_MARK + pl.col("value")).str.join(TAG_MARK))
    at = scattered(texts["row"].to_numpy(), len(held))
    if len(texts):
        joined = pl.concat_str(
            held.text("tags"), gathered(texts["tags"], at), separator=TAG_MARK, ignore_nulls=True
        )
        held = held.changed(tags=pl.select(joined.replace("", None)).to_series())

    def why(row: int) -> str:
        _, name, value, stored = differing.filter(row=row).row(0)
        return f"its tag {name} is stored as {stored!r}, not {value!r}"

    return held, at >= 0, (scattered(differing["row"].to_numpy(), len(held)) >= 0, why)
