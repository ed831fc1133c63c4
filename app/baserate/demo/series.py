"""The demo's series: made-up daily sales of a few shops, with three models' backtests."""

from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy.special import ndtri

SHOPS, PAST, ORIGINS, HORIZON = 12, 56, 90, 7
# The model `production` breaks this many origins before the last.
BROKEN = 16
FIRST_DAY = date(2026, 1, 1)
WEEK = np.array([0.9, 1.1, 1.4, 1.2, 0.8, 0.8, 0.8])
# Each day's noise, and the daily drift of a shop's level, as shares of its sales.
NOISE, DRIFT = 0.08, 0.015


def draw_sales(seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the shops' past, and a cross-validation frame as statsforecast lays one out."""
    random, length = np.random.default_rng(seed), PAST + ORIGINS + HORIZON - 1
    level = np.exp(
        random.normal(4.5, 1, (SHOPS, 1)) + random.normal(0, DRIFT, (SHOPS, length)).cumsum(axis=1)
    )
    weekday = WEEK[np.arange(length) % 7]
    sales = (level * weekday * np.exp(random.normal(0, NOISE, level.shape))).round()
    ids = pl.Series([f"shop-{number + 1:02}" for number in range(SHOPS)])
    days = pl.Series([FIRST_DAY + timedelta(days=day) for day in range(length)])

    shop, day = np.indices((SHOPS, PAST)).reshape(2, -1)
    past = pl.DataFrame(
        {"unique_id": ids.gather(shop), "ds": days.gather(day), "y": sales[shop, day]}
    )
    shop, turn, step = np.indices((SHOPS, ORIGINS, HORIZON)).reshape(3, -1)
    origin = PAST - 1 + turn
    day = origin + step + 1
    frame = {
        "unique_id": ids.gather(shop),
        "ds": days.gather(day),
        "cutoff": days.gather(origin),
        "y": pl.Series(sales[shop, day]),
    }
    best, spread = level[shop, origin] * weekday[day], np.hypot(NOISE, DRIFT * np.sqrt(step + 1))
    models = {
        "careful": (best, spread),
        "overconfident": (best, spread / 3),
        "production": (best * np.where(turn >= ORIGINS - BROKEN, 0.75, 1), spread),
    }
    for name, (median, width) in models.items():
        for suffix, chance in ("-lo-80", 0.1), ("", 0.5), ("-hi-80", 0.9):
            frame[name + suffix] = pl.Series((median * np.exp(width * ndtri(chance))).round(1))
    return past, pl.DataFrame(frame)
