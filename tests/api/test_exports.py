"""An export brings back everything but tokens, and ordinary tools can read it."""

import io
import json
import threading
import uuid
import zipfile
from pathlib import Path

import polars as pl
import pytest

from tests.api.seasons import everything, ok, play_season
from tests.servers import bearer

# `play_season`, as exported in version 1 of the format. It is never made again.
VERSION_1 = Path(__file__).parent / "export-version-1.zip"


def restore(server, data):
    """Restore under a new id, and return the admin's client for it."""
    name = f"r-{uuid.uuid4().hex[:12]}"
    with server.client() as admin:
        reply = admin.post("/v1/tournaments/restore", params={"id": name}, content=data)
    assert reply.status_code == 201, reply.text
    return server.client(path=f"/v1/tournaments/{name}")


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


@pytest.fixture(scope="module")
def season(server):
    settings = {"title": "Weather", "timing": "time_averaged", "ranking": "peer"}
    with server.tournament(**settings) as admin:
        admin.times = play_season(admin)
        yield admin


def test_a_restored_tournament_reads_the_same_and_exports_the_same(server, season):
    data = season.get("export").content
    with restore(server, data) as copy:
        assert everything(copy, season.times) == everything(season, season.times)
        again = copy.get("export").content
    assert members_of(again) | {"manifest.json": 0} == members_of(data) | {"manifest.json": 0}


def test_a_restored_tournament_goes_on(server, season):
    with restore(server, season.get("export").content) as copy:
        assert ok(copy.get("tokens"))["items"] == []
        before = ok(copy.get("leaderboard"))["events"]
        ok(copy.post("entrants", json={"id": "next"}))
        ok(
            copy.post(
                "events", json={"id": "next", "kind": "binary", "closes_at": "2999-01-01T00:00:00Z"}
            )
        )
        for event in ("next", "fog"):
            ok(copy.post("forecasts", json={"event": event, "entrant": "next", "probability": 1}))
        ok(copy.post("resolutions", json={"event": "next", "outcome": True}))
        assert ok(copy.get("leaderboard"))["events"] == before + 1


def test_an_empty_tournament_comes_back_under_its_own_id(server, tournament):
    data = tournament.get("export").content
    with server.client() as admin:
        taken = admin.post("/v1/tournaments/restore", content=data)
        assert (taken.status_code, taken.json()["errors"][0]["location"]) == (409, "id")
        ok(admin.delete(f"/v1/tournaments/{tournament.id}"))
        assert ok(admin.post("/v1/tournaments/restore", content=data))["id"] == tournament.id
        for name in ("restore", "not a slug"):
            assert admin.post(f"/v1/tournaments/restore?id={name}", content=data).status_code == 422
    assert ok(tournament.get("events"))["items"] == []


def test_whatever_an_import_stores_can_be_restored(server, tournament):
    tags = ",".join(f"t{n}" for n in range(120))
    file = f"entrant,Q: id,round,probability,{tags}\na,1,2,0.5{',x' * 120}"
    ok(tournament.post("imports", params={"event": "Q: id,round", "tags": tags}, content=file))
    tiny = tournament.post("imports", content="entrant,event,probability,weight\na,e,0.5,1e-200")
    assert tiny.status_code == 422
    with restore(server, tournament.get("export").content) as copy:
        assert everything(copy) == everything(tournament)


def test_a_restore_can_be_retried_with_its_key(server, season):
    path, key = f"/v1/tournaments/restore?id={season.id}-key", {"Idempotency-Key": season.id}
    data = season.get("export").content
    with server.client() as admin:
        first, second = (ok(admin.post(path, content=data, headers=key)) for _ in range(2))
    assert first == second


def test_organisers_export_and_only_the_admin_restores(server):
    with server.tournament(public=True) as admin, server.client(token=None) as nobody:
        tokens = {"entrant": ok(admin.post("entrants", json={"id": "a"}))["token"]}
        for role in ("reader", "organiser"):
            tokens[role] = ok(admin.post("tokens", json={"role": role}))["token"]
        data = admin.get("export").content
        for role, token in tokens.items():
            status = admin.get("export", headers=bearer(token)).status_code
            assert status == (200 if role == "organiser" else 403)
            reply = nobody.post("/v1/tournaments/restore?id=x", content=data, headers=bearer(token))
            assert reply.status_code == 403
            assert not any(token.encode() in member for member in members_of(data).values())
        assert nobody.get(f"/v1/tournaments/{admin.id}/export").status_code == 401
        assert nobody.post("/v1/tournaments/restore?id=x", content=data).status_code == 401


def test_ordinary_tools_read_an_export(season):
    reply = season.get("export")
    assert reply.headers["content-type"] == "application/octet-stream"
    members = members_of(reply.content)
    assert json.loads(members["manifest.json"])["version"] == 3
    events = [json.loads(line) for line in members["events.jsonl"].splitlines()]
    assert [each["outcome"] for each in events[:5]] == [True, True, None, None, "away"]
    forecasts = pl.read_parquet(members["forecasts.parquet"])
    shown = forecasts.filter(pl.col("event").is_in(["match", "cases"]), entrant="01")
    assert shown.select("form", "categories", "levels", "values").rows() == [
        ("probabilities", ["away", "home"], None, [0.3, 0.7]),
        ("interval", None, None, [1, 5, 0.5]),
        ("quantiles", None, [0.25, 0.5, 0.75], [2, 3, 6]),
    ]


def test_an_export_of_version_1_keeps_opening(server):
    with restore(server, VERSION_1.read_bytes()) as copy:
        # 01 said 0.3 of rain, 0 of snow (which weighs 2) and 0.7 of old. All three came true.
        query = "kind=binary&timing=last&ranking=answered"
        rows = {row["entrant"]: row for row in ok(copy.get(f"leaderboard?{query}"))["rows"]}
        assert rows["01"]["score"] == pytest.approx((0.49 + 2 * 1 + 0.09) / 4)
        frozen = {row["entrant"]: row for row in ok(copy.get("standings/final/log"))["rows"]}
        assert (frozen["01"]["mean"], frozen["ann"]["name"]) == ("Infinity", "Infinity")
        assert len(ok(copy.get("forecasts"))["items"]) == 22
        reasons = [each["reason"] for each in ok(copy.get("resolutions?event=rain"))["items"]]
        assert reasons == [None, "the gauge was blocked"]


def test_an_export_taken_during_writes_is_of_one_moment(server, tournament):
    def write():
        with server.client(path=f"/v1/tournaments/{tournament.id}") as writer:
            for n in range(30):
                row = f"entrant,event,probability,outcome\na{n},e{n},0.5,1\n"
                ok(writer.post("imports", content=row))

    thread = threading.Thread(target=write)
    thread.start()
    while thread.is_alive():
        members = members_of(tournament.get("export").content)
        names = ("entrants", "events", "resolutions")
        lines = {members[f"{name}.jsonl"].count(b"\n") for name in names}
        assert lines == {len(pl.read_parquet(members["forecasts.parquet"]))}
