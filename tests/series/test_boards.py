"""Boards of series, against the plain calculation in `reference.py`."""

import random

import numpy as np
import polars as pl
import pytest
from pytest import approx

from baserate import score
from baserate.evaluation.boards.event_scores import event_scores
from baserate.evaluation.scores.table import score_table
from baserate.evaluation.selection.season import Season
from baserate.model.event_table import Events
from baserate.model.events import Event
from baserate.model.grid import Step
from baserate.model.history import History
from baserate.model.parameters import Scope
from baserate.model.resolutions import Resolution, Resolutions
from baserate.model.series import Observations, Series
from baserate.model.snapshot import Snapshot
from baserate.model.times import DAY
from baserate.model.tournament import Entrant, Tournament
from baserate.scoring.forecasts import Forecasts, Form
from tests.series import reference
from tests.series.reference import LEVELS, Task

RULES = ["absolute_error", "squared_error", "wis", "crps"]
# Each series has its season, and its origins with the steps that were forecast from each.
PLAN = {
    "plain": (1, {20: 3, 22: 3, 24: 1}),
    "seasonal": (4, {20: 6, 24: 2}),
    "gaps": (3, {20: 4, 22: 2}),
    "leading zeros": (1, {20: 2, 24: 3}),
    "intermittent": (2, {22: 4}),
    "new": (1, {22: 2, 24: 2, 27: 2}),
    "long": (7, {24: 2}),
}
SEASONS = {id: season for id, (season, _) in PLAN.items()}
TASKS = [
    Task(id, origin, origin + h)
    for id, (_, origins) in PLAN.items()
    for origin, steps in origins.items()
    for h in range(1, steps + 1)
]


def world(seed=0):
    rng, values = random.Random(seed), {}
    for id in PLAN:
        times = range({"long": -120, "new": 19}.get(id, 0), 30)
        values[id] = {time: rng.uniform(5, 15) * len(id) for time in times}
    for time in (2, 3, 9, 15, 18, 20):
        del values["gaps"][time]
    values["leading zeros"] |= dict.fromkeys(range(9), 0.0)
    values["intermittent"] |= dict.fromkeys([0, 1, 5, 6, 7, 11, 13, 22, 24], 0.0)
    return values


def guesses(values, rule, seed=0):
    """Return two entrants' forecasts in a form that suits the rule, and those of one that skips."""
    rng = random.Random(seed)

    def guess(task, noise):
        drawn = sorted(
            abs(values[task.series][task.time] + rng.gauss(0, noise) * len(task.series))
            for _ in range(3 if rule in ("wis", "crps") else 1)
        )
        return dict(zip(LEVELS, drawn, strict=True)) if rule == "wis" else drawn

    answered = [task for task in TASKS if task.series != "gaps" and task.origin != 24]
    return {
        "good": {task: guess(task, 2) for task in TASKS},
        "poor": {task: guess(task, 5) for task in TASKS},
        "skips": {task: guess(task, 3) for task in answered},
    }


def frames(values, forecasts, scales=()):
    rows = []
    for entrant, own in forecasts.items():
        for task, forecast in own.items():
            row = {"entrant": entrant, **task._asdict()}
            row |= {"scale": scales.get(task)} if scales else {}
            if isinstance(forecast, dict):
                rows += [row | {"level": level, "value": x} for level, x in forecast.items()]
            elif len(forecast) > 1:
                rows += [row | {"sample": at, "value": x} for at, x in enumerate(forecast)]
            else:
                rows.append(row | {"value": forecast[0]})
    observed = [
        {"series": id, "season": SEASONS[id], "time": time, "value": value}
        for id, own in values.items()
        for time, value in own.items()
    ]
    return pl.DataFrame(rows, infer_schema_length=None), pl.DataFrame(observed)


def scored(values, forecasts, scales=(), **keywords):
    frame, past = frames(values, forecasts, scales)
    return score(frame, observations=past, **keywords)


def check(board, expected):
    assert {row["entrant"] for row in board} == expected.keys()
    for name, fields in expected.items():
        close = {f: approx(v, rel=1e-9) if isinstance(v, float) else v for f, v in fields.items()}
        assert {field: board[name][field] for field in fields} == close, name


def only(forecasts, keep):
    return {name: {t: f for t, f in own.items() if keep(t)} for name, own in forecasts.items()}


@pytest.mark.parametrize("scaled", [True, False])
@pytest.mark.parametrize("rule", RULES)
def test_a_board(rule, scaled):
    values = world()
    forecasts = guesses(values, rule)
    board = scored(values, forecasts, rule=rule, scaled=scaled)
    check(board, reference.board(values, SEASONS, forecasts, rule, scaled=scaled))
    assert (board.scaled, board.reference) == (scaled, "naive-benchmark")
    counts = {"count": 7, "origins": 4, "left_out": 0, "scaled_in_hindsight": int(scaled)}
    assert board.series == counts
    assert any("not proper: new." in note for note in board.notes) == scaled


def test_series_may_be_worked_through_in_groups(monkeypatch):
    monkeypatch.setattr("baserate.evaluation.benchmarks.series.OBSERVATIONS_AT_ONCE", 50)
    monkeypatch.setattr("baserate.evaluation.benchmarks.series.SERIES_WINDOWS", 1)
    forecasts = guesses(values := world(), "wis")
    check(scored(values, forecasts), reference.board(values, SEASONS, forecasts, "wis"))


def test_skipping_some_steps_of_an_origin_scores_the_naive_forecast_there():
    values = world()
    forecasts = guesses(values, "wis")
    forecasts["skips"] = {t: f for t, f in forecasts["good"].items() if t.time % 2}
    expected = reference.board(values, SEASONS, forecasts, "wis")["skips"]
    row = scored(values, forecasts)["skips"]
    assert (row["score"], row["mae"]) == approx((expected["score"], expected["mae"]))


@pytest.mark.parametrize("rule", ["absolute_error", "squared_error", "wis"])
def test_log1p_applies_to_the_past_too(rule):
    values = world()
    forecasts = guesses(values, rule)
    logs = reference.logged(values), SEASONS, reference.logged(forecasts)
    expected = reference.board(*logs, rule, lowest=0)
    check(scored(values, forecasts, rule=rule, transform="log1p"), expected)


@pytest.mark.parametrize("rule", RULES)
def test_an_events_own_scale_wins(rule):
    values, scales = world(), {t: 2.0 + t.time for t in TASKS if t.series in ("plain", "new")}
    forecasts = guesses(values, rule)
    board = scored(values, forecasts, scales, rule=rule)
    check(board, reference.board(values, SEASONS, forecasts, rule, scales=scales))
    assert board.series["scaled_in_hindsight"] == 0


@pytest.mark.parametrize(("window", "first"), [(2, 24), (3, 22), (99, 20)])
def test_a_window_keeps_the_latest_origins(window, first):
    values = world()
    forecasts = guesses(values, "wis")
    board = scored(values, forecasts, window=window)
    kept = only(forecasts, lambda task: task.origin >= first)
    check(board, reference.board(values, SEASONS, kept, "wis"))
    assert (board.window, board.series["origins"]) == (window, min(window, 4))


@pytest.mark.parametrize("by", ["horizon", "series"])
def test_boards_by_horizon_and_by_series(by):
    def group_of(task):
        return task.series if by == "series" else str(task.time - task.origin)

    values = world()
    forecasts = guesses(values, "absolute_error")
    del forecasts["skips"]
    boards = scored(values, forecasts, by=by)
    assert boards.keys() == set(map(group_of, TASKS))
    for group, board in boards.items():
        kept = only(forecasts, lambda task, group=group: group_of(task) == group)
        check(board, reference.board(values, SEASONS, kept, "absolute_error"))


@pytest.mark.parametrize(("changes", "in_hindsight"), [(4, 1), (5, 0)])
def test_a_usable_past_has_five_changes(changes, in_hindsight):
    past = [0, 0, 0, 1, 1, *range(1, changes + 2)]
    values = {"plain": dict(enumerate(map(float, [*past, 50])))}
    forecasts = {"m": {Task("plain", len(past) - 1, len(past)): [40.0]}}
    board = scored(values, forecasts)
    scale = (4 + 45) / 7 if in_hindsight else 5 / 7
    assert board["m"]["mean"] == approx(10 / scale)
    assert board.series["scaled_in_hindsight"] == in_hindsight


def test_a_backtest_without_observations_is_its_own_past():
    frame = pl.DataFrame({"unique_id": "a", "ds": [1, 2, 3], "y": [1, 3, 7], "m": [2, 6, 9]})
    board = score(frame)
    assert board["m"]["mean"] == approx(2 / 3)
    assert board.series["scaled_in_hindsight"] == 1
    assert any("no earlier observation" in note for note in board.notes)


def test_mostly_zeros_default_to_squared_error():
    past = pl.DataFrame({"unique_id": "a", "ds": range(60), "y": [9.0, 0.0, 0.0] * 20})
    frame = past.tail(12).with_columns(zeros=0.0, mean=3.0)
    board = score(frame, observations=past)
    assert board.rule == "squared_error" and board["mean"]["rank"] < board["zeros"]["rank"]
    assert any("Most past values are 0" in note for note in board.notes)
    board = score(frame, observations=past, rule="absolute_error")
    assert board["zeros"]["rank"] < board["mean"]["rank"]
    more = pl.col("y") + 1
    assert score(frame.with_columns(more), observations=past.with_columns(more)).rule == board.rule


def multiplied(frame, id):
    return frame.with_columns(pl.col("value") * pl.when(series=id).then(1000).otherwise(1))


@pytest.mark.parametrize("rule", RULES)
def test_the_units_of_a_series_change_only_the_raw_errors(rule):
    frame, past = frames(values := world(), guesses(values, rule))
    before = score(frame, observations=past, rule=rule)
    after = score(multiplied(frame, "gaps"), observations=multiplied(past, "gaps"), rule=rule)
    raw = ("mae", "rmse", "bias", "wape")
    check(after, {row["entrant"]: {f: v for f, v in row.items() if f not in raw} for row in before})
    assert after.notes == before.notes


def test_the_parts_of_a_scaled_wis_add_up_to_it():
    for row in scored(values := world(), guesses(values, "wis")):
        parts = row["dispersion"] + row["overprediction"] + row["underprediction"]
        assert parts == approx(row["mean"])


def test_a_series_that_makes_up_much_of_the_scores_is_named():
    frame, past = frames(values := world(), guesses(values, "absolute_error"))
    assert not any("much of the scores" in note for note in score(frame, observations=past).notes)
    notes = score(multiplied(frame, "gaps"), observations=past).notes
    assert any("much of the scores: gaps (100%)." in note for note in notes)


@pytest.mark.parametrize("rule", RULES)
def test_row_order_changes_nothing(rule):
    tables = frames(values := world(), guesses(values, rule))
    frame, past = (each.sample(fraction=1, shuffle=True, seed=3) for each in tables)
    before = score(tables[0], observations=tables[1], rule=rule)
    after = score(frame, observations=past, rule=rule)
    check(after, {row["entrant"]: row for row in before})
    assert after.notes == before.notes


@pytest.mark.parametrize("seed", range(12))
def test_later_observations_reach_a_score_only_by_the_fallback(seed):
    """Each series has one forecast. All values after its origin change, but for its outcome."""
    rng, rule = random.Random(seed), RULES[seed % 4]
    values = world(seed)
    for own in values.values():
        for time in rng.sample(sorted(own), len(own) // 5):
            own[time] = 0.0
    tasks = [rng.choice([task for task in TASKS if task.series == id]) for id in PLAN]
    forecasts = only({"m": guesses(values, rule, seed)["good"]}, tasks.__contains__)
    other = {
        task.series: {
            time: value if time <= task.origin or time == task.time else rng.uniform(0, 1000)
            for time, value in values[task.series].items()
        }
        for task in tasks
    }
    boards = [scored(each, forecasts, rule=rule, by="series") for each in (values, other)]
    for task in tasks:
        past = reference.until(values[task.series], task.origin)
        usable = reference.is_usable(past, SEASONS[task.series])
        before, after = (each[task.series] for each in boards)
        assert after.series["scaled_in_hindsight"] == (not usable)
        for name in ("m", "naive-benchmark", "base-rate"):
            assert after[name]["mae"] == before[name]["mae"]
            assert not usable or after[name]["mean"] == approx(before[name]["mean"], rel=1e-12)


FIRST_DAY, DAYS = 19_000, 30


def feed(rng, id):
    """Return a series' (stored at, id, day, value). Some are late, corrected, or on a close."""
    entries = []
    for day in range(FIRST_DAY, FIRST_DAY + DAYS):
        stored = day * DAY + rng.choice([1, DAY // 2, DAY // 2, DAY - 1, DAY, 2 * DAY, 5 * DAY])
        entries.append((stored, id, day, rng.uniform(1, 9)))
        while rng.random() < 0.25:
            stored += rng.randrange(1, 4 * DAY)
            entries.append((stored, id, day, rng.uniform(1, 9)))
    return entries


def live_snapshot(seasons, log, tasks):
    """Return a tournament in which one entrant said 0, live, on each task."""
    keys = {id: key for key, id in enumerate(seasons)}
    series = [Series(id, Step("day", 1), 3, seasons[id], start=0, key=keys[id]) for id in keys]
    stored, ids, days, values = zip(*log, strict=True)
    observations = Observations(*map(np.array, ([keys[id] for id in ids], days, values, stored)))
    events, resolutions = [], []
    for key, (id, origin, time) in enumerate(tasks):
        own = [(at, value) for at, of, day, value in log if (of, day) == (id, time)]
        (first, _), (last, outcome), opens = own[0], own[-1], origin * DAY
        resolutions.append(Resolution(key, "resolve", outcome, first, last, "admin", None))
        events.append(
            Event(
                str(key), "numeric", opens_at=opens, closes_at=opens + DAY, key=key,
                created_at=opens + 1, status="resolved", outcome=outcome, resolved_at=first,
                series=keys[id], time=time * DAY, origin=opens, horizon=time - origin,
            )
        )  # fmt: skip
    count, made_at = len(tasks), np.array([each.created_at for each in events])
    zeros = Forecasts.dense(Form.POINT, np.zeros((count, 1)))
    history = History(np.zeros(count, np.int32), np.arange(count), made_at, made_at, zeros)
    snapshot = Snapshot(Tournament("live")).with_series(series, observations)
    return snapshot.updated(
        snapshot.tournament,
        [Entrant(0, "m")],
        Events.of(events),
        Resolutions.of(resolutions),
        history,
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_live_event_knows_what_was_stored_before_it_closed(seed):
    rng, rule, seasons = random.Random(seed), RULES[seed % 2], {"a": 1, "b": 3, "c": 2}
    log = sorted(entry for id in seasons for entry in feed(rng, id))
    origins = range(FIRST_DAY, FIRST_DAY + DAYS - 3)
    tasks = [Task(id, day, day + h) for id in seasons for day in origins for h in (1, 3)]
    scope = Scope(rule=rule)
    table = score_table(Season.of(live_snapshot(seasons, log, tasks), scope), scope)
    said = {
        name: [each.score for each in event_scores(table, name, key, np.arange(len(tasks)))]
        for name, key in (("m", 0), ("naive-benchmark", None), ("base-rate", None))
    }
    outcomes, unusable = {(id, day): value for _, id, day, value in log}, 0
    for at, (id, origin, time) in enumerate(tasks):
        past = {day: v for stored, of, day, v in log if of == id and stored < (origin + 1) * DAY}
        expected = [None] * 3
        if reference.is_usable(past, seasons[id]):
            scale = reference.mean_size(past, seasons[id], 1 + seed % 2)
            forecasts = [[0], reference.naive(past, seasons[id], time), reference.recent(past)]
            expected = [
                approx(reference.loss(rule, f, outcomes[id, time]) / scale) for f in forecasts
            ]
        else:
            unusable += 1
        assert [scores[at] for scores in said.values()] == expected, tasks[at]
    assert 0 < unusable < len(tasks) / 2
