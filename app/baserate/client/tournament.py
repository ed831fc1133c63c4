"""The calls on one tournament."""

import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import IO, Any, Literal, NotRequired, TypeVar, Unpack

from pydantic import BaseModel

from baserate.client import imports
from baserate.client.boards import BoardCalls
from baserate.client.items import (
    Item,
    Items,
    ItemSource,
    events_in,
    forecasts_in,
    is_items,
    json_items,
    observations_in,
    resolutions_in,
    with_defaults,
)
from baserate.client.transport import segment
from baserate.errors import BaserateError, Invalid
from baserate.library.keywords import (
    Conditions,
    HubKeywords,
    ReadKeywords,
    as_keyword,
    as_query,
    models_of,
    python_wording,
)
from baserate.library.results import Records
from baserate.library.sources import Frame, Source, read_source
from baserate.model.events import Event, Status
from baserate.model.hub_options import HubOptions
from baserate.model.import_options import ImportOptions
from baserate.model.parameters import EventFilters
from baserate.model.replies import (
    EntrantReply,
    EventReply,
    ForecastReply,
    ImportReceipt,
    NewEntrantReply,
    NewTokenReply,
    ObservationReply,
    Receipt,
    ResolutionReply,
    SeriesReply,
    TokenReply,
    TournamentReply,
)
from baserate.model.requests import NewObservation, NewResolution, Submission
from baserate.scoring.forecasts import Kind


class NotedReceipt(Receipt):
    """`notes` says how a table was read, or what to know of new events.

    `resolutions` counts the events that observations resolved.
    """

    notes: NotRequired[list[str]]
    resolutions: NotRequired[int]


R = TypeVar("R", NotedReceipt, ImportReceipt)


class TournamentClient(BoardCalls):
    """One tournament of a service. `Client.tournament` makes it."""

    def settings(self) -> TournamentReply:
        return self._get(TournamentReply, "")

    def update(self, **settings: Any) -> TournamentReply:
        """Change `title`, `public`, `rule`, `ranking`, `timing`, `reference` or `scaled`."""
        return self._transport.call(TournamentReply, "PATCH", self._path, settings)

    def delete(self) -> None:
        """Delete the tournament with all that it holds, for good. Only the admin may."""
        self._transport.delete(self._path)

    def add_entrant(self, id: str, name: str | None = None) -> NewEntrantReply:
        """The result holds the entrant's token, which is shown only this once."""
        new = self._post(NewEntrantReply, "/entrants", {"id": id, "name": name})
        if new["token"] is None:  # The first reply was lost, and a replay holds no secret.
            self.revoke_token(new["token_id"])
            token = self.add_token("entrant", id)
            new["token"], new["token_id"] = token["token"], token["id"]
        return new

    def entrants(self) -> Records[EntrantReply]:
        return self._list(EntrantReply, "/entrants")

    def entrant(self, id: str) -> EntrantReply:
        return self._get(EntrantReply, "/entrants" + segment(id))

    def rename_entrant(self, id: str, name: str | None) -> EntrantReply:
        path = f"{self._path}/entrants{segment(id)}"
        return self._transport.call(EntrantReply, "PATCH", path, {"name": name})

    def delete_entrant(self, id: str) -> None:
        self._transport.delete(f"{self._path}/entrants{segment(id)}")

    def add_token(
        self, role: Literal["organiser", "entrant", "reader"], entrant: str | None = None
    ) -> NewTokenReply:
        """The result holds the secret, which is shown only this once."""
        new = self._post(NewTokenReply, "/tokens", {"role": role, "entrant": entrant})
        if new["token"] is None:
            self.revoke_token(new["id"])
            return self.add_token(role, entrant)
        return new

    def tokens(self) -> Records[TokenReply]:
        return self._list(TokenReply, "/tokens")

    def token(self, id: str) -> TokenReply:
        return self._get(TokenReply, "/tokens" + segment(id))

    def revoke_token(self, id: str) -> None:
        self._transport.delete(f"{self._path}/tokens{segment(id)}")

    def add_events(
        self,
        events: Item | Sequence[Item] | Frame,
        *,
        on_error: Literal["refuse", "skip"] = "refuse",
    ) -> NotedReceipt:
        """Create events from the API's items, or from a frame with a column for each field."""
        items = with_defaults(events) if is_items(events) else events_in(events)
        return self._post_items("/events", items, on_error)

    def events(
        self,
        *,
        status: Status | Literal["open"] | None = None,
        kind: Kind | None = None,
        tag: Conditions = (),
    ) -> Records[EventReply]:
        query = as_query(*models_of({"kind": kind, "tag": tag}, EventFilters))
        return self._list(EventReply, "/events", query | {"status": status})

    def event(self, id: str) -> EventReply:
        return self._get(EventReply, "/events" + segment(id))

    def update_event(self, id: str, **fields: Any) -> EventReply:
        """Change the fields that are given. None clears one."""
        return self._transport.call(
            EventReply, "PATCH", f"{self._path}/events{segment(id)}", fields
        )

    def delete_event(self, id: str) -> None:
        self._transport.delete(f"{self._path}/events{segment(id)}")

    def add_series(
        self,
        series: Item | Sequence[Item] | Frame,
        *,
        on_error: Literal["refuse", "skip"] = "refuse",
    ) -> NotedReceipt:
        """Create series from the API's items, or from a frame with a column for each field."""
        items = with_defaults(series) if is_items(series) else events_in(series)
        return self._post_items("/series", items, on_error)

    def list_series(self) -> Records[SeriesReply]:
        return self._list(SeriesReply, "/series")

    def series(self, id: str) -> SeriesReply:
        return self._get(SeriesReply, "/series" + segment(id))

    def update_series(self, id: str, **fields: Any) -> SeriesReply:
        """Change the fields that are given. None clears one."""
        return self._transport.call(
            SeriesReply, "PATCH", f"{self._path}/series{segment(id)}", fields
        )

    @python_wording()
    def observe(self, values: ItemSource | None = None, /, **keywords: Any) -> NotedReceipt:
        """Record the values of series, all or nothing. They resolve the events of their times.

        Give one as keywords: `observe(series="sales", time="2027-01-31", value=120)`. Or give the
        API's items, and `reason` fills in those that lack it. Or give a frame or a file, and the
        keywords name its columns.
        """
        return self._send(
            "/observations", values, keywords, "reason", NewObservation, observations_in
        )

    def observations(self, *, series: str | None = None) -> Records[ObservationReply]:
        """List every value, corrected ones included."""
        return self._list(ObservationReply, "/observations", {"series": series})

    def submit(self, forecasts: ItemSource | None = None, /, **keywords: Any) -> NotedReceipt:
        """Forecast open events or series, all or nothing. The service's clock stamps the forecasts.

        Give one forecast as keywords: `submit(event="rain", probability=0.7)`. Or give the API's
        items, and `entrant` fills in those that lack it. Or give a frame or a file, and the
        keywords name its columns.
        """
        return self._send("/forecasts", forecasts, keywords, "entrant", Submission, forecasts_in)

    def forecasts(
        self, *, entrant: str | None = None, event: str | None = None
    ) -> Records[ForecastReply]:
        """List every forecast that the token may see, revisions included."""
        return self._list(ForecastReply, "/forecasts", {"entrant": entrant, "event": event})

    def resolve(self, outcomes: ItemSource | None = None, /, **keywords: Any) -> NotedReceipt:
        """Resolve, correct, annul or reopen events, all or nothing.

        Give one as keywords: `resolve(event="rain", outcome=True)`. Or give the API's items, and
        `reason` fills in those that lack it. Or give a frame or a file, and the keywords name its
        columns.
        """
        return self._send(
            "/resolutions", outcomes, keywords, "reason", NewResolution, resolutions_in
        )

    def resolutions(self, *, event: str | None = None) -> Records[ResolutionReply]:
        return self._list(ResolutionReply, "/resolutions", {"event": event})

    @python_wording()
    def import_table(self, data: Source, **keywords: Unpack[ReadKeywords]) -> ImportReceipt:
        """Store a frame's or a file's entrants, events, forecasts and outcomes, all or nothing.

        With the admin's token, a missing tournament is created.
        """
        (options,) = models_of(keywords, ImportOptions)
        return _worded(imports.import_source(self._transport, self.id, data, options))

    @python_wording()
    def import_hub(
        self, folder: str | PathLike[str], **keywords: Unpack[HubKeywords]
    ) -> ImportReceipt:
        """Store one output type of a hubverse folder, with its truth, as `import_table` would."""
        (options,) = models_of(keywords, HubOptions)
        return _worded(imports.import_hub(self._transport, self.id, Path(folder), options))

    def export(self, file: str | PathLike[str] | IO[bytes]) -> None:
        """Write the whole tournament, less its tokens, as one file that `Client.restore` loads."""
        if not isinstance(file, str | PathLike):
            return self._transport.download(f"{self._path}/export", file)
        if (path := Path(file)).exists() and not path.is_file():
            with path.open("wb") as device:
                return self.export(device)
        if not path.parent.is_dir():
            raise Invalid(f"there is no folder {path.parent}")
        # An export that breaks off must not replace an earlier one.
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".export-") as folder:
            with (draft := Path(folder) / "draft").open("wb") as opened:
                self.export(opened)
            draft.replace(path)

    @python_wording()
    def _send(
        self,
        path: str,
        source: Any,
        keywords: dict[str, Any],
        shared: str,
        model: type[BaseModel],
        read_table: Callable[..., Items],
    ) -> NotedReceipt:
        """Post items or a table. `shared` is the field that a keyword may give to every item."""
        on_error = keywords.get("on_error", "refuse")
        others = {name: value for name, value in keywords.items() if name != "on_error"}
        if source is None:
            return self._post_items(path, with_defaults(others), on_error)
        default = others.pop(shared, None)
        if shared == "entrant":
            default = others.pop("as_entrant", default)
        if is_items(source):
            models_of(others)
        else:
            (options,) = models_of(keywords, ImportOptions)
            table = read_source(source, options)
            if others or (source := json_items(table, model.model_fields)) is None:
                return self._post_items(
                    path, read_table(table, options, cache(self._known)), on_error
                )
        return self._post_items(path, with_defaults(source, **{shared: default}), on_error)

    def _known(self) -> list[Event]:
        """Return as much of the tournament's events as reading a table needs."""
        return [
            Event(
                each["id"],
                each["kind"],
                categories=tuple(each["categories"] or ()),
                ordered=each["ordered"],
                levels=tuple(each["levels"] or ()),
                tags=each["tags"],
            )
            for each in self.events()
        ]

    def _post_items(self, path: str, items: Items, on_error: str) -> NotedReceipt:
        try:
            receipt = self._post(NotedReceipt, path, items.body, {"on_error": on_error})
        except BaserateError as error:
            raise error.worded(as_keyword, items.relocated) from None
        skipped = [problem.worded(as_keyword, items.relocated) for problem in receipt["skipped"]]
        receipt["skipped"] = items.skipped + skipped
        if items.notes:
            receipt["notes"] = items.notes
        return _worded(receipt)


def _worded(receipt: R) -> R:
    receipt["skipped"] = [problem.worded(as_keyword) for problem in receipt["skipped"]]
    return receipt
