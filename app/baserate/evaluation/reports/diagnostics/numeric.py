"""The diagnostics of numeric forecasts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from baserate.evaluation.reports import noise
from baserate.evaluation.reports.diagnostics import coverage
from baserate.evaluation.reports.diagnostics.diagnosis import diagnose
from baserate.evaluation.reports.diagnostics.quantile_fit import QuantileFit
from baserate.evaluation.reports.evidence import MIN_DIAGNOSED, MIN_STRETCHES
from baserate.evaluation.reports.quantile_table import QuantileTable, levels_of
from baserate.evaluation.scores.record import Record
from baserate.model.fields import defined
from baserate.model.results.diagnostics import CorpTerms, Diagnostics, IntervalCoverage
from baserate.scoring.arrays import Floats

# This limits quantiles × redraws to about a second's work. Each fit counts as _OVERHEAD quantiles.
BUDGET = 2_000_000
_OVERHEAD = 1500
# Past this many quantiles or levels, the redraws and the diagnosis use a part of them.
MOST_QUANTILES = 150_000
MOST_LEVELS = 25
MISLABELLED = (
    "These forecasts carry information but state it wrongly: coverage and bias show whether to "
    "widen, narrow or shift them."
)


def numeric_diagnostics(record: Record, bins: int) -> Diagnostics:
    table = QuantileTable.of(record, levels_of(record))
    if not table.usable.any():
        advice = "No forecast can be read as quantiles, so there is no diagnosis."
        counts = len(record), record.observations
        return Diagnostics(*counts, "numeric", advice=advice, notes=table.notes)
    usable, notes = record[table.usable], list(table.notes)

    some, its_record = _affordable(table, usable)
    tested = _with_noise(some, its_record)
    varied = bool(table.y.min() < table.y.max())
    of_series = record.stretch is not None and len(its_record) >= MIN_DIAGNOSED
    needed = MIN_STRETCHES if of_series else MIN_DIAGNOSED
    diagnosis, advice, more = diagnose(
        tested, its_record.observations, varied=varied, needed=needed
    )
    intervals = coverage.intervals(table, usable)
    if diagnosis == "mislabelled":
        advice = MISLABELLED
    elif diagnosis == "informed" and usable.observations < MIN_DIAGNOSED:
        advice = _on_few_stretches(intervals)
    terms = tested
    if some is not table:
        score, mcb, dsc, unc = map(defined, _decomposer(table, usable)(table.y))
        terms = CorpTerms(table.rule, score, mcb, dsc, unc)
        notes.append(
            f"The record is too large to redraw, so the noise levels are null. The diagnosis "
            f"rests on a seeded choice of {len(some.y):,} events at {len(some.levels)} levels."
        )
    histogram, bias = coverage.pit(usable, bins)
    return Diagnostics(
        len(record),
        usable.observations,
        kind="numeric",
        diagnosis=diagnosis,
        advice=advice,
        corp=terms,
        bias=defined(bias),
        coverage=coverage.coverage(table, usable),
        intervals=intervals,
        pit=histogram,
        notes=notes + more,
    )


def _on_few_stretches(intervals: list[IntervalCoverage]) -> str:
    """Word the advice where only a gross miscalibration would have been detected."""
    short = [e for e in intervals if e.level <= 0.95 and 1 - e.coverage >= 2 * (1 - e.level)]
    if not short:
        return "These forecasts carry information. A modest miscalibration would not show yet."
    return (
        f"These forecasts carry information, but their {short[-1].level:.0%} intervals held only "
        f"{short[-1].coverage:.0%}. Misses come in runs, so that may be bad luck: do not count on "
        "the intervals until more outcomes are in."
    )


def _affordable(table: QuantileTable, record: Record) -> tuple[QuantileTable, Record]:
    """Return as much of the table as can be redrawn in a few seconds."""
    scored = table.scored
    if len(scored) > MOST_LEVELS:
        kept = scored[np.rint(np.linspace(0, len(scored) - 1, MOST_LEVELS)).astype(np.intp)]
        levels = tuple(table.levels[at] for at in kept)
        table = replace(table, q=table.q[:, kept], levels=levels, shares=table.shares[kept])
    most = MOST_QUANTILES // min(len(scored), MOST_LEVELS)
    if len(record) > most:
        rows = np.sort(np.random.default_rng(noise.SEED).choice(len(record), most, replace=False))
        table, record = replace(table, q=table.q[rows], y=table.y[rows]), record[rows]
    return table, record


def _decomposer(table: QuantileTable, record: Record) -> Callable[[Floats], Floats]:
    """Return the function from outcomes to the score, mcb, dsc and unc, summed over the levels."""
    scored = table.scored
    fits = [QuantileFit(table.q[:, at], record.unit_weight, table.levels[at]) for at in scored]

    def decompose(y: Floats) -> Floats:
        order = np.argsort(y)
        terms: Floats = table.shares[scored] @ np.array([fit.terms(y, order) for fit in fits])
        return terms

    return decompose


def _with_noise(table: QuantileTable, record: Record) -> CorpTerms:
    decompose = _decomposer(table, record)
    count = noise.resamples_for(len(table.scored) * (len(record) + _OVERHEAD), BUDGET)

    def noise_of(draw: Callable[[Floats], Floats], place: Callable[[Floats], Floats]) -> Floats:
        """Return the 95th percentile of each term. `place` is an outcome's centred level."""
        dependence = noise.dependence(
            record,
            place(table.y),
            lambda u: place(draw(u)),
            together=record.observation,
            weight=record.unit_weight,
        )
        draws = [decompose(draw(u)) for u in noise.uniforms(record, dependence, count)]
        return noise.percentiles(np.array(draws))[1]

    def in_forecast(y: Floats) -> Floats:
        above: Floats = np.sign(y[:, None] - table.q).mean(axis=1) / 2
        return above + np.mean(table.levels) - 0.5

    ascending = np.sort(table.y)

    def in_outcomes(y: Floats) -> Floats:
        ranks = np.searchsorted(ascending, y) + np.searchsorted(ascending, y, side="right")
        return ranks / (2 * len(y)) - 0.5

    def unrelated(u: Floats) -> Floats:
        # Permuting the outcomes keeps their spread exactly. Equal values of u get the same outcome.
        ordered = np.sort(u)
        ranks = np.searchsorted(ordered, u) + np.searchsorted(ordered, u, side="right")
        return ascending[ranks // 2]

    mcb_noise = noise_of(lambda u: _from_forecasts(table, u), in_forecast)[1]
    dsc_noise = noise_of(unrelated, in_outcomes)[2]
    score, mcb, dsc, unc = map(defined, decompose(table.y))
    return CorpTerms(
        table.rule, score, mcb, dsc, unc, defined(mcb_noise), defined(dsc_noise), count
    )


def _from_forecasts(table: QuantileTable, u: Floats) -> Floats:
    """Draw outcomes of which the forecasts are the true quantiles.

    Between and beyond its levels, a forecast is continued as a normal distribution would be. A
    single quantile has no spread, so the real error's size is kept and only its side is drawn.
    """
    q = table.q
    if len(table.levels) == 1:
        side = np.where(u < table.levels[0], -1.0, 1.0)
        drawn: Floats = q[:, 0] + side * np.abs(table.y - q[:, 0])
        return drawn
    knots, z = ndtri(np.array(table.levels)), ndtri(np.maximum(u, 1e-16))
    left = np.clip(np.searchsorted(knots, z) - 1, 0, len(knots) - 2)
    rows = np.arange(len(q))
    along = (z - knots[left]) / (knots[left + 1] - knots[left])
    between: Floats = q[rows, left] + along * (q[rows, left + 1] - q[rows, left])
    return between
