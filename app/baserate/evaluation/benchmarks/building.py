"""Collects a benchmark's forecasts, and makes one from past values."""

from copy import copy

import numpy as np

from baserate.scoring import samples
from baserate.scoring.arrays import Floats, Ints
from baserate.scoring.forecasts import Forecasts, Form, Shape
from baserate.scoring.rules import Rule

# A numeric stand-in uses no more than this many of the latest outcomes.
MOST_RECENT = 100
WINDOWS_AT_ONCE = 2500


class Builder:
    """Collects one forecast for each event. A later `put` overwrites an earlier one."""

    def __init__(self, events: int) -> None:
        self.parts = [Forecasts.of([(Form.WITHDRAWAL, ())])]
        self.source = np.zeros(events, dtype=np.intp)
        self.size = 1

    def copy(self) -> "Builder":
        twin = copy(self)
        twin.parts, twin.source = self.parts.copy(), self.source.copy()
        return twin

    def put(self, events: Ints, forecasts: Forecasts, rows: Ints | None = None) -> None:
        self.source[events] = self.size + (np.arange(len(events)) if rows is None else rows)
        self.parts.append(forecasts)
        self.size += len(forecasts)

    def forecasts(self) -> Forecasts:
        if (
            len(self.parts) == 2
            and len(self.parts[1]) == len(self.source)
            and (np.diff(self.source) == 1).all()
            and self.source[0] == 1
        ):
            return self.parts[1]  # One `put` gave every event its own.
        return Forecasts.join(self.parts)[self.source]


def as_scored(outcomes: Floats, rule: Rule, shape: Shape, log1p: bool) -> Forecasts:
    """Reduce rows of sorted outcomes to what the rule scores: samples, quantiles or a point."""
    reading = rule.reading(shape)
    if reading == "whole":
        return Forecasts.dense(Form.SAMPLES, outcomes)
    if reading == "mean":
        mean = (np.log1p(outcomes) if log1p else outcomes).mean(axis=1, keepdims=True)
        return Forecasts.dense(Form.POINT, np.expm1(mean) if log1p else mean)
    form, levels = (Form.POINT, (0.5,)) if reading == "median" else (Form.QUANTILES, shape.levels)
    return Forecasts.dense(form, outcomes[:, samples.quantile_positions(outcomes.shape[1], levels)])
