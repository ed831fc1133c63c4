"""The list of events, and one event with its forecasts and its record of outcomes."""

from fastapi import Response

from baserate.api.pools import PAGES
from baserate.display import forecast_summary, formats
from baserate.display.charts.chart import Axis, usual_range
from baserate.model.events import Status
from baserate.model.fields import Id
from baserate.service import resolutions
from baserate.web import queries, summaries
from baserate.web.event_chart import over_time
from baserate.web.event_lists import every_event
from baserate.web.routing import page_router
from baserate.web.visits import Visit, redirect

router = page_router()


class EventsQuery(queries.Searched):
    status: Status | None = None


class EventQuery(queries.Paged):
    event: Id


@router.get("/events")
@PAGES
def list_events(visit: Visit, tournament: str) -> Response:
    view, query = visit.view(tournament), visit.query(EventsQuery)
    every = every_event(view)
    found = (every.with_status(query.status) if query.status else every).searched(query.find)
    table_page = queries.paginate(found.backwards(), query.page)
    return visit.render("events.html", table_page=table_page, query=query, total=len(every))


@router.get("/event")
@PAGES
def show_event(visit: Visit, tournament: str) -> Response:
    view, query = visit.view(tournament), visit.query(EventQuery)
    start = (query.page - 1) * queries.PAGE_ROWS
    entries = summaries.entries(view, query.event, start, queries.PAGE_ROWS)
    table_page = queries.paginate(range(entries.total), query.page)
    if table_page.number < query.page:
        return redirect(visit.here(page=table_page.number))

    event, shown = entries.event, entries.items
    named = {each.id: each.name for each in view.snapshot.entrants.values()}
    names = {each.entrant: named.get(each.entrant) or each.entrant for each in shown}
    spreads = [forecast_summary.spread(each.forecast or {}) for each in shown]
    axis = Axis.of_shares("")
    if event["kind"] == "numeric":
        result = None if event["outcome"] is None else float(event["outcome"])
        ends = [end for each in spreads if each for end in each.outer]
        axis = Axis.over("", [result, *(usual_range(ends) if ends else ())], snug=True)
    record = resolutions.page(visit.service, view.access, summaries.EVERYTHING, query.event)
    return visit.render(
        "event.html",
        event=event,
        entries=entries,
        table_page=table_page,
        names=names,
        spreads=spreads,
        centres=[forecast_summary.central_value(event, each.forecast or {}) for each in shown],
        followed=forecast_summary.followed_category(event),
        axis=axis,
        like=formats.typical(each.score.score for each in shown if each.score),
        chart=over_time(event, shown, names),
        resolutions=record["items"],
    )
