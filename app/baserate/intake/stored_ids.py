"""Matches the ids in a file to stored ids that differ only in padding or Unicode form.

Ids from files are trimmed and NFC-normalized, while ids from JSON are stored as given. Reading a
file under normalized aliases lets it refer to those ids instead of creating duplicates.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import polars as pl

from baserate.errors import Conflict
from baserate.files.cells.factors import as_read
from baserate.files.upload import read_upload
from baserate.model.batch import Upload
from baserate.model.event_table import Events
from baserate.model.import_options import ImportOptions

# Maps a normalized spelling to the stored ids that have it, unless it is a stored id itself.
Aliases = dict[str, list[str]]


def read_with_stored_ids(
    data: bytes, options: ImportOptions, events: Callable[[], Events], entrants: Collection[str]
) -> Upload:
    """Read a file, and give its events and entrants the ids that they are stored under.

    `events` fetches the tournament's, which a file of series does without.
    """
    event_ids, entrant_ids = Aliases(), _aliases(pl.Series(list(entrants), dtype=pl.String))

    def known() -> Events:
        stored = events()
        event_ids.update(_aliases(stored.ids))
        return _renamed(stored, {ids[0]: alias for alias, ids in event_ids.items()})

    if (own := options.as_entrant) and own in entrants:
        entrant_ids[alias := as_read(own) or own] = [own]
        options = options.model_copy(update={"as_entrant": alias})
    upload = read_upload(data, options, known)
    named = upload.events.ids.filter(upload.events.ids.is_in(list(event_ids)))
    stated = _renamed(upload.events, {name: _stored(name, event_ids, "event") for name in named})
    authors = [_stored(name, entrant_ids, "entrant") for name in upload.batch.entrants]
    return replace(
        upload, events=stated, batch=replace(upload.batch, entrants=authors, events=stated.ids)
    )


def _renamed(events: Events, ids: Mapping[str, str]) -> Events:
    return events.changed(id=events.ids.replace(ids)) if ids else events


def _aliases(ids: pl.Series) -> Aliases:
    aliases: Aliases = {}
    read = ids.str.strip_chars().str.normalize("NFC")
    if (odd := (read != ids) & (read != "")).any():
        odd &= ~read.is_in(ids.implode())
    for alias, stored in zip(read.filter(odd), ids.filter(odd), strict=True):
        aliases.setdefault(alias, []).append(stored)
    return aliases


def _stored(name: str, aliases: Aliases, what: str) -> str:
    first, *others = aliases.get(name, [name])
    if others:
        cause = f"{name!r} may be {first!a} or {others[0]!a}, which a file cannot tell apart"
        raise Conflict.at(what, f"{cause}; post these as JSON")
    return first
