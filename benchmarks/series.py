"""A backtest of 20,000 series beside utilsforecast, and a million events beside a million cells."""

import io
import json
import sys
import tempfile
import threading
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from utilsforecast import losses
from utilsforecast.evaluation import evaluate

import baserate
from benchmarks.harness import Result, best_of, main, megabytes, python, serving, timed

PEER = "utilsforecast's `evaluate`"
STEPS, PAST, MODELS, SEASON = 28, 72, 10, 7
FIRST_DAY = datetime(2024, 1, 1)
SCRIPT = f"""
import sys
from functools import partial
import polars as pl
from utilsforecast import losses as l
from utilsforecast.evaluation import evaluate
metrics = [partial(l.mase, seasonality={SEASON}), l.mae, l.rmse, l.bias, l.wape, l.smape]
frame, past = map(pl.read_parquet, sys.argv[1:])
print(evaluate(frame, metrics, train_df=past, agg_fn="mean"))
"""


def backtest(seed, series=20_000, origins=1, steps=STEPS):
    """Return a cross-validation frame of random walks of many sizes, and their past."""
    random = np.random.default_rng(seed)
    length = PAST + origins + steps - 1
    y = 100 + random.normal(size=(series, length)).cumsum(axis=1)
    y *= np.exp(random.normal(size=(series, 1)))
    ids = pl.Series([f"item {number}" for number in range(series)])
    days = pl.Series([FIRST_DAY + timedelta(days=day) for day in range(length)])
    of, day = np.indices((series, PAST)).reshape(2, -1)
    past = pl.DataFrame({"unique_id": ids.gather(of), "ds": days.gather(day), "y": y[of, day]})
    of, origin, step = np.indices((series, origins, steps)).reshape(3, -1)
    day, actual = PAST + origin + step, y[of, PAST + origin + step]
    columns = {"unique_id": ids.gather(of), "ds": days.gather(day)}
    columns |= {"cutoff": days.gather(day - step - 1), "y": actual}
    for model in range(MODELS):
        columns[f"m{model}"] = actual * (1 + random.normal(size=len(of)) * (0.02 + model / 250))
    return pl.DataFrame(columns), past


def peer(frame, past):
    """Time the same columns, on whichever kind of frame is faster. Also return each MASE."""
    metrics = [partial(losses.mase, seasonality=SEASON), losses.mae, losses.rmse, losses.bias]
    metrics += [losses.wape, losses.smape]
    runs = [
        best_of(partial(evaluate, a, metrics, train_df=b, agg_fn="mean"), 3)
        for a, b in ((frame, past), (frame.to_pandas(), past.to_pandas()))
    ]
    mase = runs[0][1].filter(metric="mase").drop("metric", "cutoff").mean().row(0, named=True)
    return min(seconds for seconds, _ in runs), mase


def check(rows, mase):
    ours = {row["entrant"]: row["score"] for row in rows}
    np.testing.assert_allclose([ours[name] for name in mase], list(mase.values()), rtol=1e-9)


def in_memory(seed):
    shapes = {
        "20,000 series × 28 steps": {},
        "200 series × 28 steps": {"series": 200},
        "100 series × 200 origins × 7 steps": {"series": 100, "origins": 200, "steps": 7},
    }
    for name, shape in shapes.items():
        frame, past = backtest(seed, **shape)
        every = pl.concat([past, frame.select(past.columns)]).unique().sort("unique_id", "ds")
        theirs, mase = peer(frame, every if shape.get("origins") else past)
        ours, board = best_of(partial(baserate.score, frame, observations=past, season=SEASON))
        check(board, mase)
        yield Result(f"`baserate.score`, {name} × {MODELS} models", ours, PEER, theirs, 1)


def whole_process(frame, past):
    with tempfile.TemporaryDirectory() as folder:
        frame.write_parquet(forecasts := Path(folder) / "forecasts.parquet")
        past.write_parquet(values := Path(folder) / "past.parquet")
        command = "score", forecasts, "--observations", values, "--season", SEASON
        runs = [
            (python("-m", "baserate", *command), python("-c", SCRIPT, forecasts, values))
            for _ in range(3)
        ]
    ours, theirs = (min(side, key=lambda ran: ran.seconds) for side in zip(*runs, strict=True))
    assert json.loads(ours.output)["events"] == len(frame)
    work = f"`baserate score` on the first as Parquet, whole process ({ours.megabytes:.0f} MB)"
    return Result(
        work, ours.seconds, f"that as a script ({theirs.megabytes:.0f} MB)", theirs.seconds, 1
    )


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


def send(admin, frame, **options):
    reply = admin.post("/imports", content=parquet(frame), params=options, timeout=300)
    assert reply.status_code == 201, reply.text


def a_day(frame, past, kind):
    """Hold back the last days' values, and post them a day at a time."""
    theirs, mase = peer(frame, past)
    days = frame["ds"].unique().sort()[-3:].to_list()
    with serving(kind) as server, server.tournament() as admin:
        send(admin, past, season=SEASON)
        seconds, _ = timed(
            lambda: send(admin, frame.with_columns(y=pl.when(pl.col("ds") < days[0]).then("y")))
        )
        first, _ = timed(lambda: admin.get("/leaderboard", timeout=300))
        print(f"{kind}: import {seconds:.1f} s, first board {first:.1f} s", file=sys.stderr)
        runs = []
        for day in days:
            values = frame.filter(ds=day).select(series="unique_id", time="ds", value="y")
            body = values.with_columns(pl.col("time").dt.date()).write_json()

            def refresh(body=body):
                admin.post("/observations", content=body).raise_for_status()
                return admin.get("/leaderboard").json()

            runs.append(timed(refresh))
    check(runs[-1][1]["rows"], mase)
    work = f"a day's 20,000 observations and the fresh board, over HTTP, {kind}"
    return Result(work, min(seconds for seconds, _ in runs), PEER, theirs, 1)


def import_and_board(seed, entrants, events):
    """Return the time, the server's peak memory, and another tournament's longest wait."""
    random = np.random.default_rng(seed)
    entrant, event = np.indices((entrants, events)).reshape(2, -1)
    table = pl.DataFrame(
        {"entrant": entrant, "event": event, "probability": random.random(len(event)).round(3)}
    )
    table = table.with_columns(
        pl.format("event-{}", "event").alias("event"),
        outcome=random.integers(2, size=events)[event],
    )
    file, waits, done = table.write_csv(), [], threading.Event()
    with serving() as server, server.tournament() as admin, server.tournament() as other:
        other.post("/events", json={"id": "e", "kind": "binary"})
        other.post("/entrants", json={"id": "ann"})

        def submit():
            while not done.wait(0.05):
                forecast = {"event": "e", "entrant": "ann", "probability": random.random()}
                waits.append(
                    timed(lambda f=forecast: other.post("/forecasts", json=f).raise_for_status())[0]
                )

        def work():
            admin.post("/imports", content=file, timeout=300).raise_for_status()
            assert admin.get("/leaderboard", timeout=300).json()["events"] == events

        (submitter := threading.Thread(target=submit)).start()
        try:
            seconds, _ = timed(work)
        finally:
            done.set()
            submitter.join()
        return seconds, megabytes(server, "VmHWM"), max(waits)


def many_events(seed):
    usual = min(import_and_board(seed, 200, 5000)[0] for _ in range(2))
    seconds, peak, wait = import_and_board(seed, 1, 1_000_000)
    work = f"import and first board of 1 entrant × 1M events ({peak:.0f} MB)"
    yield Result(work, seconds, "our own 200 × 5,000", usual, 1 / 8)
    yield Result("another tournament's longest wait meanwhile, SQLite", wait, "the limit", 3, 1)


def run(seed):
    """Time series through the library, the command line and the service."""
    frame, past = backtest(seed)
    days = (a_day(frame, past, kind) for kind in ("sqlite", "postgresql"))
    return [*in_memory(seed), whole_process(frame, past), *days, *many_events(seed)]


if __name__ == "__main__":
    main(run)
