"""Files named on the command line."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from baserate.files.limits import check_limit

File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="CSV, TSV, Parquet, JSON Lines or xlsx; - is standard input."
    ),
]


def read_file(file: Path) -> bytes:
    if str(file) == "-":
        return sys.stdin.buffer.read()
    check_limit("file_bytes", file.stat().st_size)
    return file.read_bytes()
