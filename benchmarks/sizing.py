"""The bytes on disk and the memory that forecasts take, which `docs/operating.md` works from."""

import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import psycopg

from benchmarks.harness import database, megabytes, seed_parser
from benchmarks.hub_season import LEVELS
from benchmarks.seasons import as_csv, season
from tests.servers import Server

LIVE_ENTRANTS, LIVE_EVENTS = 20, 1000


def quantiles(seed, entrants=50, events=2000):
    random = np.random.default_rng(seed)
    event, entrant, level = np.indices((events, entrants, len(LEVELS))).reshape(3, -1)
    values = np.sort(random.normal(size=(events * entrants, len(LEVELS)))).ravel().round(6)
    outcome = random.normal(size=events).round(6)[event]
    columns = {"entrant": entrant, "event": event, "level": LEVELS[level], "value": values}
    return pl.DataFrame(columns | {"outcome": outcome})


def disk(url):
    if url.startswith("sqlite"):
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        connection = sqlite3.connect(url.removeprefix("sqlite:///"))
    else:
        query, connection = "SELECT pg_database_size(current_database())", psycopg.connect(url)
    with closing(connection):
        return connection.execute(query).fetchone()[0]


def imported(kind, name, file):
    with database(kind) as url:
        with Server(url) as server:
            admin, empty = server.tournament(id="t"), disk(url)
            count = admin.post("/imports", content=file).raise_for_status().json()["forecasts"]
            importing, each = megabytes(server, "VmHWM"), (disk(url) - empty) / count
        with Server(url) as server, server.client() as admin:
            admin.get("/readyz")
            idle = megabytes(server)
            admin.get("/v1/tournaments/t/leaderboard").raise_for_status()
            print(
                f"{kind}, {count:,} {name}, a file of {len(file) / 2**20:.0f} MB: {each:.0f} bytes "
                f"each on disk; memory {idle:.0f} MB idle, {importing:.0f} at the import's peak, "
                f"{megabytes(server, 'VmHWM'):.0f} at a cold board's, {megabytes(server):.0f} after"
            )


def live(kind, seed):
    """A live forecast is a row of its own, and once its event resolves, also part of a pack."""
    random = np.random.default_rng(seed)
    with database(kind) as url, Server(url) as server:
        admin, events = server.tournament(), [f"event-{n}" for n in range(LIVE_EVENTS)]
        added = [admin.post("/entrants", json={"id": f"team-{n}"}) for n in range(LIVE_ENTRANTS)]
        admin.post("/events", json=[{"id": event, "kind": "binary"} for event in events])
        before = disk(url)
        for entrant in added:
            body = [{"event": event, "probability": random.random()} for event in events]
            headers = {"Authorization": f"Bearer {entrant.json()['token']}"}
            admin.post("/forecasts", json=body, headers=headers).raise_for_status()
        admin.post("/resolutions", json=[{"event": event, "outcome": True} for event in events])
        each = (disk(url) - before) / (LIVE_ENTRANTS * LIVE_EVENTS)
        print(f"{kind}, live binary forecasts: {each:.0f} bytes each on disk")


if __name__ == "__main__":
    seed = seed_parser(__doc__).parse_args().seed
    files = {"binary": as_csv(season("usual", seed)), "of 23 quantiles": as_csv(quantiles(seed))}
    for kind in ("sqlite", "postgresql"):
        for name, file in files.items():
            imported(kind, name, file)
        live(kind, seed)
