"""Records made straight from arrays."""

import numpy as np

from baserate.evaluation.scores.record import Record
from baserate.scoring.forecasts import Forecasts, Form, Shape
from baserate.scoring.pairs import Pairs
from baserate.scoring.rules import RULES, Options


def record(form, shape, numbers, y, rule, weight=None, cluster=None, labels=(), event=None):
    y = np.asarray(y, dtype=float)
    event = np.arange(len(y)) if event is None else np.asarray(event)
    outcome = np.zeros(event.max(initial=-1) + 1)
    outcome[event] = y
    forecasts = Forecasts.dense(form, np.asarray(numbers, dtype=float))
    pairs = Pairs(forecasts, event, [shape], np.zeros(len(outcome), dtype=int), outcome)
    return Record(
        pairs,
        RULES[rule].score(pairs, Options()),
        np.ones(len(y)) if weight is None else np.asarray(weight, dtype=float),
        event if cluster is None else np.asarray(cluster),
        [labels] * len(outcome),
        RULES[rule],
        Options(),
    )


def binary(p, y, rule="brier", **more):
    return record(Form.PROBABILITY, Shape("binary"), np.reshape(p, (-1, 1)), y, rule, **more)


def categorical(p, y, rule="brier", **more):
    labels = tuple("abcdefghijklmnopqrstuvwxyz"[: len(p[0])])
    shape = Shape("categorical", len(labels))
    return record(Form.PROBABILITIES, shape, p, y, rule, labels=labels, **more)


def quantiles(q, y, levels, rule="wis", **more):
    return record(Form.QUANTILES, Shape("numeric", levels=levels), q, y, rule, **more)
