"""The errors that people expect beside a board of series. No board is ranked by them."""

from dataclasses import replace

import numpy as np

from baserate.evaluation.scores.cells import Weights
from baserate.evaluation.scores.table import Chunk, ScoreTable
from baserate.scoring import parallel, quantiles
from baserate.scoring.arrays import Floats, ratio
from baserate.scoring.pairs import Block

ERROR_FIELDS = ("mae", "rmse", "bias", "wape", "smape")


def error_columns(table: ScoreTable) -> dict[str, Floats]:
    """Return the errors of each row's medians, or of its means under a rule that reads those.

    Also return the coverage of each central interval that the events have.
    """
    state, cells = table.state, table.cells
    widths = quantiles.central_intervals(shape.levels for shape in state.shapes_of(cells.events))
    fields = [*ERROR_FIELDS, *(f"coverage_{100 * width:.9g}" for width in widths)]
    if table.time_averaged or table.kinds != {"numeric"}:
        return {name: np.full(cells.rows, np.nan) for name in fields}
    outcome = np.log1p(np.maximum(state.outcome, 0)) if table.log1p else state.outcome
    weights, sizes = Weights(state.columns["weight"] * (cells.weight > 0)), np.abs(outcome)

    def centre(block: Block) -> Floats:
        return block.mean() if table.rule.reads == "mean" else block.quantiles((0.5,))[:, 0]

    def covered(block: Block) -> Floats:
        q, levels = (
            block.quantiles(block.shape.levels) if block.shape.levels else block.numbers,
            block.shape.levels,
        )
        return np.column_stack([quantiles.covered(q, block.y, levels, width) for width in widths])

    def of_chunk(chunk: Chunk) -> list[Floats]:
        own, forecasts = chunk
        rows, pairs = (
            replace(own, weights=weights),
            state.pairs(forecasts, own.event, log1p=table.log1p),
        )
        events = slice(None) if own.rows == 1 and len(own.event) == state.size else own.event
        point, y, actual = pairs.map(centre), outcome[events], sizes[events]
        with np.errstate(over="ignore", invalid="ignore"):
            error = point - y
            bias, square = rows.means(error), rows.means(error * error)
            size = np.abs(error, out=error)
            mae, both = rows.means(size), np.add(np.abs(point, out=point), actual, out=point)
            share = np.divide(size, both, out=size, where=both != 0)
            found = [
                mae,
                np.sqrt(square),
                bias,
                ratio(mae, rows.means(actual)),
                200 * own.means(share),
            ]
        for inside in pairs.map(covered, len(widths)).T if widths else ():
            found.append(
                ratio(rows.means(np.nan_to_num(inside)), rows.means(1.0 - np.isnan(inside)))
            )
        return found

    parts = parallel.each(
        of_chunk, table.entrant_chunks + table.built_in_chunks, size=len(cells.event)
    )
    return dict(zip(fields, np.hstack(parts), strict=True))
