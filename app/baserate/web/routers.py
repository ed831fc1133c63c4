"""Every router of the dashboard."""

from baserate.web.pages import comparison, desk, entrant, events, field, front, leaderboard, upload

ROUTERS = [
    leaderboard.router,
    field.router,
    entrant.router,
    comparison.router,
    events.router,
    desk.router,
    upload.router,
    # Last, since it answers for every address under /tournaments that no other knows.
    front.router,
]
