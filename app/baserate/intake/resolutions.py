"""What a resolution may do to an event, whether it came as JSON or in a file."""

from typing import NamedTuple

import numpy as np

from baserate.errors import BaserateError, Cause, Conflict, Invalid, Location, ProblemList
from baserate.model.event_table import Events
from baserate.model.events import RESOLVED, UNRESOLVED, Event, Outcome
from baserate.model.history import Signed
from baserate.model.parameters import Timing
from baserate.model.requests import needs_reason
from baserate.model.resolutions import PendingResolutions, Resolutions
from baserate.model.times import UNTIMED, to_text
from baserate.scoring.arrays import Bools, Floats, Ints, constant


def outcome_number(event: Event, outcome: Outcome | None, location: Location) -> float:
    """Return an outcome as it is stored, or refuse one that the event cannot have."""
    if event.kind == "binary":
        if outcome in (0, 1) and not isinstance(outcome, str):
            return float(outcome or 0)
        wanted = "true, false, 1 or 0"
    elif event.kind == "categorical":
        if outcome in event.categories:
            return float(event.labels.index(str(outcome)))
        wanted = f"one of the categories {', '.join(event.categories[:20])}"
    elif isinstance(outcome, float):
        return outcome
    else:
        wanted = "a number"
    text = f"a {event.kind} event's outcome is {wanted}, not {_spelt(outcome)}"
    raise Invalid.at(location, Cause("bad_outcome", text))


def early_problem(event: Event, resolved_at: int, timing: Timing) -> Cause | None:
    """Say why `resolved_at` is too early for this event, or return None if it is not."""
    if timing == "last" and event.closes_at is not None and resolved_at < event.closes_at:
        return Cause(
            "resolves_early",
            f"{event.id!r} would resolve before its closes_at, {to_text(event.closes_at)}, and "
            "under the timing last that rewards saying 99% until the last hour",
            "set the tournament's timing to time_averaged, or give the event an earlier closes_at",
        )
    if event.opens_at is not None and resolved_at <= event.opens_at:
        text = f"{event.id!r} would resolve before its opens_at, {to_text(event.opens_at)}"
        return Cause("resolves_early", text)
    return None


def too_early(events: Events, resolved_at: Ints, timing: Timing) -> Bools:
    """Mark the events that have an `early_problem` with these times."""
    unclosed = events.has("closes_at") & (resolved_at < events["closes_at"]) & (timing == "last")
    early: Bools = unclosed | (resolved_at <= events["opens_at"])
    return early


class Applied(NamedTuple):
    """The `events` afterwards, the rows that are `changed`, and how many asked for no change."""

    events: Events
    changed: Ints
    resolutions: Resolutions
    unchanged: int


def apply_resolutions(
    asked: PendingResolutions,
    events: Events,
    problems: ProblemList,
    *,
    timing: Timing,
    now: int,
    author: str,
) -> Applied:
    """Change the events as asked. Of several for one event, the first good one counts."""
    if not len(asked):
        return Applied(events, asked.event, Resolutions.of([]), 0)
    needed = {"status", "outcome", "resolved_at", "opens_at", "closes_at"} & events.numbers.keys()
    before = Events(len(asked), numbers={name: events[name][asked.event] for name in needed})
    given = asked.resolved_at != UNTIMED
    resolved_at = np.where(
        given, asked.resolved_at, np.where(before.has("resolved_at"), before["resolved_at"], now)
    )
    same = _alike(asked, resolved_at, before["status"], before["outcome"], before["resolved_at"])
    settled, future = before["status"] != UNRESOLVED, given & (resolved_at > now)
    unexplained = np.array([not reason for reason in asked.reasons])[asked.reason]
    refused = np.where(settled, unexplained, asked.action == UNRESOLVED)
    refused |= (asked.action == RESOLVED) & too_early(before, resolved_at, timing)
    bad = future | (refused & ~same)

    rows, first = np.arange(len(asked)), np.full(len(events), len(asked))
    np.minimum.at(first, asked.event[~bad], rows[~bad])
    first = first[asked.event]
    if (later := (first < rows) & ~future).any():
        at = np.minimum(first, rows)
        resolved_at = np.where(later & ~given, resolved_at[at], resolved_at)
        agrees = _alike(asked, resolved_at, asked.action[at], asked.outcome[at], resolved_at[at])
        same, bad = np.where(later, agrees, same), np.where(later, ~agrees, bad)

    def refusal(row: int) -> BaserateError:
        event, location = events.one(int(asked.event[row])), asked.location(row)
        if future[row]:
            return Invalid.at(_at(location, "resolved_at"), "resolved_at must not be in the future")
        if later[row]:
            text = f"the event {event.id!r} is also resolved, differently"
            cause = Cause("contradiction", text, other=asked.location(int(first[row])))
            return Invalid.at(_at(location, "event"), cause)
        if settled[row] and unexplained[row]:
            outcome = event.show(event.outcome)
            was = "annulled" if outcome is None else f"resolved as {_spelt(outcome)}"
            cause = needs_reason(f"{event.id!r} is already {was}: changing its resolution")
            return Conflict.at(_at(location, "reason"), cause)
        if asked.action[row] == UNRESOLVED:
            return Conflict.at(_at(location, "reopen"), f"{event.id!r} is not resolved")
        early = early_problem(event, int(resolved_at[row]), timing)
        return Conflict.at(_at(location, "resolved_at"), early or "")

    problems.refuse(np.flatnonzero(bad).tolist(), refusal)
    made = ~bad & ~same
    new = slice(None) if made.all() else np.flatnonzero(made)
    changed, columns = asked.event[new], {}
    state = {
        "status": asked.action[new],
        "outcome": asked.outcome[new],
        "resolved_at": resolved_at[new],
    }
    for name, values in state.items():
        columns[name] = events[name].copy()
        columns[name][changed] = values
    signed = Signed(
        constant(now, len(changed)), asked.reason[new], [(author, why) for why in asked.reasons]
    )
    action, outcome, times = state.values()
    record = Resolutions(events["key"][changed], action, outcome, times, signed)
    return Applied(events.changed(**columns), changed, record, int((same & ~bad).sum()))


def _alike(
    asked: PendingResolutions, resolved_at: Ints, status: Ints, outcome: Floats, held_at: Ints
) -> Bools:
    """Mark the resolutions that would leave an event in this state as it is."""
    alike: Bools = (asked.action == status) & (resolved_at == held_at)
    same: Bools = alike & ((asked.outcome == outcome) | (status != RESOLVED))
    return same


def _spelt(outcome: Outcome | None) -> str:
    return str(outcome).lower() if isinstance(outcome, bool) else repr(outcome)


def _at(location: Location, name: str) -> Location:
    """Append the field's name to a JSON pointer. A table's location is returned unchanged."""
    return f"{location}/{name}" if isinstance(location, str) else location
