"""A database of the first schema opens whole. Its rows are written here by hand, byte for byte."""

import struct
from contextlib import closing

from alembic import command
from pytest import approx
from sqlalchemy import MetaData, insert

from app.store.database import Database
from app.store.migrate import alembic_config
from tests.api.calls import get, post, rows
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


def test_the_first_schema_is_upgraded_with_its_rows(new_database):
    url, config, schema = new_database(), alembic_config(), MetaData()
    with closing(Database(url)) as database, database.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        schema.reflect(connection)
        for table, row in FIRST_SCHEMA.items():
            connection.execute(insert(schema.tables[table]), row)

    with Server(url) as server, server.client(path="/v1/tournaments/old") as admin:
        (forecast,) = get(admin, "/forecasts")["items"]
        assert (forecast["probability"], forecast["made_at"]) == (0.7, "2023-11-14T22:13:20Z")
        assert rows(admin)["ann"]["mean"] == approx(0.09)
        post(admin, "/resolutions", {"event": "rain", "outcome": False, "reason": "a mistake"})
        assert rows(admin)["ann"]["mean"] == approx(0.49)
