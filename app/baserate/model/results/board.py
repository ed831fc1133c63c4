"""A leaderboard, as every interface shows it."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from datetime import datetime
from typing import Any, Literal, NotRequired, Self

from pydantic import with_config
from typing_extensions import TypedDict

from baserate.model.fields import BASE_RATE, Score
from baserate.model.output import ResultTable
from baserate.model.parameters import RankingName, Timing

Verdict = Literal["better", "worse", "undecided", "too_few"]


@with_config(extra="allow")
class Row(TypedDict):
    """The fields from `mcb` to `accuracy` are on binary boards, and the next six on `wis` ones.

    Only standings that were frozen before 0.3.0 lack `backdated` and `proven`. Boards of series
    have the fields from `mae` on, and one such as `coverage_80` for each central interval.
    """

    entrant: str
    name: str | None
    benchmark: bool
    rank: int | None
    entrant_rank: int | None
    rank_low: int | None
    rank_high: int | None
    score: Score
    mean: Score
    answered: int
    participation: float
    infinite: int
    skill: Score
    difference: Score
    difference_se: Score
    difference_low: Score
    difference_high: Score
    verdict: Verdict
    mcb: NotRequired[Score]
    dsc: NotRequired[Score]
    unc: NotRequired[Score]
    auc: NotRequired[Score]
    sharpness: NotRequired[Score]
    accuracy: NotRequired[Score]
    dispersion: NotRequired[Score]
    overprediction: NotRequired[Score]
    underprediction: NotRequired[Score]
    coverage_50: NotRequired[Score]
    coverage_90: NotRequired[Score]
    coverage_95: NotRequired[Score]
    note: str | None
    proven: NotRequired[bool]
    backdated: NotRequired[int]
    mae: NotRequired[Score]
    rmse: NotRequired[Score]
    bias: NotRequired[Score]
    wape: NotRequired[Score]
    smape: NotRequired[Score]
    win_rate: NotRequired[Score]


class LeftOut(TypedDict):
    annulled: int
    other_kind: int
    unforecast: int


class SeriesCounts(TypedDict):
    """The series and the origins on a board, and the series that lack a usable past at an origin.

    Those are `left_out` there, or else `scaled_in_hindsight`.
    """

    count: int
    origins: int
    left_out: int
    scaled_in_hindsight: int


@dataclass(frozen=True)
class Board:
    """`total` counts the rows of the whole board, of which `rows` may be one page."""

    tournament: str
    revision: int
    rule: str
    ranking: RankingName
    timing: Timing
    reference: str
    floor: float | None
    interval_level: float | None
    transform: str | None
    events: int
    left_out: LeftOut
    total: int
    rows: list[Row]
    notes: list[str]
    _: KW_ONLY
    scaled: bool = False
    window: int | None = None
    series: SeriesCounts | None = None

    def page(self, offset: int, limit: int | None) -> Self:
        """Return some of the rows, and `base-rate` wherever it ranks."""
        end = len(self.rows) if limit is None else offset + limit
        rows = [
            row
            for at, row in enumerate(self.rows)
            if offset <= at < end or row["entrant"] == BASE_RATE
        ]
        return replace(self, rows=rows)

    def table(self) -> ResultTable:
        return ResultTable.of(self.rows)


@dataclass(frozen=True)
class GroupBoard(Board):
    """The board of the events that have one value of a tag."""

    group: str


def groups_table(boards: Iterable[GroupBoard]) -> ResultTable:
    return ResultTable.of([{"group": each.group, **row} for each in boards for row in each.rows])


@dataclass(frozen=True)
class HistoryRow:
    at: datetime
    entrant: str
    score: Score
    rank: int | None


@dataclass(frozen=True)
class RuleRanks:
    entrant: str
    ranks: dict[str, int | None]


@dataclass(frozen=True)
class Sensitivity:
    rules: list[str]
    rows: list[RuleRanks]

    def table(self) -> ResultTable:
        rows = [{"entrant": row.entrant, **row.ranks} for row in self.rows]
        return ResultTable(["entrant", *self.rules], rows)


@dataclass(frozen=True)
class StandingsEntry:
    id: str
    created_at: datetime


@dataclass(frozen=True)
class Standings(StandingsEntry, Board):
    """A board as it was when `author` froze it."""

    author: str
    parameters: dict[str, Any]
