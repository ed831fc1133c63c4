"""Reads a hub's files as frames of text, with each row's file and line number."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from baserate.errors import BaserateError, Invalid
from baserate.files.formats.detection import read_table
from baserate.files.table import plain
from baserate.model.import_options import ImportOptions
from baserate.wording import counted, quoted

# No column of a file has these names, since `plain` leaves no space in one.
FILE, LINE = "file number", "line number"
SUFFIXES = (".csv", ".parquet", ".arrow")
VALUES = ("oracle_value", "observation", "value")
BLANKS = ("", "NA", "N/A", "NULL", "null", "None")
LONGEST_HEADER = 4096

_NAME = re.compile(r"[a-z0-9_]+")
_TIDY_HEADER = re.compile(rb'(\xef\xbb\xbf)?(("?)[a-z0-9]+(_[a-z0-9]+)*\3(,|\r?\n))+(?<=\n)')
_DIGITS = re.compile(r"-?[0-9]+")
_PADDING = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[T ]00:00:00(\.0+)?(Z|\+00:?00)?$")
_WHOLE = re.compile(r"^(-?[0-9]+)\.0+$")


def tables_in(folder: Path) -> tuple[list[str], list[str]]:
    """Return the relative paths of the tables below a folder, and of other files not hidden."""
    files = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        within = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        files += [within + name for name in sorted(names) if not name.startswith(".")]
    others = [name for name in files if not name.lower().endswith(SUFFIXES)]
    return [name for name in files if name.lower().endswith(SUFFIXES)], others


def unit_of(name: str) -> str:
    """Return the text that goes before a row's number in this file."""
    return f"{name}, {'row' if name.lower().endswith(SUFFIXES[1:]) else 'line'}"


def read_frame(data: bytes, name: str, number: int) -> pl.DataFrame:
    """Read a file as FILE `number`. Only a column of values may be other than text."""
    if (frame := read_together({number: data}, name)) is not None:
        return frame
    try:
        if data.startswith((b"PAR1", b"ARROW1")):
            frame = pl.read_parquet(data) if data.startswith(b"PAR1") else pl.read_ipc(data)
            frame = _named([_typed(each) for each in frame], frame.columns).with_row_index(LINE, 1)
        else:
            frame = _read_carefully(data)
    except BaserateError as error:
        first = error.problems[0] if error.problems else None
        at = f"{name}, {first.location}" if first and first.location else name
        raise Invalid.at(at, first.message if first else error.detail) from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise Invalid.at(name, "the file is damaged, or is not a table") from None
    return _with_partitions(frame.with_columns(pl.lit(number, pl.UInt32).alias(FILE)), name)


def header_of(data: bytes) -> bytes:
    return data[: data.find(b"\n", 0, LONGEST_HEADER) + 1]


def columns_of(data: bytes, name: str) -> list[str]:
    if names := _tidy_names(header_of(data)):
        return _with_partitions(pl.DataFrame(schema=names), name).columns
    return read_frame(data, name, 0).columns


def _tidy_names(header: bytes) -> list[str]:
    """Return a header's names if it follows the hubverse format exactly, or else an empty list."""
    names = _NAME.findall(header.decode()) if _TIDY_HEADER.fullmatch(header) else []
    return names if set(names) & set(VALUES) and len(set(names)) == len(names) else []


def read_together(files: Mapping[int, bytes], name: str) -> pl.DataFrame | None:
    """Parse CSV files that share a folder and a header in one pass. `files` are keyed by FILE.

    Return None unless they follow the hubverse format exactly, with one row on each line.
    """
    header = header_of(next(iter(files.values())))
    if not (names := _tidy_names(header)):
        return None
    texts = [data if data.endswith(b"\n") else data + b"\n" for data in files.values()]
    heights = [np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")) - 1 for text in texts]
    joined = b"".join([header, *(memoryview(text)[len(header) :] for text in texts)])
    frame = _parse(joined, dict.fromkeys(set(names) & set(VALUES), pl.Float64))
    frame = _parse(joined, {}) if frame is None else frame
    if frame is None or len(frame) != sum(heights):
        return None
    # polars fills out a short line with nulls, and says nothing.
    commas = (len(names) - 1) * (len(frame) + 1)
    if frame[names[-1]].has_nulls() and joined.count(b",") != commas:
        return None
    file = np.repeat(np.array(list(files), dtype=np.uint32), heights)
    line = np.concatenate([np.arange(2, height + 2, dtype=np.uint32) for height in heights])
    return _with_partitions(frame.hstack([pl.Series(FILE, file), pl.Series(LINE, line)]), name)


def _parse(text: bytes, types: Mapping[str, type[pl.DataType]]) -> pl.DataFrame | None:
    try:
        return pl.read_csv(text, infer_schema=False, schema_overrides=types)
    except pl.exceptions.PolarsError:
        return None


def _with_partitions(frame: pl.DataFrame, name: str) -> pl.DataFrame:
    """A partitioned data set keeps columns in its folders' names: target=cases/part-0.parquet."""
    for part in Path(name).parent.parts:
        column, equals, value = part.partition("=")
        if equals and plain(column) not in frame:
            text = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            frame = frame.with_columns(pl.lit(text, pl.String).alias(plain(column)))
    return frame


def _typed(column: pl.Series) -> pl.Series:
    if plain(column.name) in VALUES and column.dtype.is_numeric():
        return column.cast(pl.Float64)
    return column.cast(pl.String)


def _read_carefully(data: bytes) -> pl.DataFrame:
    """Read a file with the import's slower, more tolerant reader, which explains its errors."""
    table = read_table(data, ImportOptions(), {*VALUES, "output_type", "location", "date"})
    if table.fields is not None and (odd := table.fields != len(table.names)).any():
        row = int(odd.argmax())
        fields = counted(table.fields[row], "field")
        cause = f"has {fields} where the header has {len(table.names)}"
        raise Invalid.at(table.locations.row(row), cause)
    frame = _named([_typed(table.column(at)) for at in range(len(table.names))], table.names)
    numbered = table.locations.numbers
    lines = range(1, table.height + 1) if numbered is None else numbered
    return frame.with_columns(pl.Series(LINE, lines, pl.UInt32))


def _named(columns: list[pl.Series], names: Collection[str]) -> pl.DataFrame:
    named: dict[str, pl.Series] = {}
    for name, column in zip(map(plain, names), columns, strict=True):
        if name in named:
            raise Invalid(f"two columns are called {quoted(name)}")
        if name:
            named[name] = column
    return pl.DataFrame(named)


def numbers(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return a column as numbers, null where blank, and the positions of those that are bad."""
    values = cells.cast(pl.Float64, strict=False)
    if np.isfinite(values.to_numpy()).all():
        return values, pl.Series(dtype=pl.UInt32)
    unread = values.is_infinite().fill_null(False)
    if cells.dtype == pl.String and values.null_count() > cells.null_count():
        texts = cells.str.strip_chars()
        values = texts.cast(pl.Float64, strict=False)
        unread = values.is_infinite().fill_null(~texts.is_in(BLANKS).fill_null(True))
    return values.fill_nan(None), unread.arg_true()


class Spellings:
    """Gives the values of a task id one spelling, however a file's writer typed them.

    >>> spell = Spellings("location", {"06", "US"})
    >>> [spell(text) for text in ("6", "6.0", " US", "NA", "", "2025-01-04 00:00:00")]
    ['06', '06', 'US', 'NA', None, '2025-01-04']
    """

    def __init__(self, column: str, known: Collection[str]) -> None:
        self.known = known
        self.padded = {text.lstrip("0"): text for text in sorted(known) if _DIGITS.fullmatch(text)}
        # NA is R's missing value, but as a location it is Namibia.
        self.blanks = set(BLANKS) - ({"NA"} if column == "location" else set())

    def __call__(self, text: str) -> str | None:
        if (text := text.strip()) in self.blanks:
            return None
        if text in self.known:
            return text
        text = _WHOLE.sub(r"\1", _PADDING.sub("", text))
        return self.padded.get(text.lstrip("0"), text) if _DIGITS.fullmatch(text) else text


def respelt(frame: pl.DataFrame, known: Mapping[str, Collection[str]]) -> pl.DataFrame:
    """Normalize the values in the `known` columns with `Spellings`."""
    distinct = frame.select(pl.col(list(known)).unique().implode()).row(0, named=True)
    for column, texts in distinct.items():
        spell = Spellings(column, known[column])
        if changes := {t: spelt for t in texts if t is not None and (spelt := spell(t)) != t}:
            frame = frame.with_columns(pl.col(column).replace(changes))
    return frame
