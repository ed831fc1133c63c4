"""Measures the gain from recalibrating binary forecasts, by cross-validation."""

from dataclasses import replace

import numpy as np

from baserate import stopping
from baserate.errors import Conflict
from baserate.evaluation.reports import curves
from baserate.evaluation.reports.diagnostics.diagnosis import NOT_MONOTONE
from baserate.evaluation.reports.evidence import MIN_DIAGNOSED, binary_part, too_few_note
from baserate.evaluation.reports.noise import SEED
from baserate.evaluation.reports.recalibration_maps import (
    FITS,
    Isotonic,
    Logistic,
    RecalibrationMap,
)
from baserate.evaluation.scores.record import Record
from baserate.evaluation.significance.paired import MIN_OBSERVATIONS, paired_test
from baserate.model.fields import defined
from baserate.model.parameters import Method
from baserate.model.results.reports import Advice, MapPoint, Recalibration
from baserate.scoring.arrays import Bools, Floats
from baserate.scoring.other_outcomes import OTHER_SCORES
from baserate.scoring.pairs import Block

# The default method is isotonic from this many observations on; docs/reports.md compares the two.
ISOTONIC_FROM = 1000


def recalibration(
    record: Record,
    *,
    method: Method | None = None,
    folds: int = 10,
    probabilities: Floats | None = None,
) -> Recalibration:
    """Cross-validate a recalibration of a record, and apply it to any new `probabilities`."""
    record, p, notes = binary_part(record, "recalibration")
    y, observations = record.outcome, record.observations
    method = method or ("isotonic" if observations >= ISOTONIC_FROM else "logistic")
    folds = min(folds, observations)
    before = record.rule.binary(p, y, record.options)
    found = Recalibration(
        record.rule.name, method, len(p), observations, folds, defined(record.mean(before))
    )
    if len(p) and observations < MIN_OBSERVATIONS:
        notes.append(too_few_note("A repair", MIN_OBSERVATIONS, observations))
    elif len(p) and y.min() == y.max():
        notes.append("Every outcome is the same, so there is nothing to fit a repair to.")
    if observations < MIN_OBSERVATIONS or y.min() == y.max():
        if probabilities is not None:
            raise Conflict.at("entrant", f"has no repair to apply. {notes[-1]}")
        return replace(found, notes=notes)

    order, weight = np.argsort(p, kind="stable"), record.unit_weight

    def fit(rows: Bools) -> RecalibrationMap:
        kept = order[rows[order]]
        return FITS[method](p[kept], y[kept], weight[kept])

    fold = np.random.default_rng(SEED).permutation(observations)[record.observation] % folds
    repaired = np.empty(len(p))
    for held_out in range(folds):
        stopping.check()
        repaired[fold == held_out] = fit(fold != held_out)(p[fold == held_out])
    after = record.rule.binary(repaired, y, record.options)
    other_before, other_after = (
        OTHER_SCORES[record.rule.name](Block.binary(each, y), record.options)[:, 0]
        for each in (p, repaired)
    )
    gains = paired_test(
        before - after,
        other_before - other_after - (before - after),
        np.array([0, len(p)]),
        size=record.mean(after),
        weight=weight,
        cluster=record.observation,
    )
    gain = float(gains.mean[0])

    advice: Advice = "undecided"
    if not np.isfinite(gain):
        notes.append("An infinite score gives the gain no interval: use another rule, or a floor.")
    elif observations < MIN_DIAGNOSED:
        notes.append(too_few_note("Advice", MIN_DIAGNOSED, observations))
    elif gains.sign[0]:
        advice = "apply" if gain > 0 else "leave"
    if observations >= MIN_DIAGNOSED and not curves.is_monotone(
        curves.Tally.of(p, y, weight), record.observation, float(record.clustered)
    ):
        notes.append(NOT_MONOTONE)
    repair = fit(np.ones(len(p), dtype=bool))
    if isinstance(repair, Logistic):
        found = replace(found, intercept=repair.intercept, slope=repair.slope)
    return replace(
        found,
        after=record.mean(after),
        gain=defined(gain),
        gain_low=defined(gains.low[0]),
        gain_high=defined(gains.high[0]),
        advice=advice,
        map=_points(repair),
        probabilities=None if probabilities is None else repair(probabilities).tolist(),
        notes=notes,
    )


def _points(repair: RecalibrationMap) -> list[MapPoint]:
    if isinstance(repair, Isotonic):
        forecasts = np.union1d(repair.forecast, [0.0, 1.0])
    else:
        forecasts = np.arange(101) / 100
    forecasts = forecasts[curves.thinned(len(forecasts))]
    return list(map(MapPoint, forecasts.tolist(), repair(forecasts).tolist()))
