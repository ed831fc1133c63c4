"""Parquet, read a column at a time and with its types kept."""

from collections.abc import Collection

import polars as pl

from baserate.files.formats.origins import with_origins
from baserate.files.formats.thrift import Thrift
from baserate.files.limits import check_limit, check_table
from baserate.files.table import Locations, Table, nested_column, plain, unreadable

# Field numbers in parquet.thrift.
ROW_GROUPS = 4
CHUNKS, GROUP_ROWS = 1, 3
CHUNK_DETAILS = 3
CHUNK_BYTES, DATA_START, DICTIONARY_START = 7, 9, 11
UNPACKED_BYTES, PACKED_BYTES, DATA_PAGES = 2, 3, (5, 8)
PAGE_VALUES = 1


def read_parquet(data: bytes, wanted: Collection[str]) -> Table:
    height, _, unpacked = declared_counts(data)
    check_limit("rows", height)
    check_limit("unpacked_bytes", unpacked)
    names = list(pl.read_parquet_schema(data))
    check_table(height, sum(plain(name) in wanted for name in names))
    spent: dict[int, int] = {}

    def column(index: int) -> pl.Series:
        cells = pl.scan_parquet(data).select(pl.nth(index))
        dtype = cells.collect_schema().dtypes()[0]
        if dtype.is_nested():
            raise nested_column(names[index])
        series = cells.collect().to_series()
        if len(series) != height:
            raise unreadable("the Parquet file is damaged: its columns differ in length")
        if dtype == pl.Binary:
            series = series.cast(pl.String)
        if series.dtype == pl.String:
            # With dictionary encoding, one long text can expand to terabytes.
            spent[index] = int(series.str.len_bytes().cast(pl.Int64).sum())
            check_limit("unpacked_bytes", sum(spent.values()))
        return series

    return with_origins(Table(Locations(names, "row"), height, column))


def declared_counts(data: bytes) -> tuple[int, int, int]:
    """Return the rows, values and unpacked bytes, which polars does not tell.

    The last two come from the pages' own headers: polars goes by those, whatever the footer says.
    """
    view, length = memoryview(data), int.from_bytes(data[-8:-4], "little")
    values = unpacked = 0
    try:
        groups = Thrift(view[-8 - length : -8]).struct()[ROW_GROUPS]
        chunks = [chunk[CHUNK_DETAILS] for group in groups for chunk in group[CHUNKS]]
        if sum(abs(chunk[CHUNK_BYTES]) for chunk in chunks) > len(data):
            raise ValueError("chunks overlap")
        for chunk in chunks:
            start = chunk.get(DICTIONARY_START) or chunk[DATA_START]
            pages = Thrift(view[start:][: abs(chunk[CHUNK_BYTES])])
            while pages.at < len(pages.data):
                page = pages.struct()
                pages.at += abs(page[PACKED_BYTES])
                unpacked += abs(page[UNPACKED_BYTES])
                values += sum(abs(page[each][PAGE_VALUES]) for each in DATA_PAGES if each in page)
        return sum(abs(group[GROUP_ROWS]) for group in groups), values, unpacked
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        raise unreadable("the Parquet file is damaged or cut short") from None
