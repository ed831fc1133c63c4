"""The score for skipping a numeric event that has no stand-in, or whose file gave no times."""

from collections.abc import Callable

import numpy as np

from baserate.evaluation.benchmarks.past import Grouping
from baserate.evaluation.clusters import Clusters
from baserate.evaluation.selection.state import State
from baserate.evaluation.selection.timing import Spans
from baserate.scoring.arrays import (
    Bools,
    Floats,
    Ints,
    bounds_of,
    opens_run,
    run_sums,
    stable_order,
)
from baserate.scoring.forecasts import Forecasts, Form

# A forecast is sane if it scores at most this many times the lower median of its event's scores.
SANE = 10
# In a file with no times, a skip scores at most this many times the worst sane forecast.
PENALTY = 3
# That cap applies only if capped skips still score this many times as much as most answers.
LEAST_PENALTY = 1.5


def skip_losses(
    state: State,
    spans: Spans,
    loss: Floats,
    stand_in: Floats,
    hindsight: Callable[[Ints, Grouping], Forecasts],
    score: Callable[[Forecasts, Ints], Floats],
) -> Floats:
    """Return what a skip scores on each event, given the stand-in's score or NaN.

    `loss` is each span's score. `hindsight` forecasts events by the other outcomes of a group, and
    `score` scores a forecast for each of some events.
    """
    missing = np.isnan(stand_in)
    untimed = state.untimed & state.numeric & ~state.snapshot.base_rates.present
    if not (missing | untimed).any():
        return stand_in
    needed = (missing | untimed).take(spans.event)
    spans, loss = spans.where(needed), loss[needed]
    worst, skip = _worst_sane(spans, loss, len(missing)), stand_in.copy()
    if len(events := np.flatnonzero(missing)):
        least = score(hindsight(events, "class"), events)
        of_zero = score(Forecasts.dense(Form.POINT, np.zeros((len(events), 1))), events)
        if (alone := ~(least > 0)).any():
            of_all = score(hindsight(events[alone], "outcomes"), events[alone])
            least[alone] = np.minimum(of_zero[alone], np.where(of_all > 0, of_all, np.inf))
        # Without the limit, whoever forecasts an event alone could set any score for the rest.
        skip[events] = np.clip(worst[events], least, SANE * np.maximum(least, of_zero))
    # A file with no times may mix units. Uncapped, one empty cell could put the leader last.
    capped = np.where(untimed, np.minimum(skip, PENALTY * worst), skip)
    own = untimed.take(spans.event)
    return np.where(_skipping_pays(state, spans.where(own), loss[own], capped), skip, capped)


def _skipping_pays(state: State, spans: Spans, loss: Floats, skip: Floats) -> Bools:
    """Mark the events of classes in which the cap would make skipping too cheap.

    That is so if half of the answers come from entrants who barely beat the capped skips. The cap
    follows the better forecasts, so if those are often exact, skipping everything could win.
    """
    class_ = state.columns["class"]
    of_span = class_.take(spans.event)
    records = Clusters.of(of_span, bounds_of(opens_run(spans.entrant)))
    answers = records.totals(np.ones(len(loss)))
    close = records.totals(LEAST_PENALTY * loss - skip.take(spans.event)) >= 0
    its_class = np.rint(records.totals(of_span.astype(np.float64)) / answers).astype(np.intp)
    votes = np.bincount(its_class, np.where(close, answers, -answers), class_.max() + 1)
    pays: Bools = votes[class_] >= 0
    return pays


def _worst_sane(spans: Spans, loss: Floats, events: int) -> Floats:
    """Return the worst sane score on each event, counting each entrant once; else infinity."""
    event = spans.event
    if spans.begin is not None and spans.end is not None:
        bounds, stood = bounds_of(opens_run(event, spans.entrant)), spans.end - spans.begin
        event, loss = event[bounds[:-1]], run_sums(loss * stood, bounds) / run_sums(stood, bounds)
    order = np.argsort(loss)[: np.isfinite(loss).sum()]
    order = order[stable_order(event[order])]
    event, loss = event[order], loss[order]
    bounds = bounds_of(opens_run(event))
    first, sizes = bounds[:-1], np.diff(bounds)
    sane = run_sums(loss <= np.repeat(SANE * loss[first + (sizes - 1) // 2], sizes), bounds)
    worst = np.full(events, np.inf)
    worst[event[first]] = loss[first + sane.astype(np.intp) - 1]
    return worst
