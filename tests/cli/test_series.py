"""`observe` and `monitor`."""

import json

from pytest import approx

from tests.api import backtests
from tests.api.backtests import as_csv, day, drifting, error
from tests.cli.commands import new_id


def test_observe_resolves_a_backtest_and_corrects_it(admin, saved):
    shop = new_id()
    imported = admin("import", shop, saved(as_csv(backtests.forecasts())), "--format", "table")
    assert "8 events, 16 forecasts, 0 resolutions, 2 series" in imported.out, imported.err
    said = admin("observe", shop, saved(as_csv(backtests.observations())), "--format", "table")
    assert said.out == "New: 22 observations, 8 resolutions. Unchanged: 0.\n"
    assert admin("leaderboard", shop).rows["ann"]["score"] == approx(error("ann"))
    recount = ["observe", shop, saved("shop;on;sold\na;10/01/2020;24,5\n"), "--series", "shop"]
    recount += ["--time", "on", "--outcome", "sold", "--date-order", "dmy"]
    refused = admin(*recount).error
    assert "line 2" in refused and "already 23" in refused and "--reason" in refused
    assert admin(*recount, "--reason", "a recount").json["resolutions"] == 2
    items = [{"series": name, "time": day(12), "value": 1} for name in ("a", "none")]
    listed = saved(json.dumps(items), "values.json")
    assert "no series 'none'" in admin("observe", shop, listed).error
    assert admin("observe", shop, listed, "--on-error", "skip").json["created"] == 1


def test_monitor_exits_with_3_on_an_alarm(admin, saved):
    for worse_from, status in (99, 0), (51, 3):
        admin("import", shop := new_id(), saved(as_csv(drifting(worse_from))))
        said = admin("monitor", shop, "--entrant", "ann", "--format", "table")
        assert (said.status, said.err) == (status, "")
        assert "ann" in said.out
    said = admin("monitor", shop, "--entrant", "ann")
    assert (said.status, json.loads(said.out)["alarm"]["cause"]) == (3, "model")
    assert admin("monitor", shop, "--entrant", "none").status == 1
