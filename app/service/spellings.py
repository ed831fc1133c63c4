"""A file's ids are trimmed and their accents composed. Ids that came as JSON are kept as given.

So that a file can name those too, rather than make their twins, it is read under aliases.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from unicodedata import normalize

from app.files.upload import read_upload
from app.model.batch import Upload
from app.model.events import Event
from app.model.import_options import ImportOptions


def read_with_stored_ids(
    data: bytes, options: ImportOptions, events: Mapping[str, Event], entrants: Collection[str]
) -> Upload:
    """Read a file, and give its events and entrants the ids that they are stored under."""
    event_ids, entrant_ids = _aliases(events), _aliases(entrants)
    known = dict(events)
    for alias, stored in event_ids.items():
        known[alias] = replace(known.pop(stored), id=alias)
    upload = read_upload(data, options, known)
    for event in upload.events:
        event.id = event_ids.get(event.id, event.id)
    for ruling in upload.rulings:
        ruling.event = event_ids.get(ruling.event, ruling.event)
    batch = replace(
        upload.batch,
        entrants=[entrant_ids.get(name, name) for name in upload.batch.entrants],
        events=[event_ids.get(name, name) for name in upload.batch.events],
    )
    return replace(upload, batch=batch)


def _aliases(ids: Collection[str]) -> dict[str, str]:
    """Map how a file would spell an id to the id, unless another is spelt exactly so."""
    as_read = {normalize("NFC", each.strip()): each for each in ids}
    return {alias: each for alias, each in as_read.items() if alias and alias not in ids}
