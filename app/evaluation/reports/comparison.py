"""Is one forecaster really better than another? Diebold and Mariano's test, on shared events."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.special import stdtr, stdtrit

from app.evaluation.record import Record
from app.evaluation.reports.evidence import timing_notes, too_few_note
from app.evaluation.reports.murphy_diagram import MurphyPoint, Side, murphy_diagram
from app.evaluation.uncertainty import MIN_OBSERVATIONS
from app.model.fields import Score, defined
from app.scoring.arrays import Floats

Verdict = Literal["a", "b", "undecided", "too_few"]


@dataclass(frozen=True)
class Comparison:
    """`difference` is `mean_a − mean_b`, so below 0 favours a. `low` to `high` is its 95% interval.

    `dominates` describes these events only, and is no test.
    """

    rule: str
    n: int
    observations: int
    lags: int
    mean_a: Score = None
    mean_b: Score = None
    difference: Score = None
    se: Score = None
    low: Score = None
    high: Score = None
    p_value: Score = None
    verdict: Verdict = "too_few"
    dominates: Side | None = None
    murphy_diagram: list[MurphyPoint] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def comparison(a: Record, b: Record, *, lags: int = 0) -> Comparison:
    """Compare two records whose events are numbered alike.

    `lags` is how many observations apart, in order of cut-off, differences may be correlated.
    """
    _, in_a, in_b = np.intersect1d(a.pairs.event, b.pairs.event, return_indices=True)
    by_cutoff = np.argsort(in_a)
    a, b = a[in_a[by_cutoff]], b[in_b[by_cutoff]]
    if not len(a):
        return Comparison(a.rule.name, 0, 0, lags, notes=["The two share no scored event."])
    with np.errstate(invalid="ignore"):
        differences = a.score - b.score
    # Scores that agree up to rounding must not add up to a tiny but consistent lead.
    differences[np.abs(differences) <= 1e-13 * np.minimum(np.abs(a.score), np.abs(b.score))] = 0
    difference, diagram = a.mean(differences), murphy_diagram(a, b)
    notes = diagram.notes + timing_notes(a, "the Murphy diagram and dominates use")

    se = margin = p_value = np.nan
    if not np.isfinite(difference):
        notes.append("An infinite score has no standard error: use another rule, or floor=.")
    elif a.observations >= 2 * lags + 2:
        totals = np.bincount(a.observation, a.unit_weight * (differences - difference)) / len(a)
        se, tapered = _standard_error(totals.astype(np.float64), lags)
        if tapered:
            notes.append("The lags gave no positive variance, so they have Bartlett's weights.")

    verdict: Verdict = "undecided"
    if a.observations < (needed := max(MIN_OBSERVATIONS, 2 * lags + 2)):
        verdict = "too_few"
        notes.append(too_few_note("A verdict", needed, a.observations))
    else:
        freedom = a.observations - 1
        margin = float(stdtrit(freedom, 0.975)) * se
        p_value = float(2 * stdtr(freedom, -abs(difference) / se)) if se else float(difference == 0)
        if np.isinf(difference) or abs(difference) > margin:
            verdict = "a" if difference < 0 else "b"
    return Comparison(
        a.rule.name,
        len(a),
        a.observations,
        lags,
        mean_a=defined(a.mean(a.score)),
        mean_b=defined(a.mean(b.score)),
        difference=defined(difference),
        se=defined(se),
        low=defined(difference - margin),
        high=defined(difference + margin),
        p_value=defined(p_value),
        verdict=verdict,
        dominates=diagram.dominates,
        murphy_diagram=diagram.points,
        notes=notes,
    )


def _standard_error(totals: Floats, lags: int) -> tuple[float, bool]:
    """Return the standard error of a sum of centred `totals`, and whether the lags were tapered.

    With no lags, Harvey's correction is G/(G − 1), and this is the board's standard error.
    """
    scale = float(np.abs(totals).max())
    if not scale:
        return 0.0, False
    # Squared errors can reach 1e200, and their squares would overflow.
    totals = totals / scale
    lag = np.arange(1, lags + 1)
    products = np.array([totals[apart:] @ totals[:-apart] for apart in lag])
    variance = totals @ totals + 2 * products.sum()
    tapered = bool(variance <= 1e-12)
    if tapered:
        variance = totals @ totals + 2 * products @ (1 - lag / (lags + 1))
    count = len(totals)
    correction = count**2 / ((count - lags) * (count - lags - 1))
    return scale * float(np.sqrt(variance * correction)), tapered
