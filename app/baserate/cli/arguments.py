"""The arguments that several commands share, and the reading of numbers that were typed."""

import sys
from collections.abc import Collection
from pathlib import Path
from typing import IO, Annotated

import typer
from pydantic import TypeAdapter

from baserate.cli.flags import BadFlag
from baserate.cli.messages import flag
from baserate.model.fields import Slug


def _check_tournament(id: str) -> str:
    try:
        return TypeAdapter[str](Slug).validate_python(id)
    except ValueError:
        raise typer.BadParameter(
            "must be letters and digits, with _ . or - after the first"
        ) from None


TournamentArgument = Annotated[
    str,
    typer.Argument(metavar="TOURNAMENT", help="The tournament's id.", callback=_check_tournament),
]
File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="CSV, TSV, Parquet, JSON Lines or xlsx; - is standard input."
    ),
]
PastFile = Annotated[
    Path | None,
    typer.Option("--observations", metavar="FILE", help="The earlier values of the file's series."),
]
ItemsFile = Annotated[
    Path | None, typer.Argument(metavar="FILE", help="JSON items or a table; - is standard input.")
]


def or_stdin(file: Path) -> Path | IO[bytes]:
    return sys.stdin.buffer if str(file) == "-" else file


def refuse_flags(given: Collection[str], allowed: Collection[str], why: str) -> None:
    if others := sorted(set(given) - {*allowed, "on_error"}):
        raise BadFlag(f"{flag(others[0])} {why}")


def number(text: str, parameter: str) -> float:
    """Read a finite number, or a percentage."""
    try:
        value = float(text.removesuffix("%") + "e-2" if text.endswith("%") else text)
    except ValueError:
        value = float("nan")
    if not abs(value) < float("inf"):
        raise BadFlag(f"{flag(parameter)}: {text!r} is not a finite number")
    return value
