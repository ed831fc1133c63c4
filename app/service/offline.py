"""A file as a snapshot, with no server and nothing stored."""

from dataclasses import replace

import numpy as np

from app.model.batch import Upload
from app.model.history import History
from app.model.import_options import ImportOptions
from app.model.parameters import Timing
from app.model.replies import ImportReceipt
from app.model.snapshot import Snapshot
from app.model.times import present
from app.model.tournament import Tournament
from app.service.import_plan import Stored, plan_import


def snapshot_of(
    upload: Upload, name: str, options: ImportOptions, timing: Timing = "last"
) -> tuple[Snapshot, ImportReceipt]:
    """Return what importing the upload into a new tournament would give."""
    tournament = Tournament(name, timing=timing)
    nothing = Stored(tournament, {}, {}, History.empty())
    plan = plan_import(upload, nothing, options, now=present(), author="file", kept=False)
    settled = [event for event in plan.new_events if event.status != "unresolved"]
    history = plan.history
    if len(settled) < len(plan.new_events):
        is_settled = np.array([event.status != "unresolved" for event in plan.new_events])
        history = history[is_settled[history.event]]
    tournament = replace(tournament, first_rule=plan.first_rule)
    snapshot = Snapshot(tournament).updated(
        tournament, plan.entrants, settled, plan.resolutions, history
    )
    return snapshot, plan.receipt
