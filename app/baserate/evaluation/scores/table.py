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
from baserate.evaluation.panel import Panel
from baserate.evaluation.scores import rule_choice
from baserate.evaluation.scores.cells import Cells, Weights
from baserate.evaluation.scores.record import Record
from baserate.evaluation.selection.season import Season
from baserate.evaluation.selection.state import State, chosen_events
from baserate.evaluation.selection.timing import Scored, Spans
from baserate.model.fields import BASE_RATE, BUILT_IN, NAIVE
from baserate.model.parameters import Scope
from baserate.model.requests import no_entrant
from baserate.model.snapshot import Snapshot
from baserate.scoring import parallel
from baserate.scoring.arrays import Bools, Floats, Ints, opens_run
from baserate.scoring.forecasts import Forecasts, Kind
from baserate.scoring.keys import ranked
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

    A table with events of series has their `panel`, and each event's `pair` in it. `unscalable`
    marks the events that were left out for want of a scale.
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
    scaled: bool
    unscalable: Bools
    panel: Panel | None
    pair: Ints

    @property
    def state(self) -> State:
        return self.season.state

    @cached_property
    def kinds(self) -> set[Kind]:
        return self.state.kinds_of(self.cells.events)

    @property
    def naive(self) -> str | None:
        """The id of the naive benchmark, if it has a row."""
        name = self.state.snapshot.naive
        return name if name in self.names else None

    def reference(self, asked: str | None) -> str:
        """Name the entrant that others are compared with."""
        return asked or self.state.snapshot.tournament.reference or self.naive or BASE_RATE

    @cached_property
    def time_averaged(self) -> bool:
        averaged = self.season.clock.averaged[self.cells.events]
        return self.season.timing == "time_averaged" and bool(averaged.any() or not len(averaged))

    @cached_property
    def pair_weight(self) -> Floats:
        return np.asarray(np.bincount(self.pair, self.cells.weight), dtype=np.float64)

    def pairs(self, spans: Spans) -> Pairs:
        return self.state.pairs(spans.forecasts, spans.event, log1p=self.log1p)

    @cached_property
    def cluster(self) -> Ints:
        """Each event's cluster, numbered from 0 among those on the board."""
        cluster, events = np.zeros(len(self.cells.weight), dtype=np.intp), self.cells.events
        cluster[events] = ranked(self.state.cluster[events])[1]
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
        cells, state = part.cells[rows], self.state
        labels: list[tuple[str, ...]] = [()] * state.size
        keys = cells.event[state.of_kind("categorical")[cells.event]]
        described = state.snapshot.described(keys)
        named = [each.labels for each in described.definitions]
        for event, code in zip(keys.tolist(), described["definition"].tolist(), strict=True):
            labels[event] = named[code]
        cluster, stretch = state.cluster[cells.event], None
        if self.panel and len(rows):
            pairs, pair = ranked(self.pair[cells.event])
            cluster, stretch = (each[pair] for each in self.panel.only(pairs).clusters())
        return Record(
            self.pairs(cells),
            part.score[rows],
            self.cells.weight[cells.event],
            cluster,
            labels,
            self.rule,
            self.options,
            self.time_averaged,
            stretch,
            self._standard(cells.event) if self.scaled else None,
        ).in_order()

    def _standard(self, events: Ints) -> Floats:
        """Return what to take from each event's values, and then multiply them by."""
        assert self.factor is not None
        naive = self.state.pairs(self.benchmarks.stand_in[events], events, log1p=self.log1p)
        usual = naive.map(
            lambda block: (
                block.quantiles((0.5,))[:, 0] if block.shape.kind == "numeric" else block.undefined
            )
        )
        factor = self.factor[events] ** (0.5 if self.rule.reads == "mean" else 1)
        return np.column_stack([np.nan_to_num(usual) * self.state.observed[events], factor])


def table_with(
    season: Season, scope: Scope, entrants: Mapping[str, str], also: Sequence[str] = ()
) -> ScoreTable:
    """Score a table with these entrants, each keyed by the parameter to blame if it is unknown."""
    for parameter, entrant in entrants.items():
        require_entrant(season.state.snapshot, parameter, entrant)
    return score_table(season, scope, [*entrants.values(), *also])


def require_entrant(snapshot: Snapshot, parameter: str, entrant: str) -> None:
    if not snapshot.is_built_in(entrant) and snapshot.entrant_key(entrant) is None:
        raise Invalid.at(parameter, no_entrant(entrant))


def score_table(season: Season, scope: Scope, built_in: Sequence[str] = ()) -> ScoreTable:
    """Score the events that the scope picks. `built_in` names entrants besides `base-rate`."""
    state, columns, clock = season.state, season.state.columns, season.clock
    chosen, log1p = chosen_events(state, scope), scope.transform == "log1p"
    rule, options, covered, scaled, notes = rule_choice.choose(season, scope, chosen)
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

    factor, unscalable = None, np.zeros(state.size, dtype=bool)
    if scaled or rule.across_kinds:
        own_scale = columns["scale"] ** (2 if rule.reads == "mean" else 1)
        scale = np.where(np.isnan(own_scale), benchmarks.scale, own_scale)
        factor = 1 / np.where(covered & state.numeric, scale, 1.0)
        if (unscalable := np.isnan(factor)).any():
            kept, covered = ~unscalable.take(spans.event), covered & ~unscalable
            spans, loss, factor = spans[kept], loss[kept], np.where(unscalable, 1, factor)
        _multiply(loss, factor, spans.event)

    def losses(forecasts: Forecasts, event: Ints) -> Floats:
        scores = rule.score(state.pairs(forecasts, event, log1p=log1p), options)
        if factor is not None:
            _multiply(scores, factor, event)
        return scores

    events, stand_in = np.flatnonzero(covered), np.zeros(len(covered))
    stand_in[events] = losses(benchmarks.stand_in[events], events)
    skip = skip_losses(state, spans, loss, stand_in, classes.hindsight, losses)
    overall = None
    if has_overall:
        overall = np.zeros(len(covered))
        overall[events] = losses(benchmarks.overall[events], events)

    parts = [Scored.of(spans, loss, clock, skip)]
    names = {name: name for name in BUILT_IN if name == BASE_RATE or name in built_in}
    naive = state.snapshot.naive
    if naive and (naive in built_in or state.observed[events].any() or not len(events)):
        names[NAIVE] = naive
    for name in names:
        own = FORECASTERS[name](Inputs(season, events, spans, benchmarks, rule, log1p))
        own_loss = stand_in[events] if name == NAIVE else losses(own.forecasts, own.event)
        scored = ~np.isnan(own_loss)
        parts.append(Scored.of(own.where(scored), own_loss[scored], clock, skip))

    weight, panel = columns["weight"] * covered, None
    pair: Ints = events[:0]
    if columns["of_series"][events].any():
        panel, pair = Panel.of(columns, state.cutoff, events)
        if scaled:  # Each pair of series and origin counts alike, however many horizons it has.
            sizes = np.where(panel.of_series, np.bincount(pair[events]), 1)
            weight *= (sizes.max() / sizes).take(pair)
    keys, cells = _cells(state, parts, weight, skip * clock.elapsed)
    left_out = {
        "annulled": int((chosen & columns["annulled"]).sum()),
        "other_kind": int((chosen & season.forecast & ~covered & ~unscalable).sum()),
        "unforecast": int((chosen & columns["resolved"] & ~season.forecast).sum()),
    }
    notes += rule_choice.caveats(season, scope, covered)
    ids = [*(state.snapshot.entrants[key].id for key in keys.tolist()), *names.values()]
    return ScoreTable(
        season, rule, options, log1p, factor, chosen, classes, keys, ids, cells, parts,
        benchmarks, skip, skip == stand_in, overall, left_out, notes, scaled, unscalable,
        panel, pair,
    )  # fmt: skip


def _multiply(loss: Floats, factor: Floats, event: Ints) -> None:
    def multiply(rows: slice) -> None:
        with np.errstate(over="ignore"):
            loss[rows] *= factor.take(event[rows])

    parallel.in_parts(multiply, len(loss), size=len(loss))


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
    return roster[answered > 0], Cells(np.cumsum(sizes), event, score, Weights(weight), stand_in)
