"""The bytes of a row, against the layout written out by hand."""

import struct

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from baserate.model.history import History
from baserate.scoring.forecasts import Forecasts, Form
from baserate.store import records

FORECASTS = [
    (Form.QUANTILES, (0.1, 0.9, 1, 2)),
    (Form.QUANTILES, (0.1, 0.9, 3, 4)),
    (Form.QUANTILES, (0.2, 0.9, 5, 6)),
    (Form.QUANTILES, (0.5, 7)),
    (Form.SAMPLES, (0.1, 0.9, 8, 9)),
    (Form.WITHDRAWAL, ()),
]


def encoded(rows):
    forecasts = Forecasts.of([each for row in rows for each in row])
    keys = np.arange(len(forecasts))
    history = History(keys.astype(np.int32), keys, keys, keys, forecasts)
    bounds = np.cumsum([0, *map(len, rows)])
    return [tuple(map(bytes, row)) for row in records.encode(history, bounds)]


def test_shared_levels_are_written_once():
    assert encoded([FORECASTS[:2]]) == [
        (struct.pack("<iqBiiqBi", 0, 0, 5, 4, 1, 1, 5, 4), struct.pack("<6d", 0.1, 0.9, 1, 2, 3, 4))
    ]


@given(st.lists(st.lists(st.sampled_from(FORECASTS), min_size=1, max_size=3), min_size=1))
def test_any_mixture_comes_back_as_it_went_in(rows):
    sent = [each for row in rows for each in row]
    keys = np.arange(len(sent))
    back = records.decode(*zip(*encoded(rows), strict=True), keys, keys).forecasts
    assert [(back.form[at], tuple(back.numbers(at))) for at in keys] == sent
