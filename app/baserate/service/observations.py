"""Recording the values of series, which resolve their events, and reading them back."""

from collections.abc import Iterator

import numpy as np

from baserate.errors import Cause, Invalid
from baserate.intake.series import is_numbered, time_of
from baserate.model.batch import Batch, Upload
from baserate.model.event_table import Events
from baserate.model.grid import Grid
from baserate.model.import_options import ImportOptions
from baserate.model.replies import ObservationReply, ObservationsReceipt, Page, Paging, page_of
from baserate.model.requests import NewObservation, Posted, no_series
from baserate.model.resolutions import PendingResolutions
from baserate.model.series import Observations, PendingObservations, StatedSeries
from baserate.model.times import to_datetime
from baserate.service.imports import store_upload
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.service.runtime.queue import PassOver
from baserate.store import observations, series
from baserate.store.database import Connection, now

# Observations in a row are read about this many times as fast as rows of their own.
OBSERVATIONS_IN_A_ROW = 500


def record(service: Service, access: Access, body: Posted[NewObservation]) -> ObservationsReceipt:
    def work(write: writes.Write) -> ObservationsReceipt:
        held = series.find(write.connection, write.key, list({item.series for item in body.items}))
        at, present = {id: place for place, id in enumerate(held)}, now(write.connection)
        rows, locations, reasons = [], [], dict[str | None, int]()
        for item, location in zip(body.items, body.locations, strict=True):
            try:
                if item.series not in held:
                    raise Invalid.at(f"{location}/series", no_series(item.series))
                time = time_of(held[item.series], item.time, f"{location}/time")
                if time > present and not is_numbered(held[item.series]):
                    when = held[item.series].grid.text(time)
                    text = f"{when} is in the future, so the series {item.series!r} has no value"
                    raise Invalid.at(f"{location}/time", Cause("bad_time", text))
            except Invalid as error:
                body.problems.include(error)
                continue
            rows.append(
                (at[item.series], time, item.value, reasons.setdefault(item.reason, len(reasons)))
            )
            locations.append(location)
        if not rows:
            return {**write.receipt(0, 0, body.problems), "resolutions": 0}
        of, times, values, reason = map(np.array, zip(*rows, strict=True))
        asked = PendingObservations(of, times, values, reason, list(reasons), locations.__getitem__)
        stated = StatedSeries(list(held.values()), lambda place: "", asked, None)
        upload = Upload(
            Events(),
            lambda row: "",
            Batch.empty(),
            PendingResolutions.empty(),
            body.problems,
            series=stated,
        )
        done = store_upload(write, upload, ImportOptions(), held)
        receipt = write.receipt(done["observations"], done["unchanged"], body.problems)
        return {**receipt, "resolutions": done["resolutions"]}

    return writes.write(service, access, work)


def page(
    service: Service, access: Access, paging: Paging, only: str | None = None
) -> Page[ObservationReply]:
    """List every version of every value, in order of arrival."""
    key, (start, place) = access.tournament.key, paging.position(0, -1)

    def read(pass_over: PassOver) -> Page[ObservationReply]:
        with service.database.read() as connection:
            wanted = None if only is None else series.find(connection, key, [only]).get(only)
            if only is not None and wanted is None:
                raise Invalid.at("series", no_series(only))
            keyed: list[tuple[object, ObservationReply]] = []
            for row, held, signature in observations.walk(connection, key, start):
                shown = np.arange(len(held)) > (place if row == start else -1)
                places = np.flatnonzero(shown & (held.series == wanted.key) if wanted else shown)
                pass_over((len(held) - len(places)) // OBSERVATIONS_IN_A_ROW + (not len(places)))
                places = places[: paging.limit + 1 - len(keyed)]
                cursors = (f"{row}.{at}" for at in places.tolist())
                keyed += zip(
                    cursors, _replies(connection, key, held[places], *signature), strict=True
                )
                if len(keyed) > paging.limit:
                    break
        return page_of(keyed, paging.limit)

    return service.queue.if_long(read)


def _replies(
    connection: Connection, tournament: int, held: Observations, author: str, reason: str | None
) -> Iterator[ObservationReply]:
    catalogue = series.by_key(connection, tournament, np.unique(held.series).tolist())
    columns = (
        held.series,
        catalogue.on_grids(Grid.times, held.series, held.position),
        held.value,
        held.received_at,
    )
    for key, time, value, received_at in zip(*(each.tolist() for each in columns), strict=True):
        yield {
            "series": catalogue[key].id,
            "time": catalogue[key].grid.show(time),
            "value": value,
            "received_at": to_datetime(received_at),
            "author": author,
            "reason": reason,
        }
