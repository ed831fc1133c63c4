"""Seeded tournaments of the sizes that the benchmarks use."""

import io

import numpy as np
import polars as pl
from scipy.special import ndtr

from benchmarks.harness import baserate

# Entrants, events, and the share of pairs that have a forecast.
SIZES = {
    "small": (20, 100, 1.0),
    "usual": (200, 5000, 1.0),
    "sparse": (10_000, 2000, 0.05),
    "ten-times": (400, 25_000, 1.0),
}
OPENS = np.datetime64("2026-01-01T00:00:00", "us")
DAY = np.timedelta64(86_400_000_000, "us")


def season(size, seed, revisions=False):
    """Return a long table. With `revisions`, rows have times, and a third revise another."""
    entrants, events, filled = SIZES[size]
    random = np.random.default_rng(seed)
    state = random.standard_normal(events)
    outcome = (random.random(events) < ndtr(-0.5 + 1.2 * state)).astype(np.int8)
    event, entrant = np.nonzero(random.random((events, entrants), dtype=np.float32) < filled)
    if revisions:
        again = np.flatnonzero(random.random(len(event) - 1) < 1 / 3) + 1
        event[again], entrant[again] = event[again - 1], entrant[again - 1]
    knows = random.uniform(0.1, 1, entrants)[entrant]
    signal = knows * state[event] + np.sqrt(1 - knows**2) * random.standard_normal(len(event))
    loudness = random.uniform(0.6, 1.4, entrants)[entrant]
    table = pl.DataFrame(
        {
            "entrant": entrant,
            "event": event,
            "probability": np.clip(ndtr(-0.4 + knows * loudness * signal), 1e-4, 1 - 1e-4).round(6),
            "outcome": outcome[event],
            "part": event % 4,
        }
    ).with_columns(
        entrant=pl.format("team-{}", "entrant"),
        event=pl.format("event-{}", "event"),
    )
    if not revisions:
        return table
    opens = OPENS + event % 200 * DAY
    times = {
        "opens_at": opens,
        "made_at": opens + random.random(len(event)) * 30 * DAY,
        "closes_at": opens + 30 * DAY,
    }
    return table.with_columns(
        pl.Series(name, values).dt.replace_time_zone("UTC") for name, values in times.items()
    )


def as_csv(table):
    text = io.BytesIO()
    table.write_csv(text, datetime_format="%Y-%m-%dT%H:%M:%S%.6fZ")
    return text.getvalue()


class Unfolding:
    """A season that is stored with some events open, which are then resolved one at a time."""

    client = waiting = None

    def resolve_one(self):
        self.client.post("/resolutions", json=self.waiting.pop()).raise_for_status()

    def fresh(self, path="/leaderboard"):
        """Resolve one more event, and fetch what that has made stale."""
        self.resolve_one()
        return self.client.get(path).raise_for_status()


class BinarySeason(Unfolding):
    entrants, tag = ("team-1", "team-2"), "part"

    def __init__(self, client, table, still_open):
        last = table.unique("event", maintain_order=True).tail(still_open)
        self.client, self.waiting = client, last.select("event", "outcome").to_dicts()
        is_open = pl.col("event").is_in(last["event"].implode())
        self.csv = as_csv(table.with_columns(outcome=pl.when(~is_open).then("outcome")))

    def load(self):
        self.client.post("/imports?tags=part", content=in_chunks(self.csv)).raise_for_status()


class HubSeason(Unfolding):
    entrants, tag = ("model-01", "model-02"), "horizon"

    def __init__(self, server, client, folder):
        """`folder` holds what `write_hub` wrote, with a week open."""
        self.server, self.client, self.folder = server, client, folder

    def load(self):
        ran = baserate(self.server, "import-hub", self.client.id, self.folder)
        events = self.client.get("/events?status=unresolved").json()["items"]
        self.waiting = [{"event": event["id"], "outcome": 300} for event in events]
        return ran


def in_chunks(data):
    """Given one large `bytes`, httpx copies what is left of it after every partial send."""
    return (data[at : at + 2**20] for at in range(0, len(data), 2**20))
