"""The first step of an import with series: their grids, and where events and values lie on them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from baserate.errors import BaserateError, Cause, Conflict, Invalid, Problem
from baserate.intake.series import (
    id_problem_of,
    in_own_zones,
    is_numbered,
    off_grid,
    other_times,
    placed,
)
from baserate.intake.series_events import closes, with_ids, with_levels
from baserate.intake.steps import settle_grids
from baserate.model.batch import Upload
from baserate.model.event_table import Events
from baserate.model.grid import Grid
from baserate.model.series import (
    MOST_SERIES,
    MOST_STEPS,
    Catalogue,
    PendingObservations,
    Series,
    StatedSeries,
    filled_in,
)
from baserate.model.times import EARLIEST, LATEST, NEVER, UNTIMED
from baserate.scoring.arrays import scattered, stable_order
from baserate.scoring.keys import number_tuples, ranked


@dataclass(frozen=True)
class SeriesPlan:
    """`catalogue` holds the file's series, of which some are `new` and some `changed`.

    `observations` name them by key. `named` says that the file gives its events' ids itself.
    """

    catalogue: Catalogue
    new: list[Series]
    changed: list[Series]
    observations: PendingObservations
    named: bool

    def with_closes(self, upload: Upload, stored: Events) -> Upload:
        """Close the new events that made themselves when live ones would."""
        events = upload.events
        if self.named or not len(events):
            return upload
        unsaid = ~events.has("closes_at") & (stored.find(events.ids) < 0)
        closes_at = np.where(unsaid, closes(events, self.catalogue), events["closes_at"])
        return replace(upload, events=events.changed(closes_at=closes_at))


def plan_series(
    upload: Upload, stored: Mapping[str, Series], next_key: int, now: int, *, store: bool
) -> tuple[Upload, SeriesPlan]:
    """Return the upload with its events complete. To `store` them, it sorts them by time."""
    upload = in_own_zones(upload, stored)
    stated, named = upload.series, "id" in upload.events.texts
    assert stated is not None
    series = _settled(upload, stated, stored)
    new = [each for each in series if each and each.id not in stored]
    if next_key + len(new) > MOST_SERIES:
        raise Invalid(f"a tournament holds at most {MOST_SERIES:,} series")
    for key, each in enumerate(new, next_key):
        each.key, each.created_at = key, now
    keys = np.array([*(each.key if each else -1 for each in series), -1], np.int32)
    catalogue = Catalogue({each.key: each for each in series if each})

    events = upload.events
    upload = replace(upload, events=events.changed(series=keys[events["series"]].astype(np.int64)))
    upload = upload.only(upload.events.has("series") == events.has("series"))
    if upload.events.has("series").any():
        upload = _with_horizons(upload, catalogue, named=named)
    if len(upload.events) and not named:
        upload = _made(upload, catalogue, store=store)
    changed = [
        each
        for each in series
        if each and (held := stored.get(each.id, each)) is not each and held != each
    ]
    observations = replace(stated.observations, series=keys.take(stated.observations.series))
    return upload, SeriesPlan(catalogue, new, changed, observations, named)


def _settled(
    upload: Upload, stated: StatedSeries, stored: Mapping[str, Series]
) -> list[Series | None]:
    """Merge each series with the stored one, and give it a grid. A bad one becomes None."""
    series, causes = list(stated.series), dict[int, tuple[type[BaserateError], str | Cause]]()
    for at, said in enumerate(series):
        if (held := stored.get(said.id)) is said:
            series[at] = replace(said) if said.start is None else said
        elif held:
            series[at], cause = filled_in(held, said)
            if cause:
                causes[at] = (
                    Conflict,
                    f"the series {said.id!r} is stored with {cause}; update it to change that",
                )
        elif cause := id_problem_of(said.id):
            causes[at] = Invalid, cause
        if series[at].step and stated.numbered not in (None, is_numbered(series[at])):
            causes[at] = Invalid, other_times(series[at])
    if unsettled := [
        at for at, each in enumerate(series) if each.step is None or each.start is None
    ]:
        events, values = upload.events, stated.observations
        linked, dated = events.has("series"), events.has("series") & events.has("origin")
        times = (
            np.append(events["series"][linked], values.series),
            np.append(events["time"][linked], values.time),
        )
        settle_grids(
            series,
            *times,
            events["series"][dated],
            events["origin"][dated],
            numbered=bool(stated.numbered),
        )
    for at in unsettled:
        if series[at].step is None:
            text = f"the times of the series {series[at].id!r} do not tell its step"
            causes.setdefault(at, (Invalid, Cause("ambiguous", text, "give it, as in {step:P1D}")))
    upload.problems.refuse(
        sorted(causes), lambda at: causes[at][0].at(stated.location(at), causes[at][1])
    )
    return [None if at in causes else each for at, each in enumerate(series)]


def _with_horizons(upload: Upload, catalogue: Catalogue, *, named: bool) -> Upload:
    """Give the events of series both an origin and a horizon, and leave out the bad ones."""
    events = upload.events
    rows = np.flatnonzero(linked := events.has("series"))
    own = Events(len(events), numbers=events.numbers).take(linked)
    series, time = own["series"], own["time"]
    position, off = placed(catalogue, series, time)
    horizon, dated = own["horizon"].copy(), own.has("origin")
    horizon[dated] = position[dated] - catalogue.on_grids(
        Grid.positions, series[dated], own["origin"][dated]
    )
    if (unsaid := horizon == UNTIMED).any():
        first = np.full(series.max() + 1, NEVER)
        np.minimum.at(first, series[unsaid], position[unsaid])
        horizon[unsaid] = position[unsaid] - first[series[unsaid]] + 1
    # Hubs also forecast the times up to their origin, of which the values are not known yet.
    backward = (horizon < 1) & (dated | (not named))
    origin = catalogue.on_grids(
        Grid.times, series, position - np.clip(horizon, -MOST_STEPS, MOST_STEPS)
    )
    far = (
        (np.abs(horizon) > MOST_STEPS)
        | (origin < EARLIEST)
        | (origin > LATEST)
        | ((origin < time) != (horizon > 0))
    )

    def problem(at: int) -> Problem:
        one, when = catalogue[series[at]], int(time[at])
        what = f"the forecast of the series {one.id!r} for {one.grid.text(when)}"
        cause = Cause(
            "bad_time",
            f"{what} is too far from its origin: the limit is {MOST_STEPS:,} steps",
        )
        if off[at]:
            cause = off_grid(one, when)
        elif backward[at]:
            said = (
                f"the origin {one.grid.text(int(own['origin'][at]))}"
                if dated[at]
                else f"the horizon {horizon[at]}"
            )
            cause = Cause(
                "bad_time",
                f"{what} has {said}, and an origin must be a step or more before the time",
            )
        return Problem.at(upload.location(int(rows[at])), cause)

    upload.problems.report(np.flatnonzero(bad := off | backward | far).tolist(), problem)
    columns = {name: np.full(len(events), UNTIMED) for name in ("origin", "horizon")}
    columns["origin"][linked], columns["horizon"][linked] = origin, horizon
    kept = np.ones(len(events), dtype=bool)
    kept[rows[bad]] = False
    upload = replace(upload, events=events.changed(**columns)).only(kept)
    if named or (origin == own["origin"]).all() or not dated.any():
        return upload
    # Two origins within one step are the same origin.
    events = upload.events
    same, first = number_tuples(events["series"], ranked(events["time"])[1], events["horizon"])
    return upload.regrouped(first, same)


def _made(upload: Upload, catalogue: Catalogue, *, store: bool) -> Upload:
    """Complete the events that make themselves, and tell their series what these show."""
    events = upload.events
    longest, definition = np.zeros((2, events["series"].max() + 1), dtype=np.int64)
    np.maximum.at(longest, events["series"], events["horizon"])
    definition[events["series"]] = events["definition"]
    events = with_ids(with_levels(events, catalogue), catalogue)
    keys = np.flatnonzero(longest)
    for key, steps, code in zip(
        keys.tolist(), longest[keys].tolist(), definition[keys].tolist(), strict=True
    ):
        one = catalogue.by_key[key]
        one.horizon, one.levels = (
            one.horizon or steps,
            one.levels or upload.events.definitions[code].levels,
        )
    upload = replace(upload, events=events, batch=replace(upload.batch, events=events.ids))
    if not store:
        return upload
    # A day's observations then touch few blocks.
    order = stable_order(ranked(events["time"])[1])
    return upload.regrouped(order, scattered(order, len(order)))
