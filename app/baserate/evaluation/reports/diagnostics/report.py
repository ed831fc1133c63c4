"""The diagnostics report, which picks the decomposition that suits the kind of event."""

from dataclasses import replace

from baserate.evaluation.reports.diagnostics.diagnosis import ADVICE
from baserate.evaluation.reports.diagnostics.discrete import discrete_diagnostics
from baserate.evaluation.reports.diagnostics.numeric import numeric_diagnostics
from baserate.evaluation.reports.evidence import timing_notes
from baserate.evaluation.scores.record import Record
from baserate.model.fields import defined
from baserate.model.results.diagnostics import Diagnostics


def diagnostics(record: Record, *, bins: int = 10) -> Diagnostics:
    """Decompose a record's score, and judge each term against what chance would show."""
    if not len(record):
        notes = ["There is no scored forecast."]
        return Diagnostics(0, 0, diagnosis="too_few", advice=ADVICE["too_few"], notes=notes)
    if "numeric" not in record.kinds:
        found = discrete_diagnostics(record, bins)
    elif len(record.kinds) == 1:
        found = numeric_diagnostics(record, bins)
    else:
        found = Diagnostics(
            len(record),
            record.observations,
            advice="Choose one kind of event.",
            notes=["Numeric events and probabilities have no decomposition in common."],
        )
    notes = found.notes + timing_notes(record, "the decomposition uses")
    return replace(found, mean=defined(record.mean(record.score)), notes=notes)
