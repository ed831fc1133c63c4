"""Results on standard output: a table for a person, and the API's JSON or CSV for a program."""

import math
import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from baserate.model.fields import Strict
from baserate.model.output import Infinity, as_csv, as_json
from baserate.model.wording import printable

Format = Literal["table", "json", "csv"]
Rows = Sequence[Mapping[str, Any]]

GAP = "  "
# The decimals of a column whose typical number is at least this large.
DECIMALS = ((100, 1), (10, 2), (0.001, 4), (0, 6))


class Output(Strict):
    format: Format | None = Field(
        None, description="By default a table in a terminal, and JSON in a pipe or a file."
    )
    infinity: Infinity = Field(
        "text", description='In JSON and CSV, write an infinite score as "Infinity" or as null.'
    )

    @property
    def chosen(self) -> Format:
        return self.format or ("table" if sys.stdout.isatty() else "json")


def write(data: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def write_data(result: object, rows: Rows, output: Output) -> None:
    """Write `result` as JSON, or its `rows` as CSV."""
    if output.chosen == "csv":
        columns = list({name: None for row in rows for name in row})
        write(as_csv(rows, columns, output.infinity).encode())
    else:
        write(as_json(result, output.infinity) + b"\n")


def write_line(line: str = "") -> None:
    """Write a line for a person, in whatever the terminal's encoding can show."""
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def write_table(rows: Rows, columns: Sequence[str], *, keep: int = 3) -> None:
    """Write aligned columns. Past the first `keep`, those that a terminal cannot fit are dropped.

    A column with no values is left out.
    """
    from rich.cells import cell_len

    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
    laid_out: list[list[str]] = []
    for at, name in enumerate(columns):
        values = [row.get(name) for row in rows]
        if all(value is None for value in values):
            continue
        cells = [printable(text) for text in (name, *_texts(values))]
        width = max(map(cell_len, cells))
        room -= width + len(GAP) * bool(laid_out)
        if room < 0 and at >= keep:
            break
        left = any(isinstance(value, str) for value in values)
        pads = [" " * (width - cell_len(cell)) for cell in cells]
        laid_out.append([c + pad if left else pad + c for c, pad in zip(cells, pads, strict=True)])
    for line in zip(*laid_out, strict=True):
        write_line(GAP.join(line).rstrip())


def _texts(values: Sequence[Any]) -> list[str]:
    """Give a column's numbers the same decimals, which suit a typical one."""
    sizes = sorted(abs(v) for v in values if isinstance(v, float) and 0 < abs(v) < math.inf)
    typical = sizes[len(sizes) // 2] if sizes else 1.0
    decimals = next(count for least, count in DECIMALS if typical >= least)

    def text(value: Any) -> str:
        if not isinstance(value, float):
            return "-" if value is None else str(value)
        if abs(value) >= 1e12 or (value and typical < 1e-5):
            return f"{value:.3e}"
        return f"{value:z.{decimals}f}"

    return [text(value) for value in values]
