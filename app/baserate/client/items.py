"""Forecasts, resolutions or events as a JSON body, whether they came as items or in a table."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

from baserate.errors import Invalid, Location, Problem, TableLocation
from baserate.files.formats.encodings import as_utf8
from baserate.library.keywords import spelt
from baserate.library.sources import Source
from baserate.model.batch import Part, Upload
from baserate.model.events import Event
from baserate.model.fields import defined
from baserate.model.import_options import ImportOptions, split_names
from baserate.model.json_text import parse_json
from baserate.model.times import UNTIMED, optional_datetime, to_datetime
from baserate.scoring.forecasts import Form

if TYPE_CHECKING:
    from baserate.files.table import Table
    from baserate.model.series import StatedSeries

Item = Mapping[str, Any]
# One item, a list of them, or a table.
ItemSource = Item | Sequence[Item] | Source
# Stands in for the entrant of a table that names none, until the token supplies it.
TOKEN_HOLDER = "(the token's entrant)"
PARTS: dict[str, Part] = {
    "entrant": "entrant",
    **dict.fromkeys(["event", "series", "time"], "event"),
}
# Fetches as much of the tournament's events as reading a table needs.
Known = Callable[[], list[Event]]

_IDS = ("id", "event", "series", "entrant", "reference_class", "cluster")
_COMMENT = re.compile(rb"^[ \t]*(#|//|```)[^\r\n]*", re.MULTILINE)
_NEXT_LINE = re.compile(rb"\},?(\s*[\r\n]\s*\{)")


@dataclass(frozen=True)
class Items:
    """A body. `locate` gives the table's location for a field of an item, if it came from one."""

    body: object
    locate: Callable[[int, str], Location] | None = None
    notes: list[str] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)

    def relocated(self, pointer: str) -> Location:
        if self.locate is None or not pointer.startswith("/"):
            return pointer
        index, name, *_ = f"{pointer[1:]}/".split("/")
        return self.locate(int(index), name)


def is_items(source: object) -> bool:
    return isinstance(source, Mapping | list | tuple)


def with_defaults(items: Any, **defaults: object) -> Items:
    given = {name: value for name, value in defaults.items() if value is not None}

    def filled(item: object) -> object:
        return _with_texts({**given, **item}) if isinstance(item, Mapping) else item

    return Items(list(map(filled, items)) if isinstance(items, list | tuple) else filled(items))


def json_items(data: "bytes | Table", fields: Collection[str]) -> Any:
    """Read a file of one JSON item, a list, or an item on each line. Return None for a table."""
    if not isinstance(data, bytes):
        return None
    try:
        text = _COMMENT.sub(b"", as_utf8(data)[0]).rstrip()
    except Invalid:
        return None
    if not (start := text.lstrip()[:1]) or start not in b"[{":
        return None
    lines, breaks = _NEXT_LINE.subn(rb"},\1", text) if start == b"{" else (text, 0)
    read = parse_json(b"[%b]" % lines if breaks else text, "the file")
    if breaks and not all(isinstance(item, dict) and set(item) <= set(fields) for item in read):
        return None
    return read


def events_in(frame: object) -> Items:
    """Read a frame that has a row for each event or series, and a column for each field."""
    from baserate.files.formats.frames import frame_records

    events = list(map(_with_texts, map(_with_counts, frame_records(frame))))
    return Items(events, lambda row, name: TableLocation("row", row, (name,) * bool(name)))


def forecasts_in(table: "bytes | Table", options: ImportOptions, known: Known) -> Items:
    """Read the table here. As an organiser's import it would count as made in time."""
    from baserate.files.table import plain
    from baserate.model.documents import posted_document

    as_holder = options.model_copy(update={"as_entrant": TOKEN_HOLDER})
    try:
        upload = _read(table, options, known)
    except Invalid as error:
        if options.entrant or error.code != "missing_column" or error.location != "entrant":
            raise
        upload = _read(table, as_holder, known)
    if upload.series and not (len(upload.batch) or options.as_entrant or options.entrant):
        upload = _read(table, as_holder, known)  # With no entrant, `value` is read as observed.
    batch = upload.batch
    events, stated = upload.events, upload.series if "id" not in upload.events.texts else None
    if (
        upload.resolutions
        or (batch.made_at != UNTIMED).any()
        or (stated and len(stated.observations))
    ):
        raise Invalid("a submission has no outcomes or times; an import takes those")
    if stated and (events.has("origin") | events.has("horizon")).any():
        raise Invalid("the service's clock sets a submission's origin; an import takes a backtest")
    if not len(batch):
        raise Invalid.of(upload.problems.listed or [Problem.at("", "the table has no forecasts")])

    # A library's name for its one model is not the entrant's id.
    is_named = not stated or len(batch.entrants) > 1 or bool(options.as_entrant or options.entrant)
    if not is_named and isinstance(cell := batch.location(0, "entrant"), TableLocation):
        is_named = "entrant" in map(plain, cell.columns)
    ids = events.ids.to_list()

    def item(row: int) -> Item:
        form, entrant = Form(batch.forecasts.form[row]), batch.entrants[batch.entrant[row]]
        event = int(batch.event[row])
        about: Item = {"event": ids[event]}
        if stated:
            time = int(events["time"][event])
            about = {
                "series": stated.series[events["series"][event]].id,
                "time": _posted_time(stated, time),
            }
        return {
            **about,
            **({"entrant": entrant} if entrant != TOKEN_HOLDER and is_named else {}),
            **posted_document(form, batch.forecasts.numbers(row), batch.labels),
        }

    def locate(row: int, name: str) -> Location:
        return batch.location(row, PARTS.get(name, "forecast"))

    return Items(list(map(item, range(len(batch)))), locate, upload.notes, upload.problems.listed)


def resolutions_in(table: "bytes | Table", options: ImportOptions, known: Known) -> Items:
    upload = _read(table, options, known)
    if upload.series and not upload.resolutions:
        raise Invalid("the table has the values of series; observe or an import takes those")
    if len(upload.batch):
        raise Invalid("the table has forecasts as well as outcomes; an import takes both")
    if not (asked := upload.resolutions):
        nothing = Problem.at("", "the table gives no outcome to any of the tournament's events")
        raise Invalid.of(upload.problems.listed or [nothing])
    items = [
        {
            "event": event.id,
            "outcome": event.show(defined(outcome)),
            "annul": outcome != outcome,
            "resolved_at": optional_datetime(time),
            "reason": options.reason,
        }
        for event, outcome, time in zip(
            upload.events.take(asked.event).objects(),
            asked.outcome.tolist(),
            asked.resolved_at.tolist(),
            strict=True,
        )
    ]

    def locate(row: int, name: str) -> Location:
        outcome = asked.location(row)
        if name == "event" and isinstance(outcome, TableLocation):
            return outcome._replace(columns=tuple(split_names(options.event or "event")))
        return outcome

    return Items(items, locate, upload.notes, upload.problems.listed)


def observations_in(table: "bytes | Table", options: ImportOptions, known: Known) -> Items:
    from baserate.files.upload import read_observations_file

    upload = read_observations_file(table, options)
    assert upload.series is not None
    stated, asked = upload.series, upload.series.observations
    items = [
        {
            "series": stated.series[at].id,
            "time": _posted_time(stated, time),
            "value": value,
            "reason": options.reason,
        }
        for at, time, value in zip(
            asked.series.tolist(), asked.time.tolist(), asked.value.tolist(), strict=True
        )
    ]
    return Items(items, lambda row, name: asked.location(row), upload.notes, upload.problems.listed)


def _posted_time(stated: "StatedSeries", time: int) -> int | str:
    """Leave a time with no zone so, for the service to read it in that of its series."""
    if stated.numbered:
        return time
    moment = to_datetime(time)
    return (moment.replace(tzinfo=None) if stated.floating else moment).isoformat()


def _read(table: "bytes | Table", options: ImportOptions, known: Known) -> Upload:
    from baserate.files.upload import read_upload
    from baserate.model.event_table import Events

    def stored() -> Events:
        if not (events := known()):
            raise Invalid("the tournament has no events yet; an import creates them from a table")
        return Events.of(events)

    return read_upload(table, options, stored)


def _with_counts(item: Item) -> Item:
    """Make a series' counts whole again. In a column with a blank, pandas holds them as floats."""
    counts = {name: item.get(name) for name in ("step", "horizon", "season")}
    whole = {name: int(n) for name, n in counts.items() if isinstance(n, float) and n.is_integer()}
    return {**item, **whole}


def _with_texts(item: Item) -> Item:
    """Write ids and tags that are numbers or dates as they are written in a frame."""

    def text(value: object) -> object:
        return spelt(value) if isinstance(value, Number | date | np.generic) else value

    texts = {name: text(item[name]) for name in _IDS if name in item}
    if isinstance(tags := item.get("tags"), Mapping):
        texts["tags"] = {key: text(value) for key, value in tags.items()}
    return {**item, **texts}
