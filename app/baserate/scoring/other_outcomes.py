"""What forecasts would have scored had their events turned out otherwise.

Each function returns a row for each forecast, and a column for each other outcome: the opposite of
a binary one, every other category, or a number far above and one far below every forecast. Far
out, all forecasts' scores grow at one rate, and that common part is left out.
"""

import numpy as np

from baserate.scoring import quantiles, samples
from baserate.scoring.arrays import Floats
from baserate.scoring.forecasts import Shape
from baserate.scoring.pairs import Block
from baserate.scoring.rules import RULES, Kernel, Options, natural_rule

# Under `log`, this is added to the chance of an outcome that did not happen. Otherwise one stated
# 0, even for something impossible, would make every verdict undecided forever.
LEAST_CHANCE = 1e-6
# For a named distribution, far means this many times its distance from the outcome.
FAR = 1000


def count(shape: Shape) -> int:
    """Return how many other outcomes an event of this shape has."""
    return {"binary": 1, "categorical": shape.size - 1, "numeric": 2}[shape.kind]


def _opposite(rule: str, block: Block, options: Options) -> Floats:
    return RULES[rule].binary(block.numbers[:, 0], 1 - block.outcome, options)[:, None]


def _other_categories(block: Block, by_category: Floats) -> Floats:
    size = block.shape.size
    others = (block.outcome.astype(np.intp)[:, None] + np.arange(1, size)) % size
    return np.take_along_axis(by_category, others, axis=1)


def _brier(block: Block, options: Options) -> Floats:
    if block.shape.kind == "binary":
        return _opposite("brier", block, options)
    p = block.numbers
    scores: Floats = np.square(p).sum(axis=1, keepdims=True) + 1 - 2 * _other_categories(block, p)
    return options.category_share * scores


def _log(block: Block, options: Options) -> Floats:
    p, binary = block.numbers, block.shape.kind == "binary"
    chance = np.abs(block.outcome[:, None] - p) if binary else _other_categories(block, p)
    return -np.log(np.maximum(chance, options.floor) if options.floor else chance + LEAST_CHANCE)


def _spherical(block: Block, options: Options) -> Floats:
    if block.shape.kind == "binary":
        return _opposite("spherical", block, options)
    p = block.numbers
    return 1 - _other_categories(block, p / np.linalg.norm(p, axis=1, keepdims=True))


def _rps(block: Block, options: Options) -> Floats:
    below = np.cumsum(block.numbers[:, :-1], axis=1)
    # Moving the outcome past a threshold turns that threshold's (1 − P)² into P².
    steps = np.column_stack([np.square(1 - below).sum(axis=1), 2 * below - 1])
    return _other_categories(block, np.cumsum(steps, axis=1))


def _crps(block: Block, options: Options) -> Floats:
    error = block.mean_error()
    if family := block.family:
        y, parameters = block.outcome, block.numbers.T
        far = FAR * (family.crps(y, *parameters) + np.abs(error))
        return np.column_stack([family.crps(y + by, *parameters) - far for by in (far, -far)])
    spread = samples.spread(block.values - block.y[:, None])
    return np.column_stack([-error - spread, error - spread])


def _pinball(block: Block, options: Options) -> Floats:
    levels = np.array(block.shape.levels)
    error = block.quantiles(block.shape.levels) - block.y[:, None]
    scores: Floats = error @ (np.column_stack([-levels, 1 - levels]) / len(levels))
    return scores


def _interval(block: Block, options: Options) -> Floats:
    levels = block.shape.levels
    ends = quantiles.central_interval(levels, options.interval_level)
    assert ends is not None
    lower, upper = (block.quantiles(levels)[:, ends] - block.y[:, None]).T
    scores: Floats = (upper - lower)[:, None] + np.column_stack([-upper, lower]) / levels[ends[0]]
    return scores


def _absolute_error(block: Block, options: Options) -> Floats:
    error = block.quantiles((0.5,))[:, 0] - block.y
    return np.column_stack([-error, error])


# `squared_error` is absent: far out, the gap between two forecasts grows without bound.
OTHER_SCORES: dict[str, Kernel] = {
    "brier": _brier,
    "log": _log,
    "spherical": _spherical,
    "rps": _rps,
    "crps": _crps,
    "pinball": _pinball,
    "wis": lambda block, options: 2 * _pinball(block, options),
    "interval": _interval,
    "absolute_error": _absolute_error,
    "overall": lambda block, options: OTHER_SCORES[natural_rule(block.shape)](block, options),
}
