"""The routes that store nothing: /v1/score, /v1/rules and /v1/incentive."""

import json
from itertools import permutations
from math import erf, exp, log, pi, sqrt

import numpy as np
import pytest
from scipy import stats

from baserate.errors import Invalid
from baserate.model.stateless import DiagnosticsRequest, ScoreRequest
from baserate.scoring.distributions import counts
from baserate.scoring.rules import RULES
from baserate.service import reports, scoring

ABC = {"categories": ["a", "b", "c"]}
GOOD = {"point": 1}


def distribution(family, **parameters):
    return {"distribution": {"family": family, **parameters}}


def interval(lower, upper, level):
    return {"interval": {"lower": lower, "upper": upper, "level": level}}


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-12)


def body_of(reply, status=200):
    assert reply.status_code == status, reply.text
    return json.loads(reply.text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def assert_refused(reply, location, cause):
    first = body_of(reply, 422)["errors"][0]
    assert reply.headers["content-type"] == "application/problem+json"
    assert first["location"].startswith(location), first
    assert cause in first["message"], first


@pytest.fixture
def post(client):
    def post(rule, forecasts, outcomes, params=None, **options):
        body = {"forecasts": forecasts, "outcomes": outcomes, "rules": [rule], **options}
        return client.post("/v1/score", json=body, params=params)

    return post


@pytest.fixture
def scores(post):
    return lambda rule, *pairs, **options: body_of(post(rule, *pairs, **options))["scores"][rule]


def test_the_cases_that_other_tools_got_wrong(client, shared, subtests):
    cases = json.loads((shared / "cases.json").read_text(encoding="utf-8"))
    cases = [case for case in cases if "story" not in case["request"]]
    assert cases
    for case in cases:
        with subtests.test(case["id"]):
            expect = case["expect"]
            reply = body_of(
                client.post("/v1/score", json=case["request"]), expect.get("status", 200)
            )
            if "mentions" in expect:
                assert expect["mentions"] in reply["errors"][0]["message"]
            for rule, expected in expect.get("scores", {}).items():
                actual = reply["scores"][rule]
                assert actual == [each if each == "Infinity" else close(each) for each in expected]


@pytest.mark.parametrize(("outcome", "brier"), [(1, 0.04), (True, 0.04), (0, 0.64), (False, 0.64)])
@pytest.mark.parametrize("size", [1, 3])
def test_an_outcome_means_the_same_in_a_batch_of_one_class(scores, outcome, brier, size):
    assert scores("brier", [{"probability": 0.8}] * size, [outcome] * size) == close([brier] * size)


def test_categories_do_not_depend_on_the_outcomes(scores):
    forecasts = [{"probabilities": {"a": 0.25, "b": 0.75}}, {"probabilities": {"c": 1}}]
    assert scores("brier", forecasts, ["b", "b"]) == close([0.125, 2])


def test_nothing_is_clipped(post, scores):
    assert scores("log", [{"probability": 5e-324}], [1]) == close([1074 * log(2)])
    assert scores("log", [{"probability": 1 - 2**-53}], [0]) == close([53 * log(2)])
    certain = [{"probabilities": {"a": 1}}, {"answer": "a", "confidence": 1}]
    reply = body_of(post("log", certain, ["b", "c"], **ABC))
    assert (reply["scores"]["log"], reply["mean"]["log"]) == (["Infinity"] * 2, "Infinity")
    assert scores("log", certain, ["b", "a"], params={"infinity": "null"}, **ABC) == [None, 0]


def test_a_floor_is_applied_and_echoed(post):
    reply = body_of(post("log", [{"probability": 0}, {"probability": 0.5}], [1, 1], floor=1e-3))
    assert reply["scores"]["log"] == close([log(1000), log(2)])
    assert (reply["mean"]["log"], reply["floor"]) == (close(log(2000) / 2), 1e-3)


def test_infinities_of_both_signs_give_no_nan(post):
    reply = body_of(post("log", [distribution("gamma", shape=0.5, rate=1)] * 2, [0, -1]))
    assert (reply["scores"]["log"], reply["mean"]["log"]) == (["-Infinity", "Infinity"], "Infinity")


@pytest.mark.parametrize("categories", list(permutations(["10", "2", "x"])))
def test_rps_follows_the_declared_order_alone(scores, categories):
    chances = zip(categories, [0.2, 0.5, 0.3], strict=True)
    forecasts = [{"probabilities": dict(keys)} for keys in permutations(chances)]
    ranked = scores("rps", forecasts, [categories[0]] * 6, categories=categories, ordered=True)
    assert ranked == close([0.73] * 6)


@pytest.mark.parametrize(
    ("size", "each"), [(3, 0.33), (10, 0.1), (2, 0.5075), (2, 0.4925), (7, 1 / 7)]
)
def test_probabilities_that_nearly_sum_to_one_are_rescaled(scores, size, each):
    forecast = {"probabilities": {f"c{k}": each for k in range(size)}}
    assert scores("log", [forecast], ["c1"]) == close([log(size)])


def test_an_answer_shares_the_rest_evenly(scores):
    answers = [{"answer": "a", "confidence": 0.6}] * 2
    assert scores("log", answers, ["a", "c"], **ABC) == close([-log(0.6), -log(0.2)])


def test_levels_made_by_arithmetic_match(scores):
    made = np.arange(0.05, 1, 0.05).tolist()
    typed = [step / 20 for step in range(1, 20)]
    assert made != typed
    for own, asked in [(made, typed), (typed, made)]:
        forecast = {"quantiles": {repr(level): k for k, level in reversed(list(enumerate(own)))}}
        # The 70% interval runs from the third quantile to the seventeenth.
        assert scores("interval", [forecast], [9], levels=asked, interval_level=0.1 * 7) == [14]


@pytest.mark.parametrize("level", [0.01, 0.5, 0.1 * 7, 1 / 3, 2 / 3, erf(1 / sqrt(2)), 0.123456789])
def test_an_interval_at_any_level_pairs_its_own_ends(scores, level):
    expected = pytest.approx([4, 4 + 2 / (1 - level)], rel=1e-8)
    assert scores("interval", [interval(2, 6, level)] * 2, [3, 7]) == expected
    assert scores("interval", [interval(2, 6, level)] * 2, [3, 7], interval_level=level) == expected


def test_quantiles_may_tie_or_fall_by_rounding(scores):
    forecasts = [{"quantiles": {"0.25": top, "0.75": 0.3}} for top in (0.3, 0.1 + 0.2)]
    assert scores("wis", forecasts, [1.3, 1.3]) == close([1, 1])


def test_each_forecast_keeps_its_own_levels_and_needs_no_median(scores):
    forecasts = [
        {"quantiles": {"0.9": 9, "0.1": 1, "0.5": 4, "0.25": 2, "0.75": 7}},
        {"quantiles": {"0.9": 9}},
        interval(2, 7, 0.5),
        {"quantiles": {"0.5": 4}},
    ]
    assert scores("wis", forecasts, [11] * 4) == close([4.62, 3.6, 5.25, 7])


def test_wis_is_the_weighted_sum_of_interval_scores(scores):
    alpha, rng = np.array([0.02, 0.2, 0.5]), np.random.default_rng(4)
    q, y = np.sort(rng.normal(-50, 10, (30, 7))), rng.normal(-50, 20, (30, 1))
    lower, upper = q[:, :3], q[:, :3:-1]
    winkler = upper - lower + 2 / alpha * (np.maximum(lower - y, 0) + np.maximum(y - upper, 0))
    expected = (np.abs(y[:, 0] - q[:, 3]) / 2 + winkler @ alpha / 2) / 3.5
    levels = [0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99]
    forecasts = [{"quantiles": dict(zip(levels, row, strict=True))} for row in q.tolist()]
    assert scores("wis", forecasts, y[:, 0].tolist()) == close(expected.tolist())


def test_every_numeric_form_meets_at_the_given_levels(scores):
    forecasts = [
        {"quantiles": {"0.01": -99, "0.25": 2, "0.75": 6}},
        interval(2, 6, 0.5),
        {"samples": [50, 6, 3, 2]},
        distribution("uniform", lower=0, upper=8),
        {"point": 6},
    ]
    assert scores("wis", forecasts, [7] * 5, levels=[0.25, 0.75]) == close([2, 2, 2, 2, 1])


def test_intervals_by_hand(scores):
    forecasts = [interval(39, 45, 0.9), interval(0, 100, 0.9), interval(42, 42, 0.9)]
    assert scores("interval", forecasts, [42] * 3) == close([6, 100, 0])


@pytest.mark.parametrize("mean", [1e12, 1e30, 1e100])
def test_a_large_mean_is_an_ordinary_number(scores, mean):
    forecasts = [
        distribution("poisson", mean=mean),
        distribution("negative_binomial", mean=mean / 2, size=mean / 2),
        distribution("gamma", shape=mean, rate=1),
    ]
    # All three are normal to eleven digits, with the variance `mean`.
    outcomes = [mean, mean / 2, mean]
    assert scores("crps", forecasts, outcomes) == close([sqrt(mean / pi) * (sqrt(2) - 1)] * 3)
    assert scores("log", forecasts, outcomes) == close([log(2 * pi * mean) / 2] * 3)


@pytest.mark.parametrize(
    ("forecast", "edge", "step"),
    [
        (distribution("uniform", lower=2, upper=5), 2, -7),
        (distribution("uniform", lower=2, upper=5), 5, 7),
        (distribution("beta", a=0.5, b=3), 0, -7),
        (distribution("beta", a=2, b=3), 1, 7),
        (distribution("exponential", rate=2), 0, -7),
        (distribution("gamma", shape=0.5, rate=2), 0, -7),
        (distribution("lognormal", meanlog=1, sdlog=2), 0, -7),
        (distribution("poisson", mean=3), 0, -7),
        (distribution("negative_binomial", mean=3, size=2), 0, -7.5),
    ],
)
def test_leaving_the_support_costs_the_distance(scores, forecast, edge, step):
    at_edge, beyond = scores("crps", [forecast] * 2, [edge, edge + step])
    assert beyond - at_edge == close(abs(step))
    assert scores("log", [forecast], [edge + step]) == ["Infinity"]


def test_a_fractional_outcome_of_a_count(scores):
    # From 0 to 1 the score changes at the rate 2F(0) − 1.
    whole, half = scores("crps", [distribution("poisson", mean=1)] * 2, [0, 0.5])
    assert half - whole == close(exp(-1) - 0.5)
    assert scores("log", [distribution("poisson", mean=1)], [0.5]) == ["Infinity"]


@pytest.mark.parametrize("offset", [0, -(10**15)])
def test_both_sample_estimators_at_any_size(scores, offset):
    rng = np.random.default_rng(5)
    ensembles = [rng.integers(10, size=size) for size in (2, 9, 3, 40, 9)]
    forecasts = [{"samples": (x + offset).tolist()} for x in ensembles]
    for rule, fewer in [("crps", 0), ("crps_fair", 1)]:
        expected = [
            np.abs(x - 4).mean() - np.abs(x - x[:, None]).sum() / (2 * len(x) * (len(x) - fewer))
            for x in ensembles
        ]
        assert scores(rule, forecasts, [4 + offset] * 5) == close(expected)


@pytest.mark.parametrize(
    ("forecast", "cause"),
    [
        ({"quantiles": {"0.25": 11, "0.5": 14, "0.75": 13}}, "cross"),
        ({"quantiles": {"0.75": -2e-20, "0.25": -1e-20}}, "cross"),
        ({"quantiles": {"0.5": 1, "0.50": 2}}, "repeated"),
        ({"quantiles": {"0.3": 1, "0.30000000000000004": 1}}, "repeated"),
        ({"quantiles": {"50": 1}}, "between 0 and 1"),
        ({"quantiles": {"0": 1, "0.5": 2}}, "between 0 and 1"),
        ({"quantiles": {"1": 1}}, "between 0 and 1"),
        ({"quantiles": {"median": 1}}, "level"),
        ({"quantiles": {"nan": 1}}, "finite"),
        ({"quantiles": {"1e305": 1}}, ""),
        ({"quantiles": {}}, "at least 1"),
        (interval(6, 2, 0.9), "lower"),
        (interval(2, 6, 90), "level"),
        (interval(2, 6, 1), "level"),
        (interval(2, 6, 0), "level"),
        (interval(2, 6, -0.5), "level"),
        ({"samples": []}, "at least 1"),
        ({"samples": [1, "2"]}, "number"),
        ({"point": 1e101}, "1e100"),
        ({"point": 1, "samples": [1]}, "exactly one"),
        ({}, "exactly one"),
        ({"piont": 1}, "unknown field"),
        (distribution("normal", mean=0, sd=-1), "sd"),
        (distribution("logistic", location=0, scale=0), "scale"),
        (distribution("negative_binomial", mean=1, size=-1), "size"),
        (distribution("uniform", lower=1, upper=1), "below"),
        (distribution("gamma", shape=1, scale=1), "shape, rate"),
        (distribution("cauchy", location=0, scale=1), "student_t"),
        ({"probability": 70}, "percent"),
        ({"probability": -0.1}, "from 0 to 1"),
        ({"probability": "0.7"}, "number"),
        ({"probability": True}, "number"),
        ({"probabilities": {"a": 0.5, "b": 0.48}}, "sum to 0.98"),
        ({"probabilities": {"a": 0.5, "b": 0.52}}, "sum to 1.02"),
        ({"probabilities": {"a": 1.5, "b": -0.5}}, "from 0 to 1"),
        ({"probabilities": {"a": 0.5, "z": 0.5}}, "unknown category 'z'"),
        ({"answer": "z", "confidence": 0.5}, "unknown category 'z'"),
        ({"answer": "a", "confidence": 1.5}, "confidence"),
        ({"answer": "a"}, "confidence"),
    ],
)
def test_a_bad_forecast_is_refused_by_name(post, forecast, cause):
    assert_refused(post("crps", [GOOD, forecast], [1, 1], **ABC), "/forecasts/1", cause)


@pytest.mark.parametrize(
    ("forecast", "outcome"),
    [
        ({"probability": 0.5}, 2),
        ({"probability": 0.5}, 0.5),
        ({"probability": 0.5}, "a"),
        ({"probabilities": {"a": 1}}, "z"),
        ({"probabilities": {"a": 1}}, 0),
        (GOOD, "1"),
        (GOOD, True),
        (GOOD, None),
        (GOOD, 1e101),
    ],
)
def test_an_outcome_must_fit_its_forecast(post, forecast, outcome):
    assert_refused(post("crps", [GOOD, forecast], [1, outcome], **ABC), "/outcomes/1", "")


@pytest.mark.parametrize(
    ("rule", "forecast", "outcome", "cause"),
    [
        ("brier", GOOD, 1, "binary or categorical"),
        ("log", {"samples": [1, 2]}, 1, "distribution"),
        ("rps", {"probabilities": {"a": 1}}, "a", "ordered"),
        ("crps", {"probability": 0.5}, 1, "samples"),
        ("crps", {"quantiles": {"0.5": 1}}, 1, "samples"),
        ("crps", distribution("student_t", df=1, location=0, scale=1), 1, "mean"),
        ("squared_error", distribution("student_t", df=0.5, location=0, scale=1), 1, "mean"),
        ("dss", distribution("student_t", df=2, location=0, scale=1), 1, "variance"),
        ("dss", {"samples": [3, 3]}, 1, "variance"),
        ("crps_fair", {"samples": [1]}, 1, "two samples"),
        ("crps_fair", GOOD, 1, "two samples"),
        ("wis", {"samples": [1, 2]}, 1, "levels"),
        ("interval", {"quantiles": {"0.1": 1, "0.8": 2}}, 1, "interval"),
        ("absolute_error", interval(1, 2, 0.9), 1, "0.5"),
    ],
)
def test_a_score_that_does_not_exist_is_refused(post, rule, forecast, outcome, cause):
    assert_refused(post(rule, [forecast], [outcome], **ABC), "/forecasts/0", cause)


@pytest.mark.parametrize(
    ("change", "location", "cause"),
    [
        ({"rules": ["overall"]}, "/rules/0", "board"),
        ({"rules": ["wis", "wsi"]}, "/rules/1", "pinball"),
        ({"rules": []}, "/rules", "at least 1"),
        ({"outcomes": [1, 2]}, "", "1 forecasts and 2 outcomes"),
        ({"forecasts": [], "outcomes": []}, "/forecasts", "at least 1"),
        ({"levels": [0.05, 0.5]}, "/forecasts/0", "0.05, 0.5"),
        ({"levels": [5, 95]}, "/levels", ""),
        ({"levels": [0.05, 0.05]}, "/levels", ""),
        ({"rules": ["interval"], "interval_level": 90}, "/interval_level", "less than 1"),
        ({"rules": ["interval"], "interval_level": 0.1}, "/forecasts/0", "interval"),
        ({"rules": ["interval"], "forecasts": [GOOD], "interval_level": 1 - 1e-12}, "/", "level"),
        ({"floor": 0}, "/floor", "greater than 0"),
        ({"floor": 0.1}, "/floor", "only under the rule log"),
        ({"interval_level": 0.9}, "/interval_level", "only under the rule interval"),
        ({"categories": ["a", "a"]}, "/categories", ""),
        ({"ordered": True}, "", "categories"),
        ({"level": 0.9}, "/level", "unknown field"),
    ],
)
def test_a_bad_request_is_refused(client, change, location, cause):
    body = {"forecasts": [interval(1, 2, 0.9)], "outcomes": [1], "rules": ["wis"]} | change
    assert_refused(client.post("/v1/score", json=body), location, cause)


@pytest.mark.parametrize(
    "forecast",
    ['{"point": NaN}', '{"point": 1e999}', '{"quantiles": {"0.5": 1, "0.5": 2}}'],
)
def test_what_a_json_parser_would_let_through_is_refused(client, forecast):
    text = f'{{"forecasts": [{forecast}], "outcomes": [1], "rules": ["absolute_error"]}}'
    body_of(
        client.post("/v1/score", content=text, headers={"content-type": "application/json"}), 422
    )


def test_few_bytes_may_not_expand_past_the_limit(post):
    levels = [step / 1000 for step in range(1, 1000)]
    assert_refused(post("wis", [GOOD] * 1002, [1] * 1002, levels=levels), "", "1,000,000")


def test_the_list_of_rules(client):
    rules = {rule["name"]: rule for rule in body_of(client.get("/v1/rules"))["items"]}
    assert list(rules) == list(RULES)
    assert all(rule["formula"] and rule["range"] and rule["forms"] for rule in rules.values())
    unranked = {name for name, rule in rules.items() if not rule["rankable"]}
    assert unranked == {"crps_fair", "dss", "zero_one"}
    assert all(rules[name]["note"] for name in unranked)
    weak = {name for name, rule in rules.items() if not rule["strictly_proper"]}
    assert weak == unranked | {"absolute_error", "squared_error"}


def incentive(client, rule, belief):
    return client.post("/v1/incentive", json={"rule": rule, "belief": belief})


@pytest.mark.parametrize("rule", ["brier", "log", "spherical"])
@pytest.mark.parametrize("belief", [0, 1e-9, 0.1 + 0.2, 1 / 3, 0.5, 0.7000001, 1])
def test_honesty_is_the_best_report(client, rule, belief):
    reply = body_of(incentive(client, rule, belief))
    assert (reply["best_report"], reply["strictly_proper"]) == (belief, True)


def test_the_expected_losses(client):
    for each in body_of(incentive(client, "brier", 0.7))["expected"]:
        assert each["loss"] == close(0.21 + (each["report"] - 0.7) ** 2)
    certain = body_of(incentive(client, "log", 1))["expected"]
    assert certain[0] == {"report": 0, "loss": "Infinity"}
    assert certain[-1] == {"report": 1, "loss": 0}


@pytest.mark.parametrize("belief", [0, 0.5, 0.7])
def test_accuracy_has_no_one_best_report(client, belief):
    reply = body_of(incentive(client, "zero_one", belief))
    assert (reply["best_report"], reply["strictly_proper"]) == (None, False)


@pytest.mark.parametrize(
    ("rule", "belief", "location"),
    [
        ("crps", 0.5, "/rule"),
        ("rps", 0.5, "/rule"),
        ("brier", 70, "/belief"),
        ("brier", "0.7", "/belief"),
    ],
)
def test_a_bad_incentive_is_refused(client, rule, belief, location):
    assert_refused(incentive(client, rule, belief), location, "")


def test_the_incentive_comes_as_csv(client):
    reply = client.post("/v1/incentive?format=csv", json={"rule": "brier", "belief": 0.5})
    assert reply.text.splitlines()[:2] == ["report,loss", "0.0,0.5"]


def evenly(count):
    return [step / (count + 1) for step in range(1, count + 1)]


def repeated(forecast, count, **options):
    return {"forecasts": [forecast] * count, "outcomes": [1] * count, **options}


@pytest.fixture
def searched(monkeypatch):
    """The number of quantiles in each search for those of a count."""
    sizes, search = [], counts.first_reaching

    def counted(*arguments, **options):
        found = search(*arguments, **options)
        sizes.append(found.size)
        return found

    monkeypatch.setattr(counts, "first_reaching", counted)
    return sizes


@pytest.mark.parametrize(
    ("forecast", "count", "cause"),
    [
        (distribution("beta", a=1e-9, b=1e30), 126, "beta quantile counts as 8"),
        (distribution("gamma", shape=4e5, rate=1), 126, "gamma quantile counts as 8"),
        (distribution("poisson", mean=9e4), 126, "poisson quantile counts as 8"),
        (distribution("negative_binomial", mean=35, size=0.4), 126, "makes 1,008,000"),
        (distribution("student_t", df=0.1, location=0, scale=1), 251, "makes 1,004,000"),
    ],
)
def test_too_many_costly_quantiles_are_refused(client, forecast, count, cause):
    body = repeated(forecast, count, levels=evenly(1000))
    assert_refused(client.post("/v1/score", json={**body, "rules": ["wis"]}), "/forecasts", cause)
    assert_refused(client.post("/v1/diagnostics", json=body), "/forecasts", cause)


@pytest.mark.parametrize("rule", ["wis", "absolute_error"])
def test_diagnostics_count_the_levels_that_another_forecast_brings(searched, rule):
    body = repeated(distribution("poisson", mean=3), 127, rule=rule)
    body["forecasts"][0] = {"quantiles": {str(level): 1 for level in [*evenly(999), 1e-4]}}
    with pytest.raises(Invalid, match="BASERATE_MAX_ANONYMOUS_NUMBERS"):
        reports.diagnose(DiagnosticsRequest(**body), bins=10, anonymous=True)
    assert not searched


def test_diagnostics_count_their_default_levels(client):
    reply = client.post("/v1/diagnostics", json=repeated(distribution("beta", a=2, b=3), 6579))
    assert_refused(reply, "/forecasts", "read at 19 levels")


@pytest.mark.parametrize(
    ("count", "levels", "rule", "anonymous"),
    [
        (5000, 23, "wis", True),
        (125, 1000, "wis", True),
        (126, 1000, "wis", False),
        (1000, 1000, "squared_error", True),
    ],
)
def test_costly_distributions_within_their_limit_are_scored(count, levels, rule, anonymous):
    tau = np.round(evenly(levels), 9)
    body = repeated(distribution("poisson", mean=3), count, levels=tau.tolist(), rules=[rule])
    error = stats.poisson(3).ppf(tau) - 1
    expected = 2 * np.mean(((error >= 0) - tau) * error) if rule == "wis" else 4
    assert scoring.score(ScoreRequest(**body), anonymous=anonymous).mean[rule] == close(expected)


def test_shared_quantiles_stay_with_their_forecasts_across_threads():
    means, tau = np.arange(1, 4001) / 7, np.arange(1, 20) / 20
    forecasts = [distribution("gamma", shape=2, rate=2 / mean) for mean in means.tolist()]
    forecasts[::3] = [GOOD] * len(forecasts[::3])
    q = stats.gamma(2).ppf(tau) * means[:, None] / 2
    q[::3] = 1
    request = ScoreRequest(
        forecasts=forecasts, outcomes=[1] * 4000, levels=tau.tolist(), rules=["pinball", "wis"]
    )
    expected = (((q >= 1) - tau) * (q - 1)).mean(axis=1)
    assert scoring.score(request, anonymous=True).scores["pinball"] == close(expected)


def test_rules_and_diagnostics_share_the_quantiles_of_mixed_forecasts(searched):
    forecasts, peers = zip(
        (distribution("poisson", mean=30), stats.poisson(30)),
        (distribution("gamma", shape=3, rate=2), stats.gamma(3, scale=0.5)),
        (distribution("normal", mean=1, sd=2), stats.norm(1, 2)),
        (distribution("poisson", mean=4), stats.poisson(4)),
        (distribution("beta", a=2, b=5), stats.beta(2, 5)),
        strict=True,
    )
    tau, y = np.array([0.1, 0.5, 0.9]), np.array([28, 1.2, 0.5, 3, 0.3])
    q = np.array([peer.ppf(tau) for peer in peers])
    pinball = (((q >= y[:, None]) - tau) * (q - y[:, None])).mean(axis=1)
    body = {"forecasts": list(forecasts), "outcomes": y.tolist(), "levels": tau.tolist()}

    request = ScoreRequest(**body, rules=["pinball", "wis", "interval"])
    found = scoring.score(request, anonymous=True).scores
    assert found["pinball"] == close(pinball)
    assert found["wis"] == close(2 * pinball)
    assert found["interval"] == close(q[:, 2] - q[:, 0])
    assert searched == [6]

    report = reports.diagnose(DiagnosticsRequest(**body), bins=10, anonymous=True)
    assert report.corp.score == close(2 * pinball.mean())
    assert searched == [6, 6]


def test_diagnostics_count_points_that_are_read_at_another_forecasts_levels(client):
    body = repeated(GOOD, 2000, rule="absolute_error")
    body["forecasts"][0] = {"quantiles": {str(level): 1 for level in evenly(999)}}
    assert_refused(client.post("/v1/diagnostics", json=body), "/forecasts", "at 1,000 levels")
