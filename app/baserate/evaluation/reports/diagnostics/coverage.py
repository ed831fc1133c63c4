"""Where outcomes fell in their numeric forecasts: coverage, and the PIT histogram."""

import numpy as np

from baserate.evaluation.reports.quantile_table import QuantileTable
from baserate.evaluation.scores.record import Record
from baserate.model.results.diagnostics import Coverage, IntervalCoverage, PitBin
from baserate.scoring.arrays import Floats
from baserate.scoring.forecasts import LEVEL_DECIMALS
from baserate.scoring.pairs import Block
from baserate.scoring.quantiles import central_interval


def coverage(table: QuantileTable, record: Record) -> list[Coverage]:
    return [
        Coverage(level, record.mean(table.y <= q), record.mean(table.y < q))
        for level, q in zip(table.levels, table.q.T, strict=True)
    ]


def intervals(table: QuantileTable, record: Record) -> list[IntervalCoverage]:
    """Return the coverage of each central interval that the levels hold, narrowest first."""
    found = []
    for low in reversed([level for level in table.levels if level < 0.5]):
        level = round(1 - 2 * low, LEVEL_DECIMALS)
        if ends := central_interval(table.levels, level):
            lower, upper = table.q[:, ends[0]], table.q[:, ends[1]]
            inside = record.mean((lower <= table.y) & (table.y <= upper))
            found.append(IntervalCoverage(level, inside, record.mean(upper - lower)))
    return found


def pit(record: Record, bins: int) -> tuple[list[PitBin], float]:
    """Return the histogram of the probability integral transform (PIT), and the bias.

    An outcome that lies within a range of levels is spread evenly over that range. This is the
    non-randomised PIT of Czado, Gneiting and Held (2009), doi:10.1111/j.1541-0420.2009.01191.x. The
    bias is 1 − 2 × the mean level: 1 if forecasts are always too high, −1 if always too low.
    """
    low, high = record.pairs.map(_level_range, 2).T
    width = np.maximum(high - low, 1e-12)
    inner = [record.mean(np.clip((at / bins - low) / width, 0, 1)) for at in range(1, bins)]
    shares = np.diff([0, *inner, 1]).tolist()
    histogram = [PitBin(at / bins, (at + 1) / bins, float(s)) for at, s in enumerate(shares)]
    return histogram, 1 - record.mean(low + high)


def _level_range(block: Block) -> Floats:
    """Return the lowest and the highest level of each forecast at which its outcome could lie."""
    y = block.outcome
    if block.form.is_distribution:
        family = block.form.family
        just_below = np.ceil(y) - 1 if family.discrete else y
        return np.stack([family.cdf(at, *block.numbers.T) for at in (just_below, y)], axis=1)
    if block.is_samples:
        # An outcome drawn like its m samples is equally likely to take each of m + 1 ranks.
        levels = np.linspace(0, 1, block.numbers.shape[1] + 2)
    else:
        levels = np.array([0, *block.shape.levels, 1])
    below = (block.numbers < y[:, None]).sum(axis=1)
    at_or_below = (block.numbers <= y[:, None]).sum(axis=1)
    return np.stack([levels[below], levels[at_or_below + 1]], axis=1)
