"""A file as a tournament that is never stored, for `score` and `diagnose`."""

from pathlib import Path

from baserate.cli.messages import progress, say_notes
from baserate.evaluation.selection.season import Season
from baserate.files.upload import read_upload
from baserate.intake.offline import snapshot_of
from baserate.model.import_options import ImportOptions
from baserate.model.parameters import Scope


def season_of(file: Path, data: bytes, options: ImportOptions, scope: Scope) -> Season:
    """Read a file as a new tournament named after it, and say what the reader noted."""
    name = "stdin" if str(file) == "-" else file.stem.encode(errors="replace").decode()
    with progress(f"Reading {file.name}"):
        upload = read_upload(data, options, {})
        snapshot, receipt = snapshot_of(upload, name, options, scope.timing or "last")
    say_notes(receipt["notes"], receipt["skipped"])
    return Season.of(snapshot, scope)
