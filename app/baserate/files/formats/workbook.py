"""Excel workbooks (xlsx)."""

import io
import re
import zipfile
from collections.abc import Collection
from dataclasses import replace
from functools import reduce

import fastexcel
import numpy as np
import polars as pl

from baserate.errors import Cause, Invalid
from baserate.files.formats.zipped import unzip
from baserate.files.limits import check_limit, check_table
from baserate.files.table import (
    HEADER_ROWS,
    Locations,
    Table,
    header_fit,
    unreadable,
    without_margins,
)
from baserate.wording import listed, quoted

# What the reader holds for each cell of a sheet's bounding box, filled or not.
BOX_CELL_BYTES = 32

_FILLED_CELL = re.compile(rb"""r\s*=\s*["']([A-Za-z]+)(\d+)["'](?!(?: s="\d+")? ?/>)""")
_UNPLACED_CELL = re.compile(rb"[<:]c(?:>|/|\s(?!r=))")
_ROW = re.compile(rb"[<:]row[\s>/]")
_ROW_NUMBER = re.compile(rb"""r\s*=\s*["'](\d+)["']""")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[\s>/]")
_SHARED_USE = re.compile(rb"""\st\s*=\s*["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<""")
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c\s[^<>]*\bt=)"e"')


def read_workbook(data: bytes, wanted: Collection[str], sheet: str | None) -> Table:
    parts = unzip(data)
    if "xl/workbook.xml" not in parts:
        raise unreadable(
            "the file is a zip archive but no xlsx workbook: unzip it, or save as xlsx"
        )
    _check_cells(parts)
    try:
        return _read(fastexcel.read_excel(_repack(parts)), wanted, sheet)
    except fastexcel.FastExcelError:
        raise unreadable("the workbook is damaged: open it and save it again") from None


def _check_cells(parts: dict[str, bytes]) -> None:
    """Reject a small workbook that expands to a huge table through distant cells or shared text."""
    shared = b"".join(xml for name, xml in parts.items() if "sharedstrings" in name.lower())
    lengths = np.array([len(text) for text in _SHARED_TEXT.split(shared)[1:]] + [0])
    for xml in parts.values():
        if b"sheetData" not in xml:
            continue
        uses = np.array(_SHARED_USE.findall(xml), dtype=np.int64)
        texts = int(lengths.take(uses, mode="clip").sum())
        check_limit("unpacked_bytes", _box(xml) * BOX_CELL_BYTES + texts)


def _box(xml: bytes) -> int:
    """Return an upper bound on the cells from A1 to a sheet's last filled row and column."""
    letters, height = set(), 0
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1][:9])
        height = max(height, int(cell[2].lstrip(b"0")[:12] or 0))
    width = max((reduce(lambda n, c: n * 26 + c % 32, name, 0) for name in letters), default=0)
    if _UNPLACED_CELL.search(xml):
        # A cell that does not say where it is comes after the one before.
        rows = _ROW.split(xml)
        width += max(len(_UNPLACED_CELL.findall(row)) for row in rows)
        numbers = (int(number.lstrip(b"0")[:12] or 0) for number in _ROW_NUMBER.findall(xml))
        height = max(height, max(numbers, default=0)) + len(rows)
    return height * width


def _repack(parts: dict[str, bytes]) -> bytes:
    """Zip the checked parts again, with errors (#DIV/0!) as text so that they are not blanks."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, xml in parts.items():
            if name:
                archive.writestr(name, _ERROR_CELL.sub(rb'\1"str"', xml) if b'"e"' in xml else xml)
    return packed.getvalue()


def _read(book: fastexcel.ExcelReader, wanted: Collection[str], sheet: str | None) -> Table:
    if sheet is not None and sheet not in book.sheet_names:
        found = listed(book.sheet_names)
        raise Invalid.at("sheet", f"there is no sheet {quoted(sheet)}; the sheets are {found}")
    headers = {}
    for name in book.sheet_names if sheet is None else [sheet]:
        head = book.load_sheet(
            name, header_row=None, skip_rows=0, n_rows=HEADER_ROWS, dtypes="string"
        )
        fits = [header_fit(cells, wanted) for cells in head.to_polars().rows()]
        if fits and (head.visible == "visible" or name == sheet):
            headers[name] = max(fits), fits.index(max(fits))
    if not headers:
        raise unreadable("the workbook has no rows")
    name = max(headers, key=lambda name: headers[name][0])
    fit, header = headers[name]
    if fit[0] and len(alike := [other for other in headers if headers[other][0] == fit]) > 1:
        text = f"the sheets {listed(alike)} are alike"
        raise Invalid.at("sheet", Cause("ambiguous", text, "choose one with {sheet}"))
    texts = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    check_table(texts.height - header - 1, texts.width)
    columns = [_exact(*pair)[header + 1 :] for pair in zip(texts, numbers, strict=True)]
    names = [(cell or "").strip() for cell in texts.row(header)]
    locations = Locations(names, "row", np.arange(header + 2, texts.height + 1))
    table = without_margins(Table(locations, texts.height - header - 1, columns.__getitem__))
    if sheet is None and len(headers) > 1:
        others = listed(other for other in headers if other != name)
        return replace(table, notes=[f"Read the sheet {quoted(name)}, and not {others}."])
    return table


def _exact(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """Give numbers back the digits that fastexcel rounds off, and write dates without 00:00:00."""
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    exact = numbers.cast(pl.String).zip_with(rounded, texts)
    return exact.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
