"""Simulated forecasters of known skill, for the demo tournament.

A hidden state Z is standard normal, and an event happens with probability Φ(−0.5 + 1.2 Z).
"""

import numpy as np
from scipy.special import ndtr

from baserate.scoring.arrays import Floats

# Honest forecasters, by the correlation between Z and the signal that each sees.
KNOWLEDGE = {
    "knows-nothing": 0.0,
    "knows-25": 0.25,
    "knows-50": 0.5,
    "knows-70": 0.7,
    "knows-85": 0.85,
    "honest": 1.0,
}
# Forecasters who know Z as `honest` does, by how much they stretch it.
LOUDNESS = {"hedged": 0.5, "loud": 1.8, "shouting": 2.5}


def draw(events: int, seed: int) -> tuple[Floats, dict[str, Floats]]:
    """Return the events' outcomes, and each forecaster's probabilities."""
    random = np.random.default_rng(seed)
    state = random.standard_normal(events)
    outcomes = (random.random(events) < ndtr(-0.5 + 1.2 * state)).astype(np.float64)
    forecasts = {}
    for name, known in KNOWLEDGE.items():
        unknown = 1 - known**2
        signal = known * state + np.sqrt(unknown) * random.standard_normal(events)
        forecasts[name] = ndtr((-0.5 + 1.2 * known * signal) / np.sqrt(1 + 1.44 * unknown))
    for name, k in LOUDNESS.items():
        forecasts[name] = ndtr(-0.5 * np.sqrt((1 + 1.44 * k**2) / 2.44) + 1.2 * k * state)
    return outcomes, forecasts
