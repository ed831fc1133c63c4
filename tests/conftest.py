"""Fixtures on real servers. A test that uses `server` runs on SQLite and on PostgreSQL."""

import os
import shutil
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from tests.servers import Postgres, Server, postgres_programs

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    # Chromium trusts 127.0.0.1 as it does HTTPS. Under this name it is a host like any other.
    "--host-resolver-rules=MAP baserate.test 127.0.0.1",
]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With BASERATE_TEST_NO_SKIPS set, as in CI, a test that would be skipped fails."""
    report = yield
    if report.skipped and os.environ.get("BASERATE_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data with known answers."""
    if not os.environ.get("BASERATE_TEST_DATA"):
        pytest.skip("BASERATE_TEST_DATA does not name the folder of outside data")
    return Path(os.environ["BASERATE_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def postgres():
    if not postgres_programs():
        pytest.skip("PostgreSQL's server programs are not installed")
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_database(request, tmp_path_factory):
    """A function that makes an empty database and returns its URL."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database
    folder = tmp_path_factory.mktemp("databases")
    return lambda: f"sqlite:///{folder}/{uuid.uuid4().hex}.db"


@pytest.fixture(scope="session")
def server(new_database):
    """One server for all tests. Each test makes its own tournaments on it."""
    with Server(new_database()) as running:
        yield running


@pytest.fixture(scope="session")
def demo_server(tmp_path_factory):
    """A server on SQLite alone, with the demo, for what does not depend on the database."""
    with Server(f"sqlite:///{tmp_path_factory.mktemp('demo')}/demo.db", "--demo") as running:
        yield running


@pytest.fixture
def client(demo_server):
    """A client without a token, at the root of `demo_server`."""
    with demo_server.client(token=None) as anonymous:
        yield anonymous


@pytest.fixture
def tournament(server):
    """The admin's client for a new private tournament: `tournament.get("/leaderboard")`."""
    with server.tournament() as admin:
        yield admin


# For a module only: while Playwright runs, no other test could start an event loop.
@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if found is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=found, args=CHROMIUM_FLAGS)
        yield chromium
        chromium.close()
