"""What every distribution family offers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from baserate.scoring.arrays import Floats

Formula = Callable[..., Floats]


@dataclass(frozen=True)
class Family:
    """Each formula broadcasts, and takes the parameters last and in order: `crps(y, mean, sd)`.

    NaN marks what does not exist, such as the mean of a Student t with one degree of freedom.
    A value past the largest double is infinite.

    `quantile_cost` is how many numbers a quantile counts as, against a limit on work. It follows
    the slowest case, since even ordinary parameters have narrow bands of slow levels.
    """

    parameters: tuple[str, ...]
    positive: tuple[str, ...]
    crps: Formula
    log: Formula
    cdf: Formula
    quantile: Formula
    mean: Formula
    variance: Formula
    discrete: bool = False
    quantile_cost: int = 1


def family(
    parameters: tuple[str, ...],
    *,
    positive: tuple[str, ...],
    discrete: bool = False,
    quantile_cost: int = 1,
    **formulas: Formula,
) -> Family:
    """Make a family from formulas that are written for float arrays."""
    wrapped = {name: _on_arrays(formula) for name, formula in formulas.items()}
    return Family(parameters, positive, discrete=discrete, quantile_cost=quantile_cost, **wrapped)


def _on_arrays(formula: Formula) -> Formula:
    def call(*arguments: ArrayLike) -> Floats:
        arrays = [np.asarray(argument, dtype=np.float64) for argument in arguments]
        result = np.empty(np.broadcast_shapes(*(array.shape for array in arrays)))
        # Overflow gives the right answer, and `np.where` also computes the branch that it drops.
        with np.errstate(all="ignore"):
            result[...] = formula(*arrays)
        return result

    return call
