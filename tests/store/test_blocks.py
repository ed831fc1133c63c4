"""A tournament whose events lie in blocks behaves as one whose events have rows of their own."""

import json
import re
import uuid
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa
from pytest import approx

from baserate.store.blocks import BLOCK_EVENTS
from tests.api import backtests
from tests.api.backtests import as_csv, day, error, hours
from tests.api.calls import get, pages, post, rows
from tests.api.seasons import everything, play_season
from tests.api.test_exports import members_of, restore
from tests.servers import Server, bearer

TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
TOKEN_ID = re.compile(r'(?<="author":)"[^"]*"')
FAR = "2999-01-01T00:00:00Z"


@pytest.fixture(scope="module")
def in_blocks(new_database):
    with Server(new_database(), max_event_rows=1) as running:
        yield running


def count_blocks(server, tournament):
    engine = sa.create_engine(server.database_url.replace("postgresql:", "postgresql+psycopg:"))
    query = (
        "SELECT count(*) FROM blocks b JOIN tournaments t ON t.key = b.tournament WHERE t.id = :id"
    )
    with engine.connect() as connection:
        count = connection.scalar(sa.text(query), {"id": tournament})
    engine.dispose()
    return count


def timeless(text):
    """Parse a reply, less its authors and the times that a service's clock gave."""
    year = datetime.now(UTC).year

    def blanked(found):
        return "now" if abs(int(found[0][:4]) - year) <= 1 else found[0]

    return json.loads(TOKEN_ID.sub("null", TIME.sub(blanked, text)) or "null")


def by_event(resolutions):
    return sorted(resolutions, key=lambda each: each["event"])


class Twins:
    """Makes each call on a tournament in rows and on one in blocks, and compares the replies."""

    def __init__(self, *clients):
        self.rows, self.blocks = self.clients = clients
        self.tokens = [{} for _ in clients]

    def enter(self, entrant):
        for client, tokens in zip(self.clients, self.tokens, strict=True):
            issued = post(client, "/tokens", {"role": "entrant", "entrant": entrant})
            tokens[entrant] = issued["token"]
            tokens["reader"] = post(client, "/tokens", {"role": "reader"})["token"]

    def call(self, method, path, status, who=None, **request):
        self.replies = [
            client.request(method, path, headers=who and bearer(tokens[who]), **request)
            for client, tokens in zip(self.clients, self.tokens, strict=True)
        ]
        assert [each.status_code for each in self.replies] == [status] * 2, self.replies[1].text
        one, other = (timeless(each.text) for each in self.replies)
        assert one == other
        return other

    def post(self, path, body, status=201, who=None):
        return self.call("POST", path, status, who, json=body)

    def upload(self, table, status=201, who=None, **parameters):
        return self.call("POST", "/imports", status, who, content=as_csv(table), params=parameters)

    def listed(self, path, who=None, **parameters):
        one, other = (
            timeless(
                json.dumps(
                    pages(client, path, who and tokens[who], **parameters), separators=(",", ":")
                )
            )
            for client, tokens in zip(self.clients, self.tokens, strict=True)
        )
        assert by_event(one) == by_event(other) if path == "/resolutions" else one == other
        return other

    def board(self, **parameters):
        board = self.call("GET", "/leaderboard", 200, params=parameters)
        return {row["entrant"]: row["score"] for row in board["rows"]}


@pytest.fixture
def twins(server, in_blocks):
    name = f"t-{uuid.uuid4().hex[:12]}"
    with ExitStack() as stack:
        yield Twins(
            *(stack.enter_context(each.tournament(id=name)) for each in (server, in_blocks))
        )


def questions(numbers, entrants=("ann", "bob"), resolved=lambda number: number % 3):
    """ann says 0.8 and the others 0.4. Even events happen, and every third is unresolved."""
    return [
        {"entrant": entrant, "event": f"e{at}", "probability": 0.8 if entrant == "ann" else 0.4}
        | {"outcome": 1 - at % 2 if resolved(at) else "", "area": "ns"[at % 2]}
        for at in numbers
        for entrant in entrants
    ]


def brier(probability, outcomes):
    return approx(sum((probability - each) ** 2 for each in outcomes) / len(outcomes))


def fill(twins, count):
    """Import events, between two that have rows of their own."""
    twins.post("/events", {"id": "before", "kind": "binary"})
    twins.upload(questions(range(count)), tags="area")
    twins.post("/events", {"id": "after", "kind": "binary"})
    twins.enter("ann")
    ends = [{"event": name, "entrant": "bob", "probability": 0.3} for name in ("after", "before")]
    twins.post("/forecasts", ends)


def test_lists_page_filter_and_keep_secrets(twins, in_blocks):
    fill(twins, 6)
    assert count_blocks(in_blocks, twins.blocks.id) == 1
    twins.post("/forecasts", {"event": "e3", "probability": 0.9}, who="ann")
    twins.post("/resolutions", {"event": "after", "outcome": True})
    for filters, ids in [
        ({}, "before e0 e1 e2 e3 e4 e5 after"),
        ({"status": "open"}, "before e0 e3"),
        ({"status": "resolved", "tag": "area:s"}, "e1 e5"),
        ({"kind": "numeric"}, ""),
    ]:
        assert [each["id"] for each in twins.listed("/events", limit=3, **filters)] == ids.split()
    # Nine forecasts are on resolved events. Of the six others, three are ann's.
    for who, counts in {None: (15, 8, 3), "reader": (9, 5, 0), "ann": (12, 5, 2)}.items():
        for filters, count in zip([{}, {"entrant": "bob"}, {"event": "e3"}], counts, strict=True):
            limit = 1 if "event" in filters else 4
            assert len(twins.listed("/forecasts", who, limit=limit, **filters)) == count
    assert len(twins.listed("/resolutions", limit=1)) == 5
    assert [each["outcome"] for each in twins.listed("/resolutions", event="e2")] == [True]


def test_events_are_corrected_annulled_and_reopened(twins, in_blocks):
    fill(twins, 6)
    assert twins.board()["ann"] == brier(0.8, [0, 1, 1, 0])
    twins.post("/forecasts", {"event": "e1", "probability": 0.9}, 409, "ann")
    twins.post("/resolutions", {"event": "e1", "outcome": True}, 409)
    twins.post("/resolutions", [{"event": name, "outcome": 1} for name in ("e3", "before", "e0")])
    moments = [each.json()["received_at"] for each in twins.replies]
    assert twins.board()["ann"] != twins.board(tag="area:s")["ann"] == brier(0.8, [0, 1, 0])
    changes = {"e1": {"outcome": True}, "e2": {"annul": True}, "e4": {"reopen": True}}
    changes["before"] = {"annul": True}
    twins.post("/resolutions", [{"event": e, "reason": e} | each for e, each in changes.items()])
    assert twins.board()["ann"] == brier(0.8, [1, 1, 1, 0])
    assert twins.listed("/forecasts", "reader", event="e4") == []
    twins.post("/forecasts", {"event": "e4", "probability": 0.5}, 409, "ann")
    twins.call("PATCH", "/events/e4", 200, json={"closes_at": FAR})
    twins.post("/forecasts", {"event": "e4", "probability": 0.5}, who="ann")
    assert len(twins.listed("/resolutions", limit=3)) == 11
    for client, moment in zip(twins.clients, moments, strict=True):
        then = rows(client, as_of=moment, tag="area:s")
        assert then["ann"]["score"] == brier(0.8, [0, 1, 0])
    # A restored tournament has no board in memory.
    with restore(in_blocks, data := twins.blocks.get("/export").content) as cold:
        one, other = map(members_of, (data, cold.get("/export").content))
        assert {name for name in one if one[name] != other[name]} == {"manifest.json"}
        assert everything(cold, moments[1:]) == everything(twins.blocks, moments[1:])


def test_events_are_changed_and_deleted(twins, in_blocks):
    fill(twins, 3)
    twins.upload([{"event": name, "title": name} for name in ("x", "y", "z")], kind="binary")
    assert twins.board()["ann"] == brier(0.8, [0, 1])
    twins.call("PATCH", "/events/e1", 200, json={"weight": 3, "tags": {"area": "w"}, "title": "T"})
    assert twins.board()["ann"] == brier(0.8, [0, 0, 0, 1])
    assert twins.board(tag="area:w")["ann"] == brier(0.8, [0])
    twins.call("PATCH", "/events/e0", 409, json={"kind": "numeric"})
    twins.call("PATCH", "/events/y", 200, json={"kind": "categorical", "categories": ["p", "q"]})
    assert twins.call("GET", "/events/y", 200)["categories"] == ["p", "q"]
    twins.post("/events", {"id": "z", "kind": "numeric"}, 409)
    twins.call("DELETE", "/events/e0", 409)
    twins.call("DELETE", "/entrants/bob", 409)
    for name in "x", "z", "y":
        assert count_blocks(in_blocks, twins.blocks.id) == 2
        twins.call("DELETE", f"/events/{name}", 204)
        twins.call("GET", f"/events/{name}", 404)
    assert count_blocks(in_blocks, twins.blocks.id) == 1
    twins.post("/events", {"id": "x", "kind": "numeric"})
    assert [each["id"] for each in twins.listed("/events")][-2:] == ["after", "x"]


def test_later_imports_add_to_a_block(twins):
    fill(twins, 6)
    assert twins.upload(questions(range(6)), tags="area")["unchanged"] == 12 + 4
    more = questions(range(3, 14), ["cy"], resolved=lambda number: True)
    receipt = twins.upload(more, tags="area")
    assert [receipt[name] for name in ("events", "forecasts", "resolutions")] == [8, 11, 9]
    other = [each | {"probability": 0.5} for each in more]
    twins.upload(other, 409)
    twins.upload(other, reason="a typo")
    twins.upload([{"event": "e0", "probability": 0.1}], who="ann")
    assert twins.board(ranking="answered")["cy"] == 0.25
    assert len(twins.listed("/forecasts", limit=7)) == 12 + 2 + 11 + 11 + 1
    assert len(twins.listed("/scores", entrant="cy")) == 13


def test_a_season_of_everything_is_restored_into_blocks(tournament, in_blocks):
    times = play_season(tournament)
    with restore(in_blocks, tournament.get("/export").content) as copy:
        assert count_blocks(in_blocks, copy.base_url.path.split("/")[3]) == 1
        with restore(in_blocks, copy.get("/export").content) as second:
            found = [everything(each, times) for each in (tournament, copy, second)]
    for each in found:
        each["resolutions"] = by_event(each["resolutions"]["items"])
    assert found[0] == found[1] == found[2]


def test_series_are_observed_and_forecast_in_blocks(twins, in_blocks):
    twins.upload(backtests.forecasts())
    assert twins.post("/observations", backtests.observations(1, 10))["resolutions"] == 6
    wrong = [each | {"value": 0} for each in backtests.observations(11, 11)]
    twins.post("/observations", wrong)
    assert twins.board()["ann"] > error("ann")
    twins.post("/observations", [each | {"reason": "r"} for each in backtests.observations(11, 11)])
    assert twins.board()["ann"] == approx(error("ann"))
    assert len(twins.listed("/resolutions", event=f"a|{day(11)}|2")) == 2

    hour = hours()
    twins.post("/series", {"id": "load", "step": "PT1H", "horizon": 3, "start": hour(0)})
    for entrant, steps in ("ann", [2, 1]), ("bob", [3, 2, 1]):
        twins.enter(entrant)
        body = [{"series": "load", "time": hour(each), "point": each} for each in steps]
        twins.post("/forecasts", body, who=entrant)
    assert count_blocks(in_blocks, twins.blocks.id) == 2
    made = [(each["entrant"], each["point"]) for each in twins.listed("/forecasts")[16:]]
    assert made == [("ann", 1), ("bob", 1), ("ann", 2), ("bob", 2), ("bob", 3)]
    assert len(twins.listed("/forecasts", "ann")) == 16 + 2
    assert len(twins.listed("/events", tag="series:load")) == 3


def test_events_span_several_blocks(twins, in_blocks):
    count, edge = 2 * BLOCK_EVENTS + 3, BLOCK_EVENTS
    twins.post("/events", {"id": "before", "kind": "binary"})
    known = [1, edge - 2, edge + 1, 2 * edge + 2]
    twins.upload(questions(range(count), ["ann"], set(known).__contains__), tags="area")
    twins.post("/events", {"id": "after", "kind": "binary"})
    assert count_blocks(in_blocks, twins.blocks.id) == 3
    twins.enter("ann")
    assert twins.board()["ann"] == brier(0.8, [0, 1, 0, 1])
    names = ["after", f"e{2 * edge}", f"e{edge}", f"e{edge - 1}", "before"]
    twins.post("/forecasts", [{"event": name, "probability": 1} for name in names], who="ann")
    twins.post("/resolutions", [{"event": name, "outcome": True} for name in names])
    assert twins.board()["ann"] == approx((2 * 0.64 + 2 * 0.04) / 9)
    assert len(twins.listed("/events", status="resolved", limit=2)) == 9
    assert len(twins.listed("/forecasts", "reader", limit=5)) == 9 + 3
    assert len(twins.listed("/resolutions", limit=2)) == 9
    ids = [each["id"] for each in pages(twins.blocks, "/events", limit=1000)]
    assert ids == ["before", *(f"e{at}" for at in range(count)), "after"]
    with restore(in_blocks, twins.blocks.get("/export").content) as copy:
        assert rows(copy) == rows(twins.blocks)
        last = f"e{count - 1}"
        assert get(copy, "/forecasts", event=last) == get(twins.blocks, "/forecasts", event=last)
