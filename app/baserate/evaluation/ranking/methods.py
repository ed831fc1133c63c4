"""From scores on events to one score for each entrant. A new ranking is one function here.

Each takes finite cells and `field`, which marks the rows that others are measured against.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from operator import matmul
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from baserate.errors import Invalid
from baserate.evaluation.scores.cells import Cells
from baserate.model.fields import BUILT_IN
from baserate.model.limits import LIMITS, past
from baserate.model.parameters import RankingName
from baserate.scoring import parallel
from baserate.scoring.arrays import Bools, Floats, Ints, groups, ratio

BLOCK_CELLS = 4_000_000
SPARSE_BELOW = 0.01


@dataclass(frozen=True)
class Ranked:
    """Each row's score, and what the bootstrap needs to recompute it.

    A resample sums each row's `terms` under new weights, then adds `offset` or, if `is_mean`,
    divides by the row's weight. `moves` maps changes in cells' scores to changes in that result.
    `apart` marks the rows that no shared events link to the rest.
    """

    score: Floats
    cells: Cells
    terms: Floats
    moves: Callable[[Cells], Floats]
    offset: Floats | None = None
    is_mean: bool = False
    apart: Bools | None = None


def base_rate(cells: Cells, field: Bools) -> Ranked:
    """The mean over all the board's events, with a skipped one scored as the stand-in."""
    hopeless = np.isinf(cells.stand_in)
    stand_in = np.where(hopeless, 0, cells.stand_in)
    terms = _beyond_stand_in(replace(cells, stand_in=stand_in) if hopeless.any() else cells)
    score = (cells.sums(terms) + stand_in @ cells.weight) / cells.weight.sum()
    score = np.where(cells.answered == len(cells.events), cells.mean, score)
    if hopeless.any():
        score[cells.sums(hopeless[cells.event]) < hopeless[cells.events].sum()] = np.inf
    return Ranked(score, cells, terms, _beyond_stand_in)


def answered(cells: Cells, field: Bools) -> Ranked:
    """The plain mean over the entrant's own events."""

    def moves(changes: Cells) -> Floats:
        return _shares(changes, changes.weighted(changes.score), cells.row_weight)

    return Ranked(cells.mean.copy(), cells, cells.weighted(cells.score), moves, is_mean=True)


def peer(cells: Cells, field: Bools) -> Ranked:
    """The mean over all the board's events of the score less the field's mean, times n/(n − 1).

    For one of the n entrants on an event, that is its gap to the mean of the others. The factor is
    one for the whole board, or else two rows that answered the same events could change places.
    """
    most = _by_event(cells, np.repeat(field, cells.answered)).max()
    stretch = most / max(most - 1, 1) or 1

    def gaps(scores: Cells) -> Floats:
        return _beyond_field(scores, field) * float(stretch)

    terms = gaps(cells)
    return Ranked(cells.sums(terms) / cells.weight.sum(), cells, terms, gaps)


def pairwise(cells: Cells, field: Bools) -> Ranked:
    """The geometric mean of the ratios of mean scores, on shared events, to each of the field.

    This is the relative skill of Cramer et al. (2022), doi:10.1073/pnas.2113561119.
    """
    _check_size(field, "pairwise")
    loss, ones = cells.weighted(cells.score), np.ones(len(cells.score))
    totals, met = np.zeros((2, cells.rows, cells.rows))
    for _, _, (losses, answers) in _blocks(cells, loss, ones):
        totals += losses @ answers.T
        if not loss.all():
            met += answers @ answers.T
    shared = (totals + met > 0) & field
    # A ratio to a score of 0 is undefined, so such a pair counts only for the row that scored 0.
    counted = shared & ((totals.T > 0) | (totals == 0))
    finite = counted & (totals > 0)
    logs = np.log(ratio(totals, totals.T), out=np.zeros_like(totals), where=finite)
    rivals = counted.sum(axis=1).astype(np.float64)
    log_skill = ratio(logs.sum(axis=1), rivals)
    log_skill[(counted & (totals == 0) & (totals.T > 0)).any(axis=1)] = -np.inf

    # The derivative of the log skill in each event's log weight.
    share = finite / np.maximum(rivals, 1)[:, None]
    mine, theirs = (np.nan_to_num(ratio(share, total)) for total in (totals, totals.T))
    terms = np.empty(len(loss))
    for rows, at, (losses, answers) in _blocks(cells, loss, ones):
        products = partial(matmul, mine, answers), partial(matmul, theirs, losses)
        own, others = (each.take(at) for each in parallel.together(*products, size=len(at)))
        terms[rows] = loss[rows] * own - others

    def moves(changes: Cells) -> Floats:
        return _shares(changes, changes.weighted(changes.score), cells.sums(loss))

    offset, apart = log_skill - cells.sums(terms), _apart(shared, field, cells)
    return Ranked(np.exp(log_skill), cells, terms, moves, offset, apart=apart)


def adjusted(cells: Cells, field: Bools) -> Ranked:
    """The entrant's effect in a least-squares fit of score = entrant + event."""
    _check_size(field, "adjusted")
    member = np.repeat(field, cells.answered)
    share = cells.weight / np.maximum(_by_event(cells, member), 1)
    links = np.zeros((cells.rows, cells.rows))
    for _, _, (roots,) in _blocks(cells, np.sqrt(share)[cells.event] * member):
        links += roots @ roots.T
    apart = _apart(links > 0, field, cells)
    fitted = field & ~apart
    member = np.repeat(fitted, cells.answered)
    counts = _by_event(cells, member)

    # Solving for the event effects leaves one equation for each entrant. Adding a constant to
    # their matrix picks the solution whose entrant effects sum to 0.
    event_means = np.nan_to_num(ratio(_by_event(cells, cells.score * member), counts))
    excess = cells.sums(cells.weighted(cells.score - event_means[cells.event]))[fitted]
    system = np.diag(cells.row_weight[fitted]) - links[np.ix_(fitted, fitted)]
    effect = np.zeros(cells.rows)
    if fitted.any():
        try:
            effect[fitted] = np.linalg.solve(system + cells.row_weight[fitted].mean(), excess)
        except np.linalg.LinAlgError:
            raise Invalid.at(
                "ranking", "the events' weights are too unequal for adjusted"
            ) from None
    event_effect = event_means - ratio(_by_event(cells, effect[cells.row]), counts)

    cells = cells.where((counts > 0)[cells.event])
    weight = cells.weight * (counts > 0)
    level = np.nan_to_num(event_effect) @ weight / (weight.sum() or 1)
    residual = cells.score - event_effect[cells.event]
    # Event effects cancel for a row that answered everything. Subtracting them and adding them back
    # would let one rival's huge score round its own away.
    whole = cells.answered == np.count_nonzero(weight)
    if (whole | (cells.answered == 0)).all():
        return replace(answered(cells, field), apart=apart)
    score = np.where(whole, cells.mean, cells.means(residual) + level)

    def moves(changes: Cells) -> Floats:
        return _shares(changes, _beyond_field(changes, fitted), cells.row_weight)

    return Ranked(score, cells, cells.weighted(residual), moves, is_mean=True, apart=apart)


RANKINGS: dict[RankingName, Callable[[Cells, Bools], Ranked]] = {
    "base_rate": base_rate,
    "pairwise": pairwise,
    "peer": peer,
    "adjusted": adjusted,
    "answered": answered,
}


def rank_scores(name: RankingName, cells: Cells, field: Bools) -> Ranked:
    """Apply a ranking. An infinite score makes its owner's infinite, and enters nobody else's."""
    if not len(cells.events):
        return Ranked(np.full(cells.rows, np.nan), cells, cells.score, _beyond_stand_in)
    if not cells.infinite.any():
        return RANKINGS[name](cells, field)
    ranked = RANKINGS[name](cells.where(np.isfinite(cells.score)), field)
    apart = None if ranked.apart is None else ranked.apart & (cells.infinite == 0)
    return replace(ranked, score=np.where(cells.infinite, np.inf, ranked.score), apart=apart)


def _beyond_stand_in(cells: Cells) -> Floats:
    """Return each score less what a skip would have scored, weighted."""
    return cells.weighted(cells.less(cells.stand_in))


def _beyond_field(cells: Cells, field: Bools) -> Floats:
    """Return each score less the field's mean on its event, weighted; 0 where it has none."""
    member = np.repeat(field, cells.answered)
    means = ratio(_by_event(cells, cells.score * member), _by_event(cells, member))
    gaps = cells.less(means)
    return cells.weighted(np.where(np.isnan(gaps), 0, gaps))


def _shares(cells: Cells, values: Floats, totals: Floats) -> Floats:
    """Divide each cell's value by its row's total, or by infinity where that is 0."""
    shares: Floats = values / np.repeat(np.where(totals > 0, totals, np.inf), cells.answered)
    return shares


def _by_event(cells: Cells, values: Floats | Bools) -> Floats:
    return np.bincount(cells.event, values, len(cells.weight)).astype(np.float64, copy=False)


def _check_size(field: Bools, name: str) -> None:
    most = LIMITS.compared_entrants
    if len(field) > most + len(BUILT_IN) or field.sum() > most:
        limit = past("compared_entrants", f"entrants for {name}")
        raise Invalid.at(
            "ranking", replace(limit, advice="{ranking:base_rate} and {ranking:peer} have none")
        )


def _blocks(cells: Cells, *values: Floats) -> Iterator[tuple[Ints | slice, Ints, list[Any]]]:
    """Yield cells, their flat indices, and a rows × events matrix of each value, in bounded blocks.

    The matrices are sparse where hardly any of their entries are filled.
    """
    width = min(len(cells.events), max(1, BLOCK_CELLS // cells.rows))
    position = (np.cumsum(cells.weight > 0) - 1).take(cells.event)
    whole = width == len(cells.events)
    blocks: Iterator[Ints | slice] = iter([slice(None)]) if whole else groups(position // width)
    for rows in blocks:
        row, column = cells.row[rows], position if whole else position[rows] % width
        at, matrices = row * width + column, []
        for value in values:
            matrix: Any
            if len(at) < SPARSE_BELOW * cells.rows * width:
                matrix = csr_array((value[rows], (row, column)), shape=(cells.rows, width))
            else:
                matrix = np.zeros((cells.rows, width))
                matrix.ravel()[at] = value[rows]
            matrices.append(matrix)
        yield rows, at, matrices


def _apart(linked: Bools, field: Bools, cells: Cells) -> Bools:
    """Mark the field's rows that no chain of shared events links to its largest group."""
    apart = np.zeros(len(field), dtype=bool)
    members = np.flatnonzero(field & (cells.answered > 0))
    if len(members) > 1:
        _, group = connected_components(linked[np.ix_(members, members)], directed=False)
        sizes = np.bincount(group)
        answers = np.bincount(group, cells.answered[members])
        largest = np.lexsort((-answers, -sizes))[0]
        # If two groups tie for largest, there is no reason to rank either, so all rows are marked.
        tied = ((sizes == sizes[largest]) & (answers == answers[largest])).sum() > 1
        apart[members] = (group != largest) | (sizes[largest] == 1) | tied
    apart[field & (cells.answered == 0)] = True
    return apart
