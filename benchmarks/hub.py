"""A hub's season from its files to its board, beside a pandas and scoringrules script."""

import json
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.command_line import check_agreement
from benchmarks.harness import Result, baserate, main, megabytes, python, serving
from benchmarks.hub_season import LEVELS, write_hub

MOST_MEGABYTES = 2048

PEER = """
import json, sys
from pathlib import Path
import numpy as np
import pandas as pd
import scoringrules as sr

hub = Path(sys.argv[1])
rows = pd.concat(
    pd.read_csv(file, dtype={"location": str}).assign(model=file.parent.name)
    for file in sorted(hub.glob("model-output/*/*.csv"))
)
rows = rows[(rows["output_type"] == "quantile") & (rows["target"] == "wk inc flu hosp")]
task = ["reference_date", "location", "horizon", "target_end_date"]
wide = rows.pivot(index=["model", *task], columns="output_type_id", values="value")
truth = pd.read_csv(hub / "target-data/oracle-output.csv", dtype={"location": str})
scores = wide.index.to_frame(index=False).merge(truth, how="left")
y, levels = scores["oracle_value"].to_numpy(float), wide.columns.to_numpy(float)
scores["mean"] = sr.crps_quantile(y, wide.to_numpy(), levels, backend="numpy")
scores["coverage_50"] = (wide[0.25].to_numpy() <= y) & (y <= wide[0.75].to_numpy())
scores["coverage_95"] = (wide[0.025].to_numpy() <= y) & (y <= wide[0.975].to_numpy())

board = scores.groupby("model")[["mean", "coverage_50", "coverage_95"]].mean()
wis = scores.pivot(index=task, columns="model", values="mean")
shared = wis.fillna(0).T @ wis.notna().astype(float)
skill = np.exp(np.log(shared / shared.T).mean(axis=1))
board["score"] = skill / skill["model-00"]
print(board.to_json(orient="index", double_precision=15))
"""


def run(seed):
    """Import a generated hub into a new database, and read its board."""
    compare(seed, models=2, weeks=1)  # Each side's modules are compiled and cached.
    return [compare(seed, models=48, weeks=28)]


def compare(seed, models, weeks):
    with tempfile.TemporaryDirectory() as folder:
        rows = write_hub(Path(folder), seed, models, weeks)
        with serving() as server:
            idle = sum(psutil.Process(server.process.pid).cpu_times()[:2])
            stored = baserate(server, "import-hub", "flu", folder)
            board = baserate(server, "leaderboard", "flu", "--reference", "model-00")
            served = sum(psutil.Process(server.process.pid).cpu_times()[:2]) - idle
            memory = stored.megabytes + megabytes(server, "VmHWM")
        theirs = python("-c", PEER, folder)
    assert json.loads(stored.output)["forecasts"] * len(LEVELS) == rows
    check_agreement(json.loads(board.output), json.loads(theirs.output))
    print(
        f"{rows:,} rows. CPU: {stored.cpu_seconds:.2f} + {board.cpu_seconds:.2f} s "
        f"in the commands and {served:.2f} s in the service, beside {theirs.cpu_seconds:.2f} s. "
        f"Peak memory: {memory:,.0f} MB in command and service, beside {theirs.megabytes:,.0f} MB",
        file=sys.stderr,
    )
    assert memory < MOST_MEGABYTES
    work = f"a hub of {rows:,} rows, from files to its board"
    return Result(work, stored.seconds + board.seconds, "pandas + scoringrules", theirs.seconds, 3)


if __name__ == "__main__":
    main(run)
