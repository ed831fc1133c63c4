"""Databases of earlier schemas open whole. Their rows are written here by hand, byte for byte."""

import json
import struct
from contextlib import closing

from alembic import command
from pytest import approx
from sqlalchemy import MetaData, insert

from baserate.store.database import Database
from baserate.store.migrate import alembic_config
from tests.api.calls import get, post, rows
from tests.api.test_damaged_exports import packed
from tests.api.test_exports import members_of, restore
from tests.servers import Server

MADE, RESOLVED = 1_700_000_000 * 10**6, 1_700_000_100 * 10**6
OF_EVENT = {"tournament": 1, "event": 0, "author": "admin"}
FIRST_SCHEMA = {
    "tournaments": {"key": 1, "id": "old", "public": True, "timing": "last", "created_at": 0}
    | {"first_rule": "brier", "revision": 3, "nonce": "n", "roster": 1}
    | {"next_entrant": 1, "next_event": 1},
    "entrants": {"tournament": 1, "key": 0, "id": "ann", "created_at": 0},
    "events": {"tournament": 1, "key": 0, "id": "rain", "kind": "binary", "ordered": False}
    | {"created_at": 0, "status": "resolved", "outcome": 1, "resolved_at": RESOLVED, "revision": 3},
    "bundles": OF_EVENT
    | {"received_at": MADE, "entrant": 0}
    | {"records": struct.pack("<iqBi", 0, MADE, 2, 1), "numbers": struct.pack("<d", 0.7)},
    "resolutions": OF_EVENT
    | {"received_at": RESOLVED, "action": "resolve", "outcome": 1, "resolved_at": RESOLVED},
}


def written(url, revision, stored):
    config, schema = alembic_config(), MetaData()
    with closing(Database(url)) as database, database.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, revision)
        schema.reflect(connection)
        for table, row in stored:
            connection.execute(insert(schema.tables[table]), row)
    return url


def numeric(key, event, tags, form, **settings):
    """Return the rows of a tournament in which ann said 0.7 of a number that came out as 1."""
    changes = {
        "tournaments": {"key": 100 + key, "id": f"t{key}", "nonce": str(key), "first_rule": "crps"}
        | settings,
        "events": {"id": event, "kind": "numeric", "tags": tags},
        "bundles": {"records": struct.pack("<iqBi", 0, MADE, form, 1)},
    }
    owner = {
        table: {} if table == "tournaments" else {"tournament": 100 + key} for table in FIRST_SCHEMA
    }
    return [(t, row | owner[t] | changes.get(t, {})) for t, row in FIRST_SCHEMA.items()]


def as_version_1(data, settings):
    members = members_of(data)
    del members["series.jsonl"], members["observations.parquet"]
    manifest = json.loads(members["manifest.json"]) | {"version": 1}
    manifest["tournament"] |= {"ranking": None, "first_rule": "crps"} | settings
    return packed(members | {"manifest.json": json.dumps(manifest)})


def test_hubs_keep_their_ranking_and_points_get_their_rule(new_database):
    samples, point = 7, 8
    cases = [
        ("w1|sample", {"output_type": "sample"}, samples, {}, ("pairwise", "crps")),
        ("w1|median", {"output_type": "median"}, point, {}, ("pairwise", "absolute_error")),
        ("w1|mean", {"output_type": "mean"}, point, {"ranking": "peer"}, ("peer", "squared_error")),
        ("sales", {"output_type": "mean"}, point, {}, ("base_rate", "absolute_error")),
        ("sales", None, samples, {}, ("base_rate", "crps")),
    ]
    stored = [
        row for key, case in enumerate(cases, 1) for row in numeric(key, *case[:3], **case[3])
    ]
    with Server(written(new_database(), "0002", stored)) as server:
        for key, (*_, settings, expected) in enumerate(cases, 1):
            with server.client(path=f"/v1/tournaments/t{key}") as admin:
                exported = as_version_1(admin.get("/export").content, settings)
                board = get(admin, "/leaderboard")
            with restore(server, exported) as copy:
                for each in (board, get(copy, "/leaderboard")):
                    assert (each["ranking"], each["rule"]) == expected


def test_the_first_schema_is_upgraded_with_its_rows(new_database):
    url = written(new_database(), "0001", FIRST_SCHEMA.items())
    with Server(url) as server, server.client(path="/v1/tournaments/old") as admin:
        (forecast,) = get(admin, "/forecasts")["items"]
        assert (forecast["probability"], forecast["made_at"]) == (0.7, "2023-11-14T22:13:20Z")
        assert rows(admin)["ann"]["mean"] == approx(0.09)
        post(admin, "/resolutions", {"event": "rain", "outcome": False, "reason": "a mistake"})
        assert rows(admin)["ann"]["mean"] == approx(0.49)
