"""Checks that a record has the data that a report needs, and notes for when it does not."""

from baserate.evaluation.scores.record import Record
from baserate.scoring.arrays import Floats

# With fewer observations than this, there is no diagnosis and no advice on recalibration.
MIN_DIAGNOSED = 30
# A stretch of a series holds many loosely related events, so fewer do, if they hold that many.
MIN_STRETCHES = 5


def too_few_note(what: str, needed: int, observations: int) -> str:
    return (
        f"{what} needs {needed:,} observations, a cluster counting as one, "
        f"and has {observations:,}."
    )


def timing_notes(record: Record, who_uses: str) -> list[str]:
    note = f"a score reflects every revision, but {who_uses} the forecasts that stood last"
    return [f"Under time_averaged {note}."] if record.time_averaged else []


def binary_part(record: Record, report: str) -> tuple[Record, Floats, list[str]]:
    """Return the record of the binary events, its probabilities, and notes on what is left out."""
    binary, notes = record[record.is_binary], timing_notes(record, f"{report} uses")
    if not len(binary):
        notes = [f"There is no scored forecast on a binary event, and {report} needs some."]
    elif len(binary) < len(record):
        notes.insert(0, f"Events that are not binary are left out: {len(record) - len(binary):,}.")
    return binary, binary.pairs.map(lambda block: block.numbers[:, 0]), notes
