"""Reads a hub event's output type and target date from its id and tags."""

from contextlib import suppress
from datetime import UTC, datetime

from baserate.model.events import Event
from baserate.model.times import DAY, to_micros

# The ranking that hubs publish.
HUB_RANKING = "pairwise"


def output_type(event: Event) -> str | None:
    """Return the output type of an event that `import-hub` made, which ends its id."""
    name = event.tags.get("output_type")
    return name if name and event.id.endswith(f"|{name}") else None


def target_end(event: Event) -> int | None:
    """Return the end of the day that an event is about, if it has one of the hubs' tags for it."""
    if text := event.tags.get("target_end_date") or event.tags.get("target_date"):
        with suppress(ValueError):
            day = datetime.fromisoformat(text)
            return to_micros(day.replace(tzinfo=day.tzinfo or UTC)) + DAY
    return None
