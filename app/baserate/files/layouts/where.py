"""Chooses the rows that `where` asks for."""

from collections.abc import Sequence

import numpy as np

from baserate.errors import Invalid
from baserate.files.cells.factors import as_read, factorize
from baserate.files.columns import Header
from baserate.files.table import Table
from baserate.scoring.arrays import Ints
from baserate.wording import listed, quoted

_WHOLE = r"^(-?[0-9]+)\.0+$"


def split_condition(condition: str, option: str) -> tuple[str, str]:
    name, colon, value = condition.partition(":")
    if not colon:
        raise Invalid.at(option, f"{quoted(condition)} must be column:value")
    return name, value


def chosen_rows(table: Table, header: Header, where: Sequence[str]) -> tuple[Ints, list[str]]:
    """Return the rows that meet the conditions, and notes. One column's values are alternatives."""
    wanted: dict[int, list[str]] = {}
    for condition in where:
        name, value = split_condition(condition, "where")
        wanted.setdefault(header.find(name, "where"), []).append(as_read(value))
    keep, notes = np.ones(table.height, dtype=bool), []
    for column, values in wanted.items():
        cells = factorize(table.column(column))
        whole = cells.texts.str.replace(_WHOLE, "$1")
        found = cells.texts.is_in(values) | whole.is_in(values)
        if not found.any():
            raise Invalid.at(
                "where",
                f"column {quoted(table.names[column])} has no {listed(values)}; "
                f"it holds {listed(cells.texts, 20)}",
            )
        held = {*cells.texts.filter(found), *whole.filter(found)}
        if absent := [value for value in values if value not in held]:
            notes.append(f"Column {quoted(table.names[column])} has no {listed(absent)}.")
        keep &= found.to_numpy()[cells.codes]
    if not keep.any():
        raise Invalid.at("where", "no row meets all the conditions")
    # A line with too many fields or too few may be misread here. Keep it, to be reported later.
    if table.fields is not None:
        keep |= (table.fields > len(table.names)) | (table.fields <= max(wanted, default=0))
    return np.flatnonzero(keep), notes
