"""Importing 1M binary forecasts, and their board: fresh, after a restart, and unchanged."""

import io
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Result, best_of, main, megabytes, serving, timed, with_allowance
from benchmarks.peers import corp_alone, scikit_board
from benchmarks.seasons import SIZES, BinarySeason, as_csv, season
from tests.servers import ADMIN_TOKEN, free_port, listening, wait_until

REPEATS = 7
SCRIPT = "a pandas + scikit-learn script"


def to_sqlite(csv, path):
    with closing(sqlite3.connect(path)) as connection:
        pd.read_csv(io.BytesIO(csv)).to_sql(
            "forecasts", connection, index=False, if_exists="replace"
        )


def from_sqlite(path):
    with closing(sqlite3.connect(path)) as connection:
        return scikit_board(pd.read_sql("SELECT * FROM forecasts", connection))


def check(board, theirs):
    ours = pd.DataFrame(board["rows"]).set_index("entrant").loc[theirs.index, theirs.columns]
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)


def seconds_per_get(port, path, size, count=1000):
    """Time replies on one kept connection, with a client that costs next to nothing."""
    request = f"GET {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", port)) as link, link.makefile("rb") as replies:

        def fetch():
            for _ in range(count):
                link.sendall(request.encode())
                assert b" 200 " in replies.readline()
                while replies.readline().strip():
                    pass
                replies.read(size)

        return best_of(fetch, 3)[0] / count


def unchanged(server, client, folder):
    body, port = client.get("/leaderboard").content, free_port()
    (folder / "board.json").write_bytes(body)
    script = Path(__file__).with_name("bare_reply.py")
    with subprocess.Popen([sys.executable, script, str(port), folder / "board.json"]) as bare:
        try:
            wait_until(lambda: listening(port), "the bare route's start")
            theirs = seconds_per_get(port, "/", len(body))
        finally:
            bare.terminate()
    ours = seconds_per_get(server.port, f"/v1/tournaments/{client.id}/leaderboard", len(body))
    return Result(
        "an unchanged board",
        ours,
        "a bare FastAPI route with its bytes",
        theirs,
        with_allowance(0.5, theirs),
    )


def first_board(server, client):
    """Restart the server, and time its first board."""
    server.stop()
    server.start()
    client.get(f"{server.url}/readyz").raise_for_status()
    seconds, reply = timed(lambda: client.get("/leaderboard"))
    return seconds, reply.json()


def submit_live(client, table):
    """Store the table as each entrant would submit it, rather than as one import."""
    events = table.unique("event", maintain_order=True)
    client.post("/events", json=[{"id": name, "kind": "binary"} for name in events["event"]])
    for (entrant,), own in table.drop("outcome", "part").group_by("entrant"):
        client.post("/entrants", json={"id": entrant})
        client.post("/forecasts", content=own.write_json()).raise_for_status()
    client.post("/resolutions", content=events.select("event", "outcome").write_json())


def run(seed):
    """Time a tournament of 200 entrants × 5,000 events over HTTP, on SQLite."""
    table = season("usual", seed)
    entrants, events, _ = SIZES["usual"]
    matrix = table["probability"].to_numpy().reshape(events, entrants)
    outcomes = table["outcome"].to_numpy()[::entrants].astype(float)
    frame, csv = table.drop("part").to_pandas(), as_csv(table.drop("part"))
    corp_time, terms = best_of(lambda: corp_alone(outcomes, matrix), 3)
    script_time, theirs = best_of(lambda: scikit_board(frame), 2)

    with tempfile.TemporaryDirectory() as name, serving() as server:
        folder = Path(name)
        store_time, _ = best_of(lambda: to_sqlite(csv, folder / "peer.db"), 2)
        load_time, _ = best_of(lambda: from_sqlite(folder / "peer.db"), 2)

        client = server.tournament()
        unfolding = BinarySeason(client, table, REPEATS)
        first_import, _ = timed(unfolding.load)
        client.get("/leaderboard")
        fresh_time, _ = best_of(unfolding.fresh, REPEATS)
        board = client.get("/leaderboard").json()
        check(board, theirs)
        mcb = {row["entrant"]: row["mcb"] for row in board["rows"]}
        np.testing.assert_allclose(
            [mcb[f"team-{at}"] for at in range(entrants)], terms["miscalibration"]
        )
        time.sleep(12)  # The allocator gives an import's memory back after a delay.
        peak, settled = megabytes(server, "VmHWM"), megabytes(server)
        print(f"Memory: {peak:.0f} MB at the import's peak, then {settled:.0f} MB (target: 500)\n")
        kept = unchanged(server, client, folder)

        cold_time, cold = first_board(server, client)
        assert cold == board

        live = server.tournament()
        submit_live(live, table)
        live_time, cold = first_board(server, live)
        check(cold, theirs)

    first, reload = "the first board after a restart", f"read_sql and {SCRIPT}"
    fresh = "one more resolution and the fresh board"
    return [
        Result(fresh, fresh_time, "model-diagnostics' decompose alone, in memory", corp_time, 5),
        Result(fresh, fresh_time, f"{SCRIPT}, in memory", script_time, 15),
        Result(f"{first}, imported", cold_time, reload, load_time, 5),
        Result(f"{first}, submitted live", live_time, reload, load_time, 5),
        Result(
            "importing 1M rows of CSV",
            first_import,
            "read_csv and to_sql, unchecked",
            store_time,
            1,
        ),
        kept,
    ]


if __name__ == "__main__":
    main(run)
