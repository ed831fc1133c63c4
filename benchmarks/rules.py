"""Time the rules against other libraries in the same run, and check that the answers agree."""

import os
from collections.abc import Callable

# The service gives each worker one thread, and so do the peers. This must precede NumPy's import.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numba  # noqa: F401  (without it, properscoring silently falls back to a slower path)
import numpy as np
import properscoring
import scoringrules

from baserate.scoring.arrays import Floats
from baserate.scoring.forecasts import Forecasts, Form, Shape
from baserate.scoring.pairs import Pairs
from baserate.scoring.rules import RULES, Options
from benchmarks.harness import Result, main, timed
from benchmarks.hub_season import LEVELS

REPEATS = 15
HUB_LEVELS = tuple(LEVELS.tolist())

Work = Callable[[], Floats]


def run(seed: int) -> list[Result]:
    rng = np.random.default_rng(seed)
    return [_crps(rng), _wis(rng)]


def _crps(rng: np.random.Generator) -> Result:
    # Samples are stored sorted, and the peer is given the same sorted rows.
    x, y = np.sort(rng.normal(size=(100_000, 100))), rng.normal(size=100_000)
    ours, theirs = _race(
        _scorer("crps", Form.SAMPLES, Shape("numeric"), x, y),
        lambda: properscoring.crps_ensemble(y, x),
    )
    return Result("CRPS of 100,000 × 100 samples", ours, "properscoring, numba", theirs, 2)


def _wis(rng: np.random.Generator) -> Result:
    q, y = np.sort(rng.normal(size=(240_000, len(HUB_LEVELS)))), rng.normal(size=240_000)
    levels = np.array(HUB_LEVELS)
    lower, median, upper = q[:, :11].copy(), q[:, 11].copy(), q[:, :11:-1].copy()
    ours, theirs = _race(
        _scorer("wis", Form.QUANTILES, Shape("numeric", levels=HUB_LEVELS), q, y),
        lambda: scoringrules.crps_quantile(y, q, levels, backend="numba"),
        lambda: scoringrules.weighted_interval_score(
            y, median, lower, upper, 2 * levels[:11], backend="numba"
        ),
    )
    return Result("WIS of 240,000 × 23 quantiles", ours, "scoringrules, numba", theirs, 1 / 1.5)


def _scorer(rule: str, form: Form, shape: Shape, numbers: Floats, y: Floats) -> Work:
    event = np.arange(len(y))
    pairs = Pairs(Forecasts.dense(form, numbers), event, [shape], np.zeros_like(event), y)
    return lambda: RULES[rule].score(pairs, Options())


def _race(ours: Work, *peers: Work) -> tuple[float, float]:
    """Return our best time and the best of any peer's. They take turns, to share any noise."""
    for peer in peers:
        np.testing.assert_allclose(ours(), peer(), rtol=1e-10)
    best = np.min([[timed(work)[0] for work in (ours, *peers)] for _ in range(REPEATS)], axis=0)
    return float(best[0]), float(best[1:].min())


if __name__ == "__main__":
    main(run)
