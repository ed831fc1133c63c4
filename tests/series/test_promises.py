"""A few seeded trials of each world in benchmarks/series_study.py, which measures them in full."""

import numpy as np
import pytest
from scipy.stats import binom

from baserate.evaluation.reports import noise
from benchmarks.series_study import STUDIES

TRIALS = {"verdicts": 12, "looks": 1, "ranges": 3, "diagnoses": 2, "alarms": 30, "monitor": 3}
WORLDS = [
    pytest.param(world, TRIALS[name], id=f"{name}: {world.setting}")
    for name, worlds in STUDIES.items()
    for world in worlds
]


@pytest.mark.parametrize(("world", "trials"), WORLDS)
def test_a_promise_is_kept(world, trials, monkeypatch):
    monkeypatch.setattr(noise, "RESAMPLES", (19,))  # Fewer redraws are as valid, and quicker.
    found = world.rates(np.random.default_rng(0), trials)
    for (what, rate), (least, most) in zip(found.items(), world.promises, strict=True):
        # A rate that is just as promised would give a count outside these once in a hundred times.
        fewest, commonest = binom.ppf([0.01, 0.99], trials, [least, most])
        assert fewest <= round(trials * rate) <= commonest, what
