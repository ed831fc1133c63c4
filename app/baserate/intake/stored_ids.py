"""Matches the ids in a file to stored ids that differ only in padding or Unicode form.

Ids from files are trimmed and NFC-normalized, while ids from JSON are stored as given. Reading a
file under normalized aliases lets it refer to those ids instead of creating duplicates.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from baserate.errors import Conflict
from baserate.files.cells.factors import as_read
from baserate.files.upload import read_upload
from baserate.model.batch import Upload
from baserate.model.events import Event
from baserate.model.import_options import ImportOptions

# Maps a normalized spelling to the stored ids that have it, unless it is a stored id itself.
Aliases = dict[str, list[str]]


def read_with_stored_ids(
    data: bytes, options: ImportOptions, events: Mapping[str, Event], entrants: Collection[str]
) -> Upload:
    """Read a file, and give its events and entrants the ids that they are stored under."""
    event_ids, entrant_ids = _aliases(events), _aliases(entrants)
    known = dict(events)
    for alias, stored in event_ids.items():
        known[alias] = replace(known.pop(stored[0]), id=alias)
    if (own := options.as_entrant) and own in entrants:
        entrant_ids[_alias(own)] = [own]
        options = options.model_copy(update={"as_entrant": _alias(own)})
    upload = read_upload(data, options, known)
    for event in upload.events:
        event.id = _stored(event.id, event_ids, "event")
    for pending in upload.resolutions:
        pending.event = _stored(pending.event, event_ids, "event")
    batch = replace(
        upload.batch,
        entrants=[_stored(name, entrant_ids, "entrant") for name in upload.batch.entrants],
        events=[_stored(name, event_ids, "event") for name in upload.batch.events],
    )
    return replace(upload, batch=batch)


def _alias(stored: str) -> str:
    return as_read(stored) or stored


def _aliases(ids: Collection[str]) -> Aliases:
    aliases: Aliases = {}
    for stored in ids:
        if (alias := _alias(stored)) not in ids:
            aliases.setdefault(alias, []).append(stored)
    return aliases


def _stored(name: str, aliases: Aliases, what: str) -> str:
    first, *others = aliases.get(name, [name])
    if others:
        cause = f"{name!r} may be {first!a} or {others[0]!a}, which a file cannot tell apart"
        raise Conflict.at(what, f"{cause}; post these as JSON")
    return first
