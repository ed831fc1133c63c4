"""Forecasts paired with their outcomes, and the quantiles and moments of each form."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from baserate.scoring import parallel, samples
from baserate.scoring.arrays import Floats, Ints, Rows
from baserate.scoring.forecasts import Forecasts, Form, Shape

if TYPE_CHECKING:
    from baserate.scoring.distributions import Family


@dataclass(frozen=True)
class Block:
    """Forecasts of one form, on events of one shape, as a matrix.

    Whatever a form does not define, such as the mean of quantiles, comes back as NaN. With
    `log1p`, everything is read on the scale log(1 + x), and a negative value makes its row NaN.
    """

    form: Form
    shape: Shape
    numbers: Floats
    outcome: Floats
    log1p: bool = False

    @classmethod
    def binary(cls, p: Floats, y: Floats) -> "Block":
        return cls(Form.PROBABILITY, Shape("binary"), p[:, None], y)

    @property
    def undefined(self) -> Floats:
        return np.full(len(self.numbers), np.nan)

    @property
    def is_samples(self) -> bool:
        return self.form in (Form.SAMPLES, Form.POINT)

    @property
    def family(self) -> "Family | None":
        """The distributions' family, if its closed forms hold on this scale."""
        named = self.form.is_distribution and not self.log1p
        return self.form.family if named else None

    @property
    def y(self) -> Floats:
        return self._scaled(self.outcome[:, None])[:, 0]

    @property
    def values(self) -> Floats:
        """The samples or the quantiles."""
        return self._scaled(self.numbers)

    def quantiles(self, levels: Sequence[float]) -> Floats:
        if self.is_samples:
            return self.values[:, samples.quantile_positions(self.numbers.shape[1], levels)]
        if self.form.is_distribution:
            family = self.form.family
            return self._scaled(family.quantile(np.array(levels), *self.numbers.T[:, :, None]))
        assert self.form == Form.QUANTILES, f"the rules do not read the form {self.form.name}"
        if levels == self.shape.levels:
            return self.values
        if set(levels) <= set(self.shape.levels):
            return self.values[:, [self.shape.levels.index(level) for level in levels]]
        return np.full((len(self.numbers), len(levels)), np.nan)

    def mean(self) -> Floats:
        if self.family:
            return self.family.mean(*self.numbers.T)
        return self.values.mean(axis=1) if self.is_samples else self.undefined

    def mean_error(self) -> Floats:
        """Return mean − outcome. Samples are measured from the outcome, so an offset cancels."""
        if not self.is_samples:
            return self.mean() - self.y
        error: Floats = (self.values - self.y[:, None]).mean(axis=1)
        return error

    def variance(self) -> Floats:
        if self.family:
            return self.family.variance(*self.numbers.T)
        if not self.is_samples:
            return self.undefined
        values = self.values
        # Measured from the first sample, equal samples have a variance of exactly 0.
        variance: Floats = (values - values[:, :1]).var(axis=1)
        return variance

    def _scaled(self, matrix: Floats) -> Floats:
        if not self.log1p or self.shape.kind != "numeric":
            return matrix
        return np.log1p(np.where((matrix < 0).any(axis=1, keepdims=True), np.nan, matrix))


@dataclass(frozen=True)
class Pairs:
    """Forecast i is about event `event[i]`; event e has `shapes[shape[e]]` and `outcome[e]`."""

    forecasts: Forecasts
    event: Ints
    shapes: Sequence[Shape]
    shape: Ints
    outcome: Floats
    log1p: bool = False

    def __len__(self) -> int:
        return len(self.event)

    def __getitem__(self, rows: Rows) -> "Pairs":
        return replace(self, forecasts=self.forecasts[rows], event=self.event[rows])

    def blocks(self) -> Iterator[tuple[Ints | slice, Block]]:
        group = self.shape[self.event] if len(self.shapes) > 1 else None
        levels = max((len(shape.levels) for shape in self.shapes), default=0)
        for rows, form, numbers in self.forecasts.blocks(group, read_at=levels):
            if form > Form.INCOMPLETE:
                event = self.event[rows]
                shape = self.shapes[self.shape[event[0]]]
                yield rows, Block(form, shape, numbers, self.outcome.take(event), self.log1p)

    def map(self, read: Callable[[Block], Floats], columns: int | None = None) -> Floats:
        """Read a number, or a row of `columns` numbers, from each forecast. NaN for withdrawals."""
        result = np.empty(len(self) if columns is None else (len(self), columns))

        def fill(part: slice) -> None:
            if not (present := self.forecasts[part].present).all():
                result[part][~present] = np.nan
            for rows, block in self[part].blocks():
                result[part][rows] = read(block)

        parallel.in_parts(fill, len(self), size=len(self) * int(self.forecasts.width[:1].sum()))
        return result
