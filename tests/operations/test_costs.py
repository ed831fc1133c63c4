"""A request's work grows no faster than its tournament, and a bad body is refused early."""

import json
from pathlib import Path

import pytest

from benchmarks import awkward_shapes
from benchmarks.harness import megabytes
from benchmarks.sweep import growth, sweep
from tests.servers import Server

# Counts have no noise, so the margin over ten times is smaller than the benchmark's.
MOST_GROWTH, LEAST_WORK = 11, 2000


class CountingServer(Server):
    module = "benchmarks.counting_server"


@pytest.fixture(scope="module")
def counting(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('counting')}/counting.db"
    with CountingServer(url) as server, server.client() as client:
        server.work = lambda: client.get("/work").json()
        yield server


def cost(server, request):
    began = server.work()
    reply = request()
    return server.work() - began, reply


@pytest.mark.parametrize("shape", awkward_shapes.SHAPES, ids=lambda shape: shape.__name__)
def test_no_route_or_page_grows_faster_than_its_tournament(counting, shape):
    size = awkward_shapes.SHAPES[shape][1]
    # The roles read differently only where forecasts are secret.
    is_secret = shape is awkward_shapes.many_open_events
    roles = ["anonymous", "entrant", "admin"] if is_secret else ["admin"]
    small, large = (sweep(counting, shape, n, counting.work, roles) for n in (size, 10 * size))
    assert len(small) > 70 * len(roles)
    assert [each for each in growth(small, large, LEAST_WORK) if each[1] > MOST_GROWTH] == []


def test_secret_forecasts_are_not_read_for_those_who_may_not_see_them(counting):
    with counting.tournament(public=True) as admin:
        awkward_shapes.many_open_events(admin, 200)
        last = admin.get("/forecasts?limit=120").json()["next"]
        anyone = counting.client(None, f"/v1/tournaments/{admin.id}")
        work, reply = cost(counting, lambda: anyone.get("/forecasts", params={"cursor": last}))
    assert reply.json() == {"items": [], "next": None}
    assert work < 3 * 200 * 20  # Reading each of them would take a hundred calls.


@pytest.mark.parametrize(
    ("path", "template", "item", "count"),
    [
        ("/v1/score", '{"forecasts": [%s], "outcomes": [], "rules": ["brier"]}', "{}", 340_000),
        ("/v1/score", '{"forecasts": [%s], "outcomes": [], "rules": ["brier"]}', "{}", 100_000),
        ("/v1/score", '{"forecasts": [], "outcomes": [], "rules": [%s]}', "1", 500_000),
        ("/v1/score", '{"forecasts": [{"samples": [%s]}]}', '"x"', 100_000),
        ("/v1/diagnostics", '{"weights": [%s]}', "0", 100_000),
        ("/v1/diagnostics", '{"categories": [%s]}', "0", 500_000),
        ("{}/standings", '{"id": "s", "tag": [%s]}', "1", 100_000),
        ("{}/standings", '{"id": "s", "include": [%s]}', "1", 100_000),
        ("{}/events", "[%s]", "[]", 3_000_000),
        ("{}/events", "[%s]", "{}", 100_000),
    ],
)
def test_a_body_of_wrong_items_is_refused_in_little_memory(counting, path, template, item, count):
    body = template % ",".join([item] * count)
    with counting.tournament() as admin:
        address = counting.url + path.format(f"/v1/tournaments/{admin.id}")
        Path(f"/proc/{counting.process.pid}/clear_refs").write_text("5")  # It resets the peak.
        before, reply = megabytes(counting), admin.post(address, content=body)
    assert reply.status_code == 422
    assert reply.json()["count"] <= 102
    assert megabytes(counting, "VmHWM") - before < 50


def test_counts_come_before_items_and_brackets_in_text_are_not_counted(counting):
    with counting.tournament() as admin:
        keys = admin.post("/events", json={f"k{n}": 1 for n in range(50_000)}).json()
        assert (keys["code"], keys["count"]) == ("past_limit", 1)
        numbers = admin.post(f"{counting.url}/v1/score", json={"forecasts": [0.5] * 100_001})
        assert "BASERATE_MAX_ITEMS" in numbers.json()["errors"][0]["message"]
        titled = [{"id": f"e{n}", "kind": "binary", "title": '"[{' * 3000} for n in range(150)]
        assert admin.post("/events", content=json.dumps(titled)).json()["created"] == 150
