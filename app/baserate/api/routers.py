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
    tournaments,
)

ROUTERS = [
    tournaments.router,
    entrants.router,
    events.router,
    forecasts.router,
    imports.router,
    exports.router,
    boards.router,
    reports.router,
    scoring.router,
]
