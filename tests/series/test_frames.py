"""Frames of series, as forecasting libraries and people write them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

from baserate import score
from baserate.errors import Invalid
from tests.cli.commands import baserate

# Each step is 2, so the scale is 2 at any origin.
VALUES = [10.0, 12.0] * 12
DAYS = pd.date_range("2024-01-01", periods=len(VALUES))
# Against y, the quantiles y − 1, y + 1 and y + 3 at 0.1, 0.5 and 0.9 lose 0.1, 0.5 and 0.3.
MASE, SCALED_WIS = 1 / 2, 2 * (0.1 + 0.5 + 0.3) / 3 / 2


def history(times=DAYS, ids=("a", "b")):
    return pd.concat(
        [pd.DataFrame({"unique_id": id, "ds": times, "y": VALUES}) for id in ids], ignore_index=True
    )


def backtest(times=DAYS, ids=("a", "b"), **offsets):
    """Return two origins of three steps. Each keyword is a column that is so far above `y`."""
    rows = [
        {"unique_id": id, "ds": times[origin + h], "cutoff": times[origin], "y": VALUES[origin + h]}
        for id in ids
        for origin in (18, 20)
        for h in (1, 2, 3)
    ]
    frame = pd.DataFrame(rows)
    return frame.assign(**{name: frame.y + by for name, by in (offsets or {"m": 1}).items()})


def means(board):
    return {row["entrant"]: row["mean"] for row in board if not row["benchmark"]}


def check_usual(board, series=2):
    assert means(board) == approx({"m": MASE})
    # The last value is 2 away at one and three steps, and right at two.
    assert board["naive-benchmark"]["mean"] == approx(2 / 3)
    assert board.series == {"count": series, "origins": 2, "left_out": 0, "scaled_in_hindsight": 0}
    assert board.events == 6 * series


def refusal(*frames, **keywords):
    with pytest.raises(Invalid) as caught:
        score(frames[0], observations=frames[1] if frames[1:] else None, **keywords)
    return str(caught.value)


# The names are from the source of statsforecast 2.1, mlforecast 1.1 and neuralforecast 3.3.
INTERVAL = {"m-lo-80": -1, "m-hi-80": 3}
NIXTLA = {
    "statsforecast and mlforecast": {"m": 1, **INTERVAL},
    "through R": {"m": 1, "m.lo.80": -1, "m.hi.80": 3},
    "through a database": {"m": 1, "M_LO_80": -1, "M_HI_80": 3},
    "MQLoss with levels": {"m-median": 1, **INTERVAL},
    "MQLoss with quantiles": {"m-lo-80.0": -1, "m-median": 1, "m-hi-80.0": 3},
    "DistributionLoss": {"m": 9, "m-median": 1, **INTERVAL},
    "StudentT's parameters": {"m": 1, **INTERVAL, "m-df": 5, "m-loc": 6, "m-scale": 7},
    "a mixture's parameters": {"m": 1, **INTERVAL, "m-mu-1": 5, "m-std-1": 6, "m-weight-1": 7},
    "Tweedie's parameter": {"m": 1, **INTERVAL, "m-log_mu": 5},
    "predict with quantiles": {"m_ql0.1": -1, "m_ql0.5": 1, "m_ql0.9": 3},
    "conformal quantiles": {"m": 1, "m-ql0.1": -1, "m-ql0.9": 3},
}


@pytest.mark.parametrize("columns", NIXTLA.values(), ids=NIXTLA)
def test_a_models_columns_are_its_quantiles(columns):
    board = score(backtest(**columns), observations=history())
    assert (board.rule, board.scaled, board.reference) == ("wis", True, "naive-benchmark")
    assert means(board) == approx({"m": SCALED_WIS})
    assert (board["m"]["mae"], board["m"]["coverage_80"]) == approx((1, 1))


def test_each_column_of_points_is_a_model():
    frame = backtest(LGBMRegressor=1, Ridge=-3).assign(store="north").reset_index()
    board = score(frame, observations=history())
    assert board.rule == "absolute_error"
    assert means(board) == approx({"LGBMRegressor": 0.5, "Ridge": 1.5})


def test_a_model_without_intervals_is_scored_beside_one_with_them():
    frame = backtest(m=1, plain=4, **INTERVAL)
    board = score(frame, observations=history(), rule="absolute_error")
    assert means(board) == approx({"m": 0.5, "plain": 2})
    assert means(score(frame, observations=history())).keys() == {"m", "plain"}


def test_a_forecast_without_cutoffs_is_resolved_by_the_observations():
    frame = backtest().query("cutoff == cutoff.max()").drop(columns=["cutoff", "y"])
    boards = score(frame, observations=history(), by="horizon")
    naive = {group: each["naive-benchmark"]["mean"] for group, each in boards.items()}
    assert naive == approx({"1": 1, "2": 0, "3": 1})


@pytest.mark.parametrize("hours", [0, 12])
def test_prophet(hours):
    """Its cutoffs are half a horizon apart, so they need not be on the grid."""
    frame = backtest(ids="a", yhat=1, yhat_lower=-1, yhat_upper=3)
    frame = frame[["ds", "yhat", "yhat_lower", "yhat_upper", "y", "cutoff"]]
    frame["cutoff"] += pd.Timedelta(hours=hours)
    board = score(frame, observations=history(ids="a")[["ds", "y"]])
    assert means(board) == approx({"prophet": SCALED_WIS})
    assert board.series == {"count": 1, "origins": 2, "left_out": 0, "scaled_in_hindsight": 0}
    assert score(frame)["prophet"]["mae"] == approx(1)


def predictions(id, point):
    names = {"unique_id": id, "ds": "timestamp", "y": "target"}
    frame = backtest(**{point: 9, "0.1": -1, "0.5": 1, "0.9": 3}).query("cutoff == cutoff.max()")
    frame = frame.drop(columns=["cutoff", "y"])
    return frame.rename(columns=names), history().rename(columns=names)


def test_autogluon():
    frame, past = (e.set_index(["item_id", "timestamp"]) for e in predictions("item_id", "mean"))
    assert means(score(frame, observations=past)) == approx({"model": SCALED_WIS})
    assert means(score(frame, observations=past, as_entrant="ag")) == approx({"ag": SCALED_WIS})


@pytest.mark.parametrize("id", ["id", "item_id"])
def test_chronos(id):
    frame, past = predictions(id, "predictions")
    board = score(frame.assign(target_name="target"), observations=past.assign(price=3.5))
    assert means(board) == approx({"model": SCALED_WIS})


def test_crossing_quantiles_are_put_in_order():
    frame, past = predictions("item_id", "predictions")
    crossed = frame.rename(columns={"0.5": "0.9", "0.9": "0.5"})
    for each in (crossed, past), (backtest(**INTERVAL | {"m": 3, "m-hi-80": 1}), history()):
        board = score(each[0], observations=each[1])
        assert list(means(board).values()) == approx([SCALED_WIS])
        assert any("crossing" in note for note in board.receipt["notes"])


def test_outcomes_in_single_precision_agree_with_their_past():
    frame = backtest().assign(y=lambda f: (f.y / 7).astype("float32"), m=lambda f: f.m / 7)
    board = score(frame, observations=history().assign(y=lambda f: f.y / 7))
    assert means(board) == approx({"m": MASE}, rel=1e-5)


def test_other_columns_of_observations_are_ignored():
    others = {"origin": "Chile", "model": "T", "event": "Easter", "weight": "heavy", "price": 2.5}
    check_usual(score(backtest(), observations=history().assign(**others)))


CONTAINERS = {
    "pandas": lambda frame: frame,
    "an index of ids": lambda frame: frame.set_index("unique_id"),
    "an index of ids and times": lambda frame: frame.set_index(["unique_id", "ds"]),
    "shuffled": lambda frame: frame.sample(frac=1, random_state=1),
    "categories": lambda frame: frame.astype({"unique_id": "category", "y": "float32"}),
    "polars": lambda frame: pl.DataFrame(frame.to_dict("list")),
    "polars dates": lambda frame: pl.DataFrame(frame.to_dict("list")).cast({"ds": pl.Date}),
}


@pytest.mark.parametrize("convert", CONTAINERS.values(), ids=CONTAINERS)
def test_frames(convert):
    check_usual(score(convert(backtest()), observations=convert(history())))


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "indexed.csv": lambda frame, path: frame.to_csv(path),
    "parquet": lambda frame, path: pl.DataFrame(frame.to_dict("list")).write_parquet(path),
    "jsonl": lambda frame, path: pl.DataFrame(frame.to_dict("list")).write_ndjson(path),
    "iso.jsonl": lambda frame, path: frame.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_files(suffix, tmp_path):
    WRITERS[suffix](backtest(), forecasts := tmp_path / f"forecasts.{suffix}")
    WRITERS[suffix](history(), past := tmp_path / f"past.{suffix}")
    check_usual(score(forecasts, observations=past))
    rows = baserate("score", forecasts, "--observations", past).rows
    assert (rows["m"]["mean"], rows["naive-benchmark"]["mean"]) == approx((MASE, 2 / 3))


OWN_NAMES = {"unique_id": "shop", "ds": "day", "cutoff": "seen", "y": "sold", "m": "guess"}
NAMED = {"series": "shop", "time": "day", "outcome": "sold", "value": "guess", "entrant": "who"}


def long_frames():
    frame = backtest().rename(columns=OWN_NAMES).assign(who="m")
    return frame, history().rename(columns=OWN_NAMES)


def test_a_long_layout_with_origins_or_horizons():
    frame, past = long_frames()
    check_usual(score(frame, observations=past, origin="seen", **NAMED))
    frame["ahead"] = (frame.day - frame.pop("seen")).dt.days
    check_usual(score(frame, observations=past, horizon="ahead", step="P1D", **NAMED))
    board = score(frame.query("ahead == 2"), observations=past, horizon=2, **NAMED)
    assert (board.events, board["naive-benchmark"]["mean"]) == (4, 0)


def test_a_long_layout_in_the_usual_names():
    names = {"unique_id": "series", "ds": "time", "cutoff": "origin", "m": "value"}
    frame = backtest().rename(columns=names | {"y": "outcome"}).assign(entrant="m")
    check_usual(score(frame, observations=history().rename(columns=names | {"y": "value"})))


def test_a_column_of_models_names_the_entrants():
    own = {"ets": 1, "arima": 3}
    frame = pd.concat(backtest(value=by).assign(model=name) for name, by in own.items())
    assert means(score(frame, observations=history())) == approx({"ets": 0.5, "arima": 1.5})
    frame = frame.rename(columns={"value": "0.5"})
    assert means(score(frame, observations=history())) == approx({"ets": 0.5, "arima": 1.5})


@pytest.mark.parametrize("who", ["entrant", "model"])
def test_the_one_spare_column_beside_entrants_holds_their_forecasts(who):
    frame = backtest(guess=1).assign(**{who: "ann"})
    assert means(score(frame, observations=history())) == approx({"ann": MASE})
    assert "names the entrants" in refusal(frame.assign(price=2.5), history())


def test_a_forecast_needs_an_origin_if_others_have_one():
    assert "is blank" in refusal(changed(backtest(), 2, cutoff=pd.NaT), history())
    check_usual(score(pd.concat([history().query("ds <= @DAYS[18]"), backtest()])))


def test_a_long_layout_of_quantiles():
    frame, past = long_frames()
    levels = {0.1: -1, 0.5: 1, 0.9: 3}
    frame = pd.concat(frame.assign(q=q, guess=frame.sold + by) for q, by in levels.items())
    board = score(frame, observations=past, origin="seen", level="q", **NAMED)
    assert means(board) == approx({"m": SCALED_WIS})


def test_several_columns_name_a_series_and_tag_it():
    frame, past = (pd.concat([e.assign(item="x"), e.assign(item="y")]) for e in long_frames())
    named = NAMED | {"series": "shop,item", "origin": "seen"}
    check_usual(score(frame, observations=past, **named), series=4)
    check_usual(score(frame, observations=past, by="item", **named)["x"])


def test_a_season_is_a_number_or_a_column_of_either_table():
    # Values that rise by 1 a step have a scale of one season.
    past = history().assign(y=lambda f: f.ds.dt.day)
    frame = backtest().assign(y=lambda f: f.ds.dt.day, m=lambda f: f.y + 12)
    assert means(score(frame, observations=past, season=4)) == approx({"m": 3})
    own, expected = {"a": 2, "b": 6}, approx({"m": (6 + 2) / 2})
    named = frame.assign(period=frame.unique_id.map(own))
    assert means(score(named, observations=past, season="period")) == expected
    assert means(score(frame, observations=past.assign(season=past.unique_id.map(own)))) == expected
    named = past.assign(period=past.unique_id.map(own))
    assert means(score(frame, observations=named, season="period")) == expected


def test_a_stated_step_counts_the_times_that_are_missing():
    times = pd.date_range("2024-01-01", periods=len(VALUES), freq="2D")
    boards = score(backtest(times), observations=history(times), by="horizon", step="P1D", season=2)
    assert list(boards) == ["2", "4", "6"]


@pytest.mark.parametrize(
    "spell",
    [
        lambda t: t.date(),
        lambda t: t.strftime("%Y-%m-%d"),
        lambda t: t.strftime("%Y%m%d"),
        lambda t: t.strftime("%Y-%m-%dT%H:%M:%SZ"),
        lambda t: t.strftime("%Y-%m-%d 00:00:00.000"),
        lambda t: t.strftime("%Y-%m-%dT02:00:00+02:00"),
        lambda t: t.strftime("%Y-%m-%d" if t.day % 2 else "%Y-%m-%dT01:00+01:00"),
        lambda t: t.tz_localize("UTC"),
        lambda t: t.tz_localize("UTC").tz_convert("Asia/Tokyo"),
    ],
)
def test_one_instant_is_one_time(spell):
    frame, past = backtest(), history()
    check_usual(score(frame, observations=past.assign(ds=past.ds.map(spell))))
    check_usual(score(frame.assign(ds=frame.ds.map(spell)), observations=past))
    check_usual(score(frame.assign(cutoff=frame.cutoff.map(spell)), observations=past))


def spaced(start, freq, tz=None):
    return pd.date_range(start, periods=len(VALUES), freq=freq, tz=tz)


GRIDS = {
    "whole numbers": range(24),
    "negative numbers": range(-30, -6),
    "tens": range(5, 245, 10),
    "years as numbers": range(1990, 2014),
    "Unix seconds": range(1_700_000_000, 1_700_000_000 + 24 * 3600, 3600),
    "quarter hours": spaced("2024-01-01 22:00", "15min"),
    "weeks": spaced("2024-01-01", "W-SAT"),
    "four weeks": spaced("2024-01-01", "28D"),
    "thirty days": spaced("2024-01-01", "30D"),
    "weekdays": spaced("2024-01-03", "B"),
    "months": spaced("2022-05-01", "MS"),
    "month ends": spaced("2022-08-01", "ME"),
    "the 30th": [pd.Timestamp("2022-08-30") + pd.DateOffset(months=n) for n in range(24)],
    "quarters": spaced("2019-01-01", "QS"),
    "quarter ends": spaced("2019-01-01", "QE"),
    "year ends": spaced("1950-01-01", "YE"),
    "months as text": spaced("2022-05-01", "MS").strftime("%Y-%m"),
    "compact months": spaced("2022-05-01", "MS").strftime("%Y%m").astype(int),
    "quarters as text": pd.period_range("2019Q1", periods=24, freq="Q").astype(str),
    "monthly periods": pd.period_range("2019-01", periods=24, freq="M"),
    "days into summer time": spaced("2024-03-11", "D", "Europe/Oslo"),
    "days out of summer time": spaced("2024-10-14", "D", "America/New_York"),
    "days whose midnight is skipped": pd.date_range("2024-08-19", periods=24).tz_localize(
        "America/Santiago", nonexistent="shift_forward"
    ),
    "hours out of summer time": spaced("2024-10-26 06:00", "h", "Europe/Oslo"),
    "local months": spaced("2022-05-01", "MS", "Europe/Oslo"),
    "UTC days shown in a zone": spaced("2024-03-11", "D", "UTC").tz_convert("Europe/Oslo"),
}


@pytest.mark.parametrize("times", GRIDS.values(), ids=GRIDS)
def test_steps_are_inferred(times):
    check_usual(score(backtest(times), observations=history(times)))
    assert list(score(backtest(times), observations=history(times), by="horizon")) == list("123")


def test_local_days_in_a_file_need_their_zone():
    times = [each.isoformat() for each in GRIDS["days into summer time"]]
    assert "timezone" in refusal(backtest(times), history(times))
    check_usual(score(backtest(times), observations=history(times), timezone="Europe/Oslo"))


def test_series_have_steps_of_their_own():
    grids = {"a": DAYS, "b": GRIDS["month ends"], "c": GRIDS["weeks"]}
    frame, past = (pd.concat(f(t, id) for id, t in grids.items()) for f in (backtest, history))
    board = score(frame, observations=past)
    assert (board["m"]["mean"], board["naive-benchmark"]["mean"]) == approx((MASE, 2 / 3))


def changed(frame, row, **cells):
    frame = frame.copy()
    frame.loc[row, list(cells)] = list(cells.values())
    return frame


NOON = pd.Timedelta(hours=12)
# Each has the forecasts, the observations, and words of the cause. The fault is in series b.
BAD = {
    "a forecast off the grid": (changed(backtest(), 11, ds=DAYS[23] + NOON), history(), "grid"),
    "a value off the grid": (backtest(), changed(history(), 24, ds=DAYS[0] + NOON), "grid"),
    "two values in the past": (
        backtest(),
        pd.concat([history(), history().loc[[24]].assign(y=99)]),
        "two values for 2024-01-01",
    ),
    "a value in each table": (
        backtest(),
        changed(history(), 47, y=99),
        "two values for 2024-01-24",
    ),
    "an origin at its time": (changed(backtest(), 11, cutoff=DAYS[23]), history(), "origin"),
    "an origin after its time": (changed(backtest(), 6, cutoff=DAYS[22]), history(), "origin"),
}


@pytest.mark.parametrize(("frame", "past", "cause"), BAD.values(), ids=BAD)
def test_bad_input_is_refused_or_skipped(frame, past, cause):
    error = refusal(frame, past)
    assert "series 'b'" in error and cause in error
    boards = score(frame, observations=past, on_error="skip", by="series")
    check_usual(boards["a"], series=1)
    assert means(boards["b"]) == approx({"m": MASE})
    assert {cause in each.message for each in boards.receipt["skipped"]} == {True}


@pytest.mark.parametrize("column", ["ds", "cutoff", "y", "m"])
def test_a_bad_cell_is_refused_or_skipped(column):
    frame = changed(backtest().astype(str), 11, **{column: "oops"})
    assert "oops" in refusal(frame, history())
    board = score(frame, observations=history(), on_error="skip")
    assert (board.events, means(board)) == (11, approx({"m": MASE}))


def test_skipping_every_row_leaves_an_empty_board():
    board = score(backtest().assign(ds="oops"), on_error="skip")
    assert (board.events, len(board.receipt["skipped"])) == (0, 12)


def test_a_bad_cell_of_the_past_is_located_there():
    past = changed(history().astype(str), 3, ds="oops")
    assert "observations" in refusal(backtest(), past)
    check_usual(score(backtest(), observations=past, on_error="skip"))


def test_two_forecasts_of_one_event_are_refused():
    frame = pd.concat([backtest(), backtest(m=2).tail(1)])
    assert "another forecast on this event, at row 11" in refusal(frame, history())


def test_a_month_end_among_firsts_is_named():
    times = GRIDS["months"]
    error = refusal(backtest(times), changed(history(times), 26, ds=pd.Timestamp("2022-07-31")))
    assert "series 'b'" in error and "2022-07-31" in error


def test_gaps_and_repeats_in_the_past_change_nothing():
    check_usual(score(backtest(), observations=history().drop([3, 7, 8, 30])))
    check_usual(score(backtest(), observations=changed(history(), 3, y=np.nan)))
    check_usual(score(backtest(), observations=pd.concat([history(), history(ids="abc")])))


def test_a_season_longer_than_the_past_is_explained():
    board = score(backtest(), observations=history(), season=52)
    assert (board.events, board.series["left_out"]) == (0, 2)
    assert any("usable past" in note and "a, b" in note for note in board.notes)
    assert score(backtest(), observations=history(), season=52, scaled=False)["m"]["mean"] == 1


@pytest.mark.parametrize("value", [0.0, 7.0])
def test_a_constant_series_is_left_out_by_name(value):
    frame, past = (
        e.assign(y=e.y.where(e.unique_id == "a", value)) for e in (backtest(), history())
    )
    board = score(frame, observations=past, rule="absolute_error")
    assert (board.events, board.series["left_out"], means(board)) == (6, 1, approx({"m": MASE}))
    assert any("usable past" in note and note.endswith(": b.") for note in board.notes)


def test_observations_that_do_not_match_are_refused():
    assert "'x'" in refusal(backtest(), history(ids="x"))
    assert "whole numbers" in refusal(backtest(), history(range(24)))
    assert "no values" in refusal(backtest(), history().assign(y=np.nan))


OTHER_COLUMNS = {
    "unique_id": "a",
    "id": 1,
    "series": "World",
    "ds": "soon",
    "date": "2024-01-01",
    "time": "noon",
    "timestamp": 5,
    "cutoff": "x",
    "origin": "Oslo",
    "horizon": "long",
    "season": "2023/24",
    "step": "first",
    "y": 3,
}
EVENTS = {"entrant": "ann", "event": ["e", "f"], "outcome": [1, 0]}
NO_EVENT = {"entrant": "ann", "q": ["e", "f"], "outcome": [1, 0]}


@pytest.mark.parametrize(
    ("columns", "flags", "expected"),
    [
        (EVENTS | {"probability": [0.8, 0.4]}, "", 0.1),
        (EVENTS | {"value": [3, 1]}, "", 1.5),
        (EVENTS | {"value": [3, 1]}, "--tags season,horizon,series", 1.5),
        (EVENTS | {"value": [3, 1]}, "--tag horizon:long --tag series:World", 1.5),
        (NO_EVENT | {"value": [3, 1]}, "--event q", 1.5),
        (NO_EVENT | {"value": [3, 1]}, "--event q,unique_id,ds --cluster season", 1.5),
        (NO_EVENT | {"value": [3, 1]}, "--event @row", 1.5),
        (NO_EVENT | {"p": [0.8, 0.4]}, "--event q --probability p", 0.1),
    ],
)
def test_a_file_of_events_is_not_read_as_series(columns, flags, expected, tmp_path):
    pd.DataFrame(columns | OTHER_COLUMNS).to_csv(path := tmp_path / "events.csv", index=False)
    said = baserate("score", path, *flags.split())
    assert said.rows["ann"]["mean"] == approx(expected)
    assert (said.json["series"], said.json["scaled"]) == (None, False)
    assert "naive-benchmark" not in said.rows


@pytest.mark.parametrize("by", ["horizon", "series", "season"])
def test_columns_named_as_those_of_series_still_split_a_board(by):
    boards = score(pd.DataFrame(EVENTS | {"value": [3, 1]} | OTHER_COLUMNS), by=by)
    assert list(boards) == [OTHER_COLUMNS[by]]


@pytest.mark.parametrize("column", ["probability", "value"])
def test_diagnose_still_takes_each_row_as_an_event(column, tmp_path):
    frame = pd.DataFrame({column: [0.8, 0.4], "outcome": [1, 0]} | OTHER_COLUMNS)
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    said = baserate("diagnose", path)
    assert said.status == 0, said.err
