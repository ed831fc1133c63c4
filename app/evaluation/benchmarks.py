"""What `base-rate` forecasts, and the stand-in that a skipped event is scored as."""

from dataclasses import dataclass

import numpy as np

from app.evaluation.selection import State
from app.scoring import samples
from app.scoring.arrays import Bools, Floats, Ints, bounds_of, groups, opens_run
from app.scoring.forms import Forecasts, Form
from app.scoring.rules import Rule

# Where a whole distribution must be held as samples, these are its levels.
GRID = tuple((np.arange(100) + 0.5) / 100)


@dataclass(frozen=True)
class Benchmarks:
    """Forecasts by event key; a withdrawal where there is none.

    `exact` is NaN, except where `base_rate` only sketches a large class and this is its CRPS.
    """

    base_rate: Forecasts
    stand_in: Forecasts
    exact: Floats


class _Sheet:
    """Collects a forecast for each event, from blocks of events. A later block wins."""

    def __init__(self, events: int) -> None:
        self.parts = [Forecasts.of([(Form.WITHDRAWAL, ())])]
        self.source = np.zeros(events, dtype=np.intp)
        self.size = 1

    def put(self, events: Ints, forecasts: Forecasts, rows: Ints | None = None) -> None:
        self.source[events] = self.size + (np.arange(len(events)) if rows is None else rows)
        self.parts.append(forecasts)
        self.size += len(forecasts)

    def forecasts(self) -> Forecasts:
        return Forecasts.join(self.parts)[self.source]


def benchmarks(state: State, members: Bools, rule: Rule, *, log1p: bool) -> Benchmarks:
    """Forecast each of the `members`, the events that make up the classes."""
    base_rate, stand_in = _Sheet(len(members)), _Sheet(len(members))
    exact = np.full(len(members), np.nan)
    keys = np.flatnonzero(members & np.isin(state.kind, rule.kinds))
    sizes = np.array([shape.size or 2 * (shape.kind == "binary") for shape in state.shapes])
    for rows in groups(sizes[state.columns["shape"][keys]] * 2 + (state.kind[keys] == "binary")):
        events = keys[rows]
        shape = state.shapes[state.columns["shape"][events[0]]]
        if shape.kind == "numeric":
            _put_numeric(state, events, rule, log1p, base_rate, exact)
            stand_in.put(events, base_rate.forecasts(), events)
            continue
        for sheet, table in zip(
            (base_rate, stand_in), _frequencies(state, events, shape.size or 2), strict=True
        ):
            if shape.kind == "binary":
                sheet.put(events, Forecasts.dense(Form.PROBABILITY, table[:, 1:]))
            else:
                sheet.put(events, Forecasts.dense(Form.PROBABILITIES, table))

    declared = np.flatnonzero(state.snapshot.base_rates.present)
    for sheet in (base_rate, stand_in):
        sheet.put(declared, state.snapshot.base_rates, declared)
    exact[declared] = np.nan
    return Benchmarks(base_rate.forecasts(), stand_in.forecasts(), exact)


def _frequencies(state: State, events: Ints, size: int) -> tuple[Floats, Floats]:
    """Return the probabilities of `base-rate` and of the stand-in, a row for each event."""
    columns = {name: state.columns[name][events] for name in ("class", "resolved_at", "weight")}
    outcome = state.outcome[events].astype(np.intp)
    _, class_ = np.unique(columns["class"], return_inverse=True)

    times, rank = np.unique([columns["resolved_at"], state.cutoff[events]], return_inverse=True)
    resolved, cutoff = rank.reshape(2, -1)

    def known(group: Ints) -> Ints:
        """Count, by outcome, the events of each event's group resolved by its cut-off."""
        stamp = group * len(times)
        order = np.argsort(stamp + resolved)
        counts = np.zeros((len(events) + 1, size), dtype=np.int32)
        counts[1 + np.arange(len(events)), outcome[order]] = 1
        np.cumsum(counts, axis=0, out=counts)
        ordered = (stamp + resolved)[order]
        upto = np.searchsorted(ordered, stamp + cutoff, side="right")
        counted: Ints = counts[upto] - counts[np.searchsorted(ordered, stamp)]
        return counted

    _, cluster = np.unique(class_ * len(state.columns) + state.cluster[events], return_inverse=True)
    others = known(class_) - known(cluster) + 1.0
    stand_in = others / others.sum(axis=1, keepdims=True)

    mass = np.bincount(class_ * size + outcome, columns["weight"], (class_.max() + 1) * size)
    mass = mass.reshape(-1, size)
    # Under very unequal weights, a frequency would round to 1 and rule out what did happen.
    hindsight = np.minimum(mass / mass.sum(axis=1, keepdims=True), np.nextafter(1, 0))[class_]
    varied = np.count_nonzero(mass, axis=1)[class_] > 1
    return np.where(varied[:, None], hindsight, stand_in), stand_in


def _put_numeric(
    state: State, events: Ints, rule: Rule, log1p: bool, sheet: _Sheet, exact: Floats
) -> None:
    """Forecast each class's outcomes as samples, cut down to what the rule reads of them."""
    events = events[np.lexsort((state.outcome[events], state.columns["class"][events]))]
    bounds = bounds_of(opens_run(state.columns["class"][events]))
    sizes = np.diff(bounds)
    # Classes of one size make a matrix, with a row of ascending outcomes for each.
    for classes in groups(sizes):
        size = int(sizes[classes[0]])
        keys = events[bounds[classes, None] + np.arange(size)]
        keys = keys[state.outcome[keys[:, 0]] < state.outcome[keys[:, -1]]]
        outcomes, flat = state.outcome[keys], keys.ravel()
        scaled = np.log1p(outcomes) if log1p else outcomes
        for rows in groups(state.columns["shape"][flat]):
            shape = state.shapes[state.columns["shape"][flat[rows[0]]]]
            reading = rule.reading(shape)
            used, class_ = np.unique(rows // size, return_inverse=True)
            if reading == "mean":
                mean = scaled[used].mean(axis=1, keepdims=True)
                forecasts = Forecasts.dense(Form.POINT, np.expm1(mean) if log1p else mean)
            elif reading == "whole" and size <= len(GRID):
                forecasts = Forecasts.dense(Form.SAMPLES, outcomes[used])
            else:
                levels = {"levels": shape.levels, "median": (0.5,), "whole": GRID}[reading]
                quantiles = outcomes[used[:, None], samples.quantile_positions(size, levels)]
                form = Form.QUANTILES if reading == "levels" else Form.SAMPLES
                forecasts = Forecasts.dense(form, quantiles)
                if reading == "whole":
                    scores = samples.crps_of_members(scaled[used])
                    exact[flat[rows]] = scores[class_, rows % size]
            sheet.put(flat[rows], forecasts, class_)
