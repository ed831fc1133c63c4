"""Builds a snapshot from a file, without a server or a database."""

from dataclasses import replace

from baserate.intake.import_plan import Stored, plan_import
from baserate.intake.series_plan import plan_series
from baserate.model.batch import Upload
from baserate.model.events import UNRESOLVED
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
    tournament, now, series = Tournament(name, timing=timing), present(), None
    if upload.series:
        upload, series = plan_series(upload, {}, 0, now, store=False)
    plan = plan_import(
        upload, series, Stored(tournament), options, now=now, author="file", store=False
    )
    settled, history = plan.new_events["status"] != UNRESOLVED, plan.history
    if not settled.all():
        history = history[settled[history.event]]
    snapshot = Snapshot(tournament := replace(tournament, first_rule=plan.first_rule))
    if series and plan.observed:
        snapshot = replace(snapshot, catalogue=series.catalogue).with_series([], plan.observed.new)
    events = plan.new_events.take(settled)
    return snapshot.updated(
        tournament, plan.entrants, events, plan.resolutions, history
    ), plan.receipt
