"""Typed values as text, so that an id or a tag is the same whatever type it came in."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl


def as_text(cells: pl.Series) -> pl.Series:
    """Write typed values as a CSV file would have them: 4 for 4.0, a bare date for midnight."""
    texts = cells.cast(pl.String)
    if cells.dtype.is_float():
        return texts.str.strip_suffix(".0")
    if cells.dtype == pl.Datetime:
        return texts.str.replace(r"\.0+($|[+-])", "$1").str.strip_suffix(" 00:00:00")
    return texts


def as_float64(cells: pl.Series) -> pl.Series:
    """Widen numbers by their shortest digits, so that a float32's 0.1 stays 0.1."""
    return (cells.cast(pl.String) if cells.dtype == pl.Float32 else cells).cast(pl.Float64)


def value_texts(values: Sequence[Any]) -> list[str]:
    """Write Python's values as `as_text` writes a column of each one's type.

    >>> value_texts([4.0, True, "x", datetime(2027, 1, 31)])
    ['4', 'true', 'x', '2027-01-31']
    """
    texts, typed = list(map(str, values)), defaultdict(list)
    for at, value in enumerate(values):
        if isinstance(value, bool | float | datetime | np.bool_ | np.floating | np.datetime64):
            typed[type(value), str(getattr(value, "tzinfo", None))].append(at)
    for places in typed.values():
        some = [values[at] for at in places]
        column = np.array(some, "datetime64[us]") if isinstance(some[0], np.datetime64) else some
        column = np.array(some) if isinstance(some[0], np.bool_ | np.floating) else column
        for at, text in zip(places, as_text(pl.Series(column)).fill_null(""), strict=True):
            texts[at] = text
    return texts
