"""The API's results for Python callers, which also make frames and show themselves."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime
from itertools import islice
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from baserate.display.text import board_lines, table_lines
from baserate.library.keywords import spelt
from baserate.model.output import ResultTable, as_json
from baserate.model.replies import ImportReceipt
from baserate.model.results.board import (
    Board,
    GroupBoard,
    Row,
    Sensitivity,
    Standings,
    groups_table,
)
from baserate.model.results.diagnostics import Diagnostics
from baserate.model.results.reports import Comparison, DecisionValue, Monitor, Recalibration
from baserate.model.stateless import Incentive, ScoreReply
from baserate.wording import printable

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

T = TypeVar("T")
MOST_LINES, MOST_POINTS = 60, 14
# In order of importance, since a narrow terminal loses the last ones.
DIAGNOSIS_COLUMNS = (
    *("diagnosis", "n", "mean", "mean_forecast", "base_rate", "bias"),
    *("mcb", "mcb_noise", "dsc", "dsc_noise", "unc", "auc"),
)
# The entrant of a table that names none.
EVERYONE = "all"


class Result:
    """What every result can do. `receipt` says how the data was read, if it was scored locally."""

    receipt: ImportReceipt | None = None
    _kind = ""

    if TYPE_CHECKING:

        def table(self) -> ResultTable: ...

    def to_pandas(self) -> "pd.DataFrame":
        """Return the API's table. It needs pandas."""
        import pandas as pd

        columns = self._columns().items()
        return pd.DataFrame({n: pd.Series(v, dtype=_if_empty(v, "float64")) for n, v in columns})

    def to_polars(self) -> "pl.DataFrame":
        """Return the API's table. A column of objects, or of mixed types, holds JSON text."""
        import polars as pl

        columns = self._columns().items()
        return pl.DataFrame(
            pl.Series(n, _of_one_type(v), _if_empty(v, pl.Float64)) for n, v in columns
        )

    def lines(self, width: float = math.inf) -> Iterable[str]:
        """Return the result as plain text."""
        return table_lines(self.table(), width)

    def __repr__(self) -> str:
        lines = list(islice(self.lines(120), MOST_LINES + 1))
        lines[MOST_LINES:] = ["…"] * (len(lines) > MOST_LINES)
        return (
            "\n".join(map(printable, [*lines, *self._reading_notes()]))
            or f"{type(self).__name__}()"
        )

    def _repr_html_(self) -> str:
        from baserate.display.notebook import as_html

        return as_html(self._kind, self._titled(), self._plain_table(), self._reading_notes())

    def _titled(self) -> Sequence[tuple[str, object]]:
        return [("", self)] if self._kind else []

    def _plain_table(self) -> ResultTable | None:
        return None if self._kind else self.table()

    def _reading_notes(self) -> list[str]:
        if self.receipt is None:
            return []
        skipped = [f"Skipped {each.location}: {each.message}" for each in self.receipt["skipped"]]
        return self.receipt["notes"] + skipped[:10]

    def _columns(self) -> dict[str, Sequence[Any]]:
        table = self.table()
        values = zip(*table.records(), strict=True) if table.rows else [()] * len(table.columns)
        return dict(zip(table.columns, values, strict=True))

    def _with(self, **attributes: object) -> Self:
        """Add what the API's reply does not hold. Results are frozen."""
        vars(self).update(attributes)
        return self


class Report(Result):
    """A result whose single values say more than its table, which is only its curve."""

    def lines(self, width: float = math.inf) -> Iterable[str]:
        values = _single_values(self).items()
        shown = {n: f"{v:.6g}" if isinstance(v, float) else v for n, v in values if v is not None}
        return [*(f"{name}: {value}" for name, value in shown.items()), *vars(self)["notes"]]


class Leaderboard(Result, Board):
    """A board. `board["ann"]` is an entrant's row, and iterating gives the rows, best first."""

    _kind = "board"

    def __getitem__(self, entrant: object) -> Row:
        return {row["entrant"]: row for row in self.rows}[spelt(entrant)]

    def __contains__(self, entrant: object) -> bool:
        return spelt(entrant) in (row["entrant"] for row in self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def lines(self, width: float = math.inf) -> Iterable[str]:
        return board_lines(self, width=width)


class GroupLeaderboard(Leaderboard, GroupBoard):
    pass


class FrozenLeaderboard(Leaderboard, Standings):
    pass


class Leaderboards(Result, dict[str, GroupLeaderboard]):
    """A board for each value of the tag `by`."""

    _kind = "board"

    def __init__(self, by: str, boards: Iterable[GroupLeaderboard] = ()) -> None:
        dict.__init__(self, {board.group: board for board in boards})
        self.by = by

    def __getitem__(self, group: object) -> GroupLeaderboard:
        return dict.__getitem__(self, spelt(group))

    def table(self) -> ResultTable:
        return groups_table(self.values())

    def lines(self, width: float = math.inf) -> Iterator[str]:
        if not self:
            yield f"No resolved event has the tag {self.by}."
        for at, (title, board) in enumerate(self._titled()):
            yield from [""] * bool(at)
            yield from board_lines(board, f", {title}", width)

    def _titled(self) -> list[tuple[str, GroupLeaderboard]]:
        return [(f"{self.by} {group}", board) for group, board in self.items()]


class DiagnosticsReport(Report, Diagnostics):
    _kind = "diagnostics"


class Diagnoses(Result, dict[Any, DiagnosticsReport]):
    """Each entrant's report. With `by`, the keys are (group, entrant).

    Its table has a row of single values for each report.
    """

    _kind = "diagnostics"

    def labelled(self) -> Iterator[tuple[dict[str, str], DiagnosticsReport]]:
        for key, report in self.items():
            grouped = isinstance(key, tuple)
            yield {"group": key[0], "entrant": key[1]} if grouped else {"entrant": key}, report

    def table(self) -> ResultTable:
        return ResultTable.of([names | _single_values(report) for names, report in self.labelled()])

    def lines(self, width: float = math.inf) -> Iterator[str]:
        if not self:
            yield "No forecast has an outcome to be scored against."
            return
        rules = ", ".join(dict.fromkeys(r.corp.rule for r in self.values() if r.corp.rule))
        yield from (f"Decomposed under {rules or 'no rule'}: mcb - dsc + unc; lower is better", "")
        yield from (*table_lines(self._plain_table(), width), "")
        for title, report in self._titled():
            yield " ".join([f"{title}:", report.advice, *report.notes])

    def _names(self) -> list[str]:
        """Leave out the entrants where they say no more than the groups do."""
        if not any(isinstance(key, tuple) for key in self):
            return ["entrant"]
        return ["group", "entrant"][: 1 + any(who not in (EVERYONE, group) for group, who in self)]

    def _titled(self) -> list[tuple[str, DiagnosticsReport]]:
        shown = self._names()
        return [(", ".join(names[n] for n in shown), report) for names, report in self.labelled()]

    def _plain_table(self) -> ResultTable:
        return ResultTable([*self._names(), *DIAGNOSIS_COLUMNS], self.table().rows)


class ComparisonReport(Report, Comparison):
    """`names` holds the entrants that are `a` and `b`."""

    _kind = "comparison"
    names: Mapping[str, str] = MappingProxyType({"a": "a", "b": "b"})

    def lines(self, width: float = math.inf) -> Iterable[str]:
        return [*(f"{side}: {name}" for side, name in self.names.items()), *super().lines(width)]


class RecalibrationReport(Report, Recalibration):
    _kind = "recalibration"


class DecisionReport(Report, DecisionValue):
    _kind = "decision"


class MonitorReport(Result, Monitor):
    def lines(self, width: float = math.inf) -> Iterator[str]:
        shown = self.points[-MOST_POINTS:]
        rule = "scaled " * self.scaled + self.rule
        yield f"{self.entrant}: {rule} by {self.period}, beside {self.reference}"
        yield from (self.headline(), "")
        rows = [vars(each) | {"time": _moment(each.time)} for each in shown]
        yield from table_lines(ResultTable(self.table().columns, rows), width)
        earlier = [f"Showing the latest {len(shown)} of {len(self.points):,} periods."] * (
            len(shown) < len(self.points)
        )
        yield from ("", *earlier, *self.notes) if earlier or self.notes else ()

    def headline(self) -> str:
        if (alarm := self.alarm) is None:
            return "No alarm."
        since = _moment(alarm.since)
        text = f"Alarm: since {since}, its scores have been {alarm.ratio:.1f} times its usual ones."
        if alarm.cause is None:
            return text
        theirs = f"Those of {self.reference} are {alarm.reference_ratio:.1f} times theirs"
        return f"{text} {theirs}, so the {alarm.cause} has changed."


class SensitivityReport(Result, Sensitivity):
    pass


class ForecastScores(Result, ScoreReply):
    pass


class IncentiveReport(Result, Incentive):
    pass


class Records(Result, list[T], Generic[T]):
    """A whole list from the API."""

    def __init__(self, item_type: type[T], items: Iterable[T] = ()) -> None:
        list.__init__(self, items)
        self.item_type = item_type

    def table(self) -> ResultTable:
        return ResultTable.of(self, self.item_type)


def _moment(time: int | datetime) -> str:
    return str(time).removesuffix("+00:00").removesuffix(" 00:00:00")


def _single_values(report: Any) -> dict[str, Any]:
    values = {each.name: getattr(report, each.name) for each in fields(report)}
    if isinstance(report, Diagnostics):
        del values["category"]
        values |= vars(values.pop("corp")) | vars(values.pop("murphy"))
    return {name: value for name, value in values.items() if not isinstance(value, list)}


def _if_empty(values: Sequence[Any], dtype: T) -> T | None:
    return dtype if all(value is None for value in values) else None


def _of_one_type(values: Sequence[Any]) -> list[Any]:
    types = set(map(type, values)) - {type(None)}
    first = next((value for value in values if value), None)
    if len(types) > 1 or dict in types or (isinstance(first, list) and is_dataclass(first[0])):
        return [v if v is None or isinstance(v, str) else as_json(v).decode() for v in values]
    return list(values)
