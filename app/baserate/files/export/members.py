"""An export as a zip archive of JSON and Parquet."""

import io
import shutil
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
from pydantic import BaseModel

from baserate.errors import Invalid
from baserate.files.export.forecasts import read_forecasts
from baserate.files.export.observations import read_observations
from baserate.files.export.tables import Member
from baserate.files.formats.zipped import unzip
from baserate.files.limits import check_limit, too_large
from baserate.model import export
from baserate.model.export import (
    ENTRANTS,
    EVENTS,
    FORECASTS,
    MANIFEST,
    OBSERVATIONS,
    RESOLUTIONS,
    SERIES,
    STANDINGS,
    Export,
)
from baserate.model.fields import validated
from baserate.model.json_text import parse_json
from baserate.model.limits import LIMITS
from baserate.model.output import as_json
from baserate.wording import quoted

M = TypeVar("M", bound=BaseModel)

MEMBERS = (MANIFEST, ENTRANTS, EVENTS, FORECASTS, RESOLUTIONS, STANDINGS, SERIES, OBSERVATIONS)
# Before version 3 there were no series.
EARLY_MEMBERS = MEMBERS[:-2]


def write_export(
    folder: Path,
    tournament: Mapping[str, Any],
    tables: Iterable[tuple[Member, Iterable[pl.DataFrame]]],
    entries: Mapping[str, Iterable[object]],
) -> Path:
    """Write an export in an empty folder. `entries` has the lines of each JSON Lines member."""
    manifest = {"format": export.FORMAT, "version": export.VERSION, "tournament": tournament}
    for member_table, parts in tables:
        member_table.write(parts, folder)
    for name, lines in {MANIFEST: [manifest], **entries}.items():
        with (folder / name).open("wb") as file:
            file.writelines(as_json(line) + b"\n" for line in lines)
    with zipfile.ZipFile(path := folder / "export.zip", "w") as packed:
        for name in MEMBERS:
            # Members carry no date, so that an unchanged tournament exports as the same bytes.
            member = zipfile.ZipInfo(name)
            member.external_attr, member.file_size = 0o644 << 16, (folder / name).stat().st_size
            member.compress_type = (
                zipfile.ZIP_STORED if name.endswith(".parquet") else zipfile.ZIP_DEFLATED
            )
            with (folder / name).open("rb") as source, packed.open(member, "w") as target:
                shutil.copyfileobj(source, target)
    return path


def read_export(data: bytes) -> Export:
    check_limit("file_bytes", len(data))
    members = unzip(data)
    if MANIFEST not in members:
        raise Invalid(f"the file is no export: it has no {MANIFEST} at its top level")
    manifest = _manifest(members[MANIFEST])
    expected = MEMBERS if manifest.version >= 3 else EARLY_MEMBERS
    for name in sorted(members.keys() ^ set(expected)):
        cause = "is missing" if name in expected else "is no part of an export"
        raise Invalid(f"the member {quoted(name)} {cause}")
    return Export(
        manifest.version,
        manifest.tournament,
        _entries(members, ENTRANTS, export.ExportedEntrant),
        _entries(members, EVENTS, export.ExportedEvent),
        *read_forecasts(members[FORECASTS]),
        _entries(members, RESOLUTIONS, export.ExportedResolution),
        _entries(members, STANDINGS, export.ExportedStandings),
        _entries(members, SERIES, export.ExportedSeries) if SERIES in members else (),
        read_observations(members[OBSERVATIONS]) if OBSERVATIONS in members else None,
    )


def _manifest(text: bytes) -> export.Manifest:
    document = _parsed(text, MANIFEST)
    if not isinstance(document, dict) or document.get("format") != export.FORMAT:
        raise Invalid.at(f"{MANIFEST}/format", f"must be {export.FORMAT!r}")
    if document.get("version") not in range(1, export.VERSION + 1):
        cause = f"this baserate reads versions 1 to {export.VERSION}; upgrade it for a later one"
        raise Invalid.at(f"{MANIFEST}/version", cause)
    return validated(export.Manifest, document, MANIFEST)


def _entries(members: Mapping[str, bytes], name: str, model: type[M]) -> list[M]:
    check_limit("rows", members[name].count(b"\n"))
    entries = []
    for at, line in enumerate(io.BytesIO(members[name])):
        location = export.location_in(name, at)
        entries.append(validated(model, _parsed(line, location), location))
    return entries


def _parsed(text: bytes, location: str) -> Any:
    if len(text) > LIMITS.body_bytes:
        raise too_large("body_bytes", f"bytes in one JSON document, at {location}")
    try:
        return parse_json(text, "the entry")
    except Invalid as error:
        inner = error.problems[0]
        pointer = inner.location if inner.location.startswith("/") else ""
        raise Invalid.at(location + pointer, inner.message) from None
