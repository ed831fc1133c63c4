"""Whatever is thrown at the importer, it reads it or refuses it."""

from contextlib import suppress
from typing import get_args

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from baserate.errors import BaserateError, Code, Invalid
from baserate.intake.offline import snapshot_of
from baserate.model.events import Event
from baserate.model.import_options import ImportOptions
from tests.files.reading import outcomes, parquet, read, workbook

KNOWN = [
    Event("q", "numeric", levels=(0.5,), tags={"x": "1"}),
    Event("r", "categorical", categories=("x", "y"), tags={"x": "0.5"}),
]
SOUND = {
    "entrant": ["a", "a", "b", "b"],
    "event": ["q", "q", "q", "r"],
    "probability": ["0.4", "0.6", "1", "1"],
    "value": ["1", "2", "3", "4"],
    "category": ["x", "y", "x", "y"],
    "level": ["0.1", "0.5", "0.5", "0.5"],
    "sample": ["1", "2", "1", "1"],
    "outcome": ["1", "1", "1", "0"],
    "made_at": ["2025-01-01T00:00:00Z"] * 4,
    "resolved_at": ["2025-02-01"] * 4,
    "closes_at": ["13/01/2025"] * 4,
    "weight": ["1", "1", "1", "2"],
    "title": ["t"] * 4,
    "x": ["0.5", "0.5", "1", "0"],
    "y": ["0.5", "0.5", "0", "1"],
}
LAYOUTS = [
    ("entrant event probability", {}),
    ("entrant event category probability", {}),
    ("entrant event level value", {}),
    ("entrant event sample value", {}),
    ("event value", {"as_entrant": "a"}),
    ("event x y", {"entrant_columns": "x,y"}),
    ("event x y level", {"entrant_columns": "x,y", "level": "level"}),
    ("entrant event x y", {"category_columns": "x,y", "outcome_columns": "x,y"}),
    ("entrant event x y", {"level_columns": "0.1:x,0.9:y", "event": "event,x"}),
    ("entrant x y", {"sample_columns": "x,y", "event": "@row", "tags": "x", "cluster": "x,y"}),
    ("x outcome", {"match": "x"}),
    ("event outcome", {}),
]
OPTIONS = [
    {},
    {"percent": True, "na": ["nan", "1"], "annul": ["0"]},
    {"timezone": "Europe/Paris", "date_order": "mdy", "decimal": "comma"},
    {"where": ["event:q"]},
    {"kind": "numeric"},
    {"categories": "y,x"},
]
ODD = [
    *["", " ", "NA", "nan", "inf", "-1e999", "1e308", "0", "1", "x", "q", "70%", "1,234", "1.234"],
    *["0,5", "\0", "\n", '"', "|", "é" * 300, "٣", "true", "base-rate", "Total", "45000", "9" * 30],
    *["0000-00-00", "9999-12-31T23:59:59-19:00", "0001-01-01", "03/04/05", "2025-03-30 02:30"],
]
TYPES = [pl.String, pl.Categorical, pl.Float32, pl.Int64, pl.Binary]
CONSTANTS = [
    pl.lit(None),
    pl.lit(True),
    pl.lit(2**62).cast(pl.Datetime("ms")),
    pl.lit(2**62).cast(pl.Datetime("ms", "UTC")),
    pl.lit(2**30).cast(pl.Date),
    pl.lit(1).cast(pl.Duration),
    pl.lit(1).cast(pl.Time),
    pl.lit(b"\xff"),
]
WRITERS = {
    "csv": lambda frame: frame.write_csv().encode(),
    "bare": lambda frame: frame.write_csv(separator=";", quote_style="never").encode(),
    "json": lambda frame: frame.write_ndjson().encode(),
    "parquet": lambda frame: parquet(frame, compression="uncompressed"),
    "xlsx": lambda frame: workbook(A=[frame.columns, *frame.rows()]),
}


@st.composite
def files(draw):
    names, options = draw(st.sampled_from(LAYOUTS))
    extra = ["outcome", "made_at", "resolved_at", "closes_at", "weight", "title"]
    names = dict.fromkeys(names.split() + draw(st.lists(st.sampled_from(extra), max_size=4)))
    columns = {name: list(SOUND[name]) for name in names}
    name = st.sampled_from(list(names))
    for _ in range(draw(st.integers(0, 4))):
        columns[draw(name)][draw(st.integers(0, 3))] = draw(st.sampled_from(ODD))
    frame = pl.DataFrame(columns).head(draw(st.sampled_from([4, 4, 4, 1])))
    writer = draw(st.sampled_from(list(WRITERS)))
    if writer == "parquet":
        frame = frame.cast({draw(name): draw(st.sampled_from(TYPES))}, strict=False)
        if draw(st.booleans()):
            frame = frame.with_columns(draw(st.sampled_from(CONSTANTS)).alias(draw(name)))
    data = bytearray(WRITERS[writer](frame))
    for _ in range(draw(st.sampled_from([0, 0, 1, 3]))):
        at = draw(st.integers(0, 9999)) % len(data)
        data[at : at + draw(st.integers(0, 2))] = draw(st.binary(min_size=1, max_size=2))
    options = options | draw(st.sampled_from(OPTIONS))
    return bytes(data), options | {"on_error": draw(st.sampled_from(["skip", "refuse"]))}


@settings(max_examples=300)
@given(files(), st.booleans())
def test_a_damaged_file_is_read_soundly_or_refused(file, with_events):
    data, options = file
    try:
        upload = read(data, KNOWN * with_events, **options)
    except BaserateError as refusal:
        assert refusal.detail.encode()
        return
    ids, batch = [event.id for event in upload.events.objects()], upload.batch
    assert len(set(ids)) == len(ids)
    assert all(0 <= row < len(ids) for row in (*batch.event, *upload.resolutions.event))
    assert not np.isnan(batch.forecasts.values).any()
    assert all(batch.location(row, "forecast") for row in range(len(batch)))
    if not with_events:
        with suppress(BaserateError):
            snapshot_of(upload, "file", ImportOptions())


@settings(max_examples=100)
@given(st.sampled_from([b"", b"PAR1", b"PK\x03\x04", b'{"', b"\xff\xfe", b"event,"]), st.binary())
def test_noise_is_refused(start, noise):
    """Noise may be read only if it spells a table, as in the next test. No seeded draw does.

    That takes a row under the columns `event` and `outcome`, or under `event`, `entrant` and a
    column of forecasts.
    """
    with pytest.raises(Invalid) as caught:
        read(start + noise + start)
    refusal = caught.value
    assert refusal.code in get_args(Code)
    assert refusal.detail.strip().encode()
    for problem in refusal.problems:
        assert problem.code in get_args(Code) and problem.message.strip()


def test_noise_around_a_table_is_read_if_it_falls_in_unused_columns():
    assert outcomes(read(b"event,outcome,\xe9\xff\nq,1,\x9c\x01")) == {"q": True}


def test_a_quotation_mark_left_open_in_the_header_is_named():
    with pytest.raises(BaserateError, match="never closed"):
        read(b'"entrant,event,probability\na,q,0.4\n')
