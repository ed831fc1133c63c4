"""From the arrays that `baserate.rules` is given to checked pairs of a forecast and an outcome."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from baserate.errors import Cause, Code, Invalid, Problem, TableLocation
from baserate.scoring.arrays import Bools, Floats, Ints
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


def discrete_pairs(forecast: Any, outcome: ArrayLike, *, ordered: bool = False) -> Pairs:
    p, y = _paired(_numbers(forecast, "forecast", 2), outcome)
    if p.ndim == 1 and not ordered:
        _refuse((y != 0) & (y != 1), "outcome", lambda row: f"must be 0 or 1, not {y[row]:g}")
        return _pairs(Form.PROBABILITY, p[:, None], y, Shape("binary"))
    if p.ndim == 1 or (size := p.shape[1]) < 2:
        raise Invalid.at("forecast", "needs a column for each of two categories or more")
    cause = f"must be a column's position, from 0 to {size - 1}"
    _refuse(~np.isin(y, range(size)), "outcome", lambda row: f"{cause}, not {y[row]:g}")
    keyed = np.hstack([np.broadcast_to(np.arange(size), p.shape), p])
    return _pairs(Form.PROBABILITIES, keyed, y, Shape("categorical", size, ordered))


def numeric_pairs(forecast: Numeric, outcome: ArrayLike, levels: ArrayLike | None = None) -> Pairs:
    at = np.zeros(0) if levels is None else _levels(levels)
    shape = Shape("numeric", levels=tuple(np.sort(at).tolist()))
    if isinstance(forecast, Mapping):
        form, parameters = _distributions(forecast)
        return _pairs(form, *_paired(parameters, outcome), shape)
    values, y = _paired(_numbers(forecast, "forecast", 2), outcome)
    values = values[:, None] if values.ndim == 1 else values
    if levels is None and not values.shape[1]:
        raise Invalid.at("forecast", "each forecast needs a sample")
    if levels is None:
        return _pairs(Form.SAMPLES, values, y, shape)
    if values.shape[1] != len(at):
        cause = f"needs a row for each forecast, and a column for each of the {len(at)} levels"
        raise Invalid.at("forecast", cause)
    return _pairs(Form.QUANTILES, np.hstack([np.broadcast_to(at, values.shape), values]), y, shape)


def interval_pairs(lower: ArrayLike, upper: ArrayLike, outcome: ArrayLike, level: float) -> Pairs:
    columns = {"lower": lower, "upper": upper, "level": _levels([level], "level")}
    shape = Shape("numeric", levels=tuple(interval_levels(float(level)).tolist()))
    return _pairs(Form.INTERVAL, *_paired(_side_by_side(columns), outcome), shape)


def scores(name: str, pairs: Pairs, floor: float | None = None) -> Floats:
    """Score each pair, or refuse those that the rule cannot score."""
    rule = RULES[name]
    if floor is not None and not 0 < floor < 1:
        raise Invalid.at("floor", "must lie between 0 and 1")
    found = rule.score(pairs, Options(floor))
    _refuse(np.isnan(found), "forecast", lambda row: f"{name} needs {rule.needs}")
    return found


def _pairs(form: Form, numbers: Floats, outcome: Floats, shape: Shape) -> Pairs:
    forecasts, code = tidy(Forecasts.dense(form, numbers)), np.zeros(len(outcome), dtype=np.intp)
    for rows, cause in invalid_rows(forecasts, [shape], code):
        raise _error("forecast", rows, cause)
    standard = standardise(forecasts, [shape], code)
    return Pairs(standard, np.arange(len(outcome)), [shape], code, outcome)


def _numbers(given: object, name: str, most_dimensions: int = 1) -> Floats:
    try:
        array: Any = np.ma.asarray(given)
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
        raise _error(name, np.flatnonzero(bad), cause)


def _error(name: str, rows: Ints, cause: Callable[[int], str | Cause]) -> Invalid:
    said = cause(row := int(rows[0]))
    code: Code = "bad_outcome" if name == "outcome" else "bad_forecast"
    text = said if isinstance(said, str) else said.text
    return Invalid.of(
        [Problem.at(TableLocation(f"{name}, row", row, [name]), text, code)], len(rows)
    )
