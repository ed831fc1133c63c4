"""The calls that read a tournament's boards and reports."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from baserate.client.imports import TOURNAMENTS
from baserate.client.transport import ITEMS_IN_A_PAGE, QueryValues, Transport, segment
from baserate.library.keywords import (
    BoardKeywords,
    PagedKeywords,
    ScopeKeywords,
    as_query,
    models_of,
)
from baserate.library.results import (
    ComparisonReport,
    DecisionReport,
    DiagnosticsReport,
    FrozenLeaderboard,
    GroupLeaderboard,
    Leaderboard,
    Leaderboards,
    MonitorReport,
    RecalibrationReport,
    Records,
    SensitivityReport,
)
from baserate.model.fields import BASE_RATE
from baserate.model.parameters import BoardParameters, Method, Period, RowRange, Scope
from baserate.model.results.board import HistoryRow, StandingsEntry
from baserate.model.results.event_scores import EventScore

T = TypeVar("T")


class BoardCalls:
    """The part of `TournamentClient` that computes. Keywords are the API's parameters."""

    def __init__(self, transport: Transport, id: str) -> None:
        self.id, self._transport, self._path = id, transport, TOURNAMENTS + segment(id)

    @overload
    def leaderboard(self, *, by: None = None, **keywords: Unpack[PagedKeywords]) -> Leaderboard: ...
    @overload
    def leaderboard(self, *, by: str, **keywords: Unpack[PagedKeywords]) -> Leaderboards: ...
    def leaderboard(
        self, *, by: str | None = None, **keywords: Unpack[PagedKeywords]
    ) -> Leaderboard | Leaderboards:
        """Return the board or, with `by`, one for each value of that tag."""
        query = as_query(*models_of(keywords, BoardParameters, RowRange))
        if by is None:
            return self._get(Leaderboard, "/leaderboard", query)
        path = f"{self._path}/leaderboards"
        return Leaderboards(by, self._transport.items(GroupLeaderboard, path, query | {"by": by}))

    def scores(
        self,
        *,
        entrant: str | None = None,
        event: str | None = None,
        **keywords: Unpack[BoardKeywords],
    ) -> Records[EventScore]:
        """List each entrant's score on each event, with what lies behind it."""
        return self._list(EventScore, "/scores", _board(keywords, entrant=entrant, event=event))

    def history(
        self,
        *,
        entrant: str | Sequence[str] = (),
        points: int | None = None,
        **keywords: Unpack[BoardKeywords],
    ) -> Records[HistoryRow]:
        """List scores and ranks as the events resolved."""
        query = _board(keywords, entrant=entrant, points=points)
        return Records(
            HistoryRow, self._transport.items(HistoryRow, f"{self._path}/history", query)
        )

    def sensitivity(self, **keywords: Unpack[BoardKeywords]) -> SensitivityReport:
        """Return each entrant's rank under every rule."""
        return self._get(SensitivityReport, "/sensitivity", _board(keywords))

    def freeze(self, id: str, **keywords: Unpack[BoardKeywords]) -> FrozenLeaderboard:
        """Keep the board as it is now, for good, under this id."""
        return self._post(FrozenLeaderboard, "/standings", _board(keywords, id=id))

    def standings(self, id: str) -> FrozenLeaderboard:
        """Return a frozen board."""
        return self._get(FrozenLeaderboard, "/standings" + segment(id))

    def list_standings(self) -> Records[StandingsEntry]:
        return self._list(StandingsEntry, "/standings")

    def diagnose(
        self, entrant: str, *, bins: int = 10, **keywords: Unpack[ScopeKeywords]
    ) -> DiagnosticsReport:
        """Say whether an entrant lacks information, or only mislabels it."""
        return self._get(
            DiagnosticsReport, "/diagnostics", _scope(keywords, entrant=entrant, bins=bins)
        )

    def compare(
        self, a: str, b: str = BASE_RATE, *, lags: int = 0, **keywords: Unpack[ScopeKeywords]
    ) -> ComparisonReport:
        """Test whether one entrant is really better than another."""
        found = self._get(ComparisonReport, "/comparison", _scope(keywords, a=a, b=b, lags=lags))
        return found._with(names={"a": a, "b": b})

    def monitor(
        self,
        entrant: str,
        *,
        reference: str | None = None,
        period: Period = "day",
        **keywords: Unpack[ScopeKeywords],
    ) -> MonitorReport:
        """Say whether an entrant has got worse than its own past, and give its scores over time."""
        return self._get(
            MonitorReport,
            "/monitor",
            _scope(keywords, entrant=entrant, reference=reference, period=period),
        )

    def recalibrate(
        self,
        entrant: str,
        *,
        probabilities: ArrayLike | None = None,
        method: Method | None = None,
        folds: int = 10,
        **keywords: Unpack[ScopeKeywords],
    ) -> RecalibrationReport:
        """Measure what relabelling would gain, and put any new `probabilities` through the map."""
        query = _scope(keywords, entrant=entrant, method=method, folds=folds)
        if probabilities is None:
            return self._get(RecalibrationReport, "/recalibration", query)
        body = {"probabilities": np.ravel(probabilities)}
        return self._post(RecalibrationReport, "/recalibration", body, query)

    def decision_value(
        self, entrant: str, *, cost: float, loss: float, **keywords: Unpack[ScopeKeywords]
    ) -> DecisionReport:
        """Price the forecasts for someone who can pay `cost` to avoid `loss`."""
        query = _scope(keywords, entrant=entrant, cost=cost, loss=loss)
        return self._get(DecisionReport, "/decision-value", query)

    def _get(self, result: type[T], path: str, query: QueryValues | None = None) -> T:
        return self._transport.get(result, self._path + path, query)

    def _post(
        self, result: type[T], path: str, body: object, query: QueryValues | None = None
    ) -> T:
        return self._transport.call(result, "POST", self._path + path, body, query)

    def _list(self, item: type[T], path: str, query: QueryValues | None = None) -> Records[T]:
        paged = {**(query or {}), "limit": ITEMS_IN_A_PAGE}
        return Records(item, self._transport.items(item, self._path + path, paged))


def _board(keywords: Mapping[str, Any], **more: object) -> dict[str, Any]:
    return as_query(*models_of(keywords, BoardParameters)) | more


def _scope(keywords: Mapping[str, Any], **more: object) -> dict[str, Any]:
    return as_query(*models_of(keywords, Scope)) | more
