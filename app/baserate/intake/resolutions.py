"""What a resolution may do to an event, whether it came as JSON or in a file."""

from collections.abc import Mapping, Sequence

from baserate.errors import BaserateError, Conflict, Invalid, ProblemList
from baserate.model.events import Event, Outcome, PendingResolution, Resolution, Status
from baserate.model.parameters import Timing
from baserate.model.times import to_text

STATUS: dict[str, Status] = {"resolve": "resolved", "annul": "annulled", "reopen": "unresolved"}


def outcome_number(event: Event, outcome: Outcome | None, location: str) -> float:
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
    raise Invalid.at(location, f"a {event.kind} event's outcome is {wanted}, not {_spelt(outcome)}")


def early_problem(event: Event, resolved_at: int, timing: Timing) -> str | None:
    """Say why an event may not have been resolved at this time, if it may not."""
    if timing == "last" and event.closes_at is not None and resolved_at < event.closes_at:
        return (
            f"{event.id!r} would resolve before its closes_at, {to_text(event.closes_at)}, and "
            "under timing=last that rewards saying 99% until the last hour. Set the tournament's "
            "timing to time_averaged, or give the event an earlier closes_at"
        )
    if event.opens_at is not None and resolved_at <= event.opens_at:
        return f"{event.id!r} would resolve before its opens_at, {to_text(event.opens_at)}"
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
                raise Invalid.at(_at(pending, "event"), f"there is no event {pending.event!r}")
            resolution = _resolution(pending, event, now, author)
            status = STATUS[pending.action]
            state = (status, resolution.outcome, resolution.resolved_at)
            if state == (event.status, event.outcome, event.resolved_at):
                seen.setdefault(event.id, pending)
                unchanged += 1
                continue
            if earlier := seen.get(event.id):
                cause = (
                    f"the event {event.id!r} is also resolved, differently, at {earlier.location}"
                )
                raise Invalid.at(_at(pending, "event"), cause)
            _check_change(pending, event, resolution, timing)
        except BaserateError as refusal:
            problems.report(refusal.problems, lambda problem: problem, type(refusal))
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
        cause = f"{event.id!r} is already {was}: changing its resolution needs a reason"
        raise Conflict.at(_at(pending, "reason"), cause)
    if pending.action == "resolve" and (
        early := early_problem(event, resolution.resolved_at, timing)
    ):
        raise Conflict.at(_at(pending, "resolved_at"), early)


def _spelt(outcome: Outcome | None) -> str:
    return str(outcome).lower() if isinstance(outcome, bool) else repr(outcome)


def _at(pending: PendingResolution, name: str) -> str:
    """A JSON item's place extends to its field; a file's line does not."""
    return f"{pending.location}/{name}" if pending.location[:1] in ("", "/") else pending.location
