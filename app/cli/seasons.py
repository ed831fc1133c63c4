"""A file as a tournament that is never stored, for `score` and `diagnose`."""

from pathlib import Path

from app.cli.messages import progress, say_notes
from app.evaluation.season import Season
from app.files.upload import read_upload
from app.model.import_options import ImportOptions
from app.model.parameters import Scope
from app.service.offline import snapshot_of


def season_of(file: Path, data: bytes, options: ImportOptions, scope: Scope) -> Season:
    """Read a file as a new tournament named after it, and say what the reader noted."""
    name = "stdin" if str(file) == "-" else file.stem.encode(errors="replace").decode()
    with progress(f"Reading {file.name}"):
        upload = read_upload(data, options, {})
        snapshot, receipt = snapshot_of(upload, name, options, scope.timing or "last")
    say_notes(receipt["notes"], receipt["skipped"])
    return Season.of(snapshot, scope)
