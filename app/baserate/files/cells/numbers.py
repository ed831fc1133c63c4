"""Numbers as people write them: 0.7, 0,7, 70%, 1,234.5, 1 234,5."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from baserate.errors import Cause, Invalid
from baserate.files.cells.reader import Reader, loose_numbers, spellings
from baserate.files.formats.texts import as_float64
from baserate.scoring.arrays import Bools, Floats
from baserate.wording import quoted

_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_GAP = r"[ \u00a0\u202f\u2009'’]"
# Either a fraction or thousands, depending on the decimal mark.
_DOUBTFUL = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_LOOKALIKES = dict(zip("−－．０１２３４５６７８９", "--.0123456789", strict=True))


def _pattern(mark: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:[{thousands}]|{_GAP})[0-9]{{3}})+"
    return rf"^[+-]?(?:{grouped}|[0-9]*)(?:[{mark}][0-9]*)?{_EXPONENT}$"


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")


class Numbers:
    """Reads a table's numbers. A blank, or a cell that is no number, becomes NaN."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader

    @cached_property
    def blank_numbers(self) -> Floats:
        return loose_numbers(spellings(self.reader.options.na)).drop_nulls().to_numpy()

    def read(
        self, column: int, *, share: bool = False, percent: bool = False, among: Bools | bool = True
    ) -> Floats:
        """Read a column, and reject the rows that hold neither a number nor a blank.

        A `share` is never in the thousands. With `percent`, a bare number is out of 100. Only the
        rows `among` are checked.
        """
        reader = self.reader
        cells = reader.table.column(column)
        if cells.dtype.is_numeric():
            values, blank = self._typed(cells)
            values = _hundredths(values) if percent else values
        else:
            values, blank = self.parse(cells.cast(pl.String), column, share=share, percent=percent)
        reader.reject(
            np.flatnonzero(np.isnan(values) & ~blank & among),
            [column],
            lambda row: not_a_number(str(cells[row]).strip()),
        )
        return values

    def parse(
        self, texts: pl.Series, column: int, *, share: bool = False, percent: bool = False
    ) -> tuple[Floats, Bools]:
        """Return the numbers in some of a column's texts, and which texts are blanks."""
        reader = self.reader
        values = texts.cast(pl.Float64, strict=False).to_numpy(writable=True)
        blank = texts.is_null().to_numpy(writable=True)
        odd = np.isnan(values) & ~blank
        if reader.options.na:
            odd |= np.isin(values, self.blank_numbers)
        if not share and self._points_in_doubt(texts):
            odd |= texts.str.contains(_DOUBTFUL).fill_null(False).to_numpy()
        hundredths = np.full(len(values), percent)
        if len(rows := np.flatnonzero(odd)):
            spelt = texts.gather(rows).str.strip_chars()
            blank[rows] = reader.blank(spelt)
            rows, spelt = rows[~blank[rows]], spelt.filter(~blank[rows])
            signed = spelt.str.contains("%", literal=True).to_numpy()
            values[rows] = self._spelt(_bare(spelt), column, share=share)
            values[blank] = np.nan
            hundredths[rows] |= signed
            if signed.any() and not share:
                name = quoted(reader.table.names[column])
                reader.note(f"Read percentages in column {name} as fractions: 5% is 0.05.")
        if hundredths.any():
            values[hundredths] = _hundredths(values[hundredths])
        return values, blank

    def _typed(self, cells: pl.Series) -> tuple[Floats, Bools]:
        values = as_float64(cells).to_numpy()
        blank = cells.is_null().to_numpy() if cells.has_nulls() else np.zeros(len(cells), bool)
        if not self.reader.options.na:
            return values, blank
        blank = blank | np.isin(values, self.blank_numbers)
        if np.isnan(self.blank_numbers).any():
            blank |= np.isnan(values)
        return np.where(blank, np.nan, values), blank

    def _spelt(self, texts: pl.Series, column: int, *, share: bool) -> Floats:
        """Read each number with the decimal mark that its shape allows, else with the file's."""
        point, comma = texts.str.contains(_WITH_POINT), texts.str.contains(_WITH_COMMA)
        doubtful = texts.str.contains(_DOUBTFUL)
        if share:
            comma &= ~doubtful | texts.str.contains(",")
        elif doubtful.any() and self._mark(texts.filter(doubtful), column) == "point":
            comma &= ~doubtful
        with_point = texts.str.replace_all(f",|{_GAP}", "")
        with_comma = texts.str.replace_all(rf"\.|{_GAP}", "").str.replace(",", ".")
        plain = with_comma.zip_with(comma, with_point.zip_with(point, texts))
        return plain.cast(pl.Float64, strict=False).to_numpy()

    def _points_in_doubt(self, texts: pl.Series) -> bool:
        """Say whether 1.234 might mean thousands here."""
        table, decimal = self.reader.table, self.reader.options.decimal
        if table.typed:
            return decimal != "point" and bool(texts.str.contains(",", literal=True).any())
        if decimal:
            return decimal == "comma"
        return table.delimiter == ";" or "comma" in self._marks

    def _mark(self, doubtful: pl.Series, column: int) -> str:
        reader, table = self.reader, self.reader.table
        if reader.options.decimal:
            return reader.options.decimal
        commas = bool(doubtful.str.contains(",").any())
        # In a workbook, 1.234 may be a true number beside others typed as text with commas.
        if len(self._marks) == 1 and not (table.typed and doubtful.str.contains(r"\.").any()):
            return next(iter(self._marks))
        if not commas and "comma" not in self._marks and table.delimiter != ";":
            return "point"
        text = doubtful[0]
        row = (_bare(table.column(column).cast(pl.String)) == text).arg_true()[0]
        readings = text.replace(",", "."), text.replace(",", "").replace(".", "")
        cause = f"{quoted(text)} could be {' or '.join(readings)}"
        advice = "give {decimal:point} or {decimal:comma}"
        raise Invalid.at(reader.locations.cell(row, column), Cause("ambiguous", cause, advice))

    @cached_property
    def _marks(self) -> set[str]:
        """Find the decimal marks that the file's unambiguous numbers use."""
        layout, table = self.reader.layout, self.reader.table
        others = map(layout.one, ("outcome", "level", "weight", "scale"))
        columns = [*layout.numbers.values(), *others]
        cells = [table.column(column) for column in columns if column is not None]
        cells = [texts.cast(pl.String) for texts in cells if not texts.dtype.is_numeric()]
        commas = any(texts.str.contains(",", literal=True).any() for texts in cells)
        if not commas and table.delimiter != ";":
            return {"point"}
        marks = set()
        for texts in (_bare(texts.unique()) for texts in cells):
            point, comma = texts.str.contains(_WITH_POINT), texts.str.contains(_WITH_COMMA)
            marks |= {"point"} if (point & ~comma).any() else set()
            marks |= {"comma"} if (comma & ~point).any() else set()
        return marks


def not_a_number(text: str) -> Cause:
    could_be_blank = re.fullmatch(r"[^{}]{1,20}", text) and text.isprintable()
    advice = f"if it stands for a blank, give {{na:{text}}}" if could_be_blank else ""
    return Cause("bad_cell", f"{quoted(text)} is not a number", advice)


def _bare(texts: pl.Series) -> pl.Series:
    """Take off padding, a currency symbol and a percent sign, and put a minus sign in front."""
    texts = texts.str.strip_chars().str.replace_many(_LOOKALIKES)
    texts = texts.str.replace(r"^\(([^-+]+)\)$|^([^-+]+)-$", "-${1}${2}")
    return texts.str.replace(r"^(-?)[$€£]\s?", "$1").str.replace(r"\s?[%$€£]$", "")


def _hundredths(values: Floats) -> Floats:
    """Divide by 100, rounding so that 33.3 gives exactly the same float as 0.333."""
    shares = values / 100
    with np.errstate(over="ignore", invalid="ignore"):
        short = np.round(shares, 15)
        return np.where(np.abs(short - shares) <= 3e-16 * np.abs(shares), short, shares)
