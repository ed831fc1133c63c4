"""The numbers of a file's forecasts, each with its entrant and its category, level or sample."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from baserate.errors import Cause, Invalid
from baserate.files.cells.numbers import Numbers
from baserate.files.cells.reader import Reader
from baserate.scoring.arrays import Bools, Floats, Ints
from baserate.scoring.forecasts import LEVEL_DECIMALS, Form
from baserate.wording import quoted

SHARES = (Form.PROBABILITY, Form.PROBABILITIES)


@dataclass(frozen=True)
class ForecastValues:
    """`values` has a row for each of the table's and a column for each of `layout.numbers`.

    A blank is NaN. `entrant` and `item` have a row or a column, as the layout has it, and so
    broadcast to that shape. They are positions in `entrants`, and in `labels` or `levels`.
    """

    values: Floats
    entrant: Ints
    entrants: list[str]
    item: Ints
    labels: list[str]
    levels: Floats


def read_values(reader: Reader, form: Form, numbers: Numbers) -> ForecastValues:
    layout = reader.layout
    share = form in SHARES
    percent = share and reader.options.percent
    values = np.empty((reader.table.height, len(layout.numbers)), order="F")
    for at, column in enumerate(layout.numbers.values()):
        values[:, at] = numbers.read(column, share=share, percent=percent)
    filled = np.asarray(~np.isnan(values).all(axis=1))
    if percent and filled.any() and np.nanmax(values) <= 0.01:
        reader.note("Read as percentages, no probability is above 1%. Were they fractions already?")
    entrant, entrants = _entrants(reader, filled)

    labels, levels = [], np.zeros(0)
    if form in (Form.PROBABILITY, Form.POINT):
        item: Ints = np.zeros((1, 1), dtype=np.int32)
    elif layout.item is None:
        item = np.arange(len(layout.numbers))[None, :]
        labels = list(layout.numbers) if form == Form.PROBABILITIES else []
        levels = _column_levels(list(layout.numbers)) if form == Form.QUANTILES else levels
    elif form == Form.QUANTILES:
        item, levels = _row_levels(reader, layout.item, numbers, filled)
    else:
        items = reader.ids(layout.item, among=filled, required=True)
        item = items.codes[:, None]
        labels = items.texts.to_list() if form == Form.PROBABILITIES else []
    return ForecastValues(values, entrant, entrants, item, labels, levels)


def _entrants(reader: Reader, filled: Bools) -> tuple[Ints, list[str]]:
    own = reader.options.as_entrant
    if columns := reader.layout["entrant_columns"]:
        if own and (others := [name for name in columns if name != own]):
            raise Invalid.at("entrant_columns", _somebody_else(others[0], own))
        return np.arange(len(columns))[None, :], list(columns)
    column = reader.layout.one("entrant")
    if own is None and column is not None:
        cells = reader.ids(column, among=filled, required=True)
        return cells.codes[:, None], cells.texts.to_list()
    if own is not None and column is not None:
        named = reader.factor(column)
        rows = named.rows_where((~named.texts.is_in(["", own])).to_numpy())
        reader.reject(rows[filled[rows]], [column], lambda row: _somebody_else(named[row], own))
    return np.zeros((1, 1), dtype=np.int32), [own or ""]


def _somebody_else(name: str, own: str) -> str:
    return f"names {quoted(name)}, but this file is read as {quoted(own)}'s alone"


def _column_levels(texts: list[str]) -> Floats:
    spelt = pl.Series(texts)
    levels = spelt.str.strip_suffix("%").cast(pl.Float64, strict=False).to_numpy()
    levels = np.where(spelt.str.ends_with("%").to_numpy(), levels / 100, levels)
    for text, level in zip(texts, levels, strict=True):
        if not 0 < round(float(level), LEVEL_DECIMALS) < 1:
            message = f"{quoted(text)} is not a level between 0 and 1; write 0.1:lo,0.9:hi"
            raise Invalid.at("level_columns", message)
    levels = levels.round(LEVEL_DECIMALS)
    if len(np.unique(levels)) < len(levels):
        raise Invalid.at("level_columns", "a level is given twice")
    return levels


def _row_levels(
    reader: Reader, column: int, numbers: Numbers, filled: Bools
) -> tuple[Ints, Floats]:
    cells = reader.factor(column)
    levels, blank = numbers.parse(cells.texts, column, share=True)

    def why(row: int) -> str | Cause:
        if blank[cells.codes[row]]:
            return "is blank, though the row has a value"
        if np.isnan(levels[cells.codes[row]]):
            text = f"{quoted(cells[row])} is not a number"
            return Cause("bad_cell", text, "{where} leaves other rows out")
        return f"{quoted(cells[row])} is not a level between 0 and 1, such as 0.05 or 5%"

    rounded = levels.clip(0, 1).round(LEVEL_DECIMALS)
    valid = (rounded > 0) & (rounded < 1)
    rows = cells.rows_where(~valid)
    reader.reject(rows[filled[rows]], [column], why)
    distinct, position = np.unique(np.where(valid, rounded, 0), return_inverse=True)
    return position.astype(np.int32)[cells.codes][:, None], distinct
