"""`baserate score` beside a pandas and scikit-learn script, each timed as a whole process."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Result, main, python
from benchmarks.seasons import season

# It is text, so that its process imports nothing but what it needs.
PEER = """
import json, sys
import pandas as pd
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

rows = {}
for entrant, own in pd.read_csv(sys.argv[1]).groupby("entrant"):
    p, y = own["probability"].to_numpy(), own["outcome"].to_numpy()
    brier = brier_score_loss(y, p)
    recalibrated = brier_score_loss(y, IsotonicRegression().fit_transform(p, y))
    rows[entrant] = {"mean": brier, "auc": roc_auc_score(y, p), "mcb": brier - recalibrated}
print(json.dumps(rows))
"""


def check_agreement(board, theirs):
    ours = {row["entrant"]: row for row in board["rows"] if not row["benchmark"]}
    assert ours.keys() == theirs.keys()
    for entrant, figures in theirs.items():
        own = [ours[entrant][name] for name in figures]
        np.testing.assert_allclose(own, list(figures.values()), rtol=1e-8, err_msg=entrant)


def run(seed, size="usual", repeats=3):
    """Score a CSV of 1M binary forecasts with one command."""
    table = season(size, seed).drop("part")
    with tempfile.TemporaryDirectory() as folder:
        table.write_csv(file := Path(folder) / "season.csv")
        runs = [
            (python("-m", "baserate", "score", file, "--format", "json"), python("-c", PEER, file))
            for _ in range(repeats)
        ]
    ours, theirs = (min(side, key=lambda ran: ran.seconds) for side in zip(*runs, strict=True))
    check_agreement(json.loads(ours.output), json.loads(theirs.output))
    print(f"CPU: {ours.cpu_seconds:.2f} s beside {theirs.cpu_seconds:.2f} s", file=sys.stderr)
    work = f"`baserate score` on {len(table):,} rows, whole process"
    return [Result(work, ours.seconds, "pandas + scikit-learn", theirs.seconds, 2)]


if __name__ == "__main__":
    main(run)
