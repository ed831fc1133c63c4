"""Heavy work never starves submissions or health checks, and what must wait too long gets a 503."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.operations.traffic import (
    Submitters,
    locked,
    open_tournament,
    season,
    stored,
    submit,
    wait_for_blocked,
)
from tests.servers import Server, wait_until

WAIT_SECONDS = 2


@pytest.fixture(scope="module")
def narrow(new_database):
    with Server(new_database(), computations=1, waiting_computations=2) as running:
        yield running


def check_healthy(server):
    with server.client(token=None) as probe:
        assert [probe.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_reports_past_the_queue_are_turned_away_while_submissions_go_on(narrow):
    admin, statuses, enough = open_tournament(narrow, entrants=2), [], threading.Event()
    admin.post("/imports", content=season(50, 2000)).raise_for_status()

    def ask_for_reports(reader):
        for turn in range(2000):
            # Each URL is new, so no report comes from the cache.
            until = f"2999-01-01T00:00:0{reader}.{turn:06}Z"
            reply = admin.get("/sensitivity", params={"to": until})
            statuses.append((reply.status_code, "Retry-After" in reply.headers))
            if enough.wait(0.05):
                return True

    with ThreadPoolExecutor(8) as pool:
        readers = [pool.submit(ask_for_reports, reader) for reader in range(8)]
        try:
            wait_until(lambda: len(set(statuses)) > 1, "a full queue")
            with Submitters(admin) as submitters:
                submitters.wait_for(20)
                check_healthy(narrow)
        finally:
            enough.set()
    assert all(reader.result() for reader in readers), "the reports outlasted the submissions"
    assert set(statuses) == {(200, False), (503, True)}
    assert not submitters.refusals


def test_submissions_and_health_checks_go_on_during_an_import(narrow):
    admin, file = open_tournament(narrow, entrants=2), season(100, 4000)
    with Submitters(admin) as submitters, ThreadPoolExecutor() as pool:
        importing = pool.submit(admin.post, "/imports", content=file)
        submitters.wait_for(5)
        check_healthy(narrow)
        assert importing.result().json()["forecasts"] == 400_000
    assert not submitters.refusals


def test_on_postgresql_submissions_pass_a_stuck_import_and_the_writes_behind_it(postgres):
    with Server(postgres.new_database()) as server, ThreadPoolExecutor(21) as pool:
        admin = open_tournament(server, entrants=2)
        submit(admin, 1)
        with locked(server.database_url, "resolutions"):
            writes = [pool.submit(admin.post, "/imports", content=season(3, 100))]
            wait_for_blocked(server.database_url)
            writes += [pool.submit(admin.post, "/entrants", json={"id": f"{n}"}) for n in range(20)]
            assert server.tournament().post("/entrants", json={"id": "x"}).status_code == 201
            with Submitters(admin) as submitters:
                submitters.wait_for(20)
            check_healthy(server)
            assert admin.get("/leaderboard").status_code == 200
            assert not any(write.done() for write in writes)
        assert {write.result().status_code for write in writes} == {201}
        assert not submitters.refusals


def test_writers_without_a_turn_get_a_503_after_one_wait_and_store_nothing(new_database):
    with Server(new_database(), write_wait_seconds=WAIT_SECONDS) as server:
        admin = open_tournament(server)

        def write(number):
            began = time.monotonic()
            if number % 4:
                reply = submit(admin, number / 100)
            else:
                reply = admin.post("/resolutions", json={"event": "b", "outcome": 1})
            return reply, time.monotonic() - began

        with locked(server.database_url, "bundles, resolutions"), ThreadPoolExecutor(24) as pool:
            writes = pool.map(write, range(24))
            check_healthy(server)
            assert admin.get("/events").status_code == 200
            replies, seconds = zip(*writes, strict=True)

        assert {(reply.status_code, reply.headers["Retry-After"]) for reply in replies} == {
            (503, "2")
        }
        assert all("busy" in reply.json()["detail"] for reply in replies)
        # Were the waits to add up, the last writer would take 24 of them.
        assert 0.9 * WAIT_SECONDS < min(seconds) <= max(seconds) < 8 * WAIT_SECONDS
        assert submit(admin, 1).status_code == 201
        assert [row["probability"] for row in stored(admin)] == ["1.0"]
        assert admin.get("/resolutions").json()["items"] == []
