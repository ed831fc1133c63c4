"""From the terms of a score to a diagnosis, and the words for each."""

from dataclasses import replace

from baserate.evaluation.reports.evidence import MIN_DIAGNOSED, too_few_note
from baserate.model.results.diagnostics import CorpTerms, Diagnosis, Diagnostics

ADVICE: dict[Diagnosis, str] = {
    "too_few": "There is too little evidence to tell skill from luck: wait for more outcomes.",
    "uninformed": "These forecasts tell outcomes apart no better than chance: they need more "
    "information, and no relabelling can supply it.",
    "informed": "These forecasts carry information and no miscalibration was detected: use them "
    "as they are, and look to new information for any gain.",
    "mislabelled": "These forecasts carry information but state it wrongly: the bins show where.",
    "misleading": "These forecasts are miscalibrated and show no information: the base rate "
    "would serve better.",
}
RECALIBRATE = (
    "These forecasts carry information but state it wrongly: recalibrate them, which gains out of "
    "sample and needs no new information."
)
NO_GAIN = (
    "These forecasts carry information. They show some miscalibration, but a repair has no clear "
    "gain out of sample: use them as they are."
)
NOT_MONOTONE = (
    "The calibration curve is not monotone: somewhere, higher forecasts come true less often. "
    "dsc and auc then understate what the forecaster knows, and an isotonic repair flattens "
    "that stretch instead of mending it. The bins show where."
)


def diagnose(
    terms: CorpTerms, observations: int, *, varied: bool, needed: int = MIN_DIAGNOSED
) -> tuple[Diagnosis | None, str, list[str]]:
    """Return the diagnosis, its advice, and notes. `varied` says that the outcomes differ."""
    if observations < needed or not varied:
        notes = [] if varied else ["Every outcome is the same, so there is nothing to tell apart."]
        if observations < needed:
            notes.append(too_few_note("A diagnosis", needed, observations))
        return "too_few", ADVICE["too_few"], notes
    score, mcb, dsc, unc = terms.score, terms.mcb, terms.dsc, terms.unc
    if score is None or mcb is None or dsc is None or unc is None or mcb == float("inf"):
        advice = "An infinite score outweighs all the rest: diagnose under brier, or with a floor."
        return None, advice, ["The mean score is infinite, so there is no diagnosis."]
    informed = _exceeds(dsc, terms.dsc_noise or 0, unc)
    found: Diagnosis
    if _exceeds(mcb, terms.mcb_noise or 0, max(score, unc)):
        found = "mislabelled" if informed else "misleading"
    else:
        found = "informed" if informed else "uninformed"
    return found, ADVICE[found], []


def with_repair(found: Diagnostics, *, gains: bool) -> Diagnostics:
    """Make a binary record's advice agree with whether recalibration `gains` out of sample."""
    if gains and found.diagnosis in ("informed", "mislabelled"):
        return replace(found, diagnosis="mislabelled", advice=RECALIBRATE)
    if gains and found.diagnosis == "uninformed":
        return replace(found, diagnosis="misleading", advice=ADVICE["misleading"])
    return replace(found, advice=NO_GAIN) if found.diagnosis == "mislabelled" else found


def _exceeds(term: float, noise: float, scale: float) -> bool:
    """Say whether a term is above its noise by more than the rounding of a score of this size."""
    return term > noise + 1e-10 * scale
