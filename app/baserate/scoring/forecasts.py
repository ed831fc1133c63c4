"""Forecasts of every form, as one set of flat arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from baserate.scoring.arrays import Bools, Floats, Ints, Rows, groups, ranges, spliced, starts_of

if TYPE_CHECKING:
    from baserate.scoring.distributions import Family

Kind = Literal["binary", "categorical", "numeric"]

LEVEL_DECIMALS = 9
# A block and the temporaries made from it stay in the processor's cache.
BLOCK_NUMBERS = 262_144


class Form(IntEnum):
    """How to read a forecast's numbers. The codes are stored, so they never change.

    `forms.FORMS` says what each holds. A WITHDRAWAL has no numbers. INCOMPLETE is never stored: it
    is what quantiles become when they lack one of their event's levels.
    """

    WITHDRAWAL = 0
    INCOMPLETE = 1
    PROBABILITY = 2
    PROBABILITIES = 3
    ANSWER = 4
    QUANTILES = 5
    INTERVAL = 6
    SAMPLES = 7
    POINT = 8
    NORMAL = 16
    LOGNORMAL = 17
    LOGISTIC = 18
    STUDENT_T = 19
    GAMMA = 20
    EXPONENTIAL = 21
    BETA = 22
    UNIFORM = 23
    POISSON = 24
    NEGATIVE_BINOMIAL = 25

    @property
    def is_distribution(self) -> bool:
        return self >= Form.NORMAL

    @property
    def family(self) -> "Family":
        from baserate.scoring.distributions import FAMILIES  # It loads SciPy, which is slow.

        return FAMILIES[self.name.lower()]


DISTRIBUTIONS = {form.name.lower(): form for form in Form if form.is_distribution}


class Shape(NamedTuple):
    """All that a rule needs to know about an event. `size` is its number of categories."""

    kind: Kind
    size: int = 0
    ordered: bool = False
    levels: tuple[float, ...] = ()


@dataclass(frozen=True)
class Forecasts:
    """Forecast i has the form `form[i]` and the numbers `values[start[i]:start[i] + width[i]]`.

    Choosing or reordering forecasts therefore never copies their numbers.
    """

    form: Ints
    start: Ints
    width: Ints
    values: Floats

    @classmethod
    def packed(cls, form: Ints | Form, width: Ints, values: Floats) -> "Forecasts":
        """Make forecasts whose numbers lie end to end in `values`."""
        forms = np.full(len(width), form, dtype=np.uint8)
        return cls(forms, starts_of(width), width.astype(np.int32, copy=False), values)

    @classmethod
    def dense(cls, form: Form, numbers: Floats) -> "Forecasts":
        """Make one forecast from each row of a matrix."""
        return cls.packed(form, np.full(len(numbers), numbers.shape[1], np.int32), numbers.ravel())

    @classmethod
    def of(cls, items: Sequence[tuple[Form, Sequence[float]]]) -> "Forecasts":
        return cls.packed(
            np.array([form for form, _ in items], dtype=np.uint8),
            np.array([len(numbers) for _, numbers in items], dtype=np.int32),
            np.fromiter(chain.from_iterable(numbers for _, numbers in items), dtype=np.float64),
        )

    @classmethod
    def join(cls, parts: Sequence["Forecasts"]) -> "Forecasts":
        parts = [part for part in parts if len(part)]
        if len(parts) <= 1:
            return parts[0] if parts else cls.of([])
        shifts = starts_of(np.array([len(part.values) for part in parts]))
        return cls(
            np.concatenate([part.form for part in parts]),
            np.concatenate([part.start + shift for part, shift in zip(parts, shifts, strict=True)]),
            np.concatenate([part.width for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.form)

    def __getitem__(self, rows: Rows) -> "Forecasts":
        return Forecasts(self.form[rows], self.start[rows], self.width[rows], self.values)

    @property
    def present(self) -> Bools:
        """Mark the forecasts that say something: neither withdrawals nor incomplete."""
        return self.form > Form.INCOMPLETE.value

    def numbers(self, row: int) -> Floats:
        return self.values[self.start[row] : self.start[row] + self.width[row]]

    def spliced(self, new: "Forecasts", cuts: Ints) -> "Forecasts":
        """Insert each new forecast before the row that its cut names."""
        return Forecasts(
            spliced(self.form, new.form, cuts),
            spliced(self.start, new.start + len(self.values), cuts),
            spliced(self.width, new.width, cuts),
            np.concatenate([self.values, new.values]),
        )

    def compact(self) -> "Forecasts":
        """Return the same forecasts with their numbers end to end, and no others."""
        if len(self.values) == self.width.sum() and (self.start == starts_of(self.width)).all():
            return self
        if len(self) and self.width.min() == self.width.max():
            values = self._matrix(self.start, int(self.width[0])).ravel()
        else:
            values = self.values[ranges(self.start, self.width)]
        return Forecasts.packed(self.form, self.width, values)

    def blocks(
        self, group: Ints | None = None, *, read_at: int = 1
    ) -> Iterator[tuple[Ints | slice, Form, Floats]]:
        """Yield rows that share a form, a width and a `group`, with their numbers as a matrix.

        A matrix may be a read-only view. It has fewer rows if the caller will expand each one
        to `read_at` quantiles.
        """
        if not len(self):
            return
        columns = [self.form, self.width] if group is None else [self.form, self.width, group]
        if len(self) > 1 and any(column.min() != column.max() for column in columns):
            keys = self.width.astype(np.int64) << 8 | self.form
            for rows in groups(keys if group is None else keys | group.astype(np.int64) << 36):
                for part, form, numbers in self[rows].blocks(read_at=read_at):
                    yield rows[part], form, numbers
            return
        form, width = Form(self.form[0]), int(self.width[0])
        step = max(1, BLOCK_NUMBERS // max(4, width, read_at))
        end_to_end = width > 1 and (np.diff(self.start) == width).all()
        for at in range(0, len(self), step):
            start = self.start[at : at + step]
            if end_to_end:
                numbers = self.values[start[0] : start[-1] + width].reshape(-1, width)
                numbers.flags.writeable = False
            else:
                numbers = self._matrix(start, width)
            yield slice(at, at + step), form, numbers

    def equals(self, other: "Forecasts") -> Bools:
        """Compare two equally long sets of forecasts, row by row."""
        same: Bools = (self.form == other.form) & (self.width == other.width)
        alike = np.flatnonzero(same)
        for rows, _, numbers in self[alike].blocks():
            theirs = other._matrix(other.start[alike[rows]], numbers.shape[1])
            same[alike[rows]] = (numbers == theirs).all(axis=1)
        return same

    def _matrix(self, start: Ints, width: int) -> Floats:
        if width == 1:
            return self.values.take(start)[:, None]
        return sliding_window_view(self.values, width)[start]


def interval_levels(level: float | Floats) -> Floats:
    """Return the two levels that bound each central interval, on the last axis."""
    low = np.round((1 - level) / 2, LEVEL_DECIMALS)
    return np.stack([low, np.round(1 - low, LEVEL_DECIMALS)], axis=-1)
