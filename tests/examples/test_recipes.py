import json
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest

from tests.api.calls import get, post
from tests.servers import ADMIN_TOKEN, ROOT

# The generator needs other versions of our dependencies, so make gives it its own environment.
GENERATOR = Path(sys.prefix) / "generator" / "bin"


def run(server, script, *arguments, python=sys.executable, **environment):
    environment = {"BASERATE_URL": server.url, "BASERATE_TOKEN": ADMIN_TOKEN} | environment
    command = [python, ROOT / "examples" / script, *arguments]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_nightly_job_forecasts_what_is_open(demo_server):
    with demo_server.tournament() as tournament:
        token = post(tournament, "/entrants", {"id": "team"})["token"]
        events = [
            {"id": "open", "kind": "binary"},
            {"id": "closed", "kind": "binary", "closes_at": "2020-01-01T00:00:00Z"},
            {"id": "later", "kind": "binary", "opens_at": "2999-01-01T00:00:00Z"},
            {"id": "number", "kind": "numeric"},
        ]
        post(tournament, "/events", events)
        for expected in ("1 submitted, 0 unchanged\n", "0 submitted, 1 unchanged\n"):
            assert (
                run(demo_server, "nightly_job.py", tournament.id, BASERATE_TOKEN=token) == expected
            )
        assert [item["event"] for item in get(tournament, "/forecasts")["items"]] == ["open"]


def test_the_grafana_panel_finds_its_columns(client):
    (target,) = json.loads((ROOT / "examples" / "grafana_panel.json").read_text())["targets"]
    reply = client.get(target["url"].removeprefix("http://127.0.0.1:8000")).json()
    read = {"timestamp": datetime.fromisoformat, "string": str, "number": float}
    table = [
        [read[column["type"]](item[column["selector"]]) for column in target["columns"]]
        for item in reply[target["root_selector"]]
    ]
    assert len({at for at, _, _ in table}) == 100 and len(table) == 100 * 10


def test_a_generated_client_runs_a_tournament(demo_server, tmp_path):
    if not (GENERATOR / "openapi-python-client").exists():
        pytest.skip("openapi-python-client is not installed; make test installs it")
    generate = ["generate", "--url", f"{demo_server.url}/openapi.json", "--fail-on-warning"]
    done = subprocess.run(
        [GENERATOR / "openapi-python-client", *generate],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{GENERATOR}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    found = {"python": GENERATOR / "python", "PYTHONPATH": str(tmp_path / "baserate-client")}
    assert run(demo_server, "generated_client.py", **found) == "1 team-a 0.025\n2 base-rate 0.25\n"
