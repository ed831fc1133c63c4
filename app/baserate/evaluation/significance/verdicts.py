"""Each row of a board against the reference."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from baserate.evaluation.scores.cells import BoardColumns, Cells
from baserate.evaluation.scores.table import ScoreTable
from baserate.evaluation.significance.matchups import Matchups, Reference
from baserate.evaluation.significance.paired import paired_test
from baserate.evaluation.significance.surprises import Surprises
from baserate.model.fields import BASE_RATE
from baserate.scoring import parallel
from baserate.scoring.arrays import Bools, Ints, ratio


def verdicts(table: ScoreTable, name: str) -> tuple[BoardColumns, Cells]:
    """Return the rows' fields from `skill` to `proven`, against the reference of this name.

    Also return how the cells would change if every row met the same surprise, for the rank ranges.
    """
    cells, surprises = table.cells, Surprises(table)
    reference, changes = Reference(table, surprises, name), np.empty(len(cells.event))

    def judge(rows: tuple[int, int]) -> BoardColumns:
        spans, rate = table.spans_of(*rows)
        rises = surprises.of(spans, rate)
        changes[slice(*cells.bounds[list(rows)])] = surprises.of_cells(spans, rises)
        return _tested(table, reference.meets(*rows, rises))

    parts = parallel.each(judge, pairwise(table.cuts), size=len(cells.event))
    columns = {field: np.concatenate([part[field] for part in parts]) for field in parts[0]}
    if columns["proven"].any():
        rows, other, ahead = (
            np.arange(cells.rows),
            table.names.index(name),
            columns["difference"] < 0,
        )
        columns["proven"] &= upheld(
            table, np.where(ahead, rows, other), np.where(ahead, other, rows)
        )
    skips = surprises.of_skips * table.season.clock.elapsed
    return columns, replace(cells, score=changes, stand_in=skips)


def upheld(table: ScoreTable, winner: Ints, loser: Ints) -> Bools:
    """Say of pairs of rows whether a lead on what they share may count as proven.

    Two leads are real and yet take no skill. Small classes teach `base-rate` little, so whoever
    repeats the overall frequency leads it. And whoever forecasts only at the last moment leads a
    forecast that has stood since the opening.
    """
    cells, clock, spans = table.cells, table.season.clock, table.parts[0].spans
    stands = np.ones(len(winner), dtype=bool)
    if table.overall_rate is not None:
        overall = cells.means((table.overall_rate * clock.elapsed).take(cells.event))
        stands &= (loser != table.names.index(BASE_RATE)) | (cells.mean < overall)[winner]
    if spans.begin is not None and spans.end is not None:
        shares = (spans.end - spans.begin) / (clock.ends - clock.opens)[spans.event]
        stood = cells.answered.astype(np.float64)
        stood[: len(table.keys)] = np.bincount(spans.entrant, shares)[table.keys]
        stands &= (2 * stood >= cells.answered)[winner]
    return stands


def _tested(table: ScoreTable, met: Matchups) -> BoardColumns:
    their_mean = met.cells.means(met.theirs)
    if np.isinf(their_mean).any():
        met = met.where(np.isfinite(met.theirs))
        their_mean = met.cells.means(met.theirs)
    cells = met.cells
    lead = paired_test(
        cells.score - met.theirs,
        met.swing,
        cells.bounds,
        size=their_mean,
        weight=cells.cell_weight,
        cluster=table.clusters_of(cells),
        rivals=max(len(table.keys), 1),
    )
    verdict = np.array(["undecided", "worse", "better"])[lead.sign]
    return {
        "skill": 1 - ratio(cells.mean, their_mean),
        "difference": lead.mean,
        "difference_se": lead.se,
        "difference_low": lead.low,
        "difference_high": lead.high,
        "verdict": np.where(lead.enough, verdict, "too_few"),
        "proven": lead.proven,
    }
