"""What are the forecasts worth to someone who can pay a cost to avoid a loss?"""

import numpy as np

from baserate.evaluation.reports.curves import Tally, thinned
from baserate.evaluation.reports.evidence import MIN_DIAGNOSED, binary_part
from baserate.evaluation.scores.record import Record
from baserate.model.fields import defined
from baserate.model.results.reports import DecisionValue, ValuePoint
from baserate.scoring.arrays import ratio


def decision_value(record: Record, *, cost: float, loss: float) -> DecisionValue:
    """Price a record's binary forecasts, for 0 < `cost` < `loss`."""
    record, p, notes = binary_part(record, "decision value")
    if not len(record):
        return DecisionValue(0, cost / loss, notes=notes)
    tally = Tally.of(p, record.outcome, record.unit_weight)
    rate, grid = tally.base_rate, (thinned(99) + 1) / 100
    threshold = np.append(cost / loss, grid)
    # What is spent beyond foresight's expense, in units of the loss.
    # 0.3/3 is just under 0.1, and a forecast of 0.1 is not above that threshold.
    regret = tally.loss(threshold, rounding=1e-15) / tally.total.sum()
    with np.errstate(over="ignore"):
        value = 1 - ratio(regret, np.minimum(threshold * (1 - rate), (1 - threshold) * rate))
    if rate in (0, 1):
        notes.append("Every outcome is the same, so the base rate is perfect and value is null.")
    if record.observations < MIN_DIAGNOSED:
        notes.append(f"On fewer than {MIN_DIAGNOSED} observations, these figures are mostly luck.")
    return DecisionValue(
        len(record),
        cost / loss,
        rate,
        cost * rate + loss * float(regret[0]),
        min(cost, loss * rate),
        cost * rate,
        defined(value[0]),
        list(map(ValuePoint, grid.tolist(), map(defined, value[1:]))),
        notes,
    )
