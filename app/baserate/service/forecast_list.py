"""Reading forecasts back, as far as the caller may see them."""

from collections.abc import Iterator
from itertools import groupby
from typing import cast

import numpy as np

from baserate.errors import Invalid
from baserate.model.documents import posted_document
from baserate.model.events import Event
from baserate.model.replies import ForecastReply, Page, Paging, take_page
from baserate.model.requests import no_entrant
from baserate.model.times import optional_datetime, present, to_datetime
from baserate.scoring.arrays import Bools
from baserate.scoring.forecasts import Form
from baserate.service.events import ROWS_IN_A_BLOCK
from baserate.service.resolutions import event_filter
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.service.runtime.queue import PassOver
from baserate.store import blocks, entrants, events, walks
from baserate.store.database import Connection
from baserate.store.walks import Bundles

EVENTS_AT_ONCE = 1000
# Forecasts in a bundle are read about this many times as fast as rows of their own.
FORECASTS_IN_A_ROW = 500


def page(
    service: Service,
    access: Access,
    paging: Paging,
    entrant: str | None = None,
    event: str | None = None,
) -> Page[ForecastReply]:
    """List the forecasts that the caller may see, by event and then in order of arrival."""
    key = access.tournament.key

    def read(pass_over: PassOver) -> Page[ForecastReply]:
        with service.database.read() as connection:
            visible = _visible(connection, access, paging, entrant, event, pass_over)
            found = take_page(visible, paging.limit)
            rows = found["items"]
            on = events.by_key(connection, key, list({int(b.history.event[at]) for b, at in rows}))
            by = entrants.ids_of(
                connection, key, list({int(b.history.entrant[at]) for b, at in rows})
            )
        labels = {key: each.labels for key, each in on.items()}
        items = [_reply(some, row, on, labels, by) for some, row in rows]
        return {"items": items, "next": found["next"]}

    return service.queue.if_long(read)


def _visible(
    connection: Connection,
    access: Access,
    paging: Paging,
    entrant: str | None,
    event: str | None,
    pass_over: PassOver,
) -> Iterator[tuple[str, tuple[Bundles, int], int]]:
    """Yield each forecast's cursor, where it is, and its count of numbers."""
    key = access.tournament.key
    named = entrants.find(connection, key, [name for name in (entrant, access.entrant) if name])
    if entrant is not None and entrant not in named:
        raise Invalid.at("entrant", no_entrant(entrant))
    wanted = named[entrant].key if entrant else None
    # Of a secret event, the caller sees only its own forecasts.
    own = named[access.entrant].key if access.entrant in named else None
    own = own if wanted in (None, own) else None
    first_event, first_bundle, last_place = paging.position(0, 0, -1)
    low, high = first_event, blocks.LAST_KEY
    if event is not None:
        high = event_filter(connection, key, event).key
        low = max(low, high)

    def of_rows(first: int, last: int) -> Iterator[tuple[Bundles, Bools | bool]]:
        for begin, end, secret in (
            [(first, last, False)] if access.organises else _runs(connection, key, first, last, own)
        ):
            pass_over(1)
            author, start = own if secret else wanted, max((begin, 0), (first_event, first_bundle))
            for some in walks.of_rows(connection, key, start, end, author):
                yield some, author is None or some.history.entrant == author

    def of_block(block: int) -> Iterator[tuple[Bundles, Bools | bool]]:
        pass_over(ROWS_IN_A_BLOCK)
        held = blocks.load(connection, key, [block])
        secret = held["key"][(held.secret_until > present()) & (not access.organises)]
        if (all_secret := len(secret) == len(held)) and own is None:
            return
        for some in walks.of_block(connection, key, block, own if all_secret else wanted):
            by = some.history.entrant
            yield (
                some,
                (~np.isin(some.history.event, secret) | (by == own))
                & (wanted is None or by == wanted),
            )

    for first, last, block in blocks.stretches(connection, key, low, high):
        for some, allowed in of_rows(first, last) if block is None else of_block(block):
            on = some.history.event
            later = (some.key > first_bundle) | (
                (some.key == first_bundle) & (some.place > last_place)
            )
            rows = np.flatnonzero(
                allowed & (on >= first) & (on <= last) & ((on > first_event) | later)
            )
            unused = np.count_nonzero(some.place == 0) - len(np.unique(some.key[rows]))
            pass_over(int(unused) + (len(on) - len(rows)) // FORECASTS_IN_A_ROW)
            some = some.only(rows[: paging.limit + 1])
            cursors = (each.tolist() for each in (some.history.event, some.key, some.place))
            widths = some.history.forecasts.width.tolist()
            for row, (at, bundle, place) in enumerate(zip(*cursors, strict=True)):
                yield f"{at}.{bundle}.{place}", (some, row), widths[row]


def _runs(
    connection: Connection, tournament: int, low: int, high: int, own: int | None
) -> Iterator[tuple[int, int, bool]]:
    """Yield the first and last keys of runs of events, and whether a run's forecasts are secret."""
    now = present()
    while found := events.secrecy(
        connection, tournament, low, high, EVENTS_AT_ONCE, now, skip_secret=own is None
    ):
        for (_, secret), run in groupby(
            enumerate(found), lambda each: (each[1][0] - each[0], each[1][1])
        ):
            keys = [key for _, (key, _) in run]
            yield keys[0], keys[-1], secret
        low = found[-1][0] + 1


def _reply(
    some: Bundles,
    row: int,
    on: dict[int, Event],
    labels: dict[int, tuple[str, ...]],
    names: dict[int, str],
) -> ForecastReply:
    history, event = some.history, int(some.history.event[row])
    form, numbers = Form(history.forecasts.form[row]), history.forecasts.numbers(row)
    author, reason = some.signed.signatures[some.signed.by[row]]
    reply = {
        "event": on[event].id,
        "entrant": names[int(history.entrant[row])],
        **posted_document(form, numbers, labels[event]),
        "made_at": optional_datetime(int(history.made_at[row])),
        "received_at": to_datetime(history.received_at[row]),
        "author": author,
    }
    return cast(ForecastReply, reply | {"reason": reason} if reason else reply)
