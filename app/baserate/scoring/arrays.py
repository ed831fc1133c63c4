"""Array types, and operations on runs: consecutive rows that belong together."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Rows = Ints | Bools | slice


def starts_of(widths: Ints) -> Ints:
    """Return where each run starts, when runs of these widths are laid end to end."""
    if len(widths) > 1000 and (width := int(widths[0])) and (widths == width).all():
        return np.arange(0, len(widths) * width, width)
    return np.cumsum(widths, dtype=np.int64) - widths


def ranges(starts: Ints, widths: Ints) -> Ints:
    """Return start, start + 1, ... for each run, joined.

    >>> ranges(np.array([10, 3]), np.array([2, 3])).tolist()
    [10, 11, 3, 4, 5]
    """
    return np.repeat(starts - starts_of(widths), widths) + np.arange(widths.sum())


def constant(value: Any, count: int, dtype: DTypeLike = np.int64) -> Ints:
    """Return a read-only column of one value, which takes no memory."""
    one = np.array([value], dtype)
    return one if count == 1 else np.broadcast_to(one, count)


def shrunk(values: NDArray[Any]) -> NDArray[Any]:
    """Return a long column as a `constant` if its values are all equal."""
    is_long = len(values) > 10_000 and values.strides != (0,) and values.itemsize > 1
    if is_long and values[0] == values[-1] and (values == values[0]).all():
        return constant(values[0], len(values), values.dtype)
    return values


def taken(values: Ints, rows: Ints) -> Ints:
    """Return `values[rows]`, as a `constant` if they are all equal."""
    if len(rows) > 1000 and (values.strides == (0,) or (values == values[0]).all()):
        return constant(values[0], len(rows), values.dtype)
    return values.take(rows)


def spliced(old: NDArray[Any], new: NDArray[Any], cuts: Ints) -> NDArray[Any]:
    """Return `np.insert(old, cuts, new)` for ascending cuts, several times faster if few differ.

    >>> spliced(np.array([1, 2, 3]), np.array([8, 9]), np.array([1, 3])).tolist()
    [1, 8, 2, 3, 9]
    """
    bounds = bounds_of(opens_run(cuts))
    if len(bounds) > 10 + len(old) // 100:
        return np.insert(old.astype(np.result_type(old, new), copy=False), cuts, new)
    pieces = [old] * (2 * len(bounds) - 1)
    pieces[::2] = [old[a:b] for a, b in pairwise([0, *cuts[bounds[:-1]].tolist(), len(old)])]
    pieces[1::2] = [new[a:b] for a, b in pairwise(bounds.tolist())]
    return np.concatenate(pieces)


def opens_run(*columns: NDArray[Any]) -> Bools:
    """Mark the rows that differ from the row before in any column."""
    first = np.ones(len(columns[0]), dtype=bool)
    np.not_equal(columns[0][1:], columns[0][:-1], out=first[1:])
    for column in columns[1:]:
        first[1:] |= column[1:] != column[:-1]
    return first


def closes_run(*columns: NDArray[Any]) -> Bools:
    """Mark the rows that differ from the row after in any column."""
    return np.roll(opens_run(*columns), -1)


def run_sums(values: NDArray[Any], bounds: Ints) -> Floats:
    """Return the sum of `values[bounds[i]:bounds[i + 1]]` for each i. Runs may be empty."""
    filled = bounds[:-1] < bounds[1:]
    sums = np.zeros(len(filled))
    if filled.any():
        sums[filled] = np.add.reduceat(values, bounds[:-1][filled], dtype=np.float64)
    return sums


def groups(keys: Ints) -> Iterator[Ints]:
    """Yield the rows of each distinct key, in order of key and then of row."""
    if len(keys):
        order = stable_order(keys)
        yield from np.split(order, np.flatnonzero(opens_run(keys[order]))[1:])


def stable_order(*columns: Ints) -> Ints:
    """Return the order that sorts by the first column, then the second, and so on, then by row.

    It is `np.lexsort`, made quick for columns that are in order already or hold small numbers.
    """
    if len(columns) > 1 and in_order(*columns):
        return np.arange(len(columns[0]))
    order: Ints | None = None
    for column in reversed(columns):
        keys = column if order is None else column.take(order)
        if len(keys) < 2 or (keys[1:] >= keys[:-1]).all():
            continue
        if keys.min() >= 0 and (largest := keys.max()) < 2**16:
            keys = keys.astype(np.min_scalar_type(largest))  # NumPy sorts up to 16 bits by radix.
        step = np.argsort(keys, kind="stable")
        order = step if order is None else order.take(step)
    return np.arange(len(columns[0])) if order is None else order


def in_order(*columns: Ints) -> bool:
    """Say whether rows are sorted by the first column, then the second, and so on."""
    tied: Bools | None = None
    for column in columns:
        if column.strides == (0,):
            continue
        falls, same = column[1:] < column[:-1], column[1:] == column[:-1]
        if (falls if tied is None else falls & tied).any():
            return False
        tied = same if tied is None else same & tied
    return True


def bounds_of(opens: Bools) -> Ints:
    """Turn the marks of `opens_run` into bounds: each run's start, and then the end."""
    return np.append(np.flatnonzero(opens), len(opens))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divide, with NaN where `bottom` is 0."""
    quotient = np.full(np.shape(top), np.nan)
    np.divide(top, bottom, out=quotient, where=bottom != 0)
    return quotient


def scattered(rows: Ints, size: int) -> Ints:
    """Return where each of so many rows is in `rows`, or −1."""
    at = np.full(size, -1)
    at[rows] = np.arange(len(rows))
    return at
