"""Time, revisions and corrections in a live tournament, against sums done by hand."""

import math
import time
from datetime import UTC, datetime, timedelta

import pytest
from pytest import approx

from tests.api.seasons import day, ok
from tests.servers import bearer

FAR = "2999-01-01T00:00:00Z"


@pytest.fixture
def averaged(server):
    with server.tournament(timing="time_averaged") as admin:
        yield admin


def rows(admin, **query):
    return {row["entrant"]: row for row in ok(admin.get("leaderboard", params=query))["rows"]}


def scores(admin, **query):
    return {name: row["score"] for name, row in rows(admin, **query).items()}


def ledger(admin, **query):
    return {row["entrant"]: row for row in ok(admin.get("scores", params=query))["items"]}


def declare(admin, name="q", **fields):
    event = {"id": name, "kind": "binary", "base_rate": {"probability": 0.5}}
    ok(admin.post("events", json=event | fields))


def backfill(admin, *forecasts, **options):
    """Import (entrant, event, probability, made_at) rows."""
    lines = ["entrant,event,probability,made_at", *(",".join(map(str, f)) for f in forecasts)]
    return ok(admin.post("imports", content="\n".join(lines), params=options))


def say(admin, entrant, probability, event="q"):
    form = {"withdraw": True} if probability is None else {"probability": probability}
    return admin.post("forecasts", json={"event": event, "entrant": entrant, **form})


def resolve(admin, outcome, event="q", **fields):
    return admin.post("resolutions", json={"event": event, "outcome": outcome, **fields})


def refused(admin, request, status, *mentions):
    """Check that a request is refused in these words, and changes nothing."""
    before, reply = admin.get("export").content, request()
    assert reply.status_code == status, reply.text
    assert all(word in reply.json()["detail"] for word in mentions), reply.text
    assert admin.get("export").content == before


@pytest.fixture
def three_forecasters(averaged):
    """Open from day 0 to 10, true on day 8. A: 0.6, then 0.9 from day 4. B: 0.7 from day 2.

    C says 0.3 and withdraws on day 6. Only the server can time a withdrawal, so the days are short
    and are counted from it.
    """
    declare(averaged, closes_at=FAR)
    backfill(averaged, ("C", "q", 0.3, day(0)))
    withdrawn = datetime.fromisoformat(ok(say(averaged, "C", None))["received_at"])
    at = [(withdrawn + (n - 6) * timedelta(milliseconds=10)).isoformat() for n in range(11)]
    time.sleep(0.03)
    ok(averaged.patch("events/q", json={"opens_at": at[0], "closes_at": at[10]}))
    others = ("A", "q", 0.6, at[0]), ("A", "q", 0.9, at[4]), ("B", "q", 0.7, at[2])
    backfill(averaged, *others, reason="they came by post")
    ok(resolve(averaged, True, resolved_at=at[8]))
    return averaged


def test_time_averaged_log_scores_give_the_metaculus_baseline_score(three_forecasters):
    found = scores(three_forecasters, rule="log")
    baseline = [100 * (found["base-rate"] - found[name]) / math.log(2) for name in "ABC"]
    assert baseline == approx([44.4413, 29.1256, -44.2179], abs=5e-5)


def test_an_entrant_can_redo_the_sum(three_forecasters):
    found = ledger(three_forecasters)
    expected = {
        "A": [(0.4, 0.16, False), (0.4, 0.01, False)],
        "B": [(0.2, 0.25, True), (0.6, 0.09, False)],
        "C": [(0.6, 0.49, False), (0.2, 0.25, True)],
        "base-rate": [(0.8, 0.25, False)],
    }
    for name, spans in expected.items():
        shown = [(each["share"], each["score"], each["stand_in"]) for each in found[name]["spans"]]
        assert shown == [approx(span) for span in spans]
        assert found[name]["score"] == approx(sum(share * score for share, score, _ in spans))
        assert found[name]["score"] == approx(scores(three_forecasters)[name])


def test_two_rows_are_compared_while_both_had_a_forecast(three_forecasters):
    # B and C overlap from day 2 to day 6, and B and base-rate from day 2 to day 8.
    found = ok(three_forecasters.get("comparison?a=B&b=C"))
    assert (found["mean_a"], found["mean_b"]) == approx((0.4 * 0.09, 0.4 * 0.49))
    assert rows(three_forecasters, reference="C")["B"]["difference"] == approx(found["difference"])
    assert rows(three_forecasters)["B"]["skill"] == approx(1 - 0.09 / 0.25)


def test_the_field_and_the_crowd_are_averaged_too(three_forecasters):
    # A, B and C score 0.068, 0.104 and 0.344.
    peer = scores(three_forecasters, ranking="peer")
    assert [peer[name] for name in "ABC"] == approx([-0.156, -0.102, 0.258])
    # For two days each, the median is 0.45, 0.6, 0.7 and 0.8.
    crowd = scores(three_forecasters, include="crowd")["crowd"]
    assert crowd == approx(0.2 * (0.3025 + 0.16 + 0.09 + 0.04))


def test_twice_the_time_averaged_brier_is_the_daily_brier(averaged):
    """The first forecaster in Cultivate Labs' guide to relative Brier scores gets 0.0114."""
    declare(averaged, opens_at=day(0), closes_at=day(7))
    file = "entrant,event,probability,made_at\n"
    file += "a,q,0.9,2020-01-01 09:00\na,q,0.95,2020-01-03T19:00-05:00"
    ok(averaged.post("imports?timezone=Asia/Tokyo", content=file))
    ok(resolve(averaged, True))
    assert 2 * scores(averaged)["a"] == approx((3 * 0.02 + 4 * 0.005) / 7)


def test_a_new_tournament_has_only_the_benchmark(tournament):
    assert scores(tournament) == {"base-rate": None}
    assert ok(tournament.get("history"))["items"] == []


def test_a_peer_score_that_is_0_but_for_rounding_ties_with_0(tournament):
    # Both are below 5, so their median's pinball loss is the mean of theirs.
    ok(tournament.post("events", json={"id": "q", "kind": "numeric", "levels": [0.1, 0.5, 0.9]}))
    ok(tournament.post("imports", content="entrant,event,value\na,q,0.1\nb,q,1.3"))
    ok(resolve(tournament, 5))
    found = rows(tournament, rule="pinball", ranking="peer", include="crowd")
    assert [found[name]["rank"] for name in ("b", "crowd", "base-rate", "a")] == [1, 2, 2, 4]


def test_late_and_premature_forecasts_are_refused(tournament):
    ok(tournament.post("entrants", json={"id": "a"}))
    declare(tournament, "soon", opens_at=FAR)
    declare(tournament, "shut", closes_at=day(1))
    declare(tournament, "done")
    ok(say(tournament, "a", 0.7, "done"))
    ok(resolve(tournament, True, "done"))
    refused(tournament, lambda: say(tournament, "a", 0.5, "soon"), 409, "opens at 2999")
    refused(tournament, lambda: say(tournament, "a", 0.5, "shut"), 409, "closed at 2020-01-02")
    refused(tournament, lambda: say(tournament, "a", 0.9, "done"), 409, "resolved")
    refused(tournament, lambda: say(tournament, "a", None, "done"), 409, "resolved")
    assert ok(say(tournament, "a", 0.7, "done"))["unchanged"] == 1


def test_a_withdrawn_forecast_is_a_skip_until_it_is_replaced(tournament):
    declare(tournament)
    for name in "abc":
        ok(tournament.post("entrants", json={"id": name}))
    refused(tournament, lambda: say(tournament, "a", None), 409, "no forecast to withdraw")
    for name, probability in [("a", 0.9), ("a", None), ("b", 0.1), ("b", None), ("b", 0.8)]:
        assert ok(say(tournament, name, probability))["created"] == 1
    assert ok(say(tournament, "a", None))["unchanged"] == 1
    ok(resolve(tournament, True))
    assert scores(tournament) == approx({"b": 0.04, "base-rate": 0.25})
    found = ledger(tournament)["a"]
    assert (found["status"], found["score"]) == ("withdrawn", 0.25)


def test_moving_a_close_changes_which_forecasts_count(tournament):
    declare(tournament, closes_at=day(5))
    forecasts = [("a", "q", 0.6, day(1)), ("a", "q", 1, day(6)), ("b", "q", 0.9, day(7))]
    assert (
        "after the cut-off, kept and not scored: 2" in backfill(tournament, *forecasts)["notes"][0]
    )
    ok(resolve(tournament, True, resolved_at=day(9)))
    assert scores(tournament) == approx({"a": 0.16, "base-rate": 0.25})
    assert ledger(tournament)["b"]["status"] == "late"
    ok(tournament.patch("events/q", json={"closes_at": day(7)}))
    assert scores(tournament) == approx({"a": 0, "b": 0.01, "base-rate": 0.25})


def test_resolving_early_under_last_names_the_ways_out(tournament):
    declare(tournament, opens_at=day(0), closes_at=day(10))
    backfill(tournament, ("a", "q", 0.9, day(0)))
    ways = ("time_averaged", "earlier closes_at")
    refused(tournament, lambda: resolve(tournament, True, resolved_at=day(5)), 409, *ways)
    file = f"event,outcome,resolved_at\nq,1,{day(5)}"
    refused(tournament, lambda: tournament.post("imports", content=file), 409, *ways)

    settings = str(tournament.base_url).rstrip("/")
    ok(tournament.patch(settings, json={"timing": "time_averaged"}))
    ok(resolve(tournament, True, resolved_at=day(5)))
    assert scores(tournament)["a"] == approx(0.01 / 2)
    refused(tournament, lambda: tournament.patch(settings, json={"timing": "last"}), 409, "'q'")
    assert any("rewards a lie" in n for n in ok(tournament.get("leaderboard?timing=last"))["notes"])


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"closes_at": day(0)}, 422),
        ({"opens_at": day(6)}, 422),
        ({"closes_at": day(9)}, 409),
        ({"categories": ["x", "y", "z"]}, 409),
        ({"ordered": True}, 409),
        ({"kind": "binary", "categories": None}, 409),
    ],
)
def test_an_edit_that_would_invalidate_the_record_is_refused(tournament, change, status):
    event = {"id": "q", "kind": "categorical", "categories": ["x", "y"]}
    ok(tournament.post("events", json=event | {"opens_at": day(1), "closes_at": day(5)}))
    ok(tournament.post("imports", content="entrant,event,category,probability\na,q,x,1"))
    ok(resolve(tournament, "x", resolved_at=day(6)))
    refused(tournament, lambda: tournament.patch("events/q", json=change), status)


def test_a_correction_shows_who_when_and_why_and_keeps_the_past(tournament):
    organiser = ok(tournament.post("tokens", json={"role": "organiser"}))
    reader = bearer(ok(tournament.post("tokens", json={"role": "reader"}))["token"])
    declare(tournament)
    backfill(tournament, ("a", "q", 0.9, day(0)))
    refused(tournament, lambda: resolve(tournament, True, resolved_at=FAR), 422, "future")
    first = ok(resolve(tournament, True))["received_at"]
    frozen = ok(tournament.post("standings", json={"id": "final"}))
    refused(tournament, lambda: resolve(tournament, False), 409, "reason")
    body = {"event": "q", "outcome": False, "reason": "a recount"}
    second = ok(tournament.post("resolutions", json=body, headers=bearer(organiser["token"])))

    record = ok(tournament.get("resolutions?event=q", headers=reader))["items"]
    assert [(each["author"], each["received_at"], each["reason"]) for each in record] == [
        ("admin", first, None),
        (f"organiser:{organiser['id']}", second["received_at"], "a recount"),
    ]
    assert record[1]["resolved_at"] == first
    assert scores(tournament)["a"] == approx(0.81)
    assert scores(tournament, as_of=first)["a"] == approx(0.01)
    assert ok(tournament.get("standings/final", headers=reader)) == frozen
    assert frozen["rows"][0]["score"] == approx(0.01)
    refused(tournament, lambda: tournament.post("standings", json={"id": "final"}), 409, "never")


def test_a_reopened_event_is_secret_and_closed_until_its_close_is_moved(tournament):
    reader = bearer(ok(tournament.post("tokens", json={"role": "reader"}))["token"])
    declare(tournament)
    backfill(tournament, ("a", "q", 0.9, day(0)))
    then = ok(resolve(tournament, True))["received_at"]
    ok(tournament.post("resolutions", json={"event": "q", "reopen": True, "reason": "too soon"}))
    assert ok(tournament.get(f"leaderboard?as_of={then}"))["events"] == 1
    for path in ("scores", "history"):
        assert ok(tournament.get(f"{path}?as_of={then}", headers=reader))["items"] == []
    assert ok(tournament.get(f"leaderboard?as_of={then}", headers=reader))["events"] == 0
    refused(tournament, lambda: say(tournament, "a", 0.2), 409, "closed")
    ok(tournament.patch("events/q", json={"closes_at": FAR}))
    ok(say(tournament, "a", 0.2))


def test_from_to_and_history_follow_the_cut_offs(tournament):
    for n, (a, b) in enumerate([(0.9, 0.6), (0.2, 0.7), (1, 0.5)], 1):
        declare(tournament, f"q{n}", closes_at=day(n))
        backfill(tournament, ("a", f"q{n}", a, day(0)), ("b", f"q{n}", b, day(0)))
        ok(resolve(tournament, True, f"q{n}", resolved_at=day(n + 0.5)))
    assert scores(tournament, **{"from": day(2)})["a"] == approx(0.64 / 2)
    assert scores(tournament, to=day(2))["a"] == approx(0.65 / 2)
    assert scores(tournament, **{"from": day(2), "to": day(2)})["b"] == approx(0.09)
    history = ok(tournament.get("history"))["items"]
    assert [(r["at"], r["score"], r["rank"]) for r in history if r["entrant"] == "a"] == [
        (day(1.5), approx(0.01), 1),
        (day(2.5), approx(0.65 / 2), 3),
        (day(3.5), approx(0.65 / 3), 2),
    ]


def test_an_imported_past_keeps_its_moments_once_a_live_event_resolves(tournament):
    lines = [f"a,old{n},0.5,{n % 2},{day(n)}\n" for n in (1, 2, 3)]
    file = "entrant,event,probability,outcome,closes_at\n" + "".join(lines)
    ok(tournament.post("imports", content=file))
    declare(tournament)
    ok(tournament.post("entrants", json={"id": "b"}))
    ok(say(tournament, "b", 0.5))
    live = ok(resolve(tournament, True))["received_at"]
    history = ok(tournament.get("history?entrant=a"))["items"]
    assert {row["entrant"] for row in history} == {"a", "base-rate"}
    assert [row["at"] for row in history if row["entrant"] == "a"] == [*map(day, (1, 2, 3)), live]
    assert tournament.get("history?entrant=nobody").status_code == 422
    assert "crowd" in {
        row["entrant"] for row in ok(tournament.get("history?entrant=crowd"))["items"]
    }

    declare(tournament, "dated", closes_at=day(0))
    backfill(tournament, ("a", "dated", 0.5, day(-1)))
    known = datetime.now(UTC).isoformat().replace("+00:00", "Z")
    ok(resolve(tournament, True, "dated", resolved_at=known))
    assert ok(tournament.get("history"))["items"][-1]["at"] == known


def test_a_past_board_says_that_it_hides_a_reopened_event(tournament):
    declare(tournament)
    ok(tournament.post("entrants", json={"id": "a"}))
    ok(say(tournament, "a", 0.9))
    then = ok(resolve(tournament, True))["received_at"]
    ok(tournament.post("resolutions", json={"event": "q", "reopen": True, "reason": "disputed"}))
    own = ok(tournament.get("leaderboard", params={"as_of": then}))
    frozen = ok(tournament.post("standings", json={"id": "then", "as_of": then}))
    assert (own["events"], frozen["events"]) == (1, 0)
    assert [any("reopened" in note for note in each["notes"]) for each in (own, frozen)] == [0, 1]
