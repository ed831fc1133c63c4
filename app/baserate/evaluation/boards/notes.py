"""What a reader should know of a board or a row: why it has a null, and what it leaves out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from baserate.evaluation.ranking.ranks import Ranks
from baserate.evaluation.scores.cells import BoardColumns
from baserate.evaluation.scores.rule_choice import MOST_NAMED, some
from baserate.evaluation.scores.table import ScoreTable
from baserate.model.parameters import Scope
from baserate.wording import counted

FEWEST_TO_DOMINATE = 4


def row_notes(table: ScoreTable, ranks: Ranks, columns: BoardColumns) -> NDArray[Any]:
    """Explain the nulls in each row. Where several causes apply, the last one below is shown."""
    cells, notes = table.cells, np.full(table.cells.rows, None, dtype=object)
    if not table.time_averaged:
        if "auc" in columns:
            notes[np.isnan(columns["auc"])] = "Its events all had one outcome, so it has no AUC."
        if "dispersion" in columns:
            notes[np.isnan(columns["dispersion"])] = "The parts of WIS need symmetric levels."
    notes[np.isnan(columns["skill"])] = "The reference's mean score is 0, so it has no skill."
    notes[np.isnan(columns["difference"])] = "The reference has no finite score on its events."
    notes[cells.infinite > 0] = "An infinite score has no standard error, and ranks last."
    notes[ranks.rank == 0] = "Unranked: no shared events link it to the other entrants."
    notes[ranks.too_thin] = (
        "Unranked: it has under half as many answers as the most active entrant."
    )
    notes[ranks.too_absent] = "Unranked: it answered too few events."
    notes[cells.answered == 0] = "It has no forecast on these events."
    return notes


def board_notes(table: ScoreTable, scope: Scope, ranks: Ranks) -> list[str]:
    if not len(table.cells.events):
        return [_why_empty(table, scope)]
    notes = []
    if ranks.reference not in table.names:
        notes.append(f"The reference, {ranks.reference}, has no scored forecast here.")
    elif table.cells.infinite[table.names.index(ranks.reference)]:
        notes.append("Differences leave out the events on which the reference scored infinity.")
    if ranks.ranking == "pairwise" and not ranks.scaled:
        notes.append("The reference has no relative skill, so scores are not divided by it.")
    if thin := int(ranks.too_thin[: len(table.keys)].sum()):
        notes.append(
            f"Entrants with under half the answers of the most active one, which have no rank: "
            f"{thin:,}. A min_participation of 0 ranks them."
        )
    if ranks.ranking == "answered" and (ranks.participation[: len(table.keys)] < 1).any():
        notes.append("Entrants answered different events: under answered, skipping hard ones pays.")
    if table.time_averaged:
        notes.append("Scores are averaged over time, so decompositions are null.")
    return notes + _other_kinds(table, scope) + _dominant_events(table)


def _other_kinds(table: ScoreTable, scope: Scope) -> list[str]:
    left = table.chosen & table.season.forecast & (table.cells.weight == 0)
    left &= table.state.by_shape(lambda shape: shape.kind not in table.kinds) & ~table.unscalable
    if scope.kind or not left.any():
        return []
    asked = " or ".join(sorted(table.state.kinds_of(left)))
    return [
        f"This board leaves out {counted(int(left.sum()), 'event')} of another kind: choose the "
        f"kind {asked}."
    ]


def _dominant_events(table: ScoreTable) -> list[str]:
    """Say if the largest tenth of the events make up over half of the entrants' finite scores."""
    cells, state = table.cells.between(0, len(table.keys)), table.state
    if table.panel or "numeric" not in table.kinds or len(cells.events) < FEWEST_TO_DOMINATE:
        return []
    totals = cells.event_totals() * cells.weight
    largest = np.argsort(-totals)[: -(-len(cells.events) // 10)]
    largest = largest[totals[largest] > 2 * totals[cells.events].mean()]
    if not totals[largest].sum() > totals.sum() / 2:
        return []
    ids = state.ids(largest[:MOST_NAMED]).to_list()
    return [
        f"A few events make up {totals[largest].sum() / totals.sum():.0%} of the scores: "
        f"{some(ids, len(largest))}. To let all count alike, give each event a scale, and use "
        "the rule overall."
    ]


def _why_empty(table: ScoreTable, scope: Scope) -> str:
    if table.unscalable.any():
        return "No resolved event here has a scale. For raw units, set scaled to false."
    if table.chosen.any():
        return f"No resolved event here has a forecast that {table.rule.name} can score."
    if not table.state.columns["resolved"].any():
        return "No event had been resolved by then." if scope.as_of else "No event is resolved yet."
    if not scope.tag:
        return "No resolved event passes these filters."
    known = table.state.tag_names(table.state.columns["resolved"] | table.state.columns["annulled"])
    return f"No resolved event passes these filters. Their tags are: {known}."
