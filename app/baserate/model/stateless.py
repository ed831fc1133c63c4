"""The bodies and replies of the routes that store nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from baserate.errors import Invalid
from baserate.model.documents import ForecastForm
from baserate.model.fields import FilledListOf, Finite, Flag, Id, ListOf, Number, Score, Strict
from baserate.model.output import ResultTable
from baserate.model.parameters import Bins, BoardRule, RuleName
from baserate.model.requests import AnyOutcome, Categories, LevelList
from baserate.scoring.forecasts import Kind
from baserate.scoring.rules import RULE_OPTIONS, RULES, Options

StrictShare = Annotated[Finite, Field(gt=0, lt=1)]


class Paired(Strict):
    """Forecasts, each with its outcome. Without `levels`, quantiles keep their own."""

    forecasts: FilledListOf[ForecastForm]
    outcomes: ListOf[AnyOutcome]
    categories: Categories | None = None
    ordered: Flag = False
    levels: LevelList | None = None
    interval_level: StrictShare | None = None
    floor: StrictShare | None = None

    @model_validator(mode="after")
    def _pairs_up(self) -> Self:
        if len(self.outcomes) != len(self.forecasts):
            counts = f"{len(self.forecasts)} forecasts and {len(self.outcomes)} outcomes"
            raise ValueError(f"each forecast needs one outcome, and there are {counts}")
        if self.ordered and not self.categories:
            raise ValueError("ordered needs categories, in their order")
        return self

    @property
    def options(self) -> Options:
        return Options(self.floor, self.interval_level)

    def check_options(self, rules: Sequence[str]) -> None:
        """Refuse an option that none of these rules reads, as a board does."""
        for name in RULE_OPTIONS:
            readers = [rule.name for rule in RULES.values() if rule.reads_option(name)]
            if getattr(self, name, None) is not None and not set(readers) & set(rules):
                cause = f"has a meaning only under the rule {' or '.join(readers)}"
                raise Invalid.at(f"/{name}", cause)


class ScoreRequest(Paired):
    rules: Annotated[list[RuleName], Field(min_length=1, max_length=len(RULES), fail_fast=True)]


@dataclass(frozen=True)
class ScoreReply:
    scores: dict[str, list[Score]]
    mean: dict[str, Score]
    floor: float | None

    def table(self) -> ResultTable:
        by_forecast = zip(*self.scores.values(), strict=True)
        return ResultTable.of([dict(zip(self.scores, each, strict=True)) for each in by_forecast])


class IncentiveRequest(Strict):
    rule: RuleName
    belief: Annotated[Finite, Field(ge=0, le=1)]


@dataclass(frozen=True)
class ExpectedLoss:
    report: float
    loss: Score


@dataclass(frozen=True)
class Incentive:
    expected: list[ExpectedLoss]
    best_report: float | None
    strictly_proper: bool

    def table(self) -> ResultTable:
        return ResultTable.of(self.expected, ExpectedLoss)


@dataclass(frozen=True)
class RuleReply:
    """`rankable` says whether a board may rank by it; if not, `note` says why."""

    name: str
    formula: str
    range: str
    forms: str
    kinds: list[Kind]
    strictly_proper: bool
    rankable: bool
    note: str | None


class DiagnosticsRequest(Paired):
    """`weights` and `clusters`, if given, have an entry for each forecast."""

    rule: BoardRule | None = None
    bins: Annotated[Bins, Field(strict=True)] | None = None
    weights: ListOf[Annotated[Number, Field(gt=0)]] | None = None
    clusters: ListOf[Id] | None = None

    @model_validator(mode="after")
    def _one_for_each(self) -> Self:
        for name, given in (("weights", self.weights), ("clusters", self.clusters)):
            if given is not None and len(given) != len(self.forecasts):
                raise ValueError(f"{len(self.forecasts)} forecasts have {len(given)} {name}")
        return self


class RepairRequest(Strict):
    probabilities: ListOf[Annotated[Finite, Field(ge=0, le=1)]]
