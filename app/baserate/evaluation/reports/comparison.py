"""Is one forecaster really better than another? Diebold and Mariano's test, on shared events."""

from dataclasses import replace

import numpy as np

from baserate.errors import Invalid
from baserate.evaluation.reports.evidence import timing_notes, too_few_note
from baserate.evaluation.reports.murphy_diagram import murphy_diagram
from baserate.evaluation.scores.rule_choice import some
from baserate.evaluation.scores.table import ScoreTable
from baserate.evaluation.significance.matchups import Matchups, Reference
from baserate.evaluation.significance.overlap import THESE_DATES, TOO_FEW_SERIES, series_test
from baserate.evaluation.significance.paired import MIN_OBSERVATIONS, paired_test
from baserate.evaluation.significance.surprises import Surprises
from baserate.evaluation.significance.verdicts import provable
from baserate.model.fields import defined
from baserate.model.results.reports import Comparison, Winner
from baserate.scoring.arrays import Ints, closes_run, opens_run
from baserate.scoring.keys import distinct_values


def comparison(table: ScoreTable, name_a: str, name_b: str, *, lags: int = 0) -> Comparison:
    """Compare two entrants.

    `lags` is how many observations apart, in order of cut-off, differences may be correlated.
    Series need none.
    """
    shared = matchups(table, name_a, name_b)
    if shared is None or not len(shared.theirs):
        return Comparison(table.rule.name, 0, 0, lags, notes=["The two share no scored event."])
    cells, on_series = shared.cells, bool(table.panel) and not lags
    with np.errstate(invalid="ignore"):
        lead = (
            series_test(table, shared, cells.means(shared.theirs))[0]
            if on_series
            else paired_test(
                cells.score - shared.theirs,
                shared.swing,
                cells.bounds,
                size=cells.means(shared.theirs),
                weight=cells.cell_weight,
                cluster=_in_time(table, cells.event) if lags else table.clusters_of(cells),
                lags=lags,
            )
        )
    observations = int(lead.observations[0])
    a, b = (
        record[np.intersect1d(record.pairs.event, cells.event, return_indices=True)[1]]
        for record in map(table.record, (name_a, name_b))
    )
    diagram = murphy_diagram(a, b)
    notes = diagram.notes + timing_notes(a, "the Murphy diagram and dominates use")
    if not np.isfinite(lead.mean[0]):
        notes.append("An infinite score has no standard error: use another rule, or a floor.")
    if lead.tapered:
        notes.append("The lags gave no positive variance, so they have Bartlett's weights.")
    found = Comparison(
        a.rule.name,
        len(a),
        observations,
        lags,
        mean_a=defined(cells.mean[0]),
        mean_b=defined(cells.means(shared.theirs)[0]),
        difference=defined(lead.mean[0]),
        se=defined(lead.se[0]),
        dominates=diagram.dominates,
        murphy_diagram=diagram.points,
        notes=notes,
    )
    if not lead.enough[0]:
        needed = max(MIN_OBSERVATIONS, 2 * lags + 2)
        notes.append(
            TOO_FEW_SERIES if on_series else too_few_note("A verdict", needed, observations)
        )
        return found
    if table.panel and table.panel.only(distinct_values(table.pair[cells.event])).is_brief:
        notes.append(THESE_DATES)
    verdicts: tuple[Winner, ...] = ("undecided", "b", "a")
    rows = np.array([[table.names.index(name)] for name in (name_a, name_b)])
    winner, loser = rows if lead.sign[0] < 0 else rows[::-1]
    return replace(
        found,
        low=defined(lead.low[0]),
        high=defined(lead.high[0]),
        p_value=defined(lead.p_value[0]),
        verdict=verdicts[lead.sign[0]],
        proven=bool(lead.proven[0] and provable(table, winner, loser)[0]),
    )


def matchups(table: ScoreTable, a: str, b: str) -> Matchups | None:
    """Pair a's scores with b's on the events that they share. Return None if a has no row."""
    if a not in table.names:
        return None
    surprises, row = Surprises(table), table.names.index(a)
    changes = surprises.of(*table.spans_of(row, row + 1))
    return Reference(table, surprises, b).matchups(row, row + 1, changes)


def _in_time(table: ScoreTable, events: Ints) -> Ints:
    """Number events' clusters by their first and last cut-offs, or refuse if two have the same."""
    _, cluster = np.unique(table.cluster[events], return_inverse=True)
    order = np.lexsort((table.state.cutoff[events], cluster))
    observation, event = cluster[order], events[order]
    first, last = event[opens_run(observation)], event[closes_run(observation)]
    times = table.state.cutoff[first], table.state.cutoff[last]
    in_time = np.lexsort(times[::-1])
    if not (apart := opens_run(*(each[in_time] for each in times))).all():
        at = in_time[apart.argmin()]
        tied = np.isin(
            observation, np.flatnonzero((times[0] == times[0][at]) & (times[1] == times[1][at]))
        )
        ids = table.state.ids(event[tied]).to_list()
        raise Invalid.at(
            "lags",
            f"needs the events' order, which their cut-offs do not tell for {some(ids)}. Give each "
            "event its closes_at, and make those that close together a cluster",
        )
    return np.argsort(in_time)[cluster]
