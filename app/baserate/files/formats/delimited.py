"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from baserate.errors import Invalid
from baserate.files.limits import check_limit, check_table
from baserate.files.table import (
    HEADER_ROWS,
    Locations,
    Table,
    header_fit,
    unreadable,
    without_margins,
)
from baserate.model.limits import MB
from baserate.scoring.arrays import Ints
from baserate.wording import counted

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
QUOTE, NEWLINE = b'"\n'


class HeaderRow(NamedTuple):
    """A candidate header. `lines` is the number of the line on which it ends."""

    names: list[str]
    delimiter: str
    lines: int


def read_delimited(text: bytes, wanted: Collection[str], delimiter: str | None) -> Table:
    """Read UTF-8 text whose lines all end in a line feed."""
    header = _find_header(text, wanted, delimiter)
    start = 0
    for _ in range(header.lines):
        if start == len(text):
            raise Invalid.at("line 1", "the header has a quotation mark that is never closed")
        start = text.index(b"\n", start) + 1
    body = text[start:]
    check_limit("rows", body.count(b"\n"))
    if not _quotes_are_regular(body, header.delimiter):
        body = _requote(body, header)
    lines, fields = _measure(body, header.delimiter)
    width = max(len(header.names), int(fields.max(initial=0)))
    check_table(len(lines), width)
    # polars takes the width from the first line, so it is given a full one to skip.
    frame = pl.read_csv(
        ("_" + header.delimiter * (width - 1) + "\n").encode() + body,
        has_header=False,
        separator=header.delimiter,
        infer_schema=False,
    )[1:]
    if frame.height != len(lines):
        raise unreadable("the file's rows cannot be told apart: check its quotation marks")
    names = header.names + [""] * (width - len(header.names))
    table = Table(
        Locations(names, "line", lines + header.lines),
        frame.height,
        frame.to_series,
        typed=False,
        delimiter=header.delimiter,
    )
    if (fields != len(header.names)).any():
        table = _without_comments(replace(table, fields=_trimmed(fields, frame, header)))
    table = without_margins(table)
    return replace(table, locations=replace(table.locations, names=header.names))


def _find_header(text: bytes, wanted: Collection[str], delimiter: str | None) -> HeaderRow:
    head = text[: 2 * MB].decode(errors="ignore").split("\n", HEADER_ROWS)[:HEADER_ROWS]
    marks = [DELIMITERS[delimiter]] if delimiter else list(DELIMITERS.values())
    found = (header for mark in marks for header in _possible_headers(head, mark))
    best = max(found, key=lambda h: (header_fit(h.names, wanted), -h.lines), default=None)
    if best is None:
        raise unreadable("the file has no header: its first line should name the columns")
    return best


def _possible_headers(head: list[str], delimiter: str) -> Iterator[HeaderRow]:
    reader = csv.reader((line + "\n" for line in head), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in islice(reader, HEADER_ROWS):
            if any(names := [cell.strip() for cell in cells]):
                yield HeaderRow(names, delimiter, reader.line_num)
    except csv.Error:
        return


def _quotes_are_regular(body: bytes, delimiter: str) -> bool:
    """Say whether every quotation mark opens a field, closes one or is doubled, as polars needs."""
    if QUOTE not in body:
        return True
    text = np.frombuffer(body, dtype=np.uint8)
    quotes = np.flatnonzero(text == QUOTE)
    allowed = np.zeros(256, dtype=bool)
    allowed[[QUOTE, NEWLINE, ord(delimiter)]] = True
    # For a quotation mark at position 0, index -1 reads the last byte, which is a line feed.
    opening, closing = allowed[text[quotes[::2] - 1]], allowed[text[quotes[1::2] + 1]]
    return len(quotes) % 2 == 0 and bool(opening.all() and closing.all())


def _requote(body: bytes, header: HeaderRow) -> bytes:
    """Repair hand-typed quoting, such as `a, "b"` or `5" nail`, without changing line numbers."""
    text = re.sub(f'" +(?=[{header.delimiter}\n])', '"', body.decode())
    lines = io.StringIO(text, newline="\n")
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    mended = io.StringIO()
    try:
        csv.writer(mended, delimiter=header.delimiter, lineterminator="\n").writerows(reader)
    except csv.Error:
        line = header.lines + mended.getvalue().count("\n") + 1
        raise Invalid.at(
            f"line {line}",
            "a field that opens with a quotation mark must end with one, "
            "and any inside it must be doubled",
        ) from None
    return mended.getvalue().encode()


def _measure(body: bytes, delimiter: str) -> tuple[Ints, Ints]:
    """Return the line on which each row starts, and its number of fields."""
    others = bytes(set(range(256)) - {QUOTE, NEWLINE, ord(delimiter)})
    marks = np.frombuffer(body.translate(None, others), dtype=np.uint8)
    if QUOTE not in body:
        ends = np.flatnonzero(marks == NEWLINE)
        return np.arange(1, len(ends) + 1), np.diff(ends, prepend=-1)
    quotes = marks == QUOTE
    outside = ~(np.logical_xor.accumulate(quotes) | quotes)
    last_lines = np.flatnonzero(outside[marks == NEWLINE]) + 1
    ends = np.flatnonzero(marks[outside] == NEWLINE)
    return np.append(0, last_lines)[:-1] + 1, np.diff(ends, prepend=-1)


def _trimmed(fields: Ints, frame: pl.DataFrame, header: HeaderRow) -> Ints:
    """Count each row's fields, less the empty ones that trail past the header's last."""
    width = len(header.names)
    if frame.width == width:
        return fields
    beyond = pl.concat_str(frame.columns[width:], ignore_nulls=True).str.strip_chars() != ""
    return np.where(frame.select(beyond).to_series().to_numpy(), fields, np.minimum(fields, width))


def _without_comments(table: Table) -> Table:
    """Drop the lines of a single field that start with `#` or are a code fence."""
    marked = table.column(0).str.contains("^(#|```)").fill_null(False).to_numpy()
    comments = marked & (table.fields == 1)
    if not comments.any():
        return table
    first = table.locations.row(int(comments.argmax()))
    note = f"Left out {counted(int(comments.sum()), 'comment line')}, the first at {first}."
    return replace(table.take(np.flatnonzero(~comments)), notes=[note])
