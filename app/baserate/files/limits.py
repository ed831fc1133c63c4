"""Size checks that reject a file before it is unpacked."""

from baserate.errors import BaserateError, TooLarge
from baserate.model.limits import LIMITS, past

MAX_COLUMNS = 200_000
CELL_BYTES = 8
UNITS = {
    "file_bytes": "bytes in a file",
    "unpacked_bytes": "bytes in a file once unpacked",
    "rows": "rows in a file",
    "forecasts": "forecasts in a file",
    "events": "events in a file",
}


def check_limit(limit: str, count: int) -> None:
    if count > getattr(LIMITS, limit):
        raise too_large(limit, UNITS[limit])


def check_table(rows: int, columns: int) -> None:
    check_limit("rows", rows)
    if columns > MAX_COLUMNS:
        raise TooLarge(f"the file has more than {MAX_COLUMNS:,} columns")
    check_limit("unpacked_bytes", rows * columns * CELL_BYTES)


def too_large(limit: str, what: str) -> BaserateError:
    return TooLarge.at("", past(limit, what, "the file is "))
