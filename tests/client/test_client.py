"""`baserate.Client` against a real service."""

import io
from datetime import UTC, datetime, timedelta
from math import inf

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import baserate
from baserate.api.routers import ROUTERS
from baserate.client import boards
from tests.cli.commands import WEATHER, new_id
from tests.servers import ADMIN_TOKEN


@pytest.fixture
def admin(demo_server):
    with baserate.Client(demo_server.url, ADMIN_TOKEN) as client:
        yield client


@pytest.fixture
def live(admin):
    own = admin.create_tournament(new_id())
    own.add_events(
        [{"id": "rain", "kind": "binary"}, {"id": "heat", "kind": "numeric", "levels": [0.1, 0.9]}]
    )
    own.add_entrant("ann")
    return own


def test_a_season_calls_every_operation(demo_server, admin, tmp_path):
    called = set()
    admin._transport.http.event_hooks["request"] = [
        lambda sent: called.add((sent.method, sent.url.path))
    ]
    cup = admin.create_tournament(new_id(), title="Cup")
    assert cup.update(public=True)["public"] and cup.settings()["title"] == "Cup"
    assert cup.id in admin.tournaments().to_polars()["id"]

    secret, odd = cup.add_entrant("ann")["token"], "../a/b?c"
    cup.add_entrant(odd)
    assert cup.rename_entrant(odd, "Odd") == cup.entrant(odd) == cup.entrants()[1]
    cup.delete_entrant(odd)
    issued = cup.add_token("reader")
    assert cup.token(issued["id"])["role"] == "reader"
    cup.revoke_token(issued["id"])
    assert [token["entrant"] for token in cup.tokens()] == ["ann"]

    soon = datetime.now(UTC) + timedelta(hours=1)
    assert (
        cup.add_events(
            pd.DataFrame({"id": ["a", "b", "c"], "kind": "binary", "weight": [1, None, 2]})
        )["created"]
        == 3
    )
    assert cup.update_event("c", closes_at=soon)["closes_at"] == soon == cup.event("c")["cutoff"]
    cup.delete_event("c")
    ann = baserate.Client(demo_server.url, secret).tournament(cup.id)
    ann.submit(event="a", probability=np.float32(0.75))
    cup.submit(pl.DataFrame({"event": ["b"], "p": [1.0]}), probability="p", as_entrant="ann")
    assert cup.forecasts(entrant="ann").to_pandas()["probability"].tolist() == [0.75, 1]
    cup.resolve(pd.DataFrame({"event": ["a", "b"], "outcome": [True, False]}))
    assert [each["outcome"] for each in cup.resolutions()] == [True, False]
    assert len(cup.events(status="resolved")) == 2

    assert cup.leaderboard()["ann"]["score"] == approx((0.0625 + 1) / 2)
    assert cup.freeze("final", rule="log")["ann"]["score"] == inf
    assert cup.standings("final").created_at == cup.list_standings()[0].created_at
    assert [each.score for each in cup.scores(entrant="ann")] == [0.0625, 1]
    assert cup.history(entrant="ann")[-1].rank == cup.sensitivity().rows[-1].ranks["brier"] == 2

    cup.export(tmp_path / "cup.zip")
    copy = admin.restore(tmp_path / "cup.zip", new_id())
    assert copy.leaderboard().rows == cup.leaderboard().rows
    assert copy.import_table(io.StringIO(WEATHER))["forecasts"] == 4
    copy.delete()

    cup.add_series({"id": "sales", "step": "P1D", "horizon": 7})
    assert cup.update_series("sales", season=7) == cup.series("sales") == cup.list_series()[0]
    cup.observe(series="sales", time="2020-01-31", value=120)
    assert [each["value"] for each in cup.observations()] == [120]
    assert cup.monitor("ann").alarm is None

    demo = admin.tournament("demo")
    assert list(demo.leaderboard(by="half")) == ["first", "second"]
    assert demo.diagnose("loud", tag={"half": "first"}).n == 1000
    assert demo.compare("honest", "loud").verdict == "a"
    assert demo.recalibrate("shouting").advice == "apply"
    assert demo.recalibrate("shouting", probabilities=pd.Series([0.99])).probabilities[0] < 0.99
    assert demo.decision_value("honest", cost=1, loss=4).threshold == 0.25
    assert admin.rules()[0].name == "brier"
    assert admin.score([{"samples": np.array([3, 9])}], [4], ["crps"]).mean == {"crps": 1.5}
    assert admin.diagnose([{"probability": 0.5}] * 2, np.array([1, 0])).mean == 0.25
    assert admin.incentive("brier", 0.7).best_report == 0.7

    routes = [route for router in ROUTERS for route in router.routes]
    missed = [
        r.name
        for r in routes
        if not any(m in r.methods and r.path_regex.match(p) for m, p in called)
    ]
    assert missed == []


def test_a_list_comes_whole(live, monkeypatch):
    monkeypatch.setattr(boards, "ITEMS_IN_A_PAGE", 7)
    live.add_events(
        [{"id": f"e{n}", "kind": "binary", "tags": {"n": f"{n % 2}"}} for n in range(40)]
    )
    assert [event["id"] for event in live.events(tag={"n": 1})] == [
        f"e{n}" for n in range(1, 40, 2)
    ]
    assert live.events().to_polars().shape == live.events().to_pandas().shape == (42, 23)
    assert live.resolutions().to_pandas().columns[0] == "event"


def test_an_imported_frame_gives_the_local_board(admin):
    frame = pd.read_csv(io.StringIO(WEATHER)).assign(unread=[{}] * 4)
    own = admin.tournament(new_id())
    assert own.import_table(frame, event=["event", "city"])["forecasts"] == 4
    assert own.leaderboard().rows == baserate.score(frame, event=["event", "city"]).rows
    assert own.events()[0]["tags"] == {"event": "monday", "city": "Oslo"}


@pytest.mark.parametrize("method", ["submit", "import_table"])
def test_the_services_error_names_the_frames_row(live, method):
    frame = pd.DataFrame({"event": ["snow", "rain"], "p": [None, 7]})
    with pytest.raises(baserate.Invalid, match="percent=True") as caught:
        getattr(live, method)(frame, probability="p", as_entrant="ann")
    error = caught.value
    assert (error.code, error.row, error.column) == ("bad_forecast", 1, "p")
    assert live.forecasts() == []


def test_a_conflict_names_both_rows(live):
    frame = pl.DataFrame({"event": "rain", "probability": [0.1, 0.2]})
    with pytest.raises(baserate.Invalid, match=r'^row 1, .* at row 0, column "probability"'):
        live.submit(frame, as_entrant="ann")


def test_a_bad_event_in_a_frame_is_skipped_by_its_row(live):
    receipt = live.add_events(
        pl.DataFrame({"id": ["x", "y"], "kind": ["binary", "yes-no"]}), on_error="skip"
    )
    assert [(each.row, each.column) for each in receipt["skipped"]] == [(1, "kind")]


def test_outcomes_in_a_frame_may_annul(live):
    frame = pd.DataFrame({"event": ["rain", "heat"], "outcome": ["void", "21.5"]})
    live.resolve(frame, annul="void", reason="no gauge")
    assert [(e["status"], e["outcome"]) for e in live.events()] == [
        ("annulled", None),
        ("resolved", 21.5),
    ]


def test_each_refusal_is_its_own_exception(demo_server, admin, live):
    def held(token):
        return baserate.Client(demo_server.url, token).tournament(live.id)

    live.resolve(event="rain", outcome=1)
    cases = [
        (baserate.Unauthenticated, "unauthenticated", lambda: held("").leaderboard()),
        (baserate.Forbidden, "forbidden", lambda: held(live.add_token("reader")["token"]).tokens()),
        (baserate.NotFound, "not_found", lambda: admin.tournament("none").leaderboard()),
        (baserate.Conflict, "already_exists", lambda: live.add_entrant("ann")),
        (baserate.Conflict, "needs_reason", lambda: live.resolve(event="rain", outcome=0)),
        (
            baserate.Conflict,
            "not_open",
            lambda: live.submit(event="rain", entrant="ann", probability=1),
        ),
        (
            baserate.Invalid,
            "unknown_event",
            lambda: live.submit([{"event": "x", "point": 1}], entrant="ann"),
        ),
        (
            baserate.Invalid,
            "bad_value",
            lambda: live.submit(event="heat", entrant="ann", point=np.nan),
        ),
        (baserate.Invalid, "invalid", lambda: live.submit(event="heat", point=object())),
        (baserate.Invalid, "unknown_field", lambda: live.leaderboard(rules="log")),
        (baserate.Invalid, "bad_value", lambda: baserate.Client("localhost:8000")),
    ]
    for kind, code, call in cases:
        with pytest.raises(kind) as caught:
            call()
        assert caught.value.code == code


def test_typed_ids_and_tags_are_the_same_in_every_call(live):
    days = pd.to_datetime(["2031-01-01", "2031-01-02"])
    live.add_events(pd.DataFrame({"id": days, "kind": "binary"}))
    live.add_events(
        pl.DataFrame({"id": [1, 2], "kind": "binary", "tags": [{"a": 1.0}, {"a": None}]})
    )
    live.add_events({"id": 3, "kind": "numeric", "levels": np.float32([0.1, 0.9])})
    live.submit(pd.DataFrame({"event": days, "probability": 0.5}), as_entrant="ann")
    live.submit(event=3, entrant="ann", quantiles={0.1: 1, 0.9: 2})
    assert {each["event"] for each in live.forecasts()} == {"2031-01-01", "2031-01-02", "3"}
    assert [each["id"] for each in live.events(tag={"a": 1.0})] == ["1"]
    with pytest.raises(baserate.BaserateError) as caught:
        live.resolve(pd.DataFrame({"event": [9], "outcome": [True]}))
    assert (caught.value.row, caught.value.column) == (0, "event")
