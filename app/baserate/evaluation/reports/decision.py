"""What are the forecasts worth to someone who can pay a cost to avoid a loss?"""

import numpy as np

from baserate.evaluation.reports.curves import Tally, thinned
from baserate.evaluation.reports.evidence import MIN_DIAGNOSED, binary_part
from baserate.evaluation.scores.record import Record
from baserate.model.fields import defined
from baserate.model.results.reports import DecisionValue, ValuePoint
from baserate.scoring.arrays import ratio


def decision_value(record: Record, *, cost: float, loss: float) -> DecisionValue:
    """Return the cost–loss value of a record's binary forecasts, for 0 < `cost` < `loss`.

    This is the relative economic value of Richardson (2000), doi:10.1002/qj.49712656313.
    """
    record, p, notes = binary_part(record, "decision value")
    if not len(record):
        return DecisionValue(0, cost / loss, notes=notes)
    tally = Tally.of(p, record.outcome, record.unit_weight)
    rate, grid = tally.base_rate, (thinned(99) + 1) / 100
    threshold = np.append(cost / loss, grid)
    # Regret is the expense beyond that of perfect foresight, in units of the loss. `rounding` stops
    # a forecast of 0.1 from exceeding the threshold 0.3/3, which is computed as just under 0.1.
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
