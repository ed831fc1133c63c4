"""The Parquet tables of an export: writing one in parts, and reading its columns strictly."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from baserate.errors import Cause, Invalid
from baserate.files.formats.parquet import declared_counts
from baserate.files.limits import check_limit
from baserate.model.fields import id_problem, text_problem
from baserate.model.history import Signed
from baserate.model.times import EARLIEST, UNTIMED
from baserate.scoring.arrays import Bools, Ints
from baserate.scoring.keys import number_keys, number_tuples
from baserate.wording import quoted

TIME = pl.Datetime("us", "UTC")
SIGNED = {"received_at": TIME, "author": pl.String(), "reason": pl.String()}
# The most in one row group of the file, which its writer holds in memory.
ROWS_IN_A_GROUP, GROUP_BYTES = 100_000, 8 << 20


@dataclass(frozen=True)
class Member:
    """A table of an export. `limit` names the limit on its rows."""

    name: str
    schema: pl.Schema
    limit: str

    def write(self, tables: Iterable[pl.DataFrame], folder: Path) -> None:
        """Join tables into its file in this folder, with only a few in memory at once."""
        parts, rows = list[Path](), ROWS_IN_A_GROUP
        for table in chain([self.schema.to_frame()], tables):
            parts.append(folder / f"{len(parts)}.arrow")
            table.write_ipc(parts[-1], compression="lz4")
            if table.height:
                rows = min(rows, 1 + GROUP_BYTES * table.height // int(table.estimated_size()))
        pl.scan_ipc(parts, glob=False).sink_parquet(
            folder / self.name,
            compression="zstd",
            compression_level=1,
            statistics=False,
            row_group_size=rows,
        )
        for part in parts:
            part.unlink()

    def read(self, data: bytes, required: Sequence[str]) -> pl.DataFrame:
        rows, cells, unpacked = declared_counts(data)
        check_limit(self.limit, rows)
        check_limit("unpacked_bytes", max(unpacked, 8 * cells))
        try:
            found, schema = pl.read_parquet_schema(data), self.schema
            for name in sorted(found.keys() | schema.keys()):
                if name not in found or name not in schema or not _fits(found[name], schema[name]):
                    cause = (
                        f"must be there, as {schema[name]}" if name in schema else "unknown column"
                    )
                    raise Invalid.at(f"{self.name}, column {quoted(name)}", cause)
            table = pl.read_parquet(data).cast(schema)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            raise Invalid.at(self.name, "the Parquet file is damaged") from None
        if table.height != rows:
            raise Invalid.at(self.name, "the Parquet file is damaged: it misstates its rows")
        for name in (*required, "received_at", "author"):
            self.refuse(table[name].is_null().to_numpy(), name, "must not be null")
        return table

    def times(self, cells: pl.Series) -> Ints:
        micros = cells.to_physical()
        self.refuse(
            (micros < EARLIEST).fill_null(False).to_numpy(), cells.name, "is before the year 1"
        )
        return micros.fill_null(UNTIMED).to_numpy()

    def signed(self, table: pl.DataFrame) -> Signed:
        authors, author = self.factors(table["author"], id_problem)
        reasons, reason = self.factors(table["reason"].fill_null(""), text_problem)
        by, first = number_tuples(author, reason)
        signatures = [(authors[author[row]], reasons[reason[row]] or None) for row in first]
        return Signed(self.times(table["received_at"]), by, signatures)

    def factors(
        self, cells: pl.Series, problem_of: Callable[[str], str | None], owner: Ints | None = None
    ) -> tuple[list[str], Ints]:
        """Return the distinct texts, exactly as written, and each cell's position among them."""
        # With dictionary encoding, one long text can expand to terabytes.
        check_limit("unpacked_bytes", int(cells.str.len_bytes().cast(pl.Int64).sum()))
        keys = cells.cast(pl.Categorical(pl.Categories.random())).to_physical()
        codes, first = number_keys(keys.to_numpy().astype(np.int32))
        texts: list[str] = cells.gather(first).to_list()
        for text, row in zip(texts, first.tolist(), strict=True):
            if cause := problem_of(text):
                raise Invalid.at(
                    self.location(row if owner is None else int(owner[row]), cells.name), cause
                )
        return texts, codes

    def refuse(self, bad: Bools, column: str, cause: str | Cause) -> None:
        if bad.any():
            raise Invalid.at(self.location(int(bad.argmax()), column), cause)

    def location(self, row: int, column: str) -> str:
        return f"{self.name}, row {row + 1}, column {column}"


def signed_columns(signed: Signed) -> list[pl.Series]:
    """Return the columns of SIGNED."""
    authors, reasons = zip(*signed.signatures, strict=True)
    return [
        pl.Series(signed.received_at).cast(TIME),
        texts_at(authors, signed.by),
        texts_at(reasons, signed.by),
    ]


def texts_at(texts: Sequence[str | None], rows: Ints) -> pl.Series:
    return pl.Series(texts, dtype=pl.String).gather(rows.astype(np.uint32))


def _fits(found: object, wanted: object) -> bool:
    """Allow for the ways in which other tools write the same column back."""
    if isinstance(found, pl.List) and isinstance(wanted, pl.List):
        return _fits(found.inner, wanted.inner)
    if isinstance(found, pl.Datetime):
        return wanted == TIME and found.time_zone is not None
    if isinstance(found, pl.Categorical | pl.Enum):
        return wanted == pl.String
    return found in (wanted, pl.Null)
