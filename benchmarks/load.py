"""Single durable submissions beside a bare insert, and a deadline rush, on both databases."""

import asyncio
import csv
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import asynccontextmanager, contextmanager
from itertools import count

import numpy as np
import psutil

from benchmarks.harness import Result, database, main, with_allowance
from tests.servers import ADMIN_TOKEN, ROOT, Server

SUBMITTERS, DASHBOARDS, EVENTS = 64, 8, 20
ROUNDS, IN_A_ROUND = 3, 640
PEER = "a bare FastAPI route with one insert"
NAMES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}


@asynccontextmanager
async def connection(port, token):
    """Yield `call(path, body)`. httpx would take more of the cores than the server does."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)

    async def call(path, body=None):
        data = b"" if body is None else json.dumps(body).encode()
        head = (
            f"{'POST' if data else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: Bearer {token}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(data)}\r\n\r\n"
        )
        writer.write(head.encode() + data)
        reply = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.search(rb"content-length: (\d+)", reply)[1]))
        return int(reply[9:12])

    try:
        yield call
    finally:
        writer.close()


@contextmanager
def bare(url):
    server = Server(url)
    options = f"--factory --no-access-log --log-level warning --port {server.port}".split()
    command = [sys.executable, "-m", "uvicorn", "benchmarks.bare_insert:create_app", *options]
    server.process = subprocess.Popen(command, cwd=ROOT, env=server.environment)
    try:
        yield server.wait()
    finally:
        server.stop()


def prepare(server, events):
    """Make a tournament, and return the admin's client, its path and the entrants' tokens."""
    admin = server.tournament()
    admin.post("/events", json=[{"id": f"e{n}", "kind": "binary"} for n in range(events)])
    entrants = [admin.post("/entrants", json={"id": f"team-{n}"}) for n in range(SUBMITTERS)]
    return admin, f"/v1/tournaments/{admin.id}", [each.json()["token"] for each in entrants]


async def submit_round(server, path, tokens, events, chance):
    """Have each token forecast each event. Return the seconds, and the server's, for each."""

    async def submitter(token):
        async with connection(server.port, token) as call:
            for event in events:
                body = {"event": f"e{event}", "probability": chance.random()}
                assert await call(f"{path}/forecasts", body) == 201

    process = psutil.Process(server.process.pid)
    began = np.array([time.perf_counter(), sum(process.cpu_times()[:2])])
    await asyncio.gather(*map(submitter, tokens))
    ended = np.array([time.perf_counter(), sum(process.cpu_times()[:2])])
    return (ended - began) / (len(tokens) * len(events))


def singles(name, server, peer, clients, chance):
    """Time the two servers in turns, and keep each one's best round."""
    each = IN_A_ROUND // clients
    admin, path, tokens = prepare(server, ROUNDS * each)
    admin.close()
    ours, theirs = [], []
    for turn in range(ROUNDS):
        events = range(turn * each, (turn + 1) * each)
        ours.append(asyncio.run(submit_round(server, path, tokens[:clients], events, chance)))
        theirs.append(asyncio.run(submit_round(peer, "", tokens[:clients], events, chance)))
    (seconds, cpu), (peer_seconds, peer_cpu) = np.min(ours, axis=0), np.min(theirs, axis=0)
    work = f"a durable submission on {name}, {clients} at a time"
    print(f"{work}: {1000 * cpu:.2f} ms of the server's CPU, beside {1000 * peer_cpu:.2f} ms")
    return Result(
        work, float(seconds), PEER, float(peer_seconds), with_allowance(0.7, peer_seconds)
    )


async def rush(name, server, chance, events=EVENTS):
    """Everyone revises forecasts, half of them on the event that is about to be resolved.

    Fails on any error, and unless what is stored is exactly what was acknowledged.
    """
    admin, path, tokens = prepare(server, events)
    acknowledged, statuses, closing = [], Counter(), 0
    waits = {"submission": [], "board": [], "resolution": []}

    async def timed(kind, call, *request):
        began = time.perf_counter()
        status = await call(*request)
        waits[kind].append(time.perf_counter() - began)
        statuses[kind, status] += 1
        return status

    async def submitter(entrant, token):
        async with connection(server.port, token) as call:
            while closing < events:
                event = chance.choice([closing, chance.randrange(closing, events)])
                body = {"event": f"e{event}", "probability": chance.random()}
                if await timed("submission", call, f"{path}/forecasts", body) == 201:
                    acknowledged.append((f"team-{entrant}", *body.values()))

    async def dashboard():
        async with connection(server.port, ADMIN_TOKEN) as call:
            while closing < events:
                await timed("board", call, f"{path}/leaderboard")
                await asyncio.sleep(0.1)

    async def organiser():
        nonlocal closing
        async with connection(server.port, ADMIN_TOKEN) as call:
            for event in range(events):
                await asyncio.sleep(0.1)
                body = {"event": f"e{event}", "outcome": chance.random() < 0.5}
                await timed("resolution", call, f"{path}/resolutions", body)
                closing += 1

    began = time.perf_counter()
    dashboards = [dashboard() for _ in range(DASHBOARDS)]
    everyone = asyncio.gather(organiser(), *dashboards, *map(submitter, count(), tokens))
    await asyncio.wait_for(everyone, 120)
    seconds = time.perf_counter() - began

    rows = csv.DictReader(admin.get("/forecasts?format=csv").text.splitlines())
    admin.close()
    stored = [(row["entrant"], row["event"], float(row["probability"])) for row in rows]
    expected = {("submission", 201), ("submission", 409), ("board", 200), ("resolution", 201)}
    assert set(statuses) <= expected, statuses
    assert sorted(stored) == sorted(acknowledged)
    delays = "; ".join(
        f"a {kind} {1000 * np.median(times):.0f} ms, at worst {1000 * max(times):.0f}"
        for kind, times in waits.items()
    )
    print(
        f"The rush on {name}: in {seconds:.1f} s, {len(stored):,} forecasts stored, "
        f"{statuses['submission', 409]:,} refused as late, none lost and no error; {delays}"
    )
    return len(stored)


def run(seed):
    """Time single durable submissions, and check a deadline rush, on both databases."""
    chance, results = random.Random(seed), []
    for kind, name in NAMES.items():
        # The limiter does its work, with an allowance that nobody reaches.
        with database(kind) as url, Server(url, rate_limit=10**6) as server:
            with bare(url) as peer:
                results += [singles(name, server, peer, n, chance) for n in (1, SUBMITTERS)]
            asyncio.run(rush(name, server, chance))
    print()
    return results


if __name__ == "__main__":
    main(run)
