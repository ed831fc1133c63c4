"""Results on standard output: a table for a person, and the API's JSON or CSV for a program."""

import math
import re
import shutil
import sys
from collections.abc import Callable, Iterable
from typing import Literal

from pydantic import Field

from baserate.model.fields import Strict
from baserate.model.output import Infinity, ResultTable, as_csv, as_json
from baserate.wording import printable

Format = Literal["table", "json", "csv"]
# What a terminal acts on, other than tabs and line ends. A pipe may end at a terminal too.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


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

    def write(
        self,
        result: object,
        table: Callable[[], ResultTable],
        lines: Callable[[float], Iterable[str]],
    ) -> None:
        """Write `result` as JSON, its `table` as CSV, or its `lines` for a terminal's width."""
        if self.chosen == "table":
            encoding = sys.stdout.encoding or "utf-8"
            for line in lines(
                shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
            ):
                print(printable(line).encode(encoding, "backslashreplace").decode(encoding))
        elif self.chosen == "csv":
            text = _CONTROL.sub(lambda found: printable(found[0]), as_csv(table(), self.infinity))
            sys.stdout.buffer.write(text.encode())
        else:
            text = as_json(result, self.infinity).decode()
            text = _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
            sys.stdout.buffer.write(text.encode() + b"\n")
