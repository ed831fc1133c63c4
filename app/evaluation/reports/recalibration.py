"""What would relabelling gain? Each forecast is repaired by a map fitted to other events."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from app.evaluation.paired import MIN_OBSERVATIONS, paired_test
from app.evaluation.record import Record
from app.evaluation.reports import curves
from app.evaluation.reports.diagnosis import NOT_MONOTONE
from app.evaluation.reports.evidence import MIN_DIAGNOSED, binary_part, too_few_note
from app.evaluation.reports.noise import SEED
from app.evaluation.reports.repairs import FITS, Isotonic, Logistic, Method, Repair
from app.model.fields import Score, defined
from app.scoring.arrays import Bools, Floats
from app.scoring.other_outcomes import OTHER_SCORES
from app.scoring.pairs import Block

Advice = Literal["apply", "leave", "undecided"]
# benchmarks/calibration_study.py measures both methods on either side of this.
ISOTONIC_FROM = 1000


@dataclass(frozen=True)
class MapPoint:
    forecast: float
    repaired: float


@dataclass(frozen=True)
class Recalibration:
    """`gain` is `before − after`, with its 95% interval. `after` is cross-fitted over `folds`.

    `map` is fitted to the whole record; a logistic one also has its `intercept` and `slope` in
    log odds. `probabilities` are those that were sent to be repaired, after the map.
    """

    rule: str
    method: Method
    n: int
    observations: int
    folds: int
    before: Score = None
    after: Score = None
    gain: Score = None
    gain_low: Score = None
    gain_high: Score = None
    advice: Advice = "undecided"
    map: list[MapPoint] = field(default_factory=list)
    intercept: Score = None
    slope: Score = None
    probabilities: list[float] | None = None
    notes: list[str] = field(default_factory=list)


def recalibration(
    record: Record,
    *,
    method: Method | None = None,
    folds: int = 10,
    probabilities: Floats | None = None,
) -> Recalibration:
    """Measure a repair of a record's binary forecasts, and apply it to any new `probabilities`."""
    record, p, notes = binary_part(record, "recalibration")
    y, observations = record.outcome, record.observations
    method = method or ("isotonic" if observations >= ISOTONIC_FROM else "logistic")
    folds = min(folds, observations)
    before = record.rule.binary(p, y, record.options)
    found = Recalibration(
        record.rule.name, method, len(p), observations, folds, defined(record.mean(before))
    )
    if not len(p):
        return replace(found, notes=notes)
    if observations < MIN_OBSERVATIONS:
        note = too_few_note("A repair", MIN_OBSERVATIONS, observations)
        return replace(found, notes=[*notes, note])
    if y.min() == y.max():
        note = "Every outcome is the same, so there is nothing to fit a repair to."
        return replace(found, notes=[*notes, note])

    order, weight = np.argsort(p, kind="stable"), record.unit_weight

    def fit(rows: Bools) -> Repair:
        kept = order[rows[order]]
        return FITS[method](p[kept], y[kept], weight[kept])

    fold = np.random.default_rng(SEED).permutation(observations)[record.observation] % folds
    repaired = np.empty(len(p))
    for held_out in range(folds):
        repaired[fold == held_out] = fit(fold != held_out)(p[fold == held_out])
    after = record.rule.binary(repaired, y, record.options)
    stated, mended = (
        OTHER_SCORES[record.rule.name](Block.binary(each, y), record.options)[:, 0]
        for each in (p, repaired)
    )
    gains = paired_test(
        before - after,
        stated - mended - (before - after),
        np.array([0, len(p)]),
        size=record.mean(after),
        weight=weight,
        cluster=record.observation,
    )
    gain = float(gains.mean[0])

    advice: Advice = "undecided"
    if not np.isfinite(gain):
        notes.append("An infinite score gives the gain no interval: use another rule, or floor=.")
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


def _points(repair: Repair) -> list[MapPoint]:
    if isinstance(repair, Isotonic):
        forecasts = np.union1d(repair.forecast, [0.0, 1.0])
    else:
        forecasts = np.arange(101) / 100
    forecasts = forecasts[curves.thinned(len(forecasts))]
    return list(map(MapPoint, forecasts.tolist(), repair(forecasts).tolist()))
