"""Packs only make loading quicker: with them, without them, or stale, a board is the same."""

from contextlib import closing

import pytest
from pytest import approx
from sqlalchemy import delete, func, select

from baserate.store import packs, tables
from baserate.store.database import Database
from tests.api.calls import play, post, rows
from tests.servers import Server

SAID = {"a": 0.9, "b": 0.8, "c": 0.6, "d": 0.3}


@pytest.fixture(scope="module")
def url(new_database):
    return new_database()


@pytest.fixture(scope="module")
def forgetful(url):
    """A server with room for one snapshot, so that reading another tournament unloads it."""
    with Server(url, cache_megabytes=1) as server, server.tournament() as other:
        csv = "entrant,event,probability,outcome\n" + "".join(f"a,{n},0.5,1\n" for n in range(2000))
        other.post("/imports", content=csv).raise_for_status()

        def cold_means(client):
            rows(other)
            return {name: row["mean"] for name, row in rows(client).items() if not row["benchmark"]}

        yield server, cold_means


def test_a_pack_serves_until_its_event_changes_and_can_be_deleted(url, forgetful):
    server, cold_means = forgetful
    expected = {"a": 0.01, "b": 0.04, "c": 0.16, "d": 0.49}
    assert len(SAID) >= packs.LEAST_BUNDLES
    with server.tournament() as admin, closing(Database(url)) as database:
        play(admin, [True], {name: [p] for name, p in SAID.items()})
        with database.read() as connection:
            assert connection.scalar(select(func.count()).select_from(tables.packs)) == 1
        assert cold_means(admin) == approx(expected)

        late = "entrant,event,probability\ne,e0,0.5\n"
        admin.post("/imports?reason=mislaid", content=late).raise_for_status()
        assert cold_means(admin) == approx(expected | {"e": 0.25})

        post(admin, "/resolutions", {"event": "e0", "outcome": False, "reason": "a mistake"})
        corrected = {"a": 0.81, "b": 0.64, "c": 0.36, "d": 0.09, "e": 0.25}
        assert cold_means(admin) == approx(corrected)

        with database.write() as connection:
            connection.execute(delete(tables.packs))
        assert cold_means(admin) == approx(corrected)
