"""`baserate.score`, `diagnose`, `compare` and `recalibrate`, on frames and files."""

import gc
import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from threadpoolctl import threadpool_info

import baserate
from baserate.demo.forecasters import draw
from baserate.model.output import as_json
from tests.cli.commands import WEATHER

KINDS = {
    "pandas": lambda frame: frame,
    "pandas of objects": lambda frame: frame.astype(object),
    "pandas with nullable types": lambda frame: frame.convert_dtypes(),
    "pandas on Arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "pandas of categories": lambda frame: frame.astype("category"),
    "pandas with an index": lambda frame: frame.set_index(["entrant", "event"]),
    "polars": pl.from_pandas,
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "Arrow": pa.Table.from_pandas,
    "an Arrow batch": lambda frame: pa.Table.from_pandas(frame).combine_chunks().to_batches()[0],
    "an open file": lambda frame: io.StringIO(frame.to_csv(index=False)),
}


@pytest.fixture
def weather():
    return pd.read_csv(io.StringIO(WEATHER))


@pytest.fixture(scope="module")
def world():
    outcomes, forecasts = draw(400, seed=2)
    return pd.DataFrame({"event": range(400), "outcome": outcomes, **forecasts})


@pytest.mark.parametrize("convert", KINDS.values(), ids=KINDS)
def test_every_kind_of_frame_gives_the_board(weather, convert):
    blanks = pd.DataFrame(
        [["cy", "monday", "Oslo", None, 1], ["ann", "friday", None, 0.3, None]],
        columns=weather.columns,
    )
    frame = pd.concat([weather, blanks], ignore_index=True).astype(
        {"probability": float, "outcome": float}
    )
    board = baserate.score(convert(frame), tags="city")
    assert {row["entrant"]: row["score"] for row in board} == approx(
        {"ann": 0.1, "base-rate": 0.25, "bob": 0.53}
    )
    assert (board.receipt["events"], board.receipt["resolutions"]) == (3, 2)


def test_a_frame_is_never_written_or_changed(weather):
    before = weather.copy()
    with patch(
        "baserate.files.formats.detection.check_limit", side_effect=AssertionError("read as a file")
    ):
        assert "ann" in baserate.score(weather.assign(unread=[[1]] * 4))
    pd.testing.assert_frame_equal(weather, before)


def test_the_nfl_games_give_the_published_score(shared):
    games = pd.read_csv(next(shared.rglob("nfl_games.csv")))
    board = baserate.score(
        games,
        as_entrant="elo",
        event=["date", "team1", "team2"],
        probability="elo_prob1",
        outcome="result1",
        annul=["0.5"],
    )
    assert board["elo"]["score"] == approx(0.211705, abs=5e-7)


@pytest.mark.parametrize(
    "days",
    [
        ["2025-01-01", "2025-01-02"],
        [date(2025, 1, 1), date(2025, 1, 2)],
        pd.to_datetime(["2025-01-01", "2025-01-02"]),
        pd.to_datetime(["2025-01-01T01:00+01:00", "2025-01-02T01:00+01:00"]),
    ],
)
def test_times_may_be_typed(days):
    frame = pd.DataFrame(
        {"event": [1, 2], "closes_at": days, "probability": [Decimal("0.5"), 0.9], "outcome": True}
    )
    board = baserate.score(
        frame,
        as_entrant="a",
        from_=datetime(2025, 1, 1, 23, 59, tzinfo=UTC),
        to="2025-01-02T00:00:00Z",
    )
    assert (board.events, board["a"]["score"]) == (1, approx(0.01))


def test_lists_and_mappings_stand_for_commas():
    wide = pd.DataFrame(
        {"q": ["x", "y", "z"], "Smith, J": [70, 20, 0], 2024: [50, 50, 0], "y": [1, 0, 1]}
    )
    board = baserate.score(
        wide,
        event="q",
        entrant_columns=["Smith, J", 2024],
        outcome="y",
        percent=True,
        where={"q": ["x", "y"]},
    )
    assert [board[name]["score"] for name in ("Smith, J", "2024")] == approx([0.065, 0.25])
    ranges = pl.DataFrame({"event": ["x"], "lo": [1], "hi": [4], "outcome": [3]})
    board = baserate.score(
        ranges, as_entrant="a", level_columns={0.25: "lo", 0.75: "hi"}, rule="pinball"
    )
    assert board["a"]["score"] == approx((0.25 * 2 + 0.25 * 1) / 2)


def test_by_gives_a_board_for_each_value(weather):
    boards = baserate.score(weather, by="city", limit=1)
    assert {city: board["ann"]["score"] for city, board in boards.items()} == approx(
        {"Oslo": 0.04, "Rome": 0.16}
    )
    assert boards.to_polars()["group"].to_list() == ["Oslo", "Oslo", "Rome", "Rome"]


def test_each_result_and_its_table_are_the_apis(demo_server, world):
    read = {"entrant_columns": ["loud", "honest"]}
    with demo_server.tournament() as api:
        api.post("/imports?entrant_columns=loud,honest", content=world.to_csv()).raise_for_status()
        results = {
            "/leaderboard?rule=log": baserate.score(world, rule="log", **read),
            "/diagnostics?entrant=loud&bins=5": baserate.diagnose(world, bins=5, **read)["loud"],
            "/comparison?a=loud&b=honest": baserate.compare(world, "loud", "honest", **read),
            "/recalibration?entrant=loud&folds=4": baserate.recalibrate(
                world, "loud", folds=4, **read
            ),
        }
        for path, result in results.items():
            own = {"tournament": None, "revision": None}
            assert json.loads(as_json(result)) | own == api.get(path).json() | own
            table = pd.read_csv(io.StringIO(api.get(f"{path}&format=csv").text))
            pd.testing.assert_frame_equal(result.to_pandas(), table)
            pd.testing.assert_frame_equal(result.to_polars().to_pandas(), table)


def test_a_report_on_one_entrant_needs_no_ids(world):
    answers = world[["shouting", "outcome"]]
    (report,) = baserate.diagnose(answers, probability="shouting").values()
    assert (report.diagnosis, report.mean) == (
        "mislabelled",
        approx(((answers.shouting - answers.outcome) ** 2).mean()),
    )
    low, high = baserate.recalibrate(
        answers, probability="shouting", probabilities=np.array([0.01, 0.99])
    ).probabilities
    assert 0.01 < low < high < 0.99


@pytest.mark.parametrize(
    ("change", "code", "row", "column", "words"),
    [
        ({"probability": [0.8, 0.4, 50, 0.9]}, "bad_forecast", 2, "probability", "percent=True"),
        ({"probability": [0.8, "high", 0.5, 0.9]}, "bad_cell", 1, "probability", 'na="high"'),
        ({"outcome": [1, 0, 0, 0]}, "contradiction", 2, "outcome", "in row 0"),
        ({"entrant": ["ann", "ann", None, "bob"]}, "bad_cell", 2, "entrant", "is blank"),
        ({"entrant": "ann"}, "contradiction", 2, "probability", "at row 0"),
        ({"made_at": "03/04/2025"}, "ambiguous", 0, "made_at", 'date_order="dmy"'),
        ({"probability": [[0.5]] * 4}, "bad_cell", None, None, 'column "probability": holds lists'),
    ],
)
def test_an_error_names_the_row_and_the_column(weather, change, code, row, column, words):
    with pytest.raises(baserate.Invalid) as caught:
        baserate.score(weather.assign(**change))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.row, error.column) == (code, row, column)
    assert words in str(error)


def test_a_row_is_named_by_its_index_too(weather):
    with pytest.raises(baserate.Invalid, match=r'row 1 \(index 3\), column "probability"'):
        baserate.score(weather.replace(0.9, 9)[2:])


def test_skipped_rows_are_in_the_receipt(weather):
    board = baserate.score(weather.replace(0.9, 9), on_error="skip")
    assert [(each.row, each.code) for each in board.receipt["skipped"]] == [(3, "bad_forecast")]
    assert "row 3" in repr(board) and "row 3" in board._repr_html_()


@pytest.mark.parametrize(
    ("call", "location", "words"),
    [
        (
            lambda frame: baserate.score(frame, probabilty="p"),
            "probabilty",
            "did you mean probability=",
        ),
        (lambda frame: baserate.score(frame, rule="best"), "rule", "unknown rule"),
        (lambda frame: baserate.score(frame, by="region"), "by", "no column"),
        (lambda frame: baserate.score(frame.drop(columns="entrant")), "entrant", "as_entrant="),
        (lambda frame: baserate.score(frame["outcome"]), "", "not Series"),
        (lambda frame: baserate.score(frame[:0]), "", "no rows"),
        (lambda frame: baserate.score("nowhere.csv"), "", "No such file"),
        (lambda frame: baserate.compare(frame, "ann", "cy"), "b", "no entrant 'cy'"),
        (lambda frame: baserate.diagnose(frame, bins=0), "bins", "1"),
        (lambda frame: baserate.recalibrate(frame), "whose", '"ann", "bob"'),
        (
            lambda frame: baserate.recalibrate(frame, "ann", probabilities=[2]),
            "/probabilities/0",
            "1",
        ),
    ],
)
def test_a_bad_call_is_refused(weather, call, location, words):
    with pytest.raises(baserate.Invalid, match=words) as caught:
        call(weather)
    assert caught.value.location == location


def test_calls_leave_the_process_as_they_found_it(weather):
    def call(frame):
        with suppress(baserate.Invalid):
            baserate.score(frame)

    call(weather)
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(call, [weather, weather[:0]] * 8))
    assert gc.isenabled() and threadpool_info() == before
