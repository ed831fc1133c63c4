"""The service's terms, in words that a newcomer can follow."""

from typing import NamedTuple

from baserate.model.results.diagnostics import BINARY, OTHERS


class Term(NamedTuple):
    name: str
    meaning: str


RULES = {
    "brier": Term("Brier score", "the squared gap between the stated chance and what happened"),
    "log": Term("Log score", "the surprise at what happened, which punishes misplaced certainty"),
    "spherical": Term("Spherical score", "how far the stated chances point away from the outcome"),
    "rps": Term("Ranked probability score", "a Brier score that gives credit for a near miss"),
    "crps": Term("CRPS", "the distance from the whole forecast to the outcome, in its units"),
    "pinball": Term("Pinball loss", "how far the stated quantiles were from the outcome"),
    "wis": Term("Weighted interval score", "the intervals' width, plus a penalty for each miss"),
    "interval": Term("Interval score", "one interval's width, plus a penalty if it misses"),
    "absolute_error": Term("Absolute error", "the distance from the median to the outcome"),
    "squared_error": Term("Squared error", "the squared distance from the mean to the outcome"),
    "overall": Term("Overall score", "Brier and numeric scores, brought to one scale"),
}

RANKINGS = {
    "base_rate": Term(
        "Skips as base rate",
        "the mean over all events. A skipped event counts as a forecast of the base rate, "
        "or on a series as the naive forecast, so skipping earns nothing",
    ),
    "pairwise": Term(
        "Relative skill",
        "a ratio, from comparing each pair of entrants on the events that both answered. "
        "Below 1 is better than the reference",
    ),
    "peer": Term(
        "Against peers",
        "the mean gap to the field on each event. Below 0 is better than the field was",
    ),
    "adjusted": Term(
        "Adjusted for difficulty", "the mean after allowing for how hard each entrant's events were"
    ),
    "answered": Term("Answered events", "the plain mean over the events that the entrant answered"),
}


DIAGNOSES = {
    "informed": "Informed, and not shown to be miscalibrated.",
    "mislabelled": "Informed, but miscalibrated.",
    "uninformed": "No sign of miscalibration, and no sign of information.",
    "misleading": "Miscalibrated, with no sign of information.",
    "too_few": "Too early to say.",
}

KINDS = {"binary": "Yes or no", "categorical": "Categories", "numeric": "A number"}
CATEGORIES = {BINARY: "yes-or-no events", OTHERS: "the other categories"}

ERRORS = {
    403: "That is not allowed",
    404: "There is nothing here",
    409: "That does not fit what is stored",
    413: "That is too large",
    422: "That cannot be used as it is",
    503: "The service is busy",
}


def rule(name: str) -> Term:
    """Return a rule's term. A new rule goes by its own name until it has one here."""
    return RULES.get(name) or Term(name, "a loss")
