"""What a resolution may do to an event, whether it came as JSON or in a file."""

from collections.abc import Mapping, Sequence

from baserate.errors import BaserateError, Cause, Conflict, Invalid, Location, ProblemList
from baserate.model.events import Event, Outcome, PendingResolution, Resolution, Status
from baserate.model.parameters import Timing
from baserate.model.requests import needs_reason, no_event
from baserate.model.times import to_text

STATUS: dict[str, Status] = {"resolve": "resolved", "annul": "annulled", "reopen": "unresolved"}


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


def apply_resolutions(
    asked: Sequence[PendingResolution],
    events: Mapping[str, Event],
    problems: ProblemList,
    *,
    timing: Timing,
    now: int,
    author: str,
) -> tuple[list[Resolution], int]:
    """Change the events as asked. Return the new resolutions, and how many changed nothing."""
    resolutions, unchanged = [], 0
    seen: dict[str, PendingResolution] = {}
    for pending in asked:
        try:
            event = events.get(pending.event)
            if event is None:
                raise Invalid.at(_at(pending, "event"), no_event(pending.event))
            resolution = _resolution(pending, event, now, author)
            status = STATUS[pending.action]
            state = (status, resolution.outcome, resolution.resolved_at)
            if state == (event.status, event.outcome, event.resolved_at):
                seen.setdefault(event.id, pending)
                unchanged += 1
                continue
            if earlier := seen.get(event.id):
                text = f"the event {event.id!r} is also resolved, differently"
                cause = Cause("contradiction", text, other=earlier.location)
                raise Invalid.at(_at(pending, "event"), cause)
            _check_change(pending, event, resolution, timing)
        except BaserateError as error:
            problems.include(error)
            continue
        event.status, event.outcome, event.resolved_at = state
        seen[event.id] = pending
        resolutions.append(resolution)
    return resolutions, unchanged


def _resolution(pending: PendingResolution, event: Event, now: int, author: str) -> Resolution:
    outcome = None
    if pending.action == "resolve":
        outcome = outcome_number(event, pending.outcome, _at(pending, "outcome"))
    resolved_at = event.resolved_at if pending.resolved_at is None else pending.resolved_at
    if resolved_at is None:
        resolved_at = now
    elif pending.resolved_at is not None and resolved_at > now:
        raise Invalid.at(_at(pending, "resolved_at"), "resolved_at must not be in the future")
    return Resolution(event.key, pending.action, outcome, resolved_at, now, author, pending.reason)


def _check_change(
    pending: PendingResolution, event: Event, resolution: Resolution, timing: Timing
) -> None:
    if event.status == "unresolved":
        if pending.action == "reopen":
            raise Conflict.at(_at(pending, "reopen"), f"{event.id!r} is not resolved")
    elif not pending.reason:
        outcome = event.show(event.outcome)
        was = "annulled" if outcome is None else f"resolved as {_spelt(outcome)}"
        cause = needs_reason(f"{event.id!r} is already {was}: changing its resolution")
        raise Conflict.at(_at(pending, "reason"), cause)
    if pending.action == "resolve" and (
        early := early_problem(event, resolution.resolved_at, timing)
    ):
        raise Conflict.at(_at(pending, "resolved_at"), early)


def _spelt(outcome: Outcome | None) -> str:
    return str(outcome).lower() if isinstance(outcome, bool) else repr(outcome)


def _at(pending: PendingResolution, name: str) -> Location:
    """Append the field's name to a JSON pointer. A table's location is returned unchanged."""
    at = pending.location
    return f"{at}/{name}" if isinstance(at, str) else at
