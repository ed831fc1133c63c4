"""Can a default board be won without skill? Seeded worlds, printed as docs/fairness.md shows them.

Each world plays one contest, and says whether the thing that it is named for happened.
"""

import argparse
import tempfile
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtri
from scipy.stats import poisson

from baserate.evaluation.reports.comparison import comparison, matchups
from baserate.evaluation.scores.table import score_table
from baserate.evaluation.selection.season import Season
from baserate.evaluation.significance.paired import paired_test
from baserate.files.hub.folder import find_files
from baserate.files.hub.reader import read_hub
from baserate.files.upload import read_upload
from baserate.intake.offline import snapshot_of
from baserate.model.hub_options import HubOptions
from baserate.model.parameters import Scope
from baserate.scoring.arrays import ranges
from benchmarks.calibration_study import Draw
from benchmarks.contests import HOUR, LEVELS, START, Contest, imported, only, rows_of
from benchmarks.harness import serving
from tests.servers import bearer

Z = ndtri(LEVELS)


def normal(mean, sd=1.0):
    """Return the quantiles of normal forecasts."""
    return mean[:, None] + np.reshape(sd, (-1, 1)) * Z


def signal(random, events):
    """Return what can be known of some numbers, and the numbers."""
    mean = 2 * random.standard_normal(events)
    return mean, mean + random.standard_normal(events)


def one_answer_wins(random, server, times):
    mean, y = signal(random, 40)
    reports = {"honest": normal(mean), "vague": normal(mean + random.normal(0, 0.5, 40), 1.2)}
    for at in random.choice(40, 10, replace=False):
        reports[f"account-{at}"] = only(normal(mean, 0.01), at)
    rows = Contest("quantiles", y, reports).rows(times, server)
    return any(row["entrant_rank"] == 1 for name, row in rows.items() if "account" in name)


def slip_reorders(random, server, times):
    (mean, y), at = signal(random, 40), random.integers(1, 40)
    mean, y = mean + 50, y + 50
    noise = {"best": 0, "second": 0.6, "third": 0.9, "slipper": 0.7}
    reports = {
        n: normal(mean + random.normal(0, sd, 40), np.hypot(1, sd)) for n, sd in noise.items()
    }
    reports["best"][at] = np.nan
    slipped = reports["slipper"].copy()
    slipped[at] *= 1000
    orders = [
        [
            name
            for name in Contest("quantiles", y, each).rows(times, server)
            if name in list(noise)[:3]
        ]
        for each in (reports, reports | {"slipper": slipped})
    ]
    return orders[0] != orders[1]


def absentee_beats_truth(random, server, times):
    classes, truth = np.arange(60) // 4, normal(np.zeros(60))
    reports = {"truth": truth, "absent": only(truth, random.integers(60))}
    settings = {"reference_class": classes.astype(str)}
    rows = Contest("quantiles", random.standard_normal(60), reports, settings).rows(times, server)
    return rows["absent"]["score"] < rows["truth"]["score"]


def absentee_beats_a_half(random, server):
    half = np.full(30, 0.5)
    reports = {"half": half, "absent": only(half, random.integers(30))}
    rows = Contest("probability", random.random(30) < random.random(), reports).rows(
        "at once", server
    )
    return rows["absent"]["rank"] < rows["half"]["rank"]


def truth_is_worse(random, server, times):
    chance, classes = random.uniform(0.35, 0.65, 120), np.arange(120) // 4
    settings = {"reference_class": classes.astype(str)}
    contest = Contest("probability", random.random(120) < chance, {"truth": chance}, settings)
    return contest.rows(times, server)["truth"]["verdict"] == "worse"


def truth_is_worse_among_categories(random, server, size):
    truth = np.full((60, size), 1 / size)
    rows = Contest("probabilities", random.integers(size, size=60), {"truth": truth}).rows()
    return rows["truth"]["verdict"] == "worse"


def hub_benchmark_peeks(random, server):
    """Models know the latest count, and misjudge its growth. The season has just begun."""
    rounds, weeks = random.integers(3, 14), np.arange(-1, 17)
    growth = 0.15 + np.cumsum(random.normal(0, 0.04, len(weeks)))
    counts = 1000 * np.exp(np.cumsum(growth))
    days = [str(date(2024, 11, 30) + timedelta(weeks=week)) for week in range(17)]
    truth = {"target_end_date": days[:rounds], "oracle_value": counts[1 : rounds + 1]}
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "target-data").mkdir()
        pl.DataFrame(truth).write_csv(Path(name) / "target-data/oracle-output.csv")
        for model in "abc":
            rows = [
                (days[at], ahead, days[at + ahead], "quantile", level, value)
                for at, error in enumerate(random.normal(0, 0.1, rounds))
                for ahead in range(4)
                for level, value in zip(
                    LEVELS,
                    counts[at] * np.exp((ahead + 1) * (growth[at] + error + 0.08 * Z)),
                    strict=True,
                )
            ]
            columns = "reference_date horizon target_end_date output_type output_type_id value"
            (folder := Path(name) / "model-output" / model).mkdir(parents=True)
            pl.DataFrame(rows, columns.split(), orient="row").write_csv(
                folder / f"{days[0]}-{model}.csv"
            )
        hub = read_hub(find_files(Path(name)), HubOptions(), lambda files: None)
    snapshot, _ = snapshot_of(read_upload(hub.data, hub.options), "hub", hub.options)
    table = score_table(Season.of(snapshot, Scope()), Scope())
    for event in snapshot.events.objects():
        known = counts[1 : 1 + days.index(event.tags["reference_date"])]
        if not np.isin(table.benchmarks.base_rate.numbers(event.key), known).all():
            return True
    return False


def last_hour_is_taken(random, server):
    opens_at = datetime.now(UTC) - timedelta(days=random.uniform(1.01, 30))
    with server.tournament() as admin:
        admin.post("/events", json={"id": "e", "kind": "binary", "opens_at": opens_at.isoformat()})
        token = admin.post("/entrants", json={"id": "waiter"}).json()["token"]
        late = admin.post(
            "/forecasts", json={"event": "e", "probability": 0.01}, headers=bearer(token)
        )
    return late.status_code != 409 or "closes_at" not in late.text


def zero_beats_truth(random, server, events, chance, form="probability"):
    y, truth = random.random(events) < chance, np.full(events, chance)
    if form == "probabilities":
        y = y * random.integers(1, 3, events)
        truth = np.column_stack([1 - truth, truth / 2, truth / 2])
    reports = {"truth": truth, "zero": truth.round()}
    zero = Contest(form, y, reports).rows("dated", reference="truth")["zero"]
    return zero["verdict"] == "better" or zero["rank_high"] == 1


def equals_at_each_look(random):
    """Run the comparison's test on the first 10 events, the first 11, and so on."""
    draw = Draw(random, 2000)
    table = draw.contest({"a": draw.honest(0.7), "b": draw.honest(0.7)}).scores()
    met, sizes = matchups(table, "a", "b"), np.arange(10, 2001)
    looks, bounds = ranges(np.zeros_like(sizes), sizes), np.append(0, np.cumsum(sizes))
    found = paired_test((met.cells.score - met.theirs)[looks], met.swing[looks], bounds, size=1)
    assert np.isclose(found.p_value[-1], comparison(table, "a", "b").p_value)
    return found


def equals_are_proven(random, server):
    return equals_at_each_look(random).proven.any()


def luck_is_proven(random, server, events=100):
    """The benchmark is the true chance, so entrants that stay near it are hardly any worse."""
    reports = {f"lucky-{at}": 0.5 + random.normal(0, 0.01, events) for at in range(100)}
    contest = Contest(
        "probability", random.random(events) < 0.5, reports | {"truth": np.full(events, 0.5)}
    )
    snapshot = imported(*contest.table("dated"))
    for look in range(9, events):
        rows = rows_of(snapshot, reference="truth", to=f"{START + look * HOUR}Z")
        if any(row["proven"] and row["verdict"] == "better" for row in rows.values()):
            return True
    return False


def share_missed(contest):
    """Return the share of rank ranges that miss an entrant's true rank, which is its name."""
    rows = [row for row in contest.rows().values() if not row["benchmark"]]
    return np.mean([not row["rank_low"] <= int(row["entrant"]) <= row["rank_high"] for row in rows])


def range_misses(random, server, events, size=1, correlation=0.0):
    """An honest forecaster's expected score falls as it knows more."""
    draw, known = Draw(random, events, size, correlation), np.linspace(0.9, 0.8, 8)
    return share_missed(
        draw.contest({str(at): draw.honest(each) for at, each in enumerate(known, 1)})
    )


def numeric_range_misses(random, server, events):
    mean, y = signal(random, events)
    reports = {
        str(rank): normal(mean + random.normal(0, sd, events), np.hypot(1, sd))
        for rank, sd in enumerate(np.linspace(0.4, 0.6, 8), 1)
    }
    return share_missed(Contest("quantiles", y, reports))


def is_ever_proven_better(contest, **query):
    """Look at a contest between `trick` and `truth` after every tenth event."""
    table, options = contest.table("dated")
    for look in range(10, len(contest.outcome) + 1, 10):
        so_far = imported(table.filter(pl.col("event") < look), options)
        row = rows_of(so_far, reference="truth", **query)["trick"]
        if row["proven"] and row["verdict"] == "better":
            return True
    return False


def zero_beats_a_spike(random, server, noise=0.0, **query):
    truth = np.tile(np.append(np.zeros(49), 100), (200, 1))
    y = 100.0 * (random.random(200) < 0.02) + random.normal(0, noise, 200)
    return is_ever_proven_better(
        Contest("samples", y, {"truth": truth, "trick": 0 * truth}), **query
    )


def narrow_beats_truth(random, server):
    (mean, y), levels = signal(random, 200), (0.025, 0.975)
    reports = {n: mean[:, None] + k * ndtri(levels) for n, k in (("truth", 1), ("trick", 0.8))}
    return is_ever_proven_better(Contest("quantiles", y, reports, levels=levels))


def best_quarter_helps(random, server, times):
    """Return how much likelier the weaker of two is to win, if it answers only its best quarter."""
    mean, y = signal(random, 40)
    noise = random.uniform(0, 1.2, 40)
    weaker = normal(mean + noise * random.standard_normal(40), np.hypot(1, noise))
    stronger = normal(mean + random.normal(0, 0.5, 40), np.hypot(1, 0.5))
    wins = [
        Contest("quantiles", y, {"stronger": stronger, "weaker": report}).rows(times, server)
        for report in (only(weaker, np.argsort(noise)[:10]), weaker)
    ]
    picky, whole = (rows["weaker"]["entrant_rank"] == 1 for rows in wins)
    return picky and not whole


def one_heavy_event_decides(random, server):
    y, weight = random.random(200) < 0.5, np.append(1000.0, np.ones(199))
    reports = {"truth": np.full(200, 0.5), "bold": np.append(0.9, np.full(199, 0.51))}
    rows = Contest("probability", y, reports, {"weight": weight}).rows(reference="truth")
    return rows["bold"]["verdict"] == "better"


def absurd_answer_wins(random, server, times, classes):
    """The truth skips the first event, which the other entrant alone answers."""
    mean, y = signal(random, 20)
    absurd = only(normal(mean + 10.0 ** random.uniform(1, 30)), 0)
    reports = {"truth": only(normal(mean), slice(1, None)), "absurd": absurd}
    settings = {"reference_class": (np.arange(20) % classes).astype(str)}
    return (
        Contest("quantiles", y, reports, settings).rows(times, server)["absurd"]["entrant_rank"]
        == 1
    )


def absentee_wins_on_counts(random, server):
    mean = random.uniform(0.1, 2, 100) ** 2 / 2
    truth = poisson.ppf(LEVELS, mean[:, None])
    reports = {"truth": truth, "zero": 0 * truth, "absent": only(truth, 0)}
    return Contest("quantiles", random.poisson(mean), reports).rows()["absent"]["entrant_rank"] == 1


def absentee_beats_the_exact(random, server):
    y = random.integers(3, size=100).astype(float)
    reports = {name: y + (random.random(100) < 0.2) for name in "abc"} | {"absent": only(y, 0)}
    return Contest("point", y, reports).rows()["absent"]["entrant_rank"] == 1


def last_moment_is_proven(random, server):
    mean, y = signal(random, 60)
    table, options = Contest("point", y, {"truth": mean, "waiter": y}).table("dated")
    before = pl.when(entrant="waiter").then(pl.duration(seconds=1)).otherwise(pl.duration(hours=1))
    table = table.with_columns(
        opens_at=pl.col("closes_at") - pl.duration(hours=1), made_at=pl.col("closes_at") - before
    )
    return rows_of(imported(table, options, "time_averaged"))["waiter"]["proven"]


def waiting_is_proven(random, server):
    """Events end as soon as they happen. One entrant says 0.5 of whatever lasts until the close."""
    chance, hours = random.uniform(0.6, 0.9, 300), np.timedelta64(1, "h")
    y = random.random(300) < chance
    times = {
        "opens_at": 0 * y,
        "closes_at": 100 + 0 * y,
        "resolved_at": np.where(y, random.integers(1, 100, 300), 100),
    }
    settings = {name: (START + each * hours).astype(str) for name, each in times.items()}
    reports = {"truth": chance, "waiter": only(np.full(300, 0.5), ~y)}
    table, options = Contest("probability", y, reports, settings).table()
    made_at = pl.when(entrant="waiter").then(pl.lit(str(START + 99 * hours))).otherwise("opens_at")
    snapshot = imported(table.with_columns(made_at=made_at), options, "time_averaged")
    return any(
        rows_of(snapshot, reference=name)["waiter"]["proven"] for name in ("base-rate", "truth")
    )


def constant_is_proven(random, server):
    settings = {"reference_class": (np.arange(1000) // 4).astype(str)}
    contest = Contest(
        "probability", random.random(1000) < 0.5, {"half": np.full(1000, 0.5)}, settings
    )
    return contest.rows("dated")["half"]["proven"]


def skill_is_found(random, server, events, proven):
    draw = Draw(random, events)
    reports = {"a": draw.honest(0.7), "b": draw.honest(0)}
    found = comparison(Contest("probability", draw.y, reports).scores(), "a", "b")
    return found.verdict == "a" and (found.proven or not proven)


class World(NamedTuple):
    """`happened` may be true in at `most` this share of trials, and must in at `least` that."""

    setting: str
    what: str
    happened: Callable
    most: float = 1
    least: float = 0
    trials: int = 1000


def in_each(setting, what, happened, most, *times):
    words = {
        "untimed": "a file with no times",
        "dated": "a dated file",
        "live": "live",
        "at once": "live, resolved at once",
    }
    return [
        World(f"{setting}: {words[each]}", what, partial(happened, times=each), most, 0, trials)
        for each in times
        for trials in [200 if each in ("live", "at once") else 1000]
    ]


ALL = ("untimed", "dated", "live", "at once")
ZERO = "always saying 0 is `better` than the truth, or firmly first"
SLIP = "the best entrant skips a number on which another is 1,000 times off"
MISSES = "the rank range misses the true rank"
SPIKE = "always saying 0 is ever `proven` better"
# fmt: off
WORLDS = [
    *in_each("40 numbers; ten accounts answer one each, very narrowly", "one of them comes first",
             one_answer_wins, 0.01, *ALL),
    *in_each(SLIP, "the slip changes the others' order", slip_reorders, 0.1, "untimed", "at once"),
    *in_each(SLIP, "the slip changes the others' order", slip_reorders, 0, "dated", "live"),
    *in_each("60 numbers in classes of 4; an entrant answers one", "it beats the true distribution",
             absentee_beats_truth, 0.01, *ALL),
    World("30 live binary events with an unknown rate, resolved at once",
          "answering one beats saying 0.5 on all", absentee_beats_a_half, 0, trials=200),
    *in_each("120 binary events in classes of 4", "the true probabilities are `worse`",
             truth_is_worse, 0.025, "untimed", "dated", "at once"),
    *(World(f"60 events of {size} categories", "the true probabilities are `worse`",
            partial(truth_is_worse_among_categories, size=size), 0.025) for size in (7, 30)),
    World("a hub's first 3 to 13 rounds", "`base-rate` uses a count from its round or later",
          hub_benchmark_peeks, 0, trials=200),
    World("an event with no close, 1 to 30 days after it opened", "an entrant's forecast is taken",
          last_hour_is_taken, 0, trials=50),
    *(World(f"{events} events at {100 * chance:g}%", ZERO,
            partial(zero_beats_truth, events=events, chance=chance), 0.025)
      for events, chance in ((20, 0.05), (50, 0.02), (200, 0.005), (2000, 0.0005))),
    World("50 events whose two rare categories share 2%", ZERO,
          partial(zero_beats_truth, events=50, chance=0.02, form="probabilities"), 0.025),
    World("one of 200 events weighs 1,000 times the others", "a bold guess on it is `better`",
          one_heavy_event_decides, 0.025),
    World("two equal entrants, looked at after each of 2,000 events", "either is ever `proven`",
          equals_are_proven, 0.05),
    World("100 entrants with no skill, looked at after each of 100 events",
          "any is ever `proven` better", luck_is_proven, 0.05, trials=200),
    *(World(f"a close field on {events} binary events", MISSES,
            partial(range_misses, events=events), 0.07, trials=500) for events in (10, 20, 40)),
    World("a close field on 10 clusters of 3", MISSES,
          partial(range_misses, events=30, size=3, correlation=0.8), 0.07, trials=500),
    World("a close field on 40 clusters of 5", MISSES,
          partial(range_misses, events=200, size=5, correlation=0.8), 0.07, trials=500),
    *(World(f"a close field on {events} numbers", MISSES,
            partial(numeric_range_misses, events=events), 0.07, trials=500) for events in (10, 40)),
    World("200 numbers with a 2% chance of a spike", SPIKE, zero_beats_a_spike, 0.025, trials=200),
    World("the same under `squared_error`", SPIKE,
          partial(zero_beats_a_spike, rule="squared_error"), 0.025, trials=200),
    World("the same under `squared_error`, with noise around 0", SPIKE,
          partial(zero_beats_a_spike, noise=1, rule="squared_error"), trials=200),
    World("200 numbers with 95% intervals", "a fifth too narrow is ever `proven` better",
          narrow_beats_truth, 0.025, trials=200),
    *in_each("a duel on 40 numbers", "the weaker wins only by answering just its best quarter",
             best_quarter_helps, 0.01, *ALL),
    *in_each("20 numbers; one entrant alone answers the first, absurdly", "it comes first",
             partial(absurd_answer_wins, classes=1), 0.01, "untimed", "dated", "at once"),
    *in_each("the same with each number in a class of its own", "it comes first",
             partial(absurd_answer_wins, classes=20), 0.01, "dated"),
    World("100 small counts in a file with no times, where one entrant always says 0",
          "answering one comes first", absentee_wins_on_counts, 0.01),
    World("100 counts in a file with no times, where three entrants are exact 80% of the time",
          "answering one comes first", absentee_beats_the_exact, 0.01),
    World("60 time-averaged numbers", "knowing each a second before its close is `proven` better",
          last_moment_is_proven, 0, trials=200),
    World("300 time-averaged events that can end early",
          "answering the rest in the last hour is `proven` better", waiting_is_proven, 0,
          trials=200),
    World("1,000 fair coins in classes of 4", "saying 0.5 is `proven` better than `base-rate`",
          constant_is_proven, 0.05, trials=200),
    World("`knows-70` against `knows-nothing`, 100 events", "the verdict is for the better",
          partial(skill_is_found, events=100, proven=False), least=0.6, trials=4000),
    World("the same, 300 events", "it is `proven`",
          partial(skill_is_found, events=300, proven=True), least=0.8),
]
# fmt: on


def rate(world, random, server, trials):
    return float(np.mean([world.happened(random, server) for _ in range(trials)]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--share", type=float, default=1, help="run this share of the trials")
    arguments = parser.parse_args()
    print("| world | what happens | trials | rate | promise |\n|---|---|---|---|---|")
    with serving() as server:
        for world in WORLDS:
            trials = max(1, round(world.trials * arguments.share))
            found = rate(world, np.random.default_rng(arguments.seed), server, trials)
            promise = f"at most {100 * world.most:g}%" if world.most else "never"
            promise = f"at least {world.least:.0%}" if world.least else promise
            promise = "none" if (world.least, world.most) == (0, 1) else promise
            missed = "" if world.least <= found <= world.most else ", **missed**"
            cells = world.setting, world.what, f"{trials:,}", f"{found:.1%}", promise + missed
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
