"""A value means the same in a column of any type, in a keyword and in a file."""

import io
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import baserate
from baserate import rules

# ann's Brier scores are 0.04 and 0.16.
FRAME = pd.DataFrame(
    {"entrant": "ann", "event": ["a", "b"], "probability": [0.8, 0.4], "outcome": [1, 0]}
)
DAYS = pd.to_datetime(["2025-01-01", "2025-01-02"])
COLUMNS = {
    "floats": ([1.0, 1.5], "1"),
    "float32": (np.float32([0.1, 0.2]), "0.1"),
    "booleans": ([True, False], "true"),
    "days": (DAYS, "2025-01-01"),
    "days in a zone": (DAYS.tz_localize("Europe/Oslo"), "2025-01-01 00:00:00+01:00"),
}
TYPES = {
    "plain": lambda frame: frame,
    "categories": lambda frame: frame.astype({"g": "category"}),
    "on Arrow": lambda frame: pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
}


@pytest.mark.parametrize("convert", TYPES.values(), ids=TYPES)
@pytest.mark.parametrize(("values", "first"), COLUMNS.values(), ids=COLUMNS)
def test_a_value_from_a_column_matches_that_column(values, first, convert):
    frame = FRAME.assign(g=values)
    value, data = frame["g"].iloc[0], convert(frame)
    boards = baserate.score(data, by=["g"])
    assert boards[first]["ann"]["score"] == boards[value]["ann"]["score"] == approx(0.04)
    for keyword in ("where", "tag"):
        assert baserate.score(data, **{keyword: {"g": value}})["ann"]["score"] == approx(0.04)
        assert baserate.score(data, **{keyword: {"g": frame["g"].unique()}}).events == 2


def test_float32_keeps_its_digits():
    frame = FRAME.drop(columns="probability").assign(value=1.0, outcome=np.float32([3, -999.9]))
    assert baserate.score(frame, na=-999.9)["ann"]["score"] == 2
    assert baserate.score(frame, annul=-999.9)["ann"]["score"] == 2
    ends = FRAME.drop(columns="probability").assign(
        event="a", level=np.float32([0.05, 0.95]), value=[1, 4], outcome=2
    )
    assert baserate.score(ends, rule="interval", interval_level=0.9)["ann"]["score"] == 3


def test_rows_that_are_left_out_are_noted():
    frame = FRAME.assign(city=["Oslo", None])
    assert "Left out 1 event with no value for city." in repr(baserate.score(frame, by="city"))
    assert 'has no "Rom"' in repr(baserate.score(frame, where={"city": ["Oslo", "Rom"]}))


def test_a_local_board_does_not_speak_of_tokens():
    assert "token" not in repr(baserate.score(FRAME.assign(outcome=[1, None])))


def test_an_open_text_file_is_decoded_once():
    data = FRAME.assign(entrant="Zoë").to_csv(index=False).encode("cp1252")
    file = io.TextIOWrapper(io.BytesIO(data), "cp1252")
    assert "Zoë" in baserate.score(file, encoding="cp1252")
    with pytest.raises(baserate.Invalid, match="give its path"):
        baserate.score(io.TextIOWrapper(io.BytesIO(data), "utf-8"))


def test_numbers_as_ids_find_their_rows():
    board = baserate.score(FRAME.assign(entrant=7.0))
    assert (board[7]["entrant"], 7.0 in board, len(board)) == ("7", True, 2)


@pytest.mark.parametrize(
    ("data", "keywords", "said"),
    [
        (FRAME, {"by": ["event", "entrant"]}, "takes one column"),
        (FRAME, {"where": {"event": []}}, "at least one value"),
        (FRAME, {"from_": datetime(2025, 1, 1)}, "12:00:00Z$"),
        (pl.from_pandas(FRAME).lazy().select("absent"), {}, "absent"),
        (pa.table(FRAME).append_column("event", pa.array([1, 2])), {}, "event"),
        (pa.table(FRAME.assign(month=DAYS.to_period("M"))), {"by": "month"}, 'column "month"'),
    ],
)
def test_refusals_are_the_packages_own(data, keywords, said):
    with pytest.raises(baserate.Invalid, match=said):
        baserate.score(data, **keywords)


@pytest.mark.parametrize("column", [pd.Series, pl.Series])
def test_rules_take_a_column_of_lists(column):
    assert rules.crps(column([[3, 9], [4, 4]]), [4, 4]).tolist() == [1.5, 0]
