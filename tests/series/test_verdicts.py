"""Verdicts and the monitor on series, against plain calculations."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.fft import dct
from scipy.stats import t as student

import baserate
from baserate.evaluation.reports import noise
from baserate.evaluation.reports.alarm import alarm_since
from tests.evaluation.reports.records import quantiles

PAST = 12


def day(number):
    return date(2024, 1, 1) + timedelta(days=number)


class Backtest:
    """Models `a` and `b` on random walks. `gaps` is a's MASE less b's, by series and origin."""

    def __init__(self, series, origins, horizons, *, apart=1, shock=0.0, worse=0.0, seed=0):
        random = np.random.default_rng(seed)
        y = 100 + random.standard_normal((series, PAST + origins * apart + horizons)).cumsum(axis=1)
        shocks, rows = shock * random.random(origins), []
        self.gaps = np.zeros((series, origins))
        for s, o, h in np.ndindex(series, origins, horizons):
            origin = PAST + o * apart
            time = origin + h + 1
            a, b = random.random() + shocks[o] + worse, random.random()
            rows.append((f"s{s}", day(time), day(origin), *(y[s, time] + [0, a, -b])))
            self.gaps[s, o] += (a - b) / np.abs(np.diff(y[s, : origin + 1])).mean() / horizons
        past = [(f"s{s}", day(time), y[s, time]) for s, time in np.ndindex(series, PAST + 1)]
        self.frame = pl.DataFrame(rows, ["unique_id", "ds", "cutoff", "y", "a", "b"], orient="row")
        self.past = pl.DataFrame(past, ["unique_id", "ds", "y"], orient="row")

    def compare(self, **keywords):
        return baserate.compare(self.frame, "a", "b", observations=self.past, **keywords)

    def board(self):
        return baserate.score(self.frame, observations=self.past, reference="b")


def clustered_variance(gaps):
    return gaps.mean(axis=1).var(ddof=1) / len(gaps)


def shock_ratio(gaps, *, overlapping):
    gaps = np.diff(gaps) if overlapping else gaps
    mean = gaps.mean(axis=0)
    between = np.mean(mean**2) if overlapping else mean.var(ddof=1)
    return between / (np.mean((gaps - mean) ** 2) / (len(gaps) - 1))


def cosine_variance(gaps, terms):
    return np.mean(dct(gaps.mean(axis=0), norm="ortho")[1 : terms + 1] ** 2) / gaps.shape[1]


def check(found, gaps, variance, freedom):
    assert found.difference == pytest.approx(gaps.mean())
    assert found.se == pytest.approx(np.sqrt(variance))
    # The interval and the p-value agree only at the right degrees of freedom.
    t = abs(found.difference) * student.ppf(0.975, freedom) / (found.high - found.difference)
    assert found.p_value == pytest.approx(2 * student.sf(t, freedom), rel=1e-6, abs=0)


def for_these_dates(result):
    return any("these dates only" in note for note in result.notes)


@pytest.mark.parametrize("apart", [1, 3], ids=["overlapping", "apart"])
@pytest.mark.parametrize("shocked", [False, True])
def test_ten_series_or_more_are_the_observations(apart, shocked):
    tests = (Backtest(12, 6, 3, apart=apart, shock=shocked, seed=seed) for seed in range(20))
    test, ratio = next(
        (each, ratio)
        for each in tests
        if ((ratio := shock_ratio(each.gaps, overlapping=apart == 1)) > 1) == shocked
    )
    variance = clustered_variance(test.gaps) * max(ratio, 1)
    check(test.compare(), test.gaps, variance, 5 if shocked else 11)
    assert test.board()["a"]["difference_se"] == pytest.approx(np.sqrt(variance))


# The terms are 30 / (2 × 5) = 3, then 0.4 × 64^(2/3) = 6.4, then 12 / (2 × 4) = 1.5.
@pytest.mark.parametrize(
    ("shape", "terms"), [((1, 30, 5), 3), ((3, 64, 2), 6), ((9, 12, 4), 1)], ids=str
)
def test_fewer_series_are_judged_over_their_origins(shape, terms):
    test = Backtest(*shape)
    found = test.compare()
    check(found, test.gaps, cosine_variance(test.gaps, terms), terms)
    assert found.observations == shape[1]


@pytest.mark.parametrize("jitter", [0, 1e-3])
def test_copies_of_a_series_tell_no_more_than_it_does(jitter):
    test = Backtest(1, 30, 5)
    names = pl.DataFrame({"unique_id": [f"copy-{at}" for at in range(20)]})
    test.frame, test.past = (
        names.join(each.drop("unique_id"), how="cross") for each in (test.frame, test.past)
    )
    jitters = np.random.default_rng(0).normal(0, jitter, len(test.frame))
    test.frame = test.frame.with_columns(pl.col("a") + jitters)
    found = test.compare()
    assert found.se == pytest.approx(np.sqrt(cosine_variance(test.gaps, 3)), rel=1e-9 + 10 * jitter)
    assert found.observations == 30


@pytest.mark.parametrize(("origins", "brief"), [(1, True), (3, True), (4, False)])
def test_under_four_origins_a_verdict_holds_for_these_dates_only(origins, brief):
    test = Backtest(200, origins, 1, worse=1)
    found, board = test.compare(), test.board()
    assert (found.verdict, board["a"]["verdict"]) == ("b", "worse")
    assert for_these_dates(found) == for_these_dates(board) == brief
    if brief:
        assert not found.proven and not board["a"]["proven"]
        assert found.se == pytest.approx(np.sqrt(clustered_variance(test.gaps)))


def test_a_dozen_long_series_can_prove_a_lead():
    assert Backtest(12, 60, 1, worse=0.5).compare().proven


def test_one_origin_for_each_series_is_brief_on_different_dates_too():
    test = Backtest(20, 1, 2)
    later = pl.duration(days=pl.col("unique_id").str.slice(1).cast(int))
    test.frame = test.frame.with_columns(pl.col("ds", "cutoff") + later)
    test.past = test.past.with_columns(pl.col("ds") + later)
    found = test.compare()
    check(found, test.gaps, clustered_variance(test.gaps), 19)
    assert for_these_dates(found)


@pytest.mark.parametrize(
    ("series", "origins", "too_few"), [(9, 9, True), (10, 1, False), (1, 10, False), (1, 9, True)]
)
def test_a_verdict_needs_ten_series_or_ten_origins(series, origins, too_few):
    test = Backtest(series, origins, 4)
    row = test.board()["a"]
    assert (test.compare().verdict == "too_few") == (row["verdict"] == "too_few") == too_few
    assert (row["rank_low"] is None) == too_few


def test_a_cluster_of_whole_series_is_one_observation():
    test = Backtest(24, 2, 3)
    number = pl.col("unique_id").str.slice(1).cast(int)
    test.frame = test.frame.with_columns(shop=pl.format("shop-{}", number // 2))
    found = test.compare(cluster="shop")
    check(found, test.gaps, clustered_variance(test.gaps.reshape(12, 4)), 11)
    assert found.observations == 12

    test.frame = test.frame.with_columns(shop=pl.format("shop-{}", number // 3))
    assert test.compare(cluster="shop").verdict == "too_few"


def test_a_stretch_of_a_series_is_redrawn_as_one_outcome():
    record = quantiles(np.tile([0.0, 1, 2], (12, 1)), np.arange(12.0), (0.1, 0.5, 0.9))
    stretch = np.arange(12) // 3
    record = replace(record, cluster=stretch // 2, stretch=stretch)
    for dependence, distinct in (0, 4), (1, 2):
        for u in noise.uniforms(record, dependence, 5):
            assert len(set(u)) == distinct and not np.ptp(u.reshape(4, 3), axis=1).any()


def test_the_monitor_gives_each_days_scores():
    """Every step is 2 in one series and 10 in the other, so those are the scales."""
    past = pl.DataFrame(
        [
            (name, day(at), size * (at + 1.0))
            for name, size in (("s", 2), ("t", 10))
            for at in range(7)
        ],
        ["unique_id", "ds", "y"],
        orient="row",
    )
    frame = pl.DataFrame(
        [
            ("s", day(7), day(6), 16.0, 17.0, 15.0, 19.0),
            ("t", day(7), day(6), 80.0, 60.0, 50.0, 70.0),
            ("s", day(8), day(7), 18.0, 18.0, 17.0, 19.0),
            ("t", day(8), day(7), 90.0, 95.0, 85.0, 99.0),
        ],
        ["unique_id", "ds", "cutoff", "y", "a", "a-lo-80", "a-hi-80"],
        orient="row",
    )
    found = baserate.monitor(frame, observations=past, rule="absolute_error")
    points = [(p.time.date(), p.n, p.score, p.reference_score, p.coverage) for p in found.points]
    assert points == [
        (day(7), 2, pytest.approx((1 / 2 + 20 / 10) / 2), pytest.approx(1), 0.5),
        (day(8), 2, pytest.approx((0 / 2 + 5 / 10) / 2), pytest.approx(1), 1),
    ]
    assert (found.level, found.alarm) == (0.8, None)


def test_an_alarm_dates_from_the_first_bad_period():
    assert alarm_since(np.zeros(200)) is None
    assert alarm_since(np.append(np.zeros(90), np.ones(10))) == 90
    assert alarm_since(np.append(np.ones(90), np.zeros(10))) is None


@pytest.mark.parametrize("gap", [0.1, 0.3, 0.7, 1.1])
def test_a_constant_gap_is_no_common_shock(gap):
    test = Backtest(12, 5, 1)
    test.frame = test.frame.with_columns(y=0.0, a=gap, b=0.0)
    found = test.compare(scaled=False)
    assert (found.se, found.observations, found.verdict) == (0, 12, "b")
