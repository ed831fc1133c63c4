"""However a file was saved, it says the same, and a fault is found on its true line."""

import unicodedata
from datetime import datetime

import polars as pl
import pytest

from tests.files.reading import forecasts, outcomes, parquet, read, refusal, values, workbook

HEAD = "entrant,event,probability,outcome\n"
CLEAN = HEAD + "Zoë,04,0.7,1\nNA,04,0.25,1\nZoë,NA,0.125,0\n"
NAMES = ["entrant", "event", "probability", "outcome"]
ROWS = [["Zoë", "04", 0.7, True], ["NA", "04", 0.25, True], ["Zoë", "NA", 0.125, False]]
FRAME = pl.DataFrame(ROWS, NAMES, orient="row")
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "titles": 'Event,The "spring" cup\nExported today\n\n,,,\n' + CLEAN,
    "empty rows": CLEAN.replace("1\n", "1\n\n  \n,,,\n"),
    "comments": "```csv\n" + CLEAN + "# the end\n```\n",
    "padded": CLEAN.replace(",", " , ").replace("entrant", " ENTRANT").replace("event", "Event"),
    "space before quotes": CLEAN.replace(",04", ', "04" '),
    "all quoted": FRAME.write_csv(quote_style="always"),
    "trailing delimiters": HEAD + CLEAN.removeprefix(HEAD).replace("\n", ",\n"),
    "unused last column": CLEAN.replace("outcome", "outcome,remark").replace(
        ",0\n", ',0,5" nail\n'
    ),
    "words": HEAD + "Zoë,04,70%,Yes\nNA,04,25 %,TRUE\nZoë,NA,12.5%,no\n",
    "floats": HEAD + "Zoë,04,7e-1,1.0\nNA,04,.25,1\nZoë,NA,+0.125,0.00\n",
    "JSON Lines": FRAME.write_ndjson(),
    "Parquet": parquet(FRAME),
    "Parquet dictionaries": parquet(FRAME.cast({"entrant": pl.Categorical, "outcome": pl.Int8})),
    "Parquet decimals": parquet(FRAME.cast({"probability": pl.Decimal(9, 3), "event": pl.Binary})),
    "Parquet from Arrow": parquet(
        FRAME, use_pyarrow=True, pyarrow_options={"data_page_version": "2.0"}, row_group_size=2
    ),
    "xlsx": workbook(Data=[NAMES, *ROWS]),
    "xlsx untidy": workbook(
        About=[["Read me"]], Data=[["Cup"], [], *([None, *row] for row in [NAMES, [], *ROWS])]
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_says_the_same_however_it_was_saved(name):
    upload = read(SAVED[name])
    assert forecasts(upload) == [("Zoë", "04", 0.7), ("NA", "04", 0.25), ("Zoë", "NA", 0.125)]
    assert outcomes(upload) == {"04": True, "NA": False}


@pytest.mark.parametrize("name", ["Zürich", "José Ñ", "a−b", "“x”", "Søren €", "俄背", "✅"])
def test_a_few_accents_do_not_change_the_encoding(name):
    text = f"{HEAD}{name},q,0.5,1\n"
    assert read(text).batch.entrants == [name]
    if name.encode("cp1252", "ignore").decode("cp1252") == name:
        upload = read(text.encode("cp1252"))
        assert upload.batch.entrants == [name]
        assert "Windows-1252" in upload.notes[0]


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16-le"])
def test_another_encoding_can_be_named(encoding):
    assert read(f"{HEAD}Łoś,q,1,1".encode(encoding), encoding=encoding).batch.entrants == ["Łoś"]


JSON = '{"entrant": "a", "event": "q", "probability": 0.5}\n'


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("Title\n\n" + HEAD + "a,q,0.5,1\n\nb,q,x,1\n", 'line 6, column "probability": "x" is not'),
        (HEAD.strip() + ',note\na,q,0.5,1,"x\ny\nz"\nb,q,x,1,\n', 'line 5, column "probability"'),
        (HEAD.strip() + ',note\na,q,0.5,1, "x\ny"\nb,q,x,1,\n', 'line 4, column "probability"'),
        (HEAD + "a,q,0,5,1\n", "line 2: has 5 fields where the header has 4"),
        (HEAD + "a,q,0.5,1\nb,q,1\n", "line 3: has 3 fields where the header has 4"),
        (HEAD + 'a,q,0.5,1\n"b,q,0.5,1\nc,q,0.5,1\n', "line 3: a field that opens with"),
        (HEAD + "a,q,0.5,1\nTotal,,0.5,1\n", "line 3: looks like a row of totals"),
        (HEAD + "a\0,q,0.5,1\n", 'line 2, column "entrant": "a\\x00" must not contain a control'),
        (HEAD, "a header but no rows"),
        ("", "the file is empty"),
        (CLEAN.encode("utf-16-le"), "encoding=utf-16-le"),
        ("entrant,event,probability,probability\na,q,0.1,0.2\n", '2 columns are called "prob'),
        (JSON + "\n" + JSON.replace("0.5", "true"), 'line 3, column "probability": "true"'),
        (JSON + JSON.replace("0.5", "[0.5]"), 'line 2, column "probability"'),
        (JSON + JSON.replace("0.5", "NaN"), "line 2: holds NaN"),
        (JSON + JSON[:20], "line 2: the line is not JSON"),
        (JSON + JSON.replace('"entrant"', '"event"'), "line 2: /event: this key is given twice"),
        (JSON + JSON.replace("0.5", "[" * 99_999 + "]" * 99_999), "line 2: has more than 200"),
        (f"[{JSON}]", "JSON array"),
        (f"```json\n[{JSON}]\n```", "JSON array"),
        (parquet(FRAME)[:-20], "damaged or cut short"),
        (parquet(FRAME.with_columns(probability=float("nan"))), 'row 1, column "probability"'),
        (parquet(FRAME.with_columns(probability=pl.lit([0.5]))), "holds lists or records"),
        (SAVED["xlsx"][:-50], "damaged or cut short"),
        (workbook(A=[[], NAMES, ["a", "q", "#DIV/0!"]]), 'row 3, column "probability": "#DIV/0!"'),
        (workbook(A=[NAMES, *ROWS], B=[NAMES, *ROWS]), "choose one with sheet="),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "an old (xls)"),
    ],
    ids=lambda value: "" if len(value) > 60 else None,
)
def test_a_refusal_names_the_place_and_the_cause(data, message):
    assert message in refusal(data)


def test_a_key_that_first_comes_late_is_a_column():
    lines = [f'{{"event": {i}, "probability": 0.5}}' for i in range(3000)]
    lines.append('{"event": "last", "probability": 0.5, "Outcome": 1}')
    assert outcomes(read("\n".join(lines), as_entrant="a")) == {"last": True}


def test_a_workbook_keeps_every_digit_and_writes_ids_as_text_would():
    rows = [["day", "n", "probability"], [datetime(2025, 3, 4), 7, 0.1234567890123456]]
    book = workbook(A=[["day", "n", "probability"]], B=[*rows, ["x", "07", 1e-28]])
    upload = read(book, sheet="B", event="day,n", as_entrant="a")
    assert upload.batch.events.to_list() == ["2025-03-04|7", "x|07"]
    assert values(upload) == [0.1234567890123456, 1e-28]


def test_typed_ids_are_written_as_text_would():
    frame = pl.DataFrame({"day": [datetime(2025, 3, 4)], "n": [7.0], "probability": [0.5]})
    assert read(parquet(frame), event="day,n", as_entrant="a").batch.events.to_list() == [
        "2025-03-04|7"
    ]
