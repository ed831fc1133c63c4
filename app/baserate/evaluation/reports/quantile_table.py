"""Numeric forecasts of any form, read as quantiles at one set of levels."""

from dataclasses import dataclass

import numpy as np

from baserate.evaluation.scores.record import Record
from baserate.scoring.arrays import Bools, Floats, Ints
from baserate.scoring.forecasts import Form
from baserate.scoring.quantiles import Levels, central_interval

DEFAULT_LEVELS = tuple(step / 20 for step in range(1, 20))


@dataclass(frozen=True)
class QuantileTable:
    """A row of quantiles for each `usable` event of a record.

    The pinball losses at the levels, times `shares`, sum to the score under `rule`. That is the
    record's own rule wherever it is made of pinball losses.
    """

    q: Floats
    y: Floats
    levels: Levels
    shares: Floats
    rule: str
    usable: Bools
    notes: list[str]

    @property
    def scored(self) -> Ints:
        """The columns that enter the score."""
        return np.flatnonzero(self.shares)

    @classmethod
    def of(cls, record: Record, levels: Levels) -> "QuantileTable":
        q = record.pairs.map(lambda block: block.quantiles(levels), len(levels))
        y = record.pairs.map(lambda block: block.y)
        rule, shares = _shares(record, levels)
        notes = []
        if record.standard is not None:
            centre, factor = record.standard.T
            q, y = (q - centre[:, None]) * factor[:, None], (y - centre) * factor
            notes.append(
                "Values are scaled, and those of series are measured from the naive forecast."
            )
        usable = np.isfinite(q).all(axis=1) & np.isfinite(y)
        if rule != record.rule.name:
            at = "the median" if levels == (0.5,) else f"{len(levels)} levels"
            notes.append(f"These forecasts are read at {at}, under {rule}, not {record.rule.name}.")
        if not usable.all():
            notes.append(
                f"Forecasts without finite quantiles at these levels are left out: "
                f"{np.count_nonzero(~usable):,}."
            )
        return cls(q[usable], y[usable], levels, shares, rule, usable, notes)


def levels_of(*records: Record) -> Levels:
    """Choose the levels at which to read these records, which share a rule.

    They are the levels that all the events declare, or failing that the commonest set. Where the
    rule ignores declared levels and no forecast is tied to them, they are every 5%.
    """
    forms = np.concatenate([record.pairs.forecasts.form for record in records])
    pairs, rule = records[0].pairs, records[0].rule
    shapes, counts = np.unique(pairs.shape[pairs.event], return_counts=True)
    commonest_first = [pairs.shapes[shape] for shape in shapes[np.argsort(-counts, kind="stable")]]
    declared = [shape.levels for shape in commonest_first if shape.levels]
    at_levels = any(rule.reading(shape) == "levels" for shape in commonest_first)
    if declared and (at_levels or (forms == Form.QUANTILES).any()):
        return tuple(sorted(set(declared[0]).intersection(*declared))) or declared[0]
    # A point claims to be a median, and nothing about the spread.
    return (0.5,) if (forms == Form.POINT).all() else DEFAULT_LEVELS


def _shares(record: Record, levels: Levels) -> tuple[str, Floats]:
    rule, shares = record.rule.name, np.zeros(len(levels))
    ends = central_interval(levels, record.options.interval_level)
    if rule == "pinball":
        return rule, shares + 1 / len(levels)
    if rule == "interval" and ends:
        shares[list(ends)] = 1 / levels[ends[0]]
        return rule, shares
    if 0.5 in levels and (rule == "absolute_error" or (len(levels) == 1 and rule != "wis")):
        shares[levels.index(0.5)] = 2
        return "absolute_error", shares
    return "wis", shares + 2 / len(levels)
