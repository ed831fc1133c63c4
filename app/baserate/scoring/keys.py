"""Numbers the distinct values of whole-number columns, and hashes them."""

import numpy as np

from baserate.scoring.arrays import Ints, opens_run

# So many numbers stay in the processor's cache.
_AT_ONCE = 32_768


def number_keys(keys: Ints) -> tuple[Ints, Ints]:
    """Number non-negative keys in order of first appearance, and return each one's first row.

    >>> [part.tolist() for part in number_keys(np.array([7, 7, 2, 7, 5]))]
    [[0, 0, 1, 0, 2], [0, 2, 4]]
    """
    rows = len(keys)
    if not rows:
        return keys, keys
    if np.count_nonzero(opens := opens_run(keys)) * 4 < rows:
        heads = np.flatnonzero(opens)
        codes, first = number_keys(keys[heads])
        return np.repeat(codes, np.diff(heads, append=rows)), heads[first]
    if int(keys.max()) > 2 * rows + 1024:
        keys = np.unique(keys, return_inverse=True)[1]
    first = np.full(int(keys.max()) + 1, rows, dtype=np.int32)
    np.minimum.at(first, keys, np.arange(rows, dtype=np.int32))
    present = np.flatnonzero(first < rows)
    present = present[np.argsort(first[present], kind="stable")]
    numbers = np.zeros(len(first), dtype=np.int32)
    numbers[present] = np.arange(len(present))
    return numbers[keys], first[present]


def number_tuples(*columns: Ints) -> tuple[Ints, Ints]:
    """Do as `number_keys` for the combinations of several columns of codes."""
    rows = len(columns[0])
    if rows and np.count_nonzero(opens := opens_run(*columns)) * 4 < rows:
        heads = np.flatnonzero(opens)
        codes, first = number_tuples(*(column[heads] for column in columns))
        return np.repeat(codes, np.diff(heads, append=rows)), heads[first]
    keys = columns[0]
    for column in columns[1:]:
        if keys.max(initial=0) >= 2**31:
            keys = number_keys(keys)[0]
        keys = keys.astype(np.int64) * (int(column.max(initial=0)) + 1)
        keys += column
    return number_keys(keys)


def mixed(*columns: Ints) -> Ints:
    """Hash each row of some columns to 64 bits, with the finaliser of Steele's SplitMix64."""
    hashes = np.zeros(len(columns[0]), np.int64)
    for at in range(0, len(hashes), _AT_ONCE):
        bits = hashes[at : at + _AT_ONCE].view(np.uint64)
        for column in columns:
            bits += column[at : at + _AT_ONCE].astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
            for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
                bits ^= bits >> np.uint64(shift)
                bits *= np.uint64(factor)
            bits ^= bits >> np.uint64(31)
    return hashes


def ranked(values: Ints) -> tuple[Ints, Ints]:
    """Return the distinct values in ascending order, and each value's position among them.

    It is `np.unique`, made quick for values that lie close together or come in runs.

    >>> [part.tolist() for part in ranked(np.array([7, 7, 2, 5]))]
    [[2, 5, 7], [2, 2, 0, 1]]
    """
    if len(values) < 1000:
        return np.unique(values, return_inverse=True)
    low, high = int(values.min()), int(values.max())
    if low == high:
        return values[:1].copy(), np.zeros(len(values), dtype=np.intp)
    if high - low <= 2 * len(values):
        seen = np.zeros(high - low + 1, dtype=bool)
        seen[offsets := values - low] = True
        return np.flatnonzero(seen) + low, (np.cumsum(seen) - 1).take(offsets)
    if np.count_nonzero(opens := opens_run(values)) * 4 < len(values):
        heads = np.flatnonzero(opens)
        distinct, codes = ranked(values[heads])
        return distinct, np.repeat(codes, np.diff(heads, append=len(values)))
    if len(np.unique(values[:: len(values) // 1000])) > 900:
        return np.unique(values, return_inverse=True)
    distinct = np.sort(np.unique_values(values))  # Hashing beats sorting on few distinct values.
    return distinct, distinct.searchsorted(values)


def distinct_values(values: Ints) -> Ints:
    """Return the distinct values in ascending order, quickly if they lie close together."""
    if len(values) < 1000 or (span := int(values.max()) - (low := int(values.min()))) > 8 * len(
        values
    ):
        return np.unique(values)
    seen = np.zeros(span + 1, dtype=bool)
    seen[values - low] = True
    return np.flatnonzero(seen) + low
