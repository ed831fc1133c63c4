"""A full disk, and PostgreSQL going away: clear 503s, and then recovery with no restart."""

import random
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from baserate.web.sessions import COOKIE
from tests.operations.traffic import Submitters, open_tournament, season, stored, submit
from tests.servers import ADMIN_TOKEN, Postgres, Server, postgres_programs

MB = 1024 * 1024


@pytest.fixture(scope="module")
def cluster():
    """A PostgreSQL of this module's own, since these tests break it."""
    if not postgres_programs():
        pytest.skip("PostgreSQL's server programs are not installed")
    with Postgres() as running:
        yield running


@pytest.fixture(scope="module")
def on_cluster(cluster):
    with Server(cluster.new_database()) as running:
        yield running


@contextmanager
def files_capped(pid, size, user=None):
    """Let no file of a process, or of its children, grow past a size. To it the disk is full."""

    def cap(limit):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children()]:
            command = ["prlimit", f"--pid={process.pid}", f"--fsize={limit}:"]
            done = subprocess.run(command, user=user, group=user and parent.gids().real)
            with suppress(psutil.NoSuchProcess):
                assert not done.returncode or process.status() == psutil.STATUS_ZOMBIE

    cap(size)
    try:
        yield
    finally:
        cap("unlimited")


def check_clear(refusals, words):
    assert refusals
    for reply in refusals:
        assert reply.status_code == 503
        assert int(reply.headers["Retry-After"]) > 0
        assert words in reply.json()["detail"]


def test_a_full_disk_under_sqlite(tmp_path):
    with Server(f"sqlite:///{tmp_path}/full.db") as server:
        admin = open_tournament(server, entrants=8)
        room = Path(f"{tmp_path}/full.db-wal").stat().st_size + MB // 2
        with Submitters(admin) as submitters:
            with files_capped(server.process.pid, room):
                submitters.wait_for_refusals(30)
                assert admin.get("/events").status_code == 200
            submitters.wait_for(30)

        check_clear(submitters.refusals, "disk is full")
        assert not submitters.check_nothing_lost(admin)


def test_a_full_temporary_disk(on_cluster):
    admin, file = open_tournament(on_cluster), season(100, 1000)
    admin.post("/imports", content=file).raise_for_status()
    page = {"Cookie": f"{COOKIE}={ADMIN_TOKEN}", "Sec-Fetch-Site": "same-origin"}
    with files_capped(on_cluster.process.pid, MB // 20):
        refusals = [
            admin.post("/imports", content=file),
            admin.post("/events", content=b" " * 2 * MB),
            admin.get("/export"),
        ]
        address = f"{on_cluster.url}/tournaments/{admin.id}/upload"
        form = admin.post(address, files={"file": ("a.csv", file)}, headers=page)
        assert submit(admin, 1).status_code == 201
    check_clear(refusals, "temporary disk is full")
    assert (form.status_code, "temporary disk is full" in form.text) == (503, True)
    assert admin.get("/export").status_code == 200


def test_a_full_disk_under_postgresql(cluster, on_cluster):
    admin, chance = open_tournament(on_cluster), random.Random(1)
    admin.post("/events", json={"id": "size", "kind": "numeric"})
    postmaster = int((cluster.folder / "data/postmaster.pid").read_text().split()[0])

    def post():
        samples = [chance.random() for _ in range(100_000)]
        body = [
            {"event": "a", "probability": samples[0]},
            {"event": "size", "samples": samples},
        ]
        return admin.post("/forecasts", json=[each | {"entrant": "team-0"} for each in body])

    # The files of PostgreSQL's own log are this large, so only a table meets the cap.
    with files_capped(postmaster, 16 * MB, cluster.user):
        replies = [post()]
        while replies[-1].status_code == 201 and len(replies) < 40:
            replies.append(post())
        assert admin.get("/events").status_code == 200

    check_clear(replies[-1:], "disk is full")
    assert post().status_code == 201
    assert len(admin.get("/forecasts?event=a").json()["items"]) == len(replies)


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_postgresql_restarted_under_load(cluster, on_cluster, mode):
    admin = open_tournament(on_cluster, entrants=8)
    with Submitters(admin) as submitters, on_cluster.client(token=None) as probe:
        submitters.wait_for(50)
        cluster.stop(mode)
        try:
            submitters.wait_for_refusals(20)
            assert probe.get("/healthz").status_code == 200
            check_clear([probe.get("/readyz")], "cannot be reached")
        finally:
            cluster.start()
        submitters.wait_for(50)
        assert probe.get("/readyz").status_code == 200

    check_clear(submitters.refusals, "The database")
    in_doubt = [reply for reply in submitters.refusals if "whole or not" in reply.text]
    assert len(submitters.check_nothing_lost(admin)) <= len(in_doubt)
    assert "refused" in on_cluster.output(), "the log gives the driver's cause"


def test_a_restart_of_postgresql_between_requests_goes_unnoticed(cluster, on_cluster):
    admin = open_tournament(on_cluster, entrants=8)
    with Submitters(admin) as submitters:
        submitters.wait_for(30)  # This fills the pool.
    cluster.stop()
    cluster.start()

    with Submitters(admin) as submitters:
        submitters.wait_for(30)
    assert not submitters.refusals
    assert submit(admin, 1).status_code == 201
    assert "1.0" in {row["probability"] for row in stored(admin)}
