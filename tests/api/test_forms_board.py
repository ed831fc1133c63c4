import math
from statistics import median_low

import numpy as np
import properscoring
import pytest
from pytest import approx
from scipy import stats

from tests.api.calls import get, play, post, refusal, rows
from tests.api.seasons import day

LEVELS = [0.1, 0.25, 0.5, 0.75, 0.9]
NORMAL = {"distribution": {"family": "normal", "mean": 4, "sd": 2}}


def quantiles(*values, levels=LEVELS):
    return {"quantiles": dict(zip(map(str, levels), values, strict=True))}


def wis(values, y, levels=LEVELS):
    return 2 * np.mean([((y < q) - t) * (q - y) for q, t in zip(values, levels, strict=True)])


@pytest.mark.parametrize(
    ("event", "form"),
    [
        ({"kind": "binary"}, {"probability": 0.7}),
        ({"kind": "categorical", "categories": ["z", "a", "m"]},
         {"probabilities": {"z": 0.7, "a": 0.29}}),
        ({"kind": "categorical", "categories": ["z", "a"]}, {"answer": "z", "confidence": 0.9}),
        ({"kind": "numeric", "levels": [0.5]}, quantiles(1, 2, 4, 7, 9)),
        ({"kind": "numeric", "levels": [0.05, 0.95]},
         {"interval": {"lower": 1, "upper": 2, "level": 0.9}}),
        ({"kind": "numeric"}, {"samples": [3, 1, 2]}),
        ({"kind": "numeric"}, NORMAL),
        ({"kind": "numeric"}, {"point": -3.2}),
    ],
)  # fmt: skip
def test_every_form_reads_back_as_posted(tournament, event, form):
    post(tournament, "/events", {"id": "Zürich/01", **event})
    token = post(tournament, "/entrants", {"id": "org/model-7b"})["token"]
    item = {"event": "Zürich/01", **form}
    assert post(tournament, "/forecasts", item, token=token)["created"] == 1
    assert post(tournament, "/forecasts", item, token=token)["unchanged"] == 1
    (stored,) = get(tournament, "/forecasts", token)["items"]
    assert stored.items() >= (item | {"entrant": "org/model-7b"}).items()
    assert get(tournament, "/events/Zürich/01").items() >= event.items()


def test_wis_and_its_parts_by_hand(tournament):
    play(tournament, [11], {"a": [quantiles(1, 2, 4, 7, 9)]}, "numeric", levels=LEVELS)
    board = get(tournament, "/leaderboard")
    assert (board["rule"], board["ranking"]) == ("wis", "base_rate")
    a, base_rate = board["rows"]
    parts = [a["mean"], a["dispersion"], a["overprediction"], a["underprediction"]]
    assert parts == approx([4.62, 0.82, 0, 3.8])
    assert (a["coverage_50"], a["coverage_90"]) == (0, None)
    assert (base_rate["answered"], base_rate["score"]) == (0, 11)


def test_winkler_by_hand(tournament):
    forecasts = {
        name: [{"interval": {"lower": lower, "upper": upper, "level": 0.9}}]
        for name, lower, upper in [("sharp", 39, 45), ("vague", 0, 100)]
    }
    play(tournament, [42], forecasts, "numeric", levels=[0.05, 0.95])
    board = rows(tournament, rule="interval")
    assert (board["sharp"]["mean"], board["vague"]["mean"]) == (6, 100)


def test_forms_meet_on_one_board(tournament):
    forecasts = {
        "quantiles": [quantiles(1, 2, 4, 7, 9)] * 2,
        "samples": [{"samples": [8, 2, 6, 4]}] * 2,
        "normal": [NORMAL] * 2,
        "point": [{"point": 5}, None],
    }
    play(tournament, [3, 10], forecasts, "numeric", levels=LEVELS)
    values = {
        "quantiles": [1, 2, 4, 7, 9],
        "samples": [2, 2, 4, 6, 8],
        "normal": stats.norm.ppf(LEVELS, 4, 2),
    }
    board = rows(tournament, ranking="base_rate")
    for name, q in values.items():
        assert board[name]["score"] == approx((wis(q, 3) + wis(q, 10)) / 2)
    # Its skip scores as the class's other outcome would have: 3 is 7 short of 10.
    assert board["point"]["score"] == approx((2 + 7) / 2)

    whole = get(tournament, "/leaderboard", rule="crps")
    assert "quantiles on e0" in whole["notes"][0]
    means = {row["entrant"]: row["mean"] for row in whole["rows"]}
    assert means["normal"] == approx(properscoring.crps_gaussian([3, 10], 4, 2).mean())
    assert means["base-rate"] is None and "quantiles" not in means


def test_the_numeric_benchmark_is_the_latest_hundred_outcomes(tournament):
    y = np.random.default_rng(2).gamma(2, 5, 150).round(1)
    lines = [f"a,e{at},8,{each},{day(at)}\n" for at, each in enumerate(y)]
    tournament.post("/imports", content="entrant,event,value,outcome,closes_at\n" + "".join(lines))
    for transform, z in (({}, y), ({"transform": "log1p"}, np.log1p(y))):
        pasts = [(z[at], z[max(0, at - 100) : at]) for at in range(1, 150)]
        expected = {
            "crps": [properscoring.crps_ensemble(now, past) for now, past in pasts],
            "squared_error": [(past.mean() - now) ** 2 for now, past in pasts],
            "absolute_error": [abs(median_low(past) - now) for now, past in pasts],
        }
        for rule, scores in expected.items():
            row = rows(tournament, rule=rule, **transform)["base-rate"]
            assert (row["mean"], row["answered"]) == (approx(np.mean(scores)), 149)


def test_pairwise_compares_on_shared_events(tournament):
    errors = {"a": [1, 2, None], "b": [2, 6, 3], "c": [None, None, 12]}
    forecasts = {name: [e and {"point": e} for e in own] for name, own in errors.items()}
    play(tournament, [0, 0, 0], forecasts, "numeric")
    skill = {"a": (3 / 8) ** (1 / 2), "b": (8 / 3 * 3 / 12) ** (1 / 3), "c": (12 / 3) ** (1 / 2)}
    board = rows(tournament, ranking="pairwise", reference="b")
    assert {name: board[name]["score"] for name in skill} == approx(
        {name: value / skill["b"] for name, value in skill.items()}
    )
    # c has a third as many answers as b. It counts for the others, and has no rank itself.
    assert [board[name]["rank"] for name in "abc"] == [1, 2, None]
    assert "under half as many" in board["c"]["note"]
    assert rows(tournament, ranking="pairwise", min_participation=0)["c"]["entrant_rank"] == 3


def test_categories_in_any_order_are_one_class(tournament):
    events = [{"categories": list(order)} for order in ("abc", "cba", "bac")]
    forecasts = {
        "x": [{"answer": "a", "confidence": 0.8}, {"probabilities": {"b": 0.5, "a": 0.5}}, None]
    }
    forecasts["y"] = [None, None, {"answer": "b", "confidence": 1}]
    play(tournament, list("aab"), forecasts, "categorical", events)
    board = rows(tournament)
    assert board["base-rate"]["score"] == approx(1 - 4 / 9 - 1 / 9)
    assert board["x"]["score"] == approx((0.06 + 0.5 + 2 / 3) / 3)
    assert get(tournament, "/leaderboard", rule="rps")["left_out"]["other_kind"] == 3


def test_rps_follows_the_declared_order(tournament):
    form = {"probabilities": {"high": 0.3, "low": 0.2, "mid": 0.5}}
    categories = {"categories": ["low", "mid", "high"], "ordered": True}
    play(tournament, ["high"], {"a": [form]}, "categorical", **categories)
    assert rows(tournament, rule="rps")["a"]["score"] == approx(0.2**2 + 0.7**2)


def test_mixed_boards(tournament):
    events = [
        {},
        {"kind": "categorical", "categories": ["a", "b"]},
        {"kind": "numeric", "scale": 10},
        {"kind": "numeric"},
    ]
    forms = [0.8, {"probabilities": {"a": 0.6, "b": 0.4}}, {"point": 7}, {"point": 7}]
    play(tournament, [1, "a", 4, 5], {"x": forms}, events=events)
    assert rows(tournament)["x"]["score"] == approx((0.04 + 0.32 / 2) / 2)
    assert rows(tournament, kind="categorical")["x"]["score"] == approx(0.32)
    assert rows(tournament, rule="log")["x"]["score"] == approx(-math.log(0.48) / 2)
    assert get(tournament, "/leaderboard", kind="numeric")["rule"] == "absolute_error"
    assert (
        "2 events of another kind: choose the kind numeric"
        in get(tournament, "/leaderboard")["notes"][-1]
    )
    overall = get(tournament, "/leaderboard", rule="overall")
    assert overall["events"] == 3 and "scale" in overall["notes"][0]
    assert rows(tournament, rule="overall")["x"]["score"] == approx((0.04 + 0.16 + 0.3) / 3)


@pytest.mark.parametrize(
    ("event", "form", "mentions"),
    [
        ("levels", quantiles(1, 5, 4, 7, 9), "cross"),
        ("levels", quantiles(1, 2, levels=[0.1, 0.9]), "0.1, 0.25, 0.5, 0.75, 0.9"),
        ("levels", quantiles(1, 1, levels=["0.5", "0.50"]), "repeated"),
        ("plain", quantiles(1, levels=[0.5]), "levels"),
        ("plain", {"distribution": {"family": "normal", "mean": 0, "sd": -1}}, "sd"),
        ("plain", {"probability": 0.5}, "numeric"),
        ("choice", {"probabilities": {"a": 0.5, "b": 0.4}}, "sum"),
        ("choice", {"probabilities": {"a": 0.5, "c": 0.5}}, "'c'"),
        ("choice", {"samples": [1]}, "categorical"),
    ],
)
def test_a_bad_form_is_named_and_nothing_is_stored(tournament, event, form, mentions):
    events = [
        {"id": "levels", "kind": "numeric", "levels": LEVELS},
        {"id": "plain", "kind": "numeric"},
        {"id": "choice", "kind": "categorical", "categories": ["a", "b"]},
        {"id": "good", "kind": "binary"},
    ]
    post(tournament, "/events", events)
    post(tournament, "/entrants", {"id": "a"})
    items = [{"event": "good", "probability": 0.5}, {"event": event, **form}]
    response = tournament.post("/forecasts", json=[item | {"entrant": "a"} for item in items])
    location, message = refusal(response, 422)
    assert location == f"/1/{next(iter(form))}" and mentions in message
    assert get(tournament, "/forecasts")["items"] == []


def test_an_interval_at_any_level_has_mirrored_ends(client):
    form = {"interval": {"lower": 1, "upper": 3, "level": 0.813270239}}
    body = {"forecasts": [form], "outcomes": [2], "rules": ["interval"]}
    assert post(client, "/v1/score", body, 200)["scores"] == {"interval": [2]}


@pytest.mark.parametrize("partial", [{}, {"partial": [None, {"point": 5}]}])
def test_a_blunder_does_not_round_away_the_adjusted_scores_of_others(tournament, partial):
    points = {"near": [1, 2], "far": [2, 4], "blunder": [1e10, 1]}
    forecasts = {name: [{"point": x} for x in each] for name, each in points.items()}
    play(tournament, [0, 1], forecasts | partial, kind="numeric")
    found = rows(tournament, rule="squared_error", ranking="adjusted")
    assert [found[name]["score"] for name in ("near", "far")] == approx([(1 + 1) / 2, (4 + 9) / 2])


def test_the_standard_error_of_huge_scores_does_not_overflow(tournament):
    points = {"far": [{"point": 1e100}, {"point": 0}], "exact": [{"point": 0}] * 2}
    play(tournament, [0, 0], points, kind="numeric")
    far = rows(tournament, rule="squared_error", reference="exact")["far"]
    # The differences are 1e200 and 0, so their mean and its standard error are both half of that.
    assert (far["difference"], far["difference_se"]) == pytest.approx((5e199, 5e199))
