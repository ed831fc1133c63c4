"""One entrant's full diagnostics over HTTP, beside model-diagnostics' reliability diagram."""

from functools import partial

import polars as pl
from matplotlib.figure import Figure
from model_diagnostics.calibration import plot_reliability_diagram

from baserate.demo import forecasters
from benchmarks.harness import Result, main, serving, timed
from benchmarks.seasons import BinarySeason

EVENTS = 5000
REPEATS = 5


def run(seed):
    """Time diagnostics on 5,000 events, with noise levels and bands, never from the cache."""
    y, forecasts = forecasters.draw(EVENTS + REPEATS, seed)
    p = forecasts["loud"]
    table = pl.DataFrame({"probability": p, "outcome": y.astype(int)}).with_row_index("event")
    table = table.with_columns(pl.col("event").cast(str), entrant=pl.lit("loud"), part=0)

    def diagram(resamples):
        plot_reliability_diagram(y, p, n_bootstrap=resamples, ax=Figure().subplots())

    ours = theirs = float("inf")
    with serving() as server, server.tournament() as client:
        season = BinarySeason(client, table, still_open=REPEATS)
        season.load()
        # Taking turns, both sides meet the same load on the machine.
        for _ in range(REPEATS):
            seconds, reply = timed(partial(season.fresh, "/diagnostics?entrant=loud"))
            resamples = reply.json()["corp"]["resamples"]
            ours, theirs = min(ours, seconds), min(theirs, timed(partial(diagram, resamples))[0])
    work = f"resolve an event, then diagnostics on {EVENTS:,} with {resamples} resamples"
    return [Result(work, ours, "model-diagnostics' reliability diagram", theirs, 2)]


if __name__ == "__main__":
    main(run)
