"""Seeded seasons in which each way of gaming a board meets a twin that is honest.

Where a trick pays under another setting, the test shows that too: the simulation can tell.
"""

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtr, ndtri, softmax

from baserate.errors import Conflict
from benchmarks.contests import LEVELS, Contest, imported, only, rows_of

HOUR = 3_600_000_000
DAY = 24 * HOUR
FORMS = ["probability", "probabilities", "quantiles", "samples", "point"]


def scores(rows):
    return {name: row["score"] for name, row in rows.items()}


def contest(form, events, seed):
    """Return an honest forecaster and its twins. Some events are harder than others."""
    random = np.random.default_rng(seed)
    known, spread = random.standard_normal((events, 1)), random.uniform(0.2, 1.5, (events, 1))
    luck = random.standard_normal((events, 1))
    numeric = {"quantiles": ndtri(LEVELS), "samples": ndtri(np.arange(0.05, 1, 0.1)), "point": 0}
    if form in numeric:
        y, hard = 2 * known + spread * luck, spread > 0.85

        def report(loudness):
            return 2 * loudness * known + spread / loudness * numeric[form]
    elif form == "probability":
        y, hard = luck < 1.5 * known, np.abs(known) < 0.67

        def report(loudness):
            return ndtr(1.5 * loudness * known)
    else:

        def report(loudness):
            return softmax(2 * loudness * known * [-1, 0, 1], axis=1)

        y = (report(1).cumsum(axis=1)[:, :-1] < ndtr(luck)).sum(axis=1)
        hard = np.abs(known) < 0.67
    twins = {
        "picky": only(report(1), ~hard.ravel()),
        "absent": only(report(1), -1),
        "bold": report(3),
        "hedger": report(0.3),
    }
    return Contest(form, y.ravel(), {"honest": report(1)} | twins)


@pytest.mark.parametrize("times", ["untimed", "dated", "live", "at once"])
@pytest.mark.parametrize("form", FORMS)
def test_skipping_exaggerating_and_hedging_lose(form, times, demo_server):
    events = {"live": 250, "at once": 600}.get(times, 4000)
    found = contest(form, events, seed=0).rows(times, demo_server)
    assert [name for name, row in found.items() if row["rank"] == 1] == ["honest"]


@pytest.mark.parametrize("form", FORMS)
def test_they_lose_over_time_too_and_so_does_coming_late(form):
    table, options = contest(form, 4000, seed=1).table("dated")
    opens = pl.col("closes_at") - pl.duration(hours=10)
    table = table.with_columns(opens_at=opens, made_at=opens)
    late = table.filter(entrant="honest").with_columns(
        entrant=pl.lit("late"), made_at=opens + pl.duration(hours=5)
    )
    snapshot = imported(pl.concat([table, late]), options, "time_averaged")
    assert [name for name, row in rows_of(snapshot).items() if row["rank"] == 1] == ["honest"]


@pytest.mark.parametrize("form", FORMS)
def test_skipping_hard_events_does_pay_under_a_plain_mean(form):
    found = scores(contest(form, 4000, seed=0).rows(ranking="answered"))
    assert found["picky"] < found["honest"]


@pytest.mark.parametrize("rule", [None, "log"])
def test_what_a_hedge_costs(rule):
    random = np.random.default_rng(0)
    chance = random.beta(1, 2, 10_000)
    reports = {"honest": chance, "certain": chance.round(), "hedger": (chance + 1 / 3) / 2}
    found = scores(Contest("probability", random.random(10_000) < chance, reports).rows(rule=rule))
    assert found["honest"] < min(found["certain"], found["hedger"])
    # A hedge costs (report − chance)², whose mean is a quarter of the chances' variance of 1/18.
    assert rule or found["hedger"] - found["honest"] == pytest.approx(1 / 72, abs=0.004)


@pytest.mark.parametrize("seed", range(3))
def test_holding_99_percent_until_the_last_hour_loses(seed):
    """Each event asks whether something happens within ten days, and resolves when it does."""
    random, close = np.random.default_rng(seed), 10 * DAY
    mean_wait = random.uniform(5, 30, 2000) * DAY
    happens = random.exponential(mean_wait).astype(np.int64) + 1
    events = pl.DataFrame(
        {
            "event": np.arange(len(happens)),
            "outcome": happens < close,
            "resolved_at": np.minimum(happens, close),
        }
    ).with_columns(opens_at=0, closes_at=close)

    def says(name, at, probability=None):
        belief = -np.expm1(-(close - at) / mean_wait)
        report = belief if probability is None else np.full(len(belief), probability)
        made_at = pl.lit(at, pl.Int64)
        table = events.with_columns(entrant=pl.lit(name), made_at=made_at, probability=report)
        return table.filter(pl.col("made_at") < pl.col("resolved_at"))

    honest = [says("honest", at) for at in [*range(0, close, DAY), close - HOUR]]
    table = pl.concat([*honest, says("holder", 0, 0.99), says("holder", close - HOUR)])
    table = table.with_columns(pl.col("^.*_at$").cast(pl.Datetime("us", "UTC")))

    # The default timing would reward the trick, and so takes no such season.
    with pytest.raises(Conflict, match="time_averaged"):
        imported(table)
    snapshot = imported(table, timing="time_averaged")
    averaged, last = scores(rows_of(snapshot)), scores(rows_of(snapshot, timing="last"))
    assert averaged["honest"] < averaged["holder"]
    assert last["holder"] < last["honest"]
