"""Real servers for tests and benchmarks: `baserate serve` and PostgreSQL, on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import httpx
import psycopg

ADMIN_TOKEN = "an-admin-token-for-tests"
ROOT = Path(__file__).parent.parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(ready, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not ready():
        assert time.monotonic() < deadline, f"{what} did not happen in {seconds} s"
        time.sleep(0.05)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Server:
    """A `baserate serve` process. `settings` are environment variables, less `BASERATE_`."""

    module = "baserate"

    def __init__(self, database_url, *arguments, **settings):
        self.database_url, self.arguments, self.port = database_url, arguments, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        settings = {"admin_token": ADMIN_TOKEN, "rate_limit": 0} | settings
        self.environment = os.environ | {
            f"BASERATE_{name.upper()}": str(value)
            for name, value in (settings | {"database_url": database_url}).items()
        }
        self.log = tempfile.NamedTemporaryFile("a+", suffix=".log")  # noqa: SIM115
        self.process = None

    def start(self, wait=True):
        command = [
            sys.executable,
            "-m",
            self.module,
            "serve",
            "--port",
            str(self.port),
            *self.arguments,
        ]
        self.process = subprocess.Popen(
            command, cwd=ROOT, env=self.environment, stdout=self.log, stderr=self.log
        )
        return self.wait() if wait else self

    def wait(self):
        def ready():
            assert self.process.poll() is None, f"the server exited:\n{self.output()}"
            return listening(self.port)

        wait_until(ready, "the server's start")
        return self

    def stop(self, kill=False):
        self.process.kill() if kill else self.process.terminate()
        self.process.wait(60)

    def output(self):
        return Path(self.log.name).read_text()

    def client(self, token=ADMIN_TOKEN, path=""):
        headers = bearer(token) if token else {}
        return httpx.Client(
            base_url=self.url + path, headers=headers, timeout=120, trust_env=False, verify=False
        )

    def tournament(self, **settings):
        """Create a tournament, and return the admin's client with its path as the base."""
        name = settings.pop("id", None) or f"t-{uuid.uuid4().hex[:12]}"
        with self.client() as admin:
            admin.post("/v1/tournaments", json={"id": name, **settings}).raise_for_status()
        client = self.client(path=f"/v1/tournaments/{name}")
        client.id = name
        return client

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


def postgres_programs():
    """Find the folder of PostgreSQL's server programs, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


class Postgres:
    """A throwaway PostgreSQL cluster. It refuses to run as root, so root runs it as `nobody`."""

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="baserate-postgres-"))
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")

    def _run(self, program, *arguments):
        command = [postgres_programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -N 200"
        self._run("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")
        return self

    def stop(self, mode="fast"):
        self._run("pg_ctl", "-w", "-m", mode, "stop")

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """Create an empty database, and return its URL."""
        name = f"db_{uuid.uuid4().hex[:12]}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop("immediate")
        shutil.rmtree(self.folder)
