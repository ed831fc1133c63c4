"""What makes a posted forecast valid."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from baserate.scoring.arrays import Bools, Floats, Ints, ranges
from baserate.scoring.forms import LEVEL_DECIMALS, Forecasts, Form, Shape, interval_levels

# Squares and sums of numbers this large still fit a double.
LARGEST = 1e100
SUM_TOLERANCE = 0.015
FALL_TOLERANCE = 1e-9

# Which forecasts of a block fail, and the cause in words, given one's numbers.
Check = tuple[Any, Callable[[Floats], str]]


def tidy(forecasts: Forecasts) -> Forecasts:
    """Round levels, and put levels and categories in order, so that equal forecasts look equal."""
    keyed = (forecasts.form == Form.QUANTILES.value) | (forecasts.form == Form.PROBABILITIES.value)
    if not keyed.any():
        return forecasts
    chosen, values = forecasts[keyed], forecasts.values
    for rows, _, numbers in chosen.blocks():
        keys, given = np.hsplit(numbers, 2)
        with np.errstate(over="ignore", invalid="ignore"):
            rounded = np.round(keys, LEVEL_DECIMALS)
        if (rounded != keys).any() or (keys[:, 1:] < keys[:, :-1]).any():
            order = np.argsort(rounded, axis=1)
            ordered = [np.take_along_axis(half, order, axis=1) for half in (rounded, given)]
            values = values.copy() if values is forecasts.values else values
            values[ranges(chosen.start[rows], chosen.width[rows])] = np.hstack(ordered).ravel()
    return replace(forecasts, values=values)


def problems(
    forecasts: Forecasts, shapes: Sequence[Shape], shape: Ints
) -> Iterator[tuple[Ints, Callable[[int], str]]]:
    """Yield invalid rows of tidy forecasts, each once, with a function that words a row's cause."""

    def of_row(cause: Callable[[Floats], str]) -> Callable[[int], str]:
        return lambda row: cause(forecasts.numbers(row))

    for rows, form, numbers in forecasts.blocks(shape if len(shapes) > 1 else None):
        if form == Form.WITHDRAWAL:
            continue
        reported: Bools | None = None
        with np.errstate(all="ignore"):
            checks = list(_checks(form, numbers, shapes[shape[rows][0]]))
        for failed, cause in checks:
            if failed.any():
                fresh = failed if reported is None else failed & ~reported
                reported = failed if reported is None else failed | reported
                at = np.flatnonzero(fresh)
                yield at + rows.start if isinstance(rows, slice) else rows[at], of_row(cause)


def _checks(form: Form, numbers: Floats, shape: Shape) -> Iterator[Check]:
    if form.kind != shape.kind:
        name = "distribution" if form.is_distribution else form.name.lower()
        yield (
            np.ones(len(numbers), dtype=bool),
            lambda _: f"the form '{name}' fits a {form.kind} event, and this one is {shape.kind}",
        )
        return
    if form == Form.PROBABILITY:
        yield _probabilities(numbers, slice(None))
        return
    yield (
        ~(np.abs(numbers) <= LARGEST).all(axis=1),
        lambda _: "every number must be finite and within ±1e100",
    )
    half = numbers.shape[1] // 2
    if form == Form.ANSWER:
        yield _probabilities(numbers, slice(1, 2), "confidence")
    elif form == Form.PROBABILITIES:
        yield _probabilities(numbers, slice(half, None))
        yield _repeats(numbers[:, :half]), lambda _: "a category is given twice"
        yield (
            np.abs(numbers[:, half:].sum(axis=1) - 1) > SUM_TOLERANCE + 1e-12,
            lambda row: f"the probabilities sum to {row[half:].sum():.6g}, and must sum to 1",
        )
    elif form == Form.QUANTILES:
        yield from _quantile_checks(numbers[:, :half], numbers[:, half:])
    elif form == Form.INTERVAL:
        low, high = interval_levels(numbers[:, 2]).T
        yield (
            ~((low > 0) & (low < high)),
            lambda row: f"the level must lie between 0 and 1 (0.9 for 90%), not {row[2]:g}",
        )
        yield _falls(numbers[:, :2])[:, 0], lambda _: "the interval's lower end is above its upper"
    elif form.is_distribution:
        yield from _parameter_checks(form, numbers)


def _probabilities(numbers: Floats, columns: slice, name: str = "probability") -> Check:
    def outside(p: Floats) -> Bools:
        return ~((p >= 0) & (p <= 1))

    def cause(row: Floats) -> str:
        p = row[columns][outside(row[columns])][0]
        hint = " (divide a percentage by 100, or import with percent=true)" if 1 < p <= 100 else ""
        return f"a {name} must be from 0 to 1, not {p:.15g}{hint}"

    return outside(numbers[:, columns]).any(axis=1), cause


def _quantile_checks(levels: Floats, values: Floats) -> Iterator[Check]:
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

    yield (levels[:, 0] <= 0) | (levels[:, -1] >= 1), outside
    yield (
        _repeats(levels),
        lambda row: f"the quantile level {row[np.diff(row[:half]).argmin()]:g} is repeated",
    )
    yield _falls(values).any(axis=1), crossing


def _parameter_checks(form: Form, numbers: Floats) -> Iterator[Check]:
    from baserate.scoring.distributions import FAMILIES  # It loads SciPy, which is slow.

    family = FAMILIES[form.name.lower()]
    columns = [family.parameters.index(name) for name in family.positive]

    def cause(row: Floats) -> str:
        at = next(column for column in columns if row[column] <= 0)
        return f"the distribution's {family.parameters[at]} must be above 0, not {row[at]:g}"

    yield (numbers[:, columns] <= 0).any(axis=1), cause
    if form == Form.UNIFORM:
        yield numbers[:, 0] >= numbers[:, 1], lambda _: "lower must be below upper"


def _repeats(keys: Floats) -> Bools:
    repeats: Bools = np.count_nonzero(keys[:, 1:] == keys[:, :-1], axis=1) > 0
    return repeats


def _falls(values: Floats) -> Bools:
    return values[:, :-1] - values[:, 1:] > FALL_TOLERANCE * np.abs(values[:, :-1])
