"""The forecasts of `base-rate`, and the stand-in forecasts that are scored for skipped events."""

from dataclasses import dataclass

import numpy as np

from baserate.evaluation.benchmarks.building import MOST_RECENT, WINDOWS_AT_ONCE, Builder, as_scored
from baserate.evaluation.benchmarks.past import Grouping, Past, pasts
from baserate.evaluation.benchmarks.series import series_benchmarks
from baserate.evaluation.selection.season import Season
from baserate.evaluation.selection.state import State
from baserate.model.times import NEVER
from baserate.scoring.arrays import Bools, Floats, Ints, groups
from baserate.scoring.forecasts import Forecasts, Form
from baserate.scoring.rules import NUMERIC, Rule

# Frequencies of K categories, scored in sample, beat the true probabilities by a t statistic of
# about √K/2. With more categories than this, that alone gives a verdict over 2.5% of the time.
MOST_FITTED = 7


@dataclass(frozen=True)
class Benchmarks:
    """Forecasts indexed by event key. An event that has none holds a withdrawal.

    `overall` is the best constant forecast in hindsight, on the events where `base_rate` is allowed
    hindsight. `differs` marks where it is not `base_rate`. `running` never has hindsight. It is the
    `stand_in` too, except on a series, where that is the naive forecast.

    A series' event has the `scale` of its past, or NaN. `in_hindsight` marks where that takes in
    later values.
    """

    base_rate: Forecasts
    stand_in: Forecasts
    overall: Forecasts
    differs: Bools
    running: Forecasts
    scale: Floats
    in_hindsight: Bools

    def __getitem__(self, keys: Ints | slice) -> "Benchmarks":
        return Benchmarks(*(each[keys] for each in vars(self).values()))


def forecast_benchmarks(
    season: Season, members: Bools, covered: Bools, rule: Rule, *, log1p: bool
) -> Benchmarks:
    """Forecast the `covered` events. `members` marks the events that make up the classes."""
    state = season.state
    builders = base_rate, stand_in, overall = [Builder(len(members)) for _ in range(3)]
    differs = np.zeros(len(members), dtype=bool)
    declared = state.snapshot.base_rates.present
    keys = np.flatnonzero(members & ~state.observed)
    sizes = np.array([shape.size or shape.kind == "binary" for shape in state.shapes], dtype=int)
    for rows in groups(sizes[state.columns["shape"][keys]]):
        alike = keys[rows]
        for past in pasts(season, alike, alike[(covered & ~declared)[alike]]):
            if state.numeric[alike[0]]:
                _put_outcomes(past, rule, log1p, *builders)
            else:
                tables = _frequencies(past, members, season.clock.elapsed)
                differs[past.events] = (tables[0] != tables[2]).any(axis=1)
                for builder, table in zip(builders, tables, strict=True):
                    builder.put(
                        past.events,
                        _as_probabilities(
                            table, state.shapes[state.columns["shape"][alike[0]]].kind
                        ),
                    )
    scale, in_hindsight = np.full(len(members), np.nan), np.zeros(len(members), dtype=bool)
    naive = stand_in
    if len(observed := np.flatnonzero(covered & state.observed)):
        builders = [*builders, naive := stand_in.copy()]
        for part in series_benchmarks(season, observed, rule, log1p=log1p):
            scale[part.events], in_hindsight[part.events] = part.scale, part.in_hindsight
            for builder in (stand_in,) if rule.kinds == NUMERIC else (stand_in, base_rate, overall):
                builder.put(part.events, part.recent)
            naive.put(part.events, part.naive)
    for builder in builders if declared.any() else ():
        builder.put(np.flatnonzero(declared), state.snapshot.base_rates, np.flatnonzero(declared))
    running = stand_in.forecasts()
    issued = running if rule.kinds == NUMERIC else base_rate.forecasts()
    skipped = running if naive is stand_in else naive.forecasts()
    best = overall.forecasts() if differs.any() else issued
    return Benchmarks(issued, skipped, best, differs, running, scale, in_hindsight)


def other_outcomes(
    state: State, members: Bools, events: Ints, by: Grouping, *, rule: Rule, log1p: bool
) -> Forecasts:
    """Forecast numeric events in hindsight, from the earlier and later outcomes of their group.

    The result is indexed by event key.
    """
    builder, until = Builder(len(members)), np.full(len(events), NEVER)
    past = Past.of(state, np.flatnonzero(members), state.known_at, events, until, by)
    _put_outcomes(past, rule, log1p, builder)
    return builder.forecasts()


def _as_probabilities(table: Floats, kind: str) -> Forecasts:
    if kind == "binary":
        return Forecasts.dense(Form.PROBABILITY, table[:, 1:])
    return Forecasts.dense(Form.PROBABILITIES, table)


def _frequencies(past: Past, members: Bools, elapsed: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the `base_rate`, `stand_in` and `overall` probabilities, with a row for each event."""
    state = past.state
    shape = state.shapes[state.columns["shape"][past.events[0]]]
    size, outcome = shape.size or 2, state.outcome[past.known].astype(np.intp)

    def counts(outcomes: Ints, first: Ints, end: Ints) -> Ints:
        running = np.zeros((len(outcomes) + 1, size), dtype=np.int32)
        running[1 + np.arange(len(outcomes)), outcomes] = 1
        np.cumsum(running, axis=0, out=running)
        counted: Ints = running[end] - running[first]
        return counted

    seen = counts(outcome, past.first, past.end)
    if past.is_clustered:
        seen -= counts(outcome[past.by_cluster], *past.own_cluster(past.first))
    else:
        seen[np.arange(len(seen)), state.outcome[past.events].astype(np.intp)] -= past.knows_itself
    total = seen.sum(axis=1, keepdims=True)
    stand_in = (seen + 1) / (total + size)  # Laplace's (1814) rule of succession.

    of_kind = members & state.of_kind(shape.kind)
    one_class = np.ptp(state.columns["class"][of_kind]) == 0

    def fitted(weight: Floats) -> Floats:
        frequencies = _overall_frequencies(past, weight, int(of_kind.sum()), size)
        return np.where(np.isnan(frequencies), stand_in, frequencies)

    overall = fitted(state.columns["weight"])
    base_rate = np.where(one_class | (total == 0), overall, stand_in)
    if elapsed.min() < 1:  # Averaged over time, an event that ended early counts for less.
        overall = fitted(state.columns["weight"] * elapsed)
    return base_rate, stand_in, overall


def _overall_frequencies(past: Past, weight: Floats, of_kind: int, size: int) -> Floats:
    """Return the outcome frequencies among all events with the same possible outcomes, or NaN.

    This is the only hindsight that `base-rate` has. It is NaN where it would overfit: if all
    outcomes are equal, the categories are many, or under half of this kind's events have them.
    """
    columns, known = past.state.columns, past.known
    frequencies = np.full((len(past.events), size), np.nan)
    events_with = np.bincount(columns["outcomes"][known])
    for code in np.flatnonzero((2 * events_with >= of_kind) & (size <= MOST_FITTED)):
        alike = known[columns["outcomes"][known] == code]
        mass = np.bincount(columns["outcome"][alike].astype(int), weight[alike], size)
        if np.count_nonzero(mass) > 1:
            # Under very unequal weights, a frequency would round to 1 and rule out what happened.
            shares = np.minimum(mass / mass.sum(), np.nextafter(1, 0))
            frequencies[columns["outcomes"][past.events] == code] = shares
    return frequencies


def _put_outcomes(past: Past, rule: Rule, log1p: bool, *builders: Builder) -> None:
    """Forecast each event with the latest known outcomes as samples, reduced by `as_scored`."""
    state = past.state
    first = np.maximum(past.first, past.end - MOST_RECENT)
    own_first, own_end = past.own_cluster(first)
    count = past.end - first - (own_end - own_first)
    cluster = np.where(own_end > own_first, state.cluster[past.events], -1)
    shape = state.columns["shape"][past.events]
    outcomes, clusters = state.outcome[past.known], state.cluster[past.known]

    for rows in groups(shape * (MOST_RECENT + 1) + count):
        if not (size := int(count[rows[0]])):
            continue
        # Events that see the same outcomes share one forecast.
        window = past.end[rows] * (state.size + 1) + cluster[rows]
        _, distinct, which = np.unique(window, return_index=True, return_inverse=True)
        parts = []
        for some in np.array_split(rows[distinct], 1 + len(distinct) // WINDOWS_AT_ONCE):
            at = past.end[some, None] - np.arange(1, MOST_RECENT + 1)
            usable = at >= first[some, None]
            usable &= clusters.take(at, mode="clip") != cluster[some, None]
            seen = np.sort(outcomes[at[usable]].reshape(-1, size), axis=1)
            parts.append(as_scored(seen, rule, state.shapes[shape[rows[0]]], log1p))
        forecasts = Forecasts.join(parts)
        for builder in builders:
            builder.put(past.events[rows], forecasts, which)
