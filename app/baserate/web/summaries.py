"""What the dashboard shows besides a board. Each part is computed once for each revision."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

import numpy as np
import polars as pl

from baserate.evaluation.boards import event_scores
from baserate.evaluation.boards.event_scores import Revision
from baserate.evaluation.reports.diagnostics.report import diagnostics
from baserate.evaluation.reports.recalibration import recalibration
from baserate.evaluation.scores.table import score_table
from baserate.intake.events import event_replies
from baserate.model.event_table import Events
from baserate.model.events import RESOLVED, Event
from baserate.model.parameters import Scope
from baserate.model.replies import EventReply, ForecastReply, Paging
from baserate.model.results.diagnostics import Diagnostics
from baserate.model.results.event_scores import Document, EventScore
from baserate.model.results.reports import Comparison, DecisionValue, Recalibration
from baserate.model.tags import series_tag_names, tag_column
from baserate.scoring.keys import distinct_values
from baserate.scoring.rules import RULES, Options
from baserate.service import events, forecast_list, reports
from baserate.service.runtime.snapshots import View

T = TypeVar("T")

EXTREMES = 5
ITEM_BYTES = 2000
REPORT_BYTES = 400_000
EVERYTHING = Paging.model_construct(page_size=2**31 - 2)
# An unscored event's forecasts are read from the database on every visit.
UNSCORED = Paging.model_construct(page_size=20_000)


@dataclass(frozen=True)
class Choices:
    """What a board of this tournament can be narrowed to, or scored by."""

    rules: list[str]
    kinds: list[str]
    tags: dict[str, list[str]]


@dataclass(frozen=True)
class Profile:
    """The reports on an entrant, with its best and worst events by the gain on the stand-in.

    By score alone, the best would only be the easiest.
    """

    diagnostics: Diagnostics
    repair: Recalibration | None
    best: list[EventScore]
    worst: list[EventScore]
    titles: dict[str, str | None]


@dataclass(frozen=True)
class Entry:
    """An entrant's last forecast on an event, with its score once there is an outcome."""

    entrant: str
    forecast: Document
    made_at: datetime | None
    revisions: list[Revision]
    score: EventScore | None = None


@dataclass(frozen=True)
class Entries:
    """Some of the `total` entries on an event. `cut_short` says that some were never read."""

    event: EventReply
    items: list[Entry]
    total: int
    rule: str | None = None
    halved: bool = False
    cut_short: bool = False


def choices(view: View) -> Choices:
    def compute() -> Choices:
        held, catalogue = view.snapshot.events, view.snapshot.catalogue
        resolved = held.take(held["status"] == RESOLVED)
        shapes = {resolved.definitions[at].shape for at in distinct_values(resolved["definition"])}
        kinds = sorted({shape.kind for shape in shapes})
        rules = [
            rule.name
            for rule in RULES.values()
            if not rule.gamed_by and any(rule.fits(shape, Options()) for shape in shapes)
            if not rule.across_kinds or len(kinds) > 1
        ]
        own = resolved.tag_table.group_by("name").agg(pl.col("value").unique())
        tags = dict(zip(own["name"], own["value"], strict=True))
        for name in series_tag_names(resolved, catalogue):
            tags[name] = tag_column(resolved, catalogue, name).drop_nulls().unique()
        # A tag with a value for each event, or one value for all, makes no groups.
        grouping = [name for name in sorted(tags) if 1 < len(tags[name]) < len(resolved)]
        return Choices(rules, list(kinds), {name: sorted(tags[name]) for name in grouping})

    return view.cached(
        "choices", compute, lambda cached: 1000 + 100 * sum(map(len, cached.tags.values()))
    )


def profile(view: View, scope: Scope, entrant: str) -> Profile:
    def compute() -> Profile:
        table = score_table(view.season(scope), scope, [entrant])
        record, key = table.record(entrant), view.snapshot.entrant_key(entrant)
        ordered = event_scores.events_by_gain(table, record)
        best = ordered[: min(EXTREMES, (len(ordered) + 1) // 2)]
        worst = ordered[len(best) :][::-1][:EXTREMES]
        return Profile(
            diagnostics(record),
            recalibration(record) if record.kinds == {"binary"} else None,
            list(event_scores.event_scores(table, entrant, key, best)),
            list(event_scores.event_scores(table, entrant, key, worst)),
            {
                each.id: each.title
                for each in view.snapshot.described(np.append(best, worst)).objects()
            },
        )

    def size(cached: Profile) -> int:
        report_bytes = REPORT_BYTES * (2 + len(cached.diagnostics.categories))
        return report_bytes + _bytes(cached.best + cached.worst)

    asked = ("profile", scope.model_dump_json(), entrant)
    return view.cached(asked, lambda: view.queued(compute), size)


def decision_value(view: View, scope: Scope, entrant: str, cost: float) -> DecisionValue:
    """Price an entrant's forecasts against a loss of 100."""
    return view.cached(
        ("decision value", scope.model_dump_json(), entrant, cost),
        lambda: reports.decision_value_of(view, scope, entrant, cost=cost, loss=100),
        lambda _: REPORT_BYTES,
    )


def comparison(view: View, scope: Scope, a: str, b: str) -> Comparison:
    return view.cached(
        ("comparison", scope.model_dump_json(), a, b),
        lambda: reports.comparison_of(view, scope, a, b),
        lambda _: REPORT_BYTES,
    )


def entries(view: View, event: str, start: int, count: int) -> Entries:
    """Return some of the entries that the caller may see: best first, or else by entrant."""
    (row,) = view.snapshot.events.find(pl.Series([event]))
    if row < 0 or (known := view.snapshot.events.one(row)).status != "resolved":
        return _unscored(view, event, start, count)  # Not cached: submissions keep the revision.

    def size(cached: Entries) -> int:
        revised = [document for each in cached.items for _, document in each.revisions]
        return _bytes(each.score for each in cached.items if each.score) + sum(map(_size, revised))

    asked = ("entries", event, start, count)
    return view.cached(asked, lambda: view.queued(lambda: _scored(view, known, start, count)), size)


def _scored(view: View, event: Event, start: int, count: int) -> Entries:
    """Score an event as the default board does, or failing that the board of its kind."""
    scope = Scope.model_validate({})
    table = score_table(view.season(scope), scope)
    if not table.cells.weight[event.key]:
        table = score_table(table.season, scope.model_copy(update={"kind": event.kind}))
    names = event_scores.forecasters_of(table, event.key)
    keys = {each.id: key for key, each in view.snapshot.entrants.items()}
    items = []
    for name in names[start : start + count]:
        (score,) = event_scores.event_scores(table, name, keys.get(name), np.array([event.key]))
        revisions = event_scores.revisions(table, keys[name], event.key) if name in keys else []
        forecast = {"withdraw": True} if score.status == "withdrawn" else score.forecast
        items.append(Entry(name, forecast, score.made_at, revisions, score))
    brier = event.kind == "categorical" and table.rule.name in ("brier", "overall")
    halved = brier and table.options.category_share < 1
    (reply,) = event_replies(Events.of([event]), view.snapshot.catalogue)
    return Entries(reply, items, len(names), table.rule.name, halved)


def _unscored(view: View, event: str, start: int, count: int) -> Entries:
    asking = view.service, view.access
    described, posted = (
        events.read(*asking, event),
        forecast_list.page(*asking, UNSCORED, event=event),
    )
    # A forecast without a time counts as made before any with one.
    posted["items"].sort(key=lambda f: (bool(f["made_at"]), f["made_at"] or f["received_at"]))
    made: dict[str, list[ForecastReply]] = {}
    for forecast in posted["items"]:
        made.setdefault(forecast["entrant"], []).append(forecast)
    items = []
    for name in sorted(made)[start : start + count]:
        revisions: list[Revision] = [(f["made_at"], dict(f)) for f in made[name] if f["made_at"]]
        items.append(Entry(name, dict(made[name][-1]), made[name][-1]["made_at"], revisions))
    return Entries(described, items, len(made), cut_short=posted["next"] is not None)


def _bytes(scores: Iterable[EventScore]) -> int:
    """Return roughly how much memory some scores hold."""
    return ITEM_BYTES + sum(
        _size(document)
        for each in scores
        for document in (each.forecast, each.stand_in, *(one.forecast for one in each.spans or ()))
    )


def _size(document: Document) -> int:
    parts = (document or {}).values()
    return 400 + 100 * sum(len(part) for part in parts if isinstance(part, dict | list))
