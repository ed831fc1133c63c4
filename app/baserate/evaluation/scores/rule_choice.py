"""Which rule scores a board, which events it fits, and the notes on what it cannot score."""

from collections.abc import Collection
from heapq import nsmallest
from typing import NamedTuple

import numpy as np

from baserate.errors import Cause, Invalid
from baserate.evaluation.selection.season import Season
from baserate.evaluation.selection.state import State
from baserate.evaluation.selection.timing import Spans
from baserate.model.default_rule import default_rule
from baserate.model.parameters import Scope
from baserate.model.times import NEVER
from baserate.scoring.arrays import Bools
from baserate.scoring.rules import RULE_OPTIONS, RULES, Options, Rule

MOST_NAMED = 5
NOTHING_TO_AVERAGE = Cause(
    "invalid",
    "no event here can be averaged over time, which needs a closes_at, and an opens_at or a "
    "made_at before it",
    "give those, or use {timing:last}",
)


class RuleChoice(NamedTuple):
    """`covered` marks the events on the board."""

    rule: Rule
    options: Options
    covered: Bools
    scaled: bool
    notes: list[str]


def choose(season: Season, scope: Scope, chosen: Bools) -> RuleChoice:
    """Settle the rule, and which of the chosen events it scores."""
    state, log1p = season.state, scope.transform == "log1p"
    options = Options(scope.floor, scope.interval_level)
    covered = chosen & season.forecast
    covered = covered & state.of_kind(scope.kind) if scope.kind else covered
    rule = _rule(season, scope, covered, options)
    covered &= state.by_shape(lambda shape: rule.fits(shape, options))
    notes = season.of_whole("hidden", _hidden_note).copy()
    if log1p:
        members = season.members(log1p=True)
        notes += _events_note(state, covered & ~members, "a negative outcome has no log1p")
        covered &= members
    scaled = _is_scaled(state, scope, covered)
    if scaled or rule.across_kinds:
        unscaled = covered & state.numeric & ~state.observed & np.isnan(state.columns["scale"])
        if scope.scaled and unscaled.any() and not (covered & state.observed).any():
            text = f"needs series, or a scale on every event: {_named(state, unscaled)} lack one"
            raise Invalid.at("scaled", text)
        who = "overall" if rule.across_kinds else "a scaled board"
        notes += _events_note(state, unscaled, f"{who} needs a numeric event's scale")
        covered &= ~unscaled

    def any_averaged(whole: Season) -> bool:
        return bool(whole.clock.averaged[whole.members(log1p=log1p)].any())

    # If only events outside this board can be averaged, refuse only a timing that was asked for.
    if (
        season.timing == "time_averaged"
        and covered.any()
        and not season.clock.averaged[covered].any()
        and (scope.timing or not season.of_whole("averaged", any_averaged))
    ):
        raise Invalid.at("timing", NOTHING_TO_AVERAGE)
    # `overall` has one scale, whichever kinds a board happens to hold.
    kinds = rule.kinds if rule.across_kinds else state.kinds_of(covered)
    return RuleChoice(rule, options.among(kinds), covered, scaled, notes)


def _is_scaled(state: State, scope: Scope, covered: Bools) -> bool:
    asked = state.snapshot.tournament.scaled if scope.scaled is None else scope.scaled
    return bool((covered & (state.observed if asked is None else state.numeric & asked)).any())


def _hidden_note(season: Season) -> list[str]:
    hidden = season.state.marked(season.state.hidden)
    return _events_note(
        season.state, hidden, "they have been reopened or annulled, and are secret again"
    )


def caveats(season: Season, scope: Scope, covered: Bools) -> list[str]:
    closes_at, notes = season.state.columns["closes_at"], []
    early = (season.state.cutoff < closes_at) & (closes_at != NEVER)
    if season.timing == "last" and (covered & early).any():
        notes.append("Some events resolved before their close, so the timing last rewards a lie.")
    if season.timing == "time_averaged" and (count := (covered & ~season.clock.averaged).sum()):
        notes.append(
            f"Events scored by their last forecasts, for want of a closes_at or of any time before "
            f"it: {count:,}."
        )
    if scope.floor is not None and covered.any():
        notes.append(f"Probabilities below the floor of {scope.floor:g} are scored as the floor.")
    return notes


def _rule(season: Season, scope: Scope, events: Bools, options: Options) -> Rule:
    """Return the rule that was asked for, or a default that can score some of these events."""
    state, tournament = season.state, season.state.snapshot.tournament
    rule = RULES[scope.rule or tournament.rule or tournament.first_rule or "brier"]
    fits = state.by_shape(lambda shape: rule.fits(shape, options))
    if not scope.rule and events.any() and not (events & fits).any():
        key, history = int(events.argmax()), state.history
        rows = np.flatnonzero((history.event == key) & history.forecasts.present)
        form = history.forecasts.form[rows[history.received_at[rows].argmin()]]
        rule = RULES[default_rule(state.snapshot.described(np.array([key])), form)]
    is_usual = rule.name == "absolute_error" and not (scope.rule or tournament.rule)
    if is_usual and tournament.scaled is not False and (events & state.observed).any():
        rule = RULES["squared_error"] if season.of_whole("zeros", mostly_zeros) else rule
    for name in RULE_OPTIONS:
        if getattr(scope, name) is not None and not rule.reads_option(name) and events.any():
            raise Invalid.at(name, f"has no meaning under the rule {rule.name}")
    return rule


def mostly_zeros(season: Season) -> bool:
    """Say whether most past values are 0. All zeros then has the least absolute error.

    The past is what came before a series was first forecast, so that later days change no rule.
    """
    state, log = season.state, season.state.observations
    if log.value.all():
        return False
    keys, columns = np.flatnonzero(state.observed & season.forecast), state.columns
    origin = np.full(max(log.series.max(), columns["series"].max()) + 1, NEVER)
    np.minimum.at(
        origin, columns["series"][keys], columns["position"][keys] - columns["horizon"][keys]
    )
    forecast = (origin != NEVER)[log.series]
    past = forecast & (log.position <= origin[log.series])
    values = log.value[past if past.any() else forecast]
    return 2 * int(np.count_nonzero(values)) < len(values)


def _events_note(state: State, events: Bools, cause: str) -> list[str]:
    return [f"Events left out, since {cause}: {_named(state, events)}."] if events.any() else []


def _named(state: State, events: Bools) -> str:
    ids = state.ids(np.flatnonzero(events))
    return some(ids.bottom_k(MOST_NAMED).to_list(), len(ids))


def unscored_note(state: State, spans: Spans, rule: Rule, log1p: bool) -> str:
    entrants = state.snapshot.entrants
    # Only the first few entrants' forecasts can be among those named.
    few = nsmallest(MOST_NAMED, np.unique(spans.entrant).tolist(), lambda key: entrants[key].id)
    theirs = spans.where(np.isin(spans.entrant, few))
    named = [
        f"{entrants[key].id} on {id}"
        for key in few
        for id in state.ids(theirs.event[theirs.entrant == key]).bottom_k(MOST_NAMED)
    ]
    scale = "; under log1p, no negative value, and a distribution only at levels" if log1p else ""
    return (
        f"Forecasts counted as skipped, since {rule.name} needs {rule.needs}{scale}: "
        f"{some(named, len(spans.event))}."
    )


def some(names: Collection[str], count: int = 0) -> str:
    """List the first few names in alphabetical order, and count the rest."""
    first = nsmallest(MOST_NAMED, names)
    more = (count or len(names)) - len(first)
    return ", ".join(first) + (f" and {more:,} more" if more else "")
