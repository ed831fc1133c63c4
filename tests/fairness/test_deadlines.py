"""Events with no close, back-dated forecasts, and those on annulled events."""

import time
from datetime import UTC, datetime, timedelta

from tests.api.calls import get, play, post, refusal, rows
from tests.api.seasons import day, ok
from tests.servers import bearer

FAR = "2999-01-01T00:00:00Z"


def from_now(**span):
    return (datetime.now(UTC) + timedelta(**span)).isoformat()


def test_without_a_close_entrants_have_a_day(tournament):
    ages = {"fresh": 23, "stale": 25}
    events = [{"id": n, "kind": "binary", "opens_at": from_now(hours=-h)} for n, h in ages.items()]
    (note,) = post(tournament, "/events", events)["notes"]
    assert "closes_at" in note and "a day" in note
    token = post(tournament, "/entrants", {"id": "a"})["token"]
    post(tournament, "/forecasts", {"event": "fresh", "probability": 0.99}, token=token)
    post(tournament, "/forecasts", {"event": "stale", "entrant": "a", "probability": 0.99})

    late = [
        tournament.post("/forecasts", json={"event": "stale", **form}, headers=bearer(token))
        for form in ({"probability": 0.01}, {"withdraw": True})
    ]
    late.append(
        tournament.post("/imports", content="event,probability\nstale,0", headers=bearer(token))
    )
    assert all("closes_at" in refusal(each, 409)[1] for each in late)
    for asking, still_open in ((token, ["fresh"]), (None, ["fresh", "stale"])):
        assert [
            e["id"] for e in get(tournament, "/events", asking, status="open")["items"]
        ] == still_open

    assert ok(tournament.patch("/events/stale", json={"closes_at": FAR}))["open_until"] == FAR
    post(tournament, "/forecasts", {"event": "stale", "probability": 0.01}, token=token)
    last = {"id": "last", "kind": "binary", "opens_at": "9999-12-31T12:00:00Z"}
    post(tournament, "/events", last)
    assert get(tournament, "/events/last")["open_until"].startswith("9999-12-31")
    assert not post(tournament, "/events", {"id": "x", "kind": "binary", "closes_at": FAR})["notes"]


def test_a_time_averaged_tournament_needs_a_close_on_new_events(server):
    with server.tournament(timing="time_averaged") as admin:
        event = {"id": "q", "kind": "binary"}
        assert refusal(admin.post("/events", json=event), 422)[0] == "/closes_at"
        file = "entrant,event,probability\na,q,0.5"
        assert "closes_at" in refusal(admin.post("/imports", content=file), 422)[1]
        post(admin, "/events", event | {"closes_at": FAR})
        assert refusal(admin.patch("/events/q", json={"closes_at": None}), 422)[0] == "/closes_at"
        ok(admin.post("/imports", content=file))


def test_a_board_never_says_that_it_averaged_what_it_did_not(tournament):
    play(tournament, [1, 0], {"a": [0.9, 0.2]}, tags={"window": "no"})
    ok(tournament.patch(str(tournament.base_url).rstrip("/"), json={"timing": "time_averaged"}))
    assert "closes_at" in refusal(tournament.get("/leaderboard"), 422)[1]

    file = f"entrant,event,probability,outcome,opens_at,closes_at\na,q,0.5,1,{day(0)},{day(1)}"
    ok(tournament.post("/imports", content=file))
    whole, part = get(tournament, "/leaderboard"), get(tournament, "/leaderboard", tag="window:no")
    assert (whole["timing"], part["timing"]) == ("time_averaged", "last")
    assert any("last forecasts" in note and note.endswith(": 2.") for note in whole["notes"])
    refusal(tournament.get("/leaderboard?tag=window:no&timing=time_averaged"), 422)


def test_a_forecast_added_to_a_closed_live_event_needs_a_reason_and_shows(tournament):
    play(tournament, [1, None, None], {"live": [0.6] * 3})
    ok(tournament.patch("/events/e1", json={"closes_at": from_now()}))
    header = "entrant,event,probability,made_at,outcome\n"
    # The event is resolved, or closed, or resolved by this very file.
    lines = [f"friend,e0,1,{day(0)},\n", "friend,e1,1,,\n", "friend,e2,1,,1\n"]
    for line in lines:
        assert "reason" in refusal(tournament.post("/imports", content=header + line), 409)[1]
        refusal(tournament.post("/imports?reason=+", content=header + line), 409)
    ok(tournament.post("/imports", content=header + "punctual,e2,0.7,,\n"))
    ok(tournament.post("/imports?reason=they came by post", content=header + "".join(lines)))
    assert ok(tournament.post("/imports", content=header + "".join(lines)))["forecasts"] == 0
    post(tournament, "/resolutions", {"event": "e1", "outcome": 1})

    counts = {name: row["backdated"] for name, row in rows(tournament).items()}
    assert counts == {"friend": 3, "live": 0, "punctual": 0, "base-rate": 0}
    marked = [each for each in get(tournament, "/scores")["items"] if each["backdated"]]
    assert [each["entrant"] for each in marked] == ["friend"] * 3


def test_an_imported_season_takes_more_entrants_without_a_reason(tournament):
    for name in "ab":
        file = f"entrant,event,probability,outcome,made_at\n{name},q,0.5,1,{day(0)}"
        ok(tournament.post("/imports", content=file))
    assert rows(tournament)["b"]["backdated"] == 0


def test_an_event_annulled_before_its_close_keeps_its_forecasts_secret_until_then(server):
    with (
        server.tournament(public=True, timing="time_averaged") as admin,
        server.client(None) as anyone,
    ):
        own = post(admin, "/entrants", {"id": "insider"})["token"]
        post(admin, "/events", {"id": "q", "kind": "binary", "closes_at": from_now(seconds=1.5)})
        post(admin, "/forecasts", {"event": "q", "probability": 0.8125}, token=own)
        then = post(admin, "/resolutions", {"event": "q", "outcome": True})["received_at"]
        post(admin, "/resolutions", {"event": "q", "annul": True, "reason": "it was misworded"})
        paths = ["forecasts", "scores", "scores?entrant=insider", f"scores?as_of={then}"]
        paths = [f"/v1/tournaments/{admin.id}/{path}" for path in paths]

        def shown():
            past = anyone.get(f"/v1/tournaments/{admin.id}/leaderboard?as_of={then}").json()
            page = anyone.get(f"/tournaments/{admin.id}/event?event=q").text
            return [
                *("0.8125" in anyone.get(path).text for path in paths),
                past["events"],
                "81%" in page,
            ]

        assert not any(shown())
        assert "insider" not in anyone.get(paths[1]).text
        assert get(admin, "/forecasts", own)["items"] and "0.8125" in admin.get("/scores").text
        closes = datetime.fromisoformat(get(admin, "/events/q")["closes_at"])
        time.sleep(max(0, (closes - datetime.now(UTC)).total_seconds()) + 0.01)
        assert all(shown())
