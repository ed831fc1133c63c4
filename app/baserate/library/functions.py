"""Boards and reports on a frame or a file. They run the service's pipeline, and store nothing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from baserate.errors import Invalid
from baserate.evaluation.boards.groups import group_boards, in_group, tag_values
from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.reports import monitor as monitoring
from baserate.evaluation.reports.comparison import comparison
from baserate.evaluation.reports.diagnostics.report import diagnostics
from baserate.evaluation.reports.recalibration import recalibration
from baserate.evaluation.scores.table import require_entrant, score_table, table_with
from baserate.evaluation.selection.season import Season
from baserate.library.keywords import (
    ReportKeywords,
    ScoreKeywords,
    models_of,
    python_wording,
    spelt,
)
from baserate.library.process import undisturbed
from baserate.library.results import (
    ComparisonReport,
    Diagnoses,
    DiagnosticsReport,
    GroupLeaderboard,
    Leaderboard,
    Leaderboards,
    MonitorReport,
    RecalibrationReport,
)
from baserate.library.seasons import completed, header_of_table, season_of, tagged
from baserate.library.sources import Source, read_source
from baserate.model.fields import BASE_RATE, validated
from baserate.model.import_options import ImportOptions
from baserate.model.parameters import (
    BoardParameters,
    ComparisonOptions,
    DiagnosticsOptions,
    Method,
    MonitorOptions,
    Period,
    RecalibrationOptions,
    RowRange,
    Scope,
)
from baserate.model.stateless import RepairRequest
from baserate.scoring.arrays import Floats
from baserate.wording import listed


@overload
def score(
    data: Source,
    *,
    observations: Source | None = None,
    by: None = None,
    **keywords: Unpack[ScoreKeywords],
) -> Leaderboard: ...
@overload
def score(
    data: Source, *, observations: Source | None = None, by: str, **keywords: Unpack[ScoreKeywords]
) -> Leaderboards: ...
@python_wording()
@undisturbed()
def score(
    data: Source,
    *,
    observations: Source | None = None,
    by: str | None = None,
    **keywords: Unpack[ScoreKeywords],
) -> Leaderboard | Leaderboards:
    """Rank the entrants in a table of forecasts and outcomes. Lower scores are better.

    `data` is a pandas, polars or Arrow frame, or a file. The keywords name its columns, which are
    `entrant`, `event`, `probability` and `outcome` by default, and choose the board. With `by`,
    there is a board for each value of that column.

    A forecasting library's frame of series needs no keywords, and `observations` is its past.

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
        options = tagged(options, header_of_table(source, options, by), by)
    season, receipt = season_of(data, source, options, parameters, by, observations)
    if by is None:
        whole = Leaderboard(**vars(board(season, parameters)))
        return whole.page(rows.offset, rows.limit)._with(receipt=receipt)
    boards = group_boards(season, parameters, by)
    pages = (GroupLeaderboard(**vars(each.page(rows.offset, rows.limit))) for each in boards)
    return Leaderboards(by, pages)._with(receipt=receipt)


@python_wording()
@undisturbed()
def diagnose(
    data: Source,
    *,
    observations: Source | None = None,
    by: str | None = None,
    bins: int = 10,
    **keywords: Unpack[ReportKeywords],
) -> Diagnoses:
    """Say whether each entrant lacks information, or only mislabels it.

    The table needs no column of entrants or of events. With `by`, there is a report for each value
    of that column, and an event's outcome may differ between those values.
    """
    options, scope, own = models_of(
        {**keywords, "bins": bins}, ImportOptions, Scope, DiagnosticsOptions
    )
    source, by = read_source(data, options), _one_column(by)
    season, receipt = season_of(
        data, source, completed(options, source, by, observations), scope, by, observations
    )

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
    data: Source,
    a: str,
    b: str = BASE_RATE,
    *,
    observations: Source | None = None,
    lags: int = 0,
    **keywords: Unpack[ReportKeywords],
) -> ComparisonReport:
    """Test whether one entrant is really better than another, on the events that they share.

    `lags` is how many observations apart, in order of cut-off, differences may be correlated.
    """
    options, scope, own = models_of(
        {**keywords, "lags": lags}, ImportOptions, Scope, ComparisonOptions
    )
    season, receipt = season_of(
        data, read_source(data, options), options, scope, None, observations
    )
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
    season, receipt = season_of(data, source, completed(options, source), scope)
    name = _entrant(season, whose)
    record = table_with(season, scope, {"whose": name}).record(name)
    found = recalibration(record, method=own.method, folds=own.folds, probabilities=new)
    return RecalibrationReport(**vars(found))._with(receipt=receipt)


@python_wording()
@undisturbed()
def monitor(
    data: Source,
    whose: str | None = None,
    *,
    observations: Source | None = None,
    reference: str | None = None,
    period: Period = "day",
    **keywords: Unpack[ReportKeywords],
) -> MonitorReport:
    """Say whether an entrant has got worse than its own past, and give its scores over time.

    `whose` names the entrant, unless the table has only one.
    """
    given = {**keywords, "reference": reference, "period": period}
    options, scope, own = models_of(given, ImportOptions, Scope, MonitorOptions)
    source = read_source(data, options)
    season, receipt = season_of(
        data, source, completed(options, source, None, observations), scope, None, observations
    )
    found = monitoring.monitor(season, scope, _entrant(season, whose), own)
    return MonitorReport(**vars(found))._with(receipt=receipt)


def _entrant(season: Season, whose: str | None) -> str:
    entrants = [each.id for each in season.state.snapshot.entrants.values()]
    if whose is None and len(entrants) != 1:
        raise Invalid.at(
            "whose", f"name one of the entrants: {listed(entrants) or 'there are none'}"
        )
    name = entrants[0] if whose is None else spelt(whose)
    require_entrant(season.state.snapshot, "whose", name)
    return name


def _one_column(by: object) -> str | None:
    if isinstance(by, list | tuple) and len(by) != 1:
        raise Invalid.at("by", "takes one column; join several into one first")
    return None if by is None else spelt(by[0] if isinstance(by, list | tuple) else by)


def _as_probabilities(values: ArrayLike) -> Floats:
    body = validated(RepairRequest, {"probabilities": np.ravel(values).tolist()}, "")
    return np.array(body.probabilities, dtype=np.float64)
