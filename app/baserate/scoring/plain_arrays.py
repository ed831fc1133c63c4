"""Checking and scoring the arrays that `baserate.rules` is given."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from baserate.errors import Cause, Code, Invalid, TableLocation
from baserate.scoring import parallel
from baserate.scoring.arrays import Bools, Floats
from baserate.scoring.forecasts import (
    DISTRIBUTIONS,
    LEVEL_DECIMALS,
    Forecasts,
    Form,
    Shape,
    interval_levels,
)
from baserate.scoring.forms import invalid_rows, standardise, tidy
from baserate.scoring.pairs import Pairs
from baserate.scoring.rules import RULES, Options
from baserate.scoring.validity import LARGEST

Numeric = ArrayLike | Mapping[str, Any]


class Given(NamedTuple):
    """Forecasts of one form, a row of `numbers` each, with their outcomes."""

    form: Form
    numbers: Floats
    outcome: Floats
    shape: Shape


def as_discrete(forecast: Any, outcome: ArrayLike, *, ordered: bool = False) -> Given:
    p, y = _paired(_numbers(forecast, "forecast", 2), outcome)
    if p.ndim == 1 and not ordered:
        _refuse((y != 0) & (y != 1), "outcome", lambda row: f"must be 0 or 1, not {y[row]:g}")
        return Given(Form.PROBABILITY, p[:, None], y, Shape("binary"))
    if p.ndim == 1 or (size := p.shape[1]) < 2:
        raise Invalid.at("forecast", "needs a column for each of two categories or more")
    cause = f"must be a column's position, from 0 to {size - 1}"
    _refuse(~np.isin(y, range(size)), "outcome", lambda row: f"{cause}, not {y[row]:g}")
    keyed = np.hstack([np.broadcast_to(np.arange(size), p.shape), p])
    return Given(Form.PROBABILITIES, keyed, y, Shape("categorical", size, ordered))


def as_numeric(forecast: Numeric, outcome: ArrayLike, levels: ArrayLike | None = None) -> Given:
    at = np.zeros(0) if levels is None else _levels(levels)
    shape = Shape("numeric", levels=tuple(np.sort(at).tolist()))
    if isinstance(forecast, Mapping):
        form, parameters = _distributions(forecast)
        return Given(form, *_paired(parameters, outcome), shape)
    values, y = _paired(_numbers(forecast, "forecast", 2), outcome)
    values = values[:, None] if values.ndim == 1 else values
    if levels is None and not values.shape[1]:
        raise Invalid.at("forecast", "each forecast needs a sample")
    if levels is None:
        return Given(Form.SAMPLES, values, y, shape)
    if values.shape[1] != len(at):
        cause = f"needs a row for each forecast, and a column for each of the {len(at)} levels"
        raise Invalid.at("forecast", cause)
    return Given(Form.QUANTILES, np.hstack([np.broadcast_to(at, values.shape), values]), y, shape)


def as_intervals(lower: ArrayLike, upper: ArrayLike, outcome: ArrayLike, level: float) -> Given:
    columns = {"lower": lower, "upper": upper, "level": _levels([level], "level")}
    shape = Shape("numeric", levels=tuple(interval_levels(float(level)).tolist()))
    return Given(Form.INTERVAL, *_paired(_side_by_side(columns), outcome), shape)


def scores(name: str, given: Given, floor: float | None = None) -> Floats:
    """Score each forecast, or refuse the first that is invalid or that the rule cannot score."""
    rule, shapes = RULES[name], [given.shape]
    if floor is not None and not 0 < floor < 1:
        raise Invalid.at("floor", "must lie between 0 and 1")

    def score(part: slice) -> Floats:
        outcome = given.outcome[part]
        forecasts = tidy(Forecasts.dense(given.form, given.numbers[part]))
        shape = np.zeros(len(outcome), dtype=np.intp)
        if invalid := [
            (rows[0], cause) for rows, cause in invalid_rows(forecasts, shapes, shape) if len(rows)
        ]:
            row, cause = min(invalid, key=lambda each: each[0])
            raise _error("forecast", part.start + row, cause(row).text)
        pairs = Pairs(
            standardise(forecasts, shapes, shape), np.arange(len(outcome)), shapes, shape, outcome
        )
        return rule.score(pairs, Options(floor))

    parts = parallel.in_parts(score, len(given.outcome), size=given.numbers.size)
    found = np.concatenate([np.zeros(0), *parts])
    _refuse(np.isnan(found), "forecast", lambda row: f"{name} needs {rule.needs}")
    return found


def _numbers(given: object, name: str, most_dimensions: int = 1) -> Floats:
    try:
        array: Any = np.ma.asarray(given)
        if array.dtype.kind == "O" and array.ndim == 1 and np.ndim(array[:1].tolist()) > 1:
            array = np.ma.asarray(array.tolist())  # A frame's column with a list in each cell.
        if array.dtype.kind not in "biufO":
            raise TypeError
        numbers: Floats = np.atleast_1d(array.astype(np.float64, copy=False).filled(np.nan))
    except (TypeError, ValueError, OverflowError):
        raise Invalid.at(name, "must hold only numbers, in rows of equal length") from None
    if numbers.ndim > most_dimensions:
        wanted = "a list" if most_dimensions == 1 else "a list or a matrix"
        raise Invalid.at(name, f"must be {wanted}, not an array of shape {numbers.shape}")
    return numbers


def _paired(forecast: Floats, outcome: ArrayLike) -> tuple[Floats, Floats]:
    y = _numbers(outcome, "outcome")
    cause = "must be a finite number within ±1e100"
    _refuse(~(np.abs(y) <= LARGEST), "outcome", lambda row: f"{cause}, not {y[row]:g}")
    # `[1, 2, 3]` beside `[2]` was most likely meant as one forecast of three samples.
    if len(forecast) not in (1, len(y)) and (len(y) != 1 or np.ndim(outcome)):
        counts = f"{len(forecast):,} forecasts and {len(y):,} outcomes"
        raise Invalid.at("outcome", f"each forecast needs one outcome, and there are {counts}")
    count = len(y) if len(forecast) == 1 else len(forecast)
    return np.broadcast_to(forecast, (count, *forecast.shape[1:])), np.broadcast_to(y, count)


def _levels(given: ArrayLike, name: str = "levels") -> Floats:
    levels = _numbers(given, name).round(LEVEL_DECIMALS)
    if not len(levels) or not ((levels > 0) & (levels < 1)).all():
        raise Invalid.at(name, "must lie between 0 and 1")
    return levels


def _distributions(given: Mapping[str, Any]) -> tuple[Form, Floats]:

    if (family := str(given.get("family"))) not in DISTRIBUTIONS:
        raise Invalid.at("forecast", f"the family must be one of: {', '.join(DISTRIBUTIONS)}")
    if given.keys() != {"family", *(wanted := DISTRIBUTIONS[family].family.parameters)}:
        raise Invalid.at("forecast", f"a {family} distribution takes exactly: {', '.join(wanted)}")
    return Form[family.upper()], _side_by_side({name: given[name] for name in wanted})


def _side_by_side(columns: Mapping[str, ArrayLike]) -> Floats:
    arrays = [_numbers(column, name) for name, column in columns.items()]
    if len({len(each) for each in arrays} - {1}) > 1:
        raise Invalid.at("forecast", f"{' and '.join(columns)} differ in length")
    return np.column_stack(np.broadcast_arrays(*arrays))


def _refuse(bad: Bools, name: str, cause: Callable[[int], str]) -> None:
    if bad.any():
        row = int(bad.argmax())
        raise _error(name, row, cause(row))


def _error(name: str, row: int, cause: str) -> Invalid:
    code: Code = "bad_outcome" if name == "outcome" else "bad_forecast"
    return Invalid.at(TableLocation(f"{name}, row", int(row)), Cause(code, cause))
