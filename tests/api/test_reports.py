"""The reports over HTTP: that they match the board, and what small or bad input gets."""

import pytest
from pytest import approx

from tests.api.calls import get, play, post, refusal, rows

P, Y = [0.1, 0.4, 0.6, 0.9] * 10, [0, 0, 1, 1, 0, 1, 0, 1] * 5
MORE = {"decision-value": {"cost": 1, "loss": 4}}


@pytest.fixture
def demo(demo_server):
    with demo_server.client(token=None, path="/v1/tournaments/demo") as reader:
        yield reader


def reports(tournament, **scope):
    """Return a's diagnostics, recalibration and decision value, and its comparison with b."""
    paths = ("diagnostics", "recalibration", "decision-value")
    own = [get(tournament, path, entrant="a", **MORE.get(path, {}), **scope) for path in paths]
    found = [*own, get(tournament, "comparison", a="a", b="b", **scope)]
    assert "NaN" not in str(found)
    return found


@pytest.mark.parametrize("scope", [{}, {"rule": "spherical", "tag": "half:first"}])
def test_reports_agree_with_the_board(demo, scope):
    row = rows(demo, reference="honest", **scope)["loud"]
    found = get(demo, "diagnostics", entrant="loud", **scope)
    flat = found | found["corp"]
    for name in ("mean", "mcb", "dsc", "unc", "auc", "sharpness", "accuracy"):
        assert flat[name] == approx(row[name])
    compared = get(demo, "comparison", a="loud", b="honest", **scope)
    assert (compared["difference"], compared["se"]) == approx(
        (row["difference"], row["difference_se"])
    )


def test_stored_and_stateless_give_the_same_numbers(tournament, client):
    weights, clusters = [1 + at % 3 for at in range(40)], [f"c{at % 35}" for at in range(40)]
    events = [{"weight": w, "cluster": c} for w, c in zip(weights, clusters, strict=True)]
    play(tournament, Y, {"a": P}, events=events)
    body = {"forecasts": [{"probability": p} for p in P], "outcomes": Y}
    found = post(client, "/v1/diagnostics", body | {"weights": weights, "clusters": clusters}, 200)
    assert found == get(tournament, "diagnostics", entrant="a") and found["observations"] == 35


def test_a_repair_is_applied_to_new_probabilities(demo):
    found = post(demo, "recalibration?entrant=shouting", {"probabilities": [0, 0.999, 1]}, 200)
    low, high, highest = found["probabilities"]
    assert 0 < low < high < 0.999 and highest < 1
    assert found | {"probabilities": None} == get(demo, "recalibration", entrant="shouting")


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("diagnostics?entrant=loud", "lower,upper,count,forecast,frequency"),
        ("comparison?a=loud&b=crowd", "threshold,a,b"),
        ("recalibration?entrant=loud", "forecast,repaired"),
        ("decision-value?entrant=loud&cost=1&loss=2", "threshold,value"),
    ],
)
def test_each_table_comes_as_csv(demo, path, header):
    lines = demo.get(f"{path}&format=csv").text.splitlines()
    assert lines[0] == header and len(lines) > 10


@pytest.mark.parametrize(
    ("path", "location"),
    [
        ("diagnostics", "entrant"),
        ("diagnostics?entrant=nobody", "entrant"),
        ("diagnostics?entrant=loud&bins=0", "bins"),
        ("comparison?a=loud&b=nobody", "b"),
        ("comparison?a=loud&b=honest&lags=-1", "lags"),
        ("recalibration?entrant=loud&folds=1", "folds"),
        ("recalibration?entrant=loud&method=magic", "method"),
        ("decision-value?entrant=loud&cost=2&loss=2", "cost"),
        ("decision-value?entrant=loud&cost=1&loss=nan", "loss"),
    ],
)
def test_bad_parameters_are_named(demo, path, location):
    assert refusal(demo.get(path), 422)[0] == location


@pytest.mark.parametrize(
    ("path", "setting"),
    [
        ("diagnostics?entrant=loud&bins=101", "100 bins (BASERATE_MAX_BINS)"),
        ("recalibration?entrant=loud&folds=21", "20 folds (BASERATE_MAX_FOLDS)"),
        ("comparison?a=loud&b=honest&lags=1001", "1,000 lags (BASERATE_MAX_LAGS)"),
    ],
)
def test_a_limit_names_its_setting(demo, path, setting):
    assert setting in refusal(demo.get(path), 422)[1]


@pytest.mark.parametrize(
    "change",
    [{"weights": [1]}, {"rule": "crps"}, {"floor": 0.1}, {"bins": 101}, {"outcomes": [1, 2]}],
)
def test_bad_bodies_are_refused(client, change):
    body = {"forecasts": [{"probability": 0.5}] * 2, "outcomes": [1, 0]} | change
    refusal(client.post("/v1/diagnostics", json=body), 422)


def test_three_events(tournament):
    play(tournament, [1, 0, 1], {"a": [0.9, 0.1, 0.8], "b": [0.5, 0.6, 0.5]})
    diagnosed, repaired, valued, compared = found = reports(tournament)
    assert diagnosed["diagnosis"] == compared["verdict"] == "too_few"
    assert (repaired["after"], repaired["advice"], compared["p_value"]) == (None, "undecided", None)
    assert valued["value"] == 1 and all(each["notes"] for each in found)
    refusal(tournament.post("recalibration?entrant=a", json={"probabilities": [0.5]}), 409)


def test_one_outcome_only(tournament):
    play(tournament, [1] * 40, {"a": P, "b": P})
    diagnosed, repaired, valued, compared = reports(tournament)
    assert (diagnosed["diagnosis"], compared["verdict"]) == ("too_few", "undecided")
    assert diagnosed["auc"] is repaired["gain"] is valued["value"] is None
    assert diagnosed["notes"] and repaired["notes"] and valued["notes"]


def test_no_shared_events_and_no_events(tournament):
    play(tournament, [1, 0], {"a": [0.9, None], "b": [None, 0.2]})
    compared = reports(tournament)[3]
    assert (compared["n"], compared["difference"], compared["verdict"]) == (0, None, "too_few")
    assert all(each["n"] == 0 and each["notes"] for each in reports(tournament, tag="no:such"))


@pytest.mark.parametrize(
    ("b", "difference", "verdict"), [(0.5, "Infinity", "b"), (1, None, "undecided")]
)
def test_infinite_scores(tournament, b, difference, verdict):
    play(tournament, Y, {"a": [1, *P[1:]], "b": [b, *P[1:]]})
    diagnosed, repaired, _, compared = reports(tournament, rule="log")
    assert (diagnosed["mean"], diagnosed["diagnosis"]) == ("Infinity", None)
    assert (compared["difference"], compared["verdict"]) == (difference, verdict)
    assert (repaired["gain_low"], repaired["advice"]) == (None, "undecided")
    assert diagnosed["notes"] and repaired["notes"] and compared["notes"]
    assert reports(tournament, rule="log", floor=0.01)[0]["diagnosis"]


@pytest.mark.parametrize(
    ("events", "board", "verdicts"), [(10, "worse", ["b", "a"]), (9, "too_few", ["too_few"] * 2)]
)
def test_one_infinite_score_loses_a_comparison_as_it_does_on_the_board(
    tournament, events, board, verdicts
):
    play(tournament, [1] * events, {"sure": [0] + [1] * (events - 1), "meek": [0.5] * events})
    assert rows(tournament, rule="log", reference="meek")["sure"]["verdict"] == board
    pairs = [{"a": "sure", "b": "meek"}, {"a": "meek", "b": "sure"}]
    found = [get(tournament, "comparison", rule="log", **pair) for pair in pairs]
    assert [each["verdict"] for each in found] == verdicts


@pytest.mark.parametrize(
    ("form", "fields"),
    [
        ({"quantiles": {"0.1": 0, "0.9": 1e100}}, {"levels": [0.1, 0.9]}),
        ({"samples": [0, 0, 3]}, {}),
        ({"distribution": {"family": "poisson", "mean": 2}}, {}),
        ({"point": 1}, {}),
    ],
)
def test_numeric_forms(tournament, form, fields):
    play(tournament, [0, 2, 5], {"a": [form] * 3, "b": [{"point": 2}] * 3}, "numeric", **fields)
    diagnosed, repaired, valued, compared = reports(tournament)
    assert sum(each["share"] for each in diagnosed["pit"]) == approx(1)
    assert compared["murphy_diagram"] and repaired["n"] == valued["n"] == 0


def test_mixed_kinds(tournament):
    events = [{}, {"kind": "categorical", "categories": ["x", "y", "z"]}, {"kind": "numeric"}]
    events[2]["scale"] = 2
    forms = [0.8, {"answer": "x", "confidence": 0.6}, {"point": 1}]
    play(tournament, [1, "x", 3], {"a": forms, "b": forms}, events=events)
    diagnosed, repaired, _, _ = reports(tournament)
    assert [diagnosed["mean"], diagnosed["corp"]["score"]] == approx([(0.04 + 0.24 / 2) / 2] * 2)
    assert repaired["n"] == 1 and "not binary" in repaired["notes"][0]
    diagnosed = reports(tournament, rule="overall")[0]
    assert (diagnosed["mean"], diagnosed["corp"]["mcb"]) == (approx(1.16 / 3), None)


def test_time_averaged_reports_say_that_they_use_the_last_forecasts(tournament):
    tournament.patch(str(tournament.base_url).rstrip("/"), json={"timing": "time_averaged"})
    play(tournament, Y, {"a": P, "b": P[::-1]}, closes_at="2999-01-01T00:00:00Z")
    for found in reports(tournament):
        assert any("stood last" in note for note in found["notes"])
