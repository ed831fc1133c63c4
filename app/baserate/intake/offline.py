"""Builds a snapshot from a file, without a server or a database."""

from dataclasses import replace

import numpy as np

from baserate.intake.events import unclosed_notes
from baserate.intake.import_plan import Stored, plan_import
from baserate.model.batch import Upload
from baserate.model.history import History
from baserate.model.import_options import ImportOptions
from baserate.model.parameters import Timing
from baserate.model.replies import ImportReceipt
from baserate.model.snapshot import Snapshot
from baserate.model.times import present
from baserate.model.tournament import Tournament


def snapshot_of(
    upload: Upload, name: str, options: ImportOptions, timing: Timing = "last"
) -> tuple[Snapshot, ImportReceipt]:
    """Return what importing the upload into a new tournament would give."""
    tournament = Tournament(name, timing=timing)
    nothing = Stored(tournament, {}, {}, History.empty())
    plan = plan_import(upload, nothing, options, now=present(), author="file", store=False)
    settled = [event for event in plan.new_events if event.status != "unresolved"]
    history = plan.history
    if len(settled) < len(plan.new_events):
        is_settled = np.array([event.status != "unresolved" for event in plan.new_events])
        history = history[is_settled[history.event]]
    tournament = replace(tournament, first_rule=plan.first_rule)
    snapshot = Snapshot(tournament).updated(
        tournament, plan.entrants, settled, plan.resolutions, history
    )
    unsaid = unclosed_notes(plan.new_events)  # There are no tokens here.
    plan.receipt["notes"] = [note for note in plan.receipt["notes"] if note not in unsaid]
    return snapshot, plan.receipt
