"""The benchmarks' forecasts of series, and the scale of each event, from what it knew."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri

from baserate.evaluation.benchmarks.building import MOST_RECENT, Builder, as_scored
from baserate.evaluation.benchmarks.crowd import GRID
from baserate.evaluation.benchmarks.vintages import Vintages, known
from baserate.evaluation.selection.season import Season
from baserate.model.series import points
from baserate.scoring import parallel
from baserate.scoring.arrays import Bools, Floats, Ints, groups, ratio
from baserate.scoring.forecasts import Forecasts, Form, Shape
from baserate.scoring.keys import ranked
from baserate.scoring.rules import Rule
from baserate.scoring.validity import LARGEST

# A past is usable once it has this many seasonal differences that are not 0.
FEWEST_CHANGES = 5
# The naive forecast looks back over this many missing seasons, and then takes the latest value.
MOST_SEASONS = 20
# Series are taken in groups of about this many observations, and their windows so many at a time.
OBSERVATIONS_AT_ONCE, SERIES_WINDOWS = 250_000, 10_000


class SeriesBenchmarks(NamedTuple):
    """For some events: `base-rate`'s forecasts, the naive ones, and the scales."""

    events: Ints
    recent: Forecasts
    naive: Forecasts
    scale: Floats
    in_hindsight: Bools


def series_benchmarks(
    season: Season, events: Ints, rule: Rule, *, log1p: bool
) -> list[SeriesBenchmarks]:
    """Work through groups of series. An event whose series had no value at all is left out."""
    state = season.state
    start, end, last = known(season, events)
    if not (some := end > start).all():
        events, start, end, last = events[some], start[some], end[some], last[some]
    ends, vintage = ranked(end)
    starts, seasons = np.empty((2, len(ends)), dtype=np.int64)
    starts[vintage] = start
    seasons[:] = state.snapshot.catalogue.seasons[state.observations.series[starts]]

    def of_group(rows: Ints) -> SeriesBenchmarks:
        own = vintage[rows]
        among = slice(first := own.min(), own.max() + 1)
        pasts = Vintages.of(
            state.observations, starts[among], ends[among], seasons[among], log1p=log1p
        )
        return _benchmarks(season, events[rows], pasts, own - first, last[rows], rule, log1p)

    group = (np.cumsum(ends - starts) // OBSERVATIONS_AT_ONCE).take(vintage)
    return parallel.each(of_group, groups(group), size=len(events) + int((ends - starts).sum()))


def _benchmarks(
    season: Season,
    events: Ints,
    pasts: Vintages,
    vintage: Ints,
    last: Ints,
    rule: Rule,
    log1p: bool,
) -> SeriesBenchmarks:
    columns, shapes = season.state.columns, season.state.shapes
    recent, naive = Builder(len(events)), Builder(len(events))
    if not len(pasts.point):
        nothing = np.full(len(events), np.nan)
        return SeriesBenchmarks(events, recent.forecasts(), naive.forecasts(), nothing, nothing > 0)
    lasts, last = ranked(last)
    windows, window = ranked(vintage * len(lasts) + last)
    of_window, last = np.divmod(windows, len(lasts))
    end = pasts.point.searchsorted(points(of_window, lasts[last]), side="right")

    both = pasts.differences(np.append(end, pasts.bounds[of_window + 1]), np.tile(of_window, 2))
    (count, changes, sizes, squares), whole = np.hsplit(both, 2)
    variance, power = ratio(squares, count), 2 if rule.reads == "mean" else 1
    scale = (variance if power == 2 else ratio(sizes, count)).take(window)
    unusable = (changes < FEWEST_CHANGES).take(window)
    in_hindsight = unusable & ~columns["live"][events]
    if unusable.any():
        scale[unusable] = np.where(in_hindsight, ratio(whole[1 + power], whole[0])[window], np.nan)[
            unusable
        ]
    scale[~(scale >= LARGEST**-power)] = np.nan

    first = pasts.begin[of_window]
    first = np.maximum(np.where(first < end, first, pasts.bounds[of_window]), end - MOST_RECENT)
    seen, shape = (end - first).take(window), columns["shape"][events]
    for rows in groups(shape * (MOST_RECENT + 1) + seen):
        if size := int(seen[rows[0]]):
            own, which = ranked(window[rows])
            values = sliding_window_view(pasts.value, size)
            parts = [
                as_scored(
                    np.sort(values[first[own[at : at + SERIES_WINDOWS]]], axis=1),
                    rule,
                    shapes[shape[rows[0]]],
                    log1p,
                )
                for at in range(0, len(own), SERIES_WINDOWS)
            ]
            recent.put(rows, Forecasts.join(parts), which)

    some = np.flatnonzero(seen)
    mean, ahead = _last_season(
        pasts, vintage[some], columns["position"][events[some]], end[window[some]] - 1
    )
    for rows in groups(shape[some]):
        at, own_shape = some[rows], shapes[shape[some[rows[0]]]]
        if rule.reading(own_shape) in ("median", "mean"):
            naive.put(at, Forecasts.dense(Form.POINT, pasts.value[mean[rows], None]))
            continue
        sd = np.sqrt(np.nan_to_num(variance[window[at]]) * ahead[rows])
        naive.put(
            at, _normal(pasts.scored[mean[rows]], sd, rule.reading(own_shape), own_shape, log1p)
        )
    return SeriesBenchmarks(
        events, recent.forecasts(), naive.forecasts(), scale, in_hindsight & ~np.isnan(scale)
    )


def _last_season(pasts: Vintages, vintage: Ints, position: Ints, latest: Ints) -> tuple[Ints, Ints]:
    """Return the row of the last known value at each position's place in the season, and how many
    seasons earlier it is. `latest` is the last known row."""
    season, target = pasts.season.take(vintage), points(vintage, position)
    gap = target - pasts.point.take(latest)
    ahead = -(-gap // (season[0] if len(season) and np.ptp(pasts.season) == 0 else season))
    back = ahead * season
    rows = pasts.find(target - back, latest + gap - back)
    lacking = np.flatnonzero(rows < 0)
    for further in range(1, MOST_SEASONS):
        if not len(lacking):
            break
        rows[lacking] = pasts.find(
            target[lacking] - back[lacking] - further * season[lacking], lacking
        )
        ahead[lacking[rows[lacking] >= 0]] += further
        lacking = lacking[rows[lacking] < 0]
    rows[lacking] = latest[lacking]
    return rows, ahead


def _normal(mean: Floats, sd: Floats, reading: str, shape: Shape, log1p: bool) -> Forecasts:
    """Return normal forecasts, or points where there is no spread. `mean` is as scored."""
    if log1p:
        form, levels = (
            (Form.QUANTILES, shape.levels) if reading == "levels" else (Form.SAMPLES, GRID)
        )
        values = mean[:, None] + sd[:, None] * ndtri(np.array(levels))
        return Forecasts.dense(form, np.expm1(np.clip(values, 0, np.log(LARGEST))))
    spread, both = sd > 0, Forecasts.dense(Form.NORMAL, np.column_stack([mean, sd]))
    forms = np.where(spread, Form.NORMAL.value, Form.POINT.value).astype(np.uint8)
    return Forecasts(forms, both.start, (1 + spread).astype(np.int32), both.values)
