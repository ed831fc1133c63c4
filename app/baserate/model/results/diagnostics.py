"""The diagnostics of a record, as they are reported."""

from dataclasses import dataclass, field
from typing import Literal

from baserate.model.fields import Score
from baserate.model.output import ResultTable
from baserate.scoring.forecasts import Kind

Diagnosis = Literal["too_few", "uninformed", "informed", "mislabelled", "misleading"]


@dataclass(frozen=True)
class CorpTerms:
    """`score = mcb − dsc + unc` under `rule`: miscalibration, discrimination and uncertainty.

    The noise levels are the 95th percentiles, over `resamples` redraws of the outcomes, of the
    `mcb` of true forecasts and the `dsc` of unrelated ones.
    """

    rule: str | None = None
    score: Score = None
    mcb: Score = None
    dsc: Score = None
    unc: Score = None
    mcb_noise: Score = None
    dsc_noise: Score = None
    resamples: int = 0


@dataclass(frozen=True)
class MurphyTerms:
    """Brier score = reliability − resolution + uncertainty + the remainder that binning leaves."""

    reliability: Score = None
    resolution: Score = None
    uncertainty: Score = None
    remainder: Score = None


@dataclass(frozen=True)
class Bin:
    """The forecasts from `lower` up to but not including `upper`. The last bin includes 1."""

    lower: float
    upper: float
    count: int
    forecast: Score
    frequency: Score


@dataclass(frozen=True)
class ReliabilityPoint:
    """The isotonic frequency at a forecast. True forecasts keep it from `low` to `high` 90% of
    the time, at each point taken alone."""

    forecast: float
    frequency: float
    low: float
    high: float


@dataclass(frozen=True)
class RocPoint:
    """The rates of acting on forecasts of `threshold` or more. Null means never acting."""

    threshold: Score
    false_alarm_rate: float
    hit_rate: float


@dataclass(frozen=True)
class Coverage:
    """The shares of outcomes at or below, and strictly below, the quantile at `level`."""

    level: float
    coverage: float
    below: float


@dataclass(frozen=True)
class IntervalCoverage:
    """The share of outcomes in the central interval of `level`, ends included; its mean width."""

    level: float
    coverage: float
    width: Score


@dataclass(frozen=True)
class PitBin:
    """The share of outcomes that fell between these two levels of their own forecast."""

    lower: float
    upper: float
    share: float


@dataclass(frozen=True)
class Diagnostics:
    """Why a record scores what it does. What does not apply to its `kind` is null or empty.

    `observations` counts a cluster once. Categorical events have the same report for each
    `category` against the rest in `categories`, and the sums of those terms at the top.
    """

    n: int
    observations: int
    kind: Kind | None = None
    category: str | None = None
    mean: Score = None
    base_rate: Score = None
    diagnosis: Diagnosis | None = None
    advice: str = ""
    corp: CorpTerms = CorpTerms()
    murphy: MurphyTerms = MurphyTerms()
    auc: Score = None
    sharpness: Score = None
    accuracy: Score = None
    mean_forecast: Score = None
    monotone: bool | None = None
    bias: Score = None
    deciles: list[float] = field(default_factory=list)
    bins: list[Bin] = field(default_factory=list)
    reliability_curve: list[ReliabilityPoint] = field(default_factory=list)
    roc: list[RocPoint] = field(default_factory=list)
    coverage: list[Coverage] = field(default_factory=list)
    intervals: list[IntervalCoverage] = field(default_factory=list)
    pit: list[PitBin] = field(default_factory=list)
    categories: list["Diagnostics"] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def table(self) -> ResultTable:
        if self.kind == "numeric":
            return ResultTable.of(self.coverage, Coverage)
        bins = [{"category": c.category, **vars(row)} for c in self.categories for row in c.bins]
        return ResultTable.of(bins) if bins else ResultTable.of(self.bins, Bin)


BINARY = "(binary events)"
OTHERS = "(other categories)"
