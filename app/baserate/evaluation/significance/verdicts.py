"""Tests each row of a board against the reference."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from baserate.evaluation.scores.cells import BoardColumns, Cells
from baserate.evaluation.scores.table import ScoreTable
from baserate.evaluation.significance.matchups import Matchups, Reference
from baserate.evaluation.significance.overlap import series_test
from baserate.evaluation.significance.paired import paired_test
from baserate.evaluation.significance.surprises import Surprises
from baserate.model.fields import BASE_RATE
from baserate.scoring import parallel
from baserate.scoring.arrays import Bools, Ints, ratio


def verdicts(table: ScoreTable, name: str) -> tuple[BoardColumns, Cells | None]:
    """Return the rows' fields from `skill` to `proven`, against the reference of this name.

    Also return how the cells would change under one other outcome per event, for the rank ranges,
    unless that is too little to matter. A table of series has `win_rate` too.
    """
    cells, surprises = table.cells, Surprises(table)
    reference, changes = (
        Reference(table, surprises, name),
        np.empty(len(cells.event) * surprises.matter),
    )

    def judge(rows: tuple[int, int]) -> BoardColumns:
        spans, loss = table.spans_of(*rows)
        by_outcome = surprises.of(spans, loss)
        if surprises.matter:
            changes[slice(*cells.bounds[list(rows)])] = surprises.of_cells(spans, by_outcome)
        return _verdict_columns(table, reference.matchups(*rows, by_outcome))

    parts = parallel.each(judge, pairwise(table.cuts), size=len(cells.event))
    columns = {field: np.concatenate([part[field] for part in parts]) for field in parts[0]}
    if columns["proven"].any():
        rows, other = np.arange(cells.rows), table.names.index(name)
        ahead = columns["difference"] < 0
        winner, loser = np.where(ahead, rows, other), np.where(ahead, other, rows)
        columns["proven"] &= provable(table, winner, loser)
    skips = surprises.of_skips * table.season.clock.elapsed
    if "win_rate" in columns and name in table.names:
        columns["win_rate"][table.names.index(name)] = np.nan
    return columns, replace(cells, score=changes, stand_in=skips) if surprises.matter else None


def provable(table: ScoreTable, winner: Ints, loser: Ints) -> Bools:
    """Say for each pair of rows whether the winner's lead is eligible to count as proven.

    Two kinds of lead take no skill. With small classes, repeating the overall frequency beats
    `base-rate`, so the winner must beat that too. A last-moment forecast beats one that has stood
    since the opening, so the winner must have had a forecast for at least half of the time.
    """
    cells, clock, spans = table.cells, table.season.clock, table.parts[0].spans
    allowed = np.ones(len(winner), dtype=bool)
    if table.overall_loss is not None:
        overall = cells.means((table.overall_loss * clock.elapsed).take(cells.event))
        allowed &= (loser != table.names.index(BASE_RATE)) | (cells.mean < overall)[winner]
    if spans.begin is not None and spans.end is not None:
        shares = (spans.end - spans.begin) / (clock.ends - clock.opens)[spans.event]
        stood = cells.answered.astype(np.float64)
        stood[: len(table.keys)] = np.bincount(spans.entrant, shares)[table.keys]
        allowed &= (2 * stood >= cells.answered)[winner]
    return allowed


def _verdict_columns(table: ScoreTable, shared: Matchups) -> BoardColumns:
    their_mean = shared.cells.means(shared.theirs)
    if np.isinf(their_mean).any():
        keep = np.isfinite(shared.theirs)
        shared = Matchups(shared.cells.where(keep), shared.theirs[keep], shared.swing[keep])
        their_mean = shared.cells.means(shared.theirs)
    cells, rivals, more = shared.cells, max(len(table.keys), 1), {}
    if table.panel:
        lead, more["win_rate"] = series_test(table, shared, their_mean, rivals=rivals)
    else:
        lead = paired_test(
            cells.score - shared.theirs,
            shared.swing,
            cells.bounds,
            size=their_mean,
            weight=cells.cell_weight,
            cluster=table.clusters_of(cells),
            rivals=rivals,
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
        **more,
    }
