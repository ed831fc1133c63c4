"""How the forecasts in one row are laid out as bytes.

`records` holds a RECORD for each forecast, and `numbers` their numbers end to end, as
little-endian doubles.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from app.model.history import History
from app.scoring.arrays import Ints
from app.scoring.forms import Forecasts

RECORD = np.dtype([("entrant", "<i4"), ("made_at", "<i8"), ("form", "u1"), ("width", "<i4")])


def encode(history: History, bounds: Ints) -> Iterator[tuple[memoryview, memoryview]]:
    """Yield the records and the numbers of each run `bounds[i]:bounds[i + 1]`."""
    forecasts = history.forecasts.compact()
    records = np.empty(len(history), RECORD)
    records["entrant"], records["made_at"] = history.entrant, history.made_at
    records["form"], records["width"] = forecasts.form, forecasts.width
    numbers = forecasts.values.astype("<f8", copy=False)
    starts = np.append(forecasts.start[bounds[:-1]], len(numbers))
    return zip(cut(records, bounds), cut(numbers, starts), strict=True)


def encode_one(history: History) -> tuple[bytes, bytes]:
    """Encode the usual live submission, sparing it the array work that many forecasts need."""
    forecasts = history.forecasts
    record = history.entrant[0], history.made_at[0], forecasts.form[0], forecasts.width[0]
    return np.array(record, RECORD).tobytes(), forecasts.numbers(0).astype("<f8").tobytes()


def cut(array: np.ndarray, bounds: Ints) -> list[memoryview]:
    """Return the bytes of each run of an array."""
    data = array.view(np.uint8).data
    return [data[start:end] for start, end in pairwise((bounds * array.itemsize).tolist())]


def counts(records: Sequence[bytes]) -> Ints:
    return np.fromiter(map(len, records), np.int64, len(records)) // RECORD.itemsize


def decode(
    records: Sequence[bytes], numbers: Sequence[bytes], event: Ints, received_at: Ints
) -> History:
    """Join rows' forecasts. `event` and `received_at` have an entry for each forecast."""
    joined = np.frombuffer(b"".join(records), RECORD)
    entrant, made_at, width = (joined[name].copy() for name in ("entrant", "made_at", "width"))
    forecasts = Forecasts.packed(joined["form"], width, np.frombuffer(b"".join(numbers), "<f8"))
    return History(entrant, event, made_at, received_at, forecasts)
