"""Creates the demo tournament from simulated forecasts."""

import numpy as np
import polars as pl

from baserate.demo import forecasters
from baserate.errors import Conflict, ProblemList
from baserate.model.batch import Batch, Upload
from baserate.model.event_table import Events
from baserate.model.events import RESOLVED, Definition
from baserate.model.import_options import ImportOptions
from baserate.model.requests import NewTournament
from baserate.model.resolutions import PendingResolutions
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import constant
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
    number = np.arange(EVENTS)
    closes_at = FIRST_CLOSE + number * BETWEEN_CLOSES
    ids = pl.Series([f"event-{each + 1:04}" for each in range(EVENTS)])
    events = Events(EVENTS, [Definition("binary")], {"closes_at": closes_at}, {"id": ids})
    events = events.tagged({"half": pl.Series(np.where(number < EVENTS // 2, "first", "second"))})
    action, reason = constant(RESOLVED, EVENTS), constant(0, EVENTS)
    resolutions = PendingResolutions(
        number, action, 1.0 * outcomes, closes_at, reason, [None], lambda at: ""
    )
    entrant, event = np.divmod(np.arange(len(forecasts) * EVENTS), EVENTS)
    batch = Batch(
        list(forecasts),
        ids,
        entrant,
        event,
        np.full(len(event), UNTIMED),
        Forecasts.dense(Form.PROBABILITY, np.concatenate(list(forecasts.values()))[:, None]),
        lambda row, part: "",
    )
    upload = Upload(events, lambda at: "", batch, resolutions, ProblemList())
    imports.import_upload(service, enter(service, admin, DEMO), upload, ImportOptions())
