"""`baserate.score` on frames, and `baserate.rules` on arrays, beside peers in the same process."""

import numpy as np
import properscoring
from sklearn.metrics import brier_score_loss

import baserate
from benchmarks.harness import Result, best_of, main
from benchmarks.peers import scikit_board
from benchmarks.seasons import season

SCRIPT = "a pandas + scikit-learn script"


def on_frames(size, seed):
    table = season(size, seed).drop("part")
    frames = {"pandas": table.to_pandas(), "polars": table}
    if size == "usual":
        frames["shuffled pandas"] = frames["pandas"].sample(frac=1, random_state=seed)
    for kind, frame in frames.items():
        peers = frames["pandas"] if kind == "polars" else frame
        script_time, theirs = best_of(
            lambda peers=peers: scikit_board(peers), 1 if size == "sparse" else 3
        )
        seconds, board = best_of(lambda frame=frame: baserate.score(frame))
        ours = board.to_pandas().set_index("entrant").loc[theirs.index, theirs.columns]
        np.testing.assert_allclose(ours.astype(float), theirs, rtol=1e-9)
        work = f"`baserate.score`, {size}, a {kind} frame"
        yield Result(work, seconds, SCRIPT, script_time, 5 if size == "usual" else 2)


def on_arrays(seed):
    random = np.random.default_rng(seed)
    p, x = random.random(1_000_000), random.normal(size=(100_000, 100))
    y, z = (random.random(len(p)) < p).astype(int), random.normal(size=len(x))
    seconds, ours = best_of(lambda: baserate.rules.brier(p, y).mean())
    peer_time, theirs = best_of(lambda: brier_score_loss(y, p))
    np.testing.assert_allclose(ours, theirs)
    yield Result("`rules.brier` of 1M, checked", seconds, "scikit-learn", peer_time, 2)
    seconds, ours = best_of(lambda: baserate.rules.crps(x, z))
    peer_time, theirs = best_of(lambda: properscoring.crps_ensemble(z, x))
    np.testing.assert_allclose(ours, theirs)
    work = "`rules.crps` of 100,000 × 100 unsorted samples, checked"
    yield Result(work, seconds, "properscoring, numba", peer_time, 2)


def run(seed):
    """Time the library in this process."""
    sizes = ("small", "usual", "sparse")
    return [*(result for size in sizes for result in on_frames(size, seed)), *on_arrays(seed)]


if __name__ == "__main__":
    main(run)
