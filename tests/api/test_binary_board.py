import csv
import io
import json
import math

import numpy as np
import pytest
from model_diagnostics.scoring import LogLoss, SquaredError, decompose
from pytest import approx
from scipy import stats
from sklearn.metrics import roc_auc_score

from tests.api.calls import get, play, post, refusal, rows
from tests.servers import Server

OUTCOMES = [1, 0, 1, 1]
FORECASTS = {"a": [0.9, 0.2, 0.6, 0.8], "b": [0.5, None, 0.5, 0.5]}


def test_a_small_board_by_hand(tournament):
    play(tournament, OUTCOMES, FORECASTS)
    board = get(tournament, "/leaderboard")
    assert (board["rule"], board["ranking"], board["events"]) == ("brier", "base_rate", 4)
    a, base_rate, b = board["rows"]
    assert a["score"] == approx((0.01 + 0.04 + 0.16 + 0.04) / 4)
    assert (a["rank"], a["entrant_rank"], a["auc"], a["accuracy"]) == (1, 1, 1, 1)
    assert a["sharpness"] == approx(np.var(FORECASTS["a"]))
    assert a["skill"] == approx(1 - 0.0625 / 0.1875)
    assert (a["verdict"], a["rank_low"]) == ("too_few", None)
    # All four outcomes came at once, so the stand-in for the one that b skipped is an even split.
    assert b["score"] == approx(0.25)
    assert (b["mean"], b["answered"], b["participation"]) == (0.25, 3, 0.75)
    assert (b["rank"], b["entrant_rank"], b["auc"]) == (3, 2, None)
    assert base_rate["benchmark"] and base_rate["entrant_rank"] is None
    assert base_rate["score"] == base_rate["unc"] == 0.75 * 0.25
    assert (base_rate["mcb"], base_rate["dsc"], base_rate["auc"]) == (0, 0, 0.5)
    assert rows(tournament, ranking="answered")["b"]["score"] == 0.25


def test_other_rules_by_hand(tournament):
    play(tournament, OUTCOMES, FORECASTS)
    assert rows(tournament, rule="log")["a"]["score"] == approx(
        -math.log(0.9 * 0.8 * 0.6 * 0.8) / 4
    )
    assert rows(tournament, rule="spherical")["b"]["mean"] == approx(1 - math.sqrt(0.5))


def test_scores_trace_the_board_to_its_forecasts(tournament):
    play(tournament, OUTCOMES, FORECASTS)
    items = get(tournament, "/scores", entrant="b")["items"]
    assert [item["status"] for item in items] == ["scored", "skipped", "scored", "scored"]
    assert items[0]["forecast"] == {"probability": 0.5} and items[0]["outcome"] is True
    assert items[1]["stand_in"] == {"probability": 0.5}
    assert np.mean([item["score"] for item in items]) == approx(rows(tournament)["b"]["score"])
    on_one = get(tournament, "/scores", event="e1")["items"]
    assert [item["entrant"] for item in on_one] == ["a", "b", "base-rate"]
    paged, cursor = [], {}
    while cursor is not None:
        page = get(tournament, "/scores", limit=5, **cursor)
        paged += page["items"]
        cursor = page["next"] and {"cursor": page["next"]}
    assert paged == get(tournament, "/scores")["items"] and len(paged) == 12


@pytest.mark.parametrize(("rule", "loss"), [("brier", SquaredError()), ("log", LogLoss())])
def test_weighted_clustered_fields_match_other_libraries(tournament, rule, loss):
    random = np.random.default_rng(1)
    truth = random.uniform(0.1, 0.9, 120)
    y = (random.random(120) < truth).astype(int)
    p = np.clip(truth + random.normal(0, 0.2, 120), 0.1, 0.9).round(1)
    weight, cluster = random.integers(1, 5, 120), np.arange(120) % 15
    events = [{"weight": int(w), "cluster": str(c)} for w, c in zip(weight, cluster, strict=True)]
    play(tournament, y.tolist(), {"a": p.tolist()}, events=events)

    row = rows(tournament, rule=rule)["a"]
    terms = decompose(y, p, weight, scoring_function=loss).row(0)
    assert [row["mcb"], row["dsc"], row["unc"], row["mean"]] == approx(list(terms))
    assert row["auc"] == approx(roc_auc_score(y, p, sample_weight=weight))
    base_rate = np.full(120, np.average(y, weights=weight))
    d = loss.score_per_obs(y, p) - loss.score_per_obs(y, base_rate)
    mean = np.average(d, weights=weight)
    se = np.sqrt(15 / 14 * (np.bincount(cluster, weight * (d - mean)) ** 2).sum()) / weight.sum()
    assert (row["difference"], row["difference_se"]) == approx((mean, se))

    def otherwise(said):
        return (said - (1 - y)) ** 2 if rule == "brier" else -np.log(np.abs(y - said) + 1e-6)

    swings = np.bincount(cluster, weight * (otherwise(p) - otherwise(base_rate) - d)) / weight.sum()
    shares = np.bincount(cluster, weight) / weight.sum()
    spread = np.sqrt(se**2 + 3 * (swings @ swings) * (shares @ shares))
    assert row["difference_high"] == approx(mean + stats.t.ppf(0.975, 14) * spread)
    assert row["verdict"] == ("better" if row["difference_high"] < 0 else "undecided")


def test_ties_share_a_rank_despite_rounding(tournament):
    forecasts = {"best": [1, 0], "x": [0.7, 0.1], "y": [0.9, 0.3], "worst": [0.1, 0.9]}
    play(tournament, [1, 0], forecasts)
    ranks = {name: row["entrant_rank"] for name, row in rows(tournament).items()}
    assert ranks == {"best": 1, "x": 2, "y": 2, "base-rate": None, "worst": 4}


def test_infinite_scores_rank_last_and_are_never_clipped(tournament):
    play(tournament, [1, 0], {"twice": [0, 1], "once": [0, 0], "poor": [1e-9, 0.5]})
    board = rows(tournament, rule="log")
    assert list(board) == ["base-rate", "poor", "once", "twice"]
    assert (board["twice"]["score"], board["twice"]["infinite"]) == ("Infinity", 2)
    assert rows(tournament, rule="log", infinity="null")["once"]["score"] is None
    floored = get(tournament, "/leaderboard", rule="log", floor=0.01)
    assert floored["floor"] == 0.01 and floored["rows"][-1]["score"] == approx(math.log(100))


def test_hindsight_is_withheld_where_all_outcomes_agree(tournament):
    play(tournament, [1, 1, 1], {"a": [0.9] * 3})
    assert rows(tournament)["base-rate"]["score"] == 0.25


def test_classes_and_declared_base_rates(tournament):
    events = [{"reference_class": name} for name in "xxyyy"]
    events[4]["base_rate"] = {"probability": 0.1}
    play(tournament, [1, 0, 1, 0, 0], {"a": [0.5] * 5}, events=events)
    items = get(tournament, "/scores", entrant="base-rate")["items"]
    # No class has a past, so both get the frequency of all five.
    assert [item["forecast"]["probability"] for item in items] == approx([0.4] * 4 + [0.1])


def test_tags_choose_events_and_what_is_left_out_is_counted(tournament):
    tags = [{"tags": {"area": area, "size": size}} for area, size in ["ns", "nl", "ss", "ws", "ws"]]
    play(tournament, [1, 0, 1, 0, 1], {"a": [0.9, 0.2, 0.7, 0.4, None]}, events=tags)
    assert rows(tournament, tag=["area:n", "area:s", "size:s"])["a"]["score"] == approx(0.05)
    post(tournament, "/resolutions", {"event": "e3", "annul": True, "reason": "unclear"})
    board = get(tournament, "/leaderboard")
    assert board["events"] == 3
    assert board["left_out"] == {"annulled": 1, "other_kind": 0, "unforecast": 1}
    assert list(rows(tournament, tag="area:nowhere")) == ["base-rate"]
    groups = get(tournament, "/leaderboards", by="area")["items"]
    assert [(each["group"], each["events"]) for each in groups] == [("n", 2), ("s", 1), ("w", 0)]


def test_every_page_has_the_benchmark(tournament):
    play(tournament, [1, 0], {f"t{at}": [at / 10, 1 - at / 10] for at in (9, 8, 7, 2, 1)})
    assert list(rows(tournament, limit=2)) == ["t9", "t8", "base-rate"]
    assert list(rows(tournament, limit=2, offset=4)) == ["base-rate", "t2", "t1"]


def test_csv_keeps_ids_as_text(tournament):
    play(tournament, [1, 0], {"=1+1": [0.9, 0.1], 'a,"b"': [0, 0.5]})
    response = tournament.get("/leaderboard", params={"format": "csv", "rule": "log"})
    first, _, last = csv.DictReader(io.StringIO(response.text))
    assert first["entrant"] == "'=1+1" and float(first["difference"]) < 0
    assert (last["entrant"], last["score"], last["difference_se"]) == ('a,"b"', "Infinity", "")


def test_the_etag_holds_until_the_board_changes(tournament):
    play(tournament, [1, 0, None], {"a": [0.9, 0.1, 0.5]})
    held = {"If-None-Match": tournament.get("/leaderboard").headers["etag"]}
    post(tournament, "/forecasts", {"event": "e2", "entrant": "a", "probability": 0.6})
    assert tournament.get("/leaderboard", headers=held).status_code == 304
    assert tournament.get("/leaderboard?rule=log", headers=held).status_code == 200
    post(tournament, "/resolutions", {"event": "e2", "outcome": True})
    assert tournament.get("/leaderboard", headers=held).json()["events"] == 3


@pytest.mark.parametrize(
    ("query", "location", "mentions"),
    [
        ("rul=log", "rul", "did you mean rule"),
        ("rule=log&rule=brier", "rule", "more than once"),
        ("rule=zero_one", "rule", "gamed"),
        ("tag=north", "tag", "key:value"),
        ("as_of=2026", "as_of", "RFC 3339"),
        ("reference=nobody", "reference", "nobody"),
        ("floor=0.1", "floor", "brier"),
        ("from=2026-02-01T00:00:00Z&to=2026-01-01T00:00:00Z", "to", "before from"),
        ("limit=0", "limit", "greater"),
    ],
)
def test_a_bad_parameter_never_falls_back(tournament, query, location, mentions):
    play(tournament, [1], {"a": [0.5]})
    place, message = refusal(tournament.get(f"/leaderboard?{query}"), 422)
    assert place == location and mentions in message


def test_the_nfl_board_survives_a_restart(new_database, shared):
    folder = shared / "data" / "fivethirtyeight-sports"
    expected = json.loads((folder / "expected.json").read_text())
    expected = expected["computed_not_published"]["nfl_games.csv"]["elo"]["without_ties"]
    query = "as_entrant=elo&event=date,team1,team2&probability=elo_prob1&outcome=result1&annul=0.5"
    with Server(new_database()) as server, server.tournament() as nfl:
        nfl.post(f"/imports?{query}", content=(folder / "nfl_games.csv").read_bytes())
        board = get(nfl, "/leaderboard")
        server.stop(kill=True)
        server.start()
        assert get(nfl, "/leaderboard") == board
    elo, base_rate = board["rows"]
    assert board["events"] == expected["n"]
    wanted = expected["corp_brier"] | {"score": expected["brier"], "auc": expected["auc"]}
    assert {name: elo[name] for name in wanted} == approx(wanted, rel=1e-9)
    assert (base_rate["score"], base_rate["auc"]) == (approx(wanted["unc"], rel=1e-12), 0.5)


def test_an_empty_board_says_why(tournament):
    assert get(tournament, "/leaderboard")["notes"] == ["No event is resolved yet."]
    play(tournament, [1], {"a": [0.5]}, tags={"region": "north"})
    (note,) = get(tournament, "/leaderboard", tag="regoin:north")["notes"]
    assert "filters" in note and "region" in note


def test_the_benchmark_stays_finite_under_very_unequal_weights(tournament):
    play(tournament, [1, 0], {"a": [0.5, 0.5]}, events=[{"weight": 1e100}, {}])
    assert rows(tournament, rule="log")["base-rate"]["mean"] == pytest.approx(0, abs=1e-15)


def test_an_unlinked_entrant_has_no_relative_skill(tournament):
    play(tournament, [1, 0], {"a": [0.9, None], "b": [0.8, None], "alone": [None, 0.1]})
    alone = rows(tournament, ranking="pairwise")["alone"]
    assert (alone["score"], alone["rank"]) == (None, None) and "no shared events" in alone["note"]
