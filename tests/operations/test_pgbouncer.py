"""The service works when PgBouncer hands each transaction to a different session."""

import os
import shutil
import subprocess

import pytest

from tests.cli.commands import process
from tests.operations.traffic import (
    Submitters,
    open_tournament,
    season,
    sql,
    stored,
    submit,
    through,
)
from tests.servers import Server, free_port, listening, postgres_programs, wait_until

CONFIGURATION = """
[databases]
* = host=127.0.0.1 port={behind} user=postgres

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
"""


@pytest.fixture
def pooled_url(postgres):
    program = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")
    if not program:
        pytest.skip("PgBouncer is not installed")
    port = free_port()
    file = postgres.folder / f"pgbouncer-{port}.ini"
    file.write_text(CONFIGURATION.format(behind=postgres.port, port=port))
    with subprocess.Popen([program, "--quiet", file], user=postgres.user) as process:
        try:
            wait_until(lambda: listening(port), "PgBouncer's start")
            yield postgres.new_database().replace(f":{postgres.port}/", f":{port}/")
        finally:
            process.kill()


def test_migrating_writing_importing_and_reading_behind_pgbouncer(pooled_url):
    with Server(pooled_url) as server:
        admin = open_tournament(server, entrants=10)
        with Submitters(admin) as submitters:
            submitters.wait_for(50)
            assert admin.post("/imports", content=season(5, 200)).json()["forecasts"] == 1000
            assert admin.get("/leaderboard").json()["events"] == 200
            submitters.wait_for(50)
        assert not submitters.refusals
        assert not submitters.check_nothing_lost(admin)
        first, again = (submit(admin, 1, headers={"Idempotency-Key": "k"}) for _ in range(2))
        assert first.json() == again.json()

    with sql(pooled_url) as connection:
        left = (
            "SELECT current_setting('lock_timeout'), (SELECT count(*) FROM pg_prepared_statements)"
        )
        assert {connection.execute(left, prepare=False).fetchone() for _ in range(6)} == {("0", 0)}


def test_a_backup_under_load_harms_no_request_and_can_be_restored(pooled_url, postgres, tmp_path):
    with Server(pooled_url) as server:
        admin = open_tournament(server, entrants=8)
        with Submitters(admin) as submitters:
            submitters.wait_for(20)
            before = set(submitters.acknowledged)
            assert process("backup", tmp_path / "busy", database_url=pooled_url).status == 0
            submitters.wait_for(80)
        assert not submitters.refusals
        assert process("backup", tmp_path / "idle", database_url=pooled_url).status == 0
        assert {admin.get("/events").status_code for _ in range(10)} == {200}

    copy = postgres.new_database()
    restore = [
        postgres_programs() / "pg_restore",
        "--no-owner",
        "--exit-on-error",
        "--dbname",
        copy,
    ]
    subprocess.run([*restore, tmp_path / "busy"], check=True)
    with Server(copy) as server:
        rows = stored(through(server, admin))
    assert before <= {(row["entrant"], float(row["probability"])) for row in rows}
