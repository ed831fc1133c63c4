"""What a board of series says of them: how many there are, which lack a past, which weigh most."""

import numpy as np

from baserate.evaluation.benchmarks.series import FEWEST_CHANGES
from baserate.evaluation.scores.rule_choice import MOST_NAMED, mostly_zeros, some
from baserate.evaluation.scores.table import ScoreTable
from baserate.model.results.board import SeriesCounts
from baserate.scoring.arrays import Bools, Ints
from baserate.scoring.keys import distinct_values

# A series is named if it makes up this share of the scores, and this many times its own weight.
LARGE_SHARE, TIMES_ITS_WEIGHT = 0.1, 4
_NO_PAST = f"no usable past, which needs {FEWEST_CHANGES} seasonal differences that are not 0"


def series_counts(table: ScoreTable) -> SeriesCounts | None:
    panel = table.panel
    if not panel and not table.unscalable.any():
        return None
    count, origins = (
        (len(distinct_values(each[panel.of_series])) for each in (panel.series, panel.origin))
        if panel
        else (0, 0)
    )
    left_out, in_hindsight = (
        len(_series(table, each)) for each in (table.unscalable, _in_hindsight(table))
    )
    return {
        "count": count,
        "origins": origins,
        "left_out": left_out,
        "scaled_in_hindsight": in_hindsight,
    }


def series_notes(table: ScoreTable) -> list[str]:
    notes, events = [], table.cells.events
    if table.unscalable.any():
        notes.append(
            f"Series left out where they have {_NO_PAST}: {_named(table, table.unscalable)}."
        )
    if not table.panel:
        return notes
    if (in_hindsight := _in_hindsight(table)).any():
        notes.append(
            f"Series with {_NO_PAST}, and which are scaled by all their observations, which is not "
            f"proper: {_named(table, in_hindsight)}. Give their earlier observations."
        )
    if blind := np.count_nonzero(
        table.state.observed[events] & ~table.benchmarks.stand_in.present[events]
    ):
        notes.append(f"Events with no earlier observation, which the benchmarks skip: {blind:,}.")
    if (
        table.rule.name == "squared_error"
        and table.state.snapshot.tournament.first_rule == "absolute_error"
    ):
        notes += table.season.of_whole("zeros", mostly_zeros) * [
            "Most past values are 0, so under absolute_error a forecast of all zeros would win."
        ]
    return notes + _dominant(table)


def _in_hindsight(table: ScoreTable) -> Bools:
    marks: Bools = table.benchmarks.in_hindsight & (table.factor is not None)
    return (
        marks & (table.cells.weight > 0) & np.isnan(table.state.columns["scale"])
        if marks.any()
        else marks
    )


def _series(table: ScoreTable, events: Bools) -> Ints:
    return distinct_values(table.state.columns["series"][events])


def _named(table: ScoreTable, events: Bools) -> str:
    return some([table.state.snapshot.catalogue[key].id for key in _series(table, events).tolist()])


def _dominant(table: ScoreTable) -> list[str]:
    """Name the series that make up much more of the entrants' finite scores than of the weight."""
    cells, columns = table.cells.between(0, len(table.keys)), table.state.columns
    series = np.where(columns["of_series"], columns["series"] + 1, 0)
    totals, weights = (
        np.bincount(series, each) for each in (cells.event_totals() * cells.weight, cells.weight)
    )
    if not totals.sum() > 0:
        return []
    shares, usual = (totals / totals.sum())[1:], (weights / weights.sum())[1:]
    large = np.flatnonzero(
        shares >= np.maximum(LARGE_SHARE, np.minimum(TIMES_ITS_WEIGHT * usual, (1 + usual) / 2))
    )
    large = large[usual[large] < 1 - 1e-9]
    named = [
        f"{table.state.snapshot.catalogue[key].id} ({shares[key]:.0%})"
        for key in large[np.argsort(-shares[large])][:MOST_NAMED]
    ]
    return [f"Series that make up much of the scores: {', '.join(named)}."] if named else []
