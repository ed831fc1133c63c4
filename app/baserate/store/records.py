"""How the forecasts in one row are laid out as bytes.

`records` holds a RECORD for each forecast, and `numbers` their numbers end to end, as little-endian
doubles. Where all are quantiles at the same levels, `numbers` may hold the levels just once, and
then each forecast's values. It is then shorter than the records' widths add up to.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baserate.model.history import History
from baserate.scoring.arrays import Floats, Ints, run_sums, starts_of
from baserate.scoring.forecasts import Forecasts, Form

RECORD = np.dtype([("entrant", "<i4"), ("made_at", "<i8"), ("form", "u1"), ("width", "<i4")])
OFFSET = np.dtype("<u2")  # Of an event within its block.
MADE_AT = RECORD["entrant"].itemsize  # Where a record's time starts.


def time_bytes(time: int) -> bytes:
    return time.to_bytes(8, "little", signed=True)


def encode(history: History, bounds: Ints) -> Iterator[tuple[memoryview, memoryview]]:
    """Yield the records and the numbers of each run `bounds[i]:bounds[i + 1]`."""
    forecasts = history.forecasts.compact()
    records = np.empty(len(history), RECORD)
    records["entrant"], records["made_at"] = history.entrant, history.made_at
    records["form"], records["width"] = forecasts.form, forecasts.width
    values, first, sizes = forecasts.values.astype("<f8", copy=False), bounds[:-1], np.diff(bounds)
    numbers = cut(values, np.append(forecasts.start[first], len(values)))
    alike = forecasts.width == np.repeat(forecasts.width[first], sizes)
    alike &= forecasts.form == Form.QUANTILES.value
    for run in np.flatnonzero((sizes > 1) & (run_sums(alike, bounds) == sizes)).tolist():
        halves = np.frombuffer(numbers[run], "<f8").reshape(sizes[run], 2, -1)
        if (halves[:, 0] == halves[0, 0]).all():
            numbers[run] = np.concatenate([halves[:1, 0], halves[:, 1]]).data.cast("B")
    return zip(cut(records, bounds), numbers, strict=True)


def encode_one(history: History) -> tuple[bytes, bytes]:
    """Encode a single forecast, as most live submissions are, without the cost of `encode`."""
    forecasts = history.forecasts
    record = history.entrant[0], history.made_at[0], forecasts.form[0], forecasts.width[0]
    return np.array(record, RECORD).tobytes(), forecasts.numbers(0).astype("<f8").tobytes()


def cut(array: NDArray[Any], bounds: Ints) -> list[memoryview]:
    """Return the bytes of each run of an array."""
    data = np.ascontiguousarray(array).view(np.uint8).data
    return [data[start:end] for start, end in pairwise((bounds * array.itemsize).tolist())]


def counts(records: Sequence[bytes]) -> Ints:
    return np.fromiter(map(len, records), np.int64, len(records)) // RECORD.itemsize


def decode(
    records: Sequence[bytes], numbers: Sequence[bytes], event: Ints, received_at: Ints
) -> History:
    """Join rows' forecasts. `event` and `received_at` have an entry for each forecast."""
    joined = np.frombuffer(b"".join(records), RECORD)
    entrant, made_at, width = (joined[name].copy() for name in ("entrant", "made_at", "width"))
    if sum(map(len, numbers)) == 8 * width.sum():
        values = np.frombuffer(b"".join(numbers), "<f8")
    else:
        values = _with_all_levels(numbers, counts(records), width)
    forecasts = Forecasts.packed(joined["form"], width, values)
    return History(entrant, event, made_at, received_at, forecasts)


def _with_all_levels(numbers: Sequence[bytes], sizes: Ints, width: Ints) -> Floats:
    values = np.empty(width.sum())
    spaces = np.split(values, starts_of(width)[starts_of(sizes)[1:]])
    for data, size, space in zip(numbers, sizes.tolist(), spaces, strict=True):
        stored = np.frombuffer(data, "<f8")
        if len(stored) == len(space):
            space[:] = stored
        else:
            halves, stored = space.reshape(size, 2, -1), stored.reshape(1 + size, -1)
            halves[:, 0], halves[:, 1] = stored[0], stored[1:]
    return values
