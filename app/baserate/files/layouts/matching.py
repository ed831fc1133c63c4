"""Finds the events that the rows of a file of outcomes are about, by their tags."""

from collections.abc import Mapping, Sequence

from baserate.errors import Invalid
from baserate.files.cells.reader import Reader
from baserate.files.layouts.events import Keys
from baserate.model.events import Event
from baserate.wording import counted, listed, quoted


def match_events(reader: Reader, keys: Keys, known: Mapping[str, Event]) -> list[list[Event]]:
    """Return, for each key, the events whose tags agree with it."""
    tags = list(reader.layout["match"])
    present = {tag for event in known.values() for tag in event.tags}
    for tag in tags:
        if tag not in present:
            have = f"the tags are {listed(sorted(present))}" if present else "none has any tags"
            raise Invalid.at("match", f"no event has the tag {quoted(tag)}; {have}")
    tagged: dict[tuple[str, ...], list[Event]] = {}
    for event in known.values():
        if any(values := tuple(event.tags.get(tag, "") for tag in tags)):
            tagged.setdefault(values, []).append(event)
    targets = [tagged.get(parts, []) for parts in keys.parts]

    def shown(values: Sequence[str]) -> str:
        return ", ".join(f"{tag} {quoted(value)}" for tag, value in zip(tags, values, strict=True))

    if not any(targets):
        raise Invalid.at(
            "match",
            f"no row agrees with any event's tags: {reader.locations.row(0)} has "
            f"{shown(keys.parts[0])}, and an event has {shown(next(iter(tagged)))}",
        )
    if unmatched := [key for key, events in enumerate(targets) if not events]:
        reader.note(
            f"Left out {counted(len(unmatched), 'outcome')} that no event's tags agree with, the "
            f"first at {reader.locations.row(int(keys.first[unmatched[0]]))} "
            f"({shown(keys.parts[unmatched[0]])})."
        )
    given = set(keys.parts)
    rest = [event for values, events in tagged.items() if values not in given for event in events]
    if still_open := [event.id for event in rest if event.status == "unresolved"]:
        count = counted(len(still_open), "unresolved event")
        reader.note(f"No row is about {count}: {listed(still_open, 3)}.")
    return targets
