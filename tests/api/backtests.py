"""A small backtest of series, and its scores worked out with no help from baserate."""

from datetime import UTC, date, datetime, timedelta
from statistics import mean

# Each series' values from 1 January 2020 on.
VALUES = {
    "a": [10, 12, 11, 15, 13, 18, 14, 20, 17, 23, 19],
    "b/c": [100, 130, 90, 140, 120, 170, 110, 150, 190, 160, 200],
}
ORIGINS, HORIZONS = (8, 9), (1, 2)
# What each entrant forecasts, given the last value that it saw.
MODELS = {"ann": lambda last: last + 1, "bob": lambda last: 2 * last}
NAIVE = "naive-benchmark"


def day(number):
    return (date(2020, 1, 1) + timedelta(days=number - 1)).isoformat()


def observations(first=1, last=11):
    return [
        {"series": name, "time": day(at), "value": values[at - 1]}
        for name, values in VALUES.items()
        for at in range(first, last + 1)
    ]


def forecasts():
    return [
        {"entrant": entrant, "series": name, "origin": day(origin), "time": day(origin + steps)}
        | {"value": model(values[origin - 1])}
        for entrant, model in MODELS.items()
        for name, values in VALUES.items()
        for origin in ORIGINS
        for steps in HORIZONS
    ]


def as_csv(items):
    lines = [items[0], *(item.values() for item in items)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def error(entrant, series=tuple(VALUES), origins=ORIGINS, horizons=HORIZONS, scaled=True):
    """The mean absolute error, by default over the mean absolute change up to each origin."""
    model, errors = MODELS.get(entrant, lambda last: last), []
    for values in (VALUES[name] for name in series):
        for origin in origins:
            scale = mean(abs(values[at] - values[at - 1]) for at in range(1, origin))
            errors += [
                abs(model(values[origin - 1]) - values[origin + steps - 1]) / scale**scaled
                for steps in horizons
            ]
    return mean(errors)


def hours():
    """Return a function that gives the times of an hourly grid, on which it is now 0.5."""
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=30)
    return lambda number: (start + timedelta(hours=number)).strftime("%Y-%m-%dT%H:%M:%SZ")


def drifting(worse_from):
    """Sixty days' forecasts of a series, which are 1 to 2 off, and ten times that from a day on."""
    return [
        {"entrant": "ann", "series": "a", "origin": day(at - 1), "time": day(at)}
        | {"value": value + (1 + at * 7 % 11 / 10) * (10 if at >= worse_from else 1)}
        | {"outcome": value}
        for at in range(1, 61)
        for value in [100 + 4 * (at % 2)]
    ]
