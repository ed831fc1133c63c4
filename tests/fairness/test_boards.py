"""Boards that were once wrong, and what a board says of itself."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from baserate.demo import forecasters
from baserate.errors import Invalid
from baserate.evaluation.boards.leaderboard import board
from baserate.evaluation.reports.comparison import comparison
from baserate.evaluation.reports.diagnostics.report import diagnostics
from baserate.evaluation.reports.recalibration import recalibration
from baserate.evaluation.selection.season import Season
from baserate.model.parameters import BoardParameters
from benchmarks.contests import Contest, imported, only
from tests.api.calls import get, play, post, rows
from tests.cli.commands import baserate, by_entrant
from tests.evaluation.reports.records import binary

Y = 10.0 * np.arange(12)


def notes(contest):
    return board(Season.of(imported(*contest.table()), BoardParameters()), BoardParameters()).notes


def test_one_good_answer_does_not_win():
    found = Contest("point", Y, {"good": Y + 1, "fair": Y + 3, "lucky": only(Y + 0.5, 1)}).rows()
    # Each skip scores three times the worse of the two sane forecasts.
    assert [(n, row["score"]) for n, row in found.items()][:3] == [
        ("good", 1),
        ("fair", 3),
        ("lucky", pytest.approx((0.5 + 11 * 9) / 12)),
    ]


def test_a_slip_of_units_moves_nobody_else_and_is_named():
    reports = {"best": only(Y + 1, Y != 10), "fair": Y + 3, "typo": Y + 3}
    mended, slipped = (
        Contest("point", Y, reports | more)
        for more in ({}, {"typo": np.where(Y == 10, 1e4, Y + 3)})
    )
    for name in ("best", "fair"):
        assert slipped.rows()[name]["score"] == mended.rows()[name]["score"]
    (note,) = notes(slipped)
    assert "99% of the scores: 1." in note and "scale" in note and not notes(mended)


@pytest.mark.parametrize("rule", ["brier", "log", "spherical"])
def test_never_saying_yes_proves_nothing_before_a_rare_event_has_come(rule):
    contest = Contest(
        "probability", np.zeros(20), {"truth": np.full(20, 0.05), "never": np.zeros(20)}
    )
    never = contest.rows("dated", rule=rule, reference="truth")["never"]
    assert (never["rank"], never["verdict"], never["proven"]) == (1, "undecided", False)
    assert never["rank_high"] > 1 and never["difference_se"] == pytest.approx(0, abs=1e-15)


def test_shifting_chances_among_rare_categories_proves_nothing():
    reports = {"truth": [0.95, 0.04, 0.01, 0, 0], "even": [0.95, 0.025, 0.025, 0, 0]}
    contest = Contest(
        "probabilities", np.zeros(30), {n: np.tile(p, (30, 1)) for n, p in reports.items()}
    )
    assert contest.rows(reference="truth")["even"]["verdict"] == "undecided"


def test_a_proof_allows_for_every_entrant_on_the_board():
    y, forecasts = forecasters.draw(150, seed=3)
    crowd = {f"other-{at}": forecasts["knows-nothing"] for at in range(200)}
    alone, among = (
        Contest("probability", y, {"a": forecasts["knows-70"]} | more).rows()["a"]
        for more in ({}, crowd)
    )
    assert (alone["verdict"], among["verdict"]) == ("better", "better")
    assert (alone["proven"], among["proven"]) == (True, False)


def test_the_overall_frequency_is_not_a_proven_lead_but_skill_is():
    y, forecasts = forecasters.draw(1000, seed=3)
    reports = {"constant": np.full(1000, y.mean() + 0.01), "honest": forecasts["honest"]}
    contest = Contest("probability", y, reports, {"reference_class": np.arange(1000) // 4})
    found, table = contest.rows("dated"), contest.scores("dated")
    for name, proven in (("constant", False), ("honest", True)):
        compared = comparison(table, "base-rate", name)
        assert (found[name]["verdict"], compared.verdict) == ("better", "b")
        assert found[name]["proven"] is compared.proven is proven and compared.p_value < 1e-4


def test_weights_that_cannot_be_fitted_are_refused():
    said = {"a": [0.5, np.nan, 0.2], "b": [0.4, 0.3, np.nan]}
    contest = Contest("probability", [1, 0, 1], said, {"weight": [1e-40, 1e-40, 1e40]})
    with pytest.raises(Invalid, match="too unequal"):
        contest.rows(ranking="adjusted")


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_under_peer_the_lower_mean_on_the_same_events_ranks_higher(seed):
    random = np.random.default_rng(seed)
    reports = {name: random.random(12) for name in "ab"}
    reports |= {name: only(random.random(12), random.random(12) < 0.4) for name in "cdef"}
    found = Contest("probability", random.random(12) < 0.5, reports).rows(
        ranking="peer", include=["crowd", "running-base-rate"]
    )
    means = [row["mean"] for row in found.values() if row["answered"] == 12]
    assert len(means) >= 5 and np.all(np.diff(means) > -1e-12)


def test_the_demos_peer_board_is_in_the_order_of_its_means(client):
    found = client.get("/v1/tournaments/demo/leaderboard?ranking=peer").json()["rows"]
    assert [row["mean"] for row in found] == sorted(row["mean"] for row in found)


def test_a_first_point_makes_the_benchmark_a_point(tournament):
    play(tournament, [1, 2], {"a": [{"point": 1}, {"samples": [1, 3]}]}, "numeric")
    assert get(tournament, "/leaderboard")["rule"] == "absolute_error"


def test_a_first_point_does_not_take_the_levels_from_an_event_that_has_them(tournament):
    play(tournament, [1], {"a": [{"point": 1}]}, "numeric", levels=[0.1, 0.9])
    assert get(tournament, "/leaderboard")["rule"] == "wis"


def test_an_entrant_cannot_choose_the_boards_kind_by_being_first(tournament):
    kinds = {"odd": "numeric", "a": "binary", "b": "binary"}
    post(tournament, "/events", [{"id": name, "kind": kind} for name, kind in kinds.items()])
    token = post(tournament, "/entrants", {"id": "quick"})["token"]
    post(tournament, "/forecasts", {"event": "odd", "point": 0}, token=token)
    assert get(tournament, "/leaderboard")["rule"] == "brier"


def test_only_categorical_answers_on_a_mixed_board_are_decomposed_on_its_scale(tournament):
    events = [{}, *[{"kind": "categorical", "categories": ["x", "y"]}] * 2]
    said = {"probabilities": {"x": 0.6, "y": 0.4}}
    play(
        tournament, [1, "x", "y"], {"a": [None, said, said], "b": [0.5, None, None]}, events=events
    )
    found = get(tournament, "/diagnostics", entrant="a")
    halved = pytest.approx((0.32 + 0.72) / 4)
    assert (rows(tournament)["a"]["mean"], found["mean"], found["corp"]["score"]) == (halved,) * 3


@pytest.mark.parametrize("events", [200, 2000])
def test_a_report_says_to_recalibrate_only_where_the_repair_gains(events):
    y, forecasts = forecasters.draw(events, seed=2)
    told = set()
    for name in ("honest", "hedged", "loud", "shouting"):
        found, repair = (
            report(binary(forecasts[name], y)) for report in (diagnostics, recalibration)
        )
        assert ("recalibrate" in found.advice) == (repair.advice == "apply")
        told.add((found.diagnosis, repair.advice))
    assert ("mislabelled", "apply" if events > 200 else "undecided") in told


def test_nfl_elo_is_not_told_to_recalibrate(shared):
    flags = "--as-entrant elo --event date,team1,team2 --probability elo_prob1 --outcome result1"
    games = shared / "data/fivethirtyeight-sports/nfl_games.csv"
    found = baserate("diagnose", games, *flags.split(), "--annul", "0.5").json
    assert "recalibrate" not in found["advice"] and "as they are" in found["advice"]


def test_the_boards_with_known_answers(shared):
    def scored(name, *flags):
        return baserate("score", shared / f"faults/boards/{name}.csv", *flags)

    assert scored("one-answer").json["rows"][0]["entrant"] == "good"
    for name in ("unit-slip", "unit-slip-mended"):
        found = by_entrant(scored(name).json)
        assert found["best"]["rank"] < found["fair"]["rank"]
    assert by_entrant(scored("small-classes").json)["oracle"]["verdict"] != "worse"
    assert scored("small-numeric-classes").json["rows"][0]["entrant"] == "oracle"
    never = by_entrant(scored("rare-events", "--reference", "oracle").json)["never"]
    assert never["verdict"] == "undecided" and never["rank_low"] < never["rank_high"]
    assert "closes_at" in scored("averaged-without-close", "--timing", "time_averaged").error
