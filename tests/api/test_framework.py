"""Routes are plain FastAPI routes, and each kind of work has its own threads."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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


def test_head_does_not_wait_behind_writes(tmp_path):
    with Server(f"sqlite:///{tmp_path}/held.db") as server, ThreadPoolExecutor(80) as pool:
        admin = server.tournament()
        with locked(server.database_url, "entrants"):
            writes = [pool.submit(admin.post, "/entrants", json={"id": f"{n}"}) for n in range(80)]
            threads = Path(f"/proc/{server.process.pid}/task")
            wait_until(
                lambda: len(list(threads.iterdir())) > 64, "every writer's thread to be taken"
            )
            assert admin.head("/leaderboard", timeout=10).status_code == 200
            assert not any(write.done() for write in writes)
        assert {write.result().status_code for write in writes} == {201}
