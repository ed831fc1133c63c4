"""The one table behind every board and report: each entrant's score on each event."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from baserate.errors import Invalid
from baserate.evaluation.benchmarks.base_rate import Benchmarks
from baserate.evaluation.benchmarks.built_in import FORECASTERS, Inputs
from baserate.evaluation.benchmarks.classes import Classes
from baserate.evaluation.benchmarks.skips import skip_losses
from baserate.evaluation.scores import rule_choice
from baserate.evaluation.scores.cells import Cells
from baserate.evaluation.scores.record import Record
from baserate.evaluation.selection.season import Season
from baserate.evaluation.selection.state import State, chosen_events
from baserate.evaluation.selection.timing import Scored, Spans
from baserate.model.fields import BASE_RATE, BUILT_IN
from baserate.model.parameters import Scope
from baserate.model.requests import no_entrant
from baserate.model.snapshot import Snapshot
from baserate.scoring import parallel
from baserate.scoring.arrays import Bools, Floats, Ints, opens_run
from baserate.scoring.forecasts import Forecasts, Kind
from baserate.scoring.pairs import Pairs
from baserate.scoring.rules import Options, Rule

# A chunk is a few rows, with the last forecast in each cell. Working on about CHUNK_CELLS cells at
# a time bounds the memory, and lets two threads share the work.
Chunk = tuple[Cells, Forecasts]
CHUNK_CELLS = 262_144


@dataclass(frozen=True)
class ScoreTable:
    """Rows are the entrants with a scored forecast, whose keys are `keys`, then the built-in ones.

    `parts` holds the entrants' spans, then each built-in entrant's. `skip_loss` is what a skip
    scores before any averaging over time, and `skips_as_stand_in` marks where that is the
    stand-in's score. `overall_loss` scores the benchmarks' `overall`, and `factor` multiplies each
    event's scores.
    """

    season: Season
    rule: Rule
    options: Options
    log1p: bool
    factor: Floats | None
    chosen: Bools
    classes: Classes
    keys: Ints
    names: list[str]
    cells: Cells
    parts: list[Scored]
    benchmarks: Benchmarks
    skip_loss: Floats
    skips_as_stand_in: Bools
    overall_loss: Floats | None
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
        averaged = self.season.clock.averaged[self.cells.events]
        return self.season.timing == "time_averaged" and bool(averaged.any() or not len(averaged))

    def pairs(self, spans: Spans) -> Pairs:
        return self.state.pairs(spans.forecasts, spans.event, log1p=self.log1p)

    @cached_property
    def cluster(self) -> Ints:
        """Each event's cluster, numbered from 0 among those on the board."""
        cluster, events = np.zeros(len(self.cells.weight), dtype=np.intp), self.cells.events
        cluster[events] = np.unique(self.state.cluster[events], return_inverse=True)[1]
        return cluster

    @cached_property
    def observations(self) -> int:
        return int(self.cluster[self.cells.events].max(initial=-1)) + 1

    def clusters_of(self, cells: Cells) -> Ints | None:
        """Return each cell's cluster, or None where each event is an observation by itself."""
        return self.cluster.take(cells.event) if self.observations < len(cells.events) else None

    @cached_property
    def cuts(self) -> list[int]:
        """The rows at which chunks begin and end. Each built-in row is a chunk of its own."""
        entrants = len(self.keys)
        starts = np.flatnonzero(opens_run(self.cells.bounds[:entrants] // CHUNK_CELLS)).tolist()
        return [*starts, *range(entrants, self.cells.rows + 1)]

    @cached_property
    def entrant_chunks(self) -> list[Chunk]:
        bounds, standing = self.cells.bounds, self.parts[0].cells.forecasts
        return [
            (self.cells.between(first, end), standing[bounds[first] : bounds[end]])
            for first, end in pairwise(self.cuts)
            if first < len(self.keys)
        ]

    @cached_property
    def built_in_chunks(self) -> list[Chunk]:
        return [
            (self.cells.between(row, row + 1), part.cells.forecasts)
            for row, part in enumerate(self.parts[1:], len(self.keys))
        ]

    def part_of(self, row: int) -> tuple[Scored, int]:
        """Return the part that holds a row, and the row's `entrant` there."""
        if row < len(self.keys):
            return self.parts[0], int(self.keys[row])
        return self.parts[1 + row - len(self.keys)], 0

    def spans_of(self, first: int, end: int) -> tuple[Spans, Floats]:
        """Return the spans of the rows `first:end`, which share a part, and each one's score."""
        (part, lowest), (_, highest) = self.part_of(first), self.part_of(end - 1)
        entrant = part.spans.entrant
        rows = slice(*entrant.searchsorted(np.array([lowest, highest + 1], dtype=entrant.dtype)))
        return part.spans[rows], part.loss[rows]

    def record(self, entrant: str) -> Record:
        """Return an entrant's record, which is empty if it has no row."""
        part, key = self.part_of(self.names.index(entrant)) if entrant in self.names else (None, -1)
        part = part or self.parts[0]
        rows = np.arange(*np.searchsorted(part.cells.entrant, [key, key + 1]))
        rows = rows[np.argsort(self.state.columns["shuffle"][part.cells.event[rows]])]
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
        ).in_order()


def table_with(season: Season, scope: Scope, entrants: Mapping[str, str]) -> ScoreTable:
    """Score a table with these entrants, each keyed by the parameter to blame if it is unknown."""
    for parameter, entrant in entrants.items():
        require_entrant(season.state.snapshot, parameter, entrant)
    return score_table(season, scope, list(entrants.values()))


def require_entrant(snapshot: Snapshot, parameter: str, entrant: str) -> None:
    if entrant not in BUILT_IN and snapshot.entrant_key(entrant) is None:
        raise Invalid.at(parameter, no_entrant(entrant))


def score_table(season: Season, scope: Scope, built_in: Sequence[str] = ()) -> ScoreTable:
    """Score the events that the scope picks. `built_in` names entrants besides `base-rate`."""
    state, columns, clock = season.state, season.state.columns, season.clock
    chosen, log1p = chosen_events(state, scope), scope.transform == "log1p"
    rule, options, covered, notes = rule_choice.choose(season, scope, chosen)
    classes = Classes(season, rule, options, log1p)

    spans = season.spans
    if (season.forecast & ~covered).any():
        spans = spans.where(covered.take(spans.event))
    loss, benchmarks = parallel.together(
        lambda: rule.score(state.pairs(spans.forecasts, spans.event, log1p=log1p), options),
        lambda: classes.benchmarks(covered),
        size=len(spans.event),
    )
    has_overall = (benchmarks.differs & covered).any()
    if (unscored := np.isnan(loss)).any():
        notes.append(rule_choice.unscored_note(state, spans[unscored], rule, log1p))
        spans, loss = spans[~unscored], loss[~unscored]
        covered = state.marked(spans.event)

    factor = None
    if rule.across_kinds:
        factor = 1 / np.where(covered & (state.kind == "numeric"), columns["scale"], 1.0)
        loss *= factor[spans.event]

    def losses(forecasts: Forecasts, event: Ints) -> Floats:
        scores = rule.score(state.pairs(forecasts, event, log1p=log1p), options)
        return scores if factor is None else scores * factor[event]

    events, stand_in = np.flatnonzero(covered), np.zeros(len(covered))
    stand_in[events] = losses(benchmarks.stand_in[events], events)
    skip = skip_losses(state, spans, loss, stand_in, classes.hindsight, losses)
    overall = None
    if has_overall:
        overall = np.zeros(len(covered))
        overall[events] = losses(benchmarks.overall[events], events)

    parts = [Scored.of(spans, loss, clock, skip)]
    names = [name for name in BUILT_IN if name == BASE_RATE or name in built_in]
    for name in names:
        own = FORECASTERS[name](Inputs(season, events, spans, benchmarks, rule, log1p))
        own_loss = losses(own.forecasts, own.event)
        scored = ~np.isnan(own_loss)
        parts.append(Scored.of(own.where(scored), own_loss[scored], clock, skip))

    keys, cells = _cells(state, parts, columns["weight"] * covered, skip * clock.elapsed)
    left_out = {
        "annulled": int((chosen & columns["annulled"]).sum()),
        "other_kind": int((chosen & season.forecast & ~covered).sum()),
        "unforecast": int((chosen & columns["resolved"] & ~season.forecast).sum()),
    }
    notes += rule_choice.caveats(season, scope, covered)
    names = [state.snapshot.entrants[key].id for key in keys.tolist()] + names
    return ScoreTable(
        season, rule, options, log1p, factor, chosen, classes, keys, names, cells, parts,
        benchmarks, skip, skip == stand_in, overall, left_out, notes,
    )  # fmt: skip


def _cells(
    state: State, parts: Sequence[Scored], weight: Floats, stand_in: Floats
) -> tuple[Ints, Cells]:
    """Return the keys of the entrants that have a row, and all the parts' cells."""
    roster = np.array(list(state.snapshot.entrants), dtype=np.int32)
    answered = np.diff(parts[0].cells.entrant.searchsorted(roster), append=len(parts[0].score))
    sizes = [0, *answered[answered > 0], *(len(part.score) for part in parts[1:])]
    event, score = parallel.together(
        lambda: np.concatenate([part.cells.event for part in parts]),
        lambda: np.concatenate([part.score for part in parts]),
        size=len(parts[0].score),
    )
    return roster[answered > 0], Cells(np.cumsum(sizes), event, score, weight, stand_in)
