"""The one table behind every board and report: each entrant's score on each event."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from app.evaluation import scorable
from app.evaluation.benchmarks import Benchmarks, benchmarks
from app.evaluation.cells import Cells
from app.evaluation.crowd import crowd_spans
from app.evaluation.record import Record
from app.evaluation.season import Season
from app.evaluation.selection import State, chosen_events
from app.evaluation.timing import Clock, Spans
from app.model.fields import BASE_RATE, CROWD, RUNNING_BASE_RATE
from app.model.parameters import Scope
from app.scoring import cores
from app.scoring.arrays import Bools, Floats, Ints, bounds_of, opens_run, ratio, run_sums
from app.scoring.forms import Forecasts, Kind
from app.scoring.pairs import Pairs
from app.scoring.rules import Options, Rule

# A few rows, with the forecast that stood last in each cell. Working on so many cells at a time
# bounds the memory, and lets two cores share the work.
Strip = tuple[Cells, Forecasts]
STRIP_CELLS = 262_144


@dataclass(frozen=True)
class Scored:
    """Spans with the score of each one's forecast, and the cells that they add up to."""

    spans: Spans
    rate: Floats
    cells: Spans
    score: Floats


@dataclass(frozen=True)
class ScoreTable:
    """Rows are the entrants with a scored forecast, whose keys are `keys`, then the built-in ones.

    `parts` holds the entrants' spans, then each built-in entrant's. `stand_in_rate` is the
    stand-in's score before any averaging over time.
    """

    season: Season
    rule: Rule
    options: Options
    log1p: bool
    chosen: Bools
    keys: Ints
    names: list[str]
    cells: Cells
    parts: list[Scored]
    benchmarks: Benchmarks
    stand_in_rate: Floats
    left_out: dict[str, int]
    notes: list[str]

    @property
    def state(self) -> State:
        return self.season.state

    @cached_property
    def kinds(self) -> set[Kind]:
        return self.state.kinds_of(self.cells.events)

    @cached_property
    def time_averaged(self) -> bool:
        return self.season.timing == "time_averaged"

    def pairs(self, spans: Spans) -> Pairs:
        return self.state.pairs(spans.forecasts, spans.event, log1p=self.log1p)

    @cached_property
    def entrant_strips(self) -> list[Strip]:
        bounds, standing = self.cells.bounds, self.parts[0].cells.forecasts
        cuts = bounds_of(opens_run(bounds[: len(self.keys)] // STRIP_CELLS)).tolist()
        return [
            (self.cells.between(first, end), standing[bounds[first] : bounds[end]])
            for first, end in pairwise(cuts)
        ]

    @cached_property
    def built_in_strips(self) -> list[Strip]:
        return [
            (self.cells.between(row, row + 1), part.cells.forecasts)
            for row, part in enumerate(self.parts[1:], len(self.keys))
        ]

    def part_of(self, row: int) -> tuple[Scored, int]:
        """Return the part that holds a row, and the row's `entrant` there."""
        if row < len(self.keys):
            return self.parts[0], int(self.keys[row])
        return self.parts[1 + row - len(self.keys)], 0

    def record(self, entrant: str) -> Record:
        """Return an entrant's record, which is empty if it has no row."""
        part, key = self.part_of(self.names.index(entrant)) if entrant in self.names else (None, -1)
        part = part or self.parts[0]
        rows = np.arange(*np.searchsorted(part.cells.entrant, [key, key + 1]))
        rows = rows[np.argsort(self.state.cutoff[part.cells.event[rows]], kind="stable")]
        cells, events = part.cells[rows], self.state.snapshot.events
        labels: list[tuple[str, ...]] = [()] * len(self.state.columns)
        for event in cells.event[self.state.kind[cells.event] == "categorical"].tolist():
            labels[event] = events[event].labels
        return Record(
            self.pairs(cells),
            part.score[rows],
            self.cells.weight[cells.event],
            self.state.cluster[cells.event],
            labels,
            self.rule,
            self.options,
            self.time_averaged,
        )


def score_table(season: Season, scope: Scope, built_in: Sequence[str] = ()) -> ScoreTable:
    """Score the events that the scope picks. `built_in` names entrants besides `base-rate`."""
    state, columns, clock = season.state, season.state.columns, season.clock
    chosen, log1p = chosen_events(state, scope), scope.transform == "log1p"
    rule, options, members, covered, notes = scorable.choose(season, scope, chosen)

    spans = season.spans
    if (season.forecast & ~covered).any():
        spans = spans.where(covered.take(spans.event))
    rate, marks = cores.together(
        lambda: rule.score(state.pairs(spans.forecasts, spans.event, log1p=log1p), options),
        lambda: benchmarks(state, members, rule, log1p=log1p),
        size=len(spans.event),
    )
    if (unscored := np.isnan(rate)).any():
        notes.append(scorable.unscored_note(state, spans[unscored], rule, log1p))
        spans, rate = spans[~unscored], rate[~unscored]
        covered = state.marked(spans.event)

    factor = scorable.factors(state, covered, rule)
    if factor is not None:
        rate *= factor[spans.event]

    def rates(forecasts: Forecasts, event: Ints) -> Floats:
        scores = rule.score(state.pairs(forecasts, event, log1p=log1p), options)
        return scores if factor is None else scores * factor[event]

    events = np.flatnonzero(covered)
    exact = (marks.exact if factor is None else marks.exact * factor)[events]
    base_rate, running = (
        np.where(np.isnan(exact), rates(forecasts[events], events), exact)
        for forecasts in (marks.base_rate, marks.stand_in)
    )
    stand_in = np.zeros(len(covered))
    stand_in[events] = running
    if (missing := np.isnan(stand_in)).any():
        stand_in[missing] = _mean_rates(spans, rate, clock)[missing]

    parts = [_add_up(spans, rate, clock, stand_in)]
    names = [BASE_RATE, *(name for name in (RUNNING_BASE_RATE, CROWD) if name in built_in)]
    for name in names:
        if name == CROWD:
            own = crowd_spans(state, spans, rule, log1p=log1p)
            own_rate = rates(own.forecasts, own.event)
        else:
            forecasts = marks.base_rate if name == BASE_RATE else marks.stand_in
            times = [] if spans.begin is None else [clock.opens[events], clock.ends[events]]
            own = Spans(np.zeros_like(events), events, forecasts[events], *times)
            own_rate = base_rate if name == BASE_RATE else running
        scored = ~np.isnan(own_rate)
        parts.append(_add_up(own.where(scored), own_rate[scored], clock, stand_in))

    keys, cells = _cells(state, parts, columns["weight"] * covered, stand_in * clock.elapsed)
    left_out = {
        "annulled": int((chosen & columns["annulled"]).sum()),
        "other_kind": int((chosen & season.forecast & ~covered).sum()),
        "unforecast": int((chosen & columns["resolved"] & ~season.forecast).sum()),
    }
    notes += scorable.caveats(season, scope, covered)
    names = [state.snapshot.entrants[key].id for key in keys.tolist()] + names
    return ScoreTable(
        season, rule, options, log1p, chosen, keys, names, cells, parts, marks, stand_in,
        left_out, notes,
    )  # fmt: skip


def _cells(
    state: State, parts: Sequence[Scored], weight: Floats, stand_in: Floats
) -> tuple[Ints, Cells]:
    """Return the keys of the entrants that have a row, and all the parts' cells."""
    roster = np.array(list(state.snapshot.entrants), dtype=np.int32)
    answered = np.diff(parts[0].cells.entrant.searchsorted(roster), append=len(parts[0].score))
    sizes = [0, *answered[answered > 0], *(len(part.score) for part in parts[1:])]
    event = np.concatenate([part.cells.event for part in parts])
    score = np.concatenate([part.score for part in parts])
    return roster[answered > 0], Cells(np.cumsum(sizes), event, score, weight, stand_in)


def _mean_rates(spans: Spans, rate: Floats, clock: Clock) -> Floats:
    """Return the mean of the entrants' finite scores on each event."""
    finite, share = np.isfinite(rate), spans.share(clock)
    weight = finite * (1.0 if share is None else share)
    totals = [
        np.bincount(spans.event, values, len(clock.opens)).astype(np.float64)
        for values in (np.where(finite, rate, 0) * weight, weight)
    ]
    means = ratio(*totals)
    return np.where(np.isnan(means), np.inf, means)


def _add_up(spans: Spans, rate: Floats, clock: Clock, stand_in: Floats) -> Scored:
    """Sum each entrant's spans on each event. The stand-in covers the time that they leave."""
    if spans.begin is None or spans.end is None:
        return Scored(spans, rate, spans, rate)
    bounds = bounds_of(opens_run(spans.event, spans.entrant))
    cells, stood = spans[bounds[1:] - 1], spans.end - spans.begin
    elapsed = np.append(0, np.cumsum(stood))
    absent = (clock.ends - clock.opens)[cells.event] - np.diff(elapsed[bounds])
    total = run_sums(rate * stood, bounds) + absent * np.where(absent, stand_in[cells.event], 0)
    return Scored(spans, rate, cells, total / clock.scheduled[cells.event])
