"""Mistakes that other scoring tools have made, and a real market's time-stamped trades."""

import csv
import json
from collections import defaultdict
from datetime import datetime
from itertools import pairwise

from pytest import approx

from tests.api.seasons import ok
from tests.api.test_live import rows, scores


def enter(admin, events, forecasts):
    ok(admin.post("events", json=events))
    for entrant in dict.fromkeys(each["entrant"] for each in forecasts):
        ok(admin.post("entrants", json={"id": entrant}))
    ok(admin.post("forecasts", json=forecasts))


def test_an_outcome_on_an_intervals_end_is_covered(tournament):
    ends, outcomes = [(2, 6), (2, 6), (0, 0), (2, 6)], [2, 6, 0, 7]
    enter(
        tournament,
        [{"id": f"q{n}", "kind": "numeric", "levels": [0.1, 0.9]} for n in range(4)],
        [
            {"event": f"q{n}", "entrant": "A", "interval": {"lower": a, "upper": b, "level": 0.8}}
            for n, (a, b) in enumerate(ends)
        ],
    )
    resolutions = [{"event": f"q{n}", "outcome": y} for n, y in enumerate(outcomes)]
    ok(tournament.post("resolutions", json=resolutions))
    found = ok(tournament.get("scores?entrant=A&rule=interval"))["items"]
    assert [each["score"] for each in found] == approx([4, 4, 0, 14])
    (interval,) = ok(tournament.get("diagnostics?entrant=A"))["intervals"]
    assert (interval["level"], interval["coverage"]) == approx((0.8, 0.75))


def test_no_score_outlives_its_resolution(tournament):
    said = [{"event": "q", "entrant": n, "probability": p} for n, p in [("A", 0.9), ("B", 0.3)]]
    enter(tournament, {"id": "q", "kind": "binary"}, said)

    def after(**pending):
        ok(tournament.post("resolutions", json={"event": "q", **pending}))
        entrants = [row for row in rows(tournament).values() if not row["benchmark"]]
        return [(row["entrant"], row["score"], row["answered"]) for row in entrants]

    assert after(outcome=True) == [("A", approx(0.01), 1), ("B", approx(0.49), 1)]
    assert after(reopen=True, reason="a mistake") == []
    assert after(outcome=False) == [("B", approx(0.09), 1), ("A", approx(0.81), 1)]


def test_one_negative_value_spoils_nobody_elses_log_scale_score(tournament):
    levels = [0.25, 0.5, 0.75]
    enter(
        tournament,
        {"id": "q", "kind": "numeric", "levels": levels},
        [
            {"event": "q", "entrant": name, "quantiles": dict(zip(levels, values, strict=True))}
            for name, values in [("A", [0, 3, 7]), ("B", [-2, 4, 6])]
        ],
    )
    ok(tournament.post("resolutions", json={"event": "q", "outcome": 5}))
    natural = rows(tournament)
    assert [natural[name]["mean"] for name in "AB"] == approx([1.83333333333, 1.66666666667])
    reply = tournament.get("leaderboard?transform=log1p")
    assert {row["entrant"]: row["mean"] for row in reply.json()["rows"]} == {
        "A": approx(0.481728626316),
        "base-rate": None,
    }
    assert any("B on q" in note for note in reply.json()["notes"])
    assert "NaN" not in reply.text


def test_a_markets_trades_import_and_rank(server, shared):
    folder = shared / "data/replication-markets"
    trades, studies = (folder / f"All {name} Data.csv" for name in ("Market", "Study"))
    columns = "event=finding_id&probability=price&made_at=time_stamp&repeats=last"
    outcomes = "imports?event=finding_id&outcome=replicated"
    with server.tournament() as admin:
        for entrant in ("entrant=forecaster_id", "as_entrant=market"):
            ok(admin.post(f"imports?{columns}&{entrant}", content=trades.read_bytes()))
        ok(admin.post(outcomes, content=studies.read_bytes()))
        last = rows(admin)
        expected = json.loads((folder / "expected.json").read_text())["computed_not_published"]
        assert len(last) == 347 + 2
        assert last["market"]["score"] == approx(expected["final_market_price"]["brier"])
        assert last["market"]["accuracy"] == approx(75 / 103)

        # The files give no closing times, so each market closes with its last trade.
        prices = defaultdict(list)
        for row in csv.DictReader(trades.read_text().splitlines()):
            time = datetime.fromisoformat(row["time_stamp"])
            prices[row["finding_id"]].append((time, float(row["price"])))
        for event, path in prices.items():
            ok(admin.patch(f"events/{event}", json={"closes_at": path[-1][0].isoformat()}))
        total = 0
        for study in csv.DictReader(studies.read_text(errors="replace").splitlines()):
            path, y = prices[study["finding_id"]], int(study["replicated"])
            for (start, p), (end, _) in pairwise(path):
                total += (p - y) ** 2 * ((end - start) / (path[-1][0] - path[0][0]))
        assert scores(admin, timing="time_averaged")["market"] == approx(total / 103)
