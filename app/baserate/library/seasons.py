"""Reads a caller's table as a season, with the columns that a call needs."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from baserate.errors import BaserateError, Invalid, Location, TableLocation, as_parameter
from baserate.evaluation.selection.season import Season
from baserate.files.columns import Header, is_constant, wanted_names
from baserate.files.formats.detection import read_table
from baserate.files.series_columns import is_of_series
from baserate.files.table import Table, plain
from baserate.files.upload import read_observations_file, read_upload
from baserate.intake.offline import snapshot_of
from baserate.intake.pasts import with_past
from baserate.library.keywords import as_keyword
from baserate.library.results import EVERYONE
from baserate.library.sources import Source, read_source, source_name
from baserate.model.batch import Upload
from baserate.model.import_options import ROW_NUMBER, ImportOptions, join_names, split_names
from baserate.model.parameters import Scope
from baserate.model.replies import ImportReceipt
from baserate.model.tags import tag_column
from baserate.scoring import parallel
from baserate.wording import counted

_FORECASTS = ("value", "entrant_columns", "level_columns", "sample_columns")
# The options that say how any cell is read.
_FOR_BOTH = ("na", "timezone", "date_order", "decimal", "encoding", "on_error")


def season_of(
    data: Source,
    source: bytes | Table,
    options: ImportOptions,
    scope: Scope,
    by: str | None = None,
    observations: Source | None = None,
) -> tuple[Season, ImportReceipt]:
    if keys := dict.fromkeys(each.partition(":")[0] for each in scope.tag):
        header = header_of_table(source, options, *keys)
        for key in filter(header.__contains__, keys):
            options = tagged(options, header, key)
    if observations is None:
        upload = read_upload(source, options)
    else:
        past = read_source(observations, options)
        own = _without_columns_of(past, source, options)
        reads = partial(read_upload, source, own), partial(_past, past, options)
        upload = with_past(*parallel.together(*reads, size=parallel.WORTH_SHARING))
    snapshot, receipt = snapshot_of(upload, source_name(data), options, scope.timing or "last")
    receipt["skipped"] = [problem.worded(as_keyword) for problem in receipt["skipped"]]
    if by and (blank := tag_column(snapshot.events, snapshot.catalogue, by).null_count()):
        receipt["notes"].append(f"Left out {counted(blank, 'event')} with no value for {by}.")
    return Season.of(snapshot, scope), receipt


def _without_columns_of(
    past: bytes | Table, source: bytes | Table, options: ImportOptions
) -> ImportOptions:
    """Leave out of the options a column of seasons or steps that only the observations have."""
    for name in ("season", "step"):
        if (given := getattr(options, name)) and not given.isdigit():
            theirs, own = (header_of_table(each, options) for each in (past, source))
            if given in theirs and given not in own:
                options = options.model_copy(update={name: ""})
    return options


def _past(source: bytes | Table, options: ImportOptions) -> Upload:
    """Read a second table with the options that suit it. Its rows are located by its name."""
    kept = options.model_dump(include=set(_FOR_BOTH))
    try:
        header = header_of_table(source, options)
        for name in ("series", "time", "outcome", "season", "step"):
            given = getattr(options, name)
            if given is not None and (
                not given
                or all(each in header for each in split_names(given))
                or (name in ("season", "step") and _is_value(name, given, header))
            ):
                kept[name] = given
        upload = read_observations_file(source, ImportOptions(**kept))
    except BaserateError as error:
        raise error.worded(as_parameter, _in_observations) from None
    assert upload.series is not None
    stated, asked = upload.series, upload.series.observations
    upload.problems.listed[:] = [
        each.worded(as_parameter, _in_observations) for each in upload.problems.listed
    ]
    asked = replace(asked, location=lambda row, own=asked.location: _relocated(own(row)))  # type: ignore[misc]
    return replace(
        upload,
        series=replace(
            stated, location=lambda at: _relocated(stated.location(at)), observations=asked
        ),
    )


def _is_value(name: str, given: str, header: Header) -> bool:
    with suppress(Invalid):
        return is_constant(name, given, header)
    return False


def _in_observations(location: str) -> str:
    return f"observations, {location}" if location else "observations"


def _relocated(location: Location) -> Location:
    assert isinstance(location, TableLocation)
    return location._replace(unit=_in_observations(location.unit))


def header_of_table(source: bytes | Table, options: ImportOptions, *columns: str) -> Header:
    wanted = {*wanted_names(options), *map(plain, columns)}
    return Header(read_table(source, options, wanted).names)


def tagged(options: ImportOptions, header: Header, by: str) -> ImportOptions:
    """Make a tag of the column that `by` names, unless `tags` has that tag already."""
    tags = split_names(options.tags) if options.tags else []
    if any(by in (tag, tag.partition(":")[0]) for tag in tags):
        return options
    if by in ("series", "horizon") and (options.time or is_of_series(options, header)):
        return options
    header.find(by, "by")
    return options.model_copy(update={"tags": _with_column(options.tags, by)})


def completed(
    options: ImportOptions,
    source: bytes | Table,
    by: str | None = None,
    observations: Source | None = None,
) -> ImportOptions:
    """Fill in what a report on one entrant can do without: columns of entrants and of events."""
    header, changes = header_of_table(source, options, by or ""), {}
    # Rows of forecasts in the usual columns are events by themselves, unless series are asked for.
    is_plain = "value" in header or any(getattr(options, name) for name in _FORECASTS)
    if is_of_series(options, header) and (
        not is_plain or options.series or options.time or observations is not None
    ):
        return tagged(options, header, by) if by else options
    if not (
        options.entrant or options.entrant_columns or options.as_entrant or "entrant" in header
    ):
        changes["as_entrant"] = EVERYONE
    event = options.event or ("event" if "event" in header else ROW_NUMBER)
    if by:
        header.find(by, "by")
        changes["tags"] = _with_column(options.tags, by)
        # Two models may get the same question right and wrong, so it is an event for each.
        event = event if event == ROW_NUMBER else _with_column(event, by)
    return options.model_copy(update=changes | {"event": event})


def _with_column(names: str | None, column: str) -> str:
    others = [name for name in split_names(names or "") if name and plain(name) != plain(column)]
    return join_names([*others, column])
