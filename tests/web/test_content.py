"""What the pages say: the API's numbers, on ordinary data and on awkward data."""

import html
import re

import pytest

from tests.api.calls import play, post
from tests.servers import ADMIN_TOKEN
from tests.web.scenes import HOSTILE, address, day, fill_crowded, upload, visitor


@pytest.fixture
def admin(server):
    with visitor(server, ADMIN_TOKEN) as client:
        yield client


@pytest.fixture
def reader(demo_server):
    with visitor(demo_server) as client:
        yield client


def words(response, status=200):
    assert response.status_code == status, response.text
    assert response.headers["content-type"].startswith("text/html")
    assert not re.search(r'="[^"]*\b(nan|inf)\b', response.text)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def test_the_board_has_the_numbers_of_the_api_in_its_order(reader, client):
    rows = client.get("/v1/tournaments/demo/leaderboard").json()["rows"]
    text = words(reader.get(address("demo")))
    shown = re.findall(r"(\d+) ([\w-]+) (?:firmly|could be)[^.]* (0\.\d+) ", text)
    assert shown == [(str(row["rank"]), row["entrant"], f"{row['score']:.4f}") for row in rows]
    gap, most, least = (-rows[0][f"difference{end}"] for end in ("", "_low", "_high"))
    assert f"Clearly better by {gap:.4f} plausibly {least:.4f} to {most:.4f}" in text
    assert "7 of 9 entrants clearly beat base-rate" in text and "1 more is ahead so far" in text
    assert re.search(r"knows-25 [^▲]*▲ Ahead so far by", text)


@pytest.mark.parametrize(
    ("entrant", "diagnosis", "repair"),
    [
        ("hedged", "Informed, but miscalibrated.", "Relabelling would help."),
        ("knows-nothing", "no sign of information", "Relabelling"),
    ],
)
def test_an_entrant_is_diagnosed_in_a_sentence(reader, client, entrant, diagnosis, repair):
    text = words(reader.get(address("demo", "entrant", entrant=entrant)))
    found = client.get("/v1/tournaments/demo/recalibration", params={"entrant": entrant}).json()
    assert diagnosis in text and repair in text
    assert f"from {found['before']:.4f} to {found['after']:.4f}" in text


def test_best_and_worst_events_are_judged_against_the_base_rate(admin, tournament):
    events = [("easy", 0.99), ("hard", 0.1), ("missed", 0.9)]
    declared = [{"id": e, "kind": "binary", "base_rate": {"probability": p}} for e, p in events]
    post(tournament, "/events", declared)
    said = {"easy": 0.99, "hard": 0.6, "missed": 0.7}
    upload(
        tournament,
        [{"entrant": "a", "event": e, "probability": said[e], "outcome": 1} for e in said],
    )
    text = words(admin.get(address(tournament.id, "entrant", entrant="a")))
    assert re.search(r"Best events.*hard said 60%.*easy said.*Worst events.*missed said 70%", text)


def test_head_to_head_names_the_better_on_either_side(reader):
    for pair in ({"a": "honest", "b": "knows-25"}, {"a": "knows-25", "b": "honest"}):
        text = words(reader.get(address("demo", "head-to-head", **pair)))
        assert "honest is clearly better on the 2,000 events" in text


def test_ten_thousand_entrants_are_paged_and_can_be_found(admin, tournament):
    fill_crowded(tournament, entrants=10_000, events=3)
    for parameters, span in (({}, "1 to 50 of"), ({"page": 100}, "4,951 to 5,000 of")):
        response = admin.get(address(tournament.id, **parameters))
        assert f"{span} 10,001" in words(response)
        assert response.text.count('<tr class="base-rate"') == 1
        assert len(response.content) < 100_000
    assert re.findall(r"team-\d+", words(admin.get(address(tournament.id, find="M-09999")))) == [
        "team-09999"
    ]
    assert len(admin.get(address(tournament.id, "field")).content) < 200_000


def test_an_entrant_finds_its_own_row_and_its_place_among_entrants(server, tournament):
    rows = [
        {"entrant": f"team-{at}", "event": event, "probability": abs(y - at / 100), "outcome": y}
        for at in range(1, 61)
        for event, y in (("yes", 1), ("no", 0))
    ]
    upload(tournament, rows)
    token = post(tournament, "/tokens", {"role": "entrant", "entrant": "team-60"})["token"]
    with visitor(server, token) as entrant:
        text = words(entrant.get(address(tournament.id)))
    assert "Your record" in text and "60 team-59" not in text
    assert "61 team-60 You 60th without built-in entrants 0.3600" in text


def test_an_event_lists_its_forecasts_best_first_and_by_the_page(admin, tournament):
    rows = [
        {"entrant": f"team-{at}", "event": "rain", "probability": at / 100, "made_at": day(0)}
        for at in range(1, 61)
    ]
    rows.append({"entrant": "tardy", "event": "rain", "probability": 0.99, "made_at": day(2)})
    upload(tournament, [row | {"closes_at": day(1), "outcome": 1} for row in rows])
    first = words(admin.get(address(tournament.id, "event", event="rain")))
    assert "the chance given to “ yes ”" in first and "1 to 50 of 62" in first
    assert re.findall(r"team-(\d+)", first) == [str(at) for at in range(60, 11, -1)]
    past_the_end = address(tournament.id, "event", event="rain", page=9)
    last = words(admin.get(past_the_end, follow_redirects=True))
    assert re.search(r"1% 0.9801 tardy .* 99% It was made after the cut-off. Late 51 to 62", last)


def test_an_event_shows_the_score_that_the_board_counts(admin, tournament):
    events = [{}, {"kind": "categorical", "categories": ["x", "y", "z"]}, {"kind": "numeric"}]
    forms = [0.8, {"answer": "x", "confidence": 0.6}, {"point": 1}]
    play(tournament, [1, "x", 3.5], {"a": forms}, events=events)
    # (0.4² + 0.2² + 0.2²)/2, and |1 − 3.5|.
    halved = words(admin.get(address(tournament.id, "event", event="e1")))
    assert "Scores are halved" in halved and "z 20% 0.1200" in halved
    assert "1 2.500" in words(admin.get(address(tournament.id, "event", event="e2")))
    assert "leaves out 1 resolved event" in words(admin.get(address(tournament.id)))


def test_an_entrant_who_skipped_sees_both_its_scores(admin, tournament):
    play(tournament, [1, 0], {"a": [0.9, None], "b": [0.5, 0.5]}, base_rate={"probability": 0.5})
    text = words(admin.get(address(tournament.id, "entrant", entrant="a")))
    # (0.1² + 0.5²)/2, and 0.1².
    assert "Score on the board 0.1300" in text and "Brier score 0.0100 mean of 1 event" in text


def test_the_events_say_whether_they_take_forecasts(admin, tournament):
    times = {
        "past": {"closes_at": day(0)},
        "present": {"closes_at": "2999-01-01T00:00:00Z"},
        "future": {"opens_at": "2998-01-01T00:00:00Z"},
    }
    post(tournament, "/events", [{"id": name, "kind": "binary"} | times[name] for name in times])
    text = words(admin.get(address(tournament.id, "events")))
    for state in (
        "past Closed",
        "present Open until 1 Jan 2999",
        "future Not open yet opens 1 Jan",
    ):
        assert state in text


def test_an_empty_tournament_says_what_to_do_next(admin, tournament):
    for page in ("", "field", "head-to-head"):
        assert "Upload forecasts" in words(admin.get(address(tournament.id, page)))
    assert "There are no events yet" in words(admin.get(address(tournament.id, "events")))
    assert "No event awaits an outcome" in words(admin.get(address(tournament.id, "desk")))


@pytest.mark.parametrize(
    "parameters",
    [
        {"rule": "log", "floor": 0.01, "ranking": "peer"},
        {"timing": "time_averaged", "include": "crowd,running-base-rate"},
        {"rule": "interval", "transform": "log1p", "reference": "bo"},
        {"rule": "absolute_error", "ranking": "adjusted", "min_participation": 0.3},
        {"rule": "overall", "tag": ["place:coast", f"place:{HOSTILE}"]},
        {"from": day(4), "to": day(4)},
        {"tag": "no:such"},
    ],
    ids=lambda parameters: "-".join(parameters),
)
def test_every_choice_of_board_has_its_pages(admin, hostile, parameters):
    for page, own, heading in [
        ("", {}, "Leaderboard"),
        ("field", {}, "One score can be earned"),
        ("head-to-head", {}, "Head to head"),
        ("entrant", {"entrant": "base-rate"}, "A built-in entrant"),
    ]:
        assert heading in words(admin.get(address(hostile.id, page, **own, **parameters)))


def test_every_form_of_forecast_is_shown(admin, hostile):
    text = words(admin.get(address(hostile.id, "event", event="open-heat")))
    # 20 ± 1.645 × 3, and the least and the greatest of four samples.
    assert "normal (mean 20, sd 3) 90% sure of 15.07 to 24.93" in text
    assert "4 samples 90% sure of 17.00 to 25.00" in text
    assert "9.000 to 30.00 (90% sure)" in text
    assert f"{HOSTILE} 60%" in words(admin.get(address(hostile.id, "event", event="open-match")))
    assert "Called off" in words(admin.get(address(hostile.id, "event", event="match-1")))


def test_infinite_and_vast_scores_are_shown(admin, tournament):
    for column, said, outcome in (("probability", (0, 1), 1), ("value", (1e100, 0), -1e100)):
        rows = [
            {"entrant": name, "event": f"{column}-{at}", column: value, "outcome": outcome}
            for name, value in zip(("wrong", "other"), said, strict=True)
            for at in range(12)
        ]
        upload(tournament, rows)
    for rule, score in (("log", "∞"), ("squared_error", "4e+200")):
        for page, own in (
            ("", {}),
            ("entrant", {"entrant": "wrong"}),
            ("head-to-head", {"a": "wrong"}),
        ):
            response = admin.get(address(tournament.id, page, rule=rule, ranking="answered", **own))
            assert score in words(response)
        assert "Ranks under each rule" in words(
            admin.get(address(tournament.id, "field", rule=rule))
        )
    assert "1e+100" in words(admin.get(address(tournament.id, "event", event="value-0")))


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("?rul=log", 422, "rul: unknown parameter"),
        ("?rule=log&rule=brier", 422, "given more than once"),
        ("?from=yesterday", 422, "RFC 3339"),
        ("/entrant?entrant=nobody", 404, "There is no entrant 'nobody'"),
        ("/event?event=%00", 422, "control character"),
        ("/nowhere", 404, "There is no such page"),
        ("%00", 404, "There is no such page"),
    ],
)
def test_a_bad_address_is_explained(reader, path, status, message):
    assert message in words(reader.get(address("demo") + path), status)


def test_a_link_that_was_sent_round_still_opens(reader):
    response = reader.get("/tournaments/demo/?utm_source=mail&rule=log", follow_redirects=True)
    assert response.url.raw_path == b"/tournaments/demo?rule=log"


def test_a_refused_ruling_keeps_what_was_typed(admin, tournament):
    post(
        tournament,
        "/events",
        {"id": "heat", "kind": "numeric", "closes_at": "2999-01-01T00:00:00Z"},
    )
    response = admin.post(address(tournament.id, "desk"), data={"event": "heat", "outcome": "21.5"})
    assert "would resolve before its closes_at" in words(response, 409)
    assert 'name="outcome" value="21.5"' in response.text
