"""Every router of the API, in the order in which `/docs` shows them."""

from baserate.api.routes import (
    boards,
    entrants,
    events,
    exports,
    forecasts,
    imports,
    reports,
    scoring,
    series,
    tournaments,
)

ROUTERS = [
    tournaments.router,
    entrants.router,
    events.router,
    series.router,
    forecasts.router,
    imports.router,
    exports.router,
    boards.router,
    reports.router,
    scoring.router,
]
