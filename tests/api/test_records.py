import csv
import io

import pytest

from tests.api.calls import get, play, post, refusal, rows

GOOD = '{"event": "e0", "entrant": "a", "probability": 0.5}'


@pytest.fixture
def ready(tournament):
    play(tournament, [None, None], {"a": [None, None], "b": [None, None]})
    return tournament


@pytest.mark.parametrize(
    ("item", "location", "mentions"),
    [
        ('"event": "e1", "probability": 7', "/1/probability", "from 0 to 1"),
        ('"event": "e1", "probability": NaN', "/1/probability", "finite"),
        ('"event": "e1", "probability": 1e999', "/1/probability", "finite"),
        ('"event": "e1", "probability": true', "/1/probability", "number"),
        ('"event": "e1", "probability": "0.7"', "/1/probability", "number"),
        ('"event": "e1", "probability": 0.1, "probability": 0.2', "/1/probability", "twice"),
        ('"event": "e1", "probabilty": 0.1', "/1/probabilty", "unknown field"),
        ('"event": "e1", "probability": 0.1, "point": 1', "/1", "exactly one"),
        ('"event": "e9", "probability": 0.1', "/1/event", "no event 'e9'"),
        ('"event": "e\\u0000", "probability": 0.1', "/1/event", "control"),
        ('"event": "e\\ud800", "probability": 0.1', "/1/event", ""),
        ('"event": "e0", "probability": 0.1', "/1/probability", "/0/probability"),
        ('"event": "e1",\n"probability": ', "line 2, column 16", "not JSON"),
    ],
)
def test_a_bad_item_refuses_the_whole_request(ready, item, location, mentions):
    body = f'[{GOOD}, {{"entrant": "a", {item}}}]'
    place, message = refusal(ready.post("/forecasts", content=body), 422)
    assert place == location and mentions in message
    assert get(ready, "/forecasts")["items"] == []


def test_skipping_lists_what_it_leaves_out(ready):
    items = [
        {"event": "e0", "entrant": "a", "probability": "high"},
        {"event": "e0", "entrant": "b", "probability": 0.5},
        {"event": "e1", "entrant": "base-rate", "probability": 0.5},
        {"event": "e1", "entrant": "b", "probability": 2},
    ]
    receipt = post(ready, "/forecasts?on_error=skip", items)
    assert receipt["created"] == 1
    skipped = [problem["location"] for problem in receipt["skipped"]]
    assert skipped == ["/0/probability", "/2/entrant", "/3/probability"]


def test_revisions_are_appended_and_the_last_stands(ready):
    for probability in (0.2, 0.9, 0.9, 0.6):
        post(ready, "/forecasts", {"event": "e0", "entrant": "a", "probability": probability})
    post(ready, "/resolutions", {"event": "e0", "outcome": True})
    history = get(ready, "/forecasts", entrant="a", event="e0")["items"]
    assert [item["probability"] for item in history] == [0.2, 0.9, 0.6]
    assert rows(ready)["a"]["score"] == pytest.approx(0.16)
    again = {"event": "e0", "entrant": "a", "probability": 0.6}
    assert post(ready, "/forecasts", again)["unchanged"] == 1
    assert "resolved" in refusal(ready.post("/forecasts", json=again | {"probability": 1}), 409)[1]


@pytest.mark.parametrize("path", ["/forecasts", "/events", "/resolutions", "/entrants", "/tokens"])
def test_pages_join_up_and_csv_is_whole(tournament, path):
    play(tournament, [1, 0, 1], {name: [0.1, 0.2, 0.3] for name in "abc"})
    tournament.post("/imports", content="entrant,event,probability\nx,e1,0.5\ny,e1,0.5\nz,e1,0.5")
    whole, paged, cursor = get(tournament, path)["items"], [], {}
    while cursor is not None:
        page = get(tournament, path, limit=2, **cursor)
        paged += page["items"]
        cursor = page["next"] and {"cursor": page["next"]}
    assert paged == whole and len(whole) >= 3
    table = csv.DictReader(io.StringIO(tournament.get(f"{path}?format=csv").text))
    assert len(list(table)) == len(whole)


def test_a_long_list_is_not_cut_short_as_csv(client):
    text = client.get("/v1/tournaments/demo/forecasts?format=csv&entrant=honest").text
    assert len(text.splitlines()) == 1 + 2000


def test_events_are_declared_once_and_changed_by_patch(tournament):
    event = {"id": "e", "kind": "numeric", "levels": [0.9, 0.1], "tags": {"area": "north"}}
    assert post(tournament, "/events", [event, event])["unchanged"] == 1
    assert "title" in refusal(tournament.post("/events", json=event | {"title": "x"}), 409)[1]
    changed = tournament.patch("/events/e", json={"levels": [0.5], "tags": None}).json()
    assert (changed["levels"], changed["tags"]) == ([0.5], {})
    post(tournament, "/entrants", {"id": "a"})
    post(tournament, "/forecasts", {"event": "e", "entrant": "a", "point": 1})
    assert refusal(tournament.patch("/events/e", json={"levels": [0.4]}), 409)[0] == "/levels"


@pytest.mark.parametrize(
    ("fields", "location"),
    [
        ({"kind": "categorical"}, "/categories"),
        ({"kind": "categorical", "categories": ["a", "a"]}, "/categories"),
        ({"kind": "binary", "levels": [0.5]}, "/levels"),
        ({"kind": "numeric", "levels": [50]}, "/levels"),
        ({"kind": "binary", "weight": 0}, "/weight"),
        ({"kind": "binary", "closes_at": "2030-01-01T00:00:00"}, "/closes_at"),
        ({"kind": "binary", "base_rate": {"point": 1}}, "/base_rate/point"),
        ({}, "/kind"),
    ],
)
def test_a_bad_event_is_named(tournament, fields, location):
    assert refusal(tournament.post("/events", json={"id": "e", **fields}), 422)[0] == location


@pytest.mark.parametrize("outcome", [0.5, "yes", "1", 2, [1]])
def test_a_binary_outcome_is_true_or_false(ready, outcome):
    response = ready.post("/resolutions", json={"event": "e0", "outcome": outcome})
    assert refusal(response, 422)[0] == "/outcome"


def test_only_what_has_no_record_can_be_deleted(ready):
    post(ready, "/forecasts", {"event": "e0", "entrant": "a", "probability": 0.5})
    for path in ("/events/e0", "/entrants/a"):
        refusal(ready.delete(path), 409)
    for path in ("/events/e1", "/entrants/b"):
        assert ready.delete(path).status_code == 204
        refusal(ready.get(path), 404)


def test_nobody_acts_for_the_benchmark(tournament):
    refusal(tournament.post("/entrants", json={"id": "base-rate"}), 422)
    refusal(tournament.patch("/entrants/base-rate", json={"name": "x"}), 422)
    refusal(tournament.delete("/entrants/base-rate"), 422)


def test_settings_and_names_reach_the_next_board(server, tournament):
    play(tournament, [1, 0], {"a": [0.9, 0.2]})
    assert rows(tournament)["a"]["name"] is None
    tournament.patch("/entrants/a", json={"name": "Team A"})
    tournament.patch(f"{server.url}/v1/tournaments/{tournament.id}", json={"rule": "log"})
    board = get(tournament, "/leaderboard")
    assert (board["rule"], board["rows"][0]["name"]) == ("log", "Team A")


@pytest.mark.parametrize(
    ("path", "body", "ending"),
    [
        ("/events", {"id": "e", "kind": "binary", "weight": 0}, "at least 1e-100"),
        ("/entrants", [{"id": "a"}], "must be a JSON object"),
        ("/v1/tournaments", {"id": "my cup"}, "0-9, '.', '_' and '-'"),
        ("/leaderboard?as_of=2027-01-31T12:00:00+01:00", None, "write + as %2B"),
        ("/events?cursor=e7", None, "'next' of an earlier page"),
    ],
)
def test_a_refusal_is_in_plain_words(server, tournament, path, body, ending):
    url = f"{server.url}{path}" if path.startswith("/v1") else path
    response = tournament.request("POST" if body else "GET", url, json=body)
    assert refusal(response, 422)[1].endswith(ending)


def test_an_import_points_out_a_misspelt_column(tournament):
    file = "entrant,event,probability,Weigth,team,outcome\na,e,0.5,2,x,1"
    (note,) = tournament.post("/imports", content=file).json()["notes"]
    assert '"Weigth"' in note and "as the weight" in note


def test_events_are_listed_by_kind_and_tag_a_page_at_a_time(tournament):
    events = [
        {"id": str(n), "kind": ["binary", "numeric"][n % 2], "tags": {"part": str(n // 600)}}
        for n in range(2400)
    ]
    post(tournament, "/events", events)
    wanted = {"kind": "numeric", "tag": ["part:0", "part:3"], "limit": 400}
    first = get(tournament, "/events", **wanted)
    second = get(tournament, "/events", cursor=first["next"], **wanted)
    found = [int(event["id"]) for event in first["items"] + second["items"]]
    assert (found, second["next"]) == ([*range(1, 600, 2), *range(1801, 2400, 2)], None)


def test_an_entrant_among_imported_forecasts_cannot_be_deleted(tournament):
    file = "entrant,event,probability\na,e,0.5\nb,e,0.6\n"
    tournament.post("/imports", content=file).raise_for_status()
    post(tournament, "/entrants", {"id": "idle"})
    assert [tournament.delete(f"/entrants/{name}").status_code for name in ("b", "idle")] == [
        409,
        204,
    ]
