"""The calls on a service as a whole."""

import os
from collections.abc import Sequence
from typing import IO, Any, Self

from numpy.typing import ArrayLike

from baserate.client.address import Address
from baserate.client.imports import TOURNAMENTS
from baserate.client.items import Item
from baserate.client.tournament import TournamentClient
from baserate.client.transport import ITEMS_IN_A_PAGE, Progress, Transport, no_progress
from baserate.library.keywords import models_of, python_wording
from baserate.library.results import DiagnosticsReport, ForecastScores, IncentiveReport, Records
from baserate.library.sources import read_source
from baserate.model.replies import TournamentReply
from baserate.model.stateless import RuleReply


class Client:
    """A running service. It may be shared by threads, and used in a `with` block.

    `url` and `token` default to BASERATE_URL and BASERATE_TOKEN. A request waits `timeout` seconds
    for its reply. If the service is busy or the connection fails, it is sent up to `retries` more
    times, and a write is still carried out only once.
    """

    @python_wording()
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 1800,
        retries: int = 3,
        progress: Progress = no_progress,
    ) -> None:
        given = {
            "url": url or os.environ.get("BASERATE_URL") or None,
            "token": os.environ.get("BASERATE_TOKEN") if token is None else token,
        }
        (address,) = models_of(given, Address)
        self._transport = Transport(address, timeout, retries, progress)

    def tournament(self, id: str) -> TournamentClient:
        """Return the calls on one tournament. This sends no request."""
        return TournamentClient(self._transport, id)

    def tournaments(self) -> Records[TournamentReply]:
        """List the public tournaments, and those that the token opens."""
        found = self._transport.items(TournamentReply, TOURNAMENTS, {"limit": ITEMS_IN_A_PAGE})
        return Records(TournamentReply, found)

    def create_tournament(self, id: str, **settings: Any) -> TournamentClient:
        """The settings are `title`, `public`, `rule`, `ranking`, `timing` and `reference`."""
        self._transport.call(TournamentReply, "POST", TOURNAMENTS, {"id": id, **settings})
        return self.tournament(id)

    def restore(
        self, file: str | os.PathLike[str] | IO[bytes], id: str | None = None
    ) -> TournamentClient:
        """Load an export as a new tournament, under `id` or else the one that it had."""
        data, path = read_source(file), f"{TOURNAMENTS}/restore"
        return self.tournament(
            self._transport.call(TournamentReply, "POST", path, data, {"id": id})["id"]
        )

    def rules(self) -> Records[RuleReply]:
        return Records(RuleReply, self._transport.items(RuleReply, "/v1/rules", {}))

    def score(
        self, forecasts: Sequence[Item], outcomes: ArrayLike, rules: Sequence[str], **fields: Any
    ) -> ForecastScores:
        """Score the API's forecasts against their outcomes on the service, storing nothing."""
        body = {"forecasts": forecasts, "outcomes": outcomes, "rules": rules, **fields}
        return self._transport.call(ForecastScores, "POST", "/v1/score", body)

    def diagnose(
        self, forecasts: Sequence[Item], outcomes: ArrayLike, **fields: Any
    ) -> DiagnosticsReport:
        """Diagnose the API's forecasts on the service, storing nothing."""
        body = {"forecasts": forecasts, "outcomes": outcomes, **fields}
        return self._transport.call(DiagnosticsReport, "POST", "/v1/diagnostics", body)

    def incentive(self, rule: str, belief: float) -> IncentiveReport:
        """Return the expected loss of each report, for someone with this belief."""
        body = {"rule": rule, "belief": belief}
        return self._transport.call(IncentiveReport, "POST", "/v1/incentive", body)

    def close(self) -> None:
        self._transport.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
