"""Columns as small integers, so that work is done once for each distinct value."""

from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import polars as pl

from baserate.files.formats.texts import as_text
from baserate.scoring.arrays import Bools, Ints
from baserate.scoring.keys import number_keys


@dataclass(frozen=True)
class Factor:
    """Row i holds `texts[codes[i]]`. Texts are distinct and trimmed; a blank is empty."""

    codes: Ints
    texts: pl.Series

    def __getitem__(self, row: int) -> str:
        text: str = self.texts[int(self.codes[row])]
        return text

    def rows_where(self, chosen: Bools) -> Ints:
        """Return the rows that hold one of the chosen texts."""
        return np.flatnonzero(chosen[self.codes] if chosen.any() else [])


def first_alike(frame: pl.DataFrame, columns: list[str]) -> Ints:
    """Return, for each row, the index of the first row with the same values in these columns."""
    first = frame.with_row_index("row number").select(pl.first("row number").over(columns))
    return first.to_series().to_numpy()


def as_read(text: str) -> str:
    """Spell one text as `factorize` spells a column's: trimmed, with its accents composed."""
    return normalize("NFC", text.strip())


def factorize(cells: pl.Series) -> Factor:
    """Encode a column of any type as integer codes into its distinct texts."""
    codes, first = number_keys(_keys(cells))
    spellings = as_text(cells.gather(first)).fill_null("")
    texts = spellings.str.strip_chars().str.normalize("NFC")
    if (texts == spellings).all() and not cells.has_nulls():
        return Factor(codes, texts)
    merged, first = number_keys(_keys(texts))
    return Factor(merged[codes], texts.gather(first))


def _keys(cells: pl.Series) -> Ints:
    if cells.dtype in (pl.String, pl.Null):
        # Unlike a plain cast, this one uses every core.
        factor = cells.to_frame().lazy().cast(pl.Categorical(pl.Categories.random()))
        cells = factor.collect(engine="streaming").to_series()
    if isinstance(cells.dtype, pl.Categorical | pl.Enum):
        codes = cells.to_physical()
        return ((codes.cast(pl.UInt32) + 1).fill_null(0) if codes.has_nulls() else codes).to_numpy()
    cells = cells.to_physical()
    cells = cells.cast(pl.Int8) if cells.dtype == pl.Boolean else cells
    is_whole = cells.dtype.is_integer() and not cells.has_nulls()
    if is_whole and (small := cells.to_numpy()).min() >= 0:
        return small
    return cells.unique().sort().search_sorted(cells).to_numpy()
