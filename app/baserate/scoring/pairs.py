"""Forecasts paired with their outcomes, and the quantiles and moments of each form."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from baserate.scoring import parallel, samples
from baserate.scoring.arrays import Floats, Ints, Rows, ranges
from baserate.scoring.forecasts import Forecasts, Form, Shape

if TYPE_CHECKING:
    from baserate.scoring.distributions import Family


@dataclass(frozen=True)
class Block:
    """Forecasts of one form, on events of one shape, as a matrix.

    Whatever a form does not define, such as the mean of quantiles, comes back as NaN. With
    `log1p`, everything is read on the scale log(1 + x), and a negative value makes its row NaN.
    `known` holds distributions' quantiles at the shape's levels, if they are computed already.
    """

    form: Form
    shape: Shape
    numbers: Floats
    outcome: Floats
    log1p: bool = False
    known: Floats | None = None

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
        if self.known is not None and levels == self.shape.levels:
            return self._scaled(self.known)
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
    """Forecast i is about event `event[i]`; event e has `shapes[shape[e]]` and `outcome[e]`.

    `known` has a row for each forecast: the quantiles that `with_quantiles` computed, or nothing.
    """

    forecasts: Forecasts
    event: Ints
    shapes: Sequence[Shape]
    shape: Ints
    outcome: Floats
    log1p: bool = False
    known: Forecasts | None = None

    def __len__(self) -> int:
        return len(self.event)

    def __getitem__(self, rows: Rows) -> "Pairs":
        known = None if self.known is None else self.known[rows]
        return replace(self, forecasts=self.forecasts[rows], event=self.event[rows], known=known)

    def quantile_costs(self) -> Ints:
        """Return each distribution's `quantile_cost`, and 0 for a forecast of another form."""
        codes, inverse = np.unique(self.forecasts.form, return_inverse=True)
        forms = [Form(code) for code in codes]
        costs = [form.family.quantile_cost if form.is_distribution else 0 for form in forms]
        return np.array(costs, dtype=np.int64)[inverse]

    def level_counts(self) -> Ints:
        """Return the number of levels that each forecast's event has."""
        return np.array([len(shape.levels) for shape in self.shapes])[self.shape[self.event]]

    def with_quantiles(self) -> "Pairs":
        """Compute the costly quantiles at the events' levels once, for all who read them later."""
        costs = self.quantile_costs()
        width = self.level_counts() * (costs > 1)
        if not width.any():
            return self
        known = Forecasts.packed(Form.QUANTILES, width, np.empty(width.sum()))
        costly = np.flatnonzero(width)

        def fill(part: slice) -> None:
            into = known[costly[part]]
            for rows, block in replace(self[costly[part]], log1p=False).blocks():
                at = ranges(into.start[rows], into.width[rows])
                known.values[at] = block.quantiles(block.shape.levels).ravel()

        parallel.in_parts(fill, len(costly), size=int(costs @ width))
        return replace(self, known=known)

    def blocks(self) -> Iterator[tuple[Ints | slice, Block]]:
        group = self.shape[self.event] if len(self.shapes) > 1 else None
        levels = max((len(shape.levels) for shape in self.shapes), default=0)
        for rows, form, numbers in self.forecasts.blocks(group, read_at=levels):
            if form > Form.INCOMPLETE:
                event = self.event[rows]
                shape = self.shapes[self.shape[event[0]]]
                outcome = self.outcome.take(event)
                yield rows, Block(form, shape, numbers, outcome, self.log1p, self._known(rows))

    def _known(self, rows: Ints | slice) -> Floats | None:
        if self.known is None or not self.known.width[rows].any():
            return None
        known = self.known[rows]
        return known.values[ranges(known.start, known.width)].reshape(len(known), -1)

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
