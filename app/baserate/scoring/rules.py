"""The table of rules. A new rule is one function of a block, and one row here."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from baserate.scoring import probability, quantiles, samples
from baserate.scoring.arrays import Floats
from baserate.scoring.forecasts import Kind, Shape
from baserate.scoring.pairs import Block, Pairs


@dataclass(frozen=True)
class Options:
    """`category_share` is how much of a categorical event's Brier score counts."""

    floor: float | None = None
    interval_level: float | None = None
    category_share: float = 1.0

    def among(self, kinds: Collection[str]) -> "Options":
        """Return the options for scores that are averaged over events of these kinds.

        A categorical Brier score runs from 0 to 2, so beside binary ones it is halved.
        """
        return replace(self, category_share=0.5 if "binary" in kinds else 1.0)


# The parameters that only some rules read.
RULE_OPTIONS = ("floor", "interval_level", "transform")
Kernel = Callable[[Block, Options], Floats]
Elementwise = Callable[[Floats, Floats], Floats]
# What a rule takes from a numeric forecast.
Reading = Literal["levels", "median", "mean", "whole"]
DISCRETE: tuple[Kind, ...] = ("binary", "categorical")
NUMERIC: tuple[Kind, ...] = ("numeric",)


@dataclass(frozen=True)
class Rule:
    """A scoring rule. Boards use it on events of these `kinds`; `needs` describes valid forecasts.

    `takes` names the fields of `Options` that it reads, and `suits` is any further test of an
    event's shape. A rule that is `across_kinds` scores each event by its natural rule, on one
    scale, and so exists only on a board.
    """

    name: str
    kernel: Kernel
    kinds: tuple[Kind, ...]
    formula: str
    range: str
    needs: str
    reads: Reading = "whole"
    strictly_proper: bool = True
    gamed_by: str | None = None
    takes: tuple[str, ...] = ()
    suits: Callable[[Shape, Options], bool] = lambda shape, options: True
    across_kinds: bool = False

    def score(self, pairs: Pairs, options: Options) -> Floats:
        """Score each forecast. NaN marks one that this rule cannot score."""
        # Past the largest double, a score is infinite.
        with np.errstate(over="ignore"):
            return pairs.map(lambda block: self.kernel(block, options))

    def binary(self, p: Floats, y: Floats, options: Options) -> Floats:
        """Score probabilities against outcomes of 0 and 1."""
        return self.kernel(Block.binary(p, y), options)

    def reading(self, shape: Shape) -> Reading:
        return "levels" if self.across_kinds and shape.levels else self.reads

    def fits(self, shape: Shape, options: Options) -> bool:
        """Say whether a board under this rule can cover events of this shape."""
        has_levels = self.reads != "levels" or bool(shape.levels)
        return shape.kind in self.kinds and has_levels and self.suits(shape, options)

    def reads_option(self, name: str) -> bool:
        return name in self.takes or (name == "transform" and "numeric" in self.kinds)


def natural_rule(shape: Shape) -> str:
    """Name the rule that scores events of this shape when nobody has chosen one."""
    if shape.kind != "numeric":
        return "brier"
    return "wis" if shape.levels else "crps"


def _discrete(binary: Elementwise, categorical: Elementwise) -> Kernel:
    def kernel(block: Block, options: Options) -> Floats:
        if block.shape.kind == "binary":
            return binary(block.numbers[:, 0], block.outcome)
        if block.shape.kind == "categorical":
            return categorical(block.numbers, block.outcome)
        return block.undefined

    return kernel


def _numeric(kernel: Kernel) -> Kernel:
    return lambda block, options: (
        kernel(block, options) if block.shape.kind == "numeric" else block.undefined
    )


def _brier(block: Block, options: Options) -> Floats:
    scores = _discrete(probability.binary_brier, probability.brier)(block, options)
    return scores * options.category_share if block.shape.kind == "categorical" else scores


def _log(block: Block, options: Options) -> Floats:
    if block.family:
        scores = block.family.log(block.outcome, *block.numbers.T)
    else:
        scores = _discrete(probability.binary_log, probability.log)(block, options)
    return scores if options.floor is None else np.minimum(scores, -np.log(options.floor))


def _rps(block: Block, options: Options) -> Floats:
    return probability.rps(block.numbers, block.outcome) if block.shape.ordered else block.undefined


def _crps(block: Block, options: Options, *, fair: bool = False) -> Floats:
    if block.family:
        return block.family.crps(block.outcome, *block.numbers.T)
    return samples.crps(block.values, block.y, fair=fair) if block.is_samples else block.undefined


def _pinball(block: Block, options: Options) -> Floats:
    levels = block.shape.levels
    if not levels:
        return block.undefined
    return quantiles.pinball(block.quantiles(levels), block.y, levels)


def _wis(block: Block, options: Options) -> Floats:
    return 2 * _pinball(block, options)


def _interval(block: Block, options: Options) -> Floats:
    levels = block.shape.levels
    if not levels:
        return block.undefined
    return quantiles.interval_score(
        block.quantiles(levels), block.y, levels, options.interval_level
    )


def _dss(block: Block, options: Options) -> Floats:
    variance = block.variance()
    variance = np.where((variance > 0) & np.isfinite(variance), variance, np.nan)
    return np.square(block.mean_error()) / variance + np.log(variance)


def _overall(block: Block, options: Options) -> Floats:
    # The board divides a numeric score by its event's scale.
    return RULES[natural_rule(block.shape)].kernel(block, options)


_PROBABILITIES = "a binary or categorical forecast"
_AT_LEVELS = "quantiles or an interval; or samples, a distribution or a point with levels"
_WHOLE = "samples, a point, or a distribution that has a mean"

RULES = {
    rule.name: rule
    for rule in [
        Rule(
            "brier",
            _brier,
            DISCRETE,
            "(p − y)², summed over the categories of a categorical event",
            "0 to 1 (binary), 0 to 2 (categorical)",
            _PROBABILITIES,
        ),
        Rule(
            "log",
            _log,
            DISCRETE,
            "−ln of the outcome's probability or density",
            "0 to infinity; a density's can be negative",
            f"{_PROBABILITIES}, or a distribution (not on a board, where a narrow density "
            "at a round number would win without bound)",
            takes=("floor",),
        ),
        Rule(
            "spherical",
            _discrete(probability.binary_spherical, probability.spherical),
            DISCRETE,
            "1 − p(outcome)/‖p‖",
            "0 to 1",
            _PROBABILITIES,
        ),
        Rule(
            "rps",
            _rps,
            ("categorical",),
            "Σ (P(X ≤ k) − [y ≤ k])² over the K − 1 thresholds",
            "0 to K − 1",
            "a forecast over ordered categories",
            suits=lambda shape, _: shape.ordered,
        ),
        Rule("crps", _crps, NUMERIC, "∫ (F(x) − [y ≤ x])² dx", "0 to infinity", _WHOLE),
        Rule(
            "crps_fair",
            lambda block, options: _crps(block, options, fair=True),
            NUMERIC,
            "mean |X − y| − Σ |Xi − Xj| / (2n(n − 1))",
            "0 to infinity",
            "two samples or more, or a distribution that has a mean",
            strictly_proper=False,
            gamed_by="two samples far apart score 0 on any outcome between them",
        ),
        Rule(
            "pinball",
            _pinball,
            NUMERIC,
            "the mean over the levels τ of ([y ≤ q] − τ)(q − y)",
            "0 to infinity",
            _AT_LEVELS,
            reads="levels",
        ),
        Rule("wis", _wis, NUMERIC, "2 × pinball", "0 to infinity", _AT_LEVELS, reads="levels"),
        Rule(
            "interval",
            _interval,
            NUMERIC,
            "upper − lower + (2/α) × the distance by which the interval misses y",
            "0 to infinity",
            "a numeric forecast whose levels hold both ends of the central interval",
            reads="levels",
            takes=("interval_level",),
            suits=lambda shape, options: bool(
                quantiles.central_interval(shape.levels, options.interval_level)
            ),
        ),
        Rule(
            "dss",
            _numeric(_dss),
            NUMERIC,
            "(y − μ)²/σ² + ln σ²",
            "any number",
            "samples or a distribution with a finite variance above 0",
            strictly_proper=False,
            gamed_by="a tiny variance at a likely value wins without bound",
        ),
        Rule(
            "absolute_error",
            _numeric(lambda block, _: np.abs(block.quantiles((0.5,))[:, 0] - block.y)),
            NUMERIC,
            "|median − y|",
            "0 to infinity",
            "samples, a point, a distribution, or quantiles with the level 0.5",
            reads="median",
            strictly_proper=False,
        ),
        Rule(
            "squared_error",
            _numeric(lambda block, _: np.square(block.mean_error())),
            NUMERIC,
            "(mean − y)²",
            "0 to infinity",
            _WHOLE,
            reads="mean",
            strictly_proper=False,
        ),
        Rule(
            "zero_one",
            _discrete(probability.binary_zero_one, probability.zero_one),
            DISCRETE,
            "1 − accuracy; tied favourites share the credit",
            "0 to 1",
            _PROBABILITIES,
            strictly_proper=False,
            gamed_by="51% and 100% score the same, so overstating costs nothing",
        ),
        Rule(
            "overall",
            _overall,
            DISCRETE + NUMERIC,
            "brier from 0 to 1; a numeric event's wis or crps divided by its scale",
            "0 to infinity",
            "a board, and on a numeric event a scale and a forecast that wis or crps can score",
            across_kinds=True,
        ),
    ]
}
