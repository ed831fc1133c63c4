"""The built-in `crowd`: at every moment, the median of the entrants' standing forecasts."""

from operator import methodcaller

import numpy as np

from baserate.evaluation.selection.state import State
from baserate.evaluation.selection.timing import Spans
from baserate.scoring import parallel
from baserate.scoring.arrays import (
    Floats,
    Ints,
    bounds_of,
    closes_run,
    groups,
    opens_run,
    stable_order,
)
from baserate.scoring.forecasts import Forecasts, Form, Shape
from baserate.scoring.pairs import Block, Pairs
from baserate.scoring.rules import Rule

# Medians are taken over about this many forecasts at a time, which stay in the processor's cache.
AT_ONCE = 50_000
# For a rule that scores whole distributions, the medians at these levels serve as samples.
GRID = tuple((np.arange(100) + 0.5) / 100)


def crowd_spans(state: State, spans: Spans, rule: Rule, *, log1p: bool) -> Spans:
    """Return the crowd's forecasts: medians by category (rescaled to sum to 1) or by level."""
    if not len(spans.event):
        return spans
    shape = state.columns["shape"]
    part = np.cumsum(np.bincount(spans.event, minlength=len(shape))) // AT_ONCE
    batch = np.unique(part * len(state.shapes) + shape, return_inverse=True)[1]
    parts = parallel.each(
        lambda rows: _of_one_shape(state, spans, rows, rule, log1p),
        groups(batch.take(spans.event)),
        size=len(spans.event),
    )
    event, *times = map(np.concatenate, zip(*(columns for columns, _ in parts), strict=True))
    forecasts = Forecasts.join([forecasts for _, forecasts in parts])
    return Spans(np.zeros_like(event), event, forecasts, *times)[stable_order(event)]


def _of_one_shape(
    state: State, spans: Spans, rows: Ints, rule: Rule, log1p: bool
) -> tuple[list[Ints], Forecasts]:
    """Return the crowd's events, with any times, and its forecasts, from some rows of spans."""
    spans = spans[rows[stable_order(spans.event[rows])]]
    shape = state.shapes[state.columns["shape"][spans.event[0]]]
    form, numbers = _comparable(state.pairs(spans.forecasts, spans.event, log1p=log1p), shape, rule)
    if spans.begin is None or spans.end is None:
        columns, medians = _medians(spans.event, numbers)
    else:
        columns, medians = _running_medians(spans.event, spans.begin, spans.end, numbers)
    if shape.kind == "categorical":
        medians[~medians.any(axis=1)] = 1
        medians /= medians.sum(axis=1, keepdims=True)
    elif shape.kind == "numeric" and log1p:
        medians = np.expm1(medians)
    return columns, Forecasts.dense(form, medians)


def _comparable(pairs: Pairs, shape: Shape, rule: Rule) -> tuple[Form, Floats]:
    """Convert forecasts of any form to rows of one form, so that medians can be taken."""
    if shape.kind != "numeric":
        form = Form.PROBABILITIES if shape.size else Form.PROBABILITY
        return form, pairs.map(lambda block: block.numbers, shape.size or 1)
    reading = rule.reading(shape)
    if reading == "mean":
        return Form.POINT, pairs.map(Block.mean)[:, None]
    levels = {"levels": shape.levels, "median": (0.5,), "whole": GRID}[reading]
    form = Form.QUANTILES if reading == "levels" else Form.SAMPLES
    return form, pairs.map(methodcaller("quantiles", levels), len(levels))


def _medians(event: Ints, numbers: Floats) -> tuple[list[Ints], Floats]:
    bounds = bounds_of(opens_run(event))
    sizes = np.diff(bounds)
    medians = np.empty((len(sizes), numbers.shape[1]))
    for alike in groups(sizes):
        size = sizes[alike[0]]
        ordered = np.sort(numbers[bounds[alike, None] + np.arange(size)], axis=1)
        medians[alike] = (ordered[:, (size - 1) // 2] + ordered[:, size // 2]) / 2
    return [event[bounds[:-1]]], medians


def _running_medians(
    event: Ints, begin: Ints, end: Ints, numbers: Floats
) -> tuple[list[Ints], Floats]:
    """Return the spans between changes, with the median of the forecasts standing in each."""
    # Each span is two changes: its forecast joins, and later leaves.
    time, span = np.concatenate([begin, end]), np.tile(np.arange(len(event)), 2)
    order = stable_order(event[span], time)
    time, span, sign = time[order], span[order], np.where(order < len(event), 1, -1)
    standing = np.cumsum(sign)
    moments = np.flatnonzero(closes_run(event[span], time) & (standing > 0))

    first = np.searchsorted(event, event)
    offset, count = np.tile(first[span[moments]], 2), standing[moments]
    middle = np.concatenate([(count - 1) // 2, count // 2])
    medians = np.empty((len(moments), numbers.shape[1]))
    for column, values in enumerate(numbers.T):
        by_value = np.argsort(values)
        by_value = by_value[stable_order(event[by_value])]
        rank = np.empty_like(by_value)
        rank[by_value] = np.arange(len(event)) - first
        found = _kth_standing(rank[span], sign, 2 * offset, np.tile(moments + 1, 2), middle)
        medians[:, column] = values[by_value[offset + found]].reshape(2, -1).mean(axis=0)
    return [event[span[moments]], time[moments], time[moments + 1]], medians


def _kth_standing(rank: Ints, sign: Ints, low: Ints, high: Ints, k: Ints) -> Ints:
    """For many queries at once, find the k-th smallest rank left after the changes `low:high`.

    A change adds a rank (`sign` 1) or removes it (−1). Each pass finds one bit of every answer, in
    the wavelet matrix of Claude, Navarro and Ordóñez (2015), doi:10.1016/j.is.2014.06.002.
    """
    found, places = np.zeros_like(k), np.arange(len(rank) + 1)
    for bit in reversed(range(int(rank.max()).bit_length())):
        clear = (rank >> bit) & 1 == 0
        passed, standing = np.append(0, np.cumsum(clear)), np.append(0, np.cumsum(sign * clear))
        smaller = standing.take(high) - standing.take(low)
        is_set = k >= smaller
        found = 2 * found + is_set
        k = k - smaller * is_set
        # The first half maps positions to the next level for a clear bit, the second for a set one.
        moved, half = np.append(passed, passed[-1] + places - passed), is_set * len(places)
        low, high = moved.take(low + half), moved.take(high + half)
        order = np.append(np.flatnonzero(clear), np.flatnonzero(~clear))
        rank, sign = rank.take(order), sign.take(order)
    return found
