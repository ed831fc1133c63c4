"""Notices when scores become worse than their own past, however often they are looked at.

It is a Shiryaev–Roberts statistic on each period's rank among those before it, in the manner of
Gordon and Pollak (1994), doi:10.1214/aos/1176325495. Ranks need no model of the scores.
"""

from collections.abc import Iterator

import numpy as np

from baserate import stopping
from baserate.scoring.arrays import Floats

# A period is judged once this many came before it, and by the latest of those.
FEWEST_PERIODS, MOST_PERIODS = 14, 365
# A worse model's ranks, as shares from the top, are taken to have the density ε × share^(ε − 1).
EPSILON = 0.25
# The statistic raises the alarm here. It is capped, so that the alarm ends soon after a repair.
THRESHOLD, CAP = 10_000, 300_000


def alarm_since(scores: Floats) -> int | None:
    """Return the period since which the scores have been worse, if the alarm is on at the last."""
    *_, last = None, *alarms(scores)
    return last


def alarms(scores: Floats) -> Iterator[int | None]:
    """Yield `alarm_since` as it was at each period that is judged."""
    # Scores vary more while they are high, so a bad spell would fill the top ranks. Their cube
    # roots vary about evenly, and unlike logarithms allow a score of 0.
    scores, statistic, evidence, since = np.cbrt(scores), 0.0, 0.0, 0
    for now in range(FEWEST_PERIODS, len(scores)):
        stopping.check()
        if not evidence:
            since = now
        # While the alarm is on, the bad periods do not become the new normal.
        end = since if statistic >= THRESHOLD else now
        ratio = _likelihood_ratio(
            scores[max(0, end - MOST_PERIODS) : end], scores[now - 1], scores[now]
        )
        statistic = min((1 + statistic) * ratio, CAP)
        evidence = min(max(0.0, evidence + np.log(ratio)), np.log(CAP))
        yield since if statistic >= THRESHOLD else None


def _likelihood_ratio(past: Floats, before: float, score: float) -> float:
    """Rank a score among the past ones, each less what the period before foretold of it."""
    ordered = np.sort(past)
    rank = ordered.searchsorted(past) + ordered.searchsorted(past, side="right") - float(len(past))
    correlation = (rank[1:] @ rank[:-1]) / (rank @ rank or 1)
    # A short past understates its own autocorrelation r by about (1 + 3r)/n.
    persistence = min(max(0.0, correlation + (1 + 3 * correlation) / len(past)), 1.0)
    news, new = past[1:] - persistence * past[:-1], score - persistence * before
    low, high = (
        np.count_nonzero(news > new) / len(past),
        (1 + np.count_nonzero(news >= new)) / len(past),
    )
    return float((high**EPSILON - low**EPSILON) / (high - low))
