"""Numbers and times as people write them. What is ambiguous is refused, with the cure."""

from datetime import UTC, date, datetime

import polars as pl
import pytest

from baserate.model.times import UNTIMED, to_micros
from tests.files.reading import parquet, read, refusal, values, workbook


def column(name, cells, delimiter=";"):
    rows = [f'{row}{delimiter}"{cell}"' for row, cell in enumerate(cells)]
    return "\n".join([f"event{delimiter}{name}", *rows])


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1,234.5", "1,234", "1.234"], {}, [1234.5, 1234, 1.234]),
        (["1.234,5", "1,234", "1.234"], {}, [1234.5, 1.234, 1234]),
        (["1 234,5", "1\u00a0234", "1'234'567"], {}, [1234.5, 1234, 1234567]),
        (["1,234", "1.234"], {"decimal": "point"}, [1234, 1.234]),
        (["1,234", "1.234"], {"decimal": "comma"}, [1.234, 1234]),
        (["−3", "(4.5)", "6-", "１２", "$1,000.50", "5%"], {}, [-3, -4.5, -6, 12, 1000.5, 0.05]),
        (["", "NA", "n/a", "-1.0", "?", "2"], {"na": ["-1", "?"]}, [2]),
        (["NaN", "2"], {"na": ["nan"]}, [2]),
    ],
)
def test_values(cells, options, expected):
    assert values(read(column("value", cells), as_entrant="a", **options)) == expected


@pytest.mark.parametrize(("cell", "delimiter"), [("1,234", ","), ("1,234", ";"), ("1.234", ";")])
def test_thousands_or_a_fraction_is_not_guessed(cell, delimiter):
    message = refusal(column("value", ["7", cell], delimiter), as_entrant="a")
    assert message.startswith('line 3, column "value"')
    assert "could be 1.234 or 1234; give decimal=" in message


def test_a_workbooks_own_numbers_are_not_taken_for_thousands():
    book = workbook(A=[["event", "value", "outcome"], ["q", 1.234, "0,5"]])
    assert values(read(book, as_entrant="a")) == [1.234]


@pytest.mark.parametrize("cell", ["1,2,3", "1 2", "0.5.1", "about 3", "-", ".", "%", "NaN", "1e"])
def test_what_is_no_number_is_refused(cell):
    assert "is not a number" in refusal(column("value", [cell]), as_entrant="a")


def test_percentages():
    data = column("probability", ["33.3", "70%", "1,000", "12,345"])
    assert values(read(data, as_entrant="a", percent=True)) == [0.333, 0.7, 0.01, 0.12345]
    upload = read(column("probability", ["0.7"]), as_entrant="a", percent=True)
    assert "fractions already" in upload.notes[0]


@pytest.mark.parametrize("slip", ["ANN B", "ann b.", "ann\u00a0b", "ann  b", "ａｎｎ b"])
@pytest.mark.parametrize("name", ["entrant", "event"])
def test_ids_that_look_alike_stay_apart_and_are_pointed_out(name, slip):
    other = "event" if name == "entrant" else "entrant"
    upload = read(f"{name},{other},value\nann b,1,5\nann c,01,5\n{slip},1,5\n")
    assert len(getattr(upload.batch, f"{name}s")) == 3
    [note] = upload.notes
    assert f'at line 4, column "{name}" is read as another id than "ann b" at line 2' in note


def timed(*cells):
    return "entrant,event,probability,made_at\n" + "".join(f'a,q,0.5,"{c}"\n' for c in cells)


def utc(*parts):
    return to_micros(datetime(*parts, tzinfo=UTC))


@pytest.mark.parametrize(
    "cell",
    [
        "2025-03-14T14:30:00Z",
        "2025-03-14T20:00:00+05:30",
        "2025-03-14 09:30-0500",
        "2025-03-14 09:30:00-05:00",
        "2025-03-14T14:30:00",
        "2025-03-14 15:30:00.000+01",
        "2025-03-14 14:30 UTC",
        "2025/3/14 14:30",
        "14/03/2025 14:30",
        "3/14/25 2:30 PM",
        "14.03.25 14:30:00",
        "14 Mar 2025 14:30",
        "14-Mar-25 14:30",
        "Friday, March 14th, 2025 at 2:30 p.m.",
        "Fri, 14 Mar 2025 14:30:00 GMT",
        "45730.6041666667",
        "1741962600",
        "1741962600000",
    ],
)
def test_spellings_of_one_time(cell):
    assert read(timed(cell)).batch.made_at.tolist() == [utc(2025, 3, 14, 14, 30)]
    assert read(timed(cell, "")).batch.made_at.tolist() == [utc(2025, 3, 14, 14, 30), UNTIMED]


def test_midnight_and_noon():
    upload = read(timed("20250314", "2025-03-14 12:00 AM", "2025-03-14 12:00 PM"))
    assert upload.batch.made_at.tolist() == [utc(2025, 3, 14)] * 2 + [utc(2025, 3, 14, 12)]


def test_day_or_month_first_is_settled_by_another_date_or_the_option():
    assert refusal(timed("01/01/2025", "03/04/2025")) == (
        'line 3, column "made_at": "03/04/2025" could be day first or month first; '
        "give date_order=dmy or date_order=mdy"
    )
    assert read(timed("03/04/2025", "13/04/2025")).batch.made_at[0] == utc(2025, 4, 3)
    assert read(timed("03/04/2025", "04/13/2025")).batch.made_at[0] == utc(2025, 3, 4)
    assert read(timed("03/04/2025"), date_order="mdy").batch.made_at[0] == utc(2025, 3, 4)
    assert read(timed("03/04/25"), date_order="ymd").batch.made_at[0] == utc(2003, 4, 25)
    assert "date_order" in refusal(timed("13/04/2025", "04/13/2025"))
    assert "in the order mdy" in refusal(timed("13/04/2025"), date_order="mdy")


def test_a_zone_applies_to_times_without_an_offset():
    data = timed("2025-01-15 12:00", "2025-07-15 12:00", "2025-07-15T12:00Z")
    expected = [utc(2025, 1, 15, 17), utc(2025, 7, 15, 16), utc(2025, 7, 15, 12)]
    assert read(data, timezone="America/New_York").batch.made_at.tolist() == expected
    data = timed("2025-01-15 12:00:00", "2025-07-15 12:00:00.0")
    assert read(data, timezone="America/New_York").batch.made_at.tolist() == expected[:2]
    for cell in "2025-03-09 02:30", "2025-11-02 01:30:00":
        assert "as the clocks change" in refusal(timed(cell), timezone="America/New_York")
    assert refusal(data, timezone="Mars/Olympus").startswith("timezone:")


@pytest.mark.parametrize(
    "cell",
    ["2026", "2025-02-30", "2025-02-30T10:00:00Z", "2025-03-14 25:00", "14:30", "3 May", "soon"],
)
def test_what_is_no_time_is_refused(cell):
    assert "is not a date or a time" in refusal(timed(cell))


def test_typed_times():
    noon = pl.lit(datetime(2025, 7, 15, 12))
    frame = pl.DataFrame({"event": ["q"], "probability": [0.5]}).with_columns(
        made_at=noon.dt.replace_time_zone("Asia/Tokyo"), closes_at=noon, opens_at=date(2025, 7, 1)
    )
    upload = read(parquet(frame), as_entrant="a", timezone="Europe/Paris")
    assert upload.batch.made_at[0] == utc(2025, 7, 15, 3)
    assert upload.events.objects()[0].closes_at == utc(2025, 7, 15, 10)
    assert upload.events.objects()[0].opens_at == utc(2025, 6, 30, 22)
