"""Creates the demo tournaments from simulated forecasts."""

import numpy as np
import polars as pl

from baserate.demo import forecasters
from baserate.demo.series import draw_sales
from baserate.errors import Conflict, ProblemList
from baserate.files.formats.frames import frame_table
from baserate.files.upload import read_upload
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
from baserate.service.runtime.access import Access, Caller, enter
from baserate.service.runtime.context import Service

DEMO, DEMO_SERIES = "demo", "demo-series"
EVENTS = 2000
FIRST_CLOSE = 1_767_225_600 * 10**6  # The start of 2026.
BETWEEN_CLOSES = 4 * 3600 * 10**6


def ensure_demo(service: Service) -> None:
    """Create each demo, unless a tournament already has its id."""
    admin = Caller(service.admin_token)
    demos = {
        DEMO: ("Demo: nine made-up forecasters, some calibrated and useless", _add_events),
        DEMO_SERIES: (
            "Demo: three models of twelve made-up shops' sales, one of which breaks",
            _add_series,
        ),
    }
    for id, (title, fill) in demos.items():
        try:
            tournaments.create(service, admin, NewTournament(id=id, title=title, public=True))
        except Conflict:
            continue
        fill(service, enter(service, admin, id))


def _add_series(service: Service, access: Access) -> None:
    options = ImportOptions.model_validate({"season": "7"})
    for frame in draw_sales(seed=1):
        imports.import_upload(service, access, read_upload(frame_table(frame), options), options)


def _add_events(service: Service, access: Access) -> None:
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
    imports.import_upload(service, access, upload, ImportOptions())
