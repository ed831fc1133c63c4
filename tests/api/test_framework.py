"""Routes are plain FastAPI routes, and each kind of work has its own threads."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from fastapi import Depends, FastAPI, HTTPException
from fastapi.testclient import TestClient

from baserate.api.routers import ROUTERS
from tests.operations.traffic import locked
from tests.servers import Server, wait_until


def test_a_denying_dependency_stops_every_route():
    def deny():
        raise HTTPException(418)

    app = FastAPI()
    for router in ROUTERS:
        app.include_router(router, dependencies=[Depends(deny)])
    routes = [route for router in ROUTERS for route in router.routes]
    with TestClient(app) as client:
        replies = [client.request(min(route.methods), route.path_format) for route in routes]
    assert {reply.status_code for reply in replies} == {418}


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/v1/tournaments/demo", {"GET", "HEAD", "PATCH", "DELETE"}),
        ("/v1/tournaments/demo/forecasts", {"GET", "HEAD", "POST"}),
        ("/v1/score", {"POST"}),
        ("/sign-in", {"GET", "HEAD", "POST"}),
    ],
)
def test_a_405_names_every_method_of_its_path(client, path, allowed):
    reply = client.put(path)
    assert (reply.status_code, set(reply.headers["Allow"].split(", "))) == (405, allowed)


def test_head_does_not_wait_behind_writes(tmp_path):
    with Server(f"sqlite:///{tmp_path}/held.db") as server, ThreadPoolExecutor(80) as pool:
        admin = server.tournament()
        with locked(server.database_url, "entrants"):
            writes = [pool.submit(admin.post, "/entrants", json={"id": f"{n}"}) for n in range(80)]
            threads = Path(f"/proc/{server.process.pid}/task")
            wait_until(
                lambda: len(list(threads.iterdir())) > 48, "this caller's threads to be taken"
            )
            assert admin.head("/leaderboard", timeout=10).status_code == 200
            assert not any(write.done() for write in writes)
        assert {write.result().status_code for write in writes} == {201}
