"""What makes a posted forecast valid: a function for each form, which yields its checks."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from baserate.errors import Cause
from baserate.scoring.arrays import Bools, Floats
from baserate.scoring.forecasts import Form, interval_levels

# Squares and sums of numbers this large still fit a double.
LARGEST = 1e100
SUM_TOLERANCE = 0.015
FALL_TOLERANCE = 1e-9

# A mask of the forecasts that fail, and a function from a failing forecast's numbers to the cause.
Check = tuple[Any, Callable[[Floats], str | Cause]]


def finite(form: Form, numbers: Floats) -> Iterator[Check]:
    outside = ~(np.abs(numbers) <= LARGEST).all(axis=1)
    yield outside, lambda _: "every number must be finite and within ±1e100"


def probability(form: Form, numbers: Floats) -> Iterator[Check]:
    yield _from_0_to_1(numbers, slice(None))


def answer(form: Form, numbers: Floats) -> Iterator[Check]:
    yield from finite(form, numbers)
    yield _from_0_to_1(numbers, slice(1, 2), "confidence")


def probabilities(form: Form, numbers: Floats) -> Iterator[Check]:
    half = numbers.shape[1] // 2
    yield from finite(form, numbers)
    yield _from_0_to_1(numbers, slice(half, None))
    yield _repeats(numbers[:, :half]), lambda _: "a category is given twice"
    yield (
        np.abs(numbers[:, half:].sum(axis=1) - 1) > SUM_TOLERANCE + 1e-12,
        lambda row: f"the probabilities sum to {row[half:].sum():.6g}, and must sum to 1",
    )


def interval(form: Form, numbers: Floats) -> Iterator[Check]:
    low, high = interval_levels(numbers[:, 2]).T
    yield from finite(form, numbers)
    yield (
        ~((low > 0) & (low < high)),
        lambda row: f"the level must lie between 0 and 1 (0.9 for 90%), not {row[2]:g}",
    )
    yield _falls(numbers[:, :2])[:, 0], lambda _: "the interval's lower end is above its upper"


def quantiles(form: Form, numbers: Floats) -> Iterator[Check]:
    levels, values = np.hsplit(numbers, 2)
    half = levels.shape[1]

    def outside(row: Floats) -> str:
        level = row[0] if row[0] <= 0 else row[half - 1]
        return f"a quantile's level must lie between 0 and 1, not {level:g}"

    def crossing(row: Floats) -> str:
        at = int(_falls(row[None, half:])[0].argmax())
        return (
            f"the quantiles cross: {row[half + at]:.10g} at level {row[at]:g} is above "
            f"{row[half + at + 1]:.10g} at level {row[at + 1]:g}"
        )

    yield from finite(form, numbers)
    yield (levels[:, 0] <= 0) | (levels[:, -1] >= 1), outside
    yield (
        _repeats(levels),
        lambda row: f"the quantile level {row[np.diff(row[:half]).argmin()]:g} is repeated",
    )
    yield _falls(values).any(axis=1), crossing


def parameters(form: Form, numbers: Floats) -> Iterator[Check]:
    family = form.family
    columns = [family.parameters.index(name) for name in family.positive]

    def cause(row: Floats) -> str:
        at = next(column for column in columns if row[column] <= 0)
        return f"the distribution's {family.parameters[at]} must be above 0, not {row[at]:g}"

    yield from finite(form, numbers)
    yield (numbers[:, columns] <= 0).any(axis=1), cause
    if form == Form.UNIFORM:
        yield numbers[:, 0] >= numbers[:, 1], lambda _: "lower must be below upper"


def _repeats(keys: Floats) -> Bools:
    repeats: Bools = np.count_nonzero(keys[:, 1:] == keys[:, :-1], axis=1) > 0
    return repeats


def _falls(values: Floats) -> Bools:
    return values[:, :-1] - values[:, 1:] > FALL_TOLERANCE * np.abs(values[:, :-1])


def _from_0_to_1(numbers: Floats, columns: slice, name: str = "probability") -> Check:
    def outside(p: Floats) -> Bools:
        return ~((p >= 0) & (p <= 1))

    def cause(row: Floats) -> Cause:
        p = row[columns][outside(row[columns])][0]
        advice = "divide a percentage by 100, or read a table with {percent:true}"
        text = f"a {name} must be from 0 to 1, not {p:.15g}"
        return Cause("bad_forecast", text, advice if 1 < p <= 100 else "")

    return outside(numbers[:, columns]).any(axis=1), cause
