"""Any number of events, as columns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from baserate.model.events import ANNULLED, EVENT_STATUSES, UNRESOLVED, Definition, Event
from baserate.model.times import DAY, LATEST, NEVER, UNTIMED
from baserate.scoring.arrays import Bools, Ints, Rows, constant, scattered, shrunk
from baserate.scoring.keys import number_keys

# The columns of numbers, each with the value that stands for None.
BLANKS: dict[str, Any] = {
    **dict.fromkeys(["key", "series", "block"], -1),
    **dict.fromkeys(["definition", "created_at", "status", "revision"], 0),
    **dict.fromkeys(["opens_at", "time", "origin", "horizon"], UNTIMED),
    **dict.fromkeys(["closes_at", "resolved_at"], NEVER),
    **dict.fromkeys(["weight", "scale", "outcome"], np.nan),
}
TEXTS = ("id", "title", "reference_class", "cluster", "tags", "base_rate")
# An event's tags are one text: each name and then its value, parted by what neither may hold.
TAG_MARK = "\0"
_PLAIN = [name for name in BLANKS if name not in ("definition", "status", "revision")]
_NEVER_NONE = ("key", "created_at")


@dataclass(frozen=True)
class Events:
    """The fields of `Event`, a column each. A column in which all are blank may be absent.

    `definition` is a position in `definitions`, and `base_rate` is JSON. Only the store uses
    `revision`. Columns are never changed.
    """

    size: int = 0
    definitions: Sequence[Definition] = ()
    numbers: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    texts: Mapping[str, pl.Series] = field(default_factory=dict)

    @classmethod
    def of(cls, events: Sequence[Event]) -> "Events":
        if not events:
            return cls()
        codes: dict[Definition, int] = {}
        numbers = {
            "definition": np.array(
                [codes.setdefault(e.definition, len(codes)) for e in events], int
            ),
            "status": np.array([EVENT_STATUSES.index(event.status) for event in events], int),
        }
        for name in _PLAIN:
            values, blank = [getattr(event, name) for event in events], BLANKS[name]
            if values.count(None) < len(values):
                numbers[name] = np.array([blank if v is None else v for v in values], type(blank))
        texts = {name: [getattr(event, name) for event in events] for name in TEXTS}
        texts["tags"] = [TAG_MARK.join(chain(*tags.items())) or None for tags in texts["tags"]]
        texts["base_rate"] = [rate and json.dumps(rate) for rate in texts["base_rate"]]
        stated = {n: pl.Series(v, dtype=pl.String) for n, v in texts.items() if set(v) - {None}}
        return cls(len(events), list(codes), numbers, stated)

    @classmethod
    def join(cls, parts: Sequence["Events"]) -> "Events":
        parts = [part for part in parts if len(part)]
        if len(parts) <= 1:
            return parts[0] if parts else cls()
        codes: dict[Definition, int] = {}
        renumbered = [
            np.array([codes.setdefault(each, len(codes)) for each in part.definitions])
            for part in parts
        ]
        numbers = {
            name: shrunk(np.concatenate([part[name] for part in parts]))
            for name in {name for part in parts for name in part.numbers} - {"definition"}
        }
        if len(codes) > 1:
            own = (new[part["definition"]] for new, part in zip(renumbered, parts, strict=True))
            numbers["definition"] = np.concatenate(list(own))
        texts = {
            name: pl.concat([part.text(name) for part in parts], rechunk=True)
            for name in {name for part in parts for name in part.texts}
        }
        return cls(sum(map(len, parts)), list(codes), numbers, texts)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name in self.numbers:
            return self.numbers[name]
        return constant(BLANKS[name], self.size, type(BLANKS[name]))

    def text(self, name: str) -> pl.Series:
        if name in self.texts:
            return self.texts[name]
        return pl.Series(dtype=pl.String).clear(self.size)

    @property
    def ids(self) -> pl.Series:
        return self.text("id")

    def has(self, name: str) -> Bools:
        """Mark the events in which this field is not None."""
        if name not in self.numbers and name not in self.texts:
            return np.zeros(self.size, dtype=bool)
        if name in self.texts:
            return self.texts[name].is_not_null().to_numpy()
        marks: Bools = (
            ~np.isnan(self[name]) if BLANKS[name] is np.nan else self[name] != BLANKS[name]
        )
        return marks

    def take(self, rows: Rows) -> "Events":
        if isinstance(rows, slice):
            size = len(range(self.size)[rows])
            texts = {name: column[rows] for name, column in self.texts.items()}
        elif rows.dtype == bool:
            return self if rows.all() else self.take(np.flatnonzero(rows))
        else:
            size, at = len(rows), pl.Series(rows.astype(np.uint32))
            texts = {name: column.gather(at) for name, column in self.texts.items()}
        numbers = {
            name: constant(each[0], size, each.dtype)
            if each.strides == (0,) and len(each)
            else each[rows]
            for name, each in self.numbers.items()
        }
        return Events(size, self.definitions, numbers, texts)

    def changed(self, **columns: NDArray[Any] | pl.Series) -> "Events":
        """Return the events with these columns in place of their own."""
        texts = {name: each for name, each in columns.items() if isinstance(each, pl.Series)}
        numbers = {name: each for name, each in columns.items() if isinstance(each, np.ndarray)}
        numbers = {name: shrunk(each) for name, each in numbers.items()}
        return replace(self, numbers={**self.numbers, **numbers}, texts={**self.texts, **texts})

    def redefined(
        self, rows: Ints | Bools, definitions: Sequence[Definition], codes: Ints | int
    ) -> "Events":
        """Give these rows the `definitions[codes]`."""
        column = self["definition"].copy()
        column[rows] = len(self.definitions) + codes
        longer = replace(self, definitions=[*self.definitions, *definitions])
        return longer.changed(definition=column)

    def of_kind(self, kind: str) -> Bools:
        marks = np.array([each.kind == kind for each in self.definitions], dtype=bool)
        return (
            np.full(self.size, marks.all())
            if marks.all() == marks.any()
            else marks[self["definition"]]
        )

    def find(self, ids: pl.Series) -> Ints:
        """Return the row of the event with each id, or −1."""
        if not self.size or not len(ids):
            return np.full(len(ids), -1)
        if len(ids) == 1:
            row = self.ids.index_of(ids[0])
            return np.array([-1 if row is None else row])
        own = self.ids.to_frame("id").with_row_index("row")
        found = ids.to_frame("id").join(own, "id", "left", maintain_order="left")
        return found["row"].cast(pl.Int64).fill_null(-1).to_numpy()

    def rows_of(self, keys: Ints) -> Ints:
        """Return the row of the event with each key. All of them must be here."""
        if not len(keys):
            return keys
        lowest = self["key"].min()
        rows = np.empty(self["key"].max() - lowest + 1, dtype=np.intp)
        rows[self["key"] - lowest] = np.arange(self.size)
        own: Ints = rows.take(keys - lowest)
        return own

    @property
    def cutoff(self) -> Ints:
        cutoff: Ints = np.minimum(self["closes_at"], self["resolved_at"])
        return cutoff

    def is_open(self, at: int) -> Bools:
        """Mark the events that take an organiser's live forecasts at this time."""
        within: Bools = (self["opens_at"] <= at) & (self["closes_at"] >= at)
        return within & ~self.has("resolved_at")

    @property
    def open_until(self) -> Ints:
        """Each event's `Event.open_until`."""
        opens = np.where(self.has("opens_at"), self["opens_at"], self["created_at"])
        return np.where(self.has("closes_at"), self["closes_at"], np.minimum(opens + DAY, LATEST))

    @property
    def secret_until(self) -> Ints:
        """The time until which only their authors and the organisers may see its forecasts.

        An annulled question may be asked again, so they stay secret until it would have closed.
        """
        closes = (self["status"] == ANNULLED) & self.has("closes_at")
        return np.where(
            closes, self["closes_at"], np.where(self["status"] == UNRESOLVED, NEVER, UNTIMED)
        )

    @cached_property
    def tag_table(self) -> pl.DataFrame:
        """The `row`, `name` and `value` of each of the events' own tags."""
        rows = np.flatnonzero(self.has("tags"))
        parts = self.text("tags").drop_nulls().str.split(TAG_MARK)
        flat = parts.explode() if len(rows) else pl.Series(dtype=pl.String)
        row = np.repeat(rows, parts.list.len().to_numpy() // 2)
        return pl.DataFrame({"row": row, "name": flat[::2], "value": flat[1::2]})

    def may_have(self, tag: str) -> bool:
        """Say whether any event may have this tag, without taking all their tags apart."""
        return (
            "tags" in self.texts
            and self.texts["tags"].str.contains(tag + TAG_MARK, literal=True).any()
        )

    def tag(self, name: str) -> pl.Series:
        """Return each event's own value of a tag, or null."""
        if not self.may_have(name):
            return pl.Series(dtype=pl.String).clear(self.size)
        own = self.tag_table.filter(pl.col("name") == name)
        return gathered(own["value"], scattered(own["row"].to_numpy(), self.size))

    def tagged(self, tags: Mapping[str, pl.Series]) -> "Events":
        """Add tags that the events do not have yet. A blank value adds none."""
        if not tags:
            return self
        pairs = (
            pl.lit(name + TAG_MARK) + pl.lit(values).replace("", None)
            for name, values in tags.items()
        )
        joined = pl.concat_str(self.text("tags"), *pairs, separator=TAG_MARK, ignore_nulls=True)
        return self.changed(tags=pl.select(joined.replace("", None)).to_series())

    def one(self, row: int) -> Event:
        return self.take(slice(row, row + 1)).objects()[0]

    def objects(self) -> list[Event]:
        if not self.size:
            return []
        columns: dict[str, Any] = {name: each.to_list() for name, each in self.texts.items()}
        for name in self.numbers.keys() & _PLAIN:
            stated = name in _NEVER_NONE or self.has(name)
            columns[name] = np.where(stated, self[name], np.array(None)).tolist()
        columns["tags"] = map(_as_tags, columns.get("tags", repeat(None)))
        columns["base_rate"] = (t and json.loads(t) for t in columns.get("base_rate", repeat(None)))
        columns["status"] = map(EVENT_STATUSES.__getitem__, self["status"].tolist())
        columns.setdefault("id", repeat(""))
        defined = map(self.definitions.__getitem__, self["definition"].tolist())
        columns |= zip(Definition._fields, zip(*defined, strict=True), strict=True)
        rows = zip(*columns.values(), strict=False)
        return [Event(**dict(zip(columns, row, strict=True))) for row in rows]


def _as_tags(text: str | None) -> dict[str, str]:
    parts = text.split(TAG_MARK) if text else []
    return dict(zip(parts[::2], parts[1::2], strict=True))


def gathered(texts: pl.Series, rows: Ints) -> pl.Series:
    """Return `texts[rows]`, with null for −1."""
    return pl.concat([texts, texts.clear(1)]).gather(rows)


def encoded(texts: pl.Series) -> tuple[list[str | None], Ints]:
    """Return the distinct texts, null among them, and each one's position there."""
    if texts.null_count() == len(texts):
        return [None], constant(0, len(texts))
    keys = texts.cast(pl.Categorical(pl.Categories.random())).to_physical().cast(pl.Int64)
    codes, first = number_keys((keys + 1).fill_null(0).to_numpy())
    return texts.gather(first).to_list(), codes
