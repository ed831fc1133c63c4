"""Creates the demo tournament from simulated forecasts."""

import numpy as np

from baserate.demo import forecasters
from baserate.errors import Conflict, ProblemList
from baserate.model.batch import Batch, Upload
from baserate.model.events import Event, PendingResolution
from baserate.model.import_options import ImportOptions
from baserate.model.requests import NewTournament
from baserate.model.times import UNTIMED
from baserate.scoring.forecasts import Forecasts, Form
from baserate.service import imports, tournaments
from baserate.service.runtime.access import Caller, enter
from baserate.service.runtime.context import Service

DEMO = "demo"
EVENTS = 2000
FIRST_CLOSE = 1_767_225_600 * 10**6  # The start of 2026.
BETWEEN_CLOSES = 4 * 3600 * 10**6


def ensure_demo(service: Service) -> None:
    """Create the demo, unless a tournament already has its id."""
    admin = Caller(service.admin_token)
    title = "Demo: nine made-up forecasters, some calibrated and useless"
    try:
        tournaments.create(service, admin, NewTournament(id=DEMO, title=title, public=True))
    except Conflict:
        return
    outcomes, forecasts = forecasters.draw(EVENTS, seed=1)
    events, resolutions = [], []
    for number, outcome in enumerate(outcomes.tolist()):
        name, closes_at = f"event-{number + 1:04}", FIRST_CLOSE + number * BETWEEN_CLOSES
        tags = {"half": "first" if number < EVENTS // 2 else "second"}
        events.append(Event(name, "binary", closes_at=closes_at, tags=tags))
        resolutions.append(PendingResolution(name, "resolve", "", bool(outcome), closes_at))
    entrant, event = np.divmod(np.arange(len(forecasts) * EVENTS), EVENTS)
    batch = Batch(
        list(forecasts),
        [each.id for each in events],
        entrant,
        event,
        np.full(len(event), UNTIMED),
        Forecasts.dense(Form.PROBABILITY, np.concatenate(list(forecasts.values()))[:, None]),
        lambda row, part: "",
    )
    upload = Upload(events, lambda at: "", batch, resolutions, ProblemList())
    imports.import_upload(service, enter(service, admin, DEMO), upload, ImportOptions())
