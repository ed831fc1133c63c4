"""The expected loss of honest and dishonest forecasts of a binary event."""

import numpy as np

from baserate.scoring.arrays import Floats
from baserate.scoring.rules import Options, Rule


def expected_losses(rule: Rule, belief: float, reports: Floats) -> Floats:
    """Return each report's expected loss, for someone who believes `belief`."""
    losses = np.zeros(len(reports))
    for outcome, chance in ((1.0, belief), (0.0, 1 - belief)):
        # An impossible outcome costs nothing, even where its loss is infinite.
        if chance > 0:
            losses += chance * rule.binary(reports, np.full(len(reports), outcome), Options())
    return losses
