"""Finds the forecasts in a batch that repeat each other or a stored forecast."""

from dataclasses import replace

import numpy as np

from baserate.errors import Cause, Conflict
from baserate.intake.forecasts import Validator
from baserate.model.history import History
from baserate.model.import_options import ImportOptions
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, Ints, bounds_of, opens_run, stable_order
from baserate.scoring.forecasts import Form


def drop_repeats(
    validator: Validator, arriving: History, stored: History, imported: ImportOptions | None = None
) -> int:
    """Clear repeats from `validator.good` and return their number. Reject rows that contradict.

    `arriving` has a row for each row of the batch. Forecasts are compared within a slot. For a live
    submission, a slot is an entrant and an event. For an import, it is an entrant, an event and a
    `made_at`, and a missing time counts as one more time.
    """
    live = imported is None
    withdrawn = arriving.forecasts.form == Form.WITHDRAWAL.value
    nothing = "there is no forecast to withdraw"
    if not len(stored) and _all_distinct(arriving):
        validator.reject(withdrawn, "forecast", lambda _: nothing, Conflict)
        return 0

    rows = np.flatnonzero(validator.good)
    both = History.join([stored, arriving[rows]])
    origin = np.concatenate([np.full(len(stored), -1), rows])
    time = np.where(origin >= 0, np.iinfo(np.int64).max, both.made_at) if live else both.made_at
    order = stable_order(both.event, both.entrant, time)
    both, origin = both[order], origin[order]
    first = opens_run(both.event, both.entrant, *([] if live else [both.made_at]))
    slot, bounds, new = np.cumsum(first) - 1, bounds_of(first), origin >= 0

    after = np.flatnonzero(new & ~first)
    repeat = np.zeros(len(both), dtype=bool)
    repeat[after] = both.forecasts[after].equals(both.forecasts[after - 1])
    changes = after[~repeat[after]]
    if imported:
        timed = both.made_at[changes] != UNTIMED
        # If a slot's last new row equals its last stored row, the file was imported before.
        again = changes[timed & ~new[bounds[slot[changes]]]]
        held = bounds[:-1] + np.bincount(slot[~new], minlength=len(bounds) - 1) - 1
        same = both.forecasts[held[slot[again]]].equals(both.forecasts[bounds[slot[again] + 1] - 1])
        repeat |= new & _in_slots(slot, again[same])
        # A timed row replaces a stored one, but replaces a row of its own file only if asked to.
        changes = changes[~timed | (new[changes - 1] & (imported.repeats != "last"))]

    clashes = changes[new[changes - 1]]
    rival = dict(zip(origin[clashes].tolist(), origin[clashes - 1].tolist(), strict=True))
    location = validator.batch.location
    twice = Cause("contradiction", "the same entrant has another forecast on this event")

    def clash(row: int) -> Cause:
        timed = not live and arriving.made_at[row] != UNTIMED
        advice = "they have the same time, and {repeats:last} keeps the later row" if timed else ""
        return replace(twice, advice=advice, other=location(rival[row], "forecast"))

    validator.reject(origin[clashes], "forecast", clash)
    validator.reject(origin[new & _in_slots(slot, clashes)], "forecast", lambda _: twice)
    if imported and imported.reason is None:
        text = "this changes a stored forecast that has no time"
        cause = Cause("needs_reason", text, "give {reason}, or {made_at}")
        changed = origin[new & _in_slots(slot, changes)]
        validator.reject(changed, "forecast", lambda _: cause, Conflict)
    alone = np.flatnonzero(new & first & withdrawn[origin])
    validator.reject(origin[new & _in_slots(slot, alone)], "forecast", lambda _: nothing, Conflict)

    repeats = origin[repeat]
    count = int(validator.good[repeats].sum())
    validator.good[repeats] = False
    return count


def _all_distinct(history: History) -> bool:
    if len(history) < 2:
        return True
    pairs = history.event * (int(history.entrant.max()) + 1)
    pairs += history.entrant
    if (size := int(pairs.max()) + 1) > 32 * len(pairs):
        return bool(opens_run(np.sort(pairs)).all())
    seen = np.zeros(size, dtype=bool)
    seen[pairs] = True
    return bool(np.count_nonzero(seen) == len(pairs))


def _in_slots(slot: Ints, rows: Ints) -> Bools:
    """Mark every row of the slots that these rows are in."""
    return np.isin(slot, slot[rows], kind="table") if len(rows) else np.zeros(len(slot), dtype=bool)
