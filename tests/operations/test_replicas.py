"""Two replicas on one database act as one service, through backups and restores too."""

import sqlite3
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from baserate.errors import BaserateError
from baserate.service.backup import backup
from baserate.settings import Settings
from tests.operations.traffic import Submitters, open_tournament, sql, submit, through
from tests.servers import Server, postgres_programs


@pytest.fixture(scope="module")
def replicas(new_database):
    """They start together, on a database that is empty."""
    url = new_database()
    servers = [Server(url).start(wait=False) for _ in range(2)]
    try:
        yield [server.wait() for server in servers]
    finally:
        for server in servers:
            server.stop()


def score(client):
    rows = client.get("/leaderboard").raise_for_status().json()["rows"]
    return next(row["mean"] for row in rows if row["entrant"] == "team-0")


def resolve(client, outcome, event="a"):
    body = {"event": event, "outcome": outcome, "reason": "a test"}
    client.post("/resolutions", json=body).raise_for_status()


def restore(file, url):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(file)) as source, sql(url) as target:
            source.backup(target)
    else:
        options = ["--clean", "--if-exists", "--single-transaction", f"--dbname={url}"]
        subprocess.run([postgres_programs() / "pg_restore", *options, file], check=True)


def test_replicas_that_start_together_migrate_once(replicas):
    for server in replicas:
        with server.client(token=None) as client:
            assert client.get("/readyz").json() == {"status": "ok"}
        assert "error" not in server.output()
    with sql(replicas[0].database_url) as connection:
        assert connection.execute("SELECT count(*) FROM alembic_version").fetchone() == (1,)


def test_a_write_through_one_is_in_the_very_next_board_of_the_other(replicas):
    first = open_tournament(replicas[0])
    second = through(replicas[1], first)
    submit(first, 0.75)
    for turn in range(12):
        writer, reader = (first, second) if turn % 4 < 2 else (second, first)
        resolve(writer, turn % 2)
        assert score(reader) == score(writer) == (0.75 - turn % 2) ** 2


def test_a_token_revoked_through_one_is_refused_by_the_other(replicas):
    admin = open_tournament(replicas[0])
    made = admin.post("/tokens", json={"role": "reader"}).json()
    with replicas[1].client(made["token"], f"/v1/tournaments/{admin.id}") as reader:
        assert reader.get("/events").status_code == 200
        admin.delete(f"/tokens/{made['id']}").raise_for_status()
        assert reader.get("/events").status_code == 401


def test_a_submission_racing_a_resolution_is_either_scored_or_refused(replicas):
    first = open_tournament(replicas[0])
    second = through(replicas[1], first)
    events = [f"race-{n}" for n in range(15)]
    first.post("/events", json=[{"id": event, "kind": "binary"} for event in events])

    def revise_until_refused(event):
        for turn in range(1, 1000):
            reply = submit(first, turn / 1000, event)
            if reply.status_code != 201:
                assert reply.status_code == 409
                return (turn - 1) / 1000

    with ThreadPoolExecutor() as pool:
        for event in events:
            submit(first, 0, event).raise_for_status()
            revising = pool.submit(revise_until_refused, event)
            second.get("/leaderboard")
            resolve(second, 0, event)
            # Read at once: a forecast that landed after this would be missing from the snapshot.
            [row] = second.get("/scores", params={"entrant": "team-0", "event": event}).json()[
                "items"
            ]
            assert row["status"] == "scored"
            assert row["score"] == pytest.approx(revising.result() ** 2, abs=1e-12)


def test_one_idempotency_key_sent_to_both_at_once_writes_once(replicas):
    first = open_tournament(replicas[0])
    clients = [first, through(replicas[1], first)] * 4
    with ThreadPoolExecutor(8) as pool:
        replies = list(
            pool.map(lambda c: submit(c, 0.3, headers={"Idempotency-Key": "k"}), clients)
        )
    assert all(reply.json() == replies[0].json() for reply in replies)
    assert replies[0].json()["created"] == 1


def test_a_recreated_tournament_never_gets_the_old_board(replicas):
    tags = set()
    for probability in (0.25, 0.5):
        admin = open_tournament(replicas[0], id="again")
        other = through(replicas[1], admin)
        submit(admin, probability)
        resolve(admin, 0)
        assert score(other) == probability**2
        tags.add(other.get("/leaderboard").headers["ETag"])
        with replicas[0].client() as root:
            root.delete("/v1/tournaments/again").raise_for_status()
    assert len(tags) == 2


def test_a_restored_backup_never_gets_a_cached_board(replicas, tmp_path):
    url, admin = replicas[0].database_url, open_tournament(replicas[0])
    other = through(replicas[1], admin)
    submit(admin, 0.25)
    backup(Settings(database_url=url), tmp_path / "backup")
    resolve(admin, 1)
    assert score(other) == 0.75**2
    before = other.get("/leaderboard")

    restore(tmp_path / "backup", url)
    resolve(admin, 0)

    after = other.get("/leaderboard", headers={"If-None-Match": before.headers["ETag"]})
    assert after.json()["revision"] == before.json()["revision"]
    assert score(other) == 0.25**2


def test_a_backup_among_writes_holds_whole_requests_and_all_before_it(replicas, tmp_path):
    url, admin = replicas[0].database_url, open_tournament(replicas[0], entrants=6)
    with Submitters(admin) as submitters:
        submitters.wait_for(30)
        before = list(submitters.acknowledged)
        backup(Settings(database_url=url), tmp_path / "backup")
        submitters.wait_for(30)
    assert not submitters.refusals
    assert [path.name for path in tmp_path.iterdir()] == ["backup"]
    assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o600

    restore(tmp_path / "backup", url)
    submitters.acknowledged = before
    submitters.check_nothing_lost(through(replicas[1], admin))


def test_a_backup_that_fails_leaves_nothing_and_replaces_nothing(replicas, tmp_path):
    url = replicas[0].database_url
    (tmp_path / "old").write_text("precious")
    for source, name, words in [
        (url, "old", "already exists"),
        (url, "absent/new", "cannot be written"),
        (url + "_absent", "new", "no database|does not exist"),
    ]:
        with pytest.raises(BaserateError, match=words):
            backup(Settings(database_url=source), tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "precious"}
