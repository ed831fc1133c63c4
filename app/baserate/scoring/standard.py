"""From forecasts as posted to the few forms that the rules read."""

from collections.abc import Iterator, Sequence

import numpy as np

from baserate.scoring.arrays import Bools, Floats, Ints
from baserate.scoring.forms import Forecasts, Form, Shape, interval_levels


def standardise(forecasts: Forecasts, shapes: Sequence[Shape], shape: Ints) -> Forecasts:
    """Convert valid, tidy forecasts as the table in `Form` says. `shape` has one entry each."""
    convert = (forecasts.form >= Form.PROBABILITIES.value) & (forecasts.form <= Form.SAMPLES.value)
    if not convert.any():
        return forecasts
    chosen = np.flatnonzero(convert)
    parts, origins = [forecasts[~convert].compact()], [np.flatnonzero(~convert)]
    for rows, form, numbers in forecasts[chosen].blocks(shape[chosen]):
        origins.append(chosen[rows])
        parts.append(_standard(form, numbers, shapes[shape[origins[-1][0]]]))
    back = np.empty(len(forecasts), dtype=np.intp)
    back[np.concatenate(origins)] = np.arange(len(forecasts))
    return Forecasts.join(parts)[back]


def incomplete(forecasts: Forecasts, shapes: Sequence[Shape], shape: Ints) -> Iterator[Ints]:
    """Yield the rows of quantiles and intervals that lack one of their event's levels."""
    form = forecasts.form
    chosen = np.flatnonzero((form == Form.QUANTILES.value) | (form == Form.INTERVAL.value))
    for rows, form_, numbers in forecasts[chosen].blocks(shape[chosen]):
        wanted = shapes[shape[chosen[rows][0]]].levels
        yield chosen[rows][~_at_levels(form_, numbers, wanted)[0]]


def own_levels(form: Form, numbers: Floats) -> Floats:
    """Return the levels that each row of quantiles, or each interval, was posted with."""
    if form == Form.INTERVAL:
        return interval_levels(numbers[:, 2])
    return numbers[:, : numbers.shape[1] // 2]


def _standard(form: Form, numbers: Floats, shape: Shape) -> Forecasts:
    if form == Form.SAMPLES:
        return Forecasts.dense(form, np.sort(numbers, axis=1))
    if form.kind == "numeric":
        complete, values = _at_levels(form, numbers, shape.levels)
        forms = np.where(complete, Form.QUANTILES.value, Form.INCOMPLETE.value)
        return Forecasts.packed(forms, complete * len(shape.levels), values)
    positions, given = np.hsplit(numbers, 2)
    if form == Form.ANSWER:
        dense = np.repeat((1 - given) / (shape.size - 1), shape.size, axis=1)
    else:
        dense, given = np.zeros((len(numbers), shape.size)), given / given.sum(1, keepdims=True)
    np.put_along_axis(dense, positions.astype(np.intp), given, axis=1)
    return Forecasts.dense(Form.PROBABILITIES, dense)


def _at_levels(form: Form, numbers: Floats, wanted: tuple[float, ...]) -> tuple[Bools, Floats]:
    """Mark the rows that have every wanted level, and return their values there, flattened."""
    levels = own_levels(form, numbers)
    values = numbers[:, :2] if form == Form.INTERVAL else numbers[:, levels.shape[1] :]
    if levels.shape[1] == len(wanted) and (levels == np.array(wanted)).all():
        return np.ones(len(numbers), dtype=bool), values.ravel()
    found = np.isin(levels, wanted)
    complete: Bools = (found.sum(axis=1) == len(wanted)) & bool(wanted)
    return complete, values[found & complete[:, None]]
