"""Reads a hub event's output type and target date from its id and tags."""

from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import polars as pl

from baserate.model.event_table import Events, encoded
from baserate.model.times import DAY, NEVER, to_micros
from baserate.scoring.arrays import Bools, Ints, constant


def of_hub(events: Events) -> Bools:
    """Mark the events that `import-hub` made, whose ids end in their output types."""
    if not events.may_have("output_type"):
        return np.zeros(len(events), dtype=bool)
    ends = pl.lit(events.ids).str.ends_with("|" + pl.lit(events.tag("output_type")))
    return pl.select(ends.fill_null(False)).to_series().to_numpy()


def target_ends(events: Events) -> Ints:
    """Return the end of the day that each event is about, by the hubs' tags for it; else NEVER."""
    if not (events.may_have("target_end_date") or events.may_have("target_date")):
        return constant(NEVER, len(events))
    texts, which = encoded(events.tag("target_end_date").fill_null(events.tag("target_date")))
    return np.array(list(map(_end_of_day, texts)))[which]


def _end_of_day(text: str | None) -> int:
    with suppress(ValueError):
        day = datetime.fromisoformat(text or "")
        return to_micros(day.replace(tzinfo=day.tzinfo or UTC)) + DAY
    return NEVER
