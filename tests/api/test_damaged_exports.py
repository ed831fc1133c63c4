"""A damaged or hand-edited export gets a clear 4xx and stores nothing."""

import io
import json
import random
import uuid
import warnings
import zipfile
from datetime import UTC, datetime

import polars as pl
import pytest

from tests.api.seasons import everything
from tests.api.test_exports import VERSION_1, members_of
from tests.servers import Server

PARQUET = "forecasts.parquet"
FUTURE = datetime(2999, 1, 1, tzinfo=UTC)
GONE = object()


def packed(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About a repeated name.
        for name, data in members.items() if isinstance(members, dict) else members:
            archive.writestr(name, data)
    return file.getvalue()


def original():
    return members_of(VERSION_1.read_bytes())


def with_json(member, line, path, value):
    members = original()
    documents = [json.loads(each) for each in members[member].splitlines()]
    inner = documents[line - 1]
    for key in path[:-1]:
        inner = inner[key]
    if value is GONE:
        del inner[path[-1]]
    else:
        inner[path[-1]] = value
    return packed(members | {member: "\n".join(map(json.dumps, documents))})


def with_table(change):
    members, file = original(), io.BytesIO()
    change(pl.read_parquet(members[PARQUET])).write_parquet(file)
    return packed(members | {PARQUET: file.getvalue()})


def with_cells(row, **cells):
    def change(table):
        rows = table.to_dicts()
        rows[row - 1] |= cells
        return pl.DataFrame(rows, schema=table.schema)

    return with_table(change)


def attempt(server, data):
    """Try to restore. What is accepted must be readable; what is refused must leave nothing."""
    name = f"d-{uuid.uuid4().hex[:12]}"
    with server.client() as admin:
        reply = admin.post("/v1/tournaments/restore", params={"id": name}, content=data)
        if reply.status_code != 201:
            assert reply.status_code in (413, 422), reply.text + server.output()[-3000:]
            assert admin.get(f"/v1/tournaments/{name}").status_code == 404
            return reply
    with server.client(path=f"/v1/tournaments/{name}") as copy:
        for path in ("events", "forecasts", "resolutions", "leaderboard", "scores", "export"):
            assert copy.get(path).status_code < 500, path + server.output()[-3000:]
    return reply


@pytest.mark.parametrize(
    ("member", "line", "path", "value", "cause"),
    [
        ("manifest.json", 1, ["format"], "other", "baserate-export"),
        ("manifest.json", 1, ["version"], 4, "reads versions 1 to 3"),
        ("manifest.json", 1, ["tournament", "rule"], "zero_one", "gamed"),
        ("manifest.json", 1, ["tournament", "first_rule"], None, "if there are forecasts"),
        ("entrants.jsonl", 2, ["id"], "ann", "also on line 1"),
        ("entrants.jsonl", 2, ["id"], "base-rate", "built-in"),
        ("entrants.jsonl", 2, ["token"], "secret", "unknown field"),
        ("events.jsonl", 1, ["weight"], -1, "above 0"),
        ("events.jsonl", 1, ["levels"], [0.5], "only a numeric event"),
        ("events.jsonl", 1, ["outcome"], False, "does not agree"),
        ("events.jsonl", 1, ["status"], "unresolved", "does not agree"),
        ("events.jsonl", 1, ["created_at"], "2999-01-01T00:00:00Z", "future"),
        ("events.jsonl", 2, ["base_rate", "probability"], 2, "from 0 to 1"),
        ("resolutions.jsonl", 1, ["event"], "none", "no event"),
        ("resolutions.jsonl", 1, ["outcome"], "yes", "true, false"),
        ("resolutions.jsonl", 1, ["resolved_at"], "2999-01-01T00:00:00Z", "after received_at"),
        ("resolutions.jsonl", 10, ["reason"], None, "needs a reason"),
        ("standings.jsonl", 1, ["board", "rows", 0, "score"], "0.5", "number"),
        ("standings.jsonl", 1, ["board", "rows"], GONE, "required"),
    ],
)
def test_a_bad_field_is_named(demo_server, member, line, path, value, cause):
    (error,) = attempt(demo_server, with_json(member, line, path, value)).json()["errors"]
    place = member if member == "manifest.json" else f"{member}, line {line}"
    assert error["location"] == "/".join([place, *map(str, path)])
    assert cause in error["message"]


def test_an_early_resolution_cannot_be_restored_under_last(demo_server):
    data = with_json("manifest.json", 1, ["tournament", "timing"], "last")
    assert "time_averaged" in attempt(demo_server, data).json()["detail"]


@pytest.mark.parametrize(
    ("cells", "column", "cause"),
    [
        ({"event": "none"}, "event", "no event"),
        ({"entrant": "crowd"}, "entrant", "built-in"),
        ({"entrant": None}, "entrant", "null"),
        ({"form": "incomplete"}, "form", "unknown form"),
        ({"form": "point"}, "values", "this one is binary"),
        ({"form": "withdrawal", "values": None}, "values", "no forecast to withdraw"),
        ({"form": "answer", "categories": ["no"], "event": "size"}, "values", "unknown category"),
        ({"form": "samples", "values": [1.0] * 100_001}, "values", "BASERATE_MAX_SAMPLES"),
        ({"form": "quantiles"}, "levels", "one item for each value"),
        ({"values": [1.5]}, "values", "from 0 to 1"),
        ({"values": [None]}, "values", "from 0 to 1"),
        ({"values": [0.5, 0.5]}, "values", "has 1 value"),
        ({"made_at": FUTURE}, "made_at", "after received_at"),
        ({"received_at": FUTURE}, "received_at", "future"),
        ({"reason": "a\0b"}, "reason", "NUL"),
    ],
)
def test_a_bad_forecast_is_named(demo_server, cells, column, cause):
    (error,) = attempt(demo_server, with_cells(1, **cells)).json()["errors"]
    assert error["location"] == f"{PARQUET}, row 1, column {column}"
    assert cause in error["message"]


def test_a_bad_archive_is_explained(demo_server):
    members = original()
    for data, cause in [
        (b"", "no zip archive"),
        (VERSION_1.read_bytes()[:-30], "cut short"),
        (packed({f"folder/{name}": data for name, data in members.items()}), "top level"),
        (packed(members | {"../tokens.json": b""}), "no part of an export"),
        (packed(list(members.items())[:-1]), "is missing"),
        (packed([*members.items(), ("events.jsonl", b"")]), "twice"),
        (packed(members, zipfile.ZIP_LZMA), "stored or deflated"),
        (packed(members | {"events.jsonl": b'{"id": "a", "id": "b"}'}), "line 1/id: this key"),
        (packed(members | {"events.jsonl": b"[" * 100_000}), "nested too deeply"),
        (packed(members | {PARQUET: members[PARQUET][:-9]}), "damaged"),
        (with_table(lambda table: table.drop("author")), "must be there"),
        (with_table(lambda table: table.with_columns(extra=1)), "unknown column"),
    ]:
        assert cause in attempt(demo_server, data).json()["detail"]


def test_an_export_that_other_tools_rewrote_is_accepted(demo_server):
    def change(table):
        return table.with_columns(
            pl.col("event").cast(pl.Categorical),
            pl.col("made_at").dt.cast_time_unit("ns").dt.convert_time_zone("Asia/Tokyo"),
        )

    members = members_of(with_table(change))
    members["manifest.json"] = json.dumps(json.loads(members["manifest.json"]), indent=2)
    names = [
        attempt(demo_server, each).json()["id"] for each in (packed(members), packed(original()))
    ]
    with (
        demo_server.client(path=f"/v1/tournaments/{names[0]}") as one,
        demo_server.client(path=f"/v1/tournaments/{names[1]}") as other,
    ):
        assert everything(one) == everything(other)


def test_a_small_file_that_stands_for_a_huge_one_is_refused(tmp_path):
    def repeated(times, **cells):
        def change(table):
            literals = {name: pl.lit(value) for name, value in cells.items()}
            return table.head(1).with_columns(**literals)[[0] * times]

        return with_table(change)

    bomb = packed(original() | {"events.jsonl": b" " * 3_000_000})
    # The same, with the member's size understated in the archive's directory.
    liar = bomb.replace((3_000_000).to_bytes(4, "little"), (100).to_bytes(4, "little"))
    limits = {"max_unpacked_bytes": 1_000_000, "max_forecasts": 5000, "max_rows": 1000}
    with Server(f"sqlite:///{tmp_path}/small.db", **limits) as server:
        assert attempt(server, packed(original())).status_code == 201
        assert "damaged" in attempt(server, liar).json()["detail"]
        for data, limit in [
            (bomb, "UNPACKED_BYTES"),
            (repeated(5001), "FORECASTS"),
            (repeated(1000, values=[0.5] * 1000), "UNPACKED_BYTES"),
            (repeated(1000, reason="x" * 5000), "UNPACKED_BYTES"),
            (packed(original() | {"entrants.jsonl": b"{}\n" * 1001}), "ROWS"),
        ]:
            reply = attempt(server, data)
            assert len(data) < 30_000
            assert reply.status_code == 413
            assert f"BASERATE_MAX_{limit}" in reply.json()["detail"]


ODD_JSON = [GONE, None, True, 0, -1, 0.5, 1e308, 10**30, float("nan"), "", "ann", "rain", "\0"]
ODD_JSON += ["\ud800", "x" * 20_000, "0001-01-01T00:00:00Z", "Infinity", [], [[]], {}, {"a": 1}]
ODD_LISTS = [None, [], [None], [0.5], [float("inf")], [0.25, 0.75], [2.0, 1.0], [0.0, 1.0, 0.5]]
ODD_TIMES = [None, FUTURE, datetime(1, 1, 1, tzinfo=UTC)]
ODD_CELLS = {
    "event": [None, "", "rain", "match", "cases", "heat", "later"],
    "entrant": [None, "idle", "\n"],
    "form": ["withdrawal", "answer", "probabilities", "quantiles", "interval", "samples", "beta"],
    "categories": [None, [], [None], ["home"], ["home", "home"], ["l", "s"]],
    "levels": ODD_LISTS,
    "values": ODD_LISTS,
    "made_at": ODD_TIMES,
    "received_at": ODD_TIMES,
    "author": [None, "", "x" * 300],
}


def scrambled(random, data):
    data, at = bytearray(data), random.randrange(len(data))
    if random.random() < 0.8:
        data[at] = random.choice([0, 127, 255, data[at] ^ 1 << random.randrange(8)])
    else:
        data[at : at + random.randrange(40)] = random.randbytes(random.randrange(5))
    return bytes(data)


def damaged(random):
    members = original()
    name = random.choice(list(members))
    lines = members[name].splitlines()
    match random.choice(["zip", "member", "parquet", "lines", "field", "field", "cells", "cells"]):
        case "zip":
            return scrambled(random, VERSION_1.read_bytes())
        case "member":
            return packed(members | {name: scrambled(random, members[name])})
        case "parquet":
            return packed(members | {PARQUET: scrambled(random, members[PARQUET])})
        case "lines":
            chosen = random.sample(lines, len(lines) - random.randrange(2))
            return packed(members | {name: b"\n".join(chosen)})
        case "field" if name != PARQUET:
            line, path = random.randrange(len(lines)), []
            inner = json.loads(lines[line])
            while inner and isinstance(inner, dict | list) and (not path or random.random() < 0.8):
                path.append(random.choice(list(inner) if isinstance(inner, dict) else [0]))
                inner = inner[path[-1]]
            return with_json(name, line + 1, path, random.choice(ODD_JSON))
    columns = random.sample(list(ODD_CELLS), random.randint(1, 2))
    cells = {column: random.choice(ODD_CELLS[column]) for column in columns}
    return with_cells(random.randint(1, 22), **cells)


@pytest.mark.parametrize("seed", range(2))
def test_random_damage_is_refused_or_harmless(server, seed):
    generator = random.Random(seed)
    statuses = {attempt(server, damaged(generator)).status_code for _ in range(100)}
    assert {201, 422} <= statuses
