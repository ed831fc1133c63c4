"""What the pages say: the API's numbers, on ordinary data and on awkward data."""

import re

import pytest

from baserate.display import glossary
from baserate.model.fields import BUILT_IN
from baserate.wording import verdict_words
from tests.api.calls import play, post
from tests.servers import ADMIN_TOKEN
from tests.web.markup import links, numbers, one, parsed, rows, says, text
from tests.web.scenes import HOSTILE, address, day, fill_crowded, upload, visitor

# docs/ranking.md keeps this word for what is proven.
CLEAR = "clear"
NEGATION = r"(?:no|not|never)\b"
BOARD, FORECASTS = "table[@class='board']", "table[@class='forecasts']"
SCORE, WORDS = "td[@class='number score']", "td[@class='words']"
LEAD, ALERT = "p[@class='lead']", "*[@role='alert']"


@pytest.fixture
def admin(server):
    with visitor(server, ADMIN_TOKEN) as client:
        yield client


@pytest.fixture
def reader(demo_server):
    with visitor(demo_server) as client:
        yield client


def span(page):
    """Return the first and the last place on a page of a list, and the list's length."""
    return numbers(one(page, "nav[@class='pager']/span"))


def test_the_board_has_the_numbers_of_the_api_in_its_order(reader, client):
    expected = client.get("/v1/tournaments/demo/leaderboard").json()["rows"]
    shown = rows(one(parsed(reader.get(address("demo"))), BOARD))
    assert list(shown) == [row["entrant"] for row in expected]
    for row, cells in zip(expected, shown.values(), strict=True):
        assert text(one(cells, "td[@class='rank']")) == str(row["rank"])
        assert text(one(cells, SCORE)) == f"{row['score']:.4f}"
        ends = sorted({row["rank_low"], row["rank_high"]})
        assert numbers(cells.find("th/small")) == list(map(str, ends))
    gap, most, least = (-expected[0][f"difference{end}"] for end in ("", "_low", "_high"))
    lead = one(shown[expected[0]["entrant"]], WORDS)
    assert numbers(lead) == [f"{gap:.4f}", f"{least:.4f}", f"{most:.4f}"]


def test_the_board_calls_only_a_proven_lead_clear(reader, client):
    board = client.get("/v1/tournaments/demo/leaderboard").json()
    page = parsed(reader.get(address("demo")))
    shown = rows(one(page, BOARD))
    ahead = {row["entrant"]: row["proven"] for row in board["rows"] if row["verdict"] == "better"}
    assert [name for name, proven in ahead.items() if not proven] == ["knows-25"]
    for row in board["rows"]:
        assert says(one(shown[row["entrant"]], WORDS), CLEAR) == bool(row["proven"])
    for name, proven in ahead.items():
        verdict = one(shown[name], "strong[@class='better']")
        assert text(verdict).lower() == f"▲ {verdict_words('better', proven)}"
        assert says(verdict, "better|ahead") and not says(verdict, "worse|behind")

    summary = one(page, f"*[@id='summary']/{LEAD}")
    claim = one(summary, "strong")
    assert numbers(claim) == ["7", "9"] and text(one(claim, "bdi")) == "base-rate"
    assert says(claim, CLEAR) and not says(claim, NEGATION)
    summary.remove(claim)
    summary.text = claim.tail
    assert numbers(summary) == [f"{board['events']:,}", "1"] and not says(summary, CLEAR)


@pytest.mark.parametrize(
    ("entrant", "diagnoses", "advice"),
    [
        ("hedged", ["mislabelled"], ["apply"]),
        ("knows-nothing", ["uninformed", "misleading"], ["apply", "leave", "undecided"]),
    ],
)
def test_an_entrant_is_diagnosed_in_a_sentence(reader, client, entrant, diagnoses, advice):
    page = parsed(reader.get(address("demo", "entrant", entrant=entrant)))
    found = client.get("/v1/tournaments/demo/recalibration", params={"entrant": entrant}).json()
    diagnosis = text(one(page, f"*[@id='diagnosis']/{LEAD}/strong"))
    assert diagnosis in [glossary.DIAGNOSES[each] for each in diagnoses]
    repair = one(page, "*[@data-advice]")
    assert repair.get("data-advice") == found["advice"] and found["advice"] in advice
    assert says(one(repair, "strong"), f"harm|worse|{NEGATION}") == (found["advice"] != "apply")
    assert numbers(repair)[:2] == [f"{found['before']:.4f}", f"{found['after']:.4f}"]


def test_best_and_worst_events_are_judged_against_the_base_rate(admin, tournament):
    events = [("easy", 0.99), ("hard", 0.1), ("missed", 0.9)]
    declared = [{"id": e, "kind": "binary", "base_rate": {"probability": p}} for e, p in events]
    post(tournament, "/events", declared)
    said = {"easy": 0.99, "hard": 0.6, "missed": 0.7}
    upload(
        tournament,
        [{"entrant": "a", "event": e, "probability": said[e], "outcome": 1} for e in said],
    )
    page = parsed(admin.get(address(tournament.id, "entrant", entrant="a")))
    best, worst = (card for card in page.iter("section") if card.findall(".//tbody//a"))
    assert says(one(best, "h2"), "best") and says(one(worst, "h2"), "worst")
    assert [
        [(event, *numbers(one(row, "th"))) for event, row in rows(card).items()]
        for card in (best, worst)
    ] == [[("hard", "60%"), ("easy", "99%")], [("missed", "70%")]]


def test_head_to_head_names_the_better_on_either_side(reader):
    for pair in ({"a": "honest", "b": "knows-25"}, {"a": "knows-25", "b": "honest"}):
        lead = one(parsed(reader.get(address("demo", "head-to-head", **pair))), LEAD)
        assert text(one(lead, "strong/bdi")) == "honest" and numbers(lead) == ["2,000"]
        assert verdict_words("better", True) in text(lead) and not says(lead, NEGATION)


def test_ten_thousand_entrants_are_paged_and_can_be_found(admin, tournament):
    fill_crowded(tournament, entrants=10_000, events=3)
    for parameters, ends in (({}, ["1", "50"]), ({"page": 100}, ["4,951", "5,000"])):
        response = admin.get(address(tournament.id, **parameters))
        assert span(parsed(response)) == [*ends, "10,001"]
        assert response.text.count('<tr class="base-rate"') == 1
        assert len(response.content) < 100_000
    found = parsed(admin.get(address(tournament.id, find="M-09999")))
    assert re.findall(r"team-\d+", text(found)) == ["team-09999"]
    assert len(admin.get(address(tournament.id, "field")).content) < 200_000


def test_an_entrant_finds_its_own_row_and_its_place_among_entrants(server, tournament):
    said = [
        {"entrant": f"team-{at}", "event": event, "probability": abs(y - at / 100), "outcome": y}
        for at in range(1, 61)
        for event, y in (("yes", 1), ("no", 0))
    ]
    upload(tournament, said)
    token = post(tournament, "/tokens", {"role": "entrant", "entrant": "team-60"})["token"]
    with visitor(server, token) as entrant:
        page = parsed(entrant.get(address(tournament.id)))
    assert address(tournament.id, "entrant", entrant="team-60") in links(one(page, "header"))
    shown = rows(one(page, BOARD))
    assert "team-59" not in shown
    assert [name for name in shown if shown[name].findall("th/*[@class='badge']")] == ["team-60"]
    own = shown["team-60"]
    assert text(one(own, "td[@class='rank']")) == "61" and numbers(one(own, "th")) == ["60"]
    assert text(one(own, SCORE)) == "0.3600"


def test_an_event_lists_its_forecasts_best_first_and_by_the_page(admin, tournament):
    said = [
        {"entrant": f"team-{at}", "event": "rain", "probability": at / 100, "made_at": day(0)}
        for at in range(1, 61)
    ]
    said.append({"entrant": "tardy", "event": "rain", "probability": 0.99, "made_at": day(2)})
    upload(tournament, [row | {"closes_at": day(1), "outcome": 1} for row in said])
    first = parsed(admin.get(address(tournament.id, "event", event="rain")))
    assert text(one(first, "*[@class='toolbar']//bdi")) == "yes"
    assert span(first) == ["1", "50", "62"]
    teams = [name for name in rows(one(first, FORECASTS)) if name != "base-rate"]
    assert teams == [f"team-{at}" for at in range(60, 11, -1)]
    past_the_end = address(tournament.id, "event", event="rain", page=9)
    last = parsed(admin.get(past_the_end, follow_redirects=True))
    assert span(last) == ["51", "62", "62"]
    *_, (_, worst), (name, tardy) = rows(one(last, FORECASTS)).items()
    assert (text(one(worst, WORDS)), text(one(worst, SCORE))) == ("1%", "0.9801")
    (late,) = tournament.get("/scores", params={"entrant": "tardy"}).json()["items"]
    assert name == "tardy" and text(one(tardy, SCORE)).lower() == late["status"] == "late"
    assert text(one(tardy, WORDS)) == f"99% {late['note']}"


def test_an_event_shows_the_score_that_the_board_counts(admin, tournament):
    events = [{}, {"kind": "categorical", "categories": ["x", "y", "z"]}, {"kind": "numeric"}]
    forms = [0.8, {"answer": "x", "confidence": 0.6}, {"point": 1}]
    play(tournament, [1, "x", 3.5], {"a": forms}, events=events)
    # (0.4² + 0.2² + 0.2²)/2, and |1 − 3.5|.
    halved, whole = (
        parsed(admin.get(address(tournament.id, "event", event=event))) for event in ("e1", "e2")
    )
    assert text(one(halved, "*[@data-halved]")) and not whole.findall(".//*[@data-halved]")
    row = rows(one(halved, FORECASTS))["a"]
    assert "z 20%" in text(one(row, WORDS)) and text(one(row, SCORE)) == "0.1200"
    row = rows(one(whole, FORECASTS))["a"]
    assert text(one(row, WORDS)) == "1" and text(one(row, SCORE)) == "2.500"
    board = parsed(admin.get(address(tournament.id)))
    assert numbers(one(board, "*[@id='summary']/p[@class='hint']")) == ["1"]


def test_an_entrant_who_skipped_sees_both_its_scores(admin, tournament):
    play(tournament, [1, 0], {"a": [0.9, None], "b": [0.5, 0.5]}, base_rate={"probability": 0.5})
    page = parsed(admin.get(address(tournament.id, "entrant", entrant="a")))
    facts = one(page, "dl[@class='facts']")
    (on_board,) = (fact for fact in facts if says(fact, glossary.RANKINGS["base_rate"].name))
    (mean,) = (fact for fact in facts if text(one(fact, "dt")) == glossary.rule("brier").name)
    # (0.1² + 0.5²)/2, and 0.1² over one event.
    assert numbers(on_board) == ["0.1300"] and numbers(mean) == ["0.0100", "1"]


def test_the_events_say_whether_they_take_forecasts(admin, tournament):
    times = {
        "past": {"closes_at": day(0)},
        "present": {"closes_at": "2999-01-01T00:00:00Z"},
        "future": {"opens_at": "2998-01-01T00:00:00Z"},
    }
    post(tournament, "/events", [{"id": name, "kind": "binary"} | times[name] for name in times])
    shown = rows(parsed(admin.get(address(tournament.id, "events"))))
    for event, state, date in (
        ("past", "closed", ""),
        ("present", "open", "1 Jan 2999"),
        ("future", "upcoming", "1 Jan 2998"),
    ):
        cell = one(shown[event], f"*[@data-state='{state}']/..")
        assert date in text(cell)
        badge = one(cell, "*[@data-state]")
        assert (says(badge, r"open\b") and not says(badge, NEGATION)) == (state == "open")


def test_an_empty_tournament_says_what_to_do_next(admin, tournament):
    empty = "section[@class='card empty']"
    for path, notice in (
        *((path, empty) for path in ("", "field", "head-to-head", "events")),
        ("desk", "p[@class='notice']"),
    ):
        page = parsed(admin.get(address(tournament.id, path)))
        assert address(tournament.id, "upload") in links(one(page, notice))
        assert not page.findall(".//table") and not page.findall(".//*[@class='docket']")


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
    for path, own, region in [
        ("", {}, "board"),
        ("field", {}, "field"),
        ("head-to-head", {}, "comparison"),
        ("entrant", {"entrant": "base-rate"}, "diagnosis"),
    ]:
        page = parsed(admin.get(address(hostile.id, path, **own, **parameters)))
        content = text(one(page, f"main/*[@id='{region}']"))
        assert content and text(one(page, "h1"))
        assert not own or BUILT_IN["base-rate"] in content


def test_every_form_of_forecast_is_shown(admin, hostile):
    heat, match, annulled = (
        parsed(admin.get(address(hostile.id, "event", event=event)))
        for event in ("open-heat", "open-match", "match-1")
    )
    said = {name: one(row, WORDS) for name, row in rows(one(heat, FORECASTS)).items()}
    normal, samples, interval = said["ada"], said[HOSTILE + "bo"], said[HOSTILE]
    # 20 ± 1.645 × 3, and the least and the greatest of four samples.
    assert says(normal, "normal") and re.search(r"mean\W+20\W+sd\W+3\b", text(normal))
    assert numbers(one(normal, "small")) == ["90%", "15.07", "24.93"]
    assert says(samples, "samples") and numbers(samples) == ["4", "90%", "17.00", "25.00"]
    assert numbers(one(interval, "bdi")) == ["9.000", "30.00", "90%"]
    assert f"{HOSTILE} 60%" in text(one(rows(one(match, FORECASTS))["ada"], WORDS))
    assert "Called off" in text(one(annulled, "ol[@class='record']"))


def test_infinite_and_vast_scores_are_shown(admin, tournament):
    for column, said, outcome in (("probability", (0, 1), 1), ("value", (1e100, 0), -1e100)):
        forecasts = [
            {"entrant": name, "event": f"{column}-{at}", column: value, "outcome": outcome}
            for name, value in zip(("wrong", "other"), said, strict=True)
            for at in range(12)
        ]
        upload(tournament, forecasts)
    for rule, score in (("log", "∞"), ("squared_error", "4e+200")):
        for page, own in (
            ("", {}),
            ("entrant", {"entrant": "wrong"}),
            ("head-to-head", {"a": "wrong"}),
        ):
            response = admin.get(address(tournament.id, page, rule=rule, ranking="answered", **own))
            assert score in text(parsed(response))
        ranks = one(parsed(admin.get(address(tournament.id, "field", rule=rule))), "table")
        assert glossary.rule(rule).name in map(text, ranks.findall("thead/tr/th"))
        assert {"wrong", "other"} <= set(rows(ranks))
    event = parsed(admin.get(address(tournament.id, "event", event="value-0")))
    assert "1e+100" in text(event)


@pytest.mark.parametrize(
    ("path", "in_the_api", "location"),
    [
        ("?rul=log", "/leaderboard?rul=log", "rul"),
        ("?rule=log&rule=brier", "/leaderboard?rule=log&rule=brier", "rule"),
        ("?from=yesterday", "/leaderboard?from=yesterday", "from"),
        ("/event?event=%00", "/forecasts?event=%00", "event"),
    ],
)
def test_a_bad_parameter_is_explained_as_in_the_api(reader, client, path, in_the_api, location):
    page = parsed(reader.get(address("demo") + path), 422)
    assert text(one(page, "h1")) == glossary.ERRORS[422]
    problem = one(page, f"{ALERT}//li")
    assert text(one(problem, "strong")) == f"{location}:"
    (expected,) = client.get(f"/v1/tournaments/demo{in_the_api}").json()["errors"]
    cause = expected["message"].partition(";")[0]
    assert cause and cause in text(problem)


@pytest.mark.parametrize(
    ("path", "missing"),
    [("/entrant?entrant=nobody", "entrant.*nobody"), ("/nowhere", "page"), ("%00", "page")],
)
def test_an_address_that_leads_nowhere_names_what_is_missing(reader, path, missing):
    page = parsed(reader.get(address("demo") + path), 404)
    assert text(one(page, "h1")) == glossary.ERRORS[404]
    assert says(one(page, ALERT), missing)


def test_a_link_that_was_sent_round_still_opens(reader):
    response = reader.get("/tournaments/demo/?utm_source=mail&rule=log", follow_redirects=True)
    assert response.url.raw_path == b"/tournaments/demo?rule=log"


def test_a_refused_resolution_keeps_what_was_typed(admin, tournament):
    post(
        tournament,
        "/events",
        {"id": "heat", "kind": "numeric", "closes_at": "2999-01-01T00:00:00Z"},
    )
    response = admin.post(address(tournament.id, "desk"), data={"event": "heat", "outcome": "21.5"})
    page = parsed(response, 409)
    problem = text(one(page, f"{ALERT}//*[@data-code='resolves_early']"))
    assert "closes_at" in problem and "2999-01-01" in problem
    assert one(page, "input[@name='outcome']").get("value") == "21.5"
