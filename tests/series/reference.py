"""A board of series, worked out loop by loop. A series is a dict of values by whole-number time."""

from math import exp, inf, log1p, pi, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

LEVELS = (0.1, 0.5, 0.9)
NORMAL = NormalDist()


class Task(NamedTuple):
    series: str
    origin: int
    time: int


def until(values, origin):
    return {time: value for time, value in values.items() if time <= origin}


def from_first_sale(values):
    start = min((time for time in values if values[time]), default=None)
    return values if start is None else {t: v for t, v in values.items() if t >= start}


def differences(values, season):
    values = from_first_sale(values)
    return [values[time] - values[time - season] for time in values if time - season in values]


def is_usable(values, season):
    return sum(each != 0 for each in differences(values, season)) >= 5


def mean_size(values, season, power):
    return fmean([abs(each) ** power for each in differences(values, season)] or [0])


def naive(past, season, time):
    """Return the last value at this place in the season, with its standard deviation."""
    last = max(t for t in past if (time - t) % season == 0)
    return NormalDist(past[last], sqrt(mean_size(past, season, 2) * (time - last) / season))


def recent(past):
    past = from_first_sale(past)
    return [past[time] for time in sorted(past)[-100:]]


def quantile(forecast, level):
    """A forecast is a normal, a list of samples, or a dict of quantiles."""
    if isinstance(forecast, NormalDist):
        return forecast.mean + forecast.stdev * NORMAL.inv_cdf(level)
    if isinstance(forecast, dict):
        return forecast[level]
    ordered = sorted(forecast)
    return next(x for at, x in enumerate(ordered, 1) if at / len(ordered) >= level - 1e-12)


def centre(rule, forecast):
    if rule == "squared_error" and isinstance(forecast, list):
        return fmean(forecast)
    return quantile(forecast, 0.5)


def loss(rule, forecast, y, lowest=-inf):
    if rule == "wis":
        errors = {level: y - max(quantile(forecast, level), lowest) for level in LEVELS}
        return 2 * fmean(max(level * e, (level - 1) * e) for level, e in errors.items())
    if rule != "crps":
        return abs(centre(rule, forecast) - y) ** (2 if rule == "squared_error" else 1)
    if isinstance(forecast, list):
        spread = fmean(abs(a - b) for a in forecast for b in forecast)
        return fmean(abs(x - y) for x in forecast) - spread / 2
    if not forecast.stdev:
        return abs(forecast.mean - y)
    z = (y - forecast.mean) / forecast.stdev
    density = exp(-z * z / 2) / sqrt(2 * pi)
    return forecast.stdev * (z * (2 * NORMAL.cdf(z) - 1) + 2 * density - 1 / sqrt(pi))


def logged(each):
    if isinstance(each, dict):
        return {key: logged(value) for key, value in each.items()}
    return list(map(log1p, each)) if isinstance(each, list) else log1p(each)


def average(by_task, *, scaled=True):
    """On a scaled board, each pair of series and origin counts equally."""
    groups = {}
    for task, value in by_task.items():
        groups.setdefault(task[:2] if scaled else task, []).append(value)
    return fmean(map(fmean, groups.values()))


def board(values, seasons, forecasts, rule, *, scaled=True, scales=(), lowest=-inf):
    """Return each row's fields. `forecasts` holds each entrant's by task.

    Under log1p no quantile may be negative, so `lowest` is then 0.
    """
    power = 2 if rule == "squared_error" else 1
    scale, benchmarks = {}, {"naive-benchmark": {}, "base-rate": {}}
    for task in {task for own in forecasts.values() for task in own}:
        whole, season = values[task.series], seasons[task.series]
        past = until(whole, task.origin)
        scale[task] = mean_size(past if is_usable(past, season) else whole, season, power)
        scale[task] = scales[task] ** power if task in scales else scale[task]
        benchmarks["naive-benchmark"][task] = naive(past, season, task.time)
        benchmarks["base-rate"][task] = recent(past)
    y = {task: values[task.series][task.time] for task in scale}
    scores = {
        name: {t: loss(rule, f, y[t], lowest) / (scale[t] if scaled else 1) for t, f in own.items()}
        for name, own in (forecasts | benchmarks).items()
    }
    stand_in, rows = scores["naive-benchmark"], {}
    for name, own in (forecasts | benchmarks).items():
        error = {task: centre(rule, forecast) - y[task] for task, forecast in own.items()}
        shares = {t: e and abs(e) / (abs(e + y[t]) + abs(y[t])) for t, e in error.items()}
        gaps = {task: score - stand_in[task] for task, score in scores[name].items()}
        wins = [
            average({t: gap for t, gap in gaps.items() if t.series == id}, scaled=scaled) < 0
            for id in {task.series for task in own}
        ]
        rows[name] = {
            "score": average(stand_in | scores[name], scaled=scaled),
            "mean": average(scores[name], scaled=scaled),
            "answered": len(own),
            "mae": fmean(map(abs, error.values())),
            "rmse": sqrt(fmean(e * e for e in error.values())),
            "bias": fmean(error.values()),
            "wape": sum(map(abs, error.values())) / sum(abs(y[task]) for task in own),
            "smape": 200 * average(shares, scaled=scaled),
            "win_rate": fmean(wins),
        }
        if rule == "wis":
            inside = (quantile(f, 0.1) <= y[t] <= quantile(f, 0.9) for t, f in own.items())
            rows[name]["coverage_80"] = fmean(inside)
    del rows["naive-benchmark"]["win_rate"]
    return rows
