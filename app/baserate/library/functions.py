"""Boards and reports on a frame or a file. They run the service's pipeline, and store nothing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from baserate.errors import Invalid
from baserate.evaluation.boards.groups import group_boards, in_group, tag_values
from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.reports.comparison import comparison
from baserate.evaluation.reports.diagnostics.report import diagnostics
from baserate.evaluation.reports.recalibration import recalibration
from baserate.evaluation.scores.table import score_table, table_with
from baserate.evaluation.selection.season import Season
from baserate.files.columns import Header, wanted_names
from baserate.files.formats.detection import read_table
from baserate.files.table import Table, plain
from baserate.files.upload import read_upload
from baserate.intake.offline import snapshot_of
from baserate.library.keywords import (
    ReportKeywords,
    ScoreKeywords,
    as_keyword,
    models_of,
    python_wording,
    spelt,
)
from baserate.library.process import undisturbed
from baserate.library.results import (
    EVERYONE,
    ComparisonReport,
    Diagnoses,
    DiagnosticsReport,
    GroupLeaderboard,
    Leaderboard,
    Leaderboards,
    RecalibrationReport,
)
from baserate.library.sources import Source, read_source, source_name
from baserate.model.fields import BASE_RATE, validated
from baserate.model.import_options import ROW_NUMBER, ImportOptions, join_names, split_names
from baserate.model.parameters import (
    BoardParameters,
    ComparisonOptions,
    DiagnosticsOptions,
    Method,
    RecalibrationOptions,
    RowRange,
    Scope,
)
from baserate.model.replies import ImportReceipt
from baserate.model.stateless import RepairRequest
from baserate.scoring.arrays import Floats
from baserate.wording import counted, listed


@overload
def score(data: Source, *, by: None = None, **keywords: Unpack[ScoreKeywords]) -> Leaderboard: ...
@overload
def score(data: Source, *, by: str, **keywords: Unpack[ScoreKeywords]) -> Leaderboards: ...
@python_wording()
@undisturbed()
def score(
    data: Source, *, by: str | None = None, **keywords: Unpack[ScoreKeywords]
) -> Leaderboard | Leaderboards:
    """Rank the entrants in a table of forecasts and outcomes. Lower scores are better.

    `data` is a pandas, polars or Arrow frame, or a file. The keywords name its columns, which are
    `entrant`, `event`, `probability` and `outcome` by default, and choose the board. With `by`,
    there is a board for each value of that column.

    Raises:
        Invalid: If a keyword or a cell is wrong. The error names it.

    >>> import polars as pl
    >>> frame = pl.DataFrame({"event": ["a", "b"], "probability": [0.75, 0.5], "outcome": [1, 0]})
    >>> score(frame, as_entrant="ann")["ann"]["score"]
    0.15625
    """
    options, parameters, rows = models_of(keywords, ImportOptions, BoardParameters, RowRange)
    source, by = read_source(data, options), _one_column(by)
    if by is not None:
        options = _tagged(options, _header(source, options, by), by)
    season, receipt = _season(data, source, options, parameters, by)
    if by is None:
        whole = Leaderboard(**vars(board(season, parameters)))
        return whole.page(rows.offset, rows.limit)._with(receipt=receipt)
    boards = group_boards(season, parameters, by)
    pages = (GroupLeaderboard(**vars(each.page(rows.offset, rows.limit))) for each in boards)
    return Leaderboards(by, pages)._with(receipt=receipt)


@python_wording()
@undisturbed()
def diagnose(
    data: Source, *, by: str | None = None, bins: int = 10, **keywords: Unpack[ReportKeywords]
) -> Diagnoses:
    """Say whether each entrant lacks information, or only mislabels it.

    The table needs no column of entrants or of events. With `by`, there is a report for each value
    of that column, and an event's outcome may differ between those values.
    """
    options, scope, own = models_of(
        {**keywords, "bins": bins}, ImportOptions, Scope, DiagnosticsOptions
    )
    source, by = read_source(data, options), _one_column(by)
    season, receipt = _season(data, source, _completed(options, source, by), scope, by)

    def reports() -> Iterator[tuple[object, DiagnosticsReport]]:
        for group in tag_values(season.state, scope, by) if by else [""]:
            table = score_table(season, in_group(scope, by, group) if by else scope)
            for entrant in table.names[: len(table.keys)]:
                found = diagnostics(table.record(entrant), bins=own.bins)
                report = DiagnosticsReport(**vars(replace(found, notes=found.notes + table.notes)))
                yield (group, entrant) if by else entrant, report

    return Diagnoses(reports())._with(receipt=receipt)


@python_wording()
@undisturbed()
def compare(
    data: Source, a: str, b: str = BASE_RATE, *, lags: int = 0, **keywords: Unpack[ReportKeywords]
) -> ComparisonReport:
    """Test whether one entrant is really better than another, on the events that they share.

    `lags` is how many observations apart, in order of cut-off, differences may be correlated.
    """
    options, scope, own = models_of(
        {**keywords, "lags": lags}, ImportOptions, Scope, ComparisonOptions
    )
    season, receipt = _season(data, read_source(data, options), options, scope)
    names = {"a": spelt(a), "b": spelt(b)}
    found = comparison(table_with(season, scope, names), *names.values(), lags=own.lags)
    return ComparisonReport(**vars(found))._with(receipt=receipt, names=names)


@python_wording()
@undisturbed()
def recalibrate(
    data: Source,
    whose: str | None = None,
    *,
    probabilities: ArrayLike | None = None,
    method: Method | None = None,
    folds: int = 10,
    **keywords: Unpack[ReportKeywords],
) -> RecalibrationReport:
    """Measure, out of sample, what relabelling an entrant's probabilities would gain.

    `whose` names the entrant, unless the table has only one. Any new `probabilities` are put
    through the map, and come back in the result under that name.
    """
    given = {**keywords, "method": method, "folds": folds}
    options, scope, own = models_of(given, ImportOptions, Scope, RecalibrationOptions)
    new = None if probabilities is None else _as_probabilities(probabilities)
    source = read_source(data, options)
    season, receipt = _season(data, source, _completed(options, source), scope)
    entrants = [each.id for each in season.state.snapshot.entrants.values()]
    if whose is None and len(entrants) != 1:
        raise Invalid.at(
            "whose", f"name one of the entrants: {listed(entrants) or 'there are none'}"
        )
    name = entrants[0] if whose is None else spelt(whose)
    record = table_with(season, scope, {"whose": name}).record(name)
    found = recalibration(record, method=own.method, folds=own.folds, probabilities=new)
    return RecalibrationReport(**vars(found))._with(receipt=receipt)


def _season(
    data: Source, source: bytes | Table, options: ImportOptions, scope: Scope, by: str | None = None
) -> tuple[Season, ImportReceipt]:
    if keys := dict.fromkeys(each.partition(":")[0] for each in scope.tag):
        header = _header(source, options, *keys)
        for key in filter(header.__contains__, keys):
            options = _tagged(options, header, key)
    upload = read_upload(source, options, {})
    snapshot, receipt = snapshot_of(upload, source_name(data), options, scope.timing or "last")
    receipt["skipped"] = [problem.worded(as_keyword) for problem in receipt["skipped"]]
    if by and (blank := sum(by not in event.tags for event in snapshot.events.values())):
        receipt["notes"].append(f"Left out {counted(blank, 'event')} with no value for {by}.")
    return Season.of(snapshot, scope), receipt


def _one_column(by: object) -> str | None:
    if isinstance(by, list | tuple) and len(by) != 1:
        raise Invalid.at("by", "takes one column; join several into one first")
    return None if by is None else spelt(by[0] if isinstance(by, list | tuple) else by)


def _header(source: bytes | Table, options: ImportOptions, *columns: str) -> Header:
    wanted = {*wanted_names(options), *map(plain, columns)}
    return Header(read_table(source, options, wanted).names)


def _tagged(options: ImportOptions, header: Header, by: str) -> ImportOptions:
    """Make a tag of the column that `by` names, unless `tags` has that tag already."""
    tags = split_names(options.tags) if options.tags else []
    if any(by in (tag, tag.partition(":")[0]) for tag in tags):
        return options
    header.find(by, "by")
    return options.model_copy(update={"tags": _with_column(options.tags, by)})


def _completed(
    options: ImportOptions, source: bytes | Table, by: str | None = None
) -> ImportOptions:
    """Fill in what a report on one entrant can do without: columns of entrants and of events."""
    header, changes = _header(source, options, by or ""), {}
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


def _as_probabilities(values: ArrayLike) -> Floats:
    body = validated(RepairRequest, {"probabilities": np.ravel(values).tolist()}, "")
    return np.array(body.probabilities, dtype=np.float64)
