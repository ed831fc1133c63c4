"""Starting the service, failing to, and running several workers."""

import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from pydantic import ValidationError

from baserate.settings import Settings
from tests.servers import Server, listening, wait_until


def failure(server):
    """Return the one line that a server prints when it cannot start."""
    try:
        assert server.start(wait=False).process.wait(90) == 1
    finally:
        server.stop(kill=True)
    [line] = server.output().splitlines()
    return line


def test_a_port_in_use_is_one_line_and_leaves_no_database(tmp_path):
    server = Server(f"sqlite:///{tmp_path}/a.db")
    with socket.create_server(("127.0.0.1", server.port)):
        assert f"port {server.port}: Address already in use" in failure(server)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("setting", ["rate_limit", "max_rows"])
def test_a_bad_setting_is_one_line_that_names_it(tmp_path, setting):
    server = Server(f"sqlite:///{tmp_path}/a.db", **{setting: "plenty"})
    assert f"BASERATE_{setting.upper()}" in failure(server)


def test_a_database_out_of_reach_is_one_line_with_the_cause_and_no_password():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        line = failure(Server(f"postgresql://me:hunter2@127.0.0.1:{deaf.getsockname()[1]}/db"))
    assert "refused" in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("admin_token", "a-short-secret"),
        ("admin_token", "long-enough-but-not-äscii"),
        ("rate_limit", "nan"),
        ("cors_origins", "example.org"),
        ("cors_origins", "https://example.org/board"),
        ("trusted_proxies", "my-proxy"),
        ("log_level", "loud"),
    ],
)
def test_a_setting_that_could_not_work_is_refused(monkeypatch, name, value):
    monkeypatch.setenv(f"BASERATE_{name.upper()}", value)
    with pytest.raises(ValidationError, match=name) as refusal:
        Settings()
    assert name != "admin_token" or value not in str(refusal.value)


def test_only_its_owner_can_read_the_database(demo_server, client):
    client.get("/readyz")
    files = [each.path for each in psutil.Process(demo_server.process.pid).open_files()]
    modes = {stat.S_IMODE(Path(file).stat().st_mode) for file in files if "demo.db" in file}
    assert modes == {0o600}


def test_a_draining_server_is_not_ready_and_still_answers(tmp_path):
    server = Server(f"sqlite:///{tmp_path}/a.db", drain_seconds=600).start()
    try:
        with server.client() as admin:
            assert admin.get("/readyz").status_code == 200
            server.process.terminate()
            wait_until(lambda: server.client().get("/readyz").status_code == 503, "draining", 20)
        assert server.client().post("/v1/tournaments", json={"id": "late"}).status_code == 201
    finally:
        server.stop(kill=True)


def test_workers_report_their_total_and_stop_when_their_supervisor_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with Server(f"sqlite:///{tmp_path}/a.db", "--workers", "2") as server:

        def ask(path):
            with server.client() as fresh:  # A new connection may reach either worker.
                return fresh.get(path).raise_for_status().text

        def total():
            families = text_string_to_metric_families(ask("/metrics"))
            samples = [sample for family in families for sample in family.samples]
            labels = {"method": "GET", "route": "/v1/rules", "status": "200"}
            return sum(sample.value for sample in samples if sample.labels == labels)

        asked = []

        def both_have_answered():
            with ThreadPoolExecutor(8) as pool:
                asked.extend(pool.map(ask, ["/v1/rules"] * 8))
            return len(list(tmp_path.glob("baserate-metrics-*/counter_*"))) == 2

        wait_until(both_have_answered, "an answer from each worker")
        wait_until(lambda: total() == len(asked), "the full count", 10)
        assert {total() for _ in range(10)} == {len(asked)}

        server.stop(kill=True)
        wait_until(lambda: not listening(server.port), "the workers' exit")
