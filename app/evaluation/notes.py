"""Why a board, or one of its rows, has a null or lacks something."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.evaluation.ranks import Places
from app.evaluation.score_table import ScoreTable
from app.evaluation.selection import tag_names
from app.model.parameters import Scope

Columns = dict[str, NDArray[Any]]


def row_notes(table: ScoreTable, placed: Places, columns: Columns) -> NDArray[Any]:
    """Say why a row has a null. Of several causes, the last here is given."""
    cells, notes = table.cells, np.full(table.cells.rows, None, dtype=object)
    if not table.time_averaged:
        if "auc" in columns:
            notes[np.isnan(columns["auc"])] = "Its events all had one outcome, so it has no AUC."
        if "dispersion" in columns:
            notes[np.isnan(columns["dispersion"])] = "The parts of WIS need symmetric levels."
    notes[np.isnan(columns["skill"])] = "The reference's mean score is 0, so it has no skill."
    notes[np.isnan(columns["difference"])] = "The reference has no finite score on its events."
    notes[cells.infinite > 0] = "An infinite score has no standard error, and ranks last."
    notes[placed.rank == 0] = "Unranked: no shared events link it to the other entrants."
    notes[placed.too_absent] = "Unranked: it answered less than min_participation."
    notes[cells.answered == 0] = "It has no forecast on these events."
    return notes


def board_notes(table: ScoreTable, scope: Scope, placed: Places) -> list[str]:
    if not len(table.cells.events):
        return [_why_empty(table, scope)]
    notes = []
    if placed.reference not in table.names:
        notes.append(f"The reference, {placed.reference}, has no scored forecast here.")
    elif table.cells.infinite[table.names.index(placed.reference)]:
        notes.append("Differences leave out the events on which the reference scored infinity.")
    if placed.ranking == "pairwise" and not placed.scaled:
        notes.append("The reference has no relative skill, so scores are not divided by it.")
    if placed.ranking == "answered" and (placed.participation[: len(table.keys)] < 1).any():
        notes.append("Entrants answered different events: under answered, skipping hard ones pays.")
    if table.time_averaged:
        notes.append("Scores are averaged over time, so decompositions are null.")
    return notes


def _why_empty(table: ScoreTable, scope: Scope) -> str:
    if table.chosen.any():
        return f"No resolved event here has a forecast that {table.rule.name} can score."
    if not table.state.columns["resolved"].any():
        return "No event had been resolved by then." if scope.as_of else "No event is resolved yet."
    if not scope.tag:
        return "No resolved event passes these filters."
    known = tag_names(table.state.snapshot.events.values())
    return f"No resolved event passes these filters. Their tags are: {known}."
