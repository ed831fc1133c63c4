"""Seeded seasons in which each way of gaming a board meets a twin that is honest.

Where a trick pays under another setting, the test shows that too: the simulation can tell.
"""

import io

import numpy as np
import polars as pl
import pytest

from app.evaluation.board import board
from app.evaluation.season import Season
from app.files.upload import read_upload
from app.model.errors import Conflict
from app.model.import_options import ImportOptions
from app.model.parameters import BoardParameters
from app.service.offline import snapshot_of

EVENTS = 10_000
HOUR = 3_600_000_000
DAY = 24 * HOUR

pytestmark = pytest.mark.parametrize("seed", range(3))


def imported(table, timing="last"):
    file = io.BytesIO()
    table.write_parquet(file)
    return snapshot_of(read_upload(file.getvalue(), ImportOptions(), {}), "season", timing)[0]


def scores(snapshot, **query):
    parameters = BoardParameters(**query)
    rows = board(Season.of(snapshot, parameters), parameters).rows
    return {row["entrant"]: row["score"] for row in rows}


def season(random, chance, reports):
    """Events that come true with their `chance`, one resolved every hour. NaN is a skip."""
    events = pl.DataFrame(
        {
            "event": np.arange(EVENTS),
            "outcome": random.random(EVENTS) < chance,
            "resolved_at": pl.Series(np.arange(EVENTS) * HOUR).cast(pl.Datetime("us", "UTC")),
        }
    )
    tables = [
        events.with_columns(entrant=pl.lit(name), probability=report)
        for name, report in ({"honest": chance} | reports).items()
    ]
    return imported(pl.concat(tables).filter(pl.col("probability").is_not_nan()))


def test_skipping_hard_events_loses(seed):
    random = np.random.default_rng(seed)
    chance = random.beta(1, 2, EVENTS)
    snapshot = season(random, chance, {"picky": np.where(abs(chance - 0.5) < 0.2, np.nan, chance)})
    default, plain = scores(snapshot), scores(snapshot, ranking="answered")
    assert default["honest"] < default["picky"]
    assert plain["picky"] < plain["honest"]


@pytest.mark.parametrize("rule", [None, "log"])
def test_exaggerating_and_hedging_lose(seed, rule):
    random = np.random.default_rng(seed)
    chance = random.beta(1, 2, EVENTS)
    reports = {
        "bold": chance**2 / (chance**2 + (1 - chance) ** 2),
        "certain": chance.round(),
        "hedger": (chance + 1 / 3) / 2,
    }
    found = scores(season(random, chance, reports), rule=rule)
    assert all(found["honest"] < found[name] for name in reports)
    # A hedge costs (report − chance)², whose mean is a quarter of the chances' variance of 1/18.
    assert rule or found["hedger"] - found["honest"] == pytest.approx(1 / 72, abs=0.004)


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
    snapshot = imported(table, "time_averaged")
    averaged, last = scores(snapshot), scores(snapshot, timing="last")
    assert averaged["honest"] < averaged["holder"]
    assert last["holder"] < last["honest"]
