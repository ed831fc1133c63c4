"""The state of a table while it is being read: its columns, bad rows and notes."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from baserate.errors import Cause, Problem, ProblemList
from baserate.files.cells.factors import Factor, factorize
from baserate.files.columns import Layout
from baserate.files.table import Table
from baserate.model.fields import id_problem
from baserate.model.import_options import ImportOptions, split_names
from baserate.model.limits import LIMITS
from baserate.scoring.arrays import Bools, Floats, Ints, opens_run
from baserate.wording import counted, quoted

# Says what is wrong with a row.
Why = Callable[[int], str | Cause]


class Reader:
    """Reads a table's columns. `good` marks the rows in which no problem has been found yet."""

    def __init__(self, table: Table, layout: Layout, options: ImportOptions) -> None:
        self.table = table
        self.locations = table.locations
        self.layout = layout
        self.options = options
        self.good = np.ones(table.height, dtype=bool)
        self.problems = ProblemList(skip=options.on_error == "skip")
        self.notes = list(table.notes)
        self._factors: dict[int, Factor] = {}

    def narrowed(self, rows: Ints) -> "Reader":
        """Return a reader of these rows alone, which shares this one's problems and notes."""
        if len(rows) == self.table.height:
            return self
        narrow = Reader(self.table.take(rows), self.layout, self.options)
        narrow.good, narrow.problems, narrow.notes = self.good[rows], self.problems, self.notes
        return narrow

    def factor(self, column: int) -> Factor:
        if column not in self._factors:
            self._factors[column] = factorize(self.table.column(column))
        return self._factors[column]

    def ids(self, column: int, *, among: Bools | None = None, required: bool = False) -> Factor:
        """Read a column of ids, and reject rows with an invalid one. `among` limits the check."""
        cells = self.factor(column)
        rows = cells.rows_where(bad_ids(cells.texts) | (required & (cells.texts == "").to_numpy()))
        self.reject(
            rows if among is None else rows[among[rows]],
            [column],
            lambda row: (
                f"{quoted(cells[row])} {id_problem(cells[row])}" if cells[row] else "is blank"
            ),
        )
        self._note_lookalikes(column)
        return cells

    def _note_lookalikes(self, column: int) -> None:
        """Warn of nearly equal ids. Ids are kept as given, so a typo would make a second one."""
        cells = self.factor(column)
        folded = cells.texts.str.normalize("NFKC").str.to_lowercase()
        folded = folded.str.replace_all(r"\s|\.$", "")
        if len(twins := (~folded.is_first_distinct() & (folded != "")).arg_true()):
            alike = (folded == folded[twins[0]]).arg_true().head(2)
            first, second = (int((cells.codes == key).argmax()) for key in alike)
            self.note(
                f"{self.text(second, column)} at {self.locations.cell(second, column)} is read as "
                f"another id than {self.text(first, column)} at {self.locations.row(first)}. "
                "If they are the same, spell them alike."
            )

    def text(self, row: int, column: int) -> str:
        """Quote a cell, for a message."""
        return quoted(self.factor(column)[row])

    def reject(self, rows: Ints, columns: Sequence[int], why: Why) -> None:
        """Refuse the file for these rows or, under `on_error=skip`, leave them out."""
        rows = rows[self.good[rows]]
        self.report(rows, columns, why)
        self.good[rows] = False

    def report(self, rows: Ints, columns: Sequence[int], why: Why) -> None:
        """Report these rows as `reject` does, but do not mark them as bad."""
        self.problems.report(
            range(len(rows)),
            lambda i: Problem.at(
                self.locations.cell(int(rows[i]), *columns), why(int(rows[i])), "bad_cell"
            ),
        )

    @cached_property
    def ragged(self) -> Bools:
        """Mark the lines with too many fields, or too few for the columns in use."""
        if (fields := self.table.fields) is None:
            return np.zeros(self.table.height, dtype=bool)
        return (fields > len(self.table.names)) | (fields <= max(self.layout.used, default=0))

    def reject_broken_rows(self) -> None:
        """Reject totals and ragged lines."""
        table, width = self.table, len(self.table.names)
        self.reject(np.array(list(table.broken), dtype=np.int64), [], table.broken.__getitem__)
        if (fields := table.fields) is None:
            return

        def why(row: int) -> str:
            cure = "a blank still needs its delimiter"
            if fields[row] > width:
                cure = f"put quotation marks round a value that holds {quoted(table.delimiter)}"
            return f"has {counted(fields[row], 'field')} where the header has {width}; {cure}"

        self.reject(np.flatnonzero(self.ragged), [], why)

    def blank(self, texts: pl.Series) -> Bools:
        """Mark the trimmed texts that are a blank in a column of values."""
        usual = texts.str.to_lowercase().is_in(["", "na", "n/a", "#n/a", "null"])
        blank: Bools = usual.fill_null(True).to_numpy() | one_of(texts, self.options.na)
        return blank

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def agreed(
        self, group: Ints, groups: int, value: Ints | Floats, stated: Bools
    ) -> tuple[Ints, Ints]:
        """Return each group's first good row with a value (or -1), and the rows that differ."""
        stated = stated & self.good
        heads = np.flatnonzero(opens_run(group, stated) & stated)
        first = np.full(groups, len(group))
        np.minimum.at(first, group[heads], heads)
        first[first == len(group)] = -1
        return first, np.flatnonzero(stated & (value != value[first][group]))


def bad_ids(texts: pl.Series) -> Bools:
    """Mark the texts that have an `id_problem` other than being empty."""
    return (texts.str.contains(r"\p{Cc}") | (texts.str.len_chars() > LIMITS.id_length)).to_numpy()


def one_of(texts: pl.Series, given: Sequence[str]) -> Bools:
    """Mark the texts that an option gives, in any letter case and as any equal number."""
    if not given:
        return np.zeros(len(texts), dtype=bool)
    words = spellings(given)
    numbers = loose_numbers(texts).is_in(loose_numbers(words).drop_nulls().implode())
    return (texts.str.to_lowercase().is_in(words.implode()) | numbers).fill_null(False).to_numpy()


def spellings(given: Sequence[str]) -> pl.Series:
    """Split an option's lists (`void,tie`), though not at a decimal comma (`0,5`)."""
    whole = [text for text in given if text.replace(",", "", 1).lstrip("-").isdigit()]
    words = whole + [word for text in given if text not in whole for word in split_names(text)]
    return pl.Series([word.strip().lower() for word in words], dtype=pl.String)


def loose_numbers(texts: pl.Series) -> pl.Series:
    return texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
