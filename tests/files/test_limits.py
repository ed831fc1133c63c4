"""A file just under a limit is read, and one past it is refused before it is unpacked."""

import io
import zipfile

import polars as pl
import pyarrow.parquet as pq
import pytest

from baserate.errors import TooLarge
from baserate.model.limits import LIMITS, MB
from tests.files.reading import parquet, read, refusal, workbook

FRAME = pl.DataFrame({"entrant": ["a", "b", "c"], "event": "q", "probability": 0.5})
FILES = {
    "csv": FRAME.write_csv().encode(),
    "json": FRAME.write_ndjson().encode(),
    "parquet": parquet(FRAME),
    "xlsx": workbook(A=[FRAME.columns, *FRAME.rows()]),
}


@pytest.mark.parametrize("limit", ["file_bytes", "rows", "forecasts"])
@pytest.mark.parametrize("name", FILES)
def test_at_a_limit_and_past_it(monkeypatch, name, limit):
    size = len(FILES[name]) if limit == "file_bytes" else 3
    monkeypatch.setattr(LIMITS, limit, size)
    assert len(read(FILES[name]).batch) == 3
    monkeypatch.setattr(LIMITS, limit, size - 1)
    assert f"BASERATE_MAX_{limit.upper()}" in refusal(FILES[name], kind_of_refusal=TooLarge)


def padded_workbook():
    file = io.BytesIO(FILES["xlsx"])
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(5 * MB))
    return file.getvalue()


def edited_workbook(old, new):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(FILES["xlsx"])) as source, zipfile.ZipFile(file, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


def long_texts(distinct):
    texts = pl.format("{}{}", pl.lit("x" * 50_000), pl.int_range(100) * distinct)
    return pl.select(entrant=texts, event=pl.lit("q"), probability=0.5)


def understated_footer():
    data = parquet(long_texts(distinct=1))
    size = pq.read_metadata(io.BytesIO(data)).row_group(0).column(0).total_uncompressed_size
    # Thrift writes twice the number, seven bits to a byte.
    stated = bytes(2 * size >> shift & 127 | 128 * (shift < 21) for shift in (0, 7, 14, 21))
    data = data.replace(stated, b"\x8a\x80\x80\x00")
    assert pq.read_metadata(io.BytesIO(data)).row_group(0).column(0).total_uncompressed_size == 5
    return data


BOMBS = {
    "zip": padded_workbook,
    "far-flung cell": lambda: workbook(A={(0, 0): "event", (1_000_000, 16_000): 1}),
    "impossible cell": lambda: edited_workbook(b'"C4"', b'"ZZZZZZZZ4"'),
    "unplaced cell": lambda: edited_workbook(
        b"</sheetData>", b'<row r="999999999"><c><v>1</v></c></row></sheetData>'
    ),
    "shared text": lambda: workbook(A=[["x" * 30_000]] * 200),
    "compressed pages": lambda: parquet(long_texts(distinct=1)),
    "dictionary": lambda: parquet(long_texts(distinct=0)),
    "runs": lambda: parquet(FRAME[0].select(pl.all().gather([0] * 200_000))),
    "wide header": lambda: "entrant,event,value" + ",x" * 5000 + "\na" * 5000,
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_that_unpacks_to_a_large_one(monkeypatch, name):
    monkeypatch.setattr(LIMITS, "unpacked_bytes", 4 * MB)
    data = BOMBS[name]()
    assert len(data) < MB / 10
    assert "BASERATE_MAX_UNPACKED_BYTES" in refusal(data, kind_of_refusal=TooLarge)


def test_a_parquet_footer_that_understates_its_size_is_not_believed(monkeypatch):
    monkeypatch.setattr(LIMITS, "unpacked_bytes", 4 * MB)
    data = understated_footer()
    monkeypatch.delattr(pl, "scan_parquet")  # No column may be read.
    assert "BASERATE_MAX_UNPACKED_BYTES" in refusal(data, kind_of_refusal=TooLarge)


def test_a_zip_that_understates_its_size_is_not_unpacked():
    data = padded_workbook().replace((5 * MB).to_bytes(4, "little"), (5).to_bytes(4, "little"))
    assert "damaged" in refusal(data)
