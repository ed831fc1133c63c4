"""The diagnostics of binary and categorical forecasts."""

from dataclasses import astuple, replace

import numpy as np

from baserate.evaluation.decomposition.corp import corp
from baserate.evaluation.reports import curves, noise
from baserate.evaluation.reports.diagnostics.diagnosis import NOT_MONOTONE, diagnose, with_repair
from baserate.evaluation.reports.diagnostics.redraws import Category, Redraws, redraw
from baserate.evaluation.reports.evidence import MIN_DIAGNOSED
from baserate.evaluation.reports.questions import Questions
from baserate.evaluation.reports.recalibration import recalibration
from baserate.evaluation.scores.record import Record
from baserate.model.fields import defined
from baserate.model.results.diagnostics import (
    BINARY,
    OTHERS,
    CorpTerms,
    Diagnostics,
    MurphyTerms,
    ReliabilityPoint,
)
from baserate.scoring.arrays import Floats, Ints, groups
from baserate.scoring.rules import RULES, Options


def discrete_diagnostics(record: Record, bins: int) -> Diagnostics:
    binary = record.kinds == {"binary"}
    rule = record.rule if binary else RULES["brier"]
    questions = Questions.of(record)
    categories = [
        Category(questions, rows, lambda p, y: rule.binary(p, y, record.options))
        for rows in groups(questions.category)
    ]
    redraws = redraw(record, questions, categories)
    reports = [
        _against_the_rest(record, questions.row[each.rows], each, redraws, at, rule.name, bins)
        for at, each in enumerate(categories)
    ]
    if binary:
        judged = reports[0].diagnosis not in (None, "too_few")
        return with_repair(reports[0], gains=judged and recalibration(record).advice == "apply")

    shares = np.array([each.weight for each in categories]) / record.unit_weight.sum()
    score, mcb, dsc, unc = (shares @ [astuple(report.corp)[1:5] for report in reports]).tolist()
    mcb_noise, dsc_noise = _noise(redraws.mcb @ shares), _noise(redraws.dsc @ shares)
    terms = CorpTerms("brier", score, mcb, dsc, unc, mcb_noise, dsc_noise, len(redraws.mcb))
    diagnosis, advice, notes = diagnose(terms, record.observations, varied=unc > 0)
    if record.rule.name not in ("brier", "overall"):
        notes.append("Categorical events are decomposed under brier, one category at a time.")
    if OTHERS in questions.names:
        notes.append(f"Categories that are rare, or too many, are pooled as {OTHERS}.")
    falling = [n for n, r in zip(questions.names, reports, strict=True) if r.monotone is False]
    if falling:
        notes.append(f"{NOT_MONOTONE} This holds for: {', '.join(falling)}.")
    return Diagnostics(
        len(record),
        record.observations,
        kind=None if BINARY in questions.names else "categorical",
        diagnosis=diagnosis,
        advice=advice,
        corp=terms,
        murphy=MurphyTerms(*(shares @ [astuple(report.murphy) for report in reports]).tolist()),
        sharpness=float(shares @ np.array([report.sharpness for report in reports])),
        accuracy=1 - record.mean(RULES["zero_one"].score(record.pairs, record.options)),
        monotone=None if diagnosis == "too_few" else not falling,
        categories=[
            replace(report, category=name)
            for name, report in zip(questions.names, reports, strict=True)
        ],
        notes=notes,
    )


def _against_the_rest(
    record: Record, row: Ints, category: Category, redraws: Redraws, at: int, rule: str, bins: int
) -> Diagnostics:
    """Report on the `at`-th category, whose questions are about the record's events `row`."""
    p, y, tally = category.p, category.y, category.tally
    cluster = record.observation[row]
    observations = record.observations_among(row)
    varied = bool(y.min() < y.max())

    found = corp(p, y, tally.weight, np.array([0, len(p)]), category.loss)
    score, mcb, dsc, unc = (defined(x[0]) for x in (found.mean, found.mcb, found.dsc, found.unc))
    mcb_noise, dsc_noise = _noise(redraws.mcb[:, at]), _noise(redraws.dsc[:, at])
    terms = CorpTerms(rule, score, mcb, dsc, unc, mcb_noise, dsc_noise, len(redraws.mcb))
    diagnosis, advice, notes = diagnose(terms, observations, varied=varied)
    if len(tally.forecast) == 1:
        notes.append("Every forecast is the same, so they cannot tell outcomes apart.")
    monotone = None
    if varied and observations >= MIN_DIAGNOSED:
        monotone = curves.is_monotone(tally, cluster, redraws.dependence)
    if monotone is False:
        notes.append(NOT_MONOTONE)

    table, murphy = curves.binned(tally, bins)
    band = noise.percentiles(redraws.curves[at])
    curve = tally.forecast[category.shown], tally.isotonic[category.shown], *band
    mean_forecast = float(np.clip(np.average(p, weights=tally.weight), p.min(), p.max()))
    wrong = RULES["zero_one"].binary(p, y, Options())
    return Diagnostics(
        int(np.count_nonzero(np.bincount(row))),
        observations,
        kind="binary",
        mean=score,
        base_rate=tally.base_rate,
        diagnosis=diagnosis,
        advice=advice,
        corp=terms,
        murphy=murphy,
        auc=defined(found.auc[0]),
        sharpness=float(np.average((p - mean_forecast) ** 2, weights=tally.weight)),
        accuracy=float(np.average(1 - wrong, weights=tally.weight)),
        mean_forecast=mean_forecast,
        monotone=monotone,
        deciles=curves.deciles(tally),
        bins=table,
        reliability_curve=list(map(ReliabilityPoint, *np.clip(curve, 0, 1).tolist())),
        roc=curves.roc(tally),
        notes=notes,
    )


def _noise(draws: Floats) -> float:
    return max(float(noise.percentiles(draws)[1]), 0.0)
