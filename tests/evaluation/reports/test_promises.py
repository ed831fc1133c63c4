"""Small seeded runs of benchmarks/calibration_study.py. The bounds allow for their few trials."""

import numpy as np
import pytest
from pytest import approx

from baserate.evaluation.reports.diagnostics import redraws
from benchmarks import calibration_study as study


@pytest.mark.parametrize(
    "design", [(30, 1, 0), (200, 1, 0), (200, 5, 0.8)], ids=["30", "200", "200 in clusters"]
)
def test_false_alarms_are_about_one_in_twenty(design, monkeypatch):
    # The least number of redraws makes the same promise, in a tenth of the time.
    monkeypatch.setattr(redraws, "BUDGET", 0)
    found = study.rates(study.alarms, np.random.default_rng(0), design, 120)
    for name in ("equals called different", "honest called miscalibrated"):
        assert 0.01 <= found[name] <= 0.1, name
    assert found["unrelated called informed"] <= 0.1
    assert max(found["honest told `apply`"], found["honest called not monotone"]) <= 0.025


def test_an_isotonic_repair_recovers_the_worlds_known_shares():
    deficit, gains = study.repair_gains(np.random.default_rng(0), 2000, 20)
    known = {"hedged": (0.013025, 0.91), "loud": (0.0085, 0.85), "shouting": (0.017887, 0.94)}
    for name, (reliability, share) in known.items():
        assert deficit[name] == approx(reliability, rel=0.03)
        assert gains[name, "isotonic"] / deficit[name] == approx(share, abs=0.04)
    assert gains["honest", "isotonic"] == approx(-0.0012, abs=0.0003)
