"""A comparison, a recalibration and a decision value, as they are reported."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from baserate.model.fields import Score
from baserate.model.output import ResultTable
from baserate.model.parameters import Method, Period

Side = Literal["a", "b"]


@dataclass(frozen=True)
class MurphyPoint:
    threshold: float
    a: float
    b: float


Winner = Literal["a", "b", "undecided", "too_few"]


@dataclass(frozen=True)
class Comparison:
    """`difference` is `mean_a − mean_b`, so below 0 favours a. `low` to `high` is its 95% interval.

    A `proven` verdict holds however often it has been looked at.
    `dominates` describes these events only, and is no test.
    """

    rule: str
    n: int
    observations: int
    lags: int
    mean_a: Score = None
    mean_b: Score = None
    difference: Score = None
    se: Score = None
    low: Score = None
    high: Score = None
    p_value: Score = None
    verdict: Winner = "too_few"
    proven: bool = False
    dominates: Side | None = None
    murphy_diagram: list[MurphyPoint] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def table(self) -> ResultTable:
        return ResultTable.of(self.murphy_diagram, MurphyPoint)


Advice = Literal["apply", "leave", "undecided"]


@dataclass(frozen=True)
class MapPoint:
    forecast: float
    repaired: float


@dataclass(frozen=True)
class Recalibration:
    """`gain` is `before − after`, with its 95% interval. `after` is cross-fitted over `folds`.

    `map` is fitted to the whole record; a logistic one also has its `intercept` and `slope` in
    log odds. `probabilities` are those that were sent to be repaired, after the map.
    """

    rule: str
    method: Method
    n: int
    observations: int
    folds: int
    before: Score = None
    after: Score = None
    gain: Score = None
    gain_low: Score = None
    gain_high: Score = None
    advice: Advice = "undecided"
    map: list[MapPoint] = field(default_factory=list)
    intercept: Score = None
    slope: Score = None
    probabilities: list[float] | None = None
    notes: list[str] = field(default_factory=list)

    def table(self) -> ResultTable:
        return ResultTable.of(self.map, MapPoint)


@dataclass(frozen=True)
class ValuePoint:
    """The value to someone whose cost is `threshold` times their loss."""

    threshold: float
    value: Score


@dataclass(frozen=True)
class DecisionValue:
    """Mean expenses per event of acting whenever p > `threshold`, which is cost/loss.

    `value` is the share of the way from the base rate's expense to that of perfect foresight:
    1 is perfect, 0 is worthless, and below 0 the forecasts do harm.
    """

    n: int
    threshold: float
    base_rate: Score = None
    expense: Score = None
    base_rate_expense: Score = None
    perfect_expense: Score = None
    value: Score = None
    curve: list[ValuePoint] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def table(self) -> ResultTable:
        return ResultTable.of(self.curve, ValuePoint)


@dataclass(frozen=True)
class MonitorPoint:
    """One period's mean scores, over the `n` events that the entrant answered in it."""

    time: int | datetime
    n: int
    score: Score
    reference_score: Score
    coverage: Score


@dataclass(frozen=True)
class Alarm:
    """The entrant's scores have been `ratio` times its usual ones `since` this period.

    If the reference's have risen too, the `cause` is the world, and otherwise the model. It is null
    where the reference has no scores to tell by.
    """

    since: int | datetime
    ratio: Score
    reference_ratio: Score
    reference_too: bool | None
    cause: Literal["model", "world"] | None


@dataclass(frozen=True)
class Monitor:
    """An entrant's scores over time. `coverage` is that of the central interval of `level`."""

    entrant: str
    rule: str
    scaled: bool
    reference: str
    period: Period
    level: float | None
    alarm: Alarm | None
    points: list[MonitorPoint]
    notes: list[str]

    def table(self) -> ResultTable:
        return ResultTable.of(self.points, MonitorPoint)
