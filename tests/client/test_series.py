"""Series through `baserate.Client`."""

from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import baserate
from tests.api import backtests
from tests.api.backtests import day, drifting, error, hours
from tests.cli.commands import new_id
from tests.servers import ADMIN_TOKEN

NIXTLA = {"series": "unique_id", "time": "ds", "origin": "cutoff", "value": "y"}


@pytest.fixture
def shop(demo_server):
    with baserate.Client(demo_server.url, ADMIN_TOKEN) as client:
        yield client.create_tournament(new_id())


def test_series_are_added_read_and_changed(shop):
    shop.add_series({"id": "a/b?", "step": "P1D", "horizon": 2, "start": date(2020, 1, 1)})
    frame = pd.DataFrame({"id": [7, 8], "step": ["P1M", "1"], "horizon": 3, "season": [12, None]})
    assert shop.add_series(frame)["created"] == 2
    found = [(each["id"], each["step"], each["season"]) for each in shop.list_series()]
    assert found == [("a/b?", "P1D", 1), ("7", "P1M", 12), ("8", "1", 1)]
    assert shop.update_series("a/b?", title="Sales") == shop.series("a/b?")
    assert shop.series("a/b?")["start"] == datetime(2020, 1, 1, tzinfo=UTC)
    with pytest.raises(baserate.Invalid, match="step"):
        shop.add_series(pl.DataFrame({"id": ["c"], "step": ["daily"], "horizon": [1]}))


def test_values_are_observed_as_keywords_items_and_frames(shop):
    shop.add_series([{"id": "a", "step": "P1D", "horizon": 1}, {"id": 7, "step": 1, "horizon": 1}])
    shop.observe(series="a", time=date(2020, 1, 1), value=1)
    shop.observe(series="a", time=pd.Timestamp(day(2)), value=np.float32(2))
    shop.observe([{"series": 7, "time": np.int64(2020), "value": 9}])
    shop.observe(pd.DataFrame({"unique_id": "a", "ds": pd.to_datetime([day(3)]), "y": 3}))
    odd = pl.DataFrame({"shop": "a", "on": [date(2020, 1, 4)], "sold": 4, "price": 9.5})
    shop.observe(odd, series="shop", time="on", outcome="sold")
    shop.observe(pl.DataFrame({"series": [7], "time": [2021], "value": [10]}))
    changed = pl.DataFrame({"series": "a", "time": [day(1), day(2)], "value": [1, 5]})
    with pytest.raises(baserate.Conflict, match=r"row 1.*already 2"):
        shop.observe(changed)
    assert shop.observe(changed, reason="a recount")["unchanged"] == 1
    shop.observe([{"series": "a", "time": day(1), "value": 6}], reason="another")
    found = [(e["time"].day, e["value"], e["reason"]) for e in shop.observations(series="a")]
    assert found == [*((n, n, None) for n in range(1, 5)), (2, 5, "a recount"), (1, 6, "another")]
    assert [each["time"] for each in shop.observations(series="7")] == [2020, 2021]
    assert shop.observations(series="a").to_polars()["value"].sum() == 21


def test_a_tables_dates_are_those_of_the_series_zone(shop):
    shop.add_series({"id": "a", "step": "P1D", "horizon": 1, "timezone": "Asia/Tokyo"})
    shop.observe(series="a", time=day(2), value=1)
    shop.observe(pl.DataFrame({"series": "a", "time": [day(3)], "value": 2}))
    shop.observe(pl.DataFrame({"series": "a", "time": [f"{day(3)}T15:00Z"], "value": 3}))
    shop.observe(
        pl.DataFrame({"series": "a", "time": [f"{day(4)} 15:00"], "value": 4}), timezone="UTC"
    )
    assert [each["time"] for each in shop.observations()] == [
        datetime(2020, 1, number, 15, tzinfo=UTC) for number in (1, 2, 3, 4)
    ]


def test_a_cross_validation_frame_is_imported_and_observed(shop):
    wide = pl.DataFrame(backtests.forecasts()).pivot("entrant", values="value")
    frame = wide.rename(NIXTLA, strict=False).with_columns(pl.col("ds", "cutoff").str.to_datetime())
    assert shop.import_table(frame.to_pandas())["forecasts"] == 16
    receipt = shop.observe(pl.DataFrame(backtests.observations()).rename(NIXTLA, strict=False))
    assert (receipt["created"], receipt["resolutions"]) == (22, 8)
    scores = {row["entrant"]: row["score"] for row in shop.leaderboard().rows}
    assert (scores["ann"], scores["bob"]) == approx((error("ann"), error("bob")))


def test_an_entrant_submits_a_frame_of_its_one_model(demo_server, shop):
    hour = hours()
    load = {"id": "load", "step": "PT1H", "horizon": 3, "levels": [0.1, 0.5, 0.9]}
    shop.add_series(load | {"start": hour(0)})
    frame = pd.DataFrame({"unique_id": "load", "ds": pd.to_datetime([hour(1), hour(2)])})
    frame = frame.assign(**{"ETS": [5, 6], "ETS-lo-80": [4, 3], "ETS-hi-80": [7, 9]})
    with baserate.Client(demo_server.url, shop.add_entrant("ann")["token"]) as client:
        own = client.tournament(shop.id)
        assert own.submit(frame)["created"] == 2
        own.submit(series="load", time=hour(3), point=8)
        with pytest.raises(baserate.Invalid, match="clock"):
            own.submit(frame.assign(cutoff=hour(0)))
        with pytest.raises(baserate.Invalid, match=r"row 1.*4 steps ahead"):
            own.submit(frame.assign(ds=[hour(3), hour(4)]))
    shop.add_entrant("bob")
    shop.submit(frame[["unique_id", "ds", "ETS"]], as_entrant="bob")
    first, _, last = shop.forecasts(entrant="ann")
    assert (first["quantiles"], last["point"]) == ({"0.1": 4, "0.5": 5, "0.9": 7}, 8)
    assert [each["point"] for each in shop.forecasts(entrant="bob")] == [5, 6]


def test_a_submitted_frame_keeps_its_one_entrant(demo_server, shop):
    hour = hours()
    shop.add_series({"id": "load", "step": "PT1H", "horizon": 3, "start": hour(0)})
    frame = pl.DataFrame({"Entrant": "bob", "series": "load", "time": [hour(1)], "value": 5})
    shop.add_entrant("bob")
    with baserate.Client(demo_server.url, shop.add_entrant("ann")["token"]) as client:
        with pytest.raises(baserate.Forbidden, match="not for 'bob'"):
            client.tournament(shop.id).submit(frame)
        client.tournament(shop.id).submit(frame.drop("Entrant"))
        with pytest.raises(baserate.Invalid, match="no outcomes"):
            client.tournament(shop.id).submit(frame.drop("Entrant").rename({"value": "y"}))
    shop.submit(frame)
    assert [each["entrant"] for each in shop.forecasts()] == ["ann", "bob"]


def test_the_monitor_has_points_and_an_alarm(shop):
    shop.import_table(pl.DataFrame(drifting(worse_from=51)))
    found = shop.monitor("ann", scaled=False)
    assert (found.alarm.cause, len(found.points)) == ("model", 60)
    # On the last day ann is 10 × (1 + 2 / 10) off, and the series moves by 4.
    assert (found.points[-1].score, found.points[-1].reference_score) == approx((12, 4))
    assert [each.n for each in shop.monitor("ann", period="month", scaled=False).points] == [31, 29]
