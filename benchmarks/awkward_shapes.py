"""Tournaments that are large in one awkward way. Each has entrant p0, event e0 and tag g."""

import numpy as np
import polars as pl


def grid(entrants, events, groups=2, **more):
    """Return a row for each entrant and event, and for each value of the `more` columns."""
    counts = {"e": events, "p": entrants, **more}
    table = pl.DataFrame(
        dict(zip(counts, np.indices(counts.values()).reshape(len(counts), -1), strict=True))
    )
    return table.with_columns(
        entrant=pl.format("p{}", "p"),
        event=pl.format("e{}", "e"),
        g=pl.col("e") % groups,
        probability=np.random.default_rng(1).integers(1, 100, len(table)) / 100,
        outcome=pl.col("e") * 7 // 3 % 2,
    )


def load(admin, table, **options):
    data = table.write_csv()
    admin.post("/imports", content=data, params={"tags": "g", **options}).raise_for_status()


def many_events(admin, size):
    load(admin, grid(1, size))


def many_entrants(admin, size):
    load(admin, grid(size, 6, groups=3))


def many_tag_values(admin, size):
    load(admin, grid(3, 2 * size, groups=size))


def wide_forecasts(admin, size):
    table = grid(10, 20, category=size)
    load(admin, table.with_columns(pl.col("probability") / pl.sum("probability").over("p", "e")))


def many_revisions(admin, size):
    def hour(number):
        return pl.datetime(2020, 1, 1, time_zone="UTC") + pl.duration(hours=number)

    times = {"made_at": hour(pl.col("turn")), "closes_at": hour(size), "resolved_at": hour(size)}
    admin.patch(
        str(admin.base_url).rstrip("/"), json={"timing": "time_averaged"}
    ).raise_for_status()
    load(admin, grid(10, 20, turn=size).with_columns(**times))


def many_open_events(admin, size):
    """Every forecast on the open events is live, and so is a row of its own."""
    load(admin, grid(entrants := 20, 6))
    events = [f"open-{n}" for n in range(size)]
    admin.post("/events", json=[{"id": id, "kind": "binary"} for id in events]).raise_for_status()
    for entrant in range(entrants):
        body = [{"event": id, "entrant": f"p{entrant}", "probability": 0.5} for id in events]
        admin.post("/forecasts", json=body).raise_for_status()


# Each with its usual size, and the smaller one at which the tests count work.
SHAPES = {
    many_events: (2000, 20),
    many_entrants: (1000, 10),
    many_tag_values: (150, 3),
    wide_forecasts: (100, 2),
    many_revisions: (20, 1),
    many_open_events: (500, 10),
}
