"""Other rules, rankings, filters and sizes, each beside our own default fresh board."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import Result, main, megabytes, serving, timed
from benchmarks.hub_season import write_hub
from benchmarks.seasons import BinarySeason, HubSeason, season

REPEATS = 3
EVERYWHERE = [
    "ranking=peer",
    "ranking=answered",
    "include=crowd",
    "as_of=2100-01-01T00:00:00Z",
    "limit=20&offset=10",
    "format=csv",
]
ON_BINARY = ["rule=log", "rule=spherical", "tag=part:1", *EVERYWHERE]
QUERIES = {
    "usual": ["ranking=pairwise", "ranking=adjusted", *ON_BINARY],
    "sparse": [*ON_BINARY, "timing=time_averaged", "timing=time_averaged&include=crowd"],
    "hub": [
        *(f"rule={name}" for name in ("pinball", "interval", "absolute_error")),
        *("transform=log1p", "ranking=base_rate", "ranking=adjusted", "tag=horizon:1"),
        *EVERYWHERE,
    ],
    "ten-times": [],
}


def measure(size, seed):
    """Return the seconds of the import and of each fresh board, and the server's peak memory."""
    queries = ["", *QUERIES[size]]
    with (
        serving(max_forecasts=10**7) as server,
        server.tournament() as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        if size == "hub":
            write_hub(Path(folder), seed, weeks_open=1)
            unfolding = HubSeason(server, client, folder)
        else:
            table = season(size, seed, revisions=size == "sparse")
            unfolding = BinarySeason(client, table, REPEATS * len(queries))
        figures = {"import": timed(unfolding.load)[0]}
        client.get("/leaderboard")
        # They take turns, to share any noise.
        for query in queries * REPEATS:
            seconds, _ = timed(partial(unfolding.fresh, f"/leaderboard?{query}"))
            figures[query] = min(seconds, figures.get(query, seconds))
        return figures | {"megabytes": megabytes(server, "VmHWM")}


def run(seed):
    """Time variants on the usual, sparse and hub-shaped seasons, and the default at ten times."""
    found = {size: measure(size, seed) for size in QUERIES}
    usual, large = found["usual"], found["ten-times"]
    peaks = ", ".join(f"{each['megabytes']:.0f} MB {size}" for size, each in found.items())
    growth = large["megabytes"] / usual["megabytes"]
    print(f"Peak memory: {peaks}, which is {growth:.1f}× the usual (target: 12× at most)\n")
    return [
        *(
            Result(f"{size}, `{query}`", each[query], "its default fresh board", each[""], 1 / 3)
            for size, each in found.items()
            for query in QUERIES[size]
        ),
        Result("ten times, the fresh board", large[""], "the usual size", usual[""], 1 / 15),
        Result("ten times, the import", large["import"], "the usual size", usual["import"], 1 / 15),
    ]


if __name__ == "__main__":
    main(run)
