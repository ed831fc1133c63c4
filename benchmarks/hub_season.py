"""A seeded season of a forecast hub, as the folder that its teams would fill."""

from datetime import date

import numpy as np
import polars as pl
from scipy.special import ndtri

LEVELS = np.array([0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99])
LOCATIONS = ["US", *(f"{code:02}" for code in range(1, 53))]
HORIZONS = 4
FIRST_ROUND = np.datetime64(date(2024, 11, 23))


def write_hub(folder, seed, models=48, weeks=28, weeks_open=0):
    """Write a CSV for each model and week, as teams do. Return the number of rows.

    The truth lacks the last `weeks_open` weeks that were forecast.
    """
    random = np.random.default_rng(seed)
    size = random.uniform(3, 8, (len(LOCATIONS), 1))
    curve = size + 2 * np.sin(np.linspace(0, np.pi, weeks + HORIZONS))
    counts = random.poisson(np.exp(curve + random.normal(0, 0.2, curve.shape)))
    ends = FIRST_ROUND + 7 * np.arange(weeks + HORIZONS)
    (folder / "target-data").mkdir(parents=True)
    truth = {
        "target_end_date": np.tile(ends, len(LOCATIONS)),
        "location": np.repeat(LOCATIONS, len(ends)),
        "oracle_value": counts.ravel(),
    }
    known = truth["target_end_date"] <= ends[-2 - weeks_open]
    pl.DataFrame(truth).filter(known).write_csv(folder / "target-data/oracle-output.csv")

    location, horizon, level = np.indices((len(LOCATIONS), HORIZONS, len(LEVELS))).reshape(3, -1)
    fixed = pl.DataFrame(
        {
            "target": "wk inc flu hosp",
            "horizon": horizon,
            "location": np.array(LOCATIONS)[location],
            "output_type": "quantile",
            "output_type_id": LEVELS[level],
        }
    )
    for model in (f"model-{number:02}" for number in range(models)):
        (own := folder / "model-output" / model).mkdir(parents=True)
        error, spread = random.uniform(0.1, 0.5, 2)
        order = random.permutation(fixed.width + 3)
        for week in range(weeks):
            miss = random.normal(0, error, (len(LOCATIONS), HORIZONS))[location, horizon]
            middle = curve[location, week + horizon] + miss
            table = fixed.with_columns(
                reference_date=pl.lit(str(ends[week])),
                target_end_date=ends[week + horizon],
                value=np.exp(middle + spread * ndtri(LEVELS)[level]).round(3),
            )
            table[:, order].write_csv(own / f"{ends[week]}-{model}.csv")
    return models * weeks * len(fixed)
