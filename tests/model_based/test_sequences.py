"""After every random step, a board equals the reference's, a cold start's and its own past.

BASERATE_TEST_SEEDS=100:400 hunts through more sequences than CI has time for.
"""

import json
import math
import os
from random import Random

import pytest

from baserate.errors import Invalid
from baserate.model.output import as_json
from baserate.model.parameters import BoardParameters
from baserate.service import boards
from baserate.service.runtime.access import Caller, enter
from baserate.service.runtime.context import open_service
from baserate.service.runtime.snapshots import view
from baserate.settings import Settings
from tests.api.seasons import ok
from tests.api.test_exports import restore
from tests.model_based import reference_board
from tests.model_based.reference_scores import NothingToAverage, scored_events
from tests.model_based.season import Season, now, on_the_wire
from tests.servers import ADMIN_TOKEN

SEEDS = range(*map(int, os.environ.get("BASERATE_TEST_SEEDS", "0:6").split(":")))
STEPS = {"create": 3, "submit": 6, "withdraw": 2, "import_history": 6, "close": 2, "resolve": 5}
STEPS |= {"correct": 2, "annul": 1, "reopen": 1, "edit": 2}
KINDS = [["binary"], ["numeric"], ["binary", "categorical", "numeric"]]
RULES = {
    "binary": ["brier", "log", "log", "spherical"],
    "categorical": ["brier", "log", "rps", "overall"],
    "numeric": ["crps", "wis", "pinball", "interval", "absolute_error", "squared_error", "overall"],
}
RANKINGS = ["base_rate", "pairwise", "peer", "adjusted", "answered"]
REFUSED = {"rows": {}, "refused": "timing"}


def random_query(season):
    maybe, choice = season.maybe, season.random.choice
    query = {
        "rule": maybe(0.9, *RULES[choice(season.kinds)]),
        "ranking": maybe(0.9, *RANKINGS),
        "timing": maybe(0.5, "last", "time_averaged"),
        "include": maybe(0.5, ["crowd"], ["running-base-rate"], ["crowd", "running-base-rate"]),
        "min_participation": maybe(0.2, 0.3, 0.5, 1),
        "tag": maybe(0.2, ["g:1"], ["g:1", "g:2"], ["g:2", "h:1"]),
        "reference": maybe(0.3, *season.entrants),
        "kind": maybe(0.1, *season.kinds),
        "from": maybe(0.1, season.day(4, 9)),
        "to": maybe(0.1, season.day(9, 12)),
    }
    return {name: value for name, value in query.items() if value is not None}


def expected_board(season, query):
    defaults = {"rule": season.first_rule or "brier", "timing": season.timing}
    defaults |= {"reference": "base-rate", "insists": "timing" in query}
    try:
        board = reference_board.board(season.events, defaults | query)
    except NothingToAverage:
        return REFUSED
    # Where the default rule can score nothing, the service picks another.
    return (
        board if "rule" in query or board["events"] or not board["left_out"]["other_kind"] else None
    )


def differences(found, expected, place=""):
    """List where `found` lacks what `expected` has."""
    if isinstance(expected, dict) and isinstance(found, dict):
        pairs = [(found.get(key, "missing"), expected[key], f"{place}/{key}") for key in expected]
        return [difference for pair in pairs for difference in differences(*pair)]
    found, expected = (math.inf if each == "Infinity" else each for each in (found, expected))
    if isinstance(found, int | float) and isinstance(expected, int | float):
        same = math.isclose(
            found, expected, rel_tol=1e-5 if "margin" in place else 1e-7, abs_tol=1e-11
        )
    else:
        same = found == expected
    return [] if same else [f"{place} is {found}, not {expected}"]


def assert_same(found, expected, what):
    assert found["rows"].keys() == expected["rows"].keys(), what
    assert not (problems := differences(found, expected)), (what, problems)


def comparable(board):
    rows = {row["entrant"]: row for row in board["rows"]}
    for row in rows.values():
        if isinstance(row["difference_high"], float):
            row["margin"] = row["difference_high"] - row["difference"]
    return {"events": board["events"], "left_out": board["left_out"], "rows": rows}


def served_board(admin, query):
    reply = admin.get("leaderboard", params=on_the_wire(query))
    return REFUSED if "can be averaged" in reply.text else comparable(ok(reply))


def cold_board(server, tournament, query):
    service = open_service(Settings(database_url=server.database_url, admin_token=ADMIN_TOKEN))
    try:
        parameters = BoardParameters.model_validate(on_the_wire(query))
        board = boards.leaderboard(
            view(service, enter(service, Caller(ADMIN_TOKEN), tournament)), parameters
        )
        return comparable(json.loads(as_json(board)))
    except Invalid as refusal:
        return REFUSED | {"refused": refusal.problems[0].location}
    finally:
        service.database.close()


def checked_board(season, query):
    board = served_board(season.admin, query)
    if expected := expected_board(season, query):
        assert_same(board, expected, ("the reference", query))
    return board


def check_explanations(season, query):
    """`/scores` gives the reference's score on each event, and `/history` ends at the board."""
    if served_board(season.admin, query) == REFUSED:
        return
    events, _ = scored_events(season.events, {"timing": season.timing} | query)
    on_board = {each.event["id"]: each for each in events}
    for row in ok(season.admin.get("scores", params=on_the_wire(query)))["items"]:
        event, name = on_board.get(row["event"]), row["entrant"]
        assert (row["status"] == "scored") == bool(event and name in event.scores), (query, row)
        expected = event and event.scores.get(name, event.stand_in)
        assert not differences(row["score"], expected), (query, row)
        if row["spans"]:
            total = sum(span["share"] * float(span["score"]) for span in row["spans"])
            assert not differences(total, expected), (query, row)
    history = ok(season.admin.get("history", params=on_the_wire(query)))["items"]
    last = {r["entrant"]: {"score": r["score"], "rank": r["rank"]} for r in history}
    assert not differences(served_board(season.admin, query)["rows"], last), query


def play(server, season, steps):
    """Take the steps, checking after each. Then restore an export, and check its past too."""
    past, unedited = [], 0
    for step in steps:
        getattr(season, step)()
        query = random_query(season)
        board = checked_board(season, query)
        assert board == cold_board(server, season.admin.id, query), ("a cold start", query)
        # `as_of` takes events as they are now, so an edit rewrites the past.
        unedited = len(past) if step in ("edit", "close") else unedited
        if "rule" in query:
            past.append((query | {"as_of": now()}, board))
        if past[unedited:]:
            query, board = season.random.choice(past[unedited:])
            assert_same(served_board(season.admin, query), board, ("as_of", query))

    for query, _ in past[::-10]:
        check_explanations(season, query)
    with restore(server, season.admin.get("export").content) as copy:
        for query, _ in past[::-3]:
            board = checked_board(season, query)
            assert_same(served_board(copy, query), board, ("a restored copy", query))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_season(server, seed):
    random, timing = Random(seed), ["time_averaged", "last"][seed % 2]
    with server.tournament(timing=timing) as admin:
        season = Season(admin, random, timing, KINDS[seed % 3], random.randint(2, 5))
        steps = random.choices(list(STEPS), list(STEPS.values()), k=45)
        play(server, season, ["create"] * 3 + steps)


@pytest.mark.parametrize("seed", SEEDS[::6])
def test_small_changes_to_a_large_season(server, seed):
    """A step adds under 1% of the forecasts, so a worker splices them into its snapshot."""
    random = Random(seed)
    with server.tournament(timing="time_averaged") as admin:
        season = Season(admin, random, "time_averaged", ["binary", "binary", "numeric"], 6)
        for _ in range(40):
            season.create()
        small, large = season.events[::4], [e for e in season.events if e not in season.events[::4]]
        for kind in ("binary", "numeric"):
            season.import_history([each for each in large if each["kind"] == kind], 60)
            season.import_history([each for each in small if each["kind"] == kind], 4)
        for event in large:
            season.rule(event, "resolve", season.outcome(event), season.day(4, 14))
        assert sum(len(each["forecasts"]) for each in large) > 500
        season.pick = lambda *_: random.choice(small)
        play(
            server,
            season,
            random.choices(["resolve", "correct", "edit", "reopen"], [4, 3, 1, 1], k=20),
        )


@pytest.mark.parametrize("seed", SEEDS[::6])
def test_a_binary_season_resolved_an_event_at_a_time(server, seed):
    """Without weights, a worker grows the last board's isotonic pools, and packs each event."""
    random = Random(seed)
    with server.tournament() as admin:
        season = Season(admin, random, "last", ["binary"], 6, weighted=0)
        for _ in range(40):
            event = season.create()
            for _ in range(4):
                season.import_history([event], 3)
        steps = {"resolve": 12, "correct": 1, "reopen": 1, "edit": 1, "import_history": 1}
        play(server, season, random.choices(list(steps), list(steps.values()), k=50))
