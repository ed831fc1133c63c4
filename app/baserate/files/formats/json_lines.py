"""JSON Lines: an object on each line."""

import json
from collections.abc import Collection
from functools import cache

import numpy as np
import polars as pl

from baserate.errors import Cause, Invalid
from baserate.files.limits import check_limit, check_table
from baserate.files.table import Locations, Table, plain, unreadable
from baserate.model.json_text import parse_json

KEY = r'"(?:[^"\\]|\\.)*"\s*:'
# polars recurses into nested values, and a deep enough one would overflow its stack.
MAX_BRACKETS = 200


def read_json_lines(text: bytes, wanted: Collection[str]) -> Table:
    """Read UTF-8 text whose lines all end in a line feed. Every value becomes text."""
    check_limit("rows", text.count(b"\n"))
    lines = pl.read_lines(text).to_series().str.strip_chars()
    filled = ((lines != "") & ~lines.str.contains("^(#|//|```)")).to_numpy()
    lines = lines.filter(filled).str.strip_suffix(",")
    locations = Locations([], "line", np.flatnonzero(filled) + 1)

    keys = lines.str.extract_all(KEY)
    spellings = keys.explode().drop_nulls().unique(maintain_order=True)
    check_table(0, len(spellings))
    names = list(dict.fromkeys(name for key in spellings if (name := _name(key)) is not None))
    used = [name for name in names if plain(name) in wanted]
    check_table(len(lines), len(used))

    doubtful = (
        (keys.list.n_unique() != keys.list.len())
        | (lines.str.count_matches(r"[\[{]") > 1)
        | ~(lines.str.starts_with("{") & lines.str.ends_with("}"))
    )
    _check_lines(lines, doubtful, locations)
    try:
        schema = dict.fromkeys(used or [""], pl.String)
        frame = pl.read_ndjson(joined := lines.str.join("\n").item().encode(), schema=schema)
    except pl.exceptions.PolarsError:
        _check_lines(lines, ~doubtful, locations)
        raise
    if frame.height != len(lines):
        raise unreadable("the file must hold one JSON object on each line")

    @cache
    def column(at: int) -> pl.Series:
        name = names[at]
        return (frame if name in used else pl.read_ndjson(joined, schema={name: pl.String}))[name]

    return Table(Locations(names, "line", locations.numbers), len(lines), column)


def _name(key: str) -> str | None:
    try:
        name: str = json.loads(key[:-1])
        name.encode()
    except ValueError:
        return None
    return name


def _check_lines(lines: pl.Series, chosen: pl.Series, locations: Locations) -> None:
    """Raise for the first invalid line among those chosen. polars would not say which it is."""
    for row, line in zip(chosen.arg_true(), lines.filter(chosen), strict=True):
        if cause := _problem(line):
            raise Invalid.at(locations.row(row), Cause("unreadable_file", cause))


def _problem(line: str) -> str | None:
    if line.count("[") + line.count("{") > MAX_BRACKETS:
        return f"has more than {MAX_BRACKETS} brackets; a row should be one flat JSON object"
    try:
        value = parse_json(line.encode(), "the line")
        json.dumps(value, allow_nan=False)
    except Invalid as error:
        problem = error.problems[0]
        return error.detail if problem.location.startswith("/") else problem.message
    except ValueError:
        return "holds NaN or an infinity, which is not JSON; a blank is null"
    return None if isinstance(value, dict) else "is not a JSON object, as JSON Lines needs"
