"""What boards need to know of events, as columns of numbers."""

from collections.abc import Hashable, Iterable
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baserate.model.event_table import Events, encoded
from baserate.model.events import ANNULLED, RESOLVED
from baserate.model.grid import Grid
from baserate.model.hubs import of_hub, target_ends
from baserate.model.resolutions import Resolutions
from baserate.model.series import Catalogue
from baserate.model.times import NEVER, UNTIMED
from baserate.scoring.arrays import Ints, constant, shrunk, taken
from baserate.scoring.forecasts import Shape
from baserate.scoring.keys import mixed, number_tuples, ranked

EventColumns = dict[str, NDArray[Any]]

EVENT_COLUMNS: dict[str, type] = {
    "row": int,  # Its row in the snapshot's `events`.
    "resolved": bool,
    "annulled": bool,
    "live": bool,  # It has a live forecast.
    "imported": bool,  # It has an imported forecast.
    "dateless": bool,  # Nothing but `resolved_at` could say when it took place.
    "outcome": float,
    "resolved_at": int,
    "first_stored_at": int,  # When its first resolution was stored.
    "last_stored_at": int,  # When its last resolution was stored.
    "known_by": int,  # When its outcome was known, if no `resolved_at` was given.
    "created_at": int,
    "opens_at": int,
    "closes_at": int,
    "open_until": int,
    "secret_until": int,
    "weight": float,
    "scale": float,
    "shape": int,
    "outcomes": int,  # Equal for events with the same possible outcomes.
    "class": int,
    # Hashes of its id and of its cluster's. They break ties whatever the order of arrival.
    "shuffle": int,
    "cluster": int,
    "grouped": bool,  # An organiser gave it a cluster.
    "of_series": bool,  # The columns below mean something only where this is set.
    "series": int,
    "time": int,
    "position": int,  # That of its time, on its series' grid.
    "origin": int,
    "horizon": int,
}


def event_columns(
    events: Events,
    resolutions: Resolutions,
    catalogue: Catalogue,
    shapes: dict[Shape, int],
    classes: dict[Hashable, int],
) -> EventColumns:
    """Return the columns but `row`, `live` and `imported`. `shapes` and `classes` may grow."""
    linked, is_hubs = events.has("series"), of_hub(events)
    known_by = _known_by(events, is_hubs)
    same = (
        "resolved_at",
        "created_at",
        "opens_at",
        "closes_at",
        "scale",
        "series",
        "time",
        "origin",
        "horizon",
    )
    position = constant(0, len(events)) if not linked.any() else np.zeros(len(events), np.int64)
    if linked.any():
        position[linked] = catalogue.on_grids(
            Grid.positions, events["series"][linked], events["time"][linked]
        )
    columns = {
        **{name: events[name] for name in same},
        "resolved": events["status"] == RESOLVED,
        "annulled": events["status"] == ANNULLED,
        "dateless": ~events.has("closes_at") & (known_by == NEVER) & ~is_hubs & ~linked,
        "outcome": _or(events, "outcome", 0.0),
        "known_by": known_by,
        "open_until": events.open_until,
        "secret_until": events.secret_until,
        "weight": _or(events, "weight", 1.0),
        "grouped": events.has("cluster") & ~is_hubs,
        "of_series": linked,
        "position": position,
        **_stored_at(events, resolutions),
        **_kinds(events, shapes, classes),
        **_shuffled(events, catalogue),
    }
    return {name: shrunk(column) for name, column in columns.items()}


def _or(events: Events, name: str, usual: float) -> NDArray[Any]:
    stated = events.has(name)
    return events[name] if stated.all() else np.where(stated, events[name], usual)


def _stored_at(events: Events, resolutions: Resolutions) -> EventColumns:
    times = resolutions.signed.received_at
    if times.min() == times.max():
        return dict.fromkeys(["first_stored_at", "last_stored_at"], constant(times[0], len(events)))
    first, last = np.full(len(events), NEVER), np.full(len(events), UNTIMED)
    np.minimum.at(first, rows := events.rows_of(resolutions.event), times)
    np.maximum.at(last, rows, times)
    return {"first_stored_at": first, "last_stored_at": last}


def _known_by(events: Events, is_hubs: NDArray[np.bool_]) -> Ints:
    """Estimate when an outcome was known: after its target date, or just after a past close."""
    closed, ends = (
        np.where(events.has("closes_at"), events["closes_at"] + 1, UNTIMED),
        target_ends(events),
    )
    # A hub's target without a date, such as a season's peak, comes out long after its round.
    soon = events.has("closes_at") & (closed <= events["created_at"]) & ~is_hubs
    return np.where(ends != NEVER, np.maximum(ends, closed), np.where(soon, closed, NEVER))


def _kinds(events: Events, shapes: dict[Shape, int], classes: dict[Hashable, int]) -> EventColumns:
    """Number the events' shapes, possible outcomes and classes. A series is a class of its own."""
    names, named = encoded(events.text("reference_class"))
    series = np.where(events.of_kind("numeric"), events["series"], -1)
    which, first = number_tuples(events["definition"], named, series + 1)
    possible = [(each.kind, each.categories and each.labels) for each in events.definitions]
    code, name, key = (each[first].tolist() for each in (events["definition"], named, series))
    own = [(possible[c], names[n] if k < 0 else k) for c, n, k in zip(code, name, key, strict=True)]
    columns = {
        "shape": np.array(code),
        "outcomes": np.array([classes.setdefault(each[0], len(classes)) for each in own]),
        "class": np.array([classes.setdefault(each, len(classes)) for each in own]),
    }
    used, shape = ranked(columns["shape"])
    numbered = [shapes.setdefault(events.definitions[at].shape, len(shapes)) for at in used]
    columns["shape"] = np.array(numbered)[shape]
    return {name: taken(column, which) for name, column in columns.items()}


def _shuffled(events: Events, catalogue: Catalogue) -> EventColumns:
    """Hash each event, and its cluster. The events of series are clustered by origin."""
    linked, shuffle = events.has("series"), np.empty(len(events), dtype=np.int64)
    shuffle[~linked] = _hashes(events.ids.filter(~linked))
    cluster = shuffle.copy() if linked.any() or events.has("cluster").any() else shuffle
    if linked.any():
        own = events.take(linked)
        keys, series = ranked(own["series"])
        origins, origin = ranked(own["origin"])
        names = _hashes(catalogue[key].id for key in keys.tolist())
        shuffle[linked] = mixed(names.take(series) + own["time"] * 100_003 + own["horizon"])
        cluster[linked] = mixed(origins).take(origin)
    if (clustered := events.has("cluster")).any():
        texts, which = encoded(events.text("cluster").drop_nulls())
        cluster[clustered] = cluster_hashes(text or "" for text in texts)[which]
    return {"shuffle": shuffle, "cluster": cluster}


def cluster_hashes(names: Iterable[str]) -> Ints:
    """Hash clusters' names, so that each differs from the hash of an event with that id."""
    return ~_hashes(names)


def _hashes(texts: Iterable[str]) -> Ints:
    digests = (blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.fromiter(digests, "S8").view(">i8").astype(np.int64)
