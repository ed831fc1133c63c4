"""Each limit, made small through its setting: input at it works, and input past it is refused."""

import io
import json
import resource
import zipfile

import polars as pl
import psutil
import pytest

from baserate.model.limits import MB, Limits
from tests.operations.traffic import season
from tests.servers import Server

SMALL = {
    "body_bytes": 20_000,
    "numbers": 600,
    "anonymous_body_bytes": 10_000,
    "anonymous_numbers": 300,
    "items": 50,
    "samples": 100,
    "categories": 7,
    "levels": 9,
    "id_length": 30,
    "file_bytes": 1_000_000,
    "unpacked_bytes": 4_000_000,
    "rows": 500,
    "forecasts": 200,
    "events": 250,
    "compared_entrants": 6,
    "bins": 12,
    "folds": 11,
    "lags": 3,
    "curve_points": 15,
}
HEADER = "entrant,event,probability,outcome\n"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('limits')}/small.db"
    with Server(url, **{f"max_{name}": value for name, value in SMALL.items()}) as running:
        yield running


def score(server, forecasts, outcome=1, rule="crps", size=0, **caller):
    body = {"forecasts": forecasts, "outcomes": [outcome] * len(forecasts), "rules": [rule]}
    return server.client(**caller).post("/v1/score", content=json.dumps(body).ljust(size))


def samples(count):
    """Return forecasts that hold so many numbers in all."""
    return [{"samples": [1] * min(100, count - done)} for done in range(0, count, 100)]


def add_events(server, *events):
    return server.tournament().post("/events", json=list(events))


def upload(server, file):
    return server.tournament().post("/imports", content=file)


def report(server, path, entrants=2, **parameters):
    admin = server.tournament()
    file = pl.read_csv(season(entrants, 200 // entrants))
    file = file.with_columns(closes_at=pl.col("event").rank("dense").cast(pl.Date))
    admin.post("/imports", content=file.write_csv()).raise_for_status()
    return admin.get(path, params=parameters)


def workbook(unpacked):
    """Return a workbook of one forecast, with a part that pads it to this size once unpacked."""
    file = io.BytesIO()
    pl.read_csv(season(1, 1)).write_excel(file)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        missing = unpacked - sum(member.file_size for member in archive.infolist())
        with archive.open("xl/padding.xml", "w") as padding:
            for done in range(0, missing, MB):
                padding.write(b" " * min(MB, missing - done))
    return file.getvalue()


ATTEMPTS = {
    "body_bytes": lambda s, n: score(s, samples(1), size=n),
    "numbers": lambda s, n: score(s, samples(n)),
    "anonymous_body_bytes": lambda s, n: score(s, samples(1), size=n, token=None),
    "anonymous_numbers": lambda s, n: score(s, samples(n), token=None),
    "items": lambda s, n: add_events(s, *({"id": f"{at}", "kind": "binary"} for at in range(n))),
    "samples": lambda s, n: score(s, [{"samples": [1] * n}]),
    "categories": lambda s, n: add_events(
        s, {"id": "e", "kind": "categorical", "categories": [f"c{at}" for at in range(n)]}
    ),
    "levels": lambda s, n: add_events(
        s, {"id": "e", "kind": "numeric", "levels": [(at + 1) / 20 for at in range(n)]}
    ),
    "id_length": lambda s, n: add_events(s, {"id": "é" * n, "kind": "binary"}),
    "file_bytes": lambda s, n: upload(s, "entrant,event,probability,note\na,e,0.5,".ljust(n, "x")),
    "unpacked_bytes": lambda s, n: upload(s, workbook(n)),
    "rows": lambda s, n: upload(s, HEADER + "a,e,0.5,1\n" + "b,e,,1\n" * (n - 1)),
    "forecasts": lambda s, n: upload(s, season(1, n)),
    "events": lambda s, n: upload(s, "event,outcome\n" + "".join(f"e{at},1\n" for at in range(n))),
    "compared_entrants": lambda s, n: report(s, "/leaderboard", n, ranking="adjusted"),
    "bins": lambda s, n: report(s, "/diagnostics", entrant="player-0", bins=n),
    "folds": lambda s, n: report(s, "/recalibration", entrant="player-0", folds=n),
    "lags": lambda s, n: report(s, "/comparison", a="player-0", b="player-1", lags=n),
    "curve_points": lambda s, n: report(s, "/history", points=n),
}


# Past `event_rows`, events are stored in blocks and not refused.
@pytest.mark.parametrize("name", [name for name in Limits.model_fields if name != "event_rows"])
def test_input_at_a_limit_works_and_input_past_it_is_refused(small, name):
    at, past = (ATTEMPTS[name](small, SMALL[name] + more) for more in (0, 1))
    assert at.is_success, at.text
    assert past.status_code in (413, 422)
    assert f"{SMALL[name]:,}" in past.json()["detail"]
    assert f"BASERATE_MAX_{name.upper()}" in past.json()["detail"]


def test_numbers_are_finite_and_within_1e100(small):
    statuses = [score(small, [{"point": x}]).status_code for x in (1e100, -1.01e100, float("inf"))]
    assert statuses == [200, 422, 422]


def test_a_body_of_undeclared_length_is_refused_too(small):
    reply = small.client().post("/v1/score", content=(b" " * 1000 for _ in range(21)))
    assert (reply.status_code, "BASERATE_MAX_BODY_BYTES" in reply.text) == (413, True)


def test_a_zip_bomb_is_refused_under_a_cap_on_memory(small):
    bomb, good = workbook(400 * MB), workbook(MB)
    # The same, with the padding's size given as 1,000 bytes.
    liar = bomb.replace(
        zipfile.ZipFile(io.BytesIO(bomb)).infolist()[-1].file_size.to_bytes(4, "little"),
        (1000).to_bytes(4, "little"),
    )
    assert (
        upload(small, good).status_code == 201
    )  # This loads the readers and starts their threads.
    process = psutil.Process(small.process.pid)
    usual = process.rlimit(resource.RLIMIT_DATA)
    process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + 200 * MB, usual[1]))
    try:
        assert [upload(small, file).status_code for file in (bomb, liar, good)] == [413, 422, 201]
    finally:
        process.rlimit(resource.RLIMIT_DATA, usual)
