"""The columns that only binary boards, or only `wis` boards, have."""

from functools import partial
from typing import NamedTuple

import numpy as np

from baserate.evaluation.decomposition.corp import corp_of
from baserate.evaluation.decomposition.isotonic import Pools, grown, pooled
from baserate.evaluation.scores.cells import Cells
from baserate.evaluation.scores.table import Chunk, ScoreTable
from baserate.scoring import parallel, probability, quantiles
from baserate.scoring.arrays import Bools, Floats, Ints
from baserate.scoring.forecasts import Forecasts
from baserate.scoring.pairs import Block

BINARY_FIELDS = ("mcb", "dsc", "unc", "auc", "sharpness", "accuracy")
COVERAGES = {"coverage_50": 0.5, "coverage_90": 0.9, "coverage_95": 0.95}
WIS_FIELDS = ("dispersion", "overprediction", "underprediction", *COVERAGES)


class CachedFit(NamedTuple):
    """The entrants' sorted forecasts and pools on these `events`, from an earlier board."""

    events: Ints
    keys: Ints
    pools: Pools


def rule_columns(table: ScoreTable) -> dict[str, Floats]:
    if table.rule.name == "wis":
        fields, compute = WIS_FIELDS, _wis
    elif table.kinds == {"binary"} or (not table.kinds and "binary" in table.rule.kinds):
        fields, compute = BINARY_FIELDS, _binary
    else:
        return {}
    if table.time_averaged or not len(table.cells.event):
        return {name: np.full(table.cells.rows, np.nan) for name in fields}
    return dict(zip(fields, compute(table), strict=True))


def _wis(table: ScoreTable) -> Floats:
    def read(block: Block) -> Floats:
        levels = block.shape.levels
        q, y = block.quantiles(levels), block.y
        coverages = [quantiles.covered(q, y, levels, level) for level in COVERAGES.values()]
        return np.column_stack([quantiles.wis_parts(q, y, levels), *coverages])

    def means(chunk: Chunk) -> list[Floats]:
        cells, forecasts = chunk
        pairs = table.state.pairs(forecasts, cells.event, log1p=table.log1p)
        columns = pairs.map(read, len(WIS_FIELDS))
        if table.factor is not None:
            columns[:, : -len(COVERAGES)] *= table.factor[cells.event, None]
        return [cells.means(column) for column in columns.T]

    return np.hstack([means(chunk) for chunk in table.entrant_chunks + table.built_in_chunks])


def _binary(table: ScoreTable) -> Floats:
    cells, chunks = table.cells, table.entrant_chunks + table.built_in_chunks
    pools, *plain = parallel.together(
        partial(_entrant_pools, table),
        *(partial(_sharpness_and_accuracy, table, *chunk) for chunk in chunks),
        size=len(cells.event),
    )
    pools = Pools.join([pools, *(_pooled(table, chunk)[1] for chunk in table.built_in_chunks)])
    loss = partial(table.rule.binary, options=table.options)
    terms = corp_of(pools, cells.bounds, loss, cells.mean)
    return np.array([terms.mcb, terms.dsc, terms.unc, terms.auc, *np.hstack(plain)])


def _entrant_pools(table: ScoreTable) -> Pools:
    """Return the entrants' isotonic fit, updating the cached one if only a few events are new."""
    cells, memo = table.cells.between(0, len(table.keys)), table.state.memo
    cached: CachedFit | None = memo.get(CachedFit)
    unweighted = table.cells.cell_weight is None
    few_more = cached and len(cells.event) - len(cached.keys) <= max(len(cached.keys) // 200, 100)
    if cached and few_more and unweighted and cells.weight[cached.events].all():
        is_new: Bools = cells.weight > 0
        is_new[cached.events] = False
        new = np.flatnonzero(is_new.take(cells.event))
        p, y = _read(table, cells.event[new], table.parts[0].cells.forecasts[new])
        run = cells.bounds.searchsorted(new, side="right") - 1
        keys, pools = grown(cached.keys, cached.pools, p, y, run, cells.bounds)
    else:
        parts = parallel.each(partial(_pooled, table), table.entrant_chunks, size=len(cells.event))
        keys = np.concatenate([keys for keys, _ in parts])
        pools = Pools.join([pools for _, pools in parts])
    if unweighted and len(keys) > (len(cached.keys) if cached else 0):
        memo[CachedFit] = CachedFit(table.cells.events, keys, pools)
    return pools


def _pooled(table: ScoreTable, chunk: Chunk) -> tuple[Ints, Pools]:
    cells, forecasts = chunk
    return pooled(*_read(table, cells.event, forecasts), cells.cell_weight, cells.bounds)


def _sharpness_and_accuracy(table: ScoreTable, cells: Cells, forecasts: Forecasts) -> list[Floats]:
    p, y = _read(table, cells.event, forecasts)
    accuracy = 1 - cells.means(probability.binary_zero_one(p, y))
    # Measured from each row's first forecast, a constant forecaster's variance is exactly 0.
    p -= np.repeat(p.take(cells.bounds[:-1]), cells.answered)
    sharpness = -np.square(cells.means(p)) + cells.means(np.square(p, out=p))
    return [np.maximum(sharpness, 0), accuracy]


def _read(table: ScoreTable, event: Ints, forecasts: Forecasts) -> tuple[Floats, Floats]:
    return forecasts.values.take(forecasts.start), table.state.outcome.take(event)
