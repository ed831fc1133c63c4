"""Chooses which of a hub's forecasts to import, and reports those left out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from baserate.errors import Invalid
from baserate.files.hub.folder import MODEL, TYPE, Folder
from baserate.files.hub.tables import Spellings
from baserate.files.layouts.where import split_condition
from baserate.files.table import plain
from baserate.model.hub_options import HubOptions
from baserate.wording import counted, listed, quoted

ROWS = "row count"


class Condition(NamedTuple):
    option: str
    column: str
    values: list[str]

    @property
    def met(self) -> pl.Expr:
        return pl.col(self.column).fill_null("").is_in(self.values) != (self.option == "exclude")


class HubFilter:
    """The conditions on a hub's rows. A `tally` counts ROWS for each combination of `columns`."""

    def __init__(self, folder: Folder, options: HubOptions, output_type: str) -> None:
        self.folder, self.output_type = folder, output_type
        targets = [f"{folder.config.target_id}:{target}" for target in options.target]
        self.asked = [
            *self._conditions("target", targets),
            *self._conditions("where", options.where),
            *self._conditions("exclude", options.exclude),
        ]
        self.conditions = [*self.asked, Condition("output_type", TYPE, [output_type])]
        self.columns = list(dict.fromkeys(each.column for each in self.conditions))
        self.met = pl.all_horizontal(each.met for each in self.conditions)

    def _conditions(self, option: str, given: Sequence[str]) -> list[Condition]:
        columns, wanted = [MODEL, *self.folder.task_ids], defaultdict(list)
        for condition in given:
            name, value = split_condition(condition, option)
            if (column := plain(name)) not in columns:
                why = f"there is no column {quoted(name)}; choose by {listed(columns)}"
                raise Invalid.at(option, why)
            spell = Spellings(column, self.folder.config.values.get(column, ()))
            wanted[column].append(spell(value) or "")
        return [Condition(option, column, values) for column, values in wanted.items()]

    def check(self, tally: pl.DataFrame) -> None:
        """Refuse a value that no file has, since it is most likely a typing error."""
        for option, column, values in self.asked:
            seen = set(tally[column].fill_null(""))
            declared = self.folder.config.values.get(column, set())
            if unknown := [value for value in values if value not in seen | declared]:
                held = listed(sorted(seen), 20)
                raise Invalid.at(option, f"no {column} is {listed(unknown)}; the hub has {held}")

    def other_types(self, tally: pl.DataFrame) -> list[str]:
        """Return the output types that meet the conditions, unless this one is among them."""
        types = set(tally.filter(True, *(each.met for each in self.asked))[TYPE].fill_null(""))
        return [] if self.output_type in types else sorted(types)

    def notes(self, tally: pl.DataFrame) -> list[str]:
        """Describe the rows left out, counting each under the first condition that it fails."""
        notes = []
        for each in self.conditions:
            if len(out := tally.filter(~each.met)):
                rows = counted(int(out[ROWS].sum()), "row")
                values = listed(sorted(set(out[each.column].fill_null(""))), 8)
                notes.append(f"Left out {rows} whose {each.column} is {values}.")
            tally = tally.filter(each.met)
        return notes
