"""The fields that only binary boards, or only `wis` boards, have."""

from functools import partial

import numpy as np

from app.evaluation.cells import Cells
from app.evaluation.decomposition import corp
from app.evaluation.score_table import ScoreTable
from app.scoring import cores, probability, quantiles
from app.scoring.arrays import Floats
from app.scoring.forms import Forecasts
from app.scoring.pairs import Block

BINARY_FIELDS = ("mcb", "dsc", "unc", "auc", "sharpness", "accuracy")
COVERAGES = {"coverage_50": 0.5, "coverage_90": 0.9, "coverage_95": 0.95}
WIS_FIELDS = ("dispersion", "overprediction", "underprediction", *COVERAGES)


def detail_fields(table: ScoreTable) -> tuple[str, ...]:
    if table.rule.name == "wis":
        return WIS_FIELDS
    is_binary = table.kinds == {"binary"} or (not table.kinds and "binary" in table.rule.kinds)
    return BINARY_FIELDS if is_binary else ()


def detail_tasks(table: ScoreTable) -> list[cores.Task[Floats]]:
    """Return tasks that each give the `detail_fields` of some rows, in order: fields × rows."""
    fields = detail_fields(table)
    if table.time_averaged or not fields:
        return [partial(np.full, (len(fields), table.cells.rows), np.nan)]
    read = _wis if fields == WIS_FIELDS else _binary
    return [partial(read, table, *strip) for strip in table.strips()]


def _binary(table: ScoreTable, cells: Cells, forecasts: Forecasts) -> Floats:
    if not len(forecasts):
        return np.full((len(BINARY_FIELDS), cells.rows), np.nan)
    p, y = forecasts.values.take(forecasts.start), table.state.outcome.take(cells.event)
    loss = partial(table.rule.binary, options=table.options)
    terms = corp(p, y, cells.cell_weight, cells.bounds, loss, cells.mean)
    accuracy = 1 - cells.means(probability.binary_zero_one(p, y))
    # Measured from each row's first forecast, a constant forecaster's variance is exactly 0.
    p -= np.repeat(p.take(cells.bounds[:-1]), cells.answered)
    sharpness = np.maximum(-np.square(cells.means(p)) + cells.means(np.square(p, out=p)), 0)
    return np.array([terms.mcb, terms.dsc, terms.unc, terms.auc, sharpness, accuracy])


def _wis(table: ScoreTable, cells: Cells, forecasts: Forecasts) -> Floats:
    def read(block: Block) -> Floats:
        levels = block.shape.levels
        q, y = block.quantiles(levels), block.y
        coverages = [quantiles.covered(q, y, levels, level) for level in COVERAGES.values()]
        return np.column_stack([quantiles.wis_parts(q, y, levels), *coverages])

    pairs = table.state.pairs(forecasts, cells.event, log1p=table.log1p)
    return np.array([cells.means(column) for column in pairs.map(read, len(WIS_FIELDS)).T])
