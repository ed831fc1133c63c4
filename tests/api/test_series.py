"""Series, their observations, live forecasts of them, and their boards and exports."""

import io
import json
import math
import re
import time
from datetime import UTC, datetime

import polars as pl
import pytest
from pytest import approx

from tests.api import backtests
from tests.api.backtests import NAIVE, VALUES, as_csv, day, drifting, error, hours
from tests.api.calls import get, pages, post, refusal, rows
from tests.api.seasons import ok
from tests.api.test_damaged_exports import FUTURE, attempt, packed
from tests.api.test_exports import members_of, restore
from tests.servers import bearer

SALES = {"id": "sales", "step": "P1D", "horizon": 7}


def items(client, path, token=None, **parameters):
    return get(client, path, token, **parameters)["items"]


def upload(client, table, token=None, **parameters):
    headers = bearer(token) if token else None
    return client.post("/imports", content=as_csv(table), params=parameters, headers=headers)


def value(time, value, series="sales", **more):
    return {"series": series, "time": time, "value": value, **more}


def counts(receipt, *names):
    return [receipt[name] for name in names]


def scores(client, **parameters):
    return {name: row["score"] for name, row in rows(client, **parameters).items()}


def test_a_series_is_created_listed_and_changed(tournament):
    full = SALES | {"id": "shop/1", "step": "P7D", "season": 52, "levels": [0.1, 0.9]}
    full |= {"title": "Shop", "tags": {"city": "Oslo"}, "start": "2020-01-07"}
    receipt = post(tournament, "/series", [SALES, full | {"timezone": "Europe/Oslo"}, SALES])
    assert counts(receipt, "created", "unchanged") == [2, 1]
    plain, other = pages(tournament, "/series", limit=1)
    usual = {"season": 1, "levels": None, "title": None, "tags": {}, "start": None}
    assert plain == SALES | usual | {"timezone": "UTC", "created_at": receipt["received_at"]}
    # Oslo is an hour ahead in winter.
    assert other == plain | full | {
        "step": "P1W",
        "start": "2020-01-06T23:00:00Z",
        "timezone": "Europe/Oslo",
    }
    assert get(tournament, "/series/shop/1") == other
    changes = {"title": None, "tags": {"size": "big"}, "horizon": 2}
    assert ok(tournament.patch("/series/shop/1", json=changes)) == other | changes
    assert get(tournament, "/series/shop/1") == other | changes
    assert tournament.get("/series?format=csv").text.splitlines()[1].startswith("sales,P1D,7,1,")
    refusal(tournament.get("/series/none"), 404)
    refusal(tournament.patch("/series/none", json={}), 404)


def test_a_series_can_be_posted_again_but_not_differently(tournament):
    post(tournament, "/series", SALES)
    post(tournament, "/observations", value("2020-01-01T06:00:00Z", 1))
    again = post(tournament, "/series", [SALES, SALES | {"season": 1}])
    assert counts(again, "created", "unchanged") == [0, 2]
    body = [SALES | {"id": "new"}, SALES | {"horizon": 8}]
    location, message = refusal(tournament.post("/series", json=body), 409)
    assert location == "/1/id" and "differs in horizon" in message
    twice = [body[0], body[0] | {"step": "P1W"}]
    assert "given twice" in refusal(tournament.post("/series", json=twice), 422)[1]
    assert len(items(tournament, "/series")) == 1
    receipt = post(tournament, "/series?on_error=skip", body)
    assert (receipt["created"], len(receipt["skipped"])) == (1, 1)


def test_a_bad_series_is_named(tournament):
    post(tournament, "/series", SALES)
    for name, bad in [
        *(("step", each) for each in ("daily", "P0D", "P1M1D", "P101Y", None, 1.5, True)),
        *(("horizon", each) for each in (0, 1.5, "7", 100_001)),
        ("season", 0),
        ("levels", [2]),
        ("tags", {"horizon": "1"}),
        *(("start", each) for each in ("soon", "2020-02-30", 5, "0001-01-01")),
        *(("timezone", each) for each in ("Mars/Olympus", "Europe", None)),
        ("seasons", 7),
    ]:
        for reply in (
            tournament.post("/series", json=SALES | {"id": "new", name: bad}),
            tournament.patch("/series/sales", json={name: bad}),
        ):
            assert refusal(reply, 422)[0].startswith(f"/{name}"), reply.text
    assert refusal(tournament.post("/series", json=SALES | {"id": "x" * 165}), 422)[0] == "/id"
    assert [each["id"] for each in items(tournament, "/series")] == ["sales"]


def test_a_grid_is_fixed_by_an_observation_or_a_forecast(tournament):
    hour = hours()
    post(tournament, "/entrants", {"id": "ann"})
    post(tournament, "/series", [SALES | {"start": "2020-01-01"}, SALES | {"id": "load"}])
    assert ok(tournament.patch("/series/sales", json={"step": "P1W"}))["start"] is None
    ok(tournament.patch("/series/load", json={"step": "PT1H", "start": hour(0)}))
    post(tournament, "/observations", value("2020-01-02", 1))
    post(
        tournament, "/forecasts", {"series": "load", "time": hour(1), "entrant": "ann", "point": 1}
    )
    assert get(tournament, "/series/sales")["start"] == "2020-01-02T00:00:00Z"
    for name, change in [
        ("sales", {"step": "P1D"}),
        ("sales", {"step": 7}),
        ("sales", {"start": "2020-01-03"}),
        ("sales", {"start": None}),
        ("sales", {"timezone": "Asia/Tokyo"}),
        ("load", {"step": "PT2H"}),
    ]:
        location, message = refusal(tournament.patch(f"/series/{name}", json=change), 409)
        assert location == f"/{min(change)}" and "cannot change" in message
    ok(tournament.patch("/series/sales", json={"start": "2020-01-09", "season": 52}))
    assert items(tournament, "/observations")[0]["time"] == "2020-01-02T00:00:00Z"


def test_local_days_and_months_are_the_calendars(tournament):
    local = SALES | {"timezone": "Europe/Paris"}
    post(tournament, "/series", [local, SALES | {"id": "rent", "step": "P1M"}])
    # Paris put its clocks forward on 29 March 2020.
    post(tournament, "/observations", [value("2020-03-29", 1), value("2020-03-30T00:00+02:00", 2)])
    ends = ["2020-01-31", "2020-02-29", "2020-03-31", "2020-04-30"]
    post(tournament, "/observations", [value(each, 1, "rent") for each in ends])
    assert [each["time"] for each in items(tournament, "/observations")] == [
        "2020-03-28T23:00:00Z",
        "2020-03-29T22:00:00Z",
        *(f"{each}T00:00:00Z" for each in ends),
    ]
    for bad in value("2020-03-30T23:00:00Z", 1), value("2020-05-30", 1, "rent"):
        assert "off the grid" in refusal(tournament.post("/observations", json=bad), 422)[1]


def test_a_bad_observation_is_refused_or_skipped(tournament):
    post(tournament, "/series", [SALES, {"id": "trial", "step": 1, "horizon": 1}])
    post(tournament, "/observations", [value(day(1), 5), value(-3, 5, "trial")])
    cases = [
        (value(day(2), 1, "none"), 422, "series", "no series 'none'"),
        (value("2020-01-02T12:00:00Z", 1), 422, "time", "off the grid of the series 'sales'"),
        (value("2999-01-01", 1), 422, "time", "in the future"),
        (value(3, 1), 422, "time", "dates, not whole numbers"),
        (value(day(2), 1, "trial"), 422, "time", "whole numbers, not dates"),
        (value("yesterday", 1), 422, "time", "must be a date"),
        (value(day(2), None), 422, "value", "number"),
        (value(day(1), 6), 409, "reason", "already 5"),
    ]
    good = value(day(9), 9)
    for bad, status, field, cause in cases:
        location, message = refusal(tournament.post("/observations", json=[good, bad]), status)
        assert location == f"/1/{field}" and cause in message
    clash = [value(day(3), 1), value(f"{day(3)}T01:00:00+01:00", 2)]
    assert "two values for 2020-01-03" in tournament.post("/observations", json=clash).text
    assert len(items(tournament, "/observations")) == 2
    body = [*(each[0] for each in cases), *clash, good]
    receipt = post(tournament, "/observations?on_error=skip", body)
    assert (receipt["created"], len(receipt["skipped"])) == (1, len(cases) + 1)
    assert [each["value"] for each in items(tournament, "/observations")] == [5, 5, 9]
    for bad, *_ in cases:
        assert post(tournament, "/observations?on_error=skip", [bad])["created"] == 0


def test_observations_are_listed_by_page_and_as_csv(tournament):
    post(tournament, "/series", [SALES | {"id": name} for name in VALUES])
    post(tournament, "/observations", backtests.observations(1, 3))
    post(tournament, "/observations", value(day(2), 7, "a", reason="a recount"))
    for limit in (1, 4, 100):
        found = pages(tournament, "/observations", limit=limit)
        assert [each["value"] for each in found] == [10, 100, 12, 130, 11, 90, 7]
        own = pages(tournament, "/observations", limit=limit, series="a")
        assert [each["reason"] for each in own] == [None, None, None, "a recount"]
    table = pl.read_csv(tournament.get("/observations?format=csv&series=b/c").content)
    assert table.columns == ["series", "time", "value", "received_at", "author", "reason"]
    assert table.select("time", "value").row(2) == ("2020-01-03T00:00:00Z", 90)
    assert refusal(tournament.get("/observations?series=none"), 422)[0] == "series"
    refusal(tournament.get("/observations?cursor=x"), 422)


def outcomes(client):
    return {e["id"]: e["outcome"] for e in items(client, "/events") if e["status"] == "resolved"}


def test_an_observation_resolves_and_corrects_every_event_of_its_time(tournament):
    receipt = ok(upload(tournament, backtests.forecasts()))
    assert counts(receipt, "series", "events", "forecasts", "resolutions") == [2, 8, 16, 0]
    one, two, names = "a|2020-01-10|1", "a|2020-01-10|2", ("created", "unchanged", "resolutions")
    first = post(tournament, "/observations", value(day(10), 23, "a"))
    assert counts(first, *names) == [1, 0, 2]
    assert outcomes(tournament) == {one: 23, two: 23}
    assert counts(post(tournament, "/observations", value(day(10), 23, "a")), *names) == [0, 1, 0]

    post(tournament, "/resolutions", {"event": two, "annul": True, "reason": "a leak"})
    corrected = post(tournament, "/observations", value(day(10), 28, "a", reason="a recount"))
    assert counts(corrected, *names) == [1, 0, 1]
    assert outcomes(tournament) == {one: 28}
    assert get(tournament, f"/events/{two}")["status"] == "annulled"
    record = items(tournament, "/resolutions", event=one)
    assert [(each["outcome"], each["reason"]) for each in record] == [(23, None), (28, "a recount")]
    # ann said 18 from the 9th, and 21 from the 8th.
    assert scores(tournament, scaled=False, ranking="answered")["ann"] == 10
    then = scores(tournament, scaled=False, ranking="answered", as_of=first["received_at"])
    assert then["ann"] == (5 + 2) / 2


def test_a_forecast_imported_after_its_observation_resolves_at_once(tournament):
    assert ok(upload(tournament, backtests.observations(1, 10)))["observations"] == 20
    assert ok(upload(tournament, backtests.forecasts(), dry_run=True))["resolutions"] == 6
    assert items(tournament, "/events") == []
    assert ok(upload(tournament, backtests.forecasts()))["resolutions"] == 6
    assert outcomes(tournament)["b/c|2020-01-10|2"] == 160
    again = ok(upload(tournament, backtests.forecasts()))
    assert counts(again, "events", "forecasts", "resolutions", "unchanged") == [0, 0, 0, 16]


def test_a_column_of_entrants_is_not_passed_over(demo_server):
    row = {"entrant": "ann", "series": "a", "origin": day(1), "time": day(2), "point": 1}
    with demo_server.tournament() as admin:
        reply = upload(admin, [row], step="P1D")
        entrants = [each["id"] for each in items(admin, "/entrants")]
    assert (reply.is_success, entrants) == (True, ["ann"])


def test_a_files_dates_are_in_the_zone_of_their_stored_series(demo_server):
    with demo_server.tournament() as admin:
        post(admin, "/series", SALES | {"timezone": "Asia/Tokyo"})
        ok(upload(admin, [value(day(2), 1)]))
        assert items(admin, "/observations")[0]["time"] == "2020-01-01T15:00:00Z"


def test_a_value_in_single_precision_is_no_correction(tournament):
    ok(upload(tournament, [value(day(1), 12 / 7), value(day(2), 12_345_678)]))
    assert ok(upload(tournament, [value(day(1), 1.7142857)]))["observations"] == 0
    refusal(upload(tournament, [value(day(2), 12_345_679)]), 409)


def test_as_of_sees_the_past_of_a_series_as_it_was(tournament):
    ok(upload(tournament, backtests.forecasts()))
    then = post(tournament, "/observations", backtests.observations())["received_at"]
    assert scores(tournament)["ann"] == approx(error("ann"))
    post(tournament, "/observations", value(day(1), 33, "a", reason="a recount"))
    # The changes of a now add up to 43 by the 8th and 46 by the 9th. ann is 4, 2, 5 and 1 off.
    now = ((4 + 2) / (43 / 7) + (5 + 1) / (46 / 8)) / 4
    assert scores(tournament, tag="series:a")["ann"] == approx(now)
    assert scores(tournament, as_of=then)["ann"] == approx(error("ann"))


@pytest.fixture
def live(tournament):
    """An hourly series `load`, half way through a step, and the tokens of two entrants."""
    tournament.hour = hours()
    load = {"id": "load", "step": "PT1H", "horizon": 3, "start": tournament.hour(0)}
    post(tournament, "/series", load | {"tags": {"grid": "north"}})
    tournament.ann, tournament.bob = (
        post(tournament, "/entrants", {"id": name})["token"] for name in ("ann", "bob")
    )
    tournament.at = lambda steps, **form: {"series": "load", "time": tournament.hour(steps), **form}
    return tournament


def test_a_live_forecast_makes_its_event_by_the_clock(live):
    post(live, "/forecasts", [live.at(3, point=30), live.at(1, point=10)], token=live.ann)
    post(live, "/forecasts", [live.at(2, point=21), live.at(3, point=31)], token=live.bob)
    events = {each["id"]: each for each in items(live, "/events", status="open")}
    assert events.keys() == {f"load|{live.hour(steps)}|{steps}" for steps in (1, 2, 3)}
    last = events[f"load|{live.hour(3)}|3"]
    assert last["tags"] == {"series": "load", "horizon": "3", "grid": "north"}
    assert counts(last, "time", "origin", "closes_at") == [live.hour(n) for n in (3, 0, 1)]
    assert items(live, "/events", tag="horizon:3") == [last]
    assert len(items(live, "/events", tag="grid:north")) == 3
    made = {(f["event"][-1], f["entrant"]): f["point"] for f in items(live, "/forecasts")}
    assert made == {("1", "ann"): 10, ("3", "ann"): 30, ("2", "bob"): 21, ("3", "bob"): 31}


def test_a_bad_live_forecast_is_refused_and_makes_no_event(live):
    others = [{"id": "trial", "step": 1, "horizon": 5}, SALES | {"horizon": None}]
    post(live, "/series", others)
    cases = [
        (live.at(1.5), 422, "time", "off the grid"),
        (live.at(0), 409, "time", "has passed"),
        (live.at(4), 422, "time", "4 steps ahead"),
        (live.at(1, series="none"), 422, "series", "no series 'none'"),
        (live.at(1, time=5), 422, "time", "dates, not whole numbers"),
        ({"series": "trial", "time": 5}, 409, "time", "counts its times"),
        ({"series": "sales", "time": "2999-01-01"}, 422, "time", "gives it a horizon"),
        ({"series": "load"}, 422, "time", "required"),
        (live.at(1, event="rain"), 422, "event", "either an event"),
        ({"event": "rain"}, 422, "event", "no event 'rain'"),
    ]
    for bad, status, field, cause in cases:
        for body in [live.at(2, point=1), bad | {"point": 1}], [bad | {"point": 1}]:
            reply = live.post("/forecasts", json=body, headers=bearer(live.ann))
            location, message = refusal(reply, status)
            assert location == f"/{len(body) - 1}/{field}" and cause in message
        assert post(live, "/forecasts?on_error=skip", body, token=live.ann)["created"] == 0
    forms = [live.at(1, probability=0.5), live.at(3, withdraw=True)]
    for bad, status in zip(forms, (422, 409), strict=True):
        refusal(live.post("/forecasts", json=bad, headers=bearer(live.ann)), status)
    refusal(live.post("/forecasts", json=live.at(1, point=1, entrant="none")), 422)
    other = live.at(1, point=1, entrant="bob")
    refusal(live.post("/forecasts", json=other, headers=bearer(live.ann)), 403)
    assert items(live, "/events") == []
    body = [*(each[0] | {"point": 1} for each in cases), *forms, live.at(2, point=7)]
    receipt = post(live, "/forecasts?on_error=skip", body, token=live.ann)
    assert (receipt["created"], len(receipt["skipped"])) == (1, len(body) - 1)
    assert [each["time"] for each in items(live, "/events")] == [live.hour(2)]
    assert [each["point"] for each in items(live, "/forecasts")] == [7]


def test_live_forecasts_are_revised_withdrawn_and_mixed_with_others(live):
    post(live, "/events", {"id": "rain", "kind": "binary"})
    body = [live.at(2, point=5), {"event": "rain", "probability": 0.5}, live.at(1, point=4)]
    assert post(live, "/forecasts", body, token=live.ann)["created"] == 3
    again = post(live, "/forecasts", body, token=live.ann)
    assert counts(again, "created", "unchanged") == [0, 3]
    post(live, "/forecasts", [live.at(2, point=6), live.at(1, withdraw=True)], token=live.ann)
    one, two = (f"load|{live.hour(steps)}|{steps}" for steps in (1, 2))
    post(live, "/forecasts", {"event": two, "point": 7}, token=live.ann)
    assert [each["point"] for each in items(live, "/forecasts", event=two)] == [5, 6, 7]
    assert [each.get("withdraw") for each in items(live, "/forecasts", event=one)] == [None, True]
    assert items(live, "/forecasts", event="rain")[0]["probability"] == 0.5
    post(live, "/resolutions", {"event": two, "annul": True, "reason": "a fault"})
    reply = live.post("/forecasts", json=live.at(2, point=8), headers=bearer(live.ann))
    assert "already annulled" in refusal(reply, 409)[1]


def test_new_levels_are_for_new_events(live):
    ok(live.patch("/series/load", json={"levels": [0.1, 0.9]}))
    post(live, "/forecasts", live.at(1, quantiles={"0.1": 1, "0.9": 2}), token=live.ann)
    ok(live.patch("/series/load", json={"levels": [0.25, 0.75]}))
    narrow = {"quantiles": {"0.25": 1, "0.75": 2}}
    post(live, "/forecasts", live.at(2, **narrow), token=live.ann)
    refusal(live.post("/forecasts", json=live.at(1, **narrow), headers=bearer(live.bob)), 422)
    assert [each["levels"] for each in items(live, "/events")] == [[0.1, 0.9], [0.25, 0.75]]


def test_an_entrants_file_is_a_live_submission(live):
    table = [live.at(1, point=4), live.at(2, point=5)]
    for dry_run in (True, False):
        receipt = ok(upload(live, table, live.ann, dry_run=dry_run))
        assert counts(receipt, "events", "forecasts") == [2, 2]
    assert counts(ok(upload(live, table, live.bob)), "events", "forecasts") == [0, 2]
    for bad, status, cause in [
        (live.at(3, point=1, origin=live.hour(-1)), 403, "clock"),
        (live.at(3, point=1, outcome=1), 403, "only an organiser"),
        (live.at(4, point=1), 422, "4 steps ahead"),
        (live.at(0, point=1), 409, "has passed"),
        (live.at(1, point=1, series="none"), 422, "no series 'none'"),
        (live.at(1, point=1, time=5), 422, "not whole numbers"),
    ]:
        assert cause in refusal(upload(live, [bad], live.ann), status)[1]
    mixed = [live.at(1, point=1, series="none"), live.at(3, point=6), live.at(9, point=1)]
    receipt = ok(upload(live, mixed, live.ann, on_error="skip"))
    assert (receipt["forecasts"], len(receipt["skipped"])) == (1, 2)
    made = items(live, "/forecasts", entrant="ann")
    assert [(each["event"][-1], each["point"]) for each in made] == [("1", 4), ("2", 5), ("3", 6)]
    assert all(each["made_at"] == each["received_at"] for each in made)


def test_a_live_event_is_secret_until_observed_and_does_not_see_a_late_feed(live):
    def text(second):
        return datetime.fromtimestamp(second, UTC).isoformat()

    names, now = ("prompt", "late"), int(time.time())
    post(live, "/series", [{"id": name, "step": "PT1S", "horizon": 9} for name in names])
    past = [value(text(now - 9 + at), 10 + at % 2 * 2, name) for name in names for at in range(8)]
    post(live, "/observations", [*past, value(text(now - 1), 22, "prompt")])
    for margin in (0.2, 1, 5):  # On a busy machine, the time may pass before the forecast arrives.
        then = math.ceil(time.time() + margin)
        body = [{"series": name, "time": text(then), "point": 16} for name in names]
        if live.post("/forecasts", json=body, headers=bearer(live.ann)).status_code != 409:
            break
    time.sleep(max(0, then + 0.01 - time.time()))
    assert items(live, "/forecasts", live.bob) == items(live, "/scores", live.bob) == []
    assert len(items(live, "/forecasts", live.ann)) == 2
    post(live, "/observations", value(text(now - 1), 22, "late"))
    post(live, "/observations", [value(text(then), 13, name) for name in names])
    assert [each["point"] for each in items(live, "/forecasts", live.bob)] == [16, 16]
    # Seven changes of 2 were known of both, and then one of 10 only of the prompt one.
    for name, last, scale in ("prompt", 22, 24 / 8), ("late", 12, 2):
        found = scores(live, tag=f"series:{name}")
        assert (found["ann"], found[NAIVE]) == approx((3 / scale, abs(last - 13) / scale))


def test_the_naive_benchmarks_id_is_reserved_only_among_series(server, tournament):
    refusal(tournament.get(f"/entrants/{NAIVE}"), 404)
    post(tournament, "/series", SALES)
    assert get(tournament, f"/entrants/{NAIVE}")["id"] == NAIVE
    assert "built-in" in refusal(tournament.post("/entrants", json={"id": NAIVE}), 422)[1]
    own = [each | {"entrant": NAIVE} for each in backtests.forecasts() if each["entrant"] == "bob"]
    assert "built-in" in refusal(upload(tournament, own), 422)[1]
    with server.tournament() as older:
        post(older, "/entrants", {"id": NAIVE, "name": "Ours"})
        ok(upload(older, own))
        post(older, "/observations", backtests.observations())
        (row,) = (each for each in get(older, "/leaderboard")["rows"] if each["entrant"] == NAIVE)
        assert (row["name"], row["score"]) == ("Ours", approx(error("bob")))
        with restore(server, older.get("/export").content) as copy:
            assert rows(copy) == rows(older)


def backtested(admin):
    ok(upload(admin, backtests.forecasts()))
    admin.then = post(admin, "/observations", backtests.observations(1, 9))["received_at"]
    post(admin, "/observations", backtests.observations(10, 11))
    return admin


@pytest.fixture(scope="module")
def backtest(server):
    with server.tournament() as admin:
        yield backtested(admin)


def expected(**which):
    return {name: approx(error(name, **which)) for name in ("ann", "bob", NAIVE)}


def scores_of(board):
    return {row["entrant"]: row["score"] for row in board["rows"] if row["entrant"] != "base-rate"}


def test_a_board_of_series_is_scaled(backtest):
    board = get(backtest, "/leaderboard")
    assert counts(board, "rule", "scaled", "reference") == ["absolute_error", True, NAIVE]
    assert board["series"] == {"count": 2, "origins": 2, "left_out": 0, "scaled_in_hindsight": 0}
    assert scores_of(board) == expected()
    assert rows(backtest)["ann"]["mae"] == approx(error("ann", scaled=False))
    assert scores_of(get(backtest, "/leaderboard", window=1)) == expected(origins=[9])
    earlier = get(backtest, "/leaderboard", as_of=backtest.then)
    assert scores_of(earlier) == expected(origins=[8], horizons=[1])
    assert refusal(backtest.get("/leaderboard?window=0"), 422)[0] == "window"


def test_scaled_is_a_setting_and_a_parameter(tournament):
    settings = str(backtested(tournament).base_url).rstrip("/")
    assert scores_of(get(tournament, "/leaderboard", scaled=False)) == expected(scaled=False)
    for setting in (False, None):
        assert ok(tournament.patch(settings, json={"scaled": setting}))["scaled"] is setting
        assert scores_of(get(tournament, "/leaderboard")) == expected(scaled=setting is None)
        assert scores_of(get(tournament, "/leaderboard", scaled=True)) == expected()


def test_boards_by_horizon_and_series_are_those_of_their_tags(backtest):
    for by, groups in {
        "horizon": {str(steps): expected(horizons=[steps]) for steps in (1, 2)},
        "series": {name: expected(series=[name]) for name in VALUES},
    }.items():
        boards = {each.pop("group"): each for each in items(backtest, "/leaderboards", by=by)}
        assert {group: scores_of(board) for group, board in boards.items()} == groups
        for group, board in boards.items():
            assert board == get(backtest, "/leaderboard", tag=f"{by}:{group}")


def test_reports_agree_with_the_board(backtest):
    found = {each["event"]: each for each in pages(backtest, "/scores", entrant="ann", limit=3)}
    # Up to the 8th, a changed by 24 in 7 steps, to 20. ann said 21, and it became 23.
    one = found["a|2020-01-10|2"]
    assert (len(found), one["outcome"], one["stand_in"]) == (8, 23, {"point": 20})
    assert (one["score"], one["stand_in_score"]) == approx((2 / (24 / 7), 3 / (24 / 7)))
    latest = {each["entrant"]: each["score"] for each in items(backtest, "/history")}
    assert latest["ann"] == approx(error("ann"))
    ranks = {each["entrant"]: each["ranks"] for each in get(backtest, "/sensitivity")["rows"]}
    assert ranks["ann"]["absolute_error"] < ranks["bob"]["absolute_error"]
    pair = get(backtest, "/comparison", a="ann", b=NAIVE)
    assert counts(pair, "n", "mean_a", "mean_b") == approx([8, error("ann"), error(NAIVE)])
    assert get(backtest, "/diagnostics", entrant="ann")["n"] == 8
    watched = get(backtest, "/monitor", entrant="ann")
    assert [(each["time"][:10], each["n"]) for each in watched["points"]] == [
        (day(9), 2),
        (day(10), 4),
        (day(11), 2),
    ]
    assert counts(watched["points"][0], "score", "reference_score") == approx(
        [error(name, origins=[8], horizons=[1]) for name in ("ann", NAIVE)]
    )
    assert watched["alarm"] is None
    assert len(backtest.get("/monitor?entrant=ann&format=csv").text.splitlines()) == 4
    assert refusal(backtest.get("/monitor?entrant=none"), 422)[0] == "entrant"
    post(backtest, "/standings", {"id": "latest", "window": 1})
    assert scores_of(get(backtest, "/standings/latest")) == expected(origins=[9])


def test_the_monitor_blames_a_model_whose_errors_grew(tournament):
    ok(upload(tournament, drifting(worse_from=51)))
    alarm = get(tournament, "/monitor", entrant="ann")["alarm"]
    assert alarm["cause"] == "model" and day(48) <= alarm["since"][:10] <= day(51)


def all_of(client, then):
    paths = ["series", "observations", "events", "forecasts", "resolutions", "scores", "history"]
    paths += ["standings/end", "leaderboards?by=horizon", "monitor?entrant=ann"]
    queries = ["", "scaled=true", "window=1", "rule=wis", f"as_of={then}"]
    paths += [f"leaderboard?{query}" for query in queries]
    return {path: re.sub(r"\b[tr]-\w{12}", "", json.dumps(ok(client.get(path)))) for path in paths}


def test_a_restored_tournament_of_series_reads_and_exports_the_same(server, live):
    backtested(live)
    post(live, "/observations", value(day(10), 24, "a", reason="a recount"))
    post(live, "/series", [SALES | {"timezone": "Asia/Tokyo", "season": 7}, SALES | {"id": "idle"}])
    post(live, "/observations", [value(day(1), 1), value(live.hour(0), 2, "load")])
    trials = [
        {"entrant": "ann", "series": "trial", "origin": at - 1, "time": at, "level": level}
        | {"value": at + 10 * level, "outcome": at * at}
        for at in range(8)
        for level in (0.1, 0.9)
    ]
    ok(upload(live, trials))
    post(live, "/forecasts", live.at(2, point=5), token=live.ann)
    ok(live.patch("/series/a", json={"tags": {"size": "small"}}))
    ok(live.patch(str(live.base_url).rstrip("/"), json={"scaled": False}))
    assert "coverage_80" in post(live, "/standings", {"id": "end", "rule": "wis"})["rows"][0]
    data = live.get("/export").content
    with restore(server, data) as copy:
        assert all_of(copy, live.then) == all_of(live, live.then)
        post(copy, "/forecasts", live.at(2, point=6, entrant="bob"))
        assert len(items(copy, "/events", tag="series:load")) == 1
        corrected = post(copy, "/observations", value(day(10), 23, "a", reason="right before"))
        assert corrected["resolutions"] == 2
    with server.client() as admin:
        ok(admin.delete(f"/v1/tournaments/{live.id}"))
        ok(admin.post("/v1/tournaments/restore", content=data))
    assert live.get("/export").content == data


def test_a_changed_series_changes_its_boards_even_after_a_restore(server, tournament):
    ok(backtested(tournament).patch("/series/a", json={"tags": {"size": "small"}}))
    with restore(server, tournament.get("/export").content) as copy:
        for client in tournament, copy:
            assert scores(client, tag="size:small")["ann"] == approx(error("ann", series=["a"]))
            ok(client.patch("/series/a", json={"tags": {"size": "big"}, "season": 2}))
            assert items(client, "/events", tag="size:small") == []
            # Over two days, a changed by 1, 3, 2, 3, 1 and 2 up to the 8th, and then by 3.
            assert scores(client, tag="size:big")["ann"] == approx((6 / 2 + 6 / (15 / 7)) / 4)


def test_damaged_series_and_observations_are_named(demo_server):
    with demo_server.tournament() as admin:
        members = members_of(backtested(admin).get("/export").content)
    series, events, table = "series.jsonl", "events.jsonl", "observations.parquet"

    def first_line(name, **fields):
        first, rest = members[name].split(b"\n", 1)
        return {name: json.dumps(json.loads(first) | fields).encode() + b"\n" + rest}

    def first_row(**cells):
        old, file = pl.read_parquet(members[table]), io.BytesIO()
        first, *rest = old.to_dicts()
        pl.DataFrame([first | cells, *rest], schema=old.schema).write_parquet(file)
        return {table: file.getvalue()}

    for changed, cause in [
        (first_line(series, step="often"), "series.jsonl, line 1/step"),
        (first_line(series, step="1"), "series.jsonl, line 1/start"),
        (first_line(series, step="P1W"), "off the grid"),
        (first_line(series, id="b/c"), "also on line 1"),
        (first_line(series, start=None), "needs a start"),
        (first_line(series, timezone="Mars"), "time zone"),
        (first_line(series, created_at="2999-01-01T00:00:00Z"), "future"),
        ({series: b""}, "no series 'a'"),
        (first_line(events, origin=None), "go together"),
        (first_line(events, time=3), "not whole numbers"),
        (first_line(events, origin="1020-01-01"), "100,000 steps"),
        (first_row(series="none"), "no series 'none'"),
        (first_row(series=None), "null"),
        (first_row(value=math.nan), "row 1, column value"),
        (first_row(time=None), "either a time or a number"),
        (first_row(time=None, number=3), "not whole numbers"),
        (first_row(time=datetime(2020, 1, 1, 5, tzinfo=UTC)), "off the grid"),
        (first_row(received_at=FUTURE), "future"),
        ({table: members[table][:-9]}, "damaged"),
    ]:
        reply = attempt(demo_server, packed(members | changed))
        assert reply.status_code == 422 and cause in reply.json()["detail"], reply.text
    for name in series, table:
        rest = {other: data for other, data in members.items() if other != name}
        assert "is missing" in attempt(demo_server, packed(rest)).json()["detail"]
