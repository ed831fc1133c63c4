"""Lists and exports that are read or sent in several parts come out whole."""

import csv
import io
import zipfile

import polars as pl
import pytest

from benchmarks import awkward_shapes
from benchmarks.harness import megabytes
from tests.api.calls import get, post
from tests.servers import Server, bearer


def csv_rows(client, path, **options):
    reply = client.get(path, **options).raise_for_status()
    return list(csv.DictReader(io.StringIO(reply.text)))


def pages(client, path, token=None, **query):
    found = [get(client, path, token, **query)]
    while found[-1]["next"]:
        found.append(get(client, path, token, **query, cursor=found[-1]["next"]))
    return [page["items"] for page in found]


@pytest.mark.parametrize("limit", [1, 7, 1000])
def test_each_role_pages_through_just_what_it_may_see(server, limit):
    tournament = server.tournament(timing="time_averaged")
    tokens = {id: post(tournament, "/entrants", {"id": id})["token"] for id in ("ann", "bob")}
    tokens[None] = post(tournament, "/tokens", {"role": "reader"})["token"]
    events = [f"e{n}" for n in range(12)]
    closing = {"kind": "binary", "closes_at": "2999-01-01T00:00:00Z"}
    post(tournament, "/events", [{"id": id, **closing} for id in events])
    tournament.delete(f"/events/{events.pop(4)}").raise_for_status()
    # Ann's own, then both entrants' in one write.
    writes = [[("ann", 0.1)], [("bob", 0.2), ("ann", 0.3)]]
    for write in writes:
        body = [{"event": e, "entrant": id, "probability": p} for e in events for id, p in write]
        post(tournament, "/forecasts", body)
    public = ["e1", "e2", "e3", "e5", "e9"]
    post(tournament, "/resolutions", [{"event": id, "outcome": True} for id in public])
    post(tournament, "/resolutions", {"event": "e6", "annul": True, "reason": "unclear"})

    stored = [(e, *each) for e in events for write in writes for each in write]
    for own, token in tokens.items():
        for query in ({}, {"entrant": "ann"}, {"event": "e6"}, {"event": "e2"}):
            found = pages(tournament, "/forecasts", token, limit=limit, **query)
            assert [(f["event"], f["entrant"], f["probability"]) for p in found for f in p] == [
                (event, entrant, p)
                for event, entrant, p in stored
                if event in public or entrant == own
                if query.get("entrant", entrant) == entrant and query.get("event", event) == event
            ]


def test_a_read_that_passes_over_many_rows_finds_the_last(tournament):
    events = [{"id": f"e{n}", "kind": "binary"} for n in range(2500)]
    post(tournament, "/events", [*events, {"id": "last", "kind": "numeric"}])
    token = post(tournament, "/entrants", {"id": "ann"})["token"]
    post(tournament, "/forecasts", {"event": "last", "point": 1}, token=token)
    assert [each["id"] for each in get(tournament, "/events", kind="numeric")["items"]] == ["last"]
    assert len(csv_rows(tournament, "/forecasts?format=csv", headers=bearer(token))) == 1


def test_many_boards_as_csv_have_the_columns_of_them_all(tournament):
    table = awkward_shapes.grid(1, 60, groups=60)
    awkward_shapes.load(tournament, table)
    # Entrants on other events make the reply look too long to keep.
    tournament.post(
        "/imports", content=awkward_shapes.grid(900, 1).with_columns(event=pl.lit("x")).write_csv()
    )
    numeric = "entrant,event,g,value,outcome\np0,size,z,1,3\n"
    tournament.post("/imports?tags=g", content=numeric).raise_for_status()
    reply = tournament.get("/leaderboards?by=g&format=csv")
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert reply.text == tournament.get("/leaderboards?by=g&format=csv&limit=5").text
    own = [row for row in csv.DictReader(io.StringIO(reply.text)) if row["entrant"] == "p0"]
    brier = ((table["probability"] - table["outcome"]) ** 2).to_list()
    assert [float(row["score"]) for row in own] == pytest.approx([*brier, 2])


def test_wide_forecasts_are_streamed_in_little_memory(tmp_path):
    with Server(f"sqlite:///{tmp_path}/wide.db") as server:
        admin = server.tournament()
        table = awkward_shapes.grid(40, 30, category=1000).with_columns(probability=0.001)
        awkward_shapes.load(admin, table)
        server.stop()
        server.start()
        admin.get("/leaderboard").raise_for_status()
        before = megabytes(server, "VmHWM")
        assert len(csv_rows(admin, "/scores?format=csv")) == 41 * 30
        assert len(csv_rows(admin, "/forecasts?format=csv")) == 40 * 30
        assert megabytes(server, "VmHWM") - before < 120
        assert len(pages(admin, "/forecasts", limit=5000)) > 1
        first, second = (admin.get("/export").content for _ in range(2))
    assert first == second
    exported = pl.read_parquet(zipfile.ZipFile(io.BytesIO(first)).read("forecasts.parquet"))
    assert exported.select("entrant", "event").n_unique() == len(exported) == 40 * 30
    assert exported["values"].list.sum().to_list() == pytest.approx([1] * 40 * 30)
