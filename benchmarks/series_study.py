"""Do verdicts, diagnoses and alarms on series keep their promises? Seeded random walks.

Each measure plays one trial, and says what happened in it. The rates are printed as a table.
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import polars as pl
from scipy.signal import lfilter
from scipy.special import ndtri

import baserate
from baserate.evaluation.reports import monitor
from baserate.evaluation.reports.alarm import FEWEST_PERIODS, alarms

START, PAST, YEAR = np.datetime64("2020-01-01"), 60, 365


class Walks(NamedTuple):
    """Daily random walks, with a share of each step's variance in `common`.

    Origins are `apart` days apart. A share of a model's noise is `lasting`: a bias on each series.
    """

    series: int
    origins: int
    horizons: int
    common: float = 0
    apart: int = 1
    lasting: float = 0

    def __str__(self):
        return (
            f"{self.series} × {self.origins} × {self.horizons}"
            + f", {self.common:g} in common" * (self.common > 0)
            + ", not overlapping" * (self.apart > 1)
            + f", {self.lasting:g} lasting" * (self.lasting > 0)
        )

    def walk(self, random, size=1):
        days = PAST + self.origins * self.apart + self.horizons
        own, shared = random.standard_normal((self.series, days)), random.standard_normal(days)
        return np.cumsum(size * (np.sqrt(1 - self.common) * own + np.sqrt(self.common) * shared), 1)

    def index(self):
        """Return each event's series, origin and time."""
        series, origin, ahead = np.indices(self[:3]).reshape(3, -1)
        origin = PAST + origin * self.apart
        return series, origin, origin + ahead + 1

    def noise(self, random):
        """Return a model's own errors, which overlap and move together as the series do."""
        (series, origin, time), walk = self.index(), self.walk(random)
        bias = random.standard_normal(self.series)[series] * np.sqrt(time - origin)
        passing = walk[series, time] - walk[series, origin]
        return np.sqrt(1 - self.lasting) * passing + np.sqrt(self.lasting) * bias

    def frames(self, y, offsets):
        """Return a backtest and its past. Each column is the value at the origin plus an offset."""
        series, origin, time = self.index()
        frame = {"unique_id": series, "ds": START + time, "cutoff": START + origin}
        frame["y"] = y[series, time]
        frame |= {name: y[series, origin] + offset for name, offset in offsets.items()}
        series, time = np.indices((self.series, PAST + 1)).reshape(2, -1)
        past = {"unique_id": series, "ds": START + time, "y": y[series, time]}
        return pl.DataFrame(frame), pl.DataFrame(past)

    def backtest(self, random, **noise):
        offsets = {name: size * self.noise(random) for name, size in noise.items()}
        return self.frames(self.walk(random), offsets)


def verdicts(random, walks):
    frame, past = walks.backtest(random, a=1, equal=1, better=0.6)
    rows = baserate.score(frame, observations=past, reference="a")
    return {
        "equals called different": rows["equal"]["verdict"] in ("better", "worse"),
        "40% less noise is found": rows["better"]["verdict"] == "better",
    }


def looks(random, walks):
    """Compare two equals ten times, as the origins come in."""
    (frame, past), every = walks.backtest(random, a=1, b=1), walks.origins // 10
    found = [
        baserate.compare(frame.filter(pl.col("cutoff") < START + day), "a", "b", observations=past)
        for day in PAST + every * np.arange(1, 11)
    ]
    return {
        "equals ever `proven`": any(each.proven for each in found),
        "equals ever called different": any(each.verdict in ("a", "b") for each in found),
    }


def ranges(random, walks, spread):
    """Six models' noise grows with their true rank. The naive benchmark has none, and is first."""
    noise = {f"m{at}": size for at, size in enumerate(1 + spread * np.linspace(-0.5, 0.5, 6), 2)}
    frame, past = walks.backtest(random, **noise)
    board = baserate.score(frame, observations=past, reference="m4")
    low, high, verdict = (
        np.array([board[name][field] for name in noise])
        for field in ("rank_low", "rank_high", "verdict")
    )
    truth, better, worse = np.arange(2, 8), verdict == "better", verdict == "worse"
    agree = (
        (low[2] > better.sum() and high[2] <= board.total - worse.sum())
        and ((low[worse] > 1).all() and (high[better] < board.total).all())
        and ((low <= high[2]) & (high >= low[2]))[verdict == "undecided"].all()
    )
    return {
        "a range misses the true rank": np.mean((truth < low) | (high < truth)),
        "ranges contradict a verdict": not agree,
    }


def diagnoses(random, walks):
    """Both models know half of each step's variance. One's 95% intervals hold 78%."""
    (series, origin, time), known = walks.index(), walks.walk(random)
    mean, offsets = known[series, time] - known[series, origin], {}
    for name, width in ("true", 1), ("narrow", ndtri(0.89) / ndtri(0.975)):
        offsets[name] = mean
        for level in 80, 95:
            half = width * ndtri(0.5 + level / 200) * np.sqrt(time - origin)
            offsets |= {f"{name}-lo-{level}": mean - half, f"{name}-hi-{level}": mean + half}
    frame, past = walks.frames(known + walks.walk(random), offsets)
    found = baserate.diagnose(frame, observations=past)
    wrong = {name: found[name].diagnosis in ("mislabelled", "misleading") for name in found}
    return {"truth called miscalibrated": wrong["true"], "too narrow is caught": wrong["narrow"]}


def daily_scores(random, days, correlation=0.0):
    """Return scores that vary as a mean of 24 absolute normal errors does: by 15.4%."""
    shocks = random.standard_normal(days + 50) * np.sqrt(1 - correlation**2)
    return np.exp(0.154 * lfilter([1], [1, -correlation], shocks)[50:])


def in_last_year(scores):
    return {"an alarm within a year": set(list(alarms(scores))[-YEAR:]) != {None}}


def stable_days(random, correlation, behind):
    return in_last_year(daily_scores(random, behind + YEAR, correlation))


def tripled(random, correlation):
    """Errors triple after 90 days, and are repaired 60 days later."""
    scores = daily_scores(random, 180, correlation)
    scores[90:150] *= 3
    since = [None] * FEWEST_PERIODS + list(alarms(scores))
    return {
        "caught within 7 days": since[96] is not None,
        "on from then until the repair": None not in since[96:150],
        "`since` within 3 days": since[149] is not None and abs(since[149] - 90) <= 3,
        "off from 7 days after the repair": set(since[156:]) == {None},
        "off from 14 days after it": set(since[163:]) == {None},
    }


def stable_walks(random, walks, rule):
    """Replay the alarm, day by day, on the scores that the monitor hands it."""
    frame, past = walks.backtest(random, a=1)
    frame = frame.filter(pl.col("ds") <= START + PAST + walks.origins)
    with patch.object(monitor, "alarm_since", return_value=None) as watched:
        baserate.monitor(frame, observations=past, rule=rule)
    return in_last_year(*watched.call_args.args)


def causes(random, walks, cause):
    """After 90 days the model's errors triple, by its own noise or by the series' steps."""
    time, change = walks.index()[2], PAST + 91
    size = np.where(np.arange(PAST + walks.origins + walks.horizons) < change, 1, 3)
    if cause == "world":
        y, noise = walks.walk(random, size), walks.noise(random) * size[time]
    else:
        y, noise = walks.walk(random), walks.noise(random) * np.sqrt(2 * size[time] ** 2 - 1)
    frame, past = walks.frames(y, {"a": noise})
    frame = frame.filter(pl.col("ds") <= START + PAST + walks.origins)
    alarm = baserate.monitor(frame, observations=past).alarm
    late = alarm and (np.datetime64(alarm.since.date()) - START).astype(int) - change
    return {
        "the alarm is on at the end": bool(alarm),
        "it names the wrong cause": bool(alarm) and alarm.cause != cause,
        "`since` is over 3 days out": bool(alarm) and abs(late) > 3,
    }


class World(NamedTuple):
    """Each finding's rate has a promise, in order: the least and the most that it may be."""

    setting: str
    measure: Callable
    arguments: tuple
    trials: int
    promises: list[tuple[float, float]]

    def rates(self, random, trials):
        found = [self.measure(random, *self.arguments) for _ in range(trials)]
        return {name: float(np.mean([each[name] for each in found])) for name in found[0]}


ANY, NEVER, RARE = (0, 1), (0, 0), (0, 0.08)
ONE, APART, TOGETHER = Walks(1, 200, 7), Walks(40, 12, 6), Walks(40, 12, 6, 0.5)
HUB, ONCE = Walks(53, 28, 4, 0.7), Walks(300, 1, 12)
# The power that the method had in its first trials, of which two thirds is promised.
POWER = {ONE: 0.65, APART: 0.98, TOGETHER: 0.29, HUB: 0.4, Walks(300, 3, 6, apart=6): 1, ONCE: 1}
HARDER = [Walks(40, 12, 6, lasting=0.5), Walks(40, 40, 6, 0.99), Walks(5, 30, 4)]

# fmt: off
STUDIES = {
    "verdicts": [
        *(World(str(w), verdicts, (w,), 1000, [RARE, (p * 2 / 3, 1)]) for w, p in POWER.items()),
        *(World(str(w), verdicts, (w,), 400, [RARE, ANY]) for w in HARDER),
    ],
    "looks": [
        World(f"{w}, ten looks", looks, (w,), 100, [(0, 0.05), ANY])
        for w in (ONE, Walks(20, 40, 4), Walks(20, 40, 4, 0.5), Walks(12, 200, 4, lasting=0.5))
    ],
    "ranges": [
        World(f"{w}, six models {name}", ranges, (w, spread), 150, [RARE, NEVER])
        for w in (ONE, APART, TOGETHER, ONCE)
        for name, spread in (("all but equal", 0.01), ("spread out", 0.5))
    ],
    "diagnoses": [
        World(str(w), diagnoses, (w,), 60, [RARE, (0.8, 1)])
        for w in (Walks(53, 28, 4), HUB, ONCE, Walks(1, 400, 7))
    ],
    "alarms": [
        *(World(f"stable days correlated at {c:g}, with {behind} behind", stable_days, (c, behind),
                1000, [(0, most)]) for c, most in ((0, 0.05), (0.5, 0.1)) for behind in (0, 90)),
        *(World(f"errors triple for 60 days, correlated at {c:g}", tripled, (c,), 1000,
                [(0.95, 1), (0.95, 1), (0.8, 1), ANY, (0.95, 1)]) for c in (0, 0.5)),
    ],
    "monitor": [
        *(World(f"{w}, stable, `{rule}`", stable_walks, (w, rule), 200, [(0, 0.1)])
          for w, rule in ((Walks(1, 455, 7), "absolute_error"),
                          (Walks(1, 455, 28), "absolute_error"),
                          (Walks(1, 455, 28), "squared_error"))),
        *(World(f"{w}, the {cause} tripled errors {w.origins - 90} days ago", causes, (w, cause),
                100, [(least, 1), (0, 0.05), (0, 0.2)])
          for w, least in ((Walks(24, 97, 1), 0.95), (Walks(24, 104, 7, 0.5), 0))
          for cause in ("model", "world")),
    ],
}
# fmt: on


def print_rates(world, random, trials):
    found = world.rates(random, trials)
    for (what, rate), (least, most) in zip(found.items(), world.promises, strict=True):
        promise = f"at least {least:.0%}" if least else f"at most {most:.0%}" if most else "never"
        promise = "none" if (least, most) == ANY else promise
        missed = "" if least <= rate <= most else ", **missed**"
        cells = world.setting, what, f"{trials:,}", f"{rate:.1%}", promise + missed
        print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", choices=list(STUDIES), help="default: all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--share", type=float, default=1, help="run this share of the trials")
    arguments = parser.parse_args()
    print("| world | what happens | trials | rate | promise |\n|---|---|---|---|---|")
    for name in [arguments.study] if arguments.study else STUDIES:
        for world in STUDIES[name]:
            trials = max(1, round(world.trials * arguments.share))
            print_rates(world, np.random.default_rng(arguments.seed), trials)


if __name__ == "__main__":
    main()
