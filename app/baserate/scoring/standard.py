"""From forecasts as posted to the few forms that the rules read: a function for each form."""

import numpy as np

from baserate.scoring.arrays import Floats
from baserate.scoring.forecasts import Forecasts, Form, Shape, interval_levels


def of_probabilities(numbers: Floats, shape: Shape) -> Forecasts:
    positions, given = np.hsplit(numbers, 2)
    dense = np.zeros((len(numbers), shape.size))
    np.put_along_axis(dense, positions.astype(np.intp), given / given.sum(1, keepdims=True), axis=1)
    return Forecasts.dense(Form.PROBABILITIES, dense)


def of_answer(numbers: Floats, shape: Shape) -> Forecasts:
    position, confidence = np.hsplit(numbers, 2)
    dense = np.repeat((1 - confidence) / (shape.size - 1), shape.size, axis=1)
    np.put_along_axis(dense, position.astype(np.intp), confidence, axis=1)
    return Forecasts.dense(Form.PROBABILITIES, dense)


def of_quantiles(numbers: Floats, shape: Shape) -> Forecasts:
    levels, values = np.hsplit(numbers, 2)
    return _at_levels(levels, values, shape.levels)


def of_interval(numbers: Floats, shape: Shape) -> Forecasts:
    return _at_levels(interval_levels(numbers[:, 2]), numbers[:, :2], shape.levels)


def of_samples(numbers: Floats, shape: Shape) -> Forecasts:
    return Forecasts.dense(Form.SAMPLES, np.sort(numbers, axis=1))


def _at_levels(levels: Floats, values: Floats, wanted: tuple[float, ...]) -> Forecasts:
    """Keep each row's values at the wanted levels. A row that lacks one becomes INCOMPLETE."""
    if levels.shape[1] == len(wanted) and (levels == np.array(wanted)).all():
        return Forecasts.dense(Form.QUANTILES, values)
    found = np.isin(levels, wanted)
    complete = (found.sum(axis=1) == len(wanted)) & bool(wanted)
    forms = np.where(complete, Form.QUANTILES.value, Form.INCOMPLETE.value)
    return Forecasts.packed(forms, complete * len(wanted), values[found & complete[:, None]])
